//! Reads values of up to eight bytes as one 64-bit word, with no loop.
//!
//! Most numbers are this short, and a loop over their digits would mostly wait for the processor to
//! find out that it guessed their length wrong.

/// Times a byte, this is a word that has that byte eight times.
const EACH_BYTE: u64 = 0x0101_0101_0101_0101;

/// `-12.5` is negative and has the digits 125, of which 1 is a decimal.
pub(super) struct ShortNumber {
    pub negative: bool,
    pub digits: u32,
    pub decimals: usize,
}

/// A text of 1 to 8 bytes.
#[derive(Clone, Copy)]
pub(super) struct ShortText {
    /// The text is in the top bytes, and whatever came before it in the others.
    word: u64,
    length: usize,
}

impl ShortText {
    /// The last `length` bytes of `text`, which has other bytes before them to fill the word.
    #[inline]
    pub fn ending(text: &[u8], length: usize) -> Option<ShortText> {
        let word = u64::from_le_bytes(*text.last_chunk()?);
        (1..=8).contains(&length).then_some(ShortText { word, length })
    }

    /// The text alone, with its first byte lowest and zeros after its last.
    #[inline]
    pub fn bytes(self) -> u64 {
        self.word >> (64 - 8 * self.length)
    }

    /// Reads the spellings of XML Schema: `true`, `false`, `1` and `0`.
    #[inline]
    pub fn boolean(self) -> Option<bool> {
        let is = |text: &[u8]| {
            let wanted = text.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
            (self.length == text.len()) & (self.word >> (64 - 8 * text.len()) == wanted)
        };
        let value = is(b"true") | is(b"1");
        // With `||` the compiler would branch on the value, which the processor cannot predict.
        (u8::from(value) + u8::from(is(b"false")) + u8::from(is(b"0")) == 1).then_some(value)
    }

    /// Reads digits with an optional minus and `point`.
    #[inline]
    pub fn number(self, point: u8) -> Option<ShortNumber> {
        let negative = self.bytes() as u8 == b'-';
        let unused_bits = 8 * (8 - self.length + usize::from(negative)) as u32;
        // Each digit becomes its value, and all before the digits zero: `-12.5` becomes 0 0 0 0 1 2 ? 5.
        let mut digits = (self.word ^ (EACH_BYTE * u64::from(b'0'))) & u64::MAX.checked_shl(unused_bits)?;
        // A byte over 9 has its top bit set, or gets it by this sum.
        let non_digits = (digits | digits.wrapping_add(EACH_BYTE * 0x76)) & (EACH_BYTE * 0x80);
        let mut decimals = 0;
        if non_digits != 0 {
            // There may be just one such byte. It must be the point, and not the last byte, which starts at bit 56.
            let point_bit = non_digits.trailing_zeros() & !7;
            if !non_digits.is_power_of_two() || (digits >> point_bit) as u8 != point ^ b'0' || point_bit == 56 {
                return None;
            }
            // The digits before the point move up over it: 0 0 0 0 0 1 2 5.
            let after_point = digits & (u64::MAX << (point_bit + 8));
            let before_point = digits & !(u64::MAX << point_bit);
            digits = after_point | (before_point << 8);
            decimals = 7 - point_bit as usize / 8;
        }
        // Neighbours are joined three times: to 00 00 01 25, to 0000 0125, and to 125.
        let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
        let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
        let digits = (fours * 10_000 + (fours >> 32)) as u32;
        Some(ShortNumber { negative, digits, decimals })
    }
}
