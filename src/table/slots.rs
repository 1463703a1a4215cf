//! Where texts wait while their row is being read.

use std::{iter, mem};

use super::{
    layout::Table,
    part::Event,
    route::{Check, Gate, Slot},
};
use crate::{
    Result,
    value::Matches,
    xml::{self, CurrentTag, LineIndex, TextPiece},
    xpath::number,
};

const NOWHERE: u64 = u64::MAX;

/// The contents of one slot. Its size is a power of two, which makes it quicker to find.
#[repr(align(128))]
pub struct Store {
    pub matches: Matches,
    /// Where the match that is being read starts.
    at: u64,
    /// The counter in [`Slots::rows`] that gives its matches their row.
    table: u32,
    pub is_nil: bool,
    /// From where the markup that is being read has yet to be copied.
    markup: Option<u64>,
    /// If it belongs to an ancestor of rows: its field's index in [`Slots::outer`], and the depth.
    reports: Option<(u32, u32)>,
}

pub struct Slots {
    pub stores: Vec<Store>,
    /// How many rows each table has completed in this part, and then a 0 for slots of no table.
    pub rows: Vec<u32>,
    pub counters: Vec<u32>,
    /// The own slots of the fields outside the row. They gather what `log` reports.
    outer: Vec<Slot>,
    pub log: Vec<Event>,
}

impl Store {
    fn new(table: usize, reports: Option<(u32, u32)>) -> Store {
        Store { matches: Matches::default(), at: NOWHERE, table: table as u32, is_nil: false, markup: None, reports }
    }

    #[inline(always)]
    pub fn read(&mut self, piece: &TextPiece) {
        self.at = if self.at == NOWHERE { piece.at } else { self.at };
        self.matches.extend_from(piece.source, piece.range.start, piece.range.end);
    }

    /// Takes the tag as the place of the next match.
    pub fn mark(&mut self, tag: &CurrentTag) {
        self.at = tag.at();
    }

    /// Forgets the mark if no text has come since, and tells whether any has.
    pub fn has_text(&mut self) -> bool {
        let has_text = !self.matches.unclosed().is_empty();
        self.at = if has_text { self.at } else { NOWHERE };
        has_text
    }

    pub fn open_markup(&mut self, tag: &CurrentTag) {
        (self.at, self.markup) = (tag.at(), Some(tag.tag_start()));
    }

    /// Makes the element that ends here the text being read.
    pub fn read_markup(&mut self, tag: &CurrentTag) {
        let rest = self.markup.take().map_or("", |from| tag.text_from(from));
        let fragment = match self.matches.unclosed() {
            "" => tag.fragment(rest, true),
            earlier => tag.fragment(&[earlier, rest].concat(), true),
        };
        self.matches.drop_unclosed();
        self.matches.extend(&fragment);
    }
}

impl Slots {
    /// Starts with one slot for each field.
    pub fn new(tables: &[Table]) -> Slots {
        let (mut stores, mut outer) = (Vec::new(), Vec::new());
        for (table, Table { columns, .. }) in tables.iter().enumerate() {
            for column in columns {
                outer.extend(column.is_outer().then_some(stores.len() as Slot));
                stores.push(Store::new(if column.is_outer() { tables.len() } else { table }, None));
            }
        }
        Slots { stores, rows: vec![0; tables.len() + 1], counters: Vec::new(), outer, log: Vec::new() }
    }

    /// Adds the slots and counters that have been planned since the last call.
    #[inline]
    pub fn grow(&mut self, planned: &[Option<(Slot, u32)>], counters: u32) {
        for anchor in &planned[self.stores.len()..] {
            let reports = anchor.map(|(own, depth)| (self.outer.partition_point(|&other| other < own) as u32, depth));
            self.stores.push(Store::new(self.rows.len() - 1, reports));
        }
        self.counters.resize(counters as usize, 0);
    }

    /// Whether any field looks outside its row.
    pub fn logs(&self) -> bool {
        !self.outer.is_empty()
    }

    #[inline(always)]
    pub fn get(&mut self, slot: Slot) -> &mut Store {
        &mut self.stores[slot as usize]
    }

    #[inline(always)]
    pub fn push(&mut self, slot: Slot, value: &TextPiece) {
        let store = &mut self.stores[slot as usize];
        store.matches.extend_from(value.source, value.range.start, value.range.end);
        store.matches.close(self.rows[store.table as usize] as usize, value.at);
    }

