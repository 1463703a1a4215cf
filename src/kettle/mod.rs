//! Steps from and for Kettle (Pentaho Data Integration) and Apache Hop.
//!
//! Both ways come with a report of what was not carried over or will behave differently. Its items
//! have the shape of errors, and name the setting that they are about.

mod export;
mod import;
mod paths;
mod xpath;

use std::path::Path;

pub use export::{Exported, export};
pub use import::{Imported, import};

/// The columns about the file that `getXMLData` can add, by the tags that name them.
const FILE_COLUMNS: [&str; 8] = [
    "shortFileFieldName",
    "extensionFieldName",
    "pathFieldName",
    "sizeFieldName",
    "hiddenFieldName",
    "lastModificationTimeFieldName",
    "uriNameFieldName",
    "rootUriNameFieldName",
];

/// The kind of file that holds a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// A transformation, `.ktr`.
    Kettle,
    /// A pipeline, `.hpl`.
    Hop,
}

impl Dialect {
    /// The dialect that a file's extension names.
    pub fn of(path: &Path) -> Option<Dialect> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "ktr" => Some(Dialect::Kettle),
            "hpl" => Some(Dialect::Hop),
            _ => None,
        }
    }

    /// The program's name.
    pub fn name(self) -> &'static str {
        match self {
            Dialect::Kettle => "Kettle",
            Dialect::Hop => "Hop",
        }
    }

    /// The tag of a step.
    fn step_tag(self) -> &'static str {
        match self {
            Dialect::Kettle => "step",
            Dialect::Hop => "transform",
        }
    }
}
