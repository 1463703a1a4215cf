//! What the scanner asks of whoever wants a document's content.
//!
//! The scanner remembers markup that it has met. So a listener is not told about each tag: it is
//! asked, when a tag is new, which *actions* the tag calls for, and those are carried out whenever
//! that markup comes again. Planning must therefore depend on nothing but its arguments, and it may
//! be asked the same question any number of times.

use std::{ops::Range, sync::Arc};

use super::{
    LineIndex,
    dtd::Dtd,
    references::Resolver,
    scanner::Input,
    tree::{Id, Tree},
};
use crate::{Result, xpath::Name};

/// A listener's own number for a kind of element. Elements that it treats alike may share one.
pub type ElementKind = u32;

/// The context above the root element.
pub const DOCUMENT: ElementKind = 0;

/// The namespace of `xsi:nil`.
pub const XSI: &str = "http://www.w3.org/2001/XMLSchema-instance";

/// A start tag, without its attributes' values.
pub struct Tag<'a> {
    pub name: Name<'a>,
    /// As written, and then the DTD's defaults. Namespace declarations are not among them.
    pub attributes: &'a [Name<'a>],
    /// The prefixes (empty for the default) and URIs that this tag declares.
    pub declarations: &'a [(&'a str, &'a str)],
}

/// What an action can see.
#[derive(Clone)]
pub struct CurrentTag<'a> {
    pub(super) input: &'a Input<'a>,
    /// The offset in the input just past the tag.
    pub(super) end: usize,
    pub(super) element: Id,
    pub(super) values: &'a Vec<Span>,
    pub(super) resolver: &'a Resolver,
    pub(super) tree: &'a Tree,
    pub(super) dtd: &'a Arc<Dtd>,
}

/// Where the text of an attribute's value is.
#[derive(Clone, Copy, Debug)]
pub(super) struct Span {
    start: u32,
    end: u32,
    /// Its offset in the input.
    pub at: u32,
    holder: Holder,
}

/// What `start` and `end` count in. As wide as they are, so that no padding is copied.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u32)]
enum Holder {
    Input,
    Resolver,
}

impl Span {
    #[inline(always)]
    pub fn plain(start: usize, end: usize) -> Span {
        Span { start: start as u32, end: end as u32, at: start as u32, holder: Holder::Input }
    }

    pub fn resolved(start: usize, end: usize, at: usize) -> Span {
        Span { start: start as u32, end: end as u32, at: at as u32, holder: Holder::Resolver }
    }

    #[inline(always)]
    pub fn value<'a>(self, input: &Input<'a>, resolver: &'a Resolver) -> TextPiece<'a> {
        let source = if self.holder == Holder::Resolver { resolver.resolved.as_str() } else { input.text };
        TextPiece { source, range: self.start as usize..self.end as usize, at: input.locate(self.at as usize) }
    }
}

/// An attribute's value or a piece of text, with references and line ends resolved.
#[derive(Clone, Debug)]
pub struct TextPiece<'a> {
    /// The value is a part of this, which lets a short one be copied as a block.
    pub source: &'a str,
    pub range: Range<usize>,
    /// Where it starts, for [`LineIndex::of`].
    pub at: u64,
}

impl<'a> TextPiece<'a> {
    #[inline(always)]
    pub fn text(&self) -> &'a str {
        &self.source[self.range.clone()]
    }
}

impl<'a> CurrentTag<'a> {
    /// The value of the attribute with this index in [`Tag::attributes`].
    #[inline(always)]
    pub fn attribute(&self, index: usize) -> TextPiece<'a> {
        self.values[index].value(self.input, self.resolver)
    }

    /// Where the tag ends, for [`LineIndex::of`] and [`LineIndex::of_tag`].
    #[inline(always)]
    pub fn at(&self) -> u64 {
        self.input.locate(self.end)
    }

    /// The element's name as the file spells it.
    pub fn name(&self) -> &'a str {
        self.tree.name(self.element)
    }

    /// Where the tag starts in the text that holds it, which is the document's or an entity's.
    pub fn tag_start(&self) -> u64 {
        // No `<` can stand inside a tag.
        self.input.base + memchr::memrchr(b'<', &self.input.text.as_bytes()[..self.end]).unwrap_or(0) as u64
    }

    /// The text from an earlier [`CurrentTag::tag_start`] in the same part up to the end of this tag.
    pub fn text_from(&self, start: u64) -> &'a str {
        &self.input.text[(start - self.input.base) as usize..self.end]
    }

    /// Whether the tag stands in an entity's text, and so not in the document itself.
    pub fn in_entity(&self) -> bool {
        self.input.home.is_some()
    }
}

/// Plans and carries out what a document's markup calls for.
pub trait Listener {
    /// Something to do at a tag.
    type TagAction: Copy + Send;
    /// Something to do with text.
    type TextAction: Copy + Send;

    /// Plans a start tag inside `parent`, and gives the element's context. An error stops the file.
    fn plan_start(&mut self, parent: ElementKind, tag: &Tag, actions: &mut Vec<Self::TagAction>)
    -> Result<ElementKind>;

    /// Plans the end of an element.
    fn plan_end(&mut self, element: ElementKind, actions: &mut Vec<Self::TagAction>);

    /// Plans the text that stands directly in an element; `None` passes over it.
    fn plan_text(&mut self, element: ElementKind) -> Option<Self::TextAction>;

    /// Whether white space between an element's children must be read too. If not, it still may be.
    fn wants_blanks(&self, element: ElementKind) -> bool;

    fn on_tag(&mut self, action: Self::TagAction, tag: &CurrentTag);

    /// Takes a piece of text, which is not empty. One stretch of text may come in several pieces.
    fn on_text(&mut self, action: Self::TextAction, piece: TextPiece);
}

/// A listener that hands over what it has gathered in parts, which lets it work on several threads.
///
/// Each thread has a gatherer of its own. The parts arrive in the order of the input. A part that was
/// gathered from a wrongly guessed cut is thrown away, so no part may count on an earlier one.
/// And a gatherer that has stopped where a cut may be can be given a later block, with no new `begin`.
pub trait ChunkListener: Listener + Send {
    type Chunk: Send;

    /// The document with this index begins or, if `open` is not empty, is taken up inside these
    /// elements (the root first), whose start tags were planned but not acted on.
    fn begin(&mut self, document: usize, open: &[ElementKind]);

    /// The document has ended, with the number of repairs made, or has proved damaged.
    fn end(&mut self, outcome: Result<u64>, places: &mut LineIndex);

    /// Asked after each block that the scanner has passed: an error counts as the document's damage.
    fn check(&self, _places: &LineIndex) -> Result<()> {
        Ok(())
    }

    /// Hands over what has been gathered. Afterwards `places` forgets the text read so far.
    fn take(&mut self, places: &mut LineIndex) -> Self::Chunk;

    /// Whether a large document may be cut before such an element, for another gatherer to go on.
    fn may_cut_before(&self, element: ElementKind) -> bool;
}
