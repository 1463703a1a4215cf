//! The previewed rows of one port, and ways to look at them: sorted, filtered and profiled.

use std::{borrow::Cow, collections::HashMap, ops::RangeInclusive};

use arrow_array::{Array, ArrayRef, cast::AsArray};
use arrow_schema::{DataType, SortOptions};
use unicode_width::UnicodeWidthStr;

use crate::{
    Error, Progress, Result,
    batch::{Batch, Origin},
    gui::words,
    port::Port,
    step::Type,
    value::{self, Printer},
};

/// The rows that decide a column's width and its example.
const MEASURED_ROWS: usize = 50;
/// How many of a column's most frequent values its profile lists.
const TOP_VALUES: usize = 8;
/// No more characters than these fit in a column of the preview, or in the example beside a field.
const MAX_MEASURED_CHARS: usize = 160;
const MAX_EXAMPLE_CHARS: usize = 200;

pub struct Sheet {
    pub name: String,
    pub rows: usize,
    pub columns: Vec<SheetColumn>,
    batches: Vec<Batch>,
    /// The first row of each batch.
    starts: Vec<usize>,
}

/// What is known of a column without looking at its cells again.
pub struct SheetColumn {
    pub name: String,
    pub kind: Type,
    pub is_list: bool,
    /// Where a field's text stands in its row.
    pub position: Option<String>,
    pub faults: usize,
    /// Nulls and empty texts.
    pub missing: usize,
    pub example: String,
    /// The first row in which it has a value or a fault.
    pub first_match: Option<usize>,
    /// The start of the longest among the first cells.
    pub widest: String,
}

pub enum SheetCell<'a> {
    Null,
    Text(Cow<'a, str>),
    Fault(&'a Error),
}

impl SheetCell<'_> {
    /// The value, or the text that did not become one.
    pub fn text(&self) -> &str {
        match self {
            SheetCell::Null => "",
            SheetCell::Text(text) => text,
            SheetCell::Fault(error) => error.value.as_deref().unwrap_or_default(),
        }
    }
}

/// Which rows are shown, and in which order. Columns go by name, which outlasts other edits.
#[derive(Clone, Default, PartialEq)]
pub struct RowQuery {
    pub search: String,
    /// With the name of its column.
    pub filter: Option<(String, CellFilter)>,
    pub sort: Option<RowOrder>,
}

#[derive(Clone, PartialEq)]
pub struct RowOrder {
    pub column: String,
    pub descending: bool,
}

#[derive(Clone, PartialEq)]
pub enum CellFilter {
    Faults,
    Missing,
    Value(String),
}

impl CellFilter {
    fn passes(&self, cell: &SheetCell) -> bool {
        match (cell, self) {
            (SheetCell::Fault(_), filter) => *filter == CellFilter::Faults,
            (_, CellFilter::Faults) => false,
            (cell, CellFilter::Missing) => cell.text().is_empty(),
            (cell, CellFilter::Value(value)) => cell.text() == value,
        }
    }
}

pub struct ColumnProfile {
    pub distinct: usize,
    /// The lowest and the highest value.
    pub range: Option<(String, String)>,
    /// The most frequent values with their counts.
    pub top: Vec<(String, usize)>,
}

impl Sheet {
    pub fn new(port: Port, mut batches: Vec<Batch>) -> Sheet {
        batches.retain(|batch| batch.records.num_rows() > 0);
        let mut rows = 0;
        let mut starts = Vec::new();
        let mut faults_by_column = vec![0; port.schema.fields().len()];
        for batch in &mut batches {
            starts.push(rows);
            rows += batch.records.num_rows();
            // A cell's fault is found by binary search, and a cell shows only one.
            batch.faults.sort_by_key(|fault| (fault.row, fault.column));
            batch.faults.dedup_by_key(|fault| (fault.row, fault.column));
            for fault in &batch.faults {
                faults_by_column[fault.column] += 1;
            }
        }
        let mut sheet = Sheet { name: port.name, rows, columns: Vec::new(), batches, starts };
        for (index, field) in port.schema.fields().iter().enumerate() {
            let column = sheet.describe_column(index, field, faults_by_column[index]);
            sheet.columns.push(column);
        }
        sheet
    }

