//! Resolves references and line ends in text and in attribute values.
//!
//! `a&lt;b\r\nc` becomes `a<b\nc` in text, and `a<b c` in an attribute's value.

use std::ops::Range;

use fearless_simd::Level;

use super::{
    damage::{Damage, MAX_VALUE, ScanResult, too_long},
    dtd::{Dtd, Entity},
    leniency::Leniency,
    stops::{StopBits, Stops},
};
use crate::{
    Error,
    error::{Fix, Repair},
    xpath::is_name_char,
};

/// Entities may always expand to this many bytes.
const MAX_EXPANSION_BYTES: u64 = 10 << 20;
/// In a large document, they may expand to this many times its size.
const MAX_EXPANSION_FACTOR: u64 = 100;
/// How deep entities may refer to entities.
const MAX_NESTING: usize = 40;

/// What stands after a `&`.
pub enum Reference<'a> {
    Char(char),
    Entity(InternalEntity<'a>),
    /// What one of HTML's names, such as `&nbsp;`, stands for.
    Html(&'static str),
    /// What `lenient` puts in place of a faulty reference.
    Repair(&'static str),
    /// A character that was written as two references, one for each of its halves in UTF-16.
    Joined(char),
}

/// An entity whose text the DTD gives.
pub struct InternalEntity<'a> {
    pub name: &'a str,
    /// It may hold markup and more references.
    pub replacement: &'a str,
}

/// The character and the length of a common reference, from the bytes after its `&`.
#[inline(always)]
fn common_reference(bytes: &[u8]) -> Option<(u8, usize)> {
    Some(match *bytes {
        // One branch for both, since they alternate in escaped markup.
        [letter @ (b'l' | b'g'), b't', b';', ..] => (if letter == b'l' { b'<' } else { b'>' }, 4),
        [b'a', b'm', b'p', b';', ..] => (b'&', 5),
        [b'q', b'u', b'o', b't', b';', ..] => (b'"', 6),
        [b'a', b'p', b'o', b's', b';', ..] => (b'\'', 6),
        [b'#', b'x', b'A', b';', ..] | [b'#', b'1', b'0', b';', ..] => (b'\n', 5),
        _ => return None,
    })
}

/// Reads the reference at `at`, and gives the offset after it.
#[inline(never)]
pub fn read_reference<'a>(
    text: &'a str,
    at: usize,
    dtd: &'a Dtd,
    leniency: Leniency,
) -> ScanResult<(Reference<'a>, usize)> {
    match common_reference(&text.as_bytes()[at + 1..]) {
        Some((c, length)) => Ok((Reference::Char(c.into()), at + length)),
        None if text[at + 1..].starts_with('#') => character_reference(text, at, leniency),
        None => entity_reference(text, at, dtd, leniency.is_full),
    }
}

/// Reads the reference to a character at `at`.
#[inline]
pub fn character_reference(text: &str, at: usize, leniency: Leniency) -> ScanResult<(Reference<'static>, usize)> {
    let Some((code, end)) = character_code(text, at) else { return bare_ampersand(at, leniency.is_full) };
    let not_allowed = || format!("the character {} is not allowed in XML", &text[at..end]);
    match char::from_u32(code) {
        Some(c @ ('\t' | '\n' | '\r' | ' '..='\u{FFFD}' | '\u{10000}'..)) => Ok((Reference::Char(c), end)),
        Some(_) if leniency.is_full => Ok((Reference::Repair(""), end)),
        Some(_) => Err(Damage::repairable(at, not_allowed(), "drop such characters")),
        None => match with_second_half(code, text, end) {
            Some((c, end)) if leniency.allows(Repair::SurrogatePairs) => Ok((Reference::Joined(c), end)),
            Some(_) => Err(Damage::needing(Repair::SurrogatePairs, at, not_allowed())),
            None => Err(Damage::syntax(at, not_allowed())),
        },
    }
}

