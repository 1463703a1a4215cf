//! Works out, once for each kind of element, what the step's positions want of it.
//!
//! A *trail* is what is left of a location or position. Each element takes the trails of its parent
//! one hop further, and one with no hop left has arrived. Texts go to *slots*. A predicate is only
//! decided when its element ends, so what is found under one waits in slots of that element's
//! *gate*, and is then moved on or dropped.

use foldhash::HashMap;

use super::{
    collect::{Action, Reading},
    hints::{MIND_NAMESPACES, Sight},
    layout::{Column, Table},
};
use crate::{
    Error, Result,
    error::{Setting, quote},
    step::{
        Type,
        position::{Hop, Leaf, NameTest, Position, Start, Test, local_part},
    },
    xml::{Context, DOCUMENT, Name, NameRules, Tag, XSI, is_same},
};

/// An index into the collector's slots. The fields of all tables come first, in order.
pub type Slot = u32;

/// So many kinds of element are told apart by name, which lets a hint show what a file has.
const NAMED: usize = 2000;

#[derive(Clone, Copy)]
struct Trail<'p> {
    hops: &'p [Hop],
    goal: Goal<'p>,
    /// The first of the counters for the next hop's `[n]`.
    counters: u32,
    /// Where the latest match of the next hop's `[last()]` waits.
    held: Option<Slot>,
}

#[derive(Clone, Copy)]
enum Goal<'p> {
    Row(usize),
    Value(Wanted<'p>, Slot),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Wanted<'p> {
    leaf: &'p Leaf,
    markup: bool,
    /// Whether its position has `//`, so that one match may lie inside another.
    nests: bool,
}

/// The predicates that one kind of element is tested by.
#[derive(Default)]
pub struct Gate<'p> {
    pub branches: Vec<Branch<'p>>,
    /// The branches whose first check was that `key` has some text, by that text, and then the others.
    pub key: Option<Slot>,
    pub by_key: HashMap<&'p str, Vec<usize>>,
    pub others: Vec<usize>,
    pub slots: Vec<Slot>,
}

#[derive(Default)]
pub struct Branch<'p> {
    pub checks: Vec<Check<'p>>,
    /// Whether a pass replaces what an earlier one moved.
    pub is_last: bool,
    pub moves: Vec<(Slot, Slot)>,
}

pub enum Check<'p> {
    Nth { counter: u32, n: u32 },
    Equals(Slot, &'p str),
    Has(Slot),
}

/// Things to find by the names that they accept.
#[derive(Default)]
struct Index<'p> {
    by_local: HashMap<&'p str, Vec<usize>>,
    others: Vec<usize>,
}

/// One kind of element.
#[derive(Default)]
pub struct Node<'p> {
    depth: u32,
    trails: Vec<Trail<'p>>,
    index: Index<'p>,
    named: HashMap<String, Vec<(String, Context)>>,
    /// By the trails that they take, and then whether they are miscased.
    unnamed: HashMap<Vec<usize>, Context>,
    attributes: Vec<(&'p NameTest, Slot)>,
    attribute_index: Index<'p>,
    start: Vec<Action>,
    end: Vec<Action>,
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
    attributes_seen: HashMap<Context, Vec<String>>,
    /// How many more tags may add to `attributes_seen`.
    curiosity: usize,
    /// Room for a key of `Node::unnamed`.
    kind: Vec<usize>,
}

impl<'p> Index<'p> {
    fn add(&mut self, test: &'p NameTest, any_case: bool, item: usize) {
        match test {
            NameTest::Named(name) | NameTest::Spelt(name) | NameTest::Local(name) if !any_case => {
                self.by_local.entry(name.rsplit(':').next().unwrap_or(name)).or_default().push(item);
            }
            _ => self.others.push(item),
        }
    }

    /// Those that may accept the name.
    fn candidates(&self, name: &Name) -> impl Iterator<Item = usize> + use<'_, 'p> {
        self.by_local.get(name.local).into_iter().flatten().chain(&self.others).copied()
    }
}

impl<'p> Trail<'p> {
    fn new(hops: &'p [Hop], goal: Goal<'p>) -> Trail<'p> {
        Trail { hops, goal, counters: 0, held: None }
    }
}

