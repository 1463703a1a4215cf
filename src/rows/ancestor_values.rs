//! The values that rows share with their siblings, since they stand in an ancestor.

use std::{
    mem,
    ops::{Index, IndexMut},
};

use super::{Column, too_many_values};
use crate::{
    Result,
    error::Place,
    step::Many,
    value::{Match, Matches},
};

/// A value with more bytes than this gives its memory back, and a smaller one keeps it for the next.
const MAX_REUSED_BYTES: usize = 256;

/// What one field has matched in one ancestor.
#[derive(Default)]
pub struct AncestorValue {
    pub matches: Matches,
    /// Whether rows need wait for no further match.
    pub is_final: bool,
    /// Whether a row has been given this value.
    pub has_rows: bool,
    /// How many need it: its element while that is open, and each group of rows.
    users: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub struct ValueId(pub(super) usize);

/// A pool of values. A file may need millions of them, but few at a time.
#[derive(Default)]
pub struct AncestorValues {
    values: Vec<AncestorValue>,
    unused: Vec<ValueId>,
}

impl AncestorValues {
    /// An empty value with one user.
    pub fn create(&mut self) -> ValueId {
        let id = self.unused.pop().unwrap_or_else(|| {
            self.values.push(AncestorValue::default());
            ValueId(self.values.len() - 1)
        });
        self.retain(id);
        id
    }

    /// All ids are below this.
    pub fn id_limit(&self) -> usize {
        self.values.len()
    }

    /// Counts one more user.
    pub fn retain(&mut self, id: ValueId) {
        self[id].users += 1;
    }

    /// Counts one user less. After the last, the id may be given out again.
    pub fn release(&mut self, id: ValueId) {
        let value = &mut self[id];
        value.users -= 1;
        if value.users > 0 {
            return;
        }
        let mut old = mem::take(value);
        if old.matches.size() <= MAX_REUSED_BYTES {
            old.matches.clear();
            value.matches = old.matches;
        }
        self.unused.push(id);
    }
}

impl Index<ValueId> for AncestorValues {
    type Output = AncestorValue;

    fn index(&self, id: ValueId) -> &AncestorValue {
        &self.values[id.0]
    }
}

impl IndexMut<ValueId> for AncestorValues {
    fn index_mut(&mut self, id: ValueId) -> &mut AncestorValue {
        &mut self.values[id.0]
    }
}

impl AncestorValue {
    /// Adds a match, and keeps only those that the field's `many` needs.
    ///
    /// Under `Many::Error` a second match makes the rows faulty. If they may be rejected for that, they
    /// wait until the ancestor ends. If not, they go on with the first match, and a second is an error here.
    pub fn add(&mut self, column: &Column, found: Match, text: &str, may_reject: bool) -> Result<()> {
        let count = self.matches.list().len();
        match column.field.many {
            Many::First if count > 0 => return Ok(()),
            Many::First => self.is_final = true,
            Many::Error if count > 1 => return Ok(()),
            Many::Error if self.is_final && self.has_rows => return self.refuse_second(column, found, text),
            Many::Error => self.is_final = !may_reject,
            Many::Last => self.matches.clear(),
            Many::List | Many::Join(_) if self.matches.is_full() => return Err(too_many_values()),
            Many::List | Many::Join(_) => {}
        }
        self.matches.push_like(found, text, 0);
        Ok(())
    }

    /// The error that a row would have had with both matches.
    fn refuse_second(&self, column: &Column, found: Match, text: &str) -> Result<()> {
        let mut both = self.matches.clone();
        both.push_like(found, text, 0);
        match column.convert(both, 1, false, Place::unpack).errors.pop() {
            Some((_, error)) => Err(error),
            None => Ok(()),
        }
    }
}
