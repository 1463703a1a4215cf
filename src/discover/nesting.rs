//! Rows that stand inside other rows, as `//part` finds them in a tree of parts.

use super::{NodeId, Outline, names::TakenNames, proposal::Proposal, targets::plain};
use crate::{
    step::{Field, Many},
    xpath::{Expr, NameTest, Predicate, RowChoice},
};

/// The names that say that a value identifies its record, the surest first.
const IDENTIFYING_NAMES: [&str; 7] = ["id", "key", "code", "no", "name", "title", "text"];

impl Outline {
    /// The same outline, in which these rows are no children of any element. A row's values are its own.
    pub(super) fn with_detached(&self, rows: &[NodeId]) -> Outline {
        let mut apart = self.clone();
        for &row in rows {
            apart.detach(row);
            for above in self.lineage(row).skip(1) {
                apart[above].holds_rows = true;
            }
        }
        apart
    }

    /// The outline that has all these rows as its one root.
    pub(super) fn merged_rows(&self, rows: &[NodeId]) -> Outline {
        let mut starred = if self.names_differ(rows) { rows.to_vec() } else { Vec::new() };
        starred.sort();
        self.merged(rows, &starred).without_emptied_wrappers()
    }

    /// Drops the elements that held nothing but rows.
    pub(super) fn without_emptied_wrappers(mut self) -> Outline {
        for id in self.ids().rev() {
            if self[id].holds_rows && self[id].children.is_empty() && !self[id].has_text() {
                self.detach(id);
            }
        }
        self
    }

    /// Adds a field that names the row around each row, if there is one, since the table would lose the tree's shape.
    ///
    /// For `//part` with the field `id`, that is `parent_id` at `ancestor::part[1]/@id`.
    pub(super) fn add_link_to_outer_row(&self, rows: &[NodeId], proposal: &mut Proposal) {
        let is_inner = |&row: &NodeId| self.lineage(row).skip(1).any(|above| rows.contains(&above));
        if proposal.outermost || self.names_differ(rows) || !rows.iter().any(is_inner) {
            return;
        }
        let is_always_there = |field: &&Field| {
            let is_own_value = Expr::parse_position(&field.position).is_ok_and(|position| plain(&position).is_some());
            is_own_value && !field.optional && field.many == Many::Error && !field.all_text
        };
        let rank = |field: &&Field| {
            let name = field.name.to_lowercase();
            IDENTIFYING_NAMES.iter().position(|known| name == *known).unwrap_or(IDENTIFYING_NAMES.len())
        };
        let Some(key) = proposal.fields.iter().filter(is_always_there).min_by_key(rank) else { return };
        let mut names = TakenNames::of_columns(&proposal.fields, &proposal.tables);
        let name = names.claim(&format!("parent_{}", key.name));
        let position = format!("ancestor::{}[1]/{}", self[rows[0]].name, key.position);
        proposal.fields.push(Field { name, position, optional: true, ..key.clone() });
    }

    /// Drops the elements that `//*[@id]` cannot select, since they never have what it asks about.
    pub(super) fn drop_impossible(&self, rows: &mut Vec<NodeId>, location: &Expr) {
        let RowChoice::Streamed { paths, .. } = RowChoice::of(location, true) else { return };
        let [path] = &paths[..] else { return };
        let Some(hop) = path.hops.last().filter(|hop| hop.any_depth && hop.name == NameTest::Any) else { return };
        let has_all = |&row: &NodeId| {
            hop.predicates.iter().filter_map(Predicate::path).all(|path| !self.follow_position(&[row], path).is_empty())
        };
        if rows.iter().any(has_all) {
            rows.retain(has_all);
        }
    }
}

/// Whether the names in a location say which elements are its rows. Those of `//*[@id]` do not.
///
/// Where they do not, an element inside a row may be no row, and its values need columns.
pub(super) fn names_its_rows(location: &Expr) -> bool {
    let RowChoice::Streamed { paths, filter } = RowChoice::of(location, true) else { return false };
    let mut last_hops = paths.iter().filter_map(|path| path.hops.last());
    last_hops.all(|hop| hop.name != NameTest::Any || (hop.predicates.is_empty() && filter.is_none()))
}
