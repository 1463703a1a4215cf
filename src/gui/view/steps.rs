//! The steps of a folder.

use egui::{ScrollArea, Ui};

use crate::gui::{
    paths,
    state::{Designer, Intent, library::ListedStep},
    theme::{self, icon},
    words,
};

pub fn ui(ui: &mut Ui, designer: &mut Designer) {
    let Some(editor) = &designer.editor else { return };
    let listed = editor.neighbours.steps();
    if listed.is_empty() {
        return theme::empty(
            ui,
            icon::STEP,
            "No steps in this folder",
            "Steps that are saved beside this one appear here.",
        );
    }
    theme::toolbar(ui, |ui| {
        theme::note(ui, editor.document.folder.to_string_lossy());
    });
    let list = ScrollArea::vertical().auto_shrink(false).content_margin(egui::Margin::symmetric(6, 0));
    if let Some(intent) = list.show(ui, |ui| list_ui(ui, listed)).inner {
        designer.request(intent);
    }
}

/// Gives what a click on a step asks for.
pub fn list_ui(ui: &mut Ui, listed: &[ListedStep]) -> Option<Intent> {
    ui.spacing_mut().item_spacing.y = 0.0;
    let mut intent = None;
    for ListedStep { path, step } in listed {
        let file = paths::name(path);
        let row = match step {
            Ok(step) if step.description.is_empty() => theme::list_row(ui, icon::STEP, &file, &step.name),
            Ok(step) => theme::list_row(ui, icon::STEP, &file, &format!("{} · {}", step.name, step.description)),
            Err(error) => theme::list_row(ui, icon::ERROR, &file, &words::explain(error)),
        };
        if row.clicked() {
            intent = Some(Intent::Open(vec![path.clone()]));
        }
    }
    intent
}
