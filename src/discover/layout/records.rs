//! Which elements of a model are the rows of which table. A record is one table wherever it stands.

use std::collections::BTreeSet;

use foldhash::HashSet;

use crate::discover::{NodeId, Outline, columns::MAX_COPIED_LIST, shapes::Role};

/// A list is only a folder for the records in it if those are this share of its values.
const MIN_FOLDER_SHARE: f64 = 0.5;

/// The rows of one table: an element, with its like in other places.
#[derive(Debug, PartialEq)]
pub(super) struct Records {
    pub nodes: Vec<NodeId>,
}

/// The tables that have no parent.
pub(super) struct Tables {
    pub main: Records,
    /// The elements that hold the main rows: the document, and then the groups from the outermost in.
    /// Each has the values that stand in it once. Its lists are among `lists`.
    pub holders: Vec<Records>,
    pub lists: Vec<Records>,
}

impl Tables {
    pub fn all(&self) -> impl Iterator<Item = &Records> {
        [&self.main].into_iter().chain(&self.holders).chain(&self.lists)
    }
}

impl Outline {
    /// The main rows in a model, if `location` is what discovery writes for some. `first` is the model's outline.
    pub(super) fn main_at(&self, first: &Outline, location: &str) -> Option<Vec<NodeId>> {
        let is_named = |&id: &NodeId| !self[id].is_attribute() && location.contains(&self[id].name);
        let nodes: Vec<NodeId> = self.ids().filter(is_named).collect();
        if let Some(&node) =
            nodes.iter().find(|&&node| location.ends_with(&self[node].name) && self.location(node) == location)
        {
            return Some(vec![node]);
        }
        let is_at_location = |nodes: &Vec<NodeId>| self.locations_of(first, nodes).join(" | ") == location;
        let best = self.ranked_rows().first().map(|best| self.places_of(best.node));
        best.filter(is_at_location)
    }

    /// A record and its like in other places, in document order.
    pub(in crate::discover) fn places_of(&self, record: NodeId) -> Vec<NodeId> {
        let way: Vec<&str> = self.lineage(record).map(|node| self[node].name.as_str()).collect();
        let is_folder_for = |list: NodeId, inner: NodeId| {
            way.contains(&self[list].name.as_str())
                || self.values_in(inner) as f64 >= MIN_FOLDER_SHARE * self.values_in(list) as f64
        };
        let is_place = |&other: &NodeId| {
            let mut lists = self.lineage(other).skip(1).filter(|&above| self[above].max_per_parent > 1);
            other == record || self.is_same_record(record, other) && lists.all(|list| is_folder_for(list, other))
        };
        let nodes = self.walk(self.roots(), |node| !self.is_prose(node) || self.is_within(record, node));
        self.with_whole_trees(nodes.iter().copied().filter(is_place).collect(), nodes)
    }

    /// Once some `rows` stand inside each other, all their namesakes among `nodes` that are inside them are rows
    /// too. The leaves of a tree may have far fewer values than its top.
    fn with_whole_trees(&self, rows: Vec<NodeId>, mut nodes: Vec<NodeId>) -> Vec<NodeId> {
        let is_inside = |node: NodeId| self.lineage(node).skip(1).any(|above| rows.contains(&above));
        if !rows.iter().any(|&row| is_inside(row)) {
            return rows;
        }
        let is_like_first = |node: NodeId| self[node].name == self[rows[0]].name && self.may_merge(rows[0], node);
        nodes.retain(|&node| rows.contains(&node) || is_inside(node) && is_like_first(node));
        nodes
    }

    pub(super) fn is_same_record(&self, one: NodeId, other: NodeId) -> bool {
        let [a, b] = [&self[one], &self[other]];
        if a.local != b.local || a.is_attribute() || b.is_attribute() || !a.has_plain_name() || !b.has_plain_name() {
            return false;
        }
        // Siblings with one local name differ only in their namespace.
        let are_siblings = a.parent == b.parent;
        // Two plain values with one name may be anything, unless both are lists.
        let are_records =
            !a.children.is_empty() && !b.children.is_empty() || a.max_per_parent.min(b.max_per_parent) > 1;
        let is_same_kind = a.name == b.name && a.uri == b.uri && self.is_old_row(one) == self.is_old_row(other);
        (are_siblings || is_same_kind && are_records && self.are_alike(one, other)) && self.may_merge(one, other)
    }

    fn may_merge(&self, one: NodeId, other: NodeId) -> bool {
        // The key or the sheet that a record stands under is data, which only its table's name keeps.
        let labels = |row: NodeId| BTreeSet::from_iter(self.lineage(row).filter_map(|it| self[it].variant.label()));
        // From inside a follower, `ancestor::` does not lead to its leader.
        let is_in_follower = |row: NodeId| self.lineage(row).any(|it| matches!(self[it].role, Role::Follower { .. }));
        !is_in_follower(one)
            && !is_in_follower(other)
            && self[one].role == self[other].role
            && labels(one) == labels(other)
            && self.have_same_forms(one, other)
    }

    /// The paths to some nodes of a model: one, if `//` or a wider name finds just these. `first` is its outline.
    pub(in crate::discover) fn locations_of(&self, first: &Outline, nodes: &[NodeId]) -> Vec<String> {
        let each: Vec<String> = nodes.iter().map(|&node| self.location(node)).collect();
        let [one, _, ..] = *nodes else { return each };
        let holds_all = |&above: &NodeId| nodes.iter().all(|&node| self.lineage(node).skip(1).any(|it| it == above));
        let start = self.lineage(one).find(holds_all).map_or(String::new(), |above| self.location(above));
        let name = &self[one].name;
        let wide = format!("{start}/*[local-name()='{}']", self[one].local);
        // A key that chooses an element on the way must stay in the path, or it would not be read.
        let are_ways_plain = nodes
            .iter()
            .flat_map(|&node| self.lineage(node))
            .all(|it| self[it].has_plain_name() || self[it].name == "*");
        let finds_these = |location: &String| {
            are_ways_plain
                && first.find(location).is_ok_and(|found| first.total_count(&found) == self.total_count(nodes))
        };
        let shorter =
            if self.names_differ(nodes) { vec![wide] } else { vec![format!("//{name}"), format!("{start}//{name}")] };
        shorter.into_iter().find(finds_these).map_or(each, |location| vec![location])
    }

