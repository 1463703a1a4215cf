//! A remote file that can be read in any order, as an archive must.

use std::{
    io::{self, Read, Seek, SeekFrom, Write},
    sync::{Arc, Mutex},
};

use foldhash::HashMap;

use super::{RemoteItem, download::Download, lock};
use crate::{Error, Progress, Result, files::scratch::ScratchRegion};

/// How much is fetched at a time.
const BLOCK_SIZE: u64 = 256 << 10;

/// Reading on through this many bytes costs less than a new request.
const MAX_READ_THROUGH: u64 = 16 * BLOCK_SIZE;

/// Clones share what has been fetched.
#[derive(Clone, Debug)]
pub struct SeekableFile {
    blocks: Arc<Mutex<BlockCache>>,
    size: u64,
    offset: u64,
}

#[derive(Debug)]
struct BlockCache {
    download: Download,
    /// By their offsets.
    fetched: HashMap<u64, ScratchRegion>,
}

impl SeekableFile {
    pub fn new(file: &RemoteItem) -> Result<SeekableFile> {
        let download = file.download(&Progress::default());
        let mut blocks = BlockCache { download, fetched: HashMap::default() };
        // Only the download's own size is sure to be that of the version being read.
        let mut length = blocks.fetch(0)?;
        while length == BLOCK_SIZE && blocks.download.size().is_none() {
            length = blocks.fetch(blocks.download.offset())?;
        }
        let size = blocks.download.size().unwrap_or(blocks.download.offset());
        Ok(SeekableFile { size, blocks: Arc::new(Mutex::new(blocks)), offset: 0 })
    }
}

impl BlockCache {
    /// Fetches the block at this offset, and gives its length.
    fn fetch(&mut self, start: u64) -> Result<u64> {
        if start != self.download.offset() {
            self.download.restart_at(start);
        }
        let mut block = Vec::with_capacity(BLOCK_SIZE as usize);
        let length = self.download.by_ref().take(BLOCK_SIZE).read_to_end(&mut block)? as u64;
        let end = start + length;
        // A connection that has nothing more to bring is not kept open.
        if length < BLOCK_SIZE || self.download.size() == Some(end) || self.fetched.contains_key(&end) {
            self.download.restart_at(end);
        }
        let region = ScratchRegion::reserve(length, u64::MAX)?;
        region.clone().write_all(&block)?;
        self.fetched.insert(start, region);
        Ok(length)
    }

    /// The block at this offset. One that lies a little ahead is reached by reading on, and any other by a new request.
    fn find(&mut self, start: u64) -> Result<&ScratchRegion> {
        while !self.fetched.contains_key(&start) {
            let next = self.download.offset();
            let is_ahead = next <= start && next.is_multiple_of(BLOCK_SIZE) && !self.fetched.contains_key(&next);
            let reads_on = is_ahead && (start - next <= MAX_READ_THROUGH || !self.download.can_resume());
            self.fetch(if reads_on { next } else { start })?;
        }
        Ok(&self.fetched[&start])
    }
}

impl Read for SeekableFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.offset >= self.size {
            return Ok(0);
        }
        let offset_in_block = self.offset % BLOCK_SIZE;
        let mut blocks = lock(&self.blocks);
        let block = blocks.find(self.offset - offset_in_block).map_err(io::Error::other)?;
        let count = block.skipping(offset_in_block).read(buffer)?;
        self.offset += count as u64;
        Ok(count)
    }
}

impl Seek for SeekableFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let offset = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::End(by) => self.size.checked_add_signed(by),
            SeekFrom::Current(by) => self.offset.checked_add_signed(by),
        };
        self.offset = offset.ok_or_else(|| io::Error::other(Error::new("the archive is damaged")))?;
        Ok(self.offset)
    }
}
