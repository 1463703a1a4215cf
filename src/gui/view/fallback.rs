//! The offer to make a node of the outline the fallback of a field.

use egui::{Frame, Margin, Panel, Sides, Ui};

use crate::{
    discover::NodeId,
    gui::{
        state::{editor::Editor, fallback, survey::Coverage},
        theme::{self, Button, colors, icon},
        words,
    },
};

pub const TITLE: &str = "Use as a fallback for";

/// The line under the outline. It follows a tick, and goes with the next edit.
pub fn offer_ui(ui: &mut Ui, editor: &mut Editor, coverage: &Coverage) {
    let Some(node) = editor.just_ticked(coverage) else { return };
    let frame = Frame::new().fill(colors(ui).chrome).inner_margin(Margin::symmetric(10, 3));
    Panel::bottom("fallback").frame(frame).resizable(false).show(ui, |ui| {
        let name = |ui: &mut Ui| theme::note(ui, format!("{} added.", coverage.outline[node].name));
        Sides::new().shrink_left().height(theme::ROW).show(ui, name, |ui| {
            let label = format!("{TITLE}…");
            let button = Button::new(&label).link().tip("Fills the gaps in another column with it, instead.");
            theme::menu(&button.show(ui), 280.0, |ui| choices_ui(ui, editor, coverage, node));
        });
    });
}

/// A menu's items, one for each field that could fall back on the node.
pub fn choices_ui(ui: &mut Ui, editor: &mut Editor, coverage: &Coverage, node: NodeId) {
    for choice in fallback::choices(&editor.document.step, coverage, node) {
        let remark =
            if choice.gaps > 0.0 { format!("missing in {}", words::percent(choice.gaps)) } else { String::new() };
        if theme::menu_item(ui, icon::ARROW, &choice.field, &remark).clicked() {
            editor.add_fallback(coverage, &choice);
        }
    }
}
