//! Excel workbooks: a sheet for each table, and further sheets for what a sheet or a cell cannot hold.

mod cell;

use std::{io::BufWriter, path::Path};

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use foldhash::HashSet;
use rust_xlsxwriter::{Format, Workbook, Worksheet, XlsxError, utility::row_col_to_cell};
use unicode_width::UnicodeWidthStr;

use self::cell::{Cell, Cells, Formats, column_format};
use super::{
    Writer, looks_like_formula,
    pool::{Pool, Relay},
    stored_size,
    target::Sink,
};
use crate::{Error, Result, error::quote};

// Excel's limits. Texts and names are counted in UTF-16 units.
const SHEET_ROWS: u32 = 1 << 20;
const SHEET_COLUMNS: usize = 1 << 14;
const CELL_LENGTH: usize = 32_767;
const NAME_LENGTH: usize = 31;

/// Columns are fitted to so many rows, and are at most so many characters wide.
const FITTED_ROWS: usize = 500;
const WIDEST: usize = 60;

pub struct Xlsx {
    book: Relay<Book>,
    sink: Sink,
}

struct Book {
    workbook: Workbook,
    /// The ports' tables and, last, the one that holds long texts in parts.
    tables: Vec<Table>,
    /// The sheets' names in lower case.
    names: HashSet<String>,
    formats: Formats,
    sheet_rows: u32,
    long_texts: u64,
    /// No fewer than the bytes of the sheets' XML.
    bytes: u64,
}

struct Table {
    name: String,
    /// Each column's name and number format.
    columns: Vec<(String, String)>,
    widths: Vec<usize>,
    sheets: Vec<Worksheet>,
    /// The last row of the last sheet, where the header is row 0.
    row: u32,
}

impl Xlsx {
    /// Rows wait in nameless files in `folder`, or else in the system's temporary folder.
    pub fn new(tables: Vec<(String, SchemaRef)>, folder: Option<&Path>, sink: Sink) -> Result<Xlsx> {
        Ok(Xlsx { book: Relay::new(Book::new(tables, folder, SHEET_ROWS)?), sink })
    }
}

impl Writer for Xlsx {
    fn write(&mut self, table: usize, records: RecordBatch, pool: &Pool) -> Result<()> {
        self.book.then(pool, move |book| book.write(table, &records))
    }

    fn finish(self: Box<Self>, _: &Pool) -> Result<Vec<Error>> {
        self.book.finish()?.save(self.sink)
    }
}

impl Book {
    fn new(tables: Vec<(String, SchemaRef)>, folder: Option<&Path>, sheet_rows: u32) -> Result<Book> {
        let mut workbook = Workbook::new();
        if let Some(folder) = folder {
            workbook.set_tempdir(folder)?;
        }
        // Excel keeps this name for itself.
        let names = HashSet::from_iter(["history".into()]);
        let mut book =
            Book { workbook, tables: Vec::new(), names, formats: Formats::new(), sheet_rows, long_texts: 0, bytes: 0 };
        for (name, schema) in tables {
            if schema.fields().len() > SHEET_COLUMNS {
                let problem = format!("a sheet holds {SHEET_COLUMNS} columns, and there are {}", schema.fields().len());
                return Err(Error::new(problem).remedy("Remove some fields, or write Parquet."));
            }
            book.add_table(name, schema.fields().iter().map(|column| (column.name().clone(), column_format(column))));
            book.add_sheet(book.tables.len() - 1)?;
        }
        book.add_table("long texts".into(), ["sheet", "cell", "part", "text"].map(|name| (name.into(), String::new())));
        Ok(book)
    }

    fn add_table(&mut self, name: String, columns: impl IntoIterator<Item = (String, String)>) {
        let columns: Vec<_> = columns.into_iter().collect();
        let widths = columns.iter().map(|(name, _)| name.width()).collect();
        self.tables.push(Table { name, columns, widths, sheets: Vec::new(), row: 0 });
    }

    fn add_sheet(&mut self, table: usize) -> Result<()> {
        let table = &mut self.tables[table];
        let mut sheet = self.workbook.new_worksheet_with_constant_memory()?;
        sheet.set_name(sheet_name(&table.name, &mut self.names))?.set_freeze_panes(1, 0)?;
        for (index, (name, format)) in (0..).zip(&table.columns) {
            if !format.is_empty() {
                sheet.set_column_format(index, &Format::new().set_num_format(format))?;
            }
            sheet.write_string_with_format(0, index, name, &self.formats.header)?;
        }
        table.sheets.push(sheet);
        table.row = 0;
        Ok(())
    }

    fn next_row(&mut self, table: usize) -> Result<()> {
        if self.tables[table].sheets.is_empty() || self.tables[table].row + 1 == self.sheet_rows {
            self.add_sheet(table)?;
        }
        self.tables[table].row += 1;
        Ok(())
    }

    fn write(&mut self, table: usize, records: &RecordBatch) -> Result<()> {
        // An escape makes one character up to seven, and a cell's markup is shorter than 100 bytes.
        self.bytes += (7 * stored_size(records) + 100 * records.num_rows() * records.num_columns()) as u64;
        let columns: Vec<Cells> = records.columns().iter().map(|array| Cells::new(array)).collect();
        let mut printed = String::new();
        if self.tables[table].row < FITTED_ROWS as u32 {
            for (width, cells) in self.tables[table].widths.iter_mut().zip(&columns) {
                let rows = 0..records.num_rows().min(FITTED_ROWS);
                *width = rows.map(|row| cells.print(row, &mut printed).width()).fold(*width, usize::max);
            }
        }
        for row in 0..records.num_rows() {
            self.next_row(table)?;
            for (column, cells) in (0..).zip(&columns) {
                self.put(table, column, cells.get(row, &mut printed))?;
            }
        }
        Ok(())
    }

