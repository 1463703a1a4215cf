//! Finds the nodes that an Extract wants, and where they stand in a document's text.

use std::sync::Mutex;

use foldhash::HashMap;

use crate::{
    Error, Result,
    error::{nearest, quote},
    parallel::lock,
    step::ExtractPort,
    xml::{ChunkListener, CurrentTag, DOCUMENT, ElementKind, LineIndex, Listener, Tag, TextPiece},
    xpath::{Hop, Name, NameRules, NameTest},
};

/// The way from the document to some nodes of one port.
pub struct Path {
    pub port: usize,
    pub hops: Vec<Hop>,
    pub attribute: Option<NameTest>,
    /// As the step spells it.
    pub text: String,
    pub trail: Mutex<Trail>,
}

/// How far a path has been followed, on any thread.
#[derive(Default)]
pub struct Trail {
    /// Whether there was a document to follow it in.
    begun: bool,
    /// How many of its names were found, the attribute's being the last.
    found: usize,
    /// Of the names that stood in the place of the next, the one most like it.
    nearest: Option<String>,
}

impl Path {
    fn name(&self, index: usize) -> Option<&NameTest> {
        self.hops.get(index).map(|hop| &hop.name).or(self.attribute.as_ref().filter(|_| index == self.hops.len()))
    }

    /// Notes that `name` stood where the path has the name with this index, and passes on whether it `fits`.
    fn meets(&self, index: usize, name: &str, fits: bool) -> bool {
        let mut trail = lock(&self.trail);
        trail.begun = true;
        if fits && index >= trail.found {
            (trail.found, trail.nearest) = (index + 1, None);
        } else if let Some(wanted) = self.name(index).filter(|_| index == trail.found) {
            // Sorted, so that a tie does not depend on which thread was first.
            let mut names = [trail.nearest.as_deref().unwrap_or(name), name];
            names.sort_unstable();
            trail.nearest = nearest(wanted.name(), names).map(String::from);
        }
        fits
    }

    /// The warning for a path that has matched nothing.
    pub fn warning(&self) -> Option<Error> {
        let trail = lock(&self.trail);
        let wanted = quote(self.name(trail.found).filter(|_| trail.begun)?.name());
        let remedy = match &trail.nearest {
            Some(nearest) => format!("Where it has {wanted}, the nearest name in the data is {}.", quote(nearest)),
            None => format!("Where it has {wanted}, nothing is left for it in the data."),
        };
        Some(Error::new(format!("the node {} matched nothing", quote(&self.text))).remedy(remedy))
    }
}

/// A node, with offsets as the reader gives them.
pub struct Found {
    pub port: usize,
    /// An element's markup, or an attribute's value.
    pub text: String,
    pub start: u64,
    pub node: Node,
}

pub enum Node {
    /// Its start tag ends at `content`.
    Element { content: u64, end: u64, root: bool },
    /// It starts where its value does. The DTD's defaults are not written.
    Attribute { written: bool },
}

/// A kind of element.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct State {
    /// The paths that may go on below it, each with the index of its next hop.
    alive: Vec<(usize, usize)>,
    /// The ports whose node it is.
    opens: Vec<usize>,
}

#[derive(Clone, Copy)]
pub enum Action {
    Open { port: usize, root: bool },
    Close { port: usize },
    Attribute { port: usize, index: usize },
}

pub struct Finder<'a> {
    paths: &'a [Path],
    ports: &'a [ExtractPort],
    /// By context. The document's has none in `contexts`, so no element shares it.
    states: Vec<State>,
    contexts: HashMap<State, ElementKind>,
    /// For each port, the index in `found` of its last element.
    open: Vec<usize>,
    /// The nodes of the last document, in its order.
    pub found: Vec<Found>,
    pub failure: Option<Error>,
}

impl<'a> Finder<'a> {
    pub fn new(paths: &'a [Path], ports: &'a [ExtractPort]) -> Finder<'a> {
        let states = vec![State { alive: (0..paths.len()).map(|path| (path, 0)).collect(), opens: Vec::new() }];
        let open = vec![0; ports.len()];
        Finder { paths, ports, states, contexts: HashMap::default(), open, found: Vec::new(), failure: None }
    }
}

