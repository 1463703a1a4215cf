//! Reads many files, or one large one, on several threads with the result that one would give.
//!
//! Small files are shared out in groups. A large one is cut into blocks at guessed split points, and one
//! reader, the *lead*, always knows the true state of the document. Any thread may scan a block on the
//! assumption that it starts at the split point, which is an *attempt*. Then, in the order of the blocks:
//!
//! ```text
//! block   its attempt                      so
//! 1       none: there is no guess yet      the lead scans it, and guesses a split point
//! 2       began where the lead stands      its chunk is used, and the lead scans nothing
//! 3       the same, but ends in a comment  its chunk is used, and its reader becomes the lead
//! 4       began in that comment: wrong     its chunk is dropped, and the lead scans the block
//! ```

use std::{
    iter,
    ops::Range,
    sync::{Arc, Mutex},
};

use super::{
    blocks::{Block, BlockReader},
    leniency::Leniency,
    listener::ChunkListener,
    reader::{BLOCK, Reader},
    split_point::SplitPoint,
};
use crate::{
    Progress, Result,
    files::Source,
    parallel::{self, Flow, lock},
    step::Xml,
};

/// A file of more than this many blocks is split among the threads.
const MAX_SMALL_FILE_BLOCKS: usize = 4;

/// Reads `sources` with one listener for each thread, and delivers their chunks in order.
///
/// Of `settings`, only `encoding`, `lenient` and `repairs` apply. A damaged file goes to [`ChunkListener::end`].
pub fn read_files<L: ChunkListener>(
    sources: &[Source],
    settings: &Xml,
    threads: usize,
    progress: &Progress,
    new_listener: impl Fn() -> L + Sync,
    deliver: impl FnMut(L::Chunk) -> Result<Flow> + Send,
) -> Result<Flow> {
    progress.start(Source::total_size(sources));
    ParallelRead { sources, settings, threads, progress, block_size: BLOCK }.run(new_listener, deliver)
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

/// A thread's reader, which it keeps from job to job for the markup that it has learnt.
///
/// It is made on that thread when it is first needed. Made side by side, readers would share cache
/// lines that both threads write.
type ThreadReader<L> = Option<Box<Reader<L>>>;

/// The latest guess at a large file's split point, which the lead makes and the cutting of blocks uses.
type SharedGuess = Mutex<Option<Arc<SplitPoint>>>;

/// One block of a large file, for any thread to scan.
struct BlockJob {
    block: Block,
    /// The split point that it seems to start at.
    split_point: Option<Arc<SplitPoint>>,
    /// Whether the next block seems to start at the same one.
    ends_at_split_point: bool,
}

/// What a thread made of a block on the assumption that it starts at a split point.
struct BlockAttempt<L: ChunkListener> {
    split_point: Arc<SplitPoint>,
    chunk: L::Chunk,
    repairs: u64,
    /// The reader that has scanned the block, unless it has stopped at the split point again.
    /// In that case the lead's state still holds after the block.
    new_lead: Option<Box<Reader<L>>>,
}

impl ParallelRead<'_> {
    pub fn run<L: ChunkListener>(
        self,
        new_listener: impl Fn() -> L + Sync,
        mut deliver: impl FnMut(L::Chunk) -> Result<Flow> + Send,
    ) -> Result<Flow> {
        let new_reader = || {
            let mut reader = Reader::new(new_listener(), Leniency::of(self.settings));
            reader.block_size = self.block_size;
            Box::new(reader)
        };
        let mut deliver = |chunk| {
            self.progress.check()?;
            deliver(chunk)
        };
        let threads = parallel::threads(self.threads);
        let mut readers = Vec::new();
        let mut next_document = 0;
        while next_document < self.sources.len() {
            let groups = self.group_small_files(next_document, threads);
            let flow = if let Some(last_group) = groups.last() {
                next_document = last_group.end;
                let readers = first_readers(&mut readers, threads.min(groups.len()));
                self.read_small_files(groups, readers, &new_reader, &mut deliver)?
            } else {
                let document = next_document;
                next_document += 1;
                self.read_large_file(document, first_readers(&mut readers, threads), &new_reader, &mut deliver)?
            };
            if flow.is_break() {
                return Ok(flow);
            }
        }
        Ok(Flow::Continue(()))
    }

    /// The documents from `first` up to the next large one, in groups of about a block.
    ///
    /// For one thread, no file counts as large and all are one group.
    fn group_small_files(self, first: usize, threads: usize) -> Vec<Range<usize>> {
        let mut groups: Vec<Range<usize>> = Vec::new();
        let mut last_group_size: u64 = 0;
        for document in first..self.sources.len() {
            let size = self.sources[document].size.unwrap_or(u64::MAX);
            if threads > 1 && size > (MAX_SMALL_FILE_BLOCKS * self.block_size) as u64 {
                break;
            }
            match groups.last_mut() {
                Some(group) if threads == 1 || last_group_size < self.block_size as u64 => {
                    group.end = document + 1;
                    last_group_size = last_group_size.saturating_add(size);
                }
                _ => {
                    groups.push(document..document + 1);
                    last_group_size = size;
                }
            }
        }
        groups
    }

    fn read_small_files<L: ChunkListener>(
        self,
        groups: Vec<Range<usize>>,
        readers: &mut [ThreadReader<L>],
        new_reader: &(impl Fn() -> Box<Reader<L>> + Sync),
        deliver: &mut (impl FnMut(L::Chunk) -> Result<Flow> + Send),
    ) -> Result<Flow> {
        let work = |reader: &mut ThreadReader<L>, group, give: &mut dyn FnMut(L::Chunk) -> Flow| {
            _ = self.read_group(reader.get_or_insert_with(new_reader), group, give);
        };
        parallel::in_order(readers, groups.into_iter(), work, deliver)
    }

    fn read_group<L: ChunkListener>(
        self,
        reader: &mut Reader<L>,
        group: Range<usize>,
        give: &mut dyn FnMut(L::Chunk) -> Flow,
    ) -> Flow {
        for document in group {
            let source = &self.sources[document];
            reader.read(document, source, &self.settings.encoding, self.progress, give)?;
            // The next file would cost a request, and these rows may be all that is wanted.
            if source.is_remote() && reader.has_chunk() {
                give(reader.take())?;
            }
        }
        if reader.has_chunk() { give(reader.take()) } else { Flow::Continue(()) }
    }

    fn read_large_file<L: ChunkListener>(
        self,
        document: usize,
        readers: &mut [ThreadReader<L>],
        new_reader: &(impl Fn() -> Box<Reader<L>> + Sync),
        deliver: &mut (impl FnMut(L::Chunk) -> Result<Flow> + Send),
    ) -> Result<Flow> {
        let source = &self.sources[document];
        let guess = SharedGuess::default();
        let blocks = BlockReader::open(source, &self.settings.encoding, self.block_size, self.progress);
        let work = |reader: &mut ThreadReader<L>, job: BlockJob, give: &mut dyn FnMut(_) -> Flow| {
            let attempt = self.attempt(document, &job, reader, new_reader);
            _ = give((job.block, attempt));
        };

        let mut lead = new_reader();
        lead.begin(document, Some(source));
        // The end of this document stops its jobs too, but only the receiver's answer stops the later files.
        let mut receiver_flow = Flow::Continue(());
        _ = parallel::in_order(readers, block_jobs(blocks, &guess), work, |(block, attempt)| {
            let chunk = match attempt {
                Some(attempt) if lead.is_at(&attempt.split_point) => accept_attempt(&mut lead, attempt),
                _ => scan_with_lead(&mut lead, block, &guess),
            };
            receiver_flow = deliver(chunk)?;
            Ok(if lead.has_ended() { Flow::Break(()) } else { receiver_flow })
        })?;
        Ok(receiver_flow)
    }

    /// Scans a block from its split point, if it has one.
    ///
    /// How a document ends, well or damaged, is left to the lead, which knows all of it.
    fn attempt<L: ChunkListener>(
        self,
        document: usize,
        job: &BlockJob,
        thread_reader: &mut ThreadReader<L>,
        new_reader: &impl Fn() -> Box<Reader<L>>,
    ) -> Option<BlockAttempt<L>> {
        let split_point = job.split_point.as_ref()?;
        if job.block.end.is_some() {
            return None;
        }
        let reader = thread_reader.get_or_insert_with(new_reader);
        reader.resume(document, &self.sources[document], split_point).ok()?;
        reader.feed(job.block.clone());
        let chunk = reader.take();
        let repairs = reader.repairs();
        if reader.has_ended() {
            *thread_reader = None;
            return None;
        }
        let new_lead = if job.ends_at_split_point && reader.is_at(split_point) { None } else { thread_reader.take() };
        Some(BlockAttempt { split_point: Arc::clone(split_point), chunk, repairs, new_lead })
    }
}

