//! The tree of what some documents hold.

use std::{
    collections::BTreeMap,
    ops::{Deref, Index, IndexMut},
    sync::{Arc, OnceLock},
};

use super::{
    DiscoveryOptions,
    facts::{Facts, NO_SIBLING, SiblingSet},
    paths::{DOCUMENT, OTHER_NAMES},
    resurvey::Variant,
    shapes::Role,
    spelling::Spelling,
    tally::Tally,
};
use crate::{
    Error,
    step::{Field, Repair, Trim, Type},
    xml::XSI,
    xpath::{Name, NameRules},
};

/// The namespaces of schemas and signatures, which describe a document and are not its data.
const METADATA_NAMESPACES: [&str; 4] = [
    "http://www.w3.org/2001/XMLSchema",
    "urn:schemas-microsoft-com:xml-data",
    "uuid:BDC6E3F0-6DA3-11d1-A2A3-00AA00C14882",
    "http://www.w3.org/2000/09/xmldsig#",
];
/// An element with such an attribute is an amount of money.
pub(super) const CURRENCY_WORDS: [&str; 5] = ["currency", "currencyid", "currencycode", "ccy", "cur"];
/// Running text has at most this many child elements for each stretch of text. With more, the text is stray.
const MAX_PROSE_CHILDREN_PER_TEXT: u64 = 4;
/// An element that always has this many kinds of children is a record, even if it opens with a label.
const MIN_RECORD_FIELDS: usize = 2;

/// A node of one [`Outline`]. Between outlines, [`Outline::location`] names the same node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(pub(super) usize);

/// All the elements or attributes that have one path, with their [`Facts`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct OutlineNode {
    /// As a position spells it: `price`, `atom:link` or `@id`.
    pub name: String,
    /// `None` for a root element.
    pub parent: Option<NodeId>,
    /// Attributes and then elements, in document order.
    pub children: Vec<NodeId>,
    pub local: String,
    pub uri: String,
    /// One of the ways in which the files spell it, with its prefix.
    pub(super) qualified: String,
    pub(super) facts: Facts,
    /// See [`Declared::typed`].
    pub(super) declared: Option<Field>,
    /// Whether a survey may have been cut inside such an element.
    pub(super) may_be_cut: bool,
    /// Whether rows have been taken out of it, by [`Outline::with_detached`].
    pub(super) holds_rows: bool,
    /// The names of the siblings that have stood right before one, sorted. The empty name is for none.
    pub(super) follows: Vec<String>,
    /// The last three are set only in a model. `name` ends in the variant's choice.
    pub(super) variant: Variant,
    pub(super) role: Role,
    /// What the names of columns and tables take instead of `local`. A wrapper's is empty.
    pub(super) label: Option<String>,
}

impl OutlineNode {
    pub fn is_attribute(&self) -> bool {
        self.name.starts_with('@') || self.role == Role::Computed
    }

    /// The word for it in the name of a column or table.
    pub(super) fn word(&self) -> &str {
        self.label.as_deref().unwrap_or(&self.local)
    }

    /// Its name without the choice of a variant.
    pub(super) fn plain_name(&self) -> &str {
        self.name.strip_suffix(&self.variant.choice()).unwrap_or(&self.name)
    }

    /// Whether its name is that of its elements, and no longer expression.
    pub(super) fn has_plain_name(&self) -> bool {
        !self.name.contains(['[', '*', '/', '('])
    }

    /// Whether it has a value of its own. An element that is always empty has: it is there or not.
    pub(super) fn has_value(&self) -> bool {
        self.has_text() || self.children.is_empty()
    }

    /// The name that a run would meet.
    pub(super) fn name_in_files(&self) -> Name<'_> {
        Name { qualified: &self.qualified, local: &self.local, uri: &self.uri }
    }
}

impl Deref for OutlineNode {
    type Target = Facts;

    fn deref(&self) -> &Facts {
        &self.facts
    }
}

/// What a schema says about a node. It wins over what the data shows.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Declared {
    /// A field that has only its type, and the mask or sizes that go with it.
    pub typed: Option<Field>,
    pub repeats: bool,
}

