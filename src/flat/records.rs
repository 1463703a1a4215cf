//! The records of one flat file, each with its line number.

use std::{io::Read, mem, ops::Range};

use super::{FlatLayout, LineFormat, chunk::FlatLine, delimited::Splitter, fixed::Cutter};
use crate::{Error, Result, error::Place, files};

/// How much is read at a time.
pub const BLOCK_BYTES: usize = 256 << 10;
/// The longest record. Without a limit, a quote that is never closed would bring the whole file into memory.
const MAX_RECORD_BYTES: usize = 256 << 20;
/// The most tokens of a record, which is as many as a spreadsheet has columns.
pub const MAX_TOKENS: usize = 16_384;

/// The tokens of one line, or of several where a quoted value holds a line end.
#[derive(Clone, Debug, Default)]
pub struct Record {
    text: String,
    /// Where each token is in `text`; `None` for a fixed column that the line does not reach.
    tokens: Vec<Option<Range<usize>>>,
    /// The line on which it starts.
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
        self.add_span(token.map(|_| start..self.text.len()));
    }

    /// Fills an empty record with a line in which each `delimiter`, which is ASCII, ends a token.
    pub fn set_plain(&mut self, line: &str, delimiter: u8) {
        self.text.push_str(line);
        let mut start = 0;
        for token in line.as_bytes().split(|&byte| byte == delimiter) {
            self.add_span(Some(start..start + token.len()));
            start += token.len() + 1;
        }
        self.blank = line.split(char::from(delimiter)).all(is_blank);
    }

    #[inline]
    fn add_span(&mut self, span: Option<Range<usize>>) {
        if self.tokens.len() < MAX_TOKENS {
            self.tokens.push(span);
        } else {
            self.fault.get_or_insert_with(|| Error::new("the row has more than the limit of 16,384 values"));
        }
    }

    pub fn width(&self) -> usize {
        self.tokens.len()
    }

    pub fn get(&self, index: usize) -> Option<&str> {
        self.tokens.get(index)?.clone().map(|span| &self.text[span])
    }

    pub fn tokens(&self) -> impl Iterator<Item = &str> {
        (0..self.width()).map(|index| self.get(index).unwrap_or_default())
    }

    /// The number of tokens up to the last that holds something: 3 for `a,,c,,`.
    pub fn filled_width(&self) -> usize {
        (0..self.width()).rfind(|&index| !is_blank(self.get(index).unwrap_or_default())).map_or(0, |last| last + 1)
    }

    /// The number of tokens that hold something: 2 for `a,,c,,`.
    pub fn value_count(&self) -> usize {
        self.tokens().filter(|token| !is_blank(token)).count()
    }

    /// Whether most tokens before its last value are empty, as in a row of group names: `Part,,,,Stock`.
    pub fn is_mostly_gaps(&self) -> bool {
        2 * self.value_count() < self.filled_width()
    }

    pub fn place(&self) -> Place {
        Place { line: self.line, column: 1 }
    }
}

enum Tokenizer<'a> {
    Delimited(Splitter<'a>),
    Fixed(&'a Cutter),
}

/// Reads a file block by block, and splits its records off one at a time.
pub struct RecordReader<'a> {
    layout: &'a FlatLayout,
    tokenizer: Tokenizer<'a>,
    /// The file as UTF-8.
    reader: Box<dyn Read + 'a>,
    /// Whole lines, of which those before `start` have been read.
    text: String,
    start: usize,
    /// The beginning of the line that follows `text`.
    unfinished: Vec<u8>,
    ended: bool,
    /// The line on which the next record starts.
    line: u64,
}

