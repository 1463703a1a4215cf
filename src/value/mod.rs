//! Text to typed columns, and typed columns to printed text.
//!
//! A text either converts whole or is refused with what to change. Nothing here depends on the
//! machine's locale or time zone.
//!
//! A reader collects the texts of one field in [`Matches`], a [`Converter`] turns them into an Arrow
//! column, and a [`Printer`] turns a column back into text. Each type has a fast path for the spelling
//! that programs write (`-12.5`, `2024-01-31`), and a general one for masks, symbols and all errors.

mod boolean;
mod column;
mod convert;
pub(crate) mod date;
mod guess;
mod many;
mod matches;
mod number;
mod print;
pub(crate) mod readings;
mod short_text;
mod suggest;
#[cfg(test)]
mod tests;

pub use column::{length_of, position_of, precision_of, type_of};
pub use convert::{BadValue, Converter};
pub use many::raw_text;
pub use matches::{Match, Matches};
pub(crate) use print::find_byte;
pub use print::{Printer, print_json_string};
pub use suggest::{DATE_MASKS, NUMBER_MASKS, Suggestion, suggest};

use arrow_buffer::{BooleanBufferBuilder, NullBuffer};

use crate::{Error, error::quote};

/// A setting of a field that cannot be used: its key, such as `format`, and why.
type KeyAndError = (&'static str, Error);

/// The error for a mask that cannot be used. `problem` goes on from "the mask …".
fn bad_mask(mask: &str, problem: &str, remedy: impl Into<String>) -> KeyAndError {
    ("format", Error::new(format!("the mask {} {problem}", quote(mask))).remedy(remedy))
}

/// One character of a mask.
#[derive(Clone, Copy, PartialEq)]
struct MaskChar {
    character: char,
    /// In quotes, a character stands for itself: the `T` of `dd'T'HH`.
    is_quoted: bool,
}

impl MaskChar {
    const fn unquoted(character: char) -> MaskChar {
        MaskChar { character, is_quoted: false }
    }

    /// Whether it is one of these, with the meaning that it has in a mask.
    fn is_any_of(self, characters: &str) -> bool {
        !self.is_quoted && characters.contains(self.character)
    }
}

/// A mask's characters, without the quotes around them. Java writes a quote itself as `''`.
fn mask_characters(mask: &str) -> Result<Vec<MaskChar>, KeyAndError> {
    let mut characters = Vec::new();
    let mut is_quoted = false;
    let mut rest = mask.chars().peekable();
    while let Some(character) = rest.next() {
        if character != '\'' {
            characters.push(MaskChar { character, is_quoted });
        } else if rest.peek() == Some(&'\'') {
            rest.next();
            characters.push(MaskChar { character, is_quoted: true });
        } else {
            is_quoted = !is_quoted;
        }
    }
    if is_quoted {
        return Err(bad_mask(mask, "has a quote that is never closed", "Close it, or write '' for a quote itself."));
    }
    Ok(characters)
}

/// Arrow's nulls, from a bit for each row that has a value. A column without nulls needs none.
fn null_buffer(mut valid: BooleanBufferBuilder) -> Option<NullBuffer> {
    let nulls = NullBuffer::new(valid.finish());
    if nulls.null_count() > 0 { Some(nulls) } else { None }
}
