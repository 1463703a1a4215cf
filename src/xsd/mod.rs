//! Validation against an XML Schema. No other module knows which validator does it.
//!
//! Documents come through our own reader, so encodings, entities and places mean the same as in a run.

mod compile;
mod declared;
mod names;
mod player;
mod remote;
mod tape;
mod wording;

use std::{
    path::Path,
    sync::{Arc, mpsc},
    thread,
};

pub use declared::Declaration;
use foldhash::HashSet;
use xsd_schema::NameId;

use self::{
    compile::compiled,
    declared::Observer,
    player::Player,
    tape::{Recorder, Tape},
};
use crate::{
    Error, Progress, Result,
    files::Source,
    parallel::{self, Flow},
    step::Xml,
    xml::Reader,
};

/// How many problems are reported for one text.
const MOST_PROBLEMS: usize = 10;
/// From this size on, a file is read on one thread while it is validated on another.
const LARGE: u64 = 1 << 19;
/// A short tape stays in the processor's cache.
const TEXTS_ON_A_TAPE: usize = 16;

/// A schema that is known to compile. Each thread that uses it compiles a copy, once.
#[derive(Clone, Debug)]
pub struct Schema {
    path: Arc<Path>,
    vocabulary: Arc<HashSet<String>>,
}

impl Schema {
    /// Compiles a schema with what it includes and imports, from this machine or, for a URL, from that store alone.
    pub fn load(path: impl AsRef<Path>) -> Result<Schema> {
        let path = path.as_ref().into();
        let compiled = compiled(&path)?;
        let names = &compiled.borrow_owner().name_table;
        let vocabulary = (0..names.len() as u32).map(|id| names.resolve(NameId(id))).collect();
        Ok(Schema { path, vocabulary: Arc::new(vocabulary) })
    }

    /// Checks files side by side. Each is reported in turn, with its number of repairs or its first problem.
    ///
    /// Of `settings`, only `encoding` and `lenient` apply.
    pub fn check_all(
        &self,
        sources: &[Source],
        settings: &Xml,
        threads: usize,
        progress: &Progress,
        mut report: impl FnMut(&Source, Result<u64>) + Send,
    ) -> Result<()> {
        progress.start(Source::total_size(sources));
        let check = |source| {
            let compiled = compiled(&self.path)?;
            let mut player = Player::new(&compiled, 1);
            self.play(&mut player, source, settings, progress).map(|()| player.repairs)
        };
        let mut workers = vec![(); parallel::threads(threads).min(sources.len()).max(1)];
        let deliver = |(source, verdict)| {
            progress.check()?;
            report(source, verdict);
            Ok(Flow::Continue(()))
        };
        parallel::in_order(&mut workers, sources.iter(), |(), it, give| _ = give((it, check(it))), deliver).map(drop)
    }

    /// What the schema says about the paths in some files, and the first problem of each invalid one.
    /// Unless `past_problems`, it stops at the first of those.
    pub fn declarations(
        &self,
        sources: &[Source],
        settings: &Xml,
        past_problems: bool,
        progress: &Progress,
    ) -> Result<(Vec<Declaration>, Vec<Error>)> {
        progress.start(Source::total_size(sources));
        let compiled = compiled(&self.path)?;
        let mut player = Player::new(&compiled, 1);
        player.observer = Some(Observer::new(&compiled));
        let problems = sources.iter().filter_map(|source| self.play(&mut player, source, settings, progress).err());
        let problems = problems.take(if past_problems { usize::MAX } else { 1 }).collect();
        progress.check()?;
        Ok((player.observer.map(Observer::declarations).unwrap_or_default(), problems))
    }

    /// The problems of each of some documents that are text already. LineIndex count within the text.
    pub fn check_texts<'a>(&self, texts: impl Iterator<Item = &'a str>) -> Result<Vec<Vec<Error>>> {
        let compiled = compiled(&self.path)?;
        let mut player = Player::new(&compiled, MOST_PROBLEMS);
        let mut reader = Reader::new(Recorder::new(&self.vocabulary), false);
        let mut verdicts = Vec::new();
        for (index, text) in texts.enumerate() {
            reader.read_text(index, text);
            if (index + 1) % TEXTS_ON_A_TAPE == 0 {
                player.play(reader.take(), |problems| verdicts.push(problems));
            }
        }
        player.play(reader.take(), |problems| verdicts.push(problems));
        Ok(verdicts)
    }

    /// Validates one file as far as its first problem.
    fn play(&self, player: &mut Player, source: &Source, settings: &Xml, progress: &Progress) -> Result<()> {
        let record = |give: &mut dyn FnMut(Tape) -> Flow| {
            let mut reader = Reader::new(Recorder::new(&self.vocabulary), settings.lenient);
            reader.read(0, source, &settings.encoding, progress, give)?;
            give(reader.take())
        };
        player.rewind();
        let mut first = None;
        let mut play = |tape| {
            player.play(tape, |problems| first = problems.into_iter().next());
            first = first.take().or_else(|| player.problems.first().cloned());
            if first.is_some() { Flow::Break(()) } else { Flow::Continue(()) }
        };
        _ = if source.size.is_some_and(|size| size < LARGE) {
            record(&mut play)
        } else {
            thread::scope(|scope| {
                let (sender, tapes) = mpsc::sync_channel(2);
                scope.spawn(move || record(&mut |tape| sender.send(tape).map_or(Flow::Break(()), Flow::Continue)));
                tapes.into_iter().try_for_each(play)
            })
        };
        first.map_or(Ok(()), |problem| Err(problem.in_file(&source.name)))
    }
}
