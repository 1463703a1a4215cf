//! Holds rows back until their fate is known: a damaged file gives none, and a child row goes with its parent.

use foldhash::HashSet;

use super::{layout::Table, part::Part, spool::Spool};
use crate::Result;

pub struct Hold<'p> {
    tables: &'p [Table],
    /// Whether rows may be rejected. They then wait until their file has proved whole.
    rejects: bool,
    /// Whether child rows must wait to learn if their parent passes its guards.
    guards_parents: bool,
    /// Each part with its last document, and the number of main rows up to its end.
    waiting: Spool<(usize, u64)>,
    /// All documents before this one have ended.
    ended: usize,
    /// How many rows each table has had.
    rows: Vec<u64>,
    pub hindsight: Hindsight,
}

/// What later parts have shown about earlier ones. A row is given by its table and its number from 0.
#[derive(Default)]
pub struct Hindsight {
    pub damaged: HashSet<usize>,
    /// The rows with a fault that an earlier part may have children of.
    pub faulty: HashSet<(usize, u64)>,
    /// The same for the rows that fail their guards.
    pub unwanted: HashSet<(usize, u64)>,
}

impl<'p> Hold<'p> {
    pub fn new(tables: &'p [Table], rejects: bool) -> Hold<'p> {
        Hold {
            tables,
            rejects,
            guards_parents: tables.iter().any(|table| table.has_children && table.is_guarded()),
            waiting: Spool::default(),
            ended: 0,
            rows: vec![0; tables.len()],
            hindsight: Hindsight::default(),
        }
    }

    pub fn push(&mut self, part: Part) -> Result<()> {
        for (index, (table, rows)) in self.tables.iter().zip(&part.tables).enumerate() {
            if self.rejects && rows.faults.iter().any(|fault| fault.row == 0) {
                self.hindsight.faulty.insert((index, self.rows[index]));
            }
            if table.has_children && rows.count > 0 && !rows.passes(table, 0) {
                self.hindsight.unwanted.insert((index, self.rows[index]));
            }
            self.rows[index] += rows.count as u64;
        }
        for stretch in &part.stretches {
            if let Some(end) = &stretch.end {
                self.ended = stretch.document + 1;
                self.hindsight.damaged.extend((self.rejects && end.is_err()).then_some(stretch.document));
            }
        }
        let last = part.stretches.last().map_or(0, |stretch| stretch.document);
        self.waiting.push(part, (last, self.rows[0]))
    }

    pub fn pop(&mut self) -> Result<Option<Part>> {
        // Whatever was open at a part's end is closed once another main row is complete.
        let is_ready = |&(last, rows): &(usize, u64)| {
            last < self.ended || !self.rejects && (!self.guards_parents || rows < self.rows[0])
        };
        Ok(self.waiting.pop_if(is_ready)?.map(|(part, _)| part))
    }
}