    fn put(&mut self, table: usize, column: u16, cell: Cell) -> Result<()> {
        let Table { sheets, row, columns, .. } = &mut self.tables[table];
        let (last, row) = (sheets.len() - 1, *row);
        let sheet = &mut sheets[last];
        match cell {
            // A row of nothing but nulls must still be a row.
            Cell::Blank | Cell::Text("") if column == 0 => sheet.write_blank(row, 0, &self.formats.blank)?,
            Cell::Blank => sheet,
            Cell::Boolean(value) => sheet.write_boolean(row, column, value)?,
            Cell::Number(value) => sheet.write_number(row, column, value)?,
            Cell::FineTime(value) => match columns[usize::from(column)].1.split_once(":ss") {
                Some((_, zone)) => sheet.write_number_with_format(row, column, value, self.formats.fine_time(zone))?,
                None => sheet.write_number(row, column, value)?,
            },
            Cell::Text(text) if text.len() > CELL_LENGTH && start(text, CELL_LENGTH).len() < text.len() => {
                let place = [sheet.name(), row_col_to_cell(row, column)];
                let note = format!(" … [the whole text is on sheet {}]", self.put_long(&place, text)?);
                return self.put(
                    table,
                    column,
                    Cell::Text(&(start(text, CELL_LENGTH - note.len()).to_owned() + &note)),
                );
            }
            // With the prefix, it is still text after someone has edited the cell.
            Cell::Text(text) if looks_like_formula(text) => {
                sheet.write_string_with_format(row, column, text, &self.formats.literal)?
            }
            Cell::Text(text) => sheet.write_string(row, column, text)?,
        };
        Ok(())
    }

    /// Writes a text in parts, one a row, and gives the name of the sheet on which it starts.
    fn put_long(&mut self, [sheet, cell]: &[String; 2], mut text: &str) -> Result<String> {
        let (table, mut number, mut first) = (self.tables.len() - 1, 0.0, None);
        while !text.is_empty() {
            let part = start(text, CELL_LENGTH);
            (text, number) = (&text[part.len()..], number + 1.0);
            self.next_row(table)?;
            first = first.or_else(|| self.tables[table].sheets.last().map(Worksheet::name));
            let cells = [Cell::Text(sheet), Cell::Text(cell), Cell::Number(number), Cell::Text(part)];
            (0..).zip(cells).try_for_each(|(column, cell)| self.put(table, column, cell))?;
        }
        self.long_texts += 1;
        Ok(quote(&first.unwrap_or_default()))
    }

    fn save(mut self, sink: impl std::io::Write + Send) -> Result<Vec<Error>> {
        let mut warnings = Vec::new();
        if let Some(sheet) = self.tables.last().and_then(|table| table.sheets.first()) {
            let (count, sheet) = (self.long_texts, quote(&sheet.name()));
            let problem = format!(
                "a cell holds {CELL_LENGTH} characters, so {count} longer text(s) stand in parts on sheet {sheet}"
            );
            warnings.push(Error::new(problem).remedy("Any other format keeps them in one piece."));
        }
        for table in self.tables {
            if let [first, _, ..] = &table.sheets[..] {
                let (count, first) = (table.sheets.len(), quote(&first.name()));
                warnings.push(Error::new(format!(
                    "a sheet holds {} rows, so {first} fills {count} sheets",
                    self.sheet_rows
                )));
            }
            for mut sheet in table.sheets {
                for (column, width) in (0..).zip(&table.widths) {
                    sheet.set_column_width(column, (width + 3).clamp(8, WIDEST) as f64)?;
                }
                self.workbook.push_worksheet(sheet);
            }
        }
        let mut sink = BufWriter::with_capacity(64 << 10, sink);
        self.workbook.use_zip_large_file(self.bytes > u32::MAX.into()).set_zip_compression_level(2);
        self.workbook.save_to_writer(&mut sink)?;
        std::io::Write::flush(&mut sink)?;
        Ok(warnings)
    }
}

/// The longest start of a text that has at most so many UTF-16 units.
fn start(text: &str, mut units: usize) -> &str {
    let past =
        |&(_, character): &(usize, char)| units.checked_sub(character.len_utf16()).map(|left| units = left).is_none();
    text.char_indices().find(past).map_or(text, |(end, _)| &text[..end])
}

/// The nearest name that Excel accepts and that is not `taken`: `orders`, then `orders (2)`.
fn sheet_name(wanted: &str, taken: &mut HashSet<String>) -> String {
    let wanted = wanted.replace(|c: char| c.is_control() || r"*?:[]\/".contains(c), "_");
    let name = |number| {
        let ending = if number == 1 { String::new() } else { format!(" ({number})") };
        let name = start(&wanted, NAME_LENGTH - ending.len()).trim_matches('\'');
        format!("{}{ending}", if name.is_empty() { "_" } else { name })
    };
    (1..).map(name).find(|name| taken.insert(name.to_lowercase())).unwrap_or_default()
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
        let (long, mut taken) = ("😀".repeat(20), HashSet::default());
        let names = ["a/b:[c]", "A_B__C_", "'", &long, &long].map(|wanted| sheet_name(wanted, &mut taken));
        assert_eq!(names, ["a_b__c_", "A_B__C_ (2)", "_", &"😀".repeat(15), &format!("{} (2)", "😀".repeat(13))]);
    }

    #[test]
    fn rows_past_the_limit_go_to_further_sheets() {
        let records =
            RecordBatch::try_from_iter([("n", Arc::new(Int64Array::from_iter(101..=107)) as ArrayRef)]).unwrap();
        let mut book =
            Book::new(vec![("t".into(), records.schema()), ("u".into(), records.schema())], None, 4).unwrap();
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
