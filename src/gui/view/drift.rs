//! The banner that says how the files differ from the step, with a line for each difference.

use egui::{Label, RichText, ScrollArea, Sides, Ui};

use crate::{
    Error,
    discover::{Change, ChangeKind},
    error::Setting,
    gui::{
        state::{
            drift::Differences,
            editor::Editor,
            fallback::{self, Fallback},
        },
        theme::{self, Button, ROW, colors, icon},
        words::{self, Tone},
    },
    port::ROWS,
    rows::UnreadPath,
};

/// The share of the window's height that the lines may take before they scroll.
const MAX_SHARE: f32 = 0.17;
const LINE_GAP: f32 = 2.0;
/// The room for the banner's icon, and for the tag that starts a line.
const INDENT: f32 = 22.0;
const TAG_WIDTH: f32 = 42.0;
/// The share of a line that the column of paths may take.
const MAX_SUBJECT_SHARE: f32 = 0.4;

/// What a click asks for.
enum Answer {
    AddFields(Vec<String>),
    LeaveOut(Vec<String>),
    /// Has a field read this path too.
    Join(String, Fallback),
    Show(Error),
    UpdateFields,
    Dismiss,
}

/// Gives the field that a new path may have been renamed from.
type RenamedFrom<'a> = &'a dyn Fn(&UnreadPath) -> Option<Fallback>;

