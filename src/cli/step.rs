//! The arguments that choose a step and its files, and the command that lists those.

use std::{
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use clap::Args;

use super::{Faults, Outcome};
use crate::{
    Plan, Step,
    files::{self, Source},
    step::Context,
};

#[derive(Args)]
pub struct StepArgs {
    /// The step file. Its own paths start at its folder
    #[arg(value_name = "STEP.ron")]
    step: PathBuf,
    /// Read this file or folder instead of the step's; - is standard input (repeatable)
    #[arg(short, long = "input", value_name = "PATH")]
    inputs: Vec<PathBuf>,
    /// Give ${NAME} a value (repeatable)
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = variable)]
    variables: Vec<(String, String)>,
}

fn variable(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write it as NAME=VALUE")?;
    Ok((name.into(), value.into()))
}

impl StepArgs {
    pub fn load(&self) -> Outcome<(Step, Context, Vec<Source>)> {
        let step = Step::load(&self.step)?;
        let mut context = Context::new(&step, self.step.parent().unwrap_or(Path::new("")));
        context.variables.extend(self.variables.iter().cloned());
        let sources = match self.inputs.is_empty() {
            true => files::select(&step.files, &step.content, &context),
            false => files::select_paths(&self.inputs, Some(&step.content)),
        };
        Ok((step, context, sources.map_err(|error| error.in_file(self.step.display()))?))
    }

    pub fn plan(&self, step: &Step, context: &Context, sources: Vec<Source>) -> Outcome<Plan> {
        Plan::new(step, context, sources)
            .map_err(|errors| Faults(errors.into_iter().map(|error| error.in_file(self.step.display())).collect()))
    }
}

/// List the files that a step reads, in reading order
#[derive(Args)]
#[command(after_help = "Example:\n  xmlstep files orders.ron --var DAY=2024-01-31")]
pub struct Files {
    #[command(flatten)]
    step: StepArgs,
}

impl Files {
    pub fn run(self) -> Outcome {
        let (.., sources) = self.step.load()?;
        let mut out = BufWriter::new(io::stdout().lock());
        sources.iter().try_for_each(|source| writeln!(out, "{}", source.name))?;
        Ok(out.flush()?)
    }
}
