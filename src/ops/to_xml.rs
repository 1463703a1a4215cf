//! ToXml: makes an element of each row.

use std::sync::Arc;

use arrow_array::{ArrayRef, builder::StringBuilder};
use arrow_schema::{Schema, SchemaRef};

use super::rows::{Outcome, Rows, append, new_column, records};
use crate::{
    Error, Result,
    batch::{Fault, ROW_KEY},
    error::quote,
    step::Type,
    value::Printer,
    xml::write::{Layout, check_name},
    xpath::{is_local_name, is_name_start},
};

/// The names of the column whose value names the element.
const RECORD_TYPE: [&str; 2] = ["RECORD_TYPE", "*RECORD_TYPE*"];

pub struct ToXml {
    record: String,
    record_type: Option<usize>,
    /// The column that child tables refer to, which stays beside the XML.
    key: Option<usize>,
    /// The columns that become child elements.
    children: Vec<usize>,
    layout: Layout,
    pub columns: SchemaRef,
}

impl ToXml {
    pub fn new(column: &str, record: &str, rows: &SchemaRef) -> Result<ToXml> {
        let (all, key) = (0..rows.fields().len(), rows.index_of(ROW_KEY).ok());
        if column.is_empty() || key.is_some() && column == ROW_KEY {
            return Err(Error::new("ToXml needs a name of its own for the XML column").remedy("Set `column`."));
        }
        let record = if record.is_empty() { "record" } else { record };
        check_name(record)?;
        let (types, children): (Vec<_>, Vec<_>) = all
            .filter(|&index| Some(index) != key)
            .partition(|&index| RECORD_TYPE.contains(&rows.field(index).name().as_str()));
        if types.len() > 1 {
            return Err(Error::new("two columns are named RECORD_TYPE").remedy("Rename one."));
        }
        let fields = |indices: &[usize]| indices.iter().map(|&index| rows.fields()[index].clone()).collect::<Vec<_>>();
        let columns = [fields(key.as_slice()), vec![new_column(column, Type::Xml)?]].concat();
        Ok(ToXml {
            record: record.into(),
            record_type: types.first().copied(),
            key,
            layout: Layout::by_name(&fields(&children))?,
            children,
            columns: Arc::new(Schema::new(columns)),
        })
    }

    pub fn apply(&self, rows: &Rows) -> Result<Outcome> {
        let (schema, arrays) = (rows.records.schema(), rows.records.columns());
        let children: Vec<ArrayRef> = self.children.iter().map(|&index| arrays[index].clone()).collect();
        let writer = self.layout.writer(&children);
        let record_type = self.record_type.map(|index| Printer::new(schema.field(index), &arrays[index]));
        let (mut cells, mut failures) = (StringBuilder::new(), Vec::new());
        let (mut value, mut name, mut element) = (String::new(), self.record.clone(), String::new());
        for row in 0..rows.count() {
            element.clear();
            let named = record_type.as_ref().map_or(Ok(()), |printer| {
                value.clear();
                printer.print(row, &mut value);
                element_name(value.trim(), &mut name)
            });
            failures.extend(named.and_then(|()| writer.write(&name, row, &mut element)).err().map(|it| (row, it)));
            append(&mut cells, &element)?;
        }
        let mut columns: Vec<ArrayRef> = self.key.iter().map(|&index| arrays[index].clone()).collect();
        // A cell's fault moves to the element that lacks its value.
        let mut faults: Vec<_> = rows.faults.iter().map(|it| Fault { column: columns.len(), ..it.clone() }).collect();
        faults.dedup_by_key(|fault| fault.row);
        columns.push(Arc::new(cells.finish()));
        let records = records(self.columns.clone(), columns, rows.count())?;
        Ok(Outcome { onward: Rows { records, inputs: rows.inputs.clone(), faults }, aside: Vec::new(), failures })
    }
}

/// Makes `name` the element's name for a RECORD_TYPE. It gets a first underscore if it needs one, and no other change.
fn element_name(value: &str, name: &mut String) -> Result<()> {
    name.clear();
    name.extend([if value.starts_with(is_name_start) { "" } else { "_" }, value]);
    if is_local_name(name) && !value.is_empty() {
        return Ok(());
    }
    Err(Error::new(format!("the RECORD_TYPE {} cannot be the name of an XML element", quote(value)))
        .with_value(value)
        .remedy("It needs at least one character, and only letters, digits, `_`, `-` and `.`."))
}
