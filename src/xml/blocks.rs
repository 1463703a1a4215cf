//! A file as blocks of UTF-8, each of which ends just before a `<`.
//!
//! Neither a tag nor text holds a `<`, so only comments, CDATA and the like ever span two blocks.

use std::{
    io::{Cursor, ErrorKind, Read},
    mem,
    ops::Range,
    sync::Arc,
};

use super::{
    damage::{Damage, MAX_VALUE, too_long},
    prolog,
};
use crate::{
    Error, Progress, Result,
    error::Place,
    files::{Source, text},
};

/// The most bytes from one `<` to the next: the longest value, with room for its tag.
const LONGEST: usize = MAX_VALUE + (4 << 10);

/// Some of a file's bytes, not yet checked.
#[derive(Clone)]
pub struct Block {
    pub bytes: Arc<Vec<u8>>,
    pub start: Place,
    /// How the file ends after this block, if it does.
    pub end: Option<Result<()>>,
}

pub struct Blocks {
    stream: Box<dyn Read + Send>,
    size: usize,
    /// The block being read.
    block: Vec<u8>,
    /// What was read after the last block's end.
    tail: Vec<u8>,
    start: Place,
    end: Option<Result<()>>,
    done: bool,
}

impl Blocks {
    /// Opens a file, to read about `size` bytes at a time. A failure to open it ends the first block.
    pub fn open(source: &Source, encoding: &str, size: usize, progress: &Progress) -> Blocks {
        let stream = Box::new(std::io::empty());
        let mut blocks =
            Blocks { stream, size, block: Vec::new(), tail: Vec::new(), start: Place::START, end: None, done: false };
        if let Err(error) = blocks.start(source, encoding, progress) {
            blocks.block.clear();
            blocks.end = Some(Err(error));
        }
        blocks
    }

    fn start(&mut self, source: &Source, encoding: &str, progress: &Progress) -> Result<()> {
        self.stream = source.open(progress)?;
        // One byte more than a small file has finds its end without a large buffer.
        self.fill(source.size.map_or(self.size, |size| self.size.min(size as usize + 1)).max(1024));
        let label = match self.block[..] {
            [0xEF, 0xBB, 0xBF, ..] => {
                self.block.drain(..3);
                return Ok(());
            }
            [0xFF, 0xFE, ..] | [b'<', 0, ..] => "UTF-16LE",
            [0xFE, 0xFF, ..] | [0, b'<', ..] => "UTF-16BE",
            _ if !encoding.is_empty() => encoding,
            // Bytes in which the declaration can be read as ASCII are not UTF-16, whatever it says.
            _ => match prolog::declared_encoding(&self.block) {
                Some(label) if text::encoding(label)?.is_ascii_compatible() || label.contains("2022") => label,
                _ => "",
            },
        };
        if text::encoding(label)? != encoding_rs::UTF_8 {
            let label = label.to_owned();
            self.end.take().unwrap_or(Ok(()))?;
            let stream = mem::replace(&mut self.stream, Box::new(std::io::empty()));
            self.stream = Box::new(text::decode(Cursor::new(mem::take(&mut self.block)).chain(stream), &label)?);
        }
        Ok(())
    }

    /// The next block. It ends where `cut` says, if that finds a place, and `true` tells so.
    pub fn next(&mut self, cut: impl Fn(&[u8]) -> Option<usize>) -> Option<(Block, bool)> {
        if self.done {
            return None;
        }
        if !self.tail.is_empty() {
            self.block.reserve(self.size);
            self.block.append(&mut self.tail);
        }
        let (mut searched, mut wanted) = (1, self.size);
        let (length, as_asked) = loop {
            self.fill(wanted);
            if self.end.is_some() && self.block.len() <= wanted {
                break (self.block.len(), false);
            } else if let Some(length) = cut(&self.block[searched..wanted]) {
                break (searched + length, true);
            } else if let Some(length) = memchr::memrchr(b'<', &self.block[searched..wanted]) {
                break (searched + length, false);
            } else if wanted >= LONGEST {
                self.end = Some(Err(too_long().at(self.start)));
                self.block = Vec::new();
                break (0, false);
            }
            searched = wanted;
            wanted = LONGEST.min(wanted + self.size.max(wanted / 8));
        };
        self.tail.extend(self.block.drain(length..));
        let (bytes, start) = (mem::take(&mut self.block), self.start);
        self.done = self.tail.is_empty();
        if !self.done {
            self.start = start.after(&bytes);
        }
        Some((Block { bytes: Arc::new(bytes), start, end: self.end.take_if(|_| self.done) }, as_asked))
    }

