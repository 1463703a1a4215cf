//! Carries out what `route` has planned: the listener that turns XML into rows.

use std::mem;

use super::{
    Tables,
    layout::Table,
    part::{Event, Part, Rows, Stretch},
    route::{Check, Routes, Slot},
};
use crate::{
    Error, Result,
    error::quote,
    value::Matches,
    xml::{self, Context, Gatherer, Listener, Places, Scene, Tag, Value},
};

#[derive(Clone, Copy)]
pub enum Action {
    Attribute {
        index: u32,
        slot: Slot,
    },
    /// Ends the text that a slot has been reading.
    Close(Slot),
    EndRow {
        table: u32,
        depth: u32,
    },
    StartRow(u32),
    /// Ends it, unless there was none.
    CloseIfAny(Slot),
    Nil {
        index: u32,
        slot: Slot,
    },
    Name {
        slot: Slot,
        local: bool,
    },
    /// Takes the tag as the place of a slot's next match.
    Mark(Slot),
    OpenMarkup(Slot),
    CloseMarkup(Slot),
    Move {
        from: Slot,
        to: Slot,
    },
    /// Moves matches in the order of the document.
    Sort {
        from: Slot,
        to: Slot,
    },
    Gate(u32),
    /// Sets counters back to zero.
    Reset {
        from: u32,
        to: u32,
    },
    /// Logs the matches in the slot of an ancestor of rows.
    Report(Slot),
    /// Logs the end of an ancestor of rows.
    Leave(u32),
    Miscased(Context),
}

#[derive(Clone, Copy)]
pub enum Reading {
    Into(Slot),
    /// Into all the slots that this kind of element lists.
    AllOf(Context),
}

/// What a run wants to know about rows besides their values.
#[derive(Clone, Copy, Default)]
pub struct Wants {
    pub places: bool,
    pub texts: bool,
    /// The table and column whose texts are to be replaced by their places.
    pub trace: Option<(usize, usize)>,
}

const NOWHERE: u64 = u64::MAX;

struct Store {
    matches: Matches,
    /// Where the match that is being read starts.
    at: u64,
    /// The counter in `Collector::rows` that gives its matches their row.
    table: u32,
    is_nil: bool,
    /// From where the markup that is being read has yet to be copied.
    markup: Option<u64>,
}

pub struct Collector<'p> {
    tables: &'p [Table],
    wants: Wants,
    routes: Routes<'p>,
    stores: Vec<Store>,
    /// The fields outside the row: their tables and columns, and their own slots in order.
    outer: Vec<((usize, usize), Slot)>,
    counters: Vec<u32>,
    /// How many rows each table has completed in this part, and then a 0 for slots of no table.
    rows: Vec<u32>,
    completed: u32,
    part: Part,
    document: Option<usize>,
    miscased: Option<(Context, u64)>,
}

impl Store {
    fn new(table: usize) -> Store {
        Store { matches: Matches::default(), at: NOWHERE, table: table as u32, is_nil: false, markup: None }
    }

    #[inline(always)]
    fn read(&mut self, piece: &Value) {
        self.at = if self.at == NOWHERE { piece.at } else { self.at };
        self.matches.extend_from(piece.source, piece.range.start, piece.range.end);
    }
}

