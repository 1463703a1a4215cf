//! One open step, and all that follows from it.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{
    advice::Advice,
    command::Command,
    connection::Connection,
    consent::Consent,
    document::Document,
    fields::{Owner, Selection},
    library::{self, Listed},
    picker::Picker,
    proposing::Wish,
    reading::{self, Files, Reading, Request, Stage},
    run::Run,
    sheet::Sheet,
    source::SourcePane,
    survey::Survey,
    task::{Derived, Shared, Workers},
    viewer::{Cursor, Viewer},
};
use crate::{
    Error, Result, Step,
    discover::Outline,
    gui::{
        paths,
        words::{self, Tone},
    },
    output,
    port::PerPort,
    step::{Content, Context, Field, FileEntry},
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tab {
    File,
    Content,
    Fields,
    Process,
    Output,
}

/// What the side pane shows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    Outline,
    Source,
    Steps,
}

pub struct Editor {
    pub workers: Workers,
    pub document: Document,
    pub tab: Tab,
    pub side: Side,
    /// What Add would put in the list of files.
    pub new_entry: FileEntry,
    /// The dialog that connects to a store, while it is open.
    pub connection: Option<Connection>,
    pub(super) consent: Consent,
    pub shows_filenames: bool,
    pub selection: Selection,
    /// The operation that the Process tab shows.
    pub operation: usize,
    pub viewer: Viewer,
    pub survey: Survey,
    pub source: SourcePane,
    pub run: Run,
    pub picker: Picker<Editor>,
    /// A command that a pane has given, for the window to carry out.
    pub command: Option<Command>,
    /// The outcome of the last action. The next edit clears it.
    pub notice: Option<(Tone, String)>,
    /// Every wrong setting.
    pub problems: Vec<Error>,
    /// The latest rows. They outlast an edit that makes the step wrong.
    pub stages: Arc<[Stage]>,
    pub files: Derived<(Vec<FileEntry>, Content, Context), Arc<Files>>,
    pub reading: Derived<Request, Reading>,
    pub advice: Derived<(Request, Owner, usize), Advice>,
    /// The steps in the same folder.
    pub neighbours: Derived<PathBuf, Vec<Listed>>,
    pub(super) wish: Wish,
    /// Whether the step is only what has been proposed for dropped files.
    pub(super) from_data: bool,
    pub(super) column: Derived<(Shared<Sheet>, String), Shared<Outline>>,

    /// The step that the problems were last worked out for.
    checked: Shared<Step>,
    /// The step without the settings that rows do not depend on.
    readable: Shared<Step>,
    /// A field whose type has just been changed, and which may need a mask.
    pub(super) retyped: Option<(Owner, usize, Field)>,
}

impl Editor {
    pub fn new(workers: Workers, document: Document) -> Editor {
        let step = &document.step;
        Editor {
            tab: match () {
                _ if step.files.is_empty() => Tab::File,
                _ if step.operations.is_empty() => Tab::Fields,
                _ => Tab::Process,
            },
            side: Side::Outline,
            new_entry: FileEntry::default(),
            connection: None,
            consent: Consent::default(),
            shows_filenames: false,
            selection: Selection::default(),
            operation: step.operations.len().saturating_sub(1),
            viewer: Viewer::default(),
            survey: Survey::default(),
            source: SourcePane::default(),
            run: Run::default(),
            picker: Picker::default(),
            command: None,
            notice: None,
            problems: Vec::new(),
            stages: Arc::default(),
            files: Derived::default(),
            reading: Derived::default(),
            advice: Derived::default(),
            neighbours: Derived::default(),
            wish: Wish::None,
            from_data: false,
            column: Derived::default(),

            checked: Shared::new(Step::default()),
            readable: Shared::new(Step::default()),
            retyped: None,
            workers,
            document,
        }
    }

    /// Collects what workers have finished, and starts what the step now calls for.
    pub fn update(&mut self, typing: Option<(egui::Id, f64)>) {
        match self.picker.answer(&self.workers) {
            Ok(Some(then)) => then(self),
            Ok(None) => {}
            Err(error) => self.fail(error),
        }
        if self.document.step != **self.document.settled() {
            self.notice = None;
            self.document.settle(typing);
            self.workers.wake();
        }
        if self.document.watch(&self.workers) {
            self.say(Tone::Info, "The step was changed on disk, and has been loaded again.");
        }
        self.follow_step();
        self.keep_up(typing.is_some());
        self.grant();
        self.follow_rows();
        self.follow_run(typing.is_some());
    }

