//! Collects the values that no field reads, with their paths. The planner's `claims` decide which those are.

use std::{iter, mem};

use foldhash::{HashMap, HashSet};

use super::{
    action::SlotId,
    inner_rows::{InnerRows, RowKey},
    planner::{PathRef, Planner, PredicateSet},
    rowless::HeldValue,
    slots::{Slots, pack_places},
    tree_builder::UnreadNode,
};
use crate::{
    rows::{MAIN, RowRef, TableId, Tables, UnreadValues, ValueOrigin, ValuePathId},
    value::Matches,
    xml::{DOCUMENT, ElementKind, LineIndex, TextPiece},
};

/// A longer path loses its start, so that deep nesting does not multiply the size of each value.
const MAX_PATH_BYTES: usize = 500;

/// The state of the collector, as far as it says where a value stands.
#[derive(Clone, Copy)]
pub struct Surroundings<'a> {
    pub tables: &'a Tables,
    pub planner: &'a Planner<'a>,
    pub slots: &'a Slots,
    pub inner: &'a InnerRows,
    pub document: usize,
}

#[derive(Default)]
pub struct UnreadCollector {
    values: UnreadValues,
    /// The paths that `values` has.
    path_ids: HashMap<PathRef, ValuePathId>,
    /// The text of an element that may go on in another piece.
    open_text: Option<OpenText>,
    /// The text of `open_text`, kept for its memory.
    text: String,
    /// The values in rows that wait for a row around them, each as two matches: its path, and its text.
    held: Matches,
    /// The indices in `held` of their paths.
    held_by_row: HashMap<RowKey, Vec<usize>>,
}

struct OpenText {
    element: ElementKind,
    at: u64,
}

impl UnreadCollector {
    /// Adds a whole value, unless it is blank.
    pub fn add(&mut self, path: PathRef, value: &str, at: u64, around: Surroundings) {
        self.end_text(around);
        self.push(path, value, origin(path.element, at, around), around);
    }

    /// Adds a piece of an element's text. The pieces make one value if the plan has an action for their end.
    pub fn add_text(&mut self, element: ElementKind, piece: &TextPiece, around: Surroundings) {
        if self.open_text.as_ref().is_none_or(|open| open.element != element) {
            self.end_text(around);
            if is_blank(piece.text()) {
                return;
            }
            self.open_text = Some(OpenText { element, at: piece.at });
        }
        self.text.push_str(piece.text());
        if !around.planner.plan(element).ends_unread_text {
            self.end_text(around);
        }
    }

    pub fn end_text(&mut self, around: Surroundings) {
        let Some(OpenText { element, at }) = self.open_text.take() else { return };
        let mut text = mem::take(&mut self.text);
        self.push(PathRef::of_text(element), &text, origin(element, at, around), around);
        text.clear();
        self.text = text;
    }

    /// How many whole values the chunk has so far.
    pub fn count(&self) -> usize {
        self.values.count()
    }

    pub fn keep_first(&mut self, count: usize) {
        self.values.keep_first(count);
    }

    /// The length of the text that may still go on.
    pub fn open_length(&self) -> usize {
        self.text.len()
    }

    /// After an element has been tested: adds the values in watched slots that no passing branch has used.
    #[inline]
    pub fn add_unused(&mut self, set: &PredicateSet, around: Surroundings) {
        let is_unused = |&slot: &SlotId| {
            !around.slots[slot].is_used && around.slots[slot].matches.list().iter().any(|found| !found.is_read())
        };
        if set.temporary_slots.iter().any(is_unused) {
            self.add_unused_matches(set, around);
        }
    }

    #[inline(never)]
    fn add_unused_matches(&mut self, set: &PredicateSet, around: Surroundings) {
        let matches_in = |slot: SlotId| {
            let not_read = around.slots[slot].matches.iter().filter(|(found, _)| !found.is_read());
            not_read.map(|(found, text)| (found.at, text))
        };
        // One value may be in several slots, as that of `p[@k='a']/v` and `p[@k='b']/v[1]` is.
        let used_slots = set.temporary_slots.iter().copied().filter(|&slot| around.slots[slot].is_used);
        let mut known: HashSet<(u64, &str)> = used_slots.flat_map(matches_in).collect();
        for &slot in &set.temporary_slots {
            let Some(path) = around.planner.claims.watched(slot) else { continue };
            for (at, text) in matches_in(slot) {
                let is_new = known.insert((at, text));
                if is_new {
                    self.add(path, text, at, around);
                }
            }
        }
    }

