//! Steps to start from: the samples that are built in, and the steps of a folder.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::LazyLock,
};

use super::task::{Derived, Workers};
use crate::{
    Result, Step,
    files::is_step,
    gui::paths,
    samples::{DATA, STEPS},
};

/// The folder whose steps the start page lists, if it is in the working folder.
pub const SAVED_STEPS: &str = "saved_steps";

pub static SAMPLES: LazyLock<Vec<Step>> =
    LazyLock::new(|| STEPS.iter().map(|(_, text)| Step::from_ron(text).expect("a test runs each sample")).collect());

/// A sample as a step in `folder`, where it writes. The data that it reads is put under `home`.
pub fn sample(index: usize, home: &Path, folder: &Path) -> Result<Step> {
    let root = home.join("samples");
    for (path, text) in DATA {
        let path = root.join(path);
        fs::create_dir_all(path.parent().unwrap_or(&root))?;
        // A step that is open or running may be reading it.
        if fs::read(&path).ok().as_deref() != Some(text.as_bytes()) {
            fs::write(path, text)?;
        }
    }
    let step = &SAMPLES[index];
    let origin = paths::real_folder(&root)?.join(SAVED_STEPS);
    Ok(Step { outputs: step.outputs.clone(), ..step.moved(&origin, folder) })
}

pub struct ListedStep {
    pub path: PathBuf,
    pub step: Result<Step>,
}

/// The steps of a folder, which a worker lists.
#[derive(Default)]
pub struct FolderSteps {
    list: Derived<PathBuf, Vec<ListedStep>>,
}

impl FolderSteps {
    /// Tells whether a list has just arrived.
    pub fn update(&mut self, workers: &Workers, folder: &Path) -> bool {
        self.list.update(workers, folder.to_owned(), |folder, _| Ok(steps_in(&folder)))
    }

    /// Has the folder listed again.
    pub fn expire(&mut self) {
        self.list.expire();
    }

    pub fn steps(&self) -> &[ListedStep] {
        self.list.value().map_or(&[], Vec::as_slice)
    }
}

/// The step files in a folder, in name order.
pub fn steps_in(folder: &Path) -> Vec<ListedStep> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).filter(|path| is_step(path)).collect();
    paths.sort();
    paths.into_iter().map(|path| ListedStep { step: Step::load(&path), path }).collect()
}
