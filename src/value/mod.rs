//! Text to typed columns, and typed columns to printed text.
//!
//! A text either converts whole or is refused with what to change. Nothing here depends on the
//! machine's locale or time zone.

mod boolean;
mod column;
mod convert;
pub(crate) mod date;
mod many;
mod matches;
mod number;
mod print;
mod short;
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

use crate::{Error, error::quote};

/// A setting that cannot be used: its key, and why.
type Refusal = (&'static str, Error);

/// The refusal of a mask. `problem` goes on from "the mask …".
fn bad_mask(mask: &str, problem: &str, remedy: impl Into<String>) -> Refusal {
    ("format", Error::new(format!("the mask {} {problem}", quote(mask))).remedy(remedy))
}

/// A mask's characters, each with whether it stands in quotes. Java writes a quote itself as `''`.
fn mask_characters(mask: &str) -> Result<Vec<(char, bool)>, Refusal> {
    let (mut characters, mut quoted, mut rest) = (Vec::new(), false, mask.chars().peekable());
    while let Some(character) = rest.next() {
        match character {
            '\'' if rest.next_if_eq(&'\'').is_some() => characters.push(('\'', true)),
            '\'' => quoted = !quoted,
            _ => characters.push((character, quoted)),
        }
    }
    if quoted {
        return Err(bad_mask(mask, "has a quote that is never closed", "Close it, or write '' for a quote itself."));
    }
    Ok(characters)
}
