//! The text that a reader has found for one field, before it is converted.

use arrow_array::StringArray;
use arrow_buffer::{BooleanBufferBuilder, NullBuffer, OffsetBuffer};

/// The texts that one field matched, end to end and in document order.
///
/// A text is added in pieces and then closed as a match of some row. A row may have any number of
/// matches, so ending a row costs nothing however many fields there are.
#[derive(Clone, Debug, Default)]
pub struct Matches {
    /// Always UTF-8, with every match ending on a character boundary.
    bytes: Vec<u8>,
    list: Vec<Match>,
    /// How many matches [`Matches::new_places`] has given.
    given: usize,
}

/// One text in [`Matches`].
#[derive(Clone, Copy, Debug)]
pub struct Match {
    /// Where the text stands in its source, in terms that only the reader knows.
    pub at: u64,
    /// The row's index in the batch, with `NIL` set for a null. Rows never decrease.
    row: u32,
    end: u32,
}

const NIL: u32 = 1 << 31;

impl Match {
    pub fn row(self) -> usize {
        (self.row & !NIL) as usize
    }

    /// Where its text ends in [`Matches::text`].
    pub(super) fn end(self) -> usize {
        self.end as usize
    }

    /// Whether the match is a null (`xsi:nil`) and not a text.
    pub fn is_nil(self) -> bool {
        self.row & NIL != 0
    }
}

impl Matches {
    /// The most text that one batch of a field may hold, which leaves Arrow's offsets room.
    pub const CAPACITY: usize = 1 << 30;

    pub(super) fn with_capacity(matches: usize, bytes: usize) -> Matches {
        Matches { bytes: Vec::with_capacity(bytes), list: Vec::with_capacity(matches), given: 0 }
    }

    /// Adds a whole match.
    #[inline]
    pub fn push(&mut self, text: &str, row: usize, at: u64) {
        self.extend(text);
        self.close(row, at);
    }

    /// Adds a piece to the match that is not yet closed.
    #[inline]
    pub fn extend(&mut self, text: &str) {
        self.bytes.extend_from_slice(text.as_bytes());
    }

    /// Adds the piece `source[start..end]`. A short one is copied without a call.
    #[inline(always)]
    pub fn extend_from(&mut self, source: &str, start: usize, end: usize) {
        let (length, starts_character) = (end.wrapping_sub(start), |byte: u8| byte & 0xC0 != 0x80);
        match source.as_bytes().get(start..).and_then(<[u8]>::first_chunk::<32>) {
            Some(block) if length < 32 && starts_character(block[0]) & starts_character(block[length]) => {
                let total = self.bytes.len() + length;
                self.bytes.extend_from_slice(block);
                self.bytes.truncate(total);
            }
            _ => self.extend(&source[start..end]),
        }
    }

    #[inline(always)]
    pub fn close(&mut self, row: usize, at: u64) {
        self.list.push(Match { at, row: row as u32, end: self.bytes.len() as u32 });
    }

    /// Closes the match as a null, without whatever pieces it had.
    pub fn close_nil(&mut self, row: usize, at: u64) {
        self.drop_unclosed();
        self.close(row | NIL as usize, at);
    }

    pub fn drop_unclosed(&mut self) {
        self.bytes.truncate(self.start(self.list.len()));
    }

    /// Adds a whole match that is `one` but for its row.
    #[inline]
    pub fn push_like(&mut self, one: Match, text: &str, row: usize) {
        self.push(text, row | (one.row & NIL) as usize, one.at);
    }

    /// Adds all of `other`'s matches to one row.
    #[inline]
    pub fn append(&mut self, other: &Matches, row: usize) {
        let mut start = 0;
        for one in &other.list {
            self.extend_from(other.text(), std::mem::replace(&mut start, one.end as usize), one.end as usize);
            self.close(row | (one.row & NIL) as usize, one.at);
        }
    }

    /// Sorts matches of one row by a key of their places.
    pub fn sort_by_place<K: Ord>(&mut self, key: impl Fn(u64) -> K) {
        if !self.list.is_sorted_by_key(|one| key(one.at)) {
            let unsorted = std::mem::take(self);
            let mut all: Vec<_> = unsorted.iter().collect();
            all.sort_by_key(|(one, _)| key(one.at));
            all.into_iter().for_each(|(one, text)| self.push_like(one, text, one.row()));
        }
    }

    /// The places of the matches, apart from some that an earlier call has given.
    pub fn new_places(&mut self) -> impl Iterator<Item = &mut u64> {
        let given = std::mem::replace(&mut self.given, self.list.len());
        self.list[given..].iter_mut().map(|one| &mut one.at)
    }

    /// How many bytes it holds.
    pub fn size(&self) -> usize {
        self.bytes.len() + size_of_val(&self.list[..])
    }

