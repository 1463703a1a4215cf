//! What passes between the stages of a run: rows, where they came from, and their faults.

use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, RecordBatch, RecordBatchOptions, cast::AsArray, types::Int64Type};
use arrow_schema::SchemaRef;
use serde::{Deserialize, Serialize};

use crate::{Error, Result, error::Place};

/// The key of a table that has child tables, counted from 1 across files.
pub const ROW_KEY: &str = "_row";
/// The [`ROW_KEY`] of a child row's parent.
pub const PARENT_KEY: &str = "_parent";
/// The column that says why a row is rejected or invalid.
pub const ERROR_MESSAGE: &str = "errorMessage";

/// Where a row starts.
#[derive(Clone, Debug, PartialEq)]
pub struct Origin {
    /// As `xmlstep files` shows it.
    pub file: Arc<str>,
    /// Where in that file.
    pub place: Place,
}

/// A cell that has no value because something is wrong with it. The cell itself is null.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fault {
    /// Its index in the batch.
    pub row: usize,
    /// Its index among the port's columns.
    pub column: usize,
    /// What is wrong.
    pub error: Error,
}

/// Some rows of one port.
#[derive(Clone, Debug)]
pub struct Batch {
    /// The values.
    pub records: RecordBatch,
    /// One for each row in a preview and in a step with operations; otherwise it may be empty.
    pub origins: Vec<Origin>,
    /// In row order.
    pub faults: Vec<Fault>,
}

impl Batch {
    /// The rows for which `keep` is true, with their origins and faults.
    pub(crate) fn filter(self, keep: &BooleanArray) -> Result<Batch> {
        let kept_rows: Vec<usize> = keep.values().set_indices().collect();
        Ok(Batch {
            records: arrow_select::filter::filter_record_batch(&self.records, keep)?,
            origins: pick(&self.origins, &kept_rows),
            faults: faults_among(self.faults, &kept_rows),
        })
    }
}

/// A batch of `rows` rows, which may have no column.
pub fn records(schema: SchemaRef, columns: Vec<ArrayRef>, rows: usize) -> Result<RecordBatch> {
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    Ok(RecordBatch::try_new_with_options(schema, columns, &options)?)
}

/// The values of [`ROW_KEY`] or [`PARENT_KEY`], in a batch that has that key.
pub fn keys<'a>(records: &'a RecordBatch, key: &str) -> &'a [i64] {
    records[key].as_primitive::<Int64Type>().values()
}

/// The items of these rows, from a list that has one for each row or else is empty.
pub fn pick<T: Clone>(items: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().filter_map(|&row| items.get(row).cloned()).collect()
}

/// The faults as they stand once only `kept_rows`, which are in order, remain.
pub fn faults_among(faults: Vec<Fault>, kept_rows: &[usize]) -> Vec<Fault> {
    let renumber = |fault: Fault| Some(Fault { row: kept_rows.binary_search(&fault.row).ok()?, ..fault });
    faults.into_iter().filter_map(renumber).collect()
}

/// The faults of one row, from a list that is in row order.
#[inline]
pub fn faults_of_row(faults: &[Fault], row: usize) -> &[Fault] {
    let start = faults.partition_point(|fault| fault.row < row);
    let count = faults[start..].partition_point(|fault| fault.row == row);
    &faults[start..start + count]
}
