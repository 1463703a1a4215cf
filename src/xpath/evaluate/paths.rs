//! Evaluates the expressions that select nodes. Each list of nodes is in the document's order, without duplicates.

use super::{
    Evaluation, Focus, axes,
    program::{Op, Program, ProgramStep},
};
use crate::xpath::{Function, Node, NodeTest, ValueType};

impl<'t> Evaluation<'_, '_, 't> {
    pub(super) fn nodes(&mut self, program: &'t Program, focus: Focus) -> Vec<Node> {
        match &program.op {
            Op::Path(start, steps) => self.follow(start, steps, focus, usize::MAX),
            Op::Union(branches) => {
                let mut all = self.new_list();
                for branch in branches {
                    self.with_nodes(branch, focus, |_, nodes| all.extend(nodes));
                }
                put_in_order(&mut all);
                all
            }
            Op::Filter(nodes, predicates) => {
                let mut nodes = self.nodes(nodes, focus);
                self.keep_passing(predicates, &mut nodes, 0);
                nodes
            }
            Op::Lookup(lookup) => self.look_up(lookup, focus),
            Op::Remembered(remembered) => {
                let value = self.recall(remembered, focus);
                self.list_of(&value.nodes)
            }
            Op::Call(Function::Id, arguments) => self.elements_by_id(&arguments[0], focus),
            Op::Call(Function::Current, _) => self.list_of(&[self.row]),
            Op::Document => self.list_of(&[Node::at_index(0)]),
            Op::Context => self.list_of(&[focus.node]),
            _ => unreachable!("the parser lets only nodes stand where nodes are needed"),
        }
    }

    /// Lends the nodes to `work`, which spares those that are remembered from being copied.
    #[inline]
    pub(super) fn with_nodes<T>(
        &mut self,
        program: &'t Program,
        focus: Focus,
        work: impl FnOnce(&mut Self, &[Node]) -> T,
    ) -> T {
        if let Op::Remembered(remembered) = &program.op {
            let value = self.recall(remembered, focus);
            return work(self, &value.nodes);
        }
        let nodes = self.nodes(program, focus);
        let result = work(self, &nodes);
        self.state.give_back(nodes);
        result
    }

    pub(super) fn first_node(&mut self, program: &'t Program, focus: Focus) -> Option<Node> {
        self.with_nodes(program, focus, |_, nodes| nodes.first().copied())
    }

    pub(super) fn has_nodes(&mut self, program: &'t Program, focus: Focus) -> bool {
        let Op::Path(start, steps) = &program.op else { return self.first_node(program, focus).is_some() };
        let some = self.follow(start, steps, focus, 1);
        let has_any = !some.is_empty();
        self.state.give_back(some);
        has_any
    }

    pub(super) fn list_of(&mut self, nodes: &[Node]) -> Vec<Node> {
        let mut list = self.new_list();
        list.extend(nodes);
        self.state.visits += nodes.len() as u64;
        list
    }

    /// The last step may stop once it has `enough` nodes.
    fn follow(&mut self, start: &'t Program, steps: &'t [ProgramStep], focus: Focus, enough: usize) -> Vec<Node> {
        let mut reached = self.nodes(start, focus);
        let mut next = self.new_list();
        for (index, step) in steps.iter().enumerate() {
            let counts = !step.later_predicates.is_empty();
            if reached.len() > 1 && !counts {
                axes::drop_covered(self.tree, step.axis, &mut reached);
            }
            let enough = if index + 1 == steps.len() && !counts { enough } else { step.enough };
            for &from in &reached {
                self.take_step(step, from, enough, &mut next);
            }
            if reached.len() > 1 {
                put_in_order(&mut next);
            }
            std::mem::swap(&mut reached, &mut next);
            next.clear();
        }
        self.state.give_back(next);
        reached
    }

    /// Adds the nodes that one step takes from one node, in the document's order.
    #[inline]
    fn take_step(&mut self, step: &'t ProgramStep, from: Node, enough: usize, found: &mut Vec<Node>) {
        let start = found.len();
        // An element's first text stands for all of them.
        let enough = if matches!(step.test, NodeTest::JoinedText) { 1 } else { enough };
        let (tree, rules) = (self.tree, self.state.rules);
        axes::walk(tree, step.axis, from, |node| {
            if let Some(node) = axes::test(tree, rules, step.axis, &step.test, node)
                && step.conditions.iter().all(|condition| self.boolean(condition, Focus::on(node)))
            {
                found.push(node);
            }
            self.may_visit() && found.len() - start < enough
        });
        self.keep_passing(&step.later_predicates, found, start);
        if step.axis.is_reverse() {
            found[start..].reverse();
        }
    }

    /// Keeps those of the nodes from `start` on that pass each predicate in turn.
    #[inline]
    pub(super) fn keep_passing(&mut self, predicates: &'t [Program], nodes: &mut Vec<Node>, start: usize) {
        for predicate in predicates {
            let size = nodes.len() - start;
            let mut kept = start;
            for position in 1..=size {
                let focus = Focus { node: nodes[start + position - 1], position, size };
                if self.may_visit() && self.passes(predicate, focus) {
                    nodes[kept] = focus.node;
                    kept += 1;
                }
            }
            nodes.truncate(kept);
        }
    }

    fn passes(&mut self, predicate: &'t Program, focus: Focus) -> bool {
        match predicate.value_type {
            ValueType::Number => self.number(predicate, focus) == focus.position as f64,
            _ => self.boolean(predicate, focus),
        }
    }
}

pub(super) fn put_in_order(nodes: &mut Vec<Node>) {
    if !nodes.is_sorted_by(|a, b| a < b) {
        nodes.sort_unstable();
        nodes.dedup();
    }
}
