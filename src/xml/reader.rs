//! Reads whole documents, a block at a time: what stands around the root, and how they end.

use std::{mem, sync::Arc};

use super::{
    LineIndex,
    automaton::Automaton,
    blocks::{self, Block, Blocks},
    damage::{CUT_SHORT, Damage, MAX_VALUE, Scan, skip_blanks, too_long},
    dtd::{self, Dtd},
    junction::{Ancestor, Junction},
    listener::ChunkListener,
    prolog,
    scanner::{Input, Scanner, comment},
    stops::Stops,
    tree::{TOP, Tree},
};
use crate::{Error, Progress, Result, error::Place, files::Source, parallel::Flow};

/// How many bytes are read at a time: few enough to stay in the processor's cache.
pub const BLOCK: usize = 512 << 10;
/// After this many bytes with no room to learn, what was learnt is forgotten.
const PATIENCE: usize = 64 << 20;

/// How far a document has come, outside its root element.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Phase {
    Start,
    Declared,
    HasDtd,
    HasRoot,
    Ended,
}

/// Reads documents one after another with one gatherer, on this thread.
pub struct Reader<G: ChunkListener> {
    scanner: Scanner<G>,
    places: LineIndex,
    /// Kept for its memory.
    stops: Stops,
    pub(super) block_size: usize,
    source: Option<Source>,
    phase: Phase,
    standalone: bool,
    /// What waits for more input, where it starts, and how long it was when last tried.
    rest: (Vec<u8>, Place, usize),
    /// The latest DTD, by its declaration and its document's folder. Many files share one.
    doctype: Option<(String, String, Arc<Dtd>)>,
    no_dtd: Arc<Dtd>,
    read_while_full: usize,
}

impl<G: ChunkListener> Reader<G> {
    pub fn new(gatherer: G, lenient: bool) -> Reader<G> {
        let scanner = Scanner::new(gatherer, lenient);
        Reader {
            no_dtd: Arc::clone(&scanner.dtd),
            scanner,
            places: LineIndex::default(),
            stops: Stops::default(),
            block_size: BLOCK,
            source: None,
            phase: Phase::Ended,
            standalone: false,
            rest: (Vec::new(), Place::START, 0),
            doctype: None,
            read_while_full: 0,
        }
    }

    pub fn listener(&mut self) -> &mut G {
        &mut self.scanner.listener
    }

    /// Reads a file, and gives a part now and then. What is left comes with [`Reader::take`].
    pub fn read(
        &mut self,
        document: usize,
        source: &Source,
        encoding: &str,
        progress: &Progress,
        give: &mut dyn FnMut(G::Chunk) -> Flow,
    ) -> Flow {
        self.begin(document, Some(source));
        let mut blocks = Blocks::open(source, encoding, self.block_size, progress);
        while let Some((block, _)) = blocks.next(|_| None).filter(|_| !self.has_ended()) {
            self.feed(block);
            if !self.has_ended() || self.places.held() >= self.block_size {
                give(self.take())?;
            }
        }
        Flow::Continue(())
    }

    /// Reads a document that is text already, such as a cell. Gives the offset at which it starts.
    pub fn read_text(&mut self, document: usize, text: &str) -> u64 {
        self.begin(document, None);
        let unmarked = text.trim_start_matches('\u{FEFF}');
        for _ in unmarked.len()..text.len() {
            self.places.separate();
        }
        let start = self.places.end() - (text.len() - unmarked.len()) as u64;
        self.feed(Block { bytes: Arc::new(unmarked.into()), start: Place::START, end: Some(Ok(())) });
        start
    }

    /// What the gatherer has gathered since the last part.
    pub fn take(&mut self) -> G::Chunk {
        let part = self.scanner.listener.take(&mut self.places);
        self.places.forget();
        part
    }

    pub(super) fn has_ended(&self) -> bool {
        self.phase == Phase::Ended
    }

    /// Whether documents have been read since the last part.
    pub(super) fn has_part(&self) -> bool {
        self.places.held() > 0
    }

