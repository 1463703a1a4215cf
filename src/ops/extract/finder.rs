//! The listener that finds the nodes which an Extract wants, and where they stand in a document's text.

use std::collections::VecDeque;

use foldhash::HashMap;

use super::{Extract, picker::Pick};
use crate::{
    Error, Result,
    value::Matches,
    xml::{ChunkListener, CurrentTag, DOCUMENT, ElementKind, LineIndex, Listener, Tag, TextPiece},
    xpath::{Matcher, Pending},
};

/// A node. Its offsets are as the reader gives them.
pub struct FoundNode {
    pub port: usize,
    /// An element's markup, or an attribute's value.
    pub text: String,
    /// Where the start tag or the value starts.
    pub start: u64,
    pub extent: Extent,
}

pub enum Extent {
    Element {
        start_tag_end: u64,
        end: u64,
        is_root: bool,
    },
    /// A default from the DTD is not written in the tag.
    Attribute {
        is_written: bool,
    },
}

#[derive(Clone, Copy)]
pub enum NodeAction {
    Open {
        port: usize,
        is_root: bool,
    },
    Close,
    Attribute {
        port: usize,
        index: usize,
    },
    /// Does what the picks for this element call for. If there may be picks, every element has these two.
    OpenPicked {
        is_root: bool,
    },
    ClosePicked,
}

/// A pending path. Its goal is its index among the Extract's paths.
type PendingNode<'a> = Pending<'a, usize>;

/// What to do in one kind of element.
struct NodePlan<'a> {
    matcher: Matcher<'a, usize>,
    /// The ports whose node it is.
    ports: Vec<usize>,
}

/// Elements for which these are equal are of one kind, however deep they stand.
#[derive(PartialEq, Eq, Hash)]
struct PlanKey {
    paths: Vec<(usize, usize)>,
    ports: Vec<usize>,
}

pub struct NodeFinder<'a> {
    extract: &'a Extract,
    /// By [`ElementKind`]. The document's is not in `kinds`, so no element shares it.
    plans: Vec<NodePlan<'a>>,
    kinds: HashMap<PlanKey, ElementKind>,
    /// The indices in `found` of the elements that have not ended.
    open: Vec<usize>,
    /// Those that have not been reached.
    picks: VecDeque<Pick>,
    /// How many start tags have come, if there may be picks.
    element_count: u64,
    /// For each open element, how many ports have picked it.
    times_picked: Vec<usize>,
    /// The length of all fragments in `found`.
    fragment_bytes: usize,
    /// The nodes of the last document, in its order.
    pub found: Vec<FoundNode>,
    pub failure: Option<Error>,
}

impl<'a> NodeFinder<'a> {
    pub fn new(extract: &'a Extract) -> NodeFinder<'a> {
        let paths = extract.paths.iter().enumerate().map(|(goal, path)| Pending { hops: &path.hops, goal });
        let document = NodePlan { matcher: Matcher::new(paths.collect(), &extract.rules), ports: Vec::new() };
        NodeFinder {
            extract,
            plans: vec![document],
            kinds: HashMap::default(),
            open: Vec::new(),
            picks: VecDeque::new(),
            element_count: 0,
            times_picked: Vec::new(),
            fragment_bytes: 0,
            found: Vec::new(),
            failure: None,
        }
    }

    /// Takes the picks in the next document.
    pub fn expect(&mut self, picks: Vec<Pick>) {
        self.picks = picks.into();
    }

    /// The paths at a child of `parent`. How far each has come is noted for its warning.
    fn paths_at(&self, parent: ElementKind, tag: &Tag) -> Vec<PendingNode<'a>> {
        let matcher = &self.plans[parent as usize].matcher;
        for path in matcher.paths() {
            self.extract.paths[path.goal].note_candidate(self.hops_taken(path), tag.name.qualified);
        }
        let paths = matcher.paths_at(&tag.name);
        for path in &paths {
            if let Some(last_hop) = self.hops_taken(path).checked_sub(1) {
                self.extract.paths[path.goal].note_found(last_hop);
            }
        }
        paths
    }

    fn hops_taken(&self, path: &PendingNode) -> usize {
        self.extract.paths[path.goal].hops.len() - path.hops.len()
    }

    /// The attributes that the paths which have arrived at this tag want, each as its index and its port.
    fn wanted_attributes(&self, arrived: &[PendingNode], tag: &Tag) -> Vec<(usize, usize)> {
        let mut wanted = Vec::new();
        for path in arrived.iter().map(|path| &self.extract.paths[path.goal]) {
            let Some(test) = &path.attribute else { continue };
            for (index, name) in tag.attributes.iter().enumerate() {
                path.note_candidate(path.hops.len(), name.qualified);
                if self.extract.rules.attribute(test, name) {
                    path.note_found(path.hops.len());
                    wanted.push((index, path.port));
                }
            }
        }
        sorted_set(wanted)
    }

    fn kind_for(&mut self, pending: Vec<PendingNode<'a>>, ports: Vec<usize>) -> ElementKind {
        let paths = sorted_set(pending.iter().map(|path| (path.goal, path.hops.len())).collect());
        *self.kinds.entry(PlanKey { paths, ports: ports.clone() }).or_insert_with(|| {
            self.plans.push(NodePlan { matcher: Matcher::new(pending, &self.extract.rules), ports });
            self.plans.len() as ElementKind - 1
        })
    }

