//! Gathers the facts about every path as the scanner reads.
//!
//! A path is open at most once at a time, so its own record holds the state of its open element and
//! no stack is needed. In the usual case a value costs no hashing and no allocation.

use std::mem;

use super::{
    Options,
    evidence::LONGEST,
    facts::{CROWD, Facts, SAMPLES},
    keys::{Keys, Log},
    tally::{Part, Shared},
};
use crate::{
    Result,
    xml::{ChunkListener, CurrentTag, ElementKind, LineIndex, Listener, Tag, TextPiece, XSI},
};

/// The most characters of a sample.
const SAMPLE_LENGTH: usize = 80;
const DOCUMENT: usize = crate::xml::DOCUMENT as usize;

#[derive(Clone, Copy)]
pub enum Action {
    Start(u32),
    Attribute { path: u32, index: u32 },
    End(u32),
    StartRow,
    EndRow,
}

#[derive(Default)]
struct Record {
    parent: usize,
    is_row: bool,
    facts: Facts,
    /// Counts the elements, to tell one from the next.
    serial: u64,
    /// The `serial` of the parent of the last one, and how many that parent has had in this part.
    parent_serial: u64,
    run: u64,
    /// A child that has been met for the first time, and whose follower is wanted; or 0.
    newcomer: usize,
    /// Whether the next part will have its facts.
    listed: bool,
    /// Whether this stint has met it.
    known: bool,
    samples_wanted: usize,
    /// Whether it may yet prove to be a name/value child. Then its values are logged from `mark` on.
    may_be_pair: bool,
    mark: usize,
    keys: Keys,
    /// The children that this stint has met.
    children: Vec<usize>,
}

impl Record {
    #[inline(always)]
    fn observe(&mut self, text: &str) {
        if !self.facts.evidence.is_text() {
            self.facts.evidence.observe(text);
            if self.facts.evidence.is_text() {
                self.facts.misfit = (text.len() < LONGEST).then(|| text.into());
            }
        }
    }

    #[cold]
    fn sample(&mut self, text: &str) {
        self.samples_wanted -= 1;
        self.facts.samples.push(text.trim().chars().take(SAMPLE_LENGTH).collect());
    }
}

pub struct Surveyor<'a> {
    shared: &'a Shared,
    options: &'a Options,
    records: Vec<Record>,
    /// The records that are `listed`, and those that are `known`.
    listed: Vec<usize>,
    known: Vec<usize>,
    part: Part,
    /// The innermost open element.
    open: usize,
    /// The innermost element that has been open since the part began.
    inherited: usize,
    /// Whether this stint began at a cut.
    was_cut: bool,
    /// Whether the last tag was a start tag.
    in_leaf: bool,
    /// Whether the text since the last tag is more than blanks, and whether those began with a break.
    solid: bool,
    broken: bool,
    /// The start of that text, if `keeps_text`.
    text: String,
    keeps_text: bool,
    log: Log,
    /// The rows of this document so far, when some are skipped.
    rows: u64,
    /// Whether values have a say in types.
    observes: bool,
}