    pub(super) fn begin(&mut self, document: usize, source: Option<&Source>) {
        self.reset(source, source.and_then(|source| source.size).unwrap_or(0));
        self.scanner.listener.begin(document, &[]);
    }

    fn reset(&mut self, source: Option<&Source>, size: u64) {
        self.scanner.tree.close_all();
        self.scanner.element = TOP;
        self.scanner.resolver.begin_document(size);
        (self.source, self.phase, self.standalone) = (source.cloned(), Phase::Start, false);
        self.rest.0.clear();
    }

    /// Scans the document's next block. Unless that ends the document, a part must be taken next.
    pub(super) fn feed(&mut self, Block { mut bytes, mut start, mut end }: Block) {
        let resolver = &mut self.scanner.resolver;
        resolver.begin_block(bytes.len());
        if let (rest, place, tried) = &mut self.rest
            && !rest.is_empty()
        {
            rest.extend_from_slice(&bytes);
            // Trying again only once it has doubled keeps a long section linear.
            if end.is_none() && rest.len() < (2 * *tried).min(MAX_VALUE) {
                return self.places.add(Arc::default(), 0, *place);
            }
            (bytes, start) = (Arc::new(mem::take(rest)), *place);
        }

        let (level, mut stops) = (resolver.level, mem::take(&mut self.stops));
        let mut is_suspect = stops.index(level, &bytes);
        if is_suspect && resolver.lenient {
            let (repaired, count) = blocks::repair(&bytes);
            resolver.repairs += count;
            is_suspect = stops.index(level, &repaired);
            bytes = Arc::new(repaired);
        }
        let (mut text, mut damage) = blocks::check(&bytes, is_suspect);
        if damage.is_some() && self.phase == Phase::Start && !matches!(bytes.trim_ascii_start(), [b'<' | 0xEF, ..]) {
            (text, damage) = ("", Some(not_xml(0)));
        }
        if let Some(Err(error)) = end.take_if(|end| end.is_err()) {
            damage.get_or_insert(Damage::new(text.len(), error));
        }
        if damage.is_some() {
            text = &text[..text.rfind('<').unwrap_or(0)];
            stops.index(level, text.as_bytes());
        }
        let is_last = end.is_some() && damage.is_none();
        let mut scanned = text.len();
        match self.scan(&Input::block(text, &stops, self.places.end())) {
            Ok(()) if is_last => damage = self.check_end(text.len()).err(),
            Ok(()) => {}
            Err(wrong) if is_last || !wrong.cut_short => damage = Some(wrong),
            Err(_) if damage.is_some() => {}
            Err(wrong) if text.len() - wrong.offset > MAX_VALUE => damage = Some(Damage::new(wrong.offset, too_long())),
            Err(Damage { offset, .. }) => {
                self.rest = (bytes[offset..].to_vec(), start.after(&bytes[..offset]), bytes.len() - offset);
                scanned = offset;
            }
        }
        self.stops = stops;
        self.places.add(Arc::clone(&bytes), scanned, start);
        let damage =
            damage.or_else(|| self.scanner.listener.check(&self.places).err().map(|error| Damage::new(0, error)));
        let error = damage.map(|damage| self.place(damage, start, &bytes));
        if is_last || error.is_some() {
            self.end(error.map_or(Ok(self.scanner.resolver.repairs), Err));
        }
        self.forget_if_stale(scanned);
    }

    fn place(&self, Damage { offset, mut error, .. }: Damage, start: Place, bytes: &[u8]) -> Error {
        if error.place.is_none() && error.file.is_none() && (!bytes.is_empty() || start != Place::START) {
            error = error.at(start.after(&bytes[..offset]));
        }
        self.source.iter().fold(error, |error, source| error.in_file(&source.name))
    }

    fn end(&mut self, outcome: Result<u64>) {
        self.phase = Phase::Ended;
        self.scanner.listener.end(outcome, &mut self.places);
        self.places.separate();
    }

