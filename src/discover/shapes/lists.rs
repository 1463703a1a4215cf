//! Records that never repeat in the files at hand, and are lists all the same.

use foldhash::HashSet;

use crate::discover::{
    NodeId, Outline,
    words::{has_word, is_plural_of},
};

/// A header may well share a date and a currency with the rows. A record of a like kind shares more.
const MIN_SHARED_VALUES: usize = 3;
#[rustfmt::skip]
const HEADER_WORDS: [&str; 13] = [
    "header", "head", "hdr", "meta", "info", "summary", "summation", "total", "totals", "trailer", "footer", "control",
    "list",
];
const DIFFGRAM: &str = "urn:schemas-microsoft-com:xml-diffgram-v1";
/// Each of some unlike records has at least so many columns. Smaller ones are the forms of one value.
const MIN_KIND_WIDTH: usize = 4;
/// With more columns than this in all, one row for any of them would be mostly empty.
const MAX_MERGED_WIDTH: usize = 30;
/// And they must be this share of the record that they are in, as a letter is of its envelope.
const MIN_KINDS_SHARE: f64 = 0.5;

impl Outline {
    pub(super) fn mark_lists(&mut self) {
        for id in self.outside_prose() {
            if self[id].children.len() > 1 && self.is_list_of_one(id) {
                self.let_repeat(id);
            }
            let kinds = self.unlike_records_in(id);
            for &kind in &kinds {
                self.let_repeat(kind);
            }
            if !kinds.is_empty() && self.holds_one_at_most(id) {
                self.add_computed(id, "kind", "*/name()", Vec::new());
            }
        }
    }

    /// Whether an element is all that stands in a list of such: `<taxes><tax/></taxes>`.
    pub(in crate::discover) fn is_sole_member(&self, id: NodeId) -> bool {
        let Some(parent) = self[id].parent.filter(|_| !self[id].is_attribute()) else { return false };
        self.elements(parent).all(|other| other == id) && is_plural_of(&self[parent].local, &self[id].local)
    }

    fn is_list_of_one(&self, id: NodeId) -> bool {
        let is_in_header =
            self[id].parent.is_some() && self.stands_once(id) && !has_word(&self[id].local, &HEADER_WORDS);
        self.is_sole_member(id)
            || self.is_old_row(id)
            || is_in_header && (self.is_only_line(id) || self.is_beside_its_like(id) || self.is_row_of_data_set(id))
    }

    /// Whether a record is called a line, an item or an observation, and is neither a part of one nor a list of them.
    fn is_only_line(&self, id: NodeId) -> bool {
        let is_line =
            |node: NodeId| has_word(&self[node].local, &["line", "item", "obs"]) && self[node].children.len() > 1;
        let is_in_list = self.lineage(id).skip(1).any(|above| self[above].max_per_parent > 1 && is_line(above));
        let holds_lines = self.elements(id).any(|child| is_line(child) && self[child].max_per_parent > 1);
        is_line(id) && !is_in_list && !holds_lines && self.width_of(id) >= MIN_SHARED_VALUES
    }

    /// Whether a record is like a list beside it, as one `book` is among many `article`.
    fn is_beside_its_like(&self, id: NodeId) -> bool {
        let names = |record: NodeId| -> HashSet<&str> {
            let values = self.walk(&[record], |_| true).into_iter().filter(|&node| self[node].has_text());
            values.map(|node| self[node].name.as_str()).collect()
        };
        let is_like = |list: NodeId| {
            let [own, others] = [id, list].map(names);
            let shared = own.intersection(&others).count();
            shared >= MIN_SHARED_VALUES && 2 * shared >= own.len().max(others.len())
        };
        self.lists_beside(id).any(is_like)
    }

    /// Whether a flat record with an id comes after a list, in a parent that has nothing but flat records.
    /// So a database exports its tables.
    fn is_row_of_data_set(&self, id: NodeId) -> bool {
        let Some(parent) = self[id].parent else { return false };
        let is_flat =
            |record: NodeId| !self[record].has_text() && self.elements(record).all(|it| self[it].children.is_empty());
        let mut before = self.elements(parent).take_while(|&sibling| sibling != id);
        self[id].children.first().is_some_and(|&first| self.is_called(first, &["id"]))
            && before.any(|sibling| self[sibling].count > self[sibling].parents)
            && self.elements(parent).all(is_flat)
    }

    fn lists_beside(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        let siblings = self[id].parent.into_iter().flat_map(|parent| self.elements(parent));
        siblings.filter(|&other| self[other].count > self[other].parents)
    }

    /// Whether an element is a row of a .NET row set as it was before a change, or the errors of one.
    pub(in crate::discover) fn is_old_row(&self, id: NodeId) -> bool {
        self[id].parent.is_some_and(|parent| self[parent].uri == DIFFGRAM && self[parent].local != "diffgram")
    }

    /// The large records of which an element has one or another: `<resource><Patient/></resource>`.
    fn unlike_records_in(&self, parent: NodeId) -> Vec<NodeId> {
        let is_optional_record = |&it: &NodeId| self[it].max_per_parent == 1 && self.fill(it) < 1.0;
        let mut kinds: Vec<NodeId> = self.elements(parent).filter(is_optional_record).collect();
        kinds.retain(|&kind| self.width_of(kind) >= MIN_KIND_WIDTH);
        if kinds.len() < 2 || self.total_count(&kinds) > self[parent].count {
            return Vec::new();
        }
        let record = self.lineage(parent).find(|&it| self[it].max_per_parent > 1 || self[it].parent.is_none());
        let values: u64 = kinds.iter().map(|&kind| self.values_in(kind)).sum();
        let is_most = record.is_some_and(|record| values as f64 >= MIN_KINDS_SHARE * self.values_in(record) as f64);
        let width: usize = kinds.iter().map(|&kind| self.width_of(kind)).sum();
        if is_most && width > MAX_MERGED_WIDTH { kinds } else { Vec::new() }
    }

    /// Whether no child element ever follows another.
    pub(in crate::discover) fn holds_one_at_most(&self, parent: NodeId) -> bool {
        let count: u64 = self.elements(parent).map(|child| self[child].count).sum();
        count <= self[parent].count && self.elements(parent).all(|child| self[child].follows == [""])
    }

    /// How many different values there are in an element, at any depth.
    fn width_of(&self, id: NodeId) -> usize {
        self.walk(&[id], |_| true).into_iter().filter(|&node| self[node].has_text()).count()
    }
}