/// The number in the reference at `at`, and the offset after it.
///
/// `CharRef ::= '&#' [0-9]+ ';' | '&#x' [0-9a-fA-F]+ ';'`
#[inline]
fn character_code(text: &str, at: usize) -> Option<(u32, usize)> {
    let bytes = text.as_bytes();
    let (radix, start) = if bytes.get(at + 2) == Some(&b'x') { (16, at + 3) } else { (10, at + 2) };
    let mut code = 0u32;
    let mut end = start;
    while let Some(digit) = bytes.get(end).and_then(|&byte| char::from(byte).to_digit(radix)) {
        code = code.saturating_mul(radix).saturating_add(digit);
        end += 1;
    }
    (end > start && bytes.get(end) == Some(&b';')).then_some((code, end + 1))
}

/// The character whose first half in UTF-16 is `first`, if a reference to its second stands at `at`.
#[cold]
fn with_second_half(first: u32, text: &str, at: usize) -> Option<(char, usize)> {
    let (second, end) = character_code(text, at).filter(|_| text[at..].starts_with("&#"))?;
    let c = char::decode_utf16([u16::try_from(first).ok()?, u16::try_from(second).ok()?]).next()?.ok()?;
    Some((c, end))
}

/// `EntityRef ::= '&' Name ';'`
fn entity_reference<'a>(text: &'a str, at: usize, dtd: &'a Dtd, lenient: bool) -> ScanResult<(Reference<'a>, usize)> {
    let rest = &text[at + 1..];
    let (name, after) = rest.split_at(rest.find(|c| !is_name_char(c)).unwrap_or(rest.len()));
    if name.is_empty() || !after.starts_with(';') {
        return bare_ampersand(at, lenient);
    }
    let end = at + name.len() + 2;
    match (dtd.entity(name), quick_xml::escape::resolve_html5_entity(name)) {
        (Some(Entity::Internal(replacement)), _) => Ok((Reference::Entity(InternalEntity { name, replacement }), end)),
        (Some(Entity::External), _) => {
            let error = Error::new(format!("the entity &{name}; is external, and those are never read"));
            Err(Damage::new(at, error.remedy("Put its content in the document itself.")))
        }
        // The part of the DTD that was not read most likely declares it as HTML does.
        (None, Some(html)) if dtd.is_incomplete() => Ok((Reference::Html(html), end)),
        (None, Some(html)) if lenient => Ok((Reference::Repair(html), end)),
        (None, Some(_)) => {
            Err(Damage::repairable(at, format!("the entity &{name}; is not declared"), "read it as HTML does"))
        }
        (None, None) if lenient => bare_ampersand(at, lenient),
        (None, None) if dtd.is_incomplete() => {
            let error = Error::new(format!("the entity &{name}; is not declared in any DTD that is at hand"));
            Err(Damage::new(at, error.with_fix(Fix::SupplyDtd)))
        }
        (None, None) => Err(Damage::repairable(at, format!("the entity &{name}; is not declared"), "keep it as text")),
    }
}

/// A `&` that starts no reference, as in `R&D`.
#[cold]
fn bare_ampersand(at: usize, lenient: bool) -> ScanResult<(Reference<'static>, usize)> {
    if lenient {
        Ok((Reference::Repair("&"), at + 1))
    } else {
        Err(Damage::repairable(at, "a bare `&` must be written `&amp;`", "take it as text"))
    }
}

/// Where and why [`Resolver::append_text`] has stopped.
pub enum TextEnd<'a> {
    /// At a `<`, or at the end of the input.
    Markup(usize),
    /// At a reference to an entity that may hold markup, and so must be scanned.
    Entity { entity: InternalEntity<'a>, reference: Range<usize> },
}

/// Resolves values into a buffer, and keeps a document's entities within bounds.
pub struct Resolver {
    /// The vector instructions that the processor has.
    pub level: Level,
    pub leniency: Leniency,
    /// The buffer. Whoever starts a text or a tag clears it.
    pub resolved: String,
    /// How many repairs have been made in the document. Those of prefixes are not counted.
    pub repairs: u64,
    /// The size of the file, or 0 if that is not known.
    file_size: u64,
    bytes_read: u64,
    /// How many bytes the DTD has added to the document.
    expanded: u64,
    expanded_before_block: u64,
    /// The names of the entities being expanded, the outermost first.
    open_entities: Vec<String>,
}

