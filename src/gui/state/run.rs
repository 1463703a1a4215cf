//! Running the step from the window.

use std::{
    collections::HashSet,
    mem,
    path::PathBuf,
    time::{Duration, Instant, SystemTime},
};

use super::{
    document::Document,
    notice::Notice,
    task::{Task, Workers},
};
use crate::{
    Error, Plan, Progress, Result, Step,
    error::{Fix, Kind},
    gui::words::{self, Tone},
    output::{self, Format},
    port::REJECTS,
    run::{RunOptions, Summary},
    step::Context,
};

/// A file as it was at one time.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct FileVersion {
    pub path: PathBuf,
    modified: Option<SystemTime>,
}

impl FileVersion {
    fn current(path: impl Into<PathBuf>) -> FileVersion {
        let path = path.into();
        let modified = path.metadata().and_then(|metadata| metadata.modified()).ok();
        FileVersion { path, modified }
    }
}

#[derive(Default)]
pub struct Runner {
    task: Option<Task<RunOutcome>>,
    /// Whether a run has been asked for, and waits until all the fields are found.
    is_waiting: bool,
    question: Option<Question>,
    /// Whether the next run may replace or remove what is not xmlstep's own.
    may_force: bool,
    last: Option<Result<Summary>>,
    /// Files as this window wrote them, or as the user has agreed to replace them.
    replaceable: HashSet<FileVersion>,
    launching: Option<Task<()>>,
}

/// What the user must agree to before a run writes anything. One answer settles all of it.
pub struct Question {
    /// The files that would be replaced.
    pub in_the_way: Vec<FileVersion>,
    /// The error that says what else would be lost, and that [`RunOptions::force`] overcomes.
    pub loss: Option<Error>,
}

pub enum RunOutcome {
    Asks(Question),
    Finished { summary: Summary, took: Duration, written: Vec<FileVersion> },
}

impl Runner {
    pub fn wait_for_fields(&mut self) {
        self.is_waiting = true;
    }

    pub fn stop_waiting(&mut self) {
        self.is_waiting = false;
        self.may_force = false;
    }

    pub fn is_waiting(&self) -> bool {
        self.is_waiting
    }

    pub fn start(&mut self, workers: &Workers, document: &Document) {
        let step = document.step.clone();
        let context = document.context();
        let replaceable = self.replaceable.clone();
        let force = mem::take(&mut self.may_force);
        self.is_waiting = false;
        self.last = None;
        self.task = Some(workers.start(move |progress| run(&step, &context, &replaceable, force, progress)));
    }

    /// How the run went, if it has just ended. One that has a question has not ended, but waits for the user.
    pub fn poll(&mut self) -> Option<Result<Notice>> {
        match Task::finish(&mut self.task)? {
            Ok(RunOutcome::Asks(question)) => {
                self.question = Some(question);
                None
            }
            Ok(RunOutcome::Finished { summary, took, written }) => {
                let notice = report(&summary, took);
                self.replaceable.extend(written);
                self.last = Some(Ok(summary));
                Some(Ok(notice))
            }
            Err(error) => {
                if error.kind != Kind::Cancelled {
                    self.last = Some(Err(error.clone()));
                }
                Some(Err(error))
            }
        }
    }

    pub fn task(&self) -> Option<&Task<RunOutcome>> {
        self.task.as_ref()
    }

    /// Whether a run is under way or waits to start.
    pub fn is_busy(&self) -> bool {
        self.is_waiting || self.task.is_some()
    }

    /// The run goes on until it has removed its unfinished files.
    pub fn cancel(&mut self) {
        self.stop_waiting();
        if let Some(task) = &self.task {
            task.progress.cancel();
        }
    }

    pub fn last(&self) -> Option<&Result<Summary>> {
        self.last.as_ref()
    }

    /// What the user is being asked.
    pub fn question(&self) -> Option<&Question> {
        self.question.as_ref()
    }

    /// Takes yes for the answer to any question.
    pub fn agree(&mut self) {
        if let Some(Question { in_the_way, loss }) = self.question.take() {
            self.replaceable.extend(in_the_way);
            self.may_force = loss.is_some();
        }
    }

    pub fn refuse(&mut self) {
        self.question = None;
    }

