//! Where texts gather while their rows are being read.
//!
//! Each column of each table has a slot, and these come first. The planner adds temporary slots for matches
//! that cannot go to their column at once: they wait for a predicate, must be sorted, or belong to an ancestor.

use std::{mem, ops::Index};

use super::{
    action::SlotId,
    planner::{AncestorSlot, Branch, Condition, PredicateSet, StateCounts},
    rowless::{Reach, RowlessValues},
};
use crate::{
    Result,
    rows::{AncestorEvent, BETWEEN_CHILDREN, TableId, Tables, too_many_values},
    step::Unread,
    value::Matches,
    xml::{self, CurrentTag, LineIndex, TextPiece},
    xpath::{CellSpan, number},
};

/// For a slot that is not in the middle of a match.
const NO_PLACE: u64 = u64::MAX;

/// Its size is a power of two, which makes it quicker to find.
#[repr(align(128))]
pub struct Slot {
    pub matches: Matches,
    /// Where the match that is being read starts.
    place: u64,
    /// The index in [`Slots::row_counts`] of the count that gives its matches their row.
    row_count_index: u32,
    ending: Ending,
    /// For a temporary slot: whether the element that is being tested has passed a branch that uses it.
    pub is_used: bool,
    /// Whether such a branch has read it for certain.
    is_read: bool,
    /// From where the markup that is being read has yet to be copied.
    markup_from: Option<u64>,
    /// Set if its matches belong to an ancestor of rows, and so must be logged.
    log_as: Option<LoggedColumn>,
}

/// How the match that is being read is to end.
#[derive(Clone, Copy, Default, PartialEq)]
enum Ending {
    #[default]
    Plain,
    AsNull,
    /// It may end in a [`BETWEEN_CHILDREN`] that no other text has followed.
    AfterChild,
    /// Each [`BETWEEN_CHILDREN`] in it stands for a space, if one is needed there.
    Parted,
}

/// The parts of an [`AncestorEvent::Found`].
#[derive(Clone, Copy)]
struct LoggedColumn {
    column: u32,
    reach: Reach,
}

pub struct Slots {
    slots: Vec<Slot>,
    /// How many rows of each table have ended in this chunk. One more count stays 0, for slots without rows.
    row_counts: Vec<u32>,
    /// The counters for `[n]`, and the gates of `expect` and of tables.
    pub counters: Vec<u32>,
    /// The spans for `[column()=n]`.
    pub spans: Vec<CellSpan>,
    /// The slots for `expect` that a test has just moved matches to.
    pub to_check: Vec<SlotId>,
    /// The slots of the columns that are from an ancestor, in order. They hold the matches that `log` reports.
    ancestor_columns: Vec<SlotId>,
    pub log: Vec<AncestorEvent>,
    /// No open element below this depth has anything in the log. So its end need not be logged.
    logged_depth: usize,
    /// Only if unread values are wanted.
    pub rowless: Option<RowlessValues>,
}

impl Slot {
    fn new(row_count_index: usize, log_as: Option<LoggedColumn>) -> Slot {
        let matches = Matches::default();
        Slot {
            matches,
            place: NO_PLACE,
            row_count_index: row_count_index as u32,
            ending: Ending::Plain,
            is_used: false,
            is_read: false,
            markup_from: None,
            log_as,
        }
    }

    /// Adds a piece to the match that is being read.
    #[inline(always)]
    pub fn add_text(&mut self, piece: &TextPiece) {
        self.place = if self.place == NO_PLACE { piece.at } else { self.place };
        self.matches.extend_from(piece.source, piece.range.start, piece.range.end);
    }

    /// Says whether the next match is a null.
    pub fn set_nil(&mut self, is_nil: bool) {
        self.ending = if is_nil { Ending::AsNull } else { Ending::Plain };
    }

