//! Records a document's content for the validator.
//!
//! A gatherer must be `Send` and the validator is not, so the one writes a tape that the other plays.

use std::ops::Range;

use foldhash::HashMap;

use crate::{
    Result,
    error::Place,
    xml::{Context, Gatherer, Listener, Name, Places, Scene, Tag, Value},
};

/// A start tag without its attributes' values. Names are pairs of a URI and a local name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Start {
    pub name: (String, String),
    pub attributes: Vec<(String, String)>,
    pub declarations: Vec<(String, String)>,
}

pub enum Event {
    /// The index of a [`Start`]. Its attributes' values are the next ones in [`Tape::values`].
    Start(usize),
    /// All the text between two tags.
    Text(Range<usize>),
    End,
    /// The document has ended, with the number of repairs made, or has proved damaged.
    Finish(Result<u64>),
}

#[derive(Default)]
pub struct Tape {
    /// The start tags that no earlier tape had. They are numbered on from those.
    pub starts: Vec<Start>,
    pub events: Vec<Event>,
    /// One for each [`Event::Start`].
    pub places: Vec<Place>,
    pub values: Vec<Range<usize>>,
    pub text: String,
}

#[derive(Default)]
pub struct Recorder {
    known: HashMap<Start, usize>,
    tape: Tape,
    /// Where the start tags end that have no place yet.
    unplaced: Vec<u64>,
    /// Where the text since the last tag begins in [`Tape::text`].
    run: usize,
}

#[derive(Clone, Copy)]
pub enum Action {
    Start { index: usize, attributes: usize },
    End,
}

impl Recorder {
    fn place(&mut self, places: &mut Places) {
        self.tape.places.extend(self.unplaced.drain(..).map(|at| places.of_tag(at)));
    }
}

impl Listener for Recorder {
    type Action = Action;
    type Reading = ();

    fn plan_start(&mut self, _: Context, tag: &Tag, actions: &mut Vec<Action>) -> Result<Context> {
        let pair = |name: &Name| (name.uri.to_string(), name.local.to_string());
        let start = Start {
            name: pair(&tag.name),
            attributes: tag.attributes.iter().map(pair).collect(),
            declarations: tag.declarations.iter().map(|&(prefix, uri)| (prefix.into(), uri.into())).collect(),
        };
        let next = self.known.len();
        let index = *self.known.entry(start).or_insert_with_key(|start| {
            self.tape.starts.push(start.clone());
            next
        });
        actions.push(Action::Start { index, attributes: tag.attributes.len() });
        // All elements are treated alike.
        Ok(1)
    }

    fn plan_end(&mut self, _: Context, actions: &mut Vec<Action>) {
        actions.push(Action::End);
    }

    fn plan_text(&mut self, _: Context) -> Option<()> {
        Some(())
    }

    /// An element that has children either may have white space between them, or is invalid anyway.
    fn wants_blanks(&self, _: Context) -> bool {
        false
    }

    fn act(&mut self, action: Action, scene: &Scene) {
        let tape = &mut self.tape;
        if self.run < tape.text.len() {
            tape.events.push(Event::Text(self.run..tape.text.len()));
        }
        match action {
            Action::Start { index, attributes } => {
                tape.events.push(Event::Start(index));
                self.unplaced.push(scene.at());
                for attribute in 0..attributes {
                    let start = tape.text.len();
                    tape.text.push_str(scene.attribute(attribute).text());
                    tape.values.push(start..tape.text.len());
                }
            }
            Action::End => tape.events.push(Event::End),
        }
        self.run = tape.text.len();
    }

    fn read(&mut self, (): (), piece: Value) {
        self.tape.text.push_str(piece.text());
    }
}

impl Gatherer for Recorder {
    type Part = Tape;

    fn begin(&mut self, _: usize, _: &[Context]) {}

    fn end(&mut self, outcome: Result<u64>, places: &mut Places) {
        self.place(places);
        self.tape.text.truncate(self.run);
        self.tape.events.push(Event::Finish(outcome));
    }

    fn take(&mut self, places: &mut Places) -> Tape {
        self.place(places);
        // Text that no tag has ended yet stays for the next tape.
        let run = std::mem::take(&mut self.run);
        let text = self.tape.text.drain(..run).as_str().to_string();
        let unfinished = std::mem::take(&mut self.tape.text);
        Tape { text, ..std::mem::replace(&mut self.tape, Tape { text: unfinished, ..Tape::default() }) }
    }

    fn may_cut_before(&self, _: Context) -> bool {
        false
    }
}
