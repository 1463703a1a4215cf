//! Carries out what `route` has planned: the listener that turns XML into rows.

use std::mem;

use super::{
    Tables,
    layout::Table,
    part::{Event, Part, Rows, Stretch},
    route::{Action, Reading, Routes},
    slots::{Slots, pin},
};
use crate::{
    Error, Result,
    error::{Place, quote},
    xml::{ChunkListener, CurrentTag, ElementKind, LineIndex, Listener, Tag, TextPiece},
    xpath::local_part,
};

/// What a run wants to know about rows besides their values.
#[derive(Clone, Copy, Default)]
pub struct Wants {
    pub places: bool,
    pub texts: bool,
    /// The table and column whose texts are to be replaced by their places.
    pub trace: Option<(usize, usize)>,
}

pub struct Collector<'p> {
    tables: &'p [Table],
    wants: Wants,
    routes: Routes<'p>,
    slots: Slots,
    /// Whether rows must be related to other rows or to their ancestors.
    relates: bool,
    /// How many rows of all tables this part has.
    completed: u32,
    /// The rows of this part, so far without their columns.
    rows: Vec<Rows>,
    stretches: Vec<Stretch>,
    document: Option<usize>,
    miscased: Option<(ElementKind, u64)>,
}

impl<'p> Collector<'p> {
    pub fn new(layout: &'p Tables, wants: Wants) -> Collector<'p> {
        let (tables, slots) = (&layout.tables[..], Slots::new(&layout.tables));
        Collector {
            tables,
            wants,
            routes: Routes::new(tables, &layout.rules, wants.places),
            relates: tables.len() > 1 || slots.logs(),
            slots,
            completed: 0,
            rows: tables.iter().map(|_| Rows::default()).collect(),
            stretches: Vec::new(),
            document: None,
            miscased: None,
        }
    }

    /// Notes a completed row for child tables and for fields outside the row.
    fn relate(&mut self, table: usize, depth: usize) {
        if self.tables.len() > 1 {
            let rows = &mut self.rows[table];
            rows.parents.extend(self.tables[table].parent.map(|parent| self.slots.rows[parent]));
            rows.ranks.push(self.completed);
            self.completed += 1;
        }
        if self.slots.logs() {
            match self.slots.log.last_mut() {
                Some(Event::Rows { table: t, depth: d, count }) if (*t, *d) == (table, depth) => *count += 1,
                _ => self.slots.log.push(Event::Rows { table, depth, count: 1 }),
            }
        }
    }

    /// The actions that most steps do not need.
    #[inline(never)]
    fn act_otherwise(&mut self, action: Action, tag: &CurrentTag) {
        let slots = &mut self.slots;
        match action {
            Action::Attribute { .. } | Action::Close(_) | Action::EndRow { .. } => self.on_tag(action, tag),
            Action::Gate(gate) => slots.decide(&self.routes.gates[gate as usize]),
            Action::StartRow(table) => self.rows[table as usize].places.push(tag.at()),
            Action::CloseIfAny(slot) => {
                if slots.get(slot).has_text() {
                    slots.close(slot, tag);
                }
            }
            Action::Nil { index, slot } => {
                slots.get(slot).is_nil = matches!(tag.attribute(index as usize).text().trim(), "true" | "1");
            }
            Action::Name { slot, local } => {
                let name = if local { local_part(tag.name()) } else { tag.name() };
                slots.get(slot).matches.extend(name);
                slots.close(slot, tag);
            }
            Action::Mark(slot) => slots.get(slot).mark(tag),
            Action::OpenMarkup(slot) => slots.get(slot).open_markup(tag),
            Action::CloseMarkup(slot) => {
                slots.get(slot).read_markup(tag);
                slots.close(slot, tag);
            }
            Action::Move { from, to } => slots.shift(from, to),
            Action::Sort { from, to } => {
                slots.get(from).matches.sort_by_place(LineIndex::order);
                slots.shift(from, to);
            }
            Action::Reset { from, to } => slots.counters[from as usize..to as usize].fill(0),
            Action::Report(slot) => slots.report(slot),
            Action::Leave(depth) => slots.log.push(Event::Leave { depth: depth as usize }),
            Action::Miscased(context) => _ = self.miscased.get_or_insert((context, tag.at())),
        }
    }

    fn end_stretch(&mut self, document: usize, end: Option<Result<u64>>, places: &mut LineIndex) {
        let miscased = self.miscased.take().and_then(|(context, at)| {
            let (wanted, found) = self.routes.nodes[context as usize].miscased.as_ref()?;
            let error = Error::new(format!("the location has {} where the file has <{found}>", quote(wanted.name())));
            Some(error.remedy("Correct the letter case, or set `ignore_case`.").at(places.of_tag(at)))
        });
        let ends = self.slots.rows[..self.tables.len()].iter().map(|&rows| rows as usize).collect();
        self.stretches.push(Stretch { document, ends, miscased, end });
    }

    /// Adds a table's completed rows to `part`, converted. Its first field's slot is `first`.
    fn take_rows(&mut self, table: usize, first: usize, places: &mut LineIndex, part: &mut Part) {
        let count = self.slots.rows[table] as usize;
        let mut rows = Rows { count, ..mem::take(&mut self.rows[table]) };
        for at in rows.places.iter_mut().filter(|at| !Place::is_packed(**at)) {
            *at = Place::pack(places.of_tag(*at));
        }
        self.rows[table].places.extend(rows.places.drain(count.min(rows.places.len())..));
        for (index, column) in self.tables[table].columns.iter().enumerate() {
            let store = &mut self.slots.stores[first + index];
            let mut matches = store.matches.take_rows(if column.is_outer() { 1 } else { count });
            let matched = !matches.list().is_empty();
            if self.wants.trace == Some((table, index)) {
                matches = super::excerpt::trace(&matches, places);
            }
            if column.is_outer() {
                pin(&mut matches, places);
                part.found.push(((table, index), mem::take(&mut matches)));
            }
            rows.push(column.convert(matches, count, self.wants.texts, |at| places.of(at)), matched);
        }
        part.tables.push(rows);
    }
}

impl Listener for Collector<'_> {
    type TagAction = Action;
    type TextAction = Reading;

