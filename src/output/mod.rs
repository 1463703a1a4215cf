//! Writes the ports of a run, all or nothing.

use arrow_array::RecordBatch;

use crate::{
    Result,
    batch::Port,
    files::Source,
    step::{Context, Output},
};

/// The open outputs of one run. Dropping them leaves earlier files as they were.
pub struct Outputs {}

/// What outputs need to know about their run.
pub struct Job<'a> {
    /// The step's name, which names sheets and database tables.
    pub name: &'a str,
    /// The first is `rows`.
    pub ports: &'a [Port],
    pub outputs: &'a [Output],
    /// For the paths of `outputs`.
    pub context: &'a Context,
    pub inputs: &'a [Source],
    pub threads: usize,
}

/// What is wrong with a step's outputs, found without touching a file.
pub fn check(outputs: &[Output], ports: &[Port], context: &Context) -> Vec<crate::Error> {
    _ = (outputs, ports, context);
    Vec::new()
}

impl Outputs {
    /// Unless an output is for `rows`, that port goes to standard output as CSV.
    pub fn open(job: &Job) -> Result<Outputs> {
        todo!("{}", job.name)
    }

    /// Whether rows on this port have somewhere to go, or are discarded on purpose.
    pub fn takes(&self, port: usize) -> bool {
        todo!("{port}")
    }

    /// Batches may be of any size. A row's child rows are written before the row itself.
    pub fn write(&mut self, port: usize, records: &RecordBatch) -> Result<()> {
        todo!("{port} {records:?}")
    }

    /// Puts every file in its place.
    pub fn commit(self) -> Result<Written> {
        todo!()
    }
}

/// What a run wrote.
#[derive(Clone, Debug, Default)]
pub struct Written {
    pub files: Vec<String>,
    pub warnings: Vec<crate::Error>,
}
