//! Works out, once for each kind of element, what the step's positions want of it.
//!
//! A *trail* is what is left of a location or position. Each element takes the trails of its parent
//! one hop further, and one with no hop left has arrived. Texts go to *slots*.

mod action;
mod gate;
mod settle;
mod trail;

pub use action::{Action, Reading, Slot};
use foldhash::HashMap;
pub use gate::{Check, Gate};

use self::trail::{Goal, Index, Trail};
use super::{
    hints::{MIND_NAMESPACES, Sight},
    layout::Table,
};
use crate::{
    Error, Result,
    error::{Setting, quote},
    xml::{DOCUMENT, ElementKind, Tag, XSI},
    xpath::{Name, NameRules, NameTest, is_same, local_part},
};

/// So many kinds of element are told apart by name, which lets a hint show what a file has.
const NAMED: usize = 2000;

/// One kind of element.
#[derive(Default)]
pub struct Node<'p> {
    depth: u32,
    trails: Vec<Trail<'p>>,
    index: Index<'p>,
    named: HashMap<String, Vec<(String, ElementKind)>>,
    /// By the trails that they take, and then whether they are miscased.
    unnamed: HashMap<Vec<usize>, ElementKind>,
    attributes: Vec<(&'p NameTest, Slot)>,
    attribute_index: Index<'p>,
    start: Vec<Action>,
    /// The gate for the locations' predicates that its start tag decides. Rows need not wait for its end.
    early: Option<Action>,
    end: Vec<Action>,
    /// Whether rows below it take a value or a verdict from it.
    is_anchor: bool,
    /// The table of which it could be a row, although it stands in one.
    inner_row: Option<usize>,
    /// The slots that take all text inside it, and those that take the text directly in it.
    capturing: Vec<Slot>,
    pub reading: Vec<Slot>,
    /// The slots that `xsi:nil` on it makes null.
    nillable: Vec<Slot>,
    /// The table whose row it is or is in, and its path from there or from the document.
    table: Option<usize>,
    path: String,
    /// Whether something waits for the end of it or an ancestor, which no other thread would know.
    waits: bool,
    pub may_cut_before: bool,
    /// The location's hop that it would be but for its letter case, and its name.
    pub miscased: Option<(&'p NameTest, String)>,
}

pub struct Routes<'p> {
    tables: &'p [Table],
    rules: &'p NameRules,
    wants_places: bool,
    pub nodes: Vec<Node<'p>>,
    pub gates: Vec<Gate<'p>>,
    /// For each slot that belongs to an ancestor of rows: its field's own slot, and the depth.
    pub slots: Vec<Option<(Slot, u32)>>,
    pub counters: u32,
    pub sights: Vec<Sight>,
    attributes_seen: HashMap<ElementKind, Vec<String>>,
    /// How many more tags may add to `attributes_seen`.
    curiosity: usize,
    /// Room for a key of `Node::unnamed`.
    kind: Vec<usize>,
}

