//! Carries out the actions for rows that stand inside other rows of their table.

use super::RowCollector;
use crate::{
    read::xml::{
        action::Depth,
        inner_rows::{InnerRow, RowKey, RowSlotsId},
    },
    rows::{AncestorEvent, ColumnId, MAIN, Scope, TableId, too_many_values},
};

impl RowCollector<'_> {
    /// `parent` are the slots of its parent's row, if that is an inner row too.
    pub(super) fn start_inner_row(&mut self, slots: RowSlotsId, parent: Option<RowSlotsId>, at: u64) {
        let parent = parent.map(|parent| self.inner.row_in(parent));
        let key = self.inner.start(self.planner.row_slots(slots).table, parent, at);
        self.inner.use_slots(slots, key);
    }

    /// Moves the row's matches out of its slots, to where it waits.
    pub(super) fn end_inner_row(&mut self, slots: RowSlotsId, depth: Depth) {
        let key = self.inner.row_in(slots);
        let row_slots = self.planner.row_slots(slots);
        let table = &self.tables[row_slots.table];
        let fails = |index: usize| {
            table.columns[index].scope == Scope::Row && self.slots[row_slots.of(index)].matches.list().is_empty()
        };
        let passes_filters = !table.filters().any(fails);
        for column in 0..table.columns.len() {
            let matches = &mut self.slots.get(row_slots.of(column)).matches;
            if passes_filters {
                self.inner.add_cell(key, column, matches);
            }
            matches.clear();
        }
        self.inner.get(key).passes_filters = passes_filters;
        self.inner.end(key);

        if let Some(rowless) = self.slots.rowless.as_mut().filter(|_| row_slots.table == MAIN) {
            rowless.end_row(depth.into());
        }
        // Most elements may fail, as they do for `//*[@id]`.
        if !passes_filters && self.inner.get(key).ticket.is_none() && self.inner.drop_if_last(key) {
            self.unread.drop_held(key);
        } else if self.slots.has_ancestor_columns() {
            self.slots.log_event(AncestorEvent::HoldRow { table: row_slots.table, depth: depth.into(), key });
        }
    }

    /// Gives the rows that have waited for the row of this table which has just ended.
    pub(super) fn release_inner_rows(&mut self, table: TableId) {
        let has_value = |index| {
            let slot = &self.slots[self.planner.column_slot(ColumnId { table, index })];
            slot.matches.list().last().is_some_and(|last| last.row() + 1 == self.slots.row_count(table) as usize)
        };
        let is_inside_a_row = self.tables[table].has_filters() && self.tables[table].filters().all(has_value);
        let rows = self.inner.take_outermost(table);
        self.release_all(&rows, is_inside_a_row);
    }

    /// Releases some rows of one table and one parent.
    fn release_all(&mut self, rows: &[RowKey], are_inside_a_row: bool) {
        // The rows before this key stand in one that has passed the filters.
        let mut outer_end = if are_inside_a_row { RowKey::MAX } else { 0 };
        for &key in rows {
            let row = self.inner.get(key).clone();
            let is_unwanted = self.source.paths[row.table].is_outermost && key < outer_end;
            if row.passes_filters {
                outer_end = outer_end.max(row.end);
            }
            self.release(key, &row, is_unwanted);
        }
    }

    /// Gives a row after its child rows, as if it had just been read. One that is not wanted fails its filters.
    fn release(&mut self, key: RowKey, row: &InnerRow, is_unwanted: bool) {
        let table = row.table;
        if self.tables[table].has_children {
            for child in self.tables.ids().filter(|&child| self.tables[child].parent == Some(table)) {
                self.release_all(&self.inner.children(key, child), false);
            }
        }
        let row_index = self.slots.row_count(table) as usize;
        for (found, text) in self.inner.cells(key).filter(|_| !is_unwanted) {
            let slot = self.slots.get(self.planner.column_slot(ColumnId { table, index: found.row() }));
            if slot.matches.is_full() {
                self.failure.get_or_insert_with(too_many_values);
                break;
            }
            slot.matches.push_like(found, text, row_index);
        }
        if self.wants_places {
            self.rows[table].places.push(row.place);
        }
        if let Some(ticket) = row.ticket {
            self.late[table].add_row(ticket);
        }
        let (unread, around) = self.unread();
        unread.release_held(key, table, around);

        self.record_rank(table);
        if self.slots.has_ancestor_columns() {
            self.slots.log_event(AncestorEvent::HeldRow { table, key });
        }
        self.slots.end_row(table);
        if self.inner.release() {
            self.unread.drop_all_held();
        }
    }
}
