//! Says so when a location or a position has matched nothing, with the nearest name that the files have.

use std::collections::BTreeSet;

use super::{layout::Table, part::Part};
use crate::{
    Error,
    error::{Setting, nearest, quote},
    step::position::{Leaf, Start},
};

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

pub struct Hints<'p> {
    tables: &'p [Table],
    sights: BTreeSet<Sight>,
    matched: Vec<Vec<bool>>,
}

impl<'p> Hints<'p> {
    pub fn new(tables: &'p [Table]) -> Hints<'p> {
        Hints {
            tables,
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

    /// For a run that found no row: the error, if other elements stood in their place.
    pub fn no_rows(&self) -> Option<Error> {
        let location = &self.tables[0].location;
        let reached = |sight: &Sight| if let Sight::Reached { remaining } = sight { Some(*remaining) } else { None };
        let nearest_miss = self.sights.iter().filter_map(reached).min().unwrap_or(location.len());
        let strays = self.sights.iter().filter_map(|sight| match sight {
            Sight::Stray { remaining, name } if *remaining == nearest_miss => Some(name.as_str()),
            _ => None,
        });
        let wanted = location.get(location.len() - nearest_miss)?.name.name();
        let (wanted, found) = (quote(wanted), nearest(wanted, strays)?);
        let error =
            Error::new(format!("no row was found: where the location has {wanted}, the nearest name is <{found}>"));
        let error = error.remedy("Correct the location, or set `allow_empty: true` if there may be no rows.");
        Some(error.about(Setting::Content("location")))
    }

    /// A warning for each child table and field that matched nothing, given each table's rows.
    pub fn warnings(&self, rows: &[u64]) -> Vec<Error> {
        // Each suggestion compares with every path, which is too slow for thousands of them.
        const SUGGESTIONS: usize = 50;
        let mut warnings = Vec::new();
        for (index, table) in self.tables.iter().enumerate() {
            if let Some(parent) = table.parent.filter(|&parent| rows[index] == 0 && rows[parent] > 0) {
                let wanted = table.location.iter().map(|hop| hop.name.name()).collect::<Vec<_>>().join("/");
                let error = Error::new(format!("the location of table {} matched nothing", quote(&table.name)));
                let setting = Setting::Table(table.name.clone(), "location");
                warnings.push(error.remedy(self.suggest(Some(parent), &wanted)).about(setting));
            }
            for (number, column) in table.columns.iter().enumerate() {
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

    fn suggest(&self, within: Option<usize>, wanted: &str) -> String {
        fn leaf(path: &str) -> &str {
            path.rsplit(['/', '@']).next().unwrap_or(path)
        }
        let paths = self.sights.iter().filter_map(|sight| match sight {
            Sight::Node(table, path) if *table == within => Some(path.as_str()),
            _ => None,
        });
        // The right name in another place is likelier than a path of similar letters.
        let name = nearest(leaf(wanted), paths.clone().map(leaf));
        let path = nearest(wanted, paths.filter(|path| Some(leaf(path)) == name));
        path.map_or_else(String::new, |path| format!("The nearest in the data is {}.", quote(path)))
    }
}
