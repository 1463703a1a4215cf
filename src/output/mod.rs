//! Writes the ports of a run, all or nothing.
//!
//! | Module | Job |
//! |---|---|
//! | [`route`] | Decides which port goes to which output, and which tables are [`nest`]ed. |
//! | [`destination`] | Where rows end up: a file, a stream, a remote file or a database. |
//! | [`format`](mod@format) | Turns rows into bytes, for the destinations that take bytes. |
//! | [`open`] | Hands each batch to the destinations that want it. |
//! | [`leftovers`] | Finds what earlier runs and people have left in the way, some of which would be a [`loss`]. |
//! | [`commit`] | Makes all outputs show at the end of a run, or none. |
//! | [`pool`] | The threads on which rows are encoded. |

mod commit;
mod destination;
mod format;
mod leftovers;
mod loss;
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
    destination::{ByteTarget, Lookup, OutputPath, PathKind},
    leftovers::Leftovers,
    loss::{Loss, refuse},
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
    port::{PerPort, PortId, Ports, Role},
    step::{Context, Output},
};

/// The open outputs of one run. Dropping them leaves earlier files as they were.
pub struct Outputs<'a> {
    // Fields drop in this order, so no thread still writes a file when it is removed.
    pool: WriterPool,
    outputs: Vec<OpenOutput>,
    job: &'a OutputJob<'a>,
    taken: PerPort<bool>,
    /// What the first unread value would destroy.
    losses_by_unread: Vec<Loss>,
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
    /// Whether the outputs may destroy what is not known to be xmlstep's own.
    pub force: bool,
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
///
/// `out.unread.csv` is not among them. Most runs do not write it, and a run itself refuses to replace another's.
pub fn files_to_write(outputs: &[Output], ports: &Ports, context: &Context) -> Vec<PathBuf> {
    let routes = Routes::new(outputs, ports, context, Lookup::FileSystem).routes;
    let named = routes.iter().filter(|route| !(route.is_optional && route.is_beside));
    named.filter_map(|route| route.target.file()).collect()
}

/// Tells whether a path or URL is a file of these outputs, or the folder that they are in.
pub fn own_files(outputs: &[Output], context: &Context) -> impl Fn(&Path) -> bool + use<> {
    let parse =
        |output: &Output| OutputPath::parse(&context.expand(&output.path).ok()?, context, Lookup::FileSystem).ok();
    let paths: Vec<OutputPath> =
        outputs.iter().filter(|output| !route::is_discarded(output)).filter_map(parse).collect();
    move |path| paths.iter().any(|output| output.accounts_for(path))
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

impl<'a> Outputs<'a> {
    /// Unless an output is for `rows`, that port goes to standard output as CSV.
    ///
    /// It fails if the run would destroy something, and is not forced.
    pub fn open(job: &'a OutputJob, progress: &Progress) -> Result<Outputs<'a>> {
        let Routes { routes, taken, errors } = Routes::new(job.outputs, job.ports, job.context, Lookup::FileSystem);
        if let Some(error) = errors.into_iter().next() {
            return Err(error);
        }
        let budget = Arc::default();
        let mut outputs = Vec::new();
        for route in routes {
            outputs.push(OpenOutput::new(route, job, &budget)?);
        }
        let losses = if job.force { Vec::new() } else { all_losses(&outputs, job, progress)? };
        if losses.iter().any(|loss| !loss.needs_unread) {
            refuse(&losses)?;
        }
        let main_table_needs_commit =
            outputs.iter().any(|output| output.needs_commit() && output.has_table(job.ports.main()));
        let pool = WriterPool::new(parallel::threads(job.threads));
        Ok(Outputs { pool, outputs, job, taken, losses_by_unread: losses, main_table_needs_commit })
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
        if self.job.ports.role(port) == Role::Unread {
            refuse(&self.losses_by_unread)?;
        }
        for output in &mut self.outputs {
            output
                .write(port, records, self.job, &self.pool)
                .map_err(|error| write_error(error, &output.name, self.main_table_needs_commit))?;
        }
        Ok(())
    }

    /// Writes the last rows of every output, and gives warnings. Nothing shows yet, except on a stream.
    pub fn finish(&mut self) -> Result<Vec<Error>> {
        let mut warnings = Vec::new();
        for output in &mut self.outputs {
            let own_warnings = output
                .finish(self.job, &self.pool)
                .map_err(|error| write_error(error, &output.name, self.main_table_needs_commit))?;
            warnings.extend(own_warnings.into_iter().map(|warning| warning.in_file(&output.name)));
        }
        // Reading may have taken hours, in which someone may have saved a workbook.
        warnings.extend(self.check_leftovers(|_| true)?.warnings);
        Ok(warnings)
    }

    /// Makes all finished outputs show, and gives their names.
    pub fn commit(mut self, progress: &Progress) -> Result<Vec<String>> {
        let names = self.outputs.iter().filter(|output| output.needs_commit()).map(|output| output.name.clone());
        let names = names.collect();
        let mut destinations: Vec<_> = self.outputs.iter_mut().filter_map(OpenOutput::take_for_commit).collect();
        for destination in &mut destinations {
            destination.upload(progress).map_err(|error| error.in_file(destination.name()))?;
        }
        let last_look = || Ok(self.check_leftovers(|file| file.local_path().is_some())?.to_remove);
        commit::commit(&mut destinations, &last_look, progress)?;
        Ok(names)
    }

    /// Looks at some of the files when all rows are written, and fails if the run may not destroy what is there.
    fn check_leftovers(&self, is_wanted: fn(&ByteTarget) -> bool) -> Result<Leftovers> {
        let mut leftovers = Leftovers::find(&self.outputs, self.job, is_wanted)?;
        leftovers.losses.retain(|loss| !loss.needs_unread && !self.job.force);
        refuse(&leftovers.losses)?;
        Ok(leftovers)
    }
}

/// What a run would destroy in files and in databases.
fn all_losses(outputs: &[OpenOutput], job: &OutputJob, progress: &Progress) -> Result<Vec<Loss>> {
    let mut losses = Leftovers::find(outputs, job, |_| true)?.losses;
    for output in outputs {
        let in_database = output.route.target.losses(&output.spec(job), progress);
        losses.extend(in_database.map_err(|error| error.in_file(&output.name))?);
    }
    Ok(losses)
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
