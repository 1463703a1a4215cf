//! Holds the cells of one table's late columns, from when they are worked out until their turn has come.
//!
//! A row that ends gets a *ticket*. Its cells are worked out when all that they need has been read, and rows that
//! nest are not given in the order in which they end. So the cells are filed by ticket, and handed over by row.

use std::{collections::VecDeque, mem, ops::Range};

use super::slots::pack_places;
use crate::{
    rows::{ColumnId, LateTexts, Scope, Table, TableId},
    value::Matches,
    xml::LineIndex,
};

pub struct LateCells {
    /// The indices of the late columns.
    pub columns: Vec<usize>,
    /// By ticket: its matches, as indices into `cells`, once they are known.
    filed: Vec<Option<Range<u32>>>,
    /// Each match has its index in `columns` in the place of a row.
    cells: Matches,
    /// The tickets of the rows that have been given, as far as their cells are not in `ready`.
    queue: VecDeque<u32>,
    /// How many tickets are done with.
    done: usize,
    /// One for each of `columns`.
    ready: Vec<Matches>,
    ready_rows: usize,
}

impl LateCells {
    pub fn new(table: &Table) -> LateCells {
        let columns =
            Vec::from_iter((0..table.columns.len()).filter(|&index| table.columns[index].scope == Scope::Late));
        let ready = vec![Matches::default(); columns.len()];
        let cells = Matches::default();
        LateCells { columns, filed: Vec::new(), cells, queue: VecDeque::new(), done: 0, ready, ready_rows: 0 }
    }

    pub fn new_ticket(&mut self) -> u32 {
        self.filed.push(None);
        self.filed.len() as u32 - 1
    }

    /// The row with this ticket is the table's next.
    pub fn add_row(&mut self, ticket: u32) {
        self.queue.push_back(ticket);
        self.move_on();
    }

    /// Files the matches of the column with this index in `columns`. A ticket must get them all, in order.
    pub fn file(&mut self, ticket: u32, column: usize, matches: &Matches) {
        let start = self.filed[ticket as usize].as_ref().map_or(self.cells.list().len() as u32, |cells| cells.start);
        self.cells.append(matches, column);
        self.filed[ticket as usize] = Some(start..self.cells.list().len() as u32);
        if column + 1 == self.columns.len() {
            self.move_on();
        }
    }

    fn move_on(&mut self) {
        while let Some(cells) = self.queue.front().and_then(|&ticket| self.filed[ticket as usize].clone()) {
            for index in cells.start as usize..cells.end as usize {
                let found = self.cells.list()[index];
                self.ready[found.row()].push_like(found, self.cells.get(index), self.ready_rows);
            }
            self.queue.pop_front();
            self.ready_rows += 1;
            self.done += 1;
        }
        if self.done == self.filed.len() {
            self.drop_unfinished();
        }
    }

    /// After damage: the rows that have been given get nulls, and the other tickets are void.
    pub fn drop_unfinished(&mut self) {
        self.ready_rows += self.queue.len();
        self.queue.clear();
        self.filed.clear();
        self.cells.clear();
        self.done = 0;
    }

    /// About how many bytes it holds.
    pub fn size(&self) -> usize {
        self.cells.size() + self.ready.iter().map(Matches::size).sum::<usize>()
    }

    /// Hands over the cells whose turn has come.
    pub fn take(&mut self, table: TableId, lines: &mut LineIndex) -> Vec<LateTexts> {
        pack_places(&mut self.cells, lines);
        let rows = mem::take(&mut self.ready_rows);
        let texts = |(&index, ready): (&usize, &mut Matches)| {
            pack_places(ready, lines);
            LateTexts { column: ColumnId { table, index }, rows, matches: mem::take(ready) }
        };
        self.columns.iter().zip(&mut self.ready).filter(|_| rows > 0).map(texts).collect()
    }
}