    /// Whether it holds more than a batch may.
    pub fn is_full(&self) -> bool {
        self.size() > Matches::CAPACITY
    }

    /// The text of the match that is not yet closed.
    pub fn unclosed(&self) -> &str {
        &self.text()[self.start(self.list.len())..]
    }

    pub fn list(&self) -> &[Match] {
        &self.list
    }

    /// The text of the match with this index.
    #[inline]
    pub fn get(&self, index: usize) -> &str {
        &self.text()[self.start(index)..self.list[index].end as usize]
    }

    /// Each match with its text.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Match, &str)> {
        let (text, mut start) = (self.text(), 0);
        self.list
            .iter()
            .map(move |&one| (one, &text[std::mem::replace(&mut start, one.end as usize)..one.end as usize]))
    }

    /// All the text, that of an unclosed match included.
    #[inline]
    #[expect(unsafe_code)]
    pub fn text(&self) -> &str {
        // SAFETY: `bytes` is private, grows only by whole `str`s and is cut only where one ended.
        unsafe { std::str::from_utf8_unchecked(&self.bytes) }
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.list.clear();
        self.given = 0;
    }

    /// Takes the matches of the first `rows` rows. Those that stay count their rows from 0 again.
    pub fn take_rows(&mut self, rows: usize) -> Matches {
        let count = self.list.partition_point(|one| one.row() < rows);
        if count == 0 {
            if rows > 0 {
                self.list.iter_mut().for_each(|one| one.row -= rows as u32);
            }
            return Matches::default();
        }
        // The next batch will be much like this one, so it starts with the room that it needs.
        let (cut, room) = (self.start(count), |used: usize| (used + used / 8 + 32).min(1 << 20));
        let mut rest = Matches::with_capacity(room(count), room(cut));
        rest.bytes.extend(self.bytes.drain(cut..));
        let moved = |one: Match| Match { at: one.at, row: one.row - rows as u32, end: one.end - cut as u32 };
        rest.list.extend(self.list.drain(count..).map(moved));
        std::mem::replace(self, rest)
    }

    /// Drops the matches of row `rows` and later ones, and an unclosed match.
    pub fn keep_rows(&mut self, rows: usize) {
        self.list.truncate(self.list.partition_point(|one| one.row() < rows));
        self.given = self.given.min(self.list.len());
        self.drop_unclosed();
    }

    /// Whether no two matches share a row.
    pub(super) fn has_one_per_row(&self) -> bool {
        // Without an early exit the loop has no branch to wait for.
        self.list.windows(2).fold(true, |apart, pair| apart & (pair[0].row() != pair[1].row()))
    }

    /// A bit for each of `rows` rows, set where the row has a match that is not a null.
    pub(super) fn presence(&self, rows: usize) -> BooleanBufferBuilder {
        let differences = || self.list.iter().zip(0..).fold(0, |bits, (one, row)| bits | (one.row ^ row));
        let is_full = self.list.len() == rows && differences() == 0;
        let mut bits = BooleanBufferBuilder::new(rows);
        bits.append_n(rows, is_full);
        if !is_full {
            let bytes = bits.as_slice_mut();
            self.list.iter().for_each(|one| bytes[one.row() / 8] |= u8::from(!one.is_nil()) << (one.row() % 8));
        }
        bits
    }

    /// Hands the text to Arrow without a copy. No two matches may share a row.
    #[expect(unsafe_code)]
    pub(super) fn into_strings(mut self, rows: usize) -> StringArray {
        self.keep_rows(rows);
        let nulls = Some(NullBuffer::new(self.presence(rows).finish())).filter(|nulls| nulls.null_count() > 0);
        let mut offsets = Vec::with_capacity(rows + 1);
        offsets.push(0);
        if self.list.len() == rows {
            offsets.extend(self.list.iter().map(|one| one.end as i32));
        } else {
            let mut end = 0;
            for one in &self.list {
                offsets.resize(one.row() + 1, end);
                end = one.end as i32;
                offsets.push(end);
            }
            offsets.resize(rows + 1, end);
        }
        assert!(i32::try_from(self.bytes.len()).is_ok(), "readers keep a batch within `CAPACITY`");
        // SAFETY: there are `rows + 1` offsets and `rows` null bits. Each offset is 0 or the end of a
        // match, in the list's order, so they never decrease and stand on character boundaries of
        // `bytes`, which is UTF-8 (see `text`) and short enough for an `i32`.
        unsafe { StringArray::new_unchecked(OffsetBuffer::new_unchecked(offsets.into()), self.bytes.into(), nulls) }
    }

    #[inline]
    fn start(&self, index: usize) -> usize {
        index.checked_sub(1).map_or(0, |before| self.list[before].end as usize)
    }
}
