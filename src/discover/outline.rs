//! The tree of what some documents hold.

use std::{
    collections::{BTreeMap, VecDeque},
    ops::{Deref, Index},
};

use foldhash::HashMap;

use super::{
    Options,
    facts::{CROWD, Facts},
    paths::{OTHERS, Path},
    spelling::Spelling,
    tally::Tally,
};
use crate::{
    Error,
    step::{Field, Trim, Type},
    xml::XSI,
};

/// The namespaces of schemas and signatures, which describe a document and are not its data.
const APPARATUS: [&str; 4] = [
    "http://www.w3.org/2001/XMLSchema",
    "urn:schemas-microsoft-com:xml-data",
    "uuid:BDC6E3F0-6DA3-11d1-A2A3-00AA00C14882",
    "http://www.w3.org/2000/09/xmldsig#",
];

/// A node of one [`Outline`]. Between outlines, [`Outline::location`] names the same node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(pub(super) usize);

/// All the elements or attributes that have one path, with their [`Facts`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Node {
    /// As a position spells it: `price`, `atom:link` or `@id`.
    pub name: String,
    /// `None` for a root element.
    pub parent: Option<NodeId>,
    /// Attributes and then elements, in document order.
    pub children: Vec<NodeId>,
    pub local: String,
    pub uri: String,
    /// A prefix that the files use for it.
    pub(super) prefix: String,
    pub(super) facts: Facts,
    pub(super) declared: Option<Field>,
    /// Whether a survey may have been cut inside such an element.
    pub(super) is_crowded: bool,
}

impl Node {
    pub fn is_attribute(&self) -> bool {
        self.name.starts_with('@')
    }

    /// Whether it has a value of its own. An element that is always empty has: it is there or not.
    pub(super) fn has_value(&self) -> bool {
        self.has_text() || self.children.is_empty()
    }
}

impl Deref for Node {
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
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outline {
    /// Each comes after its parent.
    pub(super) nodes: Vec<Node>,
    roots: Vec<NodeId>,
    namespaces: BTreeMap<String, String>,
    pub(super) ignore_case: bool,
    /// How many files the survey was given.
    pub(super) files: usize,
    pub(super) damage: Vec<Error>,
    pub(super) is_complete: bool,
}

impl Index<NodeId> for Outline {
    type Output = Node;

    fn index(&self, node: NodeId) -> &Node {
        &self.nodes[node.0]
    }
}

impl Outline {
    pub(super) fn new(tally: &Tally, options: &Options) -> Outline {
        let (paths, children) = (tally.paths(), tally.children());
        let mut spelling = Spelling::new(options.namespaces.clone(), paths);
        if options.exact_names {
            spelling.list_prefixed(&children, tally);
        }
        spelling.list_namesakes(&children, tally);
        let node = |(index, (path, children)): (usize, (&Path, Vec<usize>))| Node {
            name: spelling.name(path),
            parent: (path.parent != 0).then_some(NodeId(path.parent)),
            children: children.into_iter().map(NodeId).collect(),
            local: path.local.clone(),
            uri: path.uri.clone(),
            prefix: path.prefix.clone(),
            facts: tally.facts(index).clone(),
            ..Node::default()
        };
        let nodes: Vec<Node> = paths.iter().zip(children).enumerate().map(node).collect();
        let exact =
            Outline { nodes, namespaces: spelling.namespaces, ignore_case: options.ignore_case, ..Outline::default() };
        exact.folded(&exact.nodes[0].children, &[])
    }

    /// The outline below `tops`, in which siblings that one name reaches are one node. The nodes of
    /// `starred`, which is sorted, are named `*`.
    pub(super) fn folded(&self, tops: &[NodeId], starred: &[NodeId]) -> Outline {
        let (ignore_case, files) = (self.ignore_case, self.files);
        let mut folded = Outline { namespaces: self.namespaces.clone(), ignore_case, files, ..Outline::default() };
        let name = |node: NodeId| if starred.binary_search(&node).is_ok() { "*" } else { &self[node].name };
        let mut moved = vec![0; self.nodes.len()];
        let mut waiting = VecDeque::from([(None, tops.to_vec(), false)]);
        while let Some((parent, members, parents_meet)) = waiting.pop_front() {
            for group in self.groups(&members, name) {
                let id = NodeId(folded.nodes.len());
                let (mut node, meet) = self.sum(&group);
                (node.name, node.parent) = (name(group[0]).into(), parent);
                node.facts.parents = node.parents.min(parent.map_or(u64::MAX, |parent| folded[parent].count));
                if parents_meet {
                    // Each key was known to be unique only among the siblings of one of the parents.
                    node.facts.keys.clear();
                }
                folded.nodes.push(node);
                parent.map_or(&mut folded.roots, |parent| &mut folded.nodes[parent.0].children).push(id);
                group.iter().for_each(|member| moved[member.0] = id.0);
                let mut children: Vec<NodeId> = group.iter().flat_map(|&node| &self[node].children).copied().collect();
                children.sort_by_key(|&child| !self[child].is_attribute());
                waiting.push_back((Some(id), children, meet));
            }
        }
        for index in (0..folded.nodes.len()).rev() {
            let node = &mut folded.nodes[index];
            node.facts.keys.iter_mut().flat_map(|key| &mut key.values).for_each(|value| value.0 = moved[value.0]);
            if let Some(parent) = node.parent.filter(|_| node.is_crowded || node.most > CROWD) {
                folded.nodes[parent.0].is_crowded = true;
            }
        }
        folded
    }

