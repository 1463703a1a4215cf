//! The values from outside the main rows that go on each of them: all of a short header, or what identifies the
//! document and the groups in a long one.

use foldhash::HashMap;

use super::{
    Draft,
    identity::{Meaning, optional, seen_from},
    records::{Records, Tables},
};
use crate::discover::{
    NodeId, Outline,
    columns::{UnnamedField, UnnamedTable},
    resurvey::Variant,
    shapes::SPREADSHEET,
};

/// The most values that are copied. A header with more is long, and is a table of its own.
const MAX_COPIED: usize = 24;
/// So few values stand before the row's own. More would push those off the screen, and come after them.
const MAX_LEADING: usize = 6;
/// Rows wait on disk for a value that stands after them. Where a document has more rows, it is not copied.
const MAX_WAITING_ROWS: u64 = 100_000;

/// What a value is worth on the rows, by its meaning. Each element between its holder and it takes 1, and so does
/// each value with its name that has been chosen before: the fifth `ID` says less than the first.
fn worth(meaning: Meaning) -> i32 {
    match meaning {
        Meaning::Name | Meaning::Account => 9,
        Meaning::Id | Meaning::Number | Meaning::Currency => 7,
        Meaning::Code | Meaning::Date => 6,
        Meaning::Money => 4,
        Meaning::Unknown => 2,
        Meaning::Technical => 0,
    }
}
/// In a long header, a value must be worth this much.
const MIN_WORTH: i32 = 3;
/// The values of a group tell its rows from those of other groups, so they are worth more than the document's.
const GROUP_BONUS: i32 = 3;

/// How the rows of one table reach the row of a holder.
pub(super) enum WayUp {
    /// For each element between them, from the holder down, its name and the path to it from the rows.
    /// The holder's own path comes first, with no name.
    Steps(Vec<(String, String)>),
    /// The rows stand at several depths. This path leads to the holder from any that is in one.
    Search(String),
}

impl WayUp {
    /// A holder's field, as the rows read it. It goes no higher than it must, and so stays right if a second
    /// statement joins the first in tomorrow's file.
    pub fn to(&self, unnamed: &UnnamedField) -> UnnamedField {
        let steps = match self {
            WayUp::Steps(steps) => steps,
            WayUp::Search(path) => return optional(seen_from(path, unnamed)),
        };
        let mut shorter = unnamed.clone();
        let mut way = &steps[0].1;
        for (name, path) in &steps[1..] {
            let Some(rest) = shorter.field.position.strip_prefix(&format!("{name}/")) else { break };
            shorter.field.position = rest.into();
            way = path;
        }
        seen_from(way, &shorter)
    }
}

/// A value of a holder that could go on the rows.
struct Outside<'a> {
    holder: usize,
    way: &'a WayUp,
    unnamed: &'a UnnamedField,
    meaning: Meaning,
    worth: i32,
    side: Side,
}

/// Where a value stands, as seen from the rows.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Before,
    After,
    /// In another sheet, or in groups that have no rows, as where each entry of a feed holds another kind of record.
    Instead,
}

impl Outline {
    /// Adds the values from outside to the main table. Gives how many of each holder's it is sure to keep.
    pub(super) fn add_header(&self, main: &mut UnnamedTable, tables: &Tables, holders: &[Draft]) -> Vec<usize> {
        let rows = &tables.main;
        let ways: Vec<Option<WayUp>> = tables.holders.iter().map(|holder| self.way_up(rows, holder)).collect();
        let mut outside = Vec::new();
        let mut leading = Vec::from_iter(self.place_of(rows, tables));
        for (index, (holder, draft)) in tables.holders.iter().zip(holders).enumerate() {
            let Some(way) = &ways[index] else { continue };
            // Folders in folders have a table anyway, so the rows only name theirs.
            if holder.nodes.len() > 1 && self[holder.nodes[0]].parent.is_some() {
                leading
                    .extend(self.identifiers_of(holder, draft, |_| true).iter().map(|identifier| way.to(identifier)));
                continue;
            }
            for unnamed in draft.values().filter(|it| draft.outline.may_be_copied(it)) {
                let meaning = draft.outline.meaning_of(unnamed);
                let worth = worth(meaning) + self.nearness_of(unnamed, draft, holder);
                match self.side_of(rows, holder, unnamed) {
                    Side::Instead => {}
                    Side::After if self.are_too_many_to_wait(rows, holder) => {}
                    side => outside.push(Outside { holder: index, way, unnamed, meaning, worth, side }),
                }
            }
        }
        let all_values: usize = holders.iter().map(|draft| draft.values().count()).sum();
        if self[rows.nodes[0]].uri == SPREADSHEET {
            // A workbook's author and window say nothing about its rows.
            outside.clear();
        } else if all_values > MAX_COPIED {
            keep_worthiest(&mut outside);
        }

        let mut kept = vec![0; holders.len()];
        let are_few = leading.len() + outside.iter().filter(|it| it.side == Side::Before).count() <= MAX_LEADING;
        if !are_few {
            // The nearest group says the most about a row.
            outside.sort_by_key(|it| std::cmp::Reverse(it.holder));
        }
        for Outside { holder, way, unnamed, side, .. } in outside {
            let records = &tables.holders[holder];
            let mut field = UnnamedField { is_outside: true, ..way.to(unnamed) };
            field.words.insert(0, self.name_for(records.nodes[0]).into());
            field.words.dedup();
            let fields = if are_few && side == Side::Before { &mut leading } else { &mut main.fields };
            fields.push(field);
            kept[holder] += usize::from(self.always_has_rows(records, rows));
        }
        main.fields.splice(..0, leading);
        kept
    }

