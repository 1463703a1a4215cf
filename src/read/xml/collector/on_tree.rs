//! Carries out the actions that build a tree, and evaluates columns and tables on it when their time has come.

use std::mem;

use super::RowCollector;
use crate::{
    Error, Result,
    error::{Place, quote},
    read::xml::{
        action::{Depth, SlotId, TreeAction},
        inner_rows::{RowKey, RowSlotsId},
        paths::WidestReach,
        planner::TextRules,
        slots::is_true,
        tree_cells::TreeRow,
    },
    rows::{ColumnId, Scope, TableId},
    xml::{CurrentTag, DOCUMENT, ElementKind},
    xpath::{Flag, NameId, Node, NodeKind, ValueType},
};

/// How many bytes a tree and the cells that wait for it may take, and as many the rows that wait inside another.
const MAX_HELD: usize = if cfg!(any(test, feature = "fuzz")) { 1 << 20 } else { 1 << 30 };

/// An evaluation that waits for the end of an element further out.
pub enum Waiting {
    LateCells { table: TableId, row: Node, ticket: u32 },
    Rows { table: TableId, anchor: Node },
}

impl RowCollector<'_> {
    #[inline(never)]
    pub(super) fn on_tree_action(&mut self, action: TreeAction, tag: &CurrentTag) {
        let builder = &mut self.builder;
        match action {
            TreeAction::Open { name, kept_for } => builder.open(NodeKind::Element, name, kept_for, tag.at()),
            TreeAction::OpenShared { kept_for } => {
                let name = builder.name_of(tag);
                builder.open(NodeKind::Element, name, kept_for, tag.at());
            }
            TreeAction::Attribute { index, name, kept_for } => {
                let value = tag.attribute(index as usize);
                builder.tree.add_leaf(NodeKind::Attribute, name, value.text(), value.at);
                builder.keep_for(kept_for);
            }
            TreeAction::WatchAttribute => builder.watch(builder.tree.last()),
            TreeAction::MarkId => builder.tree.set_flag(builder.tree.last(), Flag::Id),
            TreeAction::DefaultAttribute { element, index, kept_for } => {
                let (name, value) = self.planner.default_attribute(element, index);
                let name = builder.tree.add_name(&name);
                builder.tree.add_leaf(NodeKind::Attribute, name, value, tag.at());
                builder.keep_for(kept_for);
            }
            TreeAction::DefaultText(element) => {
                if builder.tree.open_element().is_some_and(|open| builder.tree.value(open).is_empty()) {
                    builder.tree.add_text(self.planner.default_text(element), tag.at());
                }
            }
            TreeAction::Nil { index } => {
                if let Some(element) = builder.tree.open_element().filter(|_| is_true(&tag.attribute(index as usize))) {
                    builder.tree.set_flag(element, Flag::Nil);
                }
            }
            TreeAction::Namespaces => builder.add_namespaces(tag),
            TreeAction::Markup(slot) => {
                let matches = &mut self.slots.get(slot).matches;
                builder.tree.set_markup(matches.text());
                matches.clear();
            }
            TreeAction::EndRow { table, ready_at } => self.evaluate_row(table, None, ready_at),
            TreeAction::EndInnerRow { slots, ready_at } => {
                self.evaluate_row(self.planner.row_slots(slots).table, Some(slots), ready_at);
            }
            TreeAction::EndAnchor { table, ready_at } => self.wait_with_anchor(table, ready_at),
            TreeAction::Close { element, depth } => self.close_node(element, depth),
            TreeAction::StartRoot => self.start_root(),
        }
    }

    /// The document's node is opened before its root, and closed after it, for the comments outside the root.
    pub(super) fn open_document(&mut self) {
        self.has_root = false;
        if self.planner.plan(DOCUMENT).is_in_tree() {
            self.builder.open(NodeKind::Document, NameId::default(), 0, Place::START.pack());
        }
    }

    pub(super) fn close_document(&mut self) {
        if self.planner.plan(DOCUMENT).is_in_tree() {
            self.close_node(DOCUMENT, 0);
        }
    }

    /// A file that is read leniently may have several documents.
    fn start_root(&mut self) {
        if self.has_root {
            self.close_document();
            self.open_document();
        }
        self.has_root = true;
    }

    #[inline]
    fn close_node(&mut self, element: ElementKind, depth: Depth) {
        if self.waiting.get(usize::from(depth)).is_some_and(|waiting| !waiting.is_empty()) {
            self.evaluate_waiting(depth);
        }
        if let Some(node) = self.builder.tree.open_element().filter(|_| self.builder.will_drop(depth)) {
            if self.builder.has_watched() {
                self.add_unread_nodes(element, node);
            }
            self.evaluator.forget_from(node);
        }
        self.builder.close(depth);
    }

    /// The row is the open element. `ready_at` is the depth of the element whose end its late columns wait for.
    fn evaluate_row(&mut self, table: TableId, slots: Option<RowSlotsId>, ready_at: Depth) {
        let Some(row) = self.builder.tree.open_element() else { return };
        let paths = &self.source.paths[table];
        for &index in
            paths.columns_on_tree.iter().filter(|&&index| self.tables[table].columns[index].scope == Scope::Row)
        {
            let column = ColumnId { table, index };
            let slot = slots.map_or(self.planner.column_slot(column), |slots| self.planner.row_slots(slots).of(index));
            self.evaluate_column(column, row, slot);
        }
        let key = slots.map(|slots| self.inner.row_in(slots));
        self.evaluate_child_tables(table, row, key);

        if paths.is_late {
            let ticket = self.late[table].new_ticket();
            match key {
                Some(key) => self.inner.get(key).ticket = Some(ticket),
                None => self.late[table].add_row(ticket),
            }
            self.wait(ready_at, Waiting::LateCells { table, row, ticket });
        }
    }

    fn evaluate_column(&mut self, column: ColumnId, node: Node, slot: SlotId) {
        let paths = &self.source.paths[column.table];
        let mut row = TreeRow { tree: &self.builder.tree, evaluator: &mut self.evaluator, node };
        match (paths.fields.get(column.index).and_then(|field| field.program.as_ref()), &paths.filter) {
            (Some(position), _) => {
                let field = &self.tables[column].field;
                if position.value_type == ValueType::Nodes {
                    let rules = TextRules::of_field(field, self.source.finds_unread);
                    row.read_field(position, rules, &mut self.slots, slot);
                } else {
                    row.compute_field(position, field, &mut self.slots, slot);
                }
                self.note_failure(node, |this, error| this.about_column(column, error));
            }
            (None, Some(filter)) => {
                row.read_filter(filter, &mut self.slots, slot);
                self.note_failure(node, |this, error| this.about_location(column.table, error));
            }
            (None, None) => {}
        }
    }

    /// Evaluates those child tables of a row that are on a tree. `key` is the row's if that waits.
    fn evaluate_child_tables(&mut self, table: TableId, row: Node, key: Option<RowKey>) {
        for &child in &self.source.paths[table].children_on_tree {
            self.evaluate_table(child, row, key);
        }
    }

    fn evaluate_table(&mut self, table: TableId, anchor: Node, parent: Option<RowKey>) {
        let paths = &self.source.paths[table];
        let Some(rows) = &paths.rows_on_tree else { return };
        let mut nodes = self.evaluator.nodes(&rows.program, &self.builder.tree, anchor);
        self.note_failure(anchor, |this, error| this.about_location(table, error));
        if paths.is_outermost {
            nodes.dedup_by(|later, earlier| self.builder.tree.is_inside(*later, *earlier));
        }
        let scratch = self.planner.scratch_slot;
        for &node in &nodes {
            if self.failure.is_some() {
                break;
            }
            let key = self.inner.start(table, parent, self.builder.tree.place(node));
            for &index in &paths.columns_on_tree {
                self.evaluate_column(ColumnId { table, index }, node, scratch);
                self.inner.add_cell(key, index, &self.slots[scratch].matches);
                self.slots.get(scratch).matches.clear();
            }
            self.evaluate_child_tables(table, node, Some(key));
            self.inner.end(key);
            self.check_held_now();
            if parent.is_none() {
                self.release_inner_rows(table);
            }
        }
        self.evaluator.give_back(nodes);
    }

    fn wait_with_anchor(&mut self, table: TableId, ready_at: Depth) {
        let Some(anchor) = self.builder.tree.open_element() else { return };
        // Its rows must not come before those of an earlier anchor, which may wait longer.
        let has_earlier = |waiting: &Vec<Waiting>| !waiting.is_empty();
        let ready_at = self.waiting.iter().position(has_earlier).map_or(ready_at, |depth| ready_at.min(depth as Depth));
        self.wait(ready_at, Waiting::Rows { table, anchor });
    }

    fn wait(&mut self, depth: Depth, evaluation: Waiting) {
        if self.waiting.len() <= usize::from(depth) {
            self.waiting.resize_with(usize::from(depth) + 1, Vec::new);
        }
        self.waiting[usize::from(depth)].push(evaluation);
        self.builder.keep_for(depth);
    }

    #[inline(never)]
    fn evaluate_waiting(&mut self, depth: Depth) {
        for evaluation in mem::take(&mut self.waiting[usize::from(depth)]) {
            match evaluation {
                _ if self.failure.is_some() => return,
                Waiting::Rows { table, anchor } => self.evaluate_table(table, anchor, None),
                Waiting::LateCells { table, row, ticket } => self.evaluate_late_cells(table, row, ticket),
            }
        }
    }

    fn evaluate_late_cells(&mut self, table: TableId, row: Node, ticket: u32) {
        let scratch = self.planner.scratch_slot;
        for column in 0..self.late[table].columns.len() {
            self.evaluate_column(ColumnId { table, index: self.late[table].columns[column] }, row, scratch);
            self.late[table].file(ticket, column, &self.slots[scratch].matches);
            self.slots.get(scratch).matches.clear();
        }
        self.check_held_now();
    }

    /// After an evaluation that has set out from this node.
    #[inline]
    fn note_failure(&mut self, node: Node, explain: impl FnOnce(&Self, Error) -> Error) {
        if let Some(error) = self.evaluator.failure().filter(|_| self.failure.is_none()) {
            let error = explain(self, error.clone());
            self.refuse(error.clone(), self.builder.tree.place(node));
            self.failure = Some(error);
        }
    }

    /// For work that may add any amount at one tag.
    fn check_held_now(&mut self) {
        self.failure = self.check_held().err();
    }

    /// Fails if an evaluation has failed, or more waits in memory than the limit allows.
    pub(super) fn check_held(&self) -> Result<()> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        if self.inner.size() > MAX_HELD {
            let error =
                Error::new("the rows inside one row take more than the limit of 1 GiB, while they wait for its end");
            return Err(error.remedy("Write a location that leaves out the outer element, such as `tree/*//part`."));
        }
        let late_size: usize = self.late.iter().map(|late| late.size()).sum();
        if self.builder.tree.size() + late_size <= MAX_HELD {
            return Ok(());
        }
        let error = Error::new("it needs more than the limit of 1 GiB of the document in memory at once").remedy(
            "Keep it inside the row, or read the other records as a table of their own and look them up by their key.",
        );
        Err(match self.source.widest_reach {
            Some(WidestReach { table, field: Some(index), .. }) => self.about_column(ColumnId { table, index }, error),
            Some(WidestReach { table, .. }) => self.about_location(table, error),
            None => error,
        })
    }

    fn about_column(&self, column: ColumnId, error: Error) -> Error {
        let field = &self.tables[column].field;
        error.in_context(&format!("the position {} cannot be evaluated", quote(&field.position))).in_field(&field.name)
    }

    fn about_location(&self, table: TableId, error: Error) -> Error {
        error.in_context(&format!("the location of table {} cannot be evaluated", quote(&self.tables[table].name)))
    }
}
