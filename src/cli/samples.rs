//! `xmlstep samples`.

use std::{fs, path::PathBuf};

use clap::Args;

use super::{
    Outcome,
    report::say,
    save::{OverwriteArgs, make_folder},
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
    overwrite: OverwriteArgs,
}

impl Samples {
    pub fn run(self) -> Outcome {
        let mut files = Vec::new();
        for (name, text) in samples::STEPS.iter().chain(samples::DATA) {
            let path = self.output.join(name);
            // A sample that is there already, unchanged, is not in the way.
            let present = fs::read(&path).ok();
            if present.as_deref() != Some(text.as_bytes()) {
                files.push((path, text));
            }
        }
        self.overwrite.check_free(files.iter().map(|(path, _)| path))?;
        for (path, text) in files {
            if let Some(folder) = path.parent() {
                make_folder(folder)?;
            }
            write_file(&path, text.as_bytes())?;
        }
        let steps = self.output.join("saved_steps");
        let data = self.output.join("assets/samples");
        say(format_args!("The steps are in {}, and their data in {}.", steps.display(), data.display()));
        Ok(())
    }
}
