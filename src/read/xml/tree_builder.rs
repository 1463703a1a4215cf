//! Builds the tree that expressions are evaluated on, and drops each part as soon as none can reach it any more.
//!
//! Each node is kept *for* some depth: until the open element at that depth ends. For `sum(line/qty)` the lines
//! are kept for the row, and for `count(../order)` the orders are kept for their parent. An element is dropped
//! at its end unless it, or something in it, is kept for a depth further out.

use super::action::Depth;
use crate::{
    xml::{CurrentTag, LineIndex, Remark, TextPiece},
    xpath::{Flag, NameId, Node, NodeKind, Tree, split_name},
};

/// As the depth for which a node is kept: only for the sake of what is in it.
pub const NOT_KEPT: Depth = Depth::MAX;

#[derive(Default)]
pub struct TreeBuilder {
    pub tree: Tree,
    /// For each open element, the least depth for which it or anything in it is kept.
    kept_for: Vec<Depth>,
    /// Whether the tree may have a node with [`Flag::Watched`].
    has_watched: bool,
}

/// A value that no expression has read.
pub struct UnreadNode<'t> {
    /// From the element that is being dropped, such as `/line/@sku`.
    pub path: String,
    pub text: &'t str,
    pub at: u64,
}

impl TreeBuilder {
    #[inline]
    pub fn open(&mut self, kind: NodeKind, name: NameId, kept_for: Depth, at: u64) {
        self.tree.open(kind, name, at);
        self.kept_for.push(kept_for);
    }

    /// The name of the tag's element, for a kind that several names share.
    pub fn name_of(&mut self, tag: &CurrentTag) -> NameId {
        self.tree.add_passing_name(tag.name(), tag.uri(split_name(tag.name()).0))
    }

    /// Keeps the open element at least until the one at this depth ends.
    #[inline]
    pub fn keep_for(&mut self, depth: Depth) {
        if let Some(kept_for) = self.kept_for.last_mut() {
            *kept_for = depth.min(*kept_for);
        }
    }

    #[inline]
    pub fn watch(&mut self, node: Node) {
        self.tree.set_flag(node, Flag::Watched);
        self.has_watched = true;
    }

    pub fn add_namespaces(&mut self, tag: &CurrentTag) {
        for prefix in tag.prefixes() {
            let name = self.tree.add_passing_name(prefix, "");
            self.tree.add_leaf(NodeKind::Namespace, name, tag.uri(prefix), tag.at());
        }
    }

    #[inline]
    pub fn add_text(&mut self, piece: &TextPiece, is_watched: bool) {
        let node = self.tree.add_text(piece.text(), piece.at);
        if is_watched {
            self.watch(node);
        }
    }

    pub fn add_remark(&mut self, remark: &Remark) {
        let (name, text) = remark.parts();
        let kind = if name.is_some() { NodeKind::Instruction } else { NodeKind::Comment };
        let name = name.map(|name| self.tree.add_passing_name(name, "")).unwrap_or_default();
        self.tree.add_leaf(kind, name, &text, remark.at);
    }

    /// Whether the open element, which is at this depth, will be dropped at its end.
    #[inline]
    pub fn will_drop(&self, depth: Depth) -> bool {
        self.kept_for.last().is_some_and(|&kept_for| kept_for >= depth)
    }

    /// Ends the open element, which is at this depth.
    #[inline]
    pub fn close(&mut self, depth: Depth) {
        let will_drop = self.will_drop(depth);
        let Some(kept_for) = self.kept_for.pop() else { return };
        if will_drop {
            self.tree.drop_open();
            self.has_watched &= !self.kept_for.is_empty();
        } else {
            self.tree.close();
            self.keep_for(kept_for);
        }
    }

    #[inline]
    pub fn has_watched(&self) -> bool {
        self.has_watched
    }

    /// The watched values in an element that have not been read.
    pub fn unread_in(&self, element: Node) -> impl Iterator<Item = UnreadNode<'_>> {
        let tree = &self.tree;
        let around = |node: Node| std::iter::successors(tree.parent(node), |&above| tree.parent(above));
        let is_lost = move |&node: &Node| {
            let is_text = tree.kind(node) == NodeKind::Text;
            let is_read_with =
                |above| tree.has_flag(above, Flag::MarkupRead) || (is_text && tree.has_flag(above, Flag::Read));
            tree.has_flag(node, Flag::Watched)
                && !tree.has_flag(node, Flag::Read)
                && !tree.value(node).trim_ascii_start().is_empty()
                && !around(node).any(is_read_with)
        };
        tree.whole(element).filter(is_lost).map(move |node| {
            let elements: Vec<Node> = around(node).take_while(|&above| above != element).collect();
            let mut path = String::from_iter(elements.iter().rev().flat_map(|&it| ["/", tree.name(it).qualified]));
            if tree.kind(node) == NodeKind::Attribute {
                path.extend(["/@", tree.name(node).qualified]);
            }
            UnreadNode { path, text: tree.value(node), at: tree.place(node) }
        })
    }

    pub fn clear(&mut self) {
        self.tree.clear();
        self.kept_for.clear();
        self.has_watched = false;
    }

    /// Makes the places outlive the text.
    pub fn pin(&mut self, lines: &mut LineIndex) {
        for place in self.tree.new_places() {
            *place = lines.pin(*place);
        }
    }
}
