//! Gives a chunk the texts of the rows that were open at its end, if it may have to reject a child row of theirs.
//!
//! ```text
//! <order> <line n="?"/>  |  <id>A</id> </order>
//! ```
//!
//! The rejected line is to name order A, which ends a chunk later. So the line's chunk waits here for that one.

use std::collections::BTreeMap;

use arrow_array::{ArrayRef, cast::AsArray};

use super::{Chunk, PerTable, Table, TableId, TableRows, Tables, required, spool::Spool};
use crate::{Result, batch::copies};

/// A row, by its table and by how many rows of that table came before it.
type RowNumber = (TableId, u64);

pub struct OpenParents<'a> {
    tables: &'a Tables,
    may_reject: bool,
    waiting: Spool<Wanted>,
    /// All documents before this one have ended.
    ended_documents: usize,
    ended_rows: PerTable<u64>,
    /// The rows that chunks wait for.
    parents: BTreeMap<RowNumber, Parent>,
}

/// What a chunk waits for.
struct Wanted {
    rows: Vec<RowNumber>,
    /// How many documents had begun. A row in one that has ended with damage never ends.
    documents: usize,
}

#[derive(Default)]
struct Parent {
    /// Its fields, once it has ended.
    texts: Option<Vec<Option<String>>>,
    waiting_chunks: usize,
}

impl<'a> OpenParents<'a> {
    pub fn new(tables: &'a Tables, may_reject: bool) -> OpenParents<'a> {
        OpenParents {
            tables,
            may_reject,
            waiting: Spool::default(),
            ended_documents: 0,
            ended_rows: tables.map(|_| 0),
            parents: BTreeMap::new(),
        }
    }

    pub fn push(&mut self, chunk: Chunk) -> Result<()> {
        for (id, rows) in chunk.tables.iter_enumerated().filter(|(_, rows)| rows.count > 0) {
            if let Some(parent) = self.parents.get_mut(&(id, self.ended_rows[id])) {
                parent.texts = Some(rows.texts.iter().map(first_text).collect::<Result<_>>()?);
            }
            self.ended_rows[id] += rows.count as u64;
        }
        if let Some(span) = chunk.spans.iter().rfind(|span| span.end.is_some()) {
            self.ended_documents = span.document + 1;
        }
        let rows = if self.may_reject { self.wanted_rows(&chunk) } else { Vec::new() };
        for &row in &rows {
            self.parents.entry(row).or_default().waiting_chunks += 1;
        }
        let documents = chunk.spans.last().map_or(0, |span| span.document + 1);
        self.waiting.push(chunk, Wanted { rows, documents })
    }

    /// The next chunk, if the rows that it waits for have ended.
    pub fn pop(&mut self) -> Result<Option<Chunk>> {
        let is_ready = |wanted: &Wanted| {
            wanted.documents <= self.ended_documents || wanted.rows.iter().all(|row| self.parents[row].texts.is_some())
        };
        let Some((mut chunk, wanted)) = self.waiting.pop_if(is_ready)? else { return Ok(None) };
        for row @ (table, _) in wanted.rows {
            let parent = self.parents.get_mut(&row).expect("a parent stays while a chunk waits for it");
            chunk.tables[table].open_texts = parent.texts.clone().unwrap_or_default();
            parent.waiting_chunks -= 1;
            if parent.waiting_chunks == 0 {
                self.parents.remove(&row);
            }
        }
        Ok(Some(chunk))
    }

    /// The open rows in which a row of this chunk stands that may be rejected.
    fn wanted_rows(&self, chunk: &Chunk) -> Vec<RowNumber> {
        let mut wanted = Vec::new();
        for (id, table) in self.tables.iter().filter(|(_, table)| table.parent.is_some()) {
            // If any such row stands in an open one, the last does.
            let Some(row) = last_doubtful_row(table, &chunk.tables[id]) else { continue };
            let lineage = self.tables.lineage(id, row, |table| &chunk.tables[table]);
            let open = lineage.filter(|it| it.row == chunk.tables[it.table].count);
            wanted.extend(open.map(|it| (it.table, self.ended_rows[it.table])));
        }
        wanted.sort_unstable();
        wanted.dedup();
        wanted
    }
}

/// The last row that has a fault, or may get one for a required field.
fn last_doubtful_row(table: &Table, rows: &TableRows) -> Option<usize> {
    let last_faulty = rows.faults.iter().map(|fault| fault.row).max();
    if table.required_columns().next().is_none() {
        return last_faulty;
    }
    last_faulty.max((0..rows.count).rfind(|&row| required::empty_columns(table, rows, row).next().is_some()))
}

fn first_text(texts: &ArrayRef) -> Result<Option<String>> {
    let cell = copies::expand(&texts.slice(0, 1))?;
    Ok(cell.as_string::<i32>().iter().flatten().next().map(String::from))
}
