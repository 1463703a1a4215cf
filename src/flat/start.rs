//! The start of a file, read once for all the guesses that are made from it.

use std::{
    cell::OnceCell,
    io::{self, Read},
};

use crate::{Progress, Result, files::Source};

/// How many bytes are kept. It covers all that the guesses read, unless the rows are very long.
const MAX_KEPT_BYTES: usize = 1 << 20;

/// A file that can be read from its beginning many times, and is opened only for the first.
pub struct FileStart<'a> {
    pub source: &'a Source,
    kept: OnceCell<Result<KeptBytes>>,
}

struct KeptBytes {
    bytes: Vec<u8>,
    is_whole_file: bool,
}

impl<'a> FileStart<'a> {
    pub fn new(source: &'a Source) -> FileStart<'a> {
        FileStart { source, kept: OnceCell::new() }
    }

    /// The same bytes and errors as [`Source::open`] gives. Reading past the kept bytes opens the file again.
    pub fn open(&self) -> Result<Box<dyn Read + '_>> {
        let kept = self.kept.get_or_init(|| self.read_start()).as_ref().map_err(Clone::clone)?;
        let bytes = kept.bytes.as_slice();
        if kept.is_whole_file {
            return Ok(Box::new(bytes));
        }
        Ok(Box::new(bytes.chain(RestOfFile { source: self.source, offset: bytes.len() as u64, reader: None })))
    }

    fn read_start(&self) -> Result<KeptBytes> {
        let mut bytes = Vec::new();
        let outcome = self.source.open(&Progress::default())?.take(MAX_KEPT_BYTES as u64).read_to_end(&mut bytes);
        // After an error, whoever reads that far opens the file again and meets the error itself.
        let is_whole_file = outcome.is_ok_and(|count| count < MAX_KEPT_BYTES);
        Ok(KeptBytes { bytes, is_whole_file })
    }
}

/// A file from `offset` on. It is opened at the first read.
struct RestOfFile<'a> {
    source: &'a Source,
    offset: u64,
    reader: Option<Box<dyn Read + Send>>,
}

impl Read for RestOfFile<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let Some(reader) = &mut self.reader {
            return reader.read(buffer);
        }
        let mut reader = self.source.open(&Progress::default()).map_err(io::Error::other)?;
        // A compressed file cannot seek.
        io::copy(&mut reader.by_ref().take(self.offset), &mut io::sink())?;
        self.reader.insert(reader).read(buffer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_reading_gives_the_whole_file() {
        for length in [0, 5, MAX_KEPT_BYTES, MAX_KEPT_BYTES + 5] {
            let bytes: Vec<u8> = (0..length).map(|offset| (offset % 251) as u8).collect();
            let source = Source::from_bytes("a.csv", bytes.clone());
            let start = FileStart::new(&source);
            for _ in 0..2 {
                let mut read = Vec::new();
                start.open().unwrap().read_to_end(&mut read).unwrap();
                assert!(read == bytes, "{length} bytes");
            }
        }
    }
}
