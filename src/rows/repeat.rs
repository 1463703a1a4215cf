//! `repeat`: a null or empty value takes the previous row's, within one document.

use arrow_array::{ArrayRef, UInt32Array};
use foldhash::{HashMap, HashSet};

use super::{Column, TableRows};
use crate::{
    Result,
    batch::copies::{self, CellSizes},
};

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
            if sources.contains(&(rows.count as u32)) {
                *array = copies::concat(array, &self.cells[&column])?;
            }
            *array = copies::take(array, &UInt32Array::from(sources))?;
            self.cells.insert(column, copies::expand(&array.slice(last_row, 1))?);
        }
        self.document = document_of(last_row);
        Ok(())
    }

    /// For each row, the row that its cell is taken from. One past the last stands for the earlier chunk.
    fn sources(&self, rows: &TableRows, column: usize, document_of: impl Fn(usize) -> Option<usize>) -> Vec<u32> {
        // A faulty cell is null too, but its fault must not be covered up.
        let faults = rows.faults.iter().filter(|fault| fault.column == column);
        let faulty_rows: HashSet<usize> = faults.map(|fault| fault.row).collect();
        let sizes = CellSizes::of(&rows.columns[column]);

        let mut previous_document = self.document;
        let mut previous_source = rows.count as u32;
        let mut sources = Vec::with_capacity(rows.count);
        for row in 0..rows.count {
            let document = document_of(row);
            if document.is_none() {
                sources.push(row as u32);
                continue;
            }
            if document != previous_document || !sizes.is_empty(row) || faulty_rows.contains(&row) {
                previous_document = document;
                previous_source = row as u32;
            }
            sources.push(previous_source);
        }
        sources
    }
}
