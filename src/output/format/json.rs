//! JSON, as one array of records or as a record a line.

use arrow_array::RecordBatch;
use arrow_schema::{Schema, SchemaRef};

use super::text::TextEncoder;
use crate::{
    Result,
    value::{Printer, print_json_string},
};

pub struct JsonEncoder {
    schema: SchemaRef,
    /// What stands before each column's value: `"id":`, and from the second on `,"name":`.
    keys: Vec<String>,
    is_array: bool,
}

impl JsonEncoder {
    pub fn array(schema: SchemaRef) -> JsonEncoder {
        JsonEncoder { keys: keys(&schema), schema, is_array: true }
    }

    pub fn lines(schema: SchemaRef) -> JsonEncoder {
        JsonEncoder { keys: keys(&schema), schema, is_array: false }
    }
}

fn keys(schema: &Schema) -> Vec<String> {
    let mut keys = Vec::new();
    for field in schema.fields() {
        let mut key = String::from(if keys.is_empty() { "" } else { "," });
        print_json_string(field.name(), &mut key);
        key.push(':');
        keys.push(key);
    }
    keys
}

impl TextEncoder for JsonEncoder {
    fn header(&self) -> String {
        if self.is_array { "[".into() } else { String::new() }
    }

    fn footer(&self) -> String {
        if self.is_array { "\n]\n".into() } else { String::new() }
    }

    fn encode(&self, records: &RecordBatch, rows_before: u64, out: &mut String) -> Result<()> {
        let columns = self.schema.fields().iter().zip(records.columns());
        let printers: Vec<Printer> = columns.map(|(column, array)| Printer::new(column, array)).collect();
        // The caller has made room for the values. Each also takes its key, and quotes or a `null`.
        let markup_per_row: usize = self.keys.iter().map(|key| key.len() + "null".len()).sum();
        out.reserve(records.num_rows() * markup_per_row);
        for row in 0..records.num_rows() {
            if self.is_array {
                out.push_str(if rows_before == 0 && row == 0 { "\n" } else { ",\n" });
            }
            out.push('{');
            for (key, printer) in self.keys.iter().zip(&printers) {
                out.push_str(key);
                printer.print_json(row, out);
            }
            out.push('}');
            if !self.is_array {
                out.push('\n');
            }
        }
        Ok(())
    }
}
