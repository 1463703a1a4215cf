//! Names for columns and tables: short, and unique whatever the letter case.

use foldhash::{HashMap, HashSet};

use super::{
    columns::{UnnamedChild, UnnamedField, UnnamedTable},
    words::is_one_of,
};
use crate::{
    Step,
    batch::{PARENT_KEY, ROW_KEY},
    naming,
    port::{REJECTS, ROWS, UNREAD},
    step::{Field, Operation, Table},
};

/// The most words of its path that a name tries before it takes a number.
const MAX_ROUNDS: usize = 12;
const BARE_WORDS: [&str; 7] = ["name", "id", "code", "type", "value", "number", "date"];
/// What stands between a name that is in use and its number: `id_2`.
const NUMBER_SEPARATOR: &str = "_";

/// The `filename_field` of a step that reads so many files into these fields and tables.
///
/// It is empty for one file, and `file` for more. If that name is in use, it gets a number.
pub fn filename_field(files: usize, fields: &[Field], tables: &[Table]) -> String {
    if files <= 1 {
        return String::new();
    }
    let mut taken = TakenNames::of_columns(fields, tables);
    // The tables without a parent get this column too.
    taken.add(tables.iter().filter(|table| table.is_root()).flat_map(|table| &table.fields).map(|field| &field.name));
    naming::unique("file", |number| format!("file{NUMBER_SEPARATOR}{number}"), |name| taken.has(name))
}

/// The names that are in use among some columns, or among ports.
#[derive(Clone, Default)]
pub(super) struct TakenNames {
    /// In lower case.
    taken: HashSet<String>,
    /// How many numbers each name has used up, so that thousands of namesakes need not try them all again.
    numbers_used: HashMap<String, usize>,
}

impl TakenNames {
    /// The names of a table that has these fields and child tables, which are columns when nested.
    pub fn of_columns(fields: &[Field], tables: &[Table]) -> TakenNames {
        let mut names = TakenNames::default();
        names.add([ROW_KEY, PARENT_KEY]);
        names.add(fields.iter().map(|field| &field.name));
        names.add(tables.iter().map(|table| &table.name));
        names
    }

    pub fn of_main_columns(step: &Step) -> TakenNames {
        let mut names = TakenNames::of_columns(&step.fields, &step.tables);
        names.add([&step.filename_field, &step.rownum_field]);
        names
    }

    /// The step's ports, and those that an operation would bring if one were added.
    pub fn of_ports(step: &Step) -> TakenNames {
        let mut names = TakenNames::default();
        names.add([ROWS, REJECTS, UNREAD, "invalid", "rest"]);
        let mut tables: Vec<&Table> = step.tables.iter().collect();
        while let Some(table) = tables.pop() {
            names.add([&table.name]);
            tables.extend(&table.tables);
        }
        for operation in &step.operations {
            if let Operation::Extract { ports, .. } = operation {
                names.add(ports.iter().map(|port| &port.name));
            }
        }
        names
    }

    fn add(&mut self, names: impl IntoIterator<Item = impl AsRef<str>>) {
        self.taken.extend(names.into_iter().map(|name| name.as_ref().to_lowercase()));
    }

    fn has(&self, name: &str) -> bool {
        self.taken.contains(&name.to_lowercase())
    }

    /// Takes `wanted`, with a number after it if it is in use.
    pub fn claim(&mut self, wanted: &str) -> String {
        let key = wanted.to_lowercase();
        let used_before = self.numbers_used.get(&key).copied().unwrap_or(0);
        let mut used = used_before;
        let numbered = |number: usize| {
            used += 1;
            format!("{wanted}{NUMBER_SEPARATOR}{}", used_before + number)
        };
        let name = naming::unique(wanted, numbered, |name| self.has(name));
        self.numbers_used.insert(key, used);
        self.add([&name]);
        name
    }

    /// Takes a name for a table among `ports`, which is also free among these, its parent's columns.
    pub fn claim_for_table(&mut self, wanted: &str, ports: &mut TakenNames) -> String {
        loop {
            let name = ports.claim(wanted);
            if !self.has(&name) {
                return self.claim(&name);
            }
        }
    }

