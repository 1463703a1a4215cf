//! Holds what `../` fields have matched in an element until a row takes it. Without one, it is unread.

use super::action::SlotId;
use crate::{value::Matches, xml::LineIndex};

/// The element that a field leads up to, and the rows that it leads up from.
#[derive(Clone, Copy, PartialEq)]
pub struct Reach {
    pub depth: u32,
    /// `None` for a position that starts at the document, which any row takes.
    pub row_depth: Option<u32>,
}

pub struct HeldValue {
    pub slot: SlotId,
    pub at: u64,
    pub text: String,
}

#[derive(Default)]
pub struct RowlessValues {
    /// One for each depth at which there have been rows. Without `//` in the location, that is one.
    rows: Vec<RowsAtDepth>,
    held: Vec<(Reach, Vec<HeldValue>)>,
}

struct RowsAtDepth {
    depth: u32,
    /// The open elements above this depth hold one of them.
    open_above: u32,
}

impl RowsAtDepth {
    fn take(&self, reach: Reach) -> bool {
        reach.depth < self.open_above && reach.row_depth.is_none_or(|depth| depth == self.depth)
    }
}

impl RowlessValues {
    /// Forgets all, at the start of a document or at a split point, where a row comes next.
    pub fn clear(&mut self) {
        self.rows.clear();
        self.held.clear();
    }

    /// Takes what a slot has matched.
    #[inline]
    pub fn add(&mut self, slot: SlotId, reach: Reach, matches: &Matches) {
        if self.rows.iter().any(|rows| rows.take(reach)) {
            return;
        }
        let values = matches.iter().map(|(found, text)| HeldValue { slot, at: found.at, text: text.into() });
        match self.held.iter_mut().find(|(other, _)| *other == reach) {
            Some((_, held)) => held.extend(values),
            None => self.held.push((reach, values.collect())),
        }
    }

    /// A main row has ended at this depth.
    #[inline]
    pub fn end_row(&mut self, depth: u32) {
        let row = RowsAtDepth { depth, open_above: depth };
        self.held.retain(|&(reach, _)| !row.take(reach));
        match self.rows.iter_mut().find(|rows| rows.depth == depth) {
            Some(rows) => *rows = row,
            None => self.rows.push(row),
        }
    }

    /// The element at this depth has ended. Gives its values that no row has taken.
    pub fn leave(&mut self, depth: u32) -> Vec<HeldValue> {
        for rows in &mut self.rows {
            rows.open_above = rows.open_above.min(depth);
        }
        self.held.extract_if(.., |(reach, _)| reach.depth >= depth).flat_map(|(_, values)| values).collect()
    }

    /// Makes the places outlive the text.
    pub fn pin(&mut self, lines: &mut LineIndex) {
        for value in self.held.iter_mut().flat_map(|(_, values)| values) {
            value.at = lines.pin(value.at);
        }
    }
}