    /// What a value's place adds to its worth.
    fn nearness_of(&self, unnamed: &UnnamedField, draft: &Draft, holder: &Records) -> i32 {
        let outline = &draft.outline;
        let node = &outline[unnamed.node];
        let is_group = self[holder.nodes[0]].parent.is_some();
        let is_about_value = node.is_attribute() && node.parent.is_some_and(|element| outline[element].has_text());
        let distance = outline.distance(outline.roots()[0], unnamed.node) + i32::from(is_about_value);
        i32::from(is_group) * GROUP_BONUS - distance
    }

    fn are_too_many_to_wait(&self, rows: &Records, holder: &Records) -> bool {
        self.total_count(&rows.nodes) > MAX_WAITING_ROWS.saturating_mul(self.total_count(&holder.nodes))
    }

    fn side_of(&self, rows: &Records, holder: &Records, unnamed: &UnnamedField) -> Side {
        let mut way: Vec<NodeId> = self.lineage(rows.nodes[0]).take_while(|it| !holder.nodes.contains(it)).collect();
        // The ways to the rows and to the value part somewhere.
        let mut rest = unnamed.field.position.as_str();
        while let Some(inner) = way.last().and_then(|&next| rest.strip_prefix(&format!("{}/", self[next].name))) {
            rest = inner;
            way.pop();
        }
        let Some((&to_rows, parent)) = way.last().and_then(|last| Some((last, self[*last].parent?))) else {
            return Side::After;
        };
        let leads_there =
            |name: &str| rest.strip_prefix(name).is_some_and(|it| it.is_empty() || it.starts_with(['/', '[']));
        let siblings = &self[parent].children;
        // An element's own text is complete only at its end.
        let Some(at) = siblings.iter().position(|&it| leads_there(&self[it].name)) else { return Side::After };
        let other = &self[siblings[at]];
        let is_alternative = self.fill(siblings[at]) + self.fill(to_rows) <= 1.0 && !other.children.is_empty();
        if is_alternative || matches!(other.variant, Variant::Named { .. }) {
            Side::Instead
        } else if siblings[..at].contains(&to_rows) {
            Side::After
        } else {
            Side::Before
        }
    }

    /// Whether each row of a holder has main rows, which then keep the values that they copy.
    fn always_has_rows(&self, holder: &Records, rows: &Records) -> bool {
        let ([holder], [first, ..]) = (&holder.nodes[..], &rows.nodes[..]) else { return false };
        let is_in_holder = self.is_within(*first, *holder);
        is_in_holder && self.lineage(*first).take_while(|node| node != holder).all(|node| self.fill(node) >= 1.0)
    }

    /// How rows reach the nearest of a holder's elements, if any row is in one.
    pub(super) fn way_up(&self, rows: &Records, holder: &Records) -> Option<WayUp> {
        let steps_from = |&row: &NodeId| {
            let top = self.lineage(row).skip(1).position(|above| holder.nodes.contains(&above))?;
            let mut path = String::new();
            let mut steps = Vec::new();
            for (inner, outer) in self.lineage(row).zip(self.lineage(row).skip(1)).take(top + 1) {
                path = if path.is_empty() {
                    self[inner].way_back().into()
                } else {
                    format!("{path}/{}", self[inner].way_back())
                };
                steps.insert(0, (self[outer].name.clone(), path.clone()));
            }
            Some(steps)
        };
        let all: Vec<_> = rows.nodes.iter().map(steps_from).collect();
        let first = all.iter().flatten().next()?;
        if all.iter().all(|steps| steps.as_ref() == Some(first)) {
            return Some(WayUp::Steps(first.clone()));
        }
        if all.iter().all(|steps| steps.as_ref().is_some_and(|steps| steps[0].1 == first[0].1)) {
            return Some(WayUp::Steps(first[..1].to_vec()));
        }
        let node = &self[holder.nodes[0]];
        match node.parent {
            None => Some(WayUp::Search(format!("/{}", node.name))),
            Some(_) => node.has_plain_name().then(|| WayUp::Search(format!("ancestor::{}[1]", node.name))),
        }
    }
}

/// Keeps the values that are worth a column, up to the most that are copied, in their order.
fn keep_worthiest(outside: &mut Vec<Outside>) {
    let mut order: Vec<usize> = (0..outside.len()).collect();
    order.sort_by_key(|&index| -outside[index].worth);
    let mut namesakes = HashMap::<Option<&String>, i32>::default();
    for &index in &order {
        let before = namesakes.entry(outside[index].unnamed.words.last()).or_default();
        outside[index].worth -= *before;
        *before += 1;
    }
    order.sort_by_key(|&index| -outside[index].worth);
    for &index in order.iter().skip(MAX_COPIED) {
        outside[index].worth = i32::MIN;
    }
    // Where the names are codes such as `PID.5`, any value may be the one that identifies.
    let are_words = outside.iter().any(|value| matches!(value.meaning, Meaning::Name | Meaning::Number));
    outside.retain(|value| if are_words { value.worth >= MIN_WORTH } else { value.worth > i32::MIN });
}
