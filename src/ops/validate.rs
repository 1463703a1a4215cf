//! Validate: sets aside the rows whose XML does not fit its schema.

use std::{collections::BTreeMap, sync::Arc};

use arrow_array::StringArray;
use arrow_schema::{Schema as Columns, SchemaRef};

use super::rows::{Outcome, Rows, document, new_column, records, text_column};
use crate::{
    Error, Result,
    batch::ERROR_MESSAGE,
    error::quote,
    step::{Check, Context, Type},
    xsd::Schema,
};

pub struct Validate {
    /// In the order of the columns.
    checks: Vec<(usize, Schema)>,
    /// The columns of the invalid rows.
    pub invalid: SchemaRef,
}

impl Validate {
    pub fn new(checks: &[Check], rows: &SchemaRef, context: &Context) -> Result<Validate> {
        if checks.is_empty() {
            return Err(Error::new("Validate has nothing to check").remedy("Add a column and its schema to `checks`."));
        }
        let mut loaded: BTreeMap<&str, Schema> = BTreeMap::new();
        let mut ready = Vec::new();
        for Check { column, xsd } in checks {
            let index = text_column(rows, column)?;
            let schema = match loaded.get(xsd.as_str()) {
                Some(schema) => schema.clone(),
                None if xsd.is_empty() => {
                    return Err(Error::new(format!("the column {} has no schema", quote(column))).remedy("Set `xsd`."));
                }
                None => Schema::load(context.resolve(xsd)?)?,
            };
            loaded.insert(xsd, schema.clone());
            ready.push((index, schema));
        }
        ready.sort_by_key(|&(column, _)| column);
        Ok(Validate { checks: ready, ..Validate::passing(rows)? })
    }

    /// One with no checks, which every row passes.
    pub fn passing(rows: &SchemaRef) -> Result<Validate> {
        // Rows that were invalid once, and are checked again, keep their earlier message.
        let mut name = ERROR_MESSAGE.to_string();
        while rows.column_with_name(&name).is_some() {
            name.push_str("_2");
        }
        let columns = rows.fields().iter().cloned().chain([new_column(&name, Type::String)?]);
        Ok(Validate { checks: Vec::new(), invalid: Arc::new(Columns::new(columns.collect::<Vec<_>>())) })
    }

    pub fn apply(&self, rows: &Rows) -> Result<Outcome> {
        let mut messages: Vec<Vec<String>> = vec![Vec::new(); rows.count()];
        for (column, schema) in &self.checks {
            let (name, cells) = (self.invalid.field(*column).name(), rows.texts(*column));
            let (filled, empty): (Vec<_>, Vec<_>) = (0..rows.count()).partition(|&row| document(cells, row).is_some());
            for row in empty {
                messages[row].push(format!("{name}: there is no XML"));
            }
            for (&row, problems) in filled.iter().zip(schema.check_texts(filled.iter().map(|&row| cells.value(row)))?) {
                messages[row].extend(problems.iter().map(|problem| format!("{name}: {problem}")));
            }
        }
        let (valid, invalid): (Vec<_>, Vec<_>) = (0..rows.count()).partition(|&row| messages[row].is_empty());
        let mut aside = rows.take(&invalid)?;
        let mut columns = aside.records.columns().to_vec();
        columns.push(Arc::new(StringArray::from_iter_values(invalid.iter().map(|&row| messages[row].join("\n")))));
        aside.records = records(self.invalid.clone(), columns, invalid.len())?;
        Ok(Outcome { onward: rows.take(&valid)?, aside: vec![aside], failures: Vec::new() })
    }
}
