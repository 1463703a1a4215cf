//! The part of a document that expressions are evaluated on.
//!
//! The nodes stand in one list, in the document's order, and an element's namespaces and attributes follow it
//! directly. So an element with all that is in it is a range of the list, and is dropped by cutting the list short.
//!
//! ```text
//! <a k="1"><b>x</b>y</a>    index   0   1    2   3     4
//!                           node    a   @k   b   "x"   "y"
//!                           end     5   2    4   4     5
//! ```

use std::{borrow::Cow, cell::Cell, iter, ops::Range};

use foldhash::HashMap;

use super::{Name, local_part};

/// For a node that has no parent in the tree, and as the end of an element that is still open.
const NONE: u32 = u32::MAX;
/// Marks a [`NameId`] that is good only until the tree is empty again.
const PASSING: u32 = 1 << 31;

/// A node of a tree. Nodes sort in the document's order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node(u32);

/// What counts as the value of a [`Node`]. It is held in the node's two lowest bits.
#[derive(Clone, Copy, PartialEq)]
pub enum View {
    Itself,
    /// For an element: its own texts, joined.
    JoinedText,
    Name,
    LocalName,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NodeKind {
    Document,
    Element,
    Namespace,
    Attribute,
    Text,
    Comment,
    Instruction,
}

/// Something to note about a node.
#[derive(Clone, Copy)]
pub enum Flag {
    /// An element with `xsi:nil`.
    Nil = 1,
    /// An attribute that `id()` goes by.
    Id = 2,
    /// A value that is lost unless an expression reads it.
    Watched = 4,
    /// Its value has been asked for. For an element, that is all the text inside it.
    Read = 8,
    /// An element whose markup has been asked for, which has the attributes too.
    MarkupRead = 16,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct NameId(u32);

struct NodeData {
    /// Where it stands in its source, in terms that only the builder knows.
    at: u64,
    parent: u32,
    /// The index of the first node after it that is not inside it.
    end: u32,
    name: NameId,
    /// In [`Tree::texts`] for an element or a text, and else in [`Tree::values`].
    value: Range<u32>,
    kind: NodeKind,
    flags: Cell<u8>,
}

struct OwnedName {
    qualified: Box<str>,
    local_start: usize,
    uri: Box<str>,
}

#[derive(Default)]
struct Names {
    list: Vec<OwnedName>,
    /// The indices in `list`, by the qualified name.
    indices: HashMap<Box<str>, Vec<u32>>,
    bytes: usize,
}

/// An element that has not ended.
struct OpenElement {
    index: u32,
    /// The length of [`Tree::values`] before it.
    values_length: usize,
}

#[derive(Default)]
pub struct Tree {
    nodes: Vec<NodeData>,
    /// All texts end to end, so that all the text inside an element is one piece of it.
    texts: String,
    values: String,
    /// Ranges of `values`, by the element's index. That of a dropped element stays until it is replaced.
    markups: HashMap<u32, Range<usize>>,
    names: Names,
    passing_names: Names,
    open: Vec<OpenElement>,
    /// How many nodes [`Tree::new_places`] has handed out.
    placed: usize,
}

impl Node {
    #[inline]
    pub(super) fn at_index(index: u32) -> Node {
        Node(index << 2)
    }

    #[inline]
    pub(super) fn index(self) -> u32 {
        self.0 >> 2
    }

    #[inline]
    pub(super) fn seen_as(self, view: View) -> Node {
        Node(self.0 & !3 | view as u32)
    }

    #[inline]
    pub fn view(self) -> View {
        [View::Itself, View::JoinedText, View::Name, View::LocalName][self.0 as usize & 3]
    }
}

impl Names {
    fn add(&mut self, name: &Name) -> u32 {
        let mut namesakes = self.indices.get(name.qualified).into_iter().flatten();
        if let Some(&known) = namesakes.find(|&&index| *self.list[index as usize].uri == *name.uri) {
            return known;
        }
        let index = self.list.len() as u32;
        let local_start = name.qualified.len() - name.local.len();
        self.list.push(OwnedName { qualified: name.qualified.into(), local_start, uri: name.uri.into() });
        self.indices.entry(name.qualified.into()).or_default().push(index);
        self.bytes += 3 * size_of::<OwnedName>() + 2 * name.qualified.len() + name.uri.len();
        index
    }
}

/// Building.
impl Tree {
    /// The id of a name, which stays good.
    pub fn add_name(&mut self, name: &Name) -> NameId {
        NameId(self.names.add(name))
    }

