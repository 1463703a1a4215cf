//! What the operations share for columns that hold XML.

use std::sync::Arc;

use arrow_array::builder::StringBuilder;
use arrow_schema::{DataType, FieldRef, Schema};

use crate::{
    Error, Result,
    error::{nearest, quote},
    step::{Field, Type},
    value::{Converter, Matches},
};

/// The index of the column with this name, which must hold text.
pub fn text_column(schema: &Schema, name: &str) -> Result<usize> {
    match schema.column_with_name(name) {
        Some((index, column)) if column.data_type() == &DataType::Utf8 => Ok(index),
        Some(_) => Err(Error::new(format!("the column {} cannot hold XML", quote(name)))
            .remedy("Give its field the type `String` or `Xml`, and no list.")),
        None if name.is_empty() => Err(Error::new("no column is chosen").remedy("Set `column`.")),
        None => {
            let nearest = nearest(name, schema.fields().iter().map(|column| column.name().as_str()));
            let remedy = nearest.map_or(String::new(), |name| format!("The nearest is {}.", quote(name)));
            Err(Error::new(format!("there is no column {}", quote(name))).remedy(remedy))
        }
    }
}

/// A column of text that an operation adds.
pub fn new_column(name: &str, kind: Type) -> Result<FieldRef> {
    let converter = Converter::new(&Field { kind, ..Field::new(name, "") }).map_err(|(_, error)| error)?;
    Ok(Arc::new(converter.column()))
}

/// Adds a cell, unless the column would outgrow Arrow's offsets.
pub fn append_cell(column: &mut StringBuilder, cell: &str) -> Result<()> {
    if column.values_slice().len() + cell.len() > Matches::CAPACITY {
        return Err(Error::new("an operation makes more than the limit of 1 GiB of text from a few rows"));
    }
    column.append_value(cell);
    Ok(())
}

/// An error in a cell's document. Its place moves into its words, since the row's place will be given.
pub fn error_in_cell(column: &str, error: &Error) -> Error {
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
