//! Says so when a location or a position has matched nothing, with the nearest name that the files have.

mod documents;
mod name_log;
mod nearest;

use std::collections::BTreeSet;

pub use self::{
    documents::{DocumentJudge, Judgement, Landmark, SightingCounter, SpanSightings},
    name_log::{DataPath, NameLog},
    nearest::NearestPaths,
};
use self::{name_log::SeenName, nearest::spell};
use super::XmlSource;
use crate::{
    Error, Result,
    error::{Setting, nearest, quote},
    parallel::Flow,
    rows::{ColumnId, MAIN, PerTable, RowCounts, TableId, Tables},
    xpath::{Hop, Leaf, Name, NameTest, Predicate, ValueType, local_part},
};

const MIND_NAMESPACES: &str =
    "Write the prefix that `namespaces` lists for it, or no prefix if it is not listed there.";
const MIND_CASE: &str = "Correct the letter case, or set `ignore_case`.";
const MAY_BE_EMPTY: &str = "Correct the location, or set `allow_empty: true` if there may be no rows.";

/// What a reader has seen in one chunk.
pub struct Seen {
    pub names: Vec<SeenName>,
    /// For each column, whether it has matched anything.
    pub has_matched: PerTable<Vec<bool>>,
}

/// What the readers on all threads have seen.
pub struct Hints {
    /// They are sorted, so that a tie between two names does not depend on which thread was first.
    names: BTreeSet<SeenName>,
    has_matched: PerTable<Vec<bool>>,
}

impl Hints {
    pub fn new(tables: &Tables) -> Hints {
        Hints { names: BTreeSet::new(), has_matched: tables.map(|table| vec![false; table.columns.len()]) }
    }

    pub fn add(&mut self, seen: Seen) {
        self.names.extend(seen.names);
        for (ever, now) in self.has_matched.iter_mut().flatten().zip(seen.has_matched.into_iter().flatten()) {
            *ever |= now;
        }
    }

    /// For a run in which none of so many `found` main rows passed. An empty export is no error, but other
    /// elements in the place of the rows are, unless the step knows them all.
    pub fn check_for_rows(&self, source: &XmlSource, found: u64) -> Result<()> {
        let error = if found > 0 {
            let problem = format!("no row was found: the location's predicates hold for none of {found}");
            Some(Error::new(problem).remedy(MAY_BE_EMPTY))
        } else if source.finds_unread && !self.names.contains(&SeenName::UnknownElement) {
            None
        } else {
            let paths = &source.paths[MAIN];
            self.wrong_location(paths.location())
                .or_else(|| paths.rows_on_tree.as_ref().and_then(|_| self.nothing_selected()))
        };
        match error {
            Some(error) => Err(error.about(Setting::Content("location"))),
            None => Ok(()),
        }
    }

    /// For a location on a tree, of which nobody can tell where it got stuck. An empty root is an empty export.
    fn nothing_selected(&self) -> Option<Error> {
        let has_content = self.names.iter().any(|seen| matches!(seen, SeenName::Node(path) if path.text.contains('/')));
        has_content.then(|| Error::new("no row was found: the location selects nothing").remedy(MAY_BE_EMPTY))
    }

    /// Finds the hop at which the location got stuck, and names the likeliest of the elements that stood there.
    fn wrong_location(&self, location: &[Hop]) -> Option<Error> {
        let mut fewest_left = location.len();
        for seen in &self.names {
            if let SeenName::Reached { hops_left } = seen {
                fewest_left = fewest_left.min(*hops_left);
            }
        }
        let wanted = location.get(location.len() - fewest_left)?.name.name();
        let others = self.names.iter().filter_map(|seen| match seen {
            SeenName::StoodInstead { hops_left, name } if *hops_left == fewest_left => Some(name.as_str()),
            _ => None,
        });
        let (found, remedy) = match others.clone().find(|other| local_part(other) == local_part(wanted)) {
            Some(namesake) => (namesake, format!("Its namespace differs. {MIND_NAMESPACES}")),
            None => (nearest(wanted, others)?, MAY_BE_EMPTY.into()),
        };
        let wanted = quote(wanted);
        let problem = format!("no row was found: where the location has {wanted}, the nearest name is <{found}>");
        Some(Error::new(problem).remedy(remedy))
    }

    /// Fails if a table besides the main one has no row only because of the letter case in its location.
    pub fn check_letter_case(&self, source: &XmlSource, tables: &Tables, counts: &PerTable<RowCounts>) -> Result<()> {
        let nearest = self.nearest_paths(source, tables);
        for (id, table) in tables.iter().filter(|&(id, _)| id != MAIN && counts[id].found == 0) {
            let wanted = spell(source.paths[id].location(), &Leaf::Element);
            let differs_in_case = |path: &&str| *path != wanted && path.to_lowercase() == wanted.to_lowercase();
            if let Some(found) = nearest.paths_in(table.parent).find(differs_in_case) {
                let problem = format!(
                    "the location of table {} has {} where the data has {}",
                    quote(&table.name),
                    quote(&wanted),
                    quote(found)
                );
                return Err(Error::new(problem).remedy(MIND_CASE).about(id.setting(&table.name, "location")));
            }
        }
        Ok(())
    }

