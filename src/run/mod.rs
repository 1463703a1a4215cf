//! Wires the stages of a run together.

use crate::{
    Error, Progress, Result, Step,
    batch::{Batch, Port},
    files::Source,
    step::{Context, Output},
};

/// A step that has been checked, and can run.
pub struct Plan {}

/// What a run did.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    /// Each port's name and number of rows, in the order of [`Plan::ports`].
    pub ports: Vec<(String, u64)>,
    /// The rows that went into each operation, and then those that left the last.
    pub stages: Vec<u64>,
    pub files_read: usize,
    pub files_written: Vec<String>,
    /// How many repairs `lenient` made.
    pub repairs: u64,
    pub warnings: Vec<Error>,
}

/// The first rows of a run, with their faults in place.
#[derive(Clone, Debug, Default)]
pub struct Preview {
    /// Every port but `rejects`, with its batches.
    pub ports: Vec<(Port, Vec<Batch>)>,
    /// What would stop a run, apart from faulty cells. The rows before it are kept.
    pub error: Option<Error>,
    /// Whether these are all the rows that a run would give.
    pub complete: bool,
    pub summary: Summary,
}

impl Plan {
    /// Checks a step that is to read `sources`. Each error names its setting.
    ///
    /// Schemas are compiled here, and a flat file with no fields is opened to find its columns.
    pub fn new(step: &Step, context: &Context, sources: Vec<Source>) -> Result<Plan, Vec<Error>> {
        todo!("{step:?} {context:?} {sources:?}")
    }

    /// `rows`, the child tables, the ports of the operations, and `rejects`.
    pub fn ports(&self) -> &[Port] {
        todo!()
    }

    /// Reads everything and writes `outputs`, whose paths start at `context`. 0 threads is all cores.
    pub fn run(&self, outputs: &[Output], context: &Context, threads: usize, progress: &Progress) -> Result<Summary> {
        todo!("{outputs:?} {context:?} {threads} {progress:?}")
    }

    /// Reads as far as the first `rows` rows, and writes nothing.
    pub fn preview(&self, rows: u64, progress: &Progress) -> Preview {
        todo!("{rows} {progress:?}")
    }
}
