//! Excel workbooks: a sheet for each table, and further sheets for what a sheet or a cell cannot hold.

mod cell;
mod contents;
mod earlier;

use std::{
    io::{BufWriter, Read, Seek, Write},
    path::Path,
};

use arrow_array::RecordBatch;
use arrow_schema::Schema;
use foldhash::HashSet;
use rust_xlsxwriter::{DocProperties, Format, Workbook, Worksheet, XlsxError, utility::row_col_to_cell};
use unicode_width::UnicodeWidthStr;

pub use self::earlier::EarlierWorkbook;
use self::{
    cell::{CellFormats, XlsxCell, XlsxColumn, column_format},
    earlier::{PROPERTY, SheetHeader, fingerprint},
};
use super::{ByteSink, FormatWriter, looks_like_formula};
use crate::{
    Error, Result,
    error::quote,
    naming::unique,
    output::{
        loss::Loss,
        pool::{TaskChain, WriterPool},
        size::stored_size,
        spec::OutputSpec,
    },
};

// Excel's limits. Texts and names are counted in UTF-16 units.
const MAX_ROWS: u32 = 1 << 20;
const MAX_COLUMNS: usize = 1 << 14;
const MAX_CELL_LENGTH: usize = 32_767;
const MAX_NAME_LENGTH: usize = 31;
/// Excel keeps this sheet name for itself.
const RESERVED_NAME: &str = "history";

/// The table that holds in parts the texts that are too long for a cell.
const LONG_TEXTS: &str = "long texts";
const LONG_TEXT_COLUMNS: [&str; 4] = ["sheet", "cell", "part", "text"];

/// Columns are as wide as their first rows need, in characters.
const MEASURED_ROWS: usize = 500;
const WIDTH_MARGIN: usize = 3;
const FILTER_BUTTON_WIDTH: usize = 2;
const MIN_WIDTH: usize = 8;
const MAX_WIDTH: usize = 60;

/// In a sheet's XML, an escape makes one character up to seven, and a cell's markup is shorter than 100 bytes.
const MAX_ESCAPE_BYTES: usize = 7;
const MAX_CELL_MARKUP_BYTES: usize = 100;

/// A low level, which favours speed over size.
const ZIP_LEVEL: u8 = 2;
const WRITE_BUFFER_BYTES: usize = 64 << 10;

pub struct XlsxWriter {
    book: TaskChain<Book>,
    sink: ByteSink,
}

/// A workbook while it is being filled.
struct Book {
    workbook: Workbook,
    /// The ports' tables and, last, the one that holds long texts in parts.
    tables: Vec<SheetTable>,
    /// In lower case, since Excel ignores case in them.
    sheet_names: HashSet<String>,
    formats: CellFormats,
    /// [`MAX_ROWS`], except in a test.
    max_rows: u32,
    long_text_count: u64,
    /// No fewer than the bytes of the sheets' XML. Past 4 GiB, the zip file needs its larger format.
    max_xml_bytes: u64,
}

/// A table, with the sheets that it has filled so far.
struct SheetTable {
    name: String,
    /// The index of its parent among the workbook's tables, if that is there.
    parent: Option<usize>,
    /// The main table's sheets come first, even if its output does not.
    is_main: bool,
    columns: Vec<WorksheetColumn>,
    sheets: Vec<Worksheet>,
    /// Of the last sheet, where the header is row 0.
    last_row: u32,
}

struct WorksheetColumn {
    name: String,
    /// Empty for Excel's own.
    number_format: String,
    width: usize,
}

impl WorksheetColumn {
    fn new(name: &str, number_format: String) -> WorksheetColumn {
        WorksheetColumn { name: name.into(), number_format, width: name.width() + FILTER_BUTTON_WIDTH }
    }
}

