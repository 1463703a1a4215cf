//! A field: where a column's text stands, and how it becomes a value.

use serde::{Deserialize, Serialize};

use super::is_default;

/// One column of a table.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Field {
    #[serde(skip_serializing_if = "is_default")]
    pub name: String,
    #[serde(skip_serializing_if = "is_default")]
    pub position: String,
    #[serde(rename = "type", skip_serializing_if = "is_default")]
    pub kind: Type,
    /// A Java number or date mask.
    #[serde(skip_serializing_if = "is_default")]
    pub format: String,
    #[serde(skip_serializing_if = "is_default")]
    pub length: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub precision: Option<u32>,
    #[serde(skip_serializing_if = "is_default")]
    pub currency: String,
    #[serde(skip_serializing_if = "is_default")]
    pub decimal: String,
    #[serde(skip_serializing_if = "is_default")]
    pub group: String,
    #[serde(skip_serializing_if = "is_default")]
    pub trim: Trim,
    /// Whether a null or empty value takes the previous row's.
    #[serde(skip_serializing_if = "is_default")]
    pub repeat: bool,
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
    #[default]
    String,
    Integer,
    Number,
    /// An exact number.
    Decimal,
    Boolean,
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
    #[default]
    None,
    Left,
    Right,
    Both,
}

/// What to do when a position matches more than once in a row.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Many {
    #[default]
    Error,
    First,
    Last,
    List,
    /// One text, with this between the values.
    Join(String),
}
