//! Gives a new kind of element its actions: for the trails that end at it, and those that start there.

use foldhash::HashMap;

use super::{
    Action, Node, Routes, Slot,
    trail::{Goal, Trail, Wanted},
};
use crate::{
    step::Type,
    table::layout::Column,
    xpath::{Hop, Leaf, Predicate, Start},
};

impl<'p> Routes<'p> {
    /// Finishes a node at which `trails` stand: those that end here get their actions.
    pub(super) fn settle(&mut self, mut node: Node<'p>, mut trails: Vec<Trail<'p>>, gate: Option<Action>) {
        let (tables, depth) = (self.tables, node.depth);
        let (mut sorts, mut last) = (Vec::new(), Vec::new());
        let is_row =
            |trail: &Trail| if let (Goal::Row(table), []) = (trail.goal, trail.hops) { Some(table) } else { None };
        for table in trails.iter().filter_map(is_row).collect::<Vec<_>>() {
            // Where rows nest, the outermost is the row.
            trails.retain_mut(|trail| {
                let is_own = matches!(trail.goal, Goal::Row(other) if other == table);
                trail.goal = if is_own { Goal::InnerRow(table) } else { trail.goal };
                !is_own || tables[table].is_guarded() && !trail.hops.is_empty()
            });
            for (slot, column) in self.columns(table).filter(|(_, column)| !column.is_outer() && !column.is_guard) {
                trails.push(self.set_out(column, slot, &mut sorts));
            }
            let children = tables.iter().enumerate().filter(|(_, child)| child.parent == Some(table));
            trails.extend(children.map(|(index, child)| Trail::new(&child.location, Goal::Row(index))));
            node.start.extend(self.wants_places.then_some(Action::StartRow(table as u32)));
            last.push(Action::EndRow { table: table as u32, depth });
            (node.table, node.path) = (Some(table), String::new());
            node.may_cut_before |= table == 0 && !node.waits;
        }
        let outer = self.anchored(&trails, depth);
        last.extend((node.is_anchor || !outer.is_empty()).then_some(Action::Leave(depth)));
        for (own, column) in outer {
            let slot = self.new_slot(Some((own, depth)));
            trails.push(self.set_out(column, slot, &mut sorts));
        }

        let (first_counter, mut counters) = (self.counters, HashMap::default());
        let mut flushes = Vec::new();
        for mut trail in trails {
            let Some(hop) = trail.hops.first() else {
                match trail.goal {
                    Goal::Value(wanted, slot) => self.arrive(&mut node, wanted, slot),
                    Goal::InnerRow(table) => node.inner_row = Some(table),
                    Goal::Row(_) => {}
                }
                continue;
            };
            let count = hop.predicates.iter().filter(|test| matches!(test, Predicate::Nth(_))).count() as u32;
            if count > 0 {
                // A location's predicates may have a gate of their own, which counts apart.
                trail.counters = *counters.entry((hop, matches!(trail.goal, Goal::Row(_)))).or_insert_with(|| {
                    self.counters += count;
                    self.counters - count
                });
            }
            if let (Goal::Value(_, to), Some(Predicate::Last)) = (trail.goal, hop.predicates.last()) {
                let from = *trail.held.insert(self.new_slot(None));
                flushes.push(Action::Move { from, to });
            }
            node.index.add(&hop.name, self.rules.ignore_case, node.trails.len());
            node.trails.push(trail);
        }
        if self.counters > first_counter {
            node.start.push(Action::Reset { from: first_counter, to: self.counters });
        }
        node.end.extend(flushes.into_iter().chain(sorts).chain(gate));
        node.waits |= !node.end.is_empty() || self.counters > first_counter;
        node.end.extend(last);
        node.reading.extend(&node.capturing);
        self.nodes.push(node);
    }

    /// The trail of a field. Matches under `//` are found out of order, and sorted at the end.
    fn set_out(&mut self, column: &'p Column, to: Slot, sorts: &mut Vec<Action>) -> Trail<'p> {
        let wanted = Wanted::new(&column.position, column.field.kind == Type::Xml);
        let from = if wanted.nests { self.new_slot(None) } else { to };
        sorts.extend(wanted.nests.then_some(Action::Sort { from, to }));
        Trail::new(&column.position.hops, Goal::Value(wanted, from))
    }

    fn arrive(&mut self, node: &mut Node<'p>, wanted: Wanted<'p>, to: Slot) {
        if let Leaf::Attribute(test) = wanted.leaf {
            node.attribute_index.add(test, false, node.attributes.len());
            return node.attributes.push((test, to));
        } else if node.depth == 0 && matches!(wanted.leaf, Leaf::Name | Leaf::LocalName) {
            // The document has no name.
            return;
        }
        let slot = if wanted.nests { self.new_slot(None) } else { to };
        node.start.extend(wanted.nests.then_some(Action::Mark(slot)));
        let close = match wanted.leaf {
            Leaf::Element if wanted.markup => {
                node.start.push(Action::OpenMarkup(slot));
                Action::CloseMarkup(slot)
            }
            Leaf::Element => {
                node.capturing.push(slot);
                Action::Close(slot)
            }
            Leaf::OwnText => {
                node.reading.push(slot);
                Action::CloseIfAny(slot)
            }
            _ => Action::Name { slot, local: *wanted.leaf == Leaf::LocalName },
        };
        node.nillable.extend((*wanted.leaf == Leaf::Element).then_some(slot));
        // A name is known at once, which rows inside the element need not wait for.
        let actions = if matches!(close, Action::Name { .. }) { &mut node.start } else { &mut node.end };
        actions.push(close);
        actions.extend(if wanted.nests { Some(Action::Move { from: slot, to }) } else { self.report(slot) });
    }

    /// The fields that set out from an element at which `trails` stand, for rows further down.
    fn anchored(&self, trails: &[Trail], depth: u32) -> Vec<(Slot, &'p Column)> {
        // For each table: how many hops lead to its rows, and whether they may lie deeper than that.
        let mut ways: Vec<Vec<(usize, bool)>> = Vec::new();
        let mut anchored = Vec::new();
        for (index, table) in self.tables.iter().enumerate() {
            let further = |(hops, deep): (usize, bool), more: &[Hop]| {
                (hops + more.len(), deep || more.iter().any(|hop| hop.any_depth))
            };
            let direct = trails.iter().filter(|trail| matches!(trail.goal, Goal::Row(table) if table == index));
            let mut own: Vec<_> = direct.map(|trail| further((0, false), trail.hops)).collect();
            own.extend(table.parent.iter().flat_map(|&parent| &ways[parent]).map(|&way| further(way, &table.location)));
            if !own.is_empty() {
                anchored.extend(self.columns(index).filter(|(_, column)| match column.position.start {
                    _ if column.is_guard => false,
                    Start::Document => depth == 0,
                    Start::Up(levels) => own.iter().any(|&(hops, deep)| levels == hops || deep && levels > hops),
                }));
            }
            ways.push(own);
        }
        anchored
    }

    pub(super) fn columns(&self, table: usize) -> impl Iterator<Item = (Slot, &'p Column)> + use<'p> {
        let first: usize = self.tables[..table].iter().map(|table| table.columns.len()).sum();
        (first as Slot..).zip(&self.tables[table].columns)
    }
}
