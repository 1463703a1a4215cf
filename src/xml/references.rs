//! Resolves references and line ends in text and in attribute values.

use fearless_simd::Level;

use super::{
    damage::{Damage, MAX_VALUE, Scan, too_long},
    dtd::{Dtd, Entity},
    stops::{Stops, View},
};
use crate::{Error, error::Fix, xpath::is_name_char};

/// Entities may expand to this many bytes, or to this many times the input if that is more.
const EXPANSION: (u64, u64) = (10 << 20, 100);
/// How deep entities may refer to entities.
const MAX_NESTING: usize = 40;

/// What stands after a `&`.
pub enum Reference<'a> {
    Char(char),
    /// An entity's name and replacement text, which may hold markup and more references.
    Entity(&'a str, &'a str),
    /// One of HTML's names.
    Text(&'static str),
    /// What `lenient` puts in place of a faulty reference.
    Repair(&'static str),
}

/// An entity's name and replacement text.
type Named<'a> = (&'a str, &'a str);

/// The character and the length of a common reference, from the bytes after its `&`.
#[inline(always)]
fn usual(bytes: &[u8]) -> Option<(u8, usize)> {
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
pub fn reference<'a>(text: &'a str, at: usize, dtd: &'a Dtd, lenient: bool) -> Scan<(Reference<'a>, usize)> {
    match usual(&text.as_bytes()[at + 1..]) {
        Some((c, length)) => Ok((Reference::Char(c.into()), at + length)),
        None if text[at + 1..].starts_with('#') => character(text, at, lenient),
        None => entity(text, at, dtd, lenient),
    }
}

/// `CharRef ::= '&#' [0-9]+ ';' | '&#x' [0-9a-fA-F]+ ';'`
#[inline]
pub fn character(text: &str, at: usize, lenient: bool) -> Scan<(Reference<'static>, usize)> {
    let bytes = text.as_bytes();
    let (radix, start) = if bytes.get(at + 2) == Some(&b'x') { (16, at + 3) } else { (10, at + 2) };
    let (mut code, mut end) = (0u32, start);
    while let Some(digit) = bytes.get(end).and_then(|&byte| char::from(byte).to_digit(radix)) {
        (code, end) = (code.saturating_mul(radix).saturating_add(digit), end + 1);
    }
    if end == start || bytes.get(end) != Some(&b';') {
        return bare(at, lenient);
    }
    let not_allowed = || format!("the character {} is not allowed in XML", &text[at..=end]);
    match char::from_u32(code) {
        Some(c @ ('\t' | '\n' | '\r' | ' '..='\u{FFFD}' | '\u{10000}'..)) => Ok((Reference::Char(c), end + 1)),
        Some(_) if lenient => Ok((Reference::Repair(""), end + 1)),
        Some(_) => Err(Damage::repairable(at, not_allowed(), "drop such characters")),
        None => Err(Damage::syntax(at, not_allowed())),
    }
}

fn entity<'a>(text: &'a str, at: usize, dtd: &'a Dtd, lenient: bool) -> Scan<(Reference<'a>, usize)> {
    let rest = &text[at + 1..];
    let (name, after) = rest.split_at(rest.find(|c| !is_name_char(c)).unwrap_or(rest.len()));
    if name.is_empty() || !after.starts_with(';') {
        return bare(at, lenient);
    }
    let end = at + name.len() + 2;
    match (dtd.entity(name), quick_xml::escape::resolve_html5_entity(name)) {
        (Some(Entity::Internal(replacement)), _) => Ok((Reference::Entity(name, replacement), end)),
        (Some(Entity::External), _) => {
            let error = Error::new(format!("the entity &{name}; is external, and those are never read"));
            Err(Damage::new(at, error.remedy("Put its content in the document itself.")))
        }
        (None, Some(html)) if dtd.is_incomplete() => Ok((Reference::Text(html), end)),
        (None, Some(html)) if lenient => Ok((Reference::Repair(html), end)),
        (None, Some(_)) => {
            Err(Damage::repairable(at, format!("the entity &{name}; is not declared"), "read it as HTML does"))
        }
        (None, None) if lenient => bare(at, lenient),
        (None, None) if dtd.is_incomplete() => {
            let error = Error::new(format!("the entity &{name}; is not declared in any DTD that is at hand"));
            Err(Damage::new(at, error.with_fix(Fix::SupplyDtd)))
        }
        (None, None) => Err(Damage::repairable(at, format!("the entity &{name}; is not declared"), "keep it as text")),
    }
}

#[cold]
fn bare(at: usize, lenient: bool) -> Scan<(Reference<'static>, usize)> {
    if lenient {
        Ok((Reference::Repair("&"), at + 1))
    } else {
        Err(Damage::repairable(at, "a bare `&` must be written `&amp;`", "take it as text"))
    }
}

/// Why resolving text has stopped.
pub enum Stop<'a> {
    /// At a `<`, or at the end of the input.
    End,
    /// At a reference to an entity that must be scanned: its name, its text, and the offset after it.
    Entity(&'a str, &'a str, usize),
}

/// Resolves values into a buffer, and keeps a document's entities within bounds.
pub struct Resolver {
    pub level: Level,
    pub lenient: bool,
    pub resolved: String,
    pub repairs: u64,
    /// The size of the file where that is known, and how much has been read.
    size: u64,
    read: u64,
    /// What entities have added to the document, and how much of that before the block in hand.
    expanded: u64,
    expanded_before: u64,
    /// The entities being expanded.
    open: Vec<String>,
}

impl Resolver {
    pub fn new(lenient: bool) -> Resolver {
        let (level, resolved, open) = (Level::new(), String::new(), Vec::new());
        Resolver { level, lenient, resolved, repairs: 0, size: 0, read: 0, expanded: 0, expanded_before: 0, open }
    }

