//! Keeps a step's `left_out` in line with an edit, so that only what is really new is ever reported.
//!
//! Each field *claims* some paths. Those that an edit stops claiming are left out, and those that it starts to
//! claim are no longer. So it makes no difference whether a field was unticked, deleted or given another position.

use std::hash::Hash;

use foldhash::HashSet;

use super::{NodeId, Outline};
use crate::{
    Step,
    step::{Context, Field, Table, Type},
    xpath::{AND_ALL_INSIDE, Hop, Leaf, LeftOutPath, Location, Position, Predicate, Start},
};

/// A field that reads more paths than this is left out as one, which ends in `/**`.
const MAX_PATHS_OF_FIELD: usize = 100;

/// Changes the `left_out` of `after`, which an edit has made of `before`. `outline` is that of their files.
pub fn update_left_out(before: &Step, after: &mut Step, context: &Context, outline: Option<&Outline>) {
    if before.content.blank() != after.content.blank() {
        // Paths in one kind of content mean nothing in another.
        return after.left_out.clear();
    }
    if after.content.is_flat() {
        return update_columns(before, after);
    }
    let [old, new] = [before, &*after].map(|step| claims(step, context, outline));
    let lost = only_in(&old, &new).flat_map(|claim| claim.paths(outline));
    let gained = only_in(&new, &old).filter(|claim| outline.is_none_or(|outline| claim.is_sure(outline)));
    let gained: HashSet<String> = gained.flat_map(|claim| claim.paths(outline)).collect();

    let paths = after.left_out.drain(..).chain(lost).flat_map(|path| rest_of(path, &gained));
    after.left_out = without_repeats(paths.filter(|path| !gained.contains(path)));
}

fn update_columns(before: &Step, after: &mut Step) {
    let columns = |step: &Step| Vec::from_iter(step.fields.iter().map(|field| field.position.trim().to_owned()));
    let [old, new] = [before, &*after].map(columns);
    let gained: HashSet<&String> = only_in(&new, &old).collect();
    let lost = only_in(&old, &new).filter(|column| !column.is_empty()).cloned();
    after.left_out = without_repeats(after.left_out.drain(..).chain(lost).filter(|column| !gained.contains(column)));
}

fn only_in<'a, T: Eq + Hash>(items: &'a [T], others: &'a [T]) -> impl Iterator<Item = &'a T> {
    let others: HashSet<&T> = others.iter().collect();
    items.iter().filter(move |item| !others.contains(item))
}

fn without_repeats(paths: impl Iterator<Item = String>) -> Vec<String> {
    let mut known = HashSet::default();
    paths.filter(|path| known.insert(path.clone())).collect()
}

/// What must stay of a left-out path, if the same path without its predicates is now read.
///
/// `r/p[@k='size']/@v` also accounts for the key that it tests. So once all of `r/p/@v` is read, `r/p/@k` stays.
fn rest_of(path: String, read: &HashSet<String>) -> Vec<String> {
    let Ok(LeftOutPath { position, is_whole: false }) = LeftOutPath::parse(&path) else { return vec![path] };
    let plain = Position { hops: without_predicates(&position.hops), ..position.clone() };
    if spell(&[], &plain).is_none_or(|plain| !read.contains(&plain)) {
        return vec![path];
    }
    let mut keys = Vec::new();
    for (index, hop) in position.hops.iter().enumerate() {
        for predicate in &hop.predicates {
            if let Predicate::Equals(key, _) | Predicate::EqualsNumber(key, _) | Predicate::Has(key) = predicate {
                keys.extend(spell(&plain.hops[..=index], key));
            }
        }
    }
    keys
}

fn without_predicates(hops: &[Hop]) -> Vec<Hop> {
    hops.iter().map(|hop| Hop { predicates: Vec::new(), ..hop.clone() }).collect()
}

