//! What passes between the stages of a run: rows, where they came from, and their faults.

pub(crate) mod copies;

use std::{iter, ops::Range, sync::Arc};

use arrow_array::{ArrayRef, BooleanArray, RecordBatch, RecordBatchOptions, cast::AsArray, types::Int64Type};
use arrow_schema::{DataType, FieldRef, Schema, SchemaRef};
use serde::{Deserialize, Serialize};

use crate::{Error, Result, error::Place};

/// The key of a table that has child tables, counted from 1 across files.
pub const ROW_KEY: &str = "_row";
/// The [`ROW_KEY`] of a child row's parent.
pub const PARENT_KEY: &str = "_parent";
/// The column that says why a row is rejected or invalid.
pub const ERROR_MESSAGE: &str = "errorMessage";
/// How many bytes of a faulty text each copy of its error has.
const MAX_COPIED_VALUE: usize = 256;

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

    /// The rows in this range, with their origins and faults.
    pub(crate) fn slice(&self, rows: Range<usize>) -> Batch {
        let start = self.faults.partition_point(|fault| fault.row < rows.start);
        let faults = self.faults[start..].iter().take_while(|fault| fault.row < rows.end);
        Batch {
            records: self.records.slice(rows.start, rows.len()),
            faults: faults.map(|fault| Fault { row: fault.row - rows.start, ..fault.clone() }).collect(),
            origins: self.origins.get(rows).unwrap_or_default().into(),
        }
    }

    /// Gives `deliver` these rows with their [`copies`] expanded, in as many batches as it takes to keep each small.
    pub(crate) fn deliver_expanded(self, mut deliver: impl FnMut(Batch) -> Result<()>) -> Result<()> {
        let mut expand_and_deliver = |batch: Batch| deliver(Batch { records: expand(batch.records)?, ..batch });
        if copies::are_small(self.records.columns()) {
            return expand_and_deliver(self);
        }
        let ranges = copies::small_ranges(copies::bytes_by_row(self.records.columns(), self.records.num_rows()));
        ranges.into_iter().try_for_each(|rows| expand_and_deliver(self.slice(rows)))
    }
}

/// A batch of `rows` rows, which may have no column. Any of the columns may hold [`copies`].
pub fn records(schema: SchemaRef, columns: Vec<ArrayRef>, rows: usize) -> Result<RecordBatch> {
    let schema = if has_copies(&columns) || has_dictionary(&schema) { retyped(&schema, &columns) } else { schema };
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    Ok(RecordBatch::try_new_with_options(schema, columns, &options)?)
}

/// The same rows in plain columns.
pub fn expand(batch: RecordBatch) -> Result<RecordBatch> {
    if !has_copies(batch.columns()) {
        return Ok(batch);
    }
    let columns = batch.columns().iter().map(copies::expand).collect::<Result<_>>()?;
    records(batch.schema(), columns, batch.num_rows())
}

fn has_copies(columns: &[ArrayRef]) -> bool {
    columns.iter().any(|column| copies::parts(column).is_some())
}

fn has_dictionary(schema: &Schema) -> bool {
    schema.fields().iter().any(|field| matches!(field.data_type(), DataType::Dictionary(..)))
}

/// The schema with the types that the columns have.
fn retyped(schema: &Schema, columns: &[ArrayRef]) -> SchemaRef {
    let retype = |(field, column): (&FieldRef, &ArrayRef)| match column.data_type() {
        same if same == field.data_type() => field.clone(),
        other => Arc::new(field.as_ref().clone().with_data_type(other.clone())),
    };
    Arc::new(Schema::new(Vec::from_iter(iter::zip(schema.fields(), columns).map(retype))))
}

/// An error for one of many rows that share it. It has only the start of a long faulty text.
pub fn copy_error(error: &Error) -> Error {
    match &error.value {
        Some(text) if text.len() > MAX_COPIED_VALUE => {
            error.clone().with_value(format!("{}…", &text[..text.floor_char_boundary(MAX_COPIED_VALUE)]))
        }
        _ => error.clone(),
    }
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