    fn follow_step(&mut self) {
        let (step, context) = (self.document.settled().clone(), self.document.context());
        let mut changed = step != self.checked;
        if changed {
            let readable =
                Step { name: String::new(), description: String::new(), outputs: Vec::new(), ..Step::clone(&step) };
            if readable != *self.readable {
                self.readable = Shared::new(readable);
            }
            self.checked = step.clone();
            self.selection.fit(&step);
            self.operation = self.operation.min(step.operations.len().saturating_sub(1));
        }
        let key = (step.files.clone(), step.content.blank(), context.clone());
        if self.consent.allows_reading(&step, &context) {
            changed |= self.files.follow(&self.workers, key, reading::list);
        } else {
            (self.files, self.reading, self.stages, self.survey, self.wish) = Default::default();
        }
        changed |=
            self.neighbours.follow(&self.workers, self.document.folder.clone(), |it, _| Ok(library::steps_in(&it)));
        if let Some(request) = self.request() {
            self.survey.update(&self.workers, &request.files, &self.readable, context);
            let none = request.files.sources.is_empty();
            if self.reading.follow(&self.workers, request, reading::read) {
                changed = true;
                match self.reading.value() {
                    Some(reading) if reading.stages.is_empty() && !none && !self.is_blank() => {}
                    reading => self.stages = reading.map(|reading| reading.stages.clone()).unwrap_or_default(),
                }
            }
        }
        if changed {
            self.problems = self.find_problems();
        }
    }

    fn follow_rows(&mut self) {
        let stages = self.stages.clone();
        self.viewer.update(&self.workers, self.stage().map_or(&[], |stage| &stages[stage].sheets));
        self.follow_source();
        self.follow_advice();
    }

    /// What the rows would be read from, once the files are listed.
    pub(super) fn request(&self) -> Option<Request> {
        let (files, context) = (self.files.fresh()?.as_ref().ok()?.clone(), self.document.context());
        let request = Request { step: self.readable.clone(), context, files, rows: self.viewer.limit };
        self.consent.allows_reading(&request.step, &request.context).then_some(request)
    }

    /// Whether nothing has been said yet about what to read in the files.
    pub fn is_blank(&self) -> bool {
        let step = &self.document.step;
        matches!(&step.content, Content::Xml(xml) if xml.location.is_empty()) && step.fields.is_empty()
    }

    /// Whether the rows on show are not those of the step as it is.
    pub fn is_stale(&self) -> bool {
        self.reading.value().is_some_and(|reading| reading.stages.is_empty())
            || self.reading.task().is_some_and(|task| task.is_slow())
    }

    /// How many operations the rows on show have been through.
    pub fn stage(&self) -> Option<usize> {
        let wanted = match self.tab {
            Tab::File | Tab::Content => 0,
            Tab::Fields => self.selection.owner.stage(),
            Tab::Process => self.operation + 1,
            Tab::Output => usize::MAX,
        };
        Some(wanted.min(self.stages.len().checked_sub(1)?))
    }

    /// The rows after the last operation, if the step is right that far.
    pub fn last_stage(&self) -> Option<&Stage> {
        self.stages.get(self.document.step.operations.len())
    }

    /// The previewed rows that have a table's or a Parse's fields.
    pub fn sheet_of(&self, owner: &Owner) -> Option<Shared<Sheet>> {
        let port = owner.port(&self.document.step);
        self.stages.get(owner.stage())?.sheets.iter().find(|sheet| sheet.name == port).cloned()
    }

    /// The field that gave a column on show.
    pub fn field_of(&self, port: &str, column: &str) -> Option<(Owner, usize)> {
        let step = &self.document.step;
        let table = Owner::of_port(step, port).unwrap_or_default();
        let is_on = |&index: &usize| step.operations.get(index).is_some_and(|operation| !operation.is_off());
        let parses = (0..self.stage()?).rev().filter(is_on).map(Owner::Parse).filter(|_| table == Owner::default());
        let find =
            |owner: Owner| Some((owner.clone(), owner.fields(step)?.iter().position(|field| field.name == column)?));
        parses.chain([table.clone()]).find_map(find)
    }

    /// Like [`Editor::field_of`], but a flat file that had no fields first gets one for each column.
    pub fn make_field_of(&mut self, port: &str, column: &str) -> Option<(Owner, usize)> {
        let step = &mut self.document.step;
        if step.fields.is_empty() && !matches!(step.content, Content::Xml(_)) {
            let columns = self.stages.first()?.sheets.first()?.columns.iter();
            let read = columns.filter(|it| it.name != step.filename_field && it.name != step.rownum_field);
            step.fields = read.map(|column| Field::new(&column.name, &column.name)).collect();
        }
        self.field_of(port, column)
    }

    /// Selects a field, and scrolls the grid and the preview to it.
    pub fn show_field(&mut self, owner: Owner, index: usize) {
        self.tab = Tab::Fields;
        self.selection.show(owner);
        self.selection.filter.clear();
        self.selection.select(index);
        self.selection.reveal = Some(index);
        self.reveal_column(index);
    }