    pub fn name_fields(&mut self, unnamed: Vec<UnnamedField>) -> Vec<Field> {
        let words: Vec<&[String]> = unnamed.iter().map(|field| &field.words[..]).collect();
        let keeps_name: Vec<bool> = unnamed.iter().map(|field| !field.is_outside && field.words.len() == 1).collect();
        let mut names = shortest_names(&words, &keeps_name, |name| self.has(name));
        // Numbers come last, so that of `id`, `ID` and `id_2` the second does not take the third's name.
        let mut clashing = Vec::new();
        for name in &mut names {
            let is_free = self.taken.insert(name.to_lowercase());
            if !is_free {
                clashing.push(name);
            }
        }
        for name in clashing {
            *name = self.claim(name);
        }
        unnamed.into_iter().zip(names).map(|(unnamed, name)| Field { name, ..unnamed.field }).collect()
    }

    /// Names a table's fields, its child tables and all that is in those. The table itself gets no name or location.
    pub fn name_contents(&mut self, unnamed: UnnamedTable, ports: &mut TakenNames) -> Table {
        let fields = self.name_fields(unnamed.fields);
        let mut names = vec![String::new(); unnamed.children.len()];
        // All siblings have their pick of names before any table inside them has. A table without a parent is
        // never nested, so it may have the name of a column.
        for (columns, are_roots) in [(self, false), (&mut TakenNames::default(), true)] {
            let is_next = |&index: &usize| unnamed.children[index].path.position.starts_with('/') == are_roots;
            let indices: Vec<usize> = (0..names.len()).filter(is_next).collect();
            let words: Vec<&[String]> = indices.iter().map(|&it| &unnamed.children[it].path.words[..]).collect();
            let wanted = shortest_names(&words, &vec![true; words.len()], |name| columns.has(name) || ports.has(name));
            for (index, name) in indices.into_iter().zip(wanted) {
                names[index] = columns.claim_for_table(&name, ports);
            }
        }
        let mut tables = Vec::new();
        for (UnnamedChild { path, mut table }, name) in unnamed.children.into_iter().zip(names) {
            // A table `tax` inside `line` can then be called `line_tax`.
            for grandchild in &mut table.children {
                grandchild.path.words.insert(0, name.clone());
            }
            let contents = TakenNames::of_columns(&[], &[]).name_contents(table, ports);
            tables.push(Table { name, location: path.position, ..contents });
        }
        Table { fields, tables, optional: unnamed.is_optional, ..Table::default() }
    }
}

/// For each list of words, the last one and as many of those before it as it takes to differ from the others.
///
/// `bill address city`, `bill address zip` and `ship address city` give `bill_city`, `zip` and `ship_city`.
/// A list that `has_priority` does not grow because of one that has not.
fn shortest_names(lists: &[&[String]], has_priority: &[bool], is_taken: impl Fn(&str) -> bool) -> Vec<String> {
    let mut names: Vec<String> = lists.iter().map(|words| words.last().cloned().unwrap_or_default()).collect();
    // For each list, the words that it has not yet used or passed over.
    let mut rests: Vec<&[String]> = lists.iter().map(|words| &words[..words.len().saturating_sub(1)]).collect();
    for _ in 1..MAX_ROUNDS {
        let mut namesakes = HashMap::<String, Vec<usize>>::default();
        for (index, name) in names.iter().enumerate() {
            namesakes.entry(name.to_lowercase()).or_default().push(index);
        }
        namesakes
            .retain(|name, group| (group.len() > 1 || is_taken(name)) && group.iter().any(|&it| !rests[it].is_empty()));
        if namesakes.is_empty() {
            break;
        }
        for (name, mut group) in namesakes {
            if !is_taken(&name) && group.iter().filter(|&&index| has_priority[index]).count() == 1 {
                group.retain(|&index| !has_priority[index]);
            }
            // A word that all have next would tell none apart.
            let next = rests[group[0]].last();
            let is_shared = group.len() > 1 && group.iter().all(|&it| rests[it].len() > 1 && rests[it].last() == next);
            // But whose name or code it is must be said: `Contact_Name` is not the name of the party.
            let is_shared = is_shared && !is_one_of(&name, &BARE_WORDS);
            for index in group {
                let Some((word, rest)) = rests[index].split_last() else { continue };
                rests[index] = rest;
                let says_nothing = is_one_of(word, &["id"]) && !rest.is_empty();
                if !is_shared && !says_nothing && !names[index].starts_with(&format!("{word}_")) {
                    names[index] = format!("{word}_{}", names[index]);
                }
            }
        }
    }
    names
}
