//! Adds up the chunks of a survey, so that the sum is the same wherever the input was cut.
//!
//! Most facts simply add. The hard ones are those about siblings, since a chunk may end inside their parent:
//!
//! ```text
//! <g><x/><x/> | <x/></g><g><x/> | </g>
//! ```
//!
//! The first two chunks both count the first `g` as a parent of `x`, and neither sees that it has three. So the
//! first reports two `x` as `running`, the second reports one as `continued`, and the tally joins them.

use std::sync::{Mutex, MutexGuard};

use foldhash::HashMap;

use super::{
    DiscoveryOptions,
    facts::{Facts, NO_SIBLING, SIBLING_IN_EARLIER_CHUNK, SiblingSet},
    paths::{PathInfo, PathList},
    resurvey::Variant,
};
use crate::{Error, Result, parallel::lock, xpath::Name};

/// What a surveyor has learnt since its last chunk.
#[derive(Default)]
pub struct SurveyChunk {
    /// The chunks of one series come from one surveyor, which forgot nothing between them.
    pub series: u64,
    /// By path, in the order in which they were met.
    pub facts: Vec<(usize, Facts)>,
    pub followers: Vec<Follower>,
    /// The children of the elements that were open when the chunk began.
    pub continued: Vec<SiblingCount>,
    /// Those of these elements that are still open.
    pub inherited: Vec<usize>,
    /// The children of the elements that are open at its end.
    pub running: Vec<SiblingCount>,
    /// The last child so far of the innermost of those elements.
    pub last_child: SiblingSet,
    pub damage: Vec<Error>,
    /// An error that ends the whole survey, and not only one file.
    pub fatal: Option<Error>,
}

/// The sibling that came next after the first node of a path in a series.
pub struct Follower {
    pub path: usize,
    pub next: usize,
}

/// How often a path has stood in one element during one chunk.
pub struct SiblingCount {
    pub path: usize,
    pub count: u64,
}

/// The tally, which all the threads of a survey consult.
pub struct SharedTally(Mutex<Tally>);

impl SharedTally {
    pub fn new(options: &DiscoveryOptions) -> SharedTally {
        SharedTally(Mutex::new(Tally {
            paths: PathList::new(options),
            totals: vec![PathTotals::default()],
            order_met: Vec::new(),
            running: HashMap::default(),
            last_child: NO_SIBLING,
            last_series: 0,
        }))
    }

    pub fn lock(&self) -> MutexGuard<'_, Tally> {
        lock(&self.0)
    }
}

/// The sum of the chunks so far, by path.
pub struct Tally {
    paths: PathList,
    totals: Vec<PathTotals>,
    /// The paths in the order in which they first stand in the input.
    order_met: Vec<usize>,
    /// How often each path has stood in an element that is still open.
    running: HashMap<usize, u64>,
    /// See [`SurveyChunk::last_child`].
    last_child: SiblingSet,
    last_series: u64,
}

#[derive(Default)]
struct PathTotals {
    facts: Facts,
    /// `None` for a path that only a discarded chunk, or one still to come, has met.
    first_met: Option<FirstMet>,
    /// The sibling that came next after its first node.
    follower: Option<usize>,
}

#[derive(Clone, Copy)]
struct FirstMet {
    /// The path's index in `order_met`.
    rank: usize,
    series: u64,
}

impl Tally {
    /// See [`PathList::number`].
    pub fn path_number(&mut self, parent: usize, name: &Name, is_attribute: bool, variant: &Variant) -> Result<usize> {
        let number = self.paths.number(parent, name, is_attribute, variant)?;
        self.totals.resize_with(self.paths.list.len(), PathTotals::default);
        Ok(number)
    }

    pub fn path_list(&mut self) -> &mut PathList {
        &mut self.paths
    }

    pub fn next_series(&mut self) -> u64 {
        self.last_series += 1;
        self.last_series
    }

