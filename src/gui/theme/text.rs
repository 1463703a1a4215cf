//! Text that is painted into a given place, and takes no room of its own.

use egui::{
    Align, Color32, FontId, Rect, Ui, pos2,
    text::{LayoutJob, TextWrapping},
};

use super::style::{colors, icons, mono, small};
use crate::gui::words;

/// Paints one line of text, cut with an ellipsis where it does not fit, and gives its bounds.
pub fn paint_text(ui: &Ui, rect: Rect, align: Align, text: &str, font: FontId, color: Color32) -> Rect {
    // No character is narrower than three points, so the rest need not be laid out.
    let text = words::shorten(text, (rect.width() / 3.0) as usize + 1);
    let mut job = LayoutJob::simple_singleline(text, font, color);
    job.wrap = TextWrapping::truncate_at_width(rect.width().max(0.0));
    let galley = ui.painter().layout_job(job);
    let x = align.align_size_within_range(galley.size().x, rect.x_range()).min;
    let bounds = Rect::from_min_size(pos2(x, rect.center().y - galley.size().y / 2.0), galley.size());
    ui.painter().galley(bounds.min, galley, color);
    bounds
}

/// Paints a line of a list of files: an icon, a name, and a remark at its right end.
pub fn paint_file(ui: &Ui, rect: Rect, [symbol, name, remark]: [&str; 3], ink: Color32) {
    let aside = if ink == colors(ui).text { colors(ui).weak } else { ink };
    paint_text(ui, rect, Align::Min, symbol, icons(), aside);
    let end = paint_text(ui, rect, Align::Max, remark, small(), aside).left() - 8.0;
    paint_text(ui, rect.with_min_x(rect.left() + 24.0).with_max_x(end), Align::Min, name, mono(), ink);
}
