//! What the planner follows a path for.

use crate::{
    read::xml::action::SlotId,
    rows::TableId,
    xpath::{Hop, Leaf, Pending, Position},
};

/// What is left of a location, a position, or a path inside a predicate.
pub type PendingPath<'p> = Pending<'p, PathGoal<'p>>;

#[derive(Clone, Copy)]
pub struct PathGoal<'p> {
    pub end: Goal<'p>,
    /// The first of the counters for the `[n]`s of the next hop.
    pub first_counter: u32,
    /// If the next hop has `[last()]`: where the matches of the latest element wait to see if another comes.
    pub last_slot: Option<SlotId>,
}

/// What is at the end of a path.
#[derive(Clone, Copy)]
pub enum Goal<'p> {
    Row(TableId),
    /// An element inside a row, which would be a row itself if the outer one failed its predicates.
    InnerRow(TableId),
    Value(Wanted<'p>, SlotId),
}

/// What is read from the element at the end of a position.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Wanted<'p> {
    pub leaf: &'p Leaf,
    /// Whether an element gives its markup, and not its text.
    pub is_markup: bool,
    /// Whether the position has `//`, so that one match may stand inside another.
    pub may_nest: bool,
}

impl<'p> Goal<'p> {
    /// The path that leads along `hops` to this goal.
    pub fn after(self, hops: &'p [Hop]) -> PendingPath<'p> {
        Pending { hops, goal: PathGoal { end: self, first_counter: 0, last_slot: None } }
    }

    /// The table, if the goal is a row.
    pub fn row_of(self) -> Option<TableId> {
        if let Goal::Row(table) = self { Some(table) } else { None }
    }
}

impl<'p> Wanted<'p> {
    pub fn new(position: &'p Position, is_markup: bool) -> Wanted<'p> {
        Wanted { leaf: &position.leaf, is_markup, may_nest: position.hops.iter().any(|hop| hop.any_depth) }
    }
}
