//! Steps to start from: the samples that are built in, and the steps of a folder.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::LazyLock,
};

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
    let (step, origin) = (&SAMPLES[index], paths::real_folder(&root)?.join(SAVED_STEPS));
    Ok(Step { outputs: step.outputs.clone(), ..step.moved(&origin, folder) })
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
