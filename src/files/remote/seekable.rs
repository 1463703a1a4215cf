//! A remote file that can be read in any order, as an archive must.

use std::{
    io::{self, Read, Seek, SeekFrom, Write},
    sync::{Arc, Mutex},
};

use foldhash::HashMap;

use super::{Remote, download::Download, lock};
use crate::{Error, Progress, Result, files::scratch::Region};

/// How much is fetched at a time.
const BLOCK: u64 = 256 << 10;

/// Reading on through this many bytes costs less than a new request.
const NEAR: u64 = 16 * BLOCK;

/// Clones share what has been fetched.
#[derive(Clone, Debug)]
pub struct Seekable {
    blocks: Arc<Mutex<Blocks>>,
    size: u64,
    offset: u64,
}

#[derive(Debug)]
struct Blocks {
    download: Download,
    /// By their offsets.
    fetched: HashMap<u64, Region>,
}

impl Seekable {
    pub fn new(file: &Remote) -> Result<Seekable> {
        let download = file.download(&Progress::default());
        let mut blocks = Blocks { download, fetched: HashMap::default() };
        // Only the download's own size is sure to be that of the version being read.
        let mut length = blocks.fetch(0)?;
        while length == BLOCK && blocks.download.size().is_none() {
            length = blocks.fetch(blocks.download.offset())?;
        }
        let size = blocks.download.size().unwrap_or(blocks.download.offset());
        Ok(Seekable { size, blocks: Arc::new(Mutex::new(blocks)), offset: 0 })
    }
}

impl Blocks {
    /// Fetches the block at this offset, and gives its length.
    fn fetch(&mut self, start: u64) -> Result<u64> {
        if start != self.download.offset() {
            self.download.restart_at(start);
        }
        let mut block = Vec::with_capacity(BLOCK as usize);
        let length = self.download.by_ref().take(BLOCK).read_to_end(&mut block)? as u64;
        let end = start + length;
        // A connection that has nothing more to bring is not kept open.
        if length < BLOCK || self.download.size() == Some(end) || self.fetched.contains_key(&end) {
            self.download.restart_at(end);
        }
        let region = Region::reserve(length, u64::MAX)?;
        region.clone().write_all(&block)?;
        self.fetched.insert(start, region);
        Ok(length)
    }

    /// The block at this offset.
    fn find(&mut self, start: u64) -> Result<&Region> {
        while !self.fetched.contains_key(&start) {
            let next = self.download.offset();
            let is_ahead = next <= start && next.is_multiple_of(BLOCK) && !self.fetched.contains_key(&next);
            let reads_on = is_ahead && (start - next <= NEAR || !self.download.can_resume());
            self.fetch(if reads_on { next } else { start })?;
        }
        Ok(&self.fetched[&start])
    }
}

impl Read for Seekable {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.offset >= self.size {
            return Ok(0);
        }
        let (mut blocks, inside) = (lock(&self.blocks), self.offset % BLOCK);
        let count = blocks.find(self.offset - inside).map_err(io::Error::other)?.skipping(inside).read(buffer)?;
        self.offset += count as u64;
        Ok(count)
    }
}

impl Seek for Seekable {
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
