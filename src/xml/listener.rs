//! What the scanner asks of whoever wants a document's content.
//!
//! The scanner remembers markup that it has met, so a listener works in two steps. When a tag is new,
//! the listener *plans*: it says which actions the tag calls for. Each time that this markup is met,
//! the first time included, the listener is handed those actions to carry out.
//!
//! A listener that wants the `id` and the text of each `item` sees this:
//!
//! ```text
//! input            planning                                     carrying out
//! <list>           plan_start(DOCUMENT, list) gives LIST
//! <item id="1">    plan_start(LIST, item) gives ITEM, [ReadId]  on_tag(ReadId): attribute(0) is "1"
//! tea              plan_text(ITEM) gives Some(Name)             on_text(Name, "tea")
//! </item>          plan_end(ITEM) gives [EndRow]                on_tag(EndRow)
//! ...              (once the markup is known, none)
//! <item id="9">                                                 on_tag(ReadId): attribute(0) is "9"
//! milk                                                          on_text(Name, "milk")
//! </item>                                                       on_tag(EndRow)
//! ```
//!
//! A plan may be asked for once or any number of times. So it must depend on nothing but its
//! arguments, and whatever counts or collects belongs in `on_tag` and `on_text`.

use std::{ops::Range, sync::Arc};

use super::{
    LineIndex,
    dtd::Dtd,
    references::{Resolver, push_lines},
    scanner::ScanInput,
    tree::{ElementId, ElementTree},
};
use crate::{Result, xpath::Name};

/// A listener's own number for a kind of element. Elements that it treats alike may share one.
pub type ElementKind = u32;

/// The kind of what is above the root element.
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
    /// The name of the attribute that the DTD declares as this element's ID.
    pub id_attribute: Option<&'a str>,
}

/// A comment or a processing instruction.
pub struct Remark<'a> {
    /// From its `<` to its `>`.
    pub(super) markup: &'a str,
    /// Where it starts, for [`LineIndex::of`].
    pub at: u64,
}

impl Remark<'_> {
    /// The name of an instruction, which a comment has not, and the text.
    pub fn parts(&self) -> (Option<&str>, String) {
        let (name, written) = match self.markup.strip_prefix("<?") {
            Some(rest) => {
                let inside = &rest[..rest.len() - "?>".len()];
                let (name, text) = inside.split_once([' ', '\t', '\n', '\r']).unwrap_or((inside, ""));
                (Some(name), text.trim_ascii_start())
            }
            None => (None, &self.markup["<!--".len()..self.markup.len() - "-->".len()]),
        };
        let mut text = String::new();
        push_lines(&mut text, written);
        (name, text)
    }
}

/// The tag at which an action is carried out.
#[derive(Clone)]
pub struct CurrentTag<'a> {
    pub(super) input: &'a ScanInput<'a>,
    /// The offset in the input just past the tag.
    pub(super) end: usize,
    pub(super) element: ElementId,
    pub(super) values: &'a Vec<ValueSpan>,
    pub(super) resolver: &'a Resolver,
    pub(super) tree: &'a ElementTree,
    pub(super) dtd: &'a Arc<Dtd>,
}

/// Where the text of an attribute's value is.
#[derive(Clone, Copy, Debug)]
pub(super) struct ValueSpan {
    start: u32,
    end: u32,
    /// Where the value is written in the input.
    pub at: u32,
    source: SpanSource,
}

/// The text that a span's `start` and `end` count in. It is as wide as they are, so that no padding is copied.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u32)]
enum SpanSource {
    /// The value is just as it is written.
    Input,
    /// The value had to be changed, as `a&amp;b` becomes `a&b`, and is in [`Resolver::resolved`].
    Resolver,
}

impl ValueSpan {
    #[inline(always)]
    pub fn plain(start: usize, end: usize) -> ValueSpan {
        ValueSpan { start: start as u32, end: end as u32, at: start as u32, source: SpanSource::Input }
    }

    pub fn resolved(start: usize, end: usize, at: usize) -> ValueSpan {
        ValueSpan { start: start as u32, end: end as u32, at: at as u32, source: SpanSource::Resolver }
    }

    #[inline(always)]
    pub fn value<'a>(self, input: &ScanInput<'a>, resolver: &'a Resolver) -> TextPiece<'a> {
        let source = if self.source == SpanSource::Resolver { resolver.resolved.as_str() } else { input.text };
        TextPiece { source, range: self.start as usize..self.end as usize, at: input.locate(self.at as usize) }
    }
}

