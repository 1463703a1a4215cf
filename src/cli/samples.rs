//! `xmlstep samples`.

use std::{fs, path::PathBuf};

use clap::Args;

use super::{
    Outcome,
    report::say,
    save::{Saving, make_folder},
};
use crate::{output::write_file, samples};

/// Write the sample steps and their data, which the examples and the manual use
#[derive(Args)]
#[command(after_help = "Examples:\n  xmlstep samples -o demo\n  xmlstep preview demo/saved_steps/orders.ron")]
pub struct Samples {
    /// The folder that gets saved_steps and assets/samples, which is made if need be
    #[arg(short, long, value_name = "FOLDER", default_value = ".")]
    output: PathBuf,
    #[command(flatten)]
    saving: Saving,
}

impl Samples {
    pub fn run(self) -> Outcome {
        let files = samples::STEPS.iter().chain(samples::DATA).map(|(name, text)| (self.output.join(name), text));
        let files: Vec<_> =
            files.filter(|(path, text)| fs::read(path).ok().as_deref() != Some(text.as_bytes())).collect();
        self.saving.check_free(files.iter().map(|(path, _)| path))?;
        for (path, text) in files {
            path.parent().map_or(Ok(()), make_folder)?;
            write_file(&path, text.as_bytes())?;
        }
        let [steps, data] = ["saved_steps", "assets/samples"].map(|name| self.output.join(name));
        say(format_args!("The steps are in {}, and their data in {}.", steps.display(), data.display()));
        Ok(())
    }
}
