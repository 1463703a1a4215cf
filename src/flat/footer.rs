//! Rows under a table that are no part of it, such as its totals: how they are known, and how they are guessed.

use std::io::Read;

use super::{
    FileStart, FlatLayout,
    records::{BLOCK_BYTES, Record, RecordReader, is_blank},
    sniff::first_rows,
    token_kind::TokenKind,
};
use crate::{Error, Result, step::Delimited};

/// The most rows of a footer that is guessed.
const MAX_FOOTER_ROWS: usize = 8;
/// The fewest rows above a footer that it can be told from.
const MIN_BODY_ROWS: usize = 2;
/// How many of a file's last bytes a footer is judged by.
const TAIL_BYTES: usize = 1 << 16;
/// A total divided by the sum above it lies between these, since the values may have been rounded.
const MIN_TOTAL_RATIO: f64 = 0.999;
const MAX_TOTAL_RATIO: f64 = 1.001;
const TOTALS: [&str; 12] =
    ["total", "totals", "grandtotal", "sum", "summe", "gesamt", "totaal", "totale", "итого", "合計", "合计", "总计"];
/// What may stand under a total.
const SUMMARIES: [&str; 8] = ["average", "avg", "mean", "median", "min", "max", "count", "durchschnitt"];

/// The labels that the rows of a footer may open with, each reduced to its [`letters`].
#[derive(Clone, Debug, Default)]
pub struct FooterLabels {
    labels: Vec<String>,
}

impl FooterLabels {
    /// Reads a `footer` setting, such as `Sum, Printed on`.
    pub fn new(setting: &str) -> FooterLabels {
        let labels = setting.split(',').map(|label| letters(label).collect::<String>());
        FooterLabels { labels: labels.filter(|label| !label.is_empty()).collect() }
    }

    #[inline]
    pub fn has(&self, row: &Record) -> bool {
        self.labels.iter().any(|known| is_labelled(row, known))
    }

    /// Whether rows could be the footer of a table of `width` columns. A label serves one row, and a row
    /// that fills the table and has further words is data: in two columns, `Sum,3` fits but `Sum,Bob` does not.
    pub fn fit<'a>(&self, rows: impl Iterator<Item = &'a Record>, width: usize) -> bool {
        let mut unused: Vec<&String> = self.labels.iter().collect();
        for row in rows {
            let Some(index) = unused.iter().position(|known| is_labelled(row, known)) else { return false };
            unused.remove(index);
            if row.value_count() >= width && text_count(row) != 1 {
                return false;
            }
        }
        true
    }
}

fn is_labelled(row: &Record, known: &str) -> bool {
    label(row).is_some_and(|label| letters(label).eq(known.chars()))
}

/// What stays the same from one day's file to the next: `Printed 31.01.2024` has another date then.
fn letters(label: &str) -> impl Iterator<Item = char> {
    label.chars().filter(|c| c.is_alphabetic()).flat_map(char::to_lowercase)
}

/// A row's first value.
fn label(row: &Record) -> Option<&str> {
    row.tokens().find(|token| !is_blank(token))
}

/// The `footer` setting that passes over a file's totals and closing remarks. It reads the whole file.
///
/// A caller that reads the rows anyway gets the same from [`FlatLayout::guessing_footer`].
pub fn guess_footer(start: &FileStart, settings: &Delimited) -> Result<String> {
    let layout = FlatLayout::guessing_footer(settings)?;
    let records = RecordReader::new(&layout, start.open()?)?;
    Ok(records.finish_guess().unwrap_or_default())
}

/// Guesses a file's footer on the way, as its text is read.
///
/// It stays [`TAIL_BYTES`] ahead of the text that it hands out. So it meets the end of the file, and has
/// made its guess, before any row of the footer is split.
pub struct FooterGuesser<'a> {
    settings: &'a Delimited,
    /// Text that has been read and not yet handed out.
    ahead: Vec<u8>,
    bytes_read: usize,
    /// The guess, once the text has ended.
    pub footer: Option<String>,
    /// What ended the text early. It is handed out after the text before it.
    error: Option<Error>,
}

