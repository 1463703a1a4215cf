//! The column of XML that an operation reads.
//!
//! Neighbouring rows may have copies of one cell. The operation then reads that cell once, and its result is
//! copied in turn.

use arrow_array::{Array, ArrayRef, StringArray, UInt32Array, cast::AsArray};
use arrow_select::take::take;

use crate::{
    Error, Result,
    batch::{copies, copy_error},
};

pub struct Cells {
    pub texts: StringArray,
    /// For each row, the index of its cell in `texts`. There are none if each row has its own.
    of_rows: Option<Vec<usize>>,
}

impl Cells {
    /// `column` is one that [`text_column`](super::columns::text_column) has found.
    pub fn new(column: &ArrayRef) -> Result<Cells> {
        let Some((values, indices)) = copies::parts(column) else {
            return Ok(Cells { texts: column.as_string().clone(), of_rows: None });
        };
        let mut distinct = Vec::new();
        let mut of_rows = Vec::with_capacity(indices.len());
        for index in indices {
            if distinct.last() != Some(&index) {
                distinct.push(index);
            }
            of_rows.push(distinct.len() - 1);
        }
        let texts = take(values, &UInt32Array::from(distinct), None)?;
        Ok(Cells { texts: texts.as_string().clone(), of_rows: Some(of_rows) })
    }

    /// The index of a row's cell.
    pub fn of_row(&self, row: usize) -> usize {
        self.of_rows.as_ref().map_or(row, |cells| cells[row])
    }

    /// The document in a cell. A null or blank cell holds none.
    pub fn document(&self, cell: usize) -> Option<&str> {
        let text = self.texts.value(cell);
        let is_empty = self.texts.is_null(cell) || text.trim_ascii_start().is_empty();
        if is_empty { None } else { Some(text) }
    }

    /// Gives each row the results of its cell. `cells` has the cell of each result in `columns`, in order.
    ///
    /// If rows 0 and 1 share a cell with the results `a` and `b`, it gives the rows 0, 0, 1, 1 and `a`, `b`, `a`, `b`.
    pub fn spread(&self, cells: Vec<usize>, columns: Vec<ArrayRef>) -> Result<(Vec<usize>, Vec<ArrayRef>)> {
        let Some(of_rows) = &self.of_rows else { return Ok((cells, columns)) };
        let mut rows = Vec::new();
        let mut results = Vec::new();
        for (row, &cell) in of_rows.iter().enumerate() {
            let start = cells.partition_point(|&other| other < cell);
            let end = cells.partition_point(|&other| other <= cell);
            results.extend(start as u32..end as u32);
            rows.resize(results.len(), row);
        }
        let results = UInt32Array::from(results);
        Ok((rows, columns.iter().map(|column| copies::take(column, &results)).collect::<Result<_>>()?))
    }

    /// Gives each row the error of its cell. `errors` are in the order of the cells.
    pub fn failures(&self, errors: Vec<(usize, Error)>) -> Vec<(usize, Error)> {
        let Some(of_rows) = &self.of_rows else { return errors };
        let failure = |(row, cell): (usize, &usize)| {
            let index = errors.binary_search_by_key(cell, |&(cell, _)| cell).ok()?;
            Some((row, copy_error(&errors[index].1)))
        };
        of_rows.iter().enumerate().filter_map(failure).collect()
    }
}
