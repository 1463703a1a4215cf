//! Parse: replaces an XML column with fields read from it.

use std::{collections::HashSet, sync::Arc};

use arrow_array::{BooleanArray, UInt64Array, cast::AsArray};
use arrow_schema::{Schema, SchemaRef};
use arrow_select::{nullif::nullif, take::take_arrays};

use super::rows::{Outcome, Rows, document, in_cell, text_column};
use crate::{
    Error, Result,
    error::quote,
    step::Field,
    table::{CellReader, Cells, Parsed},
};

pub struct Parse {
    column: usize,
    name: String,
    cells: Cells,
    pub columns: SchemaRef,
}

impl Parse {
    pub fn new(name: &str, location: &str, fields: &[Field], rows: &SchemaRef) -> Result<Parse> {
        let column = text_column(rows, name)?;
        if fields.is_empty() {
            return Err(Error::new("Parse has no fields").remedy("Add to `fields` what it is to read."));
        }
        let cells = Cells::new(location, fields)?;
        let mut columns = rows.fields().to_vec();
        columns.splice(column..=column, cells.columns().iter().cloned());
        let mut names = HashSet::new();
        if let Some(twice) = columns.iter().find(|column| !names.insert(column.name())) {
            return Err(Error::new(format!("there is a column {} already", quote(twice.name())))
                .remedy("Give the field another name."));
        }
        Ok(Parse { column, name: name.into(), cells, columns: Arc::new(Schema::new(columns)) })
    }

    /// The location, or else the fields, that matched nothing in any cell.
    pub fn warnings(&self) -> Vec<Error> {
        self.cells.warnings().iter().map(|warning| in_cell(&self.name, warning)).collect()
    }
}

pub struct Parser<'a> {
    parse: &'a Parse,
    reader: CellReader<'a>,
}

impl<'a> Parser<'a> {
    pub fn new(parse: &'a Parse) -> Parser<'a> {
        Parser { parse, reader: parse.cells.reader() }
    }

    pub fn apply(&mut self, rows: &Rows) -> Result<Outcome> {
        let (parse, texts) = (self.parse, rows.texts(self.parse.column));
        let blank = BooleanArray::from_iter((0..rows.count()).map(|row| document(texts, row).is_none()));
        let Parsed { mut columns, mut cells, errors } = self.reader.read(nullif(texts, &blank)?.as_string())?;
        if cells.chunk_by(usize::eq).count() < rows.count() {
            let indices;
            (cells, indices) = padded(&cells, rows.count());
            columns = take_arrays(&columns, &indices, None)?;
        }
        Ok(Outcome {
            onward: rows.replace(&cells, parse.column, columns, &parse.columns)?,
            aside: Vec::new(),
            failures: errors.iter().map(|(row, error)| (*row, in_cell(&parse.name, error))).collect(),
        })
    }
}

/// Adds a row for each of `count` cells that has none. Gives each row's cell, and its earlier index if it has one.
fn padded(cells: &[usize], count: usize) -> (Vec<usize>, UInt64Array) {
    let (mut rows, mut found) = (Vec::new(), cells.iter().zip(0..).peekable());
    for cell in 0..count {
        let before = rows.len();
        while let Some((_, index)) = found.next_if(|&(&from, _)| from == cell) {
            rows.push((cell, Some(index)));
        }
        if rows.len() == before {
            rows.push((cell, None));
        }
    }
    (rows.iter().map(|&(cell, _)| cell).collect(), rows.iter().map(|&(_, index)| index).collect())
}
