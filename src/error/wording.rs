//! How messages show a user's text, lists of names, and things to type.

use std::borrow::Borrow;

/// A user's text as messages show it: in quotes, with escapes, and shortened.
pub fn quote(text: &str) -> String {
    match text.char_indices().nth(120) {
        Some((cut, _)) => format!("{:?}…", &text[..cut]),
        None => format!("{text:?}"),
    }
}

/// At most `most` names as a message lists them, and how many more there are.
pub fn some_of(names: &[impl Borrow<str>], most: usize) -> String {
    match names.split_at(names.len().min(most)) {
        (named, []) => named.join(", "),
        (named, more) => format!("{} and {} more", named.join(", "), more.len()),
    }
}

/// The candidate that `wanted` is most likely a misspelling of.
pub fn nearest<'a>(wanted: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let wanted = wanted.to_lowercase();
    candidates.into_iter().min_by_key(|candidate| {
        let candidate = candidate.to_lowercase();
        let distance = strsim::osa_distance(&wanted, &candidate);
        // A name that was cut short, such as `Int`, is two slips away however much is missing.
        if wanted.len() >= 3 && candidate.starts_with(&wanted) { distance.min(2) } else { distance }
    })
}

/// A piece of a message.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Span<'a> {
    Words(&'a str),
    /// Something to type, such as a key of the step or a path. A message has it in backticks.
    Code(&'a str),
}

/// The pieces of a problem or a remedy, for a face that shows code in its own way.
///
/// A backtick in a user's text, which [`quote`] has put in double quotes, is only a character.
pub fn spans(message: &str) -> Vec<Span<'_>> {
    let mut spans = Vec::new();
    let mut words_start = 0;
    let mut searched = 0;
    while let Some(distance) = message[searched..].find(['"', '`']) {
        let opening = searched + distance;
        let inside = &message[opening + 1..];
        searched = opening + 1;
        if message[opening..].starts_with('"') {
            searched += quoted_length(inside).unwrap_or(0);
        } else if let Some((code, _)) = inside.split_once('`')
            && !code.is_empty()
        {
            spans.push(Span::Words(&message[words_start..opening]));
            spans.push(Span::Code(code));
            searched += code.len() + 1;
            words_start = searched;
        }
    }
    spans.push(Span::Words(&message[words_start..]));
    spans
}

/// The length of `text` up to and with the first double quote that has no backslash before it.
fn quoted_length(text: &str) -> Option<usize> {
    let mut bytes = text.bytes().enumerate();
    while let Some((index, byte)) = bytes.next() {
        match byte {
            b'"' => return Some(index + 1),
            b'\\' => _ = bytes.next(),
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::{Span::*, *};

    #[test]
    fn only_backticks_outside_a_quoted_text_mark_code() {
        let message = format!("{} needs `Join(\"; \")`, not `", quote("a\"`b`"));
        assert_eq!(spans(&message), [Words(r#""a\"`b`" needs "#), Code(r#"Join("; ")"#), Words(", not `")]);
    }
}
