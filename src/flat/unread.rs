//! The values of a flat file that no field reads.

use super::{
    chunk::{FlatChunk, UnreadCell},
    columns::FileColumns,
    records::{MAX_TOKENS, Record, is_blank},
};

/// The columns of one file that are neither read nor left out.
pub struct UnreadColumns {
    /// Their indices, in order. Without names a row may be of any width, and so they go on up to the limit.
    indices: Vec<usize>,
}

impl UnreadColumns {
    /// `read` has the indices of the columns that are read. A row wider than `max_width` is a fault.
    pub fn new(columns: &FileColumns, read: &[usize], left_out: &[String], max_width: usize) -> UnreadColumns {
        let mut is_known = vec![false; max_width.min(MAX_TOKENS)];
        // Tonight's file may well lack a column that is not wanted.
        let left_out = left_out.iter().filter_map(|name| columns.index_of(name));
        for index in read.iter().copied().chain(left_out) {
            if let Some(is_known) = is_known.get_mut(index) {
                *is_known = true;
            }
        }
        UnreadColumns { indices: (0..is_known.len()).filter(|&index| !is_known[index]).collect() }
    }

    /// Adds the unread values of the record that is the chunk's `row`.
    pub fn collect(&self, columns: &FileColumns, record: &Record, row: usize, chunk: &mut FlatChunk) {
        for &column in self.indices.iter().take_while(|&&column| column < record.width()) {
            let Some(text) = columns.value(record, column).filter(|text| !is_blank(text)) else { continue };
            let named = chunk.unread_names.len();
            chunk.unread_names.extend((named..=column).map(|index| columns.name(index)));
            chunk.unread.push(UnreadCell { row, column, text: text.into() });
        }
    }
}
