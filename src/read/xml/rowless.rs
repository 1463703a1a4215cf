//! Holds what `../` fields have matched in an element until a row takes it. Without one, it is unread.

use foldhash::HashSet;

use super::action::SlotId;
use crate::{
    value::{Match, Matches},
    xml::LineIndex,
};

/// The element that a field leads up to, and the rows that it leads up from.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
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
    /// Each match has its slot in the place of a row. The lists are kept for their memory.
    held: Vec<(Reach, Matches)>,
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
    /// Forgets all, at the start of a document or at a split point.
    ///
    /// There either a main row comes next, or no open element has watched values.
    pub fn clear(&mut self) {
        self.rows.clear();
        for (_, held) in &mut self.held {
            held.clear();
        }
    }

    /// Takes what a slot has matched.
    #[inline]
    pub fn add(&mut self, slot: SlotId, reach: Reach, matches: &Matches) {
        if self.rows.iter().any(|rows| rows.take(reach)) {
            return;
        }
        // They are sorted, so that the order of values does not depend on what a thread has met before.
        let index = self.held.binary_search_by_key(&reach, |(other, _)| *other).unwrap_or_else(|index| {
            self.held.insert(index, (reach, Matches::default()));
            index
        });
        self.held[index].1.append(matches, slot as usize);
    }

    /// Forgets the values that another field has read in the element which has just ended.
    #[inline]
    pub fn forget(&mut self, read: &Matches) {
        let Some(first) = read.list().iter().map(|found| LineIndex::order(found.at)).min() else { return };
        for (_, held) in &mut self.held {
            let count = held.list().iter().rev().take_while(|found| LineIndex::order(found.at) >= first).count();
            if count > 0 {
                drop_among_last(held, count, read);
            }
        }
    }

    /// A main row has ended at this depth.
    #[inline]
    pub fn end_row(&mut self, depth: u32) {
        let row = RowsAtDepth { depth, open_above: depth };
        for (_, held) in self.held.iter_mut().filter(|(reach, _)| row.take(*reach)) {
            held.clear();
        }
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
        let mut values = Vec::new();
        for (_, held) in self.held.iter_mut().filter(|(reach, _)| reach.depth >= depth) {
            let value = |(found, text): (Match, &str)| HeldValue {
                slot: found.row() as SlotId,
                at: found.at,
                text: text.into(),
            };
            values.extend(held.iter().filter(|(found, _)| !found.is_read()).map(value));
            held.clear();
        }
        values
    }

    /// Makes the places outlive the text.
    pub fn pin(&mut self, lines: &mut LineIndex) {
        for (_, held) in &mut self.held {
            for place in held.new_places() {
                *place = lines.pin(*place);
            }
        }
    }
}

/// Drops those of the last `count` matches that stand where one of `read` does.
fn drop_among_last(held: &mut Matches, count: usize, read: &Matches) {
    let read: HashSet<u64> = read.list().iter().map(|found| found.at).collect();
    let mut kept = Vec::new();
    for index in (held.list().len() - count..held.list().len()).rev() {
        let found = held.list()[index];
        if !read.contains(&found.at) {
            kept.push((found, held.get(index).to_owned()));
        }
        held.drop_last();
    }
    for (found, text) in kept.into_iter().rev() {
        held.push_like(found, &text, found.row());
    }
}
