//! Counts the keys of elements that may be name/value children, such as `<f name="id" unit="m">7</f>`.
//!
//! While it is read, nothing says which of such an element's values is its name. So they are all logged,
//! and each is tried as the key when the element ends. `pairs` judges the counts afterwards.

use std::{mem, ops::Range, sync::Arc};

use foldhash::HashMap;

use super::{
    evidence::MAX_TYPED_BYTES,
    facts::{MAX_KEYS, PairKey},
};

/// The most values that a name/value child has, its name among them.
pub const MAX_PAIR_VALUES: usize = 5;
/// A longer text would make no name for a column.
const MAX_KEY_BYTES: usize = 100;

/// The values of the open elements that may be name/value children.
///
/// An element notes the log's [`len`](ValueLog::len) at its start tag. Its own values are those from there on.
#[derive(Default)]
pub struct ValueLog {
    text: String,
    values: Vec<LoggedValue>,
}

struct LoggedValue {
    path: usize,
    /// Where it is in the log's text.
    span: Range<usize>,
}

impl ValueLog {
    #[inline]
    pub fn push(&mut self, path: usize, text: &str) {
        let start = self.text.len();
        self.text.push_str(&text[..text.ceil_char_boundary(MAX_TYPED_BYTES)]);
        self.values.push(LoggedValue { path, span: start..self.text.len() });
    }

    #[inline]
    pub fn clear(&mut self) {
        self.text.clear();
        self.values.clear();
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// Whether an element has too many values. Its own text, blank or not, may be one more.
    #[inline]
    pub fn has_too_many_since(&self, start: usize) -> bool {
        self.values.len() > start + MAX_PAIR_VALUES + 1
    }

    /// Each value's path and text.
    #[inline]
    pub fn since(&self, start: usize) -> impl Iterator<Item = (usize, &str)> {
        self.values[start..].iter().map(|value| (value.path, &self.text[value.span.clone()]))
    }
}

/// The names that one path has given to its parent.
///
/// Once a name is unfit or stands twice among siblings, or there are too many, counting stops. The
/// counts then fall short of the number of parents, which rules the path out.
#[derive(Default)]
pub struct KeyCounter {
    keys: Vec<CountedKey>,
    indices: HashMap<Arc<str>, usize>,
    /// The key that is expected next, since names mostly come in the same order as before.
    next: usize,
    stopped: bool,
}

struct CountedKey {
    key: PairKey,
    /// The serial number of the element in which it last named a child.
    last_serial: u64,
}

impl KeyCounter {
    /// Counts a name among the children of the element with this serial number. `None` if counting has stopped.
    #[inline]
    pub fn count(&mut self, name: &str, serial: u64) -> Option<&mut PairKey> {
        if self.stopped {
            return None;
        }
        let index = match self.keys.get(self.next) {
            Some(expected) if *expected.key.name == *name => Some(self.next),
            _ => self.indices.get(name).copied().or_else(|| self.add(name)),
        };
        let Some(index) = index.filter(|&index| self.keys[index].last_serial != serial) else {
            self.stop();
            return None;
        };
        self.next = if index + 1 == self.keys.len() { 0 } else { index + 1 };
        let counted = &mut self.keys[index];
        counted.key.count += 1;
        counted.last_serial = serial;
        Some(&mut counted.key)
    }

    pub fn stop(&mut self) {
        *self = KeyCounter { stopped: true, ..KeyCounter::default() };
    }

    /// Gives the index of a new key, unless it is unfit or one too many.
    #[cold]
    fn add(&mut self, name: &str) -> Option<usize> {
        // It must be able to name a column, and to stand in a predicate, which has no escape for a quote.
        let is_fit = name.len() <= MAX_KEY_BYTES
            && name.trim() == name
            && name.contains(char::is_alphabetic)
            && !name.contains(char::is_control)
            && !(name.contains('\'') && name.contains('"'));
        if !is_fit || self.keys.len() >= MAX_KEYS {
            return None;
        }
        let index = self.keys.len();
        let name: Arc<str> = name.into();
        self.indices.insert(name.clone(), index);
        self.keys.push(CountedKey { key: PairKey { name, count: 0, values: Vec::new() }, last_serial: 0 });
        Some(index)
    }

    /// The keys that have been counted since the last time.
    pub fn take(&mut self) -> Vec<PairKey> {
        let mut taken = Vec::new();
        for CountedKey { key, .. } in &mut self.keys {
            if key.count > 0 {
                taken.push(PairKey { count: mem::take(&mut key.count), ..key.clone() });
            }
        }
        taken
    }
}
