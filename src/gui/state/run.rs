//! Running the step from the window, and the outputs that it writes.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use super::{
    document::Document,
    library::unused,
    task::{Task, Workers},
};
use crate::{
    Error, Plan, Result, Step,
    batch::ROWS,
    files,
    gui::words,
    output::{self, Format},
    run::Summary,
    step::Output,
};

#[derive(Default)]
pub struct Run {
    task: Option<Task<Outcome>>,
    /// The files that the run would replace, while the user is being asked about them.
    pub in_the_way: Vec<PathBuf>,
    pub last: Option<Result<Finished>>,
    /// Files that this window has written or may replace.
    own: HashSet<PathBuf>,
}

pub enum Outcome {
    InTheWay(Vec<PathBuf>),
    Finished(Finished, Vec<PathBuf>),
}

pub struct Finished {
    pub summary: Summary,
    took: Duration,
}

impl Run {
    /// Runs the step as it is now. Files that were in the way when the user was asked are replaced.
    pub fn start(&mut self, workers: &Workers, document: &Document) {
        self.own.extend(self.in_the_way.drain(..));
        let (step, context, own) = (document.step.clone(), document.context(), self.own.clone());
        self.last = None;
        self.task = Some(workers.start(move |progress| {
            let started = Instant::now();
            let sources = files::select(&step.files, &step.content, &context)?;
            let plan = Plan::new(&step, &context, sources).map_err(|mut errors| errors.swap_remove(0))?;
            let replaced = output::destinations(&step.outputs, plan.ports(), &context);
            let in_the_way: Vec<_> =
                replaced.iter().filter(|path| !own.contains(*path) && output::is_occupied(path)).cloned().collect();
            if !in_the_way.is_empty() {
                return Ok(Outcome::InTheWay(in_the_way));
            }
            let summary = plan.run(&step.outputs, &context, 0, progress)?;
            Ok(Outcome::Finished(Finished { summary, took: started.elapsed() }, replaced))
        }));
    }

    pub fn task(&self) -> Option<&Task<Outcome>> {
        self.task.as_ref()
    }

    /// The run goes on until it has removed its unfinished files.
    pub fn cancel(&self) {
        self.task.iter().for_each(|task| task.progress.cancel());
    }

    /// Tells whether the run has just ended.
    pub fn update(&mut self) -> bool {
        match Task::finish(&mut self.task) {
            None => return false,
            Some(Ok(Outcome::InTheWay(files))) => self.in_the_way = files,
            Some(Ok(Outcome::Finished(finished, written))) => {
                self.own.extend(written);
                self.last = Some(Ok(finished));
            }
            Some(Err(error)) => self.last = Some(Err(error)),
        }
        self.last.is_some()
    }
}

impl Finished {
    pub fn sentence(&self) -> String {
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

/// Where a port's rows might go: a workbook for `rows`, and for others a file like that of `rows`.
pub fn proposed_path(step: &Step, port: &str) -> String {
    let (name, port) = (file_stem(&step.name, ROWS), file_stem(port, "port"));
    let main = step.outputs.iter().find(|output| output.port == ROWS && format_of(output).is_some());
    let (stem, extension) = match main.and_then(|main| main.path.rsplit_once('.')) {
        Some((stem, extension)) => (format!("{stem}-{port}"), extension),
        None if port == ROWS => (name, Format::Xlsx.name()),
        None => (format!("{name}-{port}"), Format::Xlsx.name()),
    };
    let path = |stem: &str| format!("{stem}.{extension}");
    path(&unused(&stem, |stem| step.outputs.iter().any(|output| output.path == path(stem))))
}

/// A name as any system takes it for a file's.
pub fn file_stem(name: &str, if_blank: &str) -> String {
    let name = if name.trim().is_empty() { if_blank } else { name.trim() };
    name.replace(|c: char| !c.is_alphanumeric() && !"-_ ".contains(c), "_")
}

pub fn format_of(output: &Output) -> Option<Format> {
    if output.format.is_empty() { Format::of_path(&output.path) } else { output.format.parse().ok() }
}

/// Gives an output another format, and its path the extension of that format.
pub fn reformat(step: &mut Step, index: usize, format: Format) {
    let Output { port, path, description, nest, .. } = std::mem::take(&mut step.outputs[index]);
    let path = if path.is_empty() { proposed_path(step, &port) } else { path };
    let stem = path.rsplit_once('.').filter(|_| Format::of_path(&path).is_some()).map_or(&*path, |(stem, _)| stem);
    let mut path = format!("{stem}.{format}");
    if step.files.iter().any(|entry| entry.path.eq_ignore_ascii_case(&path)) {
        path = format!("{stem}-{}.{format}", file_stem(&port, ROWS));
    }
    // Whoever picks CSV in a window will most likely open it in a spreadsheet.
    let spreadsheet = format == Format::Csv;
    step.outputs[index] = Output { port, path, description, nest, spreadsheet, ..Output::default() };
}

/// The line that runs a saved step from a shell.
pub fn command_line(step: &Path) -> Result<String> {
    let path = step.to_string_lossy();
    let quoted = match cfg!(windows) {
        true => format!("\"{path}\"").into(),
        false => shlex::try_quote(&path).map_err(|error| Error::new(error.to_string()))?,
    };
    Ok(format!("xmlstep run {quoted}"))
}
