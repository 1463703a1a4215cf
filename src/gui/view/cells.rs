//! The preview's grid. It is painted, and only the cells in sight are printed.

use egui::{
    Align, Align2, Event, EventFilter, Key, Pos2, Rect, Response, Role, ScrollArea, Sense, Stroke, StrokeKind, Ui,
    WidgetInfo, pos2, style::ScrollAnimation, vec2,
};

use super::header::{self, PAD};
use crate::gui::{
    state::{
        editor::{Editor, Side},
        sheet::{Cell, Only},
        viewer::{At, Cursor, Shown, Topic},
    },
    theme::{self, colors, icon},
    words,
};

const LINE: f32 = 25.0;

/// Where the lines and columns are on the screen in this frame.
struct Geometry {
    /// The top left corner of the first cell, which may be far out of sight.
    origin: Pos2,
    /// The left edge of each column, and the right edge of the last, from `origin`.
    edges: Vec<f32>,
    lines: usize,
    /// The part of the screen that shows cells.
    body: Rect,
}

impl Geometry {
    fn rect(&self, (line, column): At) -> Rect {
        let corner = self.origin + vec2(self.edges[column], line as f32 * LINE);
        Rect::from_min_size(corner, vec2(self.edges[column + 1] - self.edges[column], LINE))
    }

    /// The cell nearest to a point.
    fn at(&self, point: Pos2) -> At {
        let column = self.edges.partition_point(|&edge| edge <= point.x - self.origin.x).saturating_sub(1);
        (
            (((point.y - self.origin.y) / LINE) as usize).min(self.lines.saturating_sub(1)),
            column.min(self.edges.len() - 2),
        )
    }
}

pub fn ui(ui: &mut Ui, editor: &mut Editor, shown: &Shown, take_focus: bool) {
    let (c, sheet) = (colors(ui), &shown.sheet);
    if sheet.columns.is_empty() {
        return theme::empty(ui, icon::TABLE, "No columns", "Tick nodes in the outline, or click Get Fields.");
    }
    let gutter = 22.0 + 8.0 * words::number(sheet.rows.max(10)).len() as f32;
    header::fit_widths(ui, &mut editor.viewer, sheet);
    let mut edges = vec![0.0];
    for column in &sheet.columns {
        edges.push(edges[edges.len() - 1] + editor.viewer.widths[&column.name].0);
    }
    let size = vec2(gutter + edges[edges.len() - 1] + PAD, header::HEIGHT + shown.lines() as f32 * LINE + PAD);
    ScrollArea::both().id_salt(&sheet.name).auto_shrink(false).show_viewport(ui, |ui, viewport| {
        ui.set_min_size(size);
        let (inset, screen) = (vec2(gutter, header::HEIGHT), viewport.translate(ui.max_rect().min.to_vec2()));
        let body = Rect::from_min_max(screen.min + inset, screen.max);
        let grid = Geometry { origin: ui.max_rect().min + inset, edges, lines: shown.lines(), body };
        let response = ui.interact(body, ui.scope_id().with("grid"), Sense::click_and_drag());
        response.widget_info(|| WidgetInfo::labeled(Role::Grid, true, "Preview rows"));
        if take_focus {
            response.request_focus();
        }
        if grid.lines > 0 {
            take_pointer(ui, editor, &grid, &response);
            take_keys(ui, editor, &grid, &response);
        }
        reveal(ui, editor, shown, &grid, inset);

        let (first, last) = (grid.at(body.min), grid.at(body.max));
        let (lines, columns) = (first.0..(last.0 + 1).min(grid.lines), first.1..last.1 + 1);
        let mut layer = ui.new_child(egui::UiBuilder::new());
        layer.set_clip_rect(screen.with_min_y(body.top()).intersect(ui.clip_rect()));
        for line in lines.clone() {
            let band = Rect::from_x_y_ranges(screen.x_range(), grid.rect((line, 0)).y_range());
            if line % 2 == 1 {
                layer.painter().rect_filled(band, 0, c.stripe);
            }
            let is_on = editor.viewer.cursor.is_some_and(|cursor| cursor.lines().contains(&line));
            let (number, place) = (words::number(shown.row(line) + 1), pos2(body.left() - PAD, band.center().y));
            layer.painter().text(
                place,
                Align2::RIGHT_CENTER,
                number,
                theme::small(),
                if is_on { c.accent } else { c.weak },
            );
        }
        layer.shrink_clip_rect(body);
        let block = editor
            .viewer
            .cursor
            .map(|cursor| (grid.rect(cursor.anchor).union(grid.rect(cursor.head)), grid.rect(cursor.head)));
        if let Some((block, _)) = &block {
            layer.painter().rect_filled(block.intersect(body), 0, c.accent_soft);
        }
        for at in lines.flat_map(|line| columns.clone().map(move |column| (line, column))) {
            cell_ui(&layer, shown, at, grid.rect(at));
        }
        if let Some((_, head)) = block {
            let stroke = Stroke::new(if response.has_focus() { 1.5 } else { 1.0 }, c.accent);
            layer.painter().rect_stroke(head, 2, stroke, StrokeKind::Inside);
        }
        if grid.lines == 0 {
            let text = if sheet.rows == 0 { "No rows" } else { "No row passes the filter" };
            layer.painter().text(
                pos2(screen.center().x, body.top() + 36.0),
                Align2::CENTER_CENTER,
                text,
                theme::body(),
                c.weak,
            );
        }

        ui.painter().hline(screen.x_range(), body.top() - 0.5, Stroke::new(1.0, c.line));
        layer.set_clip_rect(screen.with_min_x(body.left()).intersect(ui.clip_rect()));
        for column in columns {
            let rect = Rect::from_x_y_ranges(grid.rect((0, column)).x_range(), screen.top()..=body.top());
            header::ui(&mut layer, editor, shown, column, rect);
        }
        menu_ui(editor, &response);
    });
}

