//! Gives rows the values that stand outside them, before or after.
//!
//! Readers only log what they see outside the rows, so any thread can read any block. Here the logs
//! are replayed in order. A part whose rows need a value that is yet to come waits in the spool.

use std::{iter, mem, ops::Range, slice};

use arrow_array::{ArrayRef, UInt32Array};
use arrow_select::{concat::concat, take::take};

use super::{
    layout::Table,
    part::{Event, Part, Rows},
    shared::SharedCells,
    spool::Spool,
};
use crate::{Result, batch::Fault, error::Place, value::Matches, xpath::Start};

/// Rows that share a cell.
struct Run {
    cell: usize,
    rows: Range<usize>,
}

/// A run whose cell was not settled when its part ended, with its table and column.
type Hole = ((usize, usize), Run);

pub struct Outer<'p> {
    tables: &'p [Table],
    /// Whether rows may be rejected. They then wait for a second match that would make them so.
    rejects: bool,
    /// For each depth, the cells of the open element there, by their index in `Part::found`.
    open: Vec<Vec<Option<usize>>>,
    cells: SharedCells,
    /// The cell of rows that have no ancestor so far up.
    nothing: usize,
    waiting: Spool<Vec<Hole>>,
    /// The most rows of one file that are of any use, and how many wait behind the first part.
    enough: u64,
    behind: u64,
}

impl<'p> Outer<'p> {
    pub fn new(tables: &'p [Table], rejects: bool, enough: u64) -> Outer<'p> {
        let mut cells = SharedCells::default();
        let nothing = cells.open();
        cells[nothing].is_settled = true;
        Outer { tables, rejects, open: Vec::new(), cells, nothing, waiting: Spool::default(), enough, behind: 0 }
    }

    pub fn push(&mut self, mut part: Part) -> Result<()> {
        let holes = if part.found.is_empty() { Vec::new() } else { self.replay(&mut part)? };
        if self.waiting.is_empty() {
            self.behind = 0;
        } else if self.behind >= self.enough && part.stretches.iter().all(|stretch| stretch.end.is_none()) {
            // The limit will be reached before these rows, so only the value is still looked for.
            holes.into_iter().for_each(|(_, run)| self.cells.release(run.cell));
            return Ok(());
        } else {
            self.behind += part.tables[0].count as u64;
        }
        self.waiting.push(part, holes)
    }

    /// The next part that has all its values.
    pub fn pop(&mut self) -> Result<Option<Part>> {
        let is_ready = |holes: &Vec<Hole>| holes.iter().all(|(_, run)| self.cells[run.cell].is_settled);
        let Some((mut part, holes)) = self.waiting.pop_if(is_ready)? else { return Ok(None) };
        for ((table, column), run) in holes {
            self.fill(&mut part.tables[table], (table, column), slice::from_ref(&run))?;
            self.cells.release(run.cell);
        }
        self.behind = 0;
        Ok(Some(part))
    }

    fn replay(&mut self, part: &mut Part) -> Result<Vec<Hole>> {
        let (found, tables) = (mem::take(&mut part.found), self.tables);
        let column = |source: usize| &tables[found[source].0.0].columns[found[source].0.1];
        let mut texts: Vec<_> = found.iter().map(|(_, matches)| matches.iter()).collect();
        let mut runs: Vec<Vec<Run>> = found.iter().map(|_| Vec::new()).collect();
        let mut rank = 0;
        for event in mem::take(&mut part.log) {
            match event {
                Event::Rows { table, depth, count } => {
                    rank += count;
                    for (source, runs) in runs.iter_mut().enumerate().filter(|(source, _)| found[*source].0.0 == table)
                    {
                        let position = &column(source).position;
                        let anchor =
                            if let Start::Up(levels) = position.start { depth.checked_sub(levels) } else { Some(0) };
                        let cell = anchor.map_or(self.nothing, |depth| self.cell(depth, source));
                        self.cells[cell].is_used = true;
                        self.cells[cell].is_settled |= position.is_in_tag();
                        let start = runs.last().map_or(0, |run| run.rows.end);
                        match runs.last_mut().filter(|run| run.cell == cell) {
                            Some(run) => run.rows.end += count,
                            None => runs.push(Run { cell: self.cells.hold(cell), rows: start..start + count }),
                        }
                    }
                }
                Event::Found { source, depth } => {
                    let cell = self.cell(depth, source);
                    let add = |text| self.cells[cell].add(column(source), text, self.rejects);
                    if let Some(error) = texts[source].next().and_then(add) {
                        part.stop.get_or_insert((rank, error));
                    }
                }
                Event::Leave { depth } => {
                    for cell in self.open.iter_mut().skip(depth).flatten().filter_map(Option::take) {
                        self.cells[cell].is_settled = true;
                        self.cells.release(cell);
                    }
                }
            }
        }
        let mut holes = Vec::new();
        for (&(place, _), runs) in found.iter().zip(runs) {
            self.fill(&mut part.tables[place.0], place, &runs)?;
            for run in runs {
                if self.cells[run.cell].is_settled { self.cells.release(run.cell) } else { holes.push((place, run)) }
            }
        }
        holes.shrink_to_fit();
        Ok(holes)
    }

    fn cell(&mut self, depth: usize, source: usize) -> usize {
        if self.open.get(depth).is_none_or(|open| source >= open.len()) {
            self.open.resize(self.open.len().max(depth + 1), Vec::new());
            self.open[depth].resize(source + 1, None);
        }
        *self.open[depth][source].get_or_insert_with(|| self.cells.open())
    }

    /// Converts the settled cells of adjoining runs, each once, and puts them in their rows.
    fn fill(&self, rows: &mut Rows, (table, column): (usize, usize), runs: &[Run]) -> Result<()> {
        let (Some(first), Some(last)) = (runs.first(), runs.last()) else { return Ok(()) };
        let (mut matches, mut indices) = (Matches::default(), Vec::with_capacity(last.rows.end - first.rows.start));
        for (index, run) in runs.iter().enumerate() {
            indices.extend(iter::repeat_n(index as u32, run.rows.len()));
            let cell = &self.cells[run.cell];
            if cell.is_settled {
                matches.append(&cell.matches, index);
            }
        }
        let converted = self.tables[table].columns[column].convert(matches, runs.len(), self.rejects, Place::unpack);
        let indices = UInt32Array::from(indices);
        let splice = |old: &mut ArrayRef, cells: &ArrayRef| -> Result<()> {
            let (new, end) = (take(cells, &indices, None)?, last.rows.end);
            let is_whole = new.len() == old.len();
            *old = if is_whole {
                new
            } else {
                concat(&[&old.slice(0, first.rows.start), &new, &old.slice(end, old.len() - end)])?
            };
            Ok(())
        };
        splice(&mut rows.columns[column], &converted.column)?;
        rows.texts.get_mut(column).zip(converted.text).map_or(Ok(()), |(texts, text)| splice(texts, &text))?;
        for (run, error) in converted.errors {
            rows.faults.extend(runs[run].rows.clone().map(|row| Fault { row, column, error: error.clone() }));
        }
        Ok(())
    }
}
