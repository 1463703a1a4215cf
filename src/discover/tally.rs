//! Adds up the parts of a survey, so that the sum is the same wherever the input was cut.

use std::sync::{Mutex, MutexGuard};

use foldhash::HashMap;

use super::{
    Options,
    facts::Facts,
    paths::{Path, Paths},
};
use crate::{Error, Result, parallel::lock, xpath::Name};

/// What a surveyor has learnt since its last part.
#[derive(Default)]
pub struct Part {
    /// Parts of one stint come from one surveyor, which forgot nothing between them.
    pub stint: u64,
    /// By path, in the order in which they were met.
    pub facts: Vec<(usize, Facts)>,
    /// The sibling that followed the stint's first node of a path.
    pub followers: Vec<(usize, usize)>,
    /// How often each path has stood in an element that was open when the part began.
    pub continued: Vec<(usize, u64)>,
    /// Those of these elements that are still open.
    pub inherited: Vec<usize>,
    /// How often each path has stood in an element that is open now.
    pub running: Vec<(usize, u64)>,
    pub damage: Vec<Error>,
}

/// The tally, which all the threads of a survey consult.
pub struct Shared(Mutex<Tally>);

impl Shared {
    pub fn new(options: &Options) -> Shared {
        let (paths, entries) = (Paths::new(options), vec![Entry::default()]);
        Shared(Mutex::new(Tally { paths, entries, met: Vec::new(), carried: HashMap::default(), stints: 0 }))
    }

    pub fn lock(&self) -> MutexGuard<'_, Tally> {
        lock(&self.0)
    }
}

/// The sum of the parts so far, by path.
pub struct Tally {
    paths: Paths,
    entries: Vec<Entry>,
    /// The paths in the order in which they first stand in the input.
    met: Vec<usize>,
    /// How often each path has stood in an element that is still open.
    carried: HashMap<usize, u64>,
    stints: u64,
}

#[derive(Default)]
struct Entry {
    facts: Facts,
    /// Its index in `met`, and the stint that met it.
    first: Option<(usize, u64)>,
    follower: Option<usize>,
}

impl Tally {
    pub fn index(&mut self, parent: usize, name: &Name, is_attribute: bool) -> Result<usize> {
        let index = self.paths.index(parent, name, is_attribute)?;
        self.entries.resize_with(self.paths.list.len(), Entry::default);
        Ok(index)
    }

    pub fn next_stint(&mut self) -> u64 {
        self.stints += 1;
        self.stints
    }

    pub fn add(&mut self, part: &Part) {
        let paths = &mut self.paths.list;
        for (path, facts) in &part.facts {
            let entry = &mut self.entries[*path];
            entry.facts.add(facts);
            paths[*path].is_prose |= (1..entry.facts.tails * 2).contains(&entry.facts.branches);
            if paths[*path].is_attribute {
                (entry.facts.parents, entry.facts.most) = (entry.facts.count, 1);
            }
            if entry.first.is_none() && facts.count > 0 {
                entry.first = Some((self.met.len(), part.stint));
                self.met.push(*path);
            }
        }
        for &(path, follower) in &part.followers {
            let entry = &mut self.entries[path];
            if entry.first.is_some_and(|(_, stint)| stint == part.stint) {
                entry.follower = Some(follower);
            }
        }
        for (path, run) in &part.continued {
            if let Some(before) = self.carried.get(path) {
                // Two parts have counted the same parent.
                let facts = &mut self.entries[*path].facts;
                (facts.most, facts.parents) = (facts.most.max(before + run), facts.parents - 1);
            }
        }
        self.carried.retain(|&path, _| part.inherited.contains(&paths[path].parent));
        part.running.iter().for_each(|&(path, run)| *self.carried.entry(path).or_default() += run);
    }

    pub fn paths(&self) -> &[Path] {
        &self.paths.list
    }

    pub fn facts(&self, path: usize) -> &Facts {
        &self.entries[path].facts
    }

    /// The children of each path: attributes and then elements, in document order.
    pub fn children(&self) -> Vec<Vec<usize>> {
        let paths = self.paths();
        // A path that turns up late goes before the older sibling that followed it. That says
        // nothing if the sibling repeats, as the `b` of `a b a` shows.
        let mut anchors: Vec<usize> = vec![0; self.entries.len()];
        let rank = |path: usize| self.entries[path].first.map_or(usize::MAX, |first| first.0);
        for &path in self.met.iter().rev() {
            let follower = self.entries[path].follower.filter(|&follower| {
                self.entries[follower].facts.most == 1 && paths[follower].is_attribute == paths[path].is_attribute
            });
            anchors[path] = match follower {
                Some(older) if rank(older) < rank(path) => older,
                Some(newer) if rank(anchors[newer]) < rank(path) => anchors[newer],
                _ => 0,
            };
        }
        let mut children = vec![Vec::new(); paths.len()];
        for &path in &self.met {
            let siblings: &mut Vec<usize> = &mut children[paths[path].parent];
            let anchor = Some(anchors[path]).filter(|&anchor| anchor != 0);
            let at = anchor.and_then(|anchor| siblings.iter().rposition(|&sibling| sibling == anchor));
            siblings.insert(at.unwrap_or(siblings.len()), path);
        }
        children.iter_mut().for_each(|siblings| siblings.sort_by_key(|&path| !paths[path].is_attribute));
        children
    }
}
