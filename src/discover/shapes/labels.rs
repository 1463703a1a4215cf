//! Takes the names of mere wrappers out of the names of columns, and escapes out of both.

use super::cells::ROW_NAMES;
use crate::discover::{
    NodeId, Outline,
    pairs::HOLDER_NAMES,
    words::{has_word, is_one_of},
};

/// What a property list calls its values, whatever they are.
const TYPE_NAMES: [&str; 7] = ["dict", "array", "string", "integer", "real", "date", "data"];

impl Outline {
    pub(super) fn label_wrappers(&mut self) {
        for id in self.outside_prose() {
            if self[id].label.is_some() {
                continue;
            }
            if let Some(name) = self.name_of_table(id) {
                self[id].label = Some(name.into());
            } else if self.only_holds_a_value(id) || self.only_holds_a_list(id) {
                self[id].label = Some(String::new());
            } else if let Some(parent) = self[id].parent.filter(|_| self.says_too_little(id)) {
                self[id].label = Some(format!("{}_{}", self.name_for(parent), self[id].local));
            } else if self[id].local.contains("_x") {
                self[id].label = Some(unescaped(&self[id].local)).filter(|label| *label != self[id].local);
            }
        }
    }

    /// For the rows of a sheet or a table, its name.
    fn name_of_table(&self, id: NodeId) -> Option<&str> {
        let is_row = is_one_of(&self[id].local, &ROW_NAMES) && !self[id].is_attribute();
        self[self.named_group(id).filter(|_| is_row)?].variant.label()
    }

    fn only_holds_a_list(&self, id: NodeId) -> bool {
        self[id].parent.is_some()
            && self[id].max_per_parent == 1
            && matches!(self[id].children[..], [only] if self.is_sole_member(only))
    }

    /// Whether a value is called `Nm` or `Cd`, and stands in an element that says whose name or code it is.
    fn says_too_little(&self, id: NodeId) -> bool {
        let node = &self[id];
        let is_short = matches!(node.local.as_bytes(), [first, second] if first.is_ascii_uppercase() && second.is_ascii_lowercase());
        let is_wrapper = |parent: NodeId| self[parent].max_per_parent == 1 && self[parent].parent.is_some();
        is_short && node.children.is_empty() && node.parent.is_some_and(|it| is_wrapper(it) && !self.has_lists(it))
    }

    fn has_lists(&self, id: NodeId) -> bool {
        self.elements(id).any(|child| self[child].max_per_parent > 1)
    }

    /// Whether a node's name adds nothing to its parent's: `city/value`, `BookingDate/Date`, `Genres/string`.
    fn only_holds_a_value(&self, id: NodeId) -> bool {
        let node = &self[id];
        let Some(parent) = node.parent else { return false };
        if is_one_of(&node.local, &TYPE_NAMES) && self.lineage(parent).any(|above| self[above].variant.is_entry()) {
            return true;
        }
        let is_only_child = self[parent].children.len() == 1;
        let is_repetition = self[parent].local.ends_with(&node.local);
        // `searchValue` is a wrapper if other fields have it too, and `NetValue` by itself is not.
        let is_in_others = || {
            let has_it =
                |other: NodeId| other != parent && self[other].children.iter().any(|&it| self[it].name == node.name);
            self[parent].parent.is_some_and(|record| self.elements(record).any(has_it))
        };
        let is_holder = is_one_of(&node.local, &HOLDER_NAMES)
            || node.local.ends_with("String")
            || has_word(&node.local, &["value"]) && is_in_others();
        let is_in_record = self[parent].max_per_parent > 1 || self[parent].parent.is_none();
        is_only_child
            && !is_in_record
            && node.max_per_parent == 1
            && (is_holder || is_repetition && node.children.is_empty())
    }
}

/// A name without the escapes of .NET and SQL Server: `Order_x0020_ID` is `Order ID`.
fn unescaped(name: &str) -> String {
    let mut parts = name.split("_x");
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let escape = part.split_once('_').filter(|(digits, _)| digits.len() == 4);
        let character = escape.and_then(|(digits, _)| char::from_u32(u32::from_str_radix(digits, 16).ok()?));
        match (character.filter(|character| !character.is_control()), escape) {
            (Some(character), Some((_, rest))) => plain.extend([character].into_iter().chain(rest.chars())),
            _ => plain.extend(["_x", part]),
        }
    }
    plain
}
