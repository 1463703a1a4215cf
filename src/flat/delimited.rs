//! Splits a line at its delimiters.
//!
//! `csv-core` reads the quoted tokens. It forgives any misplaced quote, which can merge rows unseen,
//! so each is compared with the text that it came from.

use csv_core::ReadFieldResult;

use super::records::{Record, is_blank};
use crate::{
    Error, Result,
    error::{Setting, quote},
    step::Delimited,
};

/// The delimiters that spreadsheets and databases write.
pub const USUAL: [&str; 4] = [",", ";", "\t", "|"];

#[derive(Clone, Debug)]
pub struct Dialect {
    pub delimiter: String,
    quote: u8,
}

impl Dialect {
    pub fn new(settings: &Delimited) -> Result<Dialect> {
        let mark = match settings.quote.as_bytes() {
            [] => b'"',
            &[mark] if !mark.is_ascii_whitespace() => mark,
            _ => {
                return Err(Error::new(format!("the quote {} is not one ASCII sign", quote(&settings.quote)))
                    .about(Setting::Content("quote")));
            }
        };
        let delimiter = match settings.delimiter.as_str() {
            "" => ",",
            // A tab cannot be typed into a text box.
            "\\t" => "\t",
            other => other,
        };
        if delimiter.contains([mark.into(), '\r', '\n']) {
            return Err(Error::new(format!("the delimiter {} holds the quote or a line end", quote(delimiter)))
                .about(Setting::Content("delimiter")));
        }
        Ok(Dialect { delimiter: delimiter.into(), quote: mark })
    }
}

pub struct Splitter<'a> {
    dialect: &'a Dialect,
    parser: Box<csv_core::Reader>,
    unquoted: Vec<u8>,
}

impl<'a> Splitter<'a> {
    pub fn new(dialect: &'a Dialect) -> Splitter<'a> {
        let parser =
            csv_core::ReaderBuilder::new().delimiter(dialect.delimiter.as_bytes()[0]).quote(dialect.quote).build();
        Splitter { dialect, parser: Box::new(parser), unquoted: Vec::new() }
    }

    /// Reads the first record of `text`, which is whole lines, and gives the offset of its line end.
    /// `None` means that a quote is still open at the end of `text`.
    pub fn split(&mut self, text: &str, record: &mut Record) -> Option<usize> {
        // Most lines have no quote, and are then copied in one piece.
        if let &[delimiter] = self.dialect.delimiter.as_bytes()
            && let Some(end) = memchr::memchr3(b'\n', b'\r', self.dialect.quote, text.as_bytes())
            && text.as_bytes()[end] != self.dialect.quote
        {
            record.set_plain(&text[..end], delimiter);
            return Some(end);
        }
        record.blank = true;
        let mut start = 0;
        loop {
            start += self.token(&text[start..], record)?;
            if text[start..].starts_with(['\r', '\n']) {
                return Some(start);
            }
            start += self.dialect.delimiter.len();
        }
    }

    /// Adds the first token of `text` to `record`, and gives its length as written.
    fn token(&mut self, text: &str, record: &mut Record) -> Option<usize> {
        let (delimiter, mark) = (self.dialect.delimiter.as_str(), self.dialect.quote);
        // People type a space between the delimiter and an opening quote.
        let opened = if delimiter.starts_with(' ') { text } else { text.trim_start_matches(' ') };
        if opened.as_bytes().first() != Some(&mark) {
            let bytes = text.as_bytes();
            let is_end = |&at: &usize| {
                delimiter.len() == 1 || text[at..].starts_with(['\r', '\n']) || text[at..].starts_with(delimiter)
            };
            let raw = &text[..memchr::memchr3_iter(delimiter.as_bytes()[0], b'\r', b'\n', bytes).find(is_end)?];
            record.blank = record.blank && is_blank(raw);
            record.push(Some(raw));
            return Some(raw.len());
        }
        if self.unquoted.len() < text.len() {
            self.unquoted.resize(text.len(), 0);
        }
        self.parser.reset();
        let (mut read, mut written) = (text.len() - opened.len(), 0);
        let end = loop {
            let (outcome, input, output) =
                self.parser.read_field(&text.as_bytes()[read..], &mut self.unquoted[written..]);
            let ReadFieldResult::Field { record_end } = outcome else { return None };
            (read, written) = (read + input, written + output);
            // The parser knows only the first byte of a longer delimiter.
            if record_end || text.as_bytes()[read - 1..].starts_with(delimiter.as_bytes()) {
                break read - 1;
            }
        };
        let raw = &text[..end];
        record.blank = false;
        let bare = raw.trim_matches(' ');
        let value = &self.unquoted[..written - (raw.len() - raw.trim_end_matches(' ').len())];
        let closed = bare.ends_with(char::from(mark));
        let proper = closed && bare.len() == value.len() + bytecount::count(value, mark) + 2;
        match simdutf8::basic::from_utf8(value) {
            Ok(value) if proper => record.push(Some(value)),
            // Nothing is in doubt about `"Old" Mill`.
            _ if !closed && !raw.contains(['\r', '\n']) && !raw.contains(delimiter) => record.push(Some(raw)),
            _ => {
                record.push(Some(raw));
                record.fault = Some(
                    Error::new(format!("a quote is missing or not doubled in {}", quote(bare)))
                        .with_value(raw)
                        .remedy("Close the value and double each quote inside it, or set `quote` to another sign."),
                );
            }
        }
        Some(end)
    }
}