    /// Ends the text that a slot has been reading.
    #[inline(always)]
    pub fn close(&mut self, slot: Slot, tag: &CurrentTag) {
        let store = &mut self.stores[slot as usize];
        let row = self.rows[store.table as usize] as usize;
        let at = mem::replace(&mut store.at, NOWHERE);
        let at = if at == NOWHERE { tag.at() } else { at };
        if mem::take(&mut store.is_nil) { store.matches.close_nil(row, at) } else { store.matches.close(row, at) }
    }

    pub fn shift(&mut self, from: Slot, to: Slot) {
        self.copy(from, to);
        self.get(from).matches.clear();
    }

    #[inline]
    fn copy(&mut self, from: Slot, to: Slot) {
        if let Ok([from, target]) = self.stores.get_disjoint_mut([from as usize, to as usize]) {
            target.matches.append(&from.matches, self.rows[target.table as usize] as usize);
            if target.reports.is_some() {
                self.report(to);
            }
        }
    }

    /// Logs the matches in a slot that belongs to an ancestor of rows.
    #[inline(never)]
    pub fn report(&mut self, slot: Slot) {
        let store = self.get(slot);
        if let Some((source, depth)) = store.reports {
            let found = Event::Found { source: source as usize, depth: depth as usize };
            let found = iter::repeat_n(found, store.matches.list().len());
            self.log.extend(found);
            self.shift(slot, self.outer[source as usize]);
        }
    }

    /// Tests an element that has ended, and moves on what was found in it for each test it passes.
    #[inline(never)]
    pub fn decide(&mut self, gate: &Gate) {
        if let Some(key) = gate.key {
            let keys = &self.stores[key as usize].matches;
            let branches = |index| gate.by_key.get(keys.get(index)).map_or(&[][..], Vec::as_slice);
            if keys.list().len() == 1 {
                self.try_branches(gate, branches(0));
            } else {
                let mut all: Vec<usize> = (0..keys.list().len()).flat_map(branches).copied().collect();
                all.sort_unstable();
                all.dedup();
                self.try_branches(gate, &all);
            }
        }
        self.try_branches(gate, &gate.others);
        gate.slots.iter().for_each(|&slot| self.get(slot).matches.clear());
    }

    #[inline(always)]
    fn try_branches(&mut self, gate: &Gate, branches: &[usize]) {
        for branch in branches.iter().map(|&branch| &gate.branches[branch]) {
            let passes = branch.checks.iter().all(|check| match *check {
                Check::Nth { counter, n } => {
                    let counter = &mut self.counters[counter as usize];
                    *counter = counter.saturating_add(1);
                    *counter == n
                }
                Check::Equals(slot, wanted) => self.get(slot).matches.iter().any(|(_, text)| text == wanted),
                Check::EqualsNumber(slot, wanted) => {
                    self.get(slot).matches.iter().any(|(_, text)| number(text) == Some(wanted))
                }
                Check::Has(slot) => !self.get(slot).matches.list().is_empty(),
            });
            for &(from, to) in if passes { &branch.moves[..] } else { &[] } {
                if branch.is_last {
                    self.get(to).matches.clear();
                }
                self.copy(from, to);
            }
        }
    }

    /// Drops whatever was being read, except for the texts that the log has promised.
    pub fn abandon(&mut self) {
        for (store, slot) in self.stores.iter_mut().zip(0..) {
            let is_logged = self.outer.binary_search(&slot).is_ok();
            store.matches.keep_rows(if is_logged { 1 } else { self.rows[store.table as usize] as usize });
            (store.at, store.is_nil, store.markup) = (NOWHERE, false, None);
        }
        self.log.push(Event::Leave { depth: 0 });
    }

    /// Fails if a slot holds more than the limits allow.
    pub fn check(&self, places: &LineIndex) -> Result<()> {
        let uncopied = |store: &Store| store.markup.map_or(0, |from| places.end().saturating_sub(from) as usize);
        if self.stores.iter().any(|store| store.matches.unclosed().len() + uncopied(store) > xml::MAX_VALUE) {
            Err(xml::too_long())
        } else if self.stores.iter().any(|store| store.matches.is_full()) {
            Err(super::too_many())
        } else {
            Ok(())
        }
    }

    /// Starts a new part: what is still held must do without the text read so far.
    pub fn turn(&mut self, places: &mut LineIndex) {
        for store in &mut self.stores {
            pin(&mut store.matches, places);
            if store.at != NOWHERE {
                store.at = places.pin(store.at);
            }
            if let Some(from) = &mut store.markup {
                store.matches.extend(places.text_from(mem::replace(from, places.end())));
            }
        }
        self.rows.fill(0);
    }
}

/// Gives the matches places that outlive the text.
pub fn pin(matches: &mut Matches, places: &mut LineIndex) {
    matches.new_places().for_each(|at| *at = places.pin(*at));
}
