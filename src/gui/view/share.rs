//! The share of the files' values that the step reads, and the list of the rest.

use egui::{Label, RichText, ScrollArea, Sides, Ui};

use super::modal::{DONE, buttons, modal};
use crate::{
    discover::UnreadNode,
    gui::{
        state::{command::Command, editor::Editor, survey::Coverage},
        theme::{self, Button, ROW},
        words,
    },
};

const WIDTH: f32 = 760.0;
/// So many characters of a path fit beside its count.
const MAX_PATH_CHARS: usize = 70;
/// What the dialog's heading and button take of the window's height.
const AROUND: f32 = 260.0;

/// The share, in the status bar.
pub fn link_ui(ui: &mut Ui, editor: &mut Editor) {
    // While the scan runs, the share would change with each thing that it finds.
    let coverage = editor.survey.coverage().filter(|_| editor.survey.task().is_none() && !editor.document.is_blank());
    let Some(coverage) = coverage.filter(|coverage| coverage.share.values > 0) else { return };
    let share = describe(&coverage);
    if coverage.share.rest.is_empty() {
        ui.label(RichText::new(share).small().weak());
    } else if Button::new(&share).link().small().tip("Shows the values that are not read.").clicked(ui) {
        editor.command = Some(Command::ShowUnread);
    }
}

/// It says 100% only if all the files were scanned, and each of their values is known to be read.
fn describe(coverage: &Coverage) -> String {
    let share = &coverage.share;
    let percent = words::percent((share.values - share.unread()) as f64 / share.values.max(1) as f64);
    let values = if coverage.outline.is_complete() { "values" } else { "scanned values" };
    match (share.unread(), share.is_exact()) {
        (0, true) if !coverage.outline.is_complete() => "All scanned values read".into(),
        (0, false) => "Some values may not be read".into(),
        (_, true) => format!("{percent} of {values} read"),
        (_, false) => format!("Up to {percent} of {values} read"),
    }
}

/// The list of the rest. Tells whether it was dismissed.
pub fn rest_ui(ui: &Ui, editor: &mut Editor) -> bool {
    let Some(coverage) = editor.survey.coverage() else { return true };
    let rest = &coverage.share.rest;
    modal(ui, "Values that are not read", WIDTH, |ui| {
        let advice = if rest.is_empty() { "" } else { " Add puts a path in the table that it belongs to." };
        ui.weak(format!("{}.{advice}", describe(&coverage)));
        let height = ui.content_rect().height() - AROUND;
        ui.scope(|ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            let area = ScrollArea::vertical().max_height(height).min_scrolled_height(height).auto_shrink([false, true]);
            area.show_rows(ui, ROW, rest.len(), |ui, range| {
                for unread in &rest[range] {
                    ui.push_id(unread.node, |ui| path_ui(ui, editor, &coverage, unread));
                }
            });
        });
        buttons(ui, DONE, |_| {})
    })
}

fn path_ui(ui: &mut Ui, editor: &mut Editor, coverage: &Coverage, &UnreadNode { node, values, unread }: &UnreadNode) {
    let location = coverage.outline.location(node);
    let path_and_sample = |ui: &mut Ui| {
        ui.add(Label::new(RichText::new(end_of(&location)).font(theme::mono())).truncate()).on_hover_text(&location);
        // A sample of a path that is partly read may be one of the values that are.
        if let Some(sample) = coverage.outline[node].samples.first().filter(|_| unread == Some(values))
            && ui.available_width() > 40.0
        {
            theme::note(ui, words::shorten(sample, 40));
        }
    };
    let count = match unread {
        Some(unread) if unread == values => words::count(values, "value"),
        Some(unread) => format!("{} of {}", words::number(unread), words::count(values, "value")),
        None => format!("maybe some of {}", words::count(values, "value")),
    };
    let (label, why_not) = if coverage.switched_off.contains_key(&node) {
        ("Switch on", None)
    } else {
        ("Add", unread.is_none().then_some("The step has this path, but takes only some of its rows or values."))
    };
    Sides::new().shrink_left().height(ROW).show(ui, path_and_sample, |ui| {
        let name = format!("{label} path {location}");
        // A second click before the list has caught up would act on a step that is gone.
        if Button::new(label).name(&name).link().unless(why_not).clicked(ui) && editor.survey.is_coverage_fresh() {
            editor.read_node(coverage, node);
        }
        ui.label(RichText::new(count).small().weak());
    });
}

/// A long path loses its start, which it shares with its neighbours.
fn end_of(path: &str) -> String {
    match path.chars().count().saturating_sub(MAX_PATH_CHARS) {
        0 => path.into(),
        excess => format!("…{}", String::from_iter(path.chars().skip(excess))),
    }
}
