//! Learns the facts about every path as one thread reads. `listener` feeds it tags and texts, and `chunks` hands
//! the facts over.
//!
//! A path is open at most once at a time, so its own [`PathState`] holds the state of its open element and
//! no stack is needed. In the usual case a value costs no hashing and no allocation.

mod chunks;
mod listener;

use std::mem;

use super::{
    DiscoveryOptions,
    evidence::MAX_TYPED_BYTES,
    facts::{Facts, MAX_SAMPLES, MAX_SHORT_BYTES, NO_SIBLING, SiblingSet},
    keys::{KeyCounter, ValueLog},
    pairs::is_key_word,
    paths::{DOCUMENT, PathInfo},
    resurvey::Variant,
    tally::{Follower, SharedTally, SurveyChunk},
};
use crate::{Result, xml::XSI, xpath::Name};

/// The most characters of a sample.
pub const MAX_SAMPLE_CHARS: usize = 80;
/// Stands for no path where a child is meant, since the document is no child.
const NO_CHILD: usize = DOCUMENT;

/// What one surveyor knows about one path, and about its latest element.
#[derive(Default)]
struct PathState {
    parent: usize,
    is_row: bool,
    /// See [`PathInfo::bit`].
    bit: SiblingSet,
    /// The latest one's last child so far.
    last_child: SiblingSet,
    /// What the current chunk has shown.
    facts: Facts,
    /// Numbers the elements, to tell one from the next.
    serial: u64,
    /// The `serial` of the latest one's parent.
    parent_serial: u64,
    /// How many that parent has had in this chunk.
    count_in_parent: u64,
    /// A child that has just been met for the first time, and whose [`Follower`] is wanted; or [`NO_CHILD`].
    new_child: usize,
    /// Whether the current chunk will have its facts.
    is_in_chunk: bool,
    /// Whether this series has met it.
    is_in_series: bool,
    samples_wanted: usize,
    /// Whether it may yet prove to be a name/value child. Then its values are logged from `log_start` on.
    may_be_pair: bool,
    log_start: usize,
    /// Whether the latest one, or an element around it, may be such a child.
    in_pair: bool,
    keys: KeyCounter,
    /// The children that this series has met.
    children: Vec<usize>,
}

impl PathState {
    fn new(path: &PathInfo) -> PathState {
        let keys = KeyCounter::new(is_key_word(&path.local));
        PathState { parent: path.parent, is_row: path.is_row, bit: path.bit, keys, ..PathState::default() }
    }

    fn forget(&mut self) {
        let PathState { parent, is_row, bit, .. } = *self;
        let keys = KeyCounter::new(self.keys.is_worded());
        *self = PathState { parent, is_row, bit, keys, ..PathState::default() };
    }

    #[inline(always)]
    fn observe(&mut self, text: &str) {
        if !self.facts.evidence.is_text() {
            self.facts.evidence.observe(text);
            if self.facts.evidence.is_text() {
                self.facts.misfit = (text.len() < MAX_TYPED_BYTES).then(|| text.into());
            }
        }
    }

    #[cold]
    fn sample(&mut self, text: &str, is_in_first: bool) {
        self.samples_wanted -= 1;
        let sample: String = text.trim().chars().take(MAX_SAMPLE_CHARS).collect();
        self.facts.first_samples.extend(is_in_first.then(|| sample.clone()));
        self.facts.samples.push(sample);
    }
}

pub struct Surveyor<'a> {
    tally: &'a SharedTally,
    options: &'a DiscoveryOptions,
    /// By the path's number.
    states: Vec<PathState>,
    paths_in_chunk: Vec<usize>,
    paths_in_series: Vec<usize>,
    chunk: SurveyChunk,
    /// The innermost open element.
    open: usize,
    /// The innermost element that has been open since the chunk began.
    inherited: usize,
    /// Whether it reads the first document.
    is_in_first: bool,
    /// Whether this series began at a cut.
    began_at_cut: bool,
    /// Whether the last tag was a start tag, so that the open element has had no child yet.
    in_leaf: bool,
    /// Whether the text since the last tag is more than white space.
    has_text: bool,
    /// Whether the white space that this text opens with has a line break.
    is_indented: bool,
    /// Whether the last text ended in a digit. One in an earlier sibling does not count.
    follows_digit: bool,
    /// The bytes of the text since the last start tag.
    text_bytes: usize,
    /// The start of that text, if `keeps_text`.
    text: String,
    keeps_text: bool,
    log: ValueLog,
    /// The rows of this document so far, when some are skipped.
    rows: u64,
    /// Whether values have a say in types.
    finds_types: bool,
    /// Whether the document is ending because the survey can take no more paths, which is no damage of its own.
    is_out_of_paths: bool,
}

