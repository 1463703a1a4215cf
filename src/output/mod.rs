//! Writes the ports of a run, all or nothing.
//!
//! | Module | Job |
//! |---|---|
//! | [`route`] | Decides which port goes to which output, and which tables are [`nest`]ed. |
//! | [`destination`] | Where rows end up: a file, a stream, a remote file or a database. |
//! | [`format`](mod@format) | Turns rows into bytes, for the destinations that take bytes. |
//! | [`open`] | Hands each batch to the destinations that want it. |
//! | [`commit`] | Makes all outputs show at the end of a run, or none. |
//! | [`pool`] | The threads on which rows are encoded. |

mod commit;
mod destination;
mod format;
mod nest;
mod open;
mod pool;
mod route;
mod size;
mod spec;
#[cfg(test)]
mod tests;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use arrow_array::RecordBatch;

pub use self::{
    destination::abandon,
    format::{Format, looks_like_formula},
    nest::Nest,
    route::is_rows,
    size::stored_size,
};
use self::{
    destination::{Lookup, PathKind},
    open::OpenOutput,
    pool::WriterPool,
    route::Routes,
};
use crate::{
    Error, Progress, Result, Step,
    error::Kind,
    files::{
        Source,
        remote::{RemoteItem, is_url},
    },
    parallel,
    port::{PerPort, PortId, Ports},
    step::{Context, Output},
};

/// The open outputs of one run. Dropping them leaves earlier files as they were.
pub struct Outputs {
    // Fields drop in this order, so no thread still writes a file when it is removed.
    pool: WriterPool,
    outputs: Vec<OpenOutput>,
    taken: PerPort<bool>,
    /// Whether the main table goes to an output that shows only after the commit.
    main_table_needs_commit: bool,
}

/// What outputs need to know about their run.
pub struct OutputJob<'a> {
    /// Its name names sheets and database tables. Its own outputs are not looked at.
    pub step: &'a Step,
    pub ports: &'a Ports,
    pub outputs: &'a [Output],
    /// For the paths of `outputs`.
    pub context: &'a Context,
    pub inputs: &'a [Source],
    /// 0 is one for each core.
    pub threads: usize,
}

/// What a run wrote.
#[derive(Clone, Debug, Default)]
pub struct Written {
    pub files: Vec<String>,
    pub warnings: Vec<Error>,
}

/// What is wrong with a step's outputs, found without touching a file.
pub fn check(outputs: &[Output], ports: &Ports, context: &Context) -> Vec<Error> {
    Routes::new(outputs, ports, context, Lookup::SpellingOnly).errors
}

/// Tries whether an output can be written before its ports are known, so that a typing error costs no long reading.
pub fn probe(output: &Output) -> Result<()> {
    if route::is_discarded(output) {
        return Ok(());
    }
    let target = destination::recognize(output, &Context::default(), Lookup::FileSystem).map_err(|it| it.error)?;
    target.probe().map_err(|error| error.in_file(target.name()))
}

/// For each port, whether its rows have somewhere to go or are discarded on purpose.
pub fn taken(outputs: &[Output], ports: &Ports, context: &Context) -> PerPort<bool> {
    Routes::new(outputs, ports, context, Lookup::SpellingOnly).taken
}

/// The files that a run would write. It replaces them whole, except for a database.
pub fn files_to_write(outputs: &[Output], ports: &Ports, context: &Context) -> Vec<PathBuf> {
    let routes = Routes::new(outputs, ports, context, Lookup::FileSystem).routes;
    routes.iter().filter_map(|route| route.target.file()).collect()
}

/// Whether something is known to be at one of the [`files_to_write`].
pub fn is_occupied(destination: &Path) -> bool {
    match PathKind::of(destination, Lookup::SpellingOnly) {
        PathKind::Remote(url) => RemoteItem::find(&url).is_ok_and(|found| found.is_some()),
        _ => destination.exists(),
    }
}

/// Fails for a URL, to which only rows can be written.
pub fn check_local(path: &Path) -> Result<()> {
    if is_url(&path.to_string_lossy()) {
        return Err(Error::new("only rows can be written to a URL").remedy("Choose a path on this machine."));
    }
    Ok(())
}

/// Writes a file that is not rows, such as a step, all or nothing.
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    check_local(path)?;
    destination::write_whole(path, bytes).map_err(|error| error.in_file(path.display()))
}

impl Outputs {
    /// Unless an output is for `rows`, that port goes to standard output as CSV.
    pub fn open(job: &OutputJob) -> Result<Outputs> {
        let Routes { routes, taken, errors } = Routes::new(job.outputs, job.ports, job.context, Lookup::FileSystem);
        if let Some(error) = errors.into_iter().next() {
            return Err(error);
        }
        let budget = Arc::default();
        let mut outputs = Vec::new();
        for route in routes {
            outputs.push(OpenOutput::open(route, job, &budget)?);
        }
        let main_table_needs_commit =
            outputs.iter().any(|output| output.needs_commit() && output.has_table(job.ports.main()));
        let pool = WriterPool::new(parallel::threads(job.threads));
        Ok(Outputs { pool, outputs, taken, main_table_needs_commit })
    }

    /// Whether rows on this port have somewhere to go, or are discarded on purpose.
    pub fn takes(&self, port: PortId) -> bool {
        self.taken[port]
    }

    /// Batches may be of any size. A row's child rows are written before the row itself.
    pub fn write(&mut self, port: PortId, records: &RecordBatch) -> Result<()> {
        if records.num_rows() == 0 {
            return Ok(());
        }
        for output in &mut self.outputs {
            output
                .write(port, records, &self.pool)
                .map_err(|error| write_error(error, &output.name, self.main_table_needs_commit))?;
        }
        Ok(())
    }

    /// Finishes every output, and then makes them all show.
    pub fn commit(mut self, progress: &Progress) -> Result<Written> {
        let mut written = Written::default();
        let mut to_commit = Vec::new();
        for output in &mut self.outputs {
            let warnings = output
                .finish(&self.pool)
                .map_err(|error| write_error(error, &output.name, self.main_table_needs_commit))?;
            written.warnings.extend(warnings.into_iter().map(|warning| warning.in_file(&output.name)));
            if output.needs_commit() {
                written.files.push(output.name.clone());
                let destination = output.destination.as_mut();
                destination.upload(progress).map_err(|error| error.in_file(destination.name()))?;
                to_commit.push(destination);
            }
        }
        commit::commit(to_commit, progress)?;
        Ok(written)
    }
}

/// Names the output in an error from writing it.
///
/// A closed pipe ends a run quietly, as it should when the rows are piped into `head`. But if the main
/// table also goes to a file, that file is lost, and the user must be told.
fn write_error(error: Error, output_name: &str, main_table_needs_commit: bool) -> Error {
    if error.kind == Kind::ClosedPipe && main_table_needs_commit {
        return Error::new("its reader stopped reading, so no file was written")
            .remedy("Read it to the end, or write it to a file.")
            .in_file(output_name);
    }
    error.in_file(output_name)
}
