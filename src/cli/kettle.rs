//! `xmlstep import` and `xmlstep export`.

use std::path::{Path, PathBuf};

use clap::Args;

use super::{
    Outcome,
    report::say,
    save::{OverwriteArgs, make_folder},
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
    overwrite: OverwriteArgs,
}

impl Import {
    pub fn run(self) -> Outcome {
        let steps = kettle::import(&self.file, &self.output)?;
        let paths: Vec<_> = steps.iter().map(|step| self.output.join(&step.file_name)).collect();
        self.overwrite.check_free(&paths)?;
        make_folder(&self.output)?;
        for (imported, path) in steps.iter().zip(&paths) {
            save(path, &imported.step.to_ron(), &imported.report)?;
        }
        Ok(())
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
    #[arg(short, long, value_name = "FILE", value_parser = parse_kettle_path)]
    output: PathBuf,
    #[command(flatten)]
    overwrite: OverwriteArgs,
}

fn parse_kettle_path(text: &str) -> Result<PathBuf, &'static str> {
    match Dialect::of(text.as_ref()) {
        Some(_) => Ok(text.into()),
        None => Err("the name must end in .ktr for Kettle or .hpl for Hop"),
    }
}

impl Export {
    pub fn run(self) -> Outcome {
        let step = step::load(&self.step)?;
        let folder = self.step.parent().unwrap_or(Path::new(""));
        let exported =
            kettle::export(&step, folder, &self.output).map_err(|error| error.in_file(self.step.display()))?;
        self.overwrite.check_free([&self.output])?;
        save(&self.output, &exported.text, &exported.report)
    }
}

fn save(path: &Path, text: &str, report: &[Error]) -> Outcome {
    output::write_file(path, text.as_bytes())?;
    say(format_args!("Wrote {}{}", path.display(), if report.is_empty() { "." } else { ", with these differences:" }));
    for item in report {
        say(format_args!("  - {item}"));
    }
    Ok(())
}