    /// The id of a name for a node that is about to be added. Names that never repeat take no lasting memory so.
    pub fn add_passing_name(&mut self, qualified: &str, uri: &str) -> NameId {
        NameId(self.passing_names.add(&Name { qualified, local: local_part(qualified), uri }) | PASSING)
    }

    /// Adds an element or the document, inside the one that is open.
    #[inline]
    pub fn open(&mut self, kind: NodeKind, name: NameId, at: u64) {
        let index = self.push(kind, name, self.texts.len() as u32..NONE, at).index();
        self.nodes[index as usize].end = NONE;
        self.open.push(OpenElement { index, values_length: self.values.len() });
    }

    /// The innermost element that has not ended.
    #[inline]
    pub fn open_element(&self) -> Option<Node> {
        self.open.last().map(|open| Node::at_index(open.index))
    }

    /// The node that was added last. The tree must not be empty.
    pub fn last(&self) -> Node {
        Node::at_index(self.len() - 1)
    }

    /// Adds an attribute, a namespace, a comment or an instruction.
    #[inline]
    pub fn add_leaf(&mut self, kind: NodeKind, name: NameId, value: &str, at: u64) -> Node {
        let start = self.values.len() as u32;
        self.values.push_str(value);
        self.push(kind, name, start..self.values.len() as u32, at)
    }

    /// Adds a piece of text, which goes on with the last node if that is a text of the same element.
    #[inline]
    pub fn add_text(&mut self, text: &str, at: u64) -> Node {
        let start = self.texts.len() as u32;
        self.texts.push_str(text);
        let end = self.texts.len() as u32;
        let parent = self.open.last().map_or(NONE, |open| open.index);
        match self.nodes.last_mut() {
            Some(last) if last.kind == NodeKind::Text && last.parent == parent => {
                last.value.end = end;
                self.last()
            }
            _ => self.push(NodeKind::Text, NameId::default(), start..end, at),
        }
    }

    /// Notes the markup of the open element.
    pub fn set_markup(&mut self, markup: &str) {
        if let Some(open) = self.open.last() {
            self.markups.insert(open.index, self.values.len()..self.values.len() + markup.len());
            self.values.push_str(markup);
        }
    }

    /// Ends the open element, and keeps it.
    #[inline]
    pub fn close(&mut self) {
        let Some(open) = self.open.pop() else { return };
        let end = self.len();
        let element = &mut self.nodes[open.index as usize];
        element.end = end;
        element.value.end = self.texts.len() as u32;
    }

    /// Drops the open element, with all that is in it.
    #[inline]
    pub fn drop_open(&mut self) {
        let Some(open) = self.open.pop() else { return };
        self.texts.truncate(self.nodes[open.index as usize].value.start as usize);
        self.values.truncate(open.values_length);
        self.nodes.truncate(open.index as usize);
        self.placed = self.placed.min(self.nodes.len());
        if self.nodes.is_empty() && !self.passing_names.list.is_empty() {
            self.passing_names = Names::default();
        }
    }

    /// Drops all nodes, and gives back the memory of a large tree.
    pub fn clear(&mut self) {
        *self = Tree { names: std::mem::take(&mut self.names), ..Tree::default() };
    }

    /// The places of the nodes, apart from those that an earlier call has handed out.
    pub fn new_places(&mut self) -> impl Iterator<Item = &mut u64> {
        let first_new = std::mem::replace(&mut self.placed, self.nodes.len());
        self.nodes[first_new..].iter_mut().map(|node| &mut node.at)
    }

    /// About how many bytes it holds.
    pub fn size(&self) -> usize {
        size_of_val(&self.nodes[..])
            + self.texts.len()
            + self.values.len()
            + self.names.bytes
            + self.passing_names.bytes
    }

    #[inline]
    fn push(&mut self, kind: NodeKind, name: NameId, value: Range<u32>, at: u64) -> Node {
        let index = self.len();
        let parent = self.open.last().map_or(NONE, |open| open.index);
        self.nodes.push(NodeData { at, parent, end: index + 1, name, value, kind, flags: Cell::new(0) });
        Node::at_index(index)
    }
}

/// Reading. An element that is still open ends, for now, where the tree does.
impl Tree {
    #[inline]
    pub(super) fn len(&self) -> u32 {
        self.nodes.len() as u32
    }

