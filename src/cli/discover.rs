//! `xmlstep discover` and `xmlstep convert`.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
    time::Instant,
};

use clap::Args;

use super::{
    Failure, Outcome,
    report::{say, warn, with_progress_bar},
    run::{OutputArgs, RunSettings},
    save::OverwriteArgs,
};
use crate::{
    Error, Plan,
    discover::{self, Candidate, DiscoveryOptions, Findings, Note},
    files::{self, is_step},
    output::{Format, write_file},
    run::PassedOver,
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
    /// Show each candidate for the main rows, with its score and the reasons for it
    #[arg(long, conflicts_with = "location")]
    explain: bool,
    #[command(flatten)]
    overwrite: OverwriteArgs,
    #[command(flatten)]
    discovery: DiscoveryArgs,
}

fn step_file(text: &str) -> Result<PathBuf, &'static str> {
    let path = PathBuf::from(text);
    if is_step(&path) { Ok(path) } else { Err("a step's name ends in .ron; for rows, use `convert`") }
}

/// Make tables of some files with no step: discover, then run
#[derive(Args)]
#[command(after_help = CONVERT_EXAMPLES)]
pub struct Convert {
    #[command(flatten)]
    outputs: OutputArgs,
    #[command(flatten)]
    discovery: DiscoveryArgs,
}

// The arguments that `discover` and `convert` share. Clap would show a doc comment in their help.
#[derive(Args)]
struct DiscoveryArgs {
    /// Files, folders, archives, patterns or URLs; - is standard input
    #[arg(value_name = "PATH", required = true, value_hint = clap::ValueHint::AnyPath)]
    paths: Vec<String>,
    /// The path to the row element, such as orders/order or //order [default: the likeliest, and all the rest in further tables]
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
    reading: ReadingArgs,
    #[command(flatten)]
    run_settings: RunSettings,
}

/// How to read files that no step describes.
#[derive(Args)]
pub struct ReadingArgs {
    /// The files' encoding, such as windows-1252, where they declare none or a wrong one
    #[arg(long, value_name = "NAME", default_value = "", hide_default_value = true)]
    pub encoding: String,
    /// Repair control characters, a bare & and several documents in one file
    #[arg(long)]
    pub lenient: bool,
}

impl DiscoveryArgs {
    /// Discovers, and shows the notes. The files that are passed over are left for the caller to warn of.
    fn run(&self, sample: u64, past_damage: bool) -> Result<(Findings, PassedOver), Error> {
        let options = DiscoveryOptions {
            location: self.location.clone().unwrap_or_default(),
            sample,
            xsd: self.xsd.as_deref().map(portable).unwrap_or_default(),
            types: !self.no_types,
            encoding: self.reading.encoding.clone(),
            lenient: self.reading.lenient,
            threads: self.run_settings.threads(),
            past_damage,
            ..DiscoveryOptions::default()
        };
        let paths: Vec<String> = self.paths.iter().map(|path| portable(path)).collect();
        let quiet = self.run_settings.quiet;
        let findings =
            with_progress_bar("Discovering", !quiet, |progress| discover::findings(&paths, &options, progress))?;
        let mut passed_over = PassedOver::default();
        for note in &findings.notes {
            match note {
                Note::FilesPassedOver(names) => passed_over = PassedOver::new(names.clone(), Path::new("")),
                Note::OnlySampled { rows } => warn(&sample_warning(*rows)),
                // These are warnings, which a run must count.
                Note::Repaired(..) => {}
                _ if quiet || note.is_empty() => {}
                _ => say(note),
            }
        }
        Ok((findings, passed_over))
    }
}

fn explain(Candidate { location, rows, score, reasons, .. }: &Candidate) {
    let noun = if *rows == 1 { "row" } else { "rows" };
    say(format_args!("\n{location}: {rows} {noun}, score {score:.0}"));
    for reason in reasons {
        say(format_args!("  It {reason}."));
    }
}

fn sample_warning(rows: u64) -> Error {
    Error::new(format!("only the first {rows} rows were looked at, and later ones may hold more"))
        .remedy("Leave out `--sample` to look at all.")
}

/// A path with `/` between its parts, so that a step from Windows runs elsewhere too.
fn portable(path: &str) -> String {
    let is_plain = cfg!(windows) && !path.starts_with(r"\\") && !files::remote::is_url(path);
    if is_plain { path.replace('\\', "/") } else { path.into() }
}

impl Discover {
    pub fn run(self) -> Outcome {
        self.overwrite.check_free(&self.output)?;
        let (Findings { step, notes, .. }, passed_over) = self.discovery.run(self.discovery.sample, false)?;
        for warning in notes.iter().filter_map(Note::repair_warning).chain(passed_over.warning()) {
            warn(&warning);
        }
        for note in notes.iter().filter(|_| self.explain) {
            if let Note::Candidates(candidates) = note {
                candidates.iter().for_each(explain);
            }
        }
        if step.without_secrets() != step {
            say("The step has a ${VARIABLE} for each key in a URL: give its value with --var.");
        }
        let Some(path) = self.output else { return Ok(io::stdout().write_all(step.to_ron().as_bytes())?) };
        let folder = Path::new(".").join(path.parent().unwrap_or(&path));
        let here = dunce::canonicalize(".")?;
        // If there is no such folder, writing says so.
        let folder = dunce::canonicalize(folder).unwrap_or_else(|_| here.clone());
        // A saved step's paths start at its own folder.
        let moved = step.moved(&here, &folder);
        write_file(&path, moved.to_ron().as_bytes())?;
        if !self.discovery.run_settings.quiet {
            say(format_args!("Wrote {}.", path.display()));
        }
        Ok(())
    }
}

impl Convert {
    pub fn run(self) -> Outcome {
        let started = Instant::now();
        self.outputs.check_paths()?;
        let found = self.discovery.run(0, self.outputs.takes_rejects());
        let (Findings { step, sources, notes }, passed_over) = found.map_err(|error| self.with_output_advice(error))?;
        let context = Context::new(&step, "");
        let plan = Plan::new(&step, &context, sources).map_err(Failure::Faults)?.passing_over(passed_over);
        let plan = plan.with_warnings(notes.iter().filter_map(Note::repair_warning));
        self.outputs.run(plan, Vec::new(), context, &self.discovery.run_settings, started)
    }

    /// Points to `-o` if the last path seems meant as the output, since other programs take `in.xml out.csv`.
    fn with_output_advice(&self, error: Error) -> Error {
        let is_table_file = |path: &String| Format::of_path(path).is_some_and(|format| format != Format::Xml);
        match &self.discovery.paths[..] {
            [.., before, last]
                if error.file.as_ref() == Some(last) && is_table_file(last) && !is_table_file(before) =>
            {
                error.remedy("If it is to be written, put `-o` before it.")
            }
            _ => error,
        }
    }
}