    /// A warning for each table and each field that has matched nothing, although it had the chance.
    pub fn warnings(
        &self,
        source: &XmlSource,
        tables: &Tables,
        counts: &PerTable<RowCounts>,
        flow: Flow,
    ) -> Vec<Error> {
        let nearest = self.nearest_paths(source, tables);
        let mut warnings = Vec::new();
        for (id, table) in tables.iter() {
            if counts[id].passed == 0 {
                let had_the_chance = table.parent.map_or(flow.is_continue(), |parent| counts[parent].passed > 0);
                if id != MAIN && had_the_chance && !table.is_optional {
                    warnings.push(table_warning(&nearest, source, tables, id, counts[id].found));
                }
                continue;
            }
            for index in (0..table.fields().len()).filter(|&index| !table.columns[index].field.optional) {
                let column = ColumnId { table: id, index };
                let is_missing = |name: &&String| !self.names.contains(&SeenName::FoundForExpression((*name).clone()));
                let missing_name = source.paths[id].fields[index].names.iter().find(is_missing);
                let program = source.paths[id].fields[index].program.as_ref();
                let is_computed = program.is_some_and(|program| program.value_type != ValueType::Nodes);
                if self.has_matched[id][index] && !(is_computed && missing_name.is_some()) {
                    continue;
                }
                warnings.push(match missing_name {
                    Some(name) => field_warning(tables, column, Some(name)).remedy(nearest.remedy_for_name(id, name)),
                    None => field_warning(tables, column, None).remedy(nearest.remedy_for(column, warnings.len())),
                });
            }
        }
        warnings
    }

    pub fn nearest_paths(&self, source: &XmlSource, tables: &Tables) -> NearestPaths {
        let in_data = self
            .names
            .iter()
            .filter_map(|seen| if let SeenName::Node(path) = seen { Some(path.clone()) } else { None });
        NearestPaths::new(in_data.collect(), source, tables)
    }
}

/// The warning for a file in which the predicates of the main `location` have dropped all of so many rows.
pub fn filtered_warning(nearest: &NearestPaths, location: &[Hop], found: u64) -> Error {
    let predicates = location.last().into_iter().flat_map(|hop| &hop.predicates);
    let tested = predicates.filter_map(Predicate::path).next();
    let suggestion = tested.map(|path| nearest.remedy(Some(MAIN), &spell(&path.hops, &path.leaf))).unwrap_or_default();
    Error::new(format!("the location's predicates hold for none of this file's {found} rows"))
        .remedy(format!("{suggestion} {MAY_BE_EMPTY}").trim_start())
        .about(Setting::Content("location"))
}

fn table_warning(nearest: &NearestPaths, source: &XmlSource, tables: &Tables, id: TableId, found: u64) -> Error {
    let table = &tables[id];
    let remedy = match found {
        0 => nearest.remedy(table.parent, &spell(source.paths[id].location(), &Leaf::Element)),
        _ => format!("Its predicates hold for none of {found}."),
    };
    let error = Error::new(format!("the location of table {} matched nothing", quote(&table.name)));
    error.remedy(remedy).about(id.setting(&table.name, "location"))
}

/// `name` is the part of the position that has matched nothing, if that is known.
fn field_warning(tables: &Tables, column: ColumnId, name: Option<&str>) -> Error {
    let field = &tables[column].field;
    let setting = Setting::Field { table: tables[column.table].name.clone(), index: column.index, key: "position" };
    let part = name.map(|name| format!("{} in ", quote(name))).unwrap_or_default();
    Error::new(format!("{part}the position {} matched nothing", quote(&field.position)))
        .in_field(&field.name)
        .about(setting)
}

/// An element that would be on the way to the main rows, but for its letter case.
pub struct WrongCase<'p> {
    pub wanted: &'p NameTest,
    pub found: String,
}

pub fn wrong_case_error(WrongCase { wanted, found }: &WrongCase) -> Error {
    Error::new(format!("the location has {} where the file has <{found}>", quote(wanted.name()))).remedy(MIND_CASE)
}

/// The error for a root element that the first hop of the location does not accept.
pub fn wrong_root_error(wanted: &NameTest, root: &Name) -> Error {
    let wanted = wanted.name();
    let problem = format!("the root element is <{}>, but the location starts with {}", root.qualified, quote(wanted));
    let remedy = if local_part(wanted) == root.local {
        format!("The root's namespace is {}. {MIND_NAMESPACES}", quote(root.uri))
    } else {
        format!("Start it with {}, or with `//` for any depth.", quote(root.qualified))
    };
    Error::new(problem).remedy(remedy).about(Setting::Content("location"))
}
