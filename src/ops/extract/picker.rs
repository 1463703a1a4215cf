//! Evaluates on a tree of a document which nodes the ports want, where the finder cannot tell by itself.

use super::Extract;
use crate::{
    Result,
    error::quote,
    read::{NodeAddress, WholeTree},
    xml::Reader,
    xpath::Evaluator,
};

/// A node that a port wants. Picks sort in the document's order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pick {
    pub address: NodeAddress,
    pub port: usize,
}

pub struct Picker<'a> {
    extract: &'a Extract,
    reader: Reader<WholeTree>,
    evaluator: Evaluator<'a>,
}

impl<'a> Picker<'a> {
    pub fn new(extract: &'a Extract) -> Picker<'a> {
        let has_namespaces = extract.tree_paths.iter().any(|path| path.needs_namespaces);
        let reader = Reader::new(WholeTree::new(has_namespaces), false);
        Picker { extract, reader, evaluator: Evaluator::new(&extract.rules, None) }
    }

    /// The picks in the document of a cell, in order.
    pub fn picks(&mut self, cell: usize, document: &str) -> Result<Vec<Pick>> {
        let mut picks = Vec::new();
        if self.extract.tree_paths.is_empty() {
            return Ok(picks);
        }
        self.reader.read_text(cell, document);
        self.reader.take();
        let whole = self.reader.listener();
        let (tree, top) = whole.tree()?;
        self.evaluator.forget_from(top);

        for paths in self.extract.tree_paths.chunk_by(|a, b| a.port == b.port) {
            let mut nodes = Vec::new();
            for path in paths {
                let selected = self.evaluator.nodes(&path.program, tree, top);
                if let Some(error) = self.evaluator.failure().cloned() {
                    self.evaluator.clear();
                    return Err(error.in_context(&format!("the node {} cannot be evaluated", quote(&path.text))));
                }
                // `//a/..` also leads to the document, which is nothing to cut out.
                if selected.iter().any(|&node| node != top) {
                    path.note_match();
                }
                nodes.extend(selected.iter().filter(|&&node| node != top));
                self.evaluator.give_back(selected);
            }
            let port = paths[0].port;
            nodes.sort_unstable();
            nodes.dedup();
            if self.extract.ports[port].outermost {
                nodes.dedup_by(|later, earlier| tree.is_inside(*later, *earlier));
            }
            picks.extend(nodes.into_iter().filter_map(|node| Some(Pick { address: whole.address(node)?, port })));
        }
        picks.sort_unstable();
        Ok(picks)
    }
}
