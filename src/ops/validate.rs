//! Validate: sets aside the rows whose XML does not fit its schema.

use std::{collections::BTreeMap, sync::Arc};

use arrow_array::{Array, StringArray};
use arrow_schema::SchemaRef;

use super::{
    Apply, TrackedRows, Transform, Transformed,
    cells::Cells,
    columns::{new_column, text_column},
};
use crate::{
    Error, Result,
    batch::{self, ERROR_MESSAGE},
    error::quote,
    naming,
    step::{Check, Context, Type},
    xsd::Schema,
};

pub struct Validate {
    /// In the order of the columns. Without any, every row passes.
    checks: Vec<LoadedCheck>,
    /// The columns that it gets, and then one for the messages.
    pub invalid_columns: SchemaRef,
}

pub struct LoadedCheck {
    column: usize,
    schema: Schema,
}

/// Finds the columns and compiles the schemas, each of them once.
pub fn load(checks: &[Check], input: &SchemaRef, context: &Context) -> Result<Vec<LoadedCheck>> {
    if checks.is_empty() {
        return Err(Error::new("Validate has nothing to check").remedy("Add a column and its schema to `checks`."));
    }
    let mut schemas: BTreeMap<&str, Schema> = BTreeMap::new();
    let mut loaded = Vec::new();
    for Check { column: name, xsd } in checks {
        let column = text_column(input, name)?;
        if xsd.is_empty() {
            return Err(Error::new(format!("the column {} has no schema", quote(name))).remedy("Set `xsd`."));
        }
        if !schemas.contains_key(xsd.as_str()) {
            schemas.insert(xsd, Schema::load(context.resolve(xsd)?)?);
        }
        loaded.push(LoadedCheck { column, schema: schemas[xsd.as_str()].clone() });
    }
    loaded.sort_by_key(|check| check.column);
    Ok(loaded)
}

impl Validate {
    pub fn new(checks: Vec<LoadedCheck>, input: &SchemaRef) -> Result<Validate> {
        // Rows that were invalid once, and are checked again, keep their earlier message.
        let name = naming::unique_by_suffix(ERROR_MESSAGE, "_2", |name| input.column_with_name(name).is_some());
        let mut columns = input.fields().to_vec();
        columns.push(new_column(&name, Type::String)?);
        Ok(Validate { checks, invalid_columns: Arc::new(arrow_schema::Schema::new(columns)) })
    }

    fn apply(&self, rows: &TrackedRows) -> Result<Transformed> {
        let messages = self.messages(rows)?;
        let (valid, invalid): (Vec<_>, Vec<_>) = (0..rows.count()).partition(|&row| messages[row].is_empty());
        let mut aside = rows.take(&invalid)?;
        let mut columns = aside.records.columns().to_vec();
        columns.push(Arc::new(StringArray::from_iter_values(invalid.iter().map(|&row| messages[row].join("\n")))));
        aside.records = batch::records(self.invalid_columns.clone(), columns, invalid.len())?;
        Ok(Transformed { onward: rows.take(&valid)?, aside: vec![aside], failures: Vec::new() })
    }

    /// For each row, all that is wrong with it.
    fn messages(&self, rows: &TrackedRows) -> Result<Vec<Vec<String>>> {
        let mut messages = vec![Vec::new(); rows.count()];
        for LoadedCheck { column, schema } in &self.checks {
            let name = self.invalid_columns.field(*column).name();
            let cells = Cells::new(rows.records.column(*column))?;
            let mut problems = vec![Vec::new(); cells.texts.len()];
            let has_xml = |&cell: &usize| cells.document(cell).is_some();
            let (filled, empty): (Vec<_>, Vec<_>) = (0..cells.texts.len()).partition(has_xml);
            for cell in empty {
                problems[cell].push(format!("{name}: there is no XML"));
            }
            let found = schema.check_texts(filled.iter().map(|&cell| cells.texts.value(cell)))?;
            for (&cell, found) in filled.iter().zip(found) {
                problems[cell].extend(found.iter().map(|problem| format!("{name}: {problem}")));
            }
            for (row, messages) in messages.iter_mut().enumerate() {
                messages.extend_from_slice(&problems[cells.of_row(row)]);
            }
        }
        Ok(messages)
    }
}

impl Transform for Validate {
    fn start(&self) -> Apply<'_> {
        Box::new(|rows| self.apply(rows))
    }
}
