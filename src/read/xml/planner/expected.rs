//! Plans the paths of `expect`. Each is followed as a field's is, into a slot whose matches are checked at once.
//!
//! A field's `Sheet[@name='a']/Row[1]/Cell[3]` would have its match only at `</Sheet>`, after all the rows that it
//! is to guard. So such outer predicates are tested at the start tag. If they hold, they open a *gate*. The path's
//! next test is made only while that is open.

use super::{
    Planner,
    goal::{Goal, PendingPath, TextRules, Wanted},
};
use crate::{
    read::xml::{action::SlotId, expectation::Expectation},
    step::Field,
    xpath::Hop,
};

impl<'p> Planner<'p> {
    /// The paths as they set out from the document.
    pub(super) fn expected_paths(&self) -> impl Iterator<Item = PendingPath<'p>> + use<'p> {
        let rules = TextRules::of_field(&Field::default(), self.source.finds_unread);
        self.source.expectations.iter().zip(self.first_expected_slot..).map(move |(expectation, slot)| {
            Goal::Value(Wanted::new(&expectation.position, rules), slot).after(&expectation.position.hops)
        })
    }

    /// What this slot's matches must be, if it is one for `expect`.
    #[inline]
    pub fn expectation(&self, slot: SlotId) -> Option<&'p Expectation> {
        self.source.expectations.get(slot.checked_sub(self.first_expected_slot)? as usize)
    }

    pub(super) fn is_expected(&self, path: &PendingPath) -> bool {
        matches!(path.goal.end, Goal::Value(_, slot) if self.expectation(slot).is_some())
    }

    /// Whether a hop is to be tested at the start tag, for a gate. `rest` is what is left of the path after it.
    ///
    /// The last test is left where a field has it, so that the two agree on which values are read.
    pub(super) fn needs_gate(&self, hop: &Hop, rest: &PendingPath, holds_rows: bool) -> bool {
        let has_later_test = rest.hops.iter().any(|hop| !hop.predicates.is_empty());
        self.is_expected(rest)
            && !hop.predicates.is_empty()
            && hop.is_decided_by_tag()
            && (has_later_test || (holds_rows && !rest.has_arrived()))
    }
}
