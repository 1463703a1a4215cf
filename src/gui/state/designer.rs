//! The window's state: the open step, if any, the dialog, and the commands.

use std::path::{Path, PathBuf};

use egui::ViewportCommand;

use super::{
    command::Command,
    document::Document,
    editor::{Editor, Tab},
    library::{self, Listed},
    opening::{Import, Opened},
    picker::Picker,
    recovery::{Draft, Keeper, Orphan},
    saving::Saved,
    task::{Derived, Shared, Task, Workers},
};
use crate::{Error, Step, gui::words::Tone};

const DRAFTS: &str = "drafts";
const MOST_RECENT: usize = 8;

pub struct Designer {
    pub workers: Workers,
    /// `None` is the start page.
    pub editor: Option<Editor>,
    pub dialog: Option<Dialog>,
    /// Why something could not be opened, saved or kept.
    pub error: Option<Error>,
    pub recent: Vec<PathBuf>,
    /// Where typed paths start while no step is open.
    pub folder: PathBuf,
    /// The folder whose steps the start page lists.
    pub shelf: PathBuf,
    pub shelved: Derived<PathBuf, Vec<Listed>>,
    pub orphans: Vec<Orphan>,
    pub picker: Picker<Designer>,
    /// Whether the preview is to take the keyboard's focus.
    pub focus_preview: bool,
    /// The folder for drafts, samples and pasted XML.
    pub(super) home: PathBuf,
    pub(super) opening: Option<Task<Opened>>,
    pub(super) saving: Option<Task<Saved>>,
    /// What the user was about to do when asked to save.
    pub(super) after_saving: Option<Intent>,
    window: egui::Context,
    finding_orphans: Option<Task<Vec<Orphan>>>,
    keeper: Keeper,
    kept: Option<Shared<Step>>,
    quitting: bool,
}

/// Something that ends the work on the open step.
#[derive(Clone, PartialEq)]
pub enum Intent {
    New,
    Open(Vec<PathBuf>),
    Paste(String),
    Sample(usize),
    Recover,
    Close,
    Quit,
}

/// What a path is asked for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Open,
    SaveAs,
    Export,
}

pub enum Dialog {
    Unsaved(Intent),
    Running(Intent),
    Path {
        purpose: Purpose,
        path: String,
        error: Option<Error>,
    },
    /// With what would be lost.
    Replace(Purpose, PathBuf, &'static str),
    Import(Import),
    Report {
        title: String,
        notes: Vec<Error>,
    },
    Ron,
    Shortcuts,
    Palette {
        query: String,
        chosen: usize,
    },
}

impl Designer {
    pub fn new(window: egui::Context, home: PathBuf, folder: PathBuf, recent: Vec<PathBuf>) -> Designer {
        let (workers, drafts) = (Workers::new(window.clone()), home.join(DRAFTS));
        Designer {
            editor: None,
            dialog: None,
            error: None,
            recent,
            shelf: folder.join(library::SAVED_STEPS),
            shelved: Derived::default(),
            orphans: Vec::new(),
            picker: Picker::default(),
            focus_preview: false,
            opening: None,
            saving: None,
            after_saving: None,
            keeper: Keeper::new(drafts.clone()),
            finding_orphans: Some(workers.start(move |_| Ok(Orphan::find(&drafts)))),
            kept: None,
            quitting: false,
            workers,
            window,
            folder,
            home,
        }
    }

    /// Takes in the edits that have been made and the work that has been finished.
    pub fn update(&mut self) {
        match self.picker.answer(&self.workers) {
            Ok(Some(then)) => then(self),
            Ok(None) => {}
            Err(error) => self.fail(error),
        }
        self.orphans.extend(Task::finish(&mut self.finding_orphans).into_iter().flatten().flatten());
        if let Some(command) = self.editor.as_mut().and_then(|editor| editor.command.take()) {
            self.perform(command);
        }
        self.finish_opening();
        self.finish_saving();
        let window = &self.window;
        let typing = window.memory(|memory| memory.focused()).filter(|_| window.text_edit_focused());
        match &mut self.editor {
            None => _ = self.shelved.follow(&self.workers, self.shelf.clone(), |it, _| Ok(library::steps_in(&it))),
            Some(editor) => {
                editor.update(typing.map(|id| (id, window.time())));
                match editor.viewer.copied() {
                    Some(Ok(text)) => window.copy_text(text),
                    Some(Err(error)) => editor.fail(error),
                    None => {}
                }
            }
        }
        self.keep_draft(None);
        if let Some(error) = self.keeper.error() {
            self.error = Some(Error::new(format!("unsaved work cannot be kept for recovery: {}", error.problem)));
        }
        if self.quitting && !self.is_writing() {
            self.window.send_viewport_cmd(ViewportCommand::Close);
        }
    }

    fn keep_draft(&mut self, replaced: Option<Orphan>) {
        let edited = self.editor.as_ref().map(|it| &it.document).filter(|it| it.is_edited() && !self.quitting);
        if edited.map(Document::settled) != self.kept.as_ref() || replaced.is_some() {
            self.kept = edited.map(|document| document.settled().clone());
            let draft = edited.map(|it| Draft {
                path: it.path.clone(),
                folder: it.folder.clone(),
                step: it.step.without_secrets(),
                saved: it.last_saved().without_secrets(),
            });
            self.keeper.keep(draft, replaced);
        }
    }

    fn is_writing(&self) -> bool {
        self.saving.is_some() || self.editor.as_ref().is_some_and(|editor| editor.run.task().is_some())
    }

