//! The arguments that choose a step and its files, and the command that lists those.

use std::{
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use clap::Args;

use super::{Failure, Outcome, mistakes::wrong_call, report::say};
use crate::{
    Error, Plan, Step,
    files::{Listing, Source, is_step},
    step::Context,
};

#[derive(Args)]
pub struct StepArgs {
    /// The step file. Its own paths start at its folder
    #[arg(value_name = "STEP.ron", required_unless_present = "inputs")]
    step: Option<PathBuf>,
    /// Read these files, folders, patterns or URLs instead of the step's; - is standard input
    #[arg(short, long = "input", value_name = "PATH", num_args = 1..)]
    inputs: Vec<PathBuf>,
    /// Give ${NAME} a value (repeatable)
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = variable)]
    variables: Vec<(String, String)>,
}

fn variable(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write it as NAME=VALUE")?;
    Ok((name.into(), value.into()))
}

/// A step with its files chosen.
pub struct Loaded {
    path: PathBuf,
    pub step: Step,
    pub context: Context,
    sources: Vec<Source>,
}

impl StepArgs {
    pub fn load(mut self, quiet: bool) -> Outcome<Loaded> {
        // `-i` takes all that a shell makes of a pattern, and so a step that follows it too.
        let among_inputs = || Some(self.inputs.remove(self.inputs.iter().position(|path| is_step(path))?));
        let path =
            self.step.or_else(among_inputs).ok_or_else(|| wrong_call("there is no step. Name it before `-i`."))?;
        let mut step = load(&path)?;
        let in_step = |error: Error| error.in_file(path.display());
        step.set_variables(self.variables).map_err(in_step)?;
        let context = Context::new(&step, path.parent().unwrap_or(Path::new("")));
        let listing = match self.inputs.is_empty() {
            true => Listing::of_entries(&step.files, &step.content, &context).map_err(in_step)?,
            false => Listing::of_paths(&self.inputs, Some(&step.content)).map_err(in_step)?,
        };
        listing.note().filter(|_| !quiet).into_iter().for_each(say);
        Ok(Loaded { path, step, context, sources: listing.sources })
    }
}

/// Reads a step, or says what to do with data that was given for one.
pub fn load(path: &Path) -> Outcome<Step> {
    let may_be_step = || is_step(path) || !path.exists() || path.extension().is_none() && !path.is_dir();
    Ok(Step::load(path).map_err(|error| match may_be_step() {
        true => error,
        false => Error::new("this is not a step, whose name would end in .ron")
            .remedy("Read data with `xmlstep convert`, and a Kettle or Hop file with `xmlstep import`.")
            .in_file(path.display()),
    })?)
}

impl Loaded {
    pub fn plan(&mut self) -> Outcome<Plan> {
        Plan::new(&self.step, &self.context, std::mem::take(&mut self.sources)).map_err(|errors| {
            Failure::Faults(errors.into_iter().map(|error| error.in_file(self.path.display())).collect())
        })
    }
}

const EXAMPLES: &str = "\
Examples:
  xmlstep files saved_steps/statements.ron
  xmlstep files saved_steps/statements.ron -i \"assets/**/statement-*.xml\"";

/// List the files that a step reads, in reading order
#[derive(Args)]
#[command(override_usage = "xmlstep files [OPTIONS] <STEP.ron>", after_help = EXAMPLES)]
pub struct Files {
    #[command(flatten)]
    step: StepArgs,
}

impl Files {
    pub fn run(self) -> Outcome {
        let sources = self.step.load(false)?.sources;
        let mut out = BufWriter::new(io::stdout().lock());
        sources.iter().try_for_each(|source| writeln!(out, "{}", source.name))?;
        Ok(out.flush()?)
    }
}