    fn describe_column(&self, index: usize, field: &arrow_schema::Field, faults: usize) -> SheetColumn {
        let first: Vec<SheetCell> = (0..self.rows.min(MEASURED_ROWS)).map(|row| self.cell(row, index)).collect();
        let blanks: usize = self.batches.iter().map(|batch| blanks(batch.records.column(index))).sum();
        let example = first.iter().map(|cell| cell.text().trim()).find(|text| !text.is_empty());
        let texts = first.iter().map(|cell| words::shorten(cell.text(), MAX_MEASURED_CHARS));
        SheetColumn {
            name: field.name().clone(),
            kind: value::type_of(field),
            is_list: matches!(field.data_type(), DataType::List(_)),
            position: value::position_of(field).map(String::from),
            faults,
            // A faulty cell is null too.
            missing: blanks.saturating_sub(faults),
            example: words::shorten(example.unwrap_or_default(), MAX_EXAMPLE_CHARS),
            first_match: self.first_match(index),
            widest: texts.max_by_key(|text| text.width()).unwrap_or_default(),
        }
    }

    fn first_match(&self, column: usize) -> Option<usize> {
        self.batches.iter().zip(&self.starts).find_map(|(batch, start)| {
            let array = batch.records.column(column);
            let value = array.nulls().map_or(Some(0), |nulls| nulls.valid_indices().next());
            let fault = || batch.faults.iter().find(|fault| fault.column == column).map(|fault| fault.row);
            Some(start + value.or_else(fault)?)
        })
    }

