//! The hot loop: take a value, compare what follows with a known run, carry out its actions, and again.
//!
//! Once the automaton knows the markup of a row, the scanner passes over it like this:
//!
//! ```text
//! input    7">tea</x><x k="8">R&amp;D</x><y>
//!          ^                                     value: up to the next stop, which is its quote
//!           ^^                                   known run: `on_tag` for the start of x
//!             ^^^                                text: up to the next stop, a `<`, so `on_text`
//!                ^^^^^^^^^^                      known run: `on_tag` for the end of x
//!                          ^^^                   a value and a known run, as before
//!                             ^^^^^^^            the next stop is `&`: `resolve_text`
//!                                    ^^^^^^^     no known run: `parse`, in `tags`
//! ```
//!
//! [`Scanner::replay`] takes the plain steps, and returns to [`Scanner::scan`] for the last two kinds.
//! The parser in `tags` does the same work slowly and leaves new edges behind. So XML's rules are
//! written once, and a run needs no checks, since it was checked when it was learnt.

use std::sync::{Arc, LazyLock};

use fearless_simd::{Simd, dispatch};
use memchr::memmem::Finder;

use super::{
    automaton::{Automaton, Expected, NO_STATE, Next, RunAction, StateId},
    damage::{Damage, ScanResult},
    dtd::Dtd,
    leniency::Leniency,
    listener::{CurrentTag, Listener, Remark, TextPiece, ValueSpan},
    references::{Resolver, TextEnd, push_lines},
    stops::Stops,
    tags::damage_of_start_tag,
    tree::{ABOVE_ROOT, ElementId, ElementTree},
};

/// The text being scanned: a block of the document, or an entity's replacement text.
pub struct ScanInput<'a> {
    pub text: &'a str,
    pub stops: &'a Stops,
    /// The offset that listeners see for a block's first byte, or for an entity's reference.
    pub base: u64,
    /// All ones for a block and zero for an entity, whose offsets all count as its reference. It saves a branch.
    offset_mask: u64,
    /// For an entity: the element that its reference stands in.
    pub entity_parent: Option<ElementId>,
}

impl<'a> ScanInput<'a> {
    pub fn block(text: &'a str, stops: &'a Stops, base: u64) -> ScanInput<'a> {
        ScanInput { text, stops, base, offset_mask: u64::MAX, entity_parent: None }
    }

    fn entity(text: &'a str, stops: &'a Stops, reference_at: u64, parent: ElementId) -> ScanInput<'a> {
        ScanInput { text, stops, base: reference_at, offset_mask: 0, entity_parent: Some(parent) }
    }

    #[inline(always)]
    pub fn is_entity(&self) -> bool {
        self.entity_parent.is_some()
    }

    /// An offset in the text, as listeners see it.
    #[inline(always)]
    pub fn locate(&self, offset: usize) -> u64 {
        self.base + (offset as u64 & self.offset_mask)
    }
}

/// Scans what is inside the root element.
pub struct Scanner<L: Listener> {
    pub listener: L,
    pub tree: ElementTree,
    pub automaton: Automaton<L::TagAction, L::TextAction>,
    pub resolver: Resolver,
    pub dtd: Arc<Dtd>,
    /// The innermost open element, whenever `scan` is not running.
    pub element: ElementId,
    /// The values of the latest start tag's attributes.
    pub values: Vec<ValueSpan>,
    /// The actions of the run being learnt.
    pub run_actions: Vec<RunAction<L::TagAction>>,
    /// What the listener has planned for the tag being parsed.
    pub planned: Vec<L::TagAction>,
}

/// Where and why [`Scanner::replay`] has stopped.
struct ReplayEnd<T> {
    at: usize,
    /// Where the last known run has led.
    next: Next<T>,
    /// Whether the text or value that `next` expects has been read, and no known run follows it.
    is_unknown_run: bool,
}

static CDATA_END: LazyLock<Finder> = LazyLock::new(|| Finder::new("]]>"));
static DASHES: LazyLock<Finder> = LazyLock::new(|| Finder::new("--"));

