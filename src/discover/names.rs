//! Names for columns and tables: short, and unique whatever the letter case.

use foldhash::{HashMap, HashSet};

use super::columns::{UnnamedChild, UnnamedField, UnnamedTable};
use crate::{
    Step,
    batch::{PARENT_KEY, ROW_KEY},
    naming,
    port::{REJECTS, ROWS, UNREAD},
    step::{Field, Operation, Table},
};

/// The most words that a name takes from its path before it takes a number.
const MAX_WORDS: usize = 8;
/// What stands between a name that is in use and its number: `id_2`.
const NUMBER_SEPARATOR: &str = "_";

/// The `filename_field` of a step that reads so many files into these fields and tables.
///
/// It is empty for one file, and `file` for more. If that name is in use, it gets a number.
pub fn filename_field(files: usize, fields: &[Field], tables: &[Table]) -> String {
    if files <= 1 {
        return String::new();
    }
    let taken = TakenNames::of_columns(fields, tables);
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
        let mut names = shortest_names(&words, |name| self.has(name));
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
        let words: Vec<&[String]> = unnamed.children.iter().map(|child| &child.path.words[..]).collect();
        let wanted = shortest_names(&words, |name| self.has(name) || ports.has(name));
        // All siblings have their pick of names before any table inside them has.
        let names: Vec<String> = wanted.iter().map(|name| self.claim_for_table(name, ports)).collect();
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

/// For each list of words, as many of the last ones as it takes to differ from the others.
///
/// `bill city`, `bill zip` and `ship city` give `bill_city`, `zip` and `ship_city`.
fn shortest_names(lists: &[&[String]], is_taken: impl Fn(&str) -> bool) -> Vec<String> {
    let mut lengths = vec![1; lists.len()];
    loop {
        let name = |(words, length): (&&[String], &usize)| words[words.len().saturating_sub(*length)..].join("_");
        let names: Vec<String> = lists.iter().zip(&lengths).map(name).collect();
        let mut uses = HashMap::<String, usize>::default();
        for name in &names {
            *uses.entry(name.to_lowercase()).or_default() += 1;
        }
        let mut has_grown = false;
        for ((name, words), length) in names.iter().zip(lists).zip(&mut lengths) {
            let clashes = uses[&name.to_lowercase()] > 1 || is_taken(name);
            if clashes && *length < words.len().min(MAX_WORDS) {
                *length += 1;
                has_grown = true;
            }
        }
        if !has_grown {
            return names;
        }
    }
}
