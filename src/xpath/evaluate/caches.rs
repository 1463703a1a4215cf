//! What is kept from one row to the next: remembered values, indexes, running totals and the columns of cells.

use std::{
    collections::BTreeMap,
    mem,
    sync::{Arc, OnceLock},
};

use foldhash::{HashMap, HashSet};

use super::{
    Evaluation, Focus,
    compare::Extremes,
    paths::put_in_order,
    print_number,
    program::{Lookup, LookupKey, Program, Remembered, RunningTotal},
};
use crate::xpath::{Axis, CellSpan, Flag, Node, ValueType, number};

/// Each list is by the number that the compiler has given to a cache.
#[derive(Default)]
pub struct Caches {
    values: Vec<Option<Arc<RememberedValue>>>,
    /// For one total, the points that it has reached: one in each parent of rows that is still of use.
    totals: Vec<Vec<TotalSoFar>>,
    /// The elements by their IDs.
    ids: Option<HashMap<String, Node>>,
    /// What `column()` has worked out, by the index of the cell.
    spans: BTreeMap<u32, CellSpan>,
    /// No cache depends on a node with this index or a later one.
    end: u32,
}

/// Only the field for the value's type is set, and a Boolean is a number. The others are made on demand.
#[derive(Default)]
pub struct RememberedValue {
    anchor: Vec<Node>,
    pub nodes: Vec<Node>,
    pub number: f64,
    pub text: String,
    has_met_bad_number: bool,
    pub texts: OnceLock<HashSet<String>>,
    pub extremes: OnceLock<Extremes>,
    /// One for each of a lookup's keys.
    indexes: OnceLock<Vec<Vec<Index>>>,
}

/// Records by the text of a key.
type Index = HashMap<String, Vec<Node>>;

#[derive(Clone, Copy)]
struct TotalSoFar {
    /// The node whose children, or all of whose nodes, are added up.
    within: Node,
    /// The index of the first node that has not been added.
    next: u32,
    total: f64,
    has_met_bad_number: bool,
}

impl Caches {
    #[inline]
    pub fn forget_from(&mut self, index: u32) {
        if index < self.end {
            self.forget(index);
        }
    }

    fn forget(&mut self, index: u32) {
        for value in &mut self.values {
            value.take_if(|value| value.anchor.last().map_or(0, |node| node.index()) >= index);
        }
        for points in &mut self.totals {
            points.retain(|point| point.next <= index);
        }
        self.ids.take_if(|_| index == 0);
        self.spans.split_off(&index);
        self.end = index;
    }

    pub fn span_of(&self, cell: Node) -> Option<CellSpan> {
        self.spans.get(&cell.index()).copied()
    }

    pub fn add_span(&mut self, cell: Node, span: CellSpan) {
        self.spans.insert(cell.index(), span);
        self.depend_on(cell.index());
    }

    fn depend_on(&mut self, index: u32) {
        self.end = self.end.max(index + 1);
    }
}

fn entry<T: Default>(list: &mut Vec<T>, index: usize) -> &mut T {
    if list.len() <= index {
        list.resize_with(index + 1, T::default);
    }
    &mut list[index]
}

impl<'t> Evaluation<'_, '_, 't> {
    pub(super) fn recall(&mut self, remembered: &'t Remembered, focus: Focus) -> Arc<RememberedValue> {
        let anchor = self.nodes(&remembered.anchor, focus);
        let known = entry(&mut self.state.caches.values, remembered.cache);
        if let Some(known) = known.as_ref().filter(|known| known.anchor == anchor).cloned() {
            self.state.give_back(anchor);
            self.state.has_met_bad_number |= known.has_met_bad_number;
            return known;
        }
        let program = &remembered.value;
        let mut value = RememberedValue { anchor, ..RememberedValue::default() };
        let had_met_bad_number = mem::take(&mut self.state.has_met_bad_number);
        match program.value_type {
            ValueType::Nodes => value.nodes = self.nodes(program, focus),
            ValueType::Text => value.text = self.text(program, focus).into(),
            ValueType::Number | ValueType::Boolean => value.number = self.number(program, focus),
        }
        value.has_met_bad_number = self.state.has_met_bad_number;
        self.state.has_met_bad_number |= had_met_bad_number;
        self.state.caches.depend_on(value.anchor.last().map_or(0, |node| node.index()));
        Arc::clone(self.state.caches.values[remembered.cache].insert(Arc::new(value)))
    }

    pub(super) fn look_up(&mut self, lookup: &'t Lookup, focus: Focus) -> Vec<Node> {
        let records = self.recall(&lookup.records, focus);
        let mut found = self.candidates(lookup, &records, focus);
        if found.len() <= 1 || !lookup.counts_by_parent {
            self.keep_passing(&lookup.predicates, &mut found, 0);
            return found;
        }

        let tree = self.tree;
        let mut passing = self.new_list();
        found.sort_by_key(|&record| tree.parent(record));
        for siblings in found.chunk_by(|&a, &b| tree.parent(a) == tree.parent(b)) {
            let start = passing.len();
            passing.extend(siblings);
            self.keep_passing(&lookup.predicates, &mut passing, start);
        }
        self.state.give_back(found);
        put_in_order(&mut passing);
        passing
    }

