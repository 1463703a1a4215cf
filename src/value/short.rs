//! Values of up to eight bytes, read as one word.
//!
//! Most numbers are this short, and a loop over their digits would mostly wait for the processor to
//! find out that it guessed their length wrong.

const EACH_BYTE: u64 = 0x0101_0101_0101_0101;

/// A text of 1 to 8 bytes.
#[derive(Clone, Copy)]
pub(super) struct Short {
    /// The text is in the top bytes, and whatever came before it in the others.
    word: u64,
    length: usize,
}

impl Short {
    /// The last `length` bytes of `text`, which has other bytes before them to fill the word.
    #[inline]
    pub fn ending(text: &[u8], length: usize) -> Option<Short> {
        let word = u64::from_le_bytes(*text.last_chunk()?);
        (1..=8).contains(&length).then_some(Short { word, length })
    }

    /// The spellings of XML Schema.
    #[inline]
    pub fn boolean(self) -> Option<bool> {
        let is = |text: &[u8]| {
            let wanted = text.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
            (self.length == text.len()) & (self.word >> (64 - 8 * text.len()) == wanted)
        };
        let value = is(b"true") | is(b"1");
        (u8::from(value) + u8::from(is(b"false")) + u8::from(is(b"0")) == 1).then_some(value)
    }

    /// For digits with an optional minus and `point`: whether there is a minus, the digits as one
    /// integer, and how many of them are decimals.
    #[inline]
    pub fn number(self, point: u8) -> Option<(bool, u32, usize)> {
        let negative = (self.word >> (64 - 8 * self.length)) as u8 == b'-';
        let unused = 8 * (8 - self.length + usize::from(negative)) as u32;
        // "-12.5" becomes 0 0 0 0 1 2 ? 5.
        let mut digits = (self.word ^ (EACH_BYTE * u64::from(b'0'))) & u64::MAX.checked_shl(unused)?;
        // A byte over 9 has its top bit set, or gets it by this sum.
        let others = (digits | digits.wrapping_add(EACH_BYTE * 0x76)) & (EACH_BYTE * 0x80);
        let mut decimals = 0;
        if others != 0 {
            let at = others.trailing_zeros() & !7;
            if !others.is_power_of_two() || (digits >> at) as u8 != point ^ b'0' || at == 56 {
                return None;
            }
            // The digits before the point move up over it: 0 0 0 0 0 1 2 5.
            digits = (digits & (u64::MAX << (at + 8))) | ((digits & !(u64::MAX << at)) << 8);
            decimals = 7 - at as usize / 8;
        }
        let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
        let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
        Some((negative, (fours * 10_000 + (fours >> 32)) as u32, decimals))
    }
}
