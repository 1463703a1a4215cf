//! Extract: moves nodes out of an XML column, to ports of their own.
//!
//! The [`finder`] says where in a cell's text the nodes stand. They are then cut out of that text, so that
//! all else stays exactly as it is written.
//!
//! The finder follows plain paths without predicates by itself. For a port that has any other path, the
//! [`picker`] reads the cell first, and tells the finder which nodes it wants.

mod finder;
mod node_path;
mod picker;
mod rest;
mod tree_path;

use std::sync::Arc;

use arrow_array::{Array, builder::StringBuilder};
use arrow_schema::SchemaRef;

use self::{finder::NodeFinder, node_path::NodePath, picker::Picker, rest::RestWriter, tree_path::TreePath};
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
    xpath::{Compiler, Expr, NameRules, Selection},
};

const HELP: &str = "Write a path from the root, such as `order/line`, `order/@id` or `//line[qty > 1]`.";

pub struct Extract {
    column: usize,
    /// All its ports have the columns that it gets.
    columns: SchemaRef,
    ports: Vec<ExtractPort>,
    paths: Vec<NodePath>,
    /// In the order of their ports. A port has all its paths here, or none.
    tree_paths: Vec<TreePath>,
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
        let mut tree_paths = Vec::new();
        let mut compiler = Compiler::default();
        for (index, port) in ports.iter().enumerate() {
            if port.nodes.is_empty() {
                let error = Error::new(format!("the port {} has no nodes", quote(&port.name)));
                return Err(error.remedy(HELP));
            }
            let parsed: Vec<_> = port.nodes.iter().map(|node| parse_node(node, context)).collect::<Result<_>>()?;
            match parsed.iter().map(|(text, nodes)| NodePath::of(text, nodes, index)).collect::<Option<Vec<_>>>() {
                Some(plain) => paths.extend(plain),
                None => tree_paths
                    .extend(parsed.iter().map(|(text, nodes)| TreePath::new(text, nodes, index, &mut compiler))),
            }
        }
        Ok(Extract {
            column,
            columns: input.clone(),
            ports: ports.to_vec(),
            paths,
            tree_paths,
            rules: NameRules::default(),
        })
    }

    fn apply(&self, picker: &mut Picker, reader: &mut Reader<NodeFinder>, rows: &TrackedRows) -> Result<Transformed> {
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
            let cell_offset = match find(picker, reader, cell, document) {
                Ok(cell_offset) => cell_offset,
                Err(error) => {
                    errors.push((cell, error_in_cell(self.columns.field(self.column).name(), &error)));
                    rests.append_null();
                    continue;
                }
            };
            let finder = reader.listener();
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

/// A path with its variables replaced, and what it means.
fn parse_node(node: &str, context: &Context) -> Result<(String, Expr)> {
    let text = context.expand_xpath(node)?;
    let nodes = Expr::parse_location(&text)?;
    if Selection::of(&nodes).others {
        let problem = format!("the node {} may be neither an element nor an attribute", quote(&text));
        return Err(Error::new(problem).remedy(
            "Only those can be cut out. End the path with a name, `*` or `@name`, or read the value with a Parse.",
        ));
    }
    Ok((text, nodes))
}

/// Has the finder find the nodes in the document of a cell, and gives the offset at which that starts.
fn find(picker: &mut Picker, reader: &mut Reader<NodeFinder>, cell: usize, document: &str) -> Result<u64> {
    reader.listener().expect(picker.picks(cell, document)?);
    let cell_offset = reader.read_text(cell, document);
    // Nothing here asks for lines and columns, so the reader may forget the text.
    reader.take();
    reader.listener().failure.clone().map_or(Ok(cell_offset), Err)
}

impl Transform for Extract {
    fn start(&self) -> Apply<'_> {
        let mut picker = Picker::new(self);
        let mut reader = Reader::new(NodeFinder::new(self), false);
        Box::new(move |rows| self.apply(&mut picker, &mut reader, rows))
    }

    fn warnings(&self) -> Vec<Error> {
        let on_tree = self.tree_paths.iter().filter_map(TreePath::warning);
        self.paths.iter().filter_map(NodePath::warning).chain(on_tree).collect()
    }
}
