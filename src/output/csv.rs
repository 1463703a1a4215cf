//! CSV and TSV.

use arrow_array::{Array, RecordBatch, StringArray, cast::AsArray};
use arrow_schema::{Field, SchemaRef};
use memchr::{memchr, memchr_iter, memchr3};

use super::{Format, text::Encoder};
use crate::{Error, Result, error::quote, step::Output, value::Printer};

pub fn check_delimiter(delimiter: &str) -> Result<()> {
    if delimiter.contains(['"', '\n', '\r']) {
        let error = Error::new(format!("{} cannot separate values", quote(delimiter)));
        return Err(error.remedy("Choose a `delimiter` without a quote or a line end."));
    }
    Ok(())
}

/// Whether a spreadsheet would take this text for a formula.
pub fn looks_like_formula(text: &str) -> bool {
    text.starts_with(['=', '+', '-', '@', '\t', '\r'])
}

pub struct Csv {
    schema: SchemaRef,
    delimiter: String,
    header: bool,
    spreadsheet: bool,
}

/// The cells of one column.
enum Cells<'a> {
    /// Its text is searched as a whole. `special` is the offset of the next byte that needs quotes.
    Text { array: &'a StringArray, special: usize },
    /// Values that never need quotes.
    Bare(Printer<'a>),
    /// Values that are looked at one by one.
    Other { printer: Printer<'a>, is_text: bool },
}

impl Csv {
    pub fn new(schema: SchemaRef, format: Format, settings: &Output) -> Csv {
        let delimiter = match settings.delimiter.as_str() {
            "" if format == Format::Tsv => "\t",
            "" => ",",
            r"\t" => "\t",
            other => other,
        };
        Csv { schema, delimiter: delimiter.into(), header: settings.header, spreadsheet: settings.spreadsheet }
    }

    fn cells<'a>(&self, column: &'a Field, array: &'a dyn Array) -> Cells<'a> {
        match array.as_string_opt::<i32>() {
            Some(array) if !self.spreadsheet && memchr(b'\r', bytes_from(array, 0).1).is_none() => {
                Cells::Text { array, special: self.next_special(array, 0) }
            }
            None if !array.data_type().is_nested() && self.delimiter.starts_with([',', ';', '\t', '|']) => {
                Cells::Bare(Printer::new(column, array))
            }
            text => Cells::Other { printer: Printer::new(column, array), is_text: text.is_some() },
        }
    }

    fn next_special(&self, array: &StringArray, row: usize) -> usize {
        let (start, bytes) = bytes_from(array, row);
        self.find_special(bytes).map_or(usize::MAX, |at| start + at)
    }

    /// Any part of a long delimiter could join up with the next, so its first byte is enough.
    fn find_special(&self, bytes: &[u8]) -> Option<usize> {
        memchr3(self.delimiter.as_bytes()[0], b'"', b'\n', bytes)
    }

    fn push(&self, text: &str, is_text: bool, out: &mut String) {
        let guard = if is_text && self.spreadsheet && looks_like_formula(text) { "'" } else { "" };
        if self.find_special(text.as_bytes()).is_some() || text.contains('\r') {
            push_quoted(guard, text, out);
        } else {
            out.extend([guard, text]);
        }
    }
}

impl Encoder for Csv {
    fn frame(&self) -> (String, String) {
        let mut head = String::from(if self.spreadsheet { "\u{FEFF}" } else { "" });
        if self.header {
            for (index, column) in self.schema.fields().iter().enumerate() {
                head.push_str(if index == 0 { "" } else { &self.delimiter });
                self.push(column.name(), true, &mut head);
            }
            head.push('\n');
        }
        (head, String::new())
    }

    fn encode(&self, records: &RecordBatch, _: u64, out: &mut String) -> Result<()> {
        let columns = self.schema.fields().iter().zip(records.columns());
        let mut columns: Vec<Cells> = columns.map(|(column, array)| self.cells(column, array)).collect();
        let short = <[u8; 1]>::try_from(self.delimiter.as_bytes()).ok().map(|[byte]| char::from(byte & 0x7F));
        let mut printed = String::new();
        for row in 0..records.num_rows() {
            let start = out.len();
            for (index, cells) in columns.iter_mut().enumerate() {
                match short {
                    _ if index == 0 => {}
                    Some(delimiter) => out.push(delimiter),
                    None => out.push_str(&self.delimiter),
                }
                match cells {
                    Cells::Text { array, special } => {
                        let text = if array.is_null(row) { "" } else { array.value(row) };
                        if *special >= array.value_offsets()[row + 1] as usize {
                            out.push_str(text);
                        } else {
                            push_quoted("", text, out);
                            *special = self.next_special(array, row + 1);
                        }
                    }
                    Cells::Bare(printer) => printer.print(row, out),
                    Cells::Other { printer, is_text } => {
                        printed.clear();
                        printer.print(row, &mut printed);
                        self.push(&printed, *is_text, out);
                    }
                }
            }
            // Readers skip an empty line, which would lose the row.
            if out.len() == start {
                out.push_str("\"\"");
            }
            out.push('\n');
        }
        Ok(())
    }
}

/// The text of the cells from `row` on, and its offset.
fn bytes_from(array: &StringArray, row: usize) -> (usize, &[u8]) {
    let offsets = array.value_offsets();
    let (start, end) = (offsets[row] as usize, offsets[array.len()] as usize);
    (start, &array.value_data()[start..end])
}

fn push_quoted(guard: &str, text: &str, out: &mut String) {
    out.push('"');
    out.push_str(guard);
    let mut start = 0;
    for at in memchr_iter(b'"', text.as_bytes()) {
        // The quote ends this piece and starts the next, which doubles it.
        out.push_str(&text[start..=at]);
        start = at;
    }
    out.push_str(&text[start..]);
    out.push('"');
}
