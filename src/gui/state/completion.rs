//! What may follow at the cursor in a location or position: names from the outline, functions and axes.

use super::{
    path_text::{PathKind, outside_quotes},
    scope::PathScope,
    survey::walk,
};
use crate::{
    discover::{NodeId, Outline},
    gui::words,
    xpath::{Axis, FUNCTIONS, is_kettle_position, is_name_char},
};

/// So many names are offered, which leaves room in the list for the functions and axes.
const MAX_NAMES: usize = 50;
const MAX_SAMPLE_CHARS: usize = 32;
const OPERATOR_WORDS: [&str; 4] = ["and", "or", "div", "mod"];

/// Whether a character belongs to the word that a completion replaces, such as `@id` or `ancestor::day`.
pub fn is_in_word(character: char) -> bool {
    is_name_char(character) || matches!(character, '@' | ':')
}

/// What the text before a word says about it.
struct Place {
    /// The path from the row to the nodes that the word starts at. It is empty or ends in `/`.
    lead: String,
    /// Whether the word is the first of its path.
    is_first: bool,
    is_in_brackets: bool,
}

impl Place {
    /// There is none inside quotes, or where an operator must come.
    ///
    /// In `sum(line[tax/ra`, the lead of `ra` is `line/tax/`.
    fn after(text: &str) -> Option<Place> {
        let characters: Vec<(usize, char)> = outside_quotes(text).collect();
        let scanned = characters.last().map_or(0, |&(at, character)| at + character.len_utf8());
        if scanned < text.len() || ends_in_value(text) {
            return None;
        }
        // For each bracket that is open: where the path before it starts, and that path if it is being tested.
        let mut open: Vec<(usize, Option<&str>)> = Vec::new();
        let mut start = 0;
        for (at, character) in characters {
            match character {
                '[' | '(' => open.push((start, (character == '[').then(|| &text[start..at]))),
                ']' | ')' => {
                    start = open.pop()?.0;
                    continue;
                }
                '*' if !ends_in_value(&text[..at]) => continue,
                _ if is_in_word(character) || "/${}".contains(character) => continue,
                _ => {}
            }
            start = at + character.len_utf8();
        }
        let mut lead = String::new();
        for path in open.iter().filter_map(|&(_, tested)| Some(format!("{}/", tested?))).chain([text[start..].into()]) {
            if path.starts_with('/') || path.starts_with("current()") {
                lead.clear();
            }
            lead += &path;
        }
        Some(Place { lead, is_first: start == text.len(), is_in_brackets: !open.is_empty() })
    }
}

/// Whether a text ends in a whole value, and not in an operator or an opening bracket.
fn ends_in_value(text: &str) -> bool {
    let text = text.trim_end();
    let before_word = text.trim_end_matches(is_in_word);
    match &text[before_word.len()..] {
        "" => text.ends_with([')', ']', '\'', '"']),
        "-" | "@" => false,
        word if OPERATOR_WORDS.contains(&word) => !ends_in_value(before_word),
        word => !word.ends_with(':'),
    }
}

/// What may replace `word`, which stands between `before` and the cursor. Each comes with a remark.
pub fn completions(scope: &PathScope, before: &str, word: &str) -> Vec<(String, String)> {
    let is_number = word.starts_with(|first: char| first.is_ascii_digit());
    let is_xpath = !is_kettle_position(&[before, word].concat());
    let Some(place) = Place::after(before).filter(|_| is_xpath && !is_number) else { return Vec::new() };
    let (axis, stem) = word.find("::").map_or(("", word), |at| word.split_at(at + 2));
    let has_values = scope.kind == PathKind::Position || place.is_in_brackets;

    let mut found = names(scope, &place, axis, stem, has_values);
    if axis.is_empty() {
        found.extend(syntax(&place, word, has_values).into_iter().filter(|(text, _)| text.starts_with(word)));
    }
    found.sort_by_cached_key(|(text, _)| !starts_like(text, stem));
    found
}

