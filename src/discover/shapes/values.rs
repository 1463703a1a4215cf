//! Elements that are one value of a special sort: markup, a flag, or a text that stands twice.

use super::Role;
use crate::discover::{NodeId, Outline};

const XHTML: &str = "http://www.w3.org/1999/xhtml";

impl Outline {
    /// XHTML inside another format is a text for people to read, even where it has no words between its tags.
    pub(super) fn mark_markup(&mut self) {
        for id in self.attached() {
            let is_inside_other = self[id].parent.is_some_and(|parent| self[parent].uri != XHTML);
            if self[id].uri == XHTML && is_inside_other && self.has_elements(id) {
                self[id].role = Role::Markup;
            }
        }
    }

    pub(super) fn mark_values(&mut self) {
        for id in self.outside_prose() {
            if self.is_flag(id) {
                self[id].role = Role::Flag;
            } else if self.is_doubled(id) {
                self[id].role = Role::Doubled;
                let facts = &mut self[id].facts;
                facts.max_per_parent = 1;
                facts.count = facts.parents;
                facts.with_text = facts.parents;
                facts.first_samples.dedup();
            }
        }
    }

    /// Whether an element is always empty, and comes and goes: `<skipped/>`.
    fn is_flag(&self, id: NodeId) -> bool {
        let node = &self[id];
        // These are empty values, which another file may fill: a null, a schema's value, or that of a cell.
        let is_value = node.is_nil || node.declared.is_some() || node.label.is_some();
        node.has_plain_name()
            && self.is_always_empty(id)
            && !is_value
            && node.max_per_parent == 1
            && self.fill(id) < 1.0
    }

    pub(in crate::discover) fn is_always_empty(&self, id: NodeId) -> bool {
        let node = &self[id];
        !node.is_attribute() && !node.has_text() && node.children.is_empty() && node.with_children == 0
    }

    /// Whether each parent has a text twice, as far as the samples show: `<Id>7</Id><Id>7</Id>`.
    fn is_doubled(&self, id: NodeId) -> bool {
        let node = &self[id];
        let is_twice = node.max_per_parent == 2 && node.count == 2 * node.parents && node.with_text == node.count;
        let is_in_record = node.parent.is_some_and(|parent| self[parent].children.len() > 1);
        let are_same = !node.first_samples.is_empty() && node.first_samples.chunks_exact(2).all(|two| two[0] == two[1]);
        node.has_plain_name() && node.children.is_empty() && is_twice && is_in_record && are_same
    }
}
