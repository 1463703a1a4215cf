//! Which element of a model a person would take as the row. Shapes, counts and plain words decide, never a
//! format's names, and never the number of files.
//!
//! A *list* is an element that repeats in its parent, and a *record* an element with several values.
//!
//! 1. Of the outermost lists, the one that holds the most data wins, and a record counts for more
//!    than a single value. What is called a transaction counts more, and reference data less. So do
//!    definitions that other lists refer to, and the settings before a list.
//! 2. If it is only a group of richer or far more numerous records, those are the rows.
//! 3. If what repeats is only a detail of a document that is one record, that record is the row.
//! 4. A list may have one member, as the lines of an invoice do.
//!
//! The thresholds are judgements, and `discover/tests/row_choice.rs` has the shapes that they must get right.
//! A *share* is the part of an element's values that stand in some node inside it, and a *size* is a
//! number of values for each element.

mod groups;
mod reasons;

use foldhash::HashSet;

use super::{
    NodeId, Outline,
    pairs::FIELD_WORDS,
    shapes::Role,
    words::{has_word, last_word_is},
};

const MAX_CANDIDATES: usize = 10;
/// Words for a member of a list.
const MEMBER_WORDS: [&str; 8] = ["line", "item", "entry", "record", "row", "transaction", "product", "offer"];
/// Their short forms, which count anywhere in a name.
const SHORT_MEMBER_WORDS: [&str; 4] = ["Ntry", "Tx", "Txn", "Trn"];
/// Words for things that happened, which are what most documents are sent for.
#[rustfmt::skip]
const EVENT_WORDS: [&str; 17] = [
    "transaction", "trade", "entry", "line", "order", "payment", "posting", "booking", "invoice", "voucher", "sale",
    "event", "observation", "obs", "reading", "record", "row",
];
/// Words for what records refer to.
#[rustfmt::skip]
const REFERENCE_WORDS: [&str; 18] = [
    "rate", "style", "def", "definition", "type", "code", "unit", "currency", "context", "namespace", "format", "font",
    "column", "party", "partner", "address", "contact", "tax",
];
/// Words for a name with a value that says how the data was made.
const SETTING_WORDS: [&str; 6] = ["property", "setting", "preference", "option", "param", "parameter"];

// How much data a list holds.

/// An empty element counts as this part of a value. It says little, but a document may have nothing else.
const EMPTY_ELEMENT_VALUE: f64 = 0.25;
/// A text weighs this many attributes, which more often describe data than are it.
const TEXT_WEIGHT: f64 = 2.0;
/// Up to this many columns, a wider list scores more. Past that, all are plainly records.
const MAX_SCORED_WIDTH: usize = 8;
/// A list counts this many times more if it is called events.
const EVENT_FACTOR: f64 = 3.0;
/// Reference data counts this many times less.
const REFERENCE_DIVISOR: f64 = 3.0;
/// It never wins over events with so many columns: a few trades may come with a rate for each day and currency.
const MIN_EVENT_WIDTH: usize = 5;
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
/// And only if the lists are not most of the document together, as the series of a forecast are.
const MAX_DETAILS_SHARE: f64 = 0.6;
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
const MAX_HELD_LIST: f64 = 8.0;
/// A member with so many lists of its own is a record, however long one of them is.
const MANY_LISTS: usize = 6;
/// A list may be part of a header, as the parties of an invoice are, if it is this short and has less than this share.
const MAX_HEADER_LIST: f64 = 4.0;
const HEADER_LIST_SHARE: f64 = 0.6;
/// A single record after a longer list wins only if it has this share of the list's values.
const MIN_BODY_TO_LIST: f64 = 0.25;
/// A record is richer than another if it has this many times its size.
const RICHER_FACTOR: f64 = 1.5;

/// An element that could be the row.
#[derive(Clone, Debug, PartialEq)]
pub struct Candidate {
    /// Where the location means several nodes, the first of them.
    pub node: NodeId,
    pub location: String,
    pub rows: u64,
    /// How much it looks like what a person came for. Of the outermost lists, the highest wins.
    pub score: f64,
    /// What speaks for and against it, as parts of a sentence.
    pub reasons: Vec<String>,
}

/// A node of a model that could be the row.
pub(super) struct RankedRow {
    pub node: NodeId,
    score: f64,
    reasons: Vec<String>,
}

impl Outline {
    /// The likely row elements, the best first. Empty only if there is no element.
    pub fn candidates(&self) -> Vec<Candidate> {
        let model = self.model();
        let mut candidates: Vec<Candidate> = Vec::new();
        let mut best_places = Vec::new();
        for RankedRow { node, score, mut reasons } in model.ranked_rows() {
            let places = if candidates.is_empty() { model.places_of(node) } else { vec![node] };
            if places.len() > 1 {
                reasons.push(format!("stands in {} places", places.len()));
                best_places.clone_from(&places);
            } else if best_places.contains(&node) {
                continue;
            }
            let location = model.locations_of(self, &places).join(" | ");
            let Some(&node) = self.find(&location).unwrap_or_default().first() else { continue };
            candidates.push(Candidate { node, location, rows: model.total_count(&places), score, reasons });
        }
        candidates
    }

