//! `xmlstep import` and `xmlstep export`.

use std::path::{Path, PathBuf};

use clap::Args;

use super::{
    Outcome,
    report::say,
    save::{Saving, make_folder},
    step,
};
use crate::{
    Error,
    kettle::{self, Dialect},
    output,
};

const IMPORT_EXAMPLES: &str = "\
Examples:
  xmlstep export saved_steps/stations.ron -o nightly.ktr
  xmlstep import nightly.ktr -o steps";

/// Write a step for each XMLInput or getXMLData step of a Kettle or Hop file
#[derive(Args)]
#[command(after_help = IMPORT_EXAMPLES)]
pub struct Import {
    /// A transformation (.ktr) or a pipeline (.hpl)
    file: PathBuf,
    /// The folder for the steps, which is made if need be
    #[arg(short, long, value_name = "FOLDER", default_value = ".")]
    output: PathBuf,
    #[command(flatten)]
    saving: Saving,
}

impl Import {
    pub fn run(self) -> Outcome {
        let steps = kettle::import(&self.file, &self.output)?;
        let paths: Vec<_> = steps.iter().map(|step| self.output.join(&step.file_name)).collect();
        self.saving.check_free(&paths)?;
        make_folder(&self.output)?;
        steps.iter().zip(&paths).try_for_each(|(step, path)| save(path, &step.step.to_ron(), &step.report))
    }
}

/// Write a step as a getXMLData step for Kettle or Hop
#[derive(Args)]
#[command(after_help = "Example:\n  xmlstep export saved_steps/stations.ron -o stations.hpl")]
pub struct Export {
    /// The step file
    #[arg(value_name = "STEP.ron")]
    step: PathBuf,
    /// A transformation (.ktr) or a pipeline (.hpl)
    #[arg(short, long, value_name = "FILE", value_parser = definition)]
    output: PathBuf,
    #[command(flatten)]
    saving: Saving,
}

fn definition(text: &str) -> Result<PathBuf, &'static str> {
    Dialect::of(text.as_ref()).map(|_| text.into()).ok_or("the name must end in .ktr for Kettle or .hpl for Hop")
}

impl Export {
    pub fn run(self) -> Outcome {
        let (step, folder) = (step::load(&self.step)?, self.step.parent().unwrap_or(Path::new("")));
        let exported =
            kettle::export(&step, folder, &self.output).map_err(|error| error.in_file(self.step.display()))?;
        self.saving.check_free([&self.output])?;
        save(&self.output, &exported.text, &exported.report)
    }
}

fn save(path: &Path, text: &str, report: &[Error]) -> Outcome {
    output::write_file(path, text.as_bytes())?;
    say(format_args!("Wrote {}{}", path.display(), if report.is_empty() { "." } else { ", with these differences:" }));
    report.iter().for_each(|item| say(format_args!("  - {item}")));
    Ok(())
}
