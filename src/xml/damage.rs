//! What can be wrong with a document, and the limits on what is read.

use crate::{
    Error,
    error::{Fix, Repair},
};

/// The deepest nesting of elements.
pub const MAX_DEPTH: usize = 1000;
/// The longest tag or value, in bytes.
pub const MAX_VALUE: usize = 256 << 20;

/// What scanning gives, or the damage that stopped it.
pub type ScanResult<T> = Result<T, Damage>;

/// An error at an offset of the text being scanned.
#[derive(Debug)]
pub struct Damage {
    pub offset: usize,
    pub error: Error,
    /// Whether more input could put it right. Scanning then resumes at `offset`.
    pub cut_short: bool,
}

impl Damage {
    pub fn new(offset: usize, error: Error) -> Damage {
        Damage { offset, error, cut_short: false }
    }

    /// A breach of XML's syntax that has no remedy but an editor.
    #[cold]
    pub fn syntax(offset: usize, problem: impl Into<String>) -> Damage {
        Damage::new(offset, syntax_error(problem))
    }

    /// Something that starts at `offset` and does not end.
    #[cold]
    pub fn unclosed(offset: usize, what: &str) -> Damage {
        let error = Error::new(format!("{what} is not closed")).remedy(CUT_SHORT_REMEDY);
        Damage { offset, error, cut_short: true }
    }

    /// Something that `lenient` would repair by doing what `repair` says.
    #[cold]
    pub fn repairable(offset: usize, problem: impl Into<String>, repair: &str) -> Damage {
        Damage::new(offset, Error::new(problem).with_fix(Fix::ReadLeniently { repair: repair.into() }))
    }

    /// Something that can be repaired without a loss.
    #[cold]
    pub fn needing(repair: Repair, offset: usize, problem: impl Into<String>) -> Damage {
        Damage::new(offset, Error::new(problem).with_fix(Fix::AllowRepair(repair)))
    }
}

/// The remedy for a document that ends too early.
pub const CUT_SHORT_REMEDY: &str = "The file may have been cut short: copy or export it again.";

/// The error of [`Damage::syntax`], for a caller that does not know the offset.
#[cold]
pub fn syntax_error(problem: impl Into<String>) -> Error {
    Error::new(problem).remedy("Correct the XML there, or export the file again.")
}

/// The error for something that is longer than [`MAX_VALUE`].
pub fn too_long() -> Error {
    Error::new("one tag or value is longer than the limit of 256 MiB").remedy("Split the value, or leave it out.")
}

/// XML's white space.
#[inline]
pub fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b'\r')
}

/// The first offset from `at` on that is not white space.
#[inline]
pub fn skip_blanks(text: &str, at: usize) -> usize {
    at + text.as_bytes()[at..].iter().take_while(|&&byte| is_blank(byte)).count()
}
