//! The records of one flat file, each with its line number.

use std::{collections::VecDeque, io::Read};

use super::{Layout, Shape, delimited::Splitter, fixed::Cutter};
use crate::{Error, Progress, Result, error::Place, files};

/// How much is read at a time.
pub const BLOCK: usize = 256 << 10;
/// The longest record.
const LONGEST: usize = 256 << 20;
/// The most tokens of a record, which is as many as a spreadsheet has columns.
const WIDEST: usize = 16_384;

/// The tokens of one line, or of several where a quoted value holds a line end.
#[derive(Clone, Debug, Default)]
pub struct Record {
    text: String,
    tokens: Vec<Option<(usize, usize)>>,
    pub line: u64,
    /// The length as written.
    pub bytes: usize,
    /// Whether it holds only white space and delimiters, as a spreadsheet's empty row does.
    pub blank: bool,
    pub fault: Option<Error>,
}

impl Record {
    /// Adds a token, or `None` for a column that the line does not reach.
    pub fn push(&mut self, token: Option<&str>) {
        let start = self.text.len();
        self.text.push_str(token.unwrap_or_default());
        self.mark(token.map(|_| (start, self.text.len())));
    }

    /// Fills an empty record with a line in which each `delimiter`, which is ASCII, ends a token.
    pub fn set_plain(&mut self, line: &str, delimiter: u8) {
        self.text.push_str(line);
        let mut start = 0;
        for token in line.as_bytes().split(|&byte| byte == delimiter) {
            self.mark(Some((start, start + token.len())));
            start += token.len() + 1;
        }
        self.blank = line.split(char::from(delimiter)).all(is_blank);
    }

    #[inline]
    fn mark(&mut self, token: Option<(usize, usize)>) {
        if self.tokens.len() < WIDEST {
            self.tokens.push(token);
        } else {
            self.fault.get_or_insert_with(|| Error::new("the row has more than the limit of 16,384 values"));
        }
    }

    pub fn width(&self) -> usize {
        self.tokens.len()
    }

    pub fn get(&self, index: usize) -> Option<&str> {
        self.tokens.get(index)?.map(|(start, end)| &self.text[start..end])
    }

    pub fn tokens(&self) -> impl Iterator<Item = &str> {
        (0..self.width()).map(|index| self.get(index).unwrap_or_default())
    }

    /// The number of tokens up to the last that holds something.
    pub fn filled(&self) -> usize {
        (0..self.width()).rfind(|&index| !is_blank(self.get(index).unwrap_or_default())).map_or(0, |last| last + 1)
    }

    /// The number of tokens that hold something.
    pub fn values(&self) -> usize {
        self.tokens().filter(|token| !is_blank(token)).count()
    }

    pub fn last_line(&self) -> u64 {
        self.line + line_ends(self.text.as_bytes())
    }

    pub fn place(&self) -> Place {
        Place { line: self.line, column: 1 }
    }
}

enum Tokenizer<'a> {
    Delimited(Splitter<'a>),
    Fixed(&'a Cutter),
}

pub struct Records<'a> {
    layout: &'a Layout,
    tokenizer: Tokenizer<'a>,
    reader: Box<dyn Read>,
    /// Whole lines, of which those before `start` have been read.
    text: String,
    start: usize,
    /// The beginning of the line that follows `text`.
    unfinished: Vec<u8>,
    ended: bool,
    line: u64,
    /// Records that were read to see whether a footer had begun.
    ahead: VecDeque<Record>,
    /// That of the first record.
    width: Option<usize>,
    /// How many rows were passed over at the end.
    pub footer_rows: u64,
}

