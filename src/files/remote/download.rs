//! A remote file's bytes: all of one version of it, or an error.

use std::{
    fmt,
    fs::File,
    io::{self, Read, Seek, SeekFrom, Write},
    sync::{Arc, Mutex},
};

use foldhash::HashSet;

use super::{MOST_FAILURES, Remote, backoff, failure, lock, pause};
use crate::{Error, Progress, Result};

/// A stream that goes on where it was when its connection breaks.
pub struct Download {
    file: Remote,
    progress: Progress,
    /// The next byte to give.
    offset: u64,
    /// The open stream, and its own offset.
    stream: Option<(Box<dyn Read + Send>, u64)>,
    /// The size and version in the first answer, which every later one must have.
    first: Option<(Option<u64>, Option<String>)>,
}

impl Remote {
    /// Nothing is asked for until the first read.
    pub fn download(&self, progress: &Progress) -> Download {
        Download { file: self.clone(), progress: progress.clone(), offset: 0, stream: None, first: None }
    }
}

impl Download {
    fn open(&mut self) -> Result<(Box<dyn Read + Send>, u64)> {
        let body = self.file.store.read(&self.file.url, self.offset, &self.progress)?;
        let found = (body.size, body.version);
        match self.first.as_ref().filter(|_| self.offset > 0) {
            Some((_, None)) => Err(failure("the download broke off, and the server gives no safe way to resume it")),
            Some(first) if *first != found => Err(failure("the file changed while it was being read")),
            _ if body.start > self.offset => {
                Err(failure("the server sent another part of the file than was asked for"))
            }
            _ => {
                self.first = Some(found);
                Ok((body.bytes, body.start))
            }
        }
        .map_err(|error| error.remedy("Run the step again."))
    }

    fn size(&self) -> Option<u64> {
        self.first.as_ref()?.0
    }

    fn read_on(&mut self, buffer: &mut [u8]) -> Result<usize> {
        let mut failures = 0;
        while !buffer.is_empty() && self.size() != Some(self.offset) {
            let (mut stream, at) = self.stream.take().map_or_else(|| self.open(), Ok)?;
            // A server may ignore the range and start from the top.
            let skipped = io::copy(&mut stream.by_ref().take(self.offset - at), &mut io::sink());
            let reason = match skipped.and_then(|_| stream.read(buffer)) {
                Ok(0) if self.size().is_some_and(|size| size != self.offset) => "it ended early".into(),
                Ok(count) => {
                    self.offset += count as u64;
                    self.stream = Some((stream, self.offset));
                    return Ok(count);
                }
                Err(error) => error.to_string(),
            };
            failures += 1;
            if failures == MOST_FAILURES {
                let error = failure(format!("the download keeps breaking off at byte {}: {reason}", self.offset));
                return Err(error.remedy("Check the network, and run the step again."));
            }
            pause(backoff(failures - 1), &self.progress)?;
        }
        Ok(0)
    }
}

impl fmt::Debug for Download {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.file.fmt(f)
    }
}

impl Read for Download {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.read_on(buffer).map_err(io::Error::other)
    }
}

/// How much of an archive is fetched at a time.
const BLOCK: u64 = 256 << 10;

/// Reading on through this many bytes costs less than a new request.
const NEAR: u64 = 16 * BLOCK;

/// A remote file that can be read in any order, as an archive must. Clones share what has been fetched.
#[derive(Clone, Debug)]
pub struct Seekable {
    blocks: Arc<Mutex<Blocks>>,
    size: u64,
    offset: u64,
}

/// The blocks fetched so far, at their own offsets in a temporary file.
#[derive(Debug)]
struct Blocks {
    download: Download,
    copy: File,
    fetched: HashSet<u64>,
}

impl Seekable {
    pub fn new(file: &Remote) -> Result<Seekable> {
        let (download, copy) = (file.download(&Progress::default()), tempfile::tempfile()?);
        let mut blocks = Blocks { download, copy, fetched: HashSet::default() };
        // Only the download's own size is sure to be that of the version being read.
        blocks.fetch(0)?;
        let size = blocks.download.size();
        if size.is_none() {
            while blocks.fetch(blocks.download.offset)? == BLOCK {}
        }
        Ok(Seekable { size: size.unwrap_or(blocks.download.offset), blocks: Arc::new(Mutex::new(blocks)), offset: 0 })
    }
}

impl Blocks {
    /// Fetches the block at this offset, and gives its length.
    fn fetch(&mut self, start: u64) -> Result<u64> {
        let download = &mut self.download;
        if start != download.offset {
            (download.offset, download.stream) = (start, None);
        }
        let mut block = Vec::with_capacity(BLOCK as usize);
        download.take(BLOCK).read_to_end(&mut block)?;
        self.copy.seek(SeekFrom::Start(start))?;
        self.copy.write_all(&block)?;
        self.fetched.insert(start);
        Ok(block.len() as u64)
    }
}

impl Read for Seekable {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.offset >= self.size {
            return Ok(0);
        }
        let (mut blocks, start) = (lock(&self.blocks), self.offset - self.offset % BLOCK);
        while !blocks.fetched.contains(&start) {
            let next = blocks.download.offset;
            // A stream that cannot be resumed must not be left.
            let is_pinned = blocks.download.first.as_ref().is_some_and(|(_, version)| version.is_none());
            let reads_on = next % BLOCK == 0 && next <= start && (is_pinned || start - next <= NEAR);
            blocks.fetch(if reads_on { next } else { start }).map_err(io::Error::other)?;
        }
        blocks.copy.seek(SeekFrom::Start(self.offset))?;
        let count = (&blocks.copy).take(start + BLOCK - self.offset).read(buffer)?;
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
