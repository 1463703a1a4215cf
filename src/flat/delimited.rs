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
pub const USUAL_DELIMITERS: [&str; 4] = [",", ";", "\t", "|"];

/// The checked delimiter and quote of a step.
#[derive(Clone, Debug)]
pub struct Delimiters {
    pub delimiter: String,
    quote: u8,
}

impl Delimiters {
    pub fn new(settings: &Delimited) -> Result<Delimiters> {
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
        Ok(Delimiters { delimiter: delimiter.into(), quote: mark })
    }

    /// Whether a line says nothing: it has only delimiters, or only declares one.
    pub fn is_filler(&self, line: &str) -> bool {
        line.split(&self.delimiter).all(is_blank) || declared_delimiter(line).is_some()
    }

    /// A record as a line, with quotes only where they are needed.
    pub fn join(&self, record: &Record) -> String {
        let mark = char::from(self.quote);
        let written = |token: &str| {
            if token.contains(&self.delimiter) || token.contains([mark, '\r', '\n']) {
                format!("{mark}{}{mark}", token.replace(mark, &format!("{mark}{mark}")))
            } else {
                token.to_owned()
            }
        };
        record.tokens().map(written).collect::<Vec<_>>().join(&self.delimiter)
    }
}

/// The delimiter in a line such as `sep=;`, from which Excel takes it.
pub fn declared_delimiter(line: &str) -> Option<&str> {
    line.strip_prefix("sep=").filter(|sign| sign.len() == 1)
}

pub struct Splitter<'a> {
    delimiters: &'a Delimiters,
    parser: Box<csv_core::Reader>,
    /// Where the parser writes a value without its quotes.
    unquoted: Vec<u8>,
}

impl<'a> Splitter<'a> {
    pub fn new(delimiters: &'a Delimiters) -> Splitter<'a> {
        let parser = csv_core::ReaderBuilder::new()
            .delimiter(delimiters.delimiter.as_bytes()[0])
            .quote(delimiters.quote)
            .build();
        Splitter { delimiters, parser: Box::new(parser), unquoted: Vec::new() }
    }

    /// Reads the first record of `text`, which is whole lines, and gives the offset of its line end.
    /// `None` means that a quote is still open at the end of `text`.
    pub fn split(&mut self, text: &str, record: &mut Record) -> Option<usize> {
        // Most lines have no quote, and are then copied in one piece.
        if let &[delimiter] = self.delimiters.delimiter.as_bytes()
            && let Some(end) = memchr::memchr3(b'\n', b'\r', self.delimiters.quote, text.as_bytes())
            && text.as_bytes()[end] != self.delimiters.quote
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
            start += self.delimiters.delimiter.len();
        }
    }

    /// Adds the first token of `text` to `record`, and gives its length as written.
    fn token(&mut self, text: &str, record: &mut Record) -> Option<usize> {
        // People type a space between the delimiter and an opening quote.
        let unspaced = if self.delimiters.delimiter.starts_with(' ') { text } else { text.trim_start_matches(' ') };
        if unspaced.as_bytes().first() == Some(&self.delimiters.quote) {
            self.quoted_token(text, text.len() - unspaced.len(), record)
        } else {
            self.bare_token(text, record)
        }
    }

    #[inline]
    fn bare_token(&self, text: &str, record: &mut Record) -> Option<usize> {
        let delimiter = self.delimiters.delimiter.as_str();
        let is_end = |&at: &usize| {
            delimiter.len() == 1 || text[at..].starts_with(['\r', '\n']) || text[at..].starts_with(delimiter)
        };
        let end = memchr::memchr3_iter(delimiter.as_bytes()[0], b'\r', b'\n', text.as_bytes()).find(is_end)?;
        let token = &text[..end];
        record.blank = record.blank && is_blank(token);
        record.push(Some(token));
        Some(end)
    }

    /// `opening` is the offset of the token's first quote.
    #[inline]
    fn quoted_token(&mut self, text: &str, opening: usize, record: &mut Record) -> Option<usize> {
        let delimiter = self.delimiters.delimiter.as_str();
        let mark = self.delimiters.quote;
        if self.unquoted.len() < text.len() {
            self.unquoted.resize(text.len(), 0);
        }
        self.parser.reset();
        let mut read = opening;
        let mut written = 0;
        let end = loop {
            let (outcome, input, output) =
                self.parser.read_field(&text.as_bytes()[read..], &mut self.unquoted[written..]);
            let ReadFieldResult::Field { record_end } = outcome else { return None };
            read += input;
            written += output;
            // The parser knows only the first byte of a longer delimiter.
            if record_end || text.as_bytes()[read - 1..].starts_with(delimiter.as_bytes()) {
                break read - 1;
            }
        };
        let raw = &text[..end];
        record.blank = false;
        let trimmed = raw.trim_matches(' ');
        // The parser takes spaces after the closing quote for a part of the value.
        let trailing_spaces = raw.len() - raw.trim_end_matches(' ').len();
        let value = &self.unquoted[..written - trailing_spaces];
        let is_closed = trimmed.ends_with(char::from(mark));
        // A proper token is its value, one more quote for each in it, and two around it: `a"b` is `"a""b"`.
        let is_proper = is_closed && trimmed.len() == value.len() + bytecount::count(value, mark) + 2;
        match simdutf8::basic::from_utf8(value) {
            Ok(value) if is_proper => record.push(Some(value)),
            // Nothing is in doubt about `"Old" Mill`.
            _ if !is_closed && !raw.contains(['\r', '\n']) && !raw.contains(delimiter) => record.push(Some(raw)),
            _ => {
                record.push(Some(raw));
                record.fault = Some(
                    Error::new(format!("a quote is missing or not doubled in {}", quote(trimmed)))
                        .with_value(raw)
                        .remedy("Close the value and double each quote inside it, or set `quote` to another sign."),
                );
            }
        }
        Some(end)
    }
}
