//! Evaluates calls of XPath's functions. The parser has checked their arguments.

use std::{borrow::Cow, iter, ops::Range};

use super::{Evaluation, Focus, program::Program};
use crate::xpath::{Flag, Function, Name, Node, NodeKind};

impl<'t> Evaluation<'_, '_, 't> {
    pub(super) fn call_for_boolean(&mut self, function: Function, arguments: &'t [Program], focus: Focus) -> bool {
        let mut text = |index: usize| self.text(&arguments[index], focus);
        match function {
            Function::Contains => text(0).contains(&*text(1)),
            Function::StartsWith => text(0).starts_with(&*text(1)),
            Function::Lang => {
                let wanted = text(0);
                self.language(focus.node).is_some_and(|language| is_same_language(language, &wanted))
            }
            Function::Boolean => self.boolean(&arguments[0], focus),
            Function::Not => !self.boolean(&arguments[0], focus),
            _ => function == Function::True,
        }
    }

    pub(super) fn call_for_number(&mut self, function: Function, arguments: &'t [Program], focus: Focus) -> f64 {
        match function {
            Function::Position => focus.position as f64,
            Function::Last => focus.size as f64,
            Function::Column => self.column_of(focus.node),
            Function::Count => self.with_nodes(&arguments[0], focus, |_, nodes| nodes.len() as f64),
            Function::Sum => self.with_nodes(&arguments[0], focus, |this, nodes| {
                let sum = nodes.iter().fold(0.0, |sum, &node| sum + this.operand(&this.tree.read(node)));
                // Even if one node is only empty, a null would lose the values of the others.
                this.state.has_met_bad_number |= sum.is_nan();
                sum
            }),
            Function::StringLength => self.text(&arguments[0], focus).chars().count() as f64,
            Function::Floor => self.number(&arguments[0], focus).floor(),
            Function::Ceiling => self.number(&arguments[0], focus).ceil(),
            Function::Round => round(self.number(&arguments[0], focus)),
            _ => self.number(&arguments[0], focus),
        }
    }

    pub(super) fn call_for_text(&mut self, function: Function, arguments: &'t [Program], focus: Focus) -> Cow<'t, str> {
        let mut text = |index: usize| self.text(&arguments[index], focus);
        match function {
            Function::Concat => (0..arguments.len()).map(text).collect::<String>().into(),
            Function::NormalizeSpace => Vec::from_iter(text(0).split_ascii_whitespace()).join(" ").into(),
            Function::Translate => translate(&text(0), &text(1), &text(2)).into(),
            Function::SubstringBefore => {
                let whole = text(0);
                let end = whole.find(&*text(1)).unwrap_or(0);
                part_of(whole, 0..end)
            }
            Function::SubstringAfter => {
                let (whole, separator) = (text(0), text(1));
                let start = whole.find(&*separator).map_or(whole.len(), |at| at + separator.len());
                let range = start..whole.len();
                part_of(whole, range)
            }
            Function::Substring => {
                let whole = text(0);
                let first = round(self.number(&arguments[1], focus));
                let end = arguments.get(2).map_or(f64::INFINITY, |length| first + round(self.number(length, focus)));
                let range = range_of_characters(&whole, first, end);
                part_of(whole, range)
            }
            Function::Name => self.name_of_first(&arguments[0], focus).qualified.into(),
            Function::LocalName => self.name_of_first(&arguments[0], focus).local.into(),
            Function::NamespaceUri => self.name_of_first(&arguments[0], focus).uri.into(),
            _ => text(0),
        }
    }

    fn name_of_first(&mut self, nodes: &'t Program, focus: Focus) -> Name<'t> {
        self.first_node(nodes, focus).map(|node| self.tree.name(node)).unwrap_or_default()
    }

    /// The nearest `xml:lang`.
    fn language(&self, node: Node) -> Option<&'t str> {
        let tree = self.tree;
        let in_tag = |element| tree.parts(element).take_while(|&part| tree.is_in_tag(part));
        let is_language =
            |&part: &Node| tree.kind(part) == NodeKind::Attribute && tree.name(part).qualified == "xml:lang";
        let attribute = iter::successors(Some(node), |&node| tree.parent(node)).flat_map(in_tag).find(is_language)?;
        tree.set_flag(attribute, Flag::Read);
        Some(tree.value(attribute))
    }
}

/// `en-GB` is `en`, in any letter case.
fn is_same_language(language: &str, wanted: &str) -> bool {
    let Some((start, rest)) = language.split_at_checked(wanted.len()) else { return false };
    start.eq_ignore_ascii_case(wanted) && (rest.is_empty() || rest.starts_with('-'))
}

/// A half goes up, also below zero: -2.5 gives -2.
fn round(number: f64) -> f64 {
    let floor = number.floor();
    if number - floor >= 0.5 { (floor + 1.0).copysign(number) } else { floor }
}

/// The bytes of the characters whose numbers, from 1, are at least `first` and less than `end`.
fn range_of_characters(text: &str, first: f64, end: f64) -> Range<usize> {
    let offset = |number: f64| text.char_indices().nth((number - 1.0) as usize).map_or(text.len(), |(at, _)| at);
    // This is false for NaN too.
    if first < end { offset(first)..offset(end) } else { 0..0 }
}

fn part_of(text: Cow<str>, range: Range<usize>) -> Cow<str> {
    match text {
        Cow::Borrowed(text) => text[range].into(),
        Cow::Owned(text) => text[range].to_owned().into(),
    }
}

/// Replaces each character of `from` with the one at the same place in `to`, or with nothing if that is too short.
fn translate(text: &str, from: &str, to: &str) -> String {
    let replace = |c: char| from.chars().position(|other| other == c).map_or(Some(c), |index| to.chars().nth(index));
    text.chars().filter_map(replace).collect()
}