fn cell_ui(ui: &Ui, shown: &Shown, (line, index): At, rect: Rect) {
    let (c, row, column) = (colors(ui), shown.row(line), &shown.sheet.columns[index]);
    let (cell, room) = (shown.sheet.cell(row, index), rect.shrink2(vec2(PAD, 0.0)));
    let align = if column.is_numeric() { Align::Max } else { Align::Min };
    match &cell {
        Cell::Null => theme::paint_text(ui, room, align, "null", theme::small(), c.weak),
        Cell::Text(text) if text.is_empty() => theme::paint_text(ui, room, align, "empty", theme::small(), c.weak),
        Cell::Text(text) if text.trim().is_empty() => {
            theme::paint_text(ui, room, align, &format!("“{text}”"), theme::body(), c.weak)
        }
        Cell::Text(text) => theme::paint_text(ui, room, align, text, theme::body(), c.text),
        Cell::Fault(_) => {
            ui.painter().rect_filled(rect.shrink(1.0), 3, c.error_soft);
            theme::paint_text(
                ui,
                room,
                align,
                &format!("{} {}", icon::ERROR, words::shorten(cell.text(), 200)),
                theme::body(),
                c.error,
            )
        }
    };
    let response = ui.interact(rect, ui.scope_id().with((line, index)), Sense::hover());
    response.widget_info(|| WidgetInfo {
        current_text_value: (!matches!(cell, Cell::Null)).then(|| cell.text().into()),
        ..WidgetInfo::labeled(Role::Cell, true, format!("{}, row {}", column.name, line + 1))
    });
    if response.contains_pointer() {
        let fits = |text: &str| {
            let width = ui.painter().layout_no_wrap(words::shorten(text, 500), theme::body(), c.text).size().x;
            width <= room.width() && !text.contains('\n')
        };
        let whole = match &cell {
            Cell::Fault(error) => words::explain(error),
            Cell::Text(text) if !fits(text) => text.chars().take(1500).collect(),
            _ => return,
        };
        response.on_hover_text(whole);
    }
}

fn take_pointer(ui: &Ui, editor: &mut Editor, grid: &Geometry, response: &Response) {
    let Some(point) = response.interact_pointer_pos() else { return };
    let (cell, viewer) = (grid.at(point), &mut editor.viewer);
    let (extends, start) = ui.input(|input| (input.modifiers.shift, input.pointer.press_origin()));
    let inside = |cursor: Cursor| cursor.lines().contains(&cell.0) && cursor.columns().contains(&cell.1);
    match viewer.cursor {
        Some(cursor) if response.secondary_clicked() && inside(cursor) => {}
        Some(cursor) if extends => viewer.cursor = Some(Cursor { head: cell, ..cursor }),
        Some(cursor) if response.dragged() && !response.drag_started() || response.drag_stopped() => {
            viewer.cursor = Some(Cursor { head: cell, ..cursor });
            viewer.reveal_cursor();
        }
        _ if response.drag_started() => {
            viewer.cursor = Some(Cursor { anchor: grid.at(start.unwrap_or(point)), head: cell })
        }
        _ if response.clicked() || response.secondary_clicked() => viewer.cursor = Some(Cursor::at(cell)),
        _ => return,
    }
    response.request_focus();
    if response.double_clicked() || response.clicked() && is_on_fault(editor) {
        open(editor);
    } else if let (Some((Topic::Profile, name)), Some(shown)) = (&mut editor.viewer.topic, &editor.viewer.shown) {
        name.clone_from(&shown.sheet.columns[cell.1].name);
    }
}