impl<'p> Routes<'p> {
    pub fn new(tables: &'p [Table], rules: &'p NameRules, wants_places: bool) -> Routes<'p> {
        let mut routes = Routes {
            tables,
            rules,
            wants_places,
            nodes: Vec::new(),
            gates: Vec::new(),
            slots: vec![None; tables.iter().map(|table| table.columns.len()).sum()],
            counters: 0,
            sights: Vec::new(),
            attributes_seen: HashMap::default(),
            curiosity: 5 * NAMED,
            kind: Vec::new(),
        };
        routes.settle(Node::default(), vec![Trail::new(&tables[0].location, Goal::Row(0))], None);
        routes
    }

    pub fn start(&mut self, parent: ElementKind, tag: &Tag, actions: &mut Vec<Action>) -> Result<ElementKind> {
        if parent == DOCUMENT {
            self.check_root(&tag.name)?;
            actions.extend(&self.nodes[DOCUMENT as usize].start);
        }
        let context = self.child(parent, &tag.name);
        let node = &self.nodes[context as usize];
        if let Some(table) = node.inner_row {
            return Err(self.rows_nest(table, &tag.name));
        }
        actions.extend(&node.start);
        for (name, index) in tag.attributes.iter().zip(0..) {
            if name.local == "nil" && name.uri == XSI {
                actions.extend(node.nillable.iter().map(|&slot| Action::Nil { index, slot }));
            }
            for (test, slot) in node.attribute_index.candidates(name).map(|item| node.attributes[item]) {
                if self.rules.attribute(test, name) {
                    actions.push(Action::Attribute { index, slot });
                    actions.extend(self.report(slot));
                }
            }
            if self.curiosity > 0 {
                self.curiosity -= 1;
                let seen = self.attributes_seen.entry(context).or_default();
                if seen.len() < 100 && !seen.iter().any(|seen| seen == name.qualified) {
                    seen.push(name.qualified.into());
                    self.sights.push(Sight::Node(node.table, join(&node.path, &format!("@{}", name.qualified))));
                }
            }
        }
        actions.extend(node.early);
        Ok(context)
    }

    pub fn end(&self, element: ElementKind, actions: &mut Vec<Action>) {
        let node = &self.nodes[element as usize];
        actions.extend(&node.end);
        if node.depth == 1 {
            actions.extend(&self.nodes[DOCUMENT as usize].end);
        }
    }

    pub fn reading(&self, element: ElementKind) -> Option<Reading> {
        match self.nodes[element as usize].reading[..] {
            [] => None,
            [slot] => Some(Reading::Into(slot)),
            _ => Some(Reading::AllOf(element)),
        }
    }

    fn check_root(&self, root: &Name) -> Result<()> {
        let first = &self.tables[0].location[0];
        if first.any_depth || self.rules.element(&first.name, root) {
            return Ok(());
        }
        let problem = format!(
            "the root element is <{}>, but the location starts with {}",
            root.qualified,
            quote(first.name.name())
        );
        let remedy = match local_part(first.name.name()) == root.local {
            true => format!("The root's namespace is {}. {MIND_NAMESPACES}", quote(root.uri)),
            false => format!("Start it with {}, or with `//` for any depth.", quote(root.qualified)),
        };
        Err(Error::new(problem).remedy(remedy).about(Setting::Content("location")))
    }

    fn rows_nest(&self, table: usize, inner: &Name) -> Error {
        let problem = format!(
            "<{}> stands in another possible row, and a predicate cannot choose among rows that nest",
            inner.qualified
        );
        Error::new(problem)
            .remedy("Write the location's whole path in place of `//`.")
            .about(self.tables[table].setting("location"))
    }

    fn child(&mut self, parent: ElementKind, name: &Name) -> ElementKind {
        let (rules, next) = (self.rules, self.nodes.len() as ElementKind);
        let above = &mut self.nodes[parent as usize];
        let same_uri = |(uri, _): &&(String, _)| is_same(uri, name.uri);
        if let Some((_, known)) = above.named.get(name.qualified).and_then(|all| all.iter().find(same_uri)) {
            return *known;
        }
        let accepts = |&trail: &usize| rules.element(&above.trails[trail].hops[0].name, name);
        let outside = if above.table.is_none() { &above.trails[..] } else { &[] };
        let seeking = || outside.iter().filter(|trail| matches!(trail.goal, Goal::Row(0)));
        let miscased = seeking().map(|trail| &trail.hops[0].name).find(|test| rules.is_miscased(test, name));
        self.kind.clear();
        self.kind.extend(above.index.candidates(name).filter(accepts));
        self.kind.push(usize::from(miscased.is_some()));
        if let Some(&known) = above.unnamed.get(&self.kind) {
            return known;
        }
        let remaining = seeking().map(|trail| trail.hops.len()).min();
        if (next as usize) < NAMED {
            above.named.entry(name.qualified.into()).or_default().push((name.uri.into(), next));
        } else {
            above.unnamed.insert(self.kind.clone(), next);
        }
        let taken = self.kind[..self.kind.len() - 1].to_vec();

        let above = &self.nodes[parent as usize];
        let mut node = Node {
            depth: above.depth + 1,
            capturing: above.capturing.clone(),
            table: above.table,
            path: join(&above.path, name.qualified),
            waits: above.waits,
            miscased: miscased.map(|test| (test, name.qualified.into())),
            ..Node::default()
        };
        node.start.extend(miscased.map(|_| Action::Miscased(next)));
        self.sights.push(Sight::Node(node.table, node.path.clone()));
        if let Some(remaining) = remaining {
            let advances = |trail: &Trail| matches!(trail.goal, Goal::Row(0)) && trail.hops.len() == remaining;
            if taken.iter().any(|&trail| advances(&above.trails[trail])) {
                self.sights.push(Sight::Reached { remaining: remaining - 1 });
            } else if parent != DOCUMENT {
                self.sights.push(Sight::Stray { remaining, name: name.qualified.into() });
            }
        }
        let mut trails: Vec<Trail> = above.trails.iter().filter(|trail| trail.hops[0].any_depth).copied().collect();
        let is_early = |trail: &Trail| matches!(trail.goal, Goal::Row(_)) && trail.hops[0].is_decided_by_tag();
        let (early, late): (Vec<Trail>, Vec<Trail>) =
            taken.into_iter().map(|trail| above.trails[trail]).partition(is_early);
        node.early = self.advance(&mut node, &early, &mut trails);
        let gate = self.advance(&mut node, &late, &mut trails);
        self.settle(node, trails, gate);
        next
    }

    fn new_slot(&mut self, outer: Option<(Slot, u32)>) -> Slot {
        self.slots.push(outer);
        self.slots.len() as Slot - 1
    }

    fn report(&self, slot: Slot) -> Option<Action> {
        self.slots[slot as usize].map(|_| Action::Report(slot))
    }
}

/// A path for hints. One that is too long to help is cut, so that deep nesting stays cheap.
fn join(path: &str, name: &str) -> String {
    if path.is_empty() || path.len() > 500 { name.into() } else { format!("{path}/{name}") }
}