    /// `self` is a model.
    pub(super) fn ranked_rows(&self) -> Vec<RankedRow> {
        self.roots().first().map(|&root| Ranking::new(self, root).rows()).unwrap_or_default()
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
        let by_words = match (self.is_events(node), self.is_reference_data(node)) {
            (true, _) => EVENT_FACTOR,
            (false, true) => 1.0 / REFERENCE_DIVISOR,
            (false, false) => 1.0,
        };
        self.weight(node) * (self.width(node).min(MAX_SCORED_WIDTH) as f64).sqrt() * by_words
    }

    /// Whether a list is called events, or is a group in which most of the data is.
    fn is_events(&self, list: NodeId) -> bool {
        let outline = self.outline;
        let is_most = |node: NodeId| self.share(node, list) > 0.5;
        let is_called_so = |&node: &NodeId| {
            let is_record = self.width(node) > 1 && self.repeats(node) && self.is_called_an_event(node);
            is_record || matches!(outline[node].role, Role::CellRow(_))
        };
        outline.walk(&[list], is_most).into_iter().filter(|&node| is_most(node)).any(|node| is_called_so(&node))
    }

    fn is_called_an_event(&self, node: NodeId) -> bool {
        last_word_is(&self.outline[node].local, &EVENT_WORDS)
            || has_word(&self.outline[node].local, &["line", "item", "tx", "txn", "ntry"])
    }

    fn is_reference_data(&self, list: NodeId) -> bool {
        last_word_is(&self.outline[list].local, &REFERENCE_WORDS)
    }

    /// How many a document has of a node.
    fn count(&self, node: NodeId) -> f64 {
        self.outline.per_document(self.outline[node].count)
    }

    /// How many values each of a node's elements has.
    fn size(&self, node: NodeId) -> f64 {
        self.values(node) / self.outline[node].count as f64
    }

    fn sort_by_score(&self, nodes: &mut [NodeId]) {
        // The bits of scores sort as the scores do, since none is negative.
        nodes.sort_by_cached_key(|&node| std::cmp::Reverse(self.score(node).to_bits()));
    }

    /// The candidates, the best first.
    fn rows(&self) -> Vec<RankedRow> {
        let record = self.document_record();
        let outermost = self.lists_in(self.root);
        let (best, why) = self.best_row(&outermost, record);
        let mut nodes = vec![best];
        nodes.extend(self.other_lists(&outermost).into_iter().filter(|&node| node != best));
        // The last place is kept for the document as one row.
        nodes.truncate(MAX_CANDIDATES - 1);
        if !nodes.contains(&record) {
            nodes.push(record);
        }
        let ranked = |node: NodeId| {
            let mut reasons = self.reasons(node, best, &outermost, record);
            reasons.extend((node == best).then(|| why.into()));
            RankedRow { node, score: self.outline.per_document(1) * self.score(node), reasons }
        };
        nodes.into_iter().map(ranked).collect()
    }

