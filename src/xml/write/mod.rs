//! Rows as XML elements, always well-formed, and such that reading them gives the same values.

mod layout;
mod prefixes;
mod writer;

pub use layout::XmlLayout;
pub use prefixes::Prefixes;

use crate::{Error, Result, error::quote, value::find_byte, xpath::is_local_name};

/// Fails unless `name` can name an element.
pub fn check_name(name: &str) -> Result<()> {
    if is_local_name(name) {
        return Ok(());
    }
    Err(Error::new(format!("{} cannot be the name of an XML element", quote(name)))
        .remedy("Use letters, digits, `_`, `-` and `.`, and start with a letter or `_`."))
}

/// Appends an element's text or an attribute's value. It fails for a character that XML cannot hold.
pub fn escape(text: &str, in_attribute: bool, out: &mut String) -> Result<()> {
    // 0xEF starts U+FFFE and U+FFFF. With `|` and not `||`, many bytes can be tested at once.
    let may_need_escape =
        |byte: u8| (byte < b' ') | (byte == b'<') | (byte == b'>') | (byte == b'&') | (byte == b'"') | (byte == 0xEF);
    let mut rest = text;
    while let Some(at) = find_byte(rest, may_need_escape) {
        let character = rest[at..].chars().next().unwrap_or_default();
        let end = at + character.len_utf8();
        out.push_str(&rest[..at]);
        // A reader would turn a bare carriage return, and white space in an attribute, into something else.
        out.push_str(match character {
            '<' => "&lt;",
            '>' => "&gt;",
            '&' => "&amp;",
            '\r' => "&#13;",
            '"' if in_attribute => "&quot;",
            '\n' if in_attribute => "&#10;",
            '\t' if in_attribute => "&#9;",
            '\n' | '\t' | ' '..='\u{FFFD}' => &rest[at..end],
            _ => {
                let problem = format!("XML cannot hold the character U+{:04X} in {}", character as u32, quote(text));
                return Err(Error::new(problem).remedy("Remove it from the data, or write another format."));
            }
        });
        rest = &rest[end..];
    }
    out.push_str(rest);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_character_is_escaped_wherever_it_stands() {
        for before in (0..40).map(|length| "a".repeat(length)) {
            for after in (0..40).map(|length| "é".repeat(length)) {
                let mut out = String::new();
                escape(&format!("{before}<{after}"), false, &mut out).unwrap();
                assert_eq!(out, format!("{before}&lt;{after}"));
                assert!(escape(&format!("{before}\u{FFFF}{after}"), false, &mut out).is_err());
            }
        }
    }
}
