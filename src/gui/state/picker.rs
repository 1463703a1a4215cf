//! The system's file dialogs.

use std::{
    path::{Path, PathBuf},
    pin::Pin,
    time::Duration,
};

use rfd::{AsyncFileDialog, FileHandle};

use super::task::{Task, Workers};
use crate::{Error, Result};

/// Where no dialog is installed, the answer is that of Cancel, but sooner than a person could give it.
const TOO_SOON: Duration = Duration::from_millis(400);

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
        fn all<T: IntoIterator<Item = FileHandle>>(
            answer: impl Future<Output = Option<T>> + Send + 'static,
        ) -> Pin<Box<dyn Future<Output = Vec<PathBuf>> + Send>> {
            Box::pin(async { answer.await.into_iter().flatten().map(PathBuf::from).collect() })
        }
        fn one(
            answer: impl Future<Output = Option<FileHandle>> + Send + 'static,
        ) -> Pin<Box<dyn Future<Output = Vec<PathBuf>> + Send>> {
            all(async { Some(answer.await) })
        }
        if self.task.is_some() {
            return;
        }
        // macOS wants a dialog to be made on the window's thread.
        let dialog = AsyncFileDialog::new().set_directory(folder);
        let answer = match ask {
            Ask::File => one(dialog.pick_file()),
            Ask::Files => all(dialog.pick_files()),
            Ask::Folder => one(dialog.pick_folder()),
            Ask::Save(name) => one(dialog.set_file_name(name).save_file()),
        };
        let asked = std::time::Instant::now();
        self.then = Some(Box::new(then));
        self.task = Some(workers.wait(move |_| {
            match pollster::block_on(answer) {
                paths if paths.is_empty() && asked.elapsed() < TOO_SOON => {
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
