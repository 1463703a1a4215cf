//! One open step, and all that follows from it.

use std::{path::PathBuf, sync::Arc};

use super::{
    advice::{self, Advice},
    command::Command,
    connection::Connection,
    consent::Consent,
    document::Document,
    fields::{Owner, Selection, retype},
    library::{self, Listed},
    picker::Picker,
    proposing::{self, Wish},
    reading::{self, Files, Reading, Request, Stage},
    run::{self, Run},
    sheet::Sheet,
    source::SourcePane,
    survey::Survey,
    task::{Derived, Shared, Workers},
    viewer::{Topic, Viewer},
};
use crate::{
    Error, Result, Step,
    batch::ROWS,
    discover::Outline,
    error::Kind,
    gui::words::{self, Tone},
    output,
    step::{Content, Context, Field, FileEntry, Operation, Output, Type},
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
    /// Whether the step is still being made from dropped files.
    pub(super) from_data: bool,
    pub(super) column: Derived<(Shared<Sheet>, String), Shared<Outline>>,
    /// The step that the problems were last worked out for.
    checked: Shared<Step>,
    /// The step without the settings that rows do not depend on.
    readable: Shared<Step>,
    /// A field whose type has just been changed, and which may need a mask.
    retyped: Option<(Owner, usize, Field)>,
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
        match self.picker.answer() {
            Ok(then) => then.into_iter().for_each(|then| then(self)),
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
        self.grant();
        self.follow_rows();
        if self.run.update() {
            match &self.run.last {
                Some(Ok(finished)) => self.say(Tone::Done, finished.sentence()),
                Some(Err(error)) if error.kind == Kind::Cancelled => {
                    self.run.last = None;
                    self.say(Tone::Info, "The run was cancelled, and wrote nothing.");
                }
                Some(Err(error)) => {
                    let error = error.clone();
                    self.tab = Tab::Output;
                    self.show_problem(&error);
                    self.fail(error);
                }
                None => {}
            }
        }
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
        let asked = match (&self.retyped, &self.viewer.topic, &self.viewer.shown) {
            (Some((owner, index, _)), ..) => Some((owner.clone(), *index)),
            (_, Some((Topic::Format, column)), Some(shown)) => self.field_of(&shown.sheet.name, column),
            _ => None,
        };
        match asked.zip(self.request()) {
            Some(((owner, index), request)) => {
                _ = self.advice.follow(&self.workers, (request, owner, index), advice::advise)
            }
            None if self.viewer.topic.is_none() => self.advice = Derived::default(),
            None => {}
        }
        if self.advice.fresh().is_some() {
            self.choose_mask();
        }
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
        let parses = (0..self.stage()?).rev().map(Owner::Parse).filter(|_| table == Owner::default());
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

    /// Gives fields a type. A single one also gets the mask that its texts need, or the user is asked.
    pub fn set_type(&mut self, owner: &Owner, rows: &[usize], kind: Type) {
        let Some(fields) = owner.fields_mut(&mut self.document.step) else { return };
        rows.iter().for_each(|&row| retype(&mut fields[row], kind));
        if let &[row] = rows {
            self.retyped = Some((owner.clone(), row, fields[row].clone()));
        }
    }

    fn choose_mask(&mut self) {
        let Some((owner, index, retyped)) = self.retyped.take() else { return };
        let Some(advice) = self.advice.value().filter(|advice| advice.field == retyped) else { return };
        match advice.complete() {
            [] | [_] if advice.parsed == advice.samples => {}
            [only] => {
                owner
                    .fields_mut(&mut self.document.step)
                    .into_iter()
                    .for_each(|fields| fields[index] = only.field.clone());
                self.document.amend();
                self.say(Tone::Done, format!("{} reads {} as {}.", retyped.name, only.raw, only.converted));
            }
            _ => {
                self.viewer.show_port(owner.port(&self.document.step));
                self.viewer.reveal = Some((retyped.name.clone(), false));
                self.viewer.topic = Some((Topic::Format, retyped.name));
            }
        }
    }

    /// The outline of the XML that an Extract or a Parse gets, once it is known.
    pub fn column_outline(&mut self, operation: usize) -> Option<Result<Shared<Outline>>> {
        let (Operation::Extract { column, .. } | Operation::Parse { column, .. }) =
            self.document.step.operations.get(operation)?
        else {
            return Some(Err(Error::new("the operation reads no XML")));
        };
        let Some(stage) = self.stages.get(operation) else {
            return Some(Err(Error::new("no rows reach this operation").remedy("Correct what comes before it.")));
        };
        self.column.follow(&self.workers, (stage.sheets.first()?.clone(), column.clone()), proposing::outline_of);
        self.column.result().cloned()
    }

    pub fn add_paths(&mut self, paths: &[PathBuf]) {
        let entries: Vec<_> = paths.iter().map(|path| FileEntry::new(self.document.spell(path))).collect();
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

    pub fn start_run(&mut self) {
        if !self.strangers().is_empty() {
            return self.say(Tone::Warning, "Allow the step's connections first, then run again.");
        }
        let step = &mut self.document.step;
        if !step.outputs.iter().any(|output| [ROWS, crate::ops::REST].contains(&&*output.port)) {
            step.outputs.push(Output { path: run::proposed_path(step, ROWS), ..Output::default() });
            self.tab = Tab::Output;
            return self.say(Tone::Info, "Check where the rows will go, then run again.");
        }
        self.notice = None;
        self.run.start(&self.workers, &self.document);
    }

    /// Whether each port of the last stage has somewhere to go.
    pub fn taken_ports(&self) -> Vec<bool> {
        let ports = self.last_stage().map_or(&[][..], |stage| &stage.ports);
        output::taken(&self.document.step.outputs, ports, &self.document.context())
    }

    /// Reads the files, their schema and the folder's steps again.
    pub fn refresh(&mut self) {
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