impl<'a> Surveyor<'a> {
    pub fn new(shared: &'a Shared, options: &'a Options) -> Surveyor<'a> {
        Surveyor {
            shared,
            options,
            records: vec![Record::default()],
            listed: Vec::new(),
            known: Vec::new(),
            part: Part { stint: shared.lock().next_stint(), ..Part::default() },
            open: DOCUMENT,
            inherited: DOCUMENT,
            was_cut: false,
            in_leaf: false,
            solid: false,
            broken: false,
            text: String::new(),
            keeps_text: false,
            log: Log::default(),
            rows: 0,
            observes: options.types,
        }
    }

    /// Starts a stint. What follows a cut may be thrown away, so no other part may build on it.
    fn forget(&mut self) {
        for path in self.known.drain(..).chain([DOCUMENT]) {
            let Record { parent, is_row, .. } = self.records[path];
            self.records[path] = Record { parent, is_row, ..Record::default() };
        }
        self.listed.clear();
        self.part = Part { stint: self.shared.lock().next_stint(), ..Part::default() };
    }

    /// Does what a node needs only when it, or the sibling before it, is the first of its path.
    #[inline(always)]
    fn meet(&mut self, path: usize) {
        let record = &self.records[path];
        if !record.listed | (self.records[record.parent].newcomer != 0) {
            self.greet(path);
        }
    }

    #[cold]
    fn greet(&mut self, path: usize) {
        let parent = self.records[path].parent;
        let newcomer = mem::take(&mut self.records[parent].newcomer);
        if newcomer != 0 && self.records[newcomer].parent_serial == self.records[parent].serial {
            self.part.followers.push((newcomer, path));
        }
        if !self.records[path].known {
            self.records[parent].newcomer = path;
            // A name/value child has no grandchildren.
            let grandparent = self.records[parent].parent;
            self.records[grandparent].may_be_pair = false;
        }
        self.list(path);
    }

    fn list(&mut self, path: usize) {
        let record = &mut self.records[path];
        if !mem::replace(&mut record.listed, true) {
            self.listed.push(path);
        }
        if !mem::replace(&mut record.known, true) {
            // What the parts before this one have settled need not be found out again.
            let (tally, parent) = (self.shared.lock(), record.parent);
            let facts = tally.facts(path);
            (record.samples_wanted, record.facts.evidence) = (SAMPLES - facts.samples.len(), facts.evidence);
            record.may_be_pair = true;
            if facts.named() + 1 < tally.facts(parent).count {
                record.keys.stop();
            }
            self.records[parent].children.push(path);
            self.known.push(path);
        }
    }

    #[inline(always)]
    fn start(&mut self, path: usize) {
        self.meet(path);
        let parent = &mut self.records[self.open];
        if self.solid && self.in_leaf && parent.samples_wanted > 0 {
            parent.sample(&self.text);
        }
        if parent.may_be_pair && self.log.is_full(parent.mark) {
            parent.may_be_pair = false;
        }
        let (parent_serial, in_pair) = (parent.serial, parent.may_be_pair);
        if !in_pair {
            self.log.clear();
        }
        let record = &mut self.records[path];
        record.run = if record.parent_serial == parent_serial { record.run + 1 } else { 1 };
        record.parent_serial = parent_serial;
        record.serial += 1;
        record.mark = self.log.len();
        record.facts.count += 1;
        record.facts.parents += u64::from(record.run == 1);
        record.facts.most = record.facts.most.max(record.run);
        self.keeps_text = in_pair
            | record.may_be_pair
            | (record.samples_wanted > 0)
            | (self.observes & !record.facts.evidence.is_text());
        self.text.clear();
        (self.open, self.in_leaf, self.solid, self.broken) = (path, true, false, false);
    }

    #[inline(always)]
    fn attribute(&mut self, path: usize, text: &str) {
        self.meet(path);
        let &Record { serial, may_be_pair, .. } = &self.records[self.open];
        if may_be_pair {
            self.log.push(path, text);
        }
        let record = &mut self.records[path];
        record.parent_serial = serial;
        record.facts.count += 1;
        if !text.trim_ascii_start().is_empty() {
            record.facts.filled += 1;
            if record.samples_wanted > 0 {
                record.sample(text);
            }
            if self.observes {
                record.observe(text);
            }
        }
    }

    #[inline(always)]
    fn finish(&mut self, path: usize) {
        let record = &mut self.records[path];
        let (parent, may_be_pair) = (record.parent, record.may_be_pair);
        if self.in_leaf {
            record.facts.wrapped |= self.broken;
            if self.solid {
                record.facts.leaves += 1;
                if record.samples_wanted > 0 {
                    record.sample(&self.text);
                }
                if self.observes {
                    record.observe(&self.text);
                }
            }
            if may_be_pair | self.records[parent].may_be_pair {
                self.log.push(path, &self.text);
            }
        } else {
            record.facts.branches += 1;
        }
        if may_be_pair {
            self.finish_pair(path);
        }
        if path == self.inherited {
            self.finish_inherited();
        }
        (self.open, self.in_leaf, self.solid, self.broken, self.keeps_text) = (parent, false, false, false, false);
    }

    /// Tries each value of an element as its name.
    fn finish_pair(&mut self, path: usize) {
        let Record { parent, mark, .. } = self.records[path];
        let parent_serial = self.records[parent].serial;
        let mut is_named = false;
        if !self.log.is_full(mark) {
            for (key, name) in self.log.since(mark).filter(|&(key, _)| key != path) {
                let Some(found) = self.records[key].keys.count(name, parent_serial) else { continue };
                is_named = true;
                for (value, text) in self.log.since(mark).filter(|&(value, _)| value != key) {
                    found.evidence(value).observe(if self.observes { text } else { "" });
                }
            }
        }
        self.records[path].may_be_pair = is_named;
    }

    #[cold]
    fn finish_inherited(&mut self) {
        let runs = self.runs_in(self.inherited);
        self.part.continued.extend(runs);
        self.inherited = self.records[self.inherited].parent;
    }

    /// How often each child element has stood in an open element.
    fn runs_in(&self, path: usize) -> Vec<(usize, u64)> {
        let Record { serial, children, .. } = &self.records[path];
        let runs = children.iter().map(|&child| (child, &self.records[child]));
        runs.filter(|(_, child)| child.parent_serial == *serial && child.run > 0)
            .map(|(path, child)| (path, child.run))
            .collect()
    }

    /// An element and its ancestors, without the document.
    fn lineage(&self, path: usize) -> Vec<usize> {
        let lineage = std::iter::successors(Some(path), |&path| Some(self.records[path].parent));
        lineage.take_while(|&path| path != DOCUMENT).collect()
    }
}

