//! Parses markup that is not known yet, acts on it, and remembers it.
//!
//! quick-xml takes a start tag apart. What it leaves unchecked (names, namespaces, the space
//! between attributes) is checked here.

use std::{hash::BuildHasher, ops::Range, sync::Arc};

use foldhash::{HashSet, fast::FixedState};
use quick_xml::{
    events::attributes::{AttrError, Attributes},
    parser::{ElementParser, Parser},
};

use super::{
    automaton::{Act, Next, State, Then, UNKNOWN},
    damage::{Damage, MAX_DEPTH, Scan, is_blank, skip_blanks},
    listener::{CurrentTag, Listener, Span, Tag},
    prolog,
    references::unclosed_value,
    scanner::{Input, Scanner, resolve_value},
    tree::{Id, TOP, XML},
};
use crate::{
    Error,
    error::quote,
    xpath::{Name, is_name, is_same, split_name},
};

const XMLNS: &str = "http://www.w3.org/2000/xmlns/";

/// A run ends once it has this many bytes or empty elements, since long runs seldom come again.
const LONG_RUN: (usize, usize) = (160, 2);

/// The run being parsed. Its actions are in [`Scanner::acts`].
struct Run {
    from: State,
    start: usize,
}

/// An attribute as it is written.
pub struct Attribute<'a> {
    pub name: &'a str,
    /// Where its value stands, between the quotes.
    pub value: Range<usize>,
}

impl<L: Listener> Scanner<L> {
    /// Parses the markup at `at`, which follows `last`, as far as the next text.
    #[inline(never)]
    pub fn parse(
        &mut self,
        input: &Input,
        mut at: usize,
        last: Next<L::TextAction>,
    ) -> Scan<(usize, Next<L::TextAction>)> {
        let (text, mut element) = (input.text, last.element);
        let (mut known, mut empties) = (0, 0);
        if let Then::Value { index, .. } = last.then {
            // Nothing is done for a tag before its end, so it can be parsed again from its start.
            at = memchr::memrchr(b'<', &text.as_bytes()[..at]).unwrap_or(0);
            known = index as usize + 1;
        }
        let mut run = Run { from: self.state_in(element, input), start: at };
        self.acts.clear();
        loop {
            let mut opened = false;
            match text.as_bytes()[at + 1..] {
                [b'/', ..] => {
                    at = self.end_tag(input, at, element)?;
                    element = self.close(input, at, element, &run);
                }
                [b'?', ..] => {
                    self.finish(input, &run, at, element);
                    self.element = element;
                    return Ok((prolog::instruction(text, at)?, self.text_in(element, input)));
                }
                [b'!', ..] => return self.section(input, at, element, &run),
                _ => {
                    (at, element) = self.start_tag(input, at, element, &mut run, std::mem::take(&mut known))?;
                    opened = text.as_bytes()[at - 2] != b'/';
                    if !opened {
                        element = self.close(input, at, element, &run);
                        empties += 1;
                    }
                }
            }
            // White space joins the run, unless it is wanted or may be a leaf's value.
            let after = skip_blanks(text, at);
            let goes_on = match text.as_bytes()[after..] {
                _ if element == TOP || self.automaton.is_crowded(run.from) => false,
                _ if run.from != UNKNOWN && (at - run.start >= LONG_RUN.0 || empties >= LONG_RUN.1) => false,
                [b'<', b'/' | b'?', ..] if opened => false,
                [b'<', ..] if after == at => true,
                [b'<', b'!' | b'?', ..] => false,
                [b'<', ..] => !self.listener.wants_blanks(self.tree.get(element).context),
                _ => false,
            };
            if !goes_on {
                return Ok((at, self.finish(input, &run, at, element)));
            }
            at = after;
        }
    }

    /// Ends the run at `end`, where text may follow.
    fn finish(&mut self, input: &Input, run: &Run, end: usize, element: Id) -> Next<L::TextAction> {
        let mut next = self.text_in(element, input);
        if element == TOP {
            next.then = Then::Outside;
        }
        if next.state != UNKNOWN {
            self.remember(input, run, end, next);
        }
        next
    }

    fn remember(&mut self, input: &Input, run: &Run, end: usize, next: Next<L::TextAction>) -> State {
        if end == run.start || run.from == UNKNOWN {
            return UNKNOWN;
        }
        let bytes = (&input.text.as_bytes()[run.start..], end - run.start);
        self.automaton.remember(self.resolver.level, run.from, bytes, &self.acts, next)
    }

