//! The lists of fields in a step, which of them are selected, and edits to many at once.

use std::collections::{BTreeSet, HashSet};

use crate::{
    Error, Result, Step,
    error::quote,
    gui::words::{TYPES, unused},
    port::ROWS,
    step::{Field, Operation, Table, Type},
};

/// Whose fields they are.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Owner {
    /// The index at each level of child tables; none for the main table.
    Table(Vec<usize>),
    /// The index of a Parse operation.
    Parse(usize),
}

impl Default for Owner {
    fn default() -> Owner {
        Owner::Table(Vec::new())
    }
}

impl Owner {
    /// Every owner in a step, parents first.
    pub fn all(step: &Step) -> Vec<Owner> {
        fn descend(tables: &[Table], parent: &[usize], owners: &mut Vec<Owner>) {
            owners.push(Owner::Table(parent.into()));
            for (index, table) in tables.iter().enumerate() {
                descend(&table.tables, &[parent, &[index]].concat(), owners);
            }
        }
        let mut owners = Vec::new();
        descend(&step.tables, &[], &mut owners);
        owners.extend((0..step.operations.len()).map(Owner::Parse).filter(|owner| owner.fields(step).is_some()));
        owners
    }

    /// The table whose rows come out of this port.
    pub fn of_port(step: &Step, port: &str) -> Option<Owner> {
        Owner::all(step).into_iter().find(|owner| owner.port(step) == port)
    }

    pub fn port<'a>(&self, step: &'a Step) -> &'a str {
        self.table(step).map_or(ROWS, |table| &table.name)
    }

    /// How many operations its columns have been through.
    pub fn stage(&self) -> usize {
        if let Owner::Parse(index) = self { index + 1 } else { 0 }
    }

    /// The child table, if it is one.
    pub fn table<'a>(&self, step: &'a Step) -> Option<&'a Table> {
        let Owner::Table(path) = self else { return None };
        let (first, rest) = path.split_first()?;
        rest.iter().try_fold(step.tables.get(*first)?, |table, &index| table.tables.get(index))
    }

    pub fn table_mut<'a>(&self, step: &'a mut Step) -> Option<&'a mut Table> {
        let Owner::Table(path) = self else { return None };
        let (first, rest) = path.split_first()?;
        rest.iter().try_fold(step.tables.get_mut(*first)?, |table, &index| table.tables.get_mut(index))
    }

    /// Its own child tables.
    pub fn tables_mut<'a>(&self, step: &'a mut Step) -> Option<&'a mut Vec<Table>> {
        if *self == Owner::default() { Some(&mut step.tables) } else { Some(&mut self.table_mut(step)?.tables) }
    }

    /// A child table's parent, and its index there.
    pub fn parent(&self) -> Option<(Owner, usize)> {
        let Owner::Table(path) = self else { return None };
        path.split_last().map(|(&index, parent)| (Owner::Table(parent.into()), index))
    }

    pub fn fields<'a>(&self, step: &'a Step) -> Option<&'a Vec<Field>> {
        match self {
            Owner::Table(path) if path.is_empty() => Some(&step.fields),
            Owner::Table(_) => Some(&self.table(step)?.fields),
            Owner::Parse(index) => match step.operations.get(*index)? {
                Operation::Parse { fields, .. } => Some(fields),
                _ => None,
            },
        }
    }

    pub fn fields_mut<'a>(&self, step: &'a mut Step) -> Option<&'a mut Vec<Field>> {
        match self {
            Owner::Table(path) if path.is_empty() => Some(&mut step.fields),
            Owner::Table(_) => Some(&mut self.table_mut(step)?.fields),
            Owner::Parse(index) => match step.operations.get_mut(*index)? {
                Operation::Parse { fields, .. } => Some(fields),
                _ => None,
            },
        }
    }
}

/// The state of the field grid.
#[derive(Default)]
pub struct Selection {
    pub owner: Owner,
    pub rows: BTreeSet<usize>,
    /// Where a range of rows starts.
    anchor: usize,
    pub filter: String,
    pub all_options: bool,
    /// A row to scroll to.
    pub reveal: Option<usize>,
    /// The port and name of each field that the last Get Fields added.
    pub new: HashSet<(String, String)>,
}

impl Selection {
    pub fn show(&mut self, owner: Owner) {
        if self.owner != owner {
            (self.owner, self.anchor) = (owner, 0);
            self.rows.clear();
            self.filter.clear();
        }
    }

    pub fn select(&mut self, row: usize) {
        (self.rows, self.anchor) = ([row].into(), row);
    }

