//! `xmlstep discover` and `xmlstep convert`.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
    time::Instant,
};

use clap::Args;

use super::{
    Failure, Outcome,
    report::{say, watch},
    run::{Manner, OutputArgs},
    save::Saving,
};
use crate::{
    Error, Plan,
    discover::{self, Discovery, Options},
    files::{self, is_step},
    output::{Format, write_file},
    step::Context,
};

const DISCOVER_EXAMPLES: &str = "\
Examples:
  xmlstep discover assets/samples/orders.xml -o orders.ron
  xmlstep discover assets/samples/orders.xml --location //line --sample 10000";

const CONVERT_EXAMPLES: &str = "\
Examples:
  xmlstep convert assets/samples/orders.xml -o orders.xlsx
  xmlstep convert assets/samples/statements -o bank.sqlite -o rejects=damaged.csv
  xmlstep convert assets/samples/orders.xml --location //line --format jsonl";

/// Find the rows, fields and types of some files, and write a step that reads them
#[derive(Args)]
#[command(after_help = DISCOVER_EXAMPLES)]
pub struct Discover {
    /// Write the step here instead of to standard output
    #[arg(short, long, value_name = "STEP.ron", value_parser = step_file)]
    output: Option<PathBuf>,
    #[command(flatten)]
    saving: Saving,
    #[command(flatten)]
    search: Search,
}

fn step_file(text: &str) -> Result<PathBuf, &'static str> {
    Some(text.into())
        .filter(|path: &PathBuf| is_step(path))
        .ok_or("a step's name ends in .ron; for rows, use `convert`")
}

/// Make tables of some files with no step: discover, then run
#[derive(Args)]
#[command(after_help = CONVERT_EXAMPLES)]
pub struct Convert {
    #[command(flatten)]
    outputs: OutputArgs,
    #[command(flatten)]
    search: Search,
}

#[derive(Args)]
struct Search {
    /// Files, folders, archives, patterns or URLs; - is standard input
    #[arg(value_name = "PATH", required = true, value_hint = clap::ValueHint::AnyPath)]
    paths: Vec<String>,
    /// The path to the row element, such as orders/order or //order [default: the likeliest]
    #[arg(long)]
    location: Option<String>,
    /// Look at only this many rows; 0 is all. `convert` always looks at all, so that it drops nothing
    #[arg(long, value_name = "N", default_value_t = 0)]
    sample: u64,
    /// Validate against this schema, and take its types
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    xsd: Option<String>,
    /// Make every field a String
    #[arg(long)]
    no_types: bool,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    manner: Manner,
}

/// How to read files that no step describes.
#[derive(Args)]
pub struct Reading {
    /// The files' encoding, such as windows-1252, where they declare none or a wrong one
    #[arg(long, value_name = "NAME", default_value = "", hide_default_value = true)]
    pub encoding: String,
    /// Repair control characters, a bare & and several documents in one file
    #[arg(long)]
    pub lenient: bool,
}

impl Search {
    fn run(&self, sample: u64, past_damage: bool) -> Result<Discovery, Error> {
        let options = Options {
            location: self.location.clone().unwrap_or_default(),
            sample,
            xsd: self.xsd.as_deref().map(portable).unwrap_or_default(),
            types: !self.no_types,
            encoding: self.reading.encoding.clone(),
            lenient: self.reading.lenient,
            threads: self.manner.threads(),
            past_damage,
            ..Options::default()
        };
        let (paths, quiet) = (self.paths.iter().map(|path| portable(path)).collect::<Vec<_>>(), self.manner.quiet);
        let discovery = watch("Discovering", !quiet, |progress| discover::step(&paths, &options, progress))?;
        discovery.notes.iter().filter(|_| !quiet).for_each(say);
        Ok(discovery)
    }
}

/// A path with `/` between its parts, so that a step from Windows runs elsewhere too.
fn portable(path: &str) -> String {
    let is_plain = cfg!(windows) && !path.starts_with(r"\\") && !files::remote::is_url(path);
    if is_plain { path.replace('\\', "/") } else { path.into() }
}

impl Discover {
    pub fn run(self) -> Outcome {
        self.saving.check_free(&self.output)?;
        let step = self.search.run(self.search.sample, false)?.step;
        if step.without_secrets() != step {
            say("The step has a ${VARIABLE} for each key in a URL: give its value with --var.");
        }
        let Some(path) = self.output else { return Ok(io::stdout().write_all(step.to_ron().as_bytes())?) };
        let folder = Path::new(".").join(path.parent().unwrap_or(&path));
        // If there is no such folder, writing says so.
        let here = dunce::canonicalize(".")?;
        let moved = step.moved(&here, dunce::canonicalize(folder).as_ref().unwrap_or(&here));
        write_file(&path, moved.to_ron().as_bytes())?;
        if !self.search.manner.quiet {
            say(format_args!("Wrote {}.", path.display()));
        }
        Ok(())
    }
}

impl Convert {
    pub fn run(self) -> Outcome {
        let started = Instant::now();
        self.outputs.try_places()?;
        let found = self.search.run(0, self.outputs.takes_rejects());
        let Discovery { step, sources, .. } = found.map_err(|error| self.with_advice(error))?;
        let context = Context::new(&step, "");
        let plan = Plan::new(&step, &context, sources).map_err(Failure::Faults)?;
        self.outputs.run(&plan, Vec::new(), context, &self.search.manner, started)
    }

    /// `convert in.xml out.csv` is how other programs are called.
    fn with_advice(&self, error: Error) -> Error {
        let is_meant = |path: &String| Format::of_path(path).is_some_and(|format| format != Format::Xml);
        match &self.search.paths[..] {
            [.., before, last] if error.file.as_ref() == Some(last) && is_meant(last) && !is_meant(before) => {
                error.remedy("If it is to be written, put `-o` before it.")
            }
            _ => error,
        }
    }
}
