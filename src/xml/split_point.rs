//! A guess at where a large document can be split, for another thread to go on.
//!
//! Having read `<shop xmlns="urn:s"><orders><order>…`, a reader guesses that any later `<order` stands
//! inside `shop` and `orders`, with that namespace and the same DTD. Finding such a place is a plain
//! search for bytes, so the guess may be wrong:
//!
//! ```text
//! <order id="7">…</order>              right
//! <!-- <order id="8"/> -->             wrong: in a comment
//! <returns><order id="9"/></returns>   wrong: other elements are open
//! ```
//!
//! That costs time but no correctness, since `threads` checks each guess before it uses the result.

use std::sync::Arc;

use memchr::memmem::FinderRev;

use super::{
    damage::is_blank,
    dtd::Dtd,
    tree::{ElementId, ElementTree},
};

/// A start tag, and the state that a reader is taken to be in just before it.
pub struct SplitPoint {
    /// The open elements, the root first.
    pub ancestors: Vec<OpenAncestor>,
    pub dtd: Arc<Dtd>,
    /// Finds `<name`.
    tag_finder: FinderRev<'static>,
}

/// An open element, in terms that hold for any reader.
#[derive(PartialEq)]
pub struct OpenAncestor {
    pub name: String,
    /// The prefixes and URIs that its tag declares.
    pub declarations: Vec<(String, String)>,
}

impl OpenAncestor {
    /// `element` and its ancestors, the root first.
    pub fn all(tree: &ElementTree, element: ElementId) -> Vec<OpenAncestor> {
        let describe = |id| OpenAncestor {
            name: tree.name(id).into(),
            declarations: tree.declarations(id).map(|(prefix, uri)| (prefix.into(), uri.into())).collect(),
        };
        tree.ancestry(element).into_iter().map(describe).collect()
    }
}

impl SplitPoint {
    pub fn new(ancestors: Vec<OpenAncestor>, name: &str, dtd: Arc<Dtd>) -> SplitPoint {
        SplitPoint { ancestors, dtd, tag_finder: FinderRev::new(&format!("<{name}")).into_owned() }
    }

    /// The last place that looks like the split point. It may be in a comment, or at another depth.
    pub fn last_in(&self, bytes: &[u8]) -> Option<usize> {
        // `<order` must not match `<orders>`.
        let ends_name = |byte: &u8| is_blank(*byte) || matches!(byte, b'>' | b'/');
        let length = self.tag_finder.needle().len();
        self.tag_finder.rfind_iter(bytes).find(|at| bytes.get(at + length).is_some_and(ends_name))
    }
}
