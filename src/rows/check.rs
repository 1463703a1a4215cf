//! Checks the tables and fields of a step, and gathers all that is wrong with them.

use std::{collections::HashSet, sync::Arc};

use arrow_schema::{DataType, Schema, SchemaRef};

use super::{Column, Computed, MAIN, PerTable, Scope, Table, TableId, Tables, computed::number_converter, rejects};
use crate::{
    Error, Result, Step,
    batch::{PARENT_KEY, ROW_KEY},
    error::{Fix, Setting, quote},
    port::{REJECTS, UNREAD},
    step::{self, Field, Unread},
    value::Converter,
};

/// How a file format reads the locations and positions of a step.
///
/// It is told of each table in the order of their ids, and of a table's fields right after the table.
pub trait PathSyntax {
    /// Checks a table's location. Gives the scope of each filter column that its rows need.
    fn add_table(&mut self, table: &step::Table, parent: Option<TableId>) -> Result<Vec<Scope>>;

    /// Checks a field's position.
    fn add_field(&mut self, field: &Field) -> Result<Scope>;

    /// What a field's position works out, unless it only finds values.
    fn computed(&self, _: &Field) -> Option<Computed> {
        None
    }

    /// Checks an entry of `expect`.
    fn expect(&mut self, path: &str, text: &str) -> Result<()>;

    /// Checks a path in `left_out`. These come last.
    fn leave_out(&mut self, path: &str) -> Result<()>;
}

impl Tables {
    /// Checks `roots` and their descendants. The first is the main table, to which the keys of `step` apply.
    pub fn new(step: &Step, roots: &[step::Table], syntax: &mut dyn PathSyntax) -> Result<Tables, Vec<Error>> {
        let mut checker = Checker { step, syntax, tables: PerTable::new(), errors: Vec::new() };
        for root in roots {
            checker.add_table(root, None);
        }
        checker.check_main_table(&roots[0]);
        for (path, text) in &step.expect {
            if let Err(error) = checker.syntax.expect(path, text) {
                checker.errors.push(error.about(Setting::Step("expect")));
            }
        }
        for path in &step.left_out {
            if let Err(error) = checker.syntax.leave_out(path) {
                checker.errors.push(error.about(Setting::Step("left_out")));
            }
        }
        if !checker.errors.is_empty() {
            return Err(checker.errors);
        }
        Ok(Tables {
            rejects_schema: rejects::schema(&checker.tables, &step.filename_field),
            list: checker.tables,
            has_rownum: !step.rownum_field.is_empty(),
            skip: step.skip,
            limit: if step.limit == 0 { u64::MAX } else { step.limit },
            unread: step.unread,
            has_unread_port: step.has_unread_table(),
        })
    }
}

struct Checker<'a> {
    step: &'a Step,
    syntax: &'a mut dyn PathSyntax,
    tables: PerTable<Table>,
    errors: Vec<Error>,
}

