//! Parquet. The columns of a row group are shared out among lanes, which encode side by side.

use std::{
    io,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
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

use super::{
    Writer,
    pool::{Pool, Relay},
    size::{array_size, stored_size},
    target::Sink,
};
use crate::{Error, Result, value::Printer};

/// What a run's open row groups may weigh together: their cells' bytes, and [`CELL`] more for each.
const MOST_WEIGHT: usize = 32 << 20;
/// What the encoder keeps for a cell until its page is full.
const CELL: usize = 8;
/// How many cells of a column decide whether it gets a dictionary.
const SAMPLE: usize = 1024;
/// Nobody looks rows up by the least and greatest of texts that are this long on average.
const LONG_TEXT: usize = 64;

/// What the Parquet files of one run hold in memory.
#[derive(Default)]
pub struct Budget {
    files: AtomicUsize,
    weight: AtomicUsize,
}

pub struct Parquet {
    schema: SchemaRef,
    budget: Arc<Budget>,
    /// Until the first rows show how the columns are best encoded.
    sink: Option<Sink>,
    file: Option<File>,
}

struct File {
    writer: SerializedFileWriter<Sink>,
    factory: ArrowRowGroupWriterFactory,
    /// For each leaf of the Parquet schema, the column that it belongs to.
    owners: Vec<usize>,
    /// Those of the row group that is being written, if any.
    lanes: Vec<Relay<Lane>>,
    weight: usize,
}

/// Some columns, each with its index and the writers of its leaves.
#[derive(Default)]
struct Lane {
    open: Vec<(usize, Vec<ArrowColumnWriter>)>,
    closed: Vec<(usize, ArrowColumnChunk)>,
}

impl Parquet {
    pub fn new(schema: SchemaRef, sink: Sink, budget: &Arc<Budget>) -> Parquet {
        budget.files.fetch_add(1, Relaxed);
        Parquet { schema, budget: budget.clone(), sink: Some(sink), file: None }
    }

    fn file(&mut self, sample: &RecordBatch) -> Result<&mut File> {
        if let Some(sink) = self.sink.take() {
            let writer = ArrowWriter::try_new(sink, self.schema.clone(), Some(properties(sample)))?;
            let (writer, factory) = writer.into_serialized_writer()?;
            let leaves = writer.schema_descr();
            let owners = (0..leaves.num_columns()).map(|leaf| leaves.get_column_root_idx(leaf)).collect();
            self.file = Some(File { writer, factory, owners, lanes: Vec::new(), weight: 0 });
        }
        self.file.as_mut().ok_or_else(|| Error::new("the file could not be started"))
    }
}

impl Writer for Parquet {
    fn write(&mut self, _: usize, records: RecordBatch, pool: &Pool) -> Result<()> {
        let budget = self.budget.clone();
        let file = self.file(&records)?;
        if file.lanes.is_empty() {
            file.start_group(&records, pool.width())?;
        }
        let weight = stored_size(&records) + CELL * records.num_rows() * file.owners.len();
        file.weight += weight;
        let records = Arc::new(records);
        for lane in &mut file.lanes {
            let records = records.clone();
            lane.then(pool, move |lane| lane.write(&records))?;
        }
        // Ending a group far below its share would free little, and leave the file in crumbs.
        let full = budget.weight.fetch_add(weight, Relaxed) + weight >= MOST_WEIGHT;
        if full && file.weight >= MOST_WEIGHT / (2 * budget.files.load(Relaxed)) {
            budget.weight.fetch_sub(file.weight, Relaxed);
            file.end_group(pool)?;
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>, pool: &Pool) -> Result<Vec<Error>> {
        self.file(&RecordBatch::new_empty(self.schema.clone()))?.end_group(pool)?;
        if let Some(file) = self.file {
            file.writer.close()?;
        }
        Ok(Vec::new())
    }
}

impl File {
    /// Gives each column, the largest first, to the lane that has least to do.
    fn start_group(&mut self, sample: &RecordBatch, width: usize) -> Result<()> {
        let mut columns: Vec<_> = (0..sample.num_columns()).map(|column| (column, Vec::new())).collect();
        for (writer, &owner) in
            self.factory.create_column_writers(self.writer.flushed_row_groups().len())?.into_iter().zip(&self.owners)
        {
            columns[owner].1.push(writer);
        }
        let sizes: Vec<usize> = sample.columns().iter().map(|array| array_size(array)).collect();
        columns.sort_by_key(|&(column, _)| std::cmp::Reverse(sizes[column]));
        let mut lanes: Vec<(usize, Lane)> = (0..width.min(columns.len())).map(|_| Default::default()).collect();
        for column in columns {
            if let Some((load, lane)) = lanes.iter_mut().min_by_key(|(load, _)| *load) {
                *load += sizes[column.0];
                lane.open.push(column);
            }
        }
        self.lanes = lanes.into_iter().map(|(_, lane)| Relay::new(lane)).collect();
        Ok(())
    }

    fn end_group(&mut self, pool: &Pool) -> Result<()> {
        if self.lanes.is_empty() {
            return Ok(());
        }
        self.lanes.iter_mut().try_for_each(|lane| lane.then(pool, Lane::close))?;
        let mut chunks = Vec::new();
        for lane in self.lanes.drain(..) {
            chunks.append(&mut lane.finish()?.closed);
        }
        // The sort is stable, so the leaves of one column stay in order.
        chunks.sort_by_key(|&(column, _)| column);
        self.weight = 0;
        // Writing it before the next one starts keeps only one in memory.
        let mut group = self.writer.next_row_group()?;
        chunks.into_iter().try_for_each(|(_, chunk)| chunk.append_to_row_group(&mut group))?;
        Ok(group.close().map(drop)?)
    }
}

impl Lane {
    fn write(&mut self, records: &RecordBatch) -> Result<()> {
        for (column, writers) in &mut self.open {
            let leaves = compute_leaves(records.schema_ref().field(*column), records.column(*column))?;
            writers.iter_mut().zip(&leaves).try_for_each(|(writer, leaf)| writer.write(leaf))?;
        }
        Ok(())
    }

    fn close(&mut self) -> Result<()> {
        for (column, writers) in self.open.drain(..) {
            for writer in writers {
                self.closed.push((column, writer.close()?));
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
        .set_data_page_size_limit(256 << 10);
    for (column, array) in sample.schema_ref().fields().iter().zip(sample.columns()) {
        let path = || column.name().as_str().into();
        if !array.data_type().is_nested() && is_unique(column, array) {
            properties = properties.set_column_dictionary_enabled(path(), false);
        }
        if array.as_string_opt::<i32>().is_some() && array_size(array) > LONG_TEXT * array.len() {
            properties = properties.set_column_statistics_enabled(path(), EnabledStatistics::None);
        }
    }
    properties.build()
}

/// Whether values repeat so seldom that a dictionary would only be filled and then given up.
fn is_unique(column: &Field, array: &dyn Array) -> bool {
    let printer = Printer::new(column, array);
    let (mut values, mut distinct) = (0, HashSet::default());
    for row in (0..array.len()).filter(|&row| !printer.is_null(row)).take(SAMPLE) {
        let mut text = String::new();
        printer.print_json(row, &mut text);
        distinct.insert(text);
        values += 1;
    }
    // Two repeats in a hundred among a thousand values mean about 25,000 different ones.
    (values - distinct.len()) * 50 < values
}

impl From<ParquetError> for Error {
    fn from(error: ParquetError) -> Error {
        match error {
            ParquetError::External(error) => error
                .downcast::<io::Error>()
                .map_or_else(|other| Error::new(other.to_string()), |error| (*error).into()),
            other => Error::new(other.to_string()),
        }
    }
}
