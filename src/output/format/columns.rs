//! The names of the columns in a file that is there already, read from as little of it as will do.

use std::{
    io::{Read, Seek, SeekFrom},
    sync::LazyLock,
};

use parquet::file::metadata::{FooterTail, ParquetMetaDataReader};
use quick_xml::events::Event;
use regex::Regex;

use super::{Format, csv::SAFE_DELIMITERS, xlsx::EarlierWorkbook};
use crate::step::Output;

/// How much of a text file is looked at. The keys come first, so a row that is cut here still shows them.
const START_BYTES: u64 = 64 << 10;

impl Format {
    /// The columns of the one table in a file, if it reads as this format. JSON and XML without rows have none.
    pub(in crate::output) fn columns_in(self, file: impl Read + Seek, settings: &Output) -> Option<Vec<String>> {
        match self {
            Format::Csv | Format::Tsv => Some(csv_columns(&start_of(file)?, &settings.delimiter)),
            Format::Json | Format::Jsonl => json_columns(&start_of(file)?),
            Format::Xml => xml_columns(&start_of(file)?),
            Format::Parquet => parquet_columns(file),
            Format::Arrow => {
                let schema = arrow_ipc::reader::FileReader::try_new(file, None).ok()?.schema();
                Some(schema.fields().iter().map(|field| field.name().clone()).collect())
            }
            Format::Xlsx => EarlierWorkbook::read(file)?.columns_of_only_sheet(),
            Format::Sqlite => None,
        }
    }
}

fn start_of(file: impl Read) -> Option<String> {
    let mut bytes = Vec::new();
    file.take(START_BYTES).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).trim_start_matches('\u{FEFF}').trim().into())
}

/// The earlier run may have had another delimiter, so the usual ones count too.
fn csv_columns(start: &str, delimiter: &str) -> Vec<String> {
    let Some(header) = start.lines().next() else { return Vec::new() };
    let header = if delimiter.is_empty() { header.into() } else { header.replace(delimiter, ",") };
    header.split(SAFE_DELIMITERS).map(|name| name.trim_matches('"').into()).collect()
}

/// The keys of the first record, as far as its first list.
fn json_columns(start: &str) -> Option<Vec<String>> {
    /// A key and, if it is a text, a number or a word, its value: `"id":7,`.
    static MEMBER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"^\s*"((?:[^"\\]|\\.)*)"\s*:\s*(?:"(?:[^"\\]|\\.)*"|[-+.0-9a-zE]*)\s*,?"#).expect("it is sound")
    });
    let records = start.trim_start_matches('[').trim_start();
    if matches!(records, "" | "]") {
        return Some(Vec::new());
    }
    let mut rest = records.strip_prefix('{')?;
    let mut columns = Vec::new();
    while let Some(member) = MEMBER.captures(rest) {
        columns.push(member[1].into());
        rest = &rest[member[0].len()..];
    }
    Some(columns).filter(|columns| !columns.is_empty())
}

/// The elements in the first row, which is the root's first child.
fn xml_columns(start: &str) -> Option<Vec<String>> {
    /// How many elements are open around a column's.
    const COLUMN_DEPTH: usize = 2;
    let mut reader = quick_xml::Reader::from_str(start);
    reader.config_mut().expand_empty_elements = true;
    reader.config_mut().trim_text(true);
    let mut columns = Vec::new();
    let mut depth = 0;
    loop {
        match reader.read_event() {
            Ok(Event::Start(tag)) => {
                if depth == COLUMN_DEPTH {
                    columns.push(tag.name().as_ref().to_owned());
                }
                depth += 1;
            }
            Ok(Event::End(_)) if depth > COLUMN_DEPTH => depth -= 1,
            // The root ends, and has had no row.
            Ok(Event::End(_)) if depth < COLUMN_DEPTH => return Some(Vec::new()),
            Ok(Event::Text(_)) if depth < COLUMN_DEPTH => return None,
            Ok(Event::End(_) | Event::Eof) | Err(_) => return Some(columns).filter(|columns| !columns.is_empty()),
            Ok(_) => {}
        }
    }
}

/// A Parquet file ends in its metadata, the length of that, and a magic number.
fn parquet_columns(mut file: impl Read + Seek) -> Option<Vec<String>> {
    let mut tail = [0; 8];
    let tail_start = file.seek(SeekFrom::End(-(tail.len() as i64))).ok()?;
    file.read_exact(&mut tail).ok()?;
    let length = FooterTail::try_new(&tail).ok()?.metadata_length();
    file.seek(SeekFrom::Start(tail_start.checked_sub(length as u64)?)).ok()?;
    let mut metadata = vec![0; length];
    file.read_exact(&mut metadata).ok()?;
    let schema = ParquetMetaDataReader::decode_schema(&metadata).ok()?;
    Some(schema.root_schema().get_fields().iter().map(|field| field.name().into()).collect())
}
