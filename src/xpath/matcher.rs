//! Follows any number of paths down a document at once.
//!
//! Each element has a [`Matcher`], which holds what is left of the paths there. A child takes those
//! that accept its name one hop further, and a path with no hop left has arrived:
//!
//! ```text
//! element     paths pending inside it          arrived
//! (document)  shop/order   //note
//! <shop>      order        //note
//!   <order>                //note              shop/order
//!     <note>               //note              //note
//! ```
//!
//! Only names are matched here. Predicates need values, so a caller that has values tests them itself.

use foldhash::HashMap;

use super::{Hop, Name, NameRules, NameTest, local_part};

/// What is left of a path. `goal` is the caller's note of what the path is for.
#[derive(Clone, Copy)]
pub struct Pending<'p, G> {
    pub hops: &'p [Hop],
    pub goal: G,
}

impl<G> Pending<'_, G> {
    pub fn has_arrived(&self) -> bool {
        self.hops.is_empty()
    }
}

/// The paths that are pending inside one element.
pub struct Matcher<'p, G> {
    /// Each has at least one hop left.
    paths: Vec<Pending<'p, G>>,
    /// The paths by the name of their next hop.
    index: NameIndex<'p>,
    rules: &'p NameRules,
}

/// What a child element makes of its parent's paths.
pub struct Descent<'p, G> {
    /// The paths whose next hop has `//`. They go on looking inside the child, whatever its name.
    pub searching: Vec<Pending<'p, G>>,
    /// The paths that accept the child, each with the hop that it has just taken.
    pub advanced: Vec<(&'p Hop, Pending<'p, G>)>,
}

impl<'p, G: Copy> Matcher<'p, G> {
    /// Holds those of `paths` that have not arrived.
    pub fn new(mut paths: Vec<Pending<'p, G>>, rules: &'p NameRules) -> Matcher<'p, G> {
        paths.retain(|path| !path.has_arrived());
        let mut index = NameIndex::default();
        for (number, path) in paths.iter().enumerate() {
            index.add(&path.hops[0].name, rules.ignore_case, number);
        }
        Matcher { paths, index, rules }
    }

    pub fn paths(&self) -> &[Pending<'p, G>] {
        &self.paths
    }

    /// The indices in [`Matcher::paths`] of those whose next hop accepts a child of this name.
    pub fn accepting(&self, name: &Name) -> impl Iterator<Item = usize> {
        self.index.candidates(name).filter(|&number| self.rules.element(&self.paths[number].hops[0].name, name))
    }

    /// Goes down to a child, for a caller that tests predicates.
    pub fn descend(&self, name: &Name) -> Descent<'p, G> {
        let advance = |number: usize| {
            let Pending { hops, goal } = self.paths[number];
            (&hops[0], Pending { hops: &hops[1..], goal })
        };
        Descent {
            searching: self.paths.iter().filter(|path| path.hops[0].any_depth).copied().collect(),
            advanced: self.accepting(name).map(advance).collect(),
        }
    }

    /// The paths at a child, whatever their predicates say. Some may have arrived there.
    pub fn paths_at(&self, name: &Name) -> Vec<Pending<'p, G>> {
        let Descent { mut searching, advanced } = self.descend(name);
        searching.extend(advanced.into_iter().map(|(_, path)| path));
        searching
    }
}

/// Finds the few name tests that may accept a name, among the thousands that a wide table has.
#[derive(Default)]
pub struct NameIndex<'p> {
    by_local_name: HashMap<&'p str, Vec<usize>>,
    /// Those that accept more than one local name: `*`, or any test if letter case is ignored.
    others: Vec<usize>,
}

impl<'p> NameIndex<'p> {
    /// Adds a test under the caller's `number` for it.
    pub fn add(&mut self, test: &'p NameTest, ignore_case: bool, number: usize) {
        if ignore_case || *test == NameTest::Any {
            self.others.push(number);
        } else {
            self.by_local_name.entry(local_part(test.name())).or_default().push(number);
        }
    }

    /// The numbers of the tests that may accept the name. No other test does.
    pub fn candidates(&self, name: &Name) -> impl Iterator<Item = usize> + use<'_, 'p> {
        let same_local_name = self.by_local_name.get(name.local).into_iter().flatten();
        same_local_name.chain(&self.others).copied()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::xpath::Location;

    /// The paths that arrive at the last of `elements`, each of which stands inside the one before.
    fn arrived(elements: &[&str]) -> Vec<&'static str> {
        let texts = ["shop/order", "//note", "shop/*/note", "//order/note"];
        let locations = texts.map(|text| Location::parse(text).unwrap());
        let rules = NameRules::default();
        let mut paths = Vec::from_iter(locations.iter().zip(texts).map(|(it, goal)| Pending { hops: &it.hops, goal }));
        for element in elements {
            paths = Matcher::new(paths, &rules).paths_at(&Name { qualified: element, local: element, uri: "" });
        }
        let mut goals: Vec<_> = paths.iter().filter(|path| path.has_arrived()).map(|path| path.goal).collect();
        goals.sort_unstable();
        goals
    }

    #[test]
    fn a_path_arrives_at_just_the_elements_that_it_means() {
        assert_eq!(arrived(&["shop"]), [""; 0]);
        assert_eq!(arrived(&["shop", "order"]), ["shop/order"]);
        assert_eq!(arrived(&["shop", "order", "note"]), ["//note", "//order/note", "shop/*/note"]);
        assert_eq!(arrived(&["shop", "order", "note", "note"]), ["//note"]);
        assert_eq!(arrived(&["other", "x", "order", "note"]), ["//note", "//order/note"]);
    }
}
