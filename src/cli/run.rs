//! `xmlstep run`, and the arguments that say where rows go.

use std::{
    env,
    io::{self, IsTerminal},
    path::Path,
    time::Instant,
};

use clap::{Args, ValueEnum, builder::PossibleValue};

use super::{
    Outcome,
    report::{summarize, with_progress_bar},
    signals,
    step::StepArgs,
};
use crate::{
    Error, Plan, RunOptions,
    files::STANDARD,
    output::{Format, is_rows, probe},
    port::{REJECTS, ROWS},
    step::{Context, Output},
};

const EXAMPLES: &str = "\
Examples:
  xmlstep run saved_steps/orders.ron
  xmlstep run saved_steps/orders.ron -o orders.parquet -o rejects=bad.csv
  xmlstep run saved_steps/statements.ron -i assets/samples/statements/*-01.xml -o january.csv
  cat assets/samples/orders.xml | xmlstep run saved_steps/orders.ron -i - -o - --format jsonl";

/// Run a step
#[derive(Args)]
#[command(override_usage = "xmlstep run [OPTIONS] <STEP.ron>", after_help = EXAMPLES)]
pub struct Run {
    #[command(flatten)]
    step: StepArgs,
    #[command(flatten)]
    outputs: OutputArgs,
    #[command(flatten)]
    run_settings: RunSettings,
}

impl Run {
    pub fn run(self) -> Outcome {
        let started = Instant::now();
        let mut loaded = self.step.load()?;
        // Outputs that are replaced need not be right, nor their variables set.
        loaded.step.outputs.retain(|output| !self.outputs.replaces(output));
        self.outputs.run(loaded.plan()?, loaded.step.outputs, loaded.context, &self.run_settings, started)
    }
}

/// How a command that reads whole files goes about it.
#[derive(Args)]
pub struct RunSettings {
    /// How many threads to use; 0 is one for each core
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = clap::value_parser!(u16).range(..=1024))]
    threads: u16,
    /// Show only errors and warnings
    #[arg(short, long)]
    pub quiet: bool,
}

impl RunSettings {
    pub fn threads(&self) -> usize {
        self.threads.into()
    }
}

#[derive(Args)]
pub struct OutputArgs {
    /// Where to write, in place of a step's outputs, or with PORT= of that port's; - is standard output, and no PATH discards the port (repeatable)
    #[arg(short, long = "output", value_name = "[PORT=]PATH", value_parser = parse_output, value_hint = clap::ValueHint::FilePath)]
    outputs: Vec<Output>,
    /// The format of port `rows`, and of any output whose extension names none
    #[arg(long, ignore_case = true)]
    format: Option<Format>,
    /// Replace tables and workbooks that xmlstep did not write, and remove an earlier run's child tables
    #[arg(long)]
    force: bool,
    /// Fail if there is any warning, and leave the outputs as they were
    #[arg(long)]
    strict: bool,
}

impl ValueEnum for Format {
    fn value_variants<'a>() -> &'a [Format] {
        &Format::ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.name()).aliases(&self.extensions()[1..]))
    }
}

/// Reads `PATH` or `PORT=PATH`. In `out/year=2026/a.csv` the `=` is a part of the path.
fn parse_output(text: &str) -> Result<Output, &'static str> {
    let (port, path) = match text.split_once('=') {
        Some((port, path)) if !port.contains(['/', '\\']) => (port, path),
        // Most likely a shell variable that is not set, so this must not discard the rows.
        _ if text.is_empty() => return Err("the path is empty; to discard the rows, write `-o rows=`"),
        _ => (ROWS, text),
    };
    Ok(Output { port: port.into(), path: path.into(), ..Output::default() })
}

/// Spells a path from the command line so that it leads to the same file from any folder.
fn make_absolute(output: &mut Output) -> io::Result<()> {
    if !output.path.is_empty() && output.path != STANDARD {
        let here = Context::literal(&env::current_dir()?.to_string_lossy());
        output.path = Context { folder: here.into(), ..Context::default() }.locate(&output.path).display().to_string();
    }
    Ok(())
}

impl OutputArgs {
    pub fn takes_rejects(&self) -> bool {
        self.outputs.iter().any(|output| output.port == REJECTS)
    }

    /// Fails now for a path that would fail once the ports are known.
    pub fn check_paths(&self) -> Outcome {
        for output in &self.given() {
            probe(output)?;
        }
        Ok(())
    }

    /// Whether these take the place of one of a step's own. An output for the main table replaces them all.
    fn replaces(&self, own: &Output) -> bool {
        self.outputs.iter().any(|given| is_rows(given) || given.port == own.port)
    }

    /// Runs a plan to these outputs, and to those of the step's `own` that stay, whose paths start at `context`.
    pub fn run(
        self,
        plan: Plan,
        mut own: Vec<Output>,
        mut context: Context,
        run_settings: &RunSettings,
        started: Instant,
    ) -> Outcome {
        let plan = plan.with_warnings(self.apply_format(&mut own, &context));
        // Paths on the command line start at the working folder, not at the step's.
        let mut given = self.given();
        if own.is_empty() {
            context = Context::default();
        } else if context.folder != Path::new("") {
            given.iter_mut().try_for_each(make_absolute)?;
        }
        let mut outputs = [own, given].concat();
        if !outputs.iter().any(is_rows) {
            let format = self.format.map(Format::name).unwrap_or_default().into();
            outputs.push(Output { path: STANDARD.into(), format, ..Output::default() });
        }
        let rows_on_screen = io::stdout().is_terminal() && outputs.iter().any(|output| output.path == STANDARD);
        signals::clean_up_when_stopped();
        let options = RunOptions { threads: run_settings.threads(), force: self.force, strict: self.strict };
        let run = |progress: &_| plan.run_with(&outputs, &context, options, progress);
        let summary = with_progress_bar("Reading", !run_settings.quiet && !rows_on_screen, run)?;
        summarize(&summary, started.elapsed(), run_settings.quiet);
        Ok(())
    }

    /// The outputs on the command line, as a step would have them.
    fn given(&self) -> Vec<Output> {
        let as_in_step = |output: &Output| {
            let format = self.format.filter(|_| is_rows(output) || Format::of_path(&output.path).is_none());
            let format = format.map(Format::name).unwrap_or_default().into();
            Output { path: Context::literal(&output.path), format, ..output.clone() }
        };
        self.outputs.iter().map(as_in_step).collect()
    }

    /// Gives `--format` to those of a step's own outputs that leave it open, and warns where it does nothing.
    fn apply_format(&self, own: &mut [Output], context: &Context) -> Vec<Error> {
        let Some(format) = self.format else { return Vec::new() };
        let is_for_given = self.given().iter().any(|output| !output.format.is_empty());
        let mut warnings = Vec::new();
        for output in own {
            let path = context.expand(&output.path).unwrap_or_else(|_| output.path.clone());
            let known = output.format.parse().ok().or(Format::of_path(&path));
            if known.is_none() || (is_rows(output) && path == STANDARD) {
                output.format = format.name().into();
            } else if is_rows(output) && known != Some(format) && !is_for_given {
                let ignored = Error::new("`--format` does not change an output that the step names");
                warnings.push(ignored.remedy("Pass `-o` too.").in_file(path));
            }
        }
        warnings
    }
}
