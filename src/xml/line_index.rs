//! Lines and columns, worked out only for the offsets that somebody asks about.

use std::sync::Arc;

use crate::error::Place;

/// Turns the offsets that listeners see into lines and columns.
///
/// It holds the text read since the last part was taken. An offset that must outlive that text is
/// first [pinned](LineIndex::pin).
#[derive(Default)]
pub struct LineIndex {
    pages: Vec<Page>,
    /// The offset at which the next page starts.
    end: u64,
    /// The last answer: its page, offset in that page and place. The next one is usually near.
    last: Option<(usize, usize, Place)>,
}

struct Page {
    base: u64,
    bytes: Arc<Vec<u8>>,
    start: Place,
}

impl LineIndex {
    pub fn of(&mut self, at: u64) -> Place {
        if Place::is_packed(at) {
            return Place::unpack(at);
        }
        let index = self.page(at);
        let Page { base, bytes, start } = &self.pages[index];
        let offset = (at - base) as usize;
        let place = match self.last {
            Some((page, from, place)) if page == index && from <= offset => place.after(&bytes[from..offset]),
            Some((page, to, place)) if page == index => match Place::START.after(&bytes[offset..to]) {
                Place { line: 1, column } => Place { line: place.line, column: place.column + 1 - column },
                Place { line: lines, .. } => {
                    let line_start = memchr::memrchr(b'\n', &bytes[..offset]).unwrap_or(0);
                    Place { line: place.line + 1 - lines, column: start.after(&bytes[line_start..offset]).column }
                }
            },
            _ => start.after(&bytes[..offset]),
        };
        self.last = Some((index, offset, place));
        place
    }

    /// Where the tag that ends at `at` starts.
    pub fn of_tag(&mut self, at: u64) -> Place {
        let Page { base, bytes, .. } = &self.pages[self.page(at.saturating_sub(1))];
        let start = memchr::memrchr(b'<', &bytes[..(at.saturating_sub(*base)) as usize]).unwrap_or(0);
        self.of(base + start as u64)
    }

    /// A stand-in for `at` that stays good after its text is forgotten.
    pub fn pin(&mut self, at: u64) -> u64 {
        if Place::is_packed(at) { at } else { self.of(at).pack() }
    }

    /// A key that sorts offsets of one document, pinned or not, in document order.
    pub fn order(at: u64) -> Place {
        if Place::is_packed(at) { Place::unpack(at) } else { Place { line: u64::MAX, column: at } }
    }

    /// The text from `at` to where scanning has come, which is in the last page.
    pub(crate) fn text_from(&self, at: u64) -> &str {
        let rest =
            self.pages.last().map(|page| &page.bytes[(at - page.base) as usize..(self.end - page.base) as usize]);
        rest.and_then(|rest| simdutf8::basic::from_utf8(rest).ok()).unwrap_or_default()
    }

    /// The offset at which the next text will start.
    pub(crate) fn end(&self) -> u64 {
        self.end
    }

    /// How many bytes are held.
    pub(super) fn held(&self) -> usize {
        self.pages.first().map_or(0, |page| (self.end - page.base) as usize)
    }

    /// Adds text whose first `scanned` bytes have been shown to the listener.
    pub(super) fn add(&mut self, bytes: Arc<Vec<u8>>, scanned: usize, start: Place) {
        self.pages.push(Page { base: self.end, bytes, start });
        self.end += scanned as u64;
    }

    /// Leaves a gap, so that the end of one document is not the start of the next.
    pub(super) fn separate(&mut self) {
        self.end += 1;
    }

    pub(super) fn forget(&mut self) {
        self.pages.clear();
        self.last = None;
    }

    fn page(&self, at: u64) -> usize {
        self.pages.partition_point(|page| page.base <= at).saturating_sub(1)
    }
}