fn is_on_fault(editor: &Editor) -> bool {
    editor.viewer.cell().is_some_and(|(sheet, row, column)| matches!(sheet.cell(row, column), Cell::Fault(_)))
}

/// Shows the source of the cell under the cursor, and what is wrong with it.
fn open(editor: &mut Editor) {
    if is_on_fault(editor) {
        editor.explain_cell();
    }
    editor.side = Side::Source;
}

fn take_keys(ui: &Ui, editor: &mut Editor, grid: &Geometry, response: &Response) {
    if !response.has_focus() {
        return;
    }
    let arrows = EventFilter { horizontal_arrows: true, vertical_arrows: true, ..EventFilter::default() };
    ui.memory_mut(|memory| memory.set_focus_lock_filter(response.id, arrows));
    let (end, page) = ((grid.lines - 1, grid.edges.len() - 2), (grid.body.height() / LINE) as usize);
    for event in ui.input(|input| input.events.clone()) {
        let cursor = editor.viewer.cursor.unwrap_or(Cursor::at((0, 0)));
        let (line, column) = cursor.head;
        let (key, modifiers) = match event {
            Event::Copy => return editor.viewer.copy(&editor.workers),
            Event::Key { key, pressed: true, modifiers, .. } => (key, modifiers),
            _ => continue,
        };
        let head = match key {
            Key::A if modifiers.command => return editor.viewer.cursor = Some(Cursor { anchor: end, head: (0, 0) }),
            Key::Enter => return open(editor),
            Key::ArrowUp => (line.saturating_sub(1), column),
            Key::ArrowDown => (line + 1, column),
            Key::ArrowLeft => (line, column.saturating_sub(1)),
            Key::ArrowRight => (line, column + 1),
            Key::PageUp => (line.saturating_sub(page), column),
            Key::PageDown => (line + page, column),
            Key::Home => (if modifiers.command { 0 } else { line }, 0),
            Key::End => (if modifiers.command { end.0 } else { line }, end.1),
            _ => continue,
        };
        let head = (head.0.min(end.0), head.1.min(end.1));
        editor.viewer.cursor = Some(if modifiers.shift { Cursor { head, ..cursor } } else { Cursor::at(head) });
        editor.viewer.reveal_cursor();
    }
}

/// Scrolls to what has been asked for. A column that is still being read is waited for.
fn reveal(ui: &Ui, editor: &mut Editor, shown: &Shown, grid: &Geometry, inset: egui::Vec2) {
    let Some((name, to_line)) = &editor.viewer.reveal else { return };
    let Some(column) = shown.sheet.column(name) else { return };
    let mut rect = grid.rect((editor.viewer.cursor.map_or(0, |cursor| cursor.head.0), column));
    if !to_line {
        // One that is out of sight comes to the left edge, and so brings along those after it.
        let right =
            if rect.right() > grid.body.right() { rect.left() + grid.body.width() - 2.0 * PAD } else { rect.right() };
        rect = Rect::from_x_y_ranges(rect.left()..=right, grid.body.shrink(12.0).y_range());
    }
    // The row numbers and the header cover a part of what the scroll area takes to be in sight.
    ui.scroll_to_rect_animation(Rect::from_min_max(rect.min - inset, rect.max), None, ScrollAnimation::none());
    editor.viewer.reveal = None;
}

fn menu_ui(editor: &mut Editor, response: &Response) {
    let Some((sheet, row, column)) = editor.viewer.cell().map(|(sheet, row, column)| (sheet.clone(), row, column))
    else {
        return;
    };
    egui::Popup::context_menu(response).style(theme::menu_style).show(|ui| {
        ui.set_width(230.0);
        if theme::menu_item(ui, icon::COPY, "Copy", "").clicked() {
            editor.viewer.copy(&editor.workers);
        }
        if theme::menu_item(ui, icon::CODE, "Show in source", "Enter").clicked() {
            open(editor);
        }
        if theme::menu_item(ui, icon::FILTER, "Only rows like this", "").clicked() {
            let only = match sheet.cell(row, column) {
                Cell::Fault(_) => Only::Faults,
                Cell::Text(text) if !text.is_empty() => Only::Value(text.into()),
                _ => Only::Missing,
            };
            editor.viewer.lens.only = Some((sheet.columns[column].name.clone(), only));
        }
    });
}
