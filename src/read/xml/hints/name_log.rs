//! Notes the names that a file has, so that a hint can offer the nearest. Each is noted only while it is new.

use std::mem;

use foldhash::{HashMap, HashSet};

use crate::{
    rows::TableId,
    xml::ElementKind,
    xpath::{Name, NameTest},
};

/// After so many attributes no more are looked at. Markup that never repeats would pay for it in every tag.
const MAX_ATTRIBUTE_LOOKS: usize = 10_000;
const MAX_ATTRIBUTES_OF_ELEMENT: usize = 100;
/// A longer path would be no help. It is cut, so that deep nesting stays cheap.
const MAX_PATH_BYTES: usize = 500;

/// Where an element or attribute stands, as a position would spell it.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct DataPath {
    /// The table from whose row the path starts. Outside all rows it starts from the document.
    pub table: Option<TableId>,
    pub text: String,
}

impl DataPath {
    pub fn of_row(table: TableId) -> DataPath {
        DataPath { table: Some(table), text: String::new() }
    }

    pub fn child(&self, name: &Name) -> DataPath {
        self.join(name.qualified)
    }

    fn join(&self, part: &str) -> DataPath {
        let starts_anew = self.text.is_empty() || self.text.len() > MAX_PATH_BYTES;
        let text = if starts_anew { part.into() } else { format!("{}/{part}", self.text) };
        DataPath { table: self.table, text }
    }
}

/// Something that a reader has come across.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum SeenName {
    /// The main table's location was followed until so many hops were left.
    Reached { hops_left: usize },
    /// An element stood where the first of those hops was looked for.
    StoodInstead { hops_left: usize, name: String },
    /// Some element is on no path of the step, not even on one of `left_out`. Only steps that watch for unread
    /// values note this.
    UnknownElement,
    /// An element or an attribute.
    Node(DataPath),
    /// A path of some expression has found an element or attribute by this name.
    FoundForExpression(String),
}

#[derive(Default)]
pub struct NameLog {
    /// What has been seen since the last chunk.
    names: Vec<SeenName>,
    known_attributes: HashMap<ElementKind, Vec<String>>,
    attribute_looks: usize,
    found_names: HashSet<String>,
}

impl NameLog {
    pub fn element(&mut self, path: &DataPath) {
        self.names.push(SeenName::Node(path.clone()));
    }

    #[inline]
    pub fn attribute(&mut self, element: ElementKind, element_path: &DataPath, name: &Name) {
        if self.attribute_looks == MAX_ATTRIBUTE_LOOKS {
            return;
        }
        self.attribute_looks += 1;
        let known = self.known_attributes.entry(element).or_default();
        if known.len() < MAX_ATTRIBUTES_OF_ELEMENT && !known.iter().any(|known| known == name.qualified) {
            known.push(name.qualified.into());
            self.names.push(SeenName::Node(element_path.join(&format!("@{}", name.qualified))));
        }
    }

    pub fn found_for_expression(&mut self, test: &NameTest) {
        if !self.found_names.contains(test.name()) {
            self.found_names.insert(test.name().into());
            self.names.push(SeenName::FoundForExpression(test.name().into()));
        }
    }

    pub fn unknown_element(&mut self) {
        self.names.push(SeenName::UnknownElement);
    }

    pub fn reached(&mut self, hops_left: usize) {
        self.names.push(SeenName::Reached { hops_left });
    }

    pub fn stood_instead(&mut self, hops_left: usize, name: &Name) {
        self.names.push(SeenName::StoodInstead { hops_left, name: name.qualified.into() });
    }

    pub fn take(&mut self) -> Vec<SeenName> {
        mem::take(&mut self.names)
    }
}