    /// Keeps the text so far apart from any that follows: `<t><a>1</a><b>2</b></t>` gives `1␟2`.
    pub fn separate_child(&mut self) {
        self.trim_separator();
        if self.ending != Ending::AsNull && !self.matches.unclosed().is_empty() {
            self.matches.extend(BETWEEN_CHILDREN.encode_utf8(&mut [0; 4]));
            self.ending = Ending::AfterChild;
        }
    }

    /// Keeps a word before a child apart from one after it: `Flat 12<br/>34 Main St` gives `Flat 12 34 Main St`.
    pub fn part_text(&mut self) {
        let ends_in_word = self.matches.unclosed().ends_with(|c: char| !c.is_whitespace() && c != BETWEEN_CHILDREN);
        if self.ending != Ending::AsNull && ends_in_word {
            self.matches.extend(BETWEEN_CHILDREN.encode_utf8(&mut [0; 4]));
            self.ending = Ending::Parted;
        }
    }

    fn join_parts(&mut self) {
        let text = self.matches.unclosed().to_owned();
        self.matches.trim_unclosed_end(|_| true);
        for (index, part) in text.split(BETWEEN_CHILDREN).enumerate() {
            if index > 0 && part.starts_with(char::is_alphanumeric) {
                self.matches.extend(" ");
            }
            self.matches.extend(part);
        }
    }

    fn trim_separator(&mut self) {
        self.matches.trim_unclosed_end(|c| c.is_ascii_whitespace() || c == BETWEEN_CHILDREN);
    }

    #[cold]
    fn close_specially(&mut self, row: usize, place: u64) {
        match mem::take(&mut self.ending) {
            Ending::AsNull => return self.matches.close_nil(row, place),
            Ending::AfterChild => self.trim_separator(),
            Ending::Parted => self.join_parts(),
            Ending::Plain => {}
        }
        self.matches.close(row, place);
    }

    pub fn mark_place(&mut self, tag: &CurrentTag) {
        self.place = tag.at();
    }

    pub fn open_markup(&mut self, tag: &CurrentTag) {
        self.place = tag.at();
        self.markup_from = Some(tag.tag_start());
    }

    /// Makes the element that ends at this tag the match that is being read.
    pub fn end_markup(&mut self, tag: &CurrentTag) {
        let rest = self.markup_from.take().map_or("", |from| tag.text_from(from));
        // What stood in earlier blocks has been copied into the slot already.
        let fragment = match self.matches.unclosed() {
            "" => tag.fragment(rest, true),
            earlier => tag.fragment(&[earlier, rest].concat(), true),
        };
        self.matches.drop_unclosed();
        self.matches.extend(&fragment);
    }
}

impl Slots {
    /// Starts with one slot for each column.
    pub fn new(tables: &Tables) -> Slots {
        let no_rows = tables.count();
        let mut slots = Vec::new();
        let mut ancestor_columns = Vec::new();
        for (id, table) in tables.iter() {
            for column in &table.columns {
                if column.is_from_ancestor() {
                    ancestor_columns.push(slots.len() as SlotId);
                    slots.push(Slot::new(no_rows, None));
                } else {
                    slots.push(Slot::new(id.into(), None));
                }
            }
        }
        let rowless = (tables.unread != Unread::Ignore).then(RowlessValues::default);
        Slots {
            rowless,
            slots,
            row_counts: vec![0; no_rows + 1],
            counters: Vec::new(),
            spans: Vec::new(),
            to_check: Vec::new(),
            ancestor_columns,
            log: Vec::new(),
            logged_depth: usize::MAX,
        }
    }

    /// Adds the slots, counters and spans that have been planned since the last call.
    #[inline]
    pub fn grow(&mut self, planned: &[Option<AncestorSlot>], counts: StateCounts) {
        let no_rows = self.row_counts.len() - 1;
        for ancestor in &planned[self.slots.len()..] {
            let log_as = ancestor.map(|AncestorSlot { column_slot, reach }| {
                let column = self.ancestor_columns.partition_point(|&slot| slot < column_slot) as u32;
                LoggedColumn { column, reach }
            });
            self.slots.push(Slot::new(no_rows, log_as));
        }
        self.counters.resize(counts.counters as usize, 0);
        self.spans.resize(counts.spans as usize, CellSpan::default());
    }

