//! One open step. The editor holds the parts that [`super`] lists, and does what involves several of them.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use super::{
    advice::Adviser,
    command::Command,
    connection::UrlUse,
    consent::Consent,
    document::{Document, Typing},
    drift::Drift,
    fallback,
    fields::{self, FieldOwner, FieldSelection},
    library::FolderSteps,
    main_table, merging,
    notice::Notice,
    outputs,
    panes::{Panes, Side, Tab},
    parsing::ColumnOutline,
    path_text::PathKind,
    picker::Picker,
    picking, process,
    proposing::Proposer,
    reading::{LivePreview, PreviewRequest, PreviewStage},
    run::Runner,
    scope::{PathScope, Spotlight},
    source::{SourcePane, SourceSpot},
    survey::{Coverage, Survey},
    tables::{self, ListedTable},
    task::{Shared, Workers},
    typing::TypeProposer,
    unread::{self, EditRecorder, has_no_fields},
    viewer::{GridCell, GridCursor},
};
use crate::{
    Error, Result, Step,
    discover::{Change, NodeId, Outline, Proposal, RepeatedAs, RowPath},
    gui::{
        paths,
        words::{self, Tone},
    },
    port::ROWS,
    step::{Content, Field, FileEntry, Operation, Repair, Type},
};

pub struct Editor {
    pub workers: Workers,
    pub document: Document,
    pub(super) consent: Consent,
    pub panes: Panes,
    pub preview: LivePreview,
    pub survey: Survey,
    pub drift: Drift,
    pub(super) recorder: EditRecorder,
    pub proposer: Proposer,
    pub adviser: Adviser,
    pub type_proposer: TypeProposer,
    pub spotlight: Spotlight,
    column_outline: ColumnOutline,
    pub source: SourcePane,
    pub runner: Runner,
    /// The steps in the same folder.
    pub neighbours: FolderSteps,
    pub picker: Picker<Editor>,
    /// Every wrong setting.
    pub problems: Vec<Error>,
    /// The outcome of the last action. The next edit clears it.
    pub notice: Option<Notice>,
    /// The location of the node that was ticked last, and the step that this has made.
    ticked: Option<(String, Shared<Step>)>,
    /// A command that a pane has given, for the window to carry out.
    pub command: Option<Command>,
}

impl Editor {
    pub fn new(workers: Workers, document: Document) -> Editor {
        Editor {
            panes: Panes::new(&document.step),
            workers,
            document,
            consent: Consent::default(),
            preview: LivePreview::default(),
            survey: Survey::default(),
            drift: Drift::default(),
            recorder: EditRecorder::default(),
            proposer: Proposer::default(),
            adviser: Adviser::default(),
            type_proposer: TypeProposer::default(),
            spotlight: Spotlight::default(),
            column_outline: ColumnOutline::default(),
            source: SourcePane::default(),
            runner: Runner::default(),
            neighbours: FolderSteps::default(),
            picker: Picker::default(),
            problems: Vec::new(),
            notice: None,
            ticked: None,
            command: None,
        }
    }

    /// Puts an edit in the history, together with what it changes in `left_out`.
    pub(super) fn record(&mut self, typing: Option<Typing>) {
        let before = self.document.recorded().clone();
        if self.document.step == *before {
            return;
        }
        let coverage = self.survey.coverage();
        self.recorder.record(&mut self.document, typing, coverage.as_ref().map(|coverage| &*coverage.outline));
        self.drift.note_edit(&before, self.document.recorded());
        // Whoever picks the first field has the whole outline to choose from, so nothing in it is new.
        if has_no_fields(&before) && !has_no_fields(&self.document.step) {
            self.drift.learn();
        }
    }

    // Questions that take several parts to answer.

    /// What the rows would be read from, once the files are listed and may be read.
    pub(super) fn read_request(&self) -> Option<PreviewRequest> {
        let request = self.preview.request(&self.document, self.panes.viewer.limit)?;
        self.consent.allows_reading(&request.step, &request.context).then_some(request)
    }

    /// How many operations the rows on show have been through.
    pub fn stage_index(&self) -> Option<usize> {
        let last = self.preview.stages().len().checked_sub(1)?;
        Some(self.panes.wanted_stage().min(last))
    }

    pub fn shown_stage(&self) -> Option<&PreviewStage> {
        self.preview.stages().get(self.stage_index()?)
    }

    /// What would stop a run in the data itself: in the previewed rows, or where the scan has come.
    pub fn data_error(&self) -> Option<&Error> {
        self.shown_stage().and_then(|stage| stage.error.as_ref()).or(self.survey.error())
    }

