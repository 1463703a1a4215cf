//! Reads a Boolean in any of its spellings.

use crate::{Error, Result, error::quote};

pub(super) fn parse(text: &str) -> Result<bool> {
    let is_among = |words: [&str; 4]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
    if is_among(["true", "y", "yes", "1"]) {
        Ok(true)
    } else if is_among(["false", "n", "no", "0"]) {
        Ok(false)
    } else {
        Err(Error::new(format!("{} is not a Boolean (true or false, yes or no, Y or N, 1 or 0)", quote(text)))
            .remedy("Use the type String to keep other text."))
    }
}
