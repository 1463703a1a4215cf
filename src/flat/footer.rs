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
pub const LONGEST: usize = 8;
/// How many of a file's last bytes a footer is judged by.
const TAIL: usize = 1 << 16;
const TOTALS: [&str; 12] =
    ["total", "totals", "grandtotal", "sum", "summe", "gesamt", "totaal", "totale", "итого", "合計", "合计", "总计"];

/// The labels that the rows of a footer may open with.
#[derive(Clone, Debug)]
pub struct Labels(Vec<String>);

impl Labels {
    pub fn new(text: &str) -> Labels {
        Labels(text.split(',').map(|label| letters(label).collect()).filter(|it: &String| !it.is_empty()).collect())
    }

    #[inline]
    pub fn has(&self, row: &Record) -> bool {
        self.0.iter().any(|known| label(row).is_some_and(|(_, label)| letters(label).eq(known.chars())))
    }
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
    let mut settings = settings.clone();
    // Reading the rows meets any error again, and knows its line.
    while text.by_ref().take(BLOCK as u64).read_to_end(&mut tail).is_ok_and(|read| read > 0) {
        if tail.len() > TAIL {
            tail.drain(..tail.len() - TAIL);
            (settings.skip_lines, settings.header) = (1, false);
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
        is_sound && opens_footer(body, &footer[0]) && !body.iter().any(|row| labels.has(row))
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

/// A row with one value may be data, unless it is text in a column of numbers or stands apart.
fn opens_footer(body: &[Record], row: &Record) -> bool {
    let is_out_of_place = label(row).is_some_and(|(column, _)| Look::of_column(body, column).is_some());
    let is_unbroken = body.windows(2).all(|pair| pair[0].line + 1 == pair[1].line);
    let is_apart = is_unbroken && body.last().is_some_and(|last| last.last_line() + 1 < row.line);
    // A firm may be called Total, so a row that looks like the others must add up.
    let is_odd = is_out_of_place || is_apart || body.iter().all(|other| other.values() > row.values());
    is_total(row) && (is_odd || adds_up(body, row))
        || is_remark(row) && body.iter().all(|row| row.values() > 1) && (is_out_of_place || is_apart)
}

/// Whether some number in a row is at least the sum of those above it, which may be only a file's last.
fn adds_up(body: &[Record], row: &Record) -> bool {
    let number = |row: &Record, column| row.get(column)?.trim().replace(',', ".").parse::<f64>().ok();
    (0..row.width()).any(|column| {
        let sum: f64 = body.iter().filter_map(|row| number(row, column)).sum();
        number(row, column).is_some_and(|total| sum != 0.0 && total / sum > 0.999)
    })
}

fn is_total(row: &Record) -> bool {
    is_label_and_numbers(row) && label(row).is_some_and(|(_, it)| TOTALS.contains(&&*letters(it).collect::<String>()))
}

fn is_remark(row: &Record) -> bool {
    row.values() == 1 && label(row).is_some_and(|(_, label)| letters(label).next().is_some())
}

/// An average, say, under the total.
fn is_summary(row: &Record, first: &Record) -> bool {
    is_total(first) && is_label_and_numbers(row)
}

fn is_label_and_numbers(row: &Record) -> bool {
    let texts = row.tokens().filter(|token| letters(token).next().is_some()).count();
    row.values() > 1 && texts == 1 && label(row).is_some_and(|(_, label)| letters(label).next().is_some())
}
