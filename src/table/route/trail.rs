//! What is left of a location or a position on the way down.

use foldhash::HashMap;

use super::Slot;
use crate::xpath::{Hop, Leaf, Name, NameTest, Position, local_part};

#[derive(Clone, Copy)]
pub struct Trail<'p> {
    pub hops: &'p [Hop],
    pub goal: Goal<'p>,
    /// The first of the counters for the next hop's `[n]`.
    pub counters: u32,
    /// Where the latest match of the next hop's `[last()]` waits.
    pub held: Option<Slot>,
}

#[derive(Clone, Copy)]
pub enum Goal<'p> {
    Row(usize),
    /// An element inside a row of this table that could be a row too, if the outer one fails its guards.
    InnerRow(usize),
    Value(Wanted<'p>, Slot),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Wanted<'p> {
    pub leaf: &'p Leaf,
    pub markup: bool,
    /// Whether its position has `//`, so that one match may lie inside another.
    pub nests: bool,
}

/// Things to find by the names that they accept.
#[derive(Default)]
pub struct Index<'p> {
    by_local: HashMap<&'p str, Vec<usize>>,
    others: Vec<usize>,
}

impl<'p> Index<'p> {
    pub fn add(&mut self, test: &'p NameTest, any_case: bool, item: usize) {
        match test {
            NameTest::Named(name) | NameTest::Qualified(name) | NameTest::Local(name) if !any_case => {
                self.by_local.entry(local_part(name)).or_default().push(item);
            }
            _ => self.others.push(item),
        }
    }

    /// Those that may accept the name.
    pub fn candidates(&self, name: &Name) -> impl Iterator<Item = usize> + use<'_, 'p> {
        self.by_local.get(name.local).into_iter().flatten().chain(&self.others).copied()
    }
}

impl<'p> Trail<'p> {
    pub fn new(hops: &'p [Hop], goal: Goal<'p>) -> Trail<'p> {
        Trail { hops, goal, counters: 0, held: None }
    }
}

impl<'p> Wanted<'p> {
    pub fn new(position: &'p Position, markup: bool) -> Wanted<'p> {
        Wanted { leaf: &position.leaf, markup, nests: position.hops.iter().any(|hop| hop.any_depth) }
    }
}
