//! The Arrow IPC file format, also called Feather.

use std::{io::Write, mem};

use arrow_array::RecordBatch;
use arrow_ipc::writer::FileWriter;
use arrow_schema::Schema;

use super::{ByteSink, FormatWriter};
use crate::{Error, Result, output::pool::WriterPool};

/// Writes are multiples of this, which lets the system cache the file in large pages.
const WRITE_UNIT: usize = 64 << 10;
/// The most that is reserved ahead for a batch. A slice reports the memory of the whole batch that it was cut from.
const MAX_RESERVED_BYTES: usize = 1 << 20;

/// Encodes each batch into a buffer, whose many small parts then take one write.
pub struct ArrowIpcWriter {
    encoder: FileWriter<Vec<u8>>,
    sink: ByteSink,
}

impl ArrowIpcWriter {
    pub fn new(schema: &Schema, sink: ByteSink) -> Result<ArrowIpcWriter> {
        Ok(ArrowIpcWriter { encoder: FileWriter::try_new(Vec::new(), schema)?, sink })
    }
}

impl FormatWriter for ArrowIpcWriter {
    /// Handing a batch to another thread would cost more than it saves, and so would a shared buffer.
    fn write(&mut self, _: usize, records: RecordBatch, _: &WriterPool) -> Result<()> {
        self.encoder.get_mut().reserve(records.get_array_memory_size().min(MAX_RESERVED_BYTES));
        self.encoder.write(&records)?;
        let buffer = self.encoder.get_mut();
        let rest = buffer.split_off(buffer.len() - buffer.len() % WRITE_UNIT);
        let whole_units = mem::replace(buffer, rest);
        Ok(self.sink.write_all(&whole_units)?)
    }

    fn finish(mut self: Box<Self>, _: &WriterPool) -> Result<Vec<Error>> {
        self.sink.write_all(&self.encoder.into_inner()?)?;
        self.sink.flush()?;
        Ok(Vec::new())
    }
}
