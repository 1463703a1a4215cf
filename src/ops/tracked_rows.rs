//! Rows on their way through the operations, which remember the input row that each came from.

use arrow_array::{ArrayRef, RecordBatch, StringArray, UInt64Array, cast::AsArray};
use arrow_schema::SchemaRef;
use arrow_select::{concat::concat_batches, take::take_arrays};

use crate::{
    Result,
    batch::{self, Batch, Fault, Origin},
};

#[derive(Clone)]
pub struct TrackedRows {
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

    /// The cells of a column that [`text_column`](super::columns::text_column) has found.
    pub fn texts(&self, column: usize) -> &StringArray {
        self.records.column(column).as_string()
    }

    /// The rows with these indices, which may repeat.
    pub fn take(&self, rows: &[usize]) -> Result<TrackedRows> {
        if rows.iter().copied().eq(0..self.count()) {
            return Ok(self.clone());
        }
        let indices = UInt64Array::from_iter_values(rows.iter().map(|&row| row as u64));
        let columns = take_arrays(self.records.columns(), &indices, None)?;
        let mut faults = Vec::new();
        for (new_row, &old_row) in rows.iter().enumerate() {
            let own = batch::faults_of_row(&self.faults, old_row);
            faults.extend(own.iter().map(|fault| Fault { row: new_row, ..fault.clone() }));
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
        self.records = concat_batches(&more.records.schema(), [&self.records, &more.records])?;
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
