//! What a survey learns about one path. Facts from consecutive parts of the input add up.

use std::sync::Arc;

use super::evidence::Evidence;

/// How many samples a path keeps.
pub const SAMPLES: usize = 5;
/// The most names that name/value children can have and still become columns.
pub const MOST_KEYS: usize = 256;
/// A document may be cut among more siblings than this. They are too many to be name/value children.
pub const CROWD: u64 = MOST_KEYS as u64;

/// What the elements or attributes with one path have shown.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Facts {
    pub count: u64,
    /// The most that one parent has.
    pub most: u64,
    /// The first few values that are not blank, trimmed and shortened.
    pub samples: Vec<String>,
    /// The parents that have at least one.
    pub(super) parents: u64,
    /// The elements that have child elements.
    pub(super) branches: u64,
    /// The attributes that are not blank, or the elements that open with text.
    pub(super) filled: u64,
    /// The elements that open with text and have no child element.
    pub(super) leaves: u64,
    /// The stretches of text that follow a child element.
    pub(super) tails: u64,
    /// Whether some text starts on a line of its own.
    pub(super) wrapped: bool,
    pub(super) evidence: Evidence,
    /// A value that no type but String fits, given the values before it.
    pub(super) misfit: Option<String>,
    /// Its values, for as long as each could name its parent among that element's siblings.
    pub(super) keys: Vec<Key>,
}

/// One name of name/value children, such as `id` in `<field name="id">`.
#[derive(Clone, Debug, PartialEq)]
pub struct Key {
    pub name: Arc<str>,
    pub count: u64,
    /// The other values of the children with this name, by the index of their path.
    pub values: Vec<(usize, Evidence)>,
}

impl Key {
    #[inline]
    pub fn evidence(&mut self, path: usize) -> &mut Evidence {
        let index = self.values.iter().position(|value| value.0 == path).unwrap_or_else(|| {
            self.values.push((path, Evidence::default()));
            self.values.len() - 1
        });
        &mut self.values[index].1
    }
}

impl Facts {
    /// Adds what came later, in other parents.
    pub(super) fn add(&mut self, later: &Facts) {
        self.count += later.count;
        self.most = self.most.max(later.most);
        self.samples.extend(later.samples.iter().take(SAMPLES - self.samples.len()).cloned());
        self.parents += later.parents;
        self.branches += later.branches;
        self.filled += later.filled;
        self.leaves += later.leaves;
        self.tails += later.tails;
        self.wrapped |= later.wrapped;
        self.evidence.add(&later.evidence);
        self.misfit = self.misfit.take().or_else(|| later.misfit.clone());
        let mut next = 0;
        for key in &later.keys {
            // Keys mostly come in the same order as before.
            let known = self.keys.len();
            let index = (next..known).chain(0..next).find(|&index| self.keys[index].name == key.name);
            next = 1 + index.unwrap_or(known);
            match index.map(|index| &mut self.keys[index]) {
                Some(same) => {
                    same.count += key.count;
                    key.values.iter().for_each(|(path, evidence)| same.evidence(*path).add(evidence));
                }
                None => self.keys.push(key.clone()),
            }
        }
        if self.keys.len() > MOST_KEYS {
            // What is counted from now on can no longer account for every parent.
            self.keys.clear();
        }
    }

    /// Hands over the facts, and keeps only the evidence.
    pub(super) fn take(&mut self) -> Facts {
        std::mem::replace(self, Facts { evidence: self.evidence, ..Facts::default() })
    }

    /// How many of its parents it is known to name.
    pub(super) fn named(&self) -> u64 {
        self.keys.iter().map(|key| key.count).sum()
    }

    /// Whether any has text of its own that is not blank.
    pub(super) fn has_text(&self) -> bool {
        self.filled + self.tails > 0
    }

    /// The stretches of text that stand beside child elements.
    pub(super) fn loose_texts(&self) -> u64 {
        // Without a branch, the difference is only a leaf at which the survey stopped.
        if self.branches == 0 { self.tails } else { self.filled.saturating_sub(self.leaves) + self.tails }
    }
}