    pub fn column(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column.name == name)
    }

    pub fn cell(&self, row: usize, column: usize) -> SheetCell<'_> {
        let (batch, row) = self.locate(row);
        let array = batch.records.column(column);
        if let Ok(index) = batch.faults.binary_search_by_key(&(row, column), |fault| (fault.row, fault.column)) {
            return SheetCell::Fault(&batch.faults[index].error);
        } else if array.is_null(row) {
            return SheetCell::Null;
        } else if let Some(texts) = array.as_string_opt::<i32>() {
            // One text may be vast, and a cell is asked for in every frame.
            return SheetCell::Text(texts.value(row).into());
        }
        let mut text = String::new();
        Printer::new(batch.records.schema_ref().field(column), array).print(row, &mut text);
        SheetCell::Text(text.into())
    }

    pub fn origin(&self, row: usize) -> Option<&Origin> {
        let (batch, row) = self.locate(row);
        batch.origins.get(row)
    }

    /// Each faulty cell's row, column and error.
    pub fn faults(&self) -> impl Iterator<Item = (usize, usize, &Error)> {
        let batches = self.batches.iter().zip(&self.starts);
        batches.flat_map(|(batch, start)| batch.faults.iter().map(move |at| (start + at.row, at.column, &at.error)))
    }

    /// Calls `visit` with the row and the text of each cell in a column that is not null.
    pub fn each_value(&self, column: usize, mut visit: impl FnMut(usize, &str)) {
        let mut text = String::new();
        for (batch, start) in self.batches.iter().zip(&self.starts) {
            let array = batch.records.column(column);
            let printer = Printer::new(batch.records.schema_ref().field(column), array);
            for row in (0..array.len()).filter(|&row| array.is_valid(row)) {
                text.clear();
                printer.print(row, &mut text);
                visit(start + row, &text);
            }
        }
    }

    /// The rows that a query shows, in its order.
    pub fn select(&self, query: &RowQuery, progress: &Progress) -> Result<Vec<usize>> {
        let mut rows: Vec<usize> = (0..self.rows).collect();
        if let Some((name, filter)) = &query.filter
            && let Some(column) = self.column(name)
        {
            rows.retain(|&row| filter.passes(&self.cell(row, column)));
        }
        if !query.search.is_empty() {
            let found = self.search(&query.search, progress)?;
            rows.retain(|&row| found[row]);
        }
        if let Some(sort) = &query.sort
            && let Some(column) = self.column(&sort.column)
            && !rows.is_empty()
        {
            let order = self.order(column, sort.descending)?;
            rows.sort_by(|&a, &b| order(a, b));
        }
        Ok(rows)
    }

    /// For each row, whether one of its cells holds this text, in any letter case.
    fn search(&self, text: &str, progress: &Progress) -> Result<Vec<bool>> {
        let search = regex::RegexBuilder::new(&regex::escape(text)).case_insensitive(true).build();
        let search = search.map_err(|_| Error::new("the text to find is too long"))?;
        let mut found = vec![false; self.rows];
        for column in 0..self.columns.len() {
            progress.check()?;
            self.each_value(column, |row, text| found[row] = found[row] || search.is_match(text));
        }
        for (row, _, error) in self.faults() {
            found[row] |= search.is_match(SheetCell::Fault(error).text());
        }
        Ok(found)
    }

    pub fn profile(&self, column: usize) -> Result<ColumnProfile> {
        let mut counts = HashMap::<String, usize>::new();
        let mut rows = Vec::new();
        self.each_value(column, |row, text| {
            if !text.is_empty() {
                *counts.entry(text.into()).or_default() += 1;
                rows.push(row);
            }
        });
        let mut range = None;
        if !rows.is_empty() {
            let order = self.order(column, false)?;
            let text = |row: Option<&usize>| row.map(|&row| self.cell(row, column).text().to_owned());
            let least = rows.iter().min_by(|&&a, &&b| order(a, b));
            let most = rows.iter().max_by(|&&a, &&b| order(a, b));
            range = text(least).zip(text(most));
        }
        let distinct = counts.len();
        let mut top: Vec<_> = counts.into_iter().collect();
        top.sort_unstable_by(|(a, a_count), (b, b_count)| b_count.cmp(a_count).then_with(|| a.cmp(b)));
        top.truncate(TOP_VALUES);
        Ok(ColumnProfile { distinct, range, top })
    }

    /// Cells as a spreadsheet pastes them. Text that it would take for a formula stays text.
    pub fn copy(&self, rows: &[usize], columns: RangeInclusive<usize>, header: bool) -> Result<String> {
        let guard = |text: &str, is_text: bool| {
            if is_text && crate::output::looks_like_formula(text) { format!("'{text}") } else { text.to_owned() }
        };
        let mut writer = csv::WriterBuilder::new().delimiter(b'\t').from_writer(Vec::new());
        let mut write = |line: Vec<String>| writer.write_record(line).map_err(std::io::Error::from);
        if header {
            write(self.columns[columns.clone()].iter().map(|column| guard(&column.name, true)).collect())?;
        }
        for &row in rows {
            let text = |column: usize| match self.cell(row, column) {
                cell @ SheetCell::Text(_) => guard(cell.text(), !self.columns[column].is_numeric()),
                cell => guard(cell.text(), true),
            };
            write(columns.clone().map(text).collect())?;
        }
        writer.flush()?;
        let text = String::from_utf8_lossy(writer.get_ref());
        Ok(text.strip_suffix('\n').unwrap_or(&text).into())
    }

    /// Compares two rows by their values, with nulls last.
    fn order(&self, column: usize, descending: bool) -> Result<arrow_cmp::DynComparator> {
        let parts: Vec<&dyn Array> = self.batches.iter().map(|batch| batch.records.column(column).as_ref()).collect();
        let all = arrow_select::concat::concat(&parts)?;
        Ok(arrow_cmp::make_comparator(&all, &all, SortOptions { descending, nulls_first: false })?)
    }

    /// The batch that holds a row, and the row's index in it.
    fn locate(&self, row: usize) -> (&Batch, usize) {
        let index = self.starts.partition_point(|&start| start <= row) - 1;
        (&self.batches[index], row - self.starts[index])
    }
}

impl SheetColumn {
    pub fn holds_xml(&self) -> bool {
        self.example.starts_with('<')
    }

    pub fn is_numeric(&self) -> bool {
        !self.is_list && matches!(self.kind, Type::Integer | Type::Number | Type::Decimal)
    }
}

fn blanks(array: &ArrayRef) -> usize {
    match array.as_string_opt::<i32>() {
        Some(texts) => texts.iter().filter(|text| text.is_none_or(str::is_empty)).count(),
        None => array.null_count(),
    }
}
