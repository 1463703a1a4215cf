//! Holds rows back until their file has proved whole, since a damaged file gives none.

use foldhash::HashSet;

use super::{part::Part, spool::Spool};
use crate::Result;

#[derive(Default)]
pub struct Hold {
    /// Each part with its last document.
    waiting: Spool<usize>,
    /// All documents before this one have ended.
    ended: usize,
    /// How many rows each table has had.
    rows: Vec<u64>,
    pub hindsight: Hindsight,
}

/// What later parts have shown about earlier ones.
#[derive(Default)]
pub struct Hindsight {
    pub damaged: HashSet<usize>,
    /// The table and number (from 0) of each faulty row that an earlier part may have children of.
    pub faulty: HashSet<(usize, u64)>,
}

impl Hold {
    pub fn push(&mut self, part: Part) -> Result<()> {
        self.rows.resize(part.tables.len(), 0);
        for (table, rows) in part.tables.iter().enumerate() {
            if rows.faults.iter().any(|fault| fault.row == 0) {
                self.hindsight.faulty.insert((table, self.rows[table]));
            }
            self.rows[table] += rows.count as u64;
        }
        for stretch in &part.stretches {
            if let Some(end) = &stretch.end {
                self.ended = stretch.document + 1;
                self.hindsight.damaged.extend(end.is_err().then_some(stretch.document));
            }
        }
        let last = part.stretches.last().map_or(0, |stretch| stretch.document);
        self.waiting.push(part, last)
    }

    pub fn pop(&mut self) -> Result<Option<Part>> {
        Ok(self.waiting.pop_if(|&last| last < self.ended)?.map(|(part, _)| part))
    }
}