    /// Adds the values of an ancestor that has ended without a row.
    pub fn add_rowless(&mut self, values: Vec<HeldValue>, around: Surroundings) {
        for HeldValue { slot, at, text } in values {
            let Some(path) = around.planner.claims.watched(slot) else { continue };
            let origin = ValueOrigin { lacks_a_row: true, ..origin(path.element, at, around) };
            self.push(path, &text, origin, around);
        }
    }

    /// Adds a value of the tree, which stands in an element of this kind.
    pub fn add_node(&mut self, element: ElementKind, node: &UnreadNode, around: Surroundings) {
        let path = spell(PathRef::of_text(element), around.planner) + &node.path;
        let path = if element == DOCUMENT { path.trim_start_matches('/').into() } else { path };
        if let Some(slots) = around.planner.plan(element).inner_row {
            return self.hold(around.inner.row_in(slots), &path, node.text, node.at);
        }
        let path = self.values.add_path(path);
        self.values.push(path, node.text, origin(element, node.at, around));
    }

    fn hold(&mut self, row: RowKey, path: &str, value: &str, at: u64) {
        self.held_by_row.entry(row).or_default().push(self.held.list().len());
        self.held.push(path, 0, at);
        self.held.push(value, 0, at);
    }

    /// Adds the values of a row that has waited, and is now the open row of its table.
    #[inline]
    pub fn release_held(&mut self, row: RowKey, table: TableId, around: Surroundings) {
        for index in self.held_by_row.remove(&row).unwrap_or_default() {
            let path = self.values.add_path(self.held.get(index).into());
            self.values.push(
                path,
                self.held.get(index + 1),
                origin_in(Some(table), self.held.list()[index].at, around),
            );
        }
    }

    pub fn drop_held(&mut self, row: RowKey) {
        self.held_by_row.remove(&row);
    }

    pub fn drop_all_held(&mut self) {
        self.held.clear();
        self.held_by_row.clear();
    }

    fn push(&mut self, path: PathRef, value: &str, origin: ValueOrigin, around: Surroundings) {
        let planner = around.planner;
        if is_blank(value) {
            return;
        } else if let Some(slots) = planner.plan(path.element).inner_row {
            return self.hold(around.inner.row_in(slots), &spell(path, planner), value, origin.place);
        }
        let mut add_path = || self.values.add_path(spell(path, planner));
        // Elements that share a kind have a new name each time.
        let id = if planner.is_shared(path.element) {
            add_path()
        } else {
            *self.path_ids.entry(path).or_insert_with(add_path)
        };
        self.values.push(id, value, origin);
    }

    /// Drops the text that may still go on, after damage or before another part of the input.
    pub fn drop_unfinished(&mut self) {
        self.open_text = None;
        self.text.clear();
        self.drop_all_held();
    }

    /// Hands over the values that are whole.
    pub fn take(&mut self, lines: &mut LineIndex) -> UnreadValues {
        for place in self.values.places() {
            *place = lines.pin(*place);
        }
        if let Some(open) = &mut self.open_text {
            open.at = lines.pin(open.at);
        }
        pack_places(&mut self.held, lines);
        self.path_ids.clear();
        mem::take(&mut self.values)
    }
}

fn is_blank(text: &str) -> bool {
    text.trim_ascii_start().is_empty()
}

fn origin(element: ElementKind, at: u64, around: Surroundings) -> ValueOrigin {
    let table = around.planner.table_of_unread(around.planner.plan(element), &around.slots.counters);
    origin_in(table, at, around)
}

/// The origin of a value in the open row of a table, or outside all rows.
fn origin_in(table: Option<TableId>, at: u64, around: Surroundings) -> ValueOrigin {
    let open_row = |table| around.slots.row_count(table) as usize;
    ValueOrigin {
        document: around.document,
        place: at,
        row: table.map(|table| RowRef { table, row: open_row(table) }),
        root_row: open_row(table.map_or(MAIN, |table| around.tables.root_of(table))),
        lacks_a_row: false,
    }
}

/// `shop/order/@id`, with the names as the file spells them.
fn spell(path: PathRef, planner: &Planner) -> String {
    let ancestors = iter::successors(Some(path.element), |&element| Some(planner.plan(element).parent));
    let mut names = Vec::new();
    let mut length = 0;
    for element in ancestors.take_while(|&element| element != DOCUMENT) {
        let name = planner.plan(element).name.as_str();
        length += name.len() + 1;
        if length > MAX_PATH_BYTES && !names.is_empty() {
            // This makes the path start with `//`, so that it still suits `left_out`.
            names.push("/");
            break;
        }
        names.push(name);
    }
    names.reverse();
    let text = names.join("/") + planner.claims.ending(path);
    match text.strip_prefix('/') {
        Some(from_document) if !from_document.starts_with('/') => from_document.into(),
        _ => text,
    }
}
