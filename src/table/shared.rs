//! The values that rows share with their siblings, since they stand in an ancestor.

use std::{
    mem,
    ops::{Index, IndexMut},
};

use super::layout::Column;
use crate::{
    Error,
    error::Place,
    step::Many,
    value::{Match, Matches},
};

/// A cell with more bytes than this gives its memory back.
const SMALL: usize = 256;

/// What one field has matched from one ancestor.
#[derive(Default)]
pub struct Cell {
    pub matches: Matches,
    /// Whether the value can no longer change.
    pub is_settled: bool,
    pub is_used: bool,
    /// How many need it: its element while that is open, and each run of rows.
    holders: u32,
}

/// Cells by number. There is one for each field of each group of rows, so they are used again.
#[derive(Default)]
pub struct SharedCells {
    cells: Vec<Cell>,
    free: Vec<usize>,
}

impl SharedCells {
    /// An empty cell with one holder.
    pub fn open(&mut self) -> usize {
        let cell = self.free.pop().unwrap_or_else(|| {
            self.cells.push(Cell::default());
            self.cells.len() - 1
        });
        self.hold(cell)
    }

    pub fn hold(&mut self, cell: usize) -> usize {
        self[cell].holders += 1;
        cell
    }

    pub fn release(&mut self, number: usize) {
        let cell = &mut self[number];
        cell.holders -= 1;
        if cell.holders == 0 {
            let mut matches = Some(mem::take(&mut cell.matches)).filter(|old| old.size() <= SMALL).unwrap_or_default();
            matches.clear();
            *cell = Cell { matches, ..Cell::default() };
            self.free.push(number);
        }
    }
}

impl Index<usize> for SharedCells {
    type Output = Cell;

    fn index(&self, cell: usize) -> &Cell {
        &self.cells[cell]
    }
}

impl IndexMut<usize> for SharedCells {
    fn index_mut(&mut self, cell: usize) -> &mut Cell {
        &mut self.cells[cell]
    }
}

impl Cell {
    /// Adds a match, keeping only what `many` needs. Gives an error that comes too late for its rows.
    pub fn add(&mut self, column: &Column, (one, text): (Match, &str), rejects: bool) -> Option<Error> {
        let count = self.matches.list().len();
        match column.field.many {
            Many::First if count > 0 => return None,
            Many::Error if count > 1 => return None,
            Many::Error if self.is_settled && self.is_used => {
                let mut both = self.matches.clone();
                both.push_like(one, text, 0);
                return column.convert(both, 1, false, Place::unpack).errors.pop().map(|(_, error)| error);
            }
            Many::First => self.is_settled = true,
            Many::Error => self.is_settled = !rejects,
            Many::Last => self.matches.clear(),
            Many::List | Many::Join(_) if self.matches.is_full() => return Some(super::too_many()),
            Many::List | Many::Join(_) => {}
        }
        self.matches.push_like(one, text, 0);
        None
    }
}
