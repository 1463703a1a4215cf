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

use memchr::{memchr, memchr_iter, memmem::FinderRev};

use super::{
    damage::is_blank,
    dtd::Dtd,
    tree::{ElementId, ElementTree},
};

/// So many bytes at the end of a block are gone through for an outermost element. One thread does that for all.
const NESTING_WINDOW: usize = 32 << 10;

/// A start tag, and the state that a reader is taken to be in just before it.
pub struct SplitPoint {
    /// The open elements, the root first.
    pub ancestors: Vec<OpenAncestor>,
    pub dtd: Arc<Dtd>,
    /// Finds `<name`.
    tag_finder: FinderRev<'static>,
    /// Whether elements of this name have been met inside each other, so that most of its tags are wrong guesses.
    nests: bool,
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
    pub fn new(ancestors: Vec<OpenAncestor>, name: &str, nests: bool, dtd: Arc<Dtd>) -> SplitPoint {
        SplitPoint { ancestors, dtd, nests, tag_finder: FinderRev::new(&format!("<{name}")).into_owned() }
    }

    /// The last place that looks like the split point. It may be in a comment, or at another depth.
    pub fn last_in(&self, bytes: &[u8]) -> Option<usize> {
        let name = &self.tag_finder.needle()["<".len()..];
        let outermost = if self.nests { last_outermost(name, bytes) } else { None };
        outermost.or_else(|| self.tag_finder.rfind_iter(bytes).find(|at| starts_with_name(&bytes[at + 1..], name)))
    }
}

/// Among the last start tags of this name, the last of those that stand inside the fewest others.
fn last_outermost(name: &[u8], bytes: &[u8]) -> Option<usize> {
    let from = bytes.len().saturating_sub(NESTING_WINDOW);
    let mut depth = 0;
    let mut best = None;
    for at in memchr_iter(b'<', &bytes[from..]).map(|at| from + at) {
        let tag = &bytes[at + 1..];
        if tag.strip_prefix(b"/").is_some_and(|rest| starts_with_name(rest, name)) {
            depth -= 1;
        } else if starts_with_name(tag, name) {
            if best.is_none_or(|(least, _)| depth <= least) {
                best = Some((depth, at));
            }
            let is_empty = memchr(b'>', tag).is_some_and(|end| tag[end - 1] == b'/');
            depth += i32::from(!is_empty);
        }
    }
    best.map(|(_, at)| at)
}

/// `order` is not the name of `<orders>`.
fn starts_with_name(tag: &[u8], name: &[u8]) -> bool {
    tag.strip_prefix(name).and_then(<[u8]>::first).is_some_and(|&byte| is_blank(byte) || matches!(byte, b'>' | b'/'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn among_elements_that_nest_the_guess_is_an_outer_one() {
        let bytes = b"<p/></p></p><p n='1'><p/></p><p n='2'><p><ps/></p><p>";
        let guess =
            |nests| SplitPoint::new(Vec::new(), "p", nests, Arc::default()).last_in(bytes).map(|at| &bytes[at..]);
        assert_eq!(guess(false), Some(&b"<p>"[..]));
        assert_eq!(guess(true), Some(&b"<p n='2'><p><ps/></p><p>"[..]));
    }
}