    /// The row, and why it is.
    fn best_row(&self, outermost: &[NodeId], record: NodeId) -> (NodeId, &'static str) {
        let Some(list) = self.best_list(outermost).filter(|&list| !self.is_detail(list, record)) else {
            let member = self.sole_member_in(record);
            let why = if member == record { "wins as no list is more than a detail" } else { "wins as a list of one" };
            return (member, why);
        };
        if let Some(single) = self.single_record_instead_of(list, record) {
            return (single, "wins as the best list is only a part of it or of its header");
        }
        let rows = self.below_groups(list);
        (
            rows,
            if rows == list {
                "wins as the best outermost list"
            } else {
                "wins as what the best outermost list groups"
            },
        )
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

    fn repeats(&self, id: NodeId) -> bool {
        let node = &self.outline[id];
        // A dictionary's keys and plain values are its fields.
        let is_field = || node.children.is_empty() && node.parent.is_some_and(|it| self.outline.is_dictionary(it));
        let is_one_event = node.max_per_parent > 1 && self.is_called_an_event(id);
        let is_list = node.count > node.parents || is_one_event || matches!(node.role, Role::CellRow(_));
        id != self.root && is_list && self.has_data(id) && !is_field()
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
        lists.iter().copied().find(|&list| self.user_of(list, &lists).is_none()).or(lists.first().copied())
    }

    /// The one of `lists` for whose sake some definitions are there.
    fn user_of(&self, definitions: NodeId, lists: &[NodeId]) -> Option<NodeId> {
        let is_large = |user: NodeId| self.score(user) * DEFINITIONS_DISCOUNT > self.score(definitions);
        let is_reference_data = self.is_reference_data(definitions) && !self.is_events(definitions);
        let is_user = |user: NodeId| {
            is_reference_data && self.width(user) >= MIN_EVENT_WIDTH && self.is_events(user)
                || is_large(user) && self.refers_to(user, definitions)
        };
        lists.iter().copied().find(|&user| user != definitions && is_user(user))
    }

    /// Whether the samples show that one list quotes the identifiers of another's records,
    /// as `<sale product="p1">` does for `<product id="p1">`.
    fn refers_to(&self, user: NodeId, definitions: NodeId) -> bool {
        let outline = self.outline;
        let values = || outline[definitions].children.iter().copied();
        let called_so = values().find(|&value| outline.is_called(value, &["id", "key"]));
        let Some(id) = called_so.or(values().next()) else { return false };
        let ids = &outline[id].first_samples;
        let users_own_id = outline[user].children.first();
        let quotes_id = |node: &NodeId| {
            Some(node) != users_own_id && outline[*node].first_samples.iter().any(|sample| ids.contains(sample))
        };
        // Numbers and dates agree by chance.
        outline[id].evidence.is_text()
            && outline[id].are_distinct()
            && outline.walk(&[user], |_| true).iter().any(quotes_id)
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
        let places = self.outline.outermost(self.outline.places_of(list));
        let share: f64 = places.into_iter().map(|place| self.share(place, record)).sum();
        let width = self.width(list);
        let has_fields = self.is_pair(list) && self.outline.is_called(list, &FIELD_WORDS);
        let is_surely_record = has_fields || self.is_listed(record) || self.is_member(record) && !self.is_member(list);
        if matches!(self.outline[list].role, Role::CellRow(_)) {
            false
        } else if is_surely_record {
            share < DETAIL_SHARE || width == 1 && share < SINGLE_VALUES_DETAIL_SHARE || self.is_pair(list)
        } else {
            let is_slight = width <= MAX_DETAIL_WIDTH && share < DETAIL_SHARE
                || width <= MAX_DETAIL_WIDTH + 1 && share < WIDER_DETAIL_SHARE;
            is_slight && !self.is_mostly_lists(record) && !self.is_events(list)
        }
    }

    fn is_mostly_lists(&self, record: NodeId) -> bool {
        self.lists_in(record).into_iter().map(|list| self.share(list, record)).sum::<f64>() >= MAX_DETAILS_SHARE
    }

    /// The records inside `top` that stand once, in document order.
    fn single_records_in(&self, top: NodeId) -> Vec<NodeId> {
        let is_single = |node: NodeId| self.outline.stands_once(node) && self.size(node) >= MIN_RECORD_VALUES;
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
        if self.is_member(list) || self.outline.places_of(list).len() > 1 {
            return None;
        }
        let singles = self.single_records_in(record);
        self.member_holding(list, record, &singles)
            .or_else(|| self.record_with_many_lists(list))
            .or_else(|| self.body_after(list, record, &singles))
    }

    /// The single member around a list that is a part of it, as an order's one `item` is around its options.
    fn member_holding(&self, list: NodeId, record: NodeId, singles: &[NodeId]) -> Option<NodeId> {
        let holder = self.outline.lineage(list).find(|&node| {
            (node == record || singles.contains(&node))
                && (self.is_member(node) || self.is_listed(node) && !self.is_listed(list))
        })?;
        let is_short_part = self.count(list) <= MAX_HELD_LIST && self.rows_in_group(holder).is_none();
        (is_short_part || self.is_member(holder) && self.is_detail(list, holder)).then_some(holder)
    }

    /// The only member of a list, if it would be the row among several: one drug, and not its 400 interactions.
    fn record_with_many_lists(&self, list: NodeId) -> Option<NodeId> {
        let is_rich = |&node: &NodeId| self.is_listed(node) && self.lists_in(node).len() >= MANY_LISTS;
        self.outline.lineage(list).skip(1).find(is_rich).filter(|&record| self.rows_in_group(record).is_none())
    }

    /// The single record after a list that is only part of the header, as an invoice's one line is after its
    /// parties. Unless that record is called a member of a list, the whole document stands for it.
    fn body_after(&self, list: NodeId, record: NodeId, singles: &[NodeId]) -> Option<NodeId> {
        let outline = self.outline;
        let size = self.size(list);
        let may_be_header = self.count(list) <= MAX_HEADER_LIST
            && self.share(list, record) < HEADER_LIST_SHARE
            && !self.is_listed(list);
        let outweighs_list = |&node: &NodeId| {
            let own_size = self.size(node);
            may_be_header && own_size > size
                || own_size >= RICHER_FACTOR * size && self.share(node, list) >= MIN_BODY_TO_LIST
        };
        let in_order = outline.walk(&[record], |_| true);
        let later: HashSet<NodeId> = in_order.into_iter().skip_while(|&node| node != list).collect();
        let bodies: Vec<NodeId> =
            singles.iter().copied().filter(|node| later.contains(node)).filter(outweighs_list).collect();
        if let Some(&member) = bodies.iter().find(|&&node| self.is_member(node)) {
            return Some(member);
        }
        let last_sibling = outline.elements(outline[list].parent?).rfind(|&sibling| self.has_data(sibling))?;
        (may_be_header && bodies.contains(&last_sibling) && !self.is_mostly_lists(record)).then_some(record)
    }
}
