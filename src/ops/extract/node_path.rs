//! One of the paths in a port's `nodes`, and the warning for one that has matched nothing.

use std::sync::Mutex;

use crate::{
    Error, Result,
    error::{nearest, quote},
    parallel::lock,
    xpath::{Hop, Leaf, Location, NameTest, Position, Start},
};

pub const HELP: &str = "Write a path from the root, such as `order/line`, `order/@id` or `//line`.";

/// The way from the document to some nodes of one port.
pub struct NodePath {
    /// An index into the Extract's ports.
    pub port: usize,
    pub hops: Vec<Hop>,
    pub attribute: Option<NameTest>,
    /// As the step spells it.
    text: String,
    reach: Mutex<Reach>,
}

/// How far a path has been followed, on any thread.
#[derive(Default)]
struct Reach {
    /// Whether there was a document to follow it in.
    has_begun: bool,
    /// How many of its names were found. An attribute's name counts as the last.
    names_found: usize,
    /// Of the names that stood in the place of the next, the one most like it.
    nearest: Option<String>,
}

impl NodePath {
    pub fn parse(text: &str, port: usize) -> Result<NodePath> {
        let position = match Location::parse(text) {
            Ok(Location { hops }) => Ok(Position { start: Start::Document, hops, leaf: Leaf::Element }),
            Err(_) if text.contains('@') => Position::parse(text),
            Err(error) => Err(error),
        };
        let Position { start, hops, leaf } = position.map_err(|error| error.remedy(HELP))?;
        let leads_down = !matches!(start, Start::Up(1..)) && !hops.is_empty();
        let is_plain = leads_down && hops.iter().all(|hop| hop.predicates.is_empty());
        let attribute = match leaf {
            Leaf::Element if is_plain => None,
            Leaf::Attribute(name) if is_plain => Some(name),
            _ => {
                let problem = format!("the node {} is no plain path without predicates", quote(text));
                return Err(Error::new(problem).remedy(HELP));
            }
        };
        Ok(NodePath { port, hops, attribute, text: text.into(), reach: Mutex::default() })
    }

    /// The name of the hop with this index or, after the last hop, of the attribute.
    fn name(&self, index: usize) -> Option<&NameTest> {
        if index == self.hops.len() { self.attribute.as_ref() } else { self.hops.get(index).map(|hop| &hop.name) }
    }

    /// Notes that `name` stood where the path has the name with this index, whether or not it is accepted.
    pub fn note_candidate(&self, index: usize, name: &str) {
        let mut reach = lock(&self.reach);
        reach.has_begun = true;
        if index == reach.names_found
            && let Some(wanted) = self.name(index)
        {
            // They are sorted, so that a tie does not depend on which thread was first.
            let mut names = [reach.nearest.as_deref().unwrap_or(name), name];
            names.sort_unstable();
            reach.nearest = nearest(wanted.name(), names).map(String::from);
        }
    }

    /// Notes that the name with this index has been found.
    pub fn note_found(&self, index: usize) {
        let mut reach = lock(&self.reach);
        if index >= reach.names_found {
            reach.names_found = index + 1;
            reach.nearest = None;
        }
    }

    /// The warning, if it has matched nothing.
    pub fn warning(&self) -> Option<Error> {
        let reach = lock(&self.reach);
        if !reach.has_begun {
            return None;
        }
        let wanted = quote(self.name(reach.names_found)?.name());
        let remedy = match &reach.nearest {
            Some(nearest) => format!("Where it has {wanted}, the nearest name in the data is {}.", quote(nearest)),
            None => format!("Where it has {wanted}, nothing is left for it in the data."),
        };
        Some(Error::new(format!("the node {} matched nothing", quote(&self.text))).remedy(remedy))
    }
}
