//! The frame and the buttons that all dialogs share.

use egui::{Align, Frame, Id, Layout, Modal, Ui, vec2};

use crate::gui::theme::{self, Button, colors};

/// The label of the button that closes a dialog which asks nothing.
pub const DONE: &str = "Done";

pub fn frame(ui: &Ui, id: &str) -> Modal {
    let frame = Frame::popup(ui.style()).corner_radius(12).inner_margin(20);
    Modal::new(Id::unique(id)).frame(frame).backdrop_color(colors(ui).backdrop)
}

/// Tells whether it was dismissed, by Escape, a click outside or `content` saying so.
pub fn modal(ui: &Ui, title: &str, width: f32, content: impl FnOnce(&mut Ui) -> bool) -> bool {
    let response = frame(ui, title).show(ui, |ui| {
        ui.set_width(width);
        ui.heading(title);
        ui.add_space(4.0);
        content(ui)
    });
    response.inner || response.should_close()
}

/// A dialog's buttons, from the right, and then the one that dismisses it.
pub fn buttons(ui: &mut Ui, dismiss: &str, others: impl FnOnce(&mut Ui)) -> bool {
    ui.add_space(12.0);
    let row = ui.allocate_ui_with_layout(
        vec2(ui.available_width(), theme::ROW),
        Layout::right_to_left(Align::Center),
        |ui| {
            others(ui);
            let button = Button::new(dismiss).show(ui);
            // Where nothing is asked, Enter closes the dialog.
            if dismiss == DONE && ui.memory(|memory| memory.focused().is_none()) {
                button.request_focus();
            }
            button.clicked()
        },
    );
    row.inner
}
