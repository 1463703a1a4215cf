//! The rows of port `rejects`: every field as text, and why the row or file was rejected.

use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, StringArray, UInt32Array, new_null_array};
use arrow_schema::{DataType, Field, Schema};
use arrow_select::take::take;

use super::{Tables, layout::Table};
use crate::{
    Error, Result,
    batch::ERROR_MESSAGE,
    port::{Port, REJECTS},
};

pub struct Reject {
    /// The table and the row in it. A damaged file has none.
    pub row: Option<(usize, usize)>,
    pub file: Arc<str>,
    pub error: Error,
}

/// Some rejected rows.
pub struct Rejects {
    pub records: RecordBatch,
    pub first: Error,
}

/// The main table's fields, the child tables' as `table.field`, the file name and the message.
pub fn port(tables: &[Table], filename_field: &str) -> Port {
    let mut names: Vec<String> = Vec::new();
    for table in tables {
        let name = |field: &str| if table.parent.is_none() { field.into() } else { format!("{}.{field}", table.name) };
        names.extend(table.fields().iter().map(|column| name(&column.field.name)));
    }
    names.extend((!filename_field.is_empty()).then(|| filename_field.into()));
    // The message keeps its documented name, and a field that has it too gives way.
    names.iter_mut().filter(|name| *name == ERROR_MESSAGE).for_each(|name| name.insert_str(0, "rows."));
    names.push(ERROR_MESSAGE.into());
    let columns: Vec<Field> = names.into_iter().map(|name| Field::new(name, DataType::Utf8, true)).collect();
    Port { name: REJECTS.into(), schema: Arc::new(Schema::new(columns)), parent: None }
}

impl Tables {
    /// Makes rows of `rejects`, whose `texts` are given by table and field as far as they are needed.
    pub fn reject(&self, texts: &[&[ArrayRef]], rejects: Vec<Reject>) -> Result<Option<Rejects>> {
        let Some(first) = rejects.first().map(|reject| reject.error.clone()) else { return Ok(None) };
        let mut columns = Vec::new();
        for (index, table) in self.tables.iter().enumerate() {
            let own = |reject: &Reject| reject.row.filter(|(table, _)| *table == index).map(|(_, row)| row as u32);
            let rows: UInt32Array = rejects.iter().map(own).collect();
            for column in 0..table.fields().len() {
                columns.push(
                    match texts.get(index).and_then(|texts| texts.get(column)).filter(|text| !text.is_empty()) {
                        Some(text) => take(text, &rows, None)?,
                        None => new_null_array(&DataType::Utf8, rejects.len()),
                    },
                );
            }
        }
        if self.has_filename {
            columns.push(Arc::new(StringArray::from_iter_values(rejects.iter().map(|reject| &reject.file))));
        }
        columns.push(Arc::new(StringArray::from_iter_values(rejects.iter().map(|reject| reject.error.to_string()))));
        Ok(Some(Rejects { records: RecordBatch::try_new(self.rejects.schema.clone(), columns)?, first }))
    }
}
