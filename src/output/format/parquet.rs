//! Parquet.
//!
//! A file is a series of row groups, each of which is encoded in memory and then written at once. The
//! columns of a row group are divided into sets, one for each thread, which encode side by side.

use std::{
    cmp::Reverse,
    io,
    sync::{Arc, atomic::Ordering::Relaxed},
};

use arrow_array::{Array, RecordBatch, cast::AsArray};
use arrow_schema::{Field, SchemaRef};
use foldhash::HashSet;
use parquet::{
    arrow::{
        ArrowWriter,
        arrow_writer::{ArrowColumnChunk, ArrowColumnWriter, ArrowRowGroupWriterFactory, compute_leaves},
    },
    basic::Compression,
    errors::ParquetError,
    file::{
        properties::{EnabledStatistics, WriterProperties},
        writer::SerializedFileWriter,
    },
};

use super::{ByteSink, FormatWriter};
use crate::{
    Error, Result,
    output::{
        pool::{TaskChain, WriterPool},
        size::{array_size, stored_size},
        spec::MemoryBudget,
    },
    value::Printer,
};

/// The memory that the open row groups of a run may take together.
const MAX_BUFFERED_BYTES: usize = 32 << 20;
/// What the encoder keeps for a cell, besides its value, until its page is full.
const BYTES_PER_CELL: usize = 8;
const MAX_PAGE_BYTES: usize = 256 << 10;
/// How many cells of a column decide whether it gets a dictionary.
const DICTIONARY_SAMPLE: usize = 1024;
/// A dictionary pays if one value in so many is a repeat. In the sample, that means up to about 25,000 different ones.
const MAX_VALUES_PER_REPEAT: usize = 50;
/// Nobody looks rows up by the least and greatest of texts that are longer than this on average.
const MAX_STATISTICS_TEXT_BYTES: usize = 64;

pub struct ParquetWriter {
    schema: SchemaRef,
    budget: Arc<MemoryBudget>,
    /// It moves into `file` when the first rows show how the columns are best encoded.
    sink: Option<ByteSink>,
    file: Option<ParquetFile>,
}

struct ParquetFile {
    writer: SerializedFileWriter<ByteSink>,
    factory: ArrowRowGroupWriterFactory,
    /// Parquet stores a nested column as several *leaves*. This has the index of the column for each leaf.
    column_of_leaf: Vec<usize>,
    /// Those of the row group that is open. It is empty between groups.
    column_sets: Vec<TaskChain<ColumnSet>>,
    /// About the memory that the open row group takes.
    buffered_bytes: usize,
}

/// The columns of a row group that one thread at a time encodes.
#[derive(Default)]
struct ColumnSet {
    open: Vec<OpenColumn>,
    encoded: Vec<EncodedLeaf>,
    /// The bytes of these columns in the group's first batch, as a measure of the work.
    sample_bytes: usize,
}

struct OpenColumn {
    index: usize,
    leaves: Vec<ArrowColumnWriter>,
}

struct EncodedLeaf {
    column: usize,
    data: ArrowColumnChunk,
}

impl ParquetWriter {
    pub fn new(schema: SchemaRef, sink: ByteSink, budget: &Arc<MemoryBudget>) -> ParquetWriter {
        budget.writers.fetch_add(1, Relaxed);
        ParquetWriter { schema, budget: budget.clone(), sink: Some(sink), file: None }
    }

    /// The first call starts the file, with the encodings that suit `sample`.
    fn started_file(&mut self, sample: &RecordBatch) -> Result<&mut ParquetFile> {
        if let Some(sink) = self.sink.take() {
            self.file = Some(ParquetFile::new(sink, self.schema.clone(), sample)?);
        }
        self.file.as_mut().ok_or_else(|| Error::new("the file could not be started"))
    }
}

impl FormatWriter for ParquetWriter {
    fn write(&mut self, _table: usize, records: RecordBatch, pool: &WriterPool) -> Result<()> {
        let budget = self.budget.clone();
        let file = self.started_file(&records)?;
        if file.column_sets.is_empty() {
            file.start_group(&records, pool.threads())?;
        }
        let bytes = stored_size(&records) + BYTES_PER_CELL * records.num_rows() * file.column_of_leaf.len();
        file.buffered_bytes += bytes;
        let records = Arc::new(records);
        for set in &mut file.column_sets {
            let records = records.clone();
            set.then(pool, move |set| set.write(&records))?;
        }

        let bytes_of_all_files = budget.bytes.fetch_add(bytes, Relaxed) + bytes;
        // Ending a group far below its share would free little, and fill the file with tiny groups.
        let half_a_share = MAX_BUFFERED_BYTES / (2 * budget.writers.load(Relaxed));
        if bytes_of_all_files >= MAX_BUFFERED_BYTES && file.buffered_bytes >= half_a_share {
            budget.bytes.fetch_sub(file.buffered_bytes, Relaxed);
            file.end_group(pool)?;
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>, pool: &WriterPool) -> Result<Vec<Error>> {
        // A table without rows still makes a file.
        let no_rows = RecordBatch::new_empty(self.schema.clone());
        self.started_file(&no_rows)?.end_group(pool)?;
        if let Some(file) = self.file {
            file.writer.close()?;
        }
        Ok(Vec::new())
    }
}

impl ParquetFile {
    fn new(sink: ByteSink, schema: SchemaRef, sample: &RecordBatch) -> Result<ParquetFile> {
        let writer = ArrowWriter::try_new(sink, schema, Some(properties(sample)))?;
        let (writer, factory) = writer.into_serialized_writer()?;
        let leaves = writer.schema_descr();
        let column_of_leaf = (0..leaves.num_columns()).map(|leaf| leaves.get_column_root_idx(leaf)).collect();
        Ok(ParquetFile { writer, factory, column_of_leaf, column_sets: Vec::new(), buffered_bytes: 0 })
    }

