//! Gives rows the values that depend on input after them, such as that of `//customer[@id = current()/@by]`.
//!
//! A reader hands over such a column apart from its rows, in their order, once it has read far enough.
//! Until then the chunks wait in a spool.

use std::collections::VecDeque;

use super::{Chunk, ColumnId, LateTexts, MAIN, PerTable, Scope, Tables, spool::Spool};
use crate::{Result, batch::Fault, error::Place, value::Matches};

pub struct LateFields<'a> {
    tables: &'a Tables,
    may_reject: bool,
    columns: Vec<LateColumn>,
    /// Each chunk with its number of rows in each table.
    waiting: Spool<PerTable<usize>>,
    /// After so many main rows of one document, the limit is sure to be reached.
    useful_rows: u64,
    /// At least so many main rows of the latest document have come.
    document_rows: u64,
}

/// The texts of one column that no row has taken yet.
struct LateColumn {
    id: ColumnId,
    texts: VecDeque<LateTexts>,
    /// For how many rows there are texts.
    rows: usize,
    /// How many rows and matches of the first of `texts` have been taken.
    rows_taken: usize,
    matches_taken: usize,
}

impl<'a> LateFields<'a> {
    pub fn new(tables: &'a Tables, may_reject: bool, useful_rows: u64) -> LateFields<'a> {
        let ids =
            tables.iter().flat_map(|(table, it)| (0..it.columns.len()).map(move |index| ColumnId { table, index }));
        let new_column = |id| LateColumn { id, texts: VecDeque::new(), rows: 0, rows_taken: 0, matches_taken: 0 };
        let columns = ids.filter(|&id| tables[id].scope == Scope::Late).map(new_column).collect();
        LateFields { tables, may_reject, columns, waiting: Spool::default(), useful_rows, document_rows: 0 }
    }

    pub fn add_texts(&mut self, all: Vec<LateTexts>) {
        for texts in all {
            let column = self.columns.iter_mut().find(|column| column.id == texts.column).expect("the column is late");
            column.rows += texts.rows;
            column.texts.push_back(texts);
        }
    }

    pub fn push(&mut self, chunk: Chunk) -> Result<()> {
        if chunk.spans.iter().any(|span| span.end.is_some()) {
            self.document_rows = 0;
        } else if self.document_rows > self.useful_rows && !self.waiting.is_empty() {
            // A preview may have to read a whole file to look one value up. It need not keep the other rows.
            return Ok(());
        } else {
            self.document_rows += chunk.tables[MAIN].count as u64;
        }
        let counts = chunk.tables.iter().map(|rows| rows.count).collect();
        self.waiting.push(chunk, counts)
    }

    /// The next chunk, if all its cells have come.
    pub fn pop(&mut self) -> Result<Option<Chunk>> {
        let is_ready = |counts: &PerTable<usize>| self.columns.iter().all(|it| it.rows >= counts[it.id.table]);
        let Some((mut chunk, _)) = self.waiting.pop_if(is_ready)? else { return Ok(None) };
        for column in &mut self.columns {
            let ColumnId { table, index } = column.id;
            let rows = &mut chunk.tables[table];
            let converted =
                self.tables[column.id].convert(column.take(rows.count), rows.count, self.may_reject, Place::unpack);
            rows.columns[index] = converted.cells;
            if let (Some(old), Some(new)) = (rows.texts.get_mut(index), converted.texts) {
                *old = new;
            }
            rows.faults.extend(converted.errors.into_iter().map(|(row, error)| Fault { row, column: index, error }));
        }
        Ok(Some(chunk))
    }
}

impl LateColumn {
    /// The matches of the next so many rows.
    fn take(&mut self, count: usize) -> Matches {
        let mut taken = Matches::default();
        let mut done = 0;
        while done < count {
            let LateTexts { rows, matches, .. } = &self.texts[0];
            let end = (*rows).min(self.rows_taken + count - done);
            while let Some(&found) = matches.list().get(self.matches_taken).filter(|found| found.row() < end) {
                taken.push_like(found, matches.get(self.matches_taken), done + found.row() - self.rows_taken);
                self.matches_taken += 1;
            }
            done += end - self.rows_taken;
            self.rows_taken = end;
            if end == *rows {
                self.texts.pop_front();
                self.rows_taken = 0;
                self.matches_taken = 0;
            }
        }
        self.rows -= count;
        taken
    }
}
