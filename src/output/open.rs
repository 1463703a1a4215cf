//! One open output. It picks its own ports' batches, nests them, and joins small ones for its destination.

use std::{mem, sync::Arc};

use arrow_array::RecordBatch;
use arrow_select::concat::concat_batches;

use super::{
    OutputJob,
    destination::Destination,
    pool::WriterPool,
    route::{Route, RoutedTable},
    size::stored_size,
    spec::{MemoryBudget, OutputSpec},
};
use crate::{Error, Result, port::PortId};

/// Batches are joined until they have this many rows or bytes, since each costs a task and a write.
const MIN_BATCH_ROWS: usize = 512;
const MIN_BATCH_BYTES: usize = 128 << 10;

pub struct OpenOutput {
    /// As messages show it.
    pub name: String,
    tables: Vec<RoutedTable>,
    /// For each table.
    waiting: Vec<SmallBatches>,
    pub destination: Box<dyn Destination>,
}

/// Batches that are too small to write yet.
#[derive(Clone, Default)]
struct SmallBatches {
    batches: Vec<RecordBatch>,
    rows: usize,
    bytes: usize,
}

impl OpenOutput {
    pub fn open(route: Route, job: &OutputJob, budget: &Arc<MemoryBudget>) -> Result<OpenOutput> {
        let name = route.target.name();
        let tables: Vec<_> = route.tables.iter().map(|routed| routed.table.clone()).collect();
        let spec = OutputSpec { settings: &route.settings, tables: &tables, step: job.step, ports: job.ports, budget };
        let destination =
            route.target.open(&spec, job.inputs).map_err(|error| error.in_file(&name).about(route.setting("path")))?;
        Ok(OpenOutput { name, tables: route.tables, waiting: vec![SmallBatches::default(); tables.len()], destination })
    }

    /// Whether its rows show only after the commit. Those of a stream show as they are written.
    pub fn needs_commit(&self) -> bool {
        self.destination.commit_order().is_some()
    }

    pub fn has_table(&self, port: PortId) -> bool {
        self.tables.iter().any(|routed| routed.table.port == port)
    }

    /// Takes a batch of any port, and ignores it if the port does not go to this output.
    pub fn write(&mut self, port: PortId, records: &RecordBatch, pool: &WriterPool) -> Result<()> {
        for index in 0..self.tables.len() {
            let routed = &mut self.tables[index];
            let own_rows = match &mut routed.nest {
                Some(nest) => nest.push(port, records)?,
                None if routed.table.port == port => Some(records.clone()),
                None => None,
            };
            let Some(own_rows) = own_rows else { continue };
            self.waiting[index].push(own_rows);
            if self.waiting[index].is_enough() {
                self.flush(index, pool)?;
            }
        }
        Ok(())
    }

    /// Writes the last rows, and gives warnings.
    pub fn finish(&mut self, pool: &WriterPool) -> Result<Vec<Error>> {
        for index in 0..self.tables.len() {
            self.flush(index, pool)?;
        }
        self.destination.finish(pool)
    }

    fn flush(&mut self, table: usize, pool: &WriterPool) -> Result<()> {
        let records = match mem::take(&mut self.waiting[table]).batches.as_slice() {
            [] => return Ok(()),
            [one] => one.clone(),
            several => concat_batches(&self.tables[table].table.schema, several)?,
        };
        self.destination.write(table, records, pool)
    }
}

impl SmallBatches {
    fn push(&mut self, records: RecordBatch) {
        self.rows += records.num_rows();
        // Measuring takes time, and is needless once there are enough rows.
        if self.rows < MIN_BATCH_ROWS {
            self.bytes += stored_size(&records);
        }
        self.batches.push(records);
    }

    fn is_enough(&self) -> bool {
        self.rows >= MIN_BATCH_ROWS || self.bytes >= MIN_BATCH_BYTES
    }
}
