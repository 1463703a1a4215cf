//! `required`: a cell that is null or empty is a fault, unless `repeat` fills it.

use super::{Table, TableRows};
use crate::{
    Error,
    batch::{Fault, copies::CellSizes, faults_of_row},
    error::Place,
};

/// The required fields of one table, while its rows are numbered.
pub struct Required {
    fields: Vec<RequiredField>,
}

struct RequiredField {
    column: usize,
    repeats: bool,
    /// Whether `repeat` has a value for the next row. It fills the cells only once all rows have their verdicts.
    has_earlier_value: bool,
}

impl Required {
    pub fn new(table: &Table) -> Required {
        let field = |column: usize| RequiredField {
            column,
            repeats: table.columns[column].field.repeat,
            has_earlier_value: false,
        };
        Required { fields: table.required_columns().map(field).collect() }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.fields.is_empty()
    }

    /// No value is repeated from one document into the next.
    pub fn start_document(&mut self) {
        for field in &mut self.fields {
            field.has_earlier_value = false;
        }
    }

    /// Adds the faults of the next row that is not skipped. A cell that has a fault gets no second one.
    pub fn check(&mut self, table: &Table, rows: &TableRows, row: usize, faults: &mut Vec<Fault>) {
        for field in &mut self.fields {
            let column = field.column;
            if faults_of_row(&rows.faults, row).iter().any(|fault| fault.column == column) {
                field.has_earlier_value = false;
            } else if !is_empty(rows, column, row) {
                field.has_earlier_value = field.repeats;
            } else if !field.has_earlier_value {
                let error = missing_value(&table.columns[column].field.name).at(Place::unpack(rows.places[row]));
                faults.push(Fault { row, column, error });
            }
        }
    }

    /// Whether the next row will have a fault, given which of its columns are empty.
    pub fn will_fail(&self, is_empty: impl Fn(usize) -> bool) -> bool {
        self.fields.iter().any(|field| !field.has_earlier_value && is_empty(field.column))
    }
}

/// The required columns in which a row has no value of its own.
pub fn empty_columns(table: &Table, rows: &TableRows, row: usize) -> impl Iterator<Item = usize> {
    table.required_columns().filter(move |&column| is_empty(rows, column, row))
}

fn is_empty(rows: &TableRows, column: usize, row: usize) -> bool {
    CellSizes::of(&rows.columns[column]).is_empty(row)
}

/// The error for a row without a value in this required field.
pub fn missing_value(field: &str) -> Error {
    Error::new("the row has no value, but one is required")
        .remedy("Correct the data or the field's position, or turn `required` off.")
        .in_field(field)
}
