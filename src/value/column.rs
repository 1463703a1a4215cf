//! What a column remembers of its field, in Arrow's metadata.

use std::collections::HashMap;

use arrow_schema::{DataType, Field as Column};

use crate::step::{Field, Type};

const TYPE: &str = "xmlstep.type";
const POSITION: &str = "xmlstep.position";
const LENGTH: &str = "xmlstep.length";
const PRECISION: &str = "xmlstep.precision";

pub(super) fn column(field: &Field, data_type: DataType) -> Column {
    let is_number = field.kind == Type::Number;
    let is_date = matches!(field.kind, Type::Date | Type::Timestamp | Type::Instant);
    let entries = [
        (TYPE, (field.kind == Type::Xml).then(|| "Xml".to_owned())),
        (POSITION, (!field.position.is_empty()).then(|| field.position.clone())),
        (LENGTH, field.length.filter(|&length| length > 0 && (is_number || is_date)).map(|n| n.to_string())),
        (PRECISION, field.precision.filter(|_| is_number).map(|n| n.to_string())),
    ];
    let metadata: HashMap<_, _> = entries.into_iter().filter_map(|(key, text)| Some((key.to_owned(), text?))).collect();
    Column::new(&field.name, data_type, true).with_metadata(metadata)
}

/// The type of a column's values, or of the items of its lists.
pub fn type_of(column: &Column) -> Type {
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
pub fn position_of(column: &Column) -> Option<&str> {
    column.metadata().get(POSITION).map(String::as_str)
}

/// How many significant figures of a Number, or characters of a date, are printed.
pub fn length_of(column: &Column) -> Option<usize> {
    column.metadata().get(LENGTH)?.parse().ok()
}

/// How many decimals of a Number are printed. It wins over [`length_of`].
pub fn precision_of(column: &Column) -> Option<usize> {
    column.metadata().get(PRECISION)?.parse().ok()
}