    pub fn has_ancestor_columns(&self) -> bool {
        !self.ancestor_columns.is_empty()
    }

    #[inline(always)]
    pub fn get(&mut self, slot: SlotId) -> &mut Slot {
        &mut self.slots[slot as usize]
    }

    /// How many rows of a table have ended in this chunk, which is also the index of its open row.
    #[inline(always)]
    pub fn row_count(&self, table: TableId) -> u32 {
        self.row_counts[usize::from(table)]
    }

    #[inline(always)]
    pub fn end_row(&mut self, table: TableId) {
        self.row_counts[usize::from(table)] += 1;
    }

    /// Adds a whole match.
    #[inline(always)]
    pub fn add_match(&mut self, slot: SlotId, value: &TextPiece) {
        let slot = &mut self.slots[slot as usize];
        slot.matches.extend_from(value.source, value.range.start, value.range.end);
        slot.matches.close(self.row_counts[slot.row_count_index as usize] as usize, value.at);
    }

    /// Ends the match that is being read. One without text stands at the tag.
    #[inline(always)]
    pub fn close(&mut self, slot: SlotId, tag: &CurrentTag) {
        self.close_with(slot, || tag.at());
    }

    /// The same, where one without text stands at `at`.
    pub fn close_at(&mut self, slot: SlotId, at: u64) {
        self.close_with(slot, || at);
    }

    #[inline(always)]
    fn close_with(&mut self, slot: SlotId, at: impl FnOnce() -> u64) {
        let slot = &mut self.slots[slot as usize];
        let row = self.row_counts[slot.row_count_index as usize] as usize;
        let place = mem::replace(&mut slot.place, NO_PLACE);
        let place = if place == NO_PLACE { at() } else { place };
        if slot.ending == Ending::Plain { slot.matches.close(row, place) } else { slot.close_specially(row, place) }
    }

    /// The same, but no text is no match. Tells whether there was one.
    pub fn close_if_any(&mut self, slot: SlotId, tag: &CurrentTag) -> bool {
        let has_text = !self.get(slot).matches.unclosed().is_empty();
        if has_text {
            self.close(slot, tag);
        } else {
            self.get(slot).place = NO_PLACE;
        }
        has_text
    }

    pub fn move_matches(&mut self, from: SlotId, to: SlotId) {
        self.copy_matches(from, to);
        self.get(from).matches.clear();
    }

    #[inline]
    fn copy_matches(&mut self, from: SlotId, to: SlotId) {
        if let Ok([source, target]) = self.slots.get_disjoint_mut([from as usize, to as usize]) {
            target.matches.append(&source.matches, self.row_counts[target.row_count_index as usize] as usize);
            if target.log_as.is_some() {
                self.log_matches(to);
            }
        }
    }

    /// Logs the matches in a slot that belongs to an ancestor of rows, and moves them to their column's slot.
    #[inline(never)]
    pub fn log_matches(&mut self, slot: SlotId) {
        let Some(LoggedColumn { column, reach }) = self.get(slot).log_as else { return };
        let event = AncestorEvent::Found { texts: column as usize, depth: reach.depth as usize };
        let count = self.get(slot).matches.list().len();
        for _ in 0..count {
            self.log_event(event);
        }
        if let Some(rowless) = &mut self.rowless {
            rowless.add(slot, reach, &self.slots[slot as usize].matches);
        }
        self.move_matches(slot, self.ancestor_columns[column as usize]);
    }

