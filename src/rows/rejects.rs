//! The rows of port `rejects`: every field as text, and why the row or file was rejected.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, RecordBatch, StringArray, UInt32Array, new_null_array};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use serde::{Deserialize, Serialize};

use super::{MAIN, PerTable, Table, TableId, TableRows, Tables};
use crate::{
    Error, Result,
    batch::{self, ERROR_MESSAGE, copies},
    files::Source,
    port::ROWS,
};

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
    /// Makes a row of each reject, with the texts of its row and of that row's ancestors.
    ///
    /// `rows_of` gives a table's rows, of which only the texts and parents count.
    pub fn reject_batch<'r>(
        &self,
        rejects: &[Reject],
        rows_of: impl Fn(TableId) -> &'r TableRows + Copy,
        files: &[Source],
    ) -> Result<Option<RejectBatch>> {
        let Some(first) = rejects.first() else { return Ok(None) };
        let mut columns = Vec::new();
        for (id, table) in self.iter() {
            // A reject that has no row in this table has nulls in its columns.
            let row_in_table = |reject: &Reject| {
                let RowRef { table, row } = reject.row?;
                self.lineage(table, row, rows_of).find(|it| it.table == id).map(|it| it.row as u32)
            };
            let indices: UInt32Array = rejects.iter().map(row_in_table).collect();
            for field in 0..table.fields().len() {
                columns.push(texts_at(rows_of(id), field, &indices)?);
            }
        }
        if self[MAIN].has_filename {
            let names = rejects.iter().map(|reject| &files[reject.document].name);
            columns.push(Arc::new(StringArray::from_iter_values(names)));
        }
        let messages = rejects.iter().map(|reject| reject.error.to_string());
        columns.push(Arc::new(StringArray::from_iter_values(messages)));
        let records = batch::records(self.rejects_schema.clone(), columns, rejects.len())?;
        Ok(Some(RejectBatch { records, first_error: first.error.clone() }))
    }
}

/// One field's texts in some rows, of which one may be the open row.
fn texts_at(rows: &TableRows, field: usize, indices: &UInt32Array) -> Result<ArrayRef> {
    if indices.null_count() == indices.len() {
        return Ok(new_null_array(&DataType::Utf8, indices.len()));
    }
    let Some(open_text) = rows.open_texts.get(field) else { return copies::take(&rows.texts[field], indices) };
    let open_text: ArrayRef = Arc::new(StringArray::from(vec![open_text.as_deref()]));
    copies::take(&copies::concat(&rows.texts[field], &open_text)?, indices)
}
