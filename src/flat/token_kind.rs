//! What a token looks like, which tells a header from the rows.

use super::records::{Record, is_blank};

/// A column is of one kind if more than this many in a hundred of its values are. The rest may be `n/a`.
const USUAL_KIND_PERCENT: usize = 90;

#[derive(Clone, Copy, PartialEq)]
pub enum TokenKind {
    Blank,
    /// `-1,200.50`
    Number,
    /// Other digits without a letter, such as `2030-01-31` or `12 %`.
    Digits,
    Text,
}

impl TokenKind {
    pub fn of(token: &str) -> TokenKind {
        let unsigned = token.trim().trim_start_matches(['-', '+']);
        if is_blank(token) {
            TokenKind::Blank
        } else if token.contains(char::is_alphabetic) || !token.contains(char::is_numeric) {
            TokenKind::Text
        } else if unsigned.chars().all(|c| c.is_ascii_digit() || c == '.' || c == ',') {
            TokenKind::Number
        } else {
            TokenKind::Digits
        }
    }

    /// The kind of nearly all of a column's values, if that is not text.
    pub fn of_column(rows: &[Record], column: usize) -> Option<TokenKind> {
        let tokens = rows.iter().filter_map(|row| row.get(column));
        let kinds: Vec<TokenKind> = tokens.map(TokenKind::of).filter(|&kind| kind != TokenKind::Blank).collect();
        [TokenKind::Number, TokenKind::Digits].into_iter().find(|usual| {
            let count = kinds.iter().filter(|&kind| kind == usual).count();
            count * 100 > kinds.len() * USUAL_KIND_PERCENT
        })
    }
}