    #[inline]
    pub fn log_event(&mut self, event: AncestorEvent) {
        match (event, self.log.last_mut()) {
            // With `//order` and `../day`, any element in an order might have had a row in it.
            (AncestorEvent::Leave { depth }, _) if depth > self.logged_depth => return,
            (AncestorEvent::Leave { depth }, _) => self.logged_depth = depth.saturating_sub(1),
            (
                AncestorEvent::Rows { table, depth, .. },
                Some(AncestorEvent::Rows { table: last_table, depth: last_depth, count }),
            ) if *last_table == table && *last_depth == depth => {
                return *count += 1;
            }
            (AncestorEvent::Rows { depth, .. } | AncestorEvent::HoldRow { depth, .. }, _) => {
                self.note_logged(depth.saturating_sub(1));
            }
            (AncestorEvent::Found { depth, .. }, _) => self.note_logged(depth),
            (AncestorEvent::HeldRow { .. } | AncestorEvent::RowStart { .. }, _) => {}
        }
        self.log.push(event);
    }

    /// The open element at this depth has values in the replay, so its end must be logged.
    #[inline]
    pub fn note_logged(&mut self, depth: usize) {
        self.logged_depth = self.logged_depth.max(depth);
    }

    /// Tests an element. What was found in it goes on for each branch that it passes.
    #[inline(never)]
    pub fn test_predicates(&mut self, set: &PredicateSet) {
        if let Some(key_slot) = set.key_slot {
            let keys = &self.slots[key_slot as usize].matches;
            let branches_for = |index| set.by_key.get(keys.get(index)).map_or(&[][..], Vec::as_slice);
            if keys.list().len() == 1 {
                self.try_branches(set, branches_for(0));
            } else {
                // `[k='1']` holds if any `<k>` has that text, and must not count twice if two have.
                let mut branches: Vec<usize> = (0..keys.list().len()).flat_map(branches_for).copied().collect();
                branches.sort_unstable();
                branches.dedup();
                self.try_branches(set, &branches);
            }
        }
        self.try_branches(set, &set.without_key);
        for &(gate, branch) in &set.behind_gates {
            if self.counters[gate as usize] == 1 {
                self.try_branches(set, &[branch]);
            }
        }
    }

    /// After a test: what `a/p[@k='x']` has read is not unread, even if `../p[@k='x']` took it too and finds no row,
    /// or `b[@on]/a/p[@k='x']` did and `b` then fails.
    #[inline]
    pub fn account_for_read(&mut self, set: &PredicateSet) {
        for &slot in &set.temporary_slots {
            if !self.slots[slot as usize].is_read {
                continue;
            }
            if let Some(rowless) = &mut self.rowless {
                rowless.forget(&self.slots[slot as usize].matches);
            }
            for &target in &set.watched_targets {
                if let Ok([read, target]) = self.slots.get_disjoint_mut([slot as usize, target as usize]) {
                    target.matches.mark_copies_as_read(&read.matches);
                }
            }
        }
    }

    /// Drops what was found in an element that has been tested.
    #[inline]
    pub fn clear_temporary(&mut self, set: &PredicateSet) {
        for &slot in &set.temporary_slots {
            self.get(slot).matches.clear();
            self.get(slot).is_used = false;
            self.get(slot).is_read = false;
        }
    }

    #[inline(always)]
    fn try_branches(&mut self, set: &PredicateSet, branches: &[usize]) {
        for &branch in branches {
            let branch = &set.branches[branch];
            if !self.count_and_test(branch) {
                continue;
            }
            for &slot in &branch.used_slots {
                self.get(slot).is_used = true;
            }
            for &(gate, slot) in &branch.used_behind_gates {
                self.slots[slot as usize].is_used |= self.counters[gate as usize] == 1;
            }
            for &slot in &branch.read_slots {
                self.get(slot).is_read = true;
            }
            if let Some(slot) = branch.expected_slot {
                self.to_check.push(slot);
            }
            for &(from, to) in &branch.moves {
                if branch.keeps_only_last {
                    self.get(to).matches.clear();
                }
                self.copy_matches(from, to);
            }
        }
    }

