//! The formats that an output can have.

use std::{fmt, path::Path, str::FromStr};

use crate::{
    Error, Result,
    error::{nearest, quote},
};

/// A kind of output file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Xlsx,
    Csv,
    Tsv,
    Parquet,
    Arrow,
    Json,
    Jsonl,
    Sqlite,
    Xml,
}

impl Format {
    /// In the order in which the designer offers them.
    pub const ALL: [Format; 9] = {
        use Format::*;
        [Xlsx, Csv, Tsv, Parquet, Arrow, Json, Jsonl, Sqlite, Xml]
    };

    /// As a step and `--format` spell it. It is also the usual extension.
    pub fn name(self) -> &'static str {
        self.extensions()[0]
    }

    /// As people call it.
    pub fn label(self) -> &'static str {
        match self {
            Format::Xlsx => "Excel workbook",
            Format::Csv => "CSV",
            Format::Tsv => "TSV",
            Format::Parquet => "Parquet",
            Format::Arrow => "Arrow",
            Format::Json => "JSON",
            Format::Jsonl => "JSON Lines",
            Format::Sqlite => "SQLite database",
            Format::Xml => "XML",
        }
    }

    pub fn extensions(self) -> &'static [&'static str] {
        match self {
            Format::Xlsx => &["xlsx"],
            Format::Csv => &["csv"],
            Format::Tsv => &["tsv", "tab"],
            Format::Parquet => &["parquet"],
            Format::Arrow => &["arrow", "feather"],
            Format::Json => &["json"],
            Format::Jsonl => &["jsonl", "ndjson"],
            Format::Sqlite => &["sqlite", "sqlite3", "db"],
            Format::Xml => &["xml"],
        }
    }

    /// The format that a path's extension stands for.
    pub fn of_path(path: impl AsRef<Path>) -> Option<Format> {
        path.as_ref().extension()?.to_str()?.parse().ok()
    }

    /// Whether one file can hold several ports, as sheets or tables.
    pub(super) fn holds_several(self) -> bool {
        matches!(self, Format::Xlsx | Format::Sqlite)
    }

    pub(super) fn is_text(self) -> bool {
        !matches!(self, Format::Xlsx | Format::Sqlite | Format::Parquet | Format::Arrow)
    }

    /// Every name, for a message.
    pub(super) fn names() -> String {
        Format::ALL.map(Format::name).join(", ")
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Format> {
        let named = |format: &Format| format.extensions().iter().any(|known| known.eq_ignore_ascii_case(name.trim()));
        Format::ALL.into_iter().find(named).ok_or_else(|| {
            let likely = nearest(name, Format::ALL.map(Format::name)).unwrap_or_default();
            Error::new(format!("there is no format {}", quote(name)))
                .remedy(format!("Did you mean `{likely}`? The formats are {}.", Format::names()))
        })
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
