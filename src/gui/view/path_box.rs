//! The box for a location or position. It marks a mistake, completes, and has its matches lit.

use egui::{Response, Ui};

use crate::gui::{
    state::{
        completion::{completions, is_in_word},
        path_text::mistake,
        scope::{PathScope, Spotlight, TypedPath},
    },
    theme::{self, TextInput},
};

pub struct PathBox<'a> {
    pub scope: &'a PathScope,
    pub spotlight: &'a mut Spotlight,
}

impl PathBox<'_> {
    pub fn position(self, ui: &mut Ui, input: TextInput, field: &str, position: &mut String) -> Response {
        self.show(ui, input, position, field, false)
    }

    pub fn location(self, ui: &mut Ui, input: TextInput, location: &mut String, outermost: &mut bool) -> Response {
        let had_any_depth = location.contains("//");
        let response = self.show(ui, input, location, "", *outermost);
        // Otherwise it would come back unasked with the next `//`.
        if had_any_depth && !location.contains("//") {
            *outermost = false;
        }
        response
    }

    fn show(self, ui: &mut Ui, input: TextInput, text: &mut String, field: &str, outermost: bool) -> Response {
        let PathBox { scope, spotlight } = self;
        let mistake = mistake(scope.kind, text, &scope.context);
        let complete = |before: &str, word: &str| completions(scope, before, word);
        let response = input.mono().mistake(mistake.as_ref()).complete_word(is_in_word, &complete).text(ui, text);
        if response.has_focus() {
            spotlight.typed = Some(TypedPath {
                text_box: response.id,
                scope: scope.clone(),
                text: text.clone(),
                field: field.into(),
                outermost,
            });
        }
        response
    }
}

/// The choice of `outermost`, which is shown only where some path has `//` or it is already made.
pub fn outermost_ui(ui: &mut Ui, name: &str, paths: &[impl AsRef<str>], outermost: &mut bool) {
    if !*outermost && paths.iter().all(|path| !path.as_ref().contains("//")) {
        return;
    }
    ui.scope(|ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        let tip = "Where such elements stand inside each other, takes only the outer one.";
        theme::tick(ui, outermost, name).on_hover_text(tip);
        ui.weak("Outermost only").on_hover_text(tip);
    });
}
