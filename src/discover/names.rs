//! Names for columns and tables: short, and unique whatever the letter case.

use foldhash::{HashMap, HashSet};

use super::columns::{Column, Sheet};
use crate::{
    Step,
    batch::{PARENT_KEY, ROW_KEY},
    port::{REJECTS, ROWS},
    step::{Field, Operation, Table},
};

/// The most words that a name takes from its path before it takes a number.
const MOST_WORDS: usize = 8;

/// The names that are in use among some columns, or among ports.
#[derive(Clone, Default)]
pub(super) struct Names {
    taken: HashSet<String>,
    /// The last number that each name was given.
    numbers: HashMap<String, usize>,
}

impl Names {
    /// The names of a table that has these fields and child tables, which are columns when nested.
    pub fn of_columns(fields: &[Field], tables: &[Table]) -> Names {
        let names = fields.iter().map(|field| &field.name).chain(tables.iter().map(|table| &table.name));
        Names::default().with([ROW_KEY, PARENT_KEY]).with(names)
    }

    pub fn of_main_columns(step: &Step) -> Names {
        Names::of_columns(&step.fields, &step.tables).with([&step.filename_field, &step.rownum_field])
    }

    pub fn of_ports(step: &Step) -> Names {
        let mut names = Names::default().with([ROWS, REJECTS, "invalid", "rest"]);
        let mut tables: Vec<&Table> = step.tables.iter().collect();
        while let Some(table) = tables.pop() {
            names = names.with([&table.name]);
            tables.extend(&table.tables);
        }
        step.operations.iter().fold(names, |names, operation| match operation {
            Operation::Extract { ports, .. } => names.with(ports.iter().map(|port| &port.name)),
            _ => names,
        })
    }

    fn with(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Names {
        self.taken.extend(names.into_iter().map(|name| name.as_ref().to_lowercase()));
        self
    }

    fn has(&self, name: &str) -> bool {
        self.taken.contains(&name.to_lowercase())
    }

    /// Takes `wanted`, with a number after it if it is in use.
    pub fn claim(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        while !self.taken.insert(name.to_lowercase()) {
            let number = self.numbers.entry(wanted.to_lowercase()).or_insert(1);
            *number += 1;
            name = format!("{wanted}_{number}");
        }
        name
    }

    /// Takes a name for a table among `ports`, which is also free among these, its parent's columns.
    pub fn claim_for_table(&mut self, wanted: &str, ports: &mut Names) -> String {
        loop {
            let name = ports.claim(wanted);
            if !self.has(&name) {
                return self.claim(&name);
            }
        }
    }

    pub fn fields(&mut self, columns: Vec<Column>) -> Vec<Field> {
        let wanted =
            shortest(&columns.iter().map(|column| &column.words[..]).collect::<Vec<_>>(), |name| self.has(name));
        // A number must not take the name that a later column has by right.
        let firsts: Vec<bool> = wanted.iter().map(|name| self.taken.insert(name.to_lowercase())).collect();
        let names = wanted.into_iter().zip(firsts).map(|(name, first)| if first { name } else { self.claim(&name) });
        columns.into_iter().zip(names).map(|(column, name)| Field { name, ..column.field }).collect()
    }

    pub fn sheet(&mut self, sheet: Sheet, ports: &mut Names) -> (Vec<Field>, Vec<Table>) {
        let fields = self.fields(sheet.columns);
        let words: Vec<_> = sheet.children.iter().map(|(route, _)| &route.words[..]).collect();
        let wanted = shortest(&words, |name| self.has(name) || ports.has(name));
        let names: Vec<String> = wanted.iter().map(|name| self.claim_for_table(name, ports)).collect();
        let table = |((route, sheet), name): ((super::columns::Route, Sheet), String)| {
            let mut inner = Names::of_columns(&[], &[]);
            let (fields, tables) = inner.sheet(sheet.under(&name), ports);
            Table { name, location: route.position, fields, tables }
        };
        (fields, sheet.children.into_iter().zip(names).map(table).collect())
    }
}

impl Sheet {
    /// Lets the names of its child tables draw on its own.
    fn under(mut self, name: &str) -> Sheet {
        self.children.iter_mut().for_each(|(route, _)| route.words.insert(0, name.into()));
        self
    }
}

/// For each list of words, as many of the last ones as it takes to differ from the others.
fn shortest(lists: &[&[String]], is_taken: impl Fn(&str) -> bool) -> Vec<String> {
    let mut lengths = vec![1; lists.len()];
    loop {
        let name = |(words, length): (&&[String], &usize)| words[words.len().saturating_sub(*length)..].join("_");
        let names: Vec<String> = lists.iter().zip(&lengths).map(name).collect();
        let mut uses = HashMap::<String, usize>::default();
        names.iter().for_each(|name| *uses.entry(name.to_lowercase()).or_default() += 1);
        let mut has_grown = false;
        for ((name, words), length) in names.iter().zip(lists).zip(&mut lengths) {
            if (uses[&name.to_lowercase()] > 1 || is_taken(name)) && *length < words.len().min(MOST_WORDS) {
                (*length, has_grown) = (*length + 1, true);
            }
        }
        if !has_grown {
            return names;
        }
    }
}
