//! Decides what becomes of each row, and gives those that are kept their keys.
//!
//! For the location `order[@paid]`, with `skip: 1` and an output for `rejects`:
//!
//! ```text
//! <order paid="" total="5"/>    Skipped    it is the first that passes, and `skip` takes it
//! <order total="6"/>            Skipped    it fails the predicate
//! <order paid="" total="7"/>    Kept(1)
//! <order paid="" total="?"/>    Rejected   its total is no number
//! <order paid="" total="9"/>    Kept(2)
//! ```
//!
//! Keys count from 1 across documents, with no gaps.

use std::mem;

use super::{
    Chunk, DocumentSpan, MAIN, OnFault, PerTable, Reject, RowRef, TableId, TableRows, Tables, ValueOrigin,
    numbered::{NumberedChunk, NumberedRows, RowCounts, RowNumbers},
    quarantine::Outcomes,
    repeat::Repeat,
    required::Required,
    verdict::{Verdict, Verdicts},
};
use crate::{Error, Result, batch::faults_of_row, error::Kind, files::Source};

/// What a root row starts from, in the place of the verdict on a parent.
const ADMITTED: Verdict = Verdict::Kept(0);

pub struct Numbering<'a> {
    tables: &'a Tables,
    files: &'a [Source],
    on_fault: OnFault,
    limit: u64,
    /// Reading goes on after the limit until all tables have had so many rows together.
    limit_of_all: u64,
    repeats: PerTable<Repeat>,
    required: PerTable<Required>,
    document: CurrentDocument,
    pub counts: PerTable<RowCounts>,
    pub documents_read: usize,
    pub repairs: u64,
    /// The documents in which the predicates have dropped every main row, each with the number of those.
    pub filtered_documents: Vec<(usize, u64)>,
}

/// What is known of the document that is being numbered.
#[derive(Default)]
struct CurrentDocument {
    index: usize,
    /// Whether it is rejected as a whole.
    is_damaged: bool,
    /// How many of its main rows have passed the predicates.
    main_rows: u64,
    /// How many main rows were found before it.
    found_before: u64,
    error_if_empty: Option<Error>,
}

