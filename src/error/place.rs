//! A line and a column in a text.

use serde::{Deserialize, Serialize};

/// Set in every packed place, and in no offset.
const PACKED: u64 = 1 << 63;
/// Set where the column takes the large part of a packed place, and the line the small part.
const LONG_LINE: u64 = 1 << 62;
const SMALL_BITS: u32 = 24;
const SMALL_MAX: u64 = (1 << SMALL_BITS) - 1;

/// A place in a text. Both numbers count from 1, and columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Place {
    /// The line.
    pub line: u64,
    /// The character in that line.
    pub column: u64,
}

impl Place {
    pub(crate) const START: Place = Place { line: 1, column: 1 };

    /// The place reached by reading `text`, which is UTF-8, from here.
    pub(crate) fn after(self, text: &[u8]) -> Place {
        let characters = |line: &[u8]| bytecount::num_chars(line) as u64;
        match memchr::memrchr(b'\n', text) {
            Some(last) => Place {
                line: self.line + bytecount::count(&text[..=last], b'\n') as u64,
                column: 1 + characters(&text[last + 1..]),
            },
            None => Place { line: self.line, column: self.column + characters(text) },
        }
    }

    /// The offset of a later place in `text`, which starts here, if the text reaches that far.
    pub(crate) fn offset_of(self, place: Place, text: &[u8]) -> Option<usize> {
        let (start, characters) = match place.line.checked_sub(self.line)? {
            0 => (0, place.column.checked_sub(self.column)?),
            lines => (memchr::memchr_iter(b'\n', text).nth(lines as usize - 1)? + 1, place.column.checked_sub(1)?),
        };
        (start..=text.len()).filter(|&at| text.get(at).is_none_or(|byte| byte & 0xC0 != 0x80)).nth(characters as usize)
    }

    /// The place as one number, which [`Place::is_packed`] tells from an offset in a file.
    ///
    /// One of its parts gets 38 bits and the other 24. As a rule the line is the large one, but a file
    /// that is a single line of 3 GB needs that room for the column.
    pub(crate) fn pack(self) -> u64 {
        if self.column <= SMALL_MAX {
            PACKED | self.line << SMALL_BITS | self.column
        } else {
            PACKED | LONG_LINE | self.column << SMALL_BITS | self.line.min(SMALL_MAX)
        }
    }

    pub(crate) fn is_packed(number: u64) -> bool {
        number & PACKED != 0
    }

    pub(crate) fn unpack(packed: u64) -> Place {
        let large = (packed & !PACKED & !LONG_LINE) >> SMALL_BITS;
        let small = packed & SMALL_MAX;
        if packed & LONG_LINE == 0 {
            Place { line: large, column: small }
        } else {
            Place { line: small, column: large }
        }
    }
}
