//! Holds the rows that stand inside another row of their table, until that one has ended.
//!
//! Rows are given in the order in which they start, but a row is whole only when it ends. For `//part`:
//!
//! ```text
//! <part id="car">            the outermost: its matches go straight to the columns' slots
//!   <part id="axle">         an inner row: its matches go to slots for the first level
//!     <part id="bolt"/>      and these to slots for the second, and from there to here
//!   </part>                  "axle" comes here too
//! </part>                    "car" ends, and then "axle" and "bolt" are released
//! ```
//!
//! The child rows of an inner row wait with it. The rows of a table on a tree pass through here too.

use std::ops::Range;

use super::{paths::TablePaths, slots::pack_places};
use crate::{
    error::Place,
    rows::{PerTable, TableId, Tables},
    value::{Match, Matches},
    xml::LineIndex,
};

/// The index of a waiting row.
pub type RowKey = u32;
/// Which of the planner's sets of slots for an inner row is meant.
pub type RowSlotsId = u32;

#[derive(Clone)]
pub struct InnerRow {
    pub table: TableId,
    /// It has none if its parent does not wait.
    pub parent: Option<RowKey>,
    /// See [`TablePaths::place_of_row`].
    pub place: u64,
    /// Its matches, as indices into [`InnerRows::cells`].
    cells: Range<u32>,
    /// The rows before this key have started before its end.
    pub end: RowKey,
    /// For its late cells.
    pub ticket: Option<u32>,
    pub passes_filters: bool,
}

pub struct InnerRows {
    /// In the order in which they start.
    rows: Vec<InnerRow>,
    /// Each match has its column in the place of a row.
    cells: Matches,
    /// The row that each set of slots is being used for.
    open: Vec<RowKey>,
    /// The rows that have no waiting parent.
    outermost: PerTable<Vec<RowKey>>,
    /// How many rows have not been released.
    waiting: usize,
    /// How many rows have a packed place.
    placed: usize,
}

impl InnerRows {
    pub fn new(tables: &Tables) -> InnerRows {
        let outermost = tables.map(|_| Vec::new());
        InnerRows { rows: Vec::new(), cells: Matches::default(), open: Vec::new(), outermost, waiting: 0, placed: 0 }
    }

    pub fn start(&mut self, table: TableId, parent: Option<RowKey>, place: u64) -> RowKey {
        let key = self.rows.len() as RowKey;
        self.rows.push(InnerRow { table, parent, place, cells: 0..0, end: key, ticket: None, passes_filters: true });
        if parent.is_none() {
            self.outermost[table].push(key);
        }
        self.waiting += 1;
        key
    }

    pub fn use_slots(&mut self, slots: RowSlotsId, key: RowKey) {
        if self.open.len() <= slots as usize {
            self.open.resize(slots as usize + 1, 0);
        }
        self.open[slots as usize] = key;
    }

    pub fn row_in(&self, slots: RowSlotsId) -> RowKey {
        self.open[slots as usize]
    }

    pub fn get(&mut self, key: RowKey) -> &mut InnerRow {
        &mut self.rows[key as usize]
    }

    /// Adds the matches of a column. Those of one row must be added one after the other.
    #[inline]
    pub fn add_cell(&mut self, key: RowKey, column: usize, matches: &Matches) {
        let start = self.cells.list().len() as u32;
        self.cells.append(matches, column);
        let cells = &mut self.rows[key as usize].cells;
        *cells = if cells.start == cells.end { start } else { cells.start }..self.cells.list().len() as u32;
    }

    pub fn end(&mut self, key: RowKey) {
        self.rows[key as usize].end = self.rows.len() as RowKey;
    }

    /// Drops a row that has no cells, if no other has started inside it. Tells whether it has.
    pub fn drop_if_last(&mut self, key: RowKey) -> bool {
        let count = self.rows.len();
        let Some(row) = self.rows.pop_if(|_| key as usize + 1 == count) else { return false };
        if row.parent.is_none() {
            self.outermost[row.table].pop();
        }
        self.placed = self.placed.min(self.rows.len());
        self.waiting -= 1;
        true
    }

    #[inline]
    pub fn has_any(&self, table: TableId) -> bool {
        !self.outermost[table].is_empty()
    }

    /// Takes the keys of a table's rows that have no waiting parent.
    pub fn take_outermost(&mut self, table: TableId) -> Vec<RowKey> {
        std::mem::take(&mut self.outermost[table])
    }

    pub fn children(&self, key: RowKey, table: TableId) -> Vec<RowKey> {
        let is_child = |row: &InnerRow| row.parent == Some(key) && row.table == table;
        (key..self.rows[key as usize].end).filter(|&other| is_child(&self.rows[other as usize])).collect()
    }

    /// Each match of a row, which has its column in the place of a row.
    pub fn cells(&self, key: RowKey) -> impl Iterator<Item = (Match, &str)> {
        let indices = self.rows[key as usize].cells.clone();
        indices.map(|index| (self.cells.list()[index as usize], self.cells.get(index as usize)))
    }

    /// Counts a row as released, and tells whether it was the last that waited. Then all keys are free again.
    pub fn release(&mut self) -> bool {
        self.waiting -= 1;
        if self.waiting == 0 {
            self.clear();
        }
        self.waiting == 0
    }

    pub fn clear(&mut self) {
        self.rows.clear();
        self.cells.clear();
        self.outermost.iter_mut().for_each(Vec::clear);
        self.waiting = 0;
        self.placed = 0;
    }

    /// About how many bytes it holds.
    pub fn size(&self) -> usize {
        size_of_val(&self.rows[..]) + self.cells.size()
    }

    /// Makes the places outlive the text.
    pub fn pin(&mut self, lines: &mut LineIndex, paths: &PerTable<TablePaths>) {
        pack_places(&mut self.cells, lines);
        for row in self.rows[self.placed..].iter_mut().filter(|row| !Place::is_packed(row.place)) {
            row.place = paths[row.table].place_of_row(row.place, lines);
        }
        self.placed = self.rows.len();
    }
}