/// A position as `left_out` spells it: `../@id` from the row `shop/order` is `shop/@id`.
///
/// There is none for a name, which is no value, nor where `..` leads up through a `//`.
fn spell(row: &[Hop], position: &Position) -> Option<String> {
    let start = match position.start {
        Start::Document => &[],
        Start::Up(levels) => {
            let (above, passed) = row.split_at(row.len().checked_sub(levels)?);
            passed.iter().all(|hop| !hop.any_depth).then_some(above)?
        }
    };
    let hops = [start, &position.hops].concat();
    let element = (!hops.is_empty()).then(|| Location { hops }.to_string())?;
    match &position.leaf {
        Leaf::Element | Leaf::OwnText => Some(element),
        Leaf::Attribute(name) => Some(format!("{element}/@{name}")),
        Leaf::Name | Leaf::LocalName => None,
    }
}

/// What one field reads.
#[derive(PartialEq, Eq, Hash)]
struct Claim {
    /// From the document to the field's row. It has no predicates, since a row that fails one reports nothing.
    row: Vec<Hop>,
    position: Position,
    extent: Extent,
}

/// How much of an element is read.
#[derive(PartialEq, Eq, Hash)]
enum Extent {
    OwnText,
    AllText,
    Markup,
}

fn claims(step: &Step, context: &Context, outline: Option<&Outline>) -> Vec<Claim> {
    let mut claims = Vec::new();
    let row = hops_of(step.content.location(), context);
    // With a mistyped location, the fields lead to paths that no file has.
    if let Some(row) = row.filter(|row| outline.is_none_or(|outline| !outline.follow_hops(None, row).is_empty())) {
        add_claims(&row, &step.fields, &step.tables, context, &mut claims);
    }
    claims
}

fn add_claims(row: &[Hop], fields: &[Field], tables: &[Table], context: &Context, claims: &mut Vec<Claim>) {
    claims.extend(fields.iter().filter_map(|field| Claim::of(row, field)));
    for table in tables {
        if let Some(hops) = hops_of(&table.location, context) {
            add_claims(&[row, &hops].concat(), &table.fields, &table.tables, context, claims);
        }
    }
}

fn hops_of(location: &str, context: &Context) -> Option<Vec<Hop>> {
    Some(without_predicates(&Location::parse(&context.expand(location).ok()?).ok()?.hops))
}

impl Claim {
    fn of(row: &[Hop], field: &Field) -> Option<Claim> {
        let position = Position::parse(&field.position).ok()?;
        let extent = match position.leaf {
            Leaf::Name | Leaf::LocalName => return None,
            Leaf::Element if field.kind == Type::Xml => Extent::Markup,
            Leaf::Element if field.all_text => Extent::AllText,
            Leaf::Element | Leaf::OwnText | Leaf::Attribute(_) => Extent::OwnText,
        };
        Some(Claim { row: row.into(), position, extent })
    }

    /// The paths of the outline where those say the same, and otherwise the one that the field spells.
    fn paths(&self, outline: Option<&Outline>) -> Vec<String> {
        let found = outline.map(|outline| self.paths_in(outline)).unwrap_or_default();
        let has_predicates = self.position.hops.iter().any(|hop| !hop.predicates.is_empty());
        let ending = if self.extent == Extent::OwnText { "" } else { AND_ALL_INSIDE };
        match spell(&self.row, &self.position) {
            Some(path) if has_predicates || !(1..=MAX_PATHS_OF_FIELD).contains(&found.len()) => vec![path + ending],
            _ => found,
        }
    }

    fn paths_in(&self, outline: &Outline) -> Vec<String> {
        let tops = outline.follow_position(&outline.follow_hops(None, &self.row), &self.position);
        let is_read = |&node: &NodeId| match self.extent {
            Extent::OwnText => true,
            Extent::AllText => outline[node].has_value() && !outline[node].is_attribute(),
            Extent::Markup => outline[node].has_value(),
        };
        let nodes = outline.walk(&tops, |_| self.extent != Extent::OwnText);
        nodes.into_iter().filter(is_read).map(|node| outline.location(node)).collect()
    }

    /// Whether it reads its values wherever they stand. `../@name` misses the name of a group without rows.
    fn is_sure(&self, outline: &Outline) -> bool {
        let Start::Up(levels @ 1..) = self.position.start else { return true };
        let is_in_every_parent =
            |node: NodeId| outline[node].parent.is_none_or(|parent| outline[node].parents == outline[parent].count);
        let rows = outline.follow_hops(None, &self.row);
        rows.into_iter().all(|row| outline.lineage(row).take(levels).all(is_in_every_parent))
    }
}
