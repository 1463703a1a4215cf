//! Collects the values that no field reads, with their paths. The planner's `claims` decide which those are.

use std::{iter, mem};

use foldhash::{HashMap, HashSet};

use super::{
    action::SlotId,
    planner::{PathRef, Planner, PredicateSet},
    rowless::HeldValue,
    slots::Slots,
};
use crate::{
    rows::{MAIN, RowRef, Tables, UnreadValues, ValueOrigin, ValuePathId},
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
}

struct OpenText {
    element: ElementKind,
    at: u64,
}

impl UnreadCollector {
    /// Adds a whole value, unless it is blank.
    pub fn add(&mut self, path: PathRef, value: &str, at: u64, around: Surroundings) {
        self.end_text(around);
        self.push(path, value, origin(path.element, at, around), around.planner);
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
        self.push(PathRef::of_text(element), &text, origin(element, at, around), around.planner);
        text.clear();
        self.text = text;
    }

    /// The length of the text that may still go on.
    pub fn open_length(&self) -> usize {
        self.text.len()
    }

    /// After an element has been tested: adds the values in watched slots that no passing branch has used.
    #[inline]
    pub fn add_unused(&mut self, set: &PredicateSet, around: Surroundings) {
        let is_unused = |&slot: &SlotId| !around.slots[slot].is_used && !around.slots[slot].matches.list().is_empty();
        if set.temporary_slots.iter().any(is_unused) {
            self.add_unused_matches(set, around);
        }
    }

    #[inline(never)]
    fn add_unused_matches(&mut self, set: &PredicateSet, around: Surroundings) {
        let matches_in = |slot: SlotId| around.slots[slot].matches.iter().map(|(found, text)| (found.at, text));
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
            self.push(path, &text, origin, around.planner);
        }
    }

    fn push(&mut self, path: PathRef, value: &str, origin: ValueOrigin, planner: &Planner) {
        if is_blank(value) {
            return;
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
    }

    /// Hands over the values that are whole.
    pub fn take(&mut self, lines: &mut LineIndex) -> UnreadValues {
        for place in self.values.places() {
            *place = lines.pin(*place);
        }
        if let Some(open) = &mut self.open_text {
            open.at = lines.pin(open.at);
        }
        self.path_ids.clear();
        mem::take(&mut self.values)
    }
}

fn is_blank(text: &str) -> bool {
    text.trim_ascii_start().is_empty()
}

fn origin(element: ElementKind, at: u64, around: Surroundings) -> ValueOrigin {
    let open_row = |table| around.slots.row_count(table) as usize;
    let table = around.planner.plan(element).table();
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
