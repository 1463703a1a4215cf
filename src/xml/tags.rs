//! Parses markup that is not known yet, acts on it, and remembers it.
//!
//! quick-xml takes a start tag apart. What it leaves unchecked (names, namespaces, the space
//! between attributes) is checked here.
//!
//! The markup is cut into runs at its values. `</a> <b k="1" n="2">text` gives three: `</a> <b k="`,
//! then `" n="`, and `">`, which has the actions for the start of `b`.

use std::{hash::BuildHasher, ops::Range, sync::Arc};

use foldhash::{HashSet, fast::FixedState};
use quick_xml::{
    events::attributes::{AttrError, Attributes},
    parser::{ElementParser, Parser},
};

use super::{
    automaton::{Expected, NO_STATE, Next, RunAction, StateId},
    damage::{Damage, MAX_DEPTH, ScanResult, is_blank, skip_blanks, syntax_error},
    dtd::AttributeList,
    listener::{CurrentTag, Listener, Tag, ValueSpan},
    prolog,
    references::unclosed_value,
    scanner::{ScanInput, Scanner, resolve_value},
    tree::{ABOVE_ROOT, ElementId, XML_NAMESPACE},
    undeclared::made_up_uri,
};
use crate::{
    Error,
    error::{Fix, Repair, quote},
    xpath::{Name, is_name, is_same, split_name},
};

/// The namespace of namespace declarations, which no prefix may be bound to.
const XMLNS_NAMESPACE: &str = "http://www.w3.org/2000/xmlns/";

/// A run takes no further tag once it has this many bytes, since long runs seldom come again.
const LONG_RUN_BYTES: usize = 160;
/// The same for empty elements, such as `<a/>`, which tend to come in any combination.
const LONG_RUN_EMPTY_ELEMENTS: usize = 2;

/// Room for a tag's attributes is reserved as if each had this length, as ` id="12"` has.
const SHORT_ATTRIBUTE_BYTES: usize = 8;
/// A longer tag more likely has long values than more attributes than these.
const MAX_RESERVED_ATTRIBUTES: usize = 64;
/// With more attributes than these, the bit filter in [`first_duplicate`] would let too many pass.
const MAX_FILTERED_ATTRIBUTES: usize = 100;

/// The run being parsed. Its actions are in [`Scanner::run_actions`].
struct PendingRun {
    /// The state that it starts in, or [`NO_STATE`] if it will not be remembered.
    from: StateId,
    /// Its offset in the input.
    start: usize,
}

/// A start tag as it is written.
struct WrittenTag<'a> {
    name: &'a str,
    attributes: Vec<WrittenAttribute<'a>>,
    /// The offset of its `<`.
    start: usize,
    /// The offset after its `>`.
    end: usize,
}

/// An attribute as it is written.
pub struct WrittenAttribute<'a> {
    pub name: &'a str,
    /// Where its value stands, between the quotes.
    pub value: Range<usize>,
}

