//! The hot loop: compare with a known run, act, find the value's end, and again.
//!
//! Whatever is not known goes to the parser in `tags`, which does the same work slowly and leaves
//! new edges behind. So XML's rules are written once, and a run was checked when it was learnt.

use std::sync::{Arc, LazyLock};

use fearless_simd::{Simd, dispatch};
use memchr::memmem::Finder;

use super::{
    automaton::{Act, Automaton, Next, State, Then, UNKNOWN},
    damage::{Damage, Scan},
    dtd::Dtd,
    listener::{CurrentTag, Listener, Span, TextPiece},
    references::{Resolver, Stop, push_lines},
    stops::Stops,
    tags::misshapen,
    tree::{Id, TOP, Tree},
};

/// The text being scanned: a block of the document, or an entity's replacement text.
pub struct Input<'a> {
    pub text: &'a str,
    pub stops: &'a Stops,
    /// What turns an offset in a block into one that `LineIndex` knows, or where the entity's reference stands.
    pub base: u64,
    /// Masks the offsets in an entity, which all count as its reference.
    mask: u64,
    /// For an entity: the element that its reference stands in.
    pub home: Option<Id>,
}

impl<'a> Input<'a> {
    pub fn block(text: &'a str, stops: &'a Stops, base: u64) -> Input<'a> {
        Input { text, stops, base, mask: u64::MAX, home: None }
    }

    #[inline(always)]
    pub fn locate(&self, offset: usize) -> u64 {
        self.base + (offset as u64 & self.mask)
    }
}

/// Scans what is inside the root element.
pub struct Scanner<L: Listener> {
    pub listener: L,
    pub tree: Tree,
    pub automaton: Automaton<L::TagAction, L::TextAction>,
    pub resolver: Resolver,
    pub dtd: Arc<Dtd>,
    /// The innermost open element, whenever `scan` is not running.
    pub element: Id,
    /// The values of the latest start tag's attributes.
    pub values: Vec<Span>,
    /// The actions of the run being learnt, and those of its latest tag.
    pub acts: Vec<Act<L::TagAction>>,
    pub planned: Vec<L::TagAction>,
}

static CDATA_END: LazyLock<Finder> = LazyLock::new(|| Finder::new("]]>"));
static DASHES: LazyLock<Finder> = LazyLock::new(|| Finder::new("--"));

impl<L: Listener> Scanner<L> {
    pub fn new(listener: L, lenient: bool) -> Self {
        Scanner {
            listener,
            tree: Tree::new(),
            automaton: Automaton::new(),
            resolver: Resolver::new(lenient),
            dtd: Arc::default(),
            element: TOP,
            values: Vec::new(),
            acts: Vec::new(),
            planned: Vec::new(),
        }
    }

    /// Scans from `at` to the end of the input or of the root element, and gives that offset.
    pub fn scan(&mut self, input: &Input, mut at: usize) -> Scan<usize> {
        let mut next = self.text_in(self.element, input);
        loop {
            let missed;
            (at, next, missed) = dispatch!(self.resolver.level, simd => self.replay(simd, input, at, next))?;
            self.element = next.element;
            match next.then {
                Then::Outside => return Ok(at),
                Then::Text(_) if at == input.text.len() => return Ok(at),
                Then::Text(reading) if !missed => at = self.resolve_text(input, at, next.element, reading)?,
                Then::Text(_) | Then::Value { .. } => (at, next) = self.parse(input, at, next)?,
                Then::Cdata(reading) => (at, next.then) = (self.cdata(input, at, reading)?, Then::Text(reading)),
                Then::Comment(reading) => (at, next.then) = (comment(input.text, at)?, Then::Text(reading)),
            }
        }
    }

    /// Follows known runs and reads the plain values between them. Gives where it has stopped, what was
    /// to come there, and whether it has read that and then missed a run.
    #[inline(always)]
    fn replay<S: Simd>(
        &mut self,
        simd: S,
        input: &Input,
        mut at: usize,
        first: Next<L::TextAction>,
    ) -> Scan<(usize, Next<L::TextAction>, bool)> {
        let Scanner { listener, tree, automaton, resolver, dtd, values, .. } = self;
        let (bytes, stops, mut next) = (input.text.as_bytes(), input.stops.view(), &first);
        loop {
            if let Then::Text(reading) = next.then {
                let stop = stops.in_text(at);
                if bytes.get(stop).is_some_and(|&byte| byte != b'<') {
                    return Ok((at, *next, false));
                } else if let Some(reading) = reading.filter(|_| stop > at) {
                    listener.on_text(reading, TextPiece { source: input.text, range: at..stop, at: input.locate(at) });
                }
                at = stop;
            } else if let Then::Value { quote, index } = next.then {
                if index == 0 {
                    resolver.resolved.clear();
                }
                let stop = stops.in_value(at);
                (values[index as usize], at) = if bytes.get(stop) == Some(&quote) {
                    (Span::plain(at, stop), stop)
                } else {
                    resolve_value(resolver, dtd, input, at, quote)?
                };
            } else {
                return Ok((at, *next, false));
            }
            let Ok(edge) = automaton.follow(simd, next.state, bytes, at) else { return Ok((at, *next, true)) };
            for &Act { action, end, element } in &edge.acts {
                listener.on_tag(
                    action,
                    &CurrentTag { input, end: at + end as usize, element, values, resolver, tree, dtd },
                );
            }
            at += edge.length as usize;
            next = &edge.next;
        }
    }

