//! The counting of names for elements that may be name/value children.

use std::sync::Arc;

use foldhash::HashMap;

use super::{
    evidence::LONGEST,
    facts::{Key, MOST_KEYS},
};

/// The most values that a name/value child has, its name among them.
pub const MOST_VALUES: usize = 5;
/// The most bytes of a name.
const LONGEST_KEY: usize = 100;

/// The values of the open elements that may be name/value children.
#[derive(Default)]
pub struct Log {
    text: String,
    /// Each value's path, start and end.
    values: Vec<(usize, usize, usize)>,
}

impl Log {
    #[inline]
    pub fn push(&mut self, path: usize, text: &str) {
        let start = self.text.len();
        self.text.push_str(&text[..text.ceil_char_boundary(LONGEST)]);
        self.values.push((path, start, self.text.len()));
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
    pub fn is_full(&self, mark: usize) -> bool {
        self.values.len() > mark + MOST_VALUES + 1
    }

    #[inline]
    pub fn since(&self, mark: usize) -> impl Iterator<Item = (usize, &str)> {
        self.values[mark..].iter().map(|&(path, start, end)| (path, &self.text[start..end]))
    }
}

/// The names that one path has given to its parent.
///
/// Once a name is unfit or stands twice among siblings, or there are too many, counting stops. The
/// counts then fall short of the number of parents, which rules the path out.
#[derive(Default)]
pub struct Keys {
    /// Each with the serial of the element in which it last named a child.
    keys: Vec<(Key, u64)>,
    indices: HashMap<Arc<str>, usize>,
    /// Names mostly come in the same order as before.
    next: usize,
    stopped: bool,
}

impl Keys {
    #[inline]
    pub fn count(&mut self, name: &str, serial: u64) -> Option<&mut Key> {
        if self.stopped {
            return None;
        }
        let index = match self.keys.get(self.next) {
            Some((key, _)) if *key.name == *name => Some(self.next),
            _ => self.indices.get(name).copied().or_else(|| self.admit(name)),
        };
        let Some(index) = index.filter(|&index| self.keys[index].1 != serial) else {
            self.stop();
            return None;
        };
        self.next = if index + 1 == self.keys.len() { 0 } else { index + 1 };
        let (key, last) = &mut self.keys[index];
        (key.count, *last) = (key.count + 1, serial);
        Some(key)
    }

    pub fn stop(&mut self) {
        *self = Keys { stopped: true, ..Keys::default() };
    }

    #[cold]
    fn admit(&mut self, name: &str) -> Option<usize> {
        // It must be able to name a column, and to stand in a predicate.
        let is_fit = name.len() <= LONGEST_KEY
            && name.trim() == name
            && name.contains(char::is_alphabetic)
            && !name.contains(char::is_control)
            && !(name.contains('\'') && name.contains('"'));
        (is_fit && self.keys.len() < MOST_KEYS).then(|| {
            let name: Arc<str> = name.into();
            self.indices.insert(name.clone(), self.keys.len());
            self.keys.push((Key { name, count: 0, values: Vec::new() }, 0));
            self.keys.len() - 1
        })
    }

    /// The names that have been counted since the last time.
    pub fn take(&mut self) -> Vec<Key> {
        let counted = self.keys.iter_mut().filter(|(key, _)| key.count > 0);
        counted.map(|(key, _)| Key { count: std::mem::take(&mut key.count), ..key.clone() }).collect()
    }
}