    #[inline]
    fn data(&self, node: Node) -> &NodeData {
        &self.nodes[node.index() as usize]
    }

    #[inline]
    pub fn kind(&self, node: Node) -> NodeKind {
        self.data(node).kind
    }

    /// Whether it is an attribute or a namespace. These have a parent, but are not its children.
    #[inline]
    pub(super) fn is_in_tag(&self, node: Node) -> bool {
        matches!(self.kind(node), NodeKind::Attribute | NodeKind::Namespace)
    }

    #[inline]
    pub fn parent(&self, node: Node) -> Option<Node> {
        Some(self.data(node).parent).filter(|&parent| parent != NONE).map(Node::at_index)
    }

    /// The index of the first node after it that is not inside it.
    #[inline]
    pub(super) fn end(&self, node: Node) -> u32 {
        self.data(node).end.min(self.len())
    }

    pub fn is_inside(&self, node: Node, other: Node) -> bool {
        (other.index() + 1..self.end(other)).contains(&node.index())
    }

    /// Its namespaces, attributes and children.
    pub fn parts(&self, node: Node) -> impl Iterator<Item = Node> {
        let part_at = move |index: u32| (index < self.end(node)).then_some(Node::at_index(index));
        iter::successors(part_at(node.index() + 1), move |&part| part_at(self.end(part)))
    }

    /// The node and all that is in it.
    pub fn whole(&self, node: Node) -> impl Iterator<Item = Node> + use<> {
        (node.index()..self.end(node)).map(Node::at_index)
    }

    pub fn place(&self, node: Node) -> u64 {
        self.data(node).at
    }

    /// It is empty for a text, a comment and the document.
    #[inline]
    pub fn name(&self, node: Node) -> Name<'_> {
        let NodeData { kind, name: NameId(id), .. } = self.data(node);
        if matches!(kind, NodeKind::Document | NodeKind::Text | NodeKind::Comment) {
            return Name::default();
        }
        let names = if id & PASSING == 0 { &self.names } else { &self.passing_names };
        let OwnedName { qualified, local_start, uri } = &names.list[(id & !PASSING) as usize];
        Name { qualified, local: &qualified[*local_start..], uri }
    }

    #[inline]
    pub fn set_flag(&self, node: Node, flag: Flag) {
        self.data(node).flags.update(|flags| flags | flag as u8);
    }

    #[inline]
    pub fn has_flag(&self, node: Node, flag: Flag) -> bool {
        self.data(node).flags.get() & flag as u8 != 0
    }

    /// XPath's string-value, which from now on counts as read. An element with `xsi:nil` has none.
    #[inline]
    pub fn read(&self, node: Node) -> Cow<'_, str> {
        match node.view() {
            View::Itself => {
                self.set_flag(node, Flag::Read);
                if self.has_flag(node, Flag::Nil) { "".into() } else { self.value(node).into() }
            }
            View::JoinedText => self.read_joined_text(node),
            View::Name => self.name(node).qualified.into(),
            View::LocalName => self.name(node).local.into(),
        }
    }

    /// Whether a node has this string-value. Only then does it count as read.
    #[inline]
    pub fn read_if_equal(&self, node: Node, text: &str) -> bool {
        let may_be_equal = node.view() != View::Itself || self.has_flag(node, Flag::Nil) || self.value(node) == text;
        may_be_equal && self.read(node) == text
    }

    fn read_joined_text(&self, element: Node) -> Cow<'_, str> {
        let mut joined = Cow::Borrowed("");
        for text in self.parts(element).filter(|&part| self.kind(part) == NodeKind::Text) {
            joined += self.read(text);
        }
        joined
    }

    /// The markup of an element, if that was kept. It counts as read.
    pub fn read_markup(&self, element: Node) -> &str {
        self.set_flag(element, Flag::MarkupRead);
        self.markups.get(&element.index()).and_then(|range| self.values.get(range.clone())).unwrap_or_default()
    }

    #[inline]
    pub fn value(&self, node: Node) -> &str {
        let NodeData { kind, value, .. } = self.data(node);
        let is_text = matches!(kind, NodeKind::Document | NodeKind::Element | NodeKind::Text);
        let source = if is_text { &self.texts } else { &self.values };
        &source[value.start as usize..source.len().min(value.end as usize)]
    }
}