impl<'p> Wanted<'p> {
    fn new(position: &'p Position, markup: bool) -> Wanted<'p> {
        Wanted { leaf: &position.leaf, markup, nests: position.hops.iter().any(|hop| hop.deep) }
    }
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

    pub fn start(&mut self, parent: Context, tag: &Tag, actions: &mut Vec<Action>) -> Result<Context> {
        if parent == DOCUMENT {
            self.check_root(&tag.name)?;
            actions.extend(&self.nodes[DOCUMENT as usize].start);
        }
        let context = self.child(parent, &tag.name);
        let node = &self.nodes[context as usize];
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
                if seen.len() < 100 && !seen.iter().any(|seen| seen == name.spelt) {
                    seen.push(name.spelt.into());
                    self.sights.push(Sight::Node(node.table, join(&node.path, &format!("@{}", name.spelt))));
                }
            }
        }
        Ok(context)
    }

    pub fn end(&self, element: Context, actions: &mut Vec<Action>) {
        let node = &self.nodes[element as usize];
        actions.extend(&node.end);
        if node.depth == 1 {
            actions.extend(&self.nodes[DOCUMENT as usize].end);
        }
    }

    pub fn reading(&self, element: Context) -> Option<Reading> {
        match self.nodes[element as usize].reading[..] {
            [] => None,
            [slot] => Some(Reading::Into(slot)),
            _ => Some(Reading::AllOf(element)),
        }
    }

    fn check_root(&self, root: &Name) -> Result<()> {
        let first = &self.tables[0].location[0];
        if first.deep || self.rules.element(&first.name, root) {
            return Ok(());
        }
        let problem =
            format!("the root element is <{}>, but the location starts with {}", root.spelt, quote(first.name.name()));
        let remedy = match local_part(first.name.name()) == root.local {
            true => format!("The root's namespace is {}. {MIND_NAMESPACES}", quote(root.uri)),
            false => format!("Start it with {}, or with `//` for any depth.", quote(root.spelt)),
        };
        Err(Error::new(problem).remedy(remedy).about(Setting::Content("location")))
    }

    fn child(&mut self, parent: Context, name: &Name) -> Context {
        let (rules, next) = (self.rules, self.nodes.len() as Context);
        let above = &mut self.nodes[parent as usize];
        let same_uri = |(uri, _): &&(String, _)| is_same(uri, name.uri);
        if let Some((_, known)) = above.named.get(name.spelt).and_then(|all| all.iter().find(same_uri)) {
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
            above.named.entry(name.spelt.into()).or_default().push((name.uri.into(), next));
        } else {
            above.unnamed.insert(self.kind.clone(), next);
        }
        let taken = self.kind[..self.kind.len() - 1].to_vec();

        let above = &self.nodes[parent as usize];
        let mut node = Node {
            depth: above.depth + 1,
            capturing: above.capturing.clone(),
            table: above.table,
            path: join(&above.path, name.spelt),
            waits: above.waits,
            miscased: miscased.map(|test| (test, name.spelt.into())),
            ..Node::default()
        };
        node.start.extend(miscased.map(|_| Action::Miscased(next)));
        self.sights.push(Sight::Node(node.table, node.path.clone()));
        if let Some(remaining) = remaining {
            let advances = |trail: &Trail| matches!(trail.goal, Goal::Row(0)) && trail.hops.len() == remaining;
            if taken.iter().any(|&trail| advances(&above.trails[trail])) {
                self.sights.push(Sight::Reached { remaining: remaining - 1 });
            } else if parent != DOCUMENT {
                self.sights.push(Sight::Stray { remaining, name: name.spelt.into() });
            }
        }
        let mut trails: Vec<Trail> = above.trails.iter().filter(|trail| trail.hops[0].deep).copied().collect();
        let taken: Vec<Trail> = taken.into_iter().map(|trail| above.trails[trail]).collect();
        let gate = self.advance(&taken, &mut trails);
        self.settle(node, trails, gate);
        next
    }

    /// Takes trails one hop further, and gives the gate for the predicates of that hop.
    fn advance(&mut self, taken: &[Trail<'p>], trails: &mut Vec<Trail<'p>>) -> Option<Gate<'p>> {
        let (mut gate, mut branches) = (Gate::default(), HashMap::default());
        let mut channels: HashMap<(&'p [Hop], Wanted<'p>), Slot> = HashMap::default();
        for trail in taken {
            let (hop, rest) = (&trail.hops[0], &trail.hops[1..]);
            let (Goal::Value(wanted, slot), false) = (trail.goal, hop.tests.is_empty()) else {
                trails.push(Trail::new(rest, trail.goal));
                continue;
            };
            let mut channel = |hops, wanted| {
                *channels.entry((hops, wanted)).or_insert_with(|| {
                    let slot = self.new_slot(None);
                    trails.push(Trail::new(hops, Goal::Value(wanted, slot)));
                    slot
                })
            };
            let branch = *branches.entry((hop, trail.counters)).or_insert_with(|| {
                let (mut branch, mut counters) = (Branch::default(), trail.counters..);
                for test in &hop.tests {
                    match test {
                        Test::Nth(n) => {
                            branch.checks.extend(counters.next().map(|counter| Check::Nth { counter, n: *n }))
                        }
                        Test::Last => branch.is_last = true,
                        Test::Equals(key, text) => {
                            branch.checks.push(Check::Equals(channel(&key.hops, Wanted::new(key, false)), text));
                        }
                        Test::Has(key) => branch.checks.push(Check::Has(channel(&key.hops, Wanted::new(key, false)))),
                    }
                }
                let index = gate.branches.len();
                match branch.checks.first() {
                    Some(&Check::Equals(key, text)) if *gate.key.get_or_insert(key) == key => {
                        branch.checks.remove(0);
                        gate.by_key.entry(text).or_default().push(index);
                    }
                    _ => gate.others.push(index),
                }
                gate.branches.push(branch);
                index
            });
            gate.branches[branch].moves.push((channel(rest, wanted), trail.held.unwrap_or(slot)));
        }
        gate.slots = channels.into_values().collect();
        (!gate.branches.is_empty()).then_some(gate)
    }

    /// Finishes a node at which `trails` stand: those that end here get their actions.
    fn settle(&mut self, mut node: Node<'p>, mut trails: Vec<Trail<'p>>, gate: Option<Gate<'p>>) {
        let (tables, depth) = (self.tables, node.depth);
        let (mut sorts, mut last) = (Vec::new(), Vec::new());
        let is_row =
            |trail: &Trail| if let (Goal::Row(table), []) = (trail.goal, trail.hops) { Some(table) } else { None };
        for table in trails.iter().filter_map(is_row).collect::<Vec<_>>() {
            // Where rows nest, the outermost is the row.
            trails.retain(|trail| !matches!(trail.goal, Goal::Row(other) if other == table));
            for (slot, column) in self.columns(table).filter(|(_, column)| !column.is_outer()) {
                trails.push(self.set_out(column, slot, &mut sorts));
            }
            let children = tables.iter().enumerate().filter(|(_, child)| child.parent == Some(table));
            trails.extend(children.map(|(index, child)| Trail::new(&child.location, Goal::Row(index))));
            node.start.extend(self.wants_places.then_some(Action::StartRow(table as u32)));
            last.push(Action::EndRow { table: table as u32, depth });
            (node.table, node.path) = (Some(table), String::new());
            node.may_cut_before |= table == 0 && !node.waits && gate.is_none();
        }
        let outer = self.anchored(&trails, depth);
        last.extend((!outer.is_empty()).then_some(Action::Leave(depth)));
        for (own, column) in outer {
            let slot = self.new_slot(Some((own, depth)));
            trails.push(self.set_out(column, slot, &mut sorts));
        }

        let (first_counter, mut counters) = (self.counters, HashMap::default());
        let mut flushes = Vec::new();
        for mut trail in trails {
            let Some(hop) = trail.hops.first() else {
                if let Goal::Value(wanted, slot) = trail.goal {
                    self.arrive(&mut node, wanted, slot);
                }
                continue;
            };
            let count = hop.tests.iter().filter(|test| matches!(test, Test::Nth(_))).count() as u32;
            if count > 0 {
                trail.counters = *counters.entry(hop).or_insert_with(|| {
                    self.counters += count;
                    self.counters - count
                });
            }
            if let (Goal::Value(_, to), Some(Test::Last)) = (trail.goal, hop.tests.last()) {
                let from = *trail.held.insert(self.new_slot(None));
                flushes.push(Action::Move { from, to });
            }
            node.index.add(&hop.name, self.rules.ignores_case(), node.trails.len());
            node.trails.push(trail);
        }
        if self.counters > first_counter {
            node.start.push(Action::Reset { from: first_counter, to: self.counters });
        }
        node.end.extend(flushes.into_iter().chain(sorts));
        if let Some(gate) = gate {
            node.end.push(Action::Gate(self.gates.len() as u32));
            self.gates.push(gate);
        }
        node.waits |= !node.end.is_empty() || self.counters > first_counter;
        node.end.extend(last);
        node.reading.extend(&node.capturing);
        self.nodes.push(node);
    }

    /// The trail of a field. Matches under `//` are found out of order, and sorted at the end.
    fn set_out(&mut self, column: &'p Column, to: Slot, sorts: &mut Vec<Action>) -> Trail<'p> {
        let wanted = Wanted::new(&column.position, column.field.kind == Type::Xml);
        let from = if wanted.nests { self.new_slot(None) } else { to };
        sorts.extend(wanted.nests.then_some(Action::Sort { from, to }));
        Trail::new(&column.position.hops, Goal::Value(wanted, from))
    }

    fn arrive(&mut self, node: &mut Node<'p>, wanted: Wanted<'p>, to: Slot) {
        if let Leaf::Attribute(test) = wanted.leaf {
            node.attribute_index.add(test, false, node.attributes.len());
            return node.attributes.push((test, to));
        } else if node.depth == 0 && matches!(wanted.leaf, Leaf::Name | Leaf::LocalName) {
            // The document has no name.
            return;
        }
        let slot = if wanted.nests { self.new_slot(None) } else { to };
        node.start.extend(wanted.nests.then_some(Action::Mark(slot)));
        let close = match wanted.leaf {
            Leaf::Element if wanted.markup => {
                node.start.push(Action::OpenMarkup(slot));
                Action::CloseMarkup(slot)
            }
            Leaf::Element => {
                node.capturing.push(slot);
                Action::Close(slot)
            }
            Leaf::OwnText => {
                node.reading.push(slot);
                Action::CloseIfAny(slot)
            }
            _ => Action::Name { slot, local: *wanted.leaf == Leaf::LocalName },
        };
        node.nillable.extend((*wanted.leaf == Leaf::Element).then_some(slot));
        // A name is known at once, which rows inside the element need not wait for.
        let actions = if matches!(close, Action::Name { .. }) { &mut node.start } else { &mut node.end };
        actions.push(close);
        actions.extend(if wanted.nests { Some(Action::Move { from: slot, to }) } else { self.report(slot) });
    }

    /// The fields that set out from an element at which `trails` stand, for rows further down.
    fn anchored(&self, trails: &[Trail], depth: u32) -> Vec<(Slot, &'p Column)> {
        // For each table: how many hops lead to its rows, and whether they may lie deeper than that.
        let mut ways: Vec<Vec<(usize, bool)>> = Vec::new();
        let mut anchored = Vec::new();
        for (index, table) in self.tables.iter().enumerate() {
            let further = |(hops, deep): (usize, bool), more: &[Hop]| {
                (hops + more.len(), deep || more.iter().any(|hop| hop.deep))
            };
            let direct = trails.iter().filter(|trail| matches!(trail.goal, Goal::Row(table) if table == index));
            let mut own: Vec<_> = direct.map(|trail| further((0, false), trail.hops)).collect();
            own.extend(table.parent.iter().flat_map(|&parent| &ways[parent]).map(|&way| further(way, &table.location)));
            if !own.is_empty() {
                anchored.extend(self.columns(index).filter(|(_, column)| match column.position.start {
                    Start::Document => depth == 0,
                    Start::Up(levels) => own.iter().any(|&(hops, deep)| levels == hops || deep && levels > hops),
                }));
            }
            ways.push(own);
        }
        anchored
    }

    fn columns(&self, table: usize) -> impl Iterator<Item = (Slot, &'p Column)> + use<'p> {
        let first: usize = self.tables[..table].iter().map(|table| table.columns.len()).sum();
        (first as Slot..).zip(&self.tables[table].columns)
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
