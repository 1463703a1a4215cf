//! The Arrow IPC file format, also called Feather.

use std::io::BufWriter;

use arrow_array::RecordBatch;
use arrow_ipc::writer::FileWriter;
use arrow_schema::Schema;

use super::{
    Writer,
    pool::{Pool, Relay},
    target::Sink,
};
use crate::{Error, Result};

/// Gathers a batch's many small buffers into few writes, and stays in the processor's cache.
const BUFFER: usize = 256 << 10;

pub struct Arrow(Relay<FileWriter<BufWriter<Sink>>>);

impl Arrow {
    pub fn new(schema: &Schema, sink: Sink) -> Result<Arrow> {
        Ok(Arrow(Relay::new(FileWriter::try_new(BufWriter::with_capacity(BUFFER, sink), schema)?)))
    }
}

impl Writer for Arrow {
    fn write(&mut self, _: usize, records: RecordBatch, pool: &Pool) -> Result<()> {
        self.0.then(pool, move |file| Ok(file.write(&records)?))
    }

    fn finish(self: Box<Self>, _: &Pool) -> Result<Vec<Error>> {
        self.0.finish()?.finish()?;
        Ok(Vec::new())
    }
}
