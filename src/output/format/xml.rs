//! XML: a root element that holds one element a row, each on its own line.

use arrow_array::RecordBatch;

use super::text::TextEncoder;
use crate::{
    Error, Result,
    output::spec::{KeyError, OutputTable},
    port::Ports,
    step::Output,
    xml::write::{Prefixes, XmlLayout, check_name},
};

pub struct XmlEncoder {
    root_name: String,
    /// Of the prefixes, as attributes of the root.
    declarations: String,
    row_name: String,
    layout: XmlLayout,
}

impl XmlEncoder {
    pub fn new(
        table: &OutputTable,
        settings: &Output,
        ports: &Ports,
        prefixes: &Prefixes,
    ) -> Result<XmlEncoder, KeyError> {
        let about_format = |error| KeyError::new("format", error);
        Ok(XmlEncoder {
            root_name: name_or(&settings.root, "rows").map_err(|error| KeyError::new("root", error))?,
            declarations: prefixes.declarations().map_err(about_format)?,
            row_name: name_or(&settings.row, "row").map_err(|error| KeyError::new("row", error))?,
            layout: XmlLayout::by_position(table.schema.fields(), table.port, ports, prefixes).map_err(about_format)?,
        })
    }
}

/// The element name that a setting gives, or `default` if it is blank.
fn name_or(setting: &str, default: &str) -> Result<String> {
    let name = setting.trim();
    if name.is_empty() {
        return Ok(default.into());
    }
    check_name(name)?;
    Ok(name.into())
}

impl TextEncoder for XmlEncoder {
    fn header(&self) -> String {
        format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<{}{}>\n", self.root_name, self.declarations)
    }

    fn footer(&self) -> String {
        format!("</{}>\n", self.root_name)
    }

    fn encode(&self, records: &RecordBatch, rows_before: u64, out: &mut String) -> Result<()> {
        let writer = self.layout.writer(records.columns());
        for row in 0..records.num_rows() {
            out.push_str("  ");
            writer.write(&self.row_name, row, out).map_err(|error| in_row(rows_before + row as u64, error))?;
            out.push('\n');
        }
        Ok(())
    }
}

/// Says which row of its table, counted from 0, could not be written.
fn in_row(row: u64, cause: Error) -> Error {
    let error = Error::new(format!("row {}: {}", row + 1, cause.problem)).with_remedy_of(&cause);
    match &cause.field {
        Some(field) => error.in_field(field),
        None => error,
    }
}