    /// Reads until `length` bytes are at hand or the file has ended.
    fn fill(&mut self, length: usize) {
        let mut filled = self.block.len();
        if self.end.is_none() && filled < length {
            self.block.resize(length, 0);
            while self.end.is_none() && filled < length {
                match self.stream.read(&mut self.block[filled..]) {
                    Ok(0) => self.end = Some(Ok(())),
                    Ok(count) => filled += count,
                    Err(error) if error.kind() == ErrorKind::Interrupted => {}
                    Err(error) => self.end = Some(Err(Error::from(error))),
                }
            }
            self.block.truncate(filled);
        }
    }
}

/// The whole text of a small document, such as a schema, decoded as the reader would.
pub fn text_of(source: &Source) -> Result<String> {
    String::from_utf8(bytes_of(source)?).map_err(|_| text::misfit(encoding_rs::UTF_8))
}

/// The same, not yet checked.
pub fn bytes_of(source: &Source) -> Result<Vec<u8>> {
    let (mut blocks, mut bytes) = (Blocks::open(source, "", 1 << 16, &Progress::default()), Vec::new());
    while let Some((block, _)) = blocks.next(|_| None) {
        block.end.transpose()?;
        bytes.extend_from_slice(&block.bytes);
        if bytes.len() > MAX_VALUE {
            return Err(too_long());
        }
    }
    Ok(bytes)
}

/// The text that `bytes` start with, as far as it is UTF-8 and XML allows its characters.
///
/// Forbidden ones are only looked for if `is_suspect`.
pub fn check(bytes: &[u8], is_suspect: bool) -> (&str, Option<Damage>) {
    let (text, misfit) = match simdutf8::basic::from_utf8(bytes) {
        Ok(text) => (text, None),
        Err(_) => {
            let text = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
            (text, Some(Damage::new(text.len(), text::misfit(encoding_rs::UTF_8))))
        }
    };
    match is_suspect.then(|| forbidden(text.as_bytes()).next()).flatten() {
        Some(Range { start, .. }) => {
            let code = text[start..].chars().next().map_or(0, u32::from);
            let problem = format!("the control character U+{code:04X} is not allowed in XML");
            (&text[..start], Some(Damage::repairable(start, problem, "drop such characters")))
        }
        None => (text, misfit),
    }
}

/// `bytes` without the characters that XML forbids, and how many there were.
pub fn repair(bytes: &[u8]) -> (Vec<u8>, u64) {
    let (mut kept, mut from, mut count) = (Vec::with_capacity(bytes.len()), 0, 0);
    for Range { start, end } in forbidden(bytes) {
        kept.extend_from_slice(&bytes[from..start]);
        (from, count) = (end, count + 1);
    }
    kept.extend_from_slice(&bytes[from..]);
    (kept, count)
}

fn forbidden(bytes: &[u8]) -> impl Iterator<Item = Range<usize>> {
    (0..bytes.len()).filter_map(|at| match bytes[at..] {
        [0..=8 | 0x0B | 0x0C | 0x0E..0x20, ..] => Some(at..at + 1),
        [0xEF, 0xBF, 0xBE | 0xBF, ..] => Some(at..at + 3),
        _ => None,
    })
}