/// Where an attribute's value comes from.
enum ValueOrigin<'a> {
    Written(&'a Range<usize>),
    DtdDefault(&'a str),
}

/// A start tag's attributes, with the DTD applied. Their values are in [`Scanner::values`].
struct ResolvedAttributes<'a> {
    /// Namespace declarations are not among them.
    names: Vec<&'a str>,
    /// The prefixes and URIs that the tag declares, sorted.
    namespaces: Vec<(&'a str, String)>,
    /// Whether the DTD has supplied a value, or calls for tidying one.
    depend_on_dtd: bool,
}

impl<L: Listener> Scanner<L> {
    /// Parses the markup at `at`, which follows `last`, as far as the next text. Gives that offset and
    /// what is expected there.
    #[inline(never)]
    pub fn parse(
        &mut self,
        input: &ScanInput,
        mut at: usize,
        last: Next<L::TextAction>,
    ) -> ScanResult<(usize, Next<L::TextAction>)> {
        let text = input.text;
        let mut element = last.element;
        let mut values_read = 0;
        if let Expected::Value { index, .. } = last.expected {
            // Nothing is done for a tag before its end, so it can be parsed again from its start.
            at = memchr::memrchr(b'<', &text.as_bytes()[..at]).unwrap_or(0);
            values_read = index as usize + 1;
        }
        let mut run = PendingRun { from: self.state_in(element, input), start: at };
        self.run_actions.clear();
        let mut empty_elements = 0;
        loop {
            let mut has_opened = false;
            match text.as_bytes()[at + 1..] {
                [b'/', ..] => {
                    at = self.end_tag(input, at, element)?;
                    element = self.close(input, at, element, &run);
                }
                [b'?', ..] => {
                    self.finish_run(input, &run, at, element);
                    self.element = element;
                    let end = self.pass_remark(input, at, prolog::skip_instruction(text, at)?);
                    return Ok((end, self.text_in(element, input)));
                }
                [b'!', ..] => return self.comment_or_cdata(input, at, element, &run),
                _ => {
                    (at, element) = self.start_tag(input, at, element, &mut run, values_read)?;
                    values_read = 0;
                    has_opened = text.as_bytes()[at - 2] != b'/';
                    if !has_opened {
                        element = self.close(input, at, element, &run);
                        empty_elements += 1;
                    }
                }
            }
            let is_long = at - run.start >= LONG_RUN_BYTES || empty_elements >= LONG_RUN_EMPTY_ELEMENTS;
            let must_end =
                element == ABOVE_ROOT || self.automaton.is_crowded(run.from) || (run.from != NO_STATE && is_long);
            let after_blanks = skip_blanks(text, at);
            let goes_on = match text.as_bytes()[after_blanks..] {
                _ if must_end => false,
                // In `<a></a>` and `<a> </a>`, what stands between the tags is the element's value.
                [b'<', b'/' | b'?', ..] if has_opened => false,
                [b'<', ..] if after_blanks == at => true,
                // In `<a> <![CDATA[b]]></a>`, the space is a part of the value.
                [b'<', b'!' | b'?', ..] => false,
                // White space between two tags joins the run, unless it is wanted.
                [b'<', ..] => !self.listener.wants_blanks(self.tree.get(element).kind),
                _ => false,
            };
            if !goes_on {
                return Ok((at, self.finish_run(input, &run, at, element)));
            }
            at = after_blanks;
        }
    }

    /// Ends the run at `end`, where text may follow.
    fn finish_run(
        &mut self,
        input: &ScanInput,
        run: &PendingRun,
        end: usize,
        element: ElementId,
    ) -> Next<L::TextAction> {
        let mut next = self.text_in(element, input);
        if element == ABOVE_ROOT {
            next.expected = Expected::Outside;
        }
        if next.state != NO_STATE {
            self.remember_run(input, run, end, next);
        }
        next
    }

    /// Remembers the run as far as `end`, and gives the state after it, if it has one.
    fn remember_run(&mut self, input: &ScanInput, run: &PendingRun, end: usize, next: Next<L::TextAction>) -> StateId {
        if end == run.start || run.from == NO_STATE {
            return NO_STATE;
        }
        let bytes = &input.text.as_bytes()[run.start..];
        self.automaton.remember(self.resolver.level, run.from, bytes, end - run.start, &self.run_actions, next)
    }

    /// Parses the start of a comment or a CDATA section.
    fn comment_or_cdata(
        &mut self,
        input: &ScanInput,
        at: usize,
        element: ElementId,
        run: &PendingRun,
    ) -> ScanResult<(usize, Next<L::TextAction>)> {
        let mut next = self.text_in(element, input);
        let (opening, expected) = match next.expected {
            Expected::Text(action) if input.text[at..].starts_with("<!--") => ("<!--", Expected::Comment(action)),
            Expected::Text(action) if input.text[at..].starts_with("<![CDATA[") => {
                ("<![CDATA[", Expected::Cdata(action))
            }
            _ => return Err(Damage::syntax(at, "inside an element, `<!` must start a comment or a CDATA section")),
        };
        next.expected = expected;
        if next.state != NO_STATE {
            self.remember_run(input, run, at + opening.len(), next);
        }
        Ok((at + opening.len(), next))
    }

    /// Checks that the end tag at `at` is that of `element`, and gives its end.
    ///
    /// `ETag ::= '</' Name S? '>'`
    fn end_tag(&self, input: &ScanInput, at: usize, element: ElementId) -> ScanResult<usize> {
        let text = input.text;
        let name = self.tree.name(element);
        if input.entity_parent == Some(element) {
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
    fn close(&mut self, input: &ScanInput, end: usize, element: ElementId, run: &PendingRun) -> ElementId {
        self.planned.clear();
        self.listener.plan_end(self.tree.get(element).kind, &mut self.planned);
        self.carry_out_plan(input, end, element, run);
        self.tree.close(element)
    }

    /// Carries out what has been planned for a tag, and adds it to the run.
    fn carry_out_plan(&mut self, input: &ScanInput, end: usize, element: ElementId, run: &PendingRun) {
        let Scanner { listener, values, resolver, tree, dtd, .. } = self;
        for &action in &self.planned {
            listener.on_tag(action, &CurrentTag { input, end, element, values, resolver, tree, dtd });
        }
        if run.from != NO_STATE {
            let end = (end - run.start) as u32;
            self.run_actions.extend(self.planned.iter().map(|&action| RunAction { action, end, element }));
        }
    }

    /// Parses a start tag, acts on it and adds it to the run. Gives its end and its element.
    ///
    /// The scanner has put its first `values_read` values in [`Scanner::values`] already. They are not
    /// resolved again, which would count their repairs and entities twice.
    fn start_tag(
        &mut self,
        input: &ScanInput,
        at: usize,
        parent: ElementId,
        run: &mut PendingRun,
        values_read: usize,
    ) -> ScanResult<(usize, ElementId)> {
        let tag = split_start_tag(input.text, at)?;
        if self.tree.get(parent).depth as usize >= MAX_DEPTH {
            let error = Error::new("elements nest deeper than the limit of 1,000");
            return Err(Damage::new(at, error.remedy("Look for elements that are never closed.")));
        }
        // Threads share the count of an `Arc`, so it is cloned only if it is needed.
        let dtd = self.dtd.has_attributes().then(|| Arc::clone(&self.dtd));
        let declared = dtd.as_ref().and_then(|dtd| dtd.attributes(tag.name));
        let mut attributes = self.resolve_attributes(input, &tag, declared, values_read)?;
        if self.resolver.leniency.allows(Repair::UndeclaredPrefixes) {
            self.declare_missing_prefixes(parent, tag.name, &mut attributes);
        }
        let declarations: Vec<_> = attributes.namespaces.iter().map(|(prefix, uri)| (*prefix, uri.as_str())).collect();
        let element =
            self.open(parent, tag.name, &attributes.names, &declarations).map_err(|error| Damage::new(at, error))?;

        if attributes.depend_on_dtd {
            // An edge cannot supply or alter values, so such a tag is parsed each time.
            self.finish_run(input, run, at, parent);
            run.from = NO_STATE;
        }
        self.cut_run_at_values(input, &tag, parent, run);
        self.carry_out_plan(input, tag.end, element, run);
        Ok((tag.end, element))
    }

    /// Puts the values of a tag's attributes in [`Scanner::values`], and sets its namespace declarations apart.
    fn resolve_attributes<'a>(
        &mut self,
        input: &ScanInput,
        tag: &WrittenTag<'a>,
        declared: Option<&'a AttributeList>,
        values_read: usize,
    ) -> ScanResult<ResolvedAttributes<'a>> {
        if values_read == 0 {
            self.resolver.resolved.clear();
        }
        let mut names = Vec::with_capacity(tag.attributes.len());
        let mut namespaces = Vec::new();
        let mut depend_on_dtd = false;

        let written = tag.attributes.iter().map(|attribute| (attribute.name, ValueOrigin::Written(&attribute.value)));
        let defaults = declared.into_iter().flat_map(|declared| declared.defaults(&tag.attributes));
        let defaults = defaults.map(|default| (default.name.as_str(), ValueOrigin::DtdDefault(&default.value)));
        for (name, origin) in written.chain(defaults) {
            let prefix = declared_prefix(name);
            let index = names.len();
            let mut span = match origin {
                ValueOrigin::Written(_) if prefix.is_none() && index < values_read => self.values[index],
                ValueOrigin::Written(value) if input.stops.bits().in_value(value.start) == value.end => {
                    ValueSpan::plain(value.start, value.end)
                }
                ValueOrigin::Written(value) => {
                    let quote = input.text.as_bytes()[value.end];
                    let (span, _) = resolve_value(&mut self.resolver, &self.dtd, input, value.start, quote)?;
                    span
                }
                ValueOrigin::DtdDefault(value) => {
                    depend_on_dtd = true;
                    self.resolver.count_expansion(value.len(), tag.start)?;
                    self.store_value(value, tag.start)
                }
            };
            if declared.is_some_and(|declared| declared.is_tokens(name)) {
                depend_on_dtd = true;
                span = self.tidy_tokens(input, span);
            }
            if let Some(prefix) = prefix {
                namespaces.push((prefix, span.value(input, &self.resolver).text().to_owned()));
                continue;
            }
            names.push(name);
            // The list never shrinks, since known runs write to it by index.
            match self.values.get_mut(index) {
                Some(value) => *value = span,
                None => self.values.push(span),
            }
        }
        namespaces.sort_unstable();
        Ok(ResolvedAttributes { names, namespaces, depend_on_dtd })
    }

    /// Acts as if a tag declared the prefixes that it has and nothing declares.
    fn declare_missing_prefixes<'a>(&self, parent: ElementId, name: &'a str, attributes: &mut ResolvedAttributes<'a>) {
        for (prefix, _) in attributes.names.iter().copied().chain([name]).map(split_name) {
            if let Err(index) = attributes.namespaces.binary_search_by_key(&prefix, |(declared, _)| declared)
                && self.tree.uri(parent, prefix).is_none()
            {
                attributes.namespaces.insert(index, (prefix, made_up_uri(prefix)));
            }
        }
    }

    /// A list of tokens with its spaces tidied: `" a  b "` becomes `"a b"`.
    fn tidy_tokens(&mut self, input: &ScanInput, span: ValueSpan) -> ValueSpan {
        let value = span.value(input, &self.resolver).text();
        let tokens: Vec<_> = value.split(' ').filter(|token| !token.is_empty()).collect();
        self.store_value(&tokens.join(" "), span.at as usize)
    }

    /// Keeps a value that is not in the input, although it counts as standing at `at`.
    fn store_value(&mut self, value: &str, at: usize) -> ValueSpan {
        let start = self.resolver.resolved.len();
        self.resolver.resolved.push_str(value);
        ValueSpan::resolved(start, start + value.len(), at)
    }

    /// Ends the run before each value of a start tag, and begins another after it.
    ///
    /// A namespace declaration stays inside its run, because the names in the run depend on its URI.
    fn cut_run_at_values(&mut self, input: &ScanInput, tag: &WrittenTag, parent: ElementId, run: &mut PendingRun) {
        let bytes = input.text.as_bytes();
        let attributes = tag.attributes.iter().filter(|attribute| declared_prefix(attribute.name).is_none());
        for (index, WrittenAttribute { value, .. }) in attributes.enumerate() {
            if run.from == NO_STATE || self.automaton.is_full() {
                run.from = NO_STATE;
                return;
            }
            let expected = Expected::Value { quote: bytes[value.end], index: index as u32 };
            let mut next = Next { state: NO_STATE, element: parent, expected };
            if index == 0 && run.start < tag.start {
                // `</a><b k="` leads to the same state as `<b k="` alone. So the rest of the tag is learnt
                // once, whatever comes before it.
                let from = self.state_in(parent, input);
                let length = value.start - tag.start;
                next.state = self.automaton.remember(self.resolver.level, from, &bytes[tag.start..], length, &[], next);
                if next.state == NO_STATE {
                    run.from = NO_STATE;
                }
            }
            let state = self.remember_run(input, run, value.start, next);
            *run = PendingRun { from: state, start: value.end };
            self.run_actions.clear();
        }
    }

    /// Applies the rules of namespaces to a start tag, plans it, and gives its element.
    ///
    /// Its `declarations` are sorted by prefix.
    pub fn open(
        &mut self,
        parent: ElementId,
        name: &str,
        attribute_names: &[&str],
        declarations: &[(&str, &str)],
    ) -> Result<ElementId, Error> {
        check_declarations(name, declarations)?;
        let resolve = |qualified, is_attribute: bool| {
            let (prefix, local) = split_name(qualified);
            let uri = match declarations.binary_search_by_key(&prefix, |(prefix, _)| prefix) {
                // The default namespace does not apply to attributes.
                _ if is_attribute && prefix.is_empty() => Some(""),
                Ok(index) => Some(declarations[index].1),
                Err(_) => self.tree.uri(parent, prefix),
            };
            uri.map(|uri| Name { qualified, local, uri }).ok_or_else(|| {
                Error::new(format!("the prefix of {} is not declared", quote(qualified)))
                    .with_fix(Fix::AllowRepair(Repair::UndeclaredPrefixes))
            })
        };
        let mut attributes = Vec::with_capacity(attribute_names.len());
        for name in attribute_names {
            attributes.push(resolve(name, true)?);
        }
        if let Some(twice) = first_duplicate(&attributes) {
            return Err(syntax_error(format!("<{name}> has the attribute {} twice", quote(twice.qualified))));
        }
        let id_attribute = self.dtd.attributes(name).and_then(|declared| declared.id.as_deref());
        let tag = Tag { name: resolve(name, false)?, attributes: &attributes, declarations, id_attribute };
        self.planned.clear();
        let kind = self.listener.plan_start(self.tree.get(parent).kind, &tag, &mut self.planned)?;
        Ok(self.tree.open(parent, name, declarations, kind))
    }
}

