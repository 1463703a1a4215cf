//! Writes rows as a layout says.

use arrow_array::{Array, ArrayRef, cast::AsArray};
use arrow_schema::DataType;

use super::{
    Layout, escape,
    layout::{Node, item_of},
};
use crate::{
    Result,
    step::Type,
    value::{Printer, type_of},
};

const NIL: &str = r#" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:nil="true""#;

impl Layout {
    /// What writes the rows of `arrays`, which has one array for each column.
    pub fn writer<'a>(&'a self, arrays: &'a [ArrayRef]) -> ElementWriter<'a> {
        let cells = self.columns.iter().zip(arrays).zip(&self.nested).map(|((column, array), nested)| {
            let (lists, item) = (array.as_list_opt::<i32>(), item_of(column));
            let values = lists.map_or(array, |lists| lists.values());
            Cells {
                offsets: lists.map_or(&[][..], |lists| lists.value_offsets()),
                values,
                printer: Printer::new(item, values),
                is_xml: values.data_type() == &DataType::Utf8 && type_of(column) == Type::Xml,
                nested: nested.as_ref().map(|layout| layout.writer(values.as_struct().columns())),
            }
        });
        ElementWriter { layout: self, cells: cells.collect() }
    }
}

/// Writes the rows of one batch.
pub struct ElementWriter<'a> {
    layout: &'a Layout,
    cells: Vec<Cells<'a>>,
}

/// One column's values. For a list they are its items, and `offsets` says which are whose.
struct Cells<'a> {
    offsets: &'a [i32],
    values: &'a ArrayRef,
    printer: Printer<'a>,
    is_xml: bool,
    nested: Option<ElementWriter<'a>>,
}

impl ElementWriter<'_> {
    /// Appends a row as an element, whose `name` has passed [`super::check_name`]. Nulls are left out.
    pub fn write(&self, name: &str, row: usize, out: &mut String) -> Result<()> {
        self.element(name, &self.layout.nodes[0], row, true, out)
    }

    /// An element with nothing in it is left out, unless it is `needed`.
    fn element(&self, name: &str, node: &Node, row: usize, needed: bool, out: &mut String) -> Result<()> {
        let has = |column: &usize| !self.cells[*column].printer.is_null(row);
        let text = node.text.filter(has);
        if let Some(cells) = text.map(|column| &self.cells[column]) {
            if let Some(nested) = &cells.nested {
                return nested.write(name, row, out);
            }
            if let Some(markup) = node.whole.then(|| cells.markup(row)).flatten() {
                out.push_str(markup);
                return Ok(());
            }
        }
        let start = out.len();
        out.push('<');
        out.push_str(name);
        let bare = out.len();
        for (attribute, column) in node.attributes.iter().filter(|(_, column)| has(column)) {
            out.extend([" ", attribute, "=\""]);
            self.value(*column, row, true, out)?;
            out.push('"');
        }
        let tag = out.len();
        out.push('>');
        match text.map(|column| (column, self.cells[column].markup(row))) {
            Some((_, Some(markup))) => out.push_str(markup),
            Some((column, None)) => self.value(column, row, false, out)?,
            None => {}
        }
        for child in node.children.iter().map(|&child| &self.layout.nodes[child]) {
            match child.list.map(|column| self.cells[column].offsets) {
                Some(offsets) => (offsets[row]..offsets[row + 1])
                    .try_for_each(|item| self.element(&child.name, child, item as usize, true, out))?,
                None => self.element(&child.name, child, row, false, out)?,
            }
        }
        if out.len() > tag + 1 {
            out.extend(["</", name, ">"]);
        } else if needed || text.is_some() || tag > bare {
            // An empty element would read as an empty text, so a null says that it is one.
            out.truncate(tag);
            out.extend([if node.text.is_some() && text.is_none() { NIL } else { "" }, "/>"]);
        } else {
            out.truncate(start);
        }
        Ok(())
    }

    fn value(&self, column: usize, row: usize, in_attribute: bool, out: &mut String) -> Result<()> {
        let cells = &self.cells[column];
        match cells.values.as_string_opt::<i32>() {
            Some(texts) => escape(texts.value(row), in_attribute, out)
                .map_err(|error| error.in_field(self.layout.columns[column].name())),
            None => {
                cells.printer.print(row, out);
                Ok(())
            }
        }
    }
}

impl Cells<'_> {
    /// The cell, if it is of type Xml and can stand inside another element. Otherwise it is only text.
    fn markup(&self, row: usize) -> Option<&str> {
        let text = self.is_xml.then(|| self.values.as_string::<i32>().value(row))?;
        (text.starts_with('<') && !text.starts_with("<?") && roxmltree::Document::parse(text).is_ok()).then_some(text)
    }
}