    /// Parses the start of a comment or a CDATA section.
    fn section(&mut self, input: &Input, at: usize, element: Id, run: &Run) -> Scan<(usize, Next<L::TextAction>)> {
        let mut next = self.text_in(element, input);
        let (opening, then) = match next.then {
            Then::Text(reading) if input.text[at..].starts_with("<!--") => ("<!--", Then::Comment(reading)),
            Then::Text(reading) if input.text[at..].starts_with("<![CDATA[") => ("<![CDATA[", Then::Cdata(reading)),
            _ => return Err(Damage::syntax(at, "inside an element, `<!` must start a comment or a CDATA section")),
        };
        next.then = then;
        if next.state != UNKNOWN {
            self.remember(input, run, at + opening.len(), next);
        }
        Ok((at + opening.len(), next))
    }

    /// `ETag ::= '</' Name S? '>'`
    fn end_tag(&self, input: &Input, at: usize, element: Id) -> Scan<usize> {
        let (text, name) = (input.text, self.tree.name(element));
        if input.home == Some(element) {
            return Err(Damage::syntax(at, "an entity closes an element that it did not open"));
        } else if text[at + 2..].starts_with(name) {
            let end = skip_blanks(text, at + 2 + name.len());
            if text[end..].starts_with('>') {
                return Ok(end + 1);
            }
        }
        Err(match text[at + 1..].split_inclusive(['<', '>']).next().filter(|tag| tag.ends_with('>')) {
            Some(tag) => Damage::syntax(at, format!("{} stands where </{name}> should", quote(&format!("<{tag}")))),
            None => unclosed_tag(at),
        })
    }

    /// Acts on the end of `element`, whose tag ends at `end`, and gives its parent.
    fn close(&mut self, input: &Input, end: usize, element: Id, run: &Run) -> Id {
        self.planned.clear();
        self.listener.plan_end(self.tree.get(element).context, &mut self.planned);
        self.on_tag(input, end, element, run);
        self.tree.close(element)
    }

    /// Carries out what has been planned for a tag, and adds it to the run.
    fn on_tag(&mut self, input: &Input, end: usize, element: Id, run: &Run) {
        let (values, resolver, tree, dtd) = (&self.values, &self.resolver, &self.tree, &self.dtd);
        for &action in &self.planned {
            self.listener.on_tag(action, &CurrentTag { input, end, element, values, resolver, tree, dtd });
        }
        if run.from != UNKNOWN {
            self.acts.extend(self.planned.iter().map(|&action| Act { action, end: (end - run.start) as u32, element }));
        }
    }