/// The readers of the first `count` threads.
fn first_readers<L: ChunkListener>(readers: &mut Vec<ThreadReader<L>>, count: usize) -> &mut [ThreadReader<L>] {
    if readers.len() < count {
        readers.resize_with(count, || None);
    }
    &mut readers[..count]
}

/// Ends each block at the guessed split point if it can, so that the next block starts there.
fn block_jobs(mut blocks: BlockReader, guess: &SharedGuess) -> impl Iterator<Item = BlockJob> + Send {
    let mut next_starts_at = None;
    iter::from_fn(move || {
        let split_point = lock(guess).clone();
        let cut = blocks.next_cut_at(|bytes| split_point.as_ref()?.last_in(bytes))?;
        let starts_at: Option<Arc<SplitPoint>> = next_starts_at.take();
        if cut.ends_as_preferred {
            next_starts_at = split_point;
        }
        let ends_at_split_point =
            starts_at.as_ref().zip(next_starts_at.as_ref()).is_some_and(|(a, b)| Arc::ptr_eq(a, b));
        Some(BlockJob { block: cut.block, split_point: starts_at, ends_at_split_point })
    })
}

/// Moves the lead past a block whose attempt began in the right state, and gives that block's chunk.
fn accept_attempt<L: ChunkListener>(lead: &mut Box<Reader<L>>, attempt: BlockAttempt<L>) -> L::Chunk {
    let repairs = lead.repairs() + attempt.repairs;
    if let Some(new_lead) = attempt.new_lead {
        *lead = new_lead;
    }
    lead.set_repairs(repairs);
    attempt.chunk
}

/// Scans a block that has no usable attempt, and makes a new guess from it.
fn scan_with_lead<L: ChunkListener>(lead: &mut Reader<L>, block: Block, guess: &SharedGuess) -> L::Chunk {
    let bytes = Arc::clone(&block.bytes);
    lead.feed(block);
    if let Some(split_point) = lead.guess_split_point(&bytes) {
        *lock(guess) = Some(Arc::new(split_point));
    }
    lead.take()
}
