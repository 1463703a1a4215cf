//! Whether the model has rewritten two elements in the same way, so that one set of fields can read both.

use foldhash::HashMap;

use crate::discover::{NodeId, Outline, resurvey::Variant};

impl Outline {
    /// It is not so if one has `u1001` and `u1002` as the list `*`, and the other only a `u1001`.
    pub(in crate::discover) fn have_same_forms(&self, one: NodeId, other: NodeId) -> bool {
        let mut waiting = vec![(one, other)];
        while let Some((one, other)) = waiting.pop() {
            let [ones, others] = [one, other].map(|id| self.forms_in(id));
            // A follower or a heading stands beside its element, so even one without children has it or not.
            let is_beside =
                |form: &&str| form.starts_with("following-sibling") || form.starts_with("preceding-sibling");
            let may_differ = !self.has_elements(one) || !self.has_elements(other);
            let is_other_column = self[one].variant.number().is_some() && self[one].label != self[other].label;
            if is_other_column || ones != others && (!may_differ || ones.iter().chain(&others).any(is_beside)) {
                return false;
            }
            let by_name: HashMap<&str, NodeId> = self.elements(other).map(|it| (self[it].name.as_str(), it)).collect();
            waiting
                .extend(self.elements(one).filter_map(|child| Some((child, *by_name.get(self[child].name.as_str())?))));
        }
        true
    }

    /// The ways in which an element's children have been rewritten, sorted.
    fn forms_in(&self, id: NodeId) -> Vec<&str> {
        let form = |child: NodeId| match self[child].variant {
            Variant::Entry(_) | Variant::TruthEntry(_) => "entry",
            Variant::Nth(_) => "numbered",
            Variant::Column(_) => "column",
            Variant::Named { .. } => "named",
            _ => self[child].name.as_str(),
        };
        let mut forms: Vec<&str> = self.elements(id).filter(|&child| !self[child].has_plain_name()).map(form).collect();
        forms.sort_unstable();
        forms.dedup();
        forms
    }
}
