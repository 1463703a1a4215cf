//! Delimited and fixed-width files: gives each field's text, as the XML reader does.
//!
//! A *record* is one line, or several where a quoted value holds a line end. A *token* is one of its values.
//!
//! ```text
//! bytes -> records (split by `delimited` or `fixed`) -> columns (found by name) -> FlatChunk
//! ```
//!
//! `sniff`, `footer`, `token_kind` and `start` guess the settings of a file for discovery.

mod columns;
mod delimited;
mod fixed;
mod footer;
mod ranges;
mod records;
mod sniff;
mod start;
mod token_kind;

use std::{collections::HashSet, mem};

pub use footer::guess_footer;
pub use ranges::{ColumnRange, ranges};
pub use sniff::sniff;
pub use start::FileStart;

use self::{
    columns::{FileColumns, default_name, unique_names},
    delimited::Delimiters,
    fixed::Cutter,
    footer::FooterLabels,
    records::{BLOCK_BYTES, Record, RecordReader},
};
use crate::{
    Error, Progress, Result,
    error::{Setting, quote},
    files::Source,
    parallel::Flow,
    step::{Content, Delimited},
    value::Matches,
};

/// How the lines of a flat file become columns.
#[derive(Clone, Debug)]
pub struct FlatLayout {
    format: LineFormat,
    /// Empty when each file's first line decides.
    names: Vec<String>,
    header: bool,
    skip_lines: u64,
    footer: FooterLabels,
    /// If the footer is to be guessed while a file is read, the settings that the guess reads its end with.
    footer_guess: Option<Delimited>,
    encoding: String,
    every_column: bool,
}

#[derive(Clone, Debug)]
enum LineFormat {
    Delimited(Delimiters),
    Fixed(Cutter),
}

/// Some rows of a flat file.
#[derive(Clone, Debug, Default)]
pub struct FlatChunk {
    /// One for each position. A match's `at` is its line number, and a missing token has no match.
    pub columns: Vec<Matches>,
    /// The line on which each row starts.
    pub lines: Vec<u64>,
    /// The rows that are wrong as a whole, in order. Each error names its file and line.
    pub faults: Vec<(usize, Error)>,
    /// How many rows after these were passed over as the footer.
    pub footer_rows: u64,
}

/// What came of reading one file.
pub struct FileOutcome {
    pub flow: Result<Flow>,
    /// The value for the `footer` setting, if the layout guesses it. It is known even if reading stopped early.
    pub guessed_footer: Option<String>,
}

impl FlatLayout {
    /// Checks the settings of flat content. An error names its setting.
    pub fn new(content: &Content) -> Result<FlatLayout> {
        match content {
            Content::Delimited(settings) => FlatLayout::delimited(settings),
            Content::FixedWidth(settings) => {
                let cutter = Cutter::new(settings).map_err(|error| error.about(Setting::Content("columns")))?;
                Ok(FlatLayout {
                    names: given_names(&settings.names, cutter.width())?,
                    format: LineFormat::Fixed(cutter),
                    header: false,
                    skip_lines: settings.skip_lines,
                    footer: FooterLabels::default(),
                    footer_guess: None,
                    encoding: settings.encoding.clone(),
                    every_column: false,
                })
            }
            Content::Xml(_) => Err(Error::new("XML is no flat file")),
        }
    }

    pub fn delimited(settings: &Delimited) -> Result<FlatLayout> {
        Ok(FlatLayout {
            format: LineFormat::Delimited(Delimiters::new(settings)?),
            names: given_names(&settings.names, 0)?,
            header: settings.header,
            skip_lines: settings.skip_lines,
            footer: FooterLabels::new(&settings.footer),
            footer_guess: None,
            encoding: settings.encoding.clone(),
            every_column: false,
        })
    }

    /// A layout that guesses a file's footer while it reads the file, and passes over that footer.
    pub fn guessing_footer(settings: &Delimited) -> Result<FlatLayout> {
        Ok(FlatLayout { footer_guess: Some(settings.clone()), ..FlatLayout::delimited(settings)? })
    }

    /// The layout for the files after the first. If this one guesses the footer, that one takes the guess as given.
    pub fn for_later_files(&self, guessed_footer: &str) -> FlatLayout {
        if self.footer_guess.is_none() {
            return self.clone();
        }
        FlatLayout { footer: FooterLabels::new(guessed_footer), footer_guess: None, ..self.clone() }
    }

    /// For a step without fields: a column that no position reads is then an error, not passed over.
    pub fn every_column(self) -> FlatLayout {
        FlatLayout { every_column: true, ..self }
    }

    /// The names of the columns. The file is opened only when the step does not give them.
    pub fn columns(&self, source: &Source) -> Result<Vec<String>> {
        if !self.names.is_empty() {
            return Ok(self.names.clone());
        }
        let mut records = self.open(source, &Progress::default())?;
        self.read_names(&mut records, 0).map_err(|error| error.in_file(&source.name))
    }

    /// The same, with the empty cells that end a header if the first rows have values under them.
    /// For example, the header `a,b,` names three columns if `1,2,3` follows, and two if `1,2,` does.
    pub fn filled_columns(&self, start: &FileStart) -> Result<Vec<String>> {
        if !self.names.is_empty() {
            return Ok(self.names.clone());
        }
        RecordReader::new(self, start.open()?)
            .and_then(|mut records| self.read_names(&mut records, sniff::MAX_SAMPLE_ROWS))
            .map_err(|error| error.in_file(&start.source.name))
    }

