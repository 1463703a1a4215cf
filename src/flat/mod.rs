//! Delimited and fixed-width files: gives each field's text, as the XML reader does.
//!
//! A *record* is one line, or several where a quoted value holds a line end. A *token* is one of its values.
//!
//! ```text
//! bytes -> records (split by `delimited` or `fixed`) -> body (without the `footer`) -> columns -> chunk
//! ```
//!
//! `sniff`, `token_kind` and `start` guess the settings of a file for discovery.

mod body;
mod chunk;
mod columns;
mod delimited;
mod ending;
mod fixed;
mod footer;
mod ranges;
mod records;
mod sniff;
mod start;
mod token_kind;
mod totals;
mod unread;

use std::{collections::HashSet, mem};

pub use body::guess_footer;
pub use chunk::{FOOTER, FlatChunk, TITLE};
pub use footer::name_footer;
pub use ranges::{ColumnRange, ranges};
pub use sniff::sniff;
pub use start::FileStart;

use self::{
    body::BodyReader,
    chunk::ChunkFiller,
    columns::{FileColumns, default_name, unique_names},
    delimited::Delimiters,
    ending::{check_empty, check_footer},
    fixed::Cutter,
    footer::FooterRules,
    records::{Record, is_blank},
    unread::UnreadColumns,
};
use crate::{
    Error, Progress, Result,
    error::{Setting, quote},
    files::Source,
    parallel::Flow,
    step::{Content, Delimited},
};

/// How the lines of a flat file become columns.
#[derive(Clone, Debug)]
pub struct FlatLayout {
    format: LineFormat,
    /// Empty when each file's first line decides.
    names: Vec<String>,
    header: bool,
    skip_lines: u64,
    footer: FooterRules,
    encoding: String,
    every_column: bool,
    requires_header: bool,
    /// If values that no position reads are to be given too: the columns whose values are not.
    left_out: Option<Vec<String>>,
}

#[derive(Clone, Debug)]
enum LineFormat {
    Delimited(Delimiters),
    Fixed(Cutter),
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
                    footer: FooterRules::default(),
                    encoding: settings.encoding.clone(),
                    every_column: false,
                    requires_header: false,
                    left_out: None,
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
            footer: FooterRules::new(&settings.footer),
            encoding: settings.encoding.clone(),
            every_column: false,
            requires_header: false,
            left_out: None,
        })
    }

    /// For discovery: each file's footer is guessed while the file is read.
    pub fn guessing_footer(mut self) -> FlatLayout {
        self.footer.allow_guess();
        self
    }

    /// For a step that watches for what is new in its files.
    ///
    /// The values that no position reads are given too, but for those of the columns in `left_out`.
    /// A total that adds up and a closing remark are set aside, even if `footer` does not name them.
    pub fn watching(mut self, left_out: &[String]) -> FlatLayout {
        match &mut self.format {
            LineFormat::Delimited(_) => self.footer.allow_guess(),
            LineFormat::Fixed(cutter) => {
                let width = cutter.width();
                self.names.splice(width..width, cutter.add_gaps());
            }
        }
        FlatLayout { left_out: Some(left_out.into()), every_column: false, ..self }
    }

    /// For a step without fields: a column that no position reads is then an error, not passed over.
    pub fn every_column(self) -> FlatLayout {
        FlatLayout { every_column: true, ..self }
    }

    /// For a step that may not be empty: a file that ends before its header is then reported.
    pub fn requiring_header(self) -> FlatLayout {
        FlatLayout { requires_header: self.header, ..self }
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
        BodyReader::new(self, start.open()?)
            .and_then(|mut records| self.read_names(&mut records, sniff::MAX_SAMPLE_ROWS))
            .map_err(|error| error.in_file(&start.source.name))
    }

    /// Reads the first record for its names, and up to `max_rows` more for values under its empty cells.
    fn read_names(&self, records: &mut BodyReader, max_rows: usize) -> Result<Vec<String>> {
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

    fn open(&self, source: &Source, progress: &Progress) -> Result<BodyReader<'_>> {
        BodyReader::new(self, source.open(progress)?).map_err(|error| error.in_file(&source.name))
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
        let mut body = self.open(source, progress)?;
        let mut filler = ChunkFiller::new(positions.len(), give);
        let flow = match self.read_title(&mut body, &mut filler) {
            Ok(Flow::Continue(())) => self.read_rows(&mut body, &source.name, positions, &mut filler),
            stopped => stopped,
        };
        if matches!(flow, Ok(Flow::Continue(()))) {
            filler.chunk.warning = filler.chunk.warning.take().map(|warning| warning.in_file(&source.name));
            filler.chunk.footer = mem::take(&mut body.footer);
        }
        if filler.give_away().is_break() {
            return Ok(Flow::Break(()));
        }
        flow.map_err(|error| error.in_file(&source.name))
    }

    fn read_title(&self, body: &mut BodyReader, filler: &mut ChunkFiller) -> Result<Flow> {
        while let Some(line) = body.records.read_title_line()? {
            let is_filler = match &self.format {
                LineFormat::Delimited(delimiters) => delimiters.is_filler(&line.text),
                LineFormat::Fixed(_) => is_blank(&line.text),
            };
            if is_filler {
                continue;
            }
            let bytes = line.text.len();
            filler.chunk.title.push(line);
            if filler.count(bytes).is_break() {
                return Ok(Flow::Break(()));
            }
        }
        Ok(Flow::Continue(()))
    }

    fn read_rows(
        &self,
        body: &mut BodyReader,
        file: &str,
        positions: &[String],
        filler: &mut ChunkFiller,
    ) -> Result<Flow> {
        let mut record = Record::default();
        if !body.read(&mut record)? {
            filler.chunk.warning = check_empty(self, !filler.chunk.title.is_empty())?;
            return Ok(Flow::Continue(()));
        }
        let columns = FileColumns::new(self, &record)?;
        let indices = positions.iter().map(|position| columns.find(position)).collect::<Result<Vec<_>>>()?;
        let max_width = columns.max_width(&indices)?;
        let unread = self.left_out.as_ref().map(|left_out| UnreadColumns::new(&columns, &indices, left_out, max_width));
        let mut has_row = if self.header { body.read(&mut record)? } else { true };
        let has_any_row = has_row;
        while has_row {
            let chunk = &mut filler.chunk;
            let row = chunk.lines.len();
            chunk.lines.push(record.line);
            for (matches, &index) in chunk.columns.iter_mut().zip(&indices) {
                if let Some(token) = columns.value(&record, index) {
                    matches.push(token, row, record.line);
                }
            }
            if let Some(unread) = &unread {
                unread.collect(&columns, &record, row, chunk);
            }
            if let Some(fault) = record.fault.take().or_else(|| columns.fault_of(&record, max_width)) {
                chunk.faults.push((row, fault.in_file(file).at(record.place())));
            }
            if filler.count(record.bytes).is_break() {
                return Ok(Flow::Break(()));
            }
            has_row = body.read(&mut record)?;
        }
        if has_any_row {
            filler.chunk.warning = check_footer(self, body);
        }
        Ok(Flow::Continue(()))
    }

    /// A row of a footer as a line of text.
    pub fn line_of(&self, row: &Record) -> String {
        match &self.format {
            LineFormat::Delimited(delimiters) => delimiters.join(row),
            LineFormat::Fixed(_) => row.tokens().collect(),
        }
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
