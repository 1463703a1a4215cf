//! A remote file's bytes: all of one version of it, or an error.

use std::{
    fmt,
    io::{self, Read},
};

use super::{Body, MAX_FAILURES, RemoteItem, backoff, failure, pause};
use crate::{Progress, Result};

/// A stream that goes on where it was when its connection breaks.
pub struct Download {
    file: RemoteItem,
    progress: Progress,
    /// The next byte to give.
    offset: u64,
    stream: Option<OpenStream>,
    /// What the first answer said, which every later one must say too.
    first: Option<FileState>,
}

struct OpenStream {
    bytes: Box<dyn Read + Send>,
    /// The offset in the file of its next byte.
    offset: u64,
}

/// What an answer says about the whole file.
struct FileState {
    size: Option<u64>,
    version: Option<String>,
}

impl RemoteItem {
    /// Nothing is asked for until the first read.
    pub fn download(&self, progress: &Progress) -> Download {
        Download { file: self.clone(), progress: progress.clone(), offset: 0, stream: None, first: None }
    }
}

impl Download {
    fn open(&mut self) -> Result<OpenStream> {
        let body = self.file.store.read(&self.file.url, self.offset, &self.progress)?;
        self.check_continues(&body).map_err(|error| error.remedy("Run the step again."))?;
        self.first = Some(FileState { size: body.size, version: body.version });
        Ok(OpenStream { bytes: body.bytes, offset: body.start })
    }

    /// Checks that an answer goes on with the bytes that have been given so far.
    fn check_continues(&self, body: &Body) -> Result<()> {
        if self.offset > 0
            && let Some(first) = &self.first
        {
            if first.version.is_none() {
                return Err(failure("the download broke off, and the server gives no safe way to resume it"));
            }
            // A first answer in chunks has no size, which a later part of the same version tells.
            if first.version != body.version || (first.size.is_some() && first.size != body.size) {
                return Err(failure("the file changed while it was being read"));
            }
        }
        if body.start > self.offset {
            return Err(failure("the server sent another part of the file than was asked for"));
        }
        Ok(())
    }

    /// The size of the whole file, once the server has told it.
    pub(super) fn size(&self) -> Option<u64> {
        self.first.as_ref()?.size
    }

    pub(super) fn offset(&self) -> u64 {
        self.offset
    }

    pub(super) fn can_resume(&self) -> bool {
        self.first.as_ref().is_none_or(|first| first.version.is_some())
    }

    /// Closes the stream. The next read opens one at this offset.
    pub(super) fn restart_at(&mut self, offset: u64) {
        self.offset = offset;
        self.stream = None;
    }

    fn read_with_retries(&mut self, buffer: &mut [u8]) -> Result<usize> {
        let mut failures = 0;
        while !buffer.is_empty() && self.size() != Some(self.offset) {
            let mut stream = match self.stream.take() {
                Some(stream) => stream,
                None => self.open()?,
            };
            // A server may ignore the range and start from the top.
            let skipped = io::copy(&mut stream.bytes.by_ref().take(self.offset - stream.offset), &mut io::sink());
            let reason = match skipped.and_then(|_| stream.bytes.read(buffer)) {
                Ok(0) if self.size().is_some_and(|size| size != self.offset) => "it ended early".into(),
                Ok(count) => {
                    self.offset += count as u64;
                    self.stream = Some(OpenStream { offset: self.offset, ..stream });
                    return Ok(count);
                }
                Err(error) => error.to_string(),
            };
            failures += 1;
            if failures == MAX_FAILURES {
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
        self.read_with_retries(buffer).map_err(io::Error::other)
    }
}