/// The tree of what documents hold. Index it with a [`NodeId`].
#[derive(Clone, Debug, Default)]
pub struct Outline {
    /// Each comes after its parent.
    pub(super) nodes: Vec<OutlineNode>,
    pub(super) roots: Vec<NodeId>,
    /// The rules of a step under which the nodes' names hold.
    pub(super) rules: NameRules,
    /// How many files the survey was given.
    pub(super) files: usize,
    /// How many documents it has met. The roots of a merged outline need not be theirs.
    pub(super) documents: u64,
    pub(super) is_model: bool,
    /// Whether values are to have types.
    pub(super) has_types: bool,
    pub(super) damage: Vec<Error>,
    /// The repairs that the survey has turned on, each with the damage that called for it.
    pub(super) repaired: Vec<(Repair, Error)>,
    pub(super) is_complete: bool,
    /// The outline of a second survey, if the documents have called for one.
    pub(super) resurveyed: Option<Arc<Outline>>,
    /// The outline of the XML in the documents' one value, if that is all that they hold.
    pub(super) embedded: Option<Arc<Outline>>,
    /// See [`Outline::model`].
    pub(super) model: OnceLock<Arc<Outline>>,
    /// In a model, the headings that its columns are named after. See [`Step::expect`](crate::Step::expect).
    pub(super) expected: BTreeMap<String, String>,
}

impl Index<NodeId> for Outline {
    type Output = OutlineNode;

    fn index(&self, node: NodeId) -> &OutlineNode {
        &self.nodes[node.0]
    }
}

impl IndexMut<NodeId> for Outline {
    fn index_mut(&mut self, node: NodeId) -> &mut OutlineNode {
        &mut self.nodes[node.0]
    }
}

impl Outline {
    pub(super) fn new(tally: &Tally, options: &DiscoveryOptions) -> Outline {
        let children = tally.children();
        let spelling = Spelling::new(tally, &children, options);
        let mut nodes = Vec::new();
        for (number, (path, own_children)) in tally.paths().iter().zip(&children).enumerate() {
            let colon = if path.prefix.is_empty() { "" } else { ":" };
            nodes.push(OutlineNode {
                name: spelling.name(path) + &path.variant.choice(),
                parent: (path.parent != DOCUMENT).then_some(NodeId(path.parent)),
                children: own_children.iter().copied().map(NodeId).collect(),
                local: path.local.clone(),
                uri: path.uri.clone(),
                qualified: [&path.prefix, colon, &path.local].concat(),
                facts: Facts { preceded_by: 0, ..tally.facts(number).clone() },
                follows: names_in(tally.facts(number).preceded_by, &children[path.parent], tally, &spelling),
                variant: path.variant.clone(),
                label: path.variant.label().map(String::from),
                ..OutlineNode::default()
            });
        }
        let rules = NameRules { namespaces: spelling.namespaces, ..options.name_rules() };
        let documents = nodes[DOCUMENT].children.iter().map(|root| nodes[root.0].count).sum();
        let unmerged = Outline { nodes, rules, documents, has_types: options.types, ..Outline::default() };
        unmerged.merged(&unmerged.nodes[DOCUMENT].children, &[])
    }

    /// The root elements: one, unless the documents differ.
    pub fn roots(&self) -> &[NodeId] {
        &self.roots
    }

    /// The errors of damaged files. What came before the damage is in the outline.
    pub fn damage(&self) -> &[Error] {
        &self.damage
    }

