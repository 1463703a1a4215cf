//! Searches over 32 bytes at a time, on whichever vector instructions the processor has.

use fearless_simd::{prelude::*, u8x32};

pub const WIDTH: usize = 32;

/// The bytes from `at` on. Past the end they read as `<`, which stops every search there.
#[inline(always)]
fn load<S: Simd>(simd: S, bytes: &[u8], at: usize) -> u8x32<S> {
    #[cold]
    fn padded(rest: &[u8]) -> [u8; WIDTH] {
        let mut block = [b'<'; WIDTH];
        block[..rest.len()].copy_from_slice(rest);
        block
    }
    match bytes.get(at..at + WIDTH) {
        Some(block) => u8x32::from_slice(simd, block),
        None => u8x32::load_array(simd, padded(bytes.get(at..).unwrap_or_default())),
    }
}

/// The first offset from `at` on whose byte `$stops`. A closure here would not be vectorised.
macro_rules! search {
    ($simd:ident, $bytes:ident, $at:ident, |$block:ident| $stops:expr) => {
        loop {
            let $block = load($simd, $bytes, $at);
            let found = $stops.to_bitmask();
            if found != 0 {
                break $at + found.trailing_zeros() as usize;
            }
            $at += WIDTH;
        }
    };
}

/// Where text ends or needs a closer look: at `<`, `>`, `&` or a carriage return.
#[inline(always)]
pub fn text_stop<S: Simd>(simd: S, bytes: &[u8], mut at: usize) -> usize {
    // `<` and `>` differ in one bit.
    search!(simd, bytes, at, |block| (block | 2).simd_eq(b'>') | block.simd_eq(b'&') | block.simd_eq(b'\r'))
}

/// Where an attribute's value ends or needs a closer look: at `quote`, `<`, `&`, a tab or a line end.
#[inline(always)]
pub fn value_stop<S: Simd>(simd: S, bytes: &[u8], mut at: usize, quote: u8) -> usize {
    search!(simd, bytes, at, |block| {
        block.simd_eq(quote) | block.simd_eq(b'<') | block.simd_eq(b'&') | block.simd_lt(b' ')
    })
}

/// The first control character that XML forbids, or first byte of what may be U+FFFE or U+FFFF.
#[inline(always)]
pub fn suspect<S: Simd>(simd: S, bytes: &[u8], mut at: usize) -> Option<usize> {
    while at < bytes.len() {
        let (block, next) = (load(simd, bytes, at), load(simd, bytes, at + 1));
        // A tab and a carriage return differ in one bit.
        let allowed = (block | 4).simd_eq(b'\r') | block.simd_eq(b'\n');
        let found = ((block.simd_lt(b' ') & !allowed) | (block.simd_eq(0xEF) & next.simd_eq(0xBF))).to_bitmask();
        if found != 0 {
            return Some(at + found.trailing_zeros() as usize);
        }
        at += WIDTH;
    }
    None
}

/// How many bytes from `at` on equal the start of `known`.
#[inline(always)]
pub fn agreement<S: Simd>(simd: S, bytes: &[u8], at: usize, known: &[u8; WIDTH]) -> usize {
    let equal = load(simd, bytes, at).simd_eq(u8x32::load_array_ref(simd, known)).to_bitmask();
    (!equal).trailing_zeros() as usize
}
