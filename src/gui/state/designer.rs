//! The window's state: the open step, if any, the dialog, and the commands.

use std::path::{Path, PathBuf};

use egui::ViewportCommand;

use super::{
    command::Command,
    dialog::{Dialog, Intent},
    document::{Document, Typing},
    editor::Editor,
    fields,
    library::{self, FolderSteps},
    opening::{self, KettleImport, Opened},
    outputs,
    panes::Tab,
    picker::Picker,
    recovery::{AbandonedDraft, Draft, DraftWriter},
    saving::{self, DocumentSnapshot, PathPurpose, Saved},
    task::{Shared, Task, Workers},
};
use crate::{
    Error, Step,
    files::is_step,
    gui::{paths, words::Tone},
    kettle::Imported,
    port::ROWS,
};

const DRAFTS: &str = "drafts";
const MAX_RECENT_STEPS: usize = 8;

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
    pub steps_folder: PathBuf,
    pub listed_steps: FolderSteps,
    pub abandoned_drafts: Vec<AbandonedDraft>,
    pub picker: Picker<Designer>,
    /// Whether the preview is to take the keyboard's focus.
    pub focus_preview: bool,
    /// The folder for drafts, samples and pasted XML.
    home: PathBuf,
    opening: Option<Task<Opened>>,
    saving: Option<Task<Saved>>,
    /// What the user was about to do when asked to save.
    after_saving: Option<Intent>,
    window: egui::Context,
    finding_abandoned_drafts: Option<Task<Vec<AbandonedDraft>>>,
    draft_writer: DraftWriter,
    /// The step that the draft on disk holds.
    drafted: Option<Shared<Step>>,
    quitting: bool,
}