impl<'p> Collector<'p> {
    pub fn new(layout: &'p Tables, wants: Wants) -> Collector<'p> {
        let tables = &layout.tables[..];
        let (mut stores, mut outer) = (Vec::new(), Vec::new());
        for (table, Table { columns, .. }) in tables.iter().enumerate() {
            for (index, column) in columns.iter().enumerate() {
                outer.extend(column.is_outer().then_some(((table, index), stores.len() as Slot)));
                stores.push(Store::new(if column.is_outer() { tables.len() } else { table }));
            }
        }
        Collector {
            tables,
            wants,
            routes: Routes::new(tables, &layout.rules, wants.places),
            stores,
            outer,
            counters: Vec::new(),
            rows: vec![0; tables.len() + 1],
            completed: 0,
            part: Part { tables: tables.iter().map(|_| Rows::default()).collect(), ..Part::default() },
            document: None,
            miscased: None,
        }
    }

    #[inline(always)]
    fn close(&mut self, slot: Slot, scene: &Scene) {
        let store = &mut self.stores[slot as usize];
        let row = self.rows[store.table as usize] as usize;
        let at = mem::replace(&mut store.at, NOWHERE);
        let at = if at == NOWHERE { scene.at() } else { at };
        if mem::take(&mut store.is_nil) { store.matches.close_nil(row, at) } else { store.matches.close(row, at) }
    }

    /// Notes a completed row for child tables and for fields outside the row.
    fn relate(&mut self, table: usize, depth: usize) {
        if self.tables.len() > 1 {
            let rows = &mut self.part.tables[table];
            rows.parents.extend(self.tables[table].parent.map(|parent| self.rows[parent]));
            rows.ranks.push(self.completed);
            self.completed += 1;
        }
        match self.part.log.last_mut() {
            _ if self.outer.is_empty() => {}
            Some(Event::Rows { table: t, depth: d, count }) if (*t, *d) == (table, depth) => *count += 1,
            _ => self.part.log.push(Event::Rows { table, depth, count: 1 }),
        }
    }

    /// The actions that plain fields do not need.
    #[inline(never)]
    fn act_otherwise(&mut self, action: Action, scene: &Scene) {
        match action {
            Action::Attribute { .. } | Action::Close(_) | Action::EndRow { .. } => self.act(action, scene),
            Action::StartRow(table) => self.part.tables[table as usize].places.push(scene.at()),
            Action::CloseIfAny(slot) if self.stores[slot as usize].matches.unclosed().is_empty() => {
                self.stores[slot as usize].at = NOWHERE;
            }
            Action::CloseIfAny(slot) => self.close(slot, scene),
            Action::Nil { index, slot } => {
                self.stores[slot as usize].is_nil =
                    matches!(scene.attribute(index as usize).text().trim(), "true" | "1");
            }
            Action::Name { slot, local } => {
                let name = scene.name().split_once(':').filter(|_| local).map_or(scene.name(), |(_, local)| local);
                self.stores[slot as usize].matches.extend(name);
                self.close(slot, scene);
            }
            Action::Mark(slot) => self.stores[slot as usize].at = scene.at(),
            Action::OpenMarkup(slot) => {
                let store = &mut self.stores[slot as usize];
                (store.at, store.markup) = (scene.at(), Some(scene.tag_start()));
            }
            Action::CloseMarkup(slot) => {
                let store = &mut self.stores[slot as usize];
                store.matches.extend(store.markup.take().map_or("", |from| scene.text_from(from)));
                let fragment = scene.fragment(store.matches.unclosed(), true);
                store.matches.keep_rows(usize::MAX);
                store.matches.extend(&fragment);
                self.close(slot, scene);
            }
            Action::Move { from, to } => {
                self.copy(from, to);
                self.stores[from as usize].matches.clear();
            }
            Action::Sort { from, to } => {
                self.stores[from as usize].matches.sort_by_place(Places::order);
                self.act_otherwise(Action::Move { from, to }, scene);
            }
            Action::Gate(gate) => self.decide(gate as usize),
            Action::Reset { from, to } => self.counters[from as usize..to as usize].fill(0),
            Action::Report(slot) => self.report(slot),
            Action::Leave(depth) => self.part.log.push(Event::Leave { depth: depth as usize }),
            Action::Miscased(context) => _ = self.miscased.get_or_insert((context, scene.at())),
        }
    }

    fn copy(&mut self, from: Slot, to: Slot) {
        if let Ok([from, target]) = self.stores.get_disjoint_mut([from as usize, to as usize]) {
            target.matches.append(&from.matches, self.rows[target.table as usize] as usize);
        }
        self.report(to);
    }

    /// Does nothing unless the slot belongs to an ancestor of rows.
    fn report(&mut self, slot: Slot) {
        if let Some((own, depth)) = self.routes.slots[slot as usize] {
            let source = self.outer.partition_point(|&(_, other)| other < own);
            let count = self.stores[slot as usize].matches.list().len();
            self.part.log.extend(std::iter::repeat_n(Event::Found { source, depth: depth as usize }, count));
            self.copy(slot, own);
            self.stores[slot as usize].matches.clear();
        }
    }

    /// Tests an element that has ended, and moves on what was found in it for each test it passes.
    fn decide(&mut self, index: usize) {
        let gate = mem::take(&mut self.routes.gates[index]);
        let texts = |slot: Slot| self.stores[slot as usize].matches.iter().map(|(_, text)| text);
        let mut several = Vec::new();
        let keyed: &[usize] = match gate.key.map(texts) {
            Some(mut keys) if keys.len() == 1 => {
                keys.next().and_then(|key| gate.by_key.get(key)).map_or(&[], |all| all)
            }
            Some(keys) => {
                several.extend(keys.filter_map(|key| gate.by_key.get(key)).flatten());
                several.sort_unstable();
                several.dedup();
                &several
            }
            None => &[],
        };
        for branch in keyed.iter().chain(&gate.others).map(|&branch| &gate.branches[branch]) {
            let passes = branch.checks.iter().all(|check| match *check {
                Check::Nth { counter, n } => {
                    let counter = &mut self.counters[counter as usize];
                    *counter = counter.saturating_add(1);
                    *counter == n
                }
                Check::Equals(slot, wanted) => {
                    self.stores[slot as usize].matches.iter().any(|(_, text)| text == wanted)
                }
                Check::Has(slot) => !self.stores[slot as usize].matches.list().is_empty(),
            });
            for &(from, to) in branch.moves.iter().filter(|_| passes) {
                if branch.is_last {
                    self.stores[to as usize].matches.clear();
                }
                self.copy(from, to);
            }
        }
        gate.slots.iter().for_each(|&slot| self.stores[slot as usize].matches.clear());
        self.routes.gates[index] = gate;
    }

    fn end_stretch(&mut self, document: usize, end: Option<Result<u64>>, places: &mut Places) {
        let miscased = self.miscased.take().and_then(|(context, at)| {
            let (wanted, found) = self.routes.nodes[context as usize].miscased.as_ref()?;
            let error = Error::new(format!("the location has {} where the file has <{found}>", quote(wanted.name())));
            Some(error.remedy("Correct the letter case, or set `ignore_case`.").at(places.of_tag(at)))
        });
        let ends = self.rows[..self.tables.len()].iter().map(|&rows| rows as usize).collect();
        self.part.stretches.push(Stretch { document, ends, miscased, end });
    }

    /// Takes and converts the completed rows of a table, whose first slot is `first`.
    fn take_rows(&mut self, table: usize, first: usize, places: &mut Places) -> Rows {
        let count = self.rows[table] as usize;
        let mut rows = Rows { count, ..mem::take(&mut self.part.tables[table]) };
        for at in rows.places.iter_mut().filter(|at| !Places::is_pinned(**at)) {
            *at = Places::pack(places.of_tag(*at));
        }
        self.part.tables[table].places.extend(rows.places.drain(count.min(rows.places.len())..));
        for (index, column) in self.tables[table].columns.iter().enumerate() {
            let store = &mut self.stores[first + index];
            let mut matches = store.matches.take_rows(if column.is_outer() { 1 } else { count });
            let matched = !matches.list().is_empty();
            if self.wants.trace == Some((table, index)) {
                matches = super::excerpt::trace(&matches, places);
            }
            if column.is_outer() {
                pin(&mut matches, places);
                self.part.found.push(((table, index), mem::take(&mut matches)));
            }
            rows.push(column.convert(matches, count, self.wants.texts, |at| places.of(at)), matched);
        }
        rows
    }
}

/// Gives the matches places that outlive the text.
fn pin(matches: &mut Matches, places: &mut Places) {
    matches.new_places().for_each(|at| *at = places.pin(*at));
}

impl Listener for Collector<'_> {
    type Action = Action;
    type Reading = Reading;

