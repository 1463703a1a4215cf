//! Extract: moves nodes out of an XML column, to ports of their own.
//!
//! The [`finder`] says where in a cell's text the nodes stand. They are then cut out of that text, so that
//! all else stays exactly as it is written.

mod finder;
mod node_path;
mod rest;

use std::sync::Arc;

use arrow_array::{Array, builder::StringBuilder};
use arrow_schema::SchemaRef;

use self::{finder::NodeFinder, node_path::NodePath, rest::RestWriter};
use super::{
    Apply, TrackedRows, Transform, Transformed,
    columns::{append_cell, document_in, error_in_cell, text_column},
};
use crate::{
    Error, Result,
    error::quote,
    step::{Context, ExtractPort},
    xml::Reader,
    xpath::NameRules,
};

pub struct Extract {
    column: usize,
    /// All its ports have the columns that it gets.
    columns: SchemaRef,
    ports: Vec<ExtractPort>,
    paths: Vec<NodePath>,
    /// The step's `namespaces` are about its files, and do not apply to the XML in a cell.
    rules: NameRules,
}

/// The nodes for one port, with the row that each came from.
#[derive(Default)]
struct Extracted {
    rows: Vec<usize>,
    cells: StringBuilder,
}

impl Extract {
    pub fn new(column: &str, ports: &[ExtractPort], input: &SchemaRef, context: &Context) -> Result<Extract> {
        let column = text_column(input, column)?;
        if ports.is_empty() {
            return Err(Error::new("Extract has no port").remedy("Add one to `ports`, with the nodes that it gets."));
        }
        let mut paths = Vec::new();
        for (index, port) in ports.iter().enumerate() {
            if port.nodes.is_empty() {
                let error = Error::new(format!("the port {} has no nodes", quote(&port.name)));
                return Err(error.remedy(node_path::HELP));
            }
            for node in &port.nodes {
                paths.push(NodePath::parse(&context.expand(node)?, index)?);
            }
        }
        Ok(Extract { column, columns: input.clone(), ports: ports.to_vec(), paths, rules: NameRules::default() })
    }

    fn apply(&self, reader: &mut Reader<NodeFinder>, rows: &TrackedRows) -> Result<Transformed> {
        let cells = rows.texts(self.column);
        let mut rests = StringBuilder::with_capacity(cells.len(), cells.value_data().len());
        let mut rest_writer = RestWriter::default();
        let mut extracted: Vec<Extracted> = self.ports.iter().map(|_| Extracted::default()).collect();
        let mut failures = Vec::new();
        for row in 0..rows.count() {
            let Some(cell) = document_in(cells, row) else {
                rests.append_option(cells.is_valid(row).then(|| cells.value(row)));
                continue;
            };
            let cell_offset = reader.read_text(row, cell);
            // Nothing here asks for lines and columns, so the reader may forget the text.
            reader.take();
            let finder = reader.listener();
            if let Some(error) = &finder.failure {
                failures.push((row, error_in_cell(self.columns.field(self.column).name(), error)));
                rests.append_null();
                continue;
            }
            for node in &finder.found {
                append_cell(&mut extracted[node.port].cells, &node.text)?;
                extracted[node.port].rows.push(row);
            }
            rests.append_option(rest_writer.rest_of(cell, cell_offset, &finder.found, &self.ports));
        }

        let with_cells = |indices: &[usize], mut cells: StringBuilder| {
            rows.replace_column(indices, self.column, vec![Arc::new(cells.finish())], &self.columns)
        };
        let mut onward = with_cells(&Vec::from_iter(0..rows.count()), rests)?;
        // The rest is still the cell that it was, so it keeps its fault.
        onward.faults.clone_from(&rows.faults);
        let aside = extracted.into_iter().map(|port| with_cells(&port.rows, port.cells)).collect::<Result<_>>()?;
        Ok(Transformed { onward, aside, failures })
    }
}

impl Transform for Extract {
    fn start(&self) -> Apply<'_> {
        let mut reader = Reader::new(NodeFinder::new(self), false);
        Box::new(move |rows| self.apply(&mut reader, rows))
    }

    fn warnings(&self) -> Vec<Error> {
        self.paths.iter().filter_map(NodePath::warning).collect()
    }
}
