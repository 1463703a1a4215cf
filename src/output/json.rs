//! JSON, as one array of records or as a record a line.

use arrow_array::RecordBatch;
use arrow_schema::{FieldRef, SchemaRef};

use super::text::Encoder;
use crate::{
    Result,
    value::{Printer, print_json_string},
};

pub struct Json {
    schema: SchemaRef,
    /// What stands before each column's value: `"id":`, and from the second on `,"name":`.
    keys: Vec<String>,
    lines: bool,
}

impl Json {
    pub fn new(schema: SchemaRef, lines: bool) -> Json {
        let key = |(index, column): (usize, &FieldRef)| {
            let mut key = String::from(if index == 0 { "" } else { "," });
            print_json_string(column.name(), &mut key);
            key + ":"
        };
        Json { keys: schema.fields().iter().enumerate().map(key).collect(), schema, lines }
    }
}

impl Encoder for Json {
    fn frame(&self) -> (String, String) {
        if self.lines { Default::default() } else { ("[".into(), "\n]\n".into()) }
    }

    fn encode(&self, records: &RecordBatch, before: u64, out: &mut String) -> Result<()> {
        let columns = self.schema.fields().iter().zip(records.columns());
        let printers: Vec<Printer> = columns.map(|(column, array)| Printer::new(column, array)).collect();
        out.reserve(records.num_rows() * self.keys.iter().map(|key| key.len() + 4).sum::<usize>());
        for row in 0..records.num_rows() {
            if !self.lines {
                out.push_str(if before == 0 && row == 0 { "\n" } else { ",\n" });
            }
            out.push('{');
            for (key, printer) in self.keys.iter().zip(&printers) {
                out.push_str(key);
                printer.print_json(row, out);
            }
            out.push('}');
            if self.lines {
                out.push('\n');
            }
        }
        Ok(())
    }
}
