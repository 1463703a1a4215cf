//! What the command line tells people: progress, warnings and summaries.

use std::{
    fmt::Display,
    io::{self, IsTerminal, Write},
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::Duration,
};

use indicatif::{HumanCount, ProgressBar, ProgressStyle};

use crate::{
    Error, Progress,
    port::{REJECTS, UNREAD},
    run::Summary,
};

/// How often the progress bar is drawn. It is also how long a job runs before it gets a progress bar.
const REDRAW_INTERVAL: Duration = Duration::from_millis(200);

/// Prints a line on standard error. Nothing can be done if that is closed.
pub fn say(line: impl Display) {
    _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

pub fn warn(warning: &Error) {
    say(format_args!("warning: {warning}"));
}

pub fn report_errors(errors: &[Error]) {
    for error in errors {
        error.warnings.iter().for_each(warn);
        say(format_args!("error: {error}"));
    }
}

/// `1 row`, `1,200 rows`.
pub fn count(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(number), if number == 1 { "" } else { "s" })
}

/// Does a job, with a progress bar if one is `wanted` and there is a terminal for it.
pub fn with_progress_bar<T>(doing: &'static str, wanted: bool, job: impl FnOnce(&Progress) -> T) -> T {
    let progress = &Progress::default();
    if !wanted || !io::stderr().is_terminal() {
        return job(progress);
    }
    thread::scope(|scope| {
        // Nothing is ever sent. The sender is dropped when the job ends or panics, which ends the bar at once.
        let (_working, done) = mpsc::channel::<()>();
        scope.spawn(move || {
            let bar = ProgressBar::no_length().with_prefix(doing);
            while done.recv_timeout(REDRAW_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                redraw(&bar, progress);
            }
            bar.finish_and_clear();
        });
        job(progress)
    })
}

fn redraw(bar: &ProgressBar, progress: &Progress) {
    let template = match progress.total_bytes() {
        0 => "{prefix} {decimal_bytes}, {decimal_bytes_per_sec} {msg}",
        _ => "{prefix} {wide_bar} {percent:>3}%, {decimal_bytes_per_sec}, {eta} left {msg}",
    };
    bar.set_style(ProgressStyle::with_template(template).expect("the templates are sound"));
    bar.update(|state| {
        state.set_len(progress.total_bytes());
        state.set_pos(progress.bytes());
    });
    bar.set_message(match progress.rows() {
        0 => String::new(),
        rows => format!("({})", count(rows, "row")),
    });
}

/// The closing lines of a run. A quiet run shows them only if it rejected or repaired something.
pub fn summarize(summary: &Summary, took: Duration, quiet: bool) {
    for warning in &summary.warnings {
        warn(warning);
    }
    let rejects = summary.ports.iter().find(|(port, _)| port == REJECTS).map_or(0, |&(_, rows)| rows);
    if quiet && rejects == 0 && summary.repairs == 0 {
        return;
    }
    let mut counts = Vec::new();
    for (port, rows) in summary.ports.iter().filter(|(port, rows)| port != REJECTS && (port != UNREAD || *rows > 0)) {
        // The main table comes first, and needs no name.
        let is_main = counts.is_empty();
        counts.push(if is_main { count(*rows, "row") } else { format!("{} in {port}", HumanCount(*rows)) });
    }
    if summary.footer_rows > 0 {
        counts.push(count(summary.footer_rows, "footer row") + " set aside");
    }
    for (number, noun) in [(rejects, "reject"), (summary.repairs, "repair"), (summary.warnings.len() as u64, "warning")]
    {
        if number > 0 {
            counts.push(count(number, noun));
        }
    }
    let files = count(summary.files_read as u64, "file");
    say(format_args!("Read {files} in {:.2} s: {}.", took.as_secs_f64(), counts.join(", ")));
    if !summary.files_written.is_empty() {
        say(format_args!("Wrote {}.", summary.files_written.join(", ")));
    }
}