    /// All tables, each followed by its children.
    pub fn tables(&self) -> Vec<ListedTable> {
        tables::list(&self.document.step, self.preview.stages().first(), self.survey.coverage().as_deref())
    }

    /// The field that gave a column on show.
    pub fn field_of(&self, port: &str, column: &str) -> Option<(FieldOwner, usize)> {
        fields::field_of(&self.document.step, self.stage_index()?, port, column)
    }

    /// The outline of the XML that an Extract or a Parse gets, once it is known.
    pub fn column_outline(&mut self, operation: usize) -> Option<Result<Shared<Outline>>> {
        self.column_outline.get(&self.workers, &self.document.step, self.preview.stages(), operation)
    }

    /// What the names in an owner's location, or in its positions, refer to.
    pub fn scope(&mut self, owner: &FieldOwner, kind: PathKind) -> PathScope {
        let context = self.document.context();
        let (outline, rows) = if let FieldOwner::Parse(index) = *owner {
            let outline = self.column_outline(index).and_then(Result::ok);
            let rows = || {
                let Operation::Parse { location, outermost, .. } = self.document.step.operations.get(index)? else {
                    return None;
                };
                let location = &context.expand_xpath(location).ok()?;
                outline.as_ref()?.find(RowPath { location, outermost: *outermost }).ok()
            };
            let rows = (kind == PathKind::Position).then(|| rows().unwrap_or_default());
            (outline, rows)
        } else {
            let coverage = self.survey.coverage();
            let start = if kind == PathKind::Position { Some(owner.clone()) } else { owner.parent().map(|it| it.0) };
            let rows = start.map(|start| coverage.as_ref().map(|it| it.rows_of(&start)).unwrap_or_default());
            (coverage.map(|coverage| coverage.outline.clone()), rows)
        };
        PathScope { kind, owner: owner.clone(), context, outline, rows }
    }

    /// The node whose tick was the last edit, if a field could fall back on it instead.
    pub fn just_ticked(&self, coverage: &Coverage) -> Option<NodeId> {
        let step = &self.document.step;
        let (location, _) =
            self.ticked.as_ref().filter(|(_, then)| then.fields == step.fields && then.tables == step.tables)?;
        coverage.outline.find(location).ok()?.first().copied()
    }

    /// Whether fields may yet be added without a further click.
    pub fn may_get_fields(&self) -> bool {
        let is_scanning = self.preview.listing_task().is_some() || !self.survey.is_done();
        self.proposer.is_busy() || (self.survey.is_followed() && is_scanning)
    }

    pub fn may_read(&self) -> bool {
        self.consent.allows_reading(&self.document.step, &self.document.context())
    }

    /// The other machines that the step reads from or writes to, and that the user has not agreed to.
    pub fn unapproved_origins(&self) -> BTreeSet<String> {
        self.consent.unapproved_origins(&self.document.step, &self.document.context())
    }

    // What the user can do.

    /// Carries out a command that is about the open step.
    pub(super) fn perform(&mut self, command: Command, window: &egui::Context) {
        let step = &mut self.document.step;
        match command {
            Command::Undo => {
                self.document.undo();
                self.stop_automatic_edits();
            }
            Command::Redo => {
                self.document.redo();
                self.stop_automatic_edits();
            }
            Command::AddField => self.panes.add_fields(step, [Field::new("field", "")]),
            Command::RemoveFields => self.panes.edit_fields(step, FieldSelection::remove),
            Command::MoveUp => self.panes.edit_fields(step, FieldSelection::move_up),
            Command::MoveDown => self.panes.edit_fields(step, FieldSelection::move_down),
            Command::Run => self.start_run(),
            Command::CopyLine => self.copy_command_line(window),
            Command::GetFields => self.get_fields(),
            Command::Show(tab) => self.panes.tab = tab,
            Command::ShowSide(side) => self.panes.side = side,
            Command::GoToPreview => {
                self.panes.viewer.cursor.get_or_insert(GridCursor::at(GridCell::FIRST));
            }
            Command::NextProblem => self.next_problem(),
            Command::PreviewRows(rows) => self.panes.viewer.limit = rows,
            Command::Refresh => self.refresh(),
            _ => {}
        }
    }

    /// After an undo, an edit that came by itself would clear what can be redone.
    fn stop_automatic_edits(&mut self) {
        self.survey.unfollow_unless_scanning();
        self.drift.stop_learning();
        self.proposer.cancel();
        self.adviser.cancel_mask_choice();
        self.type_proposer.cancel();
        self.runner.stop_waiting();
        self.notice = None;
    }