impl Designer {
    pub fn new(window: egui::Context, home: PathBuf, folder: PathBuf, recent: Vec<PathBuf>) -> Designer {
        let workers = Workers::new(window.clone());
        let drafts = home.join(DRAFTS);
        Designer {
            editor: None,
            dialog: None,
            error: None,
            recent,
            steps_folder: folder.join(library::SAVED_STEPS),
            listed_steps: FolderSteps::default(),
            abandoned_drafts: Vec::new(),
            picker: Picker::default(),
            focus_preview: false,
            opening: None,
            saving: None,
            after_saving: None,
            draft_writer: DraftWriter::new(drafts.clone()),
            finding_abandoned_drafts: Some(workers.start(move |_| Ok(AbandonedDraft::find(&drafts)))),
            drafted: None,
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
        if let Some(Ok(found)) = Task::finish(&mut self.finding_abandoned_drafts) {
            self.abandoned_drafts.extend(found);
        }
        if let Some(command) = self.editor.as_mut().and_then(|editor| editor.command.take()) {
            self.perform(command);
        }
        self.finish_opening();
        self.finish_saving();
        if let Some(editor) = &mut self.editor {
            editor.update(typing_in(&self.window));
            match editor.panes.viewer.copied() {
                Some(Ok(text)) => self.window.copy_text(text),
                Some(Err(error)) => editor.fail(error),
                None => {}
            }
        } else {
            self.listed_steps.update(&self.workers, &self.steps_folder);
        }
        self.keep_draft(None);
        if let Some(error) = self.draft_writer.error() {
            self.error = Some(Error::new(format!("unsaved work cannot be kept for recovery: {}", error.problem)));
        }
        if self.quitting && !self.is_writing() {
            self.window.send_viewport_cmd(ViewportCommand::Close);
        }
    }

    /// Has the draft on disk hold the unsaved work, or removes it if there is none.
    fn keep_draft(&mut self, recovered: Option<AbandonedDraft>) {
        let document = self.editor.as_ref().map(|editor| &editor.document);
        let unsaved = document.filter(|document| document.is_edited() && !self.quitting);
        let step = unsaved.map(|document| document.recorded().clone());
        if step == self.drafted && recovered.is_none() {
            return;
        }
        self.drafted = step;
        let draft = unsaved.map(|document| Draft {
            path: document.path.clone(),
            folder: document.folder.clone(),
            step: document.step.without_secrets(),
            saved: document.last_saved().without_secrets(),
        });
        self.draft_writer.keep(draft, recovered);
    }

    fn is_writing(&self) -> bool {
        self.saving.is_some() || self.editor.as_ref().is_some_and(|editor| editor.runner.task().is_some())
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
            Some(editor) if editor.runner.is_busy() => self.dialog = Some(Dialog::Running(intent)),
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
        self.dialog = None;
        self.error = None;
        self.opening = None;
        let home = self.home.clone();
        let folder = self.folder.clone();
        match intent {
            Intent::New => {
                self.edit(Document::new(opening::new_step(), folder, None));
            }
            Intent::Open(paths) => {
                let base = self.base().to_owned();
                self.opening = Some(self.workers.start(move |_| opening::open(&paths, base)));
            }
            Intent::Paste(xml) => {
                self.opening = Some(self.workers.start(move |_| opening::open_pasted(&xml, &home, folder)));
            }
            Intent::Sample(index) => {
                self.opening = Some(self.workers.start(move |_| opening::open_sample(index, &home, folder)));
            }
            Intent::Recover => {
                let Some(abandoned) = self.abandoned_drafts.pop() else { return };
                self.recover(abandoned);
            }
            Intent::Close => {
                self.editor = None;
                self.listed_steps.expire();
            }
            Intent::Quit => {
                self.quitting = true;
                if let Some(editor) = &mut self.editor {
                    editor.runner.cancel();
                }
                self.keep_draft(None);
            }
        }
        self.workers.wake();
    }

    fn recover(&mut self, abandoned: AbandonedDraft) {
        let Draft { path, folder, step, saved } = &abandoned.draft;
        // The unsaved changes become one edit, which can be undone.
        let mut document = Document::new(saved.clone(), folder.clone(), path.clone());
        document.step = step.clone();
        document.record();
        self.edit(document);
        self.keep_draft(Some(abandoned));
    }

    fn edit(&mut self, document: Document) -> &mut Editor {
        if let Some(path) = &document.path {
            self.remember(path);
        }
        // A save that is under way still ends, but it is not this step's.
        self.saving = None;
        self.editor.insert(Editor::new(self.workers.clone(), document))
    }

    fn remember(&mut self, path: &Path) {
        self.recent.retain(|other| other != path);
        self.recent.insert(0, path.into());
        self.recent.truncate(MAX_RECENT_STEPS);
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
        let asks = |editor: &Editor| editor.runner.question().is_some() || editor.panes.connection.is_some();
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
        let panes = &editor.panes;
        let (applies, reason) = match command {
            Undo => (!document.can_undo(), "There is nothing to undo."),
            Redo => (!document.can_redo(), "There is nothing to redo."),
            Run if editor.runner.is_busy() => (true, "The step is running."),
            Run | GetFields => (document.step.files.is_empty(), "Add a file in the File tab first."),
            CopyLine => (document.path.is_none(), "Save the step first, since the command names its file."),
            RemoveFields | MoveUp | MoveDown => {
                (panes.tab != Tab::Fields || panes.selection.rows.is_empty(), "Select fields in the Fields tab first.")
            }
            GoToPreview => {
                (panes.viewer.shown.as_ref().is_none_or(|shown| shown.lines() == 0), "There are no rows yet.")
            }
            _ => (false, ""),
        };
        applies.then_some(reason)
    }

    pub fn perform(&mut self, command: Command) {
        if let Some(reason) = self.why_not(command) {
            if let Some(editor) = &mut self.editor {
                editor.say(Tone::Info, reason);
            }
            return;
        }
        self.workers.wake();
        match command {
            Command::New => self.request(Intent::New),
            Command::Open => self.ask_path(PathPurpose::Open),
            Command::Save => self.save(None),
            Command::SaveAs => self.ask_path(PathPurpose::SaveAs),
            Command::Export => self.ask_path(PathPurpose::Export),
            Command::Close => self.request(Intent::Close),
            Command::Quit => self.request(Intent::Quit),
            Command::Palette => self.dialog = Some(Dialog::Palette { query: String::new(), chosen: 0 }),
            Command::ShowRon => self.dialog = Some(Dialog::Ron),
            Command::ShowMap => self.dialog = Some(Dialog::Map),
            Command::ShowUnread => self.dialog = Some(Dialog::Unread),
            Command::Shortcuts => self.dialog = Some(Dialog::Shortcuts),
            Command::Theme(theme) => self.window.set_theme(theme),
            _ => {
                self.focus_preview |= command == Command::GoToPreview;
                if let Some(editor) = &mut self.editor {
                    editor.perform(command, &self.window);
                }
            }
        }
    }

    /// Closes the dialog, and forgets what was to follow it.
    pub fn dismiss(&mut self) {
        self.dialog = None;
        self.after_saving = None;
    }

    // Opening.

    /// Whether something has been opening for long enough to be shown.
    pub fn is_opening(&self) -> bool {
        self.opening.as_ref().is_some_and(Task::is_slow)
    }

    /// Gives up on what is being opened.
    pub fn stop_opening(&mut self) {
        self.opening = None;
    }

    /// Whether dropped data joins the open step, and does not begin a new one.
    pub fn adds_dropped_files(&self) -> bool {
        self.editor
            .as_ref()
            .is_some_and(|editor| editor.panes.tab == Tab::File || editor.document.step.files.is_empty())
    }

    pub fn drop_paths(&mut self, paths: Vec<PathBuf>) {
        if paths.is_empty() {
            return;
        }
        let adds = self.adds_dropped_files() && !paths.iter().any(|path| opening::holds_steps(path));
        match &mut self.editor {
            Some(editor) if adds => editor.add_paths(&paths),
            _ => self.request(Intent::Open(paths)),
        }
    }

    /// Takes text that was pasted outside any box: XML, rows for the field grid, or paths.
    pub fn paste(&mut self, text: &str) {
        if opening::without_preamble(text).starts_with('<') {
            self.request(Intent::Paste(text.into()));
        } else if let Some(editor) = &mut self.editor
            && editor.panes.tab == Tab::Fields
            && text.trim().contains(['\t', '\n'])
        {
            match fields::pasted(text) {
                Ok(pasted) => editor.panes.add_fields(&mut editor.document.step, pasted),
                Err(error) => editor.fail(error),
            }
        } else {
            let lines = text.lines().filter(|line| !line.trim().is_empty());
            self.drop_paths(lines.map(|line| paths::typed(line, self.base())).collect());
        }
    }

    fn finish_opening(&mut self) {
        let Some(result) = Task::finish(&mut self.opening) else { return };
        match result {
            Err(error) => self.fail(error),
            Ok(Opened::Step(document)) => {
                self.edit(document);
            }
            Ok(Opened::Data(mut document)) => {
                document.is_only_proposed = true;
                let editor = self.edit(document);
                // The user has named these URLs, so they need no further question.
                editor.approve(editor.unapproved_origins());
                editor.propose();
            }
            Ok(Opened::StepsFolder(folder)) => {
                self.steps_folder = folder;
                self.editor = None;
            }
            Ok(Opened::Import(import)) if import.steps.len() == 1 => self.import(import, 0),
            Ok(Opened::Import(import)) => self.dialog = Some(Dialog::Import(import)),
        }
    }

    /// Opens one of a Kettle or Hop file's steps, and shows its report.
    pub fn import(&mut self, mut import: KettleImport, index: usize) {
        let Imported { mut step, report: notes, .. } = import.steps.swap_remove(index);
        outputs::propose_if_lacking(&mut step, ROWS);
        let title = format!("Imported {}", step.name);
        let mut document = Document::new(step, import.folder, None);
        document.count_as_unsaved();
        let editor = self.edit(document);
        if notes.is_empty() {
            editor.say(Tone::Done, format!("{title}, with all its settings."));
        } else {
            self.dialog = Some(Dialog::Report { title, notes });
        }
    }

    // Asking for a path, and saving.

    /// Opens the dialog that asks for a path.
    fn ask_path(&mut self, purpose: PathPurpose) {
        let path = self.editor.as_ref().map(|editor| saving::suggested_path(&editor.document, purpose));
        let path = path.unwrap_or_default().to_string_lossy().into();
        self.dialog = Some(Dialog::Path { purpose, path, error: None });
    }

    /// Takes the path that a dialog asked for.
    pub fn answer(&mut self, purpose: PathPurpose, typed: &str) {
        self.take_paths(purpose, vec![paths::typed(typed, self.base())], false);
    }

    /// Takes the answer of the system's dialog, which has asked about replacing a file already.
    pub fn picked(&mut self, purpose: PathPurpose, paths: Vec<PathBuf>) {
        self.take_paths(purpose, paths, true);
    }

    fn take_paths(&mut self, purpose: PathPurpose, chosen: Vec<PathBuf>, mut replace: bool) {
        if purpose == PathPurpose::Open {
            return self.request(Intent::Open(chosen));
        }
        let mut path = chosen[0].clone();
        if purpose == PathPurpose::SaveAs && !is_step(&path) {
            let is_renamed = path.add_extension("ron");
            // The user agreed to replace `orders`, which says nothing about `orders.ron`.
            if is_renamed {
                replace = false;
            }
        }
        self.write(purpose, path, replace);
    }

    /// Saves the step, asking for a path if it has none, and then does `then`.
    pub fn save(&mut self, then: Option<Intent>) {
        let Some(editor) = &self.editor else { return };
        self.after_saving = then;
        self.dialog = None;
        match editor.document.path.clone() {
            Some(path) => self.write(PathPurpose::SaveAs, path, false),
            None => self.ask_path(PathPurpose::SaveAs),
        }
    }

    /// Writes the step to `path`. Unless `replace` is set, the user is asked about any other file there.
    pub fn write(&mut self, purpose: PathPurpose, path: PathBuf, replace: bool) {
        let Some(editor) = &mut self.editor else { return };
        if self.saving.is_some() {
            return;
        }
        editor.document.record();
        let snapshot = DocumentSnapshot::of(&editor.document);
        self.saving = Some(self.workers.start(move |_| snapshot.write(purpose, &path, replace)));
    }

    fn finish_saving(&mut self) {
        let Some(result) = Task::finish(&mut self.saving) else { return };
        let Some(editor) = &mut self.editor else { return };
        match result {
            Err(error) => {
                // Without a dialog to try again in, a later save must not close the step.
                if self.dialog.is_none() {
                    self.after_saving = None;
                }
                self.fail(error);
            }
            Ok(Saved::InTheWay { purpose, path, loss }) => self.dialog = Some(Dialog::Replace { purpose, path, loss }),
            Ok(Saved::Export { path, notes }) => {
                self.dialog = Some(Dialog::Report { title: format!("Exported to {}", paths::name(&path)), notes });
            }
            Ok(Saved::Step { path, step }) => {
                editor.document.saved_to(path.clone(), step);
                editor.neighbours.expire();
                let name = paths::name(&path);
                if editor.survey.task().is_some() {
                    editor.say(Tone::Warning, format!("Saved {name}, but the scan may still find fields."));
                } else if editor.may_leave_out_more() {
                    editor.say(Tone::Warning, format!("Saved {name}, but more paths may yet be left out."));
                } else {
                    editor.say(Tone::Done, format!("Saved {name}."));
                }
                self.dialog = None;
                self.error = None;
                self.remember(&path);
                if let Some(intent) = self.after_saving.take() {
                    self.request_saving(intent);
                }
            }
        }
    }
}

fn typing_in(window: &egui::Context) -> Option<Typing> {
    let text_box = window.memory(|memory| memory.focused())?;
    window.text_edit_focused().then(|| Typing { text_box, time: window.time() })
}
