//! Records a document's content for the validator.
//!
//! A gatherer must be `Send` and the validator is not, so the one writes a tape that the other plays.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use crate::{
    Result,
    error::Place,
    xml::{ChunkListener, CurrentTag, ElementKind, LineIndex, Listener, Tag, TextPiece},
    xpath::Name,
};

/// The validator keeps every name for good. Past this many, those that the schema lacks share a
/// stand-in, since a wildcard treats them all alike.
const MOST_WORDS: usize = 10_000;

/// The number of a local name, a prefix or a URI: its index in all the [`Tape::words`] so far.
pub type Word = u32;

/// A tag's declarations and attributes come before its [`Event::Start`].
pub enum Event {
    /// A prefix and its URI.
    Declaration([Word; 2]),
    /// A URI and a local name, and the value.
    Attribute([Word; 2], Range<usize>),
    Start([Word; 2]),
    /// All the text between two tags.
    Text(Range<usize>),
    End,
    /// The document has ended, with the number of repairs made, or has proved damaged.
    Finish(Result<u64>),
}

#[derive(Default)]
pub struct Tape {
    /// Those that no earlier tape had.
    pub words: Vec<String>,
    pub events: Vec<Event>,
    /// One for each [`Event::Start`].
    pub places: Vec<Place>,
    pub text: String,
}

pub struct Recorder<'a> {
    /// Every name and URI that the schema has.
    vocabulary: &'a HashSet<String>,
    words: HashMap<String, Word>,
    tape: Tape,
    /// Where the start tags end that have no place yet.
    unplaced: Vec<u64>,
    /// Where the text since the last tag begins in [`Tape::text`].
    run: usize,
}

#[derive(Clone, Copy)]
pub enum Action {
    Declaration([Word; 2]),
    Attribute([Word; 2], u32),
    Start([Word; 2]),
    End,
}

impl<'a> Recorder<'a> {
    pub fn new(vocabulary: &'a HashSet<String>) -> Recorder<'a> {
        Recorder { vocabulary, words: HashMap::default(), tape: Tape::default(), unplaced: Vec::new(), run: 0 }
    }

    fn word(&mut self, text: &str) -> Word {
        self.words.get(text).copied().unwrap_or_else(|| {
            self.tape.words.push(text.into());
            self.words.insert(text.into(), self.words.len() as Word);
            self.words.len() as Word - 1
        })
    }

    /// Stand-ins differ by `index`, so that no tag has one attribute twice.
    fn word_or_stand_in(&mut self, text: &str, index: usize) -> Word {
        let is_kept = self.words.len() < MOST_WORDS || self.vocabulary.contains(text) || self.words.contains_key(text);
        if is_kept { self.word(text) } else { self.word(&format!("…{index}")) }
    }

    fn name(&mut self, name: &Name, index: usize) -> [Word; 2] {
        [name.uri, name.local].map(|text| self.word_or_stand_in(text, index))
    }

    fn place(&mut self, places: &mut LineIndex) {
        self.tape.places.extend(self.unplaced.drain(..).map(|at| places.of_tag(at)));
    }
}

impl Listener for Recorder<'_> {
    type TagAction = Action;
    type TextAction = ();

    fn plan_start(&mut self, _: ElementKind, tag: &Tag, actions: &mut Vec<Action>) -> Result<ElementKind> {
        for &(prefix, uri) in tag.declarations {
            // A value may use the prefix, so it needs its own name.
            actions.push(Action::Declaration([self.word(prefix), self.word_or_stand_in(uri, 0)]));
        }
        for (index, name) in tag.attributes.iter().enumerate() {
            actions.push(Action::Attribute(self.name(name, index), index as u32));
        }
        actions.push(Action::Start(self.name(&tag.name, 0)));
        // All elements are treated alike.
        Ok(1)
    }

    fn plan_end(&mut self, _: ElementKind, actions: &mut Vec<Action>) {
        actions.push(Action::End);
    }

    fn plan_text(&mut self, _: ElementKind) -> Option<()> {
        Some(())
    }

    /// An element that has children either may have white space between them, or is invalid anyway.
    fn wants_blanks(&self, _: ElementKind) -> bool {
        false
    }

    fn on_tag(&mut self, action: Action, tag: &CurrentTag) {
        let tape = &mut self.tape;
        if self.run < tape.text.len() {
            tape.events.push(Event::Text(self.run..tape.text.len()));
        }
        match action {
            Action::Declaration(words) => tape.events.push(Event::Declaration(words)),
            Action::Attribute(name, index) => {
                let start = tape.text.len();
                tape.text.push_str(tag.attribute(index as usize).text());
                tape.events.push(Event::Attribute(name, start..tape.text.len()));
            }
            Action::Start(name) => {
                tape.events.push(Event::Start(name));
                self.unplaced.push(tag.at());
            }
            Action::End => tape.events.push(Event::End),
        }
        self.run = tape.text.len();
    }

    fn on_text(&mut self, (): (), piece: TextPiece) {
        self.tape.text.push_str(piece.text());
    }
}

impl ChunkListener for Recorder<'_> {
    type Chunk = Tape;

    fn begin(&mut self, _: usize, _: &[ElementKind]) {}

    fn end(&mut self, outcome: Result<u64>, places: &mut LineIndex) {
        self.place(places);
        self.tape.text.truncate(self.run);
        self.tape.events.push(Event::Finish(outcome));
    }

    fn take(&mut self, places: &mut LineIndex) -> Tape {
        self.place(places);
        // Text that no tag has ended yet stays for the next tape.
        let run = std::mem::take(&mut self.run);
        let text = self.tape.text.drain(..run).as_str().to_string();
        let unfinished = std::mem::take(&mut self.tape.text);
        Tape { text, ..std::mem::replace(&mut self.tape, Tape { text: unfinished, ..Tape::default() }) }
    }

    fn may_cut_before(&self, _: ElementKind) -> bool {
        false
    }
}
