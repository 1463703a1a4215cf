//! Headings that stand between the records of a list, and hold for those after them:
//! `<section>Soup</section><dish/><dish/><section>Fish</section><dish/>`.

use crate::discover::{NodeId, Outline, outline::OutlineNode};

/// An element with more values is a record itself, and not copied to those after it.
const MAX_HEADING_VALUES: usize = 4;

impl Outline {
    /// Gives each record a copy of its heading. The headings stay a list too, since one may have no record.
    pub(super) fn copy_headings(&mut self) {
        for list in self.outside_prose() {
            let Some(heading) = self.heading_of(list) else { continue };
            let copy = self.copy_into(heading, list);
            let count = self[list].count;
            let node = &mut self[copy];
            node.name = format!("preceding-sibling::{}[1]", node.name);
            node.label = Some(node.local.clone());
            node.facts.max_per_parent = 1;
            node.facts.parents = count;
            for child in self[heading].children.clone() {
                self.copy_into(child, copy);
            }
        }
    }

    /// The sibling that opens each run of a list's members, if there are several runs.
    fn heading_of(&self, list: NodeId) -> Option<NodeId> {
        let node = &self[list];
        let other = match &node.follows[..] {
            [own, other] | [other, own] if *own == node.name => other,
            _ => return None,
        };
        let heading = self.elements(node.parent?).find(|&sibling| self[sibling].name == *other)?;
        let values = &self[heading].children;
        let is_small = values.len() <= MAX_HEADING_VALUES && values.iter().all(|&it| self[it].children.is_empty());
        let opens_runs = self[heading].follows.contains(&node.name) && self[heading].max_per_parent > 1;
        let has_value = self[heading].has_text() || !values.is_empty();
        let is_plain = self.may_get_children(list) && self[heading].has_plain_name() && !self.is_prose(heading);
        let is_heading = is_small && opens_runs && has_value && is_plain && !self.are_two_records(heading, list);
        (is_heading && !node.children.is_empty()).then_some(heading)
    }

    fn copy_into(&mut self, node: NodeId, parent: NodeId) -> NodeId {
        self.push(OutlineNode { parent: Some(parent), children: Vec::new(), ..self[node].clone() })
    }
}
