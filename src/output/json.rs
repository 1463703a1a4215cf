//! JSON, as one array of records or as a record a line.

use arrow_array::{RecordBatch, StringArray};
use arrow_schema::{DataType, Field, SchemaRef};

use super::text::Encoder;
use crate::{Result, value::Printer};

pub struct Json {
    schema: SchemaRef,
    /// What stands before each column's value: `"id":`, and from the second on `,"name":`.
    keys: Vec<String>,
    lines: bool,
}

impl Json {
    pub fn new(schema: SchemaRef, lines: bool) -> Json {
        let names = StringArray::from_iter_values(schema.fields().iter().map(|column| column.name()));
        let column = Field::new("", DataType::Utf8, false);
        let printer = Printer::new(&column, &names);
        let key = |index| {
            let mut key = String::from(if index == 0 { "" } else { "," });
            printer.print_json(index, &mut key);
            key + ":"
        };
        Json { keys: (0..schema.fields().len()).map(key).collect(), schema, lines }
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
