//! Which element a person would take as the row. Shapes, counts and plain words decide, never a
//! format's names.
//!
//! 1. Of the outermost elements that repeat, the one that holds the most data wins, and a record
//!    counts for more than a list of single values. Definitions that other lists refer to count less,
//!    and so do the settings before a list.
//! 2. If it is only a group of richer or far more numerous records, those are the rows.
//! 3. If what repeats is only a detail of a document that is one record, that record is the row. So it
//!    is where each of several documents has lines and other lists.
//! 4. A list may have one member, as the lines of an invoice do, or members that each have a name of
//!    their own.

use foldhash::{HashMap, HashSet};

use super::{NodeId, Outline};
use crate::xpath::local_part;

const MOST_CANDIDATES: usize = 10;
/// How many times more data definitions must hold than the list that uses them, to be the rows.
const DEFINITIONS_DISCOUNT: f64 = 6.0;
/// Words for a member of a list.
const MEMBERS: [&str; 8] = ["line", "item", "entry", "record", "row", "transaction", "product", "offer"];
/// Their short forms, which count anywhere in a name.
const SHORT_MEMBERS: [&str; 4] = ["Ntry", "Tx", "Txn", "Trn"];
/// Words for a name with a value that says how the data was made.
const SETTINGS: [&str; 6] = ["property", "setting", "preference", "option", "param", "parameter"];
/// The longest list that may be part of a header, and the fewest siblings that are a list by their shape.
const FEW: usize = 4;

/// An element that could be the row.
#[derive(Clone, Debug, PartialEq)]
pub struct Candidate {
    /// Where the location means several nodes, the first of them.
    pub node: NodeId,
    pub location: String,
    pub rows: u64,
}

impl Outline {
    /// The likely row elements, the best first. Empty only if there is no element.
    pub fn candidates(&self) -> Vec<Candidate> {
        let mut locations = match self.roots() {
            [] => Vec::new(),
            &[root] => Ranking::new(self, root).locations(),
            roots => {
                let (folded, root) = self.aligned(roots);
                Ranking::new(&folded, root).locations()
            }
        };
        if let Some(best) = locations.first_mut() {
            // Whichever namespace has the most, the rows of the others are rows too.
            let bare = best.split('/').map(local_part).collect::<Vec<_>>().join("/");
            let wide = self.in_every_namespace(&bare);
            if wide != bare {
                *best = wide;
            }
        }
        let candidate = |location: String| {
            let nodes = self.find(&location).ok()?;
            Some(Candidate { node: nodes[0], location, rows: nodes.iter().map(|&node| self[node].count).sum() })
        };
        locations.into_iter().filter_map(candidate).collect()
    }
}

/// How much data a node and all that is in it hold.
#[derive(Clone, Copy, Default)]
struct Bulk {
    values: f64,
    /// The same with texts counting double: attributes more often describe data than are it.
    weight: f64,
    /// The distinct paths of those values.
    width: usize,
}

struct Ranking<'a> {
    outline: &'a Outline,
    root: NodeId,
    bulks: Vec<Bulk>,
    /// They have no bulk, and come last.
    settings: Vec<NodeId>,
}

