//! The system's file dialogs.

use std::{
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use rfd::{AsyncFileDialog, FileHandle};

use super::task::{Task, Workers};
use crate::{Error, Result};

/// Where no dialog is installed, the answer is that of Cancel, but sooner than a person could give it.
const TOO_SOON: Duration = Duration::from_millis(400);

const MAY_LACK_DIALOGS: bool = !cfg!(any(windows, target_os = "macos"));

pub enum Ask<'a> {
    File,
    Files,
    Folder,
    /// Where to save a file of this name.
    Save(&'a str),
}

type Then<S> = Box<dyn FnOnce(&mut S, Vec<PathBuf>)>;

/// At most one open dialog, and what is to be done to an `S` with its paths.
pub struct Picker<S> {
    task: Option<Task<Vec<PathBuf>>>,
    then: Option<Then<S>>,
}

impl<S> Default for Picker<S> {
    fn default() -> Self {
        Picker { task: None, then: None }
    }
}

impl<S: 'static> Picker<S> {
    /// `then` is called with at least one path, or not at all.
    pub fn ask(
        &mut self,
        workers: &Workers,
        ask: Ask,
        folder: &Path,
        then: impl FnOnce(&mut S, Vec<PathBuf>) + 'static,
    ) {
        if self.task.is_some() {
            return;
        }
        // macOS wants a dialog to be made on the window's thread.
        let dialog = AsyncFileDialog::new().set_directory(folder);
        let answer = match ask {
            Ask::File => answer(dialog.pick_file(), |file| vec![file]),
            Ask::Files => answer(dialog.pick_files(), |files| files),
            Ask::Folder => answer(dialog.pick_folder(), |folder| vec![folder]),
            Ask::Save(name) => answer(dialog.set_file_name(name).save_file(), |file| vec![file]),
        };
        let asked = Instant::now();
        self.then = Some(Box::new(then));
        self.task = Some(workers.wait(move |_| {
            match answer() {
                paths if paths.is_empty() && MAY_LACK_DIALOGS && asked.elapsed() < TOO_SOON => {
                    Err(Error::new("this desktop has no file dialog")
                        .remedy("Type or paste the path, or install xdg-desktop-portal or zenity."))
                }
                paths => Ok(paths),
            }
        }));
    }

    /// What to do, once the dialog has closed.
    pub fn answer(&mut self) -> Result<Option<impl FnOnce(&mut S) + use<S>>> {
        let paths = Task::finish(&mut self.task).transpose()?.filter(|paths| !paths.is_empty());
        Ok(paths.and_then(|paths| self.then.take().map(|then| move |state: &mut S| then(state, paths))))
    }
}

/// A call that waits for a dialog's paths. Cancel gives none.
fn answer<T: 'static>(
    dialog: impl Future<Output = Option<T>> + Send + 'static,
    files: fn(T) -> Vec<FileHandle>,
) -> Box<dyn FnOnce() -> Vec<PathBuf> + Send> {
    Box::new(move || pollster::block_on(dialog).into_iter().flat_map(files).map(PathBuf::from).collect())
}
