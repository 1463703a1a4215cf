//! The head of a column in the preview: its name, its type and its quality bar.

use egui::{Align, CursorIcon, Rect, Response, Role, Sense, Stroke, Ui, WidgetInfo, vec2};

use super::field_grid::types_ui;
use crate::{
    gui::{
        state::{
            editor::Editor,
            process,
            sheet::{Column, Only, Sheet},
            task::Shared,
            viewer::{Cursor, Shown, Topic, Viewer},
        },
        theme::{self, colors, icon, menu_item},
        words,
    },
    port::ROWS,
};

pub const HEIGHT: f32 = 56.0;
pub const PAD: f32 = 10.0;
const MOST_WIDTH: f32 = 360.0;
/// The least width at which the bad part of a quality bar is still seen, and hit.
const LEAST_PART: f32 = 10.0;

/// A column grows to fit what a refresh brings, shrinks only for lack of room, and keeps what the user gave it.
pub fn fit_widths(ui: &Ui, viewer: &mut Viewer, sheet: &Shared<Sheet>) {
    let fitted = Some((sheet.clone(), ui.content_rect().width()));
    if std::mem::replace(&mut viewer.fitted, fitted.clone()) == fitted {
        return;
    }
    let measure =
        |text: &str, font| ui.painter().layout_no_wrap(text.into(), font, colors(ui).text).size().x + 2.0 * PAD;
    // Where there are few columns, a long one may take the room that the others leave.
    let most = MOST_WIDTH.max(ui.content_rect().width() * 0.75 - 110.0 * sheet.columns.len() as f32);
    for column in &sheet.columns {
        let cells = measure(&column.widest, theme::body()) + if column.faults > 0 { 24.0 } else { 10.0 };
        let name = measure(&words::shorten(&column.name, 32), theme::strong()) + 16.0;
        let least = name.max(measure(&kind_label(column), theme::small()) + 20.0);
        let (width, dragged) = viewer.widths.entry(column.name.clone()).or_default();
        if !*dragged {
            *width = width.max(cells).min(most).max(least).ceil();
        }
    }
}

fn kind_label(column: &Column) -> String {
    format!("{}{}", words::kind(column.kind), if column.is_list { " list" } else { "" })
}

pub fn ui(ui: &mut Ui, editor: &mut Editor, shown: &Shown, index: usize, rect: Rect) {
    let (c, column) = (colors(ui), &shown.sheet.columns[index]);
    let part = |name: &str, rect: Rect, sense: Sense, value: &str| -> Response {
        let response = ui.interact(rect, ui.scope_id().with((name, index)), sense);
        response.widget_info(|| WidgetInfo {
            current_text_value: Some(value.into()),
            ..WidgetInfo::labeled(Role::Button, true, format!("{name} {}", column.name))
        });
        response
    };
    let lit = |response: &Response| {
        if response.hovered() || response.has_focus() {
            ui.painter().rect_filled(response.rect, 4, c.hover);
        }
    };
    let strip = |top: f32, bottom: f32| {
        Rect::from_x_y_ranges(rect.x_range().shrink(4.0), rect.top() + top..=rect.top() + bottom)
    };
    let inner = |rect: Rect| rect.shrink2(vec2(PAD - 4.0, 0.0));
    let align = if column.is_numeric() { Align::Max } else { Align::Min };

    let name = part("Column", strip(4.0, 25.0), Sense::click(), "");
    lit(&name);
    let title = match &editor.viewer.lens.sort {
        Some((sorted, descending)) if *sorted == column.name => {
            format!("{} {}", if *descending { icon::DOWN } else { icon::UP }, column.name)
        }
        _ => column.name.clone(),
    };
    let is_topic = editor.viewer.topic.as_ref().is_some_and(|(_, name)| *name == column.name);
    theme::paint_text(ui, inner(name.rect), align, &title, theme::strong(), if is_topic { c.accent } else { c.text });
    theme::menu(&name, 220.0, |ui| menu_ui(ui, editor, shown, index));
    name.on_hover_text(&column.name);

    let label = kind_label(column);
    let kind = part("Change the type of", strip(25.0, 43.0), Sense::click(), &label);
    lit(&kind);
    theme::paint_text(
        ui,
        inner(kind.rect),
        align,
        &format!("{} {label}", icon::of(column.kind)),
        theme::small(),
        c.weak,
    );
    theme::menu(&kind, 250.0, |ui| {
        if column.position.is_none() {
            theme::menu_title(ui, "No field reads this column, so its type is fixed.");
        } else if let Some(kind) = types_ui(ui, column.kind)
            && let Some((owner, field)) = editor.make_field_of(&shown.sheet.name, &column.name)
        {
            editor.set_type(&owner, &[field], kind);
        }
    });

    let (rows, zone) = (shown.sheet.rows.max(1), inner(strip(43.0, HEIGHT)));
    let counts = quality(column, shown.sheet.rows);
    let bar = part("Profile", zone, Sense::CLICK, &counts).on_hover_cursor(CursorIcon::PointingHand);
    let track = zone.shrink2(vec2(0.0, if bar.hovered() { 3.5 } else { 5.0 }));
    theme::bar(
        ui,
        track,
        (shown.sheet.rows - column.missing - column.faults) as f32 / rows as f32,
        c.good.gamma_multiply(0.8),
    );
    if bar.on_hover_text(&counts).clicked() {
        editor.viewer.topic = Some((Topic::Profile, column.name.clone()));
    }
    if column.faults > 0 {
        let left = zone.right() - (zone.width() * column.faults as f32 / rows as f32).max(LEAST_PART);
        ui.painter().rect_filled(track.with_min_x(left), 2, c.error);
        let bad = part("Only bad values of", zone.with_min_x(left), Sense::CLICK, "")
            .on_hover_cursor(CursorIcon::PointingHand);
        if bad.on_hover_text(format!("Show only the {}", words::count(column.faults, "bad value"))).clicked() {
            editor.viewer.lens.only = Some((column.name.clone(), Only::Faults));
        }
    }

    let edge = Rect::from_x_y_ranges(rect.right() - 4.0..=rect.right() + 3.0, rect.y_range());
    let edge =
        ui.interact(edge, ui.scope_id().with(("edge", index)), Sense::DRAG).on_hover_cursor(CursorIcon::ResizeColumn);
    let ink = if edge.hovered() || edge.dragged() { c.accent } else { c.line };
    ui.painter().vline(rect.right() - 0.5, rect.y_range().shrink(8.0), Stroke::new(1.0, ink));
    if edge.dragged() {
        editor.viewer.widths.insert(column.name.clone(), ((rect.width() + edge.drag_delta().x).max(48.0), true));
    }
}

