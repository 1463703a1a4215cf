//! Reads whole documents, a block at a time: what stands outside the root, and how they end.
//!
//! [`Reader::feed`] lists the steps that each block goes through. What is inside the root is left to the scanner.

use std::{mem, sync::Arc};

use super::{
    LineIndex,
    automaton::Automaton,
    blocks::{self, Block, BlockReader},
    damage::{CUT_SHORT_REMEDY, Damage, MAX_VALUE, ScanResult, skip_blanks, too_long},
    dtd::{self, Dtd},
    leniency::Leniency,
    listener::ChunkListener,
    prolog,
    scanner::{ScanInput, Scanner, skip_comment},
    split_point::{OpenAncestor, SplitPoint},
    stops::Stops,
    tree::{ABOVE_ROOT, ElementId, ElementTree},
};
use crate::{
    Error, Progress, Result,
    error::{Place, Repair},
    files::Source,
    parallel::Flow,
};

/// How many bytes are read at a time: few enough to stay in the processor's cache.
pub const BLOCK: usize = 512 << 10;
/// After this many bytes with no room to learn, what was learnt is forgotten.
const MAX_BYTES_WHILE_FULL: usize = 64 << 20;
/// How many of the tree's elements, the oldest first, are considered for a split point.
const MAX_SPLIT_CANDIDATES: usize = 2000;
/// How many of those are searched for, since each search may read the whole block.
const MAX_SPLIT_SEARCHES: usize = 16;

/// How far a document has come, outside its root element.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum DocumentPhase {
    /// Nothing but white space has been read.
    Start,
    /// The XML declaration has been read, or it is too late for one.
    PastDeclaration,
    HasDtd,
    /// The root element has started, and may have ended.
    HasRoot,
    /// The listener has been told how the document ends.
    Ended,
}

/// A comment, a CDATA section, an instruction or a DTD that a block ends in the middle of.
///
/// Blocks are cut before a `<`, which only these can hold: `<!-- a ` may end one, and `<b> -->` start the next.
struct UnfinishedMarkup {
    /// All of it that has been read.
    bytes: Vec<u8>,
    start: Place,
    /// How long it was when it was last scanned.
    scanned_length: usize,
}

/// The latest DTD, which is kept because many files share one.
struct CachedDtd {
    /// The whole `<!DOCTYPE …>`.
    doctype: String,
    /// The folder of its document, since a `.dtd` file is looked for there.
    folder: String,
    dtd: Arc<Dtd>,
}

/// How the scan of a block has ended.
enum BlockOutcome {
    /// All of it was scanned, and the document goes on.
    Continues,
    /// It ends in [`UnfinishedMarkup`] that starts at this offset.
    UnfinishedFrom(usize),
    DocumentEnds,
    Damaged(Damage),
}

/// Reads documents one after another with one listener, on this thread.
pub struct Reader<L: ChunkListener> {
    scanner: Scanner<L>,
    lines: LineIndex,
    /// Kept for its memory.
    stops: Stops,
    pub(super) block_size: usize,
    source: Option<Source>,
    phase: DocumentPhase,
    /// Whether the XML declaration says `standalone="yes"`.
    standalone: bool,
    unfinished: Option<UnfinishedMarkup>,
    cached_dtd: Option<CachedDtd>,
    /// All documents without a DTD share this one, so that what was learnt in one serves the next.
    empty_dtd: Arc<Dtd>,
    /// How many bytes have been scanned while the tree or the automaton was full.
    bytes_while_full: usize,
}

impl<L: ChunkListener> Reader<L> {
    pub fn new(listener: L, leniency: Leniency) -> Reader<L> {
        let scanner = Scanner::new(listener, leniency);
        Reader {
            empty_dtd: Arc::clone(&scanner.dtd),
            scanner,
            lines: LineIndex::default(),
            stops: Stops::default(),
            block_size: BLOCK,
            source: None,
            phase: DocumentPhase::Ended,
            standalone: false,
            unfinished: None,
            cached_dtd: None,
            bytes_while_full: 0,
        }
    }

    pub fn listener(&mut self) -> &mut L {
        &mut self.scanner.listener
    }

