//! Finds the delimiter, the title and the header of a file as a spreadsheet saves it.

use std::{collections::HashSet, io::Read};

use csv_nose::Sniffer;

use super::{
    Layout,
    columns::unnamed,
    delimited::USUAL,
    look::Look,
    records::{Record, Records},
};
use crate::{
    Error, Progress, Result,
    error::Fix,
    files::{self, Source},
    step::{Content, Delimited},
};

/// How many bytes the delimiter is judged by.
const SAMPLE: u64 = 1 << 18;
/// How many rows a title and a header are judged by.
pub(super) const ROWS: usize = 200;

/// The settings that read a delimited file.
pub fn sniff(source: &Source, encoding: &str) -> Result<Delimited> {
    settings(source, encoding).map_err(|error| error.in_file(&source.name))
}

fn settings(source: &Source, encoding: &str) -> Result<Delimited> {
    let mut sample = Vec::new();
    // Reading the rows below meets any error again, and knows its line.
    _ = files::text::decode(source.open(&Progress::default())?, encoding)?.take(SAMPLE).read_to_end(&mut sample);
    let sample = String::from_utf8_lossy(&sample);
    if sample.contains('\0') {
        return Err(Error::new("the file is not text").with_fix(Fix::SaveAsText));
    }
    let sniffed = Sniffer::new().sniff_bytes(sample.as_bytes()).ok().map(|found| found.dialect);
    let first_line = sample.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
    // Excel takes the delimiter from such a line.
    let declared = first_line.strip_prefix("sep=").filter(|sign| sign.len() == 1);
    // In a single column the library takes a space or a slash for a delimiter.
    let found = USUAL.into_iter().find(|usual| sniffed.as_ref().is_some_and(|it| usual.as_bytes() == [it.delimiter]));
    let delimiter = declared
        .or(found.filter(|&found| sample.contains(found)))
        .or_else(|| USUAL.into_iter().find(|&usual| first_line.contains(usual)));
    let mut settings = Delimited {
        delimiter: delimiter.filter(|&delimiter| delimiter != ",").unwrap_or_default().into(),
        skip_lines: declared.is_some().into(),
        encoding: encoding.into(),
        ..Delimited::default()
    };

    let rows = first_rows(&settings, source, ROWS)?;
    let mut widths: Vec<usize> = rows.iter().map(Record::values).collect();
    widths.sort_unstable();
    // A title fills few of the table's columns. Unless a header follows, it may be data, and stays.
    let width = widths.get(widths.len() * 3 / 4).copied().unwrap_or(0);
    let table = rows.iter().position(|row| 2 * row.values() > width).unwrap_or(0);
    let top =
        if table > 0 && table + 1 < rows.len() && is_header(&rows[table], &rows[table + 1..]) { table } else { 0 };
    let Some(first) = rows.get(top) else { return Ok(settings) };
    if top > 0 {
        settings.skip_lines = first.line - 1;
    }
    settings.header = is_header(first, &rows[top + 1..]);
    if !settings.header {
        let width = rows.iter().map(Record::width).max().unwrap_or(0);
        if width > first.width() {
            settings.names = (0..width).map(unnamed).collect::<Vec<_>>().join(",");
        }
    }
    Ok(settings)
}

pub(super) fn first_rows(settings: &Delimited, source: &Source, most: usize) -> Result<Vec<Record>> {
    let layout = Layout::new(&Content::Delimited(settings.clone()))?;
    let (mut records, mut record) = (Records::open(&layout, source, &Progress::default())?, Record::default());
    let mut rows = Vec::new();
    while rows.len() < most && records.read(&mut record)? {
        rows.push(record.clone());
    }
    Ok(rows)
}

fn is_header(row: &Record, below: &[Record]) -> bool {
    // Over a column of numbers or dates, a name looks unlike the values.
    let typed = |(column, token)| Some((token, Look::of_column(below, column)?));
    let tops: Vec<_> = row.tokens().enumerate().filter_map(typed).filter(|it| Look::of(it.0) != Look::Blank).collect();
    let contrasts = tops.iter().all(|&(token, look)| Look::of(token) != look);
    // One `12A` or `2024-01` may be an odd value.
    let is_sure = tops.len() > 1 || tops.iter().any(|(token, _)| token.trim().starts_with(char::is_alphabetic));
    is_names(row) || contrasts && is_sure && 2 * row.values() >= row.filled()
}

/// Whether a row is words that mostly differ, and has no number, date, address or markup.
fn is_names(row: &Record) -> bool {
    let names: Vec<&str> = row.tokens().map(str::trim).filter(|token| !token.is_empty()).collect();
    let is_year = |name: &str| name.parse().is_ok_and(|year: u32| (1990..2100).contains(&year));
    let is_address = |name: &str| {
        name.contains("://")
            || name.split_once('@').is_some_and(|it| !it.0.is_empty() && it.1.contains('.') && !name.contains(' '))
    };
    let is_word = |name: &str| {
        let (letters, digits) = (name.matches(char::is_alphabetic).count(), name.matches(char::is_numeric).count());
        (letters >= digits || letters > 0 && name.contains(' ')) && !name.starts_with('<') && !is_address(name)
    };
    // A cross table has a column for each year.
    let years = names.windows(2).any(|pair| is_year(pair[0]) && is_year(pair[1]) && pair[0] != pair[1]);
    let distinct = names.iter().collect::<HashSet<_>>().len();
    names.iter().all(|name| is_word(name) || years && is_year(name)) && 2 * distinct > row.filled()
}
