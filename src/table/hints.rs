//! Says so when a location or a position has matched nothing, with the nearest name that the files have.

use std::collections::BTreeSet;

use super::{layout::Table, part::Part};
use crate::{
    Error,
    error::{Setting, nearest, quote},
    xpath::{Leaf, Start, local_part},
};

/// For a name that is right but for its namespace.
pub const MIND_NAMESPACES: &str =
    "Write the prefix that `namespaces` lists for it, or no prefix if it is not listed there.";

const MAY_BE_EMPTY: &str = "Correct the location, or set `allow_empty: true` if there may be no rows.";

/// Something that a reader has come across.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Sight {
    /// The location was followed until this many hops remained.
    Reached { remaining: usize },
    /// An element stood where the first of so many remaining hops should have.
    Stray { remaining: usize, name: String },
    /// An element's or attribute's path from a row of this table, or else from the document.
    Node(Option<usize>, String),
}

pub struct Hints {
    sights: BTreeSet<Sight>,
    matched: Vec<Vec<bool>>,
}

impl Hints {
    pub fn new(tables: &[Table]) -> Hints {
        Hints {
            sights: BTreeSet::new(),
            matched: tables.iter().map(|table| vec![false; table.columns.len()]).collect(),
        }
    }

    pub fn note(&mut self, part: &mut Part) {
        self.sights.extend(std::mem::take(&mut part.sights));
        for (matched, rows) in self.matched.iter_mut().zip(&mut part.tables) {
            matched.iter_mut().zip(std::mem::take(&mut rows.matched)).for_each(|(ever, now)| *ever |= now);
        }
    }

    /// For a run in which no row passed of so many `found`: the error, if other elements stood in their place.
    pub fn no_rows(&self, tables: &[Table], found: u64) -> Option<Error> {
        if found > 0 {
            let error = Error::new(format!("no row was found: the location's predicates hold for none of {found}"));
            return Some(error.remedy(MAY_BE_EMPTY).about(Setting::Content("location")));
        }
        let location = &tables[0].location;
        let reached = |sight: &Sight| if let Sight::Reached { remaining } = sight { Some(*remaining) } else { None };
        let nearest_miss = self.sights.iter().filter_map(reached).min().unwrap_or(location.len());
        let strays = self.sights.iter().filter_map(|sight| match sight {
            Sight::Stray { remaining, name } if *remaining == nearest_miss => Some(name.as_str()),
            _ => None,
        });
        let wanted = location.get(location.len() - nearest_miss)?.name.name();
        let namesake = strays.clone().find(|stray| local_part(stray) == local_part(wanted));
        let (wanted, found) = (quote(wanted), namesake.or_else(|| nearest(wanted, strays))?);
        let error =
            Error::new(format!("no row was found: where the location has {wanted}, the nearest name is <{found}>"));
        let error = error.remedy(match namesake {
            Some(_) => format!("Its namespace differs. {MIND_NAMESPACES}"),
            None => MAY_BE_EMPTY.into(),
        });
        Some(error.about(Setting::Content("location")))
    }

    /// The error for a child table that has no row only because of its location's letter case.
    pub fn miscased_table(&self, tables: &[Table], rows: &[u64]) -> Option<Error> {
        tables.iter().zip(rows).filter(|(_, rows)| **rows == 0).find_map(|(table, _)| {
            let (parent, wanted) = (table.parent?, path_of(table));
            let differs = |path: &&str| *path != wanted && path.to_lowercase() == wanted.to_lowercase();
            let found = quote(self.paths(Some(parent)).find(differs)?);
            let (name, wanted) = (quote(&table.name), quote(&wanted));
            let error = Error::new(format!("the location of table {name} has {wanted} where the data has {found}"));
            let error = error.remedy("Correct the letter case, or set `ignore_case`.");
            Some(error.about(table.setting("location")))
        })
    }

    /// A warning for each child table and field that matched nothing, given each table's rows before and after its guards.
    pub fn warnings(&self, tables: &[Table], found: &[u64], rows: &[u64]) -> Vec<Error> {
        // Each suggestion compares with every path, which is too slow for thousands of them.
        const SUGGESTIONS: usize = 50;
        let mut warnings = Vec::new();
        for (index, table) in tables.iter().enumerate() {
            if let Some(parent) = table.parent.filter(|&parent| rows[index] == 0 && rows[parent] > 0) {
                let error = Error::new(format!("the location of table {} matched nothing", quote(&table.name)));
                let remedy = match found[index] {
                    0 => self.suggest(Some(parent), &path_of(table)),
                    found => format!("Its predicates hold for none of {found}."),
                };
                warnings.push(error.remedy(remedy).about(table.setting("location")));
            }
            for (number, column) in table.fields().iter().enumerate() {
                if rows[index] == 0 || self.matched[index][number] {
                    continue;
                }
                let position = &column.position;
                let mut wanted: Vec<String> = position.hops.iter().map(|hop| hop.name.name().into()).collect();
                wanted.extend(if let Leaf::Attribute(name) = &position.leaf {
                    Some(format!("@{}", name.name()))
                } else {
                    None
                });
                let within = match position.start {
                    Start::Up(0) => Some(index),
                    Start::Up(_) => table.parent,
                    Start::Document => None,
                };
                let remedy =
                    if warnings.len() < SUGGESTIONS { self.suggest(within, &wanted.join("/")) } else { String::new() };
                let error = Error::new(format!("the position {} matched nothing", quote(&column.field.position)));
                let setting = Setting::Field { table: table.name.clone(), index: number, key: "position" };
                warnings.push(error.in_field(&column.field.name).remedy(remedy).about(setting));
            }
        }
        warnings
    }

    fn paths(&self, within: Option<usize>) -> impl Iterator<Item = &str> + Clone {
        self.sights.iter().filter_map(move |sight| match sight {
            Sight::Node(table, path) if *table == within => Some(path.as_str()),
            _ => None,
        })
    }

    fn suggest(&self, within: Option<usize>, wanted: &str) -> String {
        fn leaf(path: &str) -> &str {
            path.rsplit(['/', '@', ':']).next().unwrap_or(path)
        }
        let paths = self.paths(within);
        // The right name in another place is likelier than a path of similar letters.
        let name = nearest(leaf(wanted), paths.clone().map(leaf));
        let path = nearest(wanted, paths.filter(|path| Some(leaf(path)) == name));
        path.map_or_else(String::new, |path| format!("The nearest in the data is {}.", quote(path)))
    }
}

fn path_of(table: &Table) -> String {
    table.location.iter().map(|hop| hop.name.name()).collect::<Vec<_>>().join("/")
}
