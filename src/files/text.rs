//! Bytes in some encoding as a stream of UTF-8.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_8};

use crate::{
    Error, Result,
    error::{Fix, quote},
};

const BUFFER_SIZE: usize = 64 << 10;

/// The encoding with this name; UTF-8 for none.
pub fn encoding(label: &str) -> Result<&'static Encoding> {
    // The web's standard reads ASCII as windows-1252, under which no byte would be refused.
    if ["", "ascii", "us-ascii"].iter().any(|ascii| label.trim().eq_ignore_ascii_case(ascii)) {
        return Ok(UTF_8);
    }
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or_else(|| {
        Error::new(format!("the encoding {} is not known", quote(label))).with_fix(Fix::CorrectEncodingName)
    })
}

/// The error for bytes that are not text in `encoding`.
pub fn invalid_bytes(encoding: &'static Encoding) -> Error {
    Error::new(format!("these bytes are not {}", encoding.name())).with_fix(Fix::SetEncoding)
}

/// Reads `bytes` as UTF-8. A byte order mark wins over `label`, and is dropped.
pub fn decode<R: Read>(bytes: R, label: &str) -> Result<Decoded<R>> {
    let decoder = encoding(label)?.new_decoder();
    Ok(Decoded {
        bytes: BufReader::with_capacity(BUFFER_SIZE, bytes),
        decoder,
        text: Vec::new(),
        consumed: 0,
        end: None,
    })
}

/// Gives all the text before a byte that does not fit the encoding, and then fails.
pub struct Decoded<R> {
    bytes: BufReader<R>,
    decoder: Decoder,
    text: Vec<u8>,
    /// How much of `text` has been read.
    consumed: usize,
    /// What follows `text`, once that is known: the end of the file, or an error.
    end: Option<Result<()>>,
}

impl<R: Read> Read for Decoded<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while self.consumed == self.text.len() {
            match &self.end {
                Some(Ok(())) => return Ok(0),
                Some(Err(error)) => return Err(io::Error::other(error.clone())),
                None => self.decode_more()?,
            }
        }
        let count = (&self.text[self.consumed..]).read(out)?;
        self.consumed += count;
        Ok(count)
    }
}

impl<R: Read> Decoded<R> {
    fn decode_more(&mut self) -> io::Result<()> {
        let bytes = self.bytes.fill_buf()?;
        let is_last = bytes.is_empty();
        // A byte becomes at most three, and the decoder may still hold the start of a character.
        self.text.resize((3 * bytes.len() + 16).min(BUFFER_SIZE), 0);
        let (result, read, written) = self.decoder.decode_to_utf8_without_replacement(bytes, &mut self.text, is_last);
        self.bytes.consume(read);
        self.text.truncate(written);
        self.consumed = 0;
        self.end = match result {
            DecoderResult::Malformed(..) => Some(Err(invalid_bytes(self.decoder.encoding()))),
            DecoderResult::InputEmpty if is_last => Some(Ok(())),
            _ => None,
        };
        Ok(())
    }
}
