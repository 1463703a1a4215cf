//! The Arrow IPC file format, also called Feather.

use std::{io::Write, mem};

use arrow_array::RecordBatch;
use arrow_ipc::writer::FileWriter;
use arrow_schema::Schema;

use super::{Writer, pool::Pool, target::Sink};
use crate::{Error, Result};

/// Writes are multiples of this, which lets the system cache the file in large pages.
const PIECE: usize = 64 << 10;

/// Encodes each batch into a buffer, whose many small parts then take one write.
pub struct Arrow {
    encoder: FileWriter<Vec<u8>>,
    sink: Sink,
}

impl Arrow {
    pub fn new(schema: &Schema, sink: Sink) -> Result<Arrow> {
        Ok(Arrow { encoder: FileWriter::try_new(Vec::new(), schema)?, sink })
    }
}

impl Writer for Arrow {
    /// Handing a batch to another thread would cost more than it saves, and so would a shared buffer.
    fn write(&mut self, _: usize, records: RecordBatch, _: &Pool) -> Result<()> {
        self.encoder.get_mut().reserve(records.get_array_memory_size().min(1 << 20));
        self.encoder.write(&records)?;
        let buffer = self.encoder.get_mut();
        let rest = buffer.split_off(buffer.len() - buffer.len() % PIECE);
        Ok(self.sink.write_all(&mem::replace(buffer, rest))?)
    }

    fn finish(mut self: Box<Self>, _: &Pool) -> Result<Vec<Error>> {
        self.sink.write_all(&self.encoder.into_inner()?)?;
        self.sink.flush()?;
        Ok(Vec::new())
    }
}
