//! Extract: cuts nodes out of an XML column's text, so that all else stays as it is written.

use std::{
    ops::Range,
    sync::{Arc, Mutex},
};

use arrow_array::{Array, builder::StringBuilder};
use arrow_schema::SchemaRef;

use super::{
    nodes::{Finder, Found, Node, Path},
    rows::{Outcome, Rows, append, document, in_cell, text_column},
};
use crate::{
    Error, Result,
    error::quote,
    step::{Context, ExtractPort},
    xml::Reader,
    xpath::{Leaf, Location, Position, Start},
};

pub struct Extract {
    column: usize,
    columns: SchemaRef,
    ports: Vec<ExtractPort>,
    paths: Vec<Path>,
}

impl Extract {
    pub fn new(column: &str, ports: &[ExtractPort], rows: &SchemaRef, context: &Context) -> Result<Extract> {
        let column = text_column(rows, column)?;
        if ports.is_empty() {
            return Err(Error::new("Extract has no port").remedy("Add one to `ports`, with the nodes that it gets."));
        }
        let mut paths = Vec::new();
        for (index, port) in ports.iter().enumerate() {
            if port.nodes.is_empty() {
                return Err(Error::new(format!("the port {} has no nodes", quote(&port.name))).remedy(NODE_HELP));
            }
            for node in &port.nodes {
                paths.push(path(index, &context.expand(node)?)?);
            }
        }
        Ok(Extract { column, columns: rows.clone(), ports: ports.to_vec(), paths })
    }

    /// The nodes that matched nothing in any cell.
    pub fn warnings(&self) -> Vec<Error> {
        self.paths.iter().filter_map(Path::warning).collect()
    }
}

const NODE_HELP: &str = "Write a path from the root, such as `order/line`, `order/@id` or `//line`.";

fn path(port: usize, node: &str) -> Result<Path> {
    let position = match Location::parse(node) {
        Ok(Location { hops }) => Ok(Position { start: Start::Document, hops, leaf: Leaf::Element }),
        Err(_) if node.contains('@') => Position::parse(node),
        Err(error) => Err(error),
    };
    let Position { start, hops, leaf } = position.map_err(|error| error.remedy(NODE_HELP))?;
    let is_plain =
        !matches!(start, Start::Up(1..)) && !hops.is_empty() && hops.iter().all(|hop| hop.predicates.is_empty());
    let attribute = match leaf {
        Leaf::Element if is_plain => None,
        Leaf::Attribute(name) if is_plain => Some(name),
        _ => {
            let problem = format!("the node {} is no plain path without predicates", quote(node));
            return Err(Error::new(problem).remedy(NODE_HELP));
        }
    };
    Ok(Path { port, hops, attribute, text: node.into(), trail: Mutex::default() })
}

pub struct Extractor<'a> {
    extract: &'a Extract,
    reader: Reader<Finder<'a>>,
    /// The rest that is being put together.
    text: String,
    cuts: Vec<Cut>,
}

/// A part of a document that the rest does not have, and what stands in its place.
struct Cut {
    range: Range<usize>,
    patch: &'static str,
}

/// The fragments of one port, with the row that each came from.
#[derive(Default)]
struct Fragments {
    rows: Vec<usize>,
    cells: StringBuilder,
}

impl<'a> Extractor<'a> {
    pub fn new(extract: &'a Extract) -> Extractor<'a> {
        let finder = Finder::new(&extract.paths, &extract.ports);
        Extractor { extract, reader: Reader::new(finder, false), text: String::new(), cuts: Vec::new() }
    }

    pub fn apply(&mut self, rows: &Rows) -> Result<Outcome> {
        let Extract { column, columns, .. } = self.extract;
        let cells = rows.texts(*column);
        let mut rest = StringBuilder::with_capacity(cells.len(), cells.value_data().len());
        let mut ports: Vec<Fragments> = self.extract.ports.iter().map(|_| Fragments::default()).collect();
        let mut failures = Vec::new();
        for row in 0..rows.count() {
            let Some(cell) = document(cells, row) else {
                rest.append_option(cells.is_valid(row).then(|| cells.value(row)));
                continue;
            };
            let base = self.reader.read_text(row, cell);
            // Nothing here asks for places, so the text need not be held.
            self.reader.take();
            if let Some(error) = &self.reader.listener().failure {
                failures.push((row, in_cell(columns.field(*column).name(), error)));
                rest.append_null();
                continue;
            }
            for Found { port, text, .. } in &self.reader.listener().found {
                append(&mut ports[*port].cells, text)?;
                ports[*port].rows.push(row);
            }
            rest.append_option(self.rest(cell, base));
        }
        let mut onward =
            rows.replace(&Vec::from_iter(0..rows.count()), *column, vec![Arc::new(rest.finish())], columns)?;
        onward.faults.clone_from(&rows.faults);
        let aside =
            |mut port: Fragments| rows.replace(&port.rows, *column, vec![Arc::new(port.cells.finish())], columns);
        Ok(Outcome { onward, aside: ports.into_iter().map(aside).collect::<Result<_>>()?, failures })
    }

    /// The document just read without its nodes, or `None` if its root has gone.
    fn rest(&mut self, cell: &str, base: u64) -> Option<&str> {
        self.cuts.clear();
        for found in &self.reader.listener().found {
            let keep = self.extract.ports[found.port].keep_tags;
            if !keep && matches!(found.node, Node::Element { root: true, .. }) {
                return None;
            }
            self.cuts.extend(cut(cell, base, found, keep));
        }
        // The outermost node decides. Where two ports have the same one, it goes unless both keep it.
        self.cuts.sort_by_key(|cut| cut.range.start);
        self.text.clear();
        let mut done = 0;
        for Cut { range, patch, .. } in &self.cuts {
            if range.start >= done {
                self.text.extend([&cell[done..range.start], patch]);
                done = range.end;
            }
        }
        self.text.push_str(&cell[done..]);
        Some(&self.text)
    }
}

fn cut(cell: &str, base: u64, found: &Found, keep: bool) -> Option<Cut> {
    let offset = |at: u64| (at - base) as usize;
    let (range, patch) = match found.node {
        Node::Element { end, .. } if !keep => (offset(found.start)..offset(end), ""),
        Node::Element { content, end, .. } if content < end => (offset(content) - ">".len()..offset(end), "/>"),
        Node::Element { .. } | Node::Attribute { written: false, .. } => return None,
        Node::Attribute { .. } => {
            let (before, value) = cell.split_at_checked(offset(found.start))?;
            let (before, mark) = before.split_at_checked(before.len().checked_sub(1)?)?;
            let end = offset(found.start) + value.find(mark)?;
            let named = before.trim_ascii_end().strip_suffix('=')?.trim_ascii_end();
            let start = named.trim_end_matches(|c: char| !c.is_ascii_whitespace()).trim_ascii_end().len();
            (if keep { offset(found.start)..end } else { start..end + 1 }, "")
        }
    };
    Some(Cut { range, patch })
}