/// Whether the last name in a path starts with what is typed, with or without its `@` or prefix.
fn starts_like(path: &str, stem: &str) -> bool {
    let stem = stem.to_lowercase();
    let name = path.trim_end_matches(['/', ':']).rsplit('/').next().unwrap_or_default().to_lowercase();
    name.starts_with(&stem) || name.split(['@', ':']).any(|part| part.starts_with(&stem))
}

/// All but names that may stand at a place.
fn syntax(place: &Place, word: &str, has_values: bool) -> Vec<(String, String)> {
    let mut syntax = Vec::new();
    if has_values {
        syntax.push(("../".into(), "Up to the element around it".into()));
    }
    // Someone who has only typed `.` or `..` must be able to keep it with Enter.
    if matches!(word, "." | "..") {
        syntax.push((word.into(), if word == "." { "This element" } else { "The element around it" }.into()));
    }
    if has_values && place.is_first {
        syntax.extend(FUNCTIONS.iter().map(|function| {
            let brackets = if *function.arguments.end() == 0 { "()" } else { "(" };
            (format!("{}{brackets}", function.name()), function.help.into())
        }));
    }
    if has_values || !place.is_first {
        syntax.push(("text()".into(), "Its own text, without that of the elements inside".into()));
        syntax.extend(Axis::ALL.map(|(_, name, help)| (format!("{name}::"), help.into())));
    }
    syntax
}

/// The names that hold `stem`: first those on the axis, and then the paths to such names further away.
fn names(scope: &PathScope, place: &Place, axis: &str, stem: &str, has_values: bool) -> Vec<(String, String)> {
    let Some(outline) = scope.outline() else { return Vec::new() };
    let lower = stem.to_lowercase();
    let holds_stem = |&node: &NodeId| outline[node].name.to_lowercase().contains(&lower);
    let selected = |test: &str| scope.nodes_at(&format!("{}{test}", place.lead));

    let mut near = selected(&format!("{axis}*"));
    if axis.is_empty() {
        near.splice(0..0, selected("@*"));
    }
    let mut far = Vec::new();
    if axis.is_empty() && !place.lead.ends_with("//") {
        // With nothing typed, all that is outside the rows would only be in the way.
        let tops = if place.is_first && !stem.is_empty() { outline.roots() } else { &near };
        far.extend(walk(outline, tops, |_, _| true).into_iter().map(|(node, _)| node));
        far.retain(|&node| has_values || !outline[node].is_attribute() || stem.starts_with('@'));
    }
    let from = selected(".");
    let path_to = |node: NodeId| {
        let start = outline.lineage(node).skip(1).find(|above| from.contains(above)).or(from.first().copied());
        start.map_or_else(|| outline.location(node), |start| outline.path_between(start, node))
    };
    near.retain(holds_stem);
    near.sort_by_cached_key(|&node| !starts_like(&outline[node].name, stem));
    far.retain(|node| holds_stem(node) && !from.contains(node));
    far.sort_by_cached_key(|&node| !outline.lineage(node).any(|above| from.contains(&above)));

    let name_of =
        |node: NodeId| if axis.is_empty() { &outline[node].name } else { outline[node].name.trim_start_matches('@') };
    let near = near.into_iter().map(|node| (format!("{axis}{}", name_of(node)), node));
    let mut found: Vec<(String, String)> = Vec::new();
    for (text, node) in near.chain(far.into_iter().map(|node| (path_to(node), node))) {
        if found.iter().all(|(known, _)| *known != text) {
            found.push((text, remark(outline, node, has_values)));
        }
        if found.len() == MAX_NAMES {
            break;
        }
    }
    found
}

/// A node's first value or, where rows are being chosen, how many it would give.
fn remark(outline: &Outline, node: NodeId, has_values: bool) -> String {
    if has_values {
        outline[node].samples.first().map(|sample| words::shorten(sample, MAX_SAMPLE_CHARS)).unwrap_or_default()
    } else {
        words::count(outline[node].count, "row")
    }
}
