//! Finds the files in which a field is always null, although the other files always fill it.
//!
//! Where `x` is missing, `sum(x)` is 0 and `normalize-space(x)` is empty. So in a computed field those count as null.

use arrow_array::{
    Array, RecordBatch,
    cast::AsArray,
    types::{Decimal128Type, Float64Type, Int64Type},
};
use arrow_schema::DataType;

use crate::{
    Error,
    error::{Setting, some_of},
    files::Source,
    rows::{ColumnId, PerTable, Table, TableBatches, Tables},
};

/// So many of a field's files are remembered, and so many of those are named in its warning.
const MAX_FILES: usize = 100;
const MAX_FILES_NAMED: usize = 3;

pub struct NullFields<'a> {
    tables: &'a Tables,
    counts: PerTable<TableCounts>,
}

#[derive(Default)]
struct TableCounts {
    /// The document of the latest rows, and how many it has had.
    document: usize,
    rows: usize,
    fields: Vec<FieldCounts>,
}

#[derive(Clone, Default)]
struct FieldCounts {
    /// The nulls in the latest document.
    nulls: usize,
    /// Whether some file has both nulls and values. The field is then plainly optional.
    is_mixed: bool,
    /// The files that always fill it, and those that never do.
    filled: FileCounts,
    null: FileCounts,
    null_documents: Vec<usize>,
    /// Whether a file has filled it after another had not.
    has_come_back: bool,
}

#[derive(Clone, Copy, Default)]
struct FileCounts {
    files: usize,
    rows: usize,
}

impl<'a> NullFields<'a> {
    pub fn new(tables: &'a Tables) -> NullFields<'a> {
        let counts = tables.map(|table| TableCounts {
            fields: vec![FieldCounts::default(); table.fields().len()],
            ..TableCounts::default()
        });
        NullFields { tables, counts }
    }

    pub fn add(&mut self, batches: &TableBatches) {
        for (id, table) in self.tables.iter() {
            let documents = &batches.documents[id];
            let mut start = 0;
            while let Some(&document) = documents.get(start) {
                let end = documents.partition_point(|&other| other <= document);
                self.counts[id].add(document, &batches.tables[id].records, table, start..end);
                start = end;
            }
        }
    }

    /// The fields that look lost in some files, each with a warning that has no remedy yet.
    pub fn warnings(mut self, files: &[Source]) -> Vec<(ColumnId, Error)> {
        let mut warnings = Vec::new();
        for (id, table) in self.tables.iter() {
            self.counts[id].end_document();
            for (index, (column, counts)) in table.fields().iter().zip(&self.counts[id].fields).enumerate() {
                if column.field.optional || !counts.looks_lost(column.is_shared()) {
                    continue;
                }
                let names: Vec<&str> = counts.null_documents.iter().map(|&document| &*files[document].name).collect();
                let others = match &names[1..] {
                    [] => String::new(),
                    others => format!(" and in {}", some_of(others, MAX_FILES_NAMED)),
                };
                let nothing = if column.computed.is_some() { "null, 0 or empty" } else { "null" };
                let warning =
                    Error::new(format!("it is always {nothing} in this file{others}, but never in the others"));
                let setting = Setting::Field { table: table.name.clone(), index, key: "position" };
                let warning = warning.in_file(names[0]).in_field(&column.field.name).about(setting);
                warnings.push((ColumnId { table: id, index }, warning));
            }
        }
        warnings
    }
}

impl TableCounts {
    /// Counts some rows of one document.
    fn add(&mut self, document: usize, records: &RecordBatch, table: &Table, rows: std::ops::Range<usize>) {
        if document != self.document {
            self.end_document();
            self.document = document;
        }
        self.rows += rows.len();
        let columns = table.fields().iter().zip(&records.columns()[table.key_count()..]);
        for (counts, (column, cells)) in self.fields.iter_mut().zip(columns).filter(|(counts, _)| !counts.is_mixed) {
            if let Some(nulls) = cells.nulls() {
                counts.nulls +=
                    rows.len() - nulls.buffer().count_set_bits_offset(nulls.offset() + rows.start, rows.len());
            }
            if column.computed.is_some() {
                counts.nulls += count_zeros_and_empty_texts(&cells.slice(rows.start, rows.len()));
            }
        }
    }

    fn end_document(&mut self) {
        let rows = std::mem::take(&mut self.rows);
        if rows == 0 {
            return;
        }
        for field in &mut self.fields {
            let nulls = std::mem::take(&mut field.nulls);
            if nulls == 0 {
                field.filled.add(rows);
                field.has_come_back |= field.null.files > 0;
            } else if nulls < rows {
                field.is_mixed = true;
            } else {
                field.null.add(rows);
                if field.null_documents.len() < MAX_FILES {
                    field.null_documents.push(self.document);
                }
            }
        }
    }
}

fn count_zeros_and_empty_texts(cells: &dyn Array) -> usize {
    match cells.data_type() {
        DataType::Int64 => cells.as_primitive::<Int64Type>().iter().filter(|&it| it == Some(0)).count(),
        DataType::Float64 => cells.as_primitive::<Float64Type>().iter().filter(|&it| it == Some(0.0)).count(),
        DataType::Decimal128(..) => cells.as_primitive::<Decimal128Type>().iter().filter(|&it| it == Some(0)).count(),
        DataType::Utf8 => cells.as_string::<i32>().iter().filter(|it| matches!(it, Some("" | "0" | "NaN"))).count(),
        _ => 0,
    }
}

impl FieldCounts {
    /// Where each file has only one value, an optional field is null in many of them, and that says nothing.
    /// So it looks lost only in a single file, from some file on, or in files that have several rows each.
    fn looks_lost(&self, is_shared: bool) -> bool {
        if self.is_mixed || self.filled.files == 0 || self.null.files == 0 {
            return false;
        }
        let have_several_rows = [self.filled, self.null].iter().all(|counts| counts.rows >= 2 * counts.files);
        self.null.files == 1 || !self.has_come_back || (have_several_rows && !is_shared)
    }
}

impl FileCounts {
    fn add(&mut self, rows: usize) {
        self.files += 1;
        self.rows += rows;
    }
}
