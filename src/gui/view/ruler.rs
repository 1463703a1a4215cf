//! A scale over the first lines of a fixed-width file, on which clicks set the columns.

use egui::{Align2, CursorIcon, Rect, Role, ScrollArea, Sense, Stroke, Ui, WidgetInfo, pos2, vec2};

use crate::{
    flat::{ColumnRange, ranges},
    gui::{
        state::{editor::Editor, ruler::toggle_boundary},
        theme::{self, colors},
    },
    step::Content,
};

const LINES: usize = 5;
const LINE: f32 = 17.0;
const SCALE: f32 = 24.0;
/// The width of a character. Each is painted in a place of its own, so that wide ones shift nothing.
const PITCH: f32 = 9.0;

pub fn ui(ui: &mut Ui, editor: &mut Editor) {
    let Content::FixedWidth(content) = &mut editor.document.step.content else { return };
    let Some(excerpt) = editor.source.top_of_first_file() else { return };
    let lines = excerpt.text.lines().skip(content.skip_lines as usize).filter(|line| !line.trim().is_empty());
    let lines: Vec<Vec<char>> = lines.take(LINES).map(|line| line.chars().collect()).collect();
    let columns = ranges(&content.columns).unwrap_or_default();
    theme::card(ui, |ui| {
        ScrollArea::horizontal().id_salt("ruler").auto_shrink([false, true]).show(ui, |ui| {
            if let Some(at) = scale_ui(ui, &lines, &columns) {
                toggle_boundary(content, at);
            }
        });
        theme::note(ui, "Click between two characters to start a column there, and again to undo that.");
    });
    ui.add_space(2.0);
}

/// Gives the character, counted from 1, before which the user has clicked.
fn scale_ui(ui: &mut Ui, lines: &[Vec<char>], columns: &[ColumnRange]) -> Option<usize> {
    let length = lines.iter().map(Vec::len).max().unwrap_or(0);
    let (_, rect) = ui.allocate_space(vec2((length + 2) as f32 * PITCH, SCALE + LINE * lines.len() as f32));
    let left = |character: usize| rect.left() + (character - 1) as f32 * PITCH;
    // Every other column is tinted.
    for column in columns.iter().step_by(2).filter(|column| column.first <= length) {
        let span = left(column.first)..=left(column.last.unwrap_or(length).min(length) + 1);
        let band = Rect::from_x_y_ranges(span, rect.top() + SCALE..=rect.bottom());
        ui.painter().rect_filled(band, 0, colors(ui).accent_soft);
    }
    let in_sight = ui.clip_rect().x_range().expand(30.0);
    let mut clicked = None;
    for at in (1..=length).filter(|&at| in_sight.contains(left(at))) {
        let place = Rect::from_x_y_ranges(left(at)..=left(at) + PITCH, rect.y_range());
        paint_characters(ui, place, lines, at);
        let is_set = columns.iter().any(|column| column.first == at);
        if boundary_ui(ui, place, at, is_set) {
            clicked = Some(at);
        }
    }
    clicked
}

/// Paints a mark of the scale, and under it the character that each line has there.
fn paint_characters(ui: &Ui, place: Rect, lines: &[Vec<char>], at: usize) {
    let c = colors(ui);
    let painter = ui.painter();
    let middle = place.left() + PITCH / 2.0;
    let mark_bottom = place.top() + SCALE - 2.0;
    let mark_height = if at.is_multiple_of(5) { 7.0 } else { 3.0 };
    painter.vline(middle, mark_bottom - mark_height..=mark_bottom, Stroke::new(1.0, c.edge));
    if at.is_multiple_of(10) {
        painter.text(pos2(middle, place.top()), Align2::CENTER_TOP, at, theme::small(), c.weak);
    }
    for (index, line) in lines.iter().enumerate() {
        if let Some(character) = line.get(at - 1) {
            let center = pos2(middle, place.top() + SCALE + LINE * (index as f32 + 0.5));
            painter.text(center, Align2::CENTER_CENTER, character, theme::mono(), c.text);
        }
    }
}

/// The gap at the left of a character. Tells whether it was clicked.
fn boundary_ui(ui: &Ui, place: Rect, at: usize, is_set: bool) -> bool {
    let c = colors(ui);
    let gap = Rect::from_x_y_ranges(place.left() - PITCH / 2.0..=place.left() + PITCH / 2.0, place.y_range());
    let boundary = ui.interact(gap, ui.scope_id().with(at), Sense::CLICK).on_hover_cursor(CursorIcon::PointingHand);
    boundary.widget_info(|| WidgetInfo::selected(Role::CheckBox, true, is_set, format!("Column starts at {at}")));
    if at > 1 && (is_set || boundary.hovered()) {
        let stroke = Stroke::new(1.5, if is_set { c.accent_fill } else { c.weak });
        ui.painter().vline(place.left(), place.top() + 12.0..=place.bottom(), stroke);
    }
    boundary.clicked()
}
