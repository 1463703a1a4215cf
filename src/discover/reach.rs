//! Which nodes of an outline any expression selects, and which it reads.
//!
//! The answer comes from the expression's [`Footprint`]. No predicate is tested, so it may name too many nodes.
//!
//! | position | selected | read | looked at |
//! |---|---|---|---|
//! | `net \| total` | `net`, `total` | the same | the same |
//! | `qty * price` | | `qty`, `price` | the same |
//! | `count(line)` | | | `line` |

use std::iter;

use foldhash::HashSet;

use super::{NodeId, Outline};
use crate::{
    Result,
    step::{Context, Table},
    xpath::{Base, Expr, Footprint, Function, NameTest, Part, Path, RowChoice, Spot, ValueType},
};

/// What a position comes to from some rows. A text counts as its element.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reach {
    /// Its matches. A computed value has none.
    pub selected: Vec<NodeId>,
    /// The nodes whose values make its own.
    pub read: Vec<NodeId>,
    /// Those, and the nodes of which it only asks whether or what they are.
    pub looked_at: Vec<NodeId>,
    /// Whether it asks for nodes, and the outline has none of them.
    pub is_in_vain: bool,
}

/// A position as a step spells it, with its variables.
pub fn parse_position(written: &str, context: &Context) -> Result<Expr> {
    Expr::parse_position(&context.expand_xpath(written)?)
}

/// The same for a table's location.
pub(super) fn parse_table_location(table: &Table, context: &Context) -> Result<Expr> {
    Expr::parse_table_location(&table.location, &context.expand_xpath(&table.location)?)
}

/// The kinds of node that a location selects.
pub(super) fn spots_of(location: &Expr) -> Vec<Spot> {
    Footprint::default().add_location(location, &[Spot::ROW])
}

/// Whether a spot of a [`Footprint`] is there for the values of its nodes.
pub(super) fn is_value(spot: &Spot) -> bool {
    matches!(spot.part, Part::Attribute(_) | Part::Content | Part::Whole)
}

impl Outline {
    /// The same as [`Outline::reach`] for a position as a step spells it. One with a mistake comes to nothing.
    pub fn reach_of(&self, rows: &[NodeId], written: &str, context: &Context) -> Reach {
        match parse_position(written, context) {
            Ok(position) => self.reach(rows, &position),
            Err(_) => Reach { is_in_vain: true, ..Reach::default() },
        }
    }

    pub fn reach(&self, rows: &[NodeId], position: &Expr) -> Reach {
        let mut footprint = Footprint::default();
        let matches = footprint.add_position(position, &[Spot::ROW], false);
        if position.value_type() == ValueType::Nodes {
            // The element in `a/name()` is selected, but its text is not read.
            let is_whole = |spot: &Spot, of: &Spot| spot.part == Part::Whole && spot.hops == of.hops;
            let is_read = |found: &Spot| is_value(found) || footprint.spots.iter().any(|spot| is_whole(spot, found));
            let selected = self.nodes_in(Some(rows), &matches);
            let read = if matches.iter().all(is_read) {
                selected.clone()
            } else {
                self.nodes_in(Some(rows), matches.iter().filter(|found| is_read(found)))
            };
            return Reach { is_in_vain: selected.is_empty(), looked_at: selected.clone(), selected, read };
        }
        let wholes = self.nodes_in(Some(rows), footprint.spots.iter().filter(|spot| spot.part == Part::Whole));
        let mut texts = self.walk(&self.outermost(wholes), |_| true);
        texts.retain(|&node| self[node].has_text() && !self[node].is_attribute());
        let values = self.nodes_in(Some(rows), footprint.spots.iter().filter(|spot| is_value(spot)));
        let looked_at = self.nodes_in(Some(rows), &footprint.spots);
        let is_flag = matches!(position, Expr::Call(Function::Boolean, _))
            && looked_at.iter().all(|&it| self.is_always_empty(it));
        Reach {
            selected: Vec::new(),
            // A flag has no value but that it is there.
            read: if is_flag { looked_at.clone() } else { distinct(values.into_iter().chain(texts)) },
            is_in_vain: looked_at.is_empty() && !footprint.spots.is_empty(),
            looked_at,
        }
    }

