//! The line at the bottom: the last message or the first problem, and work in progress.

use egui::{Frame, Label, Margin, Panel, RichText, Sense, Sides, Ui, vec2};

use crate::gui::{
    state::{
        editor::{Editor, Tab},
        run::pace,
    },
    theme::{self, Button, colors, icon},
    words::{self, Tone},
};

pub fn ui(ui: &mut Ui, editor: &mut Editor) {
    let frame = Frame::new().fill(colors(ui).chrome).inner_margin(Margin::symmetric(theme::PADDING, 2));
    Panel::bottom("status bar").frame(frame).resizable(false).exact_size(theme::ROW + 5.0).show(ui, |ui| {
        let (message, leads_on) = message(editor);
        let text = |ui: &mut Ui| {
            let Some((tone, text)) = message else { return };
            tone.mark(ui);
            ui.add(Label::new(RichText::new(words::shorten(&text, 400)).small()).truncate());
        };
        Sides::new().shrink_left().height(theme::ROW).show(ui, text, |ui| {
            work_ui(ui, editor);
            if leads_on && Button::new("Show").name("Show the problem").link().clicked(ui) {
                editor.next_problem();
            }
        });
    });
}

/// With whether it is a problem that can be gone to.
fn message(editor: &Editor) -> (Option<(Tone, String)>, bool) {
    if let Some(notice) = &editor.notice {
        return (Some(notice.clone()), false);
    }
    let stage = editor.stage().map(|stage| &editor.stages[stage]);
    let sheets = || stage.into_iter().flat_map(|stage| &stage.sheets);
    let faults: usize = sheets().flat_map(|sheet| &sheet.columns).map(|column| column.faults).sum();
    let fault = sheets().find_map(|sheet| sheet.faults().next()).map(|(.., error)| error);
    let Some(first) = editor.problems.first().or(fault).or(editor.data_error()) else {
        let warning = stage.and_then(|stage| stage.warnings.first());
        return (warning.map(|warning| (Tone::Warning, words::report(warning))), false);
    };
    let count = editor.problems.len()
        + faults
        + usize::from(editor.data_error().is_some_and(|it| !editor.problems.contains(it)));
    let of = if count > 1 { format!("{}. ", words::count(count, "problem")) } else { String::new() };
    let tone = if editor.problems.is_empty() && editor.keeps_rejects() { Tone::Warning } else { Tone::Error };
    (Some((tone, of + &words::report(first))), true)
}

/// From the right.
fn work_ui(ui: &mut Ui, editor: &mut Editor) {
    if editor.run.is_on() && Button::new("Cancel").name("Cancel the run").link().clicked(ui) {
        editor.run.cancel();
    }
    if let Some(task) = editor.run.task() {
        task.is_slow();
        progress_ui(ui, task.share(), format!("Running · {}", pace(task)));
    } else if editor.run.is_waiting {
        let scanned = || editor.survey.task().filter(|task| task.is_slow())?.share();
        let share = editor.search().map_or_else(scanned, |(_, share)| share);
        progress_ui(ui, share, "The run starts once all fields are found".into());
    } else if let Some((doing, share)) = editor.search() {
        progress_ui(ui, share, doing.into());
    } else if let Some(task) = editor.survey.task().filter(|task| task.is_slow()) {
        let share = task.share();
        if Button::symbol(icon::CLOSE, "Stop the scan").clicked(ui) {
            editor.survey.stop();
        }
        let done = share.map(|share| format!(" · {}", words::percent(share.into()))).unwrap_or_default();
        progress_ui(ui, share, format!("Scanning the rest for more fields{done}"));
    } else if editor.survey.task().is_none()
        && editor.survey.outline.as_ref().is_some_and(|it| !it.is_complete() && it.damage().is_empty())
    {
        if Button::new("Scan all").link().tip("Looks for fields and types in all the data.").clicked(ui) {
            editor.document.step.sample = 0;
            editor.survey.expire();
        }
        ui.label(RichText::new("Only a sample was scanned").small().weak());
    } else if let Some(files) = editor.files.value().filter(|files| !files.sources.is_empty()) {
        let passed_over = format!("{} passed over", words::number(files.passed_over.len()));
        let link = Button::new(&passed_over).link().tip("Shows the files and subfolders that are not read.");
        if !files.passed_over.is_empty() && link.clicked(ui) {
            (editor.tab, editor.shows_filenames) = (Tab::File, true);
        }
        let bytes = words::bytes(files.listings.iter().map(|listing| listing.bytes()).sum());
        ui.label(RichText::new(format!("{} · {bytes}", words::count(files.sources.len(), "file"))).small().weak());
    }
}

fn progress_ui(ui: &mut Ui, share: Option<f32>, text: String) {
    let (rect, _) = ui.allocate_exact_size(vec2(120.0, 4.0), Sense::hover());
    theme::bar(ui, rect, share.unwrap_or(0.0), colors(ui).accent_fill);
    ui.label(RichText::new(text).small());
}
