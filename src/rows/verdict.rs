//! What becomes of a row, and the rule that a child row goes where its parent goes.
//!
//! Rows are dropped at two points: when they are numbered, and by the operations. Both use this rule.

/// What becomes of a row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    /// It goes on, with this key.
    Kept(i64),
    /// It is a row of the data, but cannot go on. `repeat` still takes values from it.
    Rejected,
    /// It does not count: it failed a predicate, `skip` or `limit`, or its document is damaged.
    Skipped,
}

impl Verdict {
    #[inline]
    pub fn is_kept(self) -> bool {
        matches!(self, Verdict::Kept(_))
    }
}

/// The verdicts on some rows of one table.
#[derive(Default)]
pub struct Verdicts {
    /// On the rows that have ended, in order.
    pub ended: Vec<Verdict>,
    /// On the row after those, if that is known already.
    pub open: Option<Verdict>,
}

impl Verdicts {
    /// The verdict that a child row inherits from the row with this index. A kept one has the parent's key.
    ///
    /// There is none while it is not known what becomes of that row.
    #[inline]
    pub fn for_child_of(&self, parent: usize) -> Option<Verdict> {
        self.ended.get(parent).copied().or(self.open)
    }
}
