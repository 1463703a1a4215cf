//! What the planner follows a path for.

use crate::{
    read::xml::action::SlotId,
    rows::TableId,
    step::{Field, Type},
    xpath::{Hop, Leaf, LeftOutPath, Pending, Position},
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
    /// A value that is not read, and is not to be reported either.
    LeftOut(Wanted<'p>),
}

/// What is read from the element at the end of a position.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Wanted<'p> {
    pub leaf: &'p Leaf,
    /// Whether an element gives its markup, and not its text.
    pub is_markup: bool,
    /// Whether the position has `//`, so that one match may stand inside another.
    pub may_nest: bool,
    /// Whether the text of an element includes that of the elements inside it.
    pub with_children: bool,
    /// Whether the text is to be one number, date or Boolean, which several children's texts cannot make.
    pub is_typed: bool,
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
    /// The text that XPath gives.
    pub fn text(position: &'p Position) -> Wanted<'p> {
        let may_nest = position.hops.iter().any(|hop| hop.any_depth);
        Wanted { leaf: &position.leaf, is_markup: false, may_nest, with_children: true, is_typed: false }
    }

    /// If unread values are looked for, the texts of a field's children are among those.
    pub fn of_field(position: &'p Position, field: &Field, finds_unread: bool) -> Wanted<'p> {
        Wanted {
            is_markup: field.kind == Type::Xml,
            with_children: field.all_text || !finds_unread,
            is_typed: !matches!(field.kind, Type::String | Type::Xml),
            ..Wanted::text(position)
        }
    }

    /// Whether it takes the texts of the elements inside too.
    pub fn is_whole(self) -> bool {
        *self.leaf == Leaf::Element && (self.is_markup || self.with_children)
    }

    pub fn left_out(path: &'p LeftOutPath) -> Wanted<'p> {
        Wanted { is_markup: path.is_whole, with_children: false, ..Wanted::text(&path.position) }
    }
}
