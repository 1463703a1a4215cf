//! One output of a run. It picks its own ports' batches, nests them, and joins small ones for its destination.

use std::{mem, sync::Arc};

use arrow_array::RecordBatch;
use arrow_select::concat::concat_batches;

use super::{
    OutputJob,
    destination::Destination,
    leftovers::are_unread_columns,
    pool::WriterPool,
    route::Route,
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
    pub route: Route,
    /// For each table.
    waiting: Vec<SmallBatches>,
    budget: Arc<MemoryBudget>,
    /// An optional route has none until it has rows.
    destination: Option<Box<dyn Destination>>,
    /// It stays set when the commit takes the destination.
    is_open: bool,
}

/// Batches that are too small to write yet.
#[derive(Clone, Default)]
struct SmallBatches {
    batches: Vec<RecordBatch>,
    rows: usize,
    bytes: usize,
}

impl OpenOutput {
    pub fn new(route: Route, job: &OutputJob, budget: &Arc<MemoryBudget>) -> Result<OpenOutput> {
        let name = route.target.name();
        let waiting = vec![SmallBatches::default(); route.tables.len()];
        let mut output = OpenOutput { name, route, waiting, budget: budget.clone(), destination: None, is_open: false };
        if !output.route.is_optional {
            output.open(job)?;
        } else if !output.route.is_beside {
            // A typing error should not wait for the night on which there are unread values.
            output.route.target.probe().map_err(|error| output.about_path(error))?;
        }
        Ok(output)
    }

    pub fn spec<'a>(&'a self, job: &'a OutputJob) -> OutputSpec<'a> {
        OutputSpec {
            settings: &self.route.settings,
            tables: self.route.tables.iter().map(|routed| routed.table.clone()).collect(),
            step: job.step,
            ports: job.ports,
            budget: &self.budget,
            force: job.force,
        }
    }

    fn open(&mut self, job: &OutputJob) -> Result<()> {
        let opened = self.route.target.open(&self.spec(job), job.inputs);
        self.destination = Some(opened.map_err(|error| self.about_path(error))?);
        self.is_open = true;
        Ok(())
    }

    fn about_path(&self, error: Error) -> Error {
        error.in_file(&self.name).about(self.route.setting("path"))
    }

    pub fn is_open(&self) -> bool {
        self.is_open
    }

    /// Hands the destination over, if it needs a commit.
    pub fn take_for_commit(&mut self) -> Option<Box<dyn Destination>> {
        self.destination.take_if(|destination| destination.commit_order().is_some())
    }

    /// Whether it has rows that show only after the commit. Those of a stream show as they are written.
    pub fn needs_commit(&self) -> bool {
        self.destination.as_ref().is_some_and(|destination| destination.commit_order().is_some())
    }

    pub fn has_table(&self, port: PortId) -> bool {
        self.route.tables.iter().any(|routed| routed.table.port == port)
    }

    /// Takes a batch of any port, and ignores it if the port does not go to this output.
    pub fn write(&mut self, port: PortId, records: &RecordBatch, job: &OutputJob, pool: &WriterPool) -> Result<()> {
        if !self.is_open() && self.has_table(port) {
            self.open(job)?;
        }
        for index in 0..self.route.tables.len() {
            let routed = &mut self.route.tables[index];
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
    pub fn finish(&mut self, job: &OutputJob, pool: &WriterPool) -> Result<Vec<Error>> {
        if !self.is_open() && self.must_clear_earlier_rows(job)? {
            self.open(job)?;
        }
        for index in 0..self.route.tables.len() {
            self.flush(index, pool)?;
        }
        self.destination.as_mut().map_or(Ok(Vec::new()), |destination| destination.finish(pool))
    }

    /// Whether earlier unread values may be where only writing can remove them: in a database or a remote file.
    fn must_clear_earlier_rows(&self, job: &OutputJob) -> Result<bool> {
        let target = &self.route.target;
        match target.as_file() {
            Some(file) if file.local_path().is_some() || file.is_input(job.inputs) => Ok(false),
            Some(file) => Ok(file.earlier_columns(&self.route.settings)?.is_some_and(|it| are_unread_columns(&it))),
            None => Ok(target.file().is_some_and(|database| super::is_occupied(&database))),
        }
    }

    fn flush(&mut self, table: usize, pool: &WriterPool) -> Result<()> {
        let records = match mem::take(&mut self.waiting[table]).batches.as_slice() {
            [] => return Ok(()),
            [one] => one.clone(),
            several => concat_batches(&self.route.tables[table].table.schema, several)?,
        };
        self.destination.as_mut().expect("the first rows open it").write(table, records, pool)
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
