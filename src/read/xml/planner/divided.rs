//! Plans the tables that divide groups of one name among them, as `sheet[@name='a']/row` and `sheet[@name='b']/row` do.
//!
//! Each `<row>` is read for both tables, and one of them drops it later. But a cell in sheet `a` is unread even if
//! the table of `b` has a field for it. So each table has a *gate*: a counter that is 1 inside its own groups.
//! What a field with a predicate turns away is unread unless a table with an open gate reads it.

use std::collections::BTreeSet;

use super::{
    ElementPlan, Planner,
    goal::{Goal, PendingPath},
};
use crate::{read::xml::action::SlotId, rows::TableId, xpath::Hop};

/// The gates of the groups that an element stands in, each with its root table.
#[derive(Clone, Default)]
pub struct TableGates(Vec<(TableId, u32)>);

impl TableGates {
    pub fn add(&mut self, table: TableId, gate: u32) {
        self.0.push((table, gate));
    }

    /// If a location has several predicates, the gate of the innermost is given.
    fn of(&self, table: TableId) -> Option<u32> {
        self.0.iter().rev().find(|(owner, _)| *owner == table).map(|&(_, gate)| gate)
    }

    fn is_open(&self, table: TableId, counters: &[u32]) -> bool {
        self.0.iter().all(|&(owner, gate)| owner != table || counters[gate as usize] == 1)
    }
}

impl<'p> Planner<'p> {
    /// Whether a location that has just taken `hop` needs a gate: another table takes the same rows from other groups.
    pub(super) fn divides_groups(&self, hop: &Hop, rest: &PendingPath, advanced: &[(&Hop, PendingPath)]) -> bool {
        let is_to_group = |hop: &Hop, rest: &PendingPath| {
            let is_of_root = rest.goal.end.row_of().is_some_and(|table| self.tables[table].parent.is_none());
            is_of_root && !hop.predicates.is_empty() && !rest.has_arrived()
        };
        let takes_other_groups = |(other_hop, other): &(&Hop, PendingPath)| {
            // The rows of one may stand inside those of the other, as the cells of a title do.
            let has_same_rows = other.hops.iter().zip(rest.hops).all(|(theirs, own)| theirs.name == own.name);
            is_to_group(other_hop, other) && other_hop.predicates != hop.predicates && has_same_rows
        };
        self.source.finds_unread && is_to_group(hop, rest) && advanced.iter().any(takes_other_groups)
    }

    /// The gate of the table that has this slot for a column, if it has one.
    pub(super) fn gate_of_slot(&self, plan: &ElementPlan, slot: SlotId) -> Option<u32> {
        if plan.gates.0.is_empty() || slot >= self.scratch_slot {
            return None;
        }
        let table = self.tables.ids().take_while(|&table| self.first_slots[table] <= slot).last()?;
        plan.gates.of(self.tables.root_of(table))
    }

    /// Weighs the claims on an element's text, and gives the slots whose match must be marked as read.
    /// A slot with a gate is marked only while that is open.
    pub(super) fn marks_for_text(&self, plan: &ElementPlan, arrived: &[PendingPath]) -> Vec<(SlotId, Option<u32>)> {
        let gate_of = |path: &PendingPath| match path.goal.end {
            Goal::Value(_, slot) => self.gate_of_slot(plan, slot),
            _ => None,
        };
        let gates: BTreeSet<Option<u32>> = arrived.iter().map(gate_of).collect();
        let mut marks = Vec::new();
        for gate in gates {
            let counts = |path: &&PendingPath| gate_of(path).is_none_or(|own| Some(own) == gate);
            let paths = Vec::from_iter(arrived.iter().filter(counts).copied());
            marks.extend(self.weigh_text_claims(plan, &paths).into_iter().map(|slot| (slot, gate)));
        }
        marks
    }

    /// The table whose row an unread value in this element goes with. In a group that no table takes, there is none.
    #[inline]
    pub fn table_of_unread(&self, plan: &ElementPlan, counters: &[u32]) -> Option<TableId> {
        let innermost = plan.table()?;
        if plan.gates.is_open(self.tables.root_of(innermost), counters) {
            return Some(innermost);
        }
        self.tables.roots().find(|&table| plan.open_rows[table].has_direct && plan.gates.is_open(table, counters))
    }
}
