//! What a column remembers of its field, in Arrow's metadata.

use std::collections::HashMap;

use arrow_schema::{DataType, Field as ArrowField};

use crate::step::{Field, Type};

const TYPE: &str = "xmlstep.type";
const POSITION: &str = "xmlstep.position";
const LENGTH: &str = "xmlstep.length";
const PRECISION: &str = "xmlstep.precision";

pub(super) fn column(field: &Field, data_type: DataType) -> ArrowField {
    let is_number = field.kind == Type::Number;
    let is_date = matches!(field.kind, Type::Date | Type::Timestamp | Type::Instant);
    let mut metadata = HashMap::new();
    if field.kind == Type::Xml {
        metadata.insert(TYPE.to_owned(), "Xml".to_owned());
    }
    if !field.position.is_empty() {
        metadata.insert(POSITION.to_owned(), field.position.clone());
    }
    if let Some(length @ 1..) = field.length
        && (is_number || is_date)
    {
        metadata.insert(LENGTH.to_owned(), length.to_string());
    }
    if let Some(precision) = field.precision
        && is_number
    {
        metadata.insert(PRECISION.to_owned(), precision.to_string());
    }
    ArrowField::new(&field.name, data_type, true).with_metadata(metadata)
}

/// The type of a column's values, or of the items of its lists.
pub fn type_of(column: &ArrowField) -> Type {
    let data_type = match column.data_type() {
        DataType::List(item) => item.data_type(),
        other => other,
    };
    match data_type {
        DataType::Int64 => Type::Integer,
        DataType::Float64 => Type::Number,
        DataType::Decimal128(..) => Type::Decimal,
        DataType::Boolean => Type::Boolean,
        DataType::Date32 => Type::Date,
        DataType::Timestamp(_, None) => Type::Timestamp,
        DataType::Timestamp(_, Some(_)) => Type::Instant,
        _ if column.metadata().contains_key(TYPE) => Type::Xml,
        _ => Type::String,
    }
}

/// The position that the step gave a column, if it came from a field.
pub fn position_of(column: &ArrowField) -> Option<&str> {
    column.metadata().get(POSITION).map(String::as_str)
}

/// How many significant figures of a Number, or characters of a date, are printed.
pub fn length_of(column: &ArrowField) -> Option<usize> {
    column.metadata().get(LENGTH)?.parse().ok()
}

/// How many decimals of a Number are printed. It wins over [`length_of`].
pub fn precision_of(column: &ArrowField) -> Option<usize> {
    column.metadata().get(PRECISION)?.parse().ok()
}
