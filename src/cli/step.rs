//! The arguments that choose a step and its files, and the command that lists those.

use std::{
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use clap::Args;

use super::{Failure, Outcome, mistakes::wrong_call, report::warn};
use crate::{
    Error, Plan, Step,
    error::Fix,
    files::{Listing, Source, is_step},
    run::PassedOver,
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
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = parse_variable)]
    variables: Vec<(String, String)>,
}

fn parse_variable(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write it as NAME=VALUE")?;
    Ok((name.into(), value.into()))
}

/// A step with its files chosen.
pub struct LoadedStep {
    path: PathBuf,
    pub step: Step,
    pub context: Context,
    sources: Vec<Source>,
    passed_over: PassedOver,
}

impl StepArgs {
    pub fn load(mut self) -> Outcome<LoadedStep> {
        let path = self.take_step_path()?;
        let mut step = load(&path)?;
        let in_step = |error: Error| error.in_file(path.display());
        step.set_variables(self.variables).map_err(in_step)?;
        let context = Context::new(&step, path.parent().unwrap_or(Path::new("")));
        let (listing, folder) = if self.inputs.is_empty() {
            (Listing::of_entries(&step.files, &step.content, &context), context.folder.as_path())
        } else {
            (Listing::of_paths(&self.inputs, Some(&step.content)), Path::new(""))
        };
        let listing = listing.map_err(in_step)?;
        let passed_over = PassedOver::new(listing.unread_names(), folder).without(&step.outputs, &context);
        Ok(LoadedStep { path, step, context, sources: listing.sources, passed_over })
    }

    fn take_step_path(&mut self) -> Outcome<PathBuf> {
        if let Some(path) = self.step.take() {
            return Ok(path);
        }
        // `-i` takes all that a shell makes of a pattern, and so also the step in `-i *.xml step.ron`.
        match self.inputs.iter().position(|path| is_step(path)) {
            Some(index) => Ok(self.inputs.remove(index)),
            None => Err(wrong_call("there is no step. Name it before `-i`.")),
        }
    }
}

/// Reads a step, or says what to do with data that was given for one.
pub fn load(path: &Path) -> Outcome<Step> {
    let error = match Step::load(path) {
        Ok(step) => return Ok(step),
        Err(error) => error,
    };
    let may_be_step = is_step(path) || !path.exists() || (path.extension().is_none() && !path.is_dir());
    if may_be_step {
        return Err(error.into());
    }
    let error = Error::new("this is not a step, whose name would end in .ron").with_fix(Fix::ReadAsData);
    Err(error.in_file(path.display()).into())
}

impl LoadedStep {
    pub fn plan(&mut self) -> Outcome<Plan> {
        let plan = Plan::new(&self.step, &self.context, std::mem::take(&mut self.sources));
        let plan = plan.map_err(|errors| Failure::Faults(errors.into_iter().map(|it| self.in_step(it)).collect()))?;
        Ok(plan.passing_over(self.passed_over.clone()))
    }

    fn in_step(&self, error: Error) -> Error {
        error.in_file(self.path.display())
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
        let LoadedStep { sources, passed_over, .. } = self.step.load()?;
        passed_over.warning().iter().for_each(warn);
        let mut out = BufWriter::new(io::stdout().lock());
        for source in sources {
            writeln!(out, "{}", source.name)?;
        }
        Ok(out.flush()?)
    }
}
