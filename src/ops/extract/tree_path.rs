//! A path in a port's `nodes` that is evaluated on a tree, and the warning for one that has matched nothing.

use std::sync::{
    Mutex,
    atomic::{AtomicBool, Ordering},
};

use super::node_path::{matched_nothing, nearer_name, nearest_name_hint};
use crate::{
    Error,
    parallel::lock,
    xml::Tag,
    xpath::{Compiler, Expr, Footprint, Part, Program, Spot, local_part},
};

pub struct TreePath {
    /// An index into the Extract's ports.
    pub port: usize,
    pub program: Program,
    /// Whether it goes along the axis `namespace`.
    pub needs_namespaces: bool,
    /// As the step spells it.
    pub text: String,
    has_matched: AtomicBool,
    search: Mutex<Search>,
}

/// What has been seen of a path's names, on any thread.
struct Search {
    /// Whether there was a document to look in.
    has_begun: bool,
    /// The names that no tag has had, each with the one most like it.
    missing: Vec<(String, Option<String>)>,
}

impl TreePath {
    pub fn new(text: &str, nodes: &Expr, port: usize, compiler: &mut Compiler) -> TreePath {
        let mut footprint = Footprint::default();
        footprint.add_location(nodes, &[Spot::ROW]);
        let missing = nodes.needed_names().into_iter().map(|name| (name.into(), None)).collect();
        TreePath {
            port,
            program: compiler.compile(nodes),
            needs_namespaces: footprint.spots.iter().any(|spot| spot.part == Part::Namespaces),
            text: text.into(),
            has_matched: AtomicBool::new(false),
            search: Mutex::new(Search { has_begun: false, missing }),
        }
    }

    /// Notes the names in a tag of the data.
    pub fn note_tag(&self, tag: &Tag) {
        let mut search = lock(&self.search);
        search.has_begun = true;
        for name in tag.attributes.iter().chain([&tag.name]) {
            search.missing.retain(|(wanted, _)| wanted != name.qualified && wanted != local_part(name.qualified));
            for (wanted, nearest) in &mut search.missing {
                *nearest = nearer_name(wanted, nearest.as_deref(), name.qualified);
            }
        }
    }

    pub fn note_match(&self) {
        self.has_matched.store(true, Ordering::Relaxed);
    }

    /// The warning, if it has matched nothing.
    pub fn warning(&self) -> Option<Error> {
        let search = lock(&self.search);
        if !search.has_begun || self.has_matched.load(Ordering::Relaxed) {
            return None;
        }
        let remedy = match search.missing.first() {
            Some((wanted, nearest)) => nearest_name_hint(wanted, nearest.as_deref()),
            None => "Check that it starts at the root, and that some node passes its predicates.".into(),
        };
        Some(matched_nothing(&self.text).remedy(remedy))
    }
}