fn quality(column: &Column, rows: usize) -> String {
    let [good, missing, bad] =
        [rows - column.missing - column.faults, column.missing, column.faults].map(words::number);
    format!("{good} valid, {missing} missing, {bad} bad")
}

fn menu_ui(ui: &mut Ui, editor: &mut Editor, shown: &Shown, index: usize) {
    let (column, viewer) = (&shown.sheet.columns[index], &mut editor.viewer);
    for (symbol, label, descending) in
        [(icon::ASCENDING, "Sort ascending", false), (icon::DESCENDING, "Sort descending", true)]
    {
        let sort = Some((column.name.clone(), descending));
        let is_on = viewer.lens.sort == sort;
        if menu_item(ui, if is_on { icon::CHECK } else { symbol }, label, "")
            .on_hover_text("Only the preview is sorted.")
            .clicked()
        {
            viewer.lens.sort = sort.filter(|_| !is_on);
        }
    }
    for (label, count, only) in
        [("Only bad values", column.faults, Only::Faults), ("Only missing values", column.missing, Only::Missing)]
    {
        if count > 0 && menu_item(ui, icon::FILTER, label, &words::number(count)).clicked() {
            viewer.lens.only = Some((column.name.clone(), only));
        }
    }
    if menu_item(ui, icon::PROFILE, "Profile", "").clicked() {
        viewer.topic = Some((Topic::Profile, column.name.clone()));
    }
    if shown.lines() > 0 && menu_item(ui, icon::COPY, "Copy the column", "").clicked() {
        viewer.cursor = Some(Cursor { anchor: (shown.lines() - 1, index), head: (0, index) });
        viewer.copy(&editor.workers);
    }
    if column.holds_xml() && shown.sheet.name == ROWS && menu_item(ui, icon::TABLE, "Parse its XML", "").clicked() {
        let [_, _, parse, _] = process::kinds(&column.name);
        editor.add_operation(parse);
    }
    let Some((owner, field)) = editor.field_of(&shown.sheet.name, &column.name) else { return };
    ui.separator();
    if menu_item(ui, icon::DISCOVER, "Ways to read it", "").clicked() {
        editor.viewer.topic = Some((Topic::Format, column.name.clone()));
    }
    if menu_item(ui, icon::OPTIONS, "Edit the field", "").clicked() {
        editor.show_field(owner.clone(), field);
    }
    if menu_item(ui, icon::REMOVE, "Remove the field", "").clicked() {
        if let Some(fields) = owner.fields_mut(&mut editor.document.step) {
            fields.remove(field);
        }
        editor.selection.rows.clear();
    }
}
