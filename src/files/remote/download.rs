//! A remote file's bytes: all of one version of it, or an error.

use std::{
    fmt,
    io::{self, Read},
};

use super::{MOST_FAILURES, Remote, backoff, failure, pause};
use crate::{Progress, Result};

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
        // A first answer in chunks has no size, which a later part of the same version tells.
        let is_same = |(size, version): &(Option<u64>, Option<String>)| {
            *version == body.version && size.is_none_or(|size| Some(size) == body.size)
        };
        match self.first.as_ref().filter(|_| self.offset > 0) {
            Some((_, None)) => Err(failure("the download broke off, and the server gives no safe way to resume it")),
            Some(first) if !is_same(first) => Err(failure("the file changed while it was being read")),
            _ if body.start > self.offset => {
                Err(failure("the server sent another part of the file than was asked for"))
            }
            _ => {
                self.first = Some((body.size, body.version));
                Ok((body.bytes, body.start))
            }
        }
        .map_err(|error| error.remedy("Run the step again."))
    }

    /// Of the whole file, once the server has told it.
    pub(super) fn size(&self) -> Option<u64> {
        self.first.as_ref()?.0
    }

    pub(super) fn offset(&self) -> u64 {
        self.offset
    }

    pub(super) fn can_resume(&self) -> bool {
        self.first.as_ref().is_none_or(|(_, version)| version.is_some())
    }

    /// Closes the stream. The next read opens one at this offset.
    pub(super) fn restart_at(&mut self, offset: u64) {
        (self.offset, self.stream) = (offset, None);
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
