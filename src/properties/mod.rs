//! What must hold for any input at all, for each parser that is ours.
//!
//! A check takes bytes and panics if it finds a fault. `cargo test` gives each a short seeded run, and
//! `fuzz/run` a long one under libFuzzer.

mod drift;
mod kettle;
mod masks;
mod operations;
mod outcome;
mod positions;
mod ranges;
mod reference;
mod rows;
mod tape;
#[cfg(test)]
mod tests;
mod trees;
mod xml;

/// One property, and the inputs to start from.
pub struct Check {
    /// As `fuzz/run` takes it.
    pub name: &'static str,
    /// Panics if the property does not hold.
    pub run: fn(&[u8]),
    /// Without any, the bytes are a tape of choices and no text.
    pub samples: &'static [&'static str],
}

/// Every check.
pub const ALL: [Check; 14] = [
    xml::CHECK,
    rows::VALUES,
    rows::FAULTS,
    rows::ROOTS,
    rows::ENCLOSING,
    rows::EXPECTED,
    trees::PLAIN,
    trees::EXPRESSIONS,
    operations::CHECK,
    drift::CHECK,
    positions::CHECK,
    masks::CHECK,
    ranges::CHECK,
    kettle::CHECK,
];

/// The first `N - 1` lines of an input, and then the rest.
fn parts<const N: usize>(input: &[u8]) -> Option<[&str; N]> {
    str::from_utf8(input).ok()?.splitn(N, '\n').collect::<Vec<_>>().try_into().ok()
}
