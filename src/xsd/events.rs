//! Records a document's content for the validator.
//!
//! A listener must be `Send` and the library's validator is not, so the listener writes events, which are
//! validated afterwards. `<a xmlns="u" k="1">b</a>` gives `Declaration`, `Attribute`, `Start`, `Text` and `End`.

use std::{mem, ops::Range};

use foldhash::{HashMap, HashSet};

use crate::{
    Result,
    error::Place,
    xml::{ChunkListener, CurrentTag, ElementKind, LineIndex, Listener, Tag, TextPiece},
    xpath::Name,
};

/// The library keeps every name for good. Past this many, those that the schema lacks share a
/// stand-in, since a wildcard treats them all alike.
const MAX_STRINGS: usize = 10_000;
/// All elements are treated alike.
const ANY_ELEMENT: ElementKind = 1;

/// The number of a local name, a prefix or a URI: its index in all the [`EventChunk::new_strings`] so far.
pub type StringId = u32;

#[derive(Clone, Copy)]
pub struct RecordedName {
    /// The empty string for no namespace.
    pub uri: StringId,
    pub local: StringId,
}

/// A namespace declaration.
#[derive(Clone, Copy)]
pub struct RecordedBinding {
    /// The empty string for the default namespace.
    pub prefix: StringId,
    pub uri: StringId,
}

/// A tag's declarations and attributes come before its [`XmlEvent::Start`]. Ranges are of [`EventChunk::text`].
pub enum XmlEvent {
    Declaration(RecordedBinding),
    Attribute {
        name: RecordedName,
        value: Range<usize>,
    },
    Start(RecordedName),
    /// All the text between two tags.
    Text(Range<usize>),
    End,
    /// The document has ended, with the number of repairs made, or has proved damaged.
    Finish(Result<u64>),
}

/// The events of a part of one document, or of several small ones.
#[derive(Default)]
pub struct EventChunk {
    /// Those that no earlier chunk had.
    pub new_strings: Vec<String>,
    pub events: Vec<XmlEvent>,
    /// One for each [`XmlEvent::Start`].
    pub places: Vec<Place>,
    /// All texts and values, one after another.
    pub text: String,
}

pub struct EventRecorder<'a> {
    /// Every name and URI that the schema has.
    vocabulary: &'a HashSet<String>,
    string_ids: HashMap<String, StringId>,
    chunk: EventChunk,
    /// Where the start tags end that have no place yet.
    unplaced: Vec<u64>,
    /// Where the text since the last tag begins in [`EventChunk::text`].
    text_start: usize,
}

/// Which event to record.
#[derive(Clone, Copy)]
pub enum RecordAction {
    Declaration(RecordedBinding),
    Attribute { name: RecordedName, index: u32 },
    Start(RecordedName),
    End,
}

impl<'a> EventRecorder<'a> {
    pub fn new(vocabulary: &'a HashSet<String>) -> EventRecorder<'a> {
        EventRecorder {
            vocabulary,
            string_ids: HashMap::default(),
            chunk: EventChunk::default(),
            unplaced: Vec::new(),
            text_start: 0,
        }
    }

    fn string_id(&mut self, text: &str) -> StringId {
        if let Some(&id) = self.string_ids.get(text) {
            return id;
        }
        let id = self.string_ids.len() as StringId;
        self.string_ids.insert(text.into(), id);
        self.chunk.new_strings.push(text.into());
        id
    }

    /// Stand-ins differ by `index`, so that no tag has one attribute twice.
    fn string_id_or_stand_in(&mut self, text: &str, index: usize) -> StringId {
        let is_kept =
            self.string_ids.len() < MAX_STRINGS || self.vocabulary.contains(text) || self.string_ids.contains_key(text);
        if is_kept { self.string_id(text) } else { self.string_id(&format!("…{index}")) }
    }

    fn recorded_name(&mut self, name: &Name, index: usize) -> RecordedName {
        let uri = self.string_id_or_stand_in(name.uri, index);
        let local = self.string_id_or_stand_in(name.local, index);
        RecordedName { uri, local }
    }

    fn place_start_tags(&mut self, lines: &mut LineIndex) {
        self.chunk.places.extend(self.unplaced.drain(..).map(|at| lines.of_tag(at)));
    }
}

impl Listener for EventRecorder<'_> {
    type TagAction = RecordAction;
    type TextAction = ();

    fn plan_start(&mut self, _: ElementKind, tag: &Tag, actions: &mut Vec<RecordAction>) -> Result<ElementKind> {
        for &(prefix, uri) in tag.declarations {
            // A value may use the prefix, so it needs its own name.
            let prefix = self.string_id(prefix);
            let uri = self.string_id_or_stand_in(uri, 0);
            actions.push(RecordAction::Declaration(RecordedBinding { prefix, uri }));
        }
        for (index, name) in tag.attributes.iter().enumerate() {
            actions.push(RecordAction::Attribute { name: self.recorded_name(name, index), index: index as u32 });
        }
        actions.push(RecordAction::Start(self.recorded_name(&tag.name, 0)));
        Ok(ANY_ELEMENT)
    }

    fn plan_end(&mut self, _: ElementKind, actions: &mut Vec<RecordAction>) {
        actions.push(RecordAction::End);
    }

    fn plan_text(&mut self, _: ElementKind) -> Option<()> {
        Some(())
    }

    /// An element that has children either may have white space between them, or is invalid anyway.
    fn wants_blanks(&self, _: ElementKind) -> bool {
        false
    }

    fn on_tag(&mut self, action: RecordAction, tag: &CurrentTag) {
        let chunk = &mut self.chunk;
        if self.text_start < chunk.text.len() {
            chunk.events.push(XmlEvent::Text(self.text_start..chunk.text.len()));
        }
        match action {
            RecordAction::Declaration(binding) => chunk.events.push(XmlEvent::Declaration(binding)),
            RecordAction::Attribute { name, index } => {
                let start = chunk.text.len();
                chunk.text.push_str(tag.attribute(index as usize).text());
                chunk.events.push(XmlEvent::Attribute { name, value: start..chunk.text.len() });
            }
            RecordAction::Start(name) => {
                chunk.events.push(XmlEvent::Start(name));
                self.unplaced.push(tag.at());
            }
            RecordAction::End => chunk.events.push(XmlEvent::End),
        }
        self.text_start = chunk.text.len();
    }

    fn on_text(&mut self, (): (), piece: TextPiece) {
        self.chunk.text.push_str(piece.text());
    }
}

impl ChunkListener for EventRecorder<'_> {
    type Chunk = EventChunk;

    fn begin(&mut self, _: usize, _: &[ElementKind]) {}

    fn end(&mut self, outcome: Result<u64>, lines: &mut LineIndex) {
        self.place_start_tags(lines);
        self.chunk.text.truncate(self.text_start);
        self.chunk.events.push(XmlEvent::Finish(outcome));
    }

    fn take(&mut self, lines: &mut LineIndex) -> EventChunk {
        self.place_start_tags(lines);
        // Text that no tag has ended yet stays for the next chunk. So does the buffer, whose room is used again.
        let mut chunk = mem::take(&mut self.chunk);
        let finished_text = chunk.text.drain(..self.text_start).as_str().to_string();
        self.chunk.text = mem::replace(&mut chunk.text, finished_text);
        self.text_start = 0;
        chunk
    }

    fn may_cut_before(&self, _: ElementKind) -> bool {
        false
    }
}
