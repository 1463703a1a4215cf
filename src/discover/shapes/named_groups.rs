//! Groups that are each another table, as the sheets of a workbook and the tables of a database dump are:
//! `<table name="staff"><row>…</row></table><table name="pay"><row>…</row></table>`.

use super::cells::ROW_NAMES;
use crate::discover::{
    NodeId, Outline,
    pairs::{NAME_WORDS, VALUE_WORDS},
    resurvey::{MAX_NAMED_GROUPS, Split, Splits},
    words::is_one_of,
};

impl Outline {
    pub(super) fn split_named_groups(&self, splits: &mut Splits) {
        let nodes = self.outside_prose();
        let is_row = |&id: &NodeId| is_one_of(&self[id].local, &ROW_NAMES) && self.has_unlike_fields(id);
        let rows = nodes.iter().copied().filter(is_row).chain(self.cell_rows());
        let groups = rows.filter_map(|row| self.lineage(row).skip(1).find(|&above| self[above].max_per_parent > 1));
        // Some dumps have no element for a row, but repeat the table's: `<table name="staff"><column name="id">`.
        let is_table = |&id: &NodeId| is_one_of(&self[id].local, &["table"]) && self.has_unlike_fields(id);
        let few = groups.filter(|&group| self[group].max_per_parent <= MAX_NAMED_GROUPS as u64);
        for group in few.chain(nodes.iter().copied().filter(is_table)) {
            let names_each = |&it: &NodeId| self.is_called(it, &NAME_WORDS) && self[it].with_text == self[group].count;
            if let Some(name) = self.attributes(group).find(names_each) {
                splits.entry(group).or_insert(Split::ByAttribute(name));
            }
        }
    }

    /// Whether a row is only name/value children, and not all such rows have the same names.
    fn has_unlike_fields(&self, row: NodeId) -> bool {
        let lacks_names = |field: NodeId| {
            let names = |&key: &NodeId| self.is_called(key, &NAME_WORDS) && self[key].count == self[field].count;
            let Some(key) = self.attributes(field).find(names) else { return false };
            // With too many names, the survey has not kept them.
            let keys = self[key].keys.len() as u64;
            let has_value =
                self[field].has_text() || self[field].children.iter().any(|&it| self.is_called(it, &VALUE_WORDS));
            has_value && self[field].max_per_parent > 1 && (keys == 0 || self[field].count < keys * self[field].parents)
        };
        self.elements(row).all(lacks_names) && self.has_elements(row)
    }
}