impl<'a> RecordReader<'a> {
    pub fn new(layout: &'a FlatLayout, bytes: impl Read + 'a) -> Result<RecordReader<'a>> {
        Ok(RecordReader {
            layout,
            tokenizer: match &layout.format {
                LineFormat::Delimited(delimiters) => Tokenizer::Delimited(Splitter::new(delimiters)),
                LineFormat::Fixed(cutter) => Tokenizer::Fixed(cutter),
            },
            reader: Box::new(files::text::decode(bytes, &layout.encoding)?),
            text: String::new(),
            start: 0,
            unfinished: Vec::new(),
            ended: false,
            line: 1,
        })
    }

    /// Reads the next of the lines that `skip_lines` sets aside, if one is left.
    pub fn read_title_line(&mut self) -> Result<Option<FlatLine>> {
        while self.line <= self.layout.skip_lines {
            let text = &self.text[self.start..];
            if !text.is_empty() {
                let end = line_end(text);
                let line = FlatLine { number: self.line, text: text[..end].into() };
                self.start += with_line_end(text, end);
                self.line += 1;
                return Ok(Some(line));
            }
            if self.ended {
                break;
            }
            self.refill()?;
        }
        Ok(None)
    }

    /// Reads the next record that is neither in the title nor blank, and says whether there was one.
    pub fn read(&mut self, record: &mut Record) -> Result<bool> {
        while self.read_title_line()?.is_some() {}
        loop {
            record.text.clear();
            record.tokens.clear();
            record.line = self.line;
            record.blank = true;
            record.fault = None;
            let text = &self.text[self.start..];
            // The offset of the record's line end, or `None` if the text at hand has no whole record.
            let end = match &mut self.tokenizer {
                _ if text.is_empty() => None,
                Tokenizer::Delimited(splitter) => splitter.split(text, record),
                Tokenizer::Fixed(cutter) => Some(cutter.cut(text, record)),
            };
            match end {
                Some(end) => {
                    record.bytes = with_line_end(text, end);
                    self.line += 1 + count_line_ends(&text.as_bytes()[..end]);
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
        self.text.drain(..mem::take(&mut self.start));
        let place = Place { line: self.line, column: 1 };
        let held = self.text.len() + self.unfinished.len();
        if held > MAX_RECORD_BYTES {
            return Err(Error::new("the row is longer than the limit of 256 MiB")
                .at(place)
                .remedy("Look for a quote that is never closed."));
        }
        let wanted = held.min(MAX_RECORD_BYTES - held).max(BLOCK_BYTES);
        let read = self.reader.by_ref().take(wanted as u64).read_to_end(&mut self.unfinished);
        let count = read.map_err(|error| self.placed(error.into()))?;
        self.ended = count < wanted;
        let whole = if self.ended {
            self.unfinished.push(b'\n');
            self.unfinished.len()
        } else {
            // A last carriage return waits for the next block, where a line feed may follow it.
            let decided = self.unfinished.strip_suffix(b"\r").unwrap_or(&self.unfinished);
            memchr::memrchr2(b'\n', b'\r', decided).map_or(0, |last| last + 1)
        };
        let lines = simdutf8::basic::from_utf8(&self.unfinished[..whole]);
        self.text.push_str(lines.map_err(|_| Error::new("the text is not UTF-8").at(place))?);
        self.unfinished.drain(..whole);
        Ok(())
    }

    /// Places an error at the end of what has been read.
    fn placed(&self, error: Error) -> Error {
        let line = self.line + count_line_ends(self.text.as_bytes()) + count_line_ends(&self.unfinished);
        let start = memchr::memrchr2(b'\n', b'\r', &self.unfinished).map_or(0, |last| last + 1);
        error.at(Place { line, column: 1 }.after(&self.unfinished[start..]))
    }
}

/// The offset at which the first line ends.
pub fn line_end(text: &str) -> usize {
    memchr::memchr2(b'\n', b'\r', text.as_bytes()).unwrap_or(text.len())
}

/// The offset after the line end that stands at `end`.
fn with_line_end(text: &str, end: usize) -> usize {
    end + if text[end..].starts_with("\r\n") { 2 } else { 1 }
}

/// Counts `\n`, `\r` and `\r\n` as one each.
fn count_line_ends(text: &[u8]) -> u64 {
    let ends = memchr::memchr2_iter(b'\n', b'\r', text);
    ends.filter(|&at| !text[at..].starts_with(b"\r\n")).count() as u64
}

/// Old exports end with DOS's end-of-file mark, on a line of its own.
pub fn is_blank(text: &str) -> bool {
    text.chars().all(|c| c.is_whitespace() || c == '\x1a')
}
