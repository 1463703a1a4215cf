//! Parse: replaces an XML column with fields read from it.

use std::{collections::HashSet, sync::Arc};

use arrow_array::{Array, BooleanArray, UInt64Array, cast::AsArray};
use arrow_schema::{Schema, SchemaRef};
use arrow_select::{nullif::nullif, take::take_arrays};

use super::{
    Apply, TrackedRows, Transform, Transformed,
    cells::Cells,
    columns::{error_in_cell, text_column},
};
use crate::{
    Error, Result, Step,
    error::quote,
    port::XmlPaths,
    read::{CellReader, CellRows, CellTable},
    rows::missing_value,
    step::{Context, Xml},
};

pub struct Parse {
    /// The index and the name of the column of XML.
    column: usize,
    name: String,
    table: CellTable,
    /// The name of its first required field.
    required: Option<String>,
    /// The columns of the rows that it makes.
    pub columns: SchemaRef,
}

impl Parse {
    /// Each cell is read as `step` would read a file with these settings.
    pub fn new(name: &str, settings: Xml, step: Step, input: &SchemaRef, context: &Context) -> Result<Parse> {
        let column = text_column(input, name)?;
        if step.fields.is_empty() {
            return Err(Error::new("Parse has no fields").remedy("Add to `fields` what it is to read."));
        }
        let required = step.fields.iter().find(|field| field.required).map(|field| field.name.clone());
        let table = CellTable::new(settings, step, context)?;
        let mut columns = input.fields().to_vec();
        columns.splice(column..=column, table.columns().iter().cloned());
        let mut names = HashSet::new();
        for name in columns.iter().map(|column| column.name()) {
            if !names.insert(name) {
                let error = Error::new(format!("there is a column {} already", quote(name)));
                return Err(error.remedy("Give the field another name."));
            }
        }
        Ok(Parse { column, name: name.into(), table, required, columns: Arc::new(Schema::new(columns)) })
    }

    /// The paths of its columns, given those of the columns that it gets.
    pub fn xml_paths(&self, input: &XmlPaths) -> XmlPaths {
        let mut paths = input.clone();
        paths.positions.remove(&self.name);
        paths.positions.extend(self.table.xml_paths().positions);
        paths
    }

    fn apply(&self, reader: &mut CellReader, rows: &TrackedRows) -> Result<Transformed> {
        let cells = Cells::new(rows.records.column(self.column))?;
        let count = cells.texts.len();
        let is_blank = BooleanArray::from_iter((0..count).map(|cell| cells.document(cell).is_none()));
        let mut parsed = reader.read(nullif(&cells.texts, &is_blank)?.as_string())?;
        if let Some(field) = &self.required {
            // A cell without a match would give a row of nulls.
            for cell in (0..count).filter(|cell| parsed.cells.binary_search(cell).is_err()) {
                parsed.errors.entry(cell).or_insert_with(|| missing_value(field));
            }
        }
        add_null_rows(&mut parsed, count)?;
        let errors = parsed.errors.iter().map(|(&cell, error)| (cell, error_in_cell(&self.name, error))).collect();
        let (indices, columns) = cells.spread(parsed.cells, parsed.columns)?;
        Ok(Transformed {
            onward: rows.replace_column(&indices, self.column, columns, &self.columns)?,
            aside: Vec::new(),
            failures: cells.failures(errors),
        })
    }
}

impl Transform for Parse {
    fn start(&self) -> Apply<'_> {
        let mut reader = self.table.reader();
        Box::new(move |rows| self.apply(&mut reader, rows))
    }

    fn warnings(&self) -> Vec<Error> {
        self.table.warnings().iter().map(|warning| error_in_cell(&self.name, warning)).collect()
    }
}

/// Gives each of `count` cells that has no row a row of nulls, so that its other columns are not lost.
fn add_null_rows(parsed: &mut CellRows, count: usize) -> Result<()> {
    let cells_with_rows = parsed.cells.chunk_by(usize::eq).count();
    if cells_with_rows == count {
        return Ok(());
    }
    let mut cells = Vec::new();
    let mut old_rows = Vec::new();
    let mut next_row = 0;
    for cell in 0..count {
        if parsed.cells.get(next_row) != Some(&cell) {
            cells.push(cell);
            old_rows.push(None);
        }
        while parsed.cells.get(next_row) == Some(&cell) {
            cells.push(cell);
            old_rows.push(Some(next_row as u64));
            next_row += 1;
        }
    }
    parsed.columns = take_arrays(&parsed.columns, &UInt64Array::from(old_rows), None)?;
    parsed.cells = cells;
    Ok(())
}