impl<'a> FooterGuesser<'a> {
    pub fn new(settings: &'a Delimited) -> FooterGuesser<'a> {
        FooterGuesser { settings, ahead: Vec::new(), bytes_read: 0, footer: None, error: None }
    }

    /// Adds the next `wanted` bytes of `text` to `out`, or fewer at its end, and says how many.
    pub fn read(&mut self, text: &mut dyn Read, wanted: usize, out: &mut Vec<u8>) -> Result<usize> {
        if self.footer.is_none() {
            self.read_ahead(text, wanted);
        }
        let count = wanted.min(self.ahead.len());
        out.extend_from_slice(&self.ahead[..count]);
        self.ahead.drain(..count);
        match &self.error {
            Some(error) if count < wanted => Err(error.clone()),
            _ => Ok(count),
        }
    }

    /// Passes over the rest of `text`, and gives the guess.
    pub fn finish(mut self, text: &mut dyn Read) -> String {
        loop {
            if let Some(footer) = self.footer {
                return footer;
            }
            self.ahead.drain(..self.ahead.len().saturating_sub(TAIL_BYTES));
            self.read_ahead(text, BLOCK_BYTES);
        }
    }

    /// Reads until it holds `wanted` bytes and a tail after them. If the text ends first, it makes the guess.
    fn read_ahead(&mut self, text: &mut dyn Read, wanted: usize) {
        let held = self.ahead.len();
        let missing = wanted + TAIL_BYTES - held;
        self.error = text.take(missing as u64).read_to_end(&mut self.ahead).err().map(Error::from);
        let count = self.ahead.len() - held;
        self.bytes_read += count;
        if count < missing {
            let tail = &self.ahead[self.ahead.len().saturating_sub(TAIL_BYTES)..];
            self.footer = Some(footer_in(tail, self.bytes_read <= TAIL_BYTES, self.settings));
        }
    }
}

/// The `footer` setting for a file whose text ends in `tail`. `is_whole` tells whether that is all of the file.
fn footer_in(tail: &[u8], is_whole: bool, settings: &Delimited) -> String {
    // The tail has been decoded already.
    let mut settings = Delimited { encoding: String::new(), ..settings.clone() };
    if !is_whole {
        // It starts somewhere inside a line.
        settings.skip_lines = 1;
        settings.header = false;
    }
    // Reading the rows meets any error again, and knows its line.
    let rows = first_rows(&settings, String::from_utf8_lossy(tail).as_bytes(), usize::MAX).unwrap_or_default();
    let rows = rows.get(usize::from(settings.header)..).unwrap_or_default();

    let earliest = rows.len().saturating_sub(MAX_FOOTER_ROWS).max(MIN_BODY_ROWS);
    let start = (earliest..rows.len()).find(|&start| is_footer(&rows[..start], &rows[start..], is_whole));
    start.map(|start| footer_setting(&rows[start..])).unwrap_or_default()
}

fn is_footer(body: &[Record], footer: &[Record], is_whole: bool) -> bool {
    let labels = FooterLabels::new(&footer_setting(footer));
    footer.iter().all(|row| is_total(row) || is_remark(row) || is_summary(row, &footer[0]))
        && opens_footer(body, &footer[0], is_whole)
        && !body.iter().any(|row| labels.has(row))
}

/// The words of each row's label: `Total:,3` and `Printed 1.2.2031` give `Total, Printed`.
fn footer_setting(rows: &[Record]) -> String {
    let words = |label: &str| {
        label.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
    };
    rows.iter().filter_map(label).map(words).collect::<Vec<_>>().join(", ")
}

/// `is_whole` tells whether `body` is all the rows above, or only the last.
fn opens_footer(body: &[Record], row: &Record, is_whole: bool) -> bool {
    let Some((column, text)) = row.tokens().enumerate().find(|(_, token)| !is_blank(token)) else { return false };
    // The label stands in a column of numbers or dates.
    let is_out_of_place = TokenKind::of_column(body, column).is_some();
    // An empty line stands before the row, and nowhere else.
    let is_unbroken = body.windows(2).all(|pair| pair[0].line + 1 == pair[1].line);
    let is_apart = is_unbroken && body.last().is_some_and(|last| last.last_line() + 1 < row.line);
    if is_total(row) {
        // A firm may be called Total, so a row that stands like the others must add up.
        let is_sparse = !is_whole && body.iter().all(|other| other.value_count() > row.value_count());
        return is_out_of_place || is_apart || is_sparse || adds_up(body, row, is_whole);
    }
    // One word may be a code among numbers, and a text like those above it is a row with gaps.
    let words = |text: &str| text.split_whitespace().count();
    let is_wordier = body.iter().filter_map(|other| other.get(column)).all(|above| words(above) < words(text));
    let is_phrase = is_remark(row) && words(text) > 1 && body.iter().all(|other| other.value_count() > 1);
    is_phrase && (is_out_of_place || is_apart && is_wordier)
}

/// Whether some number in a row is the sum of those above it or, if they are only the last, no less.
fn adds_up(body: &[Record], row: &Record, is_whole: bool) -> bool {
    let is_sum = |column, point: char| {
        let number = |row: &Record| {
            let digits = row.get(column)?.replace(|c: char| !c.is_ascii_digit() && c != '-' && c != point, "");
            digits.replace(point, ".").parse::<f64>().ok()
        };
        let ratio = number(row).unwrap_or(0.0) / body.iter().filter_map(number).sum::<f64>();
        ratio.is_finite() && ratio > MIN_TOTAL_RATIO && (ratio < MAX_TOTAL_RATIO || !is_whole)
    };
    (0..row.width()).any(|column| is_sum(column, '.') || is_sum(column, ','))
}

fn is_total(row: &Record) -> bool {
    is_label_and_numbers(row, &TOTALS)
}

fn is_remark(row: &Record) -> bool {
    row.value_count() == 1 && text_count(row) == 1
}

fn is_summary(row: &Record, first: &Record) -> bool {
    is_total(first) && is_label_and_numbers(row, &SUMMARIES)
}

fn is_label_and_numbers(row: &Record, labels: &[&str]) -> bool {
    row.value_count() > 1 && text_count(row) == 1 && labels.iter().any(|known| is_labelled(row, known))
}

/// How many of a row's values have a letter.
fn text_count(row: &Record) -> usize {
    row.tokens().filter(|token| token.contains(char::is_alphabetic)).count()
}
