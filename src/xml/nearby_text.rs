//! The text around a place in a file, for showing it.

use super::{blocks::BlockReader, reader::BLOCK};
use crate::{Progress, Result, error::Place, files::Source};

/// How many bytes are given before the place, at most.
const BYTES_BEFORE: usize = 4 << 10;
/// How many bytes are given after the place.
const BYTES_AFTER: usize = 12 << 10;

/// Some decoded text around `place`, and where it starts. Bytes that are no text show as U+FFFD.
pub fn text_around(source: &Source, encoding: &str, place: Place, progress: &Progress) -> Result<(Place, String)> {
    // A window that slides through the file until it holds `place`, and then grows.
    let mut window = Vec::new();
    let mut window_start = Place::START;
    let mut place_offset = None;
    for block in BlockReader::open(source, encoding, BLOCK, progress) {
        if let Some(Err(error)) = block.end
            && window.is_empty()
            && block.bytes.is_empty()
        {
            return Err(error.in_file(&source.name));
        }
        if place_offset.is_none() {
            // One character more than the margin is kept, since the window may start inside one.
            let dropped = window.len().saturating_sub(BYTES_BEFORE + char::MAX.len_utf8());
            window_start = window_start.after(&window[..dropped]);
            window.drain(..dropped);
        }
        window.extend_from_slice(&block.bytes);
        if place_offset.is_none() && window_start.after(&window) >= place {
            place_offset = window_start.offset_of(place, &window);
        }
        if place_offset.is_some_and(|offset| window.len() >= offset + BYTES_AFTER) {
            break;
        }
    }

    let offset = place_offset.unwrap_or(window.len());
    let mut from = next_character(&window, offset.saturating_sub(BYTES_BEFORE));
    // The text starts with a whole line if it can.
    if from > 0
        && let Some(line_end) = memchr::memchr(b'\n', &window[from..offset])
    {
        from += line_end + 1;
    }
    let to = next_character(&window, offset + BYTES_AFTER);
    Ok((window_start.after(&window[..from]), String::from_utf8_lossy(&window[from..to]).into()))
}

/// The first offset from `from` on at which a UTF-8 character starts, or else the end.
fn next_character(bytes: &[u8], from: usize) -> usize {
    let is_continuation = |byte: u8| byte & 0xC0 == 0x80;
    (from..bytes.len()).find(|&at| !is_continuation(bytes[at])).unwrap_or(bytes.len())
}
