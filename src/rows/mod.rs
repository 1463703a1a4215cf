//! Assembles what a reader has found into the tables of a step. Nothing here knows a file format.
//!
//! Readers work side by side, and each hands over [`Chunk`]s that count on no other. All that depends on
//! the order of rows happens here, one chunk after the other, so any number of threads gives the same result.
//!
//! ```text
//! Chunk -> ancestor_fields -> late_fields -> open_parents -> quarantine -> numbering -> batches -> TableBatches
//!          `------------------------------- Assembler -------------------------------'
//! ```

mod ancestor_fields;
mod ancestor_values;
mod assembler;
mod batches;
mod check;
mod chunk;
mod computed;
mod late_fields;
mod numbered;
mod numbering;
mod open_parents;
mod orphans;
mod quarantine;
mod rejects;
mod repeat;
mod required;
mod spool;
mod table;
mod unread;
mod verdict;

pub use assembler::{Assembler, Assembly, OnFault};
pub use batches::TableBatches;
pub use check::PathSyntax;
pub use chunk::{AncestorEvent, AncestorTexts, Chunk, DocumentSpan, LateTexts, TableRows};
pub use computed::{Computed, mark_if_inexact};
pub use numbered::{NumberedChunk, RowCounts};
pub use orphans::OrphanFilter;
pub use rejects::{Reject, RejectBatch, RowRef};
pub use required::missing_value;
pub use table::{BETWEEN_CHILDREN, Column, ColumnId, MAIN, PerTable, Scope, Table, TableId, Tables};
pub use unread::{UnreadPath, UnreadTally, UnreadValues, ValueOrigin, ValuePathId, unread_schema};

use crate::Error;

/// The error for a cell that would be more than an Arrow column can hold.
pub fn too_many_values() -> Error {
    Error::new("one field's values in one row pass the limit of 1 GiB").remedy("Make them the rows, or a child table.")
}
