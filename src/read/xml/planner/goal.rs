//! What the planner follows a path for.

use std::ptr;

use foldhash::HashSet;

use crate::{
    read::xml::{
        action::{Depth, SlotId},
        inner_rows::RowSlotsId,
    },
    rows::TableId,
    step::{Field, Type},
    xpath::{Hop, Leaf, LeftOutPath, Part, Pending, Position},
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
    /// For a path of `expect`: the counter that is 1 while the predicates on its way so far hold.
    pub gate: Option<u32>,
}

/// What is at the end of a path.
#[derive(Clone, Copy)]
pub enum Goal<'p> {
    Row(RowGoal),
    /// An element inside a row, of which it cannot be told in time whether it is the outermost that passes.
    RefusedRow(TableId),
    Value(Wanted<'p>, SlotId),
    /// A value that is not read, and is not to be reported either.
    LeftOut(Wanted<'p>),
    /// Something that an expression needs in the tree.
    Keep(KeepGoal<'p>),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RowGoal {
    pub table: TableId,
    /// The slots of its parent's row, if that is an inner row.
    pub parent: Option<RowSlotsId>,
}

#[derive(Clone, Copy)]
pub struct KeepGoal<'p> {
    pub part: &'p Part,
    /// The depth of the element that the path has set out from.
    pub kept_for: Depth,
}

/// How an element gives a field's text.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TextRules {
    /// Whether it gives its markup, and not its text.
    pub is_markup: bool,
    /// Whether its text includes that of the elements inside it.
    pub with_children: bool,
    /// Whether the text is to be one number, date or Boolean, which several children's texts cannot make.
    pub is_typed: bool,
}

/// What is read from the element at the end of a position.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Wanted<'p> {
    pub leaf: &'p Leaf,
    pub rules: TextRules,
    /// Whether the position has `//`, so that one match may stand inside another.
    pub may_nest: bool,
}

impl<'p> Goal<'p> {
    /// The path that leads along `hops` to this goal.
    pub fn after(self, hops: &'p [Hop]) -> PendingPath<'p> {
        self.behind_gate(None, hops)
    }

    /// The same for a path whose matches count only while a gate is open.
    pub fn behind_gate(self, gate: Option<u32>, hops: &'p [Hop]) -> PendingPath<'p> {
        Pending { hops, goal: PathGoal { end: self, first_counter: 0, last_slot: None, gate } }
    }

    /// The table, if the goal is a row.
    pub fn row_of(self) -> Option<TableId> {
        if let Goal::Row(row) = self { Some(row.table) } else { None }
    }
}

impl TextRules {
    /// The text that XPath gives.
    pub const XPATH: TextRules = TextRules { is_markup: false, with_children: true, is_typed: false };

    /// If unread values are looked for, the texts of a field's children are among those.
    pub fn of_field(field: &Field, finds_unread: bool) -> TextRules {
        TextRules {
            is_markup: field.kind == Type::Xml,
            with_children: field.all_text || !finds_unread,
            is_typed: !matches!(field.kind, Type::String | Type::Xml),
        }
    }
}

impl<'p> Wanted<'p> {
    pub fn new(position: &'p Position, rules: TextRules) -> Wanted<'p> {
        Wanted { leaf: &position.leaf, rules, may_nest: position.hops.iter().any(|hop| hop.any_depth) }
    }

    /// Whether it takes the texts of the elements inside too.
    pub fn is_whole(self) -> bool {
        *self.leaf == Leaf::Element && (self.rules.is_markup || self.rules.with_children)
    }

    pub fn left_out(path: &'p LeftOutPath) -> Wanted<'p> {
        Wanted::new(&path.position, TextRules { is_markup: path.is_whole, with_children: false, is_typed: false })
    }
}

/// Drops the paths that are there twice, as that of `//a//b` is in a second `<a>`. The outer one stays.
pub fn drop_duplicates(paths: &mut Vec<PendingPath>) {
    let mut known = HashSet::default();
    paths.retain(|path| {
        let rest = if path.has_arrived() { ptr::null() } else { path.hops.as_ptr() };
        match path.goal.end {
            Goal::Row(row) => known.insert((rest, Some(row), ptr::null())),
            Goal::Keep(keep) => known.insert((rest, None, ptr::from_ref(keep.part))),
            _ => true,
        }
    });
}