    fn groups<'a>(&self, members: &[NodeId], name: impl Fn(NodeId) -> &'a str) -> Vec<Vec<NodeId>> {
        let (mut groups, mut indices) = (Vec::<Vec<NodeId>>::new(), HashMap::default());
        for &member in members {
            let folds_case = self.ignore_case && !self[member].is_attribute();
            let key = if folds_case { name(member).to_lowercase() } else { name(member).into() };
            let index = *indices.entry(key).or_insert(groups.len());
            groups.resize_with(groups.len().max(index + 1), Vec::new);
            groups[index].push(member);
        }
        groups
    }

    /// One node for several, and whether two of them may stand in one parent.
    fn sum(&self, group: &[NodeId]) -> (Node, bool) {
        let mut sum = Node { children: Vec::new(), ..self[group[0]].clone() };
        let mut meet = false;
        for (before, node) in group.iter().map(|&node| &self[node]).zip(group[1..].iter().map(|&node| &self[node])) {
            sum.facts.add(node);
            if sum.declared != node.declared {
                sum.declared = None;
            }
            meet |= node.parent.is_some() && node.parent == before.parent;
        }
        if meet {
            let siblings = group.chunk_by(|&a, &b| self[a].parent == self[b].parent);
            sum.facts.most = siblings.map(|run| run.iter().map(|&node| self[node].most).sum()).max().unwrap_or(0);
        }
        (sum, meet)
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
        &self.namespaces
    }

    /// The share of its parents that have the node, from 0 to 1.
    pub fn fill(&self, node: NodeId) -> f64 {
        let roots = || self.roots.iter().map(|&root| self[root].parents).sum();
        self[node].parents as f64 / self[node].parent.map_or_else(roots, |parent| self[parent].count).max(1) as f64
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
        let node = &mut self.nodes[node.0];
        node.declared = declared.typed;
        node.facts.most = node.most.max(1 + u64::from(declared.repeats));
    }

    pub(super) fn ids(&self) -> impl DoubleEndedIterator<Item = NodeId> + use<> {
        (0..self.nodes.len()).map(NodeId)
    }

    /// The node and then its ancestors.
    pub fn lineage(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(node), |&node| self[node].parent)
    }

    pub(super) fn elements(&self, parent: NodeId) -> impl Iterator<Item = NodeId> {
        self[parent].children.iter().copied().filter(|&child| !self[child].is_attribute())
    }

    /// The descendants of `tops` and those themselves in document order, leaving out what is inside
    /// the nodes that `enters` refuses.
    pub(super) fn walk(&self, tops: &[NodeId], mut enters: impl FnMut(NodeId) -> bool) -> Vec<NodeId> {
        let (mut walked, mut waiting) = (Vec::new(), tops.iter().rev().copied().collect::<Vec<_>>());
        while let Some(node) = waiting.pop() {
            walked.push(node);
            if enters(node) {
                waiting.extend(self[node].children.iter().rev());
            }
        }
        walked
    }

    /// Whether the node is a schema or signature inside a document, or says where its schema is.
    pub(super) fn is_apparatus(&self, id: NodeId) -> bool {
        let node = &self[id];
        match node.parent {
            Some(_) if node.is_attribute() => node.uri == XSI && node.local.ends_with("Location"),
            Some(parent) => self[parent].uri != node.uri && APPARATUS.contains(&node.uri.as_str()),
            None => false,
        }
    }

    /// Whether an element is running text with markup in it, and not a record with some stray text.
    pub(super) fn is_prose(&self, id: NodeId) -> bool {
        let node = &self[id];
        let texts = node.loose_texts();
        let inline = || self.elements(id).map(|child| self[child].count).sum::<u64>();
        let constant = || self.elements(id).filter(|&child| self[child].parents == node.count).count();
        texts > 0 && texts * 4 >= inline() && (node.tails > 0 || constant() < 2) || self.has_others(id)
    }

    /// Whether some of an element's children were not told apart, so that it can only be taken whole.
    pub(super) fn has_others(&self, id: NodeId) -> bool {
        self.elements(id).any(|child| self[child].local == OTHERS)
    }

    /// A field with the settings for a node's own text or, if `whole`, for all that is in it.
    pub(super) fn typed(&self, id: NodeId, whole: bool) -> Field {
        let node = &self[id];
        let typed = match &node.declared {
            _ if whole => {
                let inline = self.walk(&self.elements(id).collect::<Vec<_>>(), |_| true);
                // As text, attributes would be lost, and so would the break in `a<br/>b`.
                let is_markup = |node: &Node| node.is_attribute() || node.children.is_empty() && !node.has_text();
                let is_text = self.is_prose(id) && !inline.iter().any(|&node| is_markup(&self[node]));
                Field { kind: if is_text { Type::String } else { Type::Xml }, ..Field::default() }
            }
            _ if node.loose_texts() > 0 => Field::default(),
            Some(declared) => declared.clone(),
            None => node.evidence.typed(),
        };
        trimmed(typed, node.wrapped || !whole && node.branches > 0)
    }
}

/// Makes a String lose the indentation that it is wrapped in.
pub(super) fn trimmed(typed: Field, is_wrapped: bool) -> Field {
    if is_wrapped && typed.kind == Type::String { Field { trim: Trim::Both, ..typed } } else { typed }
}
