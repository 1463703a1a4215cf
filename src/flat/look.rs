//! What a token looks like, which tells a header or a footer from the rows.

use super::records::{Record, is_blank};

#[derive(Clone, Copy, PartialEq)]
pub enum Look {
    Blank,
    Number,
    /// Other digits without a letter, such as a date.
    Figure,
    Text,
}

impl Look {
    pub fn of(token: &str) -> Look {
        let unsigned = token.trim().trim_start_matches(['-', '+']);
        if is_blank(token) {
            Look::Blank
        } else if token.contains(char::is_alphabetic) || !token.contains(char::is_numeric) {
            Look::Text
        } else if unsigned.chars().all(|c| c.is_ascii_digit() || c == '.' || c == ',') {
            Look::Number
        } else {
            Look::Figure
        }
    }

    /// The look of nine in ten of a column's values, if that is not text.
    pub fn of_column(rows: &[Record], column: usize) -> Option<Look> {
        let looks = || rows.iter().filter_map(|row| row.get(column)).map(Look::of).filter(|&it| it != Look::Blank);
        let prevails = |look: &Look| looks().filter(|it| it == look).count() * 10 > looks().count() * 9;
        [Look::Number, Look::Figure].into_iter().find(prevails)
    }
}