    fn copy_command_line(&mut self, window: &egui::Context) {
        let path = self.document.path.as_deref().unwrap_or(Path::new(""));
        match paths::command_line(path, cfg!(windows)) {
            Ok(line) => {
                let caution = if self.document.is_edited() { " It runs the step as last saved." } else { "" };
                self.say(Tone::Done, format!("Copied {}.{caution}", words::shorten(&line, 100)));
                window.copy_text(line);
            }
            Err(error) => self.fail(error),
        }
    }

    /// Reads the files, their schema and the folder's steps again.
    fn refresh(&mut self) {
        self.look_for_changes();
        self.preview.expire_rows();
        self.survey.expire();
        self.drift.expire();
    }

    /// Lists the files again. Their rows are read again only if one has changed.
    pub fn look_for_changes(&mut self) {
        self.preview.expire_files();
        self.neighbours.expire();
    }

    pub fn approve(&mut self, origins: BTreeSet<String>) {
        self.consent.approve(origins);
        self.notice = None;
        self.workers.wake();
    }

    pub fn add_paths(&mut self, paths: &[PathBuf]) {
        let entries: Vec<_> = paths.iter().map(|path| FileEntry::literal(&self.document.spell(path))).collect();
        self.add_files(entries);
    }

    /// Adds entries to the step's files. The first ones of a blank step bring their rows along.
    pub fn add_files(&mut self, entries: impl IntoIterator<Item = FileEntry>) {
        let are_first = self.document.step.files.is_empty();
        for entry in entries {
            self.consent.approve_path(&entry.path);
            self.document.step.files.push(entry);
        }
        self.document.record();
        if are_first && self.document.is_blank() {
            self.propose();
        }
    }

    /// Puts the connection form's URL in the step, which is the user's word that it may be contacted.
    pub fn use_connection(&mut self, url_use: UrlUse, url: String) {
        self.consent.approve_path(&url);
        match url_use {
            UrlUse::Entry => {
                let entry = std::mem::take(&mut self.panes.new_entry);
                self.add_files([FileEntry { path: url, ..entry }]);
            }
            UrlUse::Output(index) => outputs::set_path(&mut self.document.step, index, url),
        }
    }

    /// Proposes content, rows, fields and an output for the step's files.
    pub fn propose(&mut self) {
        if self.may_read() {
            self.proposer.find_content(&self.workers, &self.document);
        }
    }

    pub fn get_fields(&mut self) {
        self.preview.expire_files();
        match self.panes.selection.owner {
            FieldOwner::Parse(index) if self.panes.tab == Tab::Fields => self.proposer.find_parsed_fields(index),
            _ => self.proposer.find_fields(),
        }
    }

    /// Takes what the scan has found late.
    pub(super) fn merge(&mut self, proposal: Shared<Proposal>, changes: &[Change]) {
        let step = &mut self.document.step;
        let notice = merging::merge_changes(step, &mut self.panes.selection, &mut self.survey, proposal, changes);
        self.show_notice(notice);
    }

    pub(super) fn take_again(&mut self, coverage: &Coverage) {
        let step = &mut self.document.step;
        if let Some(notice) = merging::take_again(step, &mut self.panes.selection, &mut self.survey, coverage) {
            self.show_notice(notice);
        }
    }

    /// Makes the elements at an outline's location the rows. Predicates that still apply are kept.
    pub fn pick_rows(&mut self, outline: &Outline, location: &str) {
        let taken = picking::pick_rows(&mut self.document, &mut self.panes, &mut self.survey, outline, location);
        self.report_rows(taken);
    }

    /// Takes the rows at just this location or, if it is empty, the best.
    pub fn take_rows(&mut self, outline: &Outline, location: &str) {
        let taken = merging::take_rows(&mut self.document, &mut self.panes, &mut self.survey, outline, location.into());
        self.report_rows(taken);
    }

    fn report_rows(&mut self, taken: Result<Notice>) {
        match taken {
            Ok(notice) => {
                self.drift.learn();
                self.show_notice(notice);
            }
            Err(error) => self.fail(error),
        }
    }

    /// Adds the field that reads a node or, for one that repeats, takes it in the way given.
    pub fn take_node(&mut self, coverage: &Coverage, node: NodeId, way: Option<RepeatedAs>) {
        let is_fallback = way.is_none() && fallback::is_possible(&self.document.step, coverage, node);
        if let Err(error) = picking::take_node(&mut self.document.step, &mut self.panes, coverage, node, way) {
            self.fail(error);
        }
        self.ticked = is_fallback.then(|| (coverage.outline.location(node), Shared::new(self.document.step.clone())));
    }