    /// Whether the window may close now. If not, the user is asked, or it closes when it may.
    pub fn may_close(&mut self) -> bool {
        if !self.quitting {
            self.request(Intent::Quit);
        }
        self.quitting && !self.is_writing()
    }

    /// Does something that ends the work on the open step, after asking about what would be lost.
    pub fn request(&mut self, intent: Intent) {
        match &self.editor {
            Some(editor) if editor.run.is_on() => self.dialog = Some(Dialog::Running(intent)),
            _ => self.request_saving(intent),
        }
    }

    /// Like [`Designer::request`], once a run may be cancelled.
    pub fn request_saving(&mut self, intent: Intent) {
        match &self.editor {
            Some(editor) if editor.document.is_edited() => self.dialog = Some(Dialog::Unsaved(intent)),
            _ => self.proceed(intent),
        }
    }

    /// Like [`Designer::request`], without asking.
    pub fn proceed(&mut self, intent: Intent) {
        (self.dialog, self.error, self.opening) = (None, None, None);
        match intent {
            Intent::New => _ = self.edit(Document::new(Step::default(), self.folder.clone(), None)),
            Intent::Open(paths) => self.open(paths),
            Intent::Paste(xml) => self.open_pasted(xml),
            Intent::Sample(index) => self.open_sample(index),
            Intent::Recover => {
                let Some(orphan) = self.orphans.pop() else { return };
                let Draft { path, folder, step, saved } = &orphan.draft;
                let mut document = Document::new(saved.clone(), folder.clone(), path.clone());
                document.step = step.clone();
                document.settle(None);
                self.edit(document);
                self.keep_draft(Some(orphan));
            }
            Intent::Close => {
                self.editor = None;
                self.shelved.expire();
            }
            Intent::Quit => {
                self.quitting = true;
                self.editor.iter_mut().for_each(|editor| editor.run.cancel());
                self.keep_draft(None);
            }
        }
        self.workers.wake();
    }

    pub(super) fn edit(&mut self, document: Document) -> &mut Editor {
        if let Some(path) = &document.path {
            self.remember(path);
        }
        // A save that is under way still ends, but it is not this step's.
        self.saving = None;
        self.editor.insert(Editor::new(self.workers.clone(), document))
    }

    pub(super) fn remember(&mut self, path: &Path) {
        self.recent.retain(|other| other != path);
        self.recent.insert(0, path.into());
        self.recent.truncate(MOST_RECENT);
    }

    /// Shows an error in the dialog that asks for a path or, without one, across the window.
    pub fn fail(&mut self, failure: Error) {
        match &mut self.dialog {
            Some(Dialog::Path { error, .. }) => *error = Some(failure),
            _ => self.error = Some(failure),
        }
    }

    /// Whether a dialog covers the window.
    pub fn is_covered(&self) -> bool {
        let asks = |editor: &Editor| !editor.run.in_the_way.is_empty() || editor.connection.is_some();
        self.dialog.is_some() || self.is_opening() || self.editor.as_ref().is_some_and(asks)
    }

    /// Where typed paths start.
    pub fn base(&self) -> &Path {
        self.editor.as_ref().map_or(&self.folder, |editor| &editor.document.folder)
    }

    /// Why a command cannot be given now.
    pub fn why_not(&self, command: Command) -> Option<&'static str> {
        use Command::*;
        if matches!(command, New | Open | Quit | Palette | Theme(_) | Shortcuts) {
            return None;
        }
        let Some(editor) = &self.editor else { return Some("Open a step or some data first.") };
        let document = &editor.document;
        let (applies, reason) = match command {
            Undo => (!document.can_undo(), "There is nothing to undo."),
            Redo => (!document.can_redo(), "There is nothing to redo."),
            Run if editor.run.is_on() => (true, "The step is running."),
            Run | GetFields => (document.step.files.is_empty(), "Add a file in the File tab first."),
            CopyLine => (document.path.is_none(), "Save the step first, since the command names its file."),
            RemoveFields | MoveUp | MoveDown => (
                editor.tab != Tab::Fields || editor.selection.rows.is_empty(),
                "Select fields in the Fields tab first.",
            ),
            GoToPreview => (editor.viewer.shown.as_ref().is_none_or(|it| it.lines() == 0), "There are no rows yet."),
            _ => (false, ""),
        };
        applies.then_some(reason)
    }

    pub fn perform(&mut self, command: Command) {
        if let Some(reason) = self.why_not(command) {
            return self.editor.iter_mut().for_each(|editor| editor.say(Tone::Info, reason));
        }
        self.workers.wake();
        match command {
            Command::New => self.request(Intent::New),
            Command::Open => self.ask_path(Purpose::Open),
            Command::Save => self.save(None),
            Command::SaveAs => self.ask_path(Purpose::SaveAs),
            Command::Export => self.ask_path(Purpose::Export),
            Command::Close => self.request(Intent::Close),
            Command::Quit => self.request(Intent::Quit),
            Command::Palette => self.dialog = Some(Dialog::Palette { query: String::new(), chosen: 0 }),
            Command::ShowRon => self.dialog = Some(Dialog::Ron),
            Command::Shortcuts => self.dialog = Some(Dialog::Shortcuts),
            Command::Theme(theme) => self.window.set_theme(theme),
            _ => {
                self.focus_preview |= command == Command::GoToPreview;
                self.editor.iter_mut().for_each(|editor| editor.perform(command, &self.window));
            }
        }
    }
}