    fn check_end(&self, end: usize) -> Scan<()> {
        let error = if self.scanner.element != TOP {
            let name = self.scanner.tree.name(self.scanner.element);
            Error::new(format!("the document ends inside <{name}>")).remedy(CUT_SHORT)
        } else if self.phase < Phase::HasRoot {
            Error::new("the document is empty: it has no root element").remedy("Export it again, or leave it out.")
        } else {
            return Ok(());
        };
        Err(Damage::new(end, error))
    }

    /// `document ::= XMLDecl? Misc* (doctypedecl Misc*)? element Misc*`
    fn scan(&mut self, input: &Input) -> Scan<()> {
        let (text, mut at) = (input.text, 0);
        loop {
            if self.scanner.element != TOP {
                at = self.scanner.scan(input, at)?;
            }
            at = skip_blanks(text, at);
            let rest = &text[at..];
            at = match rest.as_bytes() {
                [] => return Ok(()),
                [0xEF, 0xBB, 0xBF, ..] => {
                    self.repair(at, "a stray byte order mark stands here", "drop it").map(|()| at + 3)?
                }
                [b'<', b'!', b'-', b'-', ..] => self.misc(comment(text, at + 4)?),
                bytes if prolog::is_declaration(bytes) && matches!(self.phase, Phase::Start | Phase::HasRoot) => {
                    self.next_document(at)?;
                    let declaration = prolog::declaration(text, at)?;
                    (self.phase, self.standalone) = (Phase::Declared, declaration.standalone);
                    declaration.end
                }
                [b'<', b'?', ..] => self.misc(prolog::instruction(text, at)?),
                _ if rest.starts_with("<!DOCTYPE") && self.phase != Phase::HasDtd => {
                    self.next_document(at)?;
                    self.doctype(text, at)?
                }
                [b'<', b'!' | b'/', ..] => {
                    return Err(Damage::syntax(at, "this markup cannot stand outside the root element"));
                }
                [b'<', ..] => {
                    self.next_document(at)?;
                    if self.phase != Phase::HasDtd {
                        self.use_dtd(Arc::clone(&self.no_dtd));
                    }
                    self.phase = Phase::HasRoot;
                    self.scanner.scan(input, at)?
                }
                _ if self.phase == Phase::HasRoot => {
                    return Err(Damage::syntax(at, "text stands after the root element"));
                }
                _ => return Err(not_xml(at)),
            };
        }
    }

    /// After a comment or an instruction, it is too late for the declaration.
    fn misc(&mut self, end: usize) -> usize {
        if self.phase == Phase::Start {
            self.phase = Phase::Declared;
        }
        end
    }

    fn repair(&mut self, at: usize, problem: &str, repair: &str) -> Scan<()> {
        self.scanner.resolver.repairs += 1;
        if self.scanner.resolver.lenient { Ok(()) } else { Err(Damage::repairable(at, problem, repair)) }
    }

    /// Something that starts a document stands at `at`.
    fn next_document(&mut self, at: usize) -> Scan<()> {
        if self.phase == Phase::HasRoot {
            self.repair(at, "a second document starts here", "read several documents in one file")?;
            (self.phase, self.standalone) = (Phase::Start, false);
        }
        Ok(())
    }

    fn doctype(&mut self, text: &str, at: usize) -> Scan<usize> {
        let name = self.source.as_ref().map_or("", |source| &source.name);
        let folder = &name[..name.rfind(['/', '\\']).unwrap_or(0)];
        let is_same =
            |(known, home, _): &&(String, String, _)| home == folder && text[at..].starts_with(known.as_str());
        let (dtd, end) = match self.doctype.as_ref().filter(|_| !self.standalone).filter(is_same) {
            Some((known, _, dtd)) => (Arc::clone(dtd), at + known.len()),
            None => {
                let (dtd, end) =
                    dtd::parse(text, at, self.source.as_ref(), self.standalone, &mut self.scanner.resolver)?;
                let dtd = Arc::new(dtd);
                self.doctype = (!self.standalone).then(|| (text[at..end].into(), folder.into(), Arc::clone(&dtd)));
                (dtd, end)
            }
        };
        self.use_dtd(dtd);
        self.phase = Phase::HasDtd;
        Ok(end)
    }

