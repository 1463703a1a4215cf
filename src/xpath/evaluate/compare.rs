//! Evaluates `=`, `!=`, `<` and the like. With nodes on a side, a comparison holds if it does for any of them.

use std::borrow::Cow;

use foldhash::HashSet;

use super::{
    Evaluation, Focus,
    program::{Op, Program},
};
use crate::xpath::{Comparison, Node, Tree, ValueType, number};

/// Up to so many nodes are compared one by one, and more are put into a set first.
const MAX_UNSORTED: usize = 8;

/// The least and the greatest of some numbers. Both are NaN if there are none.
pub type Extremes = (f64, f64);

impl<'t> Evaluation<'_, '_, 't> {
    pub(super) fn compare(&mut self, comparison: Comparison, [left, right]: &'t [Program; 2], focus: Focus) -> bool {
        let has = |value_type| left.value_type == value_type || right.value_type == value_type;
        let is_equality = matches!(comparison, Comparison::Equal | Comparison::NotEqual);
        if has(ValueType::Boolean) && (is_equality || has(ValueType::Nodes)) {
            comparison.holds(f64::from(self.boolean(left, focus)), f64::from(self.boolean(right, focus)))
        } else if !is_equality {
            let (left, right) = (self.extremes(left, focus), self.extremes(right, focus));
            comparison.holds(left.0, right.1) || comparison.holds(left.1, right.0)
        } else if left.value_type == ValueType::Number {
            self.compare_with_number(comparison, left, right, focus)
        } else if right.value_type == ValueType::Number {
            self.compare_with_number(comparison, right, left, focus)
        } else if comparison == Comparison::NotEqual {
            self.have_different_texts(left, right, focus)
        } else if matches!(left.op, Op::Remembered(_)) {
            self.have_same_text(right, left, focus)
        } else {
            self.have_same_text(left, right, focus)
        }
    }

    /// Whether `test` holds for the text of a value, or for that of any of some nodes.
    #[inline]
    pub(super) fn any_text(
        &mut self,
        side: &'t Program,
        focus: Focus,
        mut test: impl FnMut(Cow<'t, str>) -> bool,
    ) -> bool {
        if side.value_type != ValueType::Nodes {
            return test(self.text(side, focus));
        }
        self.with_nodes(side, focus, |this, nodes| {
            nodes.iter().any(|&node| this.may_visit() && test(this.tree.read(node)))
        })
    }

    fn compare_with_number(
        &mut self,
        comparison: Comparison,
        number: &'t Program,
        other: &'t Program,
        focus: Focus,
    ) -> bool {
        let number = self.number(number, focus);
        match other.value_type {
            ValueType::Number => comparison.holds(number, self.number(other, focus)),
            _ => self.any_text(other, focus, |text| comparison.holds(number, to_number(&text))),
        }
    }

    fn extremes(&mut self, side: &'t Program, focus: Focus) -> Extremes {
        match (&side.op, side.value_type) {
            (Op::Remembered(remembered), ValueType::Nodes) => {
                let value = self.recall(remembered, focus);
                *value.extremes.get_or_init(|| extremes_of(self.tree, &value.nodes))
            }
            (_, ValueType::Nodes) => self.with_nodes(side, focus, |this, nodes| extremes_of(this.tree, nodes)),
            _ => {
                let number = self.number(side, focus);
                (number, number)
            }
        }
    }

    /// If a side is remembered, it is best the right one.
    fn have_same_text(&mut self, left: &'t Program, right: &'t Program, focus: Focus) -> bool {
        let tree = self.tree;
        match (&right.op, right.value_type) {
            (Op::Remembered(remembered), ValueType::Nodes) => {
                let value = self.recall(remembered, focus);
                let texts =
                    value.texts.get_or_init(|| value.nodes.iter().map(|&node| tree.read(node).into()).collect());
                self.any_text(left, focus, |text| texts.contains(&*text))
            }
            (_, ValueType::Nodes) => self.with_nodes(right, focus, |this, nodes| {
                if nodes.len() <= MAX_UNSORTED || left.value_type != ValueType::Nodes {
                    return this.any_text(left, focus, |text| nodes.iter().any(|&node| tree.read(node) == text));
                }
                let texts: HashSet<Cow<str>> = nodes.iter().map(|&node| tree.read(node)).collect();
                this.any_text(left, focus, |text| texts.contains(&text))
            }),
            _ => {
                let wanted = self.text(right, focus);
                self.any_text(left, focus, |text| text == wanted)
            }
        }
    }

    fn have_different_texts(&mut self, left: &'t Program, right: &'t Program, focus: Focus) -> bool {
        // Any text differs from one of two different ones, so no more of the right side is needed.
        let mut first = None;
        let has_two = self.any_text(right, focus, |text| *first.get_or_insert_with(|| text.clone()) != text);
        first.is_some_and(|first| self.any_text(left, focus, |text| has_two || text != first))
    }
}

fn to_number(text: &str) -> f64 {
    number(text).unwrap_or(f64::NAN)
}

fn extremes_of(tree: &Tree, nodes: &[Node]) -> Extremes {
    let numbers = nodes.iter().map(|&node| to_number(&tree.read(node)));
    // `min` and `max` pass over NaN.
    numbers.fold((f64::NAN, f64::NAN), |(least, greatest), number| (least.min(number), greatest.max(number)))
}
