//! Evaluates `column()`. Each cell's span is remembered, so that a row of cells is gone through only once.

use super::{Evaluation, axes};
use crate::xpath::{Axis, CellAttribute, CellSpan, Node, NodeKind};

impl Evaluation<'_, '_, '_> {
    /// It is NaN for a node that is no element.
    pub(super) fn column_of(&mut self, cell: Node) -> f64 {
        if self.tree.kind(cell) != NodeKind::Element {
            return f64::NAN;
        }
        let (mut span, new_cells) = self.back_to_known_span(cell);
        for &cell in new_cells.iter().rev() {
            span = self.span_after(span, cell);
            self.state.caches.add_span(cell, span);
        }
        self.state.give_back(new_cells);
        span.column as f64
    }

    /// The span of the nearest cell that has one already, and the cells from this one back to that.
    fn back_to_known_span(&mut self, cell: Node) -> (CellSpan, Vec<Node>) {
        let (tree, rules) = (self.tree, self.state.rules);
        let name = tree.name(cell).local;
        let mut known = None;
        let mut new_cells = self.new_list();
        let mut visit = |node: Node| {
            if tree.kind(node) == NodeKind::Element && rules.are_namesakes(name, tree.name(node).local) {
                known = self.state.caches.span_of(node);
                new_cells.extend(known.is_none().then_some(node));
            }
            known.is_none() && self.may_visit()
        };
        if visit(cell) {
            axes::walk(tree, Axis::PrecedingSibling, cell, visit);
        }
        (known.unwrap_or_default(), new_cells)
    }

    fn span_after(&mut self, previous: CellSpan, cell: Node) -> CellSpan {
        let tree = self.tree;
        let mut span = previous.next();
        axes::walk(tree, Axis::Attribute, cell, |node| {
            if let Some(attribute) = CellAttribute::named(tree.name(node).local)
                && let Err(error) = span.apply(attribute, &tree.read(node))
            {
                self.state.fail(error);
            }
            true
        });
        span
    }
}
