//! Tells the *plain* paths among expressions: those that can be followed while a document streams by.
//!
//! A plain path leads down by names, perhaps after some `..`, and its predicates are those of [`Predicate`].

use super::{
    Axis, AxisStep, Comparison, Expr, Function, Hop, Leaf, Location, NameTest, NodeTest, Origin, Path, Position,
    Predicate, Start,
};
use crate::{Error, Result, error::quote};

/// Each path of a union is compared with each other, so a union of more is left to the tree.
const MAX_BRANCHES: usize = 1000;

/// The names of the elements above a row, as far as its location tells them.
#[derive(Default)]
pub struct KnownAncestors<'a> {
    /// The row's parent is first.
    pub names: Vec<&'a NameTest>,
    /// Whether the last is the root.
    pub are_all: bool,
}

impl Position {
    /// Reads a position that must be plain.
    pub fn parse(text: &str) -> Result<Position> {
        Position::of(&Expr::parse_position(text)?, &KnownAncestors::default()).ok_or_else(|| not_plain(text))
    }

    /// The plain path that means the same as `expr`, if there is one.
    pub fn of(expr: &Expr, ancestors: &KnownAncestors) -> Option<Position> {
        let (origin, steps) = match expr {
            Expr::Path(Path { origin, steps }) => (origin, &steps[..]),
            Expr::Call(function, arguments) if *arguments == [Expr::path(Vec::new())] => {
                let leaf = match function {
                    Function::Name => Leaf::Name,
                    Function::LocalName => Leaf::LocalName,
                    _ => return None,
                };
                return Some(Position { start: Start::Up(0), hops: Vec::new(), leaf });
            }
            _ => return None,
        };
        let (start, steps) = match origin {
            Origin::Context => climb(steps, ancestors),
            Origin::Document => (Start::Document, steps),
            Origin::Nodes(_) => return None,
        };
        let (leaf, steps) = match steps.split_last().and_then(|(last, before)| Some((leaf(last)?, before))) {
            Some(split) => split,
            None => (Leaf::Element, steps),
        };
        let hops = hops(steps)?;
        // With a second `//`, one node could be reached in two ways.
        (hops.iter().filter(|hop| hop.any_depth).count() <= 1).then_some(Position { start, hops, leaf })
    }

    /// The plain paths of a union, if no node is on two of them and their matches end in the document's order.
    pub fn all_of(expr: &Expr, ancestors: &KnownAncestors) -> Option<Vec<Position>> {
        if expr.branches().len() > MAX_BRANCHES {
            return None;
        }
        let positions: Vec<Position> =
            expr.branches().iter().map(|it| Position::of(it, ancestors)).collect::<Option<_>>()?;
        let is_apart_from_earlier = |index: usize| positions[..index].iter().all(|it| it.is_apart(&positions[index]));
        (0..positions.len()).all(is_apart_from_earlier).then_some(positions)
    }

    /// Whether two paths go the same way without a predicate, and then to different names: `a/b` and `a/c[1]`.
    fn is_apart(&self, other: &Position) -> bool {
        let waits_or_nests = |hop: &Hop| hop.any_depth || hop.predicates.contains(&Predicate::Last);
        if self.start != other.start || self.hops.iter().chain(&other.hops).any(waits_or_nests) {
            return false;
        }
        let shared = self.hops.iter().zip(&other.hops).take_while(|(a, b)| a == b && a.predicates.is_empty()).count();
        match ((self.hops.get(shared), &self.leaf), (other.hops.get(shared), &other.leaf)) {
            ((Some(a), _), (Some(b), _)) => !a.name.may_overlap(&b.name),
            ((None, Leaf::Attribute(a)), (None, Leaf::Attribute(b))) => !a.may_overlap(b),
            ((None, Leaf::Attribute(_)), (Some(_), _)) | ((Some(_), _), (None, Leaf::Attribute(_))) => true,
            _ => false,
        }
    }
}

impl Location {
    /// Reads a location that must be plain.
    pub fn parse(text: &str) -> Result<Location> {
        Location::of(&Expr::parse_location(text)?).ok_or_else(|| not_plain(text))
    }

    /// The plain path that means the same as `expr`, if there is one.
    pub fn of(expr: &Expr) -> Option<Location> {
        let Expr::Path(Path { origin: Origin::Context | Origin::Document, steps }) = expr else { return None };
        let hops = hops(steps).filter(|hops| !hops.is_empty())?;
        let mut after_predicate = hops.iter().skip_while(|hop| hop.predicates.is_empty()).skip(1);
        let has_last = hops.iter().any(|hop| hop.predicates.contains(&Predicate::Last));
        (!has_last && !after_predicate.any(|hop| hop.any_depth)).then_some(Location { hops })
    }
}

fn not_plain(text: &str) -> Error {
    Error::new(format!("{} is no plain path", quote(text))).remedy("Write names with `/` between them, such as `a/b`.")
}

