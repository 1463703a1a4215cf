//! CSV and TSV.

use std::ops::Range;

use arrow_array::{Array, RecordBatch, StringArray, cast::AsArray};
use arrow_schema::{Field, SchemaRef};
use memchr::{memchr, memchr_iter, memchr3};

use super::text::TextEncoder;
use crate::{Error, Result, error::quote, output::spec::KeyError, step::Output, value::Printer};

/// The delimiters that no printed number, date or Boolean contains.
pub const SAFE_DELIMITERS: [char; 4] = [',', ';', '\t', '|'];
const BYTE_ORDER_MARK: char = '\u{FEFF}';

pub fn check_delimiter(delimiter: &str) -> Result<(), KeyError> {
    if delimiter.contains(['"', '\n', '\r']) {
        let error = Error::new(format!("{} cannot separate values", quote(delimiter)))
            .remedy("Choose a `delimiter` without a quote or a line end.");
        return Err(KeyError::new("delimiter", error));
    }
    Ok(())
}

/// Whether a spreadsheet would take this text for a formula.
pub fn looks_like_formula(text: &str) -> bool {
    text.starts_with(['=', '+', '-', '@', '\t', '\r'])
}

pub struct CsvEncoder {
    schema: SchemaRef,
    delimiter: String,
    header: bool,
    spreadsheet: bool,
}

/// One column of a batch, with the quickest way to tell which of its cells need quotes.
///
/// A cell needs them if it has a *special* byte: the delimiter, a quote or a line end.
enum CsvColumn<'a> {
    /// Arrow keeps a column's texts end to end, so one search passes over many cells. For `ab`, `cd` and
    /// `e,f` it finds offset 5 in `abcde,f`, and the cells that end before that are copied unseen.
    Text { array: &'a StringArray, next_special: usize },
    /// Values that never need quotes.
    NeverQuoted(Printer<'a>),
    /// Values that are printed and then looked at, one by one.
    Other { printer: Printer<'a>, is_text: bool },
}

impl CsvEncoder {
    pub fn new(schema: SchemaRef, settings: &Output, default_delimiter: &str) -> CsvEncoder {
        let delimiter = match settings.delimiter.as_str() {
            "" => default_delimiter,
            r"\t" => "\t",
            other => other,
        };
        CsvEncoder { schema, delimiter: delimiter.into(), header: settings.header, spreadsheet: settings.spreadsheet }
    }

    fn column<'a>(&self, field: &'a Field, array: &'a dyn Array) -> CsvColumn<'a> {
        match array.as_string_opt::<i32>() {
            // One search finds at most three different bytes, so the rare carriage return is ruled out first.
            Some(array) if !self.spreadsheet && memchr(b'\r', &array.value_data()[byte_range(array, 0)]).is_none() => {
                CsvColumn::Text { array, next_special: self.next_special(array, 0) }
            }
            None if !array.data_type().is_nested() && self.delimiter.starts_with(SAFE_DELIMITERS) => {
                CsvColumn::NeverQuoted(Printer::new(field, array))
            }
            texts => CsvColumn::Other { printer: Printer::new(field, array), is_text: texts.is_some() },
        }
    }

    /// The offset of the first special byte in the cells from `row` on, or `usize::MAX` if there is none.
    fn next_special(&self, array: &StringArray, row: usize) -> usize {
        let range = byte_range(array, row);
        let start = range.start;
        self.find_special(&array.value_data()[range]).map_or(usize::MAX, |at| start + at)
    }

    /// Of a long delimiter, the first byte counts as special: with `||`, the cell `a|` would give `a|||`.
    fn find_special(&self, bytes: &[u8]) -> Option<usize> {
        memchr3(self.delimiter.as_bytes()[0], b'"', b'\n', bytes)
    }

    fn push_cell(&self, text: &str, is_text: bool, out: &mut String) {
        // An apostrophe keeps a spreadsheet from running `=1+1`. The number -1 needs none.
        let prefix = if is_text && self.spreadsheet && looks_like_formula(text) { "'" } else { "" };
        if self.find_special(text.as_bytes()).is_some() || text.contains('\r') {
            push_quoted(prefix, text, out);
        } else {
            out.extend([prefix, text]);
        }
    }
}

impl TextEncoder for CsvEncoder {
    fn header(&self) -> String {
        let mut header = String::new();
        if self.spreadsheet {
            header.push(BYTE_ORDER_MARK);
        }
        if self.header {
            for (index, field) in self.schema.fields().iter().enumerate() {
                if index > 0 {
                    header.push_str(&self.delimiter);
                }
                self.push_cell(field.name(), true, &mut header);
            }
            header.push('\n');
        }
        header
    }

    fn footer(&self) -> String {
        String::new()
    }

    fn encode(&self, records: &RecordBatch, _rows_before: u64, out: &mut String) -> Result<()> {
        let fields = self.schema.fields().iter().zip(records.columns());
        let mut columns: Vec<CsvColumn> = fields.map(|(field, array)| self.column(field, array)).collect();
        // A text of one byte is ASCII. The mask tells the compiler so, which makes `push` a single store.
        let ascii_delimiter = match self.delimiter.as_bytes() {
            [byte] => Some(char::from(byte & 0x7F)),
            _ => None,
        };
        let mut printed = String::new();
        for row in 0..records.num_rows() {
            let line_start = out.len();
            for (index, column) in columns.iter_mut().enumerate() {
                match ascii_delimiter {
                    _ if index == 0 => {}
                    Some(delimiter) => out.push(delimiter),
                    None => out.push_str(&self.delimiter),
                }
                match column {
                    CsvColumn::Text { array, next_special } => {
                        let text = if array.is_null(row) { "" } else { array.value(row) };
                        if *next_special >= array.value_offsets()[row + 1] as usize {
                            out.push_str(text);
                        } else {
                            push_quoted("", text, out);
                            *next_special = self.next_special(array, row + 1);
                        }
                    }
                    CsvColumn::NeverQuoted(printer) => printer.print(row, out),
                    CsvColumn::Other { printer, is_text } => {
                        printed.clear();
                        printer.print(row, &mut printed);
                        self.push_cell(&printed, *is_text, out);
                    }
                }
            }
            // Readers skip an empty line, which would lose the row.
            if out.len() == line_start {
                out.push_str("\"\"");
            }
            out.push('\n');
        }
        Ok(())
    }
}

/// Where the cells from `row` on stand in the array's bytes.
fn byte_range(array: &StringArray, row: usize) -> Range<usize> {
    let offsets = array.value_offsets();
    offsets[row] as usize..offsets[array.len()] as usize
}

/// Appends `a"b` as `"a""b"`, with `prefix` after the opening quote.
fn push_quoted(prefix: &str, text: &str, out: &mut String) {
    out.push('"');
    out.push_str(prefix);
    let mut start = 0;
    for at in memchr_iter(b'"', text.as_bytes()) {
        // The quote ends this piece and starts the next, which doubles it.
        out.push_str(&text[start..=at]);
        start = at;
    }
    out.push_str(&text[start..]);
    out.push('"');
}
