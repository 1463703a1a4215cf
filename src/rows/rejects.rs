//! The rows of port `rejects`: every field as text, and why the row or file was rejected.

use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, StringArray, UInt32Array, new_null_array};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use arrow_select::take::take;
use serde::{Deserialize, Serialize};

use super::{MAIN, PerTable, Table, TableId, Tables};
use crate::{Error, Result, batch::ERROR_MESSAGE, files::Source, port::ROWS};

/// A row or a document that is rejected.
pub struct Reject {
    /// A damaged document has none.
    pub row: Option<RowRef>,
    pub document: usize,
    pub error: Error,
}

/// A row among those that are at hand.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct RowRef {
    pub table: TableId,
    pub row: usize,
}

/// Some rows of port `rejects`, at least one.
#[derive(Clone)]
pub struct RejectBatch {
    pub records: RecordBatch,
    pub first_error: Error,
}

/// The main table's fields, those of the other tables as `table.field`, the file's name and the message.
pub fn schema(tables: &PerTable<Table>, filename_field: &str) -> SchemaRef {
    let mut names: Vec<String> = Vec::new();
    for (id, table) in tables.iter_enumerated() {
        for column in table.fields() {
            let field = &column.field.name;
            names.push(if id == MAIN { field.clone() } else { format!("{}.{field}", table.name) });
        }
    }
    if !filename_field.is_empty() {
        names.push(filename_field.into());
    }
    // The message keeps its documented name, and a field that has the same one gives way.
    for name in names.iter_mut().filter(|name| *name == ERROR_MESSAGE) {
        *name = format!("{ROWS}.{name}");
    }
    names.push(ERROR_MESSAGE.into());
    let columns: Vec<Field> = names.into_iter().map(|name| Field::new(name, DataType::Utf8, true)).collect();
    Arc::new(Schema::new(columns))
}

impl Tables {
    /// Makes a row of each reject. `texts_of` gives a table's fields as text, or nothing if no reject is its row.
    pub fn reject_batch<'t>(
        &self,
        rejects: &[Reject],
        texts_of: impl Fn(TableId) -> &'t [ArrayRef],
        files: &[Source],
    ) -> Result<Option<RejectBatch>> {
        let Some(first) = rejects.first() else { return Ok(None) };
        let mut columns = Vec::new();
        for (id, table) in self.iter() {
            // A reject from another table has nulls in this one's columns.
            let own_row = |reject: &Reject| reject.row.filter(|it| it.table == id).map(|it| it.row as u32);
            let rows: UInt32Array = rejects.iter().map(own_row).collect();
            for field in 0..table.fields().len() {
                columns.push(match texts_of(id).get(field) {
                    Some(texts) if !texts.is_empty() => take(texts, &rows, None)?,
                    _ => new_null_array(&DataType::Utf8, rejects.len()),
                });
            }
        }
        if self.has_filename {
            let names = rejects.iter().map(|reject| &files[reject.document].name);
            columns.push(Arc::new(StringArray::from_iter_values(names)));
        }
        let messages = rejects.iter().map(|reject| reject.error.to_string());
        columns.push(Arc::new(StringArray::from_iter_values(messages)));
        let records = RecordBatch::try_new(self.rejects_schema.clone(), columns)?;
        Ok(Some(RejectBatch { records, first_error: first.error.clone() }))
    }
}
