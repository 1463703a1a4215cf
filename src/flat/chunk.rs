//! What the reader of flat files hands over, and how it gathers that into blocks.

use std::mem;

use super::records::{BLOCK_BYTES, Record};
use crate::{Error, parallel::Flow, value::Matches};

/// The names by which `left_out` and the table `unread` know the lines above and under a table.
pub const TITLE: &str = "title";
pub const FOOTER: &str = "footer";

/// Some rows of a flat file.
#[derive(Clone, Debug, Default)]
pub struct FlatChunk {
    /// One for each position. A match's `at` is its line number, and a missing token has no match.
    pub columns: Vec<Matches>,
    /// The line on which each row starts.
    pub lines: Vec<u64>,
    /// The rows that are wrong as a whole, in order. Each error names its file and line.
    pub faults: Vec<(usize, Error)>,
    /// The lines that `skip_lines` has set aside before these rows, but for blank ones.
    pub title: Vec<FlatLine>,
    /// The values that no position reads, if the layout watches for them.
    pub unread: Vec<UnreadCell>,
    /// The names of the file's columns, as far as the last that has such a value.
    pub unread_names: Vec<String>,
    /// The rows after these that are set aside as the footer.
    pub footer: Vec<Record>,
    /// The warning for a file that does not end as the step expects.
    pub warning: Option<Error>,
}

#[derive(Clone, Debug)]
pub struct FlatLine {
    pub number: u64,
    pub text: String,
}

#[derive(Clone, Debug)]
pub struct UnreadCell {
    pub row: usize,
    pub column: usize,
    pub text: String,
}

impl FlatChunk {
    fn new(columns: usize) -> FlatChunk {
        FlatChunk { columns: vec![Matches::default(); columns], ..FlatChunk::default() }
    }
}

/// Fills a chunk, and gives it away whenever it holds a block.
pub(super) struct ChunkFiller<'a> {
    pub chunk: FlatChunk,
    bytes: usize,
    give: &'a mut dyn FnMut(FlatChunk) -> Flow,
}

impl<'a> ChunkFiller<'a> {
    pub fn new(columns: usize, give: &'a mut dyn FnMut(FlatChunk) -> Flow) -> ChunkFiller<'a> {
        ChunkFiller { chunk: FlatChunk::new(columns), bytes: 0, give }
    }

    /// Counts a line that has been added to the chunk.
    pub fn count(&mut self, bytes: usize) -> Flow {
        // A short row still costs a cell in every column.
        self.bytes += bytes.max(self.chunk.columns.len());
        if self.bytes >= BLOCK_BYTES { self.give_away() } else { Flow::Continue(()) }
    }

    pub fn give_away(&mut self) -> Flow {
        if mem::take(&mut self.bytes) == 0 && self.chunk.footer.is_empty() && self.chunk.warning.is_none() {
            return Flow::Continue(());
        }
        let empty = FlatChunk::new(self.chunk.columns.len());
        (self.give)(mem::replace(&mut self.chunk, empty))
    }
}
