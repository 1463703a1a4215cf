//! The XML declaration and processing instructions.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    damage::{Damage, ScanResult, is_blank},
    tags::split_attributes,
};
use crate::{error::quote, xpath::is_local_name};

/// What an XML declaration says.
pub struct XmlDeclaration<'a> {
    pub encoding: Option<&'a str>,
    pub standalone: bool,
    /// The offset after it.
    pub end: usize,
}

/// Whether `bytes` start with an XML declaration, and not with an instruction such as `<?xml-stylesheet`.
pub fn is_declaration(bytes: &[u8]) -> bool {
    bytes.strip_prefix(b"<?xml").is_some_and(|rest| rest.first().is_some_and(|&byte| is_blank(byte)))
}

/// The encoding that a document's first bytes declare.
pub fn declared_encoding(bytes: &[u8]) -> Option<&str> {
    let bytes = bytes.trim_ascii_start();
    let end = memchr::memchr(b'>', bytes).filter(|_| is_declaration(bytes))?;
    declaration(str::from_utf8(&bytes[..=end]).ok()?, 0).ok()?.encoding
}

/// `XMLDecl ::= '<?xml' VersionInfo EncodingDecl? SDDecl? S? '?>'`
pub fn declaration(text: &str, at: usize) -> ScanResult<XmlDeclaration<'_>> {
    let wrong = || {
        let model = r#"<?xml version="1.0" encoding="UTF-8" standalone="yes"?>"#;
        Damage::syntax(at, format!("the XML declaration must read like {model}, of which only the version is needed"))
    };
    // It looks no further than a `<`, since a block may end there.
    let end = text[at + 1..].find(['>', '<']).map(|length| at + length + 2).ok_or_else(wrong)?;
    let parts = split_attributes(text[..end].strip_suffix("?>").ok_or_else(wrong)?, at + "<?xml".len())?;
    let mut parts = parts.into_iter().peekable();
    let mut take = |name| parts.next_if(|part| part.name == name).map(|part| &text[part.value]);
    let version = take("version");
    let encoding = take("encoding");
    let standalone = take("standalone");

    let minor = version.and_then(|version| version.strip_prefix("1."));
    let is_label = |label: &str| {
        label.starts_with(|c: char| c.is_ascii_alphabetic())
            && label.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '.' | '_' | '-'))
    };
    let is_right = minor.is_some_and(|minor| !minor.is_empty() && minor.bytes().all(|byte| byte.is_ascii_digit()))
        && encoding.is_none_or(is_label)
        && matches!(standalone, None | Some("yes" | "no"))
        && parts.next().is_none();
    if is_right { Ok(XmlDeclaration { encoding, standalone: standalone == Some("yes"), end }) } else { Err(wrong()) }
}

/// Passes over the processing instruction at `at`, and gives its end.
///
/// `PI ::= '<?' PITarget (S (Char* - (Char* '?>' Char*)))? '?>'`
pub fn skip_instruction(text: &str, at: usize) -> ScanResult<usize> {
    let (inside, _) =
        text[at + 2..].split_once("?>").ok_or_else(|| Damage::unclosed(at, "the processing instruction"))?;
    let target = inside.split([' ', '\t', '\n', '\r']).next().unwrap_or(inside);
    if target.eq_ignore_ascii_case("xml") {
        Err(Damage::syntax(at, "an XML declaration must be in lower case and at the very start of the document"))
    } else if !is_local_name(target) {
        Err(Damage::syntax(at, format!("{} is no name for a processing instruction", quote(target))))
    } else {
        Ok(at + "<?".len() + inside.len() + "?>".len())
    }
}

/// The length of the banner that `text` starts with, if it does: a few whole lines before the first `<`.
///
/// A block is cut before a `<`, so one follows `text` unless that `is_last`.
pub fn banner_length(text: &str, is_last: bool) -> Option<usize> {
    const MAX_LENGTH: usize = 1000;
    let length = text.find('<').or((!is_last).then_some(text.len()))?;
    (length <= MAX_LENGTH && text[..length].trim_end_matches([' ', '\t']).ends_with(['\n', '\r'])).then_some(length)
}

/// The length of a DOCTYPE that cannot be parsed: up to the first `]>` that an element or a comment follows.
pub fn doctype_length(text: &str) -> Option<usize> {
    static END: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(\]\s*>)\s*<(!--|[^!/])").expect("the pattern is valid"));
    let has_subset = text.find(['[', '>']).is_some_and(|at| text[at..].starts_with('['));
    Some(END.captures(text).filter(|_| has_subset)?.get(1)?.end())
}

/// Whether a DOCTYPE that cannot be parsed may give an attribute a default, also by way of another file or an entity.
pub fn may_give_defaults(doctype: &str) -> bool {
    let (start, declarations) = doctype.split_once('[').unwrap_or((doctype, ""));
    let has_default = |declaration: &str| declaration.starts_with("!ATTLIST") && declaration.contains(['"', '\'', '%']);
    start.contains(['"', '\'']) || declarations.split('<').any(has_default)
}
