//! The text that a reader has found for one field, before it is converted.

use arrow_array::StringArray;
use arrow_buffer::{BooleanBufferBuilder, OffsetBuffer};

use super::null_buffer;

/// The texts that one field matched, end to end and in document order.
///
/// A text is added in pieces and then closed as a match of some row. A row may have any number of
/// matches, so ending a row costs nothing however many fields there are.
///
/// If row 0 matches `a` and `bc`, row 1 nothing and row 2 `d`, the bytes are `abcd` and the list is
/// (row 0, end 1), (row 0, end 3), (row 2, end 4).
#[derive(Clone, Debug, Default)]
pub struct Matches {
    /// Always UTF-8, with every match ending on a character boundary.
    bytes: Vec<u8>,
    list: Vec<Match>,
    /// How many matches [`Matches::new_places`] has handed out.
    placed: usize,
}

/// One text in [`Matches`].
#[derive(Clone, Copy, Debug)]
pub struct Match {
    /// Where the text stands in its source, in terms that only the reader knows.
    pub at: u64,
    /// The row's index in the batch, and the `FLAGS`. Rows never decrease.
    row: u32,
    /// Where its text ends in the bytes. It starts where that of the match before it ends.
    end: u32,
}

/// The bit of [`Match::row`] that marks a null. A field of its own would make each match half as large again.
const NIL: u32 = 1 << 31;
/// The bit that marks a value which is read for certain, whatever becomes of this copy of it.
const READ: u32 = 1 << 30;
const FLAGS: u32 = NIL | READ;

/// A text shorter than this is copied as one block of this size, which needs no call of `memcpy`.
const COPY_BLOCK: usize = 32;

/// The most bytes, and the most matches, that are reserved for a batch before it has any.
const MAX_RESERVED: usize = 1 << 20;

/// What to reserve for the next batch, which will be much like the one that `used` so much.
fn next_capacity(used: usize) -> usize {
    (used + used / 8 + COPY_BLOCK).min(MAX_RESERVED)
}

impl Match {
    pub fn row(self) -> usize {
        (self.row & !FLAGS) as usize
    }

    /// Where its text ends in [`Matches::text`].
    pub(super) fn end(self) -> usize {
        self.end as usize
    }

    /// Whether the match is a null (`xsi:nil`) and not a text.
    pub fn is_nil(self) -> bool {
        self.row & NIL != 0
    }

    /// Whether [`Matches::mark_last_as_read`] has marked it, or the match that it is a copy of.
    pub fn is_read(self) -> bool {
        self.row & READ != 0
    }
}

impl Matches {
    /// The most text that one batch of a field may hold, which leaves Arrow's offsets room.
    pub const CAPACITY: usize = 1 << 30;

