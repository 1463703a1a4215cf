//! What a survey learns about one path. Facts from consecutive chunks of the input add up.

use std::{mem, sync::Arc};

use super::evidence::Evidence;

/// How many samples a path keeps.
pub const MAX_SAMPLES: usize = 5;
/// The most keys that name/value children can have and still become columns.
pub const MAX_KEYS: usize = 256;
/// A document may be cut only among more siblings than this. They are too many to be name/value children,
/// whose keys could not be compared across a cut.
pub const MAX_UNCUT_SIBLINGS: u64 = MAX_KEYS as u64;

/// A value of more bytes is long: a description or a certificate, which is not copied to other rows.
pub const MAX_SHORT_BYTES: usize = 120;

/// Some of the children of one path. Each of the first children has a bit, and two more bits stand for the rest.
pub type SiblingSet = u64;
/// No sibling, or one that has no bit of its own.
pub const NO_SIBLING: SiblingSet = 1 << 63;
/// The sibling with which the chunk before has ended.
pub const SIBLING_IN_EARLIER_CHUNK: SiblingSet = 1 << 62;

/// What the elements or attributes with one path have shown.
///
/// For `p` in `<p>a</p><p>b<i/>c<i/>d</p><p/>`, `count` is 3, `with_children` 1, `with_text` 2,
/// `with_only_text` 1 and `texts_after_child` 2.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Facts {
    pub count: u64,
    /// The most that one parent has.
    pub max_per_parent: u64,
    /// The first few values that are not blank, trimmed and shortened.
    pub samples: Vec<String>,
    /// Those of them that are from the first document. Shapes go by these, so that further files change nothing.
    pub(super) first_samples: Vec<String>,
    /// The parents that have at least one.
    pub(super) parents: u64,
    /// The elements that have child elements.
    pub(super) with_children: u64,
    /// The attributes that are not blank, or the elements that open with text.
    pub(super) with_text: u64,
    /// The elements that open with text and have no child element.
    pub(super) with_only_text: u64,
    /// The stretches of text that follow a child element.
    pub(super) texts_after_child: u64,
    /// Whether some text starts on a line of its own.
    pub(super) is_indented: bool,
    /// Whether only a tag parts some text's first digit from a digit before it, as in `10<sup>3</sup>`.
    pub(super) joins_digits: bool,
    /// Whether some value has more than [`MAX_SHORT_BYTES`].
    pub(super) is_long: bool,
    /// Whether some element has `xsi:nil`.
    pub(super) is_nil: bool,
    /// The siblings that have stood right before one. Only a survey can read this: see [`OutlineNode::follows`].
    ///
    /// [`OutlineNode::follows`]: super::outline::OutlineNode::follows
    pub(super) preceded_by: SiblingSet,
    /// The least and the greatest checksum of its values. Only a second survey works them out.
    pub(super) checksums: Option<(u64, u64)>,
    pub(super) evidence: Evidence,
    /// A value that no type but String fits, given the values before it.
    pub(super) misfit: Option<String>,
    /// Its values, for as long as each could name its parent among that element's siblings.
    pub(super) keys: Vec<PairKey>,
}

/// One name of name/value children, such as `id` in `<field name="id">`.
#[derive(Clone, Debug, PartialEq)]
pub struct PairKey {
    pub name: Arc<str>,
    pub count: u64,
    /// Whether some parent has several children with this name.
    pub repeats: bool,
    /// The other values of the children with this name.
    pub values: Vec<PairValue>,
}

/// What one path has shown under one key, such as the texts of all `<field name="id">`.
#[derive(Clone, Debug, PartialEq)]
pub struct PairValue {
    /// The path's number during a survey, and its node's index in an outline.
    pub path: usize,
    pub evidence: Evidence,
    /// Whether one such child has it several times.
    pub repeats: bool,
}