    /// The records that meet the condition which fewest do, or all if no condition has a key.
    fn candidates(&mut self, lookup: &'t Lookup, records: &RememberedValue, focus: Focus) -> Vec<Node> {
        let indexes = records.indexes.get_or_init(|| {
            let mut index = |key| self.index(&records.nodes, key, lookup.counts_by_parent);
            lookup.keys.iter().map(|keys| keys.iter().map(&mut index).collect()).collect()
        });
        let lists = lookup.keys.iter().zip(indexes).map(|(keys, indexes)| {
            let mut lists: Vec<&Vec<Node>> = Vec::new();
            for (key, index) in keys.iter().zip(indexes) {
                self.each_key(&key.wanted, key.is_number, focus, |text| lists.extend(index.get(text)));
            }
            lists
        });
        let Some(fewest) = lists.min_by_key(|lists| lists.iter().map(|list| list.len()).sum::<usize>()) else {
            return self.list_of(&records.nodes);
        };
        let mut found = self.new_list();
        found.extend(fewest.into_iter().flatten());
        self.state.visits += found.len() as u64;
        put_in_order(&mut found);
        found
    }

    fn index(&mut self, records: &[Node], key: &'t LookupKey, counts_by_parent: bool) -> Index {
        let mut index = Index::default();
        let mut positions: HashMap<Option<Node>, u32> = HashMap::default();
        for &record in records {
            let mut add = |key: &str| index.entry(key.into()).or_default().push(record);
            if let Some(of_record) = &key.of_record {
                self.each_key(of_record, key.is_number, Focus::on(record), add);
            } else {
                let position = positions.entry(self.tree.parent(record).filter(|_| counts_by_parent)).or_default();
                *position += 1;
                add(&position.to_string());
            }
        }
        index
    }

    /// Calls `take` with each text of a side of `=`. Numbers that are equal get the same text, and NaN equals none.
    fn each_key(&mut self, side: &'t Program, is_number: bool, focus: Focus, mut take: impl FnMut(&str)) {
        self.any_text(side, focus, |text| {
            if !is_number {
                take(&text);
            } else if let Some(number) = number(&text) {
                take(&print_number(number));
            }
            false
        });
    }

    /// The tree is whole by now, since `id()` may find an element anywhere.
    pub(super) fn elements_by_id(&mut self, ids: &'t Program, focus: Focus) -> Vec<Node> {
        let tree = self.tree;
        let mut wanted = Vec::new();
        self.any_text(ids, focus, |text| {
            wanted.push(text);
            false
        });
        let mut found = self.new_list();
        self.state.caches.depend_on(0);
        let elements = self.state.caches.ids.get_or_insert_with(|| {
            let attributes = tree.whole(Node::at_index(0)).filter(|&node| tree.has_flag(node, Flag::Id));
            let mut elements = HashMap::default();
            for (attribute, element) in attributes.filter_map(|attribute| Some((attribute, tree.parent(attribute)?))) {
                elements.entry(tree.read(attribute).trim().into()).or_insert(element);
            }
            elements
        });
        found.extend(wanted.iter().flat_map(|text| text.split_ascii_whitespace()).filter_map(|id| elements.get(id)));
        put_in_order(&mut found);
        found
    }

    pub(super) fn running_total(&mut self, total: &'t RunningTotal, focus: Focus) -> f64 {
        let tree = self.tree;
        let Some(from) = self.first_node(&total.from, focus) else { return 0.0 };
        if total.axis == Axis::PrecedingSibling {
            let parent = tree.parent(from).filter(|_| !tree.is_in_tag(from));
            return parent.map_or(0.0, |parent| self.total_before(total, parent, from));
        }
        // A node's ancestors start before it, but do not precede it.
        let mut count = self.total_before(total, Node::at_index(0), from);
        for ancestor in std::iter::successors(tree.parent(from), |&node| tree.parent(node)) {
            if ancestor.index() > 0 {
                count -= self.number(&total.each, Focus::on(ancestor));
            }
        }
        count
    }

    /// Adds up the children of `within` that start before `end` or, for the preceding axis, all its nodes that do.
    fn total_before(&mut self, total: &'t RunningTotal, within: Node, end: Node) -> f64 {
        let tree = self.tree;
        let is_all = total.axis == Axis::Preceding;
        let points = entry(&mut self.state.caches.totals, total.cache);
        points.retain(|point| (point.within.index()..tree.end(point.within)).contains(&within.index()));
        let earlier = points.iter().position(|point| point.within == within).map(|index| points.swap_remove(index));
        let start = TotalSoFar { within, next: within.index() + 1, total: 0.0, has_met_bad_number: false };
        let mut point = earlier.filter(|point| is_all || point.next <= end.index()).unwrap_or(start);

        let share_of =
            |this: &mut Self, node| if tree.is_in_tag(node) { 0.0 } else { this.number(&total.each, Focus::on(node)) };
        // A row ends after those inside it, so it comes later although it starts earlier.
        while point.next > end.index().max(start.next) && self.may_visit() {
            point.next -= 1;
            point.total -= share_of(self, Node::at_index(point.next));
        }
        while point.next < end.index() && self.may_visit() {
            let node = Node::at_index(point.next);
            point.total += share_of(self, node);
            point.next = if is_all { point.next + 1 } else { tree.end(node) };
        }
        self.state.has_met_bad_number |= point.has_met_bad_number;
        point.has_met_bad_number = self.state.has_met_bad_number;
        self.state.caches.depend_on(point.next - 1);
        self.state.caches.totals[total.cache].push(point);
        point.total
    }
}
