//! The head of a column in the preview: its name, its type and its quality bar.

use egui::{Align, CursorIcon, Rect, Response, Role, Sense, Stroke, Ui, WidgetInfo, vec2};

use super::field_grid::types_ui;
use crate::{
    gui::{
        state::{
            editor::Editor,
            process,
            sheet::{CellFilter, RowOrder, Sheet, SheetColumn},
            task::Shared,
            viewer::{ColumnWidth, GridCell, GridCursor, ShownRows, Topic, Viewer},
        },
        theme::{self, colors, icon, menu_item},
        words,
    },
    port::ROWS,
};

pub const HEIGHT: f32 = 56.0;
pub const PAD: f32 = 10.0;
const MAX_WIDTH: f32 = 360.0;
const MIN_DRAGGED_WIDTH: f32 = 48.0;
/// The least width at which the bad part of a quality bar is still seen, and hit.
const MIN_BAD_WIDTH: f32 = 10.0;

/// A column grows to fit what a refresh brings, shrinks only for lack of room, and keeps what the user gave it.
pub fn fit_widths(ui: &Ui, viewer: &mut Viewer, sheet: &Shared<Sheet>) {
    let fitted = Some((sheet.clone(), ui.content_rect().width()));
    if viewer.fitted == fitted {
        return;
    }
    viewer.fitted = fitted;
    let measure =
        |text: &str, font| ui.painter().layout_no_wrap(text.into(), font, colors(ui).text).size().x + 2.0 * PAD;
    // Where there are few columns, a long one may take the room that the others leave.
    let most = MAX_WIDTH.max(ui.content_rect().width() * 0.75 - 110.0 * sheet.columns.len() as f32);
    for column in &sheet.columns {
        let cells = measure(&column.widest, theme::body()) + if column.faults > 0 { 24.0 } else { 10.0 };
        let name = measure(&words::shorten(&column.name, 32), theme::strong()) + 16.0;
        let least = name.max(measure(&kind_label(column), theme::small()) + 20.0);
        let width = viewer.widths.entry(column.name.clone()).or_default();
        if !width.is_dragged {
            width.points = width.points.max(cells).min(most).max(least).ceil();
        }
    }
}

fn kind_label(column: &SheetColumn) -> String {
    format!("{}{}", words::kind(column.kind), if column.is_list { " list" } else { "" })
}

/// The head of one column. It is three strips, each of which can be clicked, and an edge that can be dragged.
struct ColumnHeader<'a> {
    shown: &'a ShownRows,
    column: &'a SheetColumn,
    index: usize,
    rect: Rect,
}

pub fn ui(ui: &mut Ui, editor: &mut Editor, shown: &ShownRows, index: usize, rect: Rect) {
    let header = ColumnHeader { shown, column: &shown.sheet.columns[index], index, rect };
    header.name_ui(ui, editor);
    header.type_ui(ui, editor);
    header.quality_ui(ui, &mut editor.panes.viewer);
    header.edge_ui(ui, &mut editor.panes.viewer);
}