    pub(super) fn with_capacity(matches: usize, bytes: usize) -> Matches {
        Matches { bytes: Vec::with_capacity(bytes), list: Vec::with_capacity(matches), placed: 0 }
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

    /// Adds the piece `source[start..end]`.
    #[inline(always)]
    pub fn extend_from(&mut self, source: &str, start: usize, end: usize) {
        let length = end.wrapping_sub(start);
        let starts_character = |byte: u8| byte & 0xC0 != 0x80;
        match source.as_bytes().get(start..).and_then(<[u8]>::first_chunk::<COPY_BLOCK>) {
            // The whole block is copied, and what follows the piece is cut off again. Both ends must be
            // those of characters, since `text` relies on it.
            Some(block) if length < COPY_BLOCK && starts_character(block[0]) & starts_character(block[length]) => {
                let total = self.bytes.len() + length;
                self.bytes.extend_from_slice(block);
                self.bytes.truncate(total);
            }
            _ => self.extend(&source[start..end]),
        }
    }

    /// Makes a match of the pieces that were added since the last one.
    #[inline(always)]
    pub fn close(&mut self, row: usize, at: u64) {
        self.list.push(Match { at, row: row as u32, end: self.bytes.len() as u32 });
    }

    /// Closes the match as a null, without whatever pieces it had.
    pub fn close_nil(&mut self, row: usize, at: u64) {
        self.drop_unclosed();
        self.close(row | NIL as usize, at);
    }

    /// Notes that the last match is not lost even if it never gets into a row.
    pub fn mark_last_as_read(&mut self) {
        if let Some(last) = self.list.last_mut() {
            last.row |= READ;
        }
    }

    /// Marks its last matches as read, if they have just been copied from `read`.
    pub fn mark_copies_as_read(&mut self, read: &Matches) {
        let last = self.list.iter_mut().rev().zip(read.list.iter().rev());
        for (copy, _) in last.take_while(|(copy, original)| copy.at == original.at) {
            copy.row |= READ;
        }
    }

    pub fn drop_last(&mut self) {
        self.list.pop();
        self.placed = self.placed.min(self.list.len());
        self.drop_unclosed();
    }

    pub fn drop_unclosed(&mut self) {
        self.bytes.truncate(self.start(self.list.len()));
    }

    /// Drops such characters from the end of the match that is not yet closed.
    pub fn trim_unclosed_end(&mut self, is_dropped: impl Fn(char) -> bool) {
        let unclosed = self.unclosed();
        let dropped = unclosed.len() - unclosed.trim_end_matches(is_dropped).len();
        self.bytes.truncate(self.bytes.len() - dropped);
    }

    /// Adds a whole match that is `one` but for its row.
    #[inline]
    pub fn push_like(&mut self, one: Match, text: &str, row: usize) {
        self.push(text, row | (one.row & FLAGS) as usize, one.at);
    }

    /// Adds all of `other`'s matches to one row.
    #[inline]
    pub fn append(&mut self, other: &Matches, row: usize) {
        let mut start = 0;
        for one in &other.list {
            self.extend_from(other.text(), start, one.end());
            start = one.end();
            self.close(row | (one.row & FLAGS) as usize, one.at);
        }
    }

    /// Sorts matches of one row by a key of their places.
    pub fn sort_by_place<K: Ord>(&mut self, key: impl Fn(u64) -> K) {
        if !self.list.is_sorted_by_key(|one| key(one.at)) {
            let unsorted = std::mem::take(self);
            let mut all: Vec<_> = unsorted.iter().collect();
            all.sort_by_key(|(one, _)| key(one.at));
            for (one, text) in all {
                self.push_like(one, text, one.row());
            }
        }
    }

    /// The places of the matches, apart from some that an earlier call has handed out.
    pub fn new_places(&mut self) -> impl Iterator<Item = &mut u64> {
        let first_new = self.placed;
        self.placed = self.list.len();
        self.list[first_new..].iter_mut().map(|one| &mut one.at)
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
        let text = self.text();
        let mut start = 0;
        self.list.iter().map(move |&one| {
            let own = &text[start..one.end()];
            start = one.end();
            (one, own)
        })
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
        self.placed = 0;
    }

    /// Takes the matches of the first `rows` rows. Those that stay count their rows from 0 again.
    pub fn take_rows(&mut self, rows: usize) -> Matches {
        let count = self.list.partition_point(|one| one.row() < rows);
        if count == 0 {
            if rows > 0 {
                for one in &mut self.list {
                    one.row -= rows as u32;
                }
            }
            return Matches::default();
        }
        let cut = self.start(count);
        let mut rest = Matches::with_capacity(next_capacity(count), next_capacity(cut));
        rest.bytes.extend(self.bytes.drain(cut..));
        let moved = |one: Match| Match { at: one.at, row: one.row - rows as u32, end: one.end - cut as u32 };
        rest.list.extend(self.list.drain(count..).map(moved));
        std::mem::replace(self, rest)
    }

    /// Drops the matches of row `rows` and later ones, and an unclosed match.
    pub fn keep_rows(&mut self, rows: usize) {
        self.list.truncate(self.list.partition_point(|one| one.row() < rows));
        self.placed = self.placed.min(self.list.len());
        self.drop_unclosed();
    }

    /// Whether no two matches share a row.
    pub(super) fn has_one_per_row(&self) -> bool {
        // Without an early exit the loop has no branch to wait for.
        self.list.windows(2).fold(true, |apart, pair| apart & (pair[0].row() != pair[1].row()))
    }

    /// A bit for each of `rows` rows, set where the row has a match that is not a null.
    pub(super) fn presence(&self, rows: usize) -> BooleanBufferBuilder {
        // Most often match 0 is of row 0, match 1 of row 1 and so on. A fold tests that without a branch.
        let differences = || self.list.iter().zip(0..).fold(0, |bits, (one, row)| bits | (one.row ^ row));
        let fills_every_row = self.list.len() == rows && differences() == 0;
        let mut bits = BooleanBufferBuilder::new(rows);
        bits.append_n(rows, fills_every_row);
        if !fills_every_row {
            let bytes = bits.as_slice_mut();
            for one in &self.list {
                bytes[one.row() / 8] |= u8::from(!one.is_nil()) << (one.row() % 8);
            }
        }
        bits
    }

    /// Hands the text to Arrow without a copy. No two matches may share a row.
    #[expect(unsafe_code)]
    pub(super) fn into_strings(mut self, rows: usize) -> StringArray {
        self.keep_rows(rows);
        let nulls = null_buffer(self.presence(rows));
        let mut offsets = Vec::with_capacity(rows + 1);
        offsets.push(0);
        if self.list.len() == rows {
            offsets.extend(self.list.iter().map(|one| one.end as i32));
        } else {
            // A row without a match is an empty text, which ends where the row before it does.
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

    /// Where the text of the match with this index starts.
    #[inline]
    fn start(&self, index: usize) -> usize {
        index.checked_sub(1).map_or(0, |before| self.list[before].end as usize)
    }
}
