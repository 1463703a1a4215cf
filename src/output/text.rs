//! What the text formats share: batches are encoded side by side, and written in order.

use std::{io::Write, sync::Arc};

use arrow_array::RecordBatch;

use super::{
    Writer,
    pool::{Pool, Relay},
    stored_size,
    target::Sink,
};
use crate::{Error, Result};

/// A format that writes each row by itself.
pub trait Encoder: Send + Sync + 'static {
    /// What stands before the first row and after the last.
    fn frame(&self) -> (String, String);

    /// Appends rows, of which the file has `before` already.
    fn encode(&self, records: &RecordBatch, before: u64, out: &mut String) -> Result<()>;
}

pub struct Text<E> {
    encoder: Arc<E>,
    sink: Relay<Sink>,
    /// Held back so that a run that fails before its first row prints nothing.
    head: String,
    tail: String,
    rows: u64,
}

impl<E: Encoder> Text<E> {
    pub fn new(encoder: E, sink: Sink) -> Text<E> {
        let (head, tail) = encoder.frame();
        Text { encoder: Arc::new(encoder), sink: Relay::new(sink), head, tail, rows: 0 }
    }
}

impl<E: Encoder> Writer for Text<E> {
    fn write(&mut self, _: usize, records: RecordBatch, pool: &Pool) -> Result<()> {
        let (encoder, before, mut text) = (self.encoder.clone(), self.rows, std::mem::take(&mut self.head));
        self.rows += records.num_rows() as u64;
        let encode = move || {
            text.reserve(stored_size(&records));
            encoder.encode(&records, before, &mut text).map(|()| text)
        };
        // Two readers that take turns at encoding keep each other busy, and no batch changes cores.
        let pool = if pool.width() > 2 { pool } else { &Pool::new(1) };
        self.sink.prepare_then(pool, encode, |sink, text| Ok(sink.write_all(text.as_bytes())?))
    }

    fn finish(self: Box<Self>, _: &Pool) -> Result<Vec<Error>> {
        let mut sink = self.sink.finish()?;
        sink.write_all((self.head + &self.tail).as_bytes())?;
        sink.flush()?;
        Ok(Vec::new())
    }
}
