//! Rows with several matches, and trimming: what happens to texts before they get a type.

use std::sync::Arc;

use arrow_array::ArrayRef;

use super::{BadValue, Matches};
use crate::{
    Error,
    error::quote,
    step::{Many, Trim},
};

/// Each row's text as it was found, as a string column; several matches are joined by `; `.
pub fn raw_text(matches: &Matches, rows: usize) -> ArrayRef {
    let joined = one_per_row(matches, &Many::Join("; ".into()), Trim::None, &mut Vec::new());
    Arc::new(joined.into_strings(rows))
}

/// A trimmed copy with at most one match in each row. For a List, each match is a row of its own.
pub(super) fn one_per_row(matches: &Matches, many: &Many, trim: Trim, bad: &mut Vec<BadValue>) -> Matches {
    let list = matches.list();
    let text = |index| trimmed(matches.get(index), trim);
    let mut kept = Matches::with_capacity(list.len(), matches.text().len());
    let mut first = 0;
    for group in list.chunk_by(|a, b| a.row() == b.row()) {
        let row = group[0].row();
        let indices = first..first + group.len();
        let mut keep = |index: usize, row| match list[index] {
            one if one.is_nil() => kept.close_nil(row, one.at),
            one => kept.push(text(index), row, one.at),
        };
        match many {
            Many::List => {
                for index in indices {
                    keep(index, index);
                }
            }
            _ if group.len() == 1 => keep(first, row),
            Many::First => keep(first, row),
            Many::Last => keep(indices.end - 1, row),
            Many::Error => {
                bad.push(BadValue { row, at: group[1].at, error: too_many(group.len(), text(first), text(first + 1)) })
            }
            Many::Join(between) => {
                let mut texts = indices.filter(|&index| !list[index].is_nil()).map(text);
                if let Some(text) = texts.next() {
                    kept.extend(text);
                    for text in texts {
                        kept.extend(between);
                        kept.extend(text);
                    }
                    kept.close(row, group[0].at);
                }
            }
        }
        first += group.len();
    }
    kept
}

fn too_many(count: usize, first: &str, second: &str) -> Error {
    let more = if count > 2 { ", …" } else { "" };
    Error::new(format!("the position matches {count} times in one row ({}, {}{more})", quote(first), quote(second)))
        .remedy("Set `many` to First, Last, List or Join(\"; \"), or make the position more exact.")
        .with_value(second)
}

/// No-break spaces stay, as in Kettle.
fn trimmed(text: &str, trim: Trim) -> &str {
    match trim {
        Trim::None => text,
        Trim::Left => text.trim_ascii_start(),
        Trim::Right => text.trim_ascii_end(),
        Trim::Both => text.trim_ascii(),
    }
}
