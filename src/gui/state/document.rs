//! The step being edited: its file, its history, and whether it has unsaved changes.

use std::{
    fs,
    path::{Path, PathBuf},
    thread,
    time::Duration,
};

use super::task::{Shared, Task, Workers};
use crate::{Progress, Result, Step, gui::paths, port::REJECTS, step::Context};

const MAX_UNDO_STEPS: usize = 200;
/// Keys typed into one box are one edit until there is a pause this long, in seconds.
const TYPING_PAUSE: f64 = 1.5;
const WATCH_INTERVAL: Duration = Duration::from_millis(400);

/// The text box that has the keyboard, and when it had it.
#[derive(Clone, Copy)]
pub struct Typing {
    pub text_box: egui::Id,
    /// In seconds.
    pub time: f64,
}

impl Typing {
    fn continues(self, earlier: Typing) -> bool {
        self.text_box == earlier.text_box && self.time - earlier.time < TYPING_PAUSE
    }
}

pub struct Document {
    /// Panes edit this in place, and [`Document::record`] puts the change in the history.
    pub step: Step,
    pub path: Option<PathBuf>,
    /// Where the step's relative paths start. It has no links in it, so `..` can be worked out.
    pub folder: PathBuf,
    /// What another program has made of the step's file, until the user decides between the two.
    pub on_disk: Option<Result<Step>>,
    /// Whether the step holds nothing but dropped files and what has been proposed for them.
    pub is_only_proposed: bool,
    /// The step as of the last finished edit.
    recorded: Shared<Step>,
    /// The step that closing would lose nothing of.
    saved: Shared<Step>,
    edited: bool,
    undo: Vec<Shared<Step>>,
    redo: Vec<Shared<Step>>,
    /// The box that made the last edit, and when.
    typing: Option<Typing>,
    watch: Option<Task<Result<Step>>>,
    /// What the step's file held when it was last looked at.
    seen: Result<Step>,
}

impl Document {
    pub fn new(step: Step, folder: PathBuf, path: Option<PathBuf>) -> Document {
        let recorded = Shared::new(step.clone());
        Document {
            seen: Ok(step.clone()),
            step,
            path,
            folder,
            on_disk: None,
            is_only_proposed: false,
            saved: recorded.clone(),
            recorded,
            edited: false,
            undo: Vec::new(),
            redo: Vec::new(),
            typing: None,
            watch: None,
        }
    }

    /// The step as of the last finished edit.
    pub fn recorded(&self) -> &Shared<Step> {
        &self.recorded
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

    /// Whether nothing has been said yet about what to read in the files.
    pub fn is_blank(&self) -> bool {
        self.step.content.as_xml().is_some_and(|xml| xml.location.is_empty()) && self.step.fields.is_empty()
    }

    /// Whether rows that do not convert have somewhere to go.
    pub fn keeps_rejects(&self) -> bool {
        self.step.outputs.iter().any(|output| output.port == REJECTS)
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

    /// Makes one entry in the history of whatever has changed.
    pub fn record(&mut self) {
        self.record_typing(None);
    }

    /// Like [`Document::record`], but keys that follow each other in one box share an entry.
    pub fn record_typing(&mut self, typing: Option<Typing>) {
        if self.step == *self.recorded {
            return;
        }
        let continues = typing.zip(self.typing).is_some_and(|(typing, earlier)| typing.continues(earlier));
        if !continues {
            if self.undo.len() == MAX_UNDO_STEPS {
                // The first entry stays, so that undoing everything gives the step as it was opened.
                self.undo.remove(1);
            }
            self.undo.push(self.recorded.clone());
        }
        self.typing = typing;
        self.amend();
    }

    /// Makes whatever has changed a part of the last entry in the history.
    pub fn amend(&mut self) {
        self.redo.clear();
        self.recorded = Shared::new(self.step.clone());
        self.edited = self.step != *self.saved;
    }

    /// Takes the step as it is now for one that needs no saving.
    pub fn count_as_saved(&mut self) {
        self.record();
        self.saved = self.recorded.clone();
        self.edited = false;
    }

    /// Takes the step for one that is in no file, as after an import.
    pub fn count_as_unsaved(&mut self) {
        self.saved = Shared::new(Step::default());
        self.edited = true;
    }

    /// What this window last read from the step's file or wrote to it.
    pub fn last_saved(&self) -> Shared<Step> {
        self.saved.clone()
    }

    pub fn undo(&mut self) {
        self.record();
        if let Some(step) = self.undo.pop() {
            self.redo.push(self.recorded.clone());
            self.restore(step);
        }
    }

    pub fn redo(&mut self) {
        self.record();
        if let Some(step) = self.redo.pop() {
            self.undo.push(self.recorded.clone());
            self.restore(step);
        }
    }

    fn restore(&mut self, step: Shared<Step>) {
        self.step = Step::clone(&step);
        self.edited = self.step != *self.saved;
        self.recorded = step;
        self.typing = None;
    }

    /// Notes that `step` is now in the file at `path`. All paths, those in the history too, follow it there.
    pub fn saved_to(&mut self, path: PathBuf, step: Shared<Step>) {
        let folder = path.parent().unwrap_or(&self.folder).to_owned();
        self.saved = step;
        for step in self.undo.iter_mut().chain(&mut self.redo).chain([&mut self.saved, &mut self.recorded]) {
            *step = Shared::new(step.moved(&self.folder, &folder));
        }
        self.restore(self.recorded.clone());
        self.path = Some(path);
        self.folder = folder;
        self.seen = Ok(self.saved.without_secrets());
        self.on_disk = None;
        self.watch = None;
    }

    /// Looks out for changes to the step's file, and tells whether it has just taken one over.
    pub fn watch(&mut self, workers: &Workers) -> bool {
        let Some(path) = self.path.clone() else { return false };
        if self.watch.is_none() {
            let seen = self.seen.clone();
            self.watch = Some(workers.wait(move |progress| wait_for_change(&path, &seen, progress)));
        }
        let Some(Ok(step)) = Task::finish(&mut self.watch) else { return false };
        self.seen = step.clone();
        self.on_disk = Some(step).filter(|step| step.as_ref() != Ok(&*self.saved));
        // With unsaved changes, the user decides between the two.
        if self.edited { false } else { self.reload() }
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

/// Waits until the file holds something else than `seen`, and gives that: a step, or why it is none.
fn wait_for_change(path: &Path, seen: &Result<Step>, progress: &Progress) -> Result<Result<Step>> {
    let mut last_stamp = None;
    loop {
        thread::sleep(WATCH_INTERVAL);
        progress.check()?;
        // The file is read at the first look, and after that only when its size or time changes.
        let stamp = fs::metadata(path).map(|file| (file.len(), file.modified().ok())).ok();
        if last_stamp == Some(stamp) {
            continue;
        }
        last_stamp = Some(stamp);
        let step = Step::load(path);
        if step != *seen {
            return Ok(step);
        }
    }
}