    /// Reads a file, and gives a chunk for about each block. What is left comes with [`Reader::take`].
    pub fn read(
        &mut self,
        document: usize,
        source: &Source,
        encoding: &str,
        progress: &Progress,
        give: &mut dyn FnMut(L::Chunk) -> Flow,
    ) -> Flow {
        self.begin(document, Some(source));
        for block in BlockReader::open(source, encoding, self.block_size, progress) {
            // Damage ends a document before its last block.
            if self.has_ended() {
                break;
            }
            self.feed(block);
            // Small documents share a chunk, until together they are as long as a block.
            if !self.has_ended() || self.lines.held_bytes() >= self.block_size {
                give(self.take())?;
            }
        }
        Flow::Continue(())
    }

    /// Reads a document that is text already, such as a cell. Gives the offset at which it starts.
    pub fn read_text(&mut self, document: usize, text: &str) -> u64 {
        self.begin(document, None);
        let start = self.lines.end();
        // Byte order marks are not scanned, but they count, so that an offset less `start` is one in `text`.
        let unmarked = text.trim_start_matches('\u{FEFF}');
        self.lines.skip((text.len() - unmarked.len()) as u64);
        self.feed(Block { bytes: Arc::new(unmarked.into()), start: Place::START, end: Some(Ok(())) });
        start
    }

    /// What the listener has collected since the last chunk.
    pub fn take(&mut self) -> L::Chunk {
        let chunk = self.scanner.listener.take(&mut self.lines);
        self.lines.forget();
        chunk
    }

    pub(super) fn has_ended(&self) -> bool {
        self.phase == DocumentPhase::Ended
    }

    /// Whether documents have been read since the last chunk.
    pub(super) fn has_chunk(&self) -> bool {
        self.lines.held_bytes() > 0
    }

    pub(super) fn begin(&mut self, document: usize, source: Option<&Source>) {
        self.reset(source, source.and_then(|source| source.size).unwrap_or(0));
        self.scanner.listener.begin(document, &[]);
    }

    fn reset(&mut self, source: Option<&Source>, file_size: u64) {
        self.scanner.tree.close_all();
        self.scanner.element = ABOVE_ROOT;
        self.scanner.resolver.begin_document(file_size);
        self.source = source.cloned();
        self.phase = DocumentPhase::Start;
        self.standalone = false;
        self.unfinished = None;
    }

    /// Scans the document's next block. Unless that ends the document, a chunk must be taken next.
    pub(super) fn feed(&mut self, block: Block) {
        self.scanner.resolver.begin_block(block.bytes.len());
        let Some(Block { mut bytes, start, end }) = self.join_unfinished(block) else { return };

        let mut stops = mem::take(&mut self.stops);
        let may_have_forbidden = self.index_and_repair(&mut bytes, &mut stops);
        let is_last = end.is_some();
        let (text, damage_after) = self.usable_text(&bytes, may_have_forbidden, end.and_then(Result::err));
        let outcome = match damage_after {
            None => self.scan_block(text, &stops, is_last),
            Some(damage) => BlockOutcome::Damaged(self.first_damage(text, &mut stops, damage)),
        };
        self.stops = stops;

        let mut scanned = text.len();
        if let BlockOutcome::UnfinishedFrom(offset) = outcome {
            scanned = offset;
            self.keep_unfinished(&bytes[offset..], start.after(&bytes[..offset]));
        }
        self.lines.add(Arc::clone(&bytes), scanned, start);
        self.end_if_over(outcome, start, &bytes);
        self.forget_if_stale(scanned);
    }

    /// Puts the markup that the last block left unfinished before `block`. Gives nothing if scanning must wait.
    fn join_unfinished(&mut self, block: Block) -> Option<Block> {
        let Some(mut unfinished) = self.unfinished.take() else { return Some(block) };
        unfinished.bytes.extend_from_slice(&block.bytes);
        // Each try scans it from its start. Trying only once it has doubled keeps a long section linear.
        let length_for_next_try = (2 * unfinished.scanned_length).min(MAX_VALUE);
        if block.end.is_none() && unfinished.bytes.len() < length_for_next_try {
            // The listener is still asked for a chunk, and may then ask for the place that scanning has come to.
            self.lines.add(Arc::default(), 0, unfinished.start);
            self.unfinished = Some(unfinished);
            return None;
        }
        Some(Block { bytes: Arc::new(unfinished.bytes), start: unfinished.start, end: block.end })
    }

