//! The streaming XML reader.

mod listener;

pub use listener::{Context, DOCUMENT, Gatherer, Listener, Name, Scene, Tag, Value, XSI};

use crate::{Progress, Result, error::Place, files::Source, parallel::Flow, step::Xml};

/// Turns the offsets that listeners see into lines and columns.
pub struct Places {}

impl Places {
    pub fn of(&mut self, at: u64) -> Place {
        todo!("{at}")
    }

    /// Where the tag that ends at `at` starts.
    pub fn of_tag(&mut self, at: u64) -> Place {
        todo!("{at}")
    }
}

/// Reads `sources` with one gatherer for each thread, and delivers their parts in order.
///
/// Of `settings`, only `encoding` and `lenient` apply. A damaged file goes to [`Gatherer::end`].
pub fn gather<G: Gatherer>(
    sources: &[Source],
    settings: &Xml,
    threads: usize,
    progress: &Progress,
    gatherer: impl Fn() -> G + Sync,
    deliver: impl FnMut(G::Part) -> Result<Flow>,
) -> Result<Flow> {
    _ = (sources, settings, threads, progress, gatherer, deliver);
    todo!()
}

/// Reads documents one after another with one gatherer, on this thread.
pub struct Reader<G: Gatherer> {
    pub gatherer: G,
}

impl<G: Gatherer> Reader<G> {
    pub fn new(gatherer: G, lenient: bool) -> Reader<G> {
        todo!("{lenient} {}", size_of_val(&gatherer))
    }

    /// Reads a file, and gives a part now and then. What is left comes with [`Reader::take`].
    pub fn read(
        &mut self,
        document: usize,
        source: &Source,
        encoding: &str,
        progress: &Progress,
        give: &mut dyn FnMut(G::Part) -> Flow,
    ) -> Flow {
        _ = (document, source, encoding, progress, give);
        todo!()
    }

    /// Reads a document that is text already, such as a cell. Gives the offset at which it starts.
    pub fn read_text(&mut self, document: usize, text: &str) -> u64 {
        todo!("{document} {text}")
    }

    /// What the gatherer has gathered since the last part.
    pub fn take(&mut self) -> G::Part {
        todo!()
    }
}
