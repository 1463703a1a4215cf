//! Which element a person would take as the row. Shapes, counts and plain words decide, never a
//! format's names.
//!
//! A *list* is an element that repeats in its parent, and a *record* an element with several values.
//!
//! 1. Of the outermost lists, the one that holds the most data wins, and a record counts for more
//!    than a single value. Definitions that other lists refer to count less, and so do the settings
//!    before a list.
//! 2. If it is only a group of richer or far more numerous records, those are the rows.
//! 3. If what repeats is only a detail of a document that is one record, that record is the row. So it
//!    is where each of several documents has lines and other lists.
//! 4. A list may have one member, as the lines of an invoice do, or members that each have a name of
//!    their own.
//!
//! The thresholds are judgements, and `discover/tests/row_choice.rs` has the shapes that they must get right.
//! A *share* is the part of an element's values that stand in some node inside it, and a *size* is a
//! number of values for each element.

mod groups;

use foldhash::HashSet;

use super::{NodeId, Outline};
use crate::xpath::local_part;

const MAX_CANDIDATES: usize = 10;
/// Words for a member of a list.
const MEMBER_WORDS: [&str; 8] = ["line", "item", "entry", "record", "row", "transaction", "product", "offer"];
/// Their short forms, which count anywhere in a name.
const SHORT_MEMBER_WORDS: [&str; 4] = ["Ntry", "Tx", "Txn", "Trn"];
/// Words for a name with a value that says how the data was made.
const SETTING_WORDS: [&str; 6] = ["property", "setting", "preference", "option", "param", "parameter"];

// How much data a list holds.

/// An empty element counts as this part of a value. It says little, but a document may have nothing else.
const EMPTY_ELEMENT_VALUE: f64 = 0.25;
/// A text weighs this many attributes, which more often describe data than are it.
const TEXT_WEIGHT: f64 = 2.0;
/// Up to this many columns, a wider list scores more. Past that, all are plainly records.
const MAX_SCORED_WIDTH: usize = 8;
/// How many times more data definitions must hold than the list that uses them, to be the rows.
const DEFINITIONS_DISCOUNT: f64 = 6.0;
/// The columns of a name with its value. Settings give way only to a list that has more.
const PAIR_WIDTH: usize = 2;

// Whether a document is one record.

/// The only member of a list stands for the whole document if it has this share of it.
const MIN_SOLE_MEMBER_SHARE: f64 = 0.8;
/// A list with less than this share of a record is a detail of it.
const DETAIL_SHARE: f64 = 0.4;
/// A list of single values, such as tags, is a detail unless it is nearly all that there is.
const SINGLE_VALUES_DETAIL_SHARE: f64 = 0.8;
/// Where nothing says that the document is a record, only a list of so few columns is a detail.
const MAX_DETAIL_WIDTH: usize = 2;
/// One with a column more is a detail only if it has still less of the document.
const WIDER_DETAIL_SHARE: f64 = 0.25;

// Whether an element that stands once is the only member of a list.

/// The fewest values of a record.
const MIN_RECORD_VALUES: f64 = 2.0;
/// One that is called a member needs little of the document: an invoice's one line is less than its header.
const MIN_MEMBER_SHARE: f64 = 0.15;
/// Inside what is a member itself it must be most, as it may otherwise be a mere part of it.
const MIN_INNER_MEMBER_SHARE: f64 = 0.6;
/// One that only its parent's name shows to be a member needs half.
const MIN_LISTED_SHARE: f64 = 0.5;
/// A list that is no longer than this is a part of the single member that holds it.
const MAX_HELD_LIST: u64 = 8;
/// A list may be part of a header, as the parties of an invoice are, if it is this short and has less than this share.
const MAX_HEADER_LIST: u64 = 4;
const HEADER_LIST_SHARE: f64 = 0.6;
/// A single record after a longer list wins only if it has this share of the list's values.
const MIN_BODY_TO_LIST: f64 = 0.25;
/// A record is richer than another if it has this many times its size.
const RICHER_FACTOR: f64 = 1.5;

// Whether siblings with names of their own are a list.

