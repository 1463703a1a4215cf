//! Groups that are each another table, as the sheets of a workbook and the tables of a database dump are:
//! `<table name="staff"><row>…</row></table><table name="pay"><row>…</row></table>`.

use super::cells::ROW_NAMES;
use crate::discover::{
    NodeId, Outline,
    pairs::NAME_WORDS,
    resurvey::{MAX_NAMED_GROUPS, Split, Splits},
    words::is_one_of,
};

impl Outline {
    pub(super) fn split_named_groups(&self, splits: &mut Splits) {
        let is_row = |&id: &NodeId| is_one_of(&self[id].local, &ROW_NAMES) && self.has_unlike_fields(id);
        let rows = self.outside_prose().into_iter().filter(is_row).chain(self.cell_rows());
        for (group, name) in rows.filter_map(|row| self.named_group_of(row)) {
            splits.entry(group).or_insert(Split::ByAttribute(name));
        }
    }

    /// Whether a row is only name/value children, and not all such rows have the same names.
    fn has_unlike_fields(&self, row: NodeId) -> bool {
        let lacks_names = |field: NodeId| {
            let names = |&key: &NodeId| self.is_called(key, &NAME_WORDS) && self[key].count == self[field].count;
            let Some(key) = self.attributes(field).find(names) else { return false };
            // With too many names, the survey has not kept them.
            let keys = self[key].keys.len() as u64;
            self[field].max_per_parent > 1 && (keys == 0 || self[field].count < keys * self[field].parents)
        };
        self.elements(row).all(lacks_names) && self.has_elements(row)
    }

    /// The nearest ancestor that repeats, and its attribute, if each has a name.
    fn named_group_of(&self, row: NodeId) -> Option<(NodeId, NodeId)> {
        let group = self.lineage(row).skip(1).find(|&above| self[above].max_per_parent > 1)?;
        let names_each =
            |&name: &NodeId| self.is_called(name, &NAME_WORDS) && self[name].with_text == self[group].count;
        let name = self.attributes(group).find(names_each)?;
        (self[group].max_per_parent <= MAX_NAMED_GROUPS as u64).then_some((group, name))
    }
}