impl<'a> Ranking<'a> {
    fn new(outline: &'a Outline, root: NodeId) -> Ranking<'a> {
        let whole = Ranking::without(Vec::new(), outline, root);
        match whole.settings() {
            settings if settings.is_empty() => whole,
            settings => Ranking::without(settings, outline, root),
        }
    }

    fn without(settings: Vec<NodeId>, outline: &'a Outline, root: NodeId) -> Ranking<'a> {
        let mut bulks = vec![Bulk::default(); outline.nodes.len()];
        for id in outline.ids().rev() {
            let (node, bulk) = (&outline[id], &mut bulks[id.0]);
            if outline.is_apparatus(id) || settings.contains(&id) {
                *bulk = Bulk::default();
            } else if node.has_value() {
                // An empty element says little, but a document may have nothing else.
                let values = (node.filled.max(node.tails.min(node.count)) as f64).max(node.count as f64 / 4.0);
                bulk.values += values;
                bulk.weight += if node.is_attribute() { values } else { 2.0 * values };
                bulk.width += 1;
            }
            let Bulk { values, weight, width } = *bulk;
            if let Some(parent) = node.parent.map(|parent| &mut bulks[parent.0]) {
                (parent.values, parent.weight) = (parent.values + values, parent.weight + weight);
                parent.width += width;
            }
        }
        Ranking { outline, root, bulks, settings }
    }

    fn locations(&self) -> Vec<String> {
        let (outline, record) = (self.outline, self.record());
        let outermost = self.lists_in(self.root);
        let best = match self.best_of(&outermost).filter(|&list| !self.is_detail(list, record)) {
            Some(list) if self.is_one_part(list, &outermost, record) => record,
            Some(list) => self.in_place_of(list, record).unwrap_or_else(|| self.settle(list)),
            None => self.body_of(record),
        };

        let mut others = outline.walk(&[self.root], |node| self.may_hold_rows(node));
        others.retain(|&node| self.repeats(node) && (self.bulks[node.0].width > 1 || outermost.contains(&node)));
        others.sort_by(|&a, &b| self.score(b).total_cmp(&self.score(a)));
        others.extend(&self.settings);
        others.truncate(MOST_CANDIDATES);
        let is_namesake = |&node: &NodeId| outline[node].name == outline[best].name;
        let namesakes = outline.outermost(outline.ids().filter(is_namesake).collect());
        let is_scattered = namesakes.len() > 1 && namesakes.contains(&best);

        let mut locations = Vec::from_iter(self.named_apart().map(|list| outline.location(list) + "/*"));
        locations.push(outline.location(best));
        locations.extend(is_scattered.then(|| format!("//{}", outline[best].name)));
        locations.extend(others.iter().filter(|&&node| node != best).map(|&node| outline.location(node)));
        locations.truncate(MOST_CANDIDATES - 1);
        locations.extend((best != record && !others.contains(&record)).then(|| outline.location(record)));
        locations
    }

    fn repeats(&self, node: NodeId) -> bool {
        let (outline, own) = (self.outline, &self.outline[node]);
        // A dictionary's keys and plain values are its fields.
        let is_field = || own.children.is_empty() && own.parent.is_some_and(|parent| outline.is_dictionary(parent));
        node != self.root && own.count > own.parents && self.bulks[node.0].width > 0 && !is_field()
    }

    fn may_hold_rows(&self, node: NodeId) -> bool {
        node == self.root || self.bulks[node.0].width > 0 && !self.outline.is_prose(node)
    }

    /// The outermost elements that repeat inside one.
    fn lists_in(&self, top: NodeId) -> Vec<NodeId> {
        let mut lists =
            self.outline.walk(&[top], |node| (node == top || !self.repeats(node)) && self.may_hold_rows(node));
        lists.retain(|&node| node != top && self.repeats(node));
        lists
    }

    fn score(&self, node: NodeId) -> f64 {
        let Bulk { weight, width, .. } = self.bulks[node.0];
        weight * (width.min(8) as f64).sqrt()
    }

    /// The lists of settings that stand in a wrapper before a list of records.
    fn settings(&self) -> Vec<NodeId> {
        let (lists, depth) = (self.lists_in(self.root), |list| self.outline.lineage(list).count());
        let is_settings = |&index: &usize| {
            let is_above = |&later: &NodeId| self.bulks[later.0].width > 2 && depth(later) < depth(lists[index]);
            self.outline.is_called(lists[index], &SETTINGS)
                && self.is_pair(lists[index])
                && lists[index + 1..].iter().any(is_above)
        };
        (0..lists.len()).filter(is_settings).map(|index| lists[index]).collect()
    }

    fn best_of(&self, lists: &[NodeId]) -> Option<NodeId> {
        let mut lists = lists.to_vec();
        lists.sort_by(|&a, &b| self.score(b).total_cmp(&self.score(a)));
        lists.truncate(MOST_CANDIDATES);
        let is_used = |&list: &NodeId| {
            let can_win = |&&user: &&NodeId| user != list && self.score(user) * DEFINITIONS_DISCOUNT > self.score(list);
            lists.iter().filter(can_win).any(|&user| self.refers_to(user, list))
        };
        lists.iter().copied().find(|list| !is_used(list)).or(lists.first().copied())
    }

    /// Whether the samples show that one list quotes the identifiers with which another's records open.
    fn refers_to(&self, user: NodeId, definitions: NodeId) -> bool {
        let outline = self.outline;
        let Some(id) = outline[definitions].children.first().map(|&first| &outline[first]) else { return false };
        let is_distinct = (1..id.samples.len()).all(|index| !id.samples[..index].contains(&id.samples[index]));
        let quotes = |node: &NodeId| {
            outline[user].children.first() != Some(node)
                && outline[*node].samples.iter().any(|it| id.samples.contains(it))
        };
        // Numbers and dates agree by chance.
        id.evidence.is_text() && is_distinct && outline.walk(&[user], |_| true).iter().any(quotes)
    }

    fn is_pair(&self, node: NodeId) -> bool {
        self.outline.pair(node).is_some_and(|pair| pair.is_evident)
    }

    /// Whether an element is called a member of a list.
    fn is_member(&self, node: NodeId) -> bool {
        let has = |word: &&str| {
            self.outline[node].local.split(word).skip(1).any(|rest| !rest.starts_with(char::is_lowercase))
        };
        node != self.root && (self.outline.is_called(node, &MEMBERS) || SHORT_MEMBERS.iter().any(has))
    }

    fn share(&self, inner: NodeId, outer: NodeId) -> f64 {
        self.bulks[inner.0].values / self.bulks[outer.0].values
    }

    /// The element that is the document's one record: the root, without the wrappers inside it.
    fn record(&self) -> NodeId {
        let (outline, mut record) = (self.outline, self.root);
        while !self.is_listed(record) && !outline[record].has_text() {
            let mut children = outline[record].children.iter().copied().filter(|child| self.bulks[child.0].width > 0);
            let is_record = |&child: &NodeId| !outline[child].children.is_empty() && !self.repeats(child);
            let listed = children.clone().find(|&child| self.is_listed(child) && self.share(child, record) >= 0.8);
            let only = children.next().filter(|_| children.next().is_none());
            match listed.or(only).filter(is_record) {
                Some(child) => record = child,
                None => break,
            }
        }
        record
    }

    /// Whether an element's parent is named as a list of such (`orders`, `RowSet`) and has no others.
    fn is_listed(&self, node: NodeId) -> bool {
        let outline = self.outline;
        outline[node].parent.is_some_and(|parent| {
            let (list, item) = (outline[parent].local.to_lowercase(), outline[node].local.to_lowercase());
            let stem = item.strip_suffix('y').unwrap_or(&item);
            let mut siblings = outline.elements(parent).filter(|sibling| self.bulks[sibling.0].width > 0);
            list.len() > item.len() && list.contains(stem) && siblings.all(|sibling| sibling == node)
        })
    }

    /// Whether a list is too slight to be the rows of a document that could be one record.
    fn is_detail(&self, list: NodeId, record: NodeId) -> bool {
        let (share, width) = (self.share(list, record), self.bulks[list.0].width);
        if self.outline[record].count > 1 || self.is_listed(record) || self.is_member(record) && !self.is_member(list) {
            share < 0.4 || width == 1 && share < 0.8 || self.is_pair(list)
        } else {
            width <= 2 && share < 0.4 || width <= 3 && share < 0.25
        }
    }

    /// Whether a list is the lines of several documents that have other lists too, as invoices have
    /// taxes. With the lines as the rows, those would stay unread.
    fn is_one_part(&self, list: NodeId, lists: &[NodeId], record: NodeId) -> bool {
        let (outline, name) = (self.outline, &self.outline[list].local);
        let is_table =
            |&other: &NodeId| other != list && self.bulks[other.0].width > 1 && outline.pair(other).is_none();
        let is_line = name.contains("Line") || name.split(['_', '-']).any(|word| word.eq_ignore_ascii_case("line"));
        outline[record].count > 1 && is_line && lists.iter().any(is_table)
    }

    /// The records inside `top` that stand once, in document order.
    fn singles_in(&self, top: NodeId) -> Vec<NodeId> {
        let is_single = |node: NodeId| self.outline[node].count == 1 && self.bulks[node.0].values >= 2.0;
        let mut singles = self.outline.walk(&[top], |node| is_single(node) && self.may_hold_rows(node));
        singles.retain(|&node| node != top && is_single(node));
        singles
    }

    /// The row of a document without a list: the only member of what would be one, or else `record`.
    fn body_of(&self, mut record: NodeId) -> NodeId {
        loop {
            let is_row = self.is_member(record) || self.is_listed(record);
            let is_body = |&node: &NodeId| match self.share(node, record) {
                share if self.is_member(node) => share >= if is_row { 0.6 } else { 0.15 },
                share => share >= 0.5 && self.is_listed(node),
            };
            match self.singles_in(record).into_iter().find(is_body) {
                Some(body) => record = body,
                None => return record,
            }
        }
    }

    /// The single record of which a list is only a detail, or only part of the header. Unless that
    /// record is called a member of a list, the whole document stands for it.
    fn in_place_of(&self, list: NodeId, record: NodeId) -> Option<NodeId> {
        let outline = self.outline;
        if outline[record].count > 1 || self.is_member(list) {
            return None;
        }
        let singles = self.singles_in(record);
        let is_holder = |&node: &NodeId| {
            (node == record || singles.contains(&node))
                && (self.is_member(node) || self.is_listed(node) && !self.is_listed(list))
        };
        if let Some(holder) = outline.lineage(list).find(is_holder) {
            let is_kept = outline[list].count <= 2 * FEW as u64 && self.in_group(holder).is_none();
            if is_kept || self.is_member(holder) && self.is_detail(list, holder) {
                return Some(holder);
            }
        }
        let values = |node: NodeId| self.bulks[node.0].values;
        let size = values(list) / outline[list].count as f64;
        let is_short = outline[list].count <= FEW as u64 && self.share(list, record) < 0.6 && !self.is_listed(list);
        let outweighs = |&node: &NodeId| {
            is_short && values(node) > size || values(node) >= 1.5 * size && FEW as f64 * values(node) >= values(list)
        };
        let order = outline.walk(&[record], |_| true);
        let later: HashSet<NodeId> = order.into_iter().skip_while(|&node| node != list).collect();
        let mut bodies = singles.into_iter().filter(|node| later.contains(node)).filter(outweighs);
        let last = outline.elements(outline[list].parent?).filter(|child| self.bulks[child.0].width > 0).last();
        let member = bodies.clone().find(|&node| self.is_member(node));
        member.or((is_short && bodies.any(|node| Some(node) == last)).then_some(record))
    }

    /// The element whose children hold most of the data and are alike in all but their names
    /// (`item1`, `item2`).
    fn named_apart(&self) -> Option<NodeId> {
        let outline = self.outline;
        let parts = |node: NodeId| outline[node].children.iter().map(|&part| &outline[part].name);
        let holds_most = |node: NodeId| outline[node].count == 1 && self.share(node, self.root) >= 0.6;
        outline.walk(&[self.root], holds_most).into_iter().filter(|&node| holds_most(node)).find(|&list| {
            let members: Vec<NodeId> = outline.elements(list).collect();
            let is_alike = |&&member: &&NodeId| parts(member).len() > 1 && parts(member).eq(parts(members[0]));
            members.len() >= FEW
                && !members.iter().any(|&member| self.repeats(member))
                && members.iter().filter(is_alike).count() * 5 >= members.len() * 4
        })
    }

    /// Goes down from a list through the groups to the rows.
    fn settle(&self, mut rows: NodeId) -> NodeId {
        while let Some(inner) = self.in_folder(rows).or_else(|| self.in_group(rows)) {
            rows = inner;
        }
        rows
    }

    /// The records of an element that holds its own kind too, as a folder does.
    fn in_folder(&self, folder: NodeId) -> Option<NodeId> {
        let outline = self.outline;
        let is_folder = |node: NodeId| outline[node].name == outline[folder].name;
        if !outline.elements(folder).any(is_folder) {
            return None;
        }
        let mut by_name = HashMap::<&str, f64>::default();
        for node in outline.walk(&[folder], is_folder).into_iter().filter(|&node| !is_folder(node)) {
            *by_name.entry(&outline[node].name).or_default() += self.bulks[node.0].weight;
        }
        let weight = |node: NodeId| by_name[outline[node].name.as_str()];
        let is_record = |&node: &NodeId| !is_folder(node) && self.repeats(node) && self.bulks[node.0].width > 1;
        let records: Vec<NodeId> = outline.elements(folder).filter(is_record).collect();
        let held: f64 = records.iter().map(|&node| weight(node)).sum();
        let best = records.iter().rev().copied().max_by(|&a, &b| weight(a).total_cmp(&weight(b)));
        best.filter(|_| held >= self.bulks[folder.0].weight / 2.0)
    }

    /// The records of an element that does little but group them.
    fn in_group(&self, group: NodeId) -> Option<NodeId> {
        let (outline, inner) = (self.outline, self.best_of(&self.lists_in(group))?);
        let (groups, members) = (outline[group].count as f64, outline[inner].count as f64);
        let (share, members_each) = (self.share(inner, group), members / groups);
        let size = self.bulks[inner.0].values / members;
        let own_size = (self.bulks[group.0].values - self.bulks[inner.0].values) / groups;
        if share < 0.6 || self.bulks[inner.0].width < 2 || self.is_pair(inner) {
            return None;
        }
        // Where most groups have no member, they are records, which would be lost.
        if own_size >= 3.0 && 2 * outline[inner].parents < outline[group].count {
            return None;
        }
        // A row's cells have one text each, of any sort. Readings are as small, but of one sort.
        let is_measure = |&node: &NodeId| {
            outline[node].filled as f64 >= 0.9 * members && outline[node].evidence.typed().kind != Default::default()
        };
        let measures = outline.walk(&[inner], |_| true).into_iter().filter(is_measure).count();
        let (has_measure, are_readings) = (measures > 0, 4 * measures >= 3 * self.bulks[inner.0].width);
        let texts = (self.bulks[inner.0].weight - self.bulks[inner.0].values) / members;
        let are_cells =
            size < 3.5 && texts < 1.5 && !(has_measure && (own_size >= 0.5 || members_each >= 4.0 * groups));
        let is_richer = size > 1.5 * own_size && members_each >= if size < 4.0 { 3.0 } else { 2.0 };
        let are_few_groups = members_each >= groups.min(50.0);
        let is_many =
            if size < 8.0 { (share >= 0.85 || are_readings) && members_each >= 10.0 } else { members_each >= 3.0 };
        let is_vast = share >= 0.95 && members_each >= 500.0;
        (is_vast || !are_cells && (is_richer || are_few_groups && is_many)).then_some(inner)
    }
}
