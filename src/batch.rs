//! What passes between the stages of a run: rows, where they came from, and their faults.

use std::sync::Arc;

use arrow_array::{BooleanArray, RecordBatch};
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

impl Fault {
    /// The fault as it stands once only the `kept` rows, which are in order, remain.
    pub(crate) fn among(self, kept: &[usize]) -> Option<Fault> {
        Some(Fault { row: kept.binary_search(&self.row).ok()?, ..self })
    }
}

impl Batch {
    /// The rows for which `keep` is true, with their origins and faults.
    pub(crate) fn filter(self, keep: &BooleanArray) -> Result<Batch> {
        let kept: Vec<usize> = keep.values().set_indices().collect();
        Ok(Batch {
            records: arrow_select::filter::filter_record_batch(&self.records, keep)?,
            origins: kept.iter().filter_map(|&row| self.origins.get(row).cloned()).collect(),
            faults: self.faults.into_iter().filter_map(|fault| fault.among(&kept)).collect(),
        })
    }
}
