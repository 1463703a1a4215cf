//! `xmlstep run`, and the arguments that say where rows go.

use std::{
    io::{self, IsTerminal},
    time::Instant,
};

use clap::Args;

use super::{
    Outcome,
    report::{summarize, warn, watch},
    signals,
    step::StepArgs,
};
use crate::{
    Error, Plan,
    batch::{REJECTS, ROWS},
    files::STANDARD,
    output::{Format, find_port},
    step::{Context, Output},
};

const EXAMPLES: &str = "\
Examples:
  xmlstep run orders.ron
  xmlstep run orders.ron -i today.xml.gz -o orders.parquet
  xmlstep run orders.ron -o orders.csv -o rejects=bad.csv
  cat orders.xml | xmlstep run orders.ron -i - --format jsonl";

/// Run a step
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Run {
    #[command(flatten)]
    step: StepArgs,
    #[command(flatten)]
    outputs: OutputArgs,
    #[command(flatten)]
    manner: Manner,
}

impl Run {
    pub fn run(self) -> Outcome {
        let started = Instant::now();
        let (mut step, context, sources) = self.step.load()?;
        // Outputs that are replaced need not be right, nor their variables set.
        if !self.outputs.outputs.is_empty() {
            step.outputs.clear();
        }
        let plan = self.step.plan(&step, &context, sources)?;
        self.outputs.run(&plan, step.outputs, context, &self.manner, started)
    }
}

/// How a command that reads whole files goes about it.
#[derive(Args)]
pub struct Manner {
    /// How many threads to use; 0 is one for each core
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = clap::value_parser!(u16).range(..=1024))]
    threads: u16,
    /// Show only errors and warnings
    #[arg(short, long)]
    pub quiet: bool,
}

impl Manner {
    pub fn threads(&self) -> usize {
        self.threads.into()
    }
}

#[derive(Args)]
pub struct OutputArgs {
    /// Write here instead of to the step's outputs; - is standard output, and PORT= discards a port (repeatable)
    #[arg(short, long = "output", value_name = "[PORT=]PATH", value_parser = output)]
    outputs: Vec<Output>,
    /// The format of port `rows`, and of any output whose extension names none: csv, tsv, jsonl, json, parquet,
    /// arrow, xlsx, sqlite or xml
    #[arg(long)]
    format: Option<Format>,
}

fn output(text: &str) -> Result<Output, &'static str> {
    let (port, path) = match text.split_once('=') {
        Some((port, path)) if !port.contains(['/', '\\']) => (port, path),
        // Most likely a shell variable that is not set, so this must not discard the rows.
        _ if text.is_empty() => return Err("the path is empty; to discard the rows, write `-o rows=`"),
        _ => (ROWS, text),
    };
    Ok(Output { port: port.into(), path: path.into(), ..Output::default() })
}

impl OutputArgs {
    pub fn takes_rejects(&self) -> bool {
        self.outputs.iter().any(|output| output.port == REJECTS)
    }

    /// Runs a plan to these outputs or, if there are none, to the step's `own`, whose paths start at `context`.
    pub fn run(
        self,
        plan: &Plan,
        own: Vec<Output>,
        mut context: Context,
        manner: &Manner,
        started: Instant,
    ) -> Outcome {
        let given = !self.outputs.is_empty();
        let mut outputs = if given { self.outputs } else { own };
        let is_rows = |output: &Output| find_port(&output.port, plan.ports()) == Some(0);
        if !outputs.iter().any(is_rows) {
            outputs.push(Output { path: STANDARD.into(), ..Output::default() });
        }
        if let Some(format) = self.format {
            for output in &mut outputs {
                let path = context.expand(&output.path).unwrap_or_else(|_| output.path.clone());
                let known = output.format.parse().ok().or(Format::of_path(&path));
                if known.is_none() || (is_rows(output) && (given || path == STANDARD)) {
                    output.format = format.name().into();
                } else if is_rows(output) && known != Some(format) {
                    let ignored = Error::new("`--format` does not change an output that the step names").in_file(path);
                    warn(&ignored.remedy("Pass `-o` too."));
                }
            }
        }
        let rows_on_screen = io::stdout().is_terminal() && outputs.iter().any(|output| output.path == STANDARD);
        if given {
            // A `${` on the command line is part of a name. As a value by itself, it starts no variable.
            context = Context { variables: [("start".into(), "${".into())].into(), ..Context::default() };
            outputs.iter_mut().for_each(|output| output.path = output.path.replace("${", "${start}"));
        }
        signals::clean_up_when_stopped();
        let run = |progress: &_| plan.run(&outputs, &context, manner.threads(), progress);
        summarize(&watch("Reading", !manner.quiet && !rows_on_screen, run)?, started.elapsed(), manner.quiet);
        Ok(())
    }
}
