//! What describes a document and is not its data: a schema, a signature, and the types of values.
//! Nothing else is ever left out of the whole document.

use crate::{
    discover::{NodeId, Outline},
    xml::XSI,
    xpath::AND_ALL_INSIDE,
};

const SCHEMA: (&str, &str) = ("http://www.w3.org/2001/XMLSchema", "schema");
const SIGNATURE: (&str, &str) = ("http://www.w3.org/2000/09/xmldsig#", "Signature");
/// This is in the namespaces of SpreadsheetML, OData and the row sets, which all give the type of each value.
const OF_ROW_SETS: &str = "microsoft";
const SPACE: (&str, &str) = ("http://www.w3.org/XML/1998/namespace", "space");

impl Outline {
    pub(super) fn drop_descriptions(&mut self) {
        for node in self.descriptions() {
            self.detach(node);
        }
    }

    /// The descriptions, as a step's `left_out` spells them.
    pub(in crate::discover) fn description_paths(&self) -> Vec<String> {
        let ending = |node: NodeId| if self[node].is_attribute() { "" } else { AND_ALL_INSIDE };
        self.descriptions().into_iter().map(|node| self.location(node) + ending(node)).collect()
    }

    /// What kinds of description there are, such as "a signature".
    pub(in crate::discover) fn description_kinds(&self) -> Vec<&'static str> {
        let kind = |node: NodeId| match self[node].local.as_str() {
            _ if self[node].is_attribute() => "type annotations",
            "schema" => "a schema",
            _ => "a signature",
        };
        let mut kinds: Vec<&str> = self.descriptions().into_iter().map(kind).collect();
        kinds.sort_unstable();
        kinds.dedup();
        kinds
    }

    fn descriptions(&self) -> Vec<NodeId> {
        let mut nodes = self.walk(self.roots(), |node| !self.is_description(node));
        nodes.retain(|&node| self.is_description(node));
        nodes
    }

    pub(in crate::discover) fn is_description(&self, id: NodeId) -> bool {
        let node = &self[id];
        let name = (node.uri.as_str(), node.local.as_str());
        let Some(parent) = node.parent else { return false };
        if !node.is_attribute() {
            return name == SCHEMA || name == SIGNATURE;
        }
        // The type of a record says what kind of record it is, which is data.
        // So may a `type` in any other namespace be.
        let is_type = (node.uri == XSI || node.uri.contains(OF_ROW_SETS)) && node.local.eq_ignore_ascii_case("type");
        let is_type_of_value = is_type && (self[parent].has_text() || self[parent].children.len() == 1);
        is_type_of_value || name == SPACE || node.uri == XSI && !is_type
    }
}