impl XlsxWriter {
    /// Rows wait in nameless files in `scratch_folder`, or else in the system's temporary folder.
    pub fn new(spec: &OutputSpec, sink: ByteSink, scratch_folder: Option<&Path>) -> Result<XlsxWriter> {
        let tables = spec.tables.iter().map(|table| (spec.short_name(table), table.schema.as_ref()));
        let mut book = Book::new(tables, scratch_folder, MAX_ROWS)?;
        // The other tables get a sheet only when they get a row.
        for (index, table) in spec.tables.iter().enumerate() {
            let parent = spec.ports.parent(table.port);
            book.tables[index].parent = spec.tables.iter().position(|other| Some(other.port) == parent);
            book.tables[index].is_main = table.port == spec.ports.main();
            // A workbook must have a sheet.
            if !spec.is_optional(table) || spec.tables.len() == 1 {
                book.add_sheet(index)?;
            }
        }
        Ok(XlsxWriter { book: TaskChain::new(book), sink })
    }
}

/// What the workbook for `spec` would destroy of an earlier `file`, if that reads as a workbook.
pub fn workbook_losses(file: impl Read + Seek, file_name: &str, spec: &OutputSpec) -> Option<Vec<Loss>> {
    let mut taken = HashSet::from_iter([RESERVED_NAME.into()]);
    let mut tables: Vec<_> = spec.tables.iter().map(|table| (spec.short_name(table), table.column_names())).collect();
    tables.push((LONG_TEXTS.into(), LONG_TEXT_COLUMNS.map(String::from).into()));
    tables.push((contents::NAME.into(), contents::COLUMNS.map(String::from).into()));
    let header = |(name, columns): (String, _)| SheetHeader { name: claim_sheet_name(&name, &mut taken), columns };
    let new: Vec<SheetHeader> = tables.into_iter().map(header).collect();
    Some(EarlierWorkbook::read(file)?.losses(&new, file_name))
}

impl FormatWriter for XlsxWriter {
    fn write(&mut self, table: usize, records: RecordBatch, pool: &WriterPool) -> Result<()> {
        self.book.then(pool, move |book| book.write(table, &records))
    }

    fn finish(self: Box<Self>, _pool: &WriterPool) -> Result<Vec<Error>> {
        self.book.finish()?.save(self.sink)
    }
}

impl Book {
    /// Each of the `tables` is a name with its columns. None has a sheet yet.
    fn new<'a>(
        tables: impl IntoIterator<Item = (String, &'a Schema)>,
        scratch_folder: Option<&Path>,
        max_rows: u32,
    ) -> Result<Book> {
        let mut workbook = Workbook::new();
        if let Some(folder) = scratch_folder {
            workbook.set_tempdir(folder)?;
        }
        let mut book = Book {
            workbook,
            tables: Vec::new(),
            sheet_names: HashSet::from_iter([RESERVED_NAME.into()]),
            formats: CellFormats::new(),
            max_rows,
            long_text_count: 0,
            max_xml_bytes: 0,
        };
        for (name, schema) in tables {
            if schema.fields().len() > MAX_COLUMNS {
                let problem = format!("a sheet holds {MAX_COLUMNS} columns, and there are {}", schema.fields().len());
                return Err(Error::new(problem).remedy("Remove some fields, or write Parquet."));
            }
            let columns = schema.fields().iter().map(|field| WorksheetColumn::new(field.name(), column_format(field)));
            book.add_table(name, columns.collect());
        }
        let columns = LONG_TEXT_COLUMNS.map(|name| WorksheetColumn::new(name, String::new()));
        book.add_table(LONG_TEXTS.into(), columns.into());
        Ok(book)
    }

    fn add_table(&mut self, name: String, columns: Vec<WorksheetColumn>) {
        self.tables.push(SheetTable { name, parent: None, is_main: false, columns, sheets: Vec::new(), last_row: 0 });
    }