impl Listener for Finder<'_> {
    type TagAction = Action;
    type TextAction = ();

    fn plan_start(&mut self, parent: ElementKind, tag: &Tag, actions: &mut Vec<Action>) -> Result<ElementKind> {
        let (rules, mut state, mut attributes) = (NameRules::default(), State::default(), Vec::new());
        for &(index, hop) in &self.states[parent as usize].alive {
            let path = &self.paths[index];
            if path.hops[hop].any_depth {
                state.alive.push((index, hop));
            }
            match &path.attribute {
                _ if !path.meets(hop, tag.name.qualified, rules.element(&path.hops[hop].name, &tag.name)) => {}
                _ if hop + 1 < path.hops.len() => state.alive.push((index, hop + 1)),
                Some(test) => {
                    let fits = |name: &Name| path.meets(hop + 1, name.qualified, rules.attribute(test, name));
                    let matching = (0..tag.attributes.len()).filter(|&at| fits(&tag.attributes[at]));
                    attributes.extend(matching.map(|at| (at, path.port)));
                }
                None => state.opens.push(path.port),
            }
        }
        // Within a port the outermost node wins.
        state.alive.retain(|&(index, _)| !state.opens.contains(&self.paths[index].port));
        attributes.retain(|(_, port)| !state.opens.contains(port));
        settle(&mut state.alive);
        settle(&mut state.opens);
        settle(&mut attributes);
        actions.extend(state.opens.iter().map(|&port| Action::Open { port, root: parent == DOCUMENT }));
        actions.extend(attributes.into_iter().map(|(index, port)| Action::Attribute { port, index }));
        Ok(*self.contexts.entry(state).or_insert_with_key(|state| {
            self.states.push(state.clone());
            self.states.len() as ElementKind - 1
        }))
    }

    fn plan_end(&mut self, element: ElementKind, actions: &mut Vec<Action>) {
        actions.extend(self.states[element as usize].opens.iter().map(|&port| Action::Close { port }));
    }

    fn plan_text(&mut self, _: ElementKind) -> Option<()> {
        None
    }

    fn wants_blanks(&self, _: ElementKind) -> bool {
        false
    }

    fn on_tag(&mut self, action: Action, tag: &CurrentTag) {
        match action {
            _ if tag.in_entity() => {
                let error = Error::new("a node to extract stands in an entity of the DOCTYPE, and cannot be cut out");
                self.failure = Some(error.remedy("Read its values with a Parse instead."));
            }
            Action::Open { port, root } => {
                self.open[port] = self.found.len();
                let node = Node::Element { content: tag.at(), end: 0, root };
                self.found.push(Found { port, text: String::new(), start: tag.tag_start(), node });
            }
            Action::Close { port } => {
                if let Found { text, start, node: Node::Element { end, .. }, .. } = &mut self.found[self.open[port]] {
                    *text = tag.fragment(tag.text_from(*start), self.ports[port].keep_namespace);
                    *end = tag.at();
                }
            }
            Action::Attribute { port, index } => {
                let value = tag.attribute(index);
                let node = Node::Attribute { written: (tag.tag_start() + 1..tag.at() - 1).contains(&value.at) };
                self.found.push(Found { port, text: value.text().into(), start: value.at, node });
            }
        }
    }

    fn on_text(&mut self, (): (), _: TextPiece) {}
}

impl ChunkListener for Finder<'_> {
    type Chunk = ();

    fn begin(&mut self, _: usize, _: &[ElementKind]) {
        self.found.clear();
        self.failure = None;
    }

    fn end(&mut self, outcome: Result<u64>, _: &mut LineIndex) {
        self.failure = outcome.err().or(self.failure.take());
    }

    fn take(&mut self, _: &mut LineIndex) {}

    fn may_cut_before(&self, _: ElementKind) -> bool {
        false
    }
}

fn settle<T: Ord>(items: &mut Vec<T>) {
    items.sort_unstable();
    items.dedup();
}
