//! A scale over the first lines of a fixed-width file, on which clicks set the columns.

use egui::{Align2, CursorIcon, Rect, Role, ScrollArea, Sense, Stroke, Ui, WidgetInfo, pos2, vec2};

use crate::{
    flat::ranges,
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
    let Some((_, excerpt)) = editor.source.top.value() else { return };
    let lines = excerpt.text.lines().skip(content.skip_lines as usize).filter(|line| !line.trim().is_empty());
    let lines: Vec<Vec<char>> = lines.take(LINES).map(|line| line.chars().collect()).collect();
    let length = lines.iter().map(Vec::len).max().unwrap_or(0);
    let (c, columns) = (colors(ui), ranges(&content.columns).unwrap_or_default());
    theme::card(ui, |ui| {
        ScrollArea::horizontal().id_salt("ruler").auto_shrink([false, true]).show(ui, |ui| {
            let (_, rect) = ui.allocate_space(vec2((length + 2) as f32 * PITCH, SCALE + LINE * lines.len() as f32));
            let left = |character: usize| rect.left() + (character - 1) as f32 * PITCH;
            let painter = ui.painter();
            for column in columns.iter().step_by(2).filter(|column| column.first <= length) {
                let span = left(column.first)..=left(column.last.unwrap_or(length).min(length) + 1);
                painter.rect_filled(Rect::from_x_y_ranges(span, rect.top() + SCALE..=rect.bottom()), 0, c.accent_soft);
            }
            for at in (1..=length).filter(|&at| ui.clip_rect().x_range().expand(30.0).contains(left(at))) {
                let middle = left(at) + PITCH / 2.0;
                let tall = if at % 5 == 0 { 7.0 } else { 3.0 };
                painter.vline(
                    middle,
                    rect.top() + SCALE - 2.0 - tall..=rect.top() + SCALE - 2.0,
                    Stroke::new(1.0, c.edge),
                );
                if at % 10 == 0 {
                    painter.text(pos2(middle, rect.top()), Align2::CENTER_TOP, at, theme::small(), c.weak);
                }
                for (index, character) in
                    lines.iter().enumerate().filter_map(|(index, line)| Some((index, line.get(at - 1)?)))
                {
                    let place = pos2(middle, rect.top() + SCALE + LINE * (index as f32 + 0.5));
                    painter.text(place, Align2::CENTER_CENTER, character, theme::mono(), c.text);
                }
                let set = columns.iter().any(|column| column.first == at);
                let gap = Rect::from_x_y_ranges(left(at) - PITCH / 2.0..=middle, rect.y_range());
                let boundary =
                    ui.interact(gap, ui.scope_id().with(at), Sense::CLICK).on_hover_cursor(CursorIcon::PointingHand);
                boundary
                    .widget_info(|| WidgetInfo::selected(Role::CheckBox, true, set, format!("Column starts at {at}")));
                if at > 1 && (set || boundary.hovered()) {
                    let stroke = Stroke::new(1.5, if set { c.accent_fill } else { c.weak });
                    painter.vline(left(at), rect.top() + 12.0..=rect.bottom(), stroke);
                }
                if boundary.clicked() {
                    toggle_boundary(content, at);
                }
            }
        });
        theme::note(ui, "Click between two characters to start a column there, and again to undo that.");
    });
    ui.add_space(2.0);
}
