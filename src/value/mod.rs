//! Text to typed columns, and typed columns to printed text.

mod matches;

use arrow_array::{Array, ArrayRef};
pub use matches::{Match, Matches};

use crate::{Error, Result, step::Field};

/// Turns the matches of one field into a column. It is chosen once, when the step is checked.
#[derive(Clone, Debug)]
pub struct Converter {}

/// A match that gives no value. The error names the field and the text, but no file or place.
#[derive(Clone, Debug)]
pub struct BadValue {
    pub row: usize,
    /// [`Match::at`]
    pub at: u64,
    pub error: Error,
}

impl Converter {
    /// Checks a field's type, mask, symbols and sizes. An error comes with the key that it is about.
    pub fn new(field: &Field) -> Result<Converter, (&'static str, Error)> {
        todo!("{field:?}")
    }

    /// The column's name and type. It is nullable, and its metadata holds what printing needs.
    pub fn column(&self) -> arrow_schema::Field {
        todo!()
    }

    /// Applies `many`, `trim` and the type to give `rows` cells. A bad value leaves a null.
    pub fn convert(&self, matches: Matches, rows: usize, bad: &mut Vec<BadValue>) -> ArrayRef {
        todo!("{matches:?} {rows} {bad:?}")
    }
}

/// Each row's text as it was found, as a string column; several matches are joined by `; `.
pub fn raw_text(matches: &Matches, rows: usize) -> ArrayRef {
    todo!("{matches:?} {rows}")
}

/// The type that the step gave a column.
pub fn type_of(column: &arrow_schema::Field) -> crate::step::Type {
    todo!("{column}")
}

/// The position that the step gave a column, if it came from a field.
pub fn position_of(column: &arrow_schema::Field) -> Option<&str> {
    todo!("{column}")
}

/// Prints the cells of one column, as previews, CSV and XML show them.
pub struct Printer<'a> {
    array: &'a dyn Array,
}

impl<'a> Printer<'a> {
    pub fn new(column: &'a arrow_schema::Field, array: &'a dyn Array) -> Printer<'a> {
        todo!("{column} {array:?}")
    }

    /// Appends a cell's text, and nothing for a null. Lists and records print as JSON.
    pub fn print(&self, row: usize, out: &mut String) {
        todo!("{row} {out} {:?}", self.array)
    }

    /// Appends a cell as a JSON value, whole: `length` and `precision` do not apply.
    pub fn print_json(&self, row: usize, out: &mut String) {
        todo!("{row} {out}")
    }
}
