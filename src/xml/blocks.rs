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
const MAX_BYTES_BETWEEN_TAGS: usize = MAX_VALUE + (4 << 10);
/// At least this many bytes are read first, so that they hold the XML declaration.
const DECLARATION_BYTES: usize = 1024;
/// The size of the blocks of a document that is read whole.
const SMALL_BLOCK: usize = 64 << 10;

/// Some of a file's bytes, not yet checked.
#[derive(Clone)]
pub struct Block {
    pub bytes: Arc<Vec<u8>>,
    /// The line and column of its first byte.
    pub start: Place,
    /// How the file ends after this block, if it does.
    pub end: Option<Result<()>>,
}

/// A block, and how its end was chosen.
pub struct CutBlock {
    pub block: Block,
    /// Whether it ends where the caller preferred.
    pub ends_as_preferred: bool,
}

/// Reads a file as blocks. There is always at least one, and the last says how the file has ended.
pub struct BlockReader {
    stream: Box<dyn Read + Send>,
    block_size: usize,
    /// The block being read.
    block: Vec<u8>,
    /// What was read after the last block's end.
    tail: Vec<u8>,
    /// Where the next block starts.
    start: Place,
    /// How the stream has ended, once it has.
    end: Option<Result<()>>,
    /// Whether the last block has been given.
    is_done: bool,
}

impl Iterator for BlockReader {
    type Item = Block;

    fn next(&mut self) -> Option<Block> {
        self.next_cut_at(|_| None).map(|cut| cut.block)
    }
}

impl BlockReader {
    /// Opens a file, to read about `block_size` bytes at a time. A failure to open it ends the first block.
    pub fn open(source: &Source, encoding: &str, block_size: usize, progress: &Progress) -> BlockReader {
        let mut blocks = BlockReader {
            stream: Box::new(std::io::empty()),
            block_size,
            block: Vec::new(),
            tail: Vec::new(),
            start: Place::START,
            end: None,
            is_done: false,
        };
        if let Err(error) = blocks.open_stream(source, encoding, progress) {
            blocks.block.clear();
            blocks.end = Some(Err(error));
        }
        blocks
    }

    /// Reads the file's first bytes, and sets up decoding if it is not UTF-8.
    ///
    /// A byte order mark counts most, then the `encoding` that the user has set, then the declaration.
    fn open_stream(&mut self, source: &Source, encoding: &str, progress: &Progress) -> Result<()> {
        self.stream = source.open(progress)?;
        // One byte more than a small file has finds its end without a large buffer.
        let wanted = source.size.map_or(self.block_size, |size| self.block_size.min(size as usize + 1));
        self.fill(wanted.max(DECLARATION_BYTES));
        let label = match self.block[..] {
            [0xEF, 0xBB, 0xBF, ..] => {
                self.block.drain(..3);
                return Ok(());
            }
            [0xFF, 0xFE, ..] | [b'<', 0, ..] => "UTF-16LE",
            [0xFE, 0xFF, ..] | [0, b'<', ..] => "UTF-16BE",
            _ if !encoding.is_empty() => encoding,
            // Bytes in which the declaration can be read as ASCII are not UTF-16, whatever it says.
            // ISO-2022-JP does not count as compatible with ASCII, but it starts as ASCII.
            _ => match prolog::declared_encoding(&self.block) {
                Some(label) if text::encoding(label)?.is_ascii_compatible() || label.contains("2022") => label,
                _ => "",
            },
        };
        if text::encoding(label)? != encoding_rs::UTF_8 {
            let label = label.to_owned();
            if let Some(Err(error)) = self.end.take() {
                return Err(error);
            }
            // The bytes that have been read go through the decoder too.
            let first_bytes = Cursor::new(mem::take(&mut self.block));
            let rest = mem::replace(&mut self.stream, Box::new(std::io::empty()));
            self.stream = Box::new(text::decode(first_bytes.chain(rest), &label)?);
        }
        Ok(())
    }

