//! Reads many files, or one large one, on several threads with the result that one would give.
//!
//! Small files are shared out. A large one is cut at guessed row starts, and what a thread makes of
//! a block counts only if the reader before it stopped exactly there, in the state that was assumed.
//! Otherwise that reader scans the block itself.

use std::{
    iter, mem,
    ops::Range,
    sync::{Arc, Mutex},
};

use super::{
    blocks::{Block, Blocks},
    junction::Junction,
    listener::ChunkListener,
    reader::{BLOCK, Reader},
};
use crate::{
    Progress, Result,
    files::Source,
    parallel::{self, Flow, lock},
    step::Xml,
};

/// A file of more than this many blocks is cut up.
const LARGE: usize = 4;

/// Reads `sources` with one gatherer for each thread, and delivers their parts in order.
///
/// Of `settings`, only `encoding` and `lenient` apply. A damaged file goes to [`ChunkListener::end`].
pub fn read_files<G: ChunkListener>(
    sources: &[Source],
    settings: &Xml,
    threads: usize,
    progress: &Progress,
    gatherer: impl Fn() -> G + Sync,
    deliver: impl FnMut(G::Chunk) -> Result<Flow> + Send,
) -> Result<Flow> {
    progress.start(Source::total_size(sources));
    ParallelRead { sources, settings, threads, progress, block_size: BLOCK }.run(gatherer, deliver)
}

/// What [`read_files`] needs to know.
#[derive(Clone, Copy)]
pub(crate) struct ParallelRead<'a> {
    pub sources: &'a [Source],
    pub settings: &'a Xml,
    pub threads: usize,
    pub progress: &'a Progress,
    pub block_size: usize,
}

/// What a thread made of a block on the assumption that it starts at a junction.
struct Attempt<G: ChunkListener> {
    junction: Arc<Junction>,
    part: G::Chunk,
    repairs: u64,
    /// The reader, unless it has stopped at the junction again.
    reader: Option<Box<Reader<G>>>,
}

impl ParallelRead<'_> {
    pub fn run<G: ChunkListener>(
        self,
        gatherer: impl Fn() -> G + Sync,
        mut deliver: impl FnMut(G::Chunk) -> Result<Flow> + Send,
    ) -> Result<Flow> {
        let reader = || {
            let mut reader = Reader::new(gatherer(), self.settings.lenient);
            reader.block_size = self.block_size;
            Box::new(reader)
        };
        let mut deliver = |part| self.progress.check().and_then(|()| deliver(part));
        let size = |document: usize| self.sources[document].size.unwrap_or(u64::MAX);
        let threads = parallel::threads(self.threads);
        let is_large = |document| threads > 1 && size(document) > (LARGE * self.block_size) as u64;

        // Each is made on its own thread. Made side by side, they would share cache lines that both write.
        let (mut readers, mut next): (Vec<Option<Box<Reader<G>>>>, _) = (Vec::new(), 0);
        while next < self.sources.len() {
            // Small files go in groups of about a block.
            let mut groups: Vec<(Range<usize>, u64)> = Vec::new();
            for document in (next..self.sources.len()).take_while(|&document| !is_large(document)) {
                match groups.last_mut().filter(|(_, total)| threads == 1 || *total < self.block_size as u64) {
                    Some((group, total)) => (group.end, *total) = (document + 1, total.saturating_add(size(document))),
                    None => groups.push((document..document + 1, size(document))),
                }
            }
            let wanted = if groups.is_empty() { threads } else { threads.min(groups.len()) };
            readers.resize_with(readers.len().max(wanted), || None);
            let flow = match groups.last() {
                Some((last, _)) => {
                    next = last.end;
                    let work = |own: &mut Option<_>, (group, _), give: &mut dyn FnMut(_) -> _| {
                        let own: &mut Box<Reader<G>> = own.get_or_insert_with(reader);
                        _ = self.group(own, group, give);
                    };
                    parallel::in_order(&mut readers[..wanted], groups.into_iter(), work, &mut deliver)?
                }
                None => {
                    next += 1;
                    self.large(next - 1, &mut readers, &reader, &mut deliver)?
                }
            };
            if flow.is_break() {
                return Ok(flow);
            }
        }
        Ok(Flow::Continue(()))
    }

    fn group<G: ChunkListener>(
        self,
        reader: &mut Reader<G>,
        group: Range<usize>,
        give: &mut dyn FnMut(G::Chunk) -> Flow,
    ) -> Flow {
        for document in group {
            let source = &self.sources[document];
            reader.read(document, source, &self.settings.encoding, self.progress, give)?;
            // The next file would cost a request, and these rows may be all that is wanted.
            if source.is_remote() && reader.has_part() {
                give(reader.take())?;
            }
        }
        if reader.has_part() { give(reader.take()) } else { Flow::Continue(()) }
    }

    fn large<G: ChunkListener>(
        self,
        document: usize,
        helpers: &mut [Option<Box<Reader<G>>>],
        new_reader: &(impl Fn() -> Box<Reader<G>> + Sync),
        deliver: &mut (impl FnMut(G::Chunk) -> Result<Flow> + Send),
    ) -> Result<Flow> {
        let source = &self.sources[document];
        let guess: Mutex<Option<Arc<Junction>>> = Mutex::new(None);
        let guess = || lock(&guess);

        let mut blocks = Blocks::open(source, &self.settings.encoding, self.block_size, self.progress);
        let mut starts_at = None;
        let jobs = iter::from_fn(|| {
            let junction = guess().clone();
            let (block, is_at_junction) = blocks.next(|bytes| junction.as_ref()?.last_in(bytes))?;
            Some((block, mem::replace(&mut starts_at, junction.filter(|_| is_at_junction))))
        });
        let work = |own: &mut Option<Box<Reader<G>>>,
                    (block, junction): (Block, Option<Arc<Junction>>),
                    give: &mut dyn FnMut(_) -> _| {
            let attempt = junction.filter(|_| block.end.is_none()).and_then(|junction| {
                let reader = own.get_or_insert_with(new_reader);
                reader.resume(document, source, &junction).ok()?;
                reader.feed(block.clone());
                let (part, repairs) = (reader.take(), *reader.repairs());
                // How a document ends is left to the reader that knows all of it.
                let has_ended = reader.has_ended();
                let reader = own.take_if(|reader| !reader.is_at(&junction));
                (!has_ended).then_some(Attempt { junction, part, repairs, reader })
            });
            _ = give((block, attempt));
        };

        let mut lead = new_reader();
        lead.begin(document, Some(source));
        let mut flow = Flow::Continue(());
        _ = parallel::in_order(helpers, jobs, work, |(block, attempt): (Block, Option<Attempt<G>>)| {
            let part = match attempt.filter(|attempt| lead.is_at(&attempt.junction)) {
                Some(Attempt { part, repairs, reader, .. }) => {
                    let repairs = repairs + *lead.repairs();
                    if let Some(reader) = reader {
                        lead = reader;
                    }
                    *lead.repairs() = repairs;
                    part
                }
                None => {
                    lead.feed(block.clone());
                    if let Some(junction) = lead.junction(&block.bytes) {
                        *guess() = Some(Arc::new(junction));
                    }
                    lead.take()
                }
            };
            flow = deliver(part)?;
            Ok(if lead.has_ended() { Flow::Break(()) } else { flow })
        })?;
        Ok(flow)
    }
}
