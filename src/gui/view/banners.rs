//! The messages across the top of the window, each of which waits for an answer.

use egui::Ui;

use super::drift;
use crate::gui::{
    state::{Designer, Intent, document::Document, editor::Editor},
    theme::{self, Button, icon},
    words::{self, Tone},
};

pub fn ui(ui: &mut Ui, designer: &mut Designer) {
    error_ui(ui, designer);
    recovery_ui(ui, designer);
    if let Some(editor) = &mut designer.editor {
        consent_ui(ui, editor);
        changed_on_disk_ui(ui, &mut editor.document);
        drift::ui(ui, editor);
    }
}

fn error_ui(ui: &mut Ui, designer: &mut Designer) {
    let Some(error) = &designer.error else { return };
    theme::banner(ui, Tone::Error, &words::report(error), |ui| {
        if Button::symbol(icon::CLOSE, "Dismiss the error").clicked(ui) {
            designer.error = None;
        }
    });
}

fn recovery_ui(ui: &mut Ui, designer: &mut Designer) {
    let Some(abandoned) = designer.abandoned_drafts.last() else { return };
    let step = &abandoned.draft.step;
    let name = if step.name.is_empty() { "a step" } else { &step.name };
    let text = format!("A window closed unexpectedly, with unsaved changes to {name}.");
    theme::banner(ui, Tone::Info, &text, |ui| {
        if Button::new("Recover").clicked(ui) {
            designer.request(Intent::Recover);
        }
        if Button::new("Discard the changes").quiet().clicked(ui)
            && let Some(abandoned) = designer.abandoned_drafts.pop()
        {
            abandoned.discard(&designer.workers);
        }
    });
}

/// The question before a step's own hosts are contacted.
fn consent_ui(ui: &mut Ui, editor: &mut Editor) {
    let origins = editor.unapproved_origins();
    if origins.is_empty() {
        return;
    }
    let names: Vec<_> = origins.iter().collect();
    let text = format!("This step uses {}. Nothing there is contacted until you agree.", words::list(&names));
    theme::banner(ui, Tone::Info, &text, |ui| {
        if Button::new("Allow").tip("Connects with your credentials, for as long as this step is open.").clicked(ui) {
            editor.approve(origins);
        }
    });
}

fn changed_on_disk_ui(ui: &mut Ui, document: &mut Document) {
    let Some(on_disk) = &document.on_disk else { return };
    let text = match on_disk {
        Ok(_) => "Another program has changed the step's file.".into(),
        Err(error) => format!("The step's file can no longer be read. {}", words::report(error)),
    };
    let readable = on_disk.is_ok();
    theme::banner(ui, Tone::Warning, &text, |ui| {
        if readable && Button::new("Load it").tip("Undo brings your changes back.").clicked(ui) {
            document.reload();
        }
        if Button::new("Keep mine").clicked(ui) {
            document.keep();
        }
    });
}
