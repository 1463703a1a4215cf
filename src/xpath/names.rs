//! The names of elements and attributes, and what XML allows in them.

/// The name of an element or attribute in a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Name<'a> {
    /// As the file spells it, with its prefix.
    pub qualified: &'a str,
    pub local: &'a str,
    /// Empty for no namespace.
    pub uri: &'a str,
}

impl<'a> Name<'a> {
    /// Empty for no prefix.
    pub fn prefix(&self) -> &'a str {
        &self.qualified[..(self.qualified.len() - self.local.len()).saturating_sub(1)]
    }
}

/// `a == b` for short texts that are often empty, on which a call to `memcmp` can take 100 ns.
#[inline]
pub fn is_same(a: &str, b: &str) -> bool {
    a.len() == b.len() && a.bytes().zip(b.bytes()).all(|(a, b)| a == b)
}

/// A name's prefix, which may be empty, and the rest.
#[inline]
pub fn split_name(name: &str) -> (&str, &str) {
    match name.bytes().position(|byte| byte == b':') {
        Some(colon) => (&name[..colon], &name[colon + 1..]),
        None => (&name[..0], name),
    }
}

/// A name without its prefix.
pub fn local_part(name: &str) -> &str {
    name.split_once(':').map_or(name, |(_, local)| local)
}

/// Whether `text` is an XML name, with or without a prefix.
pub fn is_name(text: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() | (byte == b'_');
    // Most names are plain ASCII, and need not be decoded.
    if text.bytes().all(is_plain) && text.bytes().next().is_some_and(|first| !first.is_ascii_digit()) {
        return true;
    }
    match text.split_once(':') {
        Some((prefix, local)) => is_local_name(prefix) && is_local_name(local),
        None => is_local_name(text),
    }
}

/// Whether `text` is an XML name without a colon.
pub fn is_local_name(text: &str) -> bool {
    text.starts_with(is_name_start) && text.chars().all(|c| c != ':' && is_name_char(c))
}

/// XML's `NameStartChar`.
pub fn is_name_start(c: char) -> bool {
    matches!(c, 'a'..='z' | 'A'..='Z' | '_' | ':' | '\u{C0}'..='\u{D6}' | '\u{D8}'..='\u{F6}' | '\u{F8}'..='\u{2FF}'
        | '\u{370}'..='\u{37D}' | '\u{37F}'..='\u{1FFF}' | '\u{200C}'..='\u{200D}' | '\u{2070}'..='\u{218F}'
        | '\u{2C00}'..='\u{2FEF}' | '\u{3001}'..='\u{D7FF}' | '\u{F900}'..='\u{FDCF}' | '\u{FDF0}'..='\u{FFFD}'
        | '\u{10000}'..='\u{EFFFF}')
}

/// XML's `NameChar`.
pub fn is_name_char(c: char) -> bool {
    matches!(c, '0'..='9' | '-' | '.' | '\u{B7}' | '\u{300}'..='\u{36F}' | '\u{203F}'..='\u{2040}') || is_name_start(c)
}