    pub fn add(&mut self, chunk: &SurveyChunk) {
        for (path, facts) in &chunk.facts {
            self.add_facts(*path, facts, chunk.series);
        }
        for &Follower { path, next } in &chunk.followers {
            // A later series meets the path as new too, but not at its first node in the input.
            let totals = &mut self.totals[path];
            if totals.first_met.is_some_and(|first| first.series == chunk.series) {
                totals.follower = Some(next);
            }
        }
        self.join_siblings(chunk);
        if chunk.last_child != SIBLING_IN_EARLIER_CHUNK {
            self.last_child = chunk.last_child;
        }
    }

    fn add_facts(&mut self, path: usize, facts: &Facts, series: u64) {
        let info = &mut self.paths.list[path];
        let totals = &mut self.totals[path];
        totals.facts.add(facts);
        if facts.preceded_by & SIBLING_IN_EARLIER_CHUNK != 0 {
            totals.facts.preceded_by = totals.facts.preceded_by & !SIBLING_IN_EARLIER_CHUNK | self.last_child;
        }
        // Text follows a child element in more than half of the elements that have one.
        info.is_prose |=
            totals.facts.with_children > 0 && 2 * totals.facts.texts_after_child > totals.facts.with_children;
        if info.is_attribute {
            // An element has each attribute once, so the surveyor does not count these.
            totals.facts.parents = totals.facts.count;
            totals.facts.max_per_parent = 1;
        }
        if totals.first_met.is_none() && facts.count > 0 {
            totals.first_met = Some(FirstMet { rank: self.order_met.len(), series });
            self.order_met.push(path);
        }
    }

    /// Corrects the facts of the siblings whose parent spans several chunks.
    fn join_siblings(&mut self, chunk: &SurveyChunk) {
        for &SiblingCount { path, count } in &chunk.continued {
            if let Some(before) = self.running.get(&path) {
                let facts = &mut self.totals[path].facts;
                facts.max_per_parent = facts.max_per_parent.max(before + count);
                // Two chunks have counted the same parent.
                facts.parents -= 1;
            }
        }
        self.running.retain(|&path, _| chunk.inherited.contains(&self.paths.list[path].parent));
        for &SiblingCount { path, count } in &chunk.running {
            *self.running.entry(path).or_default() += count;
        }
    }

    pub fn paths(&self) -> &[PathInfo] {
        &self.paths.list
    }

    pub fn facts(&self, path: usize) -> &Facts {
        &self.totals[path].facts
    }

    /// The children of each path: attributes and then elements, in document order.
    pub fn children(&self) -> Vec<Vec<usize>> {
        let paths = self.paths();
        let anchors = self.anchors();
        let mut children = vec![Vec::new(); paths.len()];
        for &path in &self.order_met {
            let siblings: &mut Vec<usize> = &mut children[paths[path].parent];
            let at = anchors[path].and_then(|anchor| siblings.iter().rposition(|&sibling| sibling == anchor));
            siblings.insert(at.unwrap_or(siblings.len()), path);
        }
        for siblings in &mut children {
            siblings.sort_by_key(|&path| !paths[path].is_attribute);
        }
        children
    }

    /// For each path that turned up late, the older sibling that it goes before.
    ///
    /// If one row has `a d` and the next `a b c d`, then `c` goes before `d`, which followed it. And so does
    /// `b`, by way of `c`. A follower that repeats says nothing, as the second `a` of `a b a` shows.
    fn anchors(&self) -> Vec<Option<usize>> {
        let paths = self.paths();
        let rank = |path: usize| self.totals[path].first_met.map_or(usize::MAX, |first| first.rank);
        let mut anchors = vec![None; paths.len()];
        for &path in self.order_met.iter().rev() {
            let Some(follower) = self.totals[path].follower else { continue };
            if self.facts(follower).max_per_parent != 1 || paths[follower].is_attribute != paths[path].is_attribute {
                continue;
            }
            let is_older = |&sibling: &usize| rank(sibling) < rank(path);
            anchors[path] = if is_older(&follower) { Some(follower) } else { anchors[follower].filter(is_older) };
        }
        anchors
    }
}