impl ColumnHeader<'_> {
    fn name_ui(&self, ui: &Ui, editor: &mut Editor) {
        let c = colors(ui);
        let name = &self.column.name;
        let button = self.button(ui, "Column", self.strip(4.0, 25.0), Sense::click(), "");
        highlight(ui, &button);
        let title = match &editor.panes.viewer.query.sort {
            Some(sort) if sort.column == *name => {
                format!("{} {name}", if sort.descending { icon::DOWN } else { icon::UP })
            }
            _ => name.clone(),
        };
        let is_topic = editor.panes.viewer.topic.as_ref().is_some_and(|(_, column)| column == name);
        let ink = if is_topic { c.accent } else { c.text };
        theme::paint_text(ui, padded(button.rect), self.align(), &title, theme::strong(), ink);
        theme::menu(&button, 220.0, |ui| menu_ui(ui, editor, self.shown, self.index));
        button.on_hover_text(name);
    }

    fn type_ui(&self, ui: &Ui, editor: &mut Editor) {
        let column = self.column;
        let label = kind_label(column);
        let button = self.button(ui, "Change the type of", self.strip(25.0, 43.0), Sense::click(), &label);
        highlight(ui, &button);
        let text = format!("{} {label}", icon::of(column.kind));
        theme::paint_text(ui, padded(button.rect), self.align(), &text, theme::small(), colors(ui).weak);
        theme::menu(&button, 250.0, |ui| {
            if column.position.is_none() {
                theme::menu_title(ui, "No field reads this column, so its type is fixed.");
            } else if let Some(kind) = types_ui(ui, column.kind)
                && let Some((owner, field)) = editor.make_field_of(&self.shown.sheet.name, &column.name)
            {
                editor.set_type(&owner, &[field], kind);
            }
        });
    }

    /// A bar with the share of valid cells from the left, and that of bad ones from the right.
    fn quality_ui(&self, ui: &Ui, viewer: &mut Viewer) {
        let c = colors(ui);
        let column = self.column;
        let rows = self.shown.sheet.rows;
        let valid = rows - column.missing - column.faults;
        let counts = format!(
            "{} valid, {} missing, {} bad",
            words::number(valid),
            words::number(column.missing),
            words::number(column.faults)
        );
        let zone = padded(self.strip(43.0, HEIGHT));
        let bar = self.button(ui, "Profile", zone, Sense::CLICK, &counts).on_hover_cursor(CursorIcon::PointingHand);
        let track = zone.shrink2(vec2(0.0, if bar.hovered() { 3.5 } else { 5.0 }));
        theme::bar(ui, track, valid as f32 / rows.max(1) as f32, c.good.gamma_multiply(0.8));
        if bar.on_hover_text(&counts).clicked() {
            viewer.topic = Some((Topic::Profile, column.name.clone()));
        }
        if column.faults == 0 {
            return;
        }
        let left = zone.right() - (zone.width() * column.faults as f32 / rows.max(1) as f32).max(MIN_BAD_WIDTH);
        ui.painter().rect_filled(track.with_min_x(left), 2, c.error);
        let bad = self.button(ui, "Only bad values of", zone.with_min_x(left), Sense::CLICK, "");
        let tip = format!("Show only the {}", words::count(column.faults, "bad value"));
        if bad.on_hover_cursor(CursorIcon::PointingHand).on_hover_text(tip).clicked() {
            viewer.query.filter = Some((column.name.clone(), CellFilter::Faults));
        }
    }

    fn edge_ui(&self, ui: &Ui, viewer: &mut Viewer) {
        let c = colors(ui);
        let rect = self.rect;
        let zone = Rect::from_x_y_ranges(rect.right() - 4.0..=rect.right() + 3.0, rect.y_range());
        let id = ui.scope_id().with(("edge", self.index));
        let edge = ui.interact(zone, id, Sense::DRAG).on_hover_cursor(CursorIcon::ResizeColumn);
        let ink = if edge.hovered() || edge.dragged() { c.accent } else { c.line };
        ui.painter().vline(rect.right() - 0.5, rect.y_range().shrink(8.0), Stroke::new(1.0, ink));
        if edge.dragged() {
            let points = (rect.width() + edge.drag_delta().x).max(MIN_DRAGGED_WIDTH);
            viewer.widths.insert(self.column.name.clone(), ColumnWidth { points, is_dragged: true });
        }
    }

    /// A screen reader calls it by `action` and the column's name.
    fn button(&self, ui: &Ui, action: &str, rect: Rect, sense: Sense, value: &str) -> Response {
        let response = ui.interact(rect, ui.scope_id().with((action, self.index)), sense);
        response.widget_info(|| WidgetInfo {
            current_text_value: Some(value.into()),
            ..WidgetInfo::labeled(Role::Button, true, format!("{action} {}", self.column.name))
        });
        response
    }

    fn strip(&self, top: f32, bottom: f32) -> Rect {
        Rect::from_x_y_ranges(self.rect.x_range().shrink(4.0), self.rect.top() + top..=self.rect.top() + bottom)
    }

    fn align(&self) -> Align {
        if self.column.is_numeric() { Align::Max } else { Align::Min }
    }
}

/// The part of a strip in which text lines up with that of the cells.
fn padded(strip: Rect) -> Rect {
    strip.shrink2(vec2(PAD - 4.0, 0.0))
}

fn highlight(ui: &Ui, button: &Response) {
    if button.hovered() || button.has_focus() {
        ui.painter().rect_filled(button.rect, 4, colors(ui).hover);
    }
}

fn menu_ui(ui: &mut Ui, editor: &mut Editor, shown: &ShownRows, index: usize) {
    let column = &shown.sheet.columns[index];
    let viewer = &mut editor.panes.viewer;
    for (symbol, label, descending) in
        [(icon::ASCENDING, "Sort ascending", false), (icon::DESCENDING, "Sort descending", true)]
    {
        let sort = Some(RowOrder { column: column.name.clone(), descending });
        let is_on = viewer.query.sort == sort;
        if menu_item(ui, if is_on { icon::CHECK } else { symbol }, label, "")
            .on_hover_text("Only the preview is sorted.")
            .clicked()
        {
            viewer.query.sort = sort.filter(|_| !is_on);
        }
    }
    for (label, count, only) in [
        ("Only bad values", column.faults, CellFilter::Faults),
        ("Only missing values", column.missing, CellFilter::Missing),
    ] {
        if count > 0 && menu_item(ui, icon::FILTER, label, &words::number(count)).clicked() {
            viewer.query.filter = Some((column.name.clone(), only));
        }
    }
    if menu_item(ui, icon::PROFILE, "Profile", "").clicked() {
        viewer.topic = Some((Topic::Profile, column.name.clone()));
    }
    if shown.lines() > 0 && menu_item(ui, icon::COPY, "Copy the column", "").clicked() {
        let top = GridCell { line: 0, column: index };
        let bottom = GridCell { line: shown.lines() - 1, column: index };
        viewer.cursor = Some(GridCursor { anchor: bottom, head: top });
        viewer.copy(&editor.workers);
    }
    if column.holds_xml() && shown.sheet.name == ROWS && menu_item(ui, icon::TABLE, "Parse its XML", "").clicked() {
        editor.add_operation(process::new_parse(&column.name));
    }
    let Some((owner, field)) = editor.field_of(&shown.sheet.name, &column.name) else { return };
    ui.separator();
    if menu_item(ui, icon::DISCOVER, "Ways to read it", "").clicked() {
        editor.panes.viewer.topic = Some((Topic::Format, column.name.clone()));
    }
    if menu_item(ui, icon::OPTIONS, "Edit the field", "").clicked() {
        editor.panes.show_field(&editor.document.step, owner.clone(), field);
    }
    if menu_item(ui, icon::REMOVE, "Remove the field", "").clicked() {
        if let Some(fields) = owner.fields_mut(&mut editor.document.step) {
            fields.remove(field);
        }
        editor.panes.selection.rows.clear();
    }
}