impl<'a> Surveyor<'a> {
    pub fn new(tally: &'a SharedTally, options: &'a DiscoveryOptions) -> Surveyor<'a> {
        Surveyor {
            tally,
            options,
            states: vec![PathState::default()],
            paths_in_chunk: Vec::new(),
            paths_in_series: Vec::new(),
            chunk: SurveyChunk { series: tally.lock().next_series(), ..SurveyChunk::default() },
            open: DOCUMENT,
            inherited: DOCUMENT,
            is_in_first: true,
            began_at_cut: false,
            in_leaf: false,
            has_text: false,
            is_indented: false,
            follows_digit: false,
            text_bytes: 0,
            text: String::new(),
            keeps_text: false,
            log: ValueLog::default(),
            rows: 0,
            finds_types: options.types,
            is_out_of_paths: false,
        }
    }

    /// Does what a node needs only when it, or the sibling before it, is the first of its path.
    #[inline(always)]
    fn meet(&mut self, path: usize) {
        let state = &self.states[path];
        // `|` makes one branch of the two tests, here and below.
        if !state.is_in_chunk | (self.states[state.parent].new_child != NO_CHILD) {
            self.meet_new(path);
        }
    }

    #[cold]
    fn meet_new(&mut self, path: usize) {
        let parent = self.states[path].parent;
        let previous = mem::replace(&mut self.states[parent].new_child, NO_CHILD);
        if previous != NO_CHILD && self.states[previous].parent_serial == self.states[parent].serial {
            self.chunk.followers.push(Follower { path: previous, next: path });
        }
        if !self.states[path].is_in_series {
            self.states[parent].new_child = path;
        }
        self.add_to_chunk(path);
    }

    fn add_to_chunk(&mut self, path: usize) {
        if !self.states[path].is_in_chunk {
            self.states[path].is_in_chunk = true;
            self.paths_in_chunk.push(path);
        }
        if !self.states[path].is_in_series {
            self.add_to_series(path);
        }
    }

    /// Starts from the tally, since what earlier chunks have shown need not be found out again.
    fn add_to_series(&mut self, path: usize) {
        let tally = self.tally.lock();
        let known = tally.facts(path);
        let state = &mut self.states[path];
        let parent = state.parent;
        state.is_in_series = true;
        state.samples_wanted = MAX_SAMPLES - known.samples.len();
        state.facts.evidence = known.evidence;
        state.may_be_pair = true;
        // A key names every parent. One may still be open, and so not be named yet.
        if known.parents_named() + 1 < tally.facts(parent).count {
            state.keys.stop();
        }
        self.states[parent].children.push(path);
        self.paths_in_series.push(path);
    }

    #[inline(always)]
    pub fn start_element(&mut self, path: usize) {
        self.meet(path);
        if self.states[self.open].in_pair && self.log.is_too_long_since(0) {
            self.rule_out_large_pairs();
        }
        let bit = self.states[path].bit;
        let parent = &mut self.states[self.open];
        // The parent opened with text, as in `<p>text<b>`.
        if self.has_text && self.in_leaf && parent.samples_wanted > 0 {
            parent.sample(&self.text, self.is_in_first);
        }
        let previous = mem::replace(&mut parent.last_child, bit);
        let PathState { serial: parent_serial, in_pair, .. } = *parent;
        if !in_pair {
            self.log.clear();
        }
        let state = &mut self.states[path];
        state.count_in_parent = if state.parent_serial == parent_serial { state.count_in_parent + 1 } else { 1 };
        state.parent_serial = parent_serial;
        state.serial += 1;
        state.log_start = self.log.len();
        state.in_pair = in_pair | state.may_be_pair;
        state.last_child = NO_SIBLING;
        state.facts.preceded_by |= previous;
        state.facts.count += 1;
        state.facts.parents += u64::from(state.count_in_parent == 1);
        state.facts.max_per_parent = state.facts.max_per_parent.max(state.count_in_parent);
        self.keeps_text =
            state.in_pair | (state.samples_wanted > 0) | (self.finds_types & !state.facts.evidence.is_text());
        self.text.clear();
        self.text_bytes = 0;
        self.follows_digit &= self.has_text | self.in_leaf;
        self.open = path;
        self.in_leaf = true;
        self.has_text = false;
        self.is_indented = false;
    }

    /// Stops logging the values of the open elements that have too many.
    #[cold]
    fn rule_out_large_pairs(&mut self) {
        let mut in_pair = false;
        for path in self.lineage(self.open).into_iter().rev() {
            let state = &mut self.states[path];
            state.may_be_pair &= !self.log.is_too_long_since(state.log_start);
            in_pair |= state.may_be_pair;
            state.in_pair = in_pair;
        }
    }

    #[inline(always)]
    pub fn attribute(&mut self, path: usize, text: &str) {
        self.meet(path);
        let &PathState { serial, in_pair, .. } = &self.states[self.open];
        if in_pair {
            self.log.push(path, text);
        }
        let state = &mut self.states[path];
        state.parent_serial = serial;
        state.facts.count += 1;
        state.facts.is_long |= text.len() > MAX_SHORT_BYTES;
        if !text.trim_ascii_start().is_empty() {
            state.facts.with_text += 1;
            if state.samples_wanted > 0 {
                state.sample(text, self.is_in_first);
            }
            if self.finds_types {
                state.observe(text);
            }
        }
    }

    #[inline(always)]
    pub fn end_element(&mut self) {
        let path = self.open;
        let state = &mut self.states[path];
        let PathState { parent, may_be_pair, in_pair, .. } = *state;
        if self.in_leaf {
            state.facts.is_indented |= self.is_indented;
            if self.has_text {
                state.facts.with_only_text += 1;
                state.facts.is_long |= self.text_bytes > MAX_SHORT_BYTES;
                if state.samples_wanted > 0 {
                    state.sample(&self.text, self.is_in_first);
                }
                if self.finds_types {
                    state.observe(&self.text);
                }
            }
            if in_pair {
                self.log.push(path, &self.text);
            }
        } else {
            state.facts.with_children += 1;
        }
        if may_be_pair {
            self.end_pair(path);
        }
        if path == self.inherited {
            self.end_inherited();
        }
        self.resume_in(parent);
    }

    /// Goes on among the children of `element`, where no text needs keeping.
    #[inline(always)]
    fn resume_in(&mut self, element: usize) {
        self.open = element;
        self.in_leaf = false;
        self.has_text = false;
        self.is_indented = false;
        self.keeps_text = false;
    }

    /// Tries each attribute and child of an element as its key.
    ///
    /// For `<f k="id" v="7"/>`, `@k` counts the key `id` with the value `7`, and `@v` tries the key `7`.
    fn end_pair(&mut self, path: usize) {
        let PathState { parent, log_start, .. } = self.states[path];
        let parent_serial = self.states[parent].serial;
        let mut has_key = false;
        if !self.log.has_too_many_since(log_start) {
            for (key_path, name) in self.log.since(log_start) {
                if self.states[key_path].parent != path {
                    continue;
                }
                let Some(key) = self.states[key_path].keys.count(name, parent_serial) else { continue };
                has_key = true;
                for (index, (value_path, text)) in self.log.since(log_start).enumerate() {
                    if value_path == key_path {
                        continue;
                    }
                    let value = key.value(value_path);
                    value.repeats |= self.log.since(log_start).take(index).any(|(earlier, _)| earlier == value_path);
                    // An empty text says that the value is there, and nothing about its type.
                    value.evidence.observe(if self.finds_types { text } else { "" });
                }
            }
        }
        self.states[path].may_be_pair = has_key;
    }

    /// An element and its ancestors, without the document.
    fn lineage(&self, path: usize) -> Vec<usize> {
        let lineage = std::iter::successors(Some(path), |&path| Some(self.states[path].parent));
        lineage.take_while(|&path| path != DOCUMENT).collect()
    }

    /// The number of a path, for which this surveyor then has a state. It fails only if there are too many paths.
    pub fn path_number(&mut self, parent: usize, name: &Name, is_attribute: bool, variant: &Variant) -> Result<usize> {
        let mut tally = self.tally.lock();
        let path = tally.path_number(parent, name, is_attribute, variant)?;
        // Other threads may have added paths too.
        let new_paths = &tally.paths()[self.states.len()..];
        self.states.extend(new_paths.iter().map(PathState::new));
        Ok(path)
    }

    pub fn note_checksum(&mut self, path: usize, checksum: u64) {
        self.states[path].facts.add_checksums((checksum, checksum));
    }

    /// Takes a piece of the open element's text.
    #[inline(always)]
    pub fn text(&mut self, text: &str) {
        if !self.has_text {
            let rest = text.trim_ascii_start();
            self.is_indented |= text.as_bytes()[..text.len() - rest.len()].contains(&b'\n');
            if !rest.is_empty() {
                let facts = &mut self.states[self.open].facts;
                let counter = if self.in_leaf { &mut facts.with_text } else { &mut facts.texts_after_child };
                *counter += 1;
                facts.is_indented |= self.is_indented;
                facts.joins_digits |= self.follows_digit & text.as_bytes()[0].is_ascii_digit();
                self.has_text = true;
            }
        }
        self.text_bytes += text.len();
        self.follows_digit = text.as_bytes().last().is_some_and(u8::is_ascii_digit);
        if self.keeps_text {
            let bytes_wanted = MAX_TYPED_BYTES.saturating_sub(self.text.len());
            self.text.push_str(&text[..text.ceil_char_boundary(bytes_wanted)]);
        }
    }
}

/// `xsi:nil` makes its element null, and is no value itself.
pub fn is_nil(attribute: &Name) -> bool {
    attribute.local == "nil" && attribute.uri == XSI
}
