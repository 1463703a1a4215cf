//! A file as blocks of UTF-8, each of which ends just before a `<`.
//!
//! Neither a tag nor text holds a `<`, so only comments, CDATA and the like ever span two blocks.

use std::{
    io::{Cursor, ErrorKind, Read},
    mem,
    sync::Arc,
};

use fearless_simd::{Level, dispatch};

use super::{
    damage::{Damage, MAX_VALUE, too_long},
    prolog, vector,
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
    /// What has been read but not given.
    rest: Vec<u8>,
    start: Place,
    end: Option<Result<()>>,
    done: bool,
}

impl Blocks {
    /// Opens a file, to read about `size` bytes at a time. A failure to open it ends the first block.
    pub fn open(source: &Source, encoding: &str, size: usize, progress: &Progress) -> Blocks {
        let stream = Box::new(std::io::empty());
        let mut blocks = Blocks { stream, size, rest: Vec::new(), start: Place::START, end: None, done: false };
        if let Err(error) = blocks.start(source, encoding, progress) {
            blocks.rest.clear();
            blocks.end = Some(Err(error));
        }
        blocks
    }

    fn start(&mut self, source: &Source, encoding: &str, progress: &Progress) -> Result<()> {
        self.stream = source.open(progress)?;
        // One byte more than a small file has finds its end without a large buffer.
        self.fill(source.size.map_or(self.size, |size| self.size.min(size as usize + 1)).max(1024));
        let label = match self.rest[..] {
            [0xEF, 0xBB, 0xBF, ..] => {
                self.rest.drain(..3);
                return Ok(());
            }
            [0xFF, 0xFE, ..] | [b'<', 0, ..] => "UTF-16LE",
            [0xFE, 0xFF, ..] | [0, b'<', ..] => "UTF-16BE",
            _ if !encoding.is_empty() => encoding,
            // Bytes in which the declaration can be read as ASCII are not UTF-16, whatever it says.
            _ => match prolog::declared_encoding(&self.rest) {
                Some(label) if text::encoding(label)?.is_ascii_compatible() || label.contains("2022") => label,
                _ => "",
            },
        };
        if text::encoding(label)? != encoding_rs::UTF_8 {
            let label = label.to_owned();
            self.end.take().unwrap_or(Ok(()))?;
            let stream = mem::replace(&mut self.stream, Box::new(std::io::empty()));
            self.stream = Box::new(text::decode(Cursor::new(mem::take(&mut self.rest)).chain(stream), &label)?);
        }
        Ok(())
    }

    /// The next block. It ends where `cut` says, if that finds a place, and `true` tells so.
    pub fn next(&mut self, cut: impl Fn(&[u8]) -> Option<usize>) -> Option<(Block, bool)> {
        if self.done {
            return None;
        }
        let (mut searched, mut wanted) = (1, self.size);
        let (length, as_asked) = loop {
            self.fill(wanted);
            if self.end.is_some() && self.rest.len() <= wanted {
                break (self.rest.len(), false);
            } else if let Some(length) = cut(&self.rest[searched..wanted]) {
                break (searched + length, true);
            } else if let Some(length) = memchr::memrchr(b'<', &self.rest[searched..wanted]) {
                break (searched + length, false);
            } else if wanted >= LONGEST {
                self.end = Some(Err(too_long().at(self.start)));
                self.rest = Vec::new();
                break (0, false);
            }
            searched = wanted;
            wanted = LONGEST.min(wanted + self.size.max(wanted / 8));
        };
        let mut rest = Vec::new();
        if length < self.rest.len() {
            rest.reserve(self.size);
            rest.extend(self.rest.drain(length..));
        }
        let (bytes, start) = (mem::replace(&mut self.rest, rest), self.start);
        self.done = self.rest.is_empty();
        if !self.done {
            self.start = start.after(&bytes);
        }
        Some((Block { bytes: Arc::new(bytes), start, end: self.end.take_if(|_| self.done) }, as_asked))
    }

    /// Reads until `length` bytes are at hand or the file has ended.
    fn fill(&mut self, length: usize) {
        let mut filled = self.rest.len();
        if self.end.is_none() && filled < length {
            self.rest.resize(length, 0);
            while self.end.is_none() && filled < length {
                match self.stream.read(&mut self.rest[filled..]) {
                    Ok(0) => self.end = Some(Ok(())),
                    Ok(count) => filled += count,
                    Err(error) if error.kind() == ErrorKind::Interrupted => {}
                    Err(error) => self.end = Some(Err(Error::from(error))),
                }
            }
            self.rest.truncate(filled);
        }
    }
}

/// The whole text of a small document, such as a schema, decoded as the reader would.
pub fn text_of(source: &Source) -> Result<String> {
    let (mut blocks, mut bytes) = (Blocks::open(source, "", 1 << 16, &Progress::default()), Vec::new());
    while let Some((block, _)) = blocks.next(|_| None) {
        block.end.transpose()?;
        bytes.extend_from_slice(&block.bytes);
    }
    String::from_utf8(bytes).map_err(|_| text::misfit(encoding_rs::UTF_8))
}

/// The text that `bytes` start with, as far as it is UTF-8 and XML allows its characters.
pub fn check(level: Level, bytes: &[u8]) -> (&str, Option<Damage>) {
    let (text, misfit) = match simdutf8::basic::from_utf8(bytes) {
        Ok(text) => (text, None),
        Err(_) => {
            let text = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
            (text, Some(Damage::new(text.len(), text::misfit(encoding_rs::UTF_8))))
        }
    };
    match forbidden(level, text.as_bytes(), 0) {
        Some((at, _)) => {
            let code = text[at..].chars().next().map_or(0, u32::from);
            let problem = format!("the control character U+{code:04X} is not allowed in XML");
            (&text[..at], Some(Damage::repairable(at, problem, "drop such characters")))
        }
        None => (text, misfit),
    }
}

/// `bytes` without the characters that XML forbids, and how many there were, if there were any.
pub fn repair(level: Level, bytes: &[u8]) -> Option<(Vec<u8>, u64)> {
    let (mut kept, mut from, mut count) = (Vec::new(), 0, 0);
    while let Some((at, length)) = forbidden(level, bytes, from) {
        kept.extend_from_slice(&bytes[from..at]);
        (from, count) = (at + length, count + 1);
    }
    (count > 0).then(|| ([&kept, &bytes[from..]].concat(), count))
}

/// The offset and length of the next character that XML forbids.
fn forbidden(level: Level, bytes: &[u8], mut from: usize) -> Option<(usize, usize)> {
    loop {
        let at = dispatch!(level, simd => vector::suspect(simd, bytes, from))?;
        match bytes[at..] {
            [0xEF, 0xBF, 0xBE | 0xBF, ..] => return Some((at, 3)),
            [0xEF, ..] => from = at + 1,
            _ => return Some((at, 1)),
        }
    }
}