    /// Reads the first record for its names, and up to `max_rows` more for values under its empty cells.
    fn read_names(&self, records: &mut RecordReader, max_rows: usize) -> Result<Vec<String>> {
        let mut first = Record::default();
        if !records.read(&mut first)? {
            return Ok(Vec::new());
        }
        let names = FileColumns::new(self, &first)?.names;
        let mut width = names.len();
        let mut row = Record::default();
        for _ in 0..max_rows {
            if width == first.width() {
                break;
            }
            // An error is left for the pass over the rows, which meets it again.
            let Ok(true) = records.read(&mut row) else { break };
            if row.width() <= first.width() {
                width = width.max(row.filled_width());
            }
        }
        Ok(if width > names.len() { unique_names(first.tokens().take(width)) } else { names })
    }

    fn open(&self, source: &Source, progress: &Progress) -> Result<RecordReader<'_>> {
        RecordReader::new(self, source.open(progress)?).map_err(|error| error.in_file(&source.name))
    }

    /// Reads the columns that `positions` name or number, and gives their rows in chunks.
    ///
    /// The rows that come before an error are given first.
    pub fn read(
        &self,
        source: &Source,
        positions: &[String],
        progress: &Progress,
        give: &mut dyn FnMut(FlatChunk) -> Flow,
    ) -> Result<Flow> {
        self.read_file(source, positions, progress, give).flow
    }

    /// As [`FlatLayout::read`], for a caller that also wants the guess of [`FlatLayout::guessing_footer`].
    pub fn read_file(
        &self,
        source: &Source,
        positions: &[String],
        progress: &Progress,
        give: &mut dyn FnMut(FlatChunk) -> Flow,
    ) -> FileOutcome {
        let mut records = match self.open(source, progress) {
            Ok(records) => records,
            Err(error) => {
                let guessed_footer = self.footer_guess.is_some().then(String::new);
                return FileOutcome { flow: Err(error), guessed_footer };
            }
        };
        let mut lines = FlatChunk::new(positions.len());
        let mut flow = self.read_rows(&mut records, &source.name, positions, &mut lines, give);
        if !lines.lines.is_empty() || lines.footer_rows > 0 {
            let last_flow = give(lines);
            if last_flow.is_break() {
                flow = Ok(last_flow);
            }
        }
        FileOutcome { flow: flow.map_err(|error| error.in_file(&source.name)), guessed_footer: records.finish_guess() }
    }

    /// Adds rows to `lines`, and gives them away whenever they make a block. The last ones stay in `lines`.
    fn read_rows(
        &self,
        records: &mut RecordReader,
        file: &str,
        positions: &[String],
        lines: &mut FlatChunk,
        give: &mut dyn FnMut(FlatChunk) -> Flow,
    ) -> Result<Flow> {
        let mut record = Record::default();
        if !records.read(&mut record)? {
            lines.footer_rows = records.footer_rows;
            return Ok(Flow::Continue(()));
        }
        let columns = FileColumns::new(self, &record)?;
        let indices = positions.iter().map(|position| columns.find(position)).collect::<Result<Vec<_>>>()?;
        let max_width = columns.max_width(&indices)?;
        let mut has_row = if self.header { records.read(&mut record)? } else { true };
        let mut bytes = 0;
        while has_row {
            let row = lines.lines.len();
            lines.lines.push(record.line);
            for (matches, &index) in lines.columns.iter_mut().zip(&indices) {
                if let Some(token) = columns.value(&record, index) {
                    matches.push(token, row, record.line);
                }
            }
            if let Some(fault) = record.fault.take().or_else(|| columns.fault_of(&record, max_width)) {
                lines.faults.push((row, fault.in_file(file).at(record.place())));
            }
            // A short row still costs a cell in every column.
            bytes += record.bytes.max(indices.len());
            if bytes >= BLOCK_BYTES {
                bytes = 0;
                let flow = give(mem::replace(lines, FlatChunk::new(indices.len())));
                if flow.is_break() {
                    return Ok(flow);
                }
            }
            has_row = records.read(&mut record)?;
        }
        lines.footer_rows = records.footer_rows;
        Ok(Flow::Continue(()))
    }
}

impl FlatChunk {
    fn new(columns: usize) -> FlatChunk {
        FlatChunk { columns: vec![Matches::default(); columns], ..FlatChunk::default() }
    }
}

/// The names in a step's `names` setting. Fixed-width columns, of which there are `width`, always have some.
fn given_names(text: &str, width: usize) -> Result<Vec<String>> {
    if text.trim().is_empty() {
        return Ok((0..width).map(default_name).collect());
    }
    let wrong = |problem: String| Error::new(problem).about(Setting::Content("names"));
    let names: Vec<String> = text.split(',').map(|name| name.trim().into()).collect();
    let mut seen = HashSet::new();
    for name in &names {
        if name.is_empty() {
            return Err(wrong(format!("one of the names {} is empty", quote(text))));
        }
        if !seen.insert(name) {
            return Err(wrong(format!("two columns are named {}", quote(name))));
        }
    }
    if names.len() < width {
        return Err(wrong(format!("there are {width} columns, but names for {}", names.len()))
            .remedy("Name every column, with commas between the names."));
    }
    Ok(names)
}
