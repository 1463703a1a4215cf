//! Standard output, a pipe or a device. Its rows show as they are written, and cannot be taken back.

use std::{fs::OpenOptions, io, path::Path};

use arrow_array::RecordBatch;

use super::{CommitOrder, Destination, Undo, staged::check_no_input};
use crate::{
    Error, Result,
    files::Source,
    output::{
        format::{ByteSink, ByteWriter, Format},
        pool::WriterPool,
        spec::OutputSpec,
    },
};

pub struct Stream {
    name: String,
    writer: ByteWriter,
}

impl Stream {
    pub fn new(name: String, sink: ByteSink, format: Format, spec: &OutputSpec) -> Result<Stream> {
        Ok(Stream { name, writer: ByteWriter::new(format, spec, sink, None)? })
    }
}

impl Destination for Stream {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn commit_order(&self) -> Option<CommitOrder> {
        None
    }

    fn write(&mut self, table: usize, records: RecordBatch, pool: &WriterPool) -> Result<()> {
        self.writer.write(table, records, pool)
    }

    fn finish(&mut self, pool: &WriterPool) -> Result<Vec<Error>> {
        self.writer.finish(pool)
    }

    fn commit(&mut self, _others_follow: bool) -> Result<Option<Undo>> {
        Ok(None)
    }
}

/// Fails if the shell has sent standard output to one of the inputs, as with `>> input.xml`.
pub fn open_stdout(inputs: &[Source]) -> Result<ByteSink> {
    check_no_input(same_file::Handle::stdout(), inputs)?;
    Ok(Box::new(io::stdout()))
}

/// Opens a named pipe or a device.
pub fn open_device(path: &Path) -> Result<ByteSink> {
    Ok(Box::new(OpenOptions::new().append(true).open(path)?))
}