    /// What was learnt under one DTD need not hold under another.
    fn use_dtd(&mut self, dtd: Arc<Dtd>) {
        if !Arc::ptr_eq(&dtd, &self.scanner.dtd) {
            (self.scanner.dtd, self.scanner.automaton) = (dtd, Automaton::new());
        }
    }

    /// Makes room now and then, in case markup that never repeated gives way to markup that does.
    fn forget_if_stale(&mut self, read: usize) {
        let scanner = &mut self.scanner;
        self.read_while_full += if scanner.tree.is_full() || scanner.automaton.is_full() { read } else { 0 };
        if self.read_while_full > PATIENCE {
            let old = mem::replace(&mut scanner.tree, Tree::new());
            let open = if self.phase == Phase::Ended { Vec::new() } else { old.ancestry(scanner.element) };
            scanner.element = open.into_iter().fold(TOP, |parent, id| {
                scanner.tree.open(parent, old.name(id), &old.declarations(id).collect::<Vec<_>>(), old.get(id).context)
            });
            (scanner.automaton, self.read_while_full) = (Automaton::new(), 0);
        }
    }

    /// A place like one in `block`, which was just read, at which another reader could go on.
    pub(super) fn junction(&self, block: &[u8]) -> Option<Junction> {
        if self.has_ended() {
            return None;
        }
        let Scanner { tree, listener, element, dtd, .. } = &self.scanner;
        let open = tree.ancestry(*element);
        let is_open = |id| open.get((tree.get(id).depth as usize).wrapping_sub(1)) == Some(&id);
        let mut candidates: Vec<_> = tree.kept().take(2000).filter(|&id| is_open(tree.get(id).parent)).collect();
        candidates.retain(|&id| listener.may_cut_before(tree.get(id).context));
        candidates.sort_by_key(|&id| tree.get(id).depth);
        let mut junctions = candidates
            .into_iter()
            .take(16)
            .map(|id| Junction::new(Ancestor::all(tree, tree.get(id).parent), tree.name(id), Arc::clone(dtd)));
        junctions.find(|junction| junction.last_in(block).is_some())
    }

    /// Whether reading has come to a stop between two elements, inside those that `junction` names.
    pub(super) fn is_at(&self, junction: &Junction) -> bool {
        self.phase == Phase::HasRoot
            && self.rest.0.is_empty()
            && Arc::ptr_eq(&self.scanner.dtd, &junction.dtd)
            && Ancestor::all(&self.scanner.tree, self.scanner.element) == junction.ancestors
    }

    /// Takes up a document at `junction`.
    pub(super) fn resume(&mut self, document: usize, source: &Source, junction: &Junction) -> Result<()> {
        self.reset(Some(source), 0);
        self.use_dtd(Arc::clone(&junction.dtd));
        let (scanner, mut open) = (&mut self.scanner, Vec::new());
        for Ancestor { name, declarations } in &junction.ancestors {
            let declarations: Vec<_> =
                declarations.iter().map(|(prefix, uri)| (prefix.as_str(), uri.as_str())).collect();
            scanner.element = scanner.open(scanner.element, name, &[], &declarations)?;
            open.push(scanner.tree.get(scanner.element).context);
        }
        self.phase = Phase::HasRoot;
        scanner.listener.begin(document, &open);
        Ok(())
    }

    /// The repairs that this reader has made in the document.
    pub(super) fn repairs(&mut self) -> &mut u64 {
        &mut self.scanner.resolver.repairs
    }
}

fn not_xml(at: usize) -> Damage {
    let remedy = "Check that it is the right file. A compressed one needs a name that ends in .gz, .bz2, .zst or .zip.";
    Damage::new(at, Error::new("this is not XML: something else stands before the first element").remedy(remedy))
}