impl<'a> Numbering<'a> {
    pub fn new(
        tables: &'a Tables,
        files: &'a [Source],
        on_fault: OnFault,
        limit: u64,
        limit_of_all: u64,
    ) -> Numbering<'a> {
        Numbering {
            tables,
            files,
            on_fault,
            limit,
            limit_of_all: if tables.roots().count() > 1 { limit_of_all } else { 0 },
            repeats: tables.map(|_| Repeat::default()),
            required: tables.map(Required::new),
            document: CurrentDocument::default(),
            counts: tables.map(|_| RowCounts::default()),
            documents_read: 0,
            repairs: 0,
            filtered_documents: Vec::new(),
        }
    }

    /// Whether no later row is wanted. The limit is the main table's, and other root tables go on.
    pub fn is_done(&self) -> bool {
        self.room_in(MAIN) == 0 && self.counts.iter().map(|counts| counts.found).sum::<u64>() >= self.limit_of_all
    }

    /// Numbers the rows of a chunk. Also gives the error that ends the run after them, if there is one.
    pub fn number(&mut self, mut chunk: Chunk, outcomes: &Outcomes) -> Result<(NumberedChunk, Option<Error>)> {
        for rows in &mut chunk.tables {
            rows.faults.sort_by_key(|fault| (fault.row, fault.column));
        }
        let no_keys = |counts: &RowCounts| next_key(counts)..next_key(counts);
        let mut numbers: PerTable<RowNumbers> =
            self.counts.iter().map(|counts| RowNumbers { keys: no_keys(counts), ..RowNumbers::default() }).collect();
        let mut rejects = Vec::new();
        let mut error = None;
        let mut unread = mem::take(&mut chunk.unread);
        let mut unjudged = mem::take(&mut unread.list).into_iter().peekable();
        for span in &chunk.spans {
            self.enter_document(span.document, outcomes);
            let mut faulty_rows = self.number_span(&chunk, span, outcomes, &mut numbers);
            if self.on_fault == OnFault::Stop && !faulty_rows.is_empty() {
                return Err(faulty_rows.swap_remove(0).error);
            }
            rejects.append(&mut faulty_rows);
            let end_of_limit = self.end_of_limit(&numbers[MAIN]);
            while let Some(mut value) = unjudged.next_if(|value| value.origin.document == span.document) {
                if value.origin.lacks_a_row && outcomes.empty.contains(&span.document) {
                    continue;
                }
                match self.judge_unread(value.origin, &numbers, end_of_limit) {
                    Verdict::Kept(key) => value.key = Some(key),
                    Verdict::Rejected => {}
                    Verdict::Skipped => continue,
                }
                unread.list.push(value);
            }
            if self.is_done() && !self.document.is_damaged {
                break;
            }
            error = self.end_span(&chunk, span, &mut rejects).err();
            if error.is_some() {
                break;
            }
        }

        let mut tables = PerTable::new();
        for (id, (rows, numbers)) in self.tables.ids().zip(chunk.tables.into_iter().zip(numbers)) {
            tables.push(self.finish_table(id, rows, numbers)?);
        }
        Ok((NumberedChunk { tables, rejects, unread }, error))
    }

    fn enter_document(&mut self, index: usize, outcomes: &Outcomes) {
        if self.documents_read == 0 || self.document.index != index {
            let is_damaged = outcomes.damaged.contains(&index);
            self.document = CurrentDocument {
                index,
                is_damaged,
                found_before: self.counts[MAIN].found,
                ..CurrentDocument::default()
            };
            self.documents_read += 1;
            self.required.iter_mut().for_each(Required::start_document);
        }
    }

    /// Decides on the rows of one span. Gives those that only a fault keeps out, in the order of the input.
    fn number_span(
        &mut self,
        chunk: &Chunk,
        span: &DocumentSpan,
        outcomes: &Outcomes,
        numbers: &mut PerTable<RowNumbers>,
    ) -> Vec<Reject> {
        let mut faulty_rows = Vec::new();
        // A table comes after its parent, so the verdicts that it needs are there.
        for (id, table) in self.tables.iter() {
            let (earlier, rest) = numbers.split_at_mut(id);
            let own = rest.first_mut().expect("each table has its numbers");
            let parent = table.parent.map(|parent| &earlier[parent].verdicts);
            let end = span.row_ends[id];
            let count = (end - own.verdicts.ended.len()) as u64;
            if self.keeps_all(chunk, id, count) {
                self.keep_all(id, count, own);
            } else {
                self.judge_rows(chunk, id, end, parent, own, &mut faulty_rows);
            }
            self.counts[id].found += count;
            own.documents.resize(end, span.document);
            own.verdicts.open = Some(self.judge_open_row(id, parent, outcomes));
        }
        faulty_rows.sort_by_key(|reject| reject.row.map(|it| chunk.tables[it.table].rank(it.row)));
        faulty_rows
    }

    /// Whether the next `count` rows are all kept, as they are in most chunks of a root table.
    fn keeps_all(&self, chunk: &Chunk, id: TableId, count: u64) -> bool {
        let table = &self.tables[id];
        let has_trouble = !chunk.tables[id].faults.is_empty() || chunk.late_error.is_some();
        table.parent.is_none()
            && !table.has_filters()
            && self.required[id].is_empty()
            && !has_trouble
            && self.admit(id).is_kept()
            && count <= self.room_in(id)
    }

    fn keep_all(&mut self, id: TableId, count: u64, own: &mut RowNumbers) {
        let first_key = next_key(&self.counts[id]);
        own.verdicts.ended.extend((first_key..first_key + count as i64).map(Verdict::Kept));
        self.counts[id].kept += count;
        self.count_passed(id, count);
    }

    /// Decides on a table's rows one by one, up to the row `end`.
    fn judge_rows(
        &mut self,
        chunk: &Chunk,
        id: TableId,
        end: usize,
        parent: Option<&Verdicts>,
        own: &mut RowNumbers,
        faulty_rows: &mut Vec<Reject>,
    ) {
        let table = &self.tables[id];
        let rows = &chunk.tables[id];
        let late_rank = chunk.late_error.as_ref().map_or(usize::MAX, |late| late.rank);
        for row in own.verdicts.ended.len()..end {
            if !rows.passes_filters(table, row) {
                own.verdicts.ended.push(Verdict::Skipped);
                continue;
            }
            let inherited = match parent {
                Some(parent) => parent.for_child_of(rows.parents[row] as usize).expect("the open row has a verdict"),
                None => self.admit(id),
            };
            self.count_passed(id, 1);
            let first_missing = own.missing_values.len();
            if !self.required[id].is_empty() && inherited != Verdict::Skipped {
                self.required[id].check(table, rows, row, &mut own.missing_values);
            }
            let Verdict::Kept(parent_key) = inherited else {
                own.verdicts.ended.push(inherited);
                continue;
            };
            if rows.rank(row) >= late_rank {
                own.verdicts.ended.push(Verdict::Rejected);
                continue;
            }
            if self.on_fault != OnFault::Show
                && let Some(fault) = faults_of_row(&rows.faults, row).first().or(own.missing_values.get(first_missing))
            {
                faulty_rows.push(self.reject(Some(RowRef { table: id, row }), fault.error.clone()));
                // If the run is to stop, the row counts as kept, so that an earlier fault in a child row is found.
                if self.on_fault == OnFault::Reject {
                    own.verdicts.ended.push(Verdict::Rejected);
                    continue;
                }
            }
            own.verdicts.ended.push(Verdict::Kept(next_key(&self.counts[id])));
            self.counts[id].kept += 1;
            if parent.is_some() {
                own.parent_keys.push(parent_key);
            }
        }
    }

    /// The verdict that the next row will get. Its child rows may be here already, and need it now.
    fn judge_open_row(&self, id: TableId, parent: Option<&Verdicts>, outcomes: &Outcomes) -> Verdict {
        let row = (id, self.counts[id].found);
        // The parent of an open row is open too.
        let inherited = parent.and_then(|parent| parent.open).unwrap_or_else(|| self.admit(id));
        let lacks_a_value = self.required[id].will_fail(|column| outcomes.without_value.contains(&(row, column)));
        if outcomes.filtered_out.contains(&row) {
            Verdict::Skipped
        } else if !inherited.is_kept() {
            inherited
        } else if outcomes.faulty.contains(&row) || lacks_a_value {
            Verdict::Rejected
        } else {
            Verdict::Kept(next_key(&self.counts[id]))
        }
    }

    /// Once the limit is reached: the index in this chunk of the first main row beyond it.
    fn end_of_limit(&self, main: &RowNumbers) -> Option<usize> {
        let last_kept = || main.verdicts.ended.iter().rposition(|verdict| verdict.is_kept());
        self.is_done().then(|| last_kept().map_or(0, |row| row + 1))
    }

    /// An unread value is skipped with its row. Otherwise it is `Kept` with its root row's key, or has none.
    fn judge_unread(
        &self,
        origin: ValueOrigin,
        numbers: &PerTable<RowNumbers>,
        end_of_limit: Option<usize>,
    ) -> Verdict {
        let Some(RowRef { table, row }) = origin.row else {
            let is_beyond_limit = end_of_limit.is_some_and(|end| origin.root_row >= end);
            return if self.document.is_damaged || is_beyond_limit { Verdict::Skipped } else { Verdict::Rejected };
        };
        let verdict_on = |table: TableId, row| numbers[table].verdicts.for_child_of(row).unwrap_or(Verdict::Skipped);
        match verdict_on(table, row) {
            Verdict::Skipped => Verdict::Skipped,
            Verdict::Kept(_) | Verdict::Rejected => verdict_on(self.tables.root_of(table), origin.root_row),
        }
    }

    /// Whether the next row of a root table is let in.
    fn admit(&self, id: TableId) -> Verdict {
        let is_to_skip = id == MAIN && self.document.main_rows < self.tables.skip;
        if self.document.is_damaged || is_to_skip || self.room_in(id) == 0 { Verdict::Skipped } else { ADMITTED }
    }

    /// How many more rows the limit allows in a root table.
    fn room_in(&self, id: TableId) -> u64 {
        if id == MAIN { self.limit.saturating_sub(self.counts[MAIN].kept) } else { u64::MAX }
    }

    #[inline]
    fn count_passed(&mut self, id: TableId, count: u64) {
        self.counts[id].passed += count;
        if id == MAIN {
            self.document.main_rows += count;
        }
    }

    /// Deals with what is wrong in a span besides its rows. An error ends the run.
    fn end_span(&mut self, chunk: &Chunk, span: &DocumentSpan, rejects: &mut Vec<Reject>) -> Result<()> {
        let damage = self.end_document(span).err();
        let rows_so_far: usize = span.row_ends.iter().sum();
        if let Some(late) = chunk.late_error.as_ref().filter(|late| late.rank <= rows_so_far) {
            return Err(self.in_current_file(late.error.clone()));
        }
        let Some(damage) = damage else { return Ok(()) };
        // A broken connection, say, is no reason to reject the file.
        if self.on_fault == OnFault::Reject && damage.kind == Kind::Fault {
            rejects.push(self.reject(None, damage));
            return Ok(());
        }
        Err(self.in_current_file(damage))
    }

    /// Fails if the document ends in this span, and is wrong as a whole.
    fn end_document(&mut self, span: &DocumentSpan) -> Result<()> {
        if self.document.error_if_empty.is_none() {
            self.document.error_if_empty.clone_from(&span.error_if_empty);
        }
        let Some(end) = &span.end else { return Ok(()) };
        self.repairs += end.clone()?;
        let found = self.counts[MAIN].found - self.document.found_before;
        if found > 0 && self.document.main_rows == 0 {
            self.filtered_documents.push((span.document, found));
        }
        match self.document.error_if_empty.take() {
            Some(error) if self.document.main_rows == 0 => Err(error),
            _ => Ok(()),
        }
    }

    fn reject(&self, row: Option<RowRef>, error: Error) -> Reject {
        Reject { row, document: self.document.index, error: self.in_current_file(error) }
    }

    fn in_current_file(&self, error: Error) -> Error {
        match self.files.get(self.document.index) {
            Some(file) => error.in_file(&file.name),
            None => error,
        }
    }

    /// Drops the filter columns, which have done their job, and applies `repeat`.
    fn finish_table(&mut self, id: TableId, mut rows: TableRows, mut numbers: RowNumbers) -> Result<NumberedRows> {
        let fields = self.tables[id].fields();
        rows.columns.truncate(fields.len());
        rows.texts.truncate(fields.len());
        // The rows after the limit or after an error have had no verdict.
        numbers.verdicts.ended.resize(rows.count, Verdict::Skipped);
        numbers.keys.end = next_key(&self.counts[id]);
        let document_of =
            |row: usize| (numbers.verdicts.ended[row] != Verdict::Skipped).then(|| numbers.documents[row]);
        self.repeats[id].apply(fields, &mut rows, document_of)?;
        if !numbers.missing_values.is_empty() {
            rows.faults.append(&mut numbers.missing_values);
            rows.faults.sort_by_key(|fault| (fault.row, fault.column));
        }
        Ok(NumberedRows { rows, numbers })
    }
}

#[inline]
fn next_key(counts: &RowCounts) -> i64 {
    counts.kept as i64 + 1
}