    /// Toggles a row or, with `range`, adds all the `shown` rows from the last toggled one to it.
    pub fn toggle(&mut self, row: usize, range: bool, shown: &[usize]) {
        if range {
            self.rows.extend(shown.iter().filter(|&&at| (self.anchor.min(row)..=self.anchor.max(row)).contains(&at)));
        } else if !self.rows.remove(&row) {
            self.rows.insert(row);
        }
        self.anchor = row;
    }

    /// Drops what no longer exists, as after an undo.
    pub fn fit(&mut self, step: &Step) {
        match self.owner.fields(step) {
            Some(fields) => self.rows.retain(|&row| row < fields.len()),
            None => self.show(Owner::default()),
        }
    }

    /// The fields that the filter lets through.
    pub fn shown(&self, fields: &[Field]) -> Vec<usize> {
        let filter = self.filter.to_lowercase();
        let holds = |text: &str| filter.is_empty() || text.to_lowercase().contains(&filter);
        (0..fields.len()).filter(|&row| holds(&fields[row].name) || holds(&fields[row].position)).collect()
    }

    /// The rows that an edit in `row` applies to: all the selected ones, if it is among them.
    pub fn with(&self, row: usize) -> Vec<usize> {
        if self.rows.contains(&row) { self.rows.iter().copied().collect() } else { vec![row] }
    }

    /// Puts fields at the end, under names that are not in use, and selects them.
    pub fn add(&mut self, fields: &mut Vec<Field>, added: impl IntoIterator<Item = Field>) {
        let first = fields.len();
        for field in added {
            let name = unused(&field.name, |name| fields.iter().any(|other| other.name.eq_ignore_ascii_case(name)));
            fields.push(Field { name, ..field });
        }
        self.filter.clear();
        (self.rows, self.reveal) = ((first..fields.len()).collect(), fields.len().checked_sub(1));
    }

    pub fn remove(&mut self, fields: &mut Vec<Field>) {
        self.take(fields);
    }

    /// Moves the selected fields, together, to before the one that is now at `target`.
    pub fn move_to(&mut self, fields: &mut Vec<Field>, target: usize) {
        let target = target.min(fields.len()) - self.rows.range(..target).count();
        let moved = self.take(fields);
        (self.rows, self.reveal) = ((target..target + moved.len()).collect(), Some(target));
        fields.splice(target..target, moved);
    }

    pub fn nudge(&mut self, fields: &mut Vec<Field>, up: bool) {
        if let (Some(&first), Some(&last)) = (self.rows.first(), self.rows.last()) {
            self.move_to(fields, if up { first.saturating_sub(1) } else { last + 2 });
        }
    }

    fn take(&mut self, fields: &mut Vec<Field>) -> Vec<Field> {
        let (rows, mut row) = (std::mem::take(&mut self.rows), 0..);
        fields.extract_if(.., |_| row.next().is_some_and(|row| rows.contains(&row))).collect()
    }
}

/// Gives a field another type, without the mask, symbols and sizes that mean nothing to that type.
pub fn retype(field: &mut Field, kind: Type) {
    let family = |kind| match kind {
        Type::Integer | Type::Number | Type::Decimal => 1,
        Type::Date | Type::Timestamp | Type::Instant => 2,
        Type::String | Type::Boolean | Type::Xml => 0,
    };
    if field.kind == kind {
        return;
    } else if family(field.kind) != family(kind) {
        for text in [&mut field.format, &mut field.decimal, &mut field.group, &mut field.currency] {
            text.clear();
        }
    }
    (field.kind, field.length, field.precision) = (kind, None, None);
}

/// Fields from a spreadsheet's rows of name, position, type and format. Only the name is needed.
pub fn pasted(text: &str) -> Result<Vec<Field>> {
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(b'\t').has_headers(false).flexible(true).trim(csv::Trim::All);
    let mut fields = Vec::new();
    for record in reader.from_reader(text.as_bytes()).records() {
        let record = record.map_err(std::io::Error::from)?;
        let [name, position, kind, format] = [0, 1, 2, 3].map(|column| record.get(column).unwrap_or_default());
        if name.is_empty() && position.is_empty()
            || name.eq_ignore_ascii_case("name") && position.eq_ignore_ascii_case("position")
        {
            continue;
        }
        let mut types = TYPES.iter();
        let Some(&(kind, ..)) = types.find(|known| kind.is_empty() || known.1.eq_ignore_ascii_case(kind)) else {
            return Err(Error::new(format!("{} is no type", quote(kind)))
                .remedy("Paste columns in the order name, position, type, format."));
        };
        let position = if position.is_empty() { name } else { position };
        fields.push(Field { kind, format: format.into(), ..Field::new(name, position) });
    }
    Ok(fields)
}
