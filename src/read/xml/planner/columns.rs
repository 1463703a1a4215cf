//! Plans `[column()=3]`. A parent has one span for each name that is tested so, which every child of that name moves on.

use super::{ElementPlan, Planner, goal::PendingPath};
use crate::{
    read::xml::action::{Action, SpanId},
    xpath::{CellAttribute, Name, Predicate, local_part},
};

impl<'p> Planner<'p> {
    /// Gives an element the spans that the next hops need for its children.
    pub(super) fn add_spans(&mut self, plan: &mut ElementPlan<'p>, pending: &[PendingPath<'p>]) {
        for hop in pending.iter().map(|path| &path.hops[0]) {
            let name = local_part(hop.name.name());
            let needs_span = hop.predicates.iter().any(|predicate| matches!(predicate, Predicate::Column(_)));
            if needs_span && self.span_for_child(plan, name).is_none() {
                plan.spans_of_children.push((name, self.counts.spans));
                plan.start_actions.push(Action::ResetSpan(self.counts.spans));
                self.counts.spans += 1;
            }
        }
    }

    /// The span that a child with this local name moves on, if there is one.
    pub(super) fn span_for_child(&self, parent: &ElementPlan, name: &str) -> Option<SpanId> {
        let mut spans = parent.spans_of_children.iter();
        spans.find(|(other, _)| self.source.rules.are_namesakes(other, name)).map(|&(_, span)| span)
    }
}

impl ElementPlan<'_> {
    /// The action for an attribute that bears on the columns, if this element is a cell.
    pub(super) fn span_action(&self, name: &Name, index: u32) -> Option<Action> {
        Some(Action::MoveSpan { span: self.span?, attribute: CellAttribute::named(name.local)?, index })
    }
}