impl<L: Listener> Scanner<L> {
    pub fn new(listener: L, leniency: Leniency) -> Self {
        Scanner {
            listener,
            tree: ElementTree::new(),
            automaton: Automaton::new(),
            resolver: Resolver::new(leniency),
            dtd: Arc::default(),
            element: ABOVE_ROOT,
            values: Vec::new(),
            run_actions: Vec::new(),
            planned: Vec::new(),
        }
    }

    /// Scans from `at` to the end of the input or of the root element, and gives that offset.
    pub fn scan(&mut self, input: &ScanInput, mut at: usize) -> ScanResult<usize> {
        let mut next = self.text_in(self.element, input);
        loop {
            let end = dispatch!(self.resolver.level, simd => self.replay(simd, input, at, next))?;
            at = end.at;
            next = end.next;
            self.element = next.element;
            match next.expected {
                Expected::Outside => return Ok(at),
                Expected::Text(_) if at == input.text.len() => return Ok(at),
                Expected::Text(action) if !end.is_unknown_run => {
                    at = self.resolve_text(input, at, next.element, action)?;
                }
                Expected::Text(_) | Expected::Value { .. } => (at, next) = self.parse(input, at, next)?,
                Expected::Cdata(action) => {
                    at = self.cdata(input, at, action)?;
                    next.expected = Expected::Text(action);
                }
                Expected::Comment(action) => {
                    let end = skip_comment(input.text, at)?;
                    at = self.pass_remark(input, at - "<!--".len(), end);
                    next.expected = Expected::Text(action);
                }
            }
        }
    }

    /// Follows known runs and reads the values between them, until something needs more than that.
    ///
    /// Nearly all of a large document passes through this loop, so measure any change to it.
    #[inline(always)]
    fn replay<S: Simd>(
        &mut self,
        simd: S,
        input: &ScanInput,
        mut at: usize,
        first: Next<L::TextAction>,
    ) -> ScanResult<ReplayEnd<L::TextAction>> {
        let Scanner { listener, tree, automaton, resolver, dtd, values, .. } = self;
        let bytes = input.text.as_bytes();
        let stops = input.stops.bits();
        let mut next = &first;
        loop {
            if let Expected::Text(action) = next.expected {
                let stop = stops.in_text(at);
                if bytes.get(stop).is_some_and(|&byte| byte != b'<') {
                    return Ok(ReplayEnd { at, next: *next, is_unknown_run: false });
                } else if let Some(action) = action.filter(|_| stop > at) {
                    listener.on_text(action, TextPiece { source: input.text, range: at..stop, at: input.locate(at) });
                }
                at = stop;
            } else if let Expected::Value { quote, index } = next.expected {
                if index == 0 {
                    // A new tag starts, so the last one's resolved values are done with.
                    resolver.resolved.clear();
                }
                let stop = stops.in_value(at);
                (values[index as usize], at) = if bytes.get(stop) == Some(&quote) {
                    (ValueSpan::plain(at, stop), stop)
                } else {
                    resolve_value(resolver, dtd, input, at, quote)?
                };
            } else {
                return Ok(ReplayEnd { at, next: *next, is_unknown_run: false });
            }
            let Ok(edge) = automaton.follow(simd, next.state, bytes, at) else {
                return Ok(ReplayEnd { at, next: *next, is_unknown_run: true });
            };
            for &RunAction { action, end, element } in &edge.actions {
                listener.on_tag(
                    action,
                    &CurrentTag { input, end: at + end as usize, element, values, resolver, tree, dtd },
                );
            }
            at += edge.length as usize;
            next = &edge.next;
        }
    }

    /// Shows the listener a comment or an instruction in the open element, and gives its end.
    pub fn pass_remark(&mut self, input: &ScanInput, start: usize, end: usize) -> usize {
        let remark = Remark { markup: &input.text[start..end], at: input.locate(start) };
        self.listener.on_remark(self.tree.get(self.element).kind, remark);
        end
    }

    /// What comes next where text may stand in `element`.
    pub fn text_in(&mut self, element: ElementId, input: &ScanInput) -> Next<L::TextAction> {
        let action = if element == ABOVE_ROOT { None } else { self.listener.plan_text(self.tree.get(element).kind) };
        Next { state: self.state_in(element, input), element, expected: Expected::Text(action) }
    }

