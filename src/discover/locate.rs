//! The nodes that locations and positions mean.

use super::{NodeId, Outline};
use crate::{
    Error, Result,
    error::{Setting, nearest, quote},
    xpath::{Hop, Leaf, Location, NameTest, Position, Start},
};

pub(super) fn same_name(a: &str, b: &str, ignore_case: bool) -> bool {
    a == b || ignore_case && a.to_lowercase() == b.to_lowercase()
}

impl Outline {
    /// The elements that a location means: at least one, and several only for `//` and `*`.
    pub fn find(&self, location: &str) -> Result<Vec<NodeId>> {
        match self.resolve(location)? {
            (_, rows) if rows.is_empty() => Err(Error::new(format!("the data has no {}", quote(location)))),
            (_, rows) => Ok(rows),
        }
    }

    /// The nodes that a position reads from `row`, whatever its predicates say.
    pub fn read_by(&self, row: NodeId, position: &str) -> Vec<NodeId> {
        Position::parse(position).map(|position| self.reach(&[row], &position)).unwrap_or_default()
    }

    /// The location with each bare name widened to all its namespaces, of which a step's bare name
    /// would leave out those that it lists.
    pub(super) fn in_every_namespace(&self, location: &str) -> String {
        let Ok(Location { hops: typed }) = Location::parse(location) else { return location.into() };
        let (mut hops, mut reached) = (typed.clone(), None::<Vec<NodeId>>);
        for hop in &mut hops {
            let options = self.options(reached.as_deref(), hop.any_depth);
            let local = NameTest::Local(hop.name.name().into());
            let namesakes = self.accepted(&options, &local);
            if namesakes.iter().any(|&node| !same_name(&self[node].name, &self[namesakes[0]].name, self.ignore_case)) {
                hop.name = local;
            }
            let found = self.accepted(&options, &hop.name);
            reached = Some(if found.is_empty() { namesakes } else { found });
        }
        if hops == typed { location.into() } else { Location { hops }.to_string() }
    }

    /// A location as it must be spelt under [`Outline::namespaces`], and its rows. An empty export
    /// has none.
    pub(super) fn resolve(&self, location: &str) -> Result<(String, Vec<NodeId>)> {
        let about = |error: Error| error.about(Setting::Content("location"));
        let typed = Location::parse(location).map_err(about)?.hops;
        let (mut hops, mut reached) = (typed.clone(), None::<Vec<NodeId>>);
        for (index, hop) in hops.iter_mut().enumerate() {
            let options = self.options(reached.as_deref(), hop.any_depth);
            if let NameTest::Named(name) = &mut hop.name {
                // Whoever typed the name could not know which namespaces would have to be listed.
                let exact = options.iter().find(|&&node| self.accepts(&NameTest::Named(name.clone()), node));
                let bare = || options.iter().find(|&&node| self.accepts(&NameTest::Local(name.clone()), node));
                if let Some(&node) = exact.or_else(bare).filter(|&&node| !self[node].name.starts_with('*'))
                    && !same_name(name, &self[node].name, self.ignore_case)
                {
                    name.clone_from(&self[node].name);
                }
            }
            let found = self.accepted(&options, &hop.name);
            if found.is_empty() {
                let is_empty_export = reached.iter().flatten().all(|&node| self.elements(node).next().is_none());
                if is_empty_export && (index > 0 || hop.any_depth && options.len() == self.roots().len()) {
                    return Ok((location.into(), Vec::new()));
                }
                return Err(about(self.missing(location, &hop.name, &options)));
            }
            reached = Some(found);
        }
        let rows = self.outermost(reached.unwrap_or_default());
        Ok((if hops == typed { location.trim().into() } else { Location { hops }.to_string() }, rows))
    }

    fn missing(&self, location: &str, test: &NameTest, options: &[NodeId]) -> Error {
        let (NameTest::Named(wanted) | NameTest::Qualified(wanted) | NameTest::Local(wanted)) = test else {
            return Error::new(format!("the location {} matches nothing", quote(location)));
        };
        let anywhere = self.ids().find(|&node| !self[node].is_attribute() && self[node].local == *wanted);
        let near = nearest(wanted, options.iter().map(|&node| self[node].name.as_str()));
        let near = options.iter().copied().find(|&node| Some(self[node].name.as_str()) == near);
        let error =
            Error::new(format!("the location {} matches nothing: no {} is there", quote(location), quote(wanted)));
        match anywhere.or(near) {
            Some(node) => error.remedy(format!("The data has {}.", quote(&self.location(node)))),
            None => error,
        }
    }

    /// Leaves out the nodes that are inside others.
    pub(super) fn outermost(&self, mut nodes: Vec<NodeId>) -> Vec<NodeId> {
        let mut sorted = nodes.clone();
        sorted.sort();
        nodes.retain(|&node| !self.lineage(node).skip(1).any(|above| sorted.binary_search(&above).is_ok()));
        nodes
    }

    pub(super) fn reach(&self, rows: &[NodeId], position: &Position) -> Vec<NodeId> {
        let start = match position.start {
            Start::Up(levels) => Some(rows.iter().filter_map(|&row| self.lineage(row).nth(levels)).collect()),
            Start::Document => None,
        };
        let elements = self.descend(start, &position.hops);
        match &position.leaf {
            Leaf::Attribute(test) => {
                let children = elements.iter().flat_map(|&element| &self[element].children).copied();
                children.filter(|&child| self[child].is_attribute() && self.accepts(test, child)).collect()
            }
            _ => elements,
        }
    }

    /// Follows hops from some elements, or from the document.
    pub(super) fn descend(&self, start: Option<Vec<NodeId>>, hops: &[Hop]) -> Vec<NodeId> {
        let next = |from: Option<Vec<NodeId>>, hop: &Hop| {
            Some(self.accepted(&self.options(from.as_deref(), hop.any_depth), &hop.name))
        };
        hops.iter().fold(start, next).unwrap_or_default()
    }

    /// The elements that a hop can lead to.
    fn options(&self, from: Option<&[NodeId]>, deep: bool) -> Vec<NodeId> {
        let children = match from {
            Some(parents) => parents.iter().flat_map(|&parent| self.elements(parent)).collect(),
            None => self.roots().to_vec(),
        };
        let mut options = if deep { self.walk(&self.outermost(children), |_| true) } else { children };
        options.retain(|&node| !self[node].is_attribute());
        options
    }

    fn accepted(&self, options: &[NodeId], test: &NameTest) -> Vec<NodeId> {
        options.iter().copied().filter(|&node| self.accepts(test, node)).collect()
    }

    fn accepts(&self, test: &NameTest, node: NodeId) -> bool {
        let node = &self[node];
        let is = |a: &str, b: &str| same_name(a, b, self.ignore_case && !node.is_attribute());
        let is_spelt = |name: &str| {
            let (prefix, local) = name.split_once(':').unwrap_or(("", name));
            prefix == node.prefix && is(local, &node.local)
        };
        match test {
            NameTest::Any => true,
            NameTest::Local(name) => is(name, &node.local),
            NameTest::Qualified(name) => is_spelt(name),
            NameTest::Named(name) => match name.split_once(':') {
                None => is(name, node.name.trim_start_matches('@')),
                Some((prefix, local)) => match self.namespaces().get(prefix) {
                    Some(uri) => *uri == node.uri && is(local, &node.local),
                    None => is_spelt(name),
                },
            },
        }
    }
}
