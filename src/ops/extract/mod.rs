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
    cells::Cells,
    columns::{append_cell, error_in_cell, text_column},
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

/// The nodes for one port, with the cell that each came from.
#[derive(Default)]
struct Extracted {
    cells: Vec<usize>,
    nodes: StringBuilder,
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
        let cells = Cells::new(rows.records.column(self.column))?;
        let texts = &cells.texts;
        let mut rests = StringBuilder::with_capacity(texts.len(), texts.value_data().len());
        let mut rest_writer = RestWriter::default();
        let mut extracted: Vec<Extracted> = self.ports.iter().map(|_| Extracted::default()).collect();
        let mut errors = Vec::new();
        for cell in 0..texts.len() {
            let Some(document) = cells.document(cell) else {
                rests.append_option(texts.is_valid(cell).then(|| texts.value(cell)));
                continue;
            };
            let cell_offset = reader.read_text(cell, document);
            // Nothing here asks for lines and columns, so the reader may forget the text.
            reader.take();
            let finder = reader.listener();
            if let Some(error) = &finder.failure {
                errors.push((cell, error_in_cell(self.columns.field(self.column).name(), error)));
                rests.append_null();
                continue;
            }
            for node in &finder.found {
                append_cell(&mut extracted[node.port].nodes, &node.text)?;
                extracted[node.port].cells.push(cell);
            }
            rests.append_option(rest_writer.rest_of(document, cell_offset, &finder.found, &self.ports));
        }

        let with_texts = |their_cells: Vec<usize>, mut texts: StringBuilder| {
            let (indices, columns) = cells.spread(their_cells, vec![Arc::new(texts.finish())])?;
            rows.replace_column(&indices, self.column, columns, &self.columns)
        };
        let mut onward = with_texts(Vec::from_iter(0..texts.len()), rests)?;
        // The rest is still the cell that it was, so it keeps its fault.
        onward.faults.clone_from(&rows.faults);
        let aside = extracted.into_iter().map(|port| with_texts(port.cells, port.nodes)).collect::<Result<_>>()?;
        Ok(Transformed { onward, aside, failures: cells.failures(errors) })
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
