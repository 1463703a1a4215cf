//! `xmlstep import` and `xmlstep export`.

use std::{
    fs,
    path::{Path, PathBuf},
};

use clap::Args;

use super::{Faults, Outcome, report::say};
use crate::{
    Error, Step,
    kettle::{self, Dialect},
    output,
};

/// Write a step for each XMLInput or getXMLData step of a Kettle or Hop file
#[derive(Args)]
#[command(after_help = "Example:\n  xmlstep import nightly.ktr -o steps")]
pub struct Import {
    /// A transformation (.ktr) or a pipeline (.hpl)
    file: PathBuf,
    /// The folder for the steps, which is made if need be
    #[arg(short, long, value_name = "FOLDER", default_value = ".")]
    output: PathBuf,
    /// Replace steps that are there
    #[arg(short, long)]
    force: bool,
}

impl Import {
    pub fn run(self) -> Outcome {
        let steps = kettle::import(&self.file, &self.output)?;
        let paths: Vec<_> = steps.iter().map(|step| self.output.join(&step.file_name)).collect();
        check_free(&paths, self.force)?;
        fs::create_dir_all(&self.output).map_err(|error| {
            Error::from(error).in_file(self.output.display()).remedy("Give `-o` a folder that you may write to.")
        })?;
        steps.iter().zip(&paths).try_for_each(|(step, path)| save(path, &step.step.to_ron(), &step.report))
    }
}

/// Write a step as a getXMLData step for Kettle or Hop
#[derive(Args)]
#[command(after_help = "Example:\n  xmlstep export orders.ron -o orders.hpl")]
pub struct Export {
    /// The step file
    #[arg(value_name = "STEP.ron")]
    step: PathBuf,
    /// A transformation (.ktr) or a pipeline (.hpl)
    #[arg(short, long, value_name = "FILE", value_parser = definition)]
    output: PathBuf,
    /// Replace the file if it is there
    #[arg(short, long)]
    force: bool,
}

fn definition(text: &str) -> Result<PathBuf, &'static str> {
    Dialect::of(text.as_ref()).map(|_| text.into()).ok_or("the name must end in .ktr for Kettle or .hpl for Hop")
}

impl Export {
    pub fn run(self) -> Outcome {
        let (step, folder) = (Step::load(&self.step)?, self.step.parent().unwrap_or(Path::new("")));
        let exported =
            kettle::export(&step, folder, &self.output).map_err(|error| error.in_file(self.step.display()))?;
        check_free(std::slice::from_ref(&self.output), self.force)?;
        save(&self.output, &exported.text, &exported.report)
    }
}

fn check_free(paths: &[PathBuf], force: bool) -> Outcome {
    let taken = paths.iter().filter(|path| !force && path.symlink_metadata().is_ok()).map(|path| {
        let error = Error::new("this file is there already, so nothing was written").in_file(path.display());
        error.remedy("Pass `--force` to replace it, or change `-o`.")
    });
    Some(taken.collect::<Vec<_>>()).filter(|taken| !taken.is_empty()).map_or(Ok(()), |taken| Err(Faults(taken)))
}

fn save(path: &Path, text: &str, report: &[Error]) -> Outcome {
    output::write_file(path, text.as_bytes())?;
    say(format_args!("Wrote {}{}", path.display(), if report.is_empty() { "." } else { ", with these differences:" }));
    report.iter().for_each(|item| say(format_args!("  - {item}")));
    Ok(())
}
