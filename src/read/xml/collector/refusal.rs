//! Ends a document at a place from which on its rows cannot be trusted, although its XML is sound.
//!
//! The scanner goes on to the end of its block. The rows that it finds there must not count, or a cell that has moved
//! to a column of another type would be reported in the place of the cause.

use super::RowCollector;
use crate::{Error, Result, read::xml::action::SlotId, rows::PerTable, xml::LineIndex};

/// Why a document is damaged, and how far the chunk had come by then.
pub struct Refusal {
    error: Error,
    at: u64,
    row_ends: PerTable<usize>,
    unread_values: usize,
}

impl RowCollector<'_> {
    /// Only the first in a document counts.
    #[cold]
    pub(super) fn refuse(&mut self, error: Error, at: u64) {
        if self.refusal.is_none() {
            self.refusal = Some(Refusal { error, at, row_ends: self.row_ends(), unread_values: self.unread.count() });
        }
    }

    /// If the slot is one for `expect`, checks and drops its matches.
    #[inline]
    pub(super) fn check_expected(&mut self, slot: SlotId) {
        let Some(expectation) = self.planner.expectation(slot) else { return };
        let matches = &mut self.slots.get(slot).matches;
        let wrong = matches.iter().find_map(|(found, text)| Some((expectation.check(text).err()?, found.at)));
        matches.clear();
        if let Some((error, at)) = wrong {
            self.refuse(error, at);
        }
    }

    pub(super) fn check_refusal(&self) -> Result<()> {
        self.refusal.as_ref().map_or(Ok(()), |refusal| Err(refusal.error.clone()))
    }

    /// Makes the span that has just ended end at the refusal, which came before any other damage in the block.
    pub(super) fn end_at_refusal(&mut self, lines: &mut LineIndex) {
        let (Some(refusal), Some(span)) = (self.refusal.take(), self.spans.last_mut()) else { return };
        span.end = Some(Err(refusal.error.at(lines.of(refusal.at))));
        self.unread.keep_first(refusal.unread_values);
        // A rejected file gives no row anyway, and the next file's rows start where this span ends.
        if !self.may_reject {
            span.row_ends = refusal.row_ends;
        }
    }
}
