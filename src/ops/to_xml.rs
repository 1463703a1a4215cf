//! ToXml: makes an element of each row.

use std::sync::Arc;

use arrow_array::{ArrayRef, builder::StringBuilder};
use arrow_schema::{FieldRef, Schema, SchemaRef};

use super::{
    Apply, TrackedRows, Transform, Transformed,
    columns::{append_cell, new_column},
};
use crate::{
    Error, Result,
    batch::{self, Fault, ROW_KEY},
    error::quote,
    step::Type,
    value::Printer,
    xml::write::{XmlLayout, check_name},
    xpath::{is_local_name, is_name_start},
};

/// The names of the column whose value names the element.
const RECORD_TYPE: [&str; 2] = ["RECORD_TYPE", "*RECORD_TYPE*"];

pub struct ToXml {
    /// The element's name, unless there is a column `record_type`.
    record: String,
    record_type: Option<usize>,
    /// The column that child tables refer to, which stays beside the XML.
    key: Option<usize>,
    /// The columns that become child elements.
    children: Vec<usize>,
    layout: XmlLayout,
    /// The columns of the rows that it makes.
    pub columns: SchemaRef,
}

impl ToXml {
    pub fn new(column: &str, record: &str, input: &SchemaRef) -> Result<ToXml> {
        let key = input.index_of(ROW_KEY).ok();
        if column.is_empty() || (key.is_some() && column == ROW_KEY) {
            return Err(Error::new("ToXml needs a name of its own for the XML column").remedy("Set `column`."));
        }
        let record = if record.is_empty() { "record" } else { record };
        check_name(record)?;
        let others = (0..input.fields().len()).filter(|&index| Some(index) != key);
        let is_record_type = |&index: &usize| RECORD_TYPE.contains(&input.field(index).name().as_str());
        let (record_types, children): (Vec<_>, Vec<_>) = others.partition(is_record_type);
        if record_types.len() > 1 {
            return Err(Error::new("two columns are named RECORD_TYPE").remedy("Rename one."));
        }
        let mut columns: Vec<FieldRef> = batch::pick(input.fields(), key.as_slice());
        columns.push(new_column(column, Type::Xml)?);
        Ok(ToXml {
            record: record.into(),
            record_type: record_types.first().copied(),
            key,
            layout: XmlLayout::by_name(&batch::pick(input.fields(), &children))?,
            children,
            columns: Arc::new(Schema::new(columns)),
        })
    }

    fn apply(&self, rows: &TrackedRows) -> Result<Transformed> {
        let records = batch::expand(rows.records.clone())?;
        let schema = records.schema();
        let arrays = records.columns();
        let children = batch::pick(arrays, &self.children);
        let writer = self.layout.writer(&children);
        let record_type = self.record_type.map(|index| Printer::new(schema.field(index), &arrays[index]));

        let mut name = self.record.clone();
        let mut printed_type = String::new();
        let mut write_row = |row: usize, element: &mut String| {
            if let Some(printer) = &record_type {
                printed_type.clear();
                printer.print(row, &mut printed_type);
                set_element_name(&mut name, printed_type.trim())?;
            }
            writer.write(&name, row, element)
        };
        let mut cells = StringBuilder::new();
        let mut failures = Vec::new();
        let mut element = String::new();
        for row in 0..rows.count() {
            element.clear();
            if let Err(error) = write_row(row, &mut element) {
                failures.push((row, error));
            }
            append_cell(&mut cells, &element)?;
        }

        let mut columns: Vec<ArrayRef> = batch::pick(arrays, self.key.as_slice());
        // A cell's fault moves to the element that lacks its value.
        let xml_column = columns.len();
        let mut faults: Vec<_> =
            rows.faults.iter().map(|fault| Fault { column: xml_column, ..fault.clone() }).collect();
        faults.dedup_by_key(|fault| fault.row);
        columns.push(Arc::new(cells.finish()));
        let records = batch::records(self.columns.clone(), columns, rows.count())?;
        let onward = TrackedRows { records, input_rows: rows.input_rows.clone(), faults };
        Ok(Transformed { onward, aside: Vec::new(), failures })
    }
}

impl Transform for ToXml {
    fn start(&self) -> Apply<'_> {
        Box::new(|rows| self.apply(rows))
    }

    fn expands_copies(&self) -> bool {
        true
    }
}

/// The RECORD_TYPE `01` names the element `_01`. A name gets no other change.
fn set_element_name(name: &mut String, record_type: &str) -> Result<()> {
    name.clear();
    if !record_type.starts_with(is_name_start) {
        name.push('_');
    }
    name.push_str(record_type);
    if is_local_name(name) && !record_type.is_empty() {
        return Ok(());
    }
    Err(Error::new(format!("the RECORD_TYPE {} cannot be the name of an XML element", quote(record_type)))
        .with_value(record_type)
        .remedy("It needs at least one character, and only letters, digits, `_`, `-` and `.`."))
}
