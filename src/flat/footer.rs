//! Rows under a table that are no part of it, such as its totals.

use std::io::Read;

use super::{
    look::Look,
    records::{BLOCK, Record, is_blank},
    sniff::first_rows,
};
use crate::{
    Progress, Result,
    files::{self, Source},
    step::Delimited,
};

/// The most rows of a footer.
const LONGEST: usize = 8;
/// How many of a file's last bytes a footer is judged by.
const TAIL: usize = 1 << 16;
const TOTALS: [&str; 12] =
    ["total", "totals", "grandtotal", "sum", "summe", "gesamt", "totaal", "totale", "итого", "合計", "合计", "总计"];
/// What may stand under a total.
const SUMMARIES: [&str; 8] = ["average", "avg", "mean", "median", "min", "max", "count", "durchschnitt"];

/// The labels that the rows of a footer may open with.
#[derive(Clone, Debug)]
pub struct Labels(Vec<String>);

impl Labels {
    pub fn new(text: &str) -> Labels {
        Labels(text.split(',').map(|label| letters(label).collect()).filter(|it: &String| !it.is_empty()).collect())
    }

    #[inline]
    pub fn has(&self, row: &Record) -> bool {
        self.0.iter().any(|known| is_labelled(row, known))
    }

    /// Whether rows could be the footer of a table of `width` columns. A label serves one row, and a row
    /// that fills the table and has further words is data.
    pub fn fit<'a>(&self, mut rows: impl Iterator<Item = &'a Record>, width: usize) -> bool {
        let mut unused: Vec<&String> = self.0.iter().collect();
        rows.all(|row| {
            let taken = unused.iter().position(|known| is_labelled(row, known)).map(|index| unused.remove(index));
            taken.is_some() && (row.values() < width || texts(row) == 1)
        })
    }
}

fn is_labelled(row: &Record, known: &str) -> bool {
    label(row).is_some_and(|(_, label)| letters(label).eq(known.chars()))
}

/// What stays the same from one day's file to the next: `Printed 31.01.2024` has another date then.
fn letters(label: &str) -> impl Iterator<Item = char> {
    label.chars().filter(|c| c.is_alphabetic()).flat_map(char::to_lowercase)
}

/// A row's first value, and its column.
fn label(row: &Record) -> Option<(usize, &str)> {
    row.tokens().enumerate().find(|(_, token)| !is_blank(token))
}

/// The `footer` that passes over a file's totals and closing remarks. It reads the whole file.
pub fn sniff_footer(source: &Source, settings: &Delimited) -> Result<String> {
    let (mut text, mut tail) = (files::text::decode(source.open(&Progress::default())?, &settings.encoding)?, vec![]);
    let (mut settings, mut is_whole) = (settings.clone(), true);
    // Reading the rows meets any error again, and knows its line.
    while text.by_ref().take(BLOCK as u64).read_to_end(&mut tail).is_ok_and(|read| read > 0) {
        if tail.len() > TAIL {
            tail.drain(..tail.len() - TAIL);
            (settings.skip_lines, settings.header, is_whole) = (1, false, false);
        }
    }
    settings.encoding.clear();
    let tail = Source::from_bytes(&source.name, String::from_utf8_lossy(&tail).as_bytes());
    let rows = first_rows(&settings, &tail, usize::MAX).unwrap_or_default();
    let rows = rows.get(usize::from(settings.header)..).unwrap_or_default();

    let is_footer = |&start: &usize| {
        let (body, footer) = rows.split_at(start);
        let is_sound = footer.iter().all(|row| is_total(row) || is_remark(row) || is_summary(row, &footer[0]));
        let labels = Labels::new(&labels(footer));
        is_sound && opens_footer(body, &footer[0], is_whole) && !body.iter().any(|row| labels.has(row))
    };
    let start = (rows.len().saturating_sub(LONGEST).max(2)..rows.len()).find(is_footer);
    Ok(start.map(|start| labels(&rows[start..])).unwrap_or_default())
}

fn labels(rows: &[Record]) -> String {
    let words = |(_, label): (usize, &str)| {
        label.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
    };
    rows.iter().filter_map(label).map(words).collect::<Vec<_>>().join(", ")
}

/// `is_whole` tells whether `body` is all the rows above, or only the last.
fn opens_footer(body: &[Record], row: &Record, is_whole: bool) -> bool {
    let Some((column, text)) = label(row) else { return false };
    let is_out_of_place = Look::of_column(body, column).is_some();
    let is_unbroken = body.windows(2).all(|pair| pair[0].line + 1 == pair[1].line);
    let is_apart = is_unbroken && body.last().is_some_and(|last| last.last_line() + 1 < row.line);
    if is_total(row) {
        // A firm may be called Total, so a row that stands like the others must add up.
        let is_sparse = !is_whole && body.iter().all(|other| other.values() > row.values());
        return is_out_of_place || is_apart || is_sparse || adds_up(body, row, is_whole);
    }
    // One word may be a code among numbers, and a text like those above it is a row with gaps.
    let words = |text: &str| text.split_whitespace().count();
    let is_wordier = body.iter().filter_map(|other| other.get(column)).all(|above| words(above) < words(text));
    let is_phrase = is_remark(row) && words(text) > 1 && body.iter().all(|other| other.values() > 1);
    is_phrase && (is_out_of_place || is_apart && is_wordier)
}

/// Whether some number in a row is the sum of those above it or, if they are only the last, no less.
fn adds_up(body: &[Record], row: &Record, is_whole: bool) -> bool {
    let adds_up = |column, point: char| {
        let number = |row: &Record| {
            let digits = row.get(column)?.replace(|c: char| !c.is_ascii_digit() && c != '-' && c != point, "");
            digits.replace(point, ".").parse::<f64>().ok()
        };
        let share = number(row).unwrap_or(0.0) / body.iter().filter_map(number).sum::<f64>();
        // The values may have been rounded.
        share.is_finite() && share > 0.999 && (share < 1.001 || !is_whole)
    };
    (0..row.width()).any(|column| adds_up(column, '.') || adds_up(column, ','))
}

fn is_total(row: &Record) -> bool {
    is_label_and_numbers(row, &TOTALS)
}

fn is_remark(row: &Record) -> bool {
    row.values() == 1 && texts(row) == 1
}

fn is_summary(row: &Record, first: &Record) -> bool {
    is_total(first) && is_label_and_numbers(row, &SUMMARIES)
}

fn is_label_and_numbers(row: &Record, labels: &[&str]) -> bool {
    row.values() > 1 && texts(row) == 1 && labels.iter().any(|known| is_labelled(row, known))
}

/// How many of a row's values have a letter.
fn texts(row: &Record) -> usize {
    row.tokens().filter(|token| token.contains(char::is_alphabetic)).count()
}
