//! Rows on their way through the operations, which remember the input row that each came from.

use std::{iter, ops::Range};

use arrow_array::{ArrayRef, RecordBatch, UInt32Array};
use arrow_schema::SchemaRef;

use crate::{
    Result,
    batch::{self, Batch, Fault, Origin, copies, copy_error},
};

#[derive(Clone)]
pub struct TrackedRows {
    /// Any of the columns may hold [`copies`].
    pub records: RecordBatch,
    /// For each row, its index in the batch that went into the first operation. They never decrease.
    pub input_rows: Vec<usize>,
    /// In row order.
    pub faults: Vec<Fault>,
}

impl TrackedRows {
    pub fn count(&self) -> usize {
        self.input_rows.len()
    }

    /// Whether their copies can be expanded at once.
    pub fn is_small(&self) -> bool {
        copies::are_small(self.records.columns()) || self.small_ranges().len() == 1
    }

    /// Ranges of rows whose copies are small enough to expand.
    pub fn small_ranges(&self) -> Vec<Range<usize>> {
        copies::small_ranges(copies::bytes_by_row(self.records.columns(), self.count()))
    }

    /// The rows with these indices, which may repeat.
    pub fn take(&self, rows: &[usize]) -> Result<TrackedRows> {
        if rows.iter().copied().eq(0..self.count()) {
            return Ok(self.clone());
        }
        let indices = UInt32Array::from_iter_values(rows.iter().map(|&row| row as u32));
        let columns =
            self.records.columns().iter().map(|column| copies::take(column, &indices)).collect::<Result<_>>()?;
        let mut faults = Vec::new();
        for (new_row, &old_row) in rows.iter().enumerate() {
            let own = batch::faults_of_row(&self.faults, old_row);
            faults.extend(own.iter().map(|fault| Fault {
                row: new_row,
                column: fault.column,
                error: copy_error(&fault.error),
            }));
        }
        Ok(TrackedRows {
            records: batch::records(self.records.schema(), columns, rows.len())?,
            input_rows: batch::pick(&self.input_rows, rows),
            faults,
        })
    }

    /// The rows with these indices, with `new_columns` in the place of `column`. They then fit `schema`.
    pub fn replace_column(
        &self,
        rows: &[usize],
        column: usize,
        new_columns: Vec<ArrayRef>,
        schema: &SchemaRef,
    ) -> Result<TrackedRows> {
        // The column that goes is the large one, so it is removed before any row is copied.
        let mut others = self.clone();
        others.records.remove_column(column);
        others.faults.retain(|fault| fault.column != column);
        let mut taken = others.take(rows)?;
        for fault in taken.faults.iter_mut().filter(|fault| fault.column > column) {
            fault.column = fault.column - 1 + new_columns.len();
        }
        let mut columns = taken.records.columns().to_vec();
        columns.splice(column..column, new_columns);
        Ok(TrackedRows { records: batch::records(schema.clone(), columns, rows.len())?, ..taken })
    }

    /// These rows and `more`, in the order of the input.
    pub fn merge(mut self, more: TrackedRows) -> Result<TrackedRows> {
        let count = self.count();
        if count == 0 {
            return Ok(more);
        }
        let pairs = iter::zip(self.records.columns(), more.records.columns());
        let columns = pairs.map(|(first, second)| copies::concat(first, second)).collect::<Result<_>>()?;
        self.records = batch::records(more.records.schema(), columns, count + more.count())?;
        self.input_rows.extend(more.input_rows);
        self.faults.extend(more.faults.into_iter().map(|fault| Fault { row: fault.row + count, ..fault }));
        let mut order: Vec<usize> = (0..self.count()).collect();
        order.sort_by_key(|&row| self.input_rows[row]);
        self.take(&order)
    }

    /// `origins` are those of the input rows.
    pub fn into_batch(self, origins: &[Origin]) -> Batch {
        Batch { records: self.records, origins: batch::pick(origins, &self.input_rows), faults: self.faults }
    }
}