    fn plan_start(&mut self, parent: Context, tag: &Tag, actions: &mut Vec<Action>) -> Result<Context> {
        let context = self.routes.start(parent, tag, actions)?;
        self.stores.resize_with(self.routes.slots.len(), || Store::new(self.tables.len()));
        self.counters.resize(self.routes.counters as usize, 0);
        Ok(context)
    }

    fn plan_end(&mut self, element: Context, actions: &mut Vec<Action>) {
        self.routes.end(element, actions);
    }

    fn plan_text(&mut self, element: Context) -> Option<Reading> {
        self.routes.reading(element)
    }

    fn wants_blanks(&self, element: Context) -> bool {
        self.routes.reading(element).is_some()
    }

    #[inline(always)]
    fn act(&mut self, action: Action, scene: &Scene) {
        match action {
            Action::Close(slot) => self.close(slot, scene),
            Action::Attribute { index, slot } => {
                let (store, value) = (&mut self.stores[slot as usize], scene.attribute(index as usize));
                store.matches.extend_from(value.source, value.range.start, value.range.end);
                store.matches.close(self.rows[store.table as usize] as usize, value.at);
            }
            Action::EndRow { table, depth } => {
                if self.tables.len() > 1 || !self.outer.is_empty() {
                    self.relate(table as usize, depth as usize);
                }
                self.rows[table as usize] += 1;
            }
            // A copy, so that the scene need not be put in memory for the actions above.
            _ => self.act_otherwise(action, &scene.clone()),
        }
    }

