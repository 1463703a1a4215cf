//! Which rows at the end of a file are no part of its table.
//!
//! A row that fits the table is data, unless it is a total that adds up or the step names it.

use super::{
    records::{Record, is_blank},
    totals::ColumnSums,
};

/// The `footer` setting that makes every line a row.
const NO_FOOTER: &str = "-";
/// The most rows of a footer that the step does not name.
const MAX_GUESSED_ROWS: usize = 8;
const TOTALS: [&str; 12] =
    ["total", "totals", "grandtotal", "sum", "summe", "gesamt", "totaal", "totale", "итого", "合計", "合计", "总计"];
/// What may stand under a total.
const SUMMARIES: [&str; 8] = ["average", "avg", "mean", "median", "min", "max", "count", "durchschnitt"];

#[derive(Clone, Debug, Default)]
pub struct FooterRules {
    /// The labels that the step names, each reduced to its [`letters`]. Each serves one row.
    labels: Vec<String>,
    /// Whether a total that adds up, and remarks, count although the step does not name them.
    guesses: bool,
    forbids_guess: bool,
}

/// What the rows above a footer have shown.
#[derive(Default)]
pub struct TableSoFar {
    /// That of the file's first row.
    pub width: usize,
    /// Whether some row is shorter than that, so that a short one fits the table.
    pub has_short_rows: bool,
    pub sums: ColumnSums,
}

impl FooterRules {
    /// Reads a `footer` setting, such as `Sum, Printed on`.
    pub fn new(setting: &str) -> FooterRules {
        let labels = setting.split(',').map(letters).filter(|label| !label.is_empty()).collect();
        FooterRules { labels, guesses: false, forbids_guess: setting.trim() == NO_FOOTER }
    }

    pub fn allow_guess(&mut self) {
        self.guesses = !self.forbids_guess;
    }

    /// Whether the step names a footer, and none of a file's `footer` rows is a part of that.
    pub fn misses_all(&self, footer: &[Record]) -> bool {
        !self.labels.is_empty() && !footer.iter().any(|row| self.has_label_of(row))
    }

    pub fn max_rows(&self) -> usize {
        self.labels.len() + if self.guesses { MAX_GUESSED_ROWS } else { 0 }
    }

    fn has_label_of(&self, row: &Record) -> bool {
        self.labels.contains(&letters(label(row)))
    }

    /// Whether the step names a row's label, and the row has no further words: `Sum,3`, but not `Sum,Bob`.
    fn names(&self, row: &Record, table: &TableSoFar) -> bool {
        self.has_label_of(row)
            && (row.value_count() < table.width || text_count(row) == 1 || is_label_and_numbers(row, &TOTALS))
    }

    /// Whether a row is a total that the step names, but one that does not add up.
    pub fn is_false_total(&self, row: &Record, table: &TableSoFar) -> bool {
        self.names(row, table) && is_label_and_numbers(row, &TOTALS) && !table.sums.are_in(row)
    }

    /// Whether these last rows of a file are all its footer.
    pub fn is_footer<'a>(&self, rows: impl IntoIterator<Item = &'a Record>, table: &TableSoFar) -> bool {
        let mut unused = self.clone();
        let mut is_under_total = false;
        rows.into_iter().all(|row| {
            let is_named = unused.names(row, table) && unused.remove(row);
            let fits = row.width() >= table.width || table.has_short_rows;
            if is_label_and_numbers(row, &TOTALS) {
                let adds_up = table.sums.are_in(row);
                is_under_total |= adds_up;
                return is_named && (adds_up || !fits) || self.guesses && adds_up;
            }
            let is_lone_text = row.value_count() == 1 && text_count(row) == 1;
            // One word may well be a row's first value, with the others missing.
            let is_remark = is_lone_text && !fits && label(row).trim().contains(' ');
            let is_about_total = is_under_total && (is_lone_text || is_label_and_numbers(row, &SUMMARIES));
            is_named || self.guesses && (is_about_total || is_remark)
        })
    }

    /// Takes a row's label out, and says whether it was there.
    fn remove(&mut self, row: &Record) -> bool {
        let own = letters(label(row));
        self.labels.iter().position(|known| *known == own).map(|index| self.labels.remove(index)).is_some()
    }
}

/// Adds those rows of one footer to a `footer` setting that it does not name yet.
///
/// `Total:,3` and `Printed 1.2.2031` give `Total, Printed`.
pub fn name_footer(setting: &mut String, rows: &[Record]) {
    let mut unused = FooterRules::new(setting);
    for row in rows.iter().filter(|row| !unused.remove(row)) {
        let words: Vec<&str> = label(row).split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).collect();
        *setting += if setting.is_empty() { "" } else { ", " };
        *setting += &words.join(" ");
    }
}

/// What stays the same from one day's file to the next: `Printed 31.01.2024` has another date then.
fn letters(label: &str) -> String {
    label.chars().filter(|c| c.is_alphabetic()).flat_map(char::to_lowercase).collect()
}

/// A row's first value.
fn label(row: &Record) -> &str {
    row.tokens().find(|token| !is_blank(token)).unwrap_or_default()
}

/// A number may have a unit after it: `Total,60 kg`.
fn is_label_and_numbers(row: &Record, labels: &[&str]) -> bool {
    let starts_with_word = |token: &&str| token.chars().find(|c| c.is_alphanumeric()).is_some_and(char::is_alphabetic);
    row.value_count() > 1
        && row.tokens().filter(starts_with_word).count() == 1
        && labels.contains(&letters(label(row)).as_str())
}

/// How many of a row's values have a letter.
fn text_count(row: &Record) -> usize {
    row.tokens().filter(|token| token.contains(char::is_alphabetic)).count()
}