    pub(super) fn tables_around(&self, main: Vec<NodeId>) -> Tables {
        let is_main: HashSet<NodeId> = main.iter().copied().collect();
        let outermost = self.outermost(main.clone());
        let mut holding: HashSet<NodeId> = outermost.iter().flat_map(|&row| self.lineage(row).skip(1)).collect();
        let mut holders =
            vec![Records { nodes: self.roots().iter().copied().filter(|it| !is_main.contains(it)).collect() }];
        let mut lists: Vec<Records> = Vec::new();

        let mut above: Vec<NodeId> = holding.iter().copied().filter(|&it| self[it].parent.is_some()).collect();
        above.sort();
        // A folder in a folder is a group even if neither repeats.
        let nests = |id: NodeId| self.lineage(id).skip(1).any(|outer| self.is_same_record(outer, id));
        // And so is an element whose values hold only for the rows that are in it.
        let is_about_some = |id: NodeId| {
            let has_values = self[id].children.iter().any(|child| self[*child].has_text() && !is_main.contains(child));
            has_values && !outermost.iter().all(|&row| self.is_within(row, id))
        };
        let groups: Vec<NodeId> =
            above.into_iter().filter(|&it| self[it].max_per_parent > 1 || nests(it) || is_about_some(it)).collect();

        // What is a list in one folder is one in the others too.
        let is_list_in_other_group = |id: NodeId| {
            let like_parent =
                groups.iter().filter(|&&it| self[id].parent.is_some_and(|parent| self.is_same_record(it, parent)));
            let mut cousins = like_parent.flat_map(|&group| self.elements(group));
            cousins.any(|other| self[other].name == self[id].name && self.needs_own_table(other))
        };

        let mut waiting: Vec<NodeId> = self.roots().iter().rev().copied().collect();
        while let Some(id) = waiting.pop() {
            if is_main.contains(&id) || self.is_description(id) {
                continue;
            }
            if self[id].parent.is_some() && groups.iter().any(|&group| group == id || self.is_same_record(group, id)) {
                holding.insert(id);
                self.add_to_like(&mut holders, id);
            } else if self.only_holds_one_list(id) {
                holding.insert(id);
            } else if !holding.contains(&id) && (self.needs_own_table(id) || is_list_in_other_group(id)) {
                for row in self.tree_from(id) {
                    self.add_to_like(&mut lists, row);
                }
                continue;
            }
            if holding.contains(&id)
                || !self.is_taken_whole(id) && self[id].max_per_parent < 2 && self.pair(id).is_none()
            {
                waiting.extend(self.elements(id).rev());
            }
        }
        holders.retain(|holder| !holder.nodes.is_empty());
        Tables { main: Records { nodes: main }, holders, lists }
    }

    /// Whether some records may be all that a file has in the place of the main rows, as the lines of a credit note are
    /// among invoices.
    pub(super) fn are_in_other_files(&self, other: &Records, main: &Records) -> bool {
        let [other, main] = [other, main].map(|records| records.nodes[0]);
        // The outermost element that has the one and not the other.
        let top = |row: NodeId, apart: NodeId| {
            self.lineage(row).take_while(|&it| self.lineage(apart).all(|above| above != it)).last()
        };
        let (Some(others), Some(mains)) = (top(other, main), top(main, other)) else { return false };
        let is_in_header = self[mains].parent.is_some_and(|parent| self.stands_once(parent));
        is_in_header && self[other].children.len() > 1 && self.fill(others) + self.fill(mains) <= 1.0
    }

    /// Whether an element outside all rows is a list that makes no columns of the header.
    fn needs_own_table(&self, id: NodeId) -> bool {
        let node = &self[id];
        let is_short_list =
            self.is_one_value(id) && node.max_per_parent <= MAX_COPIED_LIST && self.named_group(id).is_none();
        node.max_per_parent > 1 && node.parent.is_some() && !is_short_list && self.pair(id).is_none()
    }

    /// Whether a list of one, such as the title of a sheet, has nothing but another list. Its table would be empty.
    fn only_holds_one_list(&self, id: NodeId) -> bool {
        let is_wrapper = self[id].parent.is_some() && self.stands_once(id) && !self[id].has_text();
        is_wrapper && matches!(self[id].children[..], [only] if self.needs_own_table(only))
    }

    fn add_to_like(&self, tables: &mut Vec<Records>, row: NodeId) {
        let is_like = |records: &&mut Records| {
            records.nodes.first().is_some_and(|&first| self[first].parent.is_some() && self.is_same_record(first, row))
        };
        match tables.iter_mut().find(is_like) {
            Some(records) => records.nodes.push(row),
            None => tables.push(Records { nodes: vec![row] }),
        }
    }

    /// A record, and its like inside it.
    pub(super) fn tree_from(&self, top: NodeId) -> Vec<NodeId> {
        let nodes = self.walk(&[top], |node| !self.is_taken_whole(node));
        let rows = nodes.iter().copied().filter(|&node| node == top || self.is_same_record(top, node)).collect();
        self.with_whole_trees(rows, nodes)
    }
}
