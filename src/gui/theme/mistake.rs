//! The mark on the wrong character in a box, and the note that says what is wrong with it.

use egui::{
    Popup, PopupKind, Rect, RectAlign, Response, Role, Sense, Stroke, Ui, WidgetInfo, text::CCursor,
    text_edit::TextEditOutput,
};

use super::{layout::remark, style::colors};
use crate::{
    Error,
    gui::words::{self, Tone},
};

/// A mistake at the end of the text has no character to take its width from.
const MIN_MARK_WIDTH: f32 = 7.0;
const NOTE_WIDTH: f32 = 440.0;

/// Tints and underlines the character with this number, from 1, in the box that has this name.
pub fn mark(ui: &Ui, shown: &TextEditOutput, name: &str, character: usize) {
    let c = colors(ui);
    let response = &shown.response.response;
    let cursor = |index| shown.galley.pos_from_cursor(CCursor::new(index)).translate(shown.galley_pos.to_vec2());
    let start = cursor(character - 1);
    let rect: Rect = start.with_max_x(cursor(character).left().max(start.left() + MIN_MARK_WIDTH));
    let painter = ui.painter().with_clip_rect(response.rect.shrink(1.0));
    painter.rect_filled(rect, 0, c.error.gamma_multiply(0.25));
    painter.hline(rect.x_range(), rect.bottom() + 1.0, Stroke::new(2.0, c.error));
    ui.interact(rect, response.id.with("mistake"), Sense::hover()).widget_info(|| WidgetInfo {
        current_text_value: Some(format!("character {character}")),
        ..WidgetInfo::labeled(Role::Mark, true, format!("Mistake in {name}"))
    });
}

/// Shows the problem and its fix above a box, since its completions are below it.
pub fn note(text_box: &Response, mistake: &Error) {
    let popup = Popup::from_response(text_box).id(text_box.id.with("note")).kind(PopupKind::Tooltip);
    popup.align(RectAlign::TOP_START).align_alternatives(&[]).gap(3.0).width(NOTE_WIDTH).show(|ui| {
        ui.set_max_width(NOTE_WIDTH);
        remark(ui, Tone::Error, &words::explain(mistake));
    });
}
