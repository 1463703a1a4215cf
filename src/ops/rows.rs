//! Rows on their way through the operations, which remember the input row that each came from.

use std::sync::Arc;

use arrow_array::{
    Array, ArrayRef, RecordBatch, RecordBatchOptions, StringArray, UInt64Array, builder::StringBuilder, cast::AsArray,
};
use arrow_schema::{DataType, FieldRef, Schema, SchemaRef};

use crate::{
    Error, Result,
    batch::Fault,
    error::{nearest, quote},
    step::{Field, Type},
    value::{Converter, Matches},
};

#[derive(Clone)]
pub struct Rows {
    pub records: RecordBatch,
    /// Never decreasing.
    pub inputs: Vec<usize>,
    /// In row order.
    pub faults: Vec<Fault>,
}

/// What an operation makes of some rows.
pub struct Outcome {
    pub onward: Rows,
    /// One for each of the operation's own ports.
    pub aside: Vec<Rows>,
    /// By index among the rows that it got. What it gave for these is removed later.
    pub failures: Vec<(usize, Error)>,
}

impl Rows {
    pub fn empty(schema: SchemaRef) -> Rows {
        Rows { records: RecordBatch::new_empty(schema), inputs: Vec::new(), faults: Vec::new() }
    }

    pub fn count(&self) -> usize {
        self.inputs.len()
    }

    /// The cells of a column that [`text_column`] has found.
    pub fn texts(&self, column: usize) -> &StringArray {
        self.records.column(column).as_string()
    }

    /// The rows with these indices, which may repeat.
    pub fn take(&self, rows: &[usize]) -> Result<Rows> {
        if rows.iter().copied().eq(0..self.count()) {
            return Ok(self.clone());
        }
        let indices = UInt64Array::from_iter_values(rows.iter().map(|&row| row as u64));
        let columns = arrow_select::take::take_arrays(self.records.columns(), &indices, None)?;
        let faults_of = |(new, &old): (usize, &usize)| {
            let from = &self.faults[self.faults.partition_point(|fault| fault.row < old)..];
            from.iter().take_while(move |fault| fault.row == old).map(move |fault| Fault { row: new, ..fault.clone() })
        };
        Ok(Rows {
            records: records(self.records.schema(), columns, rows.len())?,
            inputs: rows.iter().map(|&row| self.inputs[row]).collect(),
            faults: rows.iter().enumerate().flat_map(faults_of).collect(),
        })
    }

    /// The rows with these indices, with `columns` in the place of `column`, which makes them fit `schema`.
    pub fn replace(&self, rows: &[usize], column: usize, columns: Vec<ArrayRef>, schema: &SchemaRef) -> Result<Rows> {
        // The column that goes is the large one, so it is not taken along.
        let mut others = self.clone();
        others.records.remove_column(column);
        others.faults.retain(|fault| fault.column != column);
        let mut taken = others.take(rows)?;
        for fault in taken.faults.iter_mut().filter(|fault| fault.column > column) {
            fault.column = fault.column - 1 + columns.len();
        }
        let mut all = taken.records.columns().to_vec();
        all.splice(column..column, columns);
        Ok(Rows { records: records(schema.clone(), all, rows.len())?, ..taken })
    }

    /// These rows and `more`, in the order of the input.
    pub fn merge(mut self, more: Rows) -> Result<Rows> {
        let count = self.count();
        if count == 0 {
            return Ok(more);
        }
        self.records = arrow_select::concat::concat_batches(&more.records.schema(), [&self.records, &more.records])?;
        self.inputs.extend(more.inputs);
        self.faults.extend(more.faults.into_iter().map(|fault| Fault { row: fault.row + count, ..fault }));
        let mut order: Vec<usize> = (0..self.count()).collect();
        order.sort_by_key(|&row| self.inputs[row]);
        self.take(&order)
    }
}

pub fn records(schema: SchemaRef, columns: Vec<ArrayRef>, rows: usize) -> Result<RecordBatch> {
    Ok(RecordBatch::try_new_with_options(schema, columns, &RecordBatchOptions::new().with_row_count(Some(rows)))?)
}

/// The index of the column with this name, which must hold text.
pub fn text_column(schema: &Schema, name: &str) -> Result<usize> {
    match schema.column_with_name(name) {
        Some((index, column)) if column.data_type() == &DataType::Utf8 => Ok(index),
        Some(_) => Err(Error::new(format!("the column {} cannot hold XML", quote(name)))
            .remedy("Give its field the type `String` or `Xml`, and no list.")),
        None if name.is_empty() => Err(Error::new("no column is chosen").remedy("Set `column`.")),
        None => {
            let nearest = nearest(name, schema.fields().iter().map(|column| column.name().as_str()));
            Err(Error::new(format!("there is no column {}", quote(name)))
                .remedy(nearest.map_or(String::new(), |name| format!("The nearest is {}.", quote(name)))))
        }
    }
}

/// A column of text that an operation adds.
pub fn new_column(name: &str, kind: Type) -> Result<FieldRef> {
    let converter = Converter::new(&Field { kind, ..Field::new(name, "") }).map_err(|(_, error)| error)?;
    Ok(Arc::new(converter.column()))
}

/// Adds a cell, unless the column would outgrow Arrow's offsets.
pub fn append(column: &mut StringBuilder, cell: &str) -> Result<()> {
    if column.values_slice().len() + cell.len() > Matches::CAPACITY {
        return Err(Error::new("an operation makes more than the limit of 1 GiB of text from a few rows"));
    }
    column.append_value(cell);
    Ok(())
}

/// The cells that hold a document, by row. A null or blank one holds none.
pub fn document(cells: &StringArray, row: usize) -> Option<&str> {
    Some(cells.value(row)).filter(|cell| cells.is_valid(row) && !cell.trim_ascii_start().is_empty())
}

/// An error in a cell's document. Its place moves into its words, since the row's place will be given.
pub fn in_cell(column: &str, error: &Error) -> Error {
    let place = error.place.map_or(String::new(), |at| format!(", at its line {}, column {}", at.line, at.column));
    let mut moved = Error::new(format!("{} (in the XML of {}{place})", error.problem, quote(column)));
    if let Some(field) = &error.field {
        moved = moved.in_field(field);
    }
    if let Some(value) = &error.value {
        moved = moved.with_value(value);
    }
    moved.with_remedy_of(error)
}