    /// Parses a start tag whose first `known` values have been read. Gives its end and its element.
    fn start_tag(&mut self, input: &Input, at: usize, parent: Id, run: &mut Run, known: usize) -> Scan<(usize, Id)> {
        let (name, written, end) = split(input.text, at)?;
        if self.tree.get(parent).depth as usize >= MAX_DEPTH {
            let error = Error::new("elements nest deeper than the limit of 1,000");
            return Err(Damage::new(at, error.remedy("Look for elements that are never closed.")));
        }
        let dtd = self.dtd.has_attributes().then(|| Arc::clone(&self.dtd));
        let declared = dtd.as_ref().and_then(|dtd| dtd.attributes(name));
        if known == 0 {
            self.resolver.resolved.clear();
        }

        // Namespace declarations are part of the run. The other attributes' values cut it.
        let (mut names, mut namespaces) = (Vec::with_capacity(written.len()), Vec::new());
        let mut changed = false;
        let defaults = declared.into_iter().flat_map(|declared| declared.defaults(&written));
        for (name, value) in
            written.iter().map(|one| (one.name, Ok(&one.value))).chain(defaults.map(|(a, b)| (a, Err(b))))
        {
            let prefix = declared_prefix(name);
            let mut span = match value {
                Ok(_) if prefix.is_none() && names.len() < known => self.values[names.len()],
                Ok(value) if input.stops.view().in_value(value.start) == value.end => {
                    Span::plain(value.start, value.end)
                }
                Ok(value) => {
                    let quote = input.text.as_bytes()[value.end];
                    resolve_value(&mut self.resolver, &self.dtd, input, value.start, quote)?.0
                }
                Err(default) => {
                    changed = true;
                    self.resolver.spend(default.len(), at)?;
                    self.store(default, at)
                }
            };
            if declared.is_some_and(|declared| declared.is_tokens(name)) {
                changed = true;
                let tokens: Vec<_> =
                    span.value(input, &self.resolver).text().split(' ').filter(|t| !t.is_empty()).collect();
                span = self.store(&tokens.join(" "), span.at as usize);
            }
            match prefix {
                Some(prefix) => namespaces.push((prefix, span.value(input, &self.resolver).text().to_owned())),
                None if names.len() < self.values.len() => self.values[names.len()] = span,
                None => self.values.push(span),
            }
            names.extend(prefix.is_none().then_some(name));
        }
        namespaces.sort_unstable();
        let declarations: Vec<_> = namespaces.iter().map(|(prefix, uri)| (*prefix, uri.as_str())).collect();
        let element = self.open(parent, name, &names, &declarations).map_err(|error| Damage::new(at, error))?;

        if changed {
            // An edge cannot supply or alter values, so such a tag is parsed each time.
            self.finish(input, run, at, parent);
            run.from = UNKNOWN;
        }
        let values = written.iter().filter(|one| declared_prefix(one.name).is_none());
        for (index, Attribute { value, .. }) in values.enumerate() {
            if run.from == UNKNOWN || self.automaton.is_full() {
                run.from = UNKNOWN;
                break;
            }
            let then = Then::Value { quote: input.text.as_bytes()[value.end], index: index as u32 };
            let mut next = Next { state: UNKNOWN, element: parent, then };
            if index == 0 && run.start < at {
                // Whatever comes before the tag, its start leads to the state that it does alone.
                let (alone, head) = (self.state_in(parent, input), (&input.text.as_bytes()[at..], value.start - at));
                next.state = self.automaton.remember(self.resolver.level, alone, head, &[], next);
                if next.state == UNKNOWN {
                    run.from = UNKNOWN;
                }
            }
            *run = Run { from: self.remember(input, run, value.start, next), start: value.end };
            self.acts.clear();
        }
        self.on_tag(input, end, element, run);
        Ok((end, element))
    }

    fn store(&mut self, value: &str, at: usize) -> Span {
        let start = self.resolver.resolved.len();
        self.resolver.resolved.push_str(value);
        Span::resolved(start, start + value.len(), at)
    }

    /// Applies the rules of namespaces to a start tag, plans it, and gives its element.
    pub fn open(&mut self, parent: Id, name: &str, names: &[&str], declarations: &[(&str, &str)]) -> Result<Id, Error> {
        let wrong = |problem: String| Damage::syntax(0, problem).error;
        for (index, &(prefix, uri)) in declarations.iter().enumerate() {
            if index > 0 && declarations[index - 1].0 == prefix {
                return Err(wrong(format!("<{name}> declares a namespace prefix twice")));
            } else if prefix == "xmlns" || uri == XMLNS || (prefix == "xml") != (uri == XML) {
                return Err(wrong(format!("<{name}> binds a reserved namespace prefix or URI")));
            } else if uri.is_empty() && !prefix.is_empty() {
                return Err(wrong(format!("the namespace prefix {} has an empty URI", quote(prefix))));
            }
        }
        let resolve = |spelt, is_attribute: bool| {
            let (prefix, local) = split_name(spelt);
            let uri = match declarations.binary_search_by_key(&prefix, |(prefix, _)| prefix) {
                _ if is_attribute && prefix.is_empty() => Some(""),
                Ok(index) => Some(declarations[index].1),
                Err(_) => self.tree.uri(parent, prefix),
            };
            uri.map(|uri| Name { qualified: spelt, local, uri }).ok_or_else(|| {
                Error::new(format!("the prefix of {} is not declared", quote(spelt)))
                    .remedy(format!("Add xmlns:{prefix}=\"...\" to the root element."))
            })
        };
        let mut attributes = Vec::with_capacity(names.len());
        for name in names {
            attributes.push(resolve(name, true)?);
        }
        if let Some(twice) = duplicate(&attributes) {
            return Err(wrong(format!("<{name}> has the attribute {} twice", quote(twice.qualified))));
        }
        let tag = Tag { name: resolve(name, false)?, attributes: &attributes, declarations };
        self.planned.clear();
        let context = self.listener.plan_start(self.tree.get(parent).context, &tag, &mut self.planned)?;
        Ok(self.tree.open(parent, name, declarations, context))
    }
}