enum Line<'a> {
    New(&'a UnreadPath),
    Gone(&'a Error),
    Late(&'a Change),
}

pub fn ui(ui: &mut Ui, editor: &mut Editor) {
    let differences = &editor.drift.differences;
    let late = editor.late_changes();
    if editor.drift.is_dismissed || (differences.is_empty() && late.is_empty()) {
        return;
    }
    let mut lines = Vec::from_iter(differences.gone.iter().map(Line::Gone));
    lines.extend(differences.new.iter().map(Line::New));
    lines.extend(late.iter().map(Line::Late));
    let is_scanning = editor.survey.task().is_some();
    let why_no_field = is_scanning.then_some("The scan has yet to find the types.");

    let coverage = editor.survey.coverage();
    let renamed_from = |new: &UnreadPath| {
        let coverage = coverage.as_ref().filter(|_| !differences.gone.is_empty())?;
        fallback::for_renamed(&editor.document.step, coverage, new, &differences.gone)
    };

    let mut for_all = None;
    let mut for_one = None;
    let actions = |ui: &mut Ui| for_all = actions_ui(ui, &differences.new, !late.is_empty(), why_no_field);
    let details = |ui: &mut Ui| for_one = lines_ui(ui, &lines, why_no_field, &renamed_from);
    theme::banner_with_details(ui, Tone::Warning, &headline(differences, &late), actions, details);
    match for_all.or(for_one) {
        Some(Answer::AddFields(paths)) => editor.add_fields_for(&paths),
        Some(Answer::LeaveOut(paths)) => editor.leave_out(&paths),
        Some(Answer::Join(path, fallback)) => {
            if let Some(coverage) = coverage {
                editor.add_fallback(&coverage, &fallback);
                editor.drift.forget(&[path]);
            }
        }
        Some(Answer::Show(warning)) => editor.show_gone(&warning),
        Some(Answer::UpdateFields) => editor.update_fields(&late),
        Some(Answer::Dismiss) => editor.drift.is_dismissed = true,
        None => {}
    }
}

/// "The files differ from the step: 2 new, 1 gone."
fn headline(differences: &Differences, late: &[Change]) -> String {
    let set_aside = differences.new.iter().filter(|new| new.is_set_aside).count();
    let wider = late.iter().filter(|change| matches!(change.kind, ChangeKind::Widened(_))).count();
    let new = differences.new.len() - set_aside + late.len() - wider;
    let counts = [(new, "new"), (differences.gone.len(), "gone"), (wider, "to widen"), (set_aside, "set aside")];
    let counts = counts.iter().filter(|(count, _)| *count > 0);
    let parts: Vec<_> = counts.map(|(count, what)| format!("{} {what}", words::number(count))).collect();
    if set_aside > 0 && parts.len() == 1 {
        return "Some lines of the files are no rows of the table.".into();
    }
    format!("The files differ from the step: {}.", parts.join(", "))
}

/// From the right.
fn actions_ui(ui: &mut Ui, new: &[UnreadPath], has_late: bool, why_no_field: Option<&str>) -> Option<Answer> {
    let mut answer = None;
    if Button::symbol(icon::CLOSE, "Dismiss the differences").clicked(ui) {
        answer = Some(Answer::Dismiss);
    }
    if new.len() > 1 && Button::new("Leave all out").tip("No run reports these again.").clicked(ui) {
        answer = Some(Answer::LeaveOut(new.iter().map(|new| new.path.clone()).collect()));
    }
    let values = new.iter().filter(|new| !new.is_set_aside);
    if values.clone().count() > 1 && Button::new("Add all").unless(why_no_field).clicked(ui) {
        answer = Some(Answer::AddFields(values.map(|new| new.path.clone()).collect()));
    }
    if has_late && Button::new("Update the fields").clicked(ui) {
        answer = Some(Answer::UpdateFields);
    }
    answer
}

fn lines_ui(ui: &mut Ui, lines: &[Line], why_no_field: Option<&str>, renamed_from: RenamedFrom) -> Option<Answer> {
    let mut answer = None;
    ui.add_space(LINE_GAP);
    ui.spacing_mut().item_spacing.y = LINE_GAP;
    let longest = lines.iter().map(Line::subject).max_by_key(|subject| subject.len()).unwrap_or_default();
    let longest = ui.painter().layout_no_wrap(longest.into(), theme::mono(), colors(ui).text);
    let subject_width = (longest.size().x + 8.0).min(ui.available_width() * MAX_SUBJECT_SHARE);
    let height = ui.content_rect().height() * MAX_SHARE;
    let area = ScrollArea::vertical().id_salt("differences").max_height(height).min_scrolled_height(height);
    area.auto_shrink([false, true]).show_rows(ui, ROW, lines.len(), |ui, range| {
        for line in &lines[range] {
            let buttons = |ui: &mut Ui| line.buttons_ui(ui, why_no_field, renamed_from);
            let (_, clicked) =
                Sides::new().shrink_left().height(ROW).show(ui, |ui| line.text_ui(ui, subject_width), buttons);
            answer = answer.take().or(clicked);
        }
    });
    answer
}

impl Line<'_> {
    fn text_ui(&self, ui: &mut Ui, subject_width: f32) {
        let c = colors(ui);
        let (tag, ink) = match self {
            Line::New(new) if new.is_set_aside => ("aside", c.weak),
            Line::Late(Change { kind: ChangeKind::Widened(_), .. }) => ("wider", c.warning),
            Line::New(_) | Line::Late(_) => ("new", c.accent),
            Line::Gone(_) => ("gone", c.warning),
        };
        ui.add_space(INDENT);
        let width = theme::tag(ui, tag, ink, c.surface).rect.width();
        ui.add_space((TAG_WIDTH - width).max(0.0));
        ui.scope(|ui| {
            ui.set_width(subject_width);
            ui.add(Label::new(RichText::new(self.subject()).font(theme::mono())).truncate());
        });
        ui.add(Label::new(RichText::new(self.remark()).weak()).truncate());
    }

    /// The path, field or table that the line is about.
    fn subject(&self) -> &str {
        match self {
            Line::New(new) => &new.path,
            Line::Gone(warning) => match (&warning.field, &warning.setting) {
                (Some(name), _) | (None, Some(Setting::Table(name, _))) => name,
                _ => ROWS,
            },
            Line::Late(change) => match &change.kind {
                ChangeKind::NewField(field) | ChangeKind::Widened(field) => &field.position,
                ChangeKind::NewTable(table) => &table.location,
                ChangeKind::Vanished(name) => name,
            },
        }
    }

    fn remark(&self) -> String {
        match self {
            Line::New(new) => {
                let files: Vec<_> = new.files.iter().map(|file| words::file_name(file)).collect();
                let values = words::count(new.values, if new.is_set_aside { "line" } else { "value" });
                let such_as = if new.values > 1 { " such as" } else { "," };
                format!("In {}: {values}{such_as} {}", words::list(&files), new.example)
            }
            Line::Gone(warning) => {
                let files = warning.file.as_deref().map_or("all files", words::file_name);
                format!("In {files}: {}", words::explain(warning))
            }
            Line::Late(change) => change.to_string(),
        }
    }

    /// From the right.
    fn buttons_ui(&self, ui: &mut Ui, why_no_field: Option<&str>, renamed_from: RenamedFrom) -> Option<Answer> {
        ui.spacing_mut().item_spacing.x = 0.0;
        ui.add_space(ROW + 8.0);
        match self {
            Line::New(new @ UnreadPath { path, is_set_aside, .. }) => {
                if Button::new("Leave out").name(&format!("Leave out {path}")).link().clicked(ui) {
                    return Some(Answer::LeaveOut(vec![path.clone()]));
                }
                let name = format!("Add a field for {path}");
                let add = Button::new("Add a field").name(&name).link().unless(why_no_field);
                if !is_set_aside && add.clicked(ui) {
                    return Some(Answer::AddFields(vec![path.clone()]));
                }
                let old = renamed_from(new)?;
                let label = format!("Join to {}", words::shorten(&old.field, 24));
                let name = format!("Join {path} to {}", old.field);
                let join = Button::new(&label).name(&name).link().tip("It is the same value under a new name.");
                join.unless(why_no_field).clicked(ui).then(|| Answer::Join(path.clone(), old))
            }
            &Line::Gone(warning) => {
                let is_clicked = Button::new("Go there").name(&format!("Go to {}", self.subject())).link().clicked(ui);
                is_clicked.then(|| Answer::Show(warning.clone()))
            }
            Line::Late(_) => None,
        }
    }
}
