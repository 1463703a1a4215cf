//! A path in a port's `nodes` that is followed as a document streams by, and the warning for one that has matched nothing.

use std::sync::Mutex;

use crate::{
    Error,
    error::{nearest, quote},
    parallel::lock,
    xpath::{Axis, AxisStep, Expr, Hop, Location, NameTest, NodeTest, Path},
};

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
    /// There is one for a plain path without predicates.
    pub fn of(text: &str, nodes: &Expr, port: usize) -> Option<NodePath> {
        let Expr::Path(Path { origin, steps }) = nodes else { return None };
        let (attribute, steps) = match steps.split_last()? {
            (AxisStep { axis: Axis::Attribute, test: NodeTest::Name(name), predicates }, before)
                if predicates.is_empty() =>
            {
                (Some(name.clone()), before)
            }
            _ => (None, &steps[..]),
        };
        let Location { hops } = Location::of(&Expr::Path(Path { origin: origin.clone(), steps: steps.into() }))?;
        let has_predicates = hops.iter().any(|hop| !hop.predicates.is_empty());
        (!has_predicates).then(|| NodePath { port, hops, attribute, text: text.into(), reach: Mutex::default() })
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
            reach.nearest = nearer_name(wanted.name(), reach.nearest.as_deref(), name);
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
        let wanted = self.name(reach.names_found)?.name();
        Some(matched_nothing(&self.text).remedy(nearest_name_hint(wanted, reach.nearest.as_deref())))
    }
}

/// Of the nearest name so far and another, the one that is more like `wanted`.
pub fn nearer_name(wanted: &str, so_far: Option<&str>, name: &str) -> Option<String> {
    // They are sorted, so that a tie does not depend on which thread was first.
    let mut names = [so_far.unwrap_or(name), name];
    names.sort_unstable();
    nearest(wanted, names).map(String::from)
}

pub fn matched_nothing(path: &str) -> Error {
    Error::new(format!("the node {} matched nothing", quote(path)))
}

pub fn nearest_name_hint(wanted: &str, nearest: Option<&str>) -> String {
    let wanted = quote(wanted);
    match nearest {
        Some(nearest) => format!("Where it has {wanted}, the nearest name in the data is {}.", quote(nearest)),
        None => format!("Where it has {wanted}, nothing is left for it in the data."),
    }
}