    fn keep_unfinished(&mut self, bytes: &[u8], start: Place) {
        self.unfinished = Some(UnfinishedMarkup { bytes: bytes.to_vec(), start, scanned_length: bytes.len() });
    }

    /// Finds the stops of `bytes`, from which `lenient` first drops the characters that XML forbids.
    /// Tells whether they may still hold one.
    fn index_and_repair(&mut self, bytes: &mut Arc<Vec<u8>>, stops: &mut Stops) -> bool {
        let resolver = &mut self.scanner.resolver;
        let may_have_forbidden = stops.index(resolver.level, bytes);
        if !may_have_forbidden || !resolver.leniency.is_full {
            return may_have_forbidden;
        }
        let (repaired, count) = blocks::drop_forbidden(bytes);
        resolver.repairs += count;
        *bytes = Arc::new(repaired);
        stops.index(resolver.level, bytes)
    }

    /// The start of `bytes` that can be scanned and, if a bad byte or a failure to read cuts it short, that damage.
    fn usable_text<'a>(
        &self,
        bytes: &'a [u8],
        may_have_forbidden: bool,
        read_error: Option<Error>,
    ) -> (&'a str, Option<Damage>) {
        let (text, bad_byte) = blocks::valid_text(bytes, may_have_forbidden);
        let damage = match (bad_byte, read_error) {
            (None, None) => return (text, None),
            // To say of a zip file that its third byte is not allowed in XML would not help.
            (Some(_), _) if self.phase == DocumentPhase::Start && !starts_like_xml(bytes) => {
                return ("", Some(not_xml(0)));
            }
            (Some(damage), _) => damage,
            (None, Some(error)) => Damage::new(text.len(), error),
        };
        // Like any block, the text ends before a `<`, so that it does not end inside a tag.
        (&text[..text.rfind('<').unwrap_or(0)], Some(damage))
    }

    /// Scans a block whose bytes are all valid.
    fn scan_block(&mut self, text: &str, stops: &Stops, is_last: bool) -> BlockOutcome {
        match self.scan(&ScanInput::block(text, stops, self.lines.end()), is_last) {
            Ok(()) if is_last => match self.check_end(text.len()) {
                Ok(()) => BlockOutcome::DocumentEnds,
                Err(damage) => BlockOutcome::Damaged(damage),
            },
            Ok(()) => BlockOutcome::Continues,
            Err(damage) if is_last || !damage.cut_short => BlockOutcome::Damaged(damage),
            Err(Damage { offset, .. }) if text.len() - offset > MAX_VALUE => {
                BlockOutcome::Damaged(Damage::new(offset, too_long()))
            }
            Err(Damage { offset, .. }) => BlockOutcome::UnfinishedFrom(offset),
        }
    }

    /// Scans the `text` that stands before `damage`. Its rows count, and it may have damage that comes earlier.
    fn first_damage(&mut self, text: &str, stops: &mut Stops, damage: Damage) -> Damage {
        stops.index(self.scanner.resolver.level, text.as_bytes());
        match self.scan(&ScanInput::block(text, stops, self.lines.end()), false) {
            Err(earlier) if !earlier.cut_short => earlier,
            _ => damage,
        }
    }

    /// Ends the document if the block with these `bytes` was its last or is damaged, or if the listener refuses it.
    fn end_if_over(&mut self, outcome: BlockOutcome, start: Place, bytes: &[u8]) {
        let is_last = matches!(outcome, BlockOutcome::DocumentEnds);
        let verdict = match outcome {
            BlockOutcome::Damaged(damage) => Err(damage),
            _ => self.scanner.listener.check(&self.lines).map_err(|error| Damage::new(0, error)),
        };
        match verdict {
            Err(damage) => self.end(Err(self.locate(damage, start, bytes))),
            Ok(()) if is_last => self.end(Ok(self.repairs())),
            Ok(()) => {}
        }
    }

    /// The error of some damage in the block with these `bytes`, with its file and its place.
    fn locate(&self, damage: Damage, start: Place, bytes: &[u8]) -> Error {
        let mut error = damage.error;
        let is_located = error.place.is_some() || error.file.is_some();
        // A file that is empty or cannot be opened has no line to point at.
        let has_content = !bytes.is_empty() || start != Place::START;
        if !is_located && has_content {
            error = error.at(start.after(&bytes[..damage.offset]));
        }
        if let Some(source) = &self.source {
            error = error.in_file(&source.name);
        }
        error
    }

    fn end(&mut self, outcome: Result<u64>) {
        self.phase = DocumentPhase::Ended;
        self.scanner.listener.end(outcome, &mut self.lines);
        // The gap keeps the end of one document from being the start of the next.
        self.lines.skip(1);
    }

    /// Checks that the document may end here.
    fn check_end(&self, end: usize) -> ScanResult<()> {
        let error = if self.scanner.element != ABOVE_ROOT {
            let name = self.scanner.tree.name(self.scanner.element);
            Error::new(format!("the document ends inside <{name}>")).remedy(CUT_SHORT_REMEDY)
        } else if self.phase < DocumentPhase::HasRoot {
            Error::new("the document is empty: it has no root element").remedy("Export it again, or leave it out.")
        } else {
            return Ok(());
        };
        Err(Damage::new(end, error))
    }

    /// Reads what stands outside the root element, and has the scanner read the root.
    ///
    /// `document ::= XMLDecl? Misc* (doctypedecl Misc*)? element Misc*`
    fn scan(&mut self, input: &ScanInput, is_last: bool) -> ScanResult<()> {
        let text = input.text;
        let mut at = 0;
        loop {
            if self.scanner.element != ABOVE_ROOT {
                at = self.scanner.scan(input, at)?;
            }
            at = skip_blanks(text, at);
            let rest = &text[at..];
            at = match rest.as_bytes() {
                [] => return Ok(()),
                [0xEF, 0xBB, 0xBF, ..] => {
                    self.repair(Repair::ByteOrderMarks, at, "a stray byte order mark stands here")?;
                    at + '\u{FEFF}'.len_utf8()
                }
                [b'<', b'!', b'-', b'-', ..] => {
                    let end = skip_comment(text, at + "<!--".len())?;
                    self.rule_out_declaration();
                    self.scanner.pass_remark(input, at, end)
                }
                bytes
                    if prolog::is_declaration(bytes)
                        && matches!(self.phase, DocumentPhase::Start | DocumentPhase::HasRoot) =>
                {
                    self.restart_if_second_document(at)?;
                    let declaration = prolog::declaration(text, at)?;
                    self.phase = DocumentPhase::PastDeclaration;
                    self.standalone = declaration.standalone;
                    declaration.end
                }
                [b'<', b'?', ..] => {
                    let end = prolog::skip_instruction(text, at)?;
                    self.rule_out_declaration();
                    self.scanner.pass_remark(input, at, end)
                }
                _ if rest.starts_with("<!DOCTYPE") && self.phase != DocumentPhase::HasDtd => {
                    self.restart_if_second_document(at)?;
                    self.doctype(text, at).or_else(|damage| self.pass_broken_doctype(text, at, damage))?
                }
                [b'<', b'!' | b'/', ..] => {
                    return Err(Damage::syntax(at, "this markup cannot stand outside the root element"));
                }
                [b'<', ..] => {
                    self.restart_if_second_document(at)?;
                    if self.phase != DocumentPhase::HasDtd {
                        self.use_dtd(Arc::clone(&self.empty_dtd));
                    }
                    self.phase = DocumentPhase::HasRoot;
                    self.scanner.scan(input, at)?
                }
                _ if self.phase == DocumentPhase::HasRoot => {
                    return Err(Damage::syntax(at, "text stands after the root element"));
                }
                _ => {
                    let length = prolog::banner_length(rest, is_last).filter(|_| self.phase == DocumentPhase::Start);
                    let length = length.ok_or_else(|| not_xml(at))?;
                    self.repair(Repair::Banner, at, "this is not XML: text stands before the first element")?;
                    at + length
                }
            };
        }
    }

    /// After a comment or an instruction, it is too late for the declaration.
    fn rule_out_declaration(&mut self) {
        if self.phase == DocumentPhase::Start {
            self.phase = DocumentPhase::PastDeclaration;
        }
    }

    /// Counts a repair, or refuses the document if that is not allowed.
    fn repair(&mut self, repair: Repair, at: usize, problem: &str) -> ScanResult<()> {
        self.scanner.resolver.repairs += 1;
        if self.scanner.resolver.leniency.allows(repair) { Ok(()) } else { Err(Damage::needing(repair, at, problem)) }
    }

    /// Something that can start a document stands at `at`. After a root element, it starts a second one.
    fn restart_if_second_document(&mut self, at: usize) -> ScanResult<()> {
        if self.phase == DocumentPhase::HasRoot {
            self.repair(Repair::SeveralDocuments, at, "a second document starts here")?;
            self.phase = DocumentPhase::Start;
            self.standalone = false;
        }
        Ok(())
    }

    /// Reads the `<!DOCTYPE` at `at`, and gives its end.
    fn doctype(&mut self, text: &str, at: usize) -> ScanResult<usize> {
        let file = self.source.as_ref().map_or("", |source| &source.name);
        let folder = &file[..file.rfind(['/', '\\']).unwrap_or(0)];
        // The same text means another DTD in a standalone document, so that is neither looked up nor kept.
        let (dtd, end) = if let Some(cached) = &self.cached_dtd
            && !self.standalone
            && cached.folder == folder
            && text[at..].starts_with(&cached.doctype)
        {
            (Arc::clone(&cached.dtd), at + cached.doctype.len())
        } else {
            let (dtd, end) = dtd::parse(text, at, self.source.as_ref(), self.standalone, &mut self.scanner.resolver)?;
            let dtd = Arc::new(dtd);
            self.cached_dtd = if self.standalone {
                None
            } else {
                Some(CachedDtd { doctype: text[at..end].into(), folder: folder.into(), dtd: Arc::clone(&dtd) })
            };
            (dtd, end)
        };
        self.use_dtd(dtd);
        self.phase = DocumentPhase::HasDtd;
        Ok(end)
    }

    /// Passes over the `<!DOCTYPE` at `at`, which has this damage, if the document can do without it. Gives its end.
    ///
    /// An entity that it declares is an error where it is used.
    fn pass_broken_doctype(&mut self, text: &str, at: usize, damage: Damage) -> ScanResult<usize> {
        let is_in_other_file = damage.error.file.is_some();
        let is_allowed = self.scanner.resolver.leniency.allows(Repair::BrokenDtd);
        let Some(length) = prolog::doctype_length(&text[at..]) else {
            // Its end may be in the next block.
            return Err(if is_allowed && !is_in_other_file {
                Damage { offset: at, cut_short: true, ..damage }
            } else {
                damage
            });
        };
        if damage.cut_short || is_in_other_file || prolog::may_give_defaults(&text[at..at + length]) {
            return Err(damage);
        }
        self.repair(Repair::BrokenDtd, damage.offset, &damage.error.problem)?;
        self.use_dtd(Arc::clone(&self.empty_dtd));
        self.phase = DocumentPhase::HasDtd;
        Ok(at + length)
    }

    /// What was learnt under one DTD need not hold under another.
    fn use_dtd(&mut self, dtd: Arc<Dtd>) {
        if !Arc::ptr_eq(&dtd, &self.scanner.dtd) {
            self.scanner.dtd = dtd;
            self.scanner.automaton = Automaton::new();
        }
    }

    /// Makes room now and then, in case markup that never repeated gives way to markup that does.
    ///
    /// A header of 20,000 different elements fills the tree. Without this, the millions of like rows
    /// after it could never be learnt.
    fn forget_if_stale(&mut self, scanned: usize) {
        if self.scanner.tree.is_full() || self.scanner.automaton.is_full() {
            self.bytes_while_full += scanned;
        }
        if self.bytes_while_full <= MAX_BYTES_WHILE_FULL {
            return;
        }
        // The new tree starts with the elements that are open, which get new ids in it.
        let old_tree = mem::replace(&mut self.scanner.tree, ElementTree::new());
        let open = if self.has_ended() { Vec::new() } else { old_tree.ancestry(self.scanner.element) };
        let mut element = ABOVE_ROOT;
        for old in open {
            let declarations: Vec<_> = old_tree.declarations(old).collect();
            element = self.scanner.tree.open(element, old_tree.name(old), &declarations, old_tree.get(old).kind);
        }
        self.scanner.element = element;
        // The edges hold ids of the old tree.
        self.scanner.automaton = Automaton::new();
        self.bytes_while_full = 0;
    }

    /// A place like one in `block`, which was just read, at which another reader could go on.
    ///
    /// It is the start of the outermost element that is a child of an open one, that the listener
    /// allows, and that `block` seems to hold. In `<r><x>…</x><x><a>`, that is `x` and not `a`.
    pub(super) fn guess_split_point(&self, block: &[u8]) -> Option<SplitPoint> {
        if self.has_ended() {
            return None;
        }
        let Scanner { tree, listener, element, dtd, .. } = &self.scanner;
        let open = tree.ancestry(*element);
        let is_open = |id: ElementId| id != ABOVE_ROOT && open.get(tree.get(id).depth as usize - 1) == Some(&id);
        let is_candidate = |&id: &ElementId| is_open(tree.get(id).parent) && listener.may_cut_before(tree.get(id).kind);
        let mut candidates: Vec<_> = tree.remembered().take(MAX_SPLIT_CANDIDATES).filter(is_candidate).collect();
        candidates.sort_by_key(|&id| tree.get(id).depth);
        let nests = |id: ElementId| {
            let mut namesakes =
                tree.remembered().take(MAX_SPLIT_CANDIDATES).filter(|&it| it != id && tree.name(it) == tree.name(id));
            namesakes.any(|other| tree.ancestry(other).contains(&id))
        };
        candidates
            .into_iter()
            .take(MAX_SPLIT_SEARCHES)
            .map(|id| {
                SplitPoint::new(OpenAncestor::all(tree, tree.get(id).parent), tree.name(id), nests(id), Arc::clone(dtd))
            })
            .find(|split_point| split_point.last_in(block).is_some())
    }

    /// Whether reading has come to a stop between two elements, inside those that `split_point` names.
    pub(super) fn is_at(&self, split_point: &SplitPoint) -> bool {
        self.phase == DocumentPhase::HasRoot
            && self.unfinished.is_none()
            && Arc::ptr_eq(&self.scanner.dtd, &split_point.dtd)
            && OpenAncestor::all(&self.scanner.tree, self.scanner.element) == split_point.ancestors
    }

    /// Takes up a document at `split_point`.
    pub(super) fn resume(&mut self, document: usize, source: &Source, split_point: &SplitPoint) -> Result<()> {
        self.reset(Some(source), 0);
        self.use_dtd(Arc::clone(&split_point.dtd));
        let scanner = &mut self.scanner;
        let mut open = Vec::new();
        for OpenAncestor { name, declarations } in &split_point.ancestors {
            let declarations: Vec<_> =
                declarations.iter().map(|(prefix, uri)| (prefix.as_str(), uri.as_str())).collect();
            scanner.element = scanner.open(scanner.element, name, &[], &declarations)?;
            open.push(scanner.tree.get(scanner.element).kind);
        }
        self.phase = DocumentPhase::HasRoot;
        scanner.listener.begin(document, &open);
        Ok(())
    }

    /// The repairs that this reader has counted in the document.
    pub(super) fn repairs(&self) -> u64 {
        self.scanner.resolver.repairs
    }

    /// Sets that count, to take in the blocks that other readers have scanned.
    pub(super) fn set_repairs(&mut self, repairs: u64) {
        self.scanner.resolver.repairs = repairs;
    }
}

/// Whether the first thing in `bytes` is a `<` or may be a byte order mark.
fn starts_like_xml(bytes: &[u8]) -> bool {
    matches!(bytes.trim_ascii_start(), [b'<' | 0xEF, ..])
}

fn not_xml(at: usize) -> Damage {
    let remedy = "Check that it is the right file. A compressed one needs a name that ends in .gz, .bz2, .zst or .zip.";
    Damage::new(at, Error::new("this is not XML: something else stands before the first element").remedy(remedy))
}

#[cfg(test)]
mod tests;