/// What is wrong with the shape of the start tag that `inside` is an offset in.
#[cold]
pub fn misshapen(text: &str, inside: usize) -> Option<Damage> {
    split(text, text[..inside].rfind('<')?).err()
}

/// Takes apart the start tag at `at`: its name, its attributes and its end.
///
/// `STag ::= '<' Name (S Attribute)* S? '>'`
fn split(text: &str, at: usize) -> Scan<(&str, Vec<Attribute<'_>>, usize)> {
    let rest = &text.as_bytes()[at + 1..];
    let length = rest.iter().position(|&byte| is_blank(byte) || matches!(byte, b'>' | b'/' | b'<'));
    let name_end = at + 1 + length.filter(|&length| rest[length] != b'<').ok_or_else(|| unclosed_tag(at))?;
    let name = &text[at + 1..name_end];
    if !is_name(name) {
        let error = Error::new(format!("{} is no XML name", quote(name)));
        return Err(Damage::new(at, error.remedy("Correct the tag; a `<` in text must be written `&lt;`.")));
    } else if text.as_bytes()[name_end] == b'>' {
        return Ok((name, Vec::new(), name_end + 1));
    }
    // Looking no further than the next `<` keeps a stray quote from swallowing the tags after it.
    let limit = memchr::memchr(b'<', rest).map_or(text.len(), |length| at + 1 + length);
    let mut parser = ElementParser::Outside;
    let Some(length) = parser.feed(&text.as_bytes()[name_end..limit]) else {
        return Err(if parser == ElementParser::Outside { unclosed_tag(at) } else { unclosed_value(limit) });
    };
    let close = name_end + length;
    let inside = &text[..close];
    Ok((name, attributes(inside.strip_suffix('/').unwrap_or(inside), name_end)?, close + 1))
}

/// The attributes that make up `text` from `from` on.
///
/// `Attribute ::= Name Eq AttValue`
pub fn attributes(text: &str, from: usize) -> Scan<Vec<Attribute<'_>>> {
    let offset = |part: &str| part.as_ptr().addr() - text.as_ptr().addr();
    let mut found = Vec::with_capacity((text.len() - from).min(512) / 8);
    for attribute in Attributes::new(text, from).with_checks(false) {
        let attribute = attribute.map_err(|error| match error {
            AttrError::UnquotedValue(at) => Damage::syntax(at, "an attribute's value needs quotes"),
            _ => {
                let at = found.last().map_or(from, |last: &Attribute| last.value.end + 1);
                Damage::syntax(skip_blanks(text, at), "an attribute must be written name=\"value\"")
            }
        })?;
        let (name, start) = (attribute.key.into_inner(), offset(&attribute.value));
        if !is_blank(text.as_bytes()[offset(name) - 1]) {
            return Err(Damage::syntax(offset(name), "an attribute needs a space before it"));
        } else if !is_name(name) {
            return Err(Damage::syntax(offset(name), format!("{} is no XML name", quote(name))));
        }
        found.push(Attribute { name, value: start..start + attribute.value.len() });
    }
    Ok(found)
}

fn unclosed_tag(at: usize) -> Damage {
    let remedy = "Close it, or write `&lt;` for a `<` in text; or the file was cut short.";
    Damage::new(at, Error::new("the tag is not closed").remedy(remedy))
}

/// The prefix that an attribute of this name declares, if it is a namespace declaration.
fn declared_prefix(name: &str) -> Option<&str> {
    let rest = name.strip_prefix("xmlns")?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix(':') }
}

/// The first attribute that has the name of an earlier one.
fn duplicate<'a>(names: &'a [Name<'a>]) -> Option<&'a Name<'a>> {
    if names.len() > 100 {
        let mut seen = HashSet::default();
        return names.iter().find(|name| !seen.insert((name.uri, name.local)));
    }
    // A bit for each name's hash spares nearly all comparisons.
    let mut seen = [0u64; 16];
    names.iter().enumerate().find_map(|(index, name)| {
        let hash = FixedState::default().hash_one(name.local) as usize;
        let (word, bit) = (&mut seen[hash / 64 % 16], 1 << (hash % 64));
        let may_repeat = std::mem::replace(word, *word | bit) & bit != 0;
        let is_twin = |other: &Name| is_same(other.local, name.local) && is_same(other.uri, name.uri);
        (may_repeat && names[..index].iter().any(is_twin)).then_some(name)
    })
}
