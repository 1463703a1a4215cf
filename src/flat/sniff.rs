//! Guesses the delimiter, the title and the header of a file as a spreadsheet saves it.

use std::{collections::HashSet, io::Read, ops::Range};

use csv_nose::Sniffer;

use super::{
    FileStart, FlatLayout,
    columns::default_name,
    delimited::{USUAL_DELIMITERS, declared_delimiter},
    records::{Record, RecordReader},
    token_kind::TokenKind,
};
use crate::{Error, Result, error::Fix, files, step::Delimited};

/// How many bytes the delimiter is judged by.
const MAX_SAMPLE_BYTES: u64 = 1 << 18;
/// How many rows a title and a header are judged by.
pub(super) const MAX_SAMPLE_ROWS: usize = 200;
/// The numbers that may be years in a header.
const YEARS: Range<u32> = 1990..2100;

/// The settings that read a delimited file, but for its footer.
pub fn sniff(start: &FileStart, encoding: &str) -> Result<Delimited> {
    guess_settings(start, encoding).map_err(|error| error.in_file(&start.source.name))
}

fn guess_settings(start: &FileStart, encoding: &str) -> Result<Delimited> {
    let mut settings = guess_delimiter(start, encoding)?;
    let rows = first_rows(&settings, start.open()?, MAX_SAMPLE_ROWS)?;
    let title_rows = count_title_rows(&rows);
    let [first, below @ ..] = &rows[title_rows..] else { return Ok(settings) };
    if title_rows > 0 {
        settings.skip_lines = first.line - 1;
    }
    settings.header = is_header(first, below);
    // Without names, the first row says how many columns there are, and a wider row would be a fault.
    let width = rows.iter().map(Record::width).max().unwrap_or(0);
    if !settings.header && width > first.width() {
        settings.names = (0..width).map(default_name).collect::<Vec<_>>().join(",");
    }
    Ok(settings)
}

/// Settings that have the file's delimiter, and pass over a line that only declares it.
fn guess_delimiter(start: &FileStart, encoding: &str) -> Result<Delimited> {
    let mut sample = Vec::new();
    // Reading the rows meets any error again, and knows its line.
    _ = files::text::decode(start.open()?, encoding)?.take(MAX_SAMPLE_BYTES).read_to_end(&mut sample);
    let sample = String::from_utf8_lossy(&sample);
    if sample.contains('\0') {
        return Err(Error::new("the file is not text").with_fix(Fix::SaveAsText));
    }
    let first_line = sample.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
    let declared = declared_delimiter(first_line);
    let delimiter = declared
        .or_else(|| library_delimiter(&sample))
        .or_else(|| USUAL_DELIMITERS.into_iter().find(|&usual| first_line.contains(usual)));
    Ok(Delimited {
        // The comma is the default, which a step leaves out.
        delimiter: delimiter.filter(|&delimiter| delimiter != ",").unwrap_or_default().into(),
        skip_lines: declared.is_some().into(),
        encoding: encoding.into(),
        ..Delimited::default()
    })
}

/// The delimiter that `csv_nose` finds, if it is a usual one. In a single column it takes a space or a slash for one.
fn library_delimiter(sample: &str) -> Option<&'static str> {
    let found = Sniffer::new().sniff_bytes(sample.as_bytes()).ok()?.dialect.delimiter;
    USUAL_DELIMITERS.into_iter().find(|&usual| usual.as_bytes() == [found] && sample.contains(usual))
}

fn first_rows(settings: &Delimited, bytes: impl Read, max_rows: usize) -> Result<Vec<Record>> {
    let layout = FlatLayout::delimited(settings)?;
    let mut records = RecordReader::new(&layout, bytes)?;
    let mut record = Record::default();
    let mut rows = Vec::new();
    while rows.len() < max_rows && records.read(&mut record)? {
        rows.push(record.clone());
    }
    Ok(rows)
}

/// How many rows at the top are a title, such as `Stock list,,` over `part,code,price`.
///
/// A title fills at most half of the table's columns. Unless a header follows, it may be data, and stays.
fn count_title_rows(rows: &[Record]) -> usize {
    let mut counts: Vec<usize> = rows.iter().map(Record::value_count).collect();
    counts.sort_unstable();
    // The upper quartile is swayed neither by rows with gaps nor by a few that are too wide.
    let table_width = counts.get(counts.len() * 3 / 4).copied().unwrap_or(0);
    let top = rows.iter().position(|row| 2 * row.value_count() > table_width).unwrap_or(0);
    if top > 0 && top + 1 < rows.len() && is_header(&rows[top], &rows[top + 1..]) { top } else { 0 }
}

fn is_header(row: &Record, below: &[Record]) -> bool {
    looks_like_names(row) || differs_from_columns(row, below) && !row.is_mostly_gaps()
}

/// Whether the row looks unlike the values in each column of numbers or dates, as `A100,B200` does over `1,2`.
fn differs_from_columns(row: &Record, below: &[Record]) -> bool {
    let mut differing = Vec::new();
    for (column, token) in row.tokens().enumerate() {
        let Some(column_kind) = TokenKind::of_column(below, column) else { continue };
        match TokenKind::of(token) {
            TokenKind::Blank => {}
            kind if kind == column_kind => return false,
            _ => differing.push(token),
        }
    }
    // One `12A` or `2024-01` may be an odd value.
    differing.len() > 1 || differing.iter().any(|token| token.trim().starts_with(char::is_alphabetic))
}

/// Whether a row is words that mostly differ, and has no number, date, address or markup.
fn looks_like_names(row: &Record) -> bool {
    let names: Vec<&str> = row.tokens().map(str::trim).filter(|token| !token.is_empty()).collect();
    let is_year = |name: &str| name.parse().is_ok_and(|year| YEARS.contains(&year));
    // A cross table has a column for each year: `town,2030,2031`.
    let has_years = names.windows(2).any(|pair| is_year(pair[0]) && is_year(pair[1]) && pair[0] != pair[1]);
    let distinct = names.iter().collect::<HashSet<_>>().len();
    names.iter().all(|name| is_word(name) || has_years && is_year(name)) && 2 * distinct > row.filled_width()
}

/// `price` and `Q1 2030` are words, but `A100` and `<a>` are not.
fn is_word(token: &str) -> bool {
    let letters = token.matches(char::is_alphabetic).count();
    let digits = token.matches(char::is_numeric).count();
    (letters >= digits || letters > 0 && token.contains(' ')) && !token.starts_with('<') && !is_address(token)
}

/// Whether a token is a URL or a mail address.
fn is_address(token: &str) -> bool {
    let is_mail = token.split_once('@').is_some_and(|(user, host)| !user.is_empty() && host.contains('.'));
    token.contains("://") || is_mail && !token.contains(' ')
}
