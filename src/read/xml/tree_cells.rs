//! Puts what an expression gives into a slot, as the matches that a plain path would have put there.

use super::{
    action::SlotId,
    planner::TextRules,
    slots::{Slot, Slots},
};
use crate::{
    rows::mark_if_inexact,
    step::{Field, Type},
    xml::TextPiece,
    xpath::{Evaluator, Flag, Node, NodeKind, Program, Tree, ValueType, View},
};

/// A row, and the means to work out its cells.
pub struct TreeRow<'a, 'p> {
    pub tree: &'a Tree,
    pub evaluator: &'a mut Evaluator<'p>,
    pub node: Node,
}

impl TreeRow<'_, '_> {
    /// For a position that gives a value, and no nodes.
    pub fn compute_field(&mut self, position: &Program, field: &Field, slots: &mut Slots, slot: SlotId) {
        let text = self.evaluator.text(position, self.tree, self.node);
        if self.evaluator.failure().is_some() {
            return;
        }
        // `qty * price` without a price is null, just as `price` is. Only a plain String shows XPath's `NaN`.
        let minds_null = !matches!(field.kind, Type::String | Type::Xml) || field.required || field.repeat;
        slots.get(slot).set_nil(minds_null && self.evaluator.is_missing_number(position, &text));
        if position.value_type == ValueType::Number {
            slots.get(slot).matches.extend(mark_if_inexact(&text, field.kind));
        }
        slots.get(slot).matches.extend(&text);
        slots.close_at(slot, self.tree.place(self.node));
    }

    /// For a position that selects nodes.
    pub fn read_field(&mut self, position: &Program, rules: TextRules, slots: &mut Slots, slot: SlotId) {
        let tree = self.tree;
        let nodes = self.evaluator.nodes(position, tree, self.node);
        for &node in &nodes {
            // Either of these ends the document, once the block has been read.
            if self.evaluator.failure().is_some() || slots.get(slot).matches.is_full() {
                break;
            }
            add_node(tree, node, rules, slots.get(slot));
            slots.close_at(slot, tree.place(node));
        }
        self.evaluator.give_back(nodes);
    }

    /// Gives a filter column a value if the row passes.
    pub fn read_filter(&mut self, filter: &Program, slots: &mut Slots, slot: SlotId) {
        if self.evaluator.boolean(filter, self.tree, self.node) && self.evaluator.failure().is_none() {
            slots.close_at(slot, self.tree.place(self.node));
        }
    }
}

fn add_node(tree: &Tree, node: Node, rules: TextRules, slot: &mut Slot) {
    if node.view() != View::Itself || !matches!(tree.kind(node), NodeKind::Element | NodeKind::Document) {
        return slot.matches.extend(&tree.read(node));
    }
    slot.set_nil(tree.has_flag(node, Flag::Nil));
    if rules.is_markup {
        slot.matches.extend(tree.read_markup(node));
    } else {
        add_content(tree, node, rules, slot);
    }
}

fn add_content(tree: &Tree, element: Node, rules: TextRules, slot: &mut Slot) {
    for part in tree.parts(element) {
        match tree.kind(part) {
            NodeKind::Text => {
                let text = tree.read(part);
                slot.add_text(&TextPiece { source: &text, range: 0..text.len(), at: tree.place(part) });
            }
            NodeKind::Element if rules.is_typed => {
                slot.separate_child();
                if rules.with_children {
                    add_content(tree, part, rules, slot);
                    slot.separate_child();
                }
            }
            NodeKind::Element if rules.with_children => add_content(tree, part, rules, slot),
            NodeKind::Element => slot.part_text(),
            _ => {}
        }
    }
}