/// Checks the namespace declarations of the tag `name`, which are sorted by prefix.
#[inline]
fn check_declarations(name: &str, declarations: &[(&str, &str)]) -> Result<(), Error> {
    let mut previous_prefix = None;
    for &(prefix, uri) in declarations {
        if previous_prefix == Some(prefix) {
            return Err(syntax_error(format!("<{name}> declares a namespace prefix twice")));
        } else if prefix == "xmlns" || uri == XMLNS_NAMESPACE || (prefix == "xml") != (uri == XML_NAMESPACE) {
            return Err(syntax_error(format!("<{name}> binds a reserved namespace prefix or URI")));
        } else if uri.is_empty() && !prefix.is_empty() {
            return Err(syntax_error(format!("the namespace prefix {} has an empty URI", quote(prefix))));
        }
        previous_prefix = Some(prefix);
    }
    Ok(())
}

/// What is wrong with the shape of the start tag that `inside` is an offset in.
#[cold]
pub fn damage_of_start_tag(text: &str, inside: usize) -> Option<Damage> {
    split_start_tag(text, text[..inside].rfind('<')?).err()
}

/// Takes apart the start tag at `at`.
///
/// `STag ::= '<' Name (S Attribute)* S? '>'`
fn split_start_tag(text: &str, at: usize) -> ScanResult<WrittenTag<'_>> {
    let rest = &text.as_bytes()[at + 1..];
    let length = rest.iter().position(|&byte| is_blank(byte) || matches!(byte, b'>' | b'/' | b'<'));
    let name_end = at + 1 + length.filter(|&length| rest[length] != b'<').ok_or_else(|| unclosed_tag(at))?;
    let name = &text[at + 1..name_end];
    if !is_name(name) {
        let error = Error::new(format!("{} is no XML name", quote(name)));
        return Err(Damage::new(at, error.remedy("Correct the tag; a `<` in text must be written `&lt;`.")));
    } else if text.as_bytes()[name_end] == b'>' {
        return Ok(WrittenTag { name, attributes: Vec::new(), start: at, end: name_end + 1 });
    }
    // Looking no further than the next `<` keeps a stray quote from swallowing the tags after it.
    let limit = memchr::memchr(b'<', rest).map_or(text.len(), |length| at + 1 + length);
    let mut parser = ElementParser::Outside;
    let Some(length) = parser.feed(&text.as_bytes()[name_end..limit]) else {
        return Err(if parser == ElementParser::Outside { unclosed_tag(at) } else { unclosed_value(limit) });
    };
    let close = name_end + length;
    let inside = &text[..close];
    let attributes = split_attributes(inside.strip_suffix('/').unwrap_or(inside), name_end)?;
    Ok(WrittenTag { name, attributes, start: at, end: close + 1 })
}