impl PairKey {
    #[inline]
    pub fn value(&mut self, path: usize) -> &mut PairValue {
        let index = match self.values.iter().position(|value| value.path == path) {
            Some(index) => index,
            None => {
                self.values.push(PairValue { path, evidence: Evidence::default(), repeats: false });
                self.values.len() - 1
            }
        };
        &mut self.values[index]
    }
}

impl Facts {
    /// Adds what came later, in other parents.
    pub(super) fn add(&mut self, later: &Facts) {
        self.count += later.count;
        self.max_per_parent = self.max_per_parent.max(later.max_per_parent);
        self.samples.extend(later.samples.iter().take(MAX_SAMPLES - self.samples.len()).cloned());
        self.first_samples.extend(later.first_samples.iter().take(MAX_SAMPLES - self.first_samples.len()).cloned());
        self.parents += later.parents;
        self.with_children += later.with_children;
        self.with_text += later.with_text;
        self.with_only_text += later.with_only_text;
        self.texts_after_child += later.texts_after_child;
        self.is_indented |= later.is_indented;
        self.joins_digits |= later.joins_digits;
        self.is_long |= later.is_long;
        self.is_nil |= later.is_nil;
        self.preceded_by |= later.preceded_by;
        if let Some(checksums) = later.checksums {
            self.add_checksums(checksums);
        }
        self.evidence.add(&later.evidence);
        if self.misfit.is_none() {
            self.misfit.clone_from(&later.misfit);
        }
        self.add_keys(&later.keys);
    }

    pub(super) fn add_checksums(&mut self, (least, greatest): (u64, u64)) {
        let (old_least, old_greatest) = self.checksums.unwrap_or((least, greatest));
        self.checksums = Some((old_least.min(least), old_greatest.max(greatest)));
    }

    /// Whether a second survey has found all its values to be the same.
    pub(super) fn is_constant(&self) -> bool {
        self.checksums.is_some_and(|(least, greatest)| least == greatest)
    }

    fn add_keys(&mut self, later: &[PairKey]) {
        // Keys mostly come in the same order as before, so each search starts after the last find.
        let mut next = 0;
        for key in later {
            let known = self.keys.len();
            let found = (next..known).chain(0..next).find(|&index| self.keys[index].name == key.name);
            next = 1 + found.unwrap_or(known);
            let Some(index) = found else {
                self.keys.push(key.clone());
                continue;
            };
            let same = &mut self.keys[index];
            same.count += key.count;
            same.repeats |= key.repeats;
            for value in &key.values {
                let same = same.value(value.path);
                same.evidence.add(&value.evidence);
                same.repeats |= value.repeats;
            }
        }
        if self.keys.len() > MAX_KEYS {
            // Whatever is counted after this cannot account for every parent, which rules the path out.
            self.keys.clear();
        }
    }

    /// Hands over the facts, and keeps only the evidence.
    pub(super) fn take(&mut self) -> Facts {
        mem::replace(self, Facts { evidence: self.evidence, ..Facts::default() })
    }

    /// How many of its parents it is known to name.
    pub(super) fn parents_named(&self) -> u64 {
        self.keys.iter().map(|key| key.count).sum()
    }

    /// Whether no two of the first samples are the same.
    pub(super) fn are_distinct(&self) -> bool {
        let samples = &self.first_samples;
        (1..samples.len()).all(|index| !samples[..index].contains(&samples[index]))
    }

    /// Whether any has text of its own that is not blank.
    pub(super) fn has_text(&self) -> bool {
        self.with_text + self.texts_after_child > 0
    }

    /// The stretches of text that stand beside child elements.
    pub(super) fn mixed_texts(&self) -> u64 {
        // Where none has a child, the two counts differ only by an element in which the survey stopped.
        let texts_before_child =
            if self.with_children == 0 { 0 } else { self.with_text.saturating_sub(self.with_only_text) };
        texts_before_child + self.texts_after_child
    }
}