    /// The next block. It ends at the offset that `preferred_end` finds in some bytes, or else before their last `<`.
    pub fn next_cut_at(&mut self, preferred_end: impl Fn(&[u8]) -> Option<usize>) -> Option<CutBlock> {
        if self.is_done {
            return None;
        }
        if !self.tail.is_empty() {
            self.block.reserve(self.block_size);
            self.block.append(&mut self.tail);
        }
        // The block's own first `<` is no place to end it.
        let mut searched = 1;
        let mut wanted = self.block_size;
        let mut ends_as_preferred = false;
        let length = loop {
            self.fill(wanted);
            if self.end.is_some() && self.block.len() <= wanted {
                break self.block.len();
            } else if let Some(length) = preferred_end(&self.block[searched..wanted]) {
                ends_as_preferred = true;
                break searched + length;
            } else if let Some(length) = memchr::memrchr(b'<', &self.block[searched..wanted]) {
                break searched + length;
            } else if wanted >= MAX_BYTES_BETWEEN_TAGS {
                self.end = Some(Err(too_long().at(self.start)));
                self.block = Vec::new();
                break 0;
            }
            // One value fills all of it, so the block grows by a block's size or by an eighth.
            searched = wanted;
            wanted = MAX_BYTES_BETWEEN_TAGS.min(wanted + self.block_size.max(wanted / 8));
        };
        Some(CutBlock { block: self.take_block(length), ends_as_preferred })
    }

    /// Gives the first `length` bytes at hand as a block, and keeps the others for the next.
    fn take_block(&mut self, length: usize) -> Block {
        self.tail.extend(self.block.drain(length..));
        let mut block = Block { bytes: Arc::new(mem::take(&mut self.block)), start: self.start, end: None };
        self.is_done = self.tail.is_empty();
        if self.is_done {
            block.end = self.end.take();
        } else {
            self.start = self.start.after(&block.bytes);
        }
        block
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
    String::from_utf8(bytes_of(source)?).map_err(|_| text::invalid_bytes(encoding_rs::UTF_8))
}

/// The same, not yet checked.
pub fn bytes_of(source: &Source) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    for block in BlockReader::open(source, "", SMALL_BLOCK, &Progress::default()) {
        block.end.transpose()?;
        bytes.extend_from_slice(&block.bytes);
        if bytes.len() > MAX_VALUE {
            return Err(too_long());
        }
    }
    Ok(bytes)
}

/// The text that `bytes` start with, as far as it is UTF-8 and XML allows its characters, and the damage after it.
///
/// Forbidden characters are only looked for if `may_have_forbidden`.
pub fn valid_text(bytes: &[u8], may_have_forbidden: bool) -> (&str, Option<Damage>) {
    let (text, encoding_damage) = match simdutf8::basic::from_utf8(bytes) {
        Ok(text) => (text, None),
        Err(_) => {
            let text = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
            (text, Some(Damage::new(text.len(), text::invalid_bytes(encoding_rs::UTF_8))))
        }
    };
    if may_have_forbidden && let Some(Range { start, .. }) = forbidden_characters(text.as_bytes()).next() {
        let code = text[start..].chars().next().map_or(0, u32::from);
        let problem = format!("the control character U+{code:04X} is not allowed in XML");
        return (&text[..start], Some(Damage::repairable(start, problem, "drop such characters")));
    }
    (text, encoding_damage)
}

/// `bytes` without the characters that XML forbids, and how many there were.
pub fn drop_forbidden(bytes: &[u8]) -> (Vec<u8>, u64) {
    let mut kept = Vec::with_capacity(bytes.len());
    let mut from = 0;
    let mut count = 0;
    for Range { start, end } in forbidden_characters(bytes) {
        kept.extend_from_slice(&bytes[from..start]);
        from = end;
        count += 1;
    }
    kept.extend_from_slice(&bytes[from..]);
    (kept, count)
}

/// Where the control characters, U+FFFE and U+FFFF are, which XML forbids.
fn forbidden_characters(bytes: &[u8]) -> impl Iterator<Item = Range<usize>> {
    (0..bytes.len()).filter_map(|at| match bytes[at..] {
        [0..=8 | 0x0B | 0x0C | 0x0E..0x20, ..] => Some(at..at + 1),
        [0xEF, 0xBF, 0xBE | 0xBF, ..] => Some(at..at + 3),
        _ => None,
    })
}
