//! A copy of a remote file that is made while it is first read, so that a second pass downloads nothing.

use std::{
    io::{self, Read, Write},
    sync::{Arc, OnceLock},
};

use super::Grouped;
use crate::{Progress, Result, files::scratch::Region};

/// What all copies may take of the folder for temporary files. Files past this are downloaded again.
const MOST_BYTES: u64 = 4 << 30;

/// Clones share one copy.
#[derive(Clone, Debug, Default)]
pub struct LocalCopy(Arc<State>);

#[derive(Debug, Default)]
struct State {
    /// Taken at the first opening, if there is any. Readers that stop early leave it to the next.
    room: OnceLock<Option<Region>>,
    is_whole: OnceLock<()>,
}

impl LocalCopy {
    pub fn open(&self, file: &Grouped, progress: &Progress) -> Result<Box<dyn Read + Send>> {
        let room = self.0.room.get_or_init(|| Region::reserve(file.file().entry.size?, MOST_BYTES).ok()).clone();
        Ok(match room {
            Some(copy) if self.0.is_whole.get().is_some() => Box::new(copy),
            room => Box::new(Copying { download: file.open(progress)?, room, state: self.0.clone() }),
        })
    }
}

struct Copying {
    download: Box<dyn Read + Send>,
    /// It is given up if the disk is full, or the file is not of the size that was listed.
    room: Option<Region>,
    state: Arc<State>,
}

impl Read for Copying {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.download.read(buffer)?;
        self.room.take_if(|room| self.state.is_whole.get().is_some() || room.write_all(&buffer[..count]).is_err());
        if count == 0 && !buffer.is_empty() && self.room.as_ref().is_some_and(|room| room.left() == 0) {
            _ = self.state.is_whole.set(());
        }
        Ok(count)
    }
}
