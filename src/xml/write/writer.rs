//! Writes rows as a layout says.

use arrow_array::{Array, ArrayRef, cast::AsArray};
use arrow_schema::{DataType, Field};

use super::{
    XmlLayout, escape,
    layout::{LayoutElement, ROW_ELEMENT, item_of},
};
use crate::{
    Result,
    step::Type,
    value::{Printer, type_of},
};

/// The attributes that mark an element as null.
const NIL: &str = r#" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:nil="true""#;

impl XmlLayout {
    /// What writes the rows of `arrays`, which has one array for each column.
    pub fn writer<'a>(&'a self, arrays: &'a [ArrayRef]) -> ElementWriter<'a> {
        let columns = self.columns.iter().zip(arrays).zip(&self.nested);
        let columns = columns.map(|((field, array), nested)| XmlColumn::new(field, array, nested.as_ref()));
        ElementWriter { layout: self, columns: columns.collect() }
    }
}

/// Writes the rows of one batch.
pub struct ElementWriter<'a> {
    layout: &'a XmlLayout,
    columns: Vec<XmlColumn<'a>>,
}

/// One column of a batch.
struct XmlColumn<'a> {
    /// For a list, these are the items of all rows.
    values: &'a ArrayRef,
    /// For a list, row `n` has the items from `list_offsets[n]` up to `list_offsets[n + 1]`.
    list_offsets: &'a [i32],
    printer: Printer<'a>,
    is_xml: bool,
    /// For a nested table, what writes its rows.
    nested: Option<ElementWriter<'a>>,
}

impl ElementWriter<'_> {
    /// Appends a row as an element, whose `name` has passed [`super::check_name`]. Nulls are left out.
    pub fn write(&self, name: &str, row: usize, out: &mut String) -> Result<()> {
        self.write_element(name, &self.layout.elements[ROW_ELEMENT], row, true, out)
    }

    /// An element with nothing in it is left out, unless it `is_required`, as a row and a list's item are.
    ///
    /// For the element of a list, `row` is the index of an item.
    fn write_element(
        &self,
        name: &str,
        element: &LayoutElement,
        row: usize,
        is_required: bool,
        out: &mut String,
    ) -> Result<()> {
        let has_value = |column: usize| !self.columns[column].printer.is_null(row);
        let text_column = element.text_column.filter(|&column| has_value(column));
        if let Some(column) = text_column {
            let column = &self.columns[column];
            if let Some(nested) = &column.nested {
                return nested.write(name, row, out);
            }
            if element.is_markup
                && let Some(markup) = column.markup(row)
            {
                out.push_str(markup);
                return Ok(());
            }
        }

        // Whether anything is in the element shows only afterwards, so its start tag may be taken back.
        let element_start = out.len();
        out.push('<');
        out.push_str(name);
        let attributes_start = out.len();
        for attribute in element.attributes.iter().filter(|attribute| has_value(attribute.column)) {
            out.extend([" ", &attribute.name, "=\""]);
            self.write_value(attribute.column, row, true, out)?;
            out.push('"');
        }
        let attributes_end = out.len();
        out.push('>');
        let content_start = out.len();
        if let Some(column) = text_column {
            match self.columns[column].markup(row) {
                Some(markup) => out.push_str(markup),
                None => self.write_value(column, row, false, out)?,
            }
        }
        for &child in &element.children {
            let child = &self.layout.elements[child];
            if let Some(column) = child.list_column {
                let offsets = self.columns[column].list_offsets;
                for item in offsets[row]..offsets[row + 1] {
                    self.write_element(&child.name, child, item as usize, true, out)?;
                }
            } else {
                self.write_element(&child.name, child, row, false, out)?;
            }
        }

        if out.len() > content_start {
            out.extend(["</", name, ">"]);
        } else if is_required || text_column.is_some() || attributes_end > attributes_start {
            out.truncate(attributes_end);
            // `<a k="1"/>` would read as an empty text, so a null must say that it is one.
            if element.text_column.is_some() && text_column.is_none() {
                out.push_str(NIL);
            }
            out.push_str("/>");
        } else {
            out.truncate(element_start);
        }
        Ok(())
    }

    fn write_value(&self, index: usize, row: usize, in_attribute: bool, out: &mut String) -> Result<()> {
        let column = &self.columns[index];
        match column.values.as_string_opt::<i32>() {
            Some(texts) => escape(texts.value(row), in_attribute, out)
                .map_err(|error| error.in_field(self.layout.columns[index].name())),
            // Numbers, dates and Booleans have nothing to escape.
            None => {
                column.printer.print(row, out);
                Ok(())
            }
        }
    }
}

impl<'a> XmlColumn<'a> {
    fn new(field: &'a Field, array: &'a ArrayRef, nested: Option<&'a XmlLayout>) -> XmlColumn<'a> {
        let lists = array.as_list_opt::<i32>();
        let values = lists.map_or(array, |lists| lists.values());
        XmlColumn {
            values,
            list_offsets: lists.map_or(&[][..], |lists| lists.value_offsets()),
            printer: Printer::new(item_of(field), values),
            is_xml: values.data_type() == &DataType::Utf8 && type_of(field) == Type::Xml,
            nested: nested.map(|layout| layout.writer(values.as_struct().columns())),
        }
    }

    /// The cell, if it is of type Xml and can stand inside another element. Otherwise it is only text.
    fn markup(&self, row: usize) -> Option<&str> {
        if !self.is_xml {
            return None;
        }
        let text = self.values.as_string::<i32>().value(row);
        let starts_with_tag = text.starts_with('<') && !text.starts_with("<?");
        (starts_with_tag && roxmltree::Document::parse(text).is_ok()).then_some(text)
    }
}
