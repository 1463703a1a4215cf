//! Works out which values the step reads or leaves out, so that the others can be reported as unread.
//!
//! A path that arrives at a value *claims* it. Mostly that decides the matter at no cost while reading:
//! only a value without a claim gets an action. But two kinds of claim may yet come to nothing:
//!
//! - `p[@k='size']/@v` takes each `@v` into a temporary slot, and wants it only if the predicate holds.
//! - `../@name` takes the name of each group, and wants it only if the group has a row.
//!
//! Such a slot is *watched*. What it holds is unread if it is dropped unused, unless another claim is sure of that
//! value. The match is then marked as read. The slot stays watched, since `../*` may take other values too.

use foldhash::HashMap;

use super::{
    ElementPlan, Planner,
    goal::{Goal, PendingPath},
};
use crate::{
    Error, Result,
    read::xml::action::SlotId,
    step::Context,
    xml::ElementKind,
    xpath::{Hop, Leaf, Position, Start},
};

/// Names that never repeat would otherwise take ever more memory.
const MAX_ENDINGS: usize = 100_000;

/// The path of some values: that of a kind of element, and then an ending such as `/@id`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct PathRef {
    pub element: ElementKind,
    ending: u32,
}

#[derive(Default)]
pub struct Claims {
    /// For each slot up to the last that is watched or feeds another.
    slots: Vec<SlotWatch>,
    endings: Vec<String>,
    ending_numbers: HashMap<String, u32>,
}

#[derive(Default)]
struct SlotWatch {
    /// The path of its matches, as long as it is watched.
    path: Option<PathRef>,
    /// The slots that its matches may be moved to.
    feeds: Vec<SlotId>,
}

impl PathRef {
    /// The path of an element's own text.
    pub fn of_text(element: ElementKind) -> PathRef {
        PathRef { element, ending: u32::MAX }
    }
}

impl Claims {
    pub fn ending(&self, path: PathRef) -> &str {
        self.endings.get(path.ending as usize).map_or("", String::as_str)
    }

    /// The path of an attribute. It fails if there are too many.
    pub fn attribute_path(&mut self, element: ElementKind, name: &str) -> Result<PathRef> {
        let path = self.path(element, format!("/@{name}"));
        if self.endings.len() > MAX_ENDINGS {
            let problem = format!("more than {MAX_ENDINGS} different attributes are read by no field");
            return Err(Error::new(problem).remedy("Add their elements to `left_out`, each followed by `/@*`."));
        }
        Ok(path)
    }

    fn path(&mut self, element: ElementKind, ending: String) -> PathRef {
        let ending = *self.ending_numbers.entry(ending).or_insert_with_key(|ending| {
            self.endings.push(ending.clone());
            self.endings.len() as u32 - 1
        });
        PathRef { element, ending }
    }

    /// Watches a slot that takes what `hops` and `leaf` lead to from an element.
    pub fn watch(&mut self, slot: SlotId, element: ElementKind, hops: &[Hop], leaf: &Leaf) {
        let leaf = match leaf {
            // A name is no value.
            Leaf::Name | Leaf::LocalName => return,
            Leaf::Element | Leaf::OwnText => Leaf::Element,
            Leaf::Attribute(_) => leaf.clone(),
        };
        let path = if hops.is_empty() && leaf == Leaf::Element {
            PathRef::of_text(element)
        } else {
            // The path must suit `left_out`, where `${` would start a variable.
            let ending = Position { start: Start::Document, hops: hops.into(), leaf }.to_string();
            self.path(element, Context::literal(&ending))
        };
        self.slot(slot).path = Some(path);
    }

    pub fn note_move(&mut self, from: SlotId, to: SlotId) {
        self.slot(from).feeds.push(to);
    }

    /// The path of a slot's matches, if it is watched.
    #[inline]
    pub fn watched(&self, slot: SlotId) -> Option<PathRef> {
        self.slots.get(slot as usize)?.path
    }

    /// Stops watching a slot, since all its matches are accounted for anyway.
    pub fn release(&mut self, slot: SlotId) {
        self.slot(slot).path = None;
    }

    /// Whether a match in this slot may be reported as unread, here or where it is moved to.
    pub fn may_report(&self, slot: SlotId) -> bool {
        self.slots.get(slot as usize).is_some_and(|watch| watch.path.is_some() || !watch.feeds.is_empty())
    }

    /// Takes all claims on one value, and gives the slots whose match must be marked as read since one claim is sure.
    ///
    /// A claim is the slot that takes the value, or `None` if the value is left out.
    pub fn weigh(&self, claims: &[Option<SlotId>]) -> Vec<SlotId> {
        let is_sure = |claim: &Option<SlotId>| claim.is_none_or(|slot| self.watched(slot).is_none());
        if claims.len() <= 1 || !claims.iter().any(is_sure) {
            return Vec::new();
        }
        claims.iter().flatten().copied().filter(|&slot| self.may_report(slot)).collect()
    }

    fn slot(&mut self, slot: SlotId) -> &mut SlotWatch {
        if self.slots.len() <= slot as usize {
            self.slots.resize_with(slot as usize + 1, SlotWatch::default);
        }
        &mut self.slots[slot as usize]
    }
}

impl Planner<'_> {
    /// Watches a slot for a path from the element that is being planned, if unread values are wanted.
    pub(super) fn watch(&mut self, slot: SlotId, hops: &[Hop], leaf: &Leaf) {
        if self.source.finds_unread {
            self.claims.watch(slot, self.plans.len() as ElementKind, hops, leaf);
        }
    }

    /// Weighs the claims that the `arrived` paths, and those at ancestors, have on this element's text.
    ///
    /// Gives the slots whose match must be marked as read.
    pub(super) fn weigh_text_claims(&self, plan: &ElementPlan, arrived: &[PendingPath]) -> Vec<SlotId> {
        let mut claims = Vec::new();
        let mut whole_claims = Vec::new();
        if plan.is_claimed_whole || !plan.inherited_text_slots.is_empty() {
            claims.push(None);
            whole_claims.push(None);
        }
        if plan.has_content_in_tree() {
            claims.push(None);
        }
        for path in arrived {
            let (wanted, claim) = match path.goal.end {
                Goal::Value(wanted, slot) => (wanted, Some(slot)),
                Goal::LeftOut(wanted) => (wanted, None),
                Goal::Row(_) | Goal::RefusedRow(_) | Goal::Keep(_) => continue,
            };
            if wanted.is_whole() {
                whole_claims.push(claim);
            }
            // That an ancestor's own text is left out says nothing about the texts inside it.
            let is_ancestors =
                claim.is_some_and(|slot| self.slots[slot as usize].is_some() && self.claims.watched(slot).is_some());
            if matches!(wanted.leaf, Leaf::Element | Leaf::OwnText) && !(wanted.is_whole() && is_ancestors) {
                claims.push(claim);
            }
        }
        [self.claims.weigh(&claims), self.claims.weigh(&whole_claims)].concat()
    }
}
