//! Discovery: what documents hold, which element is the row, and the step that loses nothing.
//!
//! ```text
//! sources -> survey -> Outline -> candidates -> Proposal -> Step
//! ```
#![allow(unused_variables, dead_code)]

use std::{collections::BTreeMap, ops::Index};

use crate::{
    Error, Progress, Result, Step,
    files::Source,
    step::{Context, Field, Table, Type},
};

/// How to discover.
#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    /// The rows. When empty, discovery chooses them.
    pub location: String,
    /// Stop after about this many rows; 0 reads everything. A step that is to run at once needs 0.
    pub sample: u64,
    pub xsd: String,
    /// Whether fields get types. If not, they are Strings. True by default.
    pub types: bool,
    pub encoding: String,
    pub lenient: bool,
    /// URIs by prefix that the step lists already.
    pub namespaces: BTreeMap<String, String>,
    pub ignore_case: bool,
    /// Rows at the start of each file that have no say in types. It needs `location`.
    pub skip: u64,
    /// 0 is one for each core.
    pub threads: usize,
    /// Whether to go on after a damaged file, as a run does when `rejects` has an output.
    pub past_damage: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            location: String::new(),
            sample: 0,
            xsd: String::new(),
            types: true,
            encoding: String::new(),
            lenient: false,
            namespaces: BTreeMap::new(),
            ignore_case: false,
            skip: 0,
            threads: 0,
            past_damage: false,
        }
    }
}

impl Options {
    /// The options that read files as `step` does.
    pub fn of(step: &Step, context: &Context) -> Options {
        todo!()
    }
}

/// A whole step, and what its author should know.
#[derive(Clone, Debug)]
pub struct Discovery {
    /// It has no outputs, and its paths are spelt as they were given.
    pub step: Step,
    /// What the step reads. Standard input has been kept, so that a run can read it again.
    pub sources: Vec<Source>,
    /// Lines for the summary: the rows chosen, the runners-up and the paths left unread.
    pub notes: Vec<String>,
}

/// Makes the step that reads these files, folders or URLs; `-` is standard input.
pub fn step(paths: &[String], options: &Options, progress: &Progress) -> Result<Discovery> {
    todo!()
}

/// Reads `sources` once. `watch` sees the outline so far: after the first megabyte, and then a few
/// times a second. A damaged file is no error here but one of [`Outline::damage`].
pub fn survey(
    sources: &[Source],
    options: &Options,
    progress: &Progress,
    watch: impl FnMut(&Outline),
) -> Result<Outline> {
    todo!()
}

/// Surveys documents that are text already, such as the cells of a column.
pub fn survey_cells<'a>(cells: impl IntoIterator<Item = &'a str>, options: &Options) -> Result<Outline> {
    todo!()
}

/// A node of one [`Outline`]. Between outlines, [`Outline::location`] names the same node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(usize);

/// All the elements or attributes that have one path.
#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    /// As a position spells it: `price`, `atom:link` or `@id`.
    pub name: String,
    /// `None` for a root element.
    pub parent: Option<NodeId>,
    /// Attributes and then elements, in document order.
    pub children: Vec<NodeId>,
    pub count: u64,
    /// The most that one parent has.
    pub most: u64,
    /// The first few values that are not blank, trimmed and shortened.
    pub samples: Vec<String>,
}

impl Node {
    pub fn is_attribute(&self) -> bool {
        self.name.starts_with('@')
    }
}

/// The tree of what documents hold. Index it with a [`NodeId`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outline {
    nodes: Vec<Node>,
}

impl Index<NodeId> for Outline {
    type Output = Node;

    fn index(&self, node: NodeId) -> &Node {
        &self.nodes[node.0]
    }
}

/// An element that could be the row.
#[derive(Clone, Debug, PartialEq)]
pub struct Candidate {
    pub node: NodeId,
    pub location: String,
    pub rows: u64,
}

/// What a schema says about a node. It wins over what the data shows.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Declared {
    /// A field that has only its type, and the mask or sizes that go with it.
    pub typed: Option<Field>,
    pub repeats: bool,
}

/// The ways to take a node that repeats within a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    List,
    Table,
    /// `E=item/1`, `E=item/2` and so on.
    Numbered,
}

/// What to add to a step's own `fields` and `tables`. Its names are not yet in use there.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Addition {
    pub fields: Vec<Field>,
    pub tables: Vec<Table>,
}

