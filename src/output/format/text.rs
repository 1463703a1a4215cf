//! What the text formats share: batches are encoded side by side, and written in order.

use std::{io::Write, mem, sync::Arc};

use arrow_array::RecordBatch;

use super::{ByteSink, FormatWriter};
use crate::{
    Error, Result,
    output::{
        pool::{TaskChain, WriterPool},
        size::stored_size,
    },
};

/// With fewer threads, a batch is encoded by the thread that read it. Two readers that take turns at
/// encoding keep each other busy, and no batch changes cores.
const MIN_THREADS_FOR_POOL: usize = 3;

/// A format that writes each row by itself.
pub trait TextEncoder: Send + Sync + 'static {
    /// What stands before the first row.
    fn header(&self) -> String;

    /// What stands after the last row.
    fn footer(&self) -> String;

    /// Appends rows, which follow `rows_before` others in the output.
    fn encode(&self, records: &RecordBatch, rows_before: u64, out: &mut String) -> Result<()>;
}

pub struct TextWriter<E> {
    encoder: Arc<E>,
    sink: TaskChain<ByteSink>,
    /// It is held back until the first rows, so that a run that fails before them prints nothing.
    unwritten_header: String,
    rows: u64,
}

impl<E: TextEncoder> TextWriter<E> {
    pub fn new(encoder: E, sink: ByteSink) -> TextWriter<E> {
        let unwritten_header = encoder.header();
        TextWriter { encoder: Arc::new(encoder), sink: TaskChain::new(sink), unwritten_header, rows: 0 }
    }
}

impl<E: TextEncoder> FormatWriter for TextWriter<E> {
    fn write(&mut self, _table: usize, records: RecordBatch, pool: &WriterPool) -> Result<()> {
        let encoder = self.encoder.clone();
        let rows_before = self.rows;
        self.rows += records.num_rows() as u64;
        let mut text = mem::take(&mut self.unwritten_header);
        let encode = move || {
            text.reserve(stored_size(&records));
            encoder.encode(&records, rows_before, &mut text)?;
            Ok(text)
        };
        let pool = if pool.threads() >= MIN_THREADS_FOR_POOL { pool } else { &WriterPool::new(1) };
        self.sink.prepare_then(pool, encode, |sink, text| Ok(sink.write_all(text.as_bytes())?))
    }

    fn finish(self: Box<Self>, _pool: &WriterPool) -> Result<Vec<Error>> {
        let mut sink = self.sink.finish()?;
        let rest = self.unwritten_header + &self.encoder.footer();
        sink.write_all(rest.as_bytes())?;
        sink.flush()?;
        Ok(Vec::new())
    }
}