    /// Gives each column, the largest first, to the set that has least to do.
    fn start_group(&mut self, sample: &RecordBatch, threads: usize) -> Result<()> {
        let mut columns: Vec<_> =
            (0..sample.num_columns()).map(|index| OpenColumn { index, leaves: Vec::new() }).collect();
        let leaves = self.factory.create_column_writers(self.writer.flushed_row_groups().len())?;
        for (leaf, &column) in leaves.into_iter().zip(&self.column_of_leaf) {
            columns[column].leaves.push(leaf);
        }

        let sizes: Vec<usize> = sample.columns().iter().map(|array| array_size(array)).collect();
        columns.sort_by_key(|column| Reverse(sizes[column.index]));
        let mut sets: Vec<_> = (0..threads.min(columns.len())).map(|_| ColumnSet::default()).collect();
        for column in columns {
            if let Some(smallest) = sets.iter_mut().min_by_key(|set| set.sample_bytes) {
                smallest.sample_bytes += sizes[column.index];
                smallest.open.push(column);
            }
        }
        self.column_sets = sets.into_iter().map(TaskChain::new).collect();
        Ok(())
    }

    /// Writes the open row group, if any. Waiting for that before the next one starts keeps only one in memory.
    fn end_group(&mut self, pool: &WriterPool) -> Result<()> {
        if self.column_sets.is_empty() {
            return Ok(());
        }
        for set in &mut self.column_sets {
            set.then(pool, ColumnSet::close)?;
        }
        let mut leaves = Vec::new();
        for set in self.column_sets.drain(..) {
            leaves.append(&mut set.finish()?.encoded);
        }
        // The sort is stable, so the leaves of one column stay in order.
        leaves.sort_by_key(|leaf| leaf.column);
        self.buffered_bytes = 0;
        let mut group = self.writer.next_row_group()?;
        for leaf in leaves {
            leaf.data.append_to_row_group(&mut group)?;
        }
        group.close()?;
        Ok(())
    }
}

impl ColumnSet {
    fn write(&mut self, records: &RecordBatch) -> Result<()> {
        for column in &mut self.open {
            let values = compute_leaves(records.schema_ref().field(column.index), records.column(column.index))?;
            for (leaf, values) in column.leaves.iter_mut().zip(&values) {
                leaf.write(values)?;
            }
        }
        Ok(())
    }

    fn close(&mut self) -> Result<()> {
        for column in self.open.drain(..) {
            for leaf in column.leaves {
                self.encoded.push(EncodedLeaf { column: column.index, data: leaf.close()? });
            }
        }
        Ok(())
    }
}

/// Page indexes are left out, since they would stay in memory until the file ends.
fn properties(sample: &RecordBatch) -> WriterProperties {
    let mut properties = WriterProperties::builder()
        .set_compression(Compression::SNAPPY)
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_offset_index_disabled(true)
        .set_data_page_size_limit(MAX_PAGE_BYTES);
    for (column, array) in sample.schema_ref().fields().iter().zip(sample.columns()) {
        let path = || column.name().as_str().into();
        if !array.data_type().is_nested() && seldom_repeats(column, array) {
            properties = properties.set_column_dictionary_enabled(path(), false);
        }
        if array.as_string_opt::<i32>().is_some() && array_size(array) > MAX_STATISTICS_TEXT_BYTES * array.len() {
            properties = properties.set_column_statistics_enabled(path(), EnabledStatistics::None);
        }
    }
    properties.build()
}

/// Whether values repeat so seldom that a dictionary would only be filled and then given up.
fn seldom_repeats(column: &Field, array: &dyn Array) -> bool {
    let printer = Printer::new(column, array);
    let mut values = 0;
    let mut distinct = HashSet::default();
    for row in (0..array.len()).filter(|&row| !printer.is_null(row)).take(DICTIONARY_SAMPLE) {
        let mut text = String::new();
        printer.print_json(row, &mut text);
        distinct.insert(text);
        values += 1;
    }
    let repeats = values - distinct.len();
    values > repeats * MAX_VALUES_PER_REPEAT
}

impl From<ParquetError> for Error {
    fn from(error: ParquetError) -> Error {
        match error {
            ParquetError::External(error) => match error.downcast::<io::Error>() {
                Ok(error) => Error::from(*error),
                Err(other) => Error::new(other.to_string()),
            },
            other => Error::new(other.to_string()),
        }
    }
}
