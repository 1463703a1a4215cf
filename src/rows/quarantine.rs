//! Holds a chunk back until nothing later in the input can change what becomes of its rows.
//!
//! There are three such things:
//!
//! - With an output for `rejects`, a damaged file gives no row at all. So its chunks wait until it has ended.
//! - The lines of `order[total='0']` may be read a chunk before the `<total>` that decides on their order.
//!   So they wait until that order has ended.
//! - The values of a group without rows are unread only in a document that has some. So they wait for a row.
//!
//! In a run with none of these, each chunk leaves at once.

use std::mem;

use foldhash::HashSet;

use super::{Chunk, MAIN, PerTable, TableId, Tables, required, spool::Spool};
use crate::Result;

pub struct Quarantine<'a> {
    tables: &'a Tables,
    may_reject: bool,
    /// The root tables in or below which a row may fail its filters and take child rows or unread values with it.
    filtered_roots: Vec<TableId>,
    waiting: Spool<ChunkEnd>,
    /// All documents before this one have ended.
    ended_documents: usize,
    /// How many rows of each table have ended.
    ended_rows: PerTable<u64>,
    /// Whether the latest document has had a main row.
    document_has_rows: bool,
    outcomes: Outcomes,
}

/// How far the input had come when a chunk ended.
struct ChunkEnd {
    /// How many documents had begun.
    documents: usize,
    ended_rows: PerTable<u64>,
    waits_for_a_row: bool,
}

/// What became of the documents and rows that were open at the end of a chunk.
///
/// A row is given by its table and by how many rows of that table came before it.
#[derive(Default)]
pub struct Outcomes {
    /// It is empty unless damaged documents are rejected.
    pub damaged: HashSet<usize>,
    /// It is empty unless faulty rows are rejected.
    pub faulty: HashSet<(TableId, u64)>,
    /// Each with a required column in which it has no value of its own. It is empty unless faulty rows are rejected.
    pub without_value: HashSet<((TableId, u64), usize)>,
    pub filtered_out: HashSet<(TableId, u64)>,
    /// The documents that have ended without a main row.
    pub empty: HashSet<usize>,
}

impl<'a> Quarantine<'a> {
    pub fn new(tables: &'a Tables, may_reject: bool) -> Quarantine<'a> {
        let filtered_parents = tables.ids().filter(|&table| tables.filters_contents(table));
        Quarantine {
            tables,
            may_reject,
            filtered_roots: filtered_parents.map(|table| tables.root_of(table)).collect(),
            waiting: Spool::default(),
            ended_documents: 0,
            ended_rows: tables.map(|_| 0),
            document_has_rows: false,
            outcomes: Outcomes::default(),
        }
    }

    pub fn push(&mut self, chunk: Chunk) -> Result<()> {
        self.note_rows(&chunk);
        self.note_documents(&chunk);
        let documents = chunk.spans.last().map_or(0, |span| span.document + 1);
        let waits_for_a_row = !self.document_has_rows && chunk.unread.list.iter().any(|value| value.origin.lacks_a_row);
        self.waiting.push(chunk, ChunkEnd { documents, ended_rows: self.ended_rows.clone(), waits_for_a_row })
    }

    /// The next chunk, if [`Quarantine::outcomes`] has all that bears on it.
    pub fn pop(&mut self) -> Result<Option<Chunk>> {
        let is_ready = |end: &ChunkEnd| {
            let document_has_ended = end.documents <= self.ended_documents;
            // Once another root row has ended, so has every row that was open inside it.
            let open_row_has_ended = |&root: &TableId| end.ended_rows[root] < self.ended_rows[root];
            let lacks_a_row = end.waits_for_a_row && !self.document_has_rows;
            document_has_ended
                || (!self.may_reject && !lacks_a_row && self.filtered_roots.iter().all(open_row_has_ended))
        };
        Ok(self.waiting.pop_if(is_ready)?.map(|(chunk, _)| chunk))
    }

    pub fn outcomes(&self) -> &Outcomes {
        &self.outcomes
    }

    /// Only the first row of each table can have been open at the end of an earlier chunk.
    fn note_rows(&mut self, chunk: &Chunk) {
        for (id, table) in self.tables.iter() {
            let rows = &chunk.tables[id];
            let first_row = (id, self.ended_rows[id]);
            if self.may_reject && rows.faults.iter().any(|fault| fault.row == 0) {
                self.outcomes.faulty.insert(first_row);
            }
            if self.may_reject && rows.count > 0 {
                let columns = required::empty_columns(table, rows, 0);
                self.outcomes.without_value.extend(columns.map(|column| (first_row, column)));
            }
            if self.tables.filters_contents(id) && rows.count > 0 && !rows.passes_filters(table, 0) {
                self.outcomes.filtered_out.insert(first_row);
            }
            self.ended_rows[id] += rows.count as u64;
        }
    }

    fn note_documents(&mut self, chunk: &Chunk) {
        let mut rows_before = 0;
        for span in &chunk.spans {
            self.document_has_rows |= span.row_ends[MAIN] > rows_before;
            rows_before = span.row_ends[MAIN];
            let Some(end) = &span.end else { continue };
            if !mem::take(&mut self.document_has_rows) {
                self.outcomes.empty.insert(span.document);
            }
            self.ended_documents = span.document + 1;
            if self.may_reject && end.is_err() {
                self.outcomes.damaged.insert(span.document);
            }
        }
    }
}
