//! The text around a place in a file, for showing it.

use super::{blocks::Blocks, reader::BLOCK};
use crate::{Progress, Result, error::Place, files::Source};

/// How many bytes are given before and after the place.
const MARGINS: (usize, usize) = (4 << 10, 12 << 10);

/// Some decoded text around `place`, and where it starts. Bytes that are no text show as U+FFFD.
pub fn text_around(source: &Source, encoding: &str, place: Place, progress: &Progress) -> Result<(Place, String)> {
    let mut blocks = Blocks::open(source, encoding, BLOCK, progress);
    let (mut start, mut bytes, mut offset) = (Place::START, Vec::new(), None);
    while offset.is_none_or(|offset| bytes.len() < offset + MARGINS.1) {
        let Some((block, _)) = blocks.next(|_| None) else { break };
        if let Some(Err(error)) = block.end.filter(|_| bytes.is_empty() && block.bytes.is_empty()) {
            return Err(error.in_file(&source.name));
        }
        if offset.is_none() {
            let passed = bytes.len().saturating_sub(MARGINS.0 + 4);
            start = start.after(&bytes[..passed]);
            bytes.drain(..passed);
        }
        bytes.extend_from_slice(&block.bytes);
        offset = offset.or_else(|| (start.after(&bytes) >= place).then(|| start.offset_of(place, &bytes))?);
    }
    let offset = offset.unwrap_or(bytes.len());
    let boundary = |at: usize| (at..bytes.len()).find(|&at| bytes[at] & 0xC0 != 0x80).unwrap_or(bytes.len());
    let mut from = boundary(offset.saturating_sub(MARGINS.0));
    if from > 0 {
        from += memchr::memchr(b'\n', &bytes[from..offset]).map_or(0, |end| end + 1);
    }
    Ok((start.after(&bytes[..from]), String::from_utf8_lossy(&bytes[from..boundary(offset + MARGINS.1)]).into()))
}