/// An attribute's value or a piece of text, with references and line ends resolved.
#[derive(Clone, Debug)]
pub struct TextPiece<'a> {
    /// The value is a part of this, which lets a short one be copied with a fixed number of bytes.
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

    /// The URI that a prefix has in the element. It is empty if there is none.
    pub fn uri(&self, prefix: &str) -> &'a str {
        self.tree.uri(self.element, prefix).unwrap_or_default()
    }

    /// The prefixes that have a URI in the element, sorted. That of the default namespace is empty.
    pub fn prefixes(&self) -> Vec<&'a str> {
        let declarations = self.tree.declaring(self.element).flat_map(|element| self.tree.declarations(element));
        let mut prefixes: Vec<&str> = declarations.map(|(prefix, _)| prefix).chain(["xml"]).collect();
        prefixes.sort_unstable();
        prefixes.dedup();
        prefixes.retain(|prefix| !self.uri(prefix).is_empty());
        prefixes
    }

    /// Where the tag starts in the text that holds it, which is the document's or an entity's.
    pub fn tag_start(&self) -> u64 {
        // No `<` can stand inside a tag.
        let start = memchr::memrchr(b'<', &self.input.text.as_bytes()[..self.end]).unwrap_or(0);
        self.input.base + start as u64
    }

    /// The text from an earlier [`CurrentTag::tag_start`] in the same chunk up to the end of this tag.
    pub fn text_from(&self, start: u64) -> &'a str {
        &self.input.text[(start - self.input.base) as usize..self.end]
    }

    /// Whether the tag stands in an entity's text, and so not in the document itself.
    pub fn in_entity(&self) -> bool {
        self.input.is_entity()
    }
}

/// Plans and carries out what a document's markup calls for.
pub trait Listener {
    /// Something to do at a tag.
    type TagAction: Copy + Send;
    /// Something to do with text.
    type TextAction: Copy + Send;

    /// Plans a start tag inside `parent`, and gives the element's kind. An error stops the file.
    fn plan_start(&mut self, parent: ElementKind, tag: &Tag, actions: &mut Vec<Self::TagAction>)
    -> Result<ElementKind>;

    /// Plans the end of an element.
    fn plan_end(&mut self, element: ElementKind, actions: &mut Vec<Self::TagAction>);

    /// Plans the text that stands directly in an element; `None` passes over it.
    fn plan_text(&mut self, element: ElementKind) -> Option<Self::TextAction>;

    /// Whether white space between an element's children must be read too. If not, it still may be.
    fn wants_blanks(&self, element: ElementKind) -> bool;

    /// Carries out one action that was planned for a start tag or for an element's end.
    fn on_tag(&mut self, action: Self::TagAction, tag: &CurrentTag);

    /// Takes a piece of text, which is not empty. One stretch of text may come in several pieces.
    fn on_text(&mut self, action: Self::TextAction, piece: TextPiece);

    /// Takes a comment or an instruction that stands in an element, or outside the root.
    fn on_remark(&mut self, _element: ElementKind, _remark: Remark) {}
}

/// A listener that hands over what it has collected in chunks, which lets it work on several threads.
///
/// Each thread has a listener of its own, and the chunks are delivered in the order of the input.
/// For a large file of three blocks, the calls may be:
///
/// ```text
/// listener A    begin(0, [])      block 1   take                 block 3   end   take
/// listener B    begin(0, [LIST])            block 2   take
/// ```
///
/// Two rules follow. A listener that has stopped at a split point may be given a later block that starts
/// at one, with no new `begin`, as A is. And no chunk may count on an earlier one of the same listener,
/// since a chunk is thrown away if its split point was guessed wrongly.
pub trait ChunkListener: Listener + Send {
    type Chunk: Send;

    /// The document with this index begins or, if `open` is not empty, is taken up inside these
    /// elements (the root first), whose start tags were planned but not acted on.
    fn begin(&mut self, document: usize, open: &[ElementKind]);

    /// The document has ended, with the number of repairs made, or has proved damaged.
    fn end(&mut self, outcome: Result<u64>, lines: &mut LineIndex);

    /// Asked after each block that the scanner has passed: an error counts as the document's damage.
    fn check(&self, _lines: &LineIndex) -> Result<()> {
        Ok(())
    }

    /// Hands over what has been collected. Afterwards `lines` forgets the text read so far.
    fn take(&mut self, lines: &mut LineIndex) -> Self::Chunk;

    /// Whether a large document may be split before such an element, for another listener to go on.
    fn may_cut_before(&self, element: ElementKind) -> bool;
}
