//! Lines and columns, worked out only for the offsets that somebody asks about.

use std::sync::Arc;

use crate::error::Place;

/// Turns the offsets that listeners see into lines and columns.
///
/// Offsets run on through all the blocks that one reader scans. The index holds the blocks read since
/// the last chunk was taken. An offset that must outlive them is first turned into a *packed* place by
/// [`LineIndex::pin`]. That is still a `u64`, and [`LineIndex::of`] takes either kind.
#[derive(Default)]
pub struct LineIndex {
    blocks: Vec<HeldBlock>,
    /// The offset at which the next block starts.
    end: u64,
    /// The next offset that is asked about is usually near this one, so lines are counted from here.
    last_answer: Option<KnownPlace>,
}

struct HeldBlock {
    /// The offset of its first byte.
    base: u64,
    bytes: Arc<Vec<u8>>,
    start: Place,
}

/// The place of an offset in one of the held blocks.
#[derive(Clone, Copy)]
struct KnownPlace {
    block: usize,
    offset: usize,
    place: Place,
}

impl HeldBlock {
    /// The place of `offset`, counted back from a later one.
    fn place_before(&self, offset: usize, later: KnownPlace) -> Place {
        let distance = Place::START.after(&self.bytes[offset..later.offset]);
        if distance.line == 1 {
            return Place { line: later.place.line, column: later.place.column + 1 - distance.column };
        }
        let line_start = memchr::memrchr(b'\n', &self.bytes[..offset]).unwrap_or(0);
        let column = self.start.after(&self.bytes[line_start..offset]).column;
        Place { line: later.place.line + 1 - distance.line, column }
    }
}

impl LineIndex {
    /// The line and column of an offset or of a packed place.
    pub fn of(&mut self, at: u64) -> Place {
        if Place::is_packed(at) {
            return Place::unpack(at);
        }
        let index = self.block_of(at);
        let block = &self.blocks[index];
        let offset = (at - block.base) as usize;
        let place = match self.last_answer {
            Some(last) if last.block == index && last.offset <= offset => {
                last.place.after(&block.bytes[last.offset..offset])
            }
            Some(last) if last.block == index => block.place_before(offset, last),
            _ => block.start.after(&block.bytes[..offset]),
        };
        self.last_answer = Some(KnownPlace { block: index, offset, place });
        place
    }

    /// Where the tag that ends at `at` starts.
    pub fn of_tag(&mut self, at: u64) -> Place {
        let HeldBlock { base, bytes, .. } = &self.blocks[self.block_of(at.saturating_sub(1))];
        let start = memchr::memrchr(b'<', &bytes[..(at.saturating_sub(*base)) as usize]).unwrap_or(0);
        self.of(base + start as u64)
    }

    /// The packed place of `at` (see [`Place::pack`]), which stays good after its text is forgotten.
    pub fn pin(&mut self, at: u64) -> u64 {
        if Place::is_packed(at) { at } else { self.of(at).pack() }
    }

    /// A key that sorts the offsets and packed places of one document in document order.
    ///
    /// Packed places come first, since they are from text that was read before any that is still held.
    pub fn order(at: u64) -> Place {
        if Place::is_packed(at) { Place::unpack(at) } else { Place { line: u64::MAX, column: at } }
    }

    /// The text from `at`, which is in the last block, to where scanning has come.
    pub(crate) fn text_from(&self, at: u64) -> &str {
        let Some(block) = self.blocks.last() else { return "" };
        let bytes = &block.bytes[(at - block.base) as usize..(self.end - block.base) as usize];
        simdutf8::basic::from_utf8(bytes).unwrap_or_default()
    }

    /// The offset at which the next text will start.
    pub(crate) fn end(&self) -> u64 {
        self.end
    }

    /// How many bytes are held.
    pub(super) fn held_bytes(&self) -> usize {
        self.blocks.first().map_or(0, |block| (self.end - block.base) as usize)
    }

    /// Adds a block whose first `scanned` bytes have been shown to the listener.
    pub(super) fn add(&mut self, bytes: Arc<Vec<u8>>, scanned: usize, start: Place) {
        self.blocks.push(HeldBlock { base: self.end, bytes, start });
        self.end += scanned as u64;
    }

    /// Leaves out so many offsets before the next block.
    pub(super) fn skip(&mut self, offsets: u64) {
        self.end += offsets;
    }

    /// Drops the held blocks.
    pub(super) fn forget(&mut self) {
        self.blocks.clear();
        self.last_answer = None;
    }

    fn block_of(&self, at: u64) -> usize {
        self.blocks.partition_point(|block| block.base <= at).saturating_sub(1)
    }
}
