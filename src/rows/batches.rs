//! Makes Arrow batches of the rows that are kept, with their keys and where they came from.

use std::{ops::Range, sync::Arc};

use arrow_array::{ArrayRef, BooleanArray, Int64Array, RecordBatch, StringArray};
use arrow_select::filter::filter;

use super::{MAIN, NumberedChunk, PerTable, RejectBatch, TableId, Tables, numbered::NumberedRows};
use crate::{
    Result,
    batch::{self, Batch, Fault, Origin, copies},
    error::Place,
    files::Source,
    parallel::Flow,
};

/// Some rows of every table. A row's child rows are in the same batches or in earlier ones.
///
/// Any of the columns may hold [`copies`].
#[derive(Clone)]
pub struct TableBatches {
    pub tables: PerTable<Batch>,
    pub rejects: Option<RejectBatch>,
    /// The rows of port `unread`.
    pub unread: Option<RecordBatch>,
    /// The fields of the main rows as text, if rows may be rejected. An operation may yet fail on one.
    pub main_texts: Vec<ArrayRef>,
    /// The index of each row's file.
    pub documents: PerTable<Vec<usize>>,
}

/// The rows of one table in one chunk that are kept.
pub struct KeptRows {
    /// One for each field.
    pub columns: Vec<ArrayRef>,
    /// The index of each row's document.
    pub documents: Vec<usize>,
    /// Where each row starts, [packed](Place::pack). It is empty unless that was asked for.
    pub places: Vec<u64>,
    texts: Vec<ArrayRef>,
    ranks: Vec<u32>,
    keys: Range<i64>,
    parent_keys: Vec<i64>,
    faults: Vec<Fault>,
}

impl NumberedRows {
    /// Drops the rows that are not kept.
    pub fn into_kept(self) -> Result<KeptRows> {
        let NumberedRows { rows, numbers } = self;
        let mut kept = KeptRows {
            columns: rows.columns,
            documents: numbers.documents,
            places: rows.places,
            texts: rows.texts,
            ranks: rows.ranks,
            keys: numbers.keys,
            parent_keys: numbers.parent_keys,
            faults: rows.faults,
        };
        if (kept.keys.end - kept.keys.start) as usize == rows.count {
            return Ok(kept);
        }
        let is_kept: Vec<bool> = numbers.verdicts.ended.iter().map(|verdict| verdict.is_kept()).collect();
        let is_kept = BooleanArray::from(is_kept);
        for array in kept.columns.iter_mut().chain(&mut kept.texts) {
            *array = filter(array, &is_kept)?;
        }
        let indices: Vec<usize> = is_kept.values().set_indices().collect();
        kept.documents = batch::pick(&kept.documents, &indices);
        kept.places = batch::pick(&kept.places, &indices);
        kept.ranks = batch::pick(&kept.ranks, &indices);
        kept.faults = batch::faults_among(kept.faults, &indices);
        Ok(kept)
    }
}

impl TableBatches {
    /// Delivers them in parts whose copies are small enough to expand. `ranks` are those of the rows.
    ///
    /// The rows of all tables stay in the order in which they ended, as if the blocks had been smaller. So an
    /// output that nests need not hold the child rows of many parents.
    fn deliver_in_parts(
        self,
        ranks: &PerTable<Vec<u32>>,
        mut deliver: impl FnMut(TableBatches) -> Result<Flow>,
    ) -> Result<Flow> {
        if copies::are_small(self.tables.iter().flat_map(|batch| batch.records.columns())) {
            return deliver(self);
        }
        let mut rows = Vec::new();
        for (table, Batch { records, .. }) in self.tables.iter_enumerated() {
            let bytes_by_row = copies::bytes_by_row(records.columns(), records.num_rows());
            rows.extend(bytes_by_row.into_iter().enumerate().map(|(row, bytes)| (ranks[table].get(row), table, bytes)));
        }
        // A step with one table has no ranks, and its rows stay as they are.
        rows.sort_by_key(|&(rank, ..)| rank);

        let mut ranges: PerTable<Range<usize>> = self.tables.iter().map(|_| 0..0).collect();
        for part in copies::small_ranges(rows.iter().map(|&(.., bytes)| bytes)) {
            for range in &mut ranges {
                range.start = range.end;
            }
            for &(_, table, _) in &rows[part.clone()] {
                ranges[table].end += 1;
            }
            let mut batches = self.slice(&ranges);
            if part.end == rows.len() {
                batches.rejects.clone_from(&self.rejects);
                batches.unread.clone_from(&self.unread);
            }
            if deliver(batches)?.is_break() {
                return Ok(Flow::Break(()));
            }
        }
        Ok(Flow::Continue(()))
    }