    pub fn begin_document(&mut self, size: u64) {
        (self.repairs, self.size, self.read, self.expanded) = (0, size, 0, 0);
        self.open.clear();
    }

    pub fn begin_block(&mut self, length: usize) {
        self.read += length as u64;
        self.expanded_before = self.expanded;
    }

    /// Whether the text in hand is an entity's, whose line ends have been dealt with already.
    pub fn in_entity(&self) -> bool {
        !self.open.is_empty()
    }

    /// Appends the text that starts at `from`, and gives the offset at which it stopped.
    pub fn text<'a>(&mut self, text: &'a str, stops: View, mut from: usize, dtd: &'a Dtd) -> Scan<(Stop<'a>, usize)> {
        let (bytes, start) = (text.as_bytes(), from);
        loop {
            let at = stops.in_text(from);
            self.copy(text, from, at);
            from = at + 1;
            match bytes.get(at) {
                Some(b'&') => {
                    let entity;
                    (entity, from) = self.append(text, at, dtd, &['<', '&', '>'])?;
                    if let Some((name, replacement)) = entity {
                        return Ok((Stop::Entity(name, replacement, from), at));
                    }
                }
                None | Some(b'<') => return Ok((Stop::End, at)),
                Some(b'>') if bytes[start..at].ends_with(b"]]") => {
                    return Err(Damage::syntax(at - 2, "`]]>` in text must be written `]]&gt;`"));
                }
                Some(b'>') => self.resolved.push('>'),
                Some(_) if self.in_entity() => self.resolved.push('\r'),
                Some(_) if bytes.get(from) == Some(&b'\n') => {}
                Some(_) => self.resolved.push('\n'),
            }
        }
    }

    /// Appends the attribute value that starts at `from`, and gives the offset of its closing `quote`.
    pub fn value(&mut self, text: &str, stops: View, mut from: usize, quote: u8, dtd: &Dtd) -> Scan<usize> {
        let bytes = text.as_bytes();
        loop {
            let at = stops.in_value(from);
            self.copy(text, from, at);
            from = at + 1;
            match bytes.get(at).copied().unwrap_or(0) {
                b'&' => {
                    let entity;
                    (entity, from) = self.append(text, at, dtd, &['<', '&', '\t', '\n', '\r'])?;
                    if let Some((name, replacement)) = entity {
                        self.enter(name, at)?;
                        self.whole_value(replacement, dtd).map_err(|damage| Damage::new(at, damage.error))?;
                        self.leave();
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
    pub fn whole_value(&mut self, text: &str, dtd: &Dtd) -> Scan<()> {
        self.value(text, Stops::new(self.level, text).view(), 0, 0, dtd).map(drop)
    }

    /// Appends `text[from..to]`. What stands between references is mostly short, and copied as a block.
    #[inline(always)]
    fn copy(&mut self, text: &str, from: usize, to: usize) {
        match text.get(from..from + 16) {
            Some(block) if to - from <= 16 => {
                let length = self.resolved.len() + to - from;
                self.resolved.push_str(block);
                self.resolved.truncate(length);
            }
            _ => self.resolved.push_str(&text[from..to]),
        }
    }

    /// Appends what the reference at `at` stands for, and gives the offset after it. An entity that holds
    /// one of `special` is given back instead.
    #[inline(always)]
    fn append<'a>(
        &mut self,
        text: &'a str,
        at: usize,
        dtd: &'a Dtd,
        special: &[char],
    ) -> Scan<(Option<Named<'a>>, usize)> {
        if let Some((c, length)) = usual(&text.as_bytes()[at + 1..]) {
            self.resolved.push(char::from(c & 0x7F));
            return Ok((None, at + length));
        }
        let (found, end) = reference(text, at, dtd, self.lenient)?;
        match found {
            Reference::Char(c) => self.resolved.push(c),
            Reference::Text(text) => self.resolved.push_str(text),
            Reference::Repair(text) => {
                self.repairs += 1;
                self.resolved.push_str(text);
            }
            Reference::Entity(name, replacement) => {
                self.spend(replacement.len(), at)?;
                if replacement.contains(special) {
                    return Ok((Some((name, replacement)), end));
                }
                self.resolved.push_str(replacement);
            }
        }
        Ok((None, end))
    }

    /// Counts bytes that the DTD adds to the document.
    pub fn spend(&mut self, bytes: usize, at: usize) -> Scan<()> {
        self.expanded += bytes as u64;
        if self.expanded > EXPANSION.0.max(EXPANSION.1.saturating_mul(self.size.max(self.read))) {
            let error = Error::new("entities expand past the limit of 10 MiB and 100 times the input");
            return Err(Damage::new(at, error.remedy("Check the DTD's entities, or write their text out.")));
        }
        if self.expanded - self.expanded_before > MAX_VALUE as u64 { Err(Damage::new(at, too_long())) } else { Ok(()) }
    }

    /// Begins to expand the entity whose reference stands at `at`.
    pub fn enter(&mut self, name: &str, at: usize) -> Scan<()> {
        if self.open.iter().any(|open| open == name) {
            return Err(Damage::syntax(at, format!("the entity {name} refers to itself")));
        } else if self.open.len() == MAX_NESTING {
            return Err(Damage::syntax(at, format!("entities nest deeper than the limit of {MAX_NESTING}")));
        }
        self.open.push(name.into());
        Ok(())
    }

    pub fn leave(&mut self) {
        self.open.pop();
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
    lines.for_each(|line| out.extend(["\n", line.strip_prefix('\n').unwrap_or(line)]));
}
