//! The parts of a location or position as it is written, with its spaces and variables.

use crate::{
    Error,
    step::Context,
    xpath::{Expr, Position, is_kettle_position},
};

/// Which of the two an expression is.
#[derive(Clone, Copy, PartialEq)]
pub enum PathKind {
    Location,
    Position,
}

/// What is wrong with an expression. The error's `character` counts in the text as it is written.
pub fn mistake(kind: PathKind, written: &str, context: &Context) -> Option<Error> {
    let expanded = context.expand_xpath(written).ok().filter(|text| !text.trim().is_empty())?;
    let error = match kind {
        PathKind::Location => Expr::parse_location(&expanded).err()?,
        PathKind::Position => Expr::parse_position(&expanded).err()?,
    };
    if expanded == written {
        return Some(error);
    }
    let before_mistake = String::from_iter(expanded.chars().take(error.character? - 1));
    let is_right = |start: &str| context.expand(start).is_ok_and(|start| before_mistake.starts_with(&start));
    let mut ends = written.char_indices().map(|(at, _)| at).chain([written.len()]);
    let end = ends.rfind(|&end| is_right(&written[..end]))?;
    Some(error.at_character(written[..end].chars().count() + 1))
}

/// Each character that is not inside quotes, with its offset. A quoted text is given as its closing quote.
pub fn outside_quotes(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut quote = None;
    text.char_indices().filter(move |&(_, character)| {
        quote = match (quote, character) {
            (None, '\'' | '"') => Some(character),
            (Some(opening), _) if opening == character => None,
            _ => quote,
        };
        quote.is_none()
    })
}

/// The same for those that are not inside brackets either.
pub fn outside_brackets(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut depth = 0_usize;
    outside_quotes(text).filter(move |&(_, character)| {
        depth = match character {
            '[' | '(' => depth + 1,
            ']' | ')' => depth.saturating_sub(1),
            _ => depth,
        };
        depth == 0
    })
}

/// The sides of a union, or else the whole text.
pub fn branches(text: &str) -> Vec<&str> {
    let bars = outside_brackets(text).filter(|&(_, character)| character == '|').map(|(at, _)| at);
    let mut branches = Vec::new();
    let mut start = 0;
    for end in bars.chain([text.len()]) {
        branches.push(text[start..end].trim());
        start = end + 1;
    }
    branches
}

/// A position in a spelling that can be a part of a longer one, which Kettle's cannot.
pub fn as_xpath(position: &str) -> String {
    match Position::parse(position) {
        Ok(path) if is_kettle_position(position) => path.to_string(),
        _ => position.trim().into(),
    }
}

/// Each start of a location that ends in a predicate: `a[1]` and `a[1]/b[2]` of `a[1]/b[2]/c`.
pub fn starts_with_predicates(location: &str) -> Vec<&str> {
    let ends = outside_brackets(location).filter(|&(_, character)| character == ']');
    ends.map(|(at, _)| &location[..=at]).collect()
}
