//! Running the step from the window.

use std::{
    collections::HashSet,
    path::PathBuf,
    time::{Duration, Instant, SystemTime},
};

use super::{
    document::Document,
    editor::{Editor, Tab},
    outputs,
    proposing::Wish,
    task::{Task, Workers},
};
use crate::{
    Error, Plan, Result,
    error::Kind,
    gui::words::{self, Tone},
    output,
    port::ROWS,
    run::Summary,
};

/// A file, and when it was last changed if that can be told.
type Stamped = (PathBuf, Option<SystemTime>);

#[derive(Default)]
pub struct Run {
    task: Option<Task<Outcome>>,
    /// Whether a run has been asked for, and waits until all the fields are found.
    pub is_waiting: bool,
    /// The files that the run would replace, while the user is being asked about them.
    pub in_the_way: Vec<Stamped>,
    pub last: Option<Result<Finished>>,
    /// Files as this window wrote them, or as the user has agreed to replace them.
    own: HashSet<Stamped>,
    launching: Option<Task<()>>,
}

pub enum Outcome {
    InTheWay(Vec<Stamped>),
    Finished(Finished, Vec<Stamped>),
}

pub struct Finished {
    pub summary: Summary,
    took: Duration,
}

impl Run {
    fn start(&mut self, workers: &Workers, document: &Document) {
        let (step, context, own) = (document.step.clone(), document.context(), self.own.clone());
        self.last = None;
        self.task = Some(workers.start(move |progress| {
            let started = Instant::now();
            let plan = Plan::open(&step, &context)?;
            let destinations = output::destinations(&step.outputs, plan.typed_ports(), &context);
            let stamped =
                || destinations.iter().map(|path| (path.clone(), path.metadata().and_then(|it| it.modified()).ok()));
            let in_the_way: Vec<_> =
                stamped().filter(|file| !own.contains(file) && output::is_occupied(&file.0)).collect();
            if !in_the_way.is_empty() {
                return Ok(Outcome::InTheWay(in_the_way));
            }
            let summary = plan.run(&step.outputs, &context, 0, progress)?;
            Ok(Outcome::Finished(Finished { summary, took: started.elapsed() }, stamped().collect()))
        }));
    }

    pub fn task(&self) -> Option<&Task<Outcome>> {
        self.task.as_ref()
    }

    pub fn is_on(&self) -> bool {
        self.is_waiting || self.task.is_some()
    }

    /// The run goes on until it has removed its unfinished files.
    pub fn cancel(&mut self) {
        self.is_waiting = false;
        self.task.iter().for_each(|task| task.progress.cancel());
    }
}

impl Editor {
    /// Runs the step. Files that were in the way when the user was asked are replaced.
    pub fn start_run(&mut self) {
        self.run.own.extend(self.run.in_the_way.drain(..));
        if !self.strangers().is_empty() {
            self.say(Tone::Warning, "Allow the step's connections first, then run again.");
        } else if !matches!(self.wish, Wish::Content(_)) && outputs::propose_if_lacking(&mut self.document.step, ROWS) {
            self.tab = Tab::Output;
            self.say(Tone::Info, "Check where the rows will go, then run again.");
        } else {
            (self.notice, self.run.is_waiting) = (None, true);
        }
    }

    pub(super) fn follow_run(&mut self, is_typing: bool) {
        // A run without the fields that are still being looked for would drop their values.
        if self.run.is_waiting && !self.may_get_fields() {
            self.run.is_waiting = false;
            if self.strangers().is_empty() {
                self.run.start(&self.workers, &self.document);
            }
        }
        if let Some(Err(error)) = Task::finish(&mut self.run.launching) {
            self.fail(error);
        }
        match Task::finish(&mut self.run.task) {
            None => {}
            Some(Ok(Outcome::InTheWay(files))) => self.run.in_the_way = files,
            Some(Ok(Outcome::Finished(finished, written))) => {
                self.say(Tone::Done, finished.sentence());
                if !is_typing {
                    self.tab = Tab::Output;
                }
                self.run.own.extend(written);
                self.run.last = Some(Ok(finished));
            }
            Some(Err(error)) if error.kind == Kind::Cancelled => {
                self.say(Tone::Info, "The run was cancelled, and wrote nothing.");
            }
            Some(Err(error)) => {
                self.tab = Tab::Output;
                self.show_problem(&error);
                self.run.last = Some(Err(error.clone()));
                self.fail(error);
            }
        }
    }

    /// Has the desktop open a file or folder.
    pub fn launch(&mut self, path: PathBuf) {
        self.run.launching = Some(self.workers.start(move |_| {
            let failed = |_| Error::new("this desktop has no program to open it with").in_file(path.display());
            open::that_detached(&path).map_err(failed)
        }));
    }
}

impl Finished {
    fn sentence(&self) -> String {
        let mut ports = self.summary.ports.iter();
        let rows = ports.next().map_or(0, |(_, rows)| *rows);
        let others =
            ports.filter(|(_, rows)| *rows > 0).map(|(port, rows)| format!(", {} in {port}", words::number(rows)));
        let files: Vec<_> = self.summary.files_written.iter().map(|file| words::file_name(file)).collect();
        let written =
            if files.is_empty() { "No file was written".into() } else { format!("Wrote {}", words::list(&files)) };
        format!(
            "{written}: {}{} ({}).",
            words::count(rows, "row"),
            others.collect::<String>(),
            words::duration(self.took)
        )
    }
}

/// Rows, speed and time left.
pub fn pace<T>(task: &Task<T>) -> String {
    let (progress, elapsed) = (&task.progress, task.started.elapsed());
    let speed = progress.bytes() as f64 / 1e6 / elapsed.as_secs_f64().max(0.001);
    let left = task.share().filter(|&share| share > 0.001).map(|share| elapsed.mul_f32((1.0 - share) / share));
    let left = left.map(|left| format!(" · {} left", words::duration(left))).unwrap_or_default();
    format!("{} · {speed:.0} MB/s{left}", words::count(progress.rows(), "row"))
}
