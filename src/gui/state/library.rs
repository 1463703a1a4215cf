//! Steps to start from: the samples that are built in, and the steps of a folder.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::LazyLock,
};

pub(crate) use crate::files::is_step;
use crate::{
    Result, Step,
    samples::{DATA, STEPS},
};

/// The folder whose steps the start page lists, if it is in the working folder.
pub const SAVED_STEPS: &str = "saved_steps";

pub static SAMPLES: LazyLock<Vec<Step>> =
    LazyLock::new(|| STEPS.iter().map(|(_, text)| Step::from_ron(text).expect("a test runs each sample")).collect());

/// Puts the samples' data under `home`, and gives the folder at which their steps' paths start.
pub fn unpack_samples(home: &Path) -> Result<PathBuf> {
    let root = home.join("samples");
    for (path, text) in DATA {
        let path = root.join(path);
        fs::create_dir_all(path.parent().unwrap_or(&root))?;
        fs::write(path, text)?;
    }
    fs::create_dir_all(root.join(SAVED_STEPS))?;
    real_folder(&root.join(SAVED_STEPS))
}

/// A folder's path from the root, without links.
pub fn real_folder(folder: &Path) -> Result<PathBuf> {
    let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    dunce::canonicalize(folder).map_err(|error| crate::Error::from(error).in_file(folder.display()))
}

pub struct Listed {
    pub path: PathBuf,
    pub step: Result<Step>,
}

/// The step files in a folder, in name order.
pub fn steps_in(folder: &Path) -> Vec<Listed> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).filter(|path| is_step(path)).collect();
    paths.sort();
    paths.into_iter().map(|path| Listed { step: Step::load(&path), path }).collect()
}

/// `name`, or the first of `name2`, `name3` and so on that is not taken.
pub fn unused(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let numbered = (2..).map(|number| format!("{name}{number}"));
    std::iter::once(name.to_owned()).chain(numbered).find(|name| !is_taken(name)).unwrap_or_default()
}
