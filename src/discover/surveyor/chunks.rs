//! Hands a surveyor's facts over in chunks, with what the tally needs to join them.
//!
//! A large document is *cut* between siblings, so that several threads can read it. A surveyor that takes it up
//! at a cut starts a new *series* of chunks, which builds on nothing that it has read before.

use std::mem;

use super::{PathState, Surveyor};
use crate::{
    Result,
    discover::{
        facts::{Facts, MAX_UNCUT_SIBLINGS, NO_SIBLING, SIBLING_IN_EARLIER_CHUNK},
        paths::DOCUMENT,
        tally::{SiblingCount, SurveyChunk},
    },
    error::Kind,
    xml::{ChunkListener, ElementKind, LineIndex},
};

impl Surveyor<'_> {
    /// Forgets all that was read. What follows a cut may be thrown away, so no other chunk may build on it.
    fn start_series(&mut self) {
        for path in self.paths_in_series.drain(..).chain([DOCUMENT]) {
            self.states[path].forget();
        }
        self.paths_in_chunk.clear();
        self.chunk = SurveyChunk { series: self.tally.lock().next_series(), ..SurveyChunk::default() };
    }

    /// Ends an element that was open when the chunk began.
    #[cold]
    pub(super) fn end_inherited(&mut self) {
        let counts = self.child_counts(self.inherited);
        self.chunk.continued.extend(counts);
        self.inherited = self.states[self.inherited].parent;
    }

    /// How often each child element has stood in an open element during this chunk.
    fn child_counts(&self, parent: usize) -> Vec<SiblingCount> {
        let PathState { serial, children, .. } = &self.states[parent];
        let mut counts = Vec::new();
        for &path in children {
            let child = &self.states[path];
            if child.parent_serial == *serial && child.count_in_parent > 0 {
                counts.push(SiblingCount { path, count: child.count_in_parent });
            }
        }
        counts
    }
}

impl ChunkListener for Surveyor<'_> {
    type Chunk = SurveyChunk;

    fn begin(&mut self, document: usize, open: &[ElementKind]) {
        self.is_in_first = document == 0;
        let is_at_cut = !open.is_empty();
        if self.began_at_cut || is_at_cut {
            self.start_series();
            self.began_at_cut = is_at_cut;
        }
        self.states[DOCUMENT].serial += 1;
        let mut innermost = DOCUMENT;
        for &element in open {
            innermost = element as usize;
            self.add_to_chunk(innermost);
            // It is the series' first element of its path, and its values before the cut are not known.
            self.states[innermost].serial = 1;
            self.states[innermost].may_be_pair = false;
            let PathState { parent, bit, .. } = self.states[innermost];
            self.states[parent].last_child = bit;
        }
        self.states[innermost].last_child = if is_at_cut { SIBLING_IN_EARLIER_CHUNK } else { NO_SIBLING };
        self.resume_in(innermost);
        self.inherited = innermost;
        // No cut is made among the rows that are skipped, so all rows after one count.
        self.rows = if is_at_cut { u64::MAX } else { 0 };
        self.finds_types = self.options.types;
        self.is_out_of_paths = false;
    }

    fn end(&mut self, outcome: Result<u64>, _: &mut LineIndex) {
        while self.inherited != DOCUMENT {
            self.end_inherited();
        }
        // The text that a damaged file ends in must not look like text before a child.
        if self.in_leaf && self.has_text {
            self.states[self.open].facts.with_only_text += 1;
        }
        self.open = DOCUMENT;
        let Err(error) = outcome else { return };
        if error.kind == Kind::Fault && !self.is_out_of_paths {
            self.chunk.damage.push(error);
        } else {
            self.chunk.fatal.get_or_insert(error);
        }
    }

    fn take(&mut self, _: &mut LineIndex) -> SurveyChunk {
        let next = SurveyChunk { series: self.chunk.series, ..SurveyChunk::default() };
        let mut chunk = mem::replace(&mut self.chunk, next);
        for path in self.paths_in_chunk.drain(..) {
            let state = &mut self.states[path];
            state.is_in_chunk = false;
            chunk.facts.push((path, Facts { keys: state.keys.take(), ..state.facts.take() }));
        }
        chunk.last_child = mem::replace(&mut self.states[self.open].last_child, SIBLING_IN_EARLIER_CHUNK);
        chunk.inherited = self.lineage(self.inherited);
        chunk.continued.extend(chunk.inherited.iter().flat_map(|&path| self.child_counts(path)));
        // The open elements go on in the next chunk, which counts their children anew.
        for path in self.lineage(self.open) {
            for child in self.child_counts(path) {
                self.states[child.path].count_in_parent = 0;
                chunk.running.push(child);
            }
            self.add_to_chunk(path);
            // An element that may be a pair has its values counted when it ends.
            if self.states[path].may_be_pair {
                for child in self.states[path].children.clone() {
                    self.add_to_chunk(child);
                }
            }
        }
        self.inherited = self.open;
        chunk
    }

    fn may_cut_before(&self, element: ElementKind) -> bool {
        let is_skipping = self.options.skip > 0 && self.rows <= self.options.skip;
        !is_skipping && self.tally.lock().facts(element as usize).max_per_parent > MAX_UNCUT_SIBLINGS
    }
}