    fn add(&mut self, node: FoundNode, tag: &CurrentTag) {
        if tag.in_entity() {
            let error = Error::new("a node to extract stands in an entity of the DOCTYPE, and cannot be cut out");
            self.failure = Some(error.remedy("Read its values with a Parse instead."));
        }
        self.found.push(node);
    }

    fn open_element(&mut self, port: usize, is_root: bool, tag: &CurrentTag) {
        self.open.push(self.found.len());
        let extent = Extent::Element { start_tag_end: tag.at(), end: 0, is_root };
        self.add(FoundNode { port, text: String::new(), start: tag.tag_start(), extent }, tag);
    }

    fn close_element(&mut self, tag: &CurrentTag) {
        let Some(index) = self.open.pop().filter(|_| self.failure.is_none()) else { return };
        let node = &mut self.found[index];
        if let Extent::Element { end, .. } = &mut node.extent {
            *end = tag.at();
            node.text = tag.fragment(tag.text_from(node.start), self.extract.ports[node.port].keep_namespace);
            self.fragment_bytes += node.text.len();
        }
        // An element is copied once for each one around it that is taken too.
        if self.fragment_bytes > Matches::CAPACITY {
            let error = Error::new("the nodes to extract take more than the limit of 1 GiB");
            self.failure = Some(error.remedy("Set `outermost: true` for a port whose nodes nest."));
        }
    }

    fn add_attribute(&mut self, port: usize, index: usize, tag: &CurrentTag) {
        let value = tag.attribute(index);
        let inside_tag = tag.tag_start() + 1..tag.at() - 1;
        let extent = Extent::Attribute { is_written: inside_tag.contains(&value.at) };
        self.add(FoundNode { port, text: value.text().into(), start: value.at, extent }, tag);
    }

    fn open_picked(&mut self, is_root: bool, tag: &CurrentTag) {
        let open_before = self.open.len();
        while let Some(&Pick { address, port }) = self.picks.front()
            && address.element == self.element_count
        {
            self.picks.pop_front();
            match address.attribute {
                Some(index) => self.add_attribute(port, index, tag),
                None => self.open_element(port, is_root, tag),
            }
        }
        self.times_picked.push(self.open.len() - open_before);
        self.element_count += 1;
    }
}

impl Listener for NodeFinder<'_> {
    type TagAction = NodeAction;
    type TextAction = ();

    fn plan_start(&mut self, parent: ElementKind, tag: &Tag, actions: &mut Vec<NodeAction>) -> Result<ElementKind> {
        let all_paths = &self.extract.paths;
        let (arrived, mut pending): (Vec<_>, Vec<_>) =
            self.paths_at(parent, tag).into_iter().partition(Pending::has_arrived);
        let to_element = arrived.iter().map(|path| &all_paths[path.goal]).filter(|path| path.attribute.is_none());
        let ports = sorted_set(to_element.map(|path| path.port).collect());
        actions.extend(ports.iter().map(|&port| NodeAction::Open { port, is_root: parent == DOCUMENT }));

        // Under `outermost`, a port that takes this element gets all that is in it with it, and not a second time.
        let is_done = |port: usize| self.extract.ports[port].outermost && ports.contains(&port);
        pending.retain(|path| !is_done(all_paths[path.goal].port));
        for (index, port) in self.wanted_attributes(&arrived, tag) {
            if !is_done(port) {
                actions.push(NodeAction::Attribute { port, index });
            }
        }
        if !self.extract.tree_paths.is_empty() {
            actions.push(NodeAction::OpenPicked { is_root: parent == DOCUMENT });
        }
        for path in &self.extract.tree_paths {
            path.note_tag(tag);
        }
        Ok(self.kind_for(pending, ports))
    }

    fn plan_end(&mut self, element: ElementKind, actions: &mut Vec<NodeAction>) {
        actions.extend(self.plans[element as usize].ports.iter().map(|_| NodeAction::Close));
        if !self.extract.tree_paths.is_empty() {
            actions.push(NodeAction::ClosePicked);
        }
    }

    fn plan_text(&mut self, _: ElementKind) -> Option<()> {
        None
    }

    fn wants_blanks(&self, _: ElementKind) -> bool {
        false
    }

    fn on_tag(&mut self, action: NodeAction, tag: &CurrentTag) {
        if self.failure.is_some() {
            return;
        }
        match action {
            NodeAction::Open { port, is_root } => self.open_element(port, is_root, tag),
            NodeAction::Close => self.close_element(tag),
            NodeAction::Attribute { port, index } => self.add_attribute(port, index, tag),
            NodeAction::OpenPicked { is_root } => self.open_picked(is_root, tag),
            NodeAction::ClosePicked => {
                for _ in 0..self.times_picked.pop().unwrap_or_default() {
                    self.close_element(tag);
                }
            }
        }
    }

    fn on_text(&mut self, (): (), _: TextPiece) {}
}

impl ChunkListener for NodeFinder<'_> {
    type Chunk = ();

    fn begin(&mut self, _: usize, _: &[ElementKind]) {
        self.found.clear();
        self.open.clear();
        self.element_count = 0;
        self.times_picked.clear();
        self.fragment_bytes = 0;
        self.failure = None;
    }

    fn end(&mut self, outcome: Result<u64>, _: &mut LineIndex) {
        if let Err(damage) = outcome {
            self.failure = Some(damage);
        }
    }

    fn take(&mut self, _: &mut LineIndex) {}

    fn may_cut_before(&self, _: ElementKind) -> bool {
        false
    }
}

fn sorted_set<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort_unstable();
    items.dedup();
    items
}
