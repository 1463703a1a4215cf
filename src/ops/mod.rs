//! The operations of a step, applied in order to the rows of port `rows`.

use arrow_schema::SchemaRef;

use crate::{
    Error, Result,
    batch::{Batch, Port, ROWS},
    step::{Context, Operation},
};

/// The port for rows that fail a Validate.
pub const INVALID: &str = "invalid";
/// Another name for port `rows`, after an Extract.
pub const REST: &str = "rest";

/// Operations that have been checked against the rows that they will get.
pub struct Operations {
    ports: Vec<Port>,
}

/// Applies the operations on one thread. No batch depends on those before it.
pub struct Worker<'a> {
    operations: &'a Operations,
}

/// What became of one batch.
#[derive(Debug)]
pub struct Applied {
    /// One for each of [`Operations::ports`], perhaps without rows.
    pub batches: Vec<Batch>,
    /// For each of `batches`, the input row that each of its rows came from.
    pub inputs: Vec<Vec<usize>>,
    /// How many rows went into each operation.
    pub stages: Vec<u64>,
    /// The input rows that an operation could not handle, each once and in order. They are on no port.
    pub failures: Vec<(usize, Error)>,
}

impl Operations {
    /// Checks operations that are to get `rows`, and compiles their schemas. Each error names its setting.
    pub fn new(operations: &[Operation], rows: SchemaRef, context: &Context) -> Result<Operations, Vec<Error>> {
        if !operations.is_empty() {
            todo!("{context:?}")
        }
        Ok(Operations { ports: vec![Port { name: ROWS.into(), schema: rows, parent: None }] })
    }

    /// `rows` as it leaves the last operation, then `invalid` and the extract ports.
    pub fn ports(&self) -> &[Port] {
        &self.ports
    }

    pub fn worker(&self) -> Worker<'_> {
        Worker { operations: self }
    }
}

impl Worker<'_> {
    pub fn apply(&mut self, batch: Batch) -> Result<Applied> {
        _ = self.operations;
        let inputs = vec![(0..batch.records.num_rows()).collect()];
        Ok(Applied { batches: vec![batch], inputs, stages: Vec::new(), failures: Vec::new() })
    }
}
