//! Writing files that people edit, such as steps. Unlike rows, these replace nothing unasked.

use std::{fs, path::Path};

use clap::Args;

use super::{Failure, Outcome};
use crate::{Error, output::check_local};

#[derive(Args)]
pub struct OverwriteArgs {
    /// Replace what is there already
    #[arg(short, long)]
    force: bool,
}

impl OverwriteArgs {
    /// Fails for each path that is taken, even by a broken link, unless `--force` was given.
    pub fn check_free(&self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Outcome {
        if self.force {
            return Ok(());
        }
        let mut errors = Vec::new();
        for path in paths {
            let path = path.as_ref();
            if path.symlink_metadata().is_ok() {
                let error = Error::new("this file is there already, so nothing was written").in_file(path.display());
                errors.push(error.remedy("Pass `--force` to replace it, or change `-o`."));
            }
        }
        if errors.is_empty() { Ok(()) } else { Err(Failure::Faults(errors)) }
    }
}

pub fn make_folder(folder: &Path) -> Outcome {
    check_local(folder)?;
    Ok(fs::create_dir_all(folder).map_err(|error| {
        Error::from(error).in_file(folder.display()).remedy("Give `-o` a folder that you may write to.")
    })?)
}
