//! The text that a reader has found for one field, before it is converted.

/// The texts that one field matched, end to end and in document order.
///
/// A text is added in pieces and then closed as a match of some row. A row may have any number of
/// matches, so ending a row costs nothing however many fields there are.
#[derive(Clone, Debug, Default)]
pub struct Matches {
    /// Always UTF-8, with every match ending on a character boundary.
    bytes: Vec<u8>,
    list: Vec<Match>,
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

    /// Whether the match is a null (`xsi:nil`) and not a text.
    pub fn is_nil(self) -> bool {
        self.row & NIL != 0
    }
}

impl Matches {
    /// The most text that one batch of a field may hold, which leaves Arrow's offsets room.
    pub const CAPACITY: usize = 1 << 30;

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
        let piece = &source[start..end];
        match source.as_bytes()[start..].first_chunk::<32>() {
            Some(block) if piece.len() <= 32 => {
                let length = self.bytes.len() + piece.len();
                self.bytes.extend_from_slice(block);
                self.bytes.truncate(length);
            }
            _ => self.extend(piece),
        }
    }

    #[inline(always)]
    pub fn close(&mut self, row: usize, at: u64) {
        self.list.push(Match { at, row: row as u32, end: self.bytes.len() as u32 });
    }

    /// Closes the match as a null, without whatever pieces it had.
    pub fn close_nil(&mut self, row: usize, at: u64) {
        self.bytes.truncate(self.start(self.list.len()));
        self.close(row | NIL as usize, at);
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
        let mut rest = Matches { bytes: Vec::with_capacity(room(cut)), list: Vec::with_capacity(room(count)) };
        rest.bytes.extend(self.bytes.drain(cut..));
        let moved = |one: Match| Match { at: one.at, row: one.row - rows as u32, end: one.end - cut as u32 };
        rest.list.extend(self.list.drain(count..).map(moved));
        std::mem::replace(self, rest)
    }

    /// Drops the matches of row `rows` and later ones, and an unclosed match.
    pub fn keep_rows(&mut self, rows: usize) {
        self.list.truncate(self.list.partition_point(|one| one.row() < rows));
        self.bytes.truncate(self.start(self.list.len()));
    }

    #[inline]
    fn start(&self, index: usize) -> usize {
        index.checked_sub(1).map_or(0, |before| self.list[before].end as usize)
    }
}
