//! Takes each chunk through the stages that need the chunks in order.

use std::{collections::BTreeMap, mem};

use super::{
    Chunk, DocumentSpan, MAIN, NumberedChunk, RowCounts, TableId, TableRows, Tables, UnreadTally,
    ancestor_fields::AncestorFields, late_fields::LateFields, numbering::Numbering, open_parents::OpenParents,
    quarantine::Quarantine,
};
use crate::{Error, Result, error::Place, files::Source, parallel::Flow, step::Unread, value::Matches};

/// What becomes of a row with a faulty cell, and of a damaged document.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OnFault {
    Stop,
    Reject,
    /// The row goes on with its fault, for a preview. Damage ends the reading.
    Show,
}

/// How to assemble rows.
pub struct Assembly {
    pub on_fault: OnFault,
    /// The most main rows to keep, if that is fewer than the step says.
    pub limit: u64,
    /// Other root tables are read on after that limit, until all tables have had so many rows together.
    pub limit_of_all: u64,
    /// The documents that are known to be wrong, by their index. They count as damaged.
    pub invalid: BTreeMap<usize, Error>,
}

impl Assembly {
    pub fn new(on_fault: OnFault) -> Assembly {
        Assembly { on_fault, limit: u64::MAX, limit_of_all: u64::MAX, invalid: BTreeMap::new() }
    }
}

type Deliver<'a> = &'a mut (dyn FnMut(NumberedChunk) -> Result<Flow> + Send);

pub struct Assembler<'a> {
    files: &'a [Source],
    on_fault: OnFault,
    fails_on_unread: bool,
    pub unread: UnreadTally,
    invalid: BTreeMap<usize, Error>,
    ancestor_fields: AncestorFields<'a>,
    late_fields: LateFields<'a>,
    open_parents: OpenParents<'a>,
    quarantine: Quarantine<'a>,
    numbering: Numbering<'a>,
    deliver: Deliver<'a>,
}

impl<'a> Assembler<'a> {
    /// Errors get the names of `files`. There are none where the documents are the cells of a column.
    pub fn new(tables: &'a Tables, files: &'a [Source], assembly: Assembly, deliver: Deliver<'a>) -> Assembler<'a> {
        let Assembly { on_fault, limit, limit_of_all, invalid } = assembly;
        let limit = limit.min(tables.limit);
        let may_reject = on_fault == OnFault::Reject;
        // Only if every main row counts is it known beforehand after which one the limit is reached.
        let every_row_counts = !may_reject && !tables[MAIN].has_filters() && tables.roots().count() == 1;
        let useful_rows = if every_row_counts { limit.saturating_add(tables.skip) } else { u64::MAX };
        Assembler {
            files,
            on_fault,
            fails_on_unread: tables.unread == Unread::Fail,
            unread: UnreadTally::default(),
            invalid,
            ancestor_fields: AncestorFields::new(tables, may_reject, useful_rows),
            late_fields: LateFields::new(tables, may_reject, useful_rows),
            open_parents: OpenParents::new(tables, may_reject),
            quarantine: Quarantine::new(tables, may_reject),
            numbering: Numbering::new(tables, files, on_fault, limit, limit_of_all),
            deliver,
        }
    }

    /// Takes the next chunk, and delivers all that need wait no longer. Breaks once no more are wanted.
    ///
    /// The rows that stand before damage are delivered before it is returned as an error.
    pub fn push(&mut self, mut chunk: Chunk) -> Result<Flow> {
        for span in chunk.spans.iter_mut().filter(|span| span.end.is_some()) {
            if let Some(error) = self.invalid.remove(&span.document) {
                span.end = Some(Err(error));
            }
        }
        self.late_fields.add_texts(mem::take(&mut chunk.late_texts));
        self.ancestor_fields.push(chunk)?;
        while let Some(chunk) = self.next_to_number()? {
            if self.number_and_deliver(chunk)?.is_break() {
                return Ok(Flow::Break(()));
            }
        }
        Ok(Flow::Continue(()))
    }

    /// Moves chunks on from stage to stage until one leaves the last, or all must wait.
    fn next_to_number(&mut self) -> Result<Option<Chunk>> {
        loop {
            if let Some(chunk) = self.quarantine.pop()? {
                return Ok(Some(chunk));
            } else if let Some(chunk) = self.open_parents.pop()? {
                self.quarantine.push(chunk)?;
            } else if let Some(chunk) = self.late_fields.pop()? {
                self.open_parents.push(chunk)?;
            } else if let Some(chunk) = self.ancestor_fields.pop()? {
                self.late_fields.push(chunk)?;
            } else {
                return Ok(None);
            }
        }
    }

    fn number_and_deliver(&mut self, chunk: Chunk) -> Result<Flow> {
        let (numbered, error) = self.numbering.number(chunk, self.quarantine.outcomes())?;
        // The cells of a Parse are no files, and it reports their unread values itself.
        if !self.files.is_empty() {
            self.unread.add(&numbered.unread, self.files);
        }
        if self.fails_on_unread
            && let Err(error) = numbered.unread.check(self.files)
        {
            if self.on_fault == OnFault::Show {
                _ = (self.deliver)(numbered)?;
            }
            return Err(error);
        }
        let flow = (self.deliver)(numbered)?;
        if flow.is_break() || self.numbering.is_done() {
            return Ok(Flow::Break(()));
        }
        match error {
            Some(error) => Err(error),
            None => Ok(Flow::Continue(())),
        }
    }

    /// Takes the news that a document without rows, which has ended as if it were sound, is damaged after all.
    pub fn push_late_damage(&mut self, tables: &Tables, document: usize, error: Error) -> Result<Flow> {
        let no_rows = tables.map(|table| {
            let mut rows = TableRows::default();
            for column in &table.columns {
                rows.add_column(column, Matches::default(), true, Place::unpack);
            }
            rows
        });
        let span = DocumentSpan { document, row_ends: tables.map(|_| 0), error_if_empty: None, end: Some(Err(error)) };
        let documents_read = self.numbering.documents_read;
        let flow = self.push(Chunk { tables: no_rows, spans: vec![span], ..Chunk::default() });
        self.numbering.documents_read = documents_read;
        flow
    }

    /// How many rows a table has had so far.
    pub fn counts(&self, table: TableId) -> RowCounts {
        self.numbering.counts[table]
    }

    /// How many documents have been read, wholly or in part.
    pub fn documents_read(&self) -> usize {
        self.numbering.documents_read
    }

    /// Whether some document has been rejected as a whole.
    pub fn has_rejected_a_document(&self) -> bool {
        !self.quarantine.outcomes().damaged.is_empty()
    }

    /// The documents in which the predicates have dropped every main row, each with the number of those.
    pub fn filtered_documents(&self) -> &[(usize, u64)] {
        &self.numbering.filtered_documents
    }

    /// How many repairs were made in the documents that have ended.
    pub fn repairs(&self) -> u64 {
        self.numbering.repairs
    }
}
