//! Whether a list only groups the rows, as statements group their entries and folders their files.

use foldhash::HashMap;

use super::{NodeId, PAIR_WIDTH, RICHER_FACTOR, Ranking, TEXT_WEIGHT};
use crate::{
    discover::{
        pairs::VALUE_WORDS,
        words::{ends_in, has_word},
    },
    step::Type,
};

/// Folders are there for their records if those have half of their weight.
const MIN_FOLDER_SHARE: f64 = 0.5;
/// The members of a group hold most of it.
const MIN_GROUP_SHARE: f64 = 0.6;
/// Where their names say what they are, they need less.
const MIN_WORDED_SHARE: f64 = 0.3;
#[rustfmt::skip]
const GROUP_WORDS: [&str; 9] = ["group", "folder", "batch", "series", "suite", "journal", "statement", "stmt", "lap"];
/// Words for records that are never mere details of what they stand in, unless that is a transaction itself.
#[rustfmt::skip]
const GROUPED_WORDS: [&str; 8] = ["transaction", "trade", "invoice", "posting", "observation", "obs", "point", "details"];
/// A group of this size, not counting its members, is a record in its own right.
const MIN_OWN_RECORD_SIZE: f64 = 3.0;
/// A measure is a number, date or other typed value that nearly all members have.
const MIN_MEASURE_FILL: f64 = 0.9;
/// Members are readings, as the points of a track are, if so many in a hundred of their columns are measures.
const MIN_READING_PERCENT: usize = 75;
/// A cell has less than this size: its text, and an attribute or two.
const CELL_SIZE: f64 = 3.5;
/// And it has fewer texts than this.
const CELL_TEXTS: f64 = 1.5;
/// Measures are no cells if their groups have labels: a value of their own, in at least every other one.
const MIN_LABEL_SIZE: f64 = 0.5;
/// Nor are they if the table would be this many times as wide as it is long.
const MIN_SERIES_ASPECT: f64 = 4.0;
/// Richer members win if each group has so many. Those under [`SMALL_SIZE`] need one more.
const MIN_RICHER_MEMBERS: f64 = 2.0;
const SMALL_SIZE: f64 = 4.0;
/// Groups are few if each has as many members as there are groups, or else this many.
const MEMBERS_OF_FEW_GROUPS: f64 = 50.0;
/// Members of this size are full records, and so few in each group count as many.
const LARGE_SIZE: f64 = 8.0;
const MANY_LARGE_MEMBERS: f64 = 3.0;
/// Smaller ones must be this many, and be readings or have this share.
const MANY_SMALL_MEMBERS: f64 = 10.0;
const MIN_SMALL_MEMBERS_SHARE: f64 = 0.85;
/// So many members, with nearly all of the data, are the rows whatever they look like. No table is so wide.
const VAST_MEMBERS: f64 = 500.0;
const MIN_VAST_SHARE: f64 = 0.95;

