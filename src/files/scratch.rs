//! One nameless temporary file for all that is kept of remote files and pipes.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom, Write},
    sync::{Arc, Mutex, Weak},
};

use crate::parallel::lock;

/// A part of a temporary file, which is read or written from its start. Each clone has its own offset.
///
/// The file is removed with its last region.
#[derive(Clone, Debug)]
pub struct ScratchRegion {
    file: Arc<Mutex<File>>,
    offset: u64,
    end: u64,
}

impl ScratchRegion {
    /// Reserves space in the file that the process shares, so that thousands of regions need no handle each.
    ///
    /// It fails if that file would have more than `max_file_size` bytes.
    pub fn reserve(length: u64, max_file_size: u64) -> io::Result<ScratchRegion> {
        static SHARED: Mutex<Weak<Mutex<File>>> = Mutex::new(Weak::new());
        let mut shared = lock(&SHARED);
        let file = match shared.upgrade() {
            Some(file) => file,
            None => Arc::new(Mutex::new(tempfile::tempfile()?)),
        };
        *shared = Arc::downgrade(&file);
        let offset = lock(&file).seek(SeekFrom::End(0))?;
        let end = offset.checked_add(length).filter(|&end| end <= max_file_size).ok_or(io::ErrorKind::FileTooLarge)?;
        lock(&file).set_len(end)?;
        Ok(ScratchRegion { file, offset, end })
    }

    /// All of some bytes whose length is not known, in a file of their own.
    pub fn copy_of(mut bytes: impl Read) -> io::Result<ScratchRegion> {
        let mut file = tempfile::tempfile()?;
        let end = io::copy(&mut bytes, &mut file)?;
        Ok(ScratchRegion { file: Arc::new(file.into()), offset: 0, end })
    }

    /// How many bytes are left.
    pub fn left(&self) -> u64 {
        self.end - self.offset
    }

    /// The same region without its next `bytes`.
    pub fn skipping(&self, bytes: u64) -> ScratchRegion {
        ScratchRegion { offset: self.end.min(self.offset + bytes), ..self.clone() }
    }

    /// Does one read or write, of at most `length` bytes.
    fn transfer(
        &mut self,
        length: usize,
        operation: impl FnOnce(&File, usize) -> io::Result<usize>,
    ) -> io::Result<usize> {
        let mut file = lock(&self.file);
        file.seek(SeekFrom::Start(self.offset))?;
        let count = operation(&file, self.left().min(length as u64) as usize)?;
        self.offset += count as u64;
        Ok(count)
    }
}

impl Read for ScratchRegion {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.transfer(buffer.len(), |mut file, length| file.read(&mut buffer[..length]))
    }
}

impl Write for ScratchRegion {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.transfer(bytes.len(), |mut file, length| file.write(&bytes[..length]))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
