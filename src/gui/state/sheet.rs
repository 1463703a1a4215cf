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
const TOP_VALUES: usize = 8;

pub struct Sheet {
    pub name: String,
    pub rows: usize,
    pub columns: Vec<Column>,
    batches: Vec<Batch>,
    /// The first row of each batch.
    starts: Vec<usize>,
}

/// What is known of a column without looking at its cells again.
pub struct Column {
    pub name: String,
    pub kind: Type,
    pub is_list: bool,
    /// Where a field's text stands in its row.
    pub position: Option<String>,
    pub faults: usize,
    /// Nulls and empty texts.
    pub missing: usize,
    pub example: String,
    /// The start of the longest among the first cells.
    pub widest: String,
}

pub enum Cell<'a> {
    Null,
    Text(Cow<'a, str>),
    Fault(&'a Error),
}

impl Cell<'_> {
    /// The value, or the text that did not become one.
    pub fn text(&self) -> &str {
        match self {
            Cell::Null => "",
            Cell::Text(text) => text,
            Cell::Fault(error) => error.value.as_deref().unwrap_or_default(),
        }
    }
}

/// Which rows are shown, and in which order. Columns go by name, which outlasts other edits.
#[derive(Clone, Default, PartialEq)]
pub struct Lens {
    pub search: String,
    pub only: Option<(String, Only)>,
    /// The column, and whether it descends.
    pub sort: Option<(String, bool)>,
}

#[derive(Clone, PartialEq)]
pub enum Only {
    Faults,
    Missing,
    Value(String),
}

pub struct Profile {
    pub distinct: usize,
    pub range: Option<(String, String)>,
    /// The most frequent values with their counts.
    pub top: Vec<(String, usize)>,
}

impl Sheet {
    pub fn new(port: Port, mut batches: Vec<Batch>) -> Sheet {
        let (mut rows, mut starts) = (0, Vec::new());
        batches.retain(|batch| batch.records.num_rows() > 0);
        for batch in &mut batches {
            starts.push(rows);
            rows += batch.records.num_rows();
            batch.faults.sort_by_key(|fault| (fault.row, fault.column));
        }
        let mut sheet = Sheet { name: port.name, rows, columns: Vec::new(), batches, starts };
        let mut faults = vec![0; port.schema.fields().len()];
        for batch in &mut sheet.batches {
            batch.faults.dedup_by_key(|fault| (fault.row, fault.column));
            batch.faults.iter().for_each(|fault| faults[fault.column] += 1);
        }
        for (index, field) in port.schema.fields().iter().enumerate() {
            let first: Vec<Cell> = (0..rows.min(MEASURED_ROWS)).map(|row| sheet.cell(row, index)).collect();
            let blanks: usize = sheet.batches.iter().map(|batch| blanks(batch.records.column(index))).sum();
            let example = first.iter().map(|cell| cell.text().trim()).find(|text| !text.is_empty());
            let texts = first.iter().map(|cell| words::shorten(cell.text(), 160));
            let column = Column {
                name: field.name().clone(),
                kind: value::type_of(field),
                is_list: matches!(field.data_type(), DataType::List(_)),
                position: value::position_of(field).map(String::from),
                faults: faults[index],
                missing: blanks.saturating_sub(faults[index]),
                example: words::shorten(example.unwrap_or_default(), 200),
                widest: texts.max_by_key(|text| text.width()).unwrap_or_default(),
            };
            sheet.columns.push(column);
        }
        sheet
    }

    pub fn column(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column.name == name)
    }

    pub fn cell(&self, row: usize, column: usize) -> Cell<'_> {
        let (batch, row) = self.locate(row);
        let array = batch.records.column(column);
        if let Ok(index) = batch.faults.binary_search_by_key(&(row, column), |fault| (fault.row, fault.column)) {
            return Cell::Fault(&batch.faults[index].error);
        } else if array.is_null(row) {
            return Cell::Null;
        } else if let Some(texts) = array.as_string_opt::<i32>() {
            // One text may be vast, and a cell is asked for in every frame.
            return Cell::Text(texts.value(row).into());
        }
        let mut text = String::new();
        Printer::new(batch.records.schema_ref().field(column), array).print(row, &mut text);
        Cell::Text(text.into())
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

    /// The rows that a lens shows.
    pub fn through(&self, lens: &Lens, progress: &Progress) -> Result<Vec<usize>> {
        let mut rows: Vec<usize> = (0..self.rows).collect();
        if let Some((column, only)) = lens.only.as_ref().and_then(|(name, only)| Some((self.column(name)?, only))) {
            rows.retain(|&row| match (self.cell(row, column), only) {
                (Cell::Fault(_), only) => *only == Only::Faults,
                (cell, Only::Missing) => cell.text().is_empty(),
                (cell, Only::Value(value)) => cell.text() == value,
                (_, Only::Faults) => false,
            });
        }
        if !lens.search.is_empty() {
            let search = regex::RegexBuilder::new(&regex::escape(&lens.search)).case_insensitive(true).build();
            let search = search.map_err(|_| Error::new("the text to find is too long"))?;
            let mut found = vec![false; self.rows];
            for column in 0..self.columns.len() {
                progress.check()?;
                self.each_value(column, |row, text| found[row] = found[row] || search.is_match(text));
            }
            for (row, _, error) in self.faults() {
                found[row] |= search.is_match(Cell::Fault(error).text());
            }
            rows.retain(|&row| found[row]);
        }
        if let Some((column, descending)) =
            lens.sort.as_ref().and_then(|(name, down)| Some((self.column(name)?, *down)))
            && !rows.is_empty()
        {
            let order = self.order(column, descending)?;
            rows.sort_by(|&a, &b| order(a, b));
        }
        Ok(rows)
    }

    pub fn profile(&self, column: usize) -> Result<Profile> {
        let (mut counts, mut rows) = (HashMap::<String, usize>::new(), Vec::new());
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
            let (least, most) =
                (rows.iter().min_by(|&&a, &&b| order(a, b)), rows.iter().max_by(|&&a, &&b| order(a, b)));
            range = text(least).zip(text(most));
        }
        let distinct = counts.len();
        let mut top: Vec<_> = counts.into_iter().collect();
        top.sort_unstable_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
        top.truncate(TOP_VALUES);
        Ok(Profile { distinct, range, top })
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
                cell @ Cell::Text(_) => guard(cell.text(), !self.columns[column].is_numeric()),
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

    fn locate(&self, row: usize) -> (&Batch, usize) {
        let index = self.starts.partition_point(|&start| start <= row) - 1;
        (&self.batches[index], row - self.starts[index])
    }
}

impl Column {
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
