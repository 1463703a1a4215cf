//! Plans the elements that are rows, also those that stand inside other rows of their table.

use super::{
    Planner,
    goal::{Goal, PendingPath, RowGoal},
    new_plan::PlanDraft,
};
use crate::{
    read::xml::{
        action::{Action, Depth, SlotId, TreeAction},
        hints::DataPath,
        inner_rows::RowSlotsId,
        rowless::Reach,
    },
    rows::{ColumnId, MAIN, Scope, TableId},
    xpath::Start,
};

/// The slots that one inner row at a time is read into.
#[derive(Clone, Copy)]
pub struct RowSlots {
    pub table: TableId,
    first: SlotId,
}

/// The rows of one table that an element is, or stands in.
#[derive(Clone, Copy, Default)]
pub struct OpenRows {
    /// Whether one of them is read straight into the columns' slots.
    pub has_direct: bool,
    inner_count: u32,
}

impl RowSlots {
    pub fn of(self, column: usize) -> SlotId {
        self.first + column as SlotId
    }
}

impl<'p> Planner<'p> {
    pub fn row_slots(&self, id: RowSlotsId) -> RowSlots {
        self.row_slots[id as usize]
    }

    /// The slot for a column of the row that this element is.
    pub(super) fn slot_in_row(&mut self, draft: &mut PlanDraft, row: RowGoal, index: usize) -> SlotId {
        match self.slots_for_row(draft, row) {
            Some(slots) => self.row_slots(slots).of(index),
            None => self.column_slot(ColumnId { table: row.table, index }),
        }
    }

    /// The slots for the row that this element is, if it must wait for another. One element may be several rows:
    /// with the locations `//part` and `.//bolt`, a bolt is a child row of each part around it.
    fn slots_for_row(&mut self, draft: &mut PlanDraft, row: RowGoal) -> Option<RowSlotsId> {
        if let Some(&(_, known)) = draft.rows.iter().find(|(other, _)| *other == row) {
            return known;
        }
        let open = &mut draft.plan.open_rows[row.table];
        let is_inner = open.has_direct || row.parent.is_some();
        open.has_direct |= !is_inner;
        open.inner_count += u32::from(is_inner);
        let level = open.inner_count;
        let slots = is_inner.then(|| self.slots_for_level(row.table, level));
        draft.rows.push((row, slots));
        slots
    }

    fn slots_for_level(&mut self, table: TableId, level: u32) -> RowSlotsId {
        *self.row_slots_by_level.entry((table, level)).or_insert_with(|| {
            self.row_slots.push(RowSlots { table, first: self.slots.len() as SlotId });
            self.slots.resize(self.slots.len() + self.tables[table].columns.len(), None);
            self.row_slots.len() as RowSlotsId - 1
        })
    }

    /// A location has arrived at this element.
    pub(super) fn start_row_or_anchor(&mut self, draft: &mut PlanDraft<'p>, row: RowGoal) {
        let table = row.table;
        self.decide_on_inner_rows(draft, row);
        let may_start_here = !draft.plan.holds_state && (table == MAIN || !draft.plan.awaits_main_row);
        draft.plan.may_cut_before |= self.tables[table].parent.is_none() && may_start_here;
        self.start_footprint_of_row(draft, table);
        if self.source.paths[table].rows_on_tree.is_some() {
            let ready_at = self.ready_at(&draft.plan, table);
            draft.evaluations.push(Action::Tree(TreeAction::EndAnchor { table, ready_at }));
        } else if self.source.paths[table].is_enclosing {
            self.start_enclosing_row(draft, table);
        } else {
            self.start_row(draft, row);
        }
    }

    /// All that is known of such a row goes into the log, so the thread that ends it need not have started it.
    fn start_enclosing_row(&mut self, draft: &mut PlanDraft<'p>, table: TableId) {
        let depth = draft.plan.depth;
        for (column, position) in self.fields(table).filter(|(_, position)| position.start == Start::Up(0)) {
            self.start_logged_field(draft, column, position, Reach { depth, row_depth: Some(depth) });
        }
        draft.plan.start_actions.extend(self.options.wants_places.then_some(Action::LogRowStart(table)));
        draft.enclosing_row_ends.push(Action::EndEnclosingRow { table, depth });
    }

    /// Its fields and its child tables set out from here.
    fn start_row(&mut self, draft: &mut PlanDraft<'p>, row: RowGoal) {
        let table = row.table;
        let slots = self.slots_for_row(draft, row);
        for (column, position) in self.fields(table).filter(|(_, position)| position.start == Start::Up(0)) {
            let slot = self.slot_in_row(draft, row, column.index);
            self.start_field(draft, column, position, slot);
        }
        for (child, _) in self.tables.iter().filter(|(_, child)| child.parent == Some(table)) {
            let goal = Goal::Row(RowGoal { table: child, parent: slots });
            draft.paths.extend(self.source.paths[child].locations.iter().map(|location| goal.after(&location.hops)));
        }
        if !self.source.paths[table].footprint.spots.is_empty() {
            let ready_at = self.ready_at(&draft.plan, table);
            draft.evaluations.push(Action::Tree(match slots {
                Some(slots) => TreeAction::EndInnerRow { slots, ready_at },
                None => TreeAction::EndRow { table, ready_at },
            }));
        }
        draft.plan.data_path = DataPath::of_row(table);
        draft.plan.inner_row = slots;

        let depth = draft.plan.depth;
        let Some(slots) = slots else {
            draft.plan.start_actions.extend(self.options.wants_places.then_some(Action::StartRow(table)));
            draft.row_ends.push(Action::EndRow { table, depth });
            if draft.paths.iter().any(|path| path.goal.end.row_of() == Some(table)) {
                draft.row_ends.push(Action::ReleaseInnerRows(table));
            }
            return;
        };
        draft.plan.start_actions.push(Action::StartInnerRow { slots, parent: row.parent });
        // An inner row must be in its place before a row that ends at the same tag releases it.
        draft.row_ends.insert(0, Action::EndInnerRow { slots, depth: depth as Depth });
    }

    /// Ends the paths that have arrived at this row, and those that would find more inside it if none are wanted.
    ///
    /// With `outermost` and `//part[@k]`, an inner part is the row if the outer one fails. That can be told only
    /// where each row has its own verdict. Elsewhere an inner one is refused.
    fn decide_on_inner_rows(&self, draft: &mut PlanDraft<'p>, row: RowGoal) {
        let paths = &self.source.paths[row.table];
        let table = &self.tables[row.table];
        let is_own = |path: &PendingPath| matches!(path.goal.end, Goal::Row(other) if other == row);
        let wants_none = paths.rows_on_tree.is_some() || (paths.is_outermost && !table.has_filters());
        draft.paths.retain(|path| !(is_own(path) && (wants_none || path.has_arrived())));
        if paths.is_outermost && table.filters().any(|index| table.columns[index].scope != Scope::Row) {
            for path in draft.paths.iter_mut().filter(|path| is_own(path)) {
                path.goal.end = Goal::RefusedRow(row.table);
            }
        }
    }
}
