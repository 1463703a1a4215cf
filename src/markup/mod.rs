//! Rows as XML elements, always well-formed, and such that reading them gives the same values.

mod layout;
mod writer;

pub use layout::{Layout, Vocabulary};
pub use writer::ElementWriter;

use crate::{Error, Result, error::quote, step::position::is_local_name};

/// Fails unless `name` can name an element. A name is never rewritten.
pub fn check_name(name: &str) -> Result<()> {
    if is_local_name(name) {
        return Ok(());
    }
    Err(Error::new(format!("{} cannot be the name of an XML element", quote(name)))
        .remedy("Use letters, digits, `_`, `-` and `.`, and start with a letter or `_`."))
}

/// Appends an element's text or an attribute's value. It fails for a character that XML cannot hold.
pub fn escape(text: &str, in_attribute: bool, out: &mut String) -> Result<()> {
    // 0xEF starts U+FFFE and U+FFFF. A loop without an early exit runs in vectors.
    let suspect =
        |byte: u8| (byte < b' ') | (byte == b'<') | (byte == b'>') | (byte == b'&') | (byte == b'"') | (byte == 0xEF);
    let mut done = 0;
    if text.bytes().fold(false, |any, byte| any | suspect(byte)) {
        for (at, _) in text.bytes().enumerate().filter(|&(_, byte)| suspect(byte)) {
            // A reader would turn a bare carriage return, and white space in an attribute, into something else.
            let reference = match text[at..].chars().next().unwrap_or_default() {
                '<' => "&lt;",
                '>' => "&gt;",
                '&' => "&amp;",
                '\r' => "&#13;",
                '"' if in_attribute => "&quot;",
                '\n' if in_attribute => "&#10;",
                '\t' if in_attribute => "&#9;",
                '\n' | '\t' | ' '..='\u{FFFD}' => continue,
                forbidden => {
                    let problem =
                        format!("XML cannot hold the character U+{:04X} in {}", forbidden as u32, quote(text));
                    return Err(Error::new(problem).remedy("Remove it from the data, or write another format."));
                }
            };
            out.push_str(&text[done..at]);
            out.push_str(reference);
            done = at + 1;
        }
    }
    out.push_str(&text[done..]);
    Ok(())
}