    /// The state for text in `element`, if runs from there can be remembered.
    ///
    /// In an entity they cannot: it must close what it opens and no more, which a known run would not notice.
    pub fn state_in(&mut self, element: ElementId, input: &ScanInput) -> StateId {
        if !input.is_entity() && self.tree.is_remembered(element) {
            self.automaton.state_inside(element)
        } else {
            NO_STATE
        }
    }

    /// Reads text that holds references or carriage returns, and gives its end.
    #[inline(never)]
    fn resolve_text(
        &mut self,
        input: &ScanInput,
        mut at: usize,
        element: ElementId,
        action: Option<L::TextAction>,
    ) -> ScanResult<usize> {
        loop {
            self.resolver.resolved.clear();
            let text_end = self.resolver.append_text(input.text, input.stops.bits(), at, &self.dtd)?;
            let source = self.resolver.resolved.as_str();
            if let Some(action) = action
                && !source.is_empty()
            {
                self.listener.on_text(action, TextPiece { source, range: 0..source.len(), at: input.locate(at) });
            }
            match text_end {
                TextEnd::Markup(end) => return Ok(end),
                TextEnd::Entity { entity, reference } => {
                    // They are borrowed from the DTD, which is a part of the scanner.
                    let name = entity.name.to_owned();
                    let replacement = entity.replacement.to_owned();
                    self.scan_entity(input, reference.start, element, &name, &replacement)?;
                    at = reference.end;
                }
            }
        }
    }

    /// Scans the replacement text of an entity whose reference stands at `at`, in `element`.
    fn scan_entity(
        &mut self,
        input: &ScanInput,
        at: usize,
        element: ElementId,
        name: &str,
        replacement: &str,
    ) -> ScanResult<()> {
        self.resolver.enter_entity(name, at)?;
        self.element = element;
        let stops = Stops::new(self.resolver.level, replacement);
        let entity = ScanInput::entity(replacement, &stops, input.locate(at), element);
        self.scan(&entity, 0).map_err(|damage| Damage::new(at, damage.error))?;
        if self.element != element {
            return Err(Damage::syntax(at, format!("the entity &{name}; leaves an element open")));
        }
        self.resolver.leave_entity();
        Ok(())
    }

    /// Reads the CDATA section whose text starts at `at`, and gives its end.
    #[inline(never)]
    fn cdata(&mut self, input: &ScanInput, at: usize, action: Option<L::TextAction>) -> ScanResult<usize> {
        let length = CDATA_END.find(&input.text.as_bytes()[at..]);
        let end = at + length.ok_or_else(|| Damage::unclosed(at - "<![CDATA[".len(), "the CDATA section"))?;
        if let Some(action) = action
            && end > at
        {
            let mut piece = TextPiece { source: input.text, range: at..end, at: input.locate(at) };
            if !input.is_entity() && memchr::memchr(b'\r', piece.text().as_bytes()).is_some() {
                self.resolver.resolved.clear();
                push_lines(&mut self.resolver.resolved, piece.text());
                piece.source = &self.resolver.resolved;
                piece.range = 0..piece.source.len();
            }
            self.listener.on_text(action, piece);
        }
        Ok(end + "]]>".len())
    }
}

/// Reads an attribute's value that may hold references or line ends, and gives its end.
#[inline(never)]
pub fn resolve_value(
    resolver: &mut Resolver,
    dtd: &Dtd,
    input: &ScanInput,
    at: usize,
    quote: u8,
) -> ScanResult<(ValueSpan, usize)> {
    let start = resolver.resolved.len();
    let end = resolver.append_value(input.text, input.stops.bits(), at, quote, dtd);
    // Damage to the tag's shape is named first, as it is in a tag that is not known yet.
    let end = end.map_err(|damage| damage_of_start_tag(input.text, at).unwrap_or(damage))?;
    Ok((ValueSpan::resolved(start, resolver.resolved.len(), at), end))
}

/// Passes over the comment whose text starts at `at`, and gives its end.
pub fn skip_comment(text: &str, at: usize) -> ScanResult<usize> {
    match DASHES.find(&text.as_bytes()[at..]).map(|length| at + length) {
        Some(end) if text[end..].starts_with("-->") => Ok(end + "-->".len()),
        Some(end) => Err(Damage::syntax(end, "`--` is not allowed inside a comment")),
        None => Err(Damage::unclosed(at - "<!--".len(), "the comment")),
    }
}
