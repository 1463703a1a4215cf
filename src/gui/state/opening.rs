//! What becomes of a path that is passed, typed, pasted or dropped. The `open` functions run on a worker.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
};

use super::{document::Document, library};
use crate::{
    Error, Result, Step,
    files::{self, is_step, remote::is_url},
    gui::paths,
    kettle::{self, Dialect, Imported},
    step::{FileEntry, Unread},
};

pub enum Opened {
    Step(Document),
    /// A step with nothing but its files.
    Data(Document),
    /// A folder with steps and no data.
    StepsFolder(PathBuf),
    Import(KettleImport),
}

/// The steps in a Kettle or Hop file, each with its report.
pub struct KettleImport {
    pub folder: PathBuf,
    pub steps: Vec<Imported>,
}

/// `default_folder` is the folder of a step whose data is not on this machine.
pub fn open(paths: &[PathBuf], default_folder: PathBuf) -> Result<Opened> {
    let mut local = Vec::new();
    let mut remote = Vec::new();
    let mut first_folder = None;
    for path in paths {
        if is_url(&path.to_string_lossy()) {
            remote.push(path);
        } else {
            let (folder, path) = paths::folder_and_path(path)?;
            first_folder.get_or_insert(folder);
            local.push(path);
        }
    }
    let folder = first_folder.unwrap_or(default_folder);
    match &local[..] {
        [path] if is_step(path) => {
            return Ok(Opened::Step(Document::new(Step::load(path)?, folder, Some(path.clone()))));
        }
        [path] if Dialect::of(path).is_some() => {
            return Ok(Opened::Import(KettleImport { steps: kettle::import(path, &folder)?, folder }));
        }
        all if all.iter().any(|path| holds_steps(path)) => {
            return Err(Error::new("only one step can be opened at a time"));
        }
        _ => {}
    }
    if let Err(error) = files::select_paths(&local, None) {
        if let [path] = &local[..] {
            let steps = library::steps_in(path);
            if !steps.is_empty() {
                return Ok(Opened::StepsFolder(path.clone()));
            }
        }
        return Err(error);
    }
    Ok(data(local.iter().chain(remote), folder))
}

/// Opens a built-in sample as a step in `folder`. Its data is put under `home`.
pub fn open_sample(index: usize, home: &Path, folder: PathBuf) -> Result<Opened> {
    let step = library::sample(index, home, &folder)?;
    Ok(Opened::Step(Document::new(step, folder, None)))
}

/// A step reads files, so pasted XML becomes one under `home`, which only this user can read.
pub fn open_pasted(xml: &str, home: &Path, folder: PathBuf) -> Result<Opened> {
    let pasted = home.join("pasted");
    fs::create_dir_all(&pasted)?;
    let mut file = tempfile::Builder::new().prefix("pasted.").suffix(".xml").tempfile_in(pasted)?;
    // The text is decoded already: the byte order mark overrules what its declaration says.
    write!(file, "\u{FEFF}{}", without_preamble(xml))?;
    let (_, path) = file.keep().map_err(|failure| failure.error)?;
    Ok(data([&path], folder))
}

/// Pasted text without the byte order marks and the white space at its start.
pub fn without_preamble(text: &str) -> &str {
    text.trim_start_matches('\u{FEFF}').trim_start()
}

fn data<'a>(files: impl IntoIterator<Item = &'a PathBuf>, folder: PathBuf) -> Opened {
    let files = files.into_iter().map(|path| FileEntry::literal(&paths::spell(path, &folder))).collect();
    Opened::Data(Document::new(Step { files, ..new_step() }, folder, None))
}

/// The step that the designer begins with.
pub fn new_step() -> Step {
    Step { unread: Unread::Keep, ..Step::default() }
}

/// Whether a path names a step, or a Kettle or Hop file.
pub fn holds_steps(path: &Path) -> bool {
    is_step(path) || Dialect::of(path).is_some()
}
