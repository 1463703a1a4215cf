//! The least that reading a file takes, for `bench/peers.py` to compare with.
//!
//! A `.gz` file is only decompressed. Any other gives quick-xml's events, and nothing is done with them.

use std::{
    error::Error,
    fs::File,
    io::{BufRead, BufReader},
};

use quick_xml::{Reader, events::Event};

const BLOCK: usize = 256 << 10;

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).ok_or("name a file")?;
    let file = BufReader::with_capacity(BLOCK, File::open(&path)?);
    if path.ends_with(".gz") {
        let mut unpacked = BufReader::with_capacity(BLOCK, flate2::bufread::GzDecoder::new(file));
        while let length @ 1.. = unpacked.fill_buf()?.len() {
            unpacked.consume(length);
        }
    } else {
        let (mut reader, mut buffer) = (Reader::from_reader(file), Vec::new());
        while reader.read_event_into(&mut buffer)? != Event::Eof {
            buffer.clear();
        }
    }
    Ok(())
}
