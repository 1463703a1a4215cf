//! The listener that finds the nodes which an Extract wants, and where they stand in a document's text.

use foldhash::HashMap;

use super::Extract;
use crate::{
    Error, Result,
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
    Open { port: usize, is_root: bool },
    Close { port: usize },
    Attribute { port: usize, index: usize },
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
    /// For each port, the index in `found` of its last element.
    last_opened: Vec<usize>,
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
            last_opened: vec![0; extract.ports.len()],
            found: Vec::new(),
            failure: None,
        }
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

        // A port that takes this element gets all that is in it with it, and not a second time.
        pending.retain(|path| !ports.contains(&all_paths[path.goal].port));
        for (index, port) in self.wanted_attributes(&arrived, tag) {
            if !ports.contains(&port) {
                actions.push(NodeAction::Attribute { port, index });
            }
        }
        Ok(self.kind_for(pending, ports))
    }

    fn plan_end(&mut self, element: ElementKind, actions: &mut Vec<NodeAction>) {
        actions.extend(self.plans[element as usize].ports.iter().map(|&port| NodeAction::Close { port }));
    }

    fn plan_text(&mut self, _: ElementKind) -> Option<()> {
        None
    }

    fn wants_blanks(&self, _: ElementKind) -> bool {
        false
    }

    fn on_tag(&mut self, action: NodeAction, tag: &CurrentTag) {
        if tag.in_entity() {
            let error = Error::new("a node to extract stands in an entity of the DOCTYPE, and cannot be cut out");
            self.failure = Some(error.remedy("Read its values with a Parse instead."));
            return;
        }
        match action {
            NodeAction::Open { port, is_root } => {
                self.last_opened[port] = self.found.len();
                let extent = Extent::Element { start_tag_end: tag.at(), end: 0, is_root };
                self.found.push(FoundNode { port, text: String::new(), start: tag.tag_start(), extent });
            }
            NodeAction::Close { port } => {
                let node = &mut self.found[self.last_opened[port]];
                if let Extent::Element { end, .. } = &mut node.extent {
                    *end = tag.at();
                    node.text = tag.fragment(tag.text_from(node.start), self.extract.ports[port].keep_namespace);
                }
            }
            NodeAction::Attribute { port, index } => {
                let value = tag.attribute(index);
                let inside_tag = tag.tag_start() + 1..tag.at() - 1;
                let extent = Extent::Attribute { is_written: inside_tag.contains(&value.at) };
                self.found.push(FoundNode { port, text: value.text().into(), start: value.at, extent });
            }
        }
    }

    fn on_text(&mut self, (): (), _: TextPiece) {}
}

impl ChunkListener for NodeFinder<'_> {
    type Chunk = ();

    fn begin(&mut self, _: usize, _: &[ElementKind]) {
        self.found.clear();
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