    /// It stops at the first condition that fails. So in `a[@k][2]`, only an `a` with a `k` is counted.
    #[inline(always)]
    fn count_and_test(&mut self, branch: &Branch) -> bool {
        for condition in &branch.conditions {
            let holds = match *condition {
                Condition::Nth { counter, n } => self.count(counter) == n,
                Condition::Count { counter, comparison, n } => {
                    comparison.holds(f64::from(self.count(counter)), f64::from(n))
                }
                Condition::Column(span, n) => self.spans[span as usize].column == u64::from(n),
                Condition::Equals(slot, wanted) => self.get(slot).matches.iter().any(|(_, text)| text == wanted),
                Condition::EqualsNumber(slot, wanted) => {
                    self.get(slot).matches.iter().any(|(_, text)| number(text) == Some(wanted))
                }
                Condition::Exists(slot) => !self.get(slot).matches.list().is_empty(),
                Condition::OpenGate(gate) => {
                    self.counters[gate as usize] = 1;
                    true
                }
            };
            if !holds {
                return false;
            }
        }
        true
    }

    /// Counts one more element, and gives its number.
    #[inline(always)]
    fn count(&mut self, counter: u32) -> u32 {
        let counter = &mut self.counters[counter as usize];
        *counter = counter.saturating_add(1);
        *counter
    }

    /// After damage: drops what belongs to open rows, but keeps the matches that the log has reported.
    pub fn drop_unfinished(&mut self) {
        for (slot, id) in self.slots.iter_mut().zip(0..) {
            // The matches of a column from an ancestor all count as those of row 0.
            let is_logged = self.ancestor_columns.binary_search(&id).is_ok();
            let rows = if is_logged { 1 } else { self.row_counts[slot.row_count_index as usize] as usize };
            slot.matches.keep_rows(rows);
            slot.place = NO_PLACE;
            slot.ending = Ending::Plain;
            slot.markup_from = None;
        }
        self.log.push(AncestorEvent::Leave { depth: 0 });
    }

    /// Fails if a slot holds more than the limits allow.
    pub fn check_limits(&self, lines: &LineIndex) -> Result<()> {
        let value_length = |slot: &Slot| {
            let uncopied = slot.markup_from.map_or(0, |from| lines.end().saturating_sub(from) as usize);
            slot.matches.unclosed().len() + uncopied
        };
        if self.slots.iter().any(|slot| value_length(slot) > xml::MAX_VALUE) {
            return Err(xml::too_long());
        }
        if self.slots.iter().any(|slot| slot.matches.is_full()) {
            return Err(too_many_values());
        }
        Ok(())
    }

    /// Starts a new chunk. The reader is about to forget its text, so what is still held must do without it.
    pub fn start_chunk(&mut self, lines: &mut LineIndex) {
        for slot in &mut self.slots {
            pack_places(&mut slot.matches, lines);
            if slot.place != NO_PLACE {
                slot.place = lines.pin(slot.place);
            }
            if let Some(from) = slot.markup_from {
                slot.matches.extend(lines.text_from(from));
                slot.markup_from = Some(lines.end());
            }
        }
        if let Some(rowless) = &mut self.rowless {
            rowless.pin(lines);
        }
        self.row_counts.fill(0);
        // Other threads may log anything before this one's next chunk.
        self.logged_depth = usize::MAX;
    }
}

impl Index<SlotId> for Slots {
    type Output = Slot;

    #[inline(always)]
    fn index(&self, slot: SlotId) -> &Slot {
        &self.slots[slot as usize]
    }
}

/// Whether the value of an `xsi:nil` is true.
pub fn is_true(value: &TextPiece) -> bool {
    matches!(value.text().trim(), "true" | "1")
}

/// Turns the offsets of the matches into packed places, which outlive the text.
pub fn pack_places(matches: &mut Matches, lines: &mut LineIndex) {
    for place in matches.new_places() {
        *place = lines.pin(*place);
    }
}