    fn add_sheet(&mut self, table: usize) -> Result<()> {
        let table = &mut self.tables[table];
        let mut sheet = self.workbook.new_worksheet_with_constant_memory()?;
        sheet.set_name(claim_sheet_name(&table.name, &mut self.sheet_names))?;
        sheet.set_freeze_panes(1, 0)?;
        for (index, column) in (0..).zip(&table.columns) {
            if !column.number_format.is_empty() {
                sheet.set_column_format(index, &Format::new().set_num_format(&column.number_format))?;
            }
            sheet.write_string_with_format(0, index, &column.name, &self.formats.header)?;
        }
        table.sheets.push(sheet);
        table.last_row = 0;
        Ok(())
    }

    fn start_row(&mut self, table: usize) -> Result<()> {
        if self.tables[table].sheets.is_empty() || self.tables[table].last_row + 1 == self.max_rows {
            self.add_sheet(table)?;
        }
        self.tables[table].last_row += 1;
        Ok(())
    }

    fn write(&mut self, table: usize, records: &RecordBatch) -> Result<()> {
        let cells = records.num_rows() * records.num_columns();
        self.max_xml_bytes += (MAX_ESCAPE_BYTES * stored_size(records) + MAX_CELL_MARKUP_BYTES * cells) as u64;
        let columns: Vec<XlsxColumn> = records.columns().iter().map(|array| XlsxColumn::new(array)).collect();
        let mut printed = String::new();
        if self.tables[table].last_row < MEASURED_ROWS as u32 {
            for (column, values) in self.tables[table].columns.iter_mut().zip(&columns) {
                for row in 0..records.num_rows().min(MEASURED_ROWS) {
                    column.width = column.width.max(values.print(row, &mut printed).width());
                }
            }
        }
        for row in 0..records.num_rows() {
            self.start_row(table)?;
            for (column, values) in (0..).zip(&columns) {
                self.write_cell(table, column, values.cell(row, &mut printed))?;
            }
        }
        Ok(())
    }

    /// Writes a cell of the table's last row.
    fn write_cell(&mut self, table: usize, column: u16, cell: XlsxCell) -> Result<()> {
        let SheetTable { sheets, last_row, columns, .. } = &mut self.tables[table];
        let row = *last_row;
        let sheet = sheets.last_mut().expect("a row has been started");
        match cell {
            // A row of nothing but nulls must still be a row.
            XlsxCell::Blank | XlsxCell::Text("") if column == 0 => sheet.write_blank(row, 0, &self.formats.blank)?,
            XlsxCell::Blank => sheet,
            XlsxCell::Boolean(value) => sheet.write_boolean(row, column, value)?,
            XlsxCell::Number(value) => sheet.write_number(row, column, value)?,
            XlsxCell::TimeWithMilliseconds(value) => {
                match self.formats.with_milliseconds(&columns[usize::from(column)].number_format) {
                    Some(format) => sheet.write_number_with_format(row, column, value, format)?,
                    None => sheet.write_number(row, column, value)?,
                }
            }
            XlsxCell::Text(text) if is_too_long(text) => {
                let sheet_name = sheet.name();
                let shortened = self.set_long_text_aside(&sheet_name, &row_col_to_cell(row, column), text)?;
                return self.write_cell(table, column, XlsxCell::Text(&shortened));
            }
            // In this format, it is still text after someone has edited the cell.
            XlsxCell::Text(text) if looks_like_formula(text) => {
                sheet.write_string_with_format(row, column, text, &self.formats.literal)?
            }
            XlsxCell::Text(text) => sheet.write_string(row, column, text)?,
        };
        Ok(())
    }