    /// What comes next where text may stand in `element`.
    pub fn text_in(&mut self, element: Id, input: &Input) -> Next<L::TextAction> {
        let reading = if element == TOP { None } else { self.listener.plan_text(self.tree.get(element).context) };
        Next { state: self.state_in(element, input), element, then: Then::Text(reading) }
    }

    /// An entity must close what it opens and no more, which a remembered run would not notice.
    pub fn state_in(&mut self, element: Id, input: &Input) -> State {
        if input.home.is_none() && self.tree.is_kept(element) { self.automaton.inside(element) } else { UNKNOWN }
    }

    /// Reads text that holds references or carriage returns, and gives its end.
    #[inline(never)]
    fn resolve_text(
        &mut self,
        input: &Input,
        mut at: usize,
        element: Id,
        reading: Option<L::TextAction>,
    ) -> Scan<usize> {
        loop {
            self.resolver.resolved.clear();
            let (stop, end) = self.resolver.text(input.text, input.stops.view(), at, &self.dtd)?;
            let source = self.resolver.resolved.as_str();
            if let Some(reading) = reading.filter(|_| !source.is_empty()) {
                self.listener.on_text(reading, TextPiece { source, range: 0..source.len(), at: input.locate(at) });
            }
            let Stop::Entity(name, replacement, after) = stop else { return Ok(end) };
            let (name, replacement) = (name.to_owned(), replacement.to_owned());
            self.resolver.enter(&name, end)?;
            self.element = element;
            let stops = Stops::new(self.resolver.level, &replacement);
            let entity =
                Input { text: &replacement, stops: &stops, base: input.locate(end), mask: 0, home: Some(element) };
            self.scan(&entity, 0).map_err(|damage| Damage::new(end, damage.error))?;
            if self.element != element {
                return Err(Damage::syntax(end, format!("the entity &{name}; leaves an element open")));
            }
            self.resolver.leave();
            at = after;
        }
    }

    /// Reads the CDATA section whose text starts at `at`, and gives its end.
    #[inline(never)]
    fn cdata(&mut self, input: &Input, at: usize, reading: Option<L::TextAction>) -> Scan<usize> {
        let length = CDATA_END.find(&input.text.as_bytes()[at..]);
        let end = at + length.ok_or_else(|| Damage::unclosed(at - "<![CDATA[".len(), "the CDATA section"))?;
        if let Some(reading) = reading.filter(|_| end > at) {
            let mut piece = TextPiece { source: input.text, range: at..end, at: input.locate(at) };
            if input.home.is_none() && memchr::memchr(b'\r', piece.text().as_bytes()).is_some() {
                self.resolver.resolved.clear();
                push_lines(&mut self.resolver.resolved, piece.text());
                (piece.source, piece.range) = (&self.resolver.resolved, 0..self.resolver.resolved.len());
            }
            self.listener.on_text(reading, piece);
        }
        Ok(end + "]]>".len())
    }
}

/// Reads an attribute's value that may hold references or line ends, and gives its end.
#[inline(never)]
pub fn resolve_value(resolver: &mut Resolver, dtd: &Dtd, input: &Input, at: usize, quote: u8) -> Scan<(Span, usize)> {
    let start = resolver.resolved.len();
    // A fault in the tag's shape comes first, as it does in a tag that is not known yet.
    let end = resolver.value(input.text, input.stops.view(), at, quote, dtd);
    let end = end.map_err(|damage| misshapen(input.text, at).unwrap_or(damage))?;
    Ok((Span::resolved(start, resolver.resolved.len(), at), end))
}

/// Passes over the comment whose text starts at `at`, and gives its end.
pub fn comment(text: &str, at: usize) -> Scan<usize> {
    match DASHES.find(&text.as_bytes()[at..]).map(|length| at + length) {
        Some(end) if text[end..].starts_with("-->") => Ok(end + "-->".len()),
        Some(end) => Err(Damage::syntax(end, "`--` is not allowed inside a comment")),
        None => Err(Damage::unclosed(at - "<!--".len(), "the comment")),
    }
}
