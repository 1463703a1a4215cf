//! The step being edited: its file, its history, and whether it has unsaved changes.

use std::{
    fs,
    path::{Path, PathBuf},
    thread,
    time::Duration,
};

use super::task::{Shared, Task, Workers};
use crate::{Result, Step, gui::paths, step::Context};

const HISTORY: usize = 200;
/// Keys typed into one box are one edit until there is a pause this long, in seconds.
const TYPING_PAUSE: f64 = 1.5;
const WATCH_INTERVAL: Duration = Duration::from_millis(400);

pub struct Document {
    /// Panes edit this in place, and [`Document::settle`] notices.
    pub step: Step,
    pub path: Option<PathBuf>,
    /// Where the step's relative paths start. It has no links in it, so `..` can be worked out.
    pub folder: PathBuf,
    /// What another program has made of the step's file, until the user decides between the two.
    pub on_disk: Option<Result<Step>>,
    settled: Shared<Step>,
    /// The step that closing would lose nothing of.
    saved: Shared<Step>,
    edited: bool,
    undo: Vec<Shared<Step>>,
    redo: Vec<Shared<Step>>,
    /// The box that made the last edit, and when.
    typing: Option<(egui::Id, f64)>,
    watch: Option<Task<Result<Step>>>,
    /// What the step's file held when it was last looked at.
    seen: Result<Step>,
}

impl Document {
    pub fn new(step: Step, folder: PathBuf, path: Option<PathBuf>) -> Document {
        let settled = Shared::new(step.clone());
        Document {
            seen: Ok(step.clone()),
            step,
            path,
            folder,
            on_disk: None,
            saved: settled.clone(),
            settled,
            edited: false,
            undo: Vec::new(),
            redo: Vec::new(),
            typing: None,
            watch: None,
        }
    }

    /// The step as of the last finished edit.
    pub fn settled(&self) -> &Shared<Step> {
        &self.settled
    }

    pub fn context(&self) -> Context {
        Context::new(&self.step, &self.folder)
    }

    pub fn title(&self) -> String {
        match &self.path {
            Some(path) => paths::name(path),
            None if self.step.name.is_empty() => "Untitled".into(),
            None => self.step.name.clone(),
        }
    }

    /// A path as the step should spell it.
    pub fn spell(&self, path: &Path) -> String {
        paths::spell(path, &self.folder)
    }

    pub fn is_edited(&self) -> bool {
        self.edited
    }

    pub fn can_undo(&self) -> bool {
        !self.undo.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.redo.is_empty()
    }

    /// Makes one entry in the history of whatever has changed. `typing` is the focused box and the time.
    pub fn settle(&mut self, typing: Option<(egui::Id, f64)>) {
        if self.step == *self.settled {
            return;
        }
        let goes_on =
            typing.zip(self.typing).is_some_and(|(now, last)| now.0 == last.0 && now.1 - last.1 < TYPING_PAUSE);
        if !goes_on {
            if self.undo.len() == HISTORY {
                // The first entry stays, so that undoing everything gives the step as it was opened.
                self.undo.remove(1);
            }
            self.undo.push(self.settled.clone());
        }
        self.typing = typing;
        self.amend();
    }

    /// Makes whatever has changed a part of the last entry in the history.
    pub fn amend(&mut self) {
        self.redo.clear();
        self.settled = Shared::new(self.step.clone());
        self.edited = self.step != *self.saved;
    }

    /// Takes the step as it is now for one that needs no saving.
    pub fn count_as_saved(&mut self) {
        self.settle(None);
        (self.saved, self.edited) = (self.settled.clone(), false);
    }

    /// Takes the step for one that is in no file, as after an import.
    pub fn count_as_unsaved(&mut self) {
        (self.saved, self.edited) = (Shared::new(Step::default()), true);
    }

    /// What this window last read from the step's file or wrote to it.
    pub fn last_saved(&self) -> Shared<Step> {
        self.saved.clone()
    }

    pub fn undo(&mut self) {
        self.settle(None);
        if let Some(step) = self.undo.pop() {
            self.redo.push(self.settled.clone());
            self.restore(step);
        }
    }

    pub fn redo(&mut self) {
        self.settle(None);
        if let Some(step) = self.redo.pop() {
            self.undo.push(self.settled.clone());
            self.restore(step);
        }
    }

    fn restore(&mut self, step: Shared<Step>) {
        self.step = Step::clone(&step);
        self.edited = self.step != *self.saved;
        (self.settled, self.typing) = (step, None);
    }

    /// Notes that `step` is now in the file at `path`. All paths, those in the history too, follow it there.
    pub fn saved_to(&mut self, path: PathBuf, step: Shared<Step>) {
        let folder = path.parent().unwrap_or(&self.folder).to_owned();
        self.saved = step;
        for step in self.undo.iter_mut().chain(&mut self.redo).chain([&mut self.saved, &mut self.settled]) {
            *step = Shared::new(step.moved(&self.folder, &folder));
        }
        self.restore(self.settled.clone());
        (self.path, self.folder) = (Some(path), folder);
        (self.seen, self.on_disk, self.watch) = (Ok(self.saved.without_secrets()), None, None);
    }

    /// Looks out for changes to the step's file, and tells whether it has just taken one over.
    pub fn watch(&mut self, workers: &Workers) -> bool {
        let Some(path) = self.path.clone() else { return false };
        if self.watch.is_none() {
            let seen = self.seen.clone();
            self.watch = Some(workers.wait(move |progress| {
                let mut stamp = None;
                loop {
                    thread::sleep(WATCH_INTERVAL);
                    progress.check()?;
                    let now = Some(fs::metadata(&path).map(|file| (file.len(), file.modified().ok())).ok());
                    if std::mem::replace(&mut stamp, now) != now {
                        let step = Step::load(&path);
                        if step != seen {
                            return Ok(step);
                        }
                    }
                }
            }));
        }
        let Some(Ok(step)) = Task::finish(&mut self.watch) else { return false };
        self.seen = step.clone();
        self.on_disk = Some(step).filter(|step| step.as_ref() != Ok(&*self.saved));
        !self.edited && self.reload()
    }

    /// Takes over what is on disk, as an edit that can be undone.
    pub fn reload(&mut self) -> bool {
        let Some(Ok(step)) = self.on_disk.take_if(|step| step.is_ok()) else { return false };
        self.step = step;
        self.count_as_saved();
        true
    }

    /// Keeps this step rather than the one on disk, so that it now needs saving.
    pub fn keep(&mut self) {
        if let Some(step) = self.on_disk.take() {
            self.saved = Shared::new(step.unwrap_or_default());
            self.edited = self.step != *self.saved;
        }
    }
}
