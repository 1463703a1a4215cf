//! Delimited and fixed-width files: gives each field's text, as the XML reader does.

mod columns;
mod delimited;
mod fixed;
mod footer;
mod look;
mod ranges;
mod records;
mod sniff;

use std::collections::HashSet;

pub use footer::sniff_footer;
pub use ranges::{Range, ranges};
pub use sniff::sniff;

use self::{
    columns::{Columns, unique, unnamed},
    delimited::Dialect,
    fixed::Cutter,
    footer::Labels,
    records::{BLOCK, Record, Records},
};
use crate::{
    Error, Progress, Result,
    error::{Setting, quote},
    files::Source,
    parallel::Flow,
    step::Content,
    value::Matches,
};

/// How the lines of a flat file become columns.
#[derive(Clone, Debug)]
pub struct Layout {
    shape: Shape,
    /// Empty when each file's first line decides.
    names: Vec<String>,
    header: bool,
    skip_lines: u64,
    footer: Labels,
    encoding: String,
    every_column: bool,
}

#[derive(Clone, Debug)]
enum Shape {
    Delimited(Dialect),
    Fixed(Cutter),
}

/// Some rows of a flat file.
#[derive(Clone, Debug, Default)]
pub struct Lines {
    /// One for each position. A match's `at` is its line number, and a missing token has no match.
    pub columns: Vec<Matches>,
    /// The line on which each row starts.
    pub lines: Vec<u64>,
    /// The rows that are wrong as a whole, in order. Each error names its file and line.
    pub faults: Vec<(usize, Error)>,
    /// How many rows after these were passed over as the footer.
    pub footer_rows: u64,
}

impl Layout {
    /// Checks the settings of flat content. An error names its setting.
    pub fn new(content: &Content) -> Result<Layout> {
        let (shape, names, header, skip_lines, encoding) = match content {
            Content::Delimited(it) => {
                (Shape::Delimited(Dialect::new(it)?), &it.names, it.header, it.skip_lines, &it.encoding)
            }
            Content::FixedWidth(it) => {
                let cutter = Cutter::new(it).map_err(|error| error.about(Setting::Content("columns")))?;
                (Shape::Fixed(cutter), &it.names, false, it.skip_lines, &it.encoding)
            }
            Content::Xml(_) => return Err(Error::new("XML is no flat file")),
        };
        let names = column_names(names, &shape).map_err(|error| error.about(Setting::Content("names")))?;
        let footer = Labels::new(if let Content::Delimited(it) = content { &it.footer } else { "" });
        Ok(Layout { shape, names, header, skip_lines, footer, encoding: encoding.clone(), every_column: false })
    }

    /// For a step without fields: a column that no position reads is then an error, not passed over.
    pub fn every_column(self) -> Layout {
        Layout { every_column: true, ..self }
    }

    /// The names of the columns. The file is opened only when the step does not give them.
    pub fn columns(&self, source: &Source) -> Result<Vec<String>> {
        self.columns_by(source, 0)
    }

    /// The same, with the empty cells that end a header if the first rows have values under them.
    pub fn filled_columns(&self, source: &Source) -> Result<Vec<String>> {
        self.columns_by(source, sniff::ROWS)
    }

    fn columns_by(&self, source: &Source, rows: usize) -> Result<Vec<String>> {
        if !self.names.is_empty() {
            return Ok(self.names.clone());
        }
        let names = || {
            let (mut records, mut first) = (Records::open(self, source, &Progress::default())?, Record::default());
            if !records.read(&mut first)? {
                return Ok(Vec::new());
            }
            let (names, mut row) = (Columns::new(self, &first)?.names, Record::default());
            let mut width = names.len();
            for _ in 0..rows {
                // Reading the rows meets any error again.
                if width == first.width() || !records.read(&mut row).unwrap_or(false) {
                    break;
                }
                width = width.max(if row.width() <= first.width() { row.filled() } else { 0 });
            }
            Ok(if width > names.len() { unique(first.tokens().take(width)) } else { names })
        };
        names().map_err(|error: Error| error.in_file(&source.name))
    }

    /// Reads the columns that `positions` name or number, and gives their rows in parts.
    ///
    /// The rows that come before an error are given first.
    pub fn read(
        &self,
        source: &Source,
        positions: &[String],
        progress: &Progress,
        give: &mut dyn FnMut(Lines) -> Flow,
    ) -> Result<Flow> {
        let mut lines = Lines::new(positions.len());
        let outcome = self.read_into(&mut lines, source, positions, progress, give);
        if (!lines.lines.is_empty() || lines.footer_rows > 0) && give(lines).is_break() {
            return Ok(Flow::Break(()));
        }
        outcome.map_err(|error| error.in_file(&source.name))
    }

    fn read_into(
        &self,
        lines: &mut Lines,
        source: &Source,
        positions: &[String],
        progress: &Progress,
        give: &mut dyn FnMut(Lines) -> Flow,
    ) -> Result<Flow> {
        let (mut records, mut record) = (Records::open(self, source, progress)?, Record::default());
        if !records.read(&mut record)? {
            lines.footer_rows = records.footer_rows;
            return Ok(Flow::Continue(()));
        }
        let columns = Columns::new(self, &record)?;
        let read = positions.iter().map(|position| columns.find(position)).collect::<Result<Vec<_>>>()?;
        let limit = columns.limit(&read)?;
        let (mut more, mut bytes) = (!self.header || records.read(&mut record)?, 0);
        while more {
            let row = lines.lines.len();
            lines.lines.push(record.line);
            for (matches, &index) in lines.columns.iter_mut().zip(&read) {
                if let Some(token) = columns.value(&record, index) {
                    matches.push(token, row, record.line);
                }
            }
            if let Some(fault) = record.fault.take().or_else(|| columns.misfit(&record, limit)) {
                lines.faults.push((row, fault.in_file(&source.name).at(record.place())));
            }
            // A short row still costs a cell in every column.
            bytes += record.bytes.max(read.len());
            if bytes >= BLOCK {
                bytes = 0;
                if give(std::mem::replace(lines, Lines::new(read.len()))).is_break() {
                    return Ok(Flow::Break(()));
                }
            }
            more = records.read(&mut record)?;
        }
        lines.footer_rows = records.footer_rows;
        Ok(Flow::Continue(()))
    }
}

impl Lines {
    fn new(columns: usize) -> Lines {
        Lines { columns: vec![Matches::default(); columns], ..Lines::default() }
    }
}

/// The names that a step gives. Fixed-width columns always have some.
fn column_names(text: &str, shape: &Shape) -> Result<Vec<String>> {
    let width = if let Shape::Fixed(cutter) = shape { cutter.width() } else { 0 };
    if text.trim().is_empty() {
        return Ok((0..width).map(unnamed).collect());
    }
    let names: Vec<String> = text.split(',').map(|name| name.trim().into()).collect();
    let mut seen = HashSet::new();
    match names.iter().find(|&name| name.is_empty() || !seen.insert(name)) {
        Some(name) if name.is_empty() => Err(Error::new(format!("one of the names {} is empty", quote(text)))),
        Some(name) => Err(Error::new(format!("two columns are named {}", quote(name)))),
        None if names.len() < width => {
            Err(Error::new(format!("there are {width} columns, but names for {}", names.len()))
                .remedy("Name every column, with commas between the names."))
        }
        None => Ok(names),
    }
}
