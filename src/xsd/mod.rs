//! Validation against an XML Schema. No other module knows which library does it.
//!
//! Documents come through our own reader, so encodings, entities and places mean the same as in a run.
//!
//! | Module | Job |
//! |---|---|
//! | `compile`, `remote` | Load a schema with all that it includes. |
//! | `events` | Listens to the reader, and records tags and texts as chunks of events. |
//! | `validator`, `wording` | Pass the events to the library, and turn what it finds into errors. |
//! | `declared` | Notes the declared type of each path on the way, for discovery. |
//! | `defaults` | Notes the default values of each path on the way, for a run. |

mod compile;
mod declared;
mod defaults;
mod events;
mod names;
mod remote;
mod validator;
mod wording;

use std::{
    io::Read,
    path::Path,
    sync::{Arc, mpsc},
    thread,
};

pub use declared::Declaration;
pub use defaults::{ElementDefaults, SchemaDefaults};
use foldhash::HashSet;
use xsd_schema::NameId;

use self::{
    compile::compiled,
    declared::DeclarationCollector,
    events::{EventChunk, EventRecorder},
    validator::DocumentValidator,
};
use crate::{
    Error, Progress, Result,
    files::Source,
    parallel::{self, Flow},
    step::Xml,
    xml::{Leniency, Reader},
};

/// How many problems are reported for one text.
const MAX_PROBLEMS: usize = 10;
/// From this size on, a file is read on one thread while it is validated on another.
const LARGE_FILE_BYTES: u64 = 1 << 19;
/// A short chunk stays in the processor's cache.
const TEXTS_PER_CHUNK: usize = 16;
/// How many chunks the reading thread may be ahead of the validating one.
const MAX_WAITING_CHUNKS: usize = 2;
/// How much of a file is validated for the defaults in a preview.
const PREVIEW_BYTES: u64 = 256 << 10;

/// A schema that is known to compile. Each thread that uses it compiles a copy, once.
#[derive(Clone, Debug)]
pub struct Schema {
    path: Arc<Path>,
    /// Every name and URI that the schema has.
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
    /// Of `settings`, only `encoding`, `lenient` and `repairs` apply. It gives the defaults of the paths in the valid files.
    pub fn check_all(
        &self,
        sources: &[Source],
        settings: &Xml,
        threads: usize,
        progress: &Progress,
        mut report: impl FnMut(&Source, Result<u64>) + Send,
    ) -> Result<SchemaDefaults> {
        progress.start(Source::total_size(sources));
        let check = |source| {
            let compiled = compiled(&self.path)?;
            let mut validator = DocumentValidator::new(&compiled, 1);
            self.check_file(&mut validator, source, settings, progress)?;
            Ok((validator.repairs, validator.defaults.defaults))
        };
        let work = |(): &mut (), source, give: &mut dyn FnMut(_) -> Flow| {
            _ = give((source, check(source)));
        };
        let mut workers = vec![(); parallel::threads(threads).min(sources.len()).max(1)];
        let mut all_defaults = SchemaDefaults::default();
        let deliver = |(source, verdict): (_, Result<_>)| {
            progress.check()?;
            let verdict = verdict.map(|(repairs, defaults)| {
                all_defaults.merge(defaults);
                repairs
            });
            report(source, verdict);
            Ok(Flow::Continue(()))
        };
        _ = parallel::in_order(&mut workers, sources.iter(), work, deliver)?;
        Ok(all_defaults)
    }

    /// The defaults of the paths at the start of a file, for a preview, which does not wait for a whole check.
    pub fn first_defaults(&self, source: &Source, settings: &Xml) -> Result<SchemaDefaults> {
        let progress = &Progress::default();
        let mut start = Vec::new();
        source.open(progress)?.take(PREVIEW_BYTES).read_to_end(&mut start)?;
        let compiled = compiled(&self.path)?;
        let mut validator = DocumentValidator::new(&compiled, 1);
        // The start of a file is no valid document, but what stands before the problem counts.
        _ = self.check_file(&mut validator, &Source::from_bytes("", start), settings, progress);
        Ok(validator.defaults.defaults)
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
        let mut validator = DocumentValidator::new(&compiled, 1);
        validator.collector = Some(DeclarationCollector::new(&compiled));
        let mut problems = Vec::new();
        for source in sources {
            if let Err(problem) = self.check_file(&mut validator, source, settings, progress) {
                problems.push(problem);
                if !past_problems {
                    break;
                }
            }
        }
        progress.check()?;
        Ok((validator.collector.map(DeclarationCollector::declarations).unwrap_or_default(), problems))
    }

    /// The problems of each of some documents that are text already. Lines and columns count within the text.
    pub fn check_texts<'a>(&self, texts: impl Iterator<Item = &'a str>) -> Result<Vec<Vec<Error>>> {
        let compiled = compiled(&self.path)?;
        let mut validator = DocumentValidator::new(&compiled, MAX_PROBLEMS);
        let mut reader = Reader::new(EventRecorder::new(&self.vocabulary), Leniency::default());
        let mut verdicts = Vec::new();
        for (index, text) in texts.enumerate() {
            reader.read_text(index, text);
            if (index + 1) % TEXTS_PER_CHUNK == 0 {
                validator.validate(reader.take(), |problems| verdicts.push(problems));
            }
        }
        validator.validate(reader.take(), |problems| verdicts.push(problems));
        Ok(verdicts)
    }

    /// Validates one file as far as its first problem.
    fn check_file(
        &self,
        validator: &mut DocumentValidator,
        source: &Source,
        settings: &Xml,
        progress: &Progress,
    ) -> Result<()> {
        let read = |give: &mut dyn FnMut(EventChunk) -> Flow| {
            let mut reader = Reader::new(EventRecorder::new(&self.vocabulary), Leniency::of(settings));
            reader.read(0, source, &settings.encoding, progress, give)?;
            give(reader.take())
        };
        validator.reset();
        let mut first_problem = None;
        let mut validate = |chunk| {
            validator.validate(chunk, |problems| first_problem = problems.into_iter().next());
            // A document that has not ended yet may have a problem already.
            if first_problem.is_none() {
                first_problem = validator.problems.first().cloned();
            }
            if first_problem.is_some() { Flow::Break(()) } else { Flow::Continue(()) }
        };
        if source.size.is_some_and(|size| size < LARGE_FILE_BYTES) {
            _ = read(&mut validate);
        } else {
            thread::scope(|scope| {
                let (sender, chunks) = mpsc::sync_channel(MAX_WAITING_CHUNKS);
                // Leaving the loop below drops the receiver, and the next failure to send stops the reading.
                scope.spawn(move || read(&mut |chunk| sender.send(chunk).map_or(Flow::Break(()), Flow::Continue)));
                for chunk in chunks {
                    if validate(chunk).is_break() {
                        break;
                    }
                }
            });
        }
        match first_problem {
            Some(problem) => Err(problem.in_file(&source.name)),
            None => Ok(()),
        }
    }
}