    #[inline(always)]
    fn read(&mut self, reading: Reading, piece: Value) {
        match reading {
            Reading::Into(slot) => self.stores[slot as usize].read(&piece),
            Reading::AllOf(element) => {
                for &slot in &self.routes.nodes[element as usize].reading {
                    self.stores[slot as usize].read(&piece);
                }
            }
        }
    }
}

impl Gatherer for Collector<'_> {
    type Part = Part;

    fn begin(&mut self, document: usize, _: &[Context]) {
        self.document = Some(document);
    }

    fn end(&mut self, outcome: Result<u64>, places: &mut Places) {
        if outcome.is_err() {
            // Whatever was being read is dropped, except for outer texts that the log has promised.
            for (slot, store) in self.stores.iter_mut().enumerate() {
                let is_logged = self.outer.binary_search_by_key(&slot, |&(_, own)| own as usize).is_ok();
                store.matches.keep_rows(if is_logged { 1 } else { self.rows[store.table as usize] as usize });
                (store.at, store.is_nil, store.markup) = (NOWHERE, false, None);
            }
            for (rows, &count) in self.part.tables.iter_mut().zip(&self.rows) {
                rows.places.truncate(count as usize);
            }
            self.part.log.push(Event::Leave { depth: 0 });
        }
        if let Some(document) = self.document.take() {
            self.end_stretch(document, Some(outcome), places);
        }
    }

    fn check(&self, places: &Places) -> Result<()> {
        let unread = |store: &Store| store.markup.map_or(0, |from| places.end().saturating_sub(from) as usize);
        if self.stores.iter().any(|store| store.matches.unclosed().len() + unread(store) > xml::MAX_VALUE) {
            Err(xml::too_long())
        } else if self.stores.iter().any(|store| store.matches.is_full()) {
            Err(super::too_many())
        } else {
            Ok(())
        }
    }

    fn take(&mut self, places: &mut Places) -> Part {
        if let Some(document) = self.document {
            self.end_stretch(document, None, places);
        }
        let (mut tables, mut first) = (Vec::new(), 0);
        for table in 0..self.tables.len() {
            tables.push(self.take_rows(table, first, places));
            first += self.tables[table].columns.len();
        }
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
        self.completed = 0;
        let next = Part { tables: mem::take(&mut self.part.tables), ..Part::default() };
        Part { tables, sights: mem::take(&mut self.routes.sights), ..mem::replace(&mut self.part, next) }
    }

    fn may_cut_before(&self, element: Context) -> bool {
        self.routes.nodes[element as usize].may_cut_before
    }
}
