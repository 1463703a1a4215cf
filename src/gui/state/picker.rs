//! The system's file dialogs.

use std::path::{Path, PathBuf};

use rfd::{AsyncFileDialog, FileHandle};

use super::task::{Task, Workers};
use crate::{Error, Result};

/// Windows and macOS always have file dialogs. Elsewhere they come from a program that may not be installed.
const MAY_LACK_DIALOGS: bool = !cfg!(any(windows, target_os = "macos"));

pub enum PickerKind<'a> {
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
    /// Whether the window has lost the focus since. Where no dialog is installed, only this tells it from Cancel.
    was_shown: bool,
}

impl<S> Default for Picker<S> {
    fn default() -> Self {
        Picker { task: None, then: None, was_shown: false }
    }
}

impl<S: 'static> Picker<S> {
    /// `then` is called with at least one path, or not at all.
    pub fn ask(
        &mut self,
        workers: &Workers,
        ask: PickerKind,
        folder: &Path,
        then: impl FnOnce(&mut S, Vec<PathBuf>) + 'static,
    ) {
        if self.task.is_some() {
            return;
        }
        // macOS wants a dialog to be made on the window's thread.
        let dialog = AsyncFileDialog::new().set_directory(folder);
        let answer = match ask {
            PickerKind::File => answer(dialog.pick_file(), |file| vec![file]),
            PickerKind::Files => answer(dialog.pick_files(), |files| files),
            PickerKind::Folder => answer(dialog.pick_folder(), |folder| vec![folder]),
            PickerKind::Save(name) => answer(dialog.set_file_name(name).save_file(), |file| vec![file]),
        };
        self.then = Some(Box::new(then));
        self.was_shown = false;
        self.task = Some(workers.wait(move |_| Ok(answer())));
    }

    /// What to do, once the dialog has closed.
    pub fn answer(&mut self, workers: &Workers) -> Result<Option<impl FnOnce(&mut S) + use<S>>> {
        self.was_shown |= workers.has_just_lost_focus();
        match Task::finish(&mut self.task).transpose()? {
            Some(paths) if !paths.is_empty() => {
                Ok(self.then.take().map(|then| move |state: &mut S| then(state, paths)))
            }
            Some(_) if MAY_LACK_DIALOGS && !self.was_shown => Err(Error::new("this desktop has no file dialog")
                .remedy("Type or paste the path, or install xdg-desktop-portal or zenity.")),
            _ => Ok(None),
        }
    }
}

/// A call that waits for a dialog's paths. Cancel gives none.
fn answer<T: 'static>(
    dialog: impl Future<Output = Option<T>> + Send + 'static,
    files: fn(T) -> Vec<FileHandle>,
) -> Box<dyn FnOnce() -> Vec<PathBuf> + Send> {
    Box::new(move || pollster::block_on(dialog).into_iter().flat_map(files).map(PathBuf::from).collect())
}