    /// Has the desktop open a file or folder.
    pub fn launch(&mut self, workers: &Workers, path: PathBuf) {
        self.launching = Some(workers.start(move |_| {
            let failed = |_| Error::new("this desktop has no program to open it with").in_file(path.display());
            open::that_detached(&path).map_err(failed)
        }));
    }

    pub fn take_launch_error(&mut self) -> Option<Error> {
        Task::finish(&mut self.launching)?.err()
    }
}

fn run(
    step: &Step,
    context: &Context,
    replaceable: &HashSet<FileVersion>,
    force: bool,
    progress: &Progress,
) -> Result<RunOutcome> {
    let started = Instant::now();
    let plan = Plan::open(step, context)?;
    let mut destinations = output::files_to_write(&step.outputs, plan.typed_ports(), context);
    // A database is not replaced whole. The run itself says which of its tables would be lost, if any.
    destinations.retain(|path| Format::of_path(path) != Some(Format::Sqlite));
    let mut in_the_way = Vec::new();
    for file in destinations.iter().map(FileVersion::current) {
        if !replaceable.contains(&file) && output::is_occupied(&file.path) {
            in_the_way.push(file);
        }
    }
    let options = RunOptions { force, ..RunOptions::default() };
    let write = |progress: &Progress| plan.run_with(&step.outputs, context, options, progress);
    if !in_the_way.is_empty() {
        // A run that is cancelled from the start writes nothing, but still says what it would need force for.
        let cancelled = Progress::default();
        cancelled.cancel();
        let loss = write(&cancelled).err().filter(needs_force);
        return Ok(RunOutcome::Asks(Question { in_the_way, loss }));
    }
    let summary = match write(progress) {
        Err(error) if needs_force(&error) => return Ok(RunOutcome::Asks(Question { in_the_way, loss: Some(error) })),
        outcome => outcome?,
    };
    let took = started.elapsed();
    let written = destinations.iter().map(FileVersion::current).collect();
    Ok(RunOutcome::Finished { summary, took, written })
}

fn needs_force(error: &Error) -> bool {
    error.fix == Some(Fix::Force)
}

/// Whether a run has left nothing to look into: no warning, no repair and no rejected row.
pub fn is_clean(summary: &Summary) -> bool {
    let has_rejects = summary.ports.iter().any(|(port, rows)| port == REJECTS && *rows > 0);
    summary.warnings.is_empty() && summary.repairs == 0 && !has_rejects
}

fn report(summary: &Summary, took: Duration) -> Notice {
    let mut text = describe(summary, took);
    if let Some(first) = summary.warnings.first() {
        text += &format!(" {}. {}", words::count(summary.warnings.len(), "warning"), words::report(first));
    }
    Notice::new(if is_clean(summary) { Tone::Done } else { Tone::Warning }, text)
}

/// "Wrote orders.xlsx: 120 rows, 3 in rejects (0.4 s)."
fn describe(summary: &Summary, took: Duration) -> String {
    let mut ports = summary.ports.iter();
    let main_rows = ports.next().map_or(0, |(_, rows)| *rows);
    let mut counts = words::count(main_rows, "row");
    for (port, rows) in ports.filter(|(_, rows)| *rows > 0) {
        counts += &format!(", {} in {port}", words::number(rows));
    }
    let files: Vec<_> = summary.files_written.iter().map(|file| words::file_name(file)).collect();
    let written =
        if files.is_empty() { "No file was written".into() } else { format!("Wrote {}", words::list(&files)) };
    format!("{written}: {counts} ({}).", words::duration(took))
}

/// Rows, speed and time left.
pub fn describe_progress<T>(task: &Task<T>) -> String {
    /// Until this share of the input is read, the time left would be a wild guess.
    const MIN_SHARE: f32 = 0.001;
    let elapsed = task.started.elapsed();
    let speed = task.progress.bytes() as f64 / 1e6 / elapsed.as_secs_f64().max(0.001);
    let mut text = format!("{} · {speed:.0} MB/s", words::count(task.progress.rows(), "row"));
    if let Some(share) = task.share().filter(|&share| share > MIN_SHARE) {
        let left = elapsed.mul_f32((1.0 - share) / share);
        text += &format!(" · {} left", words::duration(left));
    }
    text
}
