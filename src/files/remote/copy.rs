//! A copy of a remote file that is made while it is first read, so that a second pass downloads nothing.

use std::{
    io::{self, Read, Write},
    sync::{
        Arc, OnceLock,
        atomic::{AtomicBool, Ordering},
    },
};

use super::GroupedFile;
use crate::{Progress, Result, files::scratch::ScratchRegion};

/// What all copies may take of the folder for temporary files. Files past this are downloaded again.
const MAX_BYTES: u64 = 4 << 30;

/// Clones share one copy.
#[derive(Clone, Debug, Default)]
pub struct LocalCopy {
    shared: Arc<SharedCopy>,
}

#[derive(Debug, Default)]
struct SharedCopy {
    /// Reserved at the first opening, if there is space. A reader that stops early leaves it to the next.
    region: OnceLock<Option<ScratchRegion>>,
    is_complete: AtomicBool,
}

impl SharedCopy {
    fn is_complete(&self) -> bool {
        self.is_complete.load(Ordering::Acquire)
    }
}

impl LocalCopy {
    /// The copy if it is complete, and otherwise a download that writes it.
    pub fn open(&self, file: &GroupedFile, progress: &Progress) -> Result<Box<dyn Read + Send>> {
        let reserve = || ScratchRegion::reserve(file.file().entry.size?, MAX_BYTES).ok();
        match self.shared.region.get_or_init(reserve).clone() {
            Some(region) if self.shared.is_complete() => Ok(Box::new(region)),
            region => {
                Ok(Box::new(CopyingReader { download: file.open(progress)?, region, shared: self.shared.clone() }))
            }
        }
    }
}

struct CopyingReader {
    download: Box<dyn Read + Send>,
    /// Where the next bytes go. There is none once this reader has given up copying.
    region: Option<ScratchRegion>,
    shared: Arc<SharedCopy>,
}

impl CopyingReader {
    fn copy(&mut self, bytes: &[u8]) {
        // Another reader may have finished first.
        if self.shared.is_complete() {
            self.region = None;
        }
        let Some(region) = &mut self.region else { return };
        let written = region.write_all(bytes);
        // The disk is full, or the file is longer than was listed. The download goes on without a copy.
        if written.is_err() {
            self.region = None;
        }
    }
}

impl Read for CopyingReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.download.read(buffer)?;
        self.copy(&buffer[..count]);
        let has_ended = count == 0 && !buffer.is_empty();
        // A file that is shorter than was listed leaves a part of its region unwritten.
        let is_filled = self.region.as_ref().is_some_and(|region| region.left() == 0);
        if has_ended && is_filled {
            self.shared.is_complete.store(true, Ordering::Release);
        }
        Ok(count)
    }
}