    /// Has a node read: by its table, if that is off, and otherwise by a new field or table.
    pub fn read_node(&mut self, coverage: &Coverage, node: NodeId) {
        let step = &mut self.document.step;
        let notice = if let Some(owner) = coverage.switched_off.get(&node) {
            tables::switch_on(step, owner);
            Notice::new(Tone::Done, format!("{} is switched on.", tables::name_of(step, owner)))
        } else {
            unread::add_fields_even_if_left_out(step, &mut self.panes.selection, coverage, node)
        };
        self.show_notice(notice);
    }

    pub fn make_main(&mut self, owner: &FieldOwner) {
        if let Some(notice) = main_table::make_main(&mut self.document.step, owner) {
            self.panes.selection = FieldSelection::default();
            self.panes.viewer.show_port(ROWS);
            self.survey.tree.has_shown_row = false;
            self.show_notice(notice);
        }
    }

    /// Gives fields the type that the user has chosen.
    pub fn set_type(&mut self, owner: &FieldOwner, rows: &[usize], kind: Type) {
        let step = &mut self.document.step;
        self.adviser.set_type(step, owner, rows, kind);
        for field in rows.iter().filter_map(|&row| owner.fields(step)?.get(row)) {
            self.type_proposer.note_choice(owner, &field.name);
        }
    }

    /// Like [`Editor::field_of`], but a flat file that had no fields first gets one for each column.
    pub fn make_field_of(&mut self, port: &str, column: &str) -> Option<(FieldOwner, usize)> {
        let step = &mut self.document.step;
        if step.fields.is_empty() && step.content.is_flat() {
            let columns = self.preview.main_sheet(0)?.columns.iter();
            let read = columns.filter(|column| column.name != step.filename_field && column.name != step.rownum_field);
            step.fields = read.map(|column| Field::new(&column.name, &column.name)).collect();
        }
        self.field_of(port, column)
    }

    /// Puts an operation at the end and shows it. A Parse also gets its fields.
    pub fn add_operation(&mut self, operation: Operation) {
        let index = self.document.step.operations.len();
        if matches!(&operation, Operation::Parse { column, .. } if !column.is_empty()) {
            self.proposer.find_parsed_fields(index);
        }
        process::add_operation(&mut self.document.step, operation);
        self.panes.operation = index;
        self.panes.tab = Tab::Process;
    }

    /// Has one kind of damage in the XML repaired, or else all. What was hidden behind it may then bring its fields.
    pub fn allow_repair(&mut self, repair: Option<Repair>) {
        if let Content::Xml(xml) = &mut self.document.step.content {
            xml.repairs.extend(repair);
            xml.lenient |= repair.is_none();
        }
        if self.document.is_blank() {
            self.get_fields();
        }
    }

    /// Runs the step. If the last run has left a question, this says yes to it.
    pub fn start_run(&mut self) {
        self.runner.agree();
        if !self.unapproved_origins().is_empty() {
            self.say(Tone::Warning, "Allow the step's connections first, then run again.");
            return;
        }
        // While the content is being looked for, an output is about to be proposed with it.
        if !self.proposer.is_finding_content() && outputs::lacks_output(&self.document.step, ROWS) {
            outputs::propose(&mut self.document.step, ROWS);
            self.panes.tab = Tab::Output;
            self.say(Tone::Info, "Check where the rows will go, then run again.");
            return;
        }
        self.notice = None;
        self.runner.wait_for_fields();
    }

    /// Goes to the setting and to the line that an error is about.
    pub fn show_problem(&mut self, error: &Error) {
        if let Some(setting) = &error.setting {
            self.panes.show_setting(&self.document.step, setting);
        }
        if let Some(spot) = SourceSpot::of(error) {
            self.panes.side = Side::Source;
            self.panes.viewer.cursor = None;
            self.source.show(spot);
        }
    }

    /// Goes to the first wrong setting or, if there is none, to the next bad cell or the damage in the data.
    pub fn next_problem(&mut self) {
        let sheets = self.preview.sheets(self.stage_index());
        if let Some(problem) = self.problems.first().cloned() {
            self.show_problem(&problem);
        } else if let Some((sheet, cell)) = self.panes.viewer.next_fault(sheets) {
            self.panes.viewer.go_to(sheet, cell);
            self.panes.explain_cell();
        } else if let Some(error) = self.data_error().cloned() {
            self.show_problem(&error);
        }
    }

    // The status bar.

    /// Tells the outcome of an action, and makes one entry in the history of what it changed.
    pub(super) fn show_notice(&mut self, notice: Notice) {
        self.record(None);
        self.notice = Some(notice);
        self.workers.wake();
    }

    pub fn say(&mut self, tone: Tone, text: impl Into<String>) {
        self.show_notice(Notice::new(tone, text));
    }

    pub fn fail(&mut self, error: Error) {
        self.say(Tone::Error, words::report(&error));
    }
}
