//! Finds, in one pass over a text, every byte at which a value may end.
//!
//! The pass uses whichever vector instructions the processor has. After it, finding a value's end is
//! a count of zero bits, which takes a third of the time that a search from its start would.

use fearless_simd::{Level, dispatch, prelude::*, u8x64};

const WIDTH: usize = 64;

/// Two bits for each byte of a text. The text's end counts as a `<`.
#[derive(Default)]
pub struct Stops {
    text: Vec<[u8; WIDTH / 8]>,
    value: Vec<[u8; WIDTH / 8]>,
}

impl Stops {
    pub fn new(level: Level, text: &str) -> Stops {
        let mut stops = Stops::default();
        stops.index(level, text.as_bytes());
        stops
    }

    /// Starts afresh on `bytes`, and tells whether they may hold a character that XML forbids.
    pub fn index(&mut self, level: Level, bytes: &[u8]) -> bool {
        let (whole, rest) = bytes.as_chunks::<WIDTH>();
        let mut end = [[b'<'; WIDTH]; 2];
        end[0][..rest.len()].copy_from_slice(rest);
        self.text.resize(whole.len() + end.len(), [0; 8]);
        self.value.resize(whole.len() + end.len(), [0; 8]);
        let ((text, text_end), (value, value_end)) =
            (self.text.split_at_mut(whole.len()), self.value.split_at_mut(whole.len()));
        let (has_control, has_lead) = dispatch!(level, simd => {
            let (a, b) = (classify(simd, whole, text, value), classify(simd, &end, text_end, value_end));
            (a.0 || b.0, a.1 || b.1)
        });
        // U+FFFE and U+FFFF start with these bytes.
        has_control || has_lead && memchr::memmem::find(bytes, &[0xEF, 0xBF]).is_some()
    }

    pub fn view(&self) -> View<'_> {
        View { text: self.text.as_flattened(), value: self.value.as_flattened() }
    }
}

/// [`Stops`] in a form that a loop can keep in registers.
#[derive(Clone, Copy)]
pub struct View<'a> {
    text: &'a [u8],
    value: &'a [u8],
}

impl View<'_> {
    /// Where text that starts at `at` ends or needs a closer look: at `<`, `>`, `&` or a carriage return.
    #[inline(always)]
    pub fn in_text(self, at: usize) -> usize {
        next(self.text, at)
    }

    /// The same for an attribute's value: at either quote, `<`, `>`, `&`, a tab or a line end.
    #[inline(always)]
    pub fn in_value(self, at: usize) -> usize {
        next(self.value, at)
    }
}

/// Tells whether there is a forbidden control character, and whether there may be a byte EF.
#[inline(always)]
fn classify<S: Simd>(simd: S, blocks: &[[u8; WIDTH]], text: &mut [[u8; 8]], value: &mut [[u8; 8]]) -> (bool, bool) {
    let (mut forbidden, mut greatest) = (0, u8x64::splat(simd, 0));
    for ((block, text), value) in blocks.iter().zip(text).zip(value) {
        let block = u8x64::load_array_ref(simd, block);
        let (control, carriage) = (block.simd_lt(b' ').to_bitmask(), block.simd_eq(b'\r').to_bitmask());
        // `<` and `>` differ in one bit, and so do `&` and `'`. A tab and a line feed are neighbours.
        let (angles, ampersand_or_quote) =
            ((block | 2).simd_eq(b'>').to_bitmask(), (block | 1).simd_eq(b'\'').to_bitmask());
        *text = (angles | carriage | block.simd_eq(b'&').to_bitmask()).to_le_bytes();
        *value = (angles | control | ampersand_or_quote | block.simd_eq(b'"').to_bitmask()).to_le_bytes();
        forbidden |= control & !carriage & !(block - b'\t').simd_lt(2).to_bitmask();
        greatest = greatest.max(block);
    }
    (forbidden != 0, greatest.reduce_max() >= 0xEF)
}

/// The first bit that is set, from bit `at` on.
#[inline(always)]
fn next(bits: &[u8], at: usize) -> usize {
    let word = |byte: usize| bits[byte..byte + 8].first_chunk().map_or(0, |word| u64::from_le_bytes(*word));
    let near = word(at / 8) >> (at % 8);
    if near != 0 {
        return at + near.trailing_zeros() as usize;
    }
    let mut byte = at / 8 + 8;
    while word(byte) == 0 {
        byte += 8;
    }
    8 * byte + word(byte).trailing_zeros() as usize
}