    /// Writes a text to the table of long texts, one part a row.
    ///
    /// It gives what stands in the text's own cell instead: its start, and a note of where the whole is.
    fn set_long_text_aside(&mut self, own_sheet: &str, own_cell: &str, text: &str) -> Result<String> {
        let table = self.tables.len() - 1;
        let mut rest = text;
        let mut part_number = 0;
        let mut first_sheet = None;
        while !rest.is_empty() {
            let part = utf16_prefix(rest, MAX_CELL_LENGTH);
            rest = &rest[part.len()..];
            part_number += 1;
            self.start_row(table)?;
            if part_number == 1 {
                first_sheet = self.tables[table].sheets.last().map(Worksheet::name);
            }
            self.write_cell(table, 0, XlsxCell::Text(own_sheet))?;
            self.write_cell(table, 1, XlsxCell::Text(own_cell))?;
            self.write_cell(table, 2, XlsxCell::Number(f64::from(part_number)))?;
            self.write_cell(table, 3, XlsxCell::Text(part))?;
        }
        self.long_text_count += 1;
        let note = format!(" … [the whole text is on sheet {}]", quote(&first_sheet.unwrap_or_default()));
        Ok([utf16_prefix(text, MAX_CELL_LENGTH - note.len()), &note].concat())
    }

    fn warnings(&self) -> Vec<Error> {
        let mut warnings = Vec::new();
        if let Some(sheet) = self.tables.last().and_then(|long_texts| long_texts.sheets.first()) {
            let problem = format!(
                "a cell holds {MAX_CELL_LENGTH} characters, so {} longer text(s) stand in parts on sheet {}",
                self.long_text_count,
                quote(&sheet.name())
            );
            warnings.push(Error::new(problem).remedy("Any other format keeps them in one piece."));
        }
        for table in &self.tables {
            let count = table.sheets.len();
            if count > 1 {
                let first = quote(&table.sheets[0].name());
                warnings
                    .push(Error::new(format!("a sheet holds {} rows, so {first} fills {count} sheets", self.max_rows)));
            }
        }
        warnings
    }

    /// Writes the whole workbook, and gives warnings.
    fn save(mut self, sink: impl Write + Send) -> Result<Vec<Error>> {
        let warnings = self.warnings();
        let first_sheets: Vec<_> = self.tables.iter().map(|table| table.sheets.first().map(Worksheet::name)).collect();
        self.tables.sort_by_key(|table| !table.is_main);
        let mut headers = Vec::new();
        let mut entries = Vec::new();
        for table in self.tables {
            let sheet_count = table.sheets.len();
            for (number, mut sheet) in (1..).zip(table.sheets) {
                let rows = if number == sheet_count { table.last_row } else { self.max_rows - 1 };
                finish_sheet(&mut sheet, &table.columns, rows)?;
                let columns = table.columns.iter().map(|column| column.name.clone()).collect();
                headers.push(SheetHeader { name: sheet.name(), columns });
                let parent = table.parent.and_then(|parent| first_sheets[parent].clone());
                entries.push(contents::Entry { name: sheet.name(), rows, columns: table.columns.len(), parent });
                self.workbook.push_worksheet(sheet);
            }
        }
        if entries.len() > 1 {
            let name = claim_sheet_name(contents::NAME, &mut self.sheet_names);
            let mut sheet = self.workbook.new_worksheet_with_constant_memory()?;
            contents::fill(&mut sheet, &name, &entries, &self.formats.header)?;
            self.workbook.push_worksheet(sheet);
            headers.push(SheetHeader { name, columns: contents::COLUMNS.map(String::from).into() });
        }
        self.workbook.set_properties(&DocProperties::new().set_custom_property(PROPERTY, fingerprint(&headers)));
        let mut sink = BufWriter::with_capacity(WRITE_BUFFER_BYTES, sink);
        self.workbook.use_zip_large_file(self.max_xml_bytes > u32::MAX.into());
        self.workbook.set_zip_compression_level(ZIP_LEVEL);
        self.workbook.save_to_writer(&mut sink)?;
        sink.flush()?;
        Ok(warnings)
    }
}

