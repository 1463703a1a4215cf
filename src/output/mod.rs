//! Writes the ports of a run, all or nothing.
//!
//! [`route`] decides which port goes into which [`file`], and each format is a [`Writer`] whose work
//! runs on the [`pool`]. Files are [`staged`] until the [`commit`].

mod commit;
mod file;
mod format;
mod nest;
mod pool;
mod remote;
mod route;
mod size;
mod staged;
mod target;

// The formats.
mod arrow;
mod csv;
mod json;
mod parquet;
mod sqlite;
mod text;
mod xlsx;
mod xml;

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use arrow_array::RecordBatch;

use self::{
    commit::Finished,
    file::File,
    pool::Pool,
    remote::Sent,
    route::{Request, Route, Routes},
    target::Target,
};
pub use self::{
    csv::looks_like_formula, format::Format, nest::Nest, route::is_rows, size::stored_size, staged::abandon,
};
use crate::{
    Error, Progress, Result, Step,
    error::Kind,
    files::{
        Source,
        remote::{Remote, is_url},
    },
    parallel,
    port::{PerPort, PortId, Ports},
    step::{Context, Output},
};

/// The open outputs of one run. Dropping them leaves earlier files as they were.
pub struct Outputs {
    // Fields drop in this order, so no thread still writes a file when it is removed.
    pool: Pool,
    files: Vec<File>,
    taken: PerPort<bool>,
    /// Whether port `rows` goes to a file.
    keeps_rows: bool,
}

/// What outputs need to know about their run.
pub struct Job<'a> {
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

/// One format's way to write one file.
trait Writer: Send {
    /// Takes some rows, at least one, of the file's table with this index.
    fn write(&mut self, table: usize, records: RecordBatch, pool: &Pool) -> Result<()>;

    /// Writes the last byte, and gives warnings.
    fn finish(self: Box<Self>, pool: &Pool) -> Result<Vec<Error>>;
}

/// What is wrong with a step's outputs, found without touching a file.
pub fn check(outputs: &[Output], ports: &Ports, context: &Context) -> Vec<Error> {
    Routes::new(outputs, ports, context, Target::guess).errors
}

/// Tries an output's place before its ports are known, so that a slip costs no long reading.
pub fn try_place(output: &Output) -> Result<()> {
    let request = Request::new(None, output, &Context::default(), Target::find).map_err(|(_, error)| error)?;
    let Some(Request { target, path, .. }) = request.filter(|request| request.target.is_file()) else { return Ok(()) };
    target.open(&[]).map(drop).map_err(|error| error.in_file(path.display()))
}

/// For each port, whether its rows have somewhere to go or are discarded on purpose.
pub fn taken(outputs: &[Output], ports: &Ports, context: &Context) -> PerPort<bool> {
    Routes::new(outputs, ports, context, Target::guess).taken
}

/// The files that a run would write. It replaces them whole, except for a database.
pub fn destinations(outputs: &[Output], ports: &Ports, context: &Context) -> Vec<PathBuf> {
    let files = Routes::new(outputs, ports, context, Target::find).files.into_iter();
    let place = |route: Route| match route.target {
        Target::File(path) => Some(path),
        Target::Remote(url) => Some(url.to_string().into()),
        _ => None,
    };
    files.filter_map(place).collect()
}

/// Whether something is known to be at one of the [`destinations`].
pub fn is_occupied(destination: &Path) -> bool {
    match Target::guess(destination) {
        Target::Remote(url) => Remote::find(&url).is_ok_and(|found| found.is_some()),
        _ => destination.exists(),
    }
}

/// Fails for a URL, to which only rows can be written.
pub fn check_local(path: &Path) -> Result<()> {
    match is_url(&path.to_string_lossy()) {
        true => Err(Error::new("only rows can be written to a URL").remedy("Choose a path on this machine.")),
        false => Ok(()),
    }
}

/// Writes a file that is not rows, such as a step, all or nothing.
pub fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    check_local(path)?;
    let write = || {
        let (mut sink, staged) = Target::find(path).open(&[])?;
        sink.write_all(bytes).and_then(|()| sink.flush())?;
        drop(sink);
        let Some(staged) = staged else { return Ok(()) };
        // Unlike rows, it cannot be made again after a power cut. Not every file system can sync.
        _ = fs::File::options().write(true).open(&staged.hidden).and_then(|file| file.sync_all());
        staged.put_in_place()
    };
    write().map_err(|error| error.in_file(path.display()))
}

impl Outputs {
    /// Unless an output is for `rows`, that port goes to standard output as CSV.
    pub fn open(job: &Job) -> Result<Outputs> {
        let Routes { files, taken, errors, .. } = Routes::new(job.outputs, job.ports, job.context, Target::find);
        if let Some(error) = errors.into_iter().next() {
            return Err(error);
        }
        let budget = Arc::default();
        let files = files.into_iter().map(|route| File::open(route, job, &budget)).collect::<Result<Vec<_>>>()?;
        let keeps_rows = files
            .iter()
            .any(|file| file.staged.is_some() && file.route.tables.iter().any(|table| table.port == job.ports.main()));
        Ok(Outputs { pool: Pool::new(parallel::threads(job.threads)), files, taken, keeps_rows })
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
        self.files.iter_mut().try_for_each(|file| {
            file.write(port, records, &self.pool).map_err(|error| blame(&file.route.name, self.keeps_rows, error))
        })
    }

    /// Puts every file in its place.
    pub fn commit(self, progress: &Progress) -> Result<Written> {
        let (mut written, mut finished, mut sent) = (Written::default(), Vec::new(), Vec::new());
        for file in self.files {
            let (name, format, target) = (file.route.name.clone(), file.route.format, file.route.target.clone());
            let (warnings, staged) = file.finish(&self.pool).map_err(|error| blame(&name, self.keeps_rows, error))?;
            written.warnings.extend(warnings.into_iter().map(|warning| warning.in_file(&name)));
            let Some(staged) = staged else { continue };
            written.files.push(name.clone());
            match target {
                Target::Remote(url) => sent.push(Sent::new(url, format, staged, progress)?),
                _ => finished.push(Finished { name, format, staged }),
            }
        }
        commit::commit(&finished, &mut sent, progress).map(|()| written)
    }
}

/// Names the output in an error. A closed pipe may end a run quietly only if that loses no file of its rows.
fn blame(name: &str, keeps_rows: bool, error: Error) -> Error {
    match error.kind {
        Kind::ClosedPipe if keeps_rows => Error::new("its reader stopped reading, so no file was written")
            .remedy("Read it to the end, or write it to a file."),
        _ => error,
    }
    .in_file(name)
}

/// A printed Integer or Decimal as a float, if it has at most the 15 digits that a float always keeps.
fn exact_number(printed: &str) -> Option<f64> {
    let digits = printed.trim_start_matches(['-', '0', '.']);
    let digits = if printed.contains('.') { digits.trim_end_matches('0') } else { digits };
    (digits.bytes().filter(u8::is_ascii_digit).count() <= 15).then(|| fast_float2::parse(printed).ok())?
}
