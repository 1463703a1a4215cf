//! Writing files that people edit, such as steps. Unlike rows, these replace nothing unasked.

use std::{fs, path::Path};

use clap::Args;

use super::{Failure, Outcome};
use crate::{Error, output::check_local};

#[derive(Args)]
pub struct Saving {
    /// Replace what is there already
    #[arg(short, long)]
    force: bool,
}

impl Saving {
    pub fn check_free(&self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Outcome {
        let taken = paths.into_iter().filter(|path| !self.force && path.as_ref().symlink_metadata().is_ok());
        let refuse = |path: &Path| {
            let error = Error::new("this file is there already, so nothing was written").in_file(path.display());
            error.remedy("Pass `--force` to replace it, or change `-o`.")
        };
        let errors: Vec<_> = taken.map(|path| refuse(path.as_ref())).collect();
        if errors.is_empty() { Ok(()) } else { Err(Failure::Faults(errors)) }
    }
}

pub fn make_folder(folder: &Path) -> Outcome {
    check_local(folder)?;
    Ok(fs::create_dir_all(folder).map_err(|error| {
        Error::from(error).in_file(folder.display()).remedy("Give `-o` a folder that you may write to.")
    })?)
}