/// Fits the columns of a sheet that has so many rows below its header, and gives each a filter.
fn finish_sheet(sheet: &mut Worksheet, columns: &[WorksheetColumn], rows: u32) -> Result<()> {
    for (index, column) in (0..).zip(columns) {
        sheet.set_column_width(index, (column.width + WIDTH_MARGIN).clamp(MIN_WIDTH, MAX_WIDTH) as f64)?;
    }
    if let Some(last_column) = columns.len().checked_sub(1) {
        sheet.autofilter(0, 0, rows, last_column as u16)?;
    }
    Ok(())
}

fn is_too_long(text: &str) -> bool {
    // A text has no more UTF-16 units than bytes, so most need no counting.
    text.len() > MAX_CELL_LENGTH && utf16_prefix(text, MAX_CELL_LENGTH).len() < text.len()
}

/// The longest start of a text that has at most `max_units` UTF-16 units.
fn utf16_prefix(text: &str, max_units: usize) -> &str {
    let mut units = 0;
    for (offset, character) in text.char_indices() {
        units += character.len_utf16();
        if units > max_units {
            return &text[..offset];
        }
    }
    text
}

/// The nearest name that Excel accepts and that is not `taken`, to which it is added: `orders`, then `orders (2)`.
fn claim_sheet_name(wanted: &str, taken: &mut HashSet<String>) -> String {
    let wanted = wanted.replace(|c: char| c.is_control() || r"*?:[]\/".contains(c), "_");
    let with_ending = |ending: &str| {
        let start = utf16_prefix(&wanted, MAX_NAME_LENGTH - ending.len()).trim_matches('\'');
        format!("{}{ending}", if start.is_empty() { "_" } else { start })
    };
    let numbered = |number| with_ending(&format!(" ({number})"));
    let name = unique(&with_ending(""), numbered, |name| taken.contains(&name.to_lowercase()));
    taken.insert(name.to_lowercase());
    name
}

impl From<XlsxError> for Error {
    fn from(error: XlsxError) -> Error {
        match error {
            XlsxError::IoError(error) | XlsxError::ZipError(zip::result::ZipError::Io(error)) => error.into(),
            other => Error::new(other.to_string()),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::{io::Cursor, sync::Arc};

    use arrow_array::{ArrayRef, Int64Array};

    use super::*;

    #[test]
    fn sheet_names_are_legal_and_differ() {
        let long = "😀".repeat(20);
        let mut taken = HashSet::default();
        let names = ["a/b:[c]", "A_B__C_", "'", &long, &long].map(|wanted| claim_sheet_name(wanted, &mut taken));
        assert_eq!(names, ["a_b__c_", "A_B__C_ (2)", "_", &"😀".repeat(15), &format!("{} (2)", "😀".repeat(13))]);
    }

    #[test]
    fn rows_past_the_limit_go_to_further_sheets() {
        let records =
            RecordBatch::try_from_iter([("n", Arc::new(Int64Array::from_iter(101..=107)) as ArrayRef)]).unwrap();
        let tables = ["t", "u"].map(|name| (name.into(), records.schema_ref().as_ref()));
        let mut book = Book::new(tables, None, 4).unwrap();
        book.add_sheet(1).unwrap();
        book.write(0, &records).unwrap();
        let mut saved = Vec::new();
        assert!(book.save(&mut saved).unwrap()[0].problem.contains("fills 3 sheets"));

        let mut archive = zip::ZipArchive::new(Cursor::new(saved)).unwrap();
        let values = (1..=4).map(|number| {
            let sheet = archive.by_name(&format!("xl/worksheets/sheet{number}.xml")).unwrap();
            let sheet = std::io::read_to_string(sheet).unwrap();
            roxmltree::Document::parse(&sheet)
                .unwrap()
                .descendants()
                .filter(|node| node.is_text())
                .flat_map(|node| node.text())
                .collect::<String>()
        });
        assert_eq!(
            values.map(|text| text.trim().to_owned()).collect::<Vec<_>>(),
            ["n101102103", "n104105106", "n107", "n"]
        );
    }
}
