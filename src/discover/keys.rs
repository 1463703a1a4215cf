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
/// The most that it has if each repetition of a value counts.
const MAX_LOGGED_VALUES: usize = 40;
/// A name that stands more often among siblings is a category of records.
const MAX_KEY_REPEATS: u32 = 16;
/// A longer text would make no name for a column.
const MAX_KEY_BYTES: usize = 100;

/// Whether a text can name a column, and stand in a predicate, which has no escape for a quote.
pub fn is_fit_for_key(name: &str) -> bool {
    (1..=MAX_KEY_BYTES).contains(&name.len())
        && name.trim() == name
        && !name.contains(char::is_control)
        && !(name.contains('\'') && name.contains('"'))
}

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

    #[inline]
    pub fn is_too_long_since(&self, start: usize) -> bool {
        self.values.len() > start + MAX_LOGGED_VALUES
    }

    /// Whether an element has too many values. Blank texts and the types of values may be as many again.
    #[inline]
    pub fn has_too_many_since(&self, start: usize) -> bool {
        let values = &self.values[start..];
        let is_first = |&index: &usize| values[..index].iter().all(|earlier| earlier.path != values[index].path);
        let most = 2 * MAX_PAIR_VALUES;
        values.len() > most && (self.is_too_long_since(start) || (0..values.len()).filter(is_first).count() > most)
    }

    /// Each value's path and text.
    #[inline]
    pub fn since(&self, start: usize) -> impl Iterator<Item = (usize, &str)> {
        self.values[start..].iter().map(|value| (value.path, &self.text[value.span.clone()]))
    }
}

/// The names that one path has given to its parent.
///
/// Once a name is unfit or stands too often among siblings, or there are too many, counting stops. The
/// counts then fall short of the number of parents, which rules the path out.
#[derive(Default)]
pub struct KeyCounter {
    /// Whether the path is called a name or a category. Only then may a name repeat, or be a number.
    is_worded: bool,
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
    /// How many more children it has named in that element.
    repeats: u32,
}

impl KeyCounter {
    pub fn new(is_worded: bool) -> KeyCounter {
        KeyCounter { is_worded, ..KeyCounter::default() }
    }

    pub fn is_worded(&self) -> bool {
        self.is_worded
    }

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
        let max_repeats = if self.is_worded { MAX_KEY_REPEATS } else { 0 };
        let may_stand = |counted: &CountedKey| counted.last_serial != serial || counted.repeats < max_repeats;
        let Some(index) = index.filter(|&index| may_stand(&self.keys[index])) else {
            self.stop();
            return None;
        };
        self.next = if index + 1 == self.keys.len() { 0 } else { index + 1 };
        let counted = &mut self.keys[index];
        counted.key.count += 1;
        counted.repeats = if counted.last_serial == serial { counted.repeats + 1 } else { 0 };
        counted.key.repeats |= counted.repeats > 0;
        counted.last_serial = serial;
        Some(&mut counted.key)
    }

    pub fn stop(&mut self) {
        *self = KeyCounter { stopped: true, ..KeyCounter::new(self.is_worded) };
    }

    /// Gives the index of a new key, unless it is unfit or one too many.
    #[cold]
    fn add(&mut self, name: &str) -> Option<usize> {
        let is_fit = is_fit_for_key(name) && (self.is_worded || name.contains(char::is_alphabetic));
        if !is_fit || self.keys.len() >= MAX_KEYS {
            return None;
        }
        let index = self.keys.len();
        let name: Arc<str> = name.into();
        self.indices.insert(name.clone(), index);
        let key = PairKey { name, count: 0, repeats: false, values: Vec::new() };
        self.keys.push(CountedKey { key, last_serial: 0, repeats: 0 });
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
