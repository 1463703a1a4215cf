//! A chunk once its rows have their verdicts and keys.

use std::ops::Range;

use super::{PerTable, Reject, TableRows, UnreadValues, verdict::Verdicts};
use crate::batch::Fault;

/// How many rows a table has had.
#[derive(Clone, Copy, Default)]
pub struct RowCounts {
    /// Those that the location leads to, whatever its predicates say.
    pub found: u64,
    /// Those that passed the predicates.
    pub passed: u64,
    pub kept: u64,
}

/// A chunk with a verdict on each row. The rows that are not kept are still in it.
pub struct NumberedChunk {
    pub tables: PerTable<NumberedRows>,
    /// The rows and documents to reject, in the order of the input.
    pub rejects: Vec<Reject>,
    /// Without those of skipped rows and damaged documents.
    pub unread: UnreadValues,
}

pub struct NumberedRows {
    pub(super) rows: TableRows,
    pub(super) numbers: RowNumbers,
}

/// What has been decided on the rows of one table in one chunk.
#[derive(Default)]
pub(super) struct RowNumbers {
    pub verdicts: Verdicts,
    /// For each row.
    pub documents: Vec<usize>,
    /// For each kept row of a child table.
    pub parent_keys: Vec<i64>,
    /// The keys of the kept rows.
    pub keys: Range<i64>,
    /// The faults of required fields, until they join the other faults of the rows.
    pub missing_values: Vec<Fault>,
}
