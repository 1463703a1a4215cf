//! Checks that documents are well-formed, and keeps nothing of them.

use super::{
    ChunkListener, CurrentTag, DOCUMENT, ElementKind, LineIndex, Listener, Tag, TextPiece, read_files, text_of,
};
use crate::{Progress, Result, files::Source, parallel::Flow, step::Xml};

/// Reads `sources` to their ends. Each is reported in turn, with its number of repairs or its damage.
pub fn check(
    sources: &[Source],
    settings: &Xml,
    threads: usize,
    progress: &Progress,
    mut report: impl FnMut(&Source, Result<u64>) + Send,
) -> Result<()> {
    let deliver = |verdicts: Vec<CheckOutcome>| {
        for CheckOutcome { document, outcome } in verdicts {
            report(&sources[document], outcome);
        }
        Ok(Flow::Continue(()))
    };
    read_files(sources, settings, threads, progress, VerdictListener::default, deliver).map(drop)
}

/// All the markup of a small document, once it has proved well-formed.
pub(crate) fn whole_text(source: &Source) -> Result<String> {
    let source = source.clone().rereadable()?;
    let mut verdict = Ok(0);
    check(std::slice::from_ref(&source), &Xml::default(), 1, &Progress::default(), |_, outcome| verdict = outcome)?;
    verdict?;
    text_of(&source)
}

/// How one document has ended.
struct CheckOutcome {
    document: usize,
    /// The number of repairs, or the damage.
    outcome: Result<u64>,
}

/// Plans no actions, and notes only how each document ends.
#[derive(Default)]
struct VerdictListener {
    document: usize,
    verdicts: Vec<CheckOutcome>,
}

impl Listener for VerdictListener {
    type TagAction = ();
    type TextAction = ();

    fn plan_start(&mut self, _: ElementKind, _: &Tag, _: &mut Vec<()>) -> Result<ElementKind> {
        Ok(DOCUMENT)
    }

    fn plan_end(&mut self, _: ElementKind, _: &mut Vec<()>) {}

    fn plan_text(&mut self, _: ElementKind) -> Option<()> {
        None
    }

    fn wants_blanks(&self, _: ElementKind) -> bool {
        false
    }

    fn on_tag(&mut self, (): (), _: &CurrentTag) {}

    fn on_text(&mut self, (): (), _: TextPiece) {}
}

impl ChunkListener for VerdictListener {
    type Chunk = Vec<CheckOutcome>;

    fn begin(&mut self, document: usize, _: &[ElementKind]) {
        self.document = document;
    }

    fn end(&mut self, outcome: Result<u64>, _: &mut LineIndex) {
        self.verdicts.push(CheckOutcome { document: self.document, outcome });
    }

    fn take(&mut self, _: &mut LineIndex) -> Self::Chunk {
        std::mem::take(&mut self.verdicts)
    }

    fn may_cut_before(&self, _: ElementKind) -> bool {
        true
    }
}