impl Checker<'_> {
    /// Adds a table, and then its descendants.
    fn add_table(&mut self, table: &step::Table, parent: Option<TableId>) {
        let id = self.tables.next_key();
        let setting = |key| id.setting(&table.name, key);
        let has_children = !table.tables.is_empty();
        if let Err(error) = self.check_table_name(&table.name) {
            self.errors.push(error.about(setting("name")));
        }
        let filters = self.syntax.add_table(table, parent).unwrap_or_else(|error| {
            self.errors.push(error.about(setting("location")));
            Vec::new()
        });
        if id != MAIN && table.fields.is_empty() && !has_children {
            let error = Error::new(format!("the table {} has no fields", quote(&table.name)));
            self.errors.push(error.remedy("Add one, or remove it.").about(setting("fields")));
        }

        let keys = key_names(has_children, parent.is_some());
        let mut columns = self.field_columns(table, &keys);
        let has_filename = parent.is_none() && self.is_filename_free(table, &keys);
        let schema = self.schema(id, &keys, &columns, has_filename);
        let field_count = columns.len();
        columns.extend(filters.into_iter().map(Column::filter));
        self.tables.push(Table {
            name: table.name.clone(),
            parent,
            has_children,
            has_filename,
            is_optional: table.optional,
            columns,
            field_count,
            schema,
        });
        for child in &table.tables {
            self.add_table(child, Some(id));
        }
    }

    fn check_table_name(&self, name: &str) -> Result<()> {
        let is_same = |other: &str| other.eq_ignore_ascii_case(name);
        let is_reserved = is_same(REJECTS) || (is_same(UNREAD) && self.step.unread == Unread::Keep);
        if name.trim().is_empty() {
            Err(Error::new("a table has no name").remedy("Set its `name`."))
        } else if is_reserved || self.tables.iter().any(|table| is_same(&table.name)) {
            Err(Error::new(format!("the table name {} is taken", quote(name))).remedy("Choose another."))
        } else {
            Ok(())
        }
    }

    /// The columns of those fields that are right.
    fn field_columns(&mut self, table: &step::Table, keys: &[&str]) -> Vec<Column> {
        let mut names: HashSet<&str> = keys.iter().copied().collect();
        let mut columns = Vec::new();
        for (index, field) in table.fields.iter().enumerate() {
            match self.field_column(field, &mut names) {
                Ok(column) => columns.push(column),
                Err((key, error)) => {
                    let setting = Setting::Field { table: table.name.clone(), index, key };
                    self.errors.push(error.in_field(&field.name).about(setting));
                }
            }
        }
        columns
    }

    /// An error comes with the key that it is about.
    fn field_column<'f>(
        &mut self,
        field: &'f Field,
        names: &mut HashSet<&'f str>,
    ) -> Result<Column, (&'static str, Error)> {
        take_name(names, &field.name).map_err(|error| ("name", error))?;
        let scope = self.syntax.add_field(field).map_err(|error| ("position", error))?;
        let computed = self.syntax.computed(field);
        let converter =
            if computed == Some(Computed::Number) { number_converter(field)? } else { Converter::new(field)? };
        Ok(Column { field: field.clone(), scope, computed, converter, gives_places: false })
    }

    /// Whether the step has a column for the file, and no other column of this table has its name.
    fn is_filename_free(&self, table: &step::Table, keys: &[&str]) -> bool {
        let name = self.step.filename_field.as_str();
        !name.is_empty() && !keys.contains(&name) && table.fields.iter().all(|field| field.name != name)
    }

    fn schema(&self, table: TableId, keys: &[&str], fields: &[Column], has_filename: bool) -> SchemaRef {
        let column = |name: &str, data_type| arrow_schema::Field::new(name, data_type, true);
        let mut columns: Vec<_> = keys.iter().map(|key| column(key, DataType::Int64)).collect();
        columns.extend(fields.iter().map(|field| field.converter.column()));
        if has_filename {
            columns.push(column(&self.step.filename_field, DataType::Utf8));
        }
        if table == MAIN && !self.step.rownum_field.is_empty() {
            columns.push(column(&self.step.rownum_field, DataType::Int64));
        }
        Arc::new(Schema::new(columns))
    }

    /// Checks the names of the columns that follow the main table's fields, and that it has a column at all.
    fn check_main_table(&mut self, main: &step::Table) {
        let mut names: HashSet<&str> = main.fields.iter().map(|field| field.name.as_str()).collect();
        names.extend(key_names(!main.tables.is_empty(), false));
        for (key, name) in [("filename_field", &self.step.filename_field), ("rownum_field", &self.step.rownum_field)] {
            if name.is_empty() {
                continue;
            }
            if let Err(error) = take_name(&mut names, name) {
                self.errors.push(error.about(Setting::Step(key)));
            }
        }
        if names.is_empty() {
            let error = Error::new("the step has no fields").with_fix(Fix::AddFields);
            self.errors.push(error.about(Setting::Step("fields")));
        }
    }
}

/// The key columns that a table starts with.
fn key_names(has_children: bool, has_parent: bool) -> Vec<&'static str> {
    let mut keys = Vec::new();
    if has_children {
        keys.push(ROW_KEY);
    }
    if has_parent {
        keys.push(PARENT_KEY);
    }
    keys
}

fn take_name<'a>(taken: &mut HashSet<&'a str>, name: &'a str) -> Result<()> {
    if name.trim().is_empty() {
        return Err(Error::new("a column has no name").remedy("Set its `name`."));
    }
    let is_new = taken.insert(name);
    if !is_new {
        let problem = format!("there is a duplicate column name, {}", quote(name));
        return Err(Error::new(problem).remedy("Rename one of the two."));
    }
    Ok(())
}