    /// Some rows of each table, without any rejects or unread values.
    fn slice(&self, ranges: &PerTable<Range<usize>>) -> TableBatches {
        let main = ranges[MAIN].clone();
        TableBatches {
            tables: self.tables.iter().zip(ranges).map(|(batch, rows)| batch.slice(rows.clone())).collect(),
            rejects: None,
            unread: None,
            main_texts: self.main_texts.iter().map(|texts| texts.slice(main.start, main.len())).collect(),
            documents: self
                .documents
                .iter()
                .zip(ranges)
                .map(|(documents, rows)| documents[rows.clone()].into())
                .collect(),
        }
    }
}

impl Tables {
    /// Delivers the batches of a chunk whose documents are `files`, in several parts if they hold many copies.
    pub fn deliver_batches(
        &self,
        chunk: NumberedChunk,
        files: &[Source],
        deliver: impl FnMut(TableBatches) -> Result<Flow>,
    ) -> Result<Flow> {
        let rejects = self.reject_batch(&chunk.rejects, |table| &chunk.tables[table].rows, files)?;
        let unread = if self.has_unread_port { chunk.unread.batch(files)? } else { None };
        let mut batches = TableBatches {
            tables: PerTable::new(),
            rejects,
            unread,
            main_texts: Vec::new(),
            documents: PerTable::new(),
        };
        let mut ranks = PerTable::new();
        for (id, rows) in chunk.tables.into_iter_enumerated() {
            let rows = rows.into_kept()?;
            batches.tables.push(self.batch(id, &rows, files)?);
            ranks.push(rows.ranks);
            if id == MAIN {
                batches.main_texts = rows.texts;
            }
            batches.documents.push(rows.documents);
        }
        batches.deliver_in_parts(&ranks, deliver)
    }

    /// The columns are in the order of [`Table::schema`](super::Table::schema).
    fn batch(&self, id: TableId, rows: &KeptRows, files: &[Source]) -> Result<Batch> {
        let table = &self[id];
        let count = rows.documents.len();
        let file_of = |row: usize| &files[rows.documents[row]].name;
        let keys = || Arc::new(Int64Array::from_iter_values(rows.keys.clone()));

        let mut arrays: Vec<ArrayRef> = Vec::new();
        if table.has_children {
            arrays.push(keys());
        }
        if table.parent.is_some() {
            arrays.push(Arc::new(Int64Array::from(rows.parent_keys.clone())));
        }
        let first_field = arrays.len();
        arrays.extend_from_slice(&rows.columns);
        if table.has_filename {
            arrays.push(Arc::new(StringArray::from_iter_values((0..count).map(file_of))));
        }
        if id == MAIN && self.has_rownum {
            arrays.push(keys());
        }

        let origin = |(row, &place)| Origin { file: Arc::clone(file_of(row)), place: Place::unpack(place) };
        let fault_in_batch = |fault: &Fault| Fault {
            row: fault.row,
            column: first_field + fault.column,
            error: fault.error.clone().in_file(file_of(fault.row)),
        };
        Ok(Batch {
            records: batch::records(table.schema.clone(), arrays, count)?,
            origins: rows.places.iter().enumerate().map(origin).collect(),
            faults: rows.faults.iter().map(fault_in_batch).collect(),
        })
    }
}