impl Ranking<'_> {
    /// Goes down from a list through the groups to the rows.
    pub(super) fn below_groups(&self, mut rows: NodeId) -> NodeId {
        while let Some(inner) = self.rows_in_folder(rows).or_else(|| self.rows_in_group(rows)) {
            rows = inner;
        }
        rows
    }

    /// The records of an element that holds its own kind too, as a folder does.
    fn rows_in_folder(&self, folder: NodeId) -> Option<NodeId> {
        let outline = self.outline;
        let is_folder = |node: NodeId| outline[node].name == outline[folder].name;
        if !outline.elements(folder).any(is_folder) {
            return None;
        }
        // A record counts with its namesakes in the folders further down.
        let mut weights = HashMap::<&str, f64>::default();
        for node in outline.walk(&[folder], is_folder).into_iter().filter(|&node| !is_folder(node)) {
            *weights.entry(&outline[node].name).or_default() += self.weight(node);
        }
        let weight = |node: NodeId| weights[outline[node].name.as_str()];
        let is_record = |&node: &NodeId| !is_folder(node) && self.repeats(node) && self.width(node) > 1;
        let records: Vec<NodeId> = outline.elements(folder).filter(is_record).collect();
        let total: f64 = records.iter().map(|&node| weight(node)).sum();
        // `max_by` takes the last of equals, and the first should win.
        let best = records.iter().rev().copied().max_by(|&a, &b| weight(a).total_cmp(&weight(b)))?;
        (total >= MIN_FOLDER_SHARE * self.weight(folder)).then_some(best)
    }

    /// The records of an element that does little but group them.
    pub(super) fn rows_in_group(&self, group: NodeId) -> Option<NodeId> {
        let outline = self.outline;
        let inner = self.best_list(&self.lists_in(group))?;
        let share = self.share(inner, group);
        if self.width(inner) < 2 || self.is_pair(inner) {
            return None;
        }
        if share >= MIN_WORDED_SHARE && self.are_called_group_and_records(group, inner) {
            return Some(inner);
        }
        if share < MIN_GROUP_SHARE {
            return None;
        }
        let groups = outline[group].count as f64;
        let members = outline[inner].count as f64;
        let is_measure = |&node: &NodeId| {
            outline[node].with_text as f64 >= MIN_MEASURE_FILL * members
                && outline[node].evidence.typed().kind != Type::String
        };
        let shape = GroupShape {
            groups: self.count(group),
            members_each: members / groups,
            share,
            own_size: (self.values(group) - self.values(inner)) / groups,
            member_size: self.size(inner),
            // Only texts weigh more than they count.
            member_texts: (self.weight(inner) - self.values(inner)) / (TEXT_WEIGHT - 1.0) / members,
            member_width: self.width(inner),
            measures: outline.walk(&[inner], |_| true).into_iter().filter(is_measure).count(),
        };
        // Where most groups have no member they are records, unless they are only envelopes around far more data.
        let are_envelopes = share >= MIN_SMALL_MEMBERS_SHARE && shape.members_each >= MANY_SMALL_MEMBERS;
        let mostly_lack_members = 2 * outline[inner].parents < outline[group].count;
        if shape.own_size >= MIN_OWN_RECORD_SIZE && mostly_lack_members && !are_envelopes {
            return None;
        }
        (shape.are_members_the_rows() || self.only_keys_values(group, inner)).then_some(inner)
    }

    /// Whether the names say which is the group, so that the answer does not change with the number of members.
    fn are_called_group_and_records(&self, group: NodeId, member: NodeId) -> bool {
        let [group_name, member_name] = [group, member].map(|node| self.outline[node].local.as_str());
        let are_called_so =
            ends_in(group_name, &GROUP_WORDS) || ends_in(member_name, &GROUPED_WORDS) || has_word(member_name, &["tx"]);
        are_called_so && !self.is_called_an_event(group)
    }

    /// Whether a group has nothing but keys, and each member is a value with a name that makes no column.
    fn only_keys_values(&self, group: NodeId, member: NodeId) -> bool {
        let outline = self.outline;
        let is_key = |&child: &NodeId| child == member || outline.is_called(child, &["key", "oid", "id"]);
        let is_value = |&child: &NodeId| outline.is_called(child, &VALUE_WORDS);
        let own = &outline[group].children;
        own.len() > 1
            && own.iter().all(is_key)
            && self.width(member) == PAIR_WIDTH
            && outline[member].children.iter().any(is_value)
    }
}

/// The figures of a list, the groups, and of the best list inside it, their members.
struct GroupShape {
    groups: f64,
    members_each: f64,
    /// The members' share of the groups.
    share: f64,
    /// The size of a group without its members.
    own_size: f64,
    member_size: f64,
    /// How many of a member's values are texts, and not attributes.
    member_texts: f64,
    member_width: usize,
    /// How many of the members' columns are measures.
    measures: usize,
}

impl GroupShape {
    fn are_members_the_rows(&self) -> bool {
        let is_vast = self.share >= MIN_VAST_SHARE && self.members_each >= VAST_MEMBERS;
        is_vast || !self.are_members_cells() && (self.are_members_richer() || self.are_many_in_few_groups())
    }

    /// Whether the groups are a spreadsheet's rows. A cell has one text, of any sort. A reading in a series
    /// is as small, but always of one sort.
    fn are_members_cells(&self) -> bool {
        let is_series = self.measures > 0
            && (self.own_size >= MIN_LABEL_SIZE || self.members_each >= MIN_SERIES_ASPECT * self.groups);
        self.member_size < CELL_SIZE && self.member_texts < CELL_TEXTS && !is_series
    }

    /// Whether a member says more than its group does, as a book does on a shelf that has only a number.
    fn are_members_richer(&self) -> bool {
        let min_members = if self.member_size < SMALL_SIZE { MIN_RICHER_MEMBERS + 1.0 } else { MIN_RICHER_MEMBERS };
        self.member_size > RICHER_FACTOR * self.own_size && self.members_each >= min_members
    }

    /// Whether there are a few groups with many members, as there are with statements and their entries.
    fn are_many_in_few_groups(&self) -> bool {
        let are_readings = self.measures * 100 >= self.member_width * MIN_READING_PERCENT;
        let are_many = if self.member_size < LARGE_SIZE {
            (self.share >= MIN_SMALL_MEMBERS_SHARE || are_readings) && self.members_each >= MANY_SMALL_MEMBERS
        } else {
            self.members_each >= MANY_LARGE_MEMBERS
        };
        are_many && self.members_each >= self.groups.min(MEMBERS_OF_FEW_GROUPS)
    }
}
