//! The formats that an output can have, and the writers that turn rows into their bytes.
//!
//! A writer gets a sink for its bytes, and does not know where they go or when they show. A new format is
//! a module with a [`FormatWriter`], or just a [`TextEncoder`](text::TextEncoder) if it writes each row by
//! itself, and a variant of [`Format`]. Add that to [`Format::ALL`]; the compiler asks for the rest.

mod arrow;
mod columns;
mod csv;
mod json;
mod parquet;
mod text;
mod xlsx;
mod xml;

use std::{fmt, io::Write, path::Path, str::FromStr};

use arrow_array::RecordBatch;

use self::{
    arrow::ArrowIpcWriter, csv::CsvEncoder, json::JsonEncoder, parquet::ParquetWriter, text::TextWriter,
    xlsx::XlsxWriter, xml::XmlEncoder,
};
pub use self::{csv::looks_like_formula, xlsx::workbook_losses};
use super::{
    pool::WriterPool,
    spec::{KeyError, OutputSpec, OutputTable},
};
use crate::{
    Error, Result,
    error::{nearest, quote},
    port::Ports,
    step::Output,
    xml::write::Prefixes,
};

/// The number of digits that a 64-bit float always keeps.
pub const MAX_EXACT_DIGITS: u8 = 15;

/// Takes the bytes of one output.
pub type ByteSink = Box<dyn Write + Send>;

/// One format's way to turn the rows of one output into bytes.
trait FormatWriter: Send {
    /// Takes some rows, at least one, of the table with this index in [`OutputSpec::tables`].
    fn write(&mut self, table: usize, records: RecordBatch, pool: &WriterPool) -> Result<()>;

    /// Writes the last byte, flushes the sink, and gives warnings.
    fn finish(self: Box<Self>, pool: &WriterPool) -> Result<Vec<Error>>;
}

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
    pub(super) fn holds_several_tables(self) -> bool {
        match self {
            Format::Xlsx | Format::Sqlite => true,
            Format::Csv
            | Format::Tsv
            | Format::Parquet
            | Format::Arrow
            | Format::Json
            | Format::Jsonl
            | Format::Xml => false,
        }
    }

    /// Whether a terminal can show it.
    pub(super) fn is_text(self) -> bool {
        match self {
            Format::Csv | Format::Tsv | Format::Json | Format::Jsonl | Format::Xml => true,
            Format::Xlsx | Format::Sqlite | Format::Parquet | Format::Arrow => false,
        }
    }

    /// Checks the keys of an output that only this format reads.
    pub(super) fn check_settings(self, settings: &Output) -> Result<(), KeyError> {
        match self {
            Format::Csv | Format::Tsv => csv::check_delimiter(&settings.delimiter),
            _ => Ok(()),
        }
    }

    /// Fails if a table cannot be written in this format, as far as that shows without any rows.
    pub(super) fn check_table(self, table: &OutputTable, settings: &Output, ports: &Ports) -> Result<(), KeyError> {
        if self == Format::Xml {
            XmlEncoder::new(table, settings, ports, &Prefixes::default())?;
        }
        Ok(())
    }

    fn new_writer(
        self,
        spec: &OutputSpec,
        sink: ByteSink,
        scratch_folder: Option<&Path>,
    ) -> Result<Box<dyn FormatWriter>> {
        let table = &spec.tables[0];
        let schema = table.schema.clone();
        Ok(match self {
            Format::Xlsx => Box::new(XlsxWriter::new(spec, sink, scratch_folder)?),
            Format::Csv => Box::new(TextWriter::new(CsvEncoder::new(schema, spec.settings, ","), sink)),
            Format::Tsv => Box::new(TextWriter::new(CsvEncoder::new(schema, spec.settings, "\t"), sink)),
            Format::Parquet => Box::new(ParquetWriter::new(schema, sink, spec.budget)),
            Format::Arrow => Box::new(ArrowIpcWriter::new(&schema, sink)?),
            Format::Json => Box::new(TextWriter::new(JsonEncoder::array(schema), sink)),
            Format::Jsonl => Box::new(TextWriter::new(JsonEncoder::lines(schema), sink)),
            Format::Xml => {
                let encoder = XmlEncoder::new(table, spec.settings, spec.ports, &Prefixes::of(spec.step));
                Box::new(TextWriter::new(encoder.map_err(|it| it.error)?, sink))
            }
            Format::Sqlite => unreachable!("a database is a destination of its own, and takes rows and not bytes"),
        })
    }

    /// Every name, for a message.
    pub(super) fn names() -> String {
        Format::ALL.map(Format::name).join(", ")
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Format> {
        for format in Format::ALL {
            if format.extensions().iter().any(|extension| extension.eq_ignore_ascii_case(name.trim())) {
                return Ok(format);
            }
        }
        let likely = nearest(name, Format::ALL.map(Format::name)).unwrap_or_default();
        Err(Error::new(format!("there is no format {}", quote(name)))
            .remedy(format!("Did you mean `{likely}`? The formats are {}.", Format::names())))
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// Writes the rows of one output to a sink, in any format but SQLite.
pub struct ByteWriter {
    /// Until it is finished.
    writer: Option<Box<dyn FormatWriter>>,
}

impl ByteWriter {
    /// A format that must set rows aside on disk does so in `scratch_folder`, or else in the system's folder for that.
    pub(super) fn new(
        format: Format,
        spec: &OutputSpec,
        sink: ByteSink,
        scratch_folder: Option<&Path>,
    ) -> Result<ByteWriter> {
        Ok(ByteWriter { writer: Some(format.new_writer(spec, sink, scratch_folder)?) })
    }

    pub fn write(&mut self, table: usize, records: RecordBatch, pool: &WriterPool) -> Result<()> {
        self.writer.as_mut().expect("no rows come after `finish`").write(table, records, pool)
    }

    /// Writes the last byte, closes the sink, and gives warnings.
    pub fn finish(&mut self, pool: &WriterPool) -> Result<Vec<Error>> {
        self.writer.take().expect("`finish` is called once").finish(pool)
    }
}

/// A printed Integer or Decimal as a float, if that loses no digit.
///
/// Zeros at the start and at the end of a fraction do not count, so `0.012500` has three digits.
pub fn exact_float(printed: &str) -> Option<f64> {
    let mut digits = printed.trim_start_matches(['-', '0', '.']);
    if printed.contains('.') {
        digits = digits.trim_end_matches('0');
    }
    if digits.bytes().filter(u8::is_ascii_digit).count() > MAX_EXACT_DIGITS.into() {
        return None;
    }
    fast_float2::parse(printed).ok()
}