/// The attributes that make up `text` from `from` on.
///
/// `Attribute ::= Name Eq AttValue`
pub fn split_attributes(text: &str, from: usize) -> ScanResult<Vec<WrittenAttribute<'_>>> {
    // quick-xml gives slices of `text`, and not their offsets.
    let offset = |part: &str| part.as_ptr().addr() - text.as_ptr().addr();
    let likely_count = ((text.len() - from) / SHORT_ATTRIBUTE_BYTES).min(MAX_RESERVED_ATTRIBUTES);
    let mut found = Vec::with_capacity(likely_count);
    for attribute in Attributes::new(text, from).with_checks(false) {
        let attribute = attribute.map_err(|error| match error {
            AttrError::UnquotedValue(at) => Damage::syntax(at, "an attribute's value needs quotes"),
            _ => {
                let at = found.last().map_or(from, |last: &WrittenAttribute| last.value.end + 1);
                Damage::syntax(skip_blanks(text, at), "an attribute must be written name=\"value\"")
            }
        })?;
        let name = attribute.key.into_inner();
        let start = offset(&attribute.value);
        if !is_blank(text.as_bytes()[offset(name) - 1]) {
            return Err(Damage::syntax(offset(name), "an attribute needs a space before it"));
        } else if !is_name(name) {
            return Err(Damage::syntax(offset(name), format!("{} is no XML name", quote(name))));
        }
        found.push(WrittenAttribute { name, value: start..start + attribute.value.len() });
    }
    Ok(found)
}

