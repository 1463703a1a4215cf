//! XML: a root element that holds one element a row, each on its own line.

use arrow_array::RecordBatch;
use arrow_schema::Schema;

use super::text::Encoder;
use crate::{
    Error, Result,
    step::Output,
    xml::write::{Layout, Vocabulary, check_name},
};

pub struct Xml {
    root: String,
    declarations: String,
    row: String,
    layout: Layout,
}

impl Xml {
    /// An error comes with the key that it is about.
    pub fn new(schema: &Schema, settings: &Output, vocabulary: &Vocabulary) -> Result<Xml, (&'static str, Error)> {
        let name = |key, name: &str, usual: &str| match name.trim() {
            "" => Ok(usual.to_owned()),
            name => check_name(name).map(|()| name.to_owned()).map_err(|error| (key, error)),
        };
        Ok(Xml {
            root: name("root", &settings.root, "rows")?,
            declarations: vocabulary.declarations().map_err(|error| ("format", error))?,
            row: name("row", &settings.row, "row")?,
            layout: Layout::by_position(schema.fields(), vocabulary).map_err(|error| ("format", error))?,
        })
    }
}

impl Encoder for Xml {
    fn frame(&self) -> (String, String) {
        (
            format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<{}{}>\n", self.root, self.declarations),
            format!("</{}>\n", self.root),
        )
    }

    fn encode(&self, records: &RecordBatch, before: u64, out: &mut String) -> Result<()> {
        let writer = self.layout.writer(records.columns());
        for row in 0..records.num_rows() {
            out.push_str("  ");
            writer.write(&self.row, row, out).map_err(|error| in_row(before + row as u64, error))?;
            out.push('\n');
        }
        Ok(())
    }
}

/// Says which row of its table, counted from 0, could not be written.
fn in_row(row: u64, error: Error) -> Error {
    let placed = Error::new(format!("row {}: {}", row + 1, error.problem)).with_remedy_of(&error);
    error.field.iter().fold(placed, Error::in_field)
}
