//! Finds, in one pass over a text, every byte at which a value may end: a *stop*.
//!
//! There is one bit mask for text and one for attributes' values:
//!
//! ```text
//! input    <p k="it's">a&lt;b</p>
//! text     1..........1.1....1..1     < > & and carriage return
//! value    1....1..1.11.1....1..1     also both quotes, tab and line feed
//! ```
//!
//! The pass knows nothing of XML's structure, so a stop only says where to look. The first stop of the
//! text `a&lt;b` is its `&`, and the scanner resolves that. Most values have no stop before their end,
//! and are then taken as they stand.
//!
//! The pass uses whichever vector instructions the processor has. After it, finding a value's end is
//! a count of zero bits, which takes a third of the time that a search from its start would.

use fearless_simd::{Level, dispatch, prelude::*, u8x64};

/// How many bytes are classified at a time.
const WIDTH: usize = 64;

/// One bit for each of [`WIDTH`] bytes, the first byte's in the lowest bit.
type StopMask = [u8; WIDTH / 8];

/// Two bits for each byte of a text. The text's end counts as a `<`.
#[derive(Default)]
pub struct Stops {
    text: Vec<StopMask>,
    value: Vec<StopMask>,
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
        // The last bytes are padded with `<`, so that each search finds a stop and can read 64 bits at once.
        let mut padded = [[b'<'; WIDTH]; 2];
        padded[0][..rest.len()].copy_from_slice(rest);
        self.text.resize(whole.len() + padded.len(), [0; 8]);
        self.value.resize(whole.len() + padded.len(), [0; 8]);
        let (text, text_padded) = self.text.split_at_mut(whole.len());
        let (value, value_padded) = self.value.split_at_mut(whole.len());
        let found = dispatch!(level, simd => {
            let in_whole = classify(simd, whole, text, value);
            let in_rest = classify(simd, &padded, text_padded, value_padded);
            SuspectBytes { control: in_whole.control || in_rest.control, high: in_whole.high || in_rest.high }
        });
        // U+FFFE and U+FFFF start with these bytes.
        found.control || found.high && memchr::memmem::find(bytes, &[0xEF, 0xBF]).is_some()
    }

    pub fn bits(&self) -> StopBits<'_> {
        StopBits { text: self.text.as_flattened(), value: self.value.as_flattened() }
    }
}

/// [`Stops`] in a form that a loop can keep in registers.
#[derive(Clone, Copy)]
pub struct StopBits<'a> {
    text: &'a [u8],
    value: &'a [u8],
}

impl StopBits<'_> {
    /// Where text that starts at `at` ends or needs a closer look: at `<`, `>`, `&` or a carriage return.
    #[inline(always)]
    pub fn in_text(self, at: usize) -> usize {
        first_set_bit(self.text, at)
    }

    /// The same for an attribute's value: at either quote, `<`, `>`, `&`, a tab or a line end.
    #[inline(always)]
    pub fn in_value(self, at: usize) -> usize {
        first_set_bit(self.value, at)
    }
}

/// Which signs of a character that XML forbids a text has.
struct SuspectBytes {
    /// A control character other than a tab or a line end.
    control: bool,
    /// A byte of EF or more, which may start U+FFFE or U+FFFF.
    high: bool,
}

/// Writes the masks of `vectors` to `text` and `value`.
#[inline(always)]
fn classify<S: Simd>(simd: S, vectors: &[[u8; WIDTH]], text: &mut [StopMask], value: &mut [StopMask]) -> SuspectBytes {
    let mut forbidden = 0;
    let mut greatest = u8x64::splat(simd, 0);
    for ((bytes, text), value) in vectors.iter().zip(text).zip(value) {
        let bytes = u8x64::load_array_ref(simd, bytes);
        let control = bytes.simd_lt(b' ').to_bitmask();
        let carriage_return = bytes.simd_eq(b'\r').to_bitmask();
        // One comparison finds two characters that differ in one bit: `<` is 3C and `>` is 3E,
        // and `&` is 26 and `'` is 27.
        let angles = (bytes | 2).simd_eq(b'>').to_bitmask();
        let ampersand_or_apostrophe = (bytes | 1).simd_eq(b'\'').to_bitmask();
        *text = (angles | carriage_return | bytes.simd_eq(b'&').to_bitmask()).to_le_bytes();
        *value = (angles | control | ampersand_or_apostrophe | bytes.simd_eq(b'"').to_bitmask()).to_le_bytes();
        // A tab is 9 and a line feed is 10, so only they are below 2 once 9 is taken away.
        let tab_or_line_feed = (bytes - b'\t').simd_lt(2).to_bitmask();
        forbidden |= control & !carriage_return & !tab_or_line_feed;
        greatest = greatest.max(bytes);
    }
    SuspectBytes { control: forbidden != 0, high: greatest.reduce_max() >= 0xEF }
}

/// The first bit that is set, from bit `at` on.
#[inline(always)]
fn first_set_bit(bits: &[u8], at: usize) -> usize {
    let word = |byte: usize| bits[byte..byte + 8].first_chunk().map_or(0, |word| u64::from_le_bytes(*word));
    // This one load covers at least the next 57 bytes of the text, which is enough for most values.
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
