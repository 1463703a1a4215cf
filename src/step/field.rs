//! A field: where a column's text stands, and how it becomes a value.

use serde::{Deserialize, Serialize};

use super::is_default;

/// One column of a table.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Field {
    /// Unique in its table.
    #[serde(skip_serializing_if = "is_default")]
    pub name: String,
    /// The way from the row to the value, or a flat file's column.
    #[serde(skip_serializing_if = "is_default")]
    pub position: String,
    /// Spelt `type` in the step file.
    #[serde(rename = "type", skip_serializing_if = "is_default")]
    pub kind: Type,
    /// Whether the type is a guess, so that a text which would not print the same again, such as `01067`, is a fault.
    #[serde(skip_serializing_if = "is_default")]
    pub guessed: bool,
    /// Whether a Date or Timestamp takes the day and time as written, and drops an offset.
    #[serde(skip_serializing_if = "is_default")]
    pub local: bool,
    /// A Java number or date mask.
    #[serde(skip_serializing_if = "is_default")]
    pub format: String,
    /// A Decimal's digits, or how much of a Number or Date is printed.
    #[serde(skip_serializing_if = "is_default")]
    pub length: Option<u32>,
    /// A Decimal's decimals, or how many a Number is printed with.
    #[serde(skip_serializing_if = "is_default")]
    pub precision: Option<u32>,
    /// A symbol that may stand on either side of a number.
    #[serde(skip_serializing_if = "is_default")]
    pub currency: String,
    /// The decimal symbol; `.` when not set.
    #[serde(skip_serializing_if = "is_default")]
    pub decimal: String,
    /// The symbol between groups of digits; none when not set.
    #[serde(skip_serializing_if = "is_default")]
    pub group: String,
    /// For a String. Other types ignore outer white space anyway.
    #[serde(skip_serializing_if = "is_default")]
    pub trim: Trim,
    /// Whether the texts of the elements inside are a part of the value even where they would be unread.
    #[serde(skip_serializing_if = "is_default")]
    pub all_text: bool,
    /// Whether a null is a fault.
    #[serde(skip_serializing_if = "is_default")]
    pub required: bool,
    /// Whether it may be absent from a whole file or run without a warning.
    #[serde(skip_serializing_if = "is_default")]
    pub optional: bool,
    /// Whether a null or empty value takes the previous row's.
    #[serde(skip_serializing_if = "is_default")]
    pub repeat: bool,
    /// For a position that matches more than once.
    #[serde(skip_serializing_if = "is_default")]
    pub many: Many,
}

impl Field {
    /// A String field with no other setting.
    pub fn new(name: impl Into<String>, position: impl Into<String>) -> Field {
        Field { name: name.into(), position: position.into(), ..Field::default() }
    }
}

/// The type of a field's values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Type {
    /// Text, as it stands.
    #[default]
    String,
    /// A whole number of 64 bits.
    Integer,
    /// A floating-point number of 64 bits.
    Number,
    /// An exact number.
    Decimal,
    /// True or false.
    Boolean,
    /// A day.
    Date,
    /// A date and time in no zone.
    Timestamp,
    /// A date and time with an offset, kept as UTC.
    Instant,
    /// The node's markup.
    Xml,
}

/// Which ends of a text lose their white space.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Trim {
    /// Neither.
    #[default]
    None,
    /// The start.
    Left,
    /// The end.
    Right,
    /// The start and the end.
    Both,
}

/// What to do when a position matches more than once in a row.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Many {
    /// The row is faulty.
    #[default]
    Error,
    /// The first in the document.
    First,
    /// The last in the document.
    Last,
    /// A list of them all.
    List,
    /// One text, with this between the values.
    Join(String),
}