impl Resolver {
    pub fn new(leniency: Leniency) -> Resolver {
        Resolver {
            level: Level::new(),
            leniency,
            resolved: String::new(),
            repairs: 0,
            file_size: 0,
            bytes_read: 0,
            expanded: 0,
            expanded_before_block: 0,
            open_entities: Vec::new(),
        }
    }

    pub fn begin_document(&mut self, file_size: u64) {
        self.repairs = 0;
        self.file_size = file_size;
        self.bytes_read = 0;
        self.expanded = 0;
        self.open_entities.clear();
    }

    pub fn begin_block(&mut self, length: usize) {
        self.bytes_read += length as u64;
        self.expanded_before_block = self.expanded;
    }

    /// Whether the text in hand is an entity's, whose line ends have been dealt with already.
    pub fn in_entity(&self) -> bool {
        !self.open_entities.is_empty()
    }

    /// Appends the text that starts at `from`.
    pub fn append_text<'a>(
        &mut self,
        text: &'a str,
        stops: StopBits,
        mut from: usize,
        dtd: &'a Dtd,
    ) -> ScanResult<TextEnd<'a>> {
        let bytes = text.as_bytes();
        let start = from;
        loop {
            let at = stops.in_text(from);
            self.copy(text, from, at);
            from = at + 1;
            match bytes.get(at) {
                Some(b'&') => {
                    let entity;
                    (entity, from) = self.append_reference(text, at, dtd, &['<', '&', '>'])?;
                    if let Some(entity) = entity {
                        return Ok(TextEnd::Entity { entity, reference: at..from });
                    }
                }
                None | Some(b'<') => return Ok(TextEnd::Markup(at)),
                Some(b'>') if bytes[start..at].ends_with(b"]]") => {
                    return Err(Damage::syntax(at - 2, "`]]>` in text must be written `]]&gt;`"));
                }
                Some(b'>') => self.resolved.push('>'),
                // The only other stop is a carriage return.
                Some(_) if self.in_entity() => self.resolved.push('\r'),
                Some(_) if bytes.get(from) == Some(&b'\n') => {}
                Some(_) => self.resolved.push('\n'),
            }
        }
    }

    /// Appends the attribute value that starts at `from`, and gives the offset of its closing `quote`.
    pub fn append_value(
        &mut self,
        text: &str,
        stops: StopBits,
        mut from: usize,
        quote: u8,
        dtd: &Dtd,
    ) -> ScanResult<usize> {
        let bytes = text.as_bytes();
        loop {
            let at = stops.in_value(from);
            self.copy(text, from, at);
            from = at + 1;
            match bytes.get(at).copied().unwrap_or(0) {
                b'&' => {
                    let entity;
                    (entity, from) = self.append_reference(text, at, dtd, &['<', '&', '\t', '\n', '\r'])?;
                    if let Some(InternalEntity { name, replacement }) = entity {
                        self.enter_entity(name, at)?;
                        self.append_whole_value(replacement, dtd).map_err(|damage| Damage::new(at, damage.error))?;
                        self.leave_entity();
                    }
                }
                byte if byte == quote => return Ok(at),
                0 | b'<' => return Err(unclosed_value(at)),
                other @ (b'"' | b'\'' | b'>') => self.resolved.push(other.into()),
                b'\r' if !self.in_entity() && bytes.get(from) == Some(&b'\n') => {}
                _ => self.resolved.push(' '),
            }
        }
    }

    /// Appends all of `text` as an attribute's value.
    #[cold]
    pub fn append_whole_value(&mut self, text: &str, dtd: &Dtd) -> ScanResult<()> {
        // No text holds a zero byte, so with that as the quote only the end of `text` closes the value.
        self.append_value(text, Stops::new(self.level, text).bits(), 0, 0, dtd).map(drop)
    }

    /// Appends `text[from..to]`. What stands between references is mostly short, and copying a fixed
    /// number of bytes and dropping the surplus is quicker than copying just so many.
    #[inline(always)]
    fn copy(&mut self, text: &str, from: usize, to: usize) {
        const SHORT: usize = 16;
        match text.get(from..from + SHORT) {
            Some(fixed) if to - from <= SHORT => {
                let length = self.resolved.len() + to - from;
                self.resolved.push_str(fixed);
                self.resolved.truncate(length);
            }
            _ => self.resolved.push_str(&text[from..to]),
        }
    }

    /// Appends what the reference at `at` stands for, and gives the offset after it. An entity that holds
    /// one of `special` is given back instead.
    #[inline(always)]
    fn append_reference<'a>(
        &mut self,
        text: &'a str,
        at: usize,
        dtd: &'a Dtd,
        special: &[char],
    ) -> ScanResult<(Option<InternalEntity<'a>>, usize)> {
        if let Some((c, length)) = common_reference(&text.as_bytes()[at + 1..]) {
            // The mask shows the compiler that the character takes one byte.
            self.resolved.push(char::from(c & 0x7F));
            return Ok((None, at + length));
        }
        let (found, end) = read_reference(text, at, dtd, self.leniency)?;
        match found {
            Reference::Char(c) => self.resolved.push(c),
            Reference::Html(text) => self.resolved.push_str(text),
            Reference::Repair(text) => {
                self.repairs += 1;
                self.resolved.push_str(text);
            }
            Reference::Joined(c) => {
                self.repairs += 1;
                self.resolved.push(c);
            }
            Reference::Entity(entity) => {
                self.count_expansion(entity.replacement.len(), at)?;
                if entity.replacement.contains(special) {
                    return Ok((Some(entity), end));
                }
                self.resolved.push_str(entity.replacement);
            }
        }
        Ok((None, end))
    }

    /// Counts bytes that the DTD adds to the document, and refuses them past the limits.
    pub fn count_expansion(&mut self, bytes: usize, at: usize) -> ScanResult<()> {
        self.expanded += bytes as u64;
        let input_size = self.file_size.max(self.bytes_read);
        if self.expanded > MAX_EXPANSION_BYTES.max(MAX_EXPANSION_FACTOR.saturating_mul(input_size)) {
            let error = Error::new("entities expand past the limit of 10 MiB and 100 times the input");
            return Err(Damage::new(at, error.remedy("Check the DTD's entities, or write their text out.")));
        }
        if self.expanded - self.expanded_before_block > MAX_VALUE as u64 {
            return Err(Damage::new(at, too_long()));
        }
        Ok(())
    }

    /// Begins to expand the entity whose reference stands at `at`.
    pub fn enter_entity(&mut self, name: &str, at: usize) -> ScanResult<()> {
        if self.open_entities.iter().any(|open| open == name) {
            return Err(Damage::syntax(at, format!("the entity {name} refers to itself")));
        } else if self.open_entities.len() == MAX_NESTING {
            return Err(Damage::syntax(at, format!("entities nest deeper than the limit of {MAX_NESTING}")));
        }
        self.open_entities.push(name.into());
        Ok(())
    }

    pub fn leave_entity(&mut self) {
        self.open_entities.pop();
    }
}

/// An attribute's value has run into a `<` or the end of the input.
pub fn unclosed_value(at: usize) -> Damage {
    let error = Error::new("an attribute's value is not closed, or holds a `<`");
    Damage::new(at, error.remedy("Close its quote, or write `&lt;`; or the file was cut short."))
}

/// Appends `text` with each of its line ends as `\n`.
pub fn push_lines(out: &mut String, text: &str) {
    let mut lines = text.split('\r');
    out.extend(lines.next());
    for line in lines {
        out.push('\n');
        out.push_str(line.strip_prefix('\n').unwrap_or(line));
    }
}
