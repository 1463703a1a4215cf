//! The line at the bottom: the last message or the first problem, and work in progress.

use egui::{Frame, Label, Margin, Panel, RichText, Sense, Sides, Ui, vec2};

use super::share;
use crate::gui::{
    state::{editor::Editor, notice::Notice, panes::Tab, reading::ListedFiles, run::describe_progress},
    theme::{self, Button, colors, icon},
    words::{self, Tone},
};

pub fn ui(ui: &mut Ui, editor: &mut Editor) {
    let frame = Frame::new().fill(colors(ui).chrome).inner_margin(Margin::symmetric(theme::PADDING, 2));
    Panel::bottom("status bar").frame(frame).resizable(false).exact_size(theme::ROW + 5.0).show(ui, |ui| {
        let message = message(editor);
        let can_go_to_problem = message.as_ref().is_some_and(|message| message.can_go_to_problem);
        let text = |ui: &mut Ui| {
            let Some(StatusMessage { notice: Notice { tone, text }, .. }) = message else { return };
            tone.mark(ui);
            ui.add(Label::new(RichText::new(words::shorten(&text, 400)).small()).truncate());
        };
        Sides::new().shrink_left().height(theme::ROW).show(ui, text, |ui| {
            work_ui(ui, editor);
            share::link_ui(ui, editor);
            if can_go_to_problem && Button::new("Show").name("Show the problem").link().clicked(ui) {
                editor.next_problem();
            }
        });
    });
}

struct StatusMessage {
    notice: Notice,
    can_go_to_problem: bool,
}

/// The outcome of the last action, or else the first problem, or else the first warning.
fn message(editor: &Editor) -> Option<StatusMessage> {
    if let Some(notice) = editor.notice.clone() {
        return Some(StatusMessage { notice, can_go_to_problem: false });
    }
    if let Some(notice) = first_problem(editor) {
        return Some(StatusMessage { notice, can_go_to_problem: true });
    }
    let warning = editor.shown_stage()?.warnings.first()?;
    Some(StatusMessage { notice: Notice::new(Tone::Warning, words::report(warning)), can_go_to_problem: false })
}

/// With the number of all problems, if there are several.
fn first_problem(editor: &Editor) -> Option<Notice> {
    let sheets = editor.preview.sheets(editor.stage_index());
    let first_fault = sheets.iter().find_map(|sheet| sheet.faults().next()).map(|(.., error)| error);
    let first = editor.problems.first().or(first_fault).or(editor.data_error())?;

    let faults: usize = sheets.iter().flat_map(|sheet| &sheet.columns).map(|column| column.faults).sum();
    let mut count = editor.problems.len() + faults;
    if editor.data_error().is_some_and(|error| !editor.problems.contains(error)) {
        count += 1;
    }
    let total = if count > 1 { format!("{}. ", words::count(count, "problem")) } else { String::new() };
    let run_would_go_on = editor.problems.is_empty() && editor.document.keeps_rejects();
    let tone = if run_would_go_on { Tone::Warning } else { Tone::Error };
    Some(Notice::new(tone, total + &words::report(first)))
}

/// From the right.
fn work_ui(ui: &mut Ui, editor: &mut Editor) {
    if editor.runner.is_busy() && Button::new("Cancel").name("Cancel the run").link().clicked(ui) {
        editor.runner.cancel();
    }
    if let Some(task) = editor.runner.task() {
        task.refresh_soon();
        progress_ui(ui, task.share(), format!("Running · {}", describe_progress(task)));
    } else if editor.runner.is_waiting() {
        let scanned = || editor.survey.task().filter(|task| task.is_slow())?.share();
        let scanned = || scanned().or_else(|| editor.drift.task().filter(|task| task.is_slow())?.share());
        let share = editor.proposer.slow_search().map_or_else(scanned, |search| search.share);
        progress_ui(ui, share, "The run starts once all fields are found".into());
    } else if let Some(search) = editor.proposer.slow_search() {
        progress_ui(ui, search.share, search.label.into());
    } else if let Some(task) = editor.survey.task().filter(|task| task.is_slow()) {
        let share = task.share();
        if Button::symbol(icon::CLOSE, "Stop the scan").clicked(ui) {
            editor.stop_scan();
        }
        let done = share.map(|share| format!(" · {}", words::percent(share.into()))).unwrap_or_default();
        progress_ui(ui, share, format!("Scanning the rest for more fields{done}"));
    } else if let Some(task) = editor.drift.task().filter(|task| task.is_slow()) {
        let share = task.share();
        if Button::symbol(icon::CLOSE, "Stop the comparison").clicked(ui) {
            editor.stop_scan();
        }
        progress_ui(ui, share, "Comparing the files with the step".into());
    } else if editor.survey.has_only_sampled() {
        if Button::new("Scan all").link().tip("Looks for fields and types in all the data.").clicked(ui) {
            editor.document.step.sample = 0;
            editor.survey.expire();
            editor.drift.expire();
        }
        ui.label(RichText::new("Only a sample was scanned").small().weak());
    } else if let Some(files) = editor.preview.files().filter(|files| !files.sources.is_empty()) {
        let is_clicked = files_ui(ui, files);
        if is_clicked {
            editor.panes.tab = Tab::File;
            editor.panes.shows_filenames = true;
        }
    }
}

/// The number and size of the files. Tells whether the link to those that are passed over was clicked.
fn files_ui(ui: &mut Ui, files: &ListedFiles) -> bool {
    let passed_over = format!("{} passed over", words::number(files.passed_over.len()));
    let link = Button::new(&passed_over).link().tip("Shows the files and subfolders that are not read.");
    let is_clicked = !files.passed_over.is_empty() && link.clicked(ui);
    let bytes = words::bytes(files.listings.iter().map(|listing| listing.bytes()).sum());
    ui.label(RichText::new(format!("{} · {bytes}", words::count(files.sources.len(), "file"))).small().weak());
    is_clicked
}

fn progress_ui(ui: &mut Ui, share: Option<f32>, text: String) {
    let (rect, _) = ui.allocate_exact_size(vec2(120.0, 4.0), Sense::hover());
    theme::bar(ui, rect, share.unwrap_or(0.0), colors(ui).accent_fill);
    ui.label(RichText::new(text).small());
}
