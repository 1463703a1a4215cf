//! The listener that makes a tree of all of a document that is in memory anyway, such as a cell.

use super::{slots::is_true, tree_builder::TreeBuilder};
use crate::{
    Error, Result,
    xml::{ChunkListener, CurrentTag, ElementKind, LineIndex, Listener, Remark, Tag, TextPiece, XSI},
    xpath::{Flag, NameId, Node, NodeKind, Tree},
};

/// How many bytes the tree may take.
const MAX_SIZE: usize = 1 << 30;

/// All elements are treated alike.
const ELEMENT: ElementKind = 1;

/// Where an element or an attribute stands, in terms by which another reading finds it again.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct NodeAddress {
    /// How many start tags come before its own.
    pub element: u64,
    /// The index in [`Tag::attributes`].
    pub attribute: Option<usize>,
}

#[derive(Clone, Copy)]
pub enum BuildAction {
    Open(NameId),
    Attribute { index: usize, name: NameId },
    MarkId,
    Nil { index: usize },
    Close,
}

/// Holds the tree of the last document.
#[derive(Default)]
pub struct WholeTree {
    builder: TreeBuilder,
    /// They are many, and few expressions ask for them.
    has_namespaces: bool,
    /// How many start tags have come.
    element_count: u64,
    failure: Option<Error>,
}

impl WholeTree {
    pub fn new(has_namespaces: bool) -> WholeTree {
        WholeTree { has_namespaces, ..WholeTree::default() }
    }

    /// The tree and the document's node in it, unless the document is damaged or too large.
    pub fn tree(&self) -> Result<(&Tree, Node)> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        let tree = &self.builder.tree;
        Ok((tree, tree.open_element().expect("the document stays open until the next begins")))
    }

    /// Only an element and an attribute have one.
    pub fn address(&self, node: Node) -> Option<NodeAddress> {
        let tree = &self.builder.tree;
        match tree.kind(node) {
            NodeKind::Element => Some(NodeAddress { element: tree.place(node), attribute: None }),
            NodeKind::Attribute => Some(NodeAddress {
                element: tree.place(tree.parent(node)?),
                attribute: Some(tree.place(node) as usize),
            }),
            _ => None,
        }
    }

    fn has_room(&mut self) -> bool {
        if self.failure.is_none() && self.builder.tree.size() > MAX_SIZE {
            let error = Error::new("the document needs more than the limit of 1 GiB in memory at once");
            self.failure = Some(error.remedy("Write paths without predicates, such as `order/line`."));
        }
        self.failure.is_none()
    }
}

impl Listener for WholeTree {
    type TagAction = BuildAction;
    type TextAction = ();

    fn plan_start(&mut self, _: ElementKind, tag: &Tag, actions: &mut Vec<BuildAction>) -> Result<ElementKind> {
        let tree = &mut self.builder.tree;
        actions.push(BuildAction::Open(tree.add_name(&tag.name)));
        for (index, name) in tag.attributes.iter().enumerate() {
            actions.push(BuildAction::Attribute { index, name: tree.add_name(name) });
            if tag.id_attribute == Some(name.qualified) || name.qualified == "xml:id" {
                actions.push(BuildAction::MarkId);
            } else if name.local == "nil" && name.uri == XSI {
                actions.push(BuildAction::Nil { index });
            }
        }
        Ok(ELEMENT)
    }

    fn plan_end(&mut self, _: ElementKind, actions: &mut Vec<BuildAction>) {
        actions.push(BuildAction::Close);
    }

    fn plan_text(&mut self, element: ElementKind) -> Option<()> {
        (element == ELEMENT).then_some(())
    }

    fn wants_blanks(&self, _: ElementKind) -> bool {
        true
    }

    fn on_tag(&mut self, action: BuildAction, tag: &CurrentTag) {
        if !self.has_room() {
            return;
        }
        let tree = &mut self.builder.tree;
        match action {
            BuildAction::Open(name) => {
                tree.open(NodeKind::Element, name, self.element_count);
                self.element_count += 1;
                if self.has_namespaces {
                    self.builder.add_namespaces(tag);
                }
            }
            BuildAction::Attribute { index, name } => {
                tree.add_leaf(NodeKind::Attribute, name, tag.attribute(index).text(), index as u64);
            }
            BuildAction::MarkId => tree.set_flag(tree.last(), Flag::Id),
            BuildAction::Nil { index } => {
                if let Some(element) = tree.open_element().filter(|_| is_true(&tag.attribute(index))) {
                    tree.set_flag(element, Flag::Nil);
                }
            }
            BuildAction::Close => tree.close(),
        }
    }

    fn on_text(&mut self, (): (), piece: TextPiece) {
        if self.has_room() {
            self.builder.add_text(&piece, false);
        }
    }

    fn on_remark(&mut self, _: ElementKind, remark: Remark) {
        if self.has_room() {
            self.builder.add_remark(&remark);
        }
    }
}

impl ChunkListener for WholeTree {
    type Chunk = ();

    fn begin(&mut self, _: usize, _: &[ElementKind]) {
        // Unlike `clear`, this keeps the memory for the next document.
        let tree = &mut self.builder.tree;
        while tree.open_element().is_some() {
            tree.drop_open();
        }
        tree.open(NodeKind::Document, NameId::default(), 0);
        self.element_count = 0;
        self.failure = None;
    }

    fn end(&mut self, outcome: Result<u64>, _: &mut LineIndex) {
        if let Err(damage) = outcome {
            self.failure = Some(damage);
        }
    }

    fn take(&mut self, _: &mut LineIndex) {}

    fn may_cut_before(&self, _: ElementKind) -> bool {
        false
    }
}
