//! The buttons that open the system's file dialogs.

use egui::Ui;

use crate::gui::{
    state::{editor::Editor, picker::PickerKind},
    theme::{self, Button, icon},
};

/// A button that asks the system for a path, and hands it on as the step should spell it.
pub fn browse_ui(
    ui: &mut Ui,
    editor: &mut Editor,
    name: &str,
    ask: PickerKind,
    then: impl FnOnce(&mut Editor, String) + 'static,
) {
    if Button::symbol(icon::FOLDER, name).clicked(ui) {
        editor.picker.ask(&editor.workers, ask, &editor.document.folder, |editor, paths| {
            let path = editor.document.spell(&paths[0]);
            then(editor, path);
        });
    }
}

/// A button that offers to browse for files or for a folder, and gives the choice.
pub fn browse_menu_ui(ui: &mut Ui, name: &str) -> Option<PickerKind<'static>> {
    let mut chosen = None;
    theme::menu(&Button::new("Browse…").name(name).icon(icon::FOLDER).show(ui), 150.0, |ui| {
        for (label, symbol, ask) in
            [("Files…", icon::FILE, PickerKind::Files), ("Folder…", icon::FOLDER, PickerKind::Folder)]
        {
            if theme::menu_item(ui, symbol, label, "").clicked() {
                chosen = Some(ask);
            }
        }
    });
    chosen
}