impl Outline {
    /// The root elements: one, unless the documents differ.
    pub fn roots(&self) -> &[NodeId] {
        todo!()
    }

    /// The errors of damaged files. What came before the damage is in the outline.
    pub fn damage(&self) -> &[Error] {
        todo!()
    }

    /// Whether all the input was read.
    pub fn is_complete(&self) -> bool {
        todo!()
    }

    /// What a step must list for this outline's locations and positions to hold.
    pub fn namespaces(&self) -> &BTreeMap<String, String> {
        todo!()
    }

    /// The share of its parents that have the node, from 0 to 1.
    pub fn fill(&self, node: NodeId) -> f64 {
        todo!()
    }

    /// The type of the node's value, or `None` for an element that only holds other nodes.
    pub fn kind(&self, node: NodeId) -> Option<Type> {
        todo!()
    }

    /// The path from the root: `orders/order`, or `orders/order/@id` for an attribute.
    pub fn location(&self, node: NodeId) -> String {
        todo!()
    }

    /// The elements that a location means: at least one, and several only for `//` and `*`.
    pub fn find(&self, location: &str) -> Result<Vec<NodeId>> {
        todo!()
    }

    /// The nodes that a position reads from `row`, whatever its predicates say.
    pub fn read_by(&self, row: NodeId, position: &str) -> Vec<NodeId> {
        todo!()
    }

    /// The likely row elements, the best first. Empty only if there is no element.
    pub fn candidates(&self) -> Vec<Candidate> {
        todo!()
    }

    /// Everything in the rows at `location` or, if that is empty, in those of the best candidate.
    pub fn propose(&self, location: &str) -> Result<Proposal> {
        todo!()
    }

    /// The field that reads `node`, inside or outside `row`, under a name that `taken` lacks.
    /// It is a List if the node can repeat, and Xml for an element that only holds other nodes.
    pub fn field(&self, row: NodeId, node: NodeId, taken: &[Field]) -> Field {
        todo!()
    }

    /// The ways to take `node`, the best first; none if it does not repeat within `row`.
    pub fn ways(&self, row: NodeId, node: NodeId) -> Vec<Way> {
        todo!()
    }

    /// Takes `node` and all that is in it in one of its [`Outline::ways`].
    pub fn take(&self, row: NodeId, node: NodeId, way: Way, step: &Step) -> Result<Addition> {
        todo!()
    }

    /// What `step` lacks of `proposal`, where it is too narrow, and what it reads in vain.
    ///
    /// `earlier` is the proposal that the step was last offered. With it, fields that have been
    /// removed since are not offered again, and types that have been edited are left alone.
    pub fn changes(&self, proposal: &Proposal, step: &Step, earlier: Option<&Proposal>) -> Vec<Change> {
        todo!()
    }

    /// Lets a schema have the last word on a node.
    pub fn declare(&mut self, node: NodeId, declared: Declared) {
        todo!()
    }
}

/// The part of a step that reads all that is in some rows.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Proposal {
    pub location: String,
    /// How many rows the survey met.
    pub rows: u64,
    pub namespaces: BTreeMap<String, String>,
    pub fields: Vec<Field>,
    pub tables: Vec<Table>,
    pub filename_field: String,
    /// Values outside the rows that stand once and could be added to `fields`.
    pub headers: Vec<Field>,
    /// The outermost paths outside the rows whose values no field reads.
    pub unread: Vec<String>,
}

impl Proposal {
    /// Replaces the step's location, namespaces, fields and tables, and names its file name field.
    pub fn apply(&self, step: &mut Step) {
        todo!()
    }

    /// Makes these of [`Outline::changes`] and keeps all else. A vanished field stays.
    pub fn merge(&self, changes: &[Change], step: &mut Step) {
        todo!()
    }
}

/// One difference between a step and a proposal. It prints as a sentence.
#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    /// The step's table that it is about; `rows` for the main one.
    pub table: String,
    pub kind: ChangeKind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ChangeKind {
    NewField(Field),
    NewTable(Table),
    /// The step's field of this name, as it must be to hold every value.
    Widened(Field),
    /// The name of a field whose position matches nothing.
    Vanished(String),
}

impl std::fmt::Display for Change {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        todo!()
    }
}
