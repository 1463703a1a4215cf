//! Whether two elements are so alike that one set of fields can read both.

use foldhash::{HashMap, HashSet};

use crate::discover::{NodeId, Outline, pairs::FIELD_WORDS, resurvey::Variant};

impl Outline {
    /// Whether two elements are records of one kind: at least half of each one's values are the other's too.
    pub(in crate::discover) fn are_alike(&self, one: NodeId, other: NodeId) -> bool {
        let [ones, others] = [one, other].map(|record| self.names_of_values(record));
        2 * ones.intersection(&others).count() >= ones.len().max(others.len())
    }

    /// The names of a record's children, and the keys of those that are pairs. Records of its own kind do not count.
    fn names_of_values(&self, record: NodeId) -> HashSet<&str> {
        let is_own_kind = |&node: &NodeId| self[node].name == self[record].name;
        let mut names = HashSet::default();
        for &child in &self[record].children {
            if let Some(pair) = self.pair(child).filter(|_| self.is_called(child, &FIELD_WORDS)) {
                names.extend(self[pair.key].keys.iter().map(|key| &*key.name));
            } else if !is_own_kind(&child) && !self[child].children.iter().any(is_own_kind) {
                names.insert(self[child].name.as_str());
            }
        }
        names
    }

    /// Whether the model has rewritten them in the same way.
    ///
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