fn unclosed_tag(at: usize) -> Damage {
    let remedy = "Close it, or write `&lt;` for a `<` in text; or the file was cut short.";
    Damage::new(at, Error::new("the tag is not closed").remedy(remedy))
}

/// The prefix that an attribute of this name declares, if it is a namespace declaration.
///
/// It is `p` for `xmlns:p`, and empty for `xmlns`.
fn declared_prefix(name: &str) -> Option<&str> {
    let rest = name.strip_prefix("xmlns")?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix(':') }
}

/// The first attribute that has the name of an earlier one.
fn first_duplicate<'a>(names: &'a [Name<'a>]) -> Option<&'a Name<'a>> {
    if names.len() > MAX_FILTERED_ATTRIBUTES {
        let mut seen = HashSet::default();
        for name in names {
            let is_new = seen.insert((name.uri, name.local));
            if !is_new {
                return Some(name);
            }
        }
        return None;
    }
    // Each name's hash sets one of 1,024 bits. Only a name whose bit is set already needs comparing.
    let mut seen = [0u64; 16];
    for (index, name) in names.iter().enumerate() {
        let hash = FixedState::default().hash_one(name.local) as usize;
        let word = hash / 64 % seen.len();
        let bit = 1 << (hash % 64);
        let has_same_name = |other: &Name| is_same(other.local, name.local) && is_same(other.uri, name.uri);
        if seen[word] & bit != 0 && names[..index].iter().any(has_same_name) {
            return Some(name);
        }
        seen[word] |= bit;
    }
    None
}
