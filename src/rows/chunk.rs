//! What a reader hands over: the rows of some of the input, before they are numbered.

use arrow_array::ArrayRef;
use serde::{Deserialize, Serialize};

use super::{Column, ColumnId, PerTable, Table, TableId, UnreadValues};
use crate::{Error, Result, batch::Fault, error::Place, value::Matches};

/// The rows that ended in one block of a large document, or in several small documents.
///
/// A child row ends before its parent does, so it may be in an earlier chunk. A row that has begun and
/// not ended when a chunk is handed over is called *open*.
#[derive(Default)]
pub struct Chunk {
    pub tables: PerTable<TableRows>,
    pub spans: Vec<DocumentSpan>,
    /// What happened outside the rows. It is empty unless a column is from an ancestor.
    pub ancestor_log: Vec<AncestorEvent>,
    /// One for each column that is from an ancestor, in the order of the tables and their columns.
    pub ancestor_texts: Vec<AncestorTexts>,
    /// The next cells of the [late](super::Scope::Late) columns, for the rows of this chunk or of earlier ones.
    pub late_texts: Vec<LateTexts>,
    pub unread: UnreadValues,
    /// Readers leave this empty.
    pub late_error: Option<LateError>,
}

/// Some rows of one table.
#[derive(Default)]
pub struct TableRows {
    pub count: usize,
    /// One for each of [`Table::columns`]. A reader leaves those from an ancestor, and late ones, null.
    /// Later stages may put [copies](crate::batch::copies) here and in `texts`.
    pub columns: Vec<ArrayRef>,
    /// The same as text, when rows may be rejected.
    pub texts: Vec<ArrayRef>,
    /// The texts of the open row, if a rejected row may need them. Readers leave this empty.
    pub open_texts: Vec<Option<String>>,
    /// For a child table: the index of each row's parent in this chunk. One past the last is the open row.
    pub parents: Vec<u32>,
    /// With several tables: each row's [rank](TableRows::rank).
    pub ranks: Vec<u32>,
    /// Where each row starts, [packed](Place::pack). It is empty unless that was asked for.
    pub places: Vec<u64>,
    /// Their `column` is an index into `columns`, and their errors may name no file yet.
    pub faults: Vec<Fault>,
}

/// The share that one document has of a chunk.
#[derive(Serialize, Deserialize)]
pub struct DocumentSpan {
    /// The index of the file, or of the cell that Parse is reading.
    pub document: usize,
    /// How many rows of each table the chunk has up to the end of this span.
    pub row_ends: PerTable<usize>,
    /// The error to give if the whole document turns out to have no main row.
    pub error_if_empty: Option<Error>,
    /// How the document ended, if it did: with so many repairs, or with damage.
    pub end: Option<Result<u64>>,
}

/// Something that matters to the columns from an ancestor. The document has depth 0, and its root depth 1.
#[derive(Clone, Copy, PartialEq)]
pub enum AncestorEvent {
    /// So many rows at this depth have ended.
    Rows { table: TableId, depth: usize, count: usize },
    /// A row starts that may end in another thread's chunk. Its place is packed when the chunk is handed over.
    RowStart { table: TableId, place: u64 },
    /// A row at this depth has ended, but waits for a row around it. It keeps its values under this key.
    HoldRow { table: TableId, depth: usize, key: u32 },
    /// The row that has waited under this key is the table's next.
    HeldRow { table: TableId, key: u32 },
    /// The next match in `Chunk::ancestor_texts[texts]` belongs to the open element at this depth.
    Found { texts: usize, depth: usize },
    /// The element at this depth has ended, and so have any inside it.
    Leave { depth: usize },
}

/// What one column has matched outside the rows. The places of the matches are packed.
pub struct AncestorTexts {
    pub column: ColumnId,
    pub matches: Matches,
}

/// What a late column has matched for so many rows, which count from 0. The places of the matches are packed.
pub struct LateTexts {
    pub column: ColumnId,
    pub rows: usize,
    pub matches: Matches,
}

/// An error in an ancestor's value that has come too late to be the fault of a row, and so stops the run.
#[derive(Serialize, Deserialize)]
pub struct LateError {
    /// The rank of the first row that comes after it.
    pub rank: usize,
    pub error: Error,
}

impl TableRows {
    /// Converts the matches of the next column. `place` says where a match stands.
    pub fn add_column(&mut self, column: &Column, matches: Matches, keep_texts: bool, place: impl FnMut(u64) -> Place) {
        let converted = column.convert(matches, self.count, keep_texts, place);
        let index = self.columns.len();
        for (row, error) in converted.errors {
            self.faults.push(Fault { row, column: index, error });
        }
        self.columns.push(converted.cells);
        self.texts.extend(converted.texts);
    }

    /// Whether a row passes the predicates of its table's location.
    #[inline]
    pub(super) fn passes_filters(&self, table: &Table, row: usize) -> bool {
        self.columns[table.field_count..].iter().all(|filter| filter.is_valid(row))
    }

    /// How many rows of any table ended before this one in the chunk.
    #[inline]
    pub(super) fn rank(&self, row: usize) -> usize {
        self.ranks.get(row).map_or(row, |&rank| rank as usize)
    }
}
