//! A guess at where a large document can be cut.

use std::sync::Arc;

use memchr::memmem::FinderRev;

use super::{
    damage::is_blank,
    dtd::Dtd,
    tree::{Id, Tree},
};

/// A start tag, and the state that a reader is taken to be in just before it.
pub struct Junction {
    /// The open elements, the root first.
    pub ancestors: Vec<Ancestor>,
    pub dtd: Arc<Dtd>,
    tag: FinderRev<'static>,
}

/// An open element, in terms that hold for any reader.
#[derive(PartialEq)]
pub struct Ancestor {
    pub name: String,
    pub declarations: Vec<(String, String)>,
}

impl Ancestor {
    /// `element` and its ancestors, the root first.
    pub fn all(tree: &Tree, element: Id) -> Vec<Ancestor> {
        let describe = |id| Ancestor {
            name: tree.name(id).into(),
            declarations: tree.declarations(id).map(|(prefix, uri)| (prefix.into(), uri.into())).collect(),
        };
        tree.ancestry(element).into_iter().map(describe).collect()
    }
}

impl Junction {
    pub fn new(ancestors: Vec<Ancestor>, name: &str, dtd: Arc<Dtd>) -> Junction {
        Junction { ancestors, dtd, tag: FinderRev::new(&format!("<{name}")).into_owned() }
    }

    /// The last place that looks like the junction. It may be in a comment, or at another depth.
    pub fn last_in(&self, bytes: &[u8]) -> Option<usize> {
        let ends_name = |byte: &u8| is_blank(*byte) || matches!(byte, b'>' | b'/');
        self.tag.rfind_iter(bytes).find(|at| bytes.get(at + self.tag.needle().len()).is_some_and(ends_name))
    }
}