/// Their parent must hold most of the document.
const MIN_NAMED_LIST_SHARE: f64 = 0.6;
/// Fewer may be alike by chance, as a buyer and a seller are.
const MIN_NAMED_MEMBERS: usize = 4;
/// So many in a hundred must have the same children, which leaves room for a header among them.
const MIN_ALIKE_PERCENT: usize = 80;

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
                let (merged, root) = self.with_rows_merged(roots);
                Ranking::new(&merged, root).locations()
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
            Some(Candidate { node: nodes[0], location, rows: self.total_count(&nodes) })
        };
        locations.into_iter().filter_map(candidate).collect()
    }
}

/// How much data a node and all that is in it hold, in all the documents.
#[derive(Clone, Copy, Default)]
struct DataAmount {
    values: f64,
    /// The same, with each text counting [`TEXT_WEIGHT`].
    weight: f64,
    /// The distinct paths of those values, and so about the number of columns.
    width: usize,
}

struct Ranking<'a> {
    outline: &'a Outline,
    root: NodeId,
    /// By the node's index.
    amounts: Vec<DataAmount>,
    /// The lists of settings. They count as holding no data, and come last.
    settings: Vec<NodeId>,
}

impl<'a> Ranking<'a> {
    fn new(outline: &'a Outline, root: NodeId) -> Ranking<'a> {
        let with_settings = Ranking::without(Vec::new(), outline, root);
        let settings = with_settings.find_settings();
        if settings.is_empty() { with_settings } else { Ranking::without(settings, outline, root) }
    }

    fn without(settings: Vec<NodeId>, outline: &'a Outline, root: NodeId) -> Ranking<'a> {
        let mut amounts = vec![DataAmount::default(); outline.nodes.len()];
        // Children come before their parents in this order.
        for id in outline.ids().rev() {
            let node = &outline[id];
            let amount = &mut amounts[id.0];
            if outline.is_metadata(id) || settings.contains(&id) {
                *amount = DataAmount::default();
            } else if node.has_value() {
                let with_text = node.with_text.max(node.texts_after_child.min(node.count));
                let values = (with_text as f64).max(node.count as f64 * EMPTY_ELEMENT_VALUE);
                amount.values += values;
                amount.weight += if node.is_attribute() { values } else { TEXT_WEIGHT * values };
                amount.width += 1;
            }
            let amount = *amount;
            if let Some(parent) = node.parent {
                amounts[parent.0].values += amount.values;
                amounts[parent.0].weight += amount.weight;
                amounts[parent.0].width += amount.width;
            }
        }
        Ranking { outline, root, amounts, settings }
    }

    fn values(&self, node: NodeId) -> f64 {
        self.amounts[node.0].values
    }

    fn weight(&self, node: NodeId) -> f64 {
        self.amounts[node.0].weight
    }

    fn width(&self, node: NodeId) -> usize {
        self.amounts[node.0].width
    }

    fn has_data(&self, node: NodeId) -> bool {
        self.width(node) > 0
    }

    fn share(&self, inner: NodeId, outer: NodeId) -> f64 {
        self.values(inner) / self.values(outer)
    }

    fn score(&self, node: NodeId) -> f64 {
        self.weight(node) * (self.width(node).min(MAX_SCORED_WIDTH) as f64).sqrt()
    }

    fn sort_by_score(&self, nodes: &mut [NodeId]) {
        nodes.sort_by(|&a, &b| self.score(b).total_cmp(&self.score(a)));
    }

    /// The locations of the candidates, the best first.
    fn locations(&self) -> Vec<String> {
        let outline = self.outline;
        let record = self.document_record();
        let outermost = self.lists_in(self.root);
        let best = self.best_row(&outermost, record);
        let others = self.other_lists(&outermost);

        let mut locations = Vec::new();
        if let Some(parent) = self.parent_of_named_members() {
            locations.push(outline.location(parent) + "/*");
        }
        locations.push(outline.location(best));
        if self.stands_at_several_places(best) {
            locations.push(format!("//{}", outline[best].name));
        }
        locations.extend(others.iter().filter(|&&node| node != best).map(|&node| outline.location(node)));
        // The last place is kept for the document as one row.
        locations.truncate(MAX_CANDIDATES - 1);
        if best != record && !others.contains(&record) {
            locations.push(outline.location(record));
        }
        locations
    }

    fn best_row(&self, outermost: &[NodeId], record: NodeId) -> NodeId {
        match self.best_list(outermost).filter(|&list| !self.is_detail(list, record)) {
            Some(list) if self.is_lines_beside_other_lists(list, outermost, record) => record,
            Some(list) => self.single_record_instead_of(list, record).unwrap_or_else(|| self.below_groups(list)),
            None => self.sole_member_in(record),
        }
    }

    /// The lists at any depth that are worth offering, by their score.
    fn other_lists(&self, outermost: &[NodeId]) -> Vec<NodeId> {
        let mut lists = self.outline.walk(&[self.root], |node| self.may_hold_rows(node));
        lists.retain(|&node| self.repeats(node) && (self.width(node) > 1 || outermost.contains(&node)));
        self.sort_by_score(&mut lists);
        lists.extend(&self.settings);
        lists.truncate(MAX_CANDIDATES);
        lists
    }

    /// Whether `//name` would find this element, and others too.
    fn stands_at_several_places(&self, node: NodeId) -> bool {
        let outline = self.outline;
        let namesakes = outline.ids().filter(|&other| outline[other].name == outline[node].name).collect();
        let namesakes = outline.outermost(namesakes);
        namesakes.len() > 1 && namesakes.contains(&node)
    }

    fn repeats(&self, id: NodeId) -> bool {
        let node = &self.outline[id];
        // A dictionary's keys and plain values are its fields.
        let is_field = || node.children.is_empty() && node.parent.is_some_and(|it| self.outline.is_dictionary(it));
        id != self.root && node.count > node.parents && self.has_data(id) && !is_field()
    }

    fn may_hold_rows(&self, node: NodeId) -> bool {
        node == self.root || self.has_data(node) && !self.outline.is_prose(node)
    }

    /// The outermost lists inside an element.
    fn lists_in(&self, top: NodeId) -> Vec<NodeId> {
        let mut lists =
            self.outline.walk(&[top], |node| (node == top || !self.repeats(node)) && self.may_hold_rows(node));
        lists.retain(|&node| node != top && self.repeats(node));
        lists
    }

    /// The lists of settings that stand in a wrapper before a list of records, as `properties/property`
    /// does before `testcase`.
    fn find_settings(&self) -> Vec<NodeId> {
        let outline = self.outline;
        let lists = self.lists_in(self.root);
        let mut settings = Vec::new();
        for (index, &list) in lists.iter().enumerate() {
            let is_main =
                |&later: &NodeId| self.width(later) > PAIR_WIDTH && outline.depth(later) < outline.depth(list);
            if outline.is_called(list, &SETTING_WORDS) && self.is_pair(list) && lists[index + 1..].iter().any(is_main) {
                settings.push(list);
            }
        }
        settings
    }

    /// The list with the best score, unless it only defines what another one uses.
    fn best_list(&self, lists: &[NodeId]) -> Option<NodeId> {
        let mut lists = lists.to_vec();
        self.sort_by_score(&mut lists);
        lists.truncate(MAX_CANDIDATES);
        let is_definitions = |list: NodeId| {
            lists.iter().any(|&user| {
                user != list && self.score(user) * DEFINITIONS_DISCOUNT > self.score(list) && self.refers_to(user, list)
            })
        };
        lists.iter().copied().find(|&list| !is_definitions(list)).or(lists.first().copied())
    }

    /// Whether the samples show that one list quotes the identifiers with which another's records open,
    /// as `<sale product="p1">` does for `<product id="p1">`.
    fn refers_to(&self, user: NodeId, definitions: NodeId) -> bool {
        let outline = self.outline;
        let Some(id) = outline[definitions].children.first().map(|&first| &outline[first]) else { return false };
        let is_distinct = (1..id.samples.len()).all(|index| !id.samples[..index].contains(&id.samples[index]));
        let users_own_id = outline[user].children.first();
        let quotes_id = |node: &NodeId| {
            Some(node) != users_own_id && outline[*node].samples.iter().any(|sample| id.samples.contains(sample))
        };
        // Numbers and dates agree by chance.
        id.evidence.is_text() && is_distinct && outline.walk(&[user], |_| true).iter().any(quotes_id)
    }

    fn is_pair(&self, node: NodeId) -> bool {
        self.outline.pair(node).is_some_and(|pair| pair.is_evident)
    }

    /// Whether an element is called a member of a list, as `InvoiceLine` and `TxDtls` are.
    fn is_member(&self, node: NodeId) -> bool {
        let has_word = |word: &&str| {
            self.outline[node].local.split(word).skip(1).any(|rest| !rest.starts_with(char::is_lowercase))
        };
        node != self.root && (self.outline.is_called(node, &MEMBER_WORDS) || SHORT_MEMBER_WORDS.iter().any(has_word))
    }

    /// Whether an element's parent is named as a list of such (`orders`, `RowSet`) and has no others.
    fn is_listed(&self, node: NodeId) -> bool {
        let outline = self.outline;
        let Some(parent) = outline[node].parent else { return false };
        let list_name = outline[parent].local.to_lowercase();
        let name = outline[node].local.to_lowercase();
        // `entries` has the stem of `entry`.
        let stem = name.strip_suffix('y').unwrap_or(&name);
        let mut siblings = outline.elements(parent).filter(|&sibling| self.has_data(sibling));
        list_name.len() > name.len() && list_name.contains(stem) && siblings.all(|sibling| sibling == node)
    }

    /// The element that is the document's one record: the root, without the wrappers inside it.
    fn document_record(&self) -> NodeId {
        let mut record = self.root;
        while let Some(inner) = self.wrapped_record(record) {
            record = inner;
        }
        record
    }

    /// The record inside an element that is only a wrapper, as `Envelope` is around `Body`.
    fn wrapped_record(&self, wrapper: NodeId) -> Option<NodeId> {
        let outline = self.outline;
        if self.is_listed(wrapper) || outline[wrapper].has_text() {
            return None;
        }
        let children: Vec<NodeId> =
            outline[wrapper].children.iter().copied().filter(|&child| self.has_data(child)).collect();
        let is_sole_member =
            |&child: &NodeId| self.is_listed(child) && self.share(child, wrapper) >= MIN_SOLE_MEMBER_SHARE;
        let child = match children[..] {
            [only] => only,
            _ => children.into_iter().find(is_sole_member)?,
        };
        (!outline[child].children.is_empty() && !self.repeats(child)).then_some(child)
    }

    /// Whether a list is too slight to be the rows of a document that could be one record.
    fn is_detail(&self, list: NodeId, record: NodeId) -> bool {
        let share = self.share(list, record);
        let width = self.width(list);
        let is_surely_record =
            self.outline[record].count > 1 || self.is_listed(record) || self.is_member(record) && !self.is_member(list);
        if is_surely_record {
            share < DETAIL_SHARE || width == 1 && share < SINGLE_VALUES_DETAIL_SHARE || self.is_pair(list)
        } else {
            width <= MAX_DETAIL_WIDTH && share < DETAIL_SHARE
                || width <= MAX_DETAIL_WIDTH + 1 && share < WIDER_DETAIL_SHARE
        }
    }

    /// Whether a list is the lines of several documents that have other lists too, as invoices have
    /// taxes. With the lines as the rows, those would stay unread.
    fn is_lines_beside_other_lists(&self, list: NodeId, lists: &[NodeId], record: NodeId) -> bool {
        let outline = self.outline;
        let name = &outline[list].local;
        let is_line = name.contains("Line") || name.split(['_', '-']).any(|word| word.eq_ignore_ascii_case("line"));
        let needs_table = |&other: &NodeId| other != list && self.width(other) > 1 && outline.pair(other).is_none();
        outline[record].count > 1 && is_line && lists.iter().any(needs_table)
    }

    /// The records inside `top` that stand once, in document order.
    fn single_records_in(&self, top: NodeId) -> Vec<NodeId> {
        let is_single = |node: NodeId| self.outline[node].count == 1 && self.values(node) >= MIN_RECORD_VALUES;
        let mut singles = self.outline.walk(&[top], |node| is_single(node) && self.may_hold_rows(node));
        singles.retain(|&node| node != top && is_single(node));
        singles
    }

    /// The row of a document without a list: the only member of what would be one, or else `record`.
    fn sole_member_in(&self, mut record: NodeId) -> NodeId {
        loop {
            let is_member_itself = self.is_member(record) || self.is_listed(record);
            let min_member_share = if is_member_itself { MIN_INNER_MEMBER_SHARE } else { MIN_MEMBER_SHARE };
            let is_sole_member = |&node: &NodeId| {
                let share = self.share(node, record);
                if self.is_member(node) {
                    share >= min_member_share
                } else {
                    share >= MIN_LISTED_SHARE && self.is_listed(node)
                }
            };
            match self.single_records_in(record).into_iter().find(is_sole_member) {
                Some(member) => record = member,
                None => return record,
            }
        }
    }

    /// The single record of which a list is only a detail, or only part of the header.
    fn single_record_instead_of(&self, list: NodeId, record: NodeId) -> Option<NodeId> {
        if self.outline[record].count > 1 || self.is_member(list) {
            return None;
        }
        let singles = self.single_records_in(record);
        self.member_holding(list, record, &singles).or_else(|| self.body_after(list, record, &singles))
    }

    /// The single member around a list that is a part of it, as an order's one `item` is around its options.
    fn member_holding(&self, list: NodeId, record: NodeId, singles: &[NodeId]) -> Option<NodeId> {
        let holder = self.outline.lineage(list).find(|&node| {
            (node == record || singles.contains(&node))
                && (self.is_member(node) || self.is_listed(node) && !self.is_listed(list))
        })?;
        let is_short_part = self.outline[list].count <= MAX_HELD_LIST && self.rows_in_group(holder).is_none();
        (is_short_part || self.is_member(holder) && self.is_detail(list, holder)).then_some(holder)
    }

    /// The single record after a list that is only part of the header, as an invoice's one line is after its
    /// parties. Unless that record is called a member of a list, the whole document stands for it.
    fn body_after(&self, list: NodeId, record: NodeId, singles: &[NodeId]) -> Option<NodeId> {
        let outline = self.outline;
        let size = self.values(list) / outline[list].count as f64;
        let may_be_header = outline[list].count <= MAX_HEADER_LIST
            && self.share(list, record) < HEADER_LIST_SHARE
            && !self.is_listed(list);
        let outweighs_list = |&node: &NodeId| {
            let values = self.values(node);
            may_be_header && values > size
                || values >= RICHER_FACTOR * size && values >= MIN_BODY_TO_LIST * self.values(list)
        };
        let in_order = outline.walk(&[record], |_| true);
        let later: HashSet<NodeId> = in_order.into_iter().skip_while(|&node| node != list).collect();
        let bodies: Vec<NodeId> =
            singles.iter().copied().filter(|node| later.contains(node)).filter(outweighs_list).collect();
        if let Some(&member) = bodies.iter().find(|&&node| self.is_member(node)) {
            return Some(member);
        }
        let last_sibling = outline.elements(outline[list].parent?).rfind(|&sibling| self.has_data(sibling))?;
        (may_be_header && bodies.contains(&last_sibling)).then_some(record)
    }

    /// The element whose children hold most of the data and are alike in all but their names
    /// (`item1`, `item2`).
    fn parent_of_named_members(&self) -> Option<NodeId> {
        let outline = self.outline;
        let child_names = |node: NodeId| outline[node].children.iter().map(|&child| &outline[child].name);
        let holds_most = |node: NodeId| outline[node].count == 1 && self.share(node, self.root) >= MIN_NAMED_LIST_SHARE;
        outline.walk(&[self.root], holds_most).into_iter().filter(|&node| holds_most(node)).find(|&parent| {
            let members: Vec<NodeId> = outline.elements(parent).collect();
            let is_like_first =
                |&&member: &&NodeId| child_names(member).len() > 1 && child_names(member).eq(child_names(members[0]));
            members.len() >= MIN_NAMED_MEMBERS
                && !members.iter().any(|&member| self.repeats(member))
                && members.iter().filter(is_like_first).count() * 100 >= members.len() * MIN_ALIKE_PERCENT
        })
    }
}
