//! `repeat`: a null or empty value takes the previous row's, within one file.

use arrow_array::{Array, ArrayRef, cast::AsArray};
use arrow_select::interleave::interleave;
use foldhash::{HashMap, HashSet};

use super::layout::Column;
use crate::{Result, batch::Fault};

/// The last row of a table so far: its document, and its cell in each column that repeats.
#[derive(Clone, Default)]
pub struct Repeat {
    document: Option<usize>,
    cells: HashMap<usize, ArrayRef>,
}

impl Repeat {
    /// `document` gives each row's, or `None` for a skipped row, whose values are not handed down.
    pub fn apply(
        &mut self,
        columns: &[Column],
        arrays: &mut [ArrayRef],
        document: impl Fn(usize) -> Option<usize>,
        faults: &[Fault],
    ) -> Result<()> {
        let count = arrays.first().map_or(0, |array| array.len());
        let Some(last) = (0..count).rfind(|&row| document(row).is_some()) else { return Ok(()) };
        for (index, array) in arrays.iter_mut().enumerate().filter(|(index, _)| columns[*index].field.repeat) {
            let faulty: HashSet<usize> =
                faults.iter().filter(|fault| fault.column == index).map(|fault| fault.row).collect();
            let offsets = array.as_string_opt::<i32>().map(|texts| texts.value_offsets());
            let offsets = offsets.or_else(|| array.as_list_opt::<i32>().map(|lists| lists.value_offsets()));
            let is_empty = |row| array.is_null(row) || offsets.is_some_and(|offsets| offsets[row] == offsets[row + 1]);

            // Each cell comes from a row of this batch (0), or is the one before the batch (1).
            let mut previous = (self.document, (1, 0));
            let source = |row| {
                let own = document(row);
                if own.is_none() {
                    return (0, row);
                } else if own != previous.0 || !is_empty(row) || faulty.contains(&row) {
                    previous = (own, (0, row));
                }
                previous.1
            };
            let sources: Vec<(usize, usize)> = (0..count).map(source).collect();
            *array = interleave(&[array, self.cells.get(&index).unwrap_or(array)], &sources)?;
            self.cells.insert(index, array.slice(last, 1));
        }
        self.document = document(last);
        Ok(())
    }
}