impl<'a> Records<'a> {
    pub fn open(layout: &'a Layout, source: &files::Source, progress: &Progress) -> Result<Records<'a>> {
        Ok(Records {
            layout,
            tokenizer: match &layout.shape {
                Shape::Delimited(dialect) => Tokenizer::Delimited(Splitter::new(dialect)),
                Shape::Fixed(cutter) => Tokenizer::Fixed(cutter),
            },
            reader: Box::new(files::text::decode(source.open(progress)?, &layout.encoding)?),
            text: String::new(),
            start: 0,
            unfinished: Vec::new(),
            ended: false,
            line: 1,
            ahead: VecDeque::new(),
            width: None,
            footer_rows: 0,
        })
    }

    /// Reads the next record that is neither blank nor in the footer, and says whether there was one.
    pub fn read(&mut self, record: &mut Record) -> Result<bool> {
        match self.ahead.pop_front() {
            Some(next) => *record = next,
            None if self.split(record)? => {}
            None => return Ok(false),
        }
        // A row with a footer's label is data if any data follows it.
        let (labels, width) = (&self.layout.footer, *self.width.get_or_insert(record.width()));
        while labels.has(record) && labels.fit([&*record].into_iter().chain(&self.ahead), width) {
            let mut next = Record::default();
            if !self.split(&mut next)? {
                self.footer_rows = 1 + self.ahead.drain(..).count() as u64;
                return Ok(false);
            }
            self.ahead.push_back(next);
        }
        Ok(true)
    }

    fn split(&mut self, record: &mut Record) -> Result<bool> {
        loop {
            record.text.clear();
            record.tokens.clear();
            (record.line, record.blank, record.fault) = (self.line, true, None);
            let text = &self.text[self.start..];
            let end = match &mut self.tokenizer {
                _ if text.is_empty() => None,
                _ if self.line <= self.layout.skip_lines => Some(line_end(text)),
                Tokenizer::Delimited(splitter) => splitter.split(text, record),
                Tokenizer::Fixed(cutter) => Some(cutter.cut(text, record)),
            };
            match end {
                Some(end) => {
                    record.bytes = end + if text[end..].starts_with("\r\n") { 2 } else { 1 };
                    self.line += 1 + line_ends(&text.as_bytes()[..end]);
                    self.start += record.bytes;
                    if !record.blank {
                        return Ok(true);
                    }
                }
                None if !self.ended => self.refill()?,
                None if text.is_empty() => return Ok(false),
                None => {
                    return Err(Error::new("a quote that opens in this row is never closed")
                        .at(record.place())
                        .remedy("Close it, or set `quote` to another sign."));
                }
            }
        }
    }

    /// Reads on. What is held at least doubles, so a long record is split only a few times.
    fn refill(&mut self) -> Result<()> {
        self.text.drain(..std::mem::take(&mut self.start));
        let place = Place { line: self.line, column: 1 };
        let held = self.text.len() + self.unfinished.len();
        if held > LONGEST {
            return Err(Error::new("the row is longer than the limit of 256 MiB")
                .at(place)
                .remedy("Look for a quote that is never closed."));
        }
        let wanted = held.min(LONGEST - held).max(BLOCK);
        let read = self.reader.by_ref().take(wanted as u64).read_to_end(&mut self.unfinished);
        self.ended = read.map_err(|error| self.placed(error.into()))? < wanted;
        // A last carriage return waits for the next block, where a line feed may follow it.
        let whole = if self.ended {
            self.unfinished.push(b'\n');
            self.unfinished.len()
        } else {
            let settled = self.unfinished.strip_suffix(b"\r").unwrap_or(&self.unfinished);
            memchr::memrchr2(b'\n', b'\r', settled).map_or(0, |last| last + 1)
        };
        let lines = simdutf8::basic::from_utf8(&self.unfinished[..whole]);
        self.text.push_str(lines.map_err(|_| Error::new("the text is not UTF-8").at(place))?);
        self.unfinished.drain(..whole);
        Ok(())
    }

    /// LineIndex an error at the end of what has been read.
    fn placed(&self, error: Error) -> Error {
        let line = self.line + line_ends(self.text.as_bytes()) + line_ends(&self.unfinished);
        let start = memchr::memrchr2(b'\n', b'\r', &self.unfinished).map_or(0, |last| last + 1);
        error.at(Place { line, column: 1 }.after(&self.unfinished[start..]))
    }
}

pub fn line_end(text: &str) -> usize {
    memchr::memchr2(b'\n', b'\r', text.as_bytes()).unwrap_or(text.len())
}

fn line_ends(text: &[u8]) -> u64 {
    let ends = memchr::memchr2_iter(b'\n', b'\r', text);
    ends.filter(|&at| !text[at..].starts_with(b"\r\n")).count() as u64
}

/// Old exports end with DOS's end-of-file mark, on a line of its own.
pub fn is_blank(text: &str) -> bool {
    text.chars().all(|c| c.is_whitespace() || c == '\x1a')
}