    /// Whether all the input was read.
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }

    /// What a step must list for this outline's locations and positions to hold.
    pub fn namespaces(&self) -> &BTreeMap<String, String> {
        &self.rules.namespaces
    }

    /// The share of its parents that have the node, from 0 to 1. A root's parents are the documents.
    pub fn fill(&self, node: NodeId) -> f64 {
        self[node].parents as f64 / self.parent_count(node) as f64
    }

    /// How many elements could have the node, but at least 1.
    pub(super) fn parent_count(&self, node: NodeId) -> u64 {
        self[node].parent.map_or(self.documents, |parent| self[parent].count).max(1)
    }

    /// A count for each document. Shapes are judged by such, so that one file has those of a folder of its like.
    pub(super) fn per_document(&self, count: u64) -> f64 {
        count as f64 / self.documents.max(1) as f64
    }

    /// The word for a node in the name of a column or table. A wrapper takes that of its parent.
    pub(super) fn name_for(&self, node: NodeId) -> &str {
        let is_starred = self[node].name == "*" && self[node].label.is_none();
        let mut words = self.lineage(node).map(|it| self[it].word());
        words.find(|word| !word.is_empty()).filter(|_| !is_starred).unwrap_or("value")
    }

    /// Whether no document has the node more than once.
    pub(super) fn stands_once(&self, node: NodeId) -> bool {
        self.lineage(node).all(|it| self[it].count <= self[it].parents || self[it].parent.is_none())
    }

    /// How many attributes and texts that are not blank a node has, with all that is in it.
    pub(super) fn values_in(&self, node: NodeId) -> u64 {
        self.walk(&[node], |_| true).into_iter().map(|inner| self[inner].with_text).sum()
    }

    /// The type of the node's value, or `None` for an element that only holds other nodes.
    pub fn kind(&self, node: NodeId) -> Option<Type> {
        self[node].has_value().then(|| self.typed(node, self.is_prose(node)).kind)
    }

    /// The path from the root: `orders/order`, or `orders/order/@id` for an attribute.
    pub fn location(&self, node: NodeId) -> String {
        let mut names: Vec<&str> = self.lineage(node).map(|node| self[node].name.as_str()).collect();
        names.reverse();
        names.join("/")
    }

    /// Lets a schema have the last word on a node.
    pub(super) fn declare(&mut self, node: NodeId, declared: Declared) {
        self[node].declared = declared.typed;
        if declared.repeats {
            self.let_repeat(node);
        }
    }

    /// Makes a node a list, even if no parent has had two yet.
    pub(super) fn let_repeat(&mut self, node: NodeId) {
        self[node].facts.max_per_parent = self[node].max_per_parent.max(2);
    }

    /// All nodes, each after its parent.
    pub(super) fn ids(&self) -> impl DoubleEndedIterator<Item = NodeId> + use<> {
        (0..self.nodes.len()).map(NodeId)
    }

    /// The node and then its ancestors.
    pub fn lineage(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(node), |&node| self[node].parent)
    }

    /// Whether a node is `outer`, or stands in it.
    pub(crate) fn is_within(&self, node: NodeId, outer: NodeId) -> bool {
        self.lineage(node).any(|above| above == outer)
    }

    /// 1 for a root.
    pub(super) fn depth(&self, node: NodeId) -> usize {
        self.lineage(node).count()
    }

    pub(super) fn elements(&self, parent: NodeId) -> impl DoubleEndedIterator<Item = NodeId> + Clone {
        self[parent].children.iter().copied().filter(|&child| !self[child].is_attribute())
    }

    pub(super) fn has_elements(&self, parent: NodeId) -> bool {
        self.elements(parent).next().is_some()
    }

    pub(super) fn attributes(&self, element: NodeId) -> impl Iterator<Item = NodeId> {
        self[element].children.iter().copied().filter(|&child| self[child].is_attribute())
    }

    /// How often these nodes stand in the documents, all together.
    pub(super) fn total_count(&self, nodes: &[NodeId]) -> u64 {
        nodes.iter().map(|&node| self[node].count).sum()
    }

    /// The descendants of `tops` and those themselves in document order, leaving out what is inside
    /// the nodes that `enters` refuses.
    pub(super) fn walk(&self, tops: &[NodeId], mut enters: impl FnMut(NodeId) -> bool) -> Vec<NodeId> {
        let mut walked = Vec::new();
        let mut waiting: Vec<NodeId> = tops.iter().rev().copied().collect();
        while let Some(node) = waiting.pop() {
            walked.push(node);
            if enters(node) {
                waiting.extend(self[node].children.iter().rev());
            }
        }
        walked
    }

    /// Whether the node is a schema or signature inside a document, or says where its schema is.
    pub(super) fn is_metadata(&self, id: NodeId) -> bool {
        let node = &self[id];
        match node.parent {
            Some(_) if node.is_attribute() => node.uri == XSI && node.local.ends_with("Location"),
            Some(parent) => self[parent].uri != node.uri && METADATA_NAMESPACES.contains(&node.uri.as_str()),
            None => false,
        }
    }

    /// Whether an element is running text with markup in it, such as `<t>H<sub>2</sub>O</t>`, and not a
    /// record with some stray text.
    pub(super) fn is_prose(&self, id: NodeId) -> bool {
        let node = &self[id];
        if self.has_other_names(id) || matches!(node.role, Role::Markup | Role::Xml) {
            return true;
        }
        let texts = node.mixed_texts();
        // Taken whole, it would repeat the rows that are in it.
        if texts == 0 || node.holds_rows {
            return false;
        }
        let children: u64 = self.elements(id).map(|child| self[child].count).sum();
        let always_there = self.elements(id).filter(|&child| self[child].parents == node.count).count();
        // Running text with so many children mostly has words between them.
        let is_record = always_there >= MIN_RECORD_FIELDS && 2 * node.texts_after_child <= node.count;
        children <= texts * MAX_PROSE_CHILDREN_PER_TEXT && !is_record
    }

    /// Whether some of an element's children were not told apart, so that it can only be taken whole.
    pub(super) fn has_other_names(&self, id: NodeId) -> bool {
        self.elements(id).any(|child| self[child].local == OTHER_NAMES)
    }

    /// A field with the settings for a node's own text or, if `whole`, for all that is in it.
    pub(super) fn typed(&self, id: NodeId, whole: bool) -> Field {
        let node = &self[id];
        if whole {
            let kind = if self.is_plain_prose(id) { Type::String } else { Type::Xml };
            return trimmed(Field { kind, all_text: kind == Type::String, ..Field::default() }, node.is_indented);
        }
        let typed = if node.mixed_texts() > 0 {
            Field::default()
        } else if let Some(declared) = &node.declared {
            declared.clone()
        } else if self.attributes(id).any(|attribute| self.is_called(attribute, &CURRENCY_WORDS)) {
            node.evidence.typed_as_money()
        } else {
            node.evidence.typed_for(&self.telling_name(id))
        };
        trimmed(typed, node.is_indented || node.with_children > 0)
    }

    /// A node's name, after that of its parent if it says too little by itself: `phone number`.
    pub(super) fn telling_name(&self, id: NodeId) -> String {
        let node = &self[id];
        match node.parent {
            Some(parent) if node.word().is_empty() => self.telling_name(parent),
            Some(parent) if node.word().eq_ignore_ascii_case("number") => format!("{} number", self[parent].word()),
            _ => node.word().into(),
        }
    }

    /// Whether an element is prose that loses nothing as text. Attributes would be lost, and so would
    /// the break in `a<br/>b`, and `10<sup>3</sup>` would be 103.
    fn is_plain_prose(&self, id: NodeId) -> bool {
        let is_lost = |node: &OutlineNode| {
            node.is_attribute() || node.joins_digits || node.children.is_empty() && !node.has_text()
        };
        let children: Vec<NodeId> = self.elements(id).collect();
        self.is_prose(id)
            && self[id].role != Role::Xml
            && !self[id].joins_digits
            && !self.walk(&children, |_| true).iter().any(|&node| is_lost(&self[node]))
    }
}

/// The names of those `siblings` that are in a set.
fn names_in(set: SiblingSet, siblings: &[usize], tally: &Tally, spelling: &Spelling) -> Vec<String> {
    // Which siblings have no bit depends on which thread was ahead, so with so many nothing is told.
    if siblings.len() >= SiblingSet::BITS as usize - 2 {
        return vec![String::new()];
    }
    let paths = siblings.iter().map(|&sibling| &tally.paths()[sibling]);
    let named = paths.filter(|path| set & path.bit & !NO_SIBLING != 0).map(|path| spelling.name(path));
    let mut names: Vec<String> = named.chain((set & NO_SIBLING != 0).then(String::new)).collect();
    names.sort();
    names.dedup();
    names
}

/// Makes a String lose its indentation, if it has any.
pub(super) fn trimmed(typed: Field, is_indented: bool) -> Field {
    if is_indented && typed.kind == Type::String { Field { trim: Trim::Both, ..typed } } else { typed }
}