    /// Scrolls the preview to the column of a field in the grid.
    pub fn reveal_column(&mut self, index: usize) {
        let (owner, step) = (&self.selection.owner, &self.document.step);
        self.viewer.show_port(owner.port(step));
        self.viewer.reveal = owner.fields(step).and_then(|fields| Some((fields.get(index)?.name.clone(), false)));
    }

    pub fn add_paths(&mut self, paths: &[PathBuf]) {
        let entries: Vec<_> = paths.iter().map(|path| FileEntry::literal(&self.document.spell(path))).collect();
        self.add_files(entries);
    }

    /// Adds entries to the step's files. The first ones of a blank step bring their rows along.
    pub fn add_files(&mut self, entries: impl IntoIterator<Item = FileEntry>) {
        let first = self.document.step.files.is_empty();
        self.document.step.files.extend(entries.into_iter().inspect(|entry| self.consent.give(&entry.path)));
        self.document.settle(None);
        if first && self.is_blank() {
            self.propose();
        }
    }

    /// Whether each port of the last stage has somewhere to go.
    pub fn taken_ports(&self) -> PerPort<bool> {
        let Some(stage) = self.last_stage() else { return PerPort::new() };
        output::taken(&self.document.step.outputs, &stage.ports, &self.document.context())
    }

    /// Carries out a command that is about the open step.
    pub(super) fn perform(&mut self, command: Command, window: &egui::Context) {
        match command {
            Command::Undo | Command::Redo => {
                if command == Command::Undo {
                    self.document.undo()
                } else {
                    self.document.redo()
                }
                // An edit that came by itself would now cost the way back. Only a scan under way still has its say.
                self.survey.is_followed &= self.survey.task().is_some();
                (self.notice, self.wish, self.retyped) = (None, Wish::None, None);
                self.run.is_waiting = false;
            }
            Command::AddField => self.add_fields([Field::new("field", "")]),
            Command::RemoveFields => self.edit_fields(Selection::remove),
            Command::MoveUp | Command::MoveDown => {
                self.edit_fields(|it, fields| it.nudge(fields, command == Command::MoveUp))
            }
            Command::Run => self.start_run(),
            Command::CopyLine => self.attempt(|editor| {
                let line =
                    paths::command_line(editor.document.path.as_deref().unwrap_or(Path::new("")), cfg!(windows))?;
                let caution = if editor.document.is_edited() { " It runs the step as last saved." } else { "" };
                editor.say(Tone::Done, format!("Copied {}.{caution}", words::shorten(&line, 100)));
                window.copy_text(line);
                Ok(())
            }),
            Command::GetFields => self.get_fields(),
            Command::Show(tab) => self.tab = tab,
            Command::ShowSide(side) => self.side = side,
            Command::GoToPreview => _ = self.viewer.cursor.get_or_insert(Cursor::at((0, 0))),
            Command::NextProblem => self.next_problem(),
            Command::PreviewRows(rows) => self.viewer.limit = rows,
            Command::Refresh => self.refresh(),
            _ => {}
        }
    }

    /// Edits the fields that the grid shows.
    pub fn edit_fields(&mut self, edit: impl FnOnce(&mut Selection, &mut Vec<Field>)) {
        if let Some(fields) = self.selection.owner.fields_mut(&mut self.document.step) {
            edit(&mut self.selection, fields);
        }
    }

    /// Adds fields to those that the grid shows, and shows them.
    pub fn add_fields(&mut self, added: impl IntoIterator<Item = Field>) {
        self.edit_fields(|selection, fields| selection.add(fields, added));
        self.tab = Tab::Fields;
        self.reveal_column(self.selection.reveal.unwrap_or(0));
    }

    /// Reads the files, their schema and the folder's steps again.
    fn refresh(&mut self) {
        self.look_for_changes();
        self.reading.expire();
        self.survey.expire();
    }

    /// Lists the files again. Their rows are read again only if one has changed.
    pub fn look_for_changes(&mut self) {
        self.files.expire();
        self.neighbours.expire();
    }

    /// Tells the outcome of an action, and makes one entry in the history of what it changed.
    pub fn say(&mut self, tone: Tone, text: impl Into<String>) {
        self.document.settle(None);
        self.notice = Some((tone, text.into()));
        self.workers.wake();
    }

    pub fn fail(&mut self, error: Error) {
        self.say(Tone::Error, words::report(&error));
    }

    /// Reports an action's error, if it has one.
    pub fn attempt(&mut self, action: impl FnOnce(&mut Editor) -> Result<()>) {
        if let Err(error) = action(self) {
            self.fail(error);
        }
    }
}
