//! The tables of a step, checked: their locations, columns and ports.

use std::{collections::HashSet, sync::Arc};

use arrow_schema::{DataType, Schema};

use crate::{
    Error, Result, Step,
    batch::{PARENT_KEY, ROW_KEY},
    error::{Fix, Setting, quote},
    port::{Port, REJECTS, ROWS},
    step::{self, Context, Field, Many},
    value::Converter,
    xpath::{Hop, Leaf, Location, Position, Start},
};

/// The main table or a child table.
pub struct Table {
    pub name: String,
    /// Parents come before their children.
    pub parent: Option<usize>,
    pub has_children: bool,
    pub location: Vec<Hop>,
    /// One for each field, and then the guards.
    pub columns: Vec<Column>,
}

pub struct Column {
    pub field: Field,
    pub position: Position,
    pub converter: Converter,
    /// A guard is no field. It stands for the predicates of one hop of the location, and has a value
    /// in the rows that pass them. Its position leads up to the element that is tested.
    pub is_guard: bool,
}

impl Table {
    /// The columns that are not guards.
    pub fn fields(&self) -> &[Column] {
        &self.columns[..self.columns.partition_point(|column| !column.is_guard)]
    }

    pub fn setting(&self, key: &'static str) -> Setting {
        setting(&self.name, self.parent, key)
    }

    pub fn is_guarded(&self) -> bool {
        self.columns.last().is_some_and(|column| column.is_guard)
    }
}

impl Column {
    fn guard(hop: &Hop, levels: usize) -> Column {
        let field = Field { many: Many::First, ..Field::default() };
        // The leaf tells when the verdict is in: with the start tag, or at the element's end.
        let leaf = if hop.is_decided_by_tag() { Leaf::Name } else { Leaf::Element };
        let converter = Converter::new(&field).expect("a String needs no setting");
        Column {
            field,
            position: Position { start: Start::Up(levels), hops: Vec::new(), leaf },
            converter,
            is_guard: true,
        }
    }

    /// Whether its value stands outside the row.
    pub fn is_outer(&self) -> bool {
        self.position.start != Start::Up(0)
    }
}

/// Checks tables, and gathers all that is wrong with them.
pub struct Checker<'a> {
    pub context: &'a Context,
    /// A flat file's positions name columns, and are checked against each file.
    pub is_flat: bool,
    pub tables: Vec<Table>,
    pub errors: Vec<Error>,
}

impl Checker<'_> {
    /// Adds a table with its descendants.
    pub fn add(&mut self, table: &step::Table, parent: Option<usize>) {
        let step::Table { name, location, fields, tables } = table;
        let setting = |key| setting(name, parent, key);
        let is_taken = |other: &str| other.eq_ignore_ascii_case(name);
        if name.trim().is_empty() {
            self.errors.push(Error::new("a table has no name").remedy("Set its `name`.").about(setting("name")));
        } else if is_taken(REJECTS) || self.tables.iter().any(|table| is_taken(&table.name)) {
            let error = Error::new(format!("the table name {} is taken", quote(name))).remedy("Choose another.");
            self.errors.push(error.about(setting("name")));
        }
        let location = self.location(location, parent.is_some()).unwrap_or_else(|error| {
            self.errors.push(error.about(setting("location")));
            Vec::new()
        });
        if parent.is_some() && fields.is_empty() && tables.is_empty() {
            let error = Error::new(format!("the table {} has no fields", quote(name))).remedy("Add one, or remove it.");
            self.errors.push(error.about(setting("fields")));
        }

        let keys = [(parent.is_some(), PARENT_KEY), (!tables.is_empty(), ROW_KEY)];
        let mut names: HashSet<&str> = keys.iter().filter(|(has, _)| *has).map(|(_, key)| *key).collect();
        let mut columns = Vec::new();
        for (index, field) in fields.iter().enumerate() {
            let column =
                claim(&mut names, &field.name).map_err(|error| ("name", error)).and_then(|()| self.column(field));
            match column {
                Ok(column) => columns.push(column),
                Err((key, error)) => {
                    self.errors.push(error.in_field(&field.name).about(Setting::Field {
                        table: name.clone(),
                        index,
                        key,
                    }));
                }
            }
        }
        let guarded = location.iter().rev().enumerate().filter(|(_, hop)| !hop.predicates.is_empty());
        columns.extend(guarded.map(|(levels, hop)| Column::guard(hop, levels)));
        self.tables.push(Table { name: name.clone(), parent, has_children: !tables.is_empty(), location, columns });
        let index = self.tables.len() - 1;
        tables.iter().for_each(|child| self.add(child, Some(index)));
    }

    fn location(&self, text: &str, is_child: bool) -> Result<Vec<Hop>> {
        if self.is_flat && is_child {
            Err(Error::new("a flat file has no child tables").remedy("Remove them."))
        } else if self.is_flat {
            Ok(Vec::new())
        } else {
            Ok(Location::parse(&self.context.expand(text)?)?.hops)
        }
    }

    fn column(&self, field: &Field) -> Result<Column, (&'static str, Error)> {
        let position = if self.is_flat {
            Position { start: Start::Up(0), hops: Vec::new(), leaf: Leaf::Element }
        } else {
            Position::parse(&field.position).map_err(|error| ("position", error))?
        };
        Ok(Column { field: field.clone(), position, converter: Converter::new(field)?, is_guard: false })
    }

    /// Checks the names of the columns that come after the main table's fields.
    pub fn extras(&mut self, step: &Step, fields: &[Field]) {
        let mut names: HashSet<&str> = fields.iter().map(|field| field.name.as_str()).collect();
        names.extend((!step.tables.is_empty()).then_some(ROW_KEY));
        for (key, name) in [("filename_field", &step.filename_field), ("rownum_field", &step.rownum_field)] {
            if !name.is_empty() {
                self.errors.extend(claim(&mut names, name).err().map(|error| error.about(Setting::Step(key))));
            }
        }
        if names.is_empty() {
            let error = Error::new("the step has no fields").with_fix(Fix::AddFields);
            self.errors.push(error.about(Setting::Step("fields")));
        }
    }
}

/// One of a table's keys, or of `content` for the main table.
fn setting(table: &str, parent: Option<usize>, key: &'static str) -> Setting {
    if parent.is_none() { Setting::Content(key) } else { Setting::Table(table.into(), key) }
}

fn claim<'a>(names: &mut HashSet<&'a str>, name: &'a str) -> Result<()> {
    if name.trim().is_empty() {
        Err(Error::new("a column has no name").remedy("Set its `name`."))
    } else if !names.insert(name) {
        Err(Error::new(format!("there is a duplicate column name, {}", quote(name))).remedy("Rename one of the two."))
    } else {
        Ok(())
    }
}

/// A table's port: its keys, its fields and, for the main table, the file name and row number.
pub fn port(table: &Table, step: &Step) -> Port {
    let column = |name: &str, kind| arrow_schema::Field::new(name, kind, true);
    let is_main = table.name == ROWS;
    let mut columns = Vec::new();
    columns.extend(table.has_children.then(|| column(ROW_KEY, DataType::Int64)));
    columns.extend(table.parent.map(|_| column(PARENT_KEY, DataType::Int64)));
    columns.extend(table.fields().iter().map(|column| column.converter.column()));
    for (name, kind) in [(&step.filename_field, DataType::Utf8), (&step.rownum_field, DataType::Int64)] {
        columns.extend((is_main && !name.is_empty()).then(|| column(name, kind)));
    }
    Port { name: table.name.clone(), schema: Arc::new(Schema::new(columns)), parent: table.parent }
}