impl Listener for Surveyor<'_> {
    type TagAction = Action;
    type TextAction = ();

    fn plan_start(&mut self, parent: ElementKind, tag: &Tag, actions: &mut Vec<Action>) -> Result<ElementKind> {
        let mut tally = self.shared.lock();
        let path = tally.index(parent as usize, &tag.name, false)?;
        if tally.paths()[path].is_row && self.options.skip > 0 {
            actions.push(Action::StartRow);
        }
        actions.push(Action::Start(path as u32));
        for (index, name) in tag.attributes.iter().enumerate() {
            // It makes its element null, and is no value itself.
            if (name.local, name.uri) != ("nil", XSI) {
                actions.push(Action::Attribute { path: tally.index(path, name, true)? as u32, index: index as u32 });
            }
        }
        let new = tally.paths()[self.records.len()..].iter();
        self.records.extend(new.map(|path| Record { parent: path.parent, is_row: path.is_row, ..Record::default() }));
        Ok(path as ElementKind)
    }

    fn plan_end(&mut self, element: ElementKind, actions: &mut Vec<Action>) {
        actions.push(Action::End(element));
        if self.records[element as usize].is_row && self.options.skip > 0 {
            actions.push(Action::EndRow);
        }
    }

    fn plan_text(&mut self, _: ElementKind) -> Option<()> {
        Some(())
    }

    fn wants_blanks(&self, _: ElementKind) -> bool {
        false
    }

    #[inline(always)]
    fn on_tag(&mut self, action: Action, tag: &CurrentTag) {
        match action {
            Action::Start(path) => self.start(path as usize),
            Action::Attribute { path, index } => self.attribute(path as usize, tag.attribute(index as usize).text()),
            Action::End(path) => self.finish(path as usize),
            Action::StartRow => {
                self.rows = self.rows.saturating_add(1);
                self.observes = self.options.types && self.rows > self.options.skip;
            }
            Action::EndRow => self.observes = self.options.types,
        }
    }

    #[inline(always)]
    fn on_text(&mut self, (): (), piece: TextPiece) {
        let text = piece.text();
        if !self.solid {
            let rest = text.trim_ascii_start();
            self.broken |= text.as_bytes()[..text.len() - rest.len()].contains(&b'\n');
            if !rest.is_empty() {
                let facts = &mut self.records[self.open].facts;
                *if self.in_leaf { &mut facts.filled } else { &mut facts.tails } += 1;
                facts.wrapped |= self.broken;
                self.solid = true;
            }
        }
        if self.keeps_text {
            self.text.push_str(&text[..text.ceil_char_boundary(LONGEST.saturating_sub(self.text.len()))]);
        }
    }
}

impl ChunkListener for Surveyor<'_> {
    type Chunk = Part;

    fn begin(&mut self, _: usize, open: &[ElementKind]) {
        if self.was_cut || !open.is_empty() {
            self.forget();
            self.was_cut = !open.is_empty();
        }
        self.records[DOCUMENT].serial += 1;
        self.open = DOCUMENT;
        for &path in open {
            self.open = path as usize;
            self.list(self.open);
            (self.records[self.open].serial, self.records[self.open].may_be_pair) = (1, false);
        }
        self.inherited = self.open;
        (self.in_leaf, self.solid, self.broken, self.keeps_text) = (false, false, false, false);
        // No cut is made among the rows that are skipped.
        (self.rows, self.observes) = (if open.is_empty() { 0 } else { u64::MAX }, self.options.types);
    }

    fn end(&mut self, outcome: Result<u64>, _: &mut LineIndex) {
        while self.inherited != DOCUMENT {
            self.finish_inherited();
        }
        if self.in_leaf && self.solid {
            self.records[self.open].facts.leaves += 1;
        }
        self.open = DOCUMENT;
        self.part.damage.extend(outcome.err());
    }

    fn take(&mut self, _: &mut LineIndex) -> Part {
        let next = Part { stint: self.part.stint, ..Part::default() };
        let mut part = mem::replace(&mut self.part, next);
        for path in self.listed.drain(..) {
            let record = &mut self.records[path];
            record.listed = false;
            part.facts.push((path, Facts { keys: record.keys.take(), ..record.facts.take() }));
        }
        part.inherited = self.lineage(self.inherited);
        part.continued.extend(part.inherited.iter().flat_map(|&path| self.runs_in(path)));
        for path in self.lineage(self.open) {
            for (child, run) in self.runs_in(path) {
                part.running.push((child, run));
                self.records[child].run = 0;
            }
            self.list(path);
            // An element that may be a pair has its values counted when it ends.
            if self.records[path].may_be_pair {
                self.records[path].children.clone().into_iter().for_each(|child| self.list(child));
            }
        }
        self.inherited = self.open;
        part
    }

    fn may_cut_before(&self, element: ElementKind) -> bool {
        let is_skipping = self.options.skip > 0 && self.rows <= self.options.skip;
        !is_skipping && self.shared.lock().facts(element as usize).most > CROWD
    }
}
