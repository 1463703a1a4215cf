//! Reads a file's events with quick-xml and does nothing with them: the yardstick of `bench/peers.py`.

use std::{error::Error, fs::File, io::BufReader};

use quick_xml::{Reader, events::Event};

fn main() -> Result<(), Box<dyn Error>> {
    let file = File::open(std::env::args().nth(1).ok_or("name an XML file")?)?;
    let (mut reader, mut buffer, mut events) =
        (Reader::from_reader(BufReader::with_capacity(1 << 18, file)), Vec::new(), 0u64);
    while reader.read_event_into(&mut buffer)? != Event::Eof {
        buffer.clear();
        events += 1;
    }
    println!("{events}");
    Ok(())
}