    fn plan_start(&mut self, parent: ElementKind, tag: &Tag, actions: &mut Vec<Action>) -> Result<ElementKind> {
        let context = self.routes.start(parent, tag, actions)?;
        self.slots.grow(&self.routes.slots, self.routes.counters);
        Ok(context)
    }

    fn plan_end(&mut self, element: ElementKind, actions: &mut Vec<Action>) {
        self.routes.end(element, actions);
    }

    fn plan_text(&mut self, element: ElementKind) -> Option<Reading> {
        self.routes.reading(element)
    }

    fn wants_blanks(&self, element: ElementKind) -> bool {
        self.routes.reading(element).is_some()
    }

    #[inline(always)]
    fn on_tag(&mut self, action: Action, tag: &CurrentTag) {
        match action {
            Action::Close(slot) => self.slots.close(slot, tag),
            Action::Attribute { index, slot } => self.slots.push(slot, &tag.attribute(index as usize)),
            Action::EndRow { table, depth } => {
                if self.relates {
                    self.relate(table as usize, depth as usize);
                }
                self.slots.rows[table as usize] += 1;
            }
            // A copy, so that the tag need not be put in memory for the actions above.
            _ => self.act_otherwise(action, &tag.clone()),
        }
    }

    #[inline(always)]
    fn on_text(&mut self, reading: Reading, piece: TextPiece) {
        match reading {
            Reading::Into(slot) => self.slots.get(slot).read(&piece),
            Reading::AllOf(element) => {
                for &slot in &self.routes.nodes[element as usize].reading {
                    self.slots.get(slot).read(&piece);
                }
            }
        }
    }
}

impl ChunkListener for Collector<'_> {
    type Chunk = Part;

    fn begin(&mut self, document: usize, _: &[ElementKind]) {
        self.document = Some(document);
    }

    fn end(&mut self, outcome: Result<u64>, places: &mut LineIndex) {
        if outcome.is_err() {
            self.slots.abandon();
            for (rows, &count) in self.rows.iter_mut().zip(&self.slots.rows) {
                rows.places.truncate(count as usize);
            }
        }
        if let Some(document) = self.document.take() {
            self.end_stretch(document, Some(outcome), places);
        }
    }

    fn check(&self, places: &LineIndex) -> Result<()> {
        self.slots.check(places)
    }

    fn take(&mut self, places: &mut LineIndex) -> Part {
        if let Some(document) = self.document {
            self.end_stretch(document, None, places);
        }
        let (stretches, log) = (mem::take(&mut self.stretches), mem::take(&mut self.slots.log));
        let (mut part, mut first) =
            (Part { stretches, log, sights: mem::take(&mut self.routes.sights), ..Part::default() }, 0);
        for table in 0..self.tables.len() {
            self.take_rows(table, first, places, &mut part);
            first += self.tables[table].columns.len();
        }
        self.slots.turn(places);
        self.completed = 0;
        part
    }

    fn may_cut_before(&self, element: ElementKind) -> bool {
        self.routes.nodes[element as usize].may_cut_before
    }
}