    /// The rows of a table in those of its parent, or in the document if it has none.
    pub fn rows_of(&self, parents: &[NodeId], table: &Table, context: &Context) -> Vec<NodeId> {
        let Ok(location) = parse_table_location(table, context) else { return Vec::new() };
        let rows = self.selected_by((!table.is_root()).then_some(parents), &location);
        if table.outermost { self.outermost(rows) } else { rows }
    }

    /// The nodes that a location selects from some rows or, without any, from the document.
    pub(super) fn selected_by(&self, parents: Option<&[NodeId]>, location: &Expr) -> Vec<NodeId> {
        match RowChoice::of(location, parents.is_none()) {
            // These say more than a footprint, in which `*[self::a or self::b]` is any element.
            RowChoice::Streamed { paths, .. } => {
                distinct(paths.iter().flat_map(|path| self.follow_hops(parents.map(Vec::from), &path.hops)))
            }
            RowChoice::OnTree { .. } => match split_at_turn(location) {
                Some((down, on)) => self.nodes_in(Some(&self.selected_by(parents, &down)), &spots_of(&on)),
                None => self.nodes_in(parents, &spots_of(location)),
            },
        }
    }

    fn nodes_in<'a>(&self, rows: Option<&[NodeId]>, spots: impl IntoIterator<Item = &'a Spot>) -> Vec<NodeId> {
        distinct(spots.into_iter().flat_map(|spot| {
            let bases = self.bases(rows, &spot.base);
            let mut elements = self.follow_hops(Some(distinct(bases.iter().flatten().copied())), &spot.hops);
            if bases.contains(&None) {
                elements.extend(self.follow_hops(None, &spot.hops));
            }
            if let Part::Attribute(name) = &spot.part { self.attributes_named(&elements, name) } else { elements }
        }))
    }

    /// Where a spot's hops set out from. `None` is the document.
    fn bases(&self, rows: Option<&[NodeId]>, base: &Base) -> Vec<Option<NodeId>> {
        let upwards = |&row: &NodeId| self.lineage(row).map(Some).chain(iter::once(None));
        match (base, rows) {
            (Base::Document, _) | (Base::Up(0), None) => vec![None],
            (_, None) => Vec::new(),
            (Base::Up(levels), Some(rows)) => rows.iter().filter_map(|row| upwards(row).nth(*levels)).collect(),
            (Base::Ancestor(name), Some(rows)) => {
                let has_name = |above: &Option<NodeId>| match above {
                    Some(element) => self.rules.element(name, &self[*element].name_in_files()),
                    None => *name == NameTest::Any,
                };
                rows.iter().flat_map(|row| upwards(row).skip(1)).filter(has_name).collect()
            }
        }
    }
}

/// A path up to its last step that does not lead down, and from there on, if the first part leads to outline nodes.
///
/// To a footprint, `//name/..` is any element. In two parts it is only those that have a `name`.
fn split_at_turn(location: &Expr) -> Option<(Expr, Expr)> {
    let Expr::Path(Path { origin, steps }) = location else { return None };
    let (before, after) = steps.split_at(steps.iter().rposition(|step| !step.axis.leads_down())?);
    let first = Expr::Path(Path { origin: origin.clone(), steps: before.into() });
    let is_node = |spot: &Spot| !spot.hops.is_empty() && matches!(spot.part, Part::Element | Part::Attribute(_));
    spots_of(&first).iter().all(is_node).then(|| (first, Expr::path(after.into())))
}

/// Each node once, in the order of their first mention.
fn distinct(nodes: impl Iterator<Item = NodeId>) -> Vec<NodeId> {
    let mut known = HashSet::default();
    nodes.filter(|&node| known.insert(node)).collect()
}