/// Takes the steps that lead up from the row. Under `shop/day/order`, `ancestor::shop` is two levels.
fn climb<'s>(mut steps: &'s [AxisStep], ancestors: &KnownAncestors) -> (Start, &'s [AxisStep]) {
    let mut levels = 0;
    while let Some((step, rest)) = steps.split_first() {
        let above = ancestors.names.get(levels..).unwrap_or_default();
        let distance = match (step.axis, &step.test, &step.predicates[..]) {
            (Axis::Parent, NodeTest::Any, []) => Some(0),
            (Axis::Parent, NodeTest::Name(name), []) => above.first().filter(|first| name.covers(first)).map(|_| 0),
            (Axis::Ancestor, NodeTest::Name(name), [] | [Expr::Number(1.0)]) => {
                let nearest = above.iter().position(|other| name.may_overlap(other));
                let is_only = || ancestors.are_all && above.iter().filter(|other| name.may_overlap(other)).count() == 1;
                nearest.filter(|&nearest| name.covers(above[nearest]) && (!step.predicates.is_empty() || is_only()))
            }
            _ => None,
        };
        let Some(distance) = distance else { break };
        levels += distance + 1;
        steps = rest;
    }
    (Start::Up(levels), steps)
}

fn leaf(step: &AxisStep) -> Option<Leaf> {
    match (step.axis, &step.test) {
        _ if !step.predicates.is_empty() => None,
        (Axis::Attribute, NodeTest::Name(name)) => Some(Leaf::Attribute(name.clone())),
        (Axis::Child, NodeTest::Text | NodeTest::JoinedText) => Some(Leaf::OwnText),
        (_, NodeTest::AsName) => Some(Leaf::Name),
        (_, NodeTest::AsLocalName) => Some(Leaf::LocalName),
        _ => None,
    }
}

fn hops(steps: &[AxisStep]) -> Option<Vec<Hop>> {
    let with_predicates = |(mut hop, predicates): (Hop, &[Expr])| {
        for predicate in predicates {
            add_predicate(&mut hop.predicates, &hop.name, predicate)?;
        }
        Some(hop)
    };
    bare_hops(steps)?.into_iter().map(with_predicates).collect()
}

/// The hops of steps that lead down to elements, each without its predicates but with their expressions.
pub(super) fn bare_hops(steps: &[AxisStep]) -> Option<Vec<(Hop, &[Expr])>> {
    let mut hops = Vec::new();
    let mut any_depth = false;
    for step in steps {
        if step.is_all_of(Axis::DescendantOrSelf) {
            any_depth = true;
            continue;
        }
        let NodeTest::Name(name) = &step.test else { return None };
        match step.axis {
            Axis::Child => {}
            // `descendant::a[1]` is the first of all, and `.//a[1]` the first in each parent.
            Axis::Descendant if !step.counts() => any_depth = true,
            _ => return None,
        }
        hops.push((Hop::to(name.clone(), any_depth), &step.predicates[..]));
        any_depth = false;
    }
    (!any_depth).then_some(hops)
}

/// Adds what a predicate asks of the elements with this name, if it is plain. `[a and b]` is read as `[a][b]`.
pub(super) fn add_predicate(predicates: &mut Vec<Predicate>, name: &NameTest, expr: &Expr) -> Option<()> {
    if predicates.last() == Some(&Predicate::Last) {
        return None;
    }
    let condition = |expr| condition(name, expr);
    match expr {
        Expr::Number(n) => predicates.push(Predicate::Nth(whole_number(*n).filter(|&n| n > 0)?)),
        Expr::Call(Function::Last, _) => predicates.push(Predicate::Last),
        // A later part would count only the elements that have passed the earlier ones.
        Expr::And(parts) if parts[1..].iter().any(Expr::counts) => return None,
        Expr::And(parts) => predicates.extend(parts.iter().map(condition).collect::<Option<Vec<_>>>()?),
        _ => predicates.push(condition(expr)?),
    }
    Some(())
}

fn condition(name: &NameTest, expr: &Expr) -> Option<Predicate> {
    let inner = |path| Position::of(path, &KnownAncestors::default()).filter(|path| path.start == Start::Up(0));
    let Expr::Compare(comparison, sides) = expr else { return inner(expr).map(Predicate::Has) };
    match (comparison, &**sides) {
        (_, [Expr::Call(Function::Position, _), Expr::Number(n)]) => {
            Some(Predicate::Count(*comparison, whole_number(*n)?))
        }
        // Each name has columns of its own, and `*` may stand for any number of names.
        (Comparison::Equal, [Expr::Call(Function::Column, _), Expr::Number(n)]) if *name != NameTest::Any => {
            Some(Predicate::Column(whole_number(*n)?))
        }
        (Comparison::Equal, [path, Expr::Text(text)]) => Some(Predicate::Equals(inner(path)?, text.clone())),
        (Comparison::Equal, [path, value]) => Some(Predicate::EqualsNumber(inner(path)?, constant(value)?.to_string())),
        _ => None,
    }
}

fn constant(expr: &Expr) -> Option<f64> {
    match expr {
        Expr::Number(number) if number.is_finite() => Some(*number),
        Expr::Negate(inner) => Some(-constant(inner)?),
        _ => None,
    }
}

/// It is below the number at which a counter of elements stops.
fn whole_number(number: f64) -> Option<u32> {
    Some(number as u32).filter(|&whole| f64::from(whole) == number && whole < u32::MAX)
}
