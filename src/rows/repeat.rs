//! `repeat`: a null or empty value takes the previous row's, within one document.

use arrow_array::{Array, ArrayRef, cast::AsArray};
use arrow_select::interleave::interleave;
use foldhash::{HashMap, HashSet};

use super::{Column, TableRows};
use crate::Result;

/// The two arrays that a cell can be taken from, by their index for `interleave`.
const THIS_CHUNK: usize = 0;
const EARLIER_CHUNK: usize = 1;

/// The last row that a table has had.
#[derive(Default)]
pub struct Repeat {
    document: Option<usize>,
    /// Its cell in each column that repeats, by the column's index.
    cells: HashMap<usize, ArrayRef>,
}

impl Repeat {
    /// `document_of` gives each row's document, or `None` for a skipped row, which neither gives nor takes values.
    pub fn apply(
        &mut self,
        fields: &[Column],
        rows: &mut TableRows,
        document_of: impl Fn(usize) -> Option<usize>,
    ) -> Result<()> {
        let Some(last_row) = (0..rows.count).rfind(|&row| document_of(row).is_some()) else { return Ok(()) };
        for column in (0..fields.len()).filter(|&column| fields[column].field.repeat) {
            let sources = self.sources(rows, column, &document_of);
            let array = &mut rows.columns[column];
            let earlier = self.cells.get(&column).unwrap_or(array);
            *array = interleave(&[array, earlier], &sources)?;
            self.cells.insert(column, array.slice(last_row, 1));
        }
        self.document = document_of(last_row);
        Ok(())
    }

    /// For each row, the array and the row in it that its cell is taken from.
    fn sources(
        &self,
        rows: &TableRows,
        column: usize,
        document_of: impl Fn(usize) -> Option<usize>,
    ) -> Vec<(usize, usize)> {
        // A faulty cell is null too, but its fault must not be covered up.
        let faults = rows.faults.iter().filter(|fault| fault.column == column);
        let faulty_rows: HashSet<usize> = faults.map(|fault| fault.row).collect();
        let array = &rows.columns[column];
        let offsets = offsets_of(array);
        let is_empty = |row| array.is_null(row) || offsets.is_some_and(|offsets| offsets[row] == offsets[row + 1]);

        let mut previous_document = self.document;
        let mut previous_source = (EARLIER_CHUNK, 0);
        let mut sources = Vec::with_capacity(rows.count);
        for row in 0..rows.count {
            let document = document_of(row);
            if document.is_none() {
                sources.push((THIS_CHUNK, row));
                continue;
            }
            if document != previous_document || !is_empty(row) || faulty_rows.contains(&row) {
                previous_document = document;
                previous_source = (THIS_CHUNK, row);
            }
            sources.push(previous_source);
        }
        sources
    }
}

/// Where each cell starts, in a column of texts or of lists. Other cells cannot be empty.
fn offsets_of(array: &dyn Array) -> Option<&[i32]> {
    match array.as_string_opt::<i32>() {
        Some(texts) => Some(texts.value_offsets()),
        None => array.as_list_opt::<i32>().map(|lists| lists.value_offsets()),
    }
}
