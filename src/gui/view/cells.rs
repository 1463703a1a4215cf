//! The preview's grid. It is painted, and only the cells in sight are printed.

use std::ops::Range;

use egui::{
    Align, Align2, Event, EventFilter, Key, Modifiers, Pos2, Rect, Response, Role, ScrollArea, Sense, Stroke,
    StrokeKind, Ui, WidgetInfo, pos2, style::ScrollAnimation, vec2,
};

use super::header::{self, PAD};
use crate::gui::{
    state::{
        editor::Editor,
        panes::{Panes, Side},
        sheet::{CellFilter, SheetCell},
        viewer::{GridCell, GridCursor, ShownRows, Topic, Viewer},
    },
    theme::{self, colors, icon},
    words,
};

const LINE: f32 = 25.0;

/// Where the lines and columns are on the screen in this frame.
struct GridGeometry {
    /// The top left corner of the first cell, which may be far out of sight.
    origin: Pos2,
    /// The left edge of each column, and the right edge of the last, from `origin`.
    edges: Vec<f32>,
    lines: usize,
    /// All of the grid that is in sight.
    screen: Rect,
    /// The part of `screen` that shows cells.
    body: Rect,
}

impl GridGeometry {
    fn rect(&self, GridCell { line, column }: GridCell) -> Rect {
        let corner = self.origin + vec2(self.edges[column], line as f32 * LINE);
        Rect::from_min_size(corner, vec2(self.edges[column + 1] - self.edges[column], LINE))
    }

    fn last_cell(&self) -> GridCell {
        GridCell { line: self.lines.saturating_sub(1), column: self.edges.len() - 2 }
    }

    /// The cell itself or, if it lies beyond the grid, the nearest one.
    fn clamp(&self, cell: GridCell) -> GridCell {
        let last = self.last_cell();
        GridCell { line: cell.line.min(last.line), column: cell.column.min(last.column) }
    }

    /// The cell nearest to a point.
    fn at(&self, point: Pos2) -> GridCell {
        let line = ((point.y - self.origin.y) / LINE) as usize;
        let column = self.edges.partition_point(|&edge| edge <= point.x - self.origin.x).saturating_sub(1);
        self.clamp(GridCell { line, column })
    }

    fn lines_in_sight(&self) -> Range<usize> {
        self.at(self.body.min).line..(self.at(self.body.max).line + 1).min(self.lines)
    }

    fn columns_in_sight(&self) -> Range<usize> {
        self.at(self.body.min).column..self.at(self.body.max).column + 1
    }
}

pub fn ui(ui: &mut Ui, editor: &mut Editor, shown: &ShownRows, take_focus: bool) {
    let sheet = &shown.sheet;
    if sheet.columns.is_empty() {
        return theme::empty(ui, icon::TABLE, "No columns", "Tick nodes in the outline, or click Get Fields.");
    }
    let gutter = 22.0 + 8.0 * words::number(sheet.rows.max(10)).len() as f32;
    header::fit_widths(ui, &mut editor.panes.viewer, sheet);
    let mut edges = vec![0.0];
    let mut width = 0.0;
    for column in &sheet.columns {
        width += editor.panes.viewer.widths[&column.name].points;
        edges.push(width);
    }
    let size = vec2(gutter + width + PAD, header::HEIGHT + shown.lines() as f32 * LINE + PAD);
    ScrollArea::both().id_salt(&sheet.name).auto_shrink(false).show_viewport(ui, |ui, viewport| {
        ui.set_min_size(size);
        // The row numbers and the header stay in place, at the left and the top of the screen.
        let inset = vec2(gutter, header::HEIGHT);
        let screen = viewport.translate(ui.max_rect().min.to_vec2());
        let body = Rect::from_min_max(screen.min + inset, screen.max);
        let grid = GridGeometry { origin: ui.max_rect().min + inset, edges, lines: shown.lines(), screen, body };
        let response = ui.interact(body, ui.scope_id().with("grid"), Sense::click_and_drag());
        response.widget_info(|| WidgetInfo::labeled(Role::Grid, true, "Preview rows"));
        if take_focus {
            response.request_focus();
        }
        if grid.lines > 0 {
            take_pointer(ui, &mut editor.panes, &grid, &response);
            take_keys(ui, editor, &grid, &response);
        }
        reveal(ui, &mut editor.panes.viewer, shown, &grid, inset);

        let mut layer = ui.new_child(egui::UiBuilder::new());
        layer.set_clip_rect(screen.with_min_y(body.top()).intersect(ui.clip_rect()));
        paint_stripes_and_numbers(&layer, shown, &grid, editor.panes.viewer.cursor);
        layer.shrink_clip_rect(body);
        body_ui(&layer, shown, &grid, editor.panes.viewer.cursor, response.has_focus());

        ui.painter().hline(screen.x_range(), body.top() - 0.5, Stroke::new(1.0, colors(ui).line));
        layer.set_clip_rect(screen.with_min_x(body.left()).intersect(ui.clip_rect()));
        for column in grid.columns_in_sight() {
            let rect =
                Rect::from_x_y_ranges(grid.rect(GridCell { line: 0, column }).x_range(), screen.top()..=body.top());
            header::ui(&mut layer, editor, shown, column, rect);
        }
        menu_ui(editor, &response);
    });
}

fn paint_stripes_and_numbers(ui: &Ui, shown: &ShownRows, grid: &GridGeometry, cursor: Option<GridCursor>) {
    let c = colors(ui);
    for line in grid.lines_in_sight() {
        let band = Rect::from_x_y_ranges(grid.screen.x_range(), grid.rect(GridCell { line, column: 0 }).y_range());
        if line % 2 == 1 {
            ui.painter().rect_filled(band, 0, c.stripe);
        }
        let is_selected = cursor.is_some_and(|cursor| cursor.lines().contains(&line));
        let ink = if is_selected { c.accent } else { c.weak };
        let place = pos2(grid.body.left() - PAD, band.center().y);
        ui.painter().text(place, Align2::RIGHT_CENTER, words::number(shown.row(line) + 1), theme::small(), ink);
    }
}

/// The cells in sight, with the selection behind them and a frame on the cursor.
fn body_ui(ui: &Ui, shown: &ShownRows, grid: &GridGeometry, cursor: Option<GridCursor>, has_focus: bool) {
    let c = colors(ui);
    if let Some(cursor) = cursor {
        let selected = grid.rect(cursor.anchor).union(grid.rect(cursor.head));
        ui.painter().rect_filled(selected.intersect(grid.body), 0, c.accent_soft);
    }
    let columns = grid.columns_in_sight();
    for line in grid.lines_in_sight() {
        for column in columns.clone() {
            let cell = GridCell { line, column };
            cell_ui(ui, shown, cell, grid.rect(cell));
        }
    }
    if let Some(cursor) = cursor {
        let stroke = Stroke::new(if has_focus { 1.5 } else { 1.0 }, c.accent);
        ui.painter().rect_stroke(grid.rect(cursor.head), 2, stroke, StrokeKind::Inside);
    }
    if grid.lines == 0 {
        let text = if shown.sheet.rows == 0 { "No rows" } else { "No row passes the filter" };
        let place = pos2(grid.screen.center().x, grid.body.top() + 36.0);
        ui.painter().text(place, Align2::CENTER_CENTER, text, theme::body(), c.weak);
    }
}

fn cell_ui(ui: &Ui, shown: &ShownRows, GridCell { line, column: index }: GridCell, rect: Rect) {
    let c = colors(ui);
    let row = shown.row(line);
    let column = &shown.sheet.columns[index];
    let cell = shown.sheet.cell(row, index);
    let room = rect.shrink2(vec2(PAD, 0.0));
    let align = if column.is_numeric() { Align::Max } else { Align::Min };
    match &cell {
        SheetCell::Null => theme::paint_text(ui, room, align, "null", theme::small(), c.weak),
        SheetCell::Text(text) if text.is_empty() => theme::paint_text(ui, room, align, "empty", theme::small(), c.weak),
        SheetCell::Text(text) if text.trim().is_empty() => {
            theme::paint_text(ui, room, align, &format!("“{text}”"), theme::body(), c.weak)
        }
        SheetCell::Text(text) => theme::paint_text(ui, room, align, text, theme::body(), c.text),
        SheetCell::Fault(_) => {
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
        current_text_value: (!matches!(cell, SheetCell::Null)).then(|| cell.text().into()),
        ..WidgetInfo::labeled(Role::Cell, true, format!("{}, row {}", column.name, line + 1))
    });
    if response.contains_pointer() {
        let fits = |text: &str| {
            let width = ui.painter().layout_no_wrap(words::shorten(text, 500), theme::body(), c.text).size().x;
            width <= room.width() && !text.contains('\n')
        };
        let whole = match &cell {
            SheetCell::Fault(error) => words::explain(error),
            SheetCell::Text(text) if !fits(text) => text.chars().take(1500).collect(),
            _ => return,
        };
        response.on_hover_text(whole);
    }
}

fn take_pointer(ui: &Ui, panes: &mut Panes, grid: &GridGeometry, response: &Response) {
    let Some(point) = response.interact_pointer_pos() else { return };
    let cell = grid.at(point);
    let viewer = &mut panes.viewer;
    let extends = ui.input(|input| input.modifiers.shift);
    let start = ui.input(|input| input.pointer.press_origin());
    let goes_on_dragging = (response.dragged() && !response.drag_started()) || response.drag_stopped();
    match viewer.cursor {
        Some(cursor) if response.secondary_clicked() && cursor.contains(cell) => {}
        Some(cursor) if extends => viewer.cursor = Some(GridCursor { head: cell, ..cursor }),
        Some(cursor) if goes_on_dragging => {
            viewer.cursor = Some(GridCursor { head: cell, ..cursor });
            viewer.reveal_cursor();
        }
        _ if response.drag_started() => {
            viewer.cursor = Some(GridCursor { anchor: grid.at(start.unwrap_or(point)), head: cell })
        }
        _ if response.clicked() || response.secondary_clicked() => viewer.cursor = Some(GridCursor::at(cell)),
        _ => return,
    }
    response.request_focus();
    if response.double_clicked() || (response.clicked() && is_on_fault(viewer)) {
        show_source(panes);
    } else if let Some((Topic::Profile, name)) = &mut viewer.topic
        && let Some(shown) = &viewer.shown
    {
        // An open profile follows the cursor to another column.
        name.clone_from(&shown.sheet.columns[cell.column].name);
    }
}

fn is_on_fault(viewer: &Viewer) -> bool {
    viewer.cell().is_some_and(|(sheet, row, column)| matches!(sheet.cell(row, column), SheetCell::Fault(_)))
}

/// Shows the source of the cell under the cursor, and what is wrong with it.
fn show_source(panes: &mut Panes) {
    if is_on_fault(&panes.viewer) {
        panes.explain_cell();
    }
    panes.side = Side::Source;
}

fn take_keys(ui: &Ui, editor: &mut Editor, grid: &GridGeometry, response: &Response) {
    if !response.has_focus() {
        return;
    }
    let arrows = EventFilter { horizontal_arrows: true, vertical_arrows: true, ..EventFilter::default() };
    ui.memory_mut(|memory| memory.set_focus_lock_filter(response.id, arrows));
    let viewer = &mut editor.panes.viewer;
    for event in ui.input(|input| input.events.clone()) {
        match event {
            Event::Copy => return viewer.copy(&editor.workers),
            Event::Key { key: Key::Enter, pressed: true, .. } => return show_source(&mut editor.panes),
            Event::Key { key: Key::A, pressed: true, modifiers, .. } if modifiers.command => {
                viewer.cursor = Some(GridCursor { anchor: grid.last_cell(), head: GridCell::FIRST });
                return;
            }
            Event::Key { key, pressed: true, modifiers, .. } => {
                let cursor = viewer.cursor.unwrap_or(GridCursor::at(GridCell::FIRST));
                if let Some(head) = moved(grid, cursor.head, key, modifiers) {
                    viewer.cursor =
                        Some(if modifiers.shift { GridCursor { head, ..cursor } } else { GridCursor::at(head) });
                    viewer.reveal_cursor();
                }
            }
            _ => {}
        }
    }
}

/// Where a key takes the cursor, if it is one that moves it.
fn moved(grid: &GridGeometry, from: GridCell, key: Key, modifiers: Modifiers) -> Option<GridCell> {
    let GridCell { line, column } = from;
    let page = (grid.body.height() / LINE) as usize;
    let to = match key {
        Key::ArrowUp => GridCell { line: line.saturating_sub(1), column },
        Key::ArrowDown => GridCell { line: line + 1, column },
        Key::ArrowLeft => GridCell { line, column: column.saturating_sub(1) },
        Key::ArrowRight => GridCell { line, column: column + 1 },
        Key::PageUp => GridCell { line: line.saturating_sub(page), column },
        Key::PageDown => GridCell { line: line + page, column },
        Key::Home if modifiers.command => GridCell::FIRST,
        Key::Home => GridCell { line, column: 0 },
        Key::End if modifiers.command => grid.last_cell(),
        Key::End => GridCell { line, column: grid.last_cell().column },
        _ => return None,
    };
    Some(grid.clamp(to))
}

/// Scrolls to what has been asked for. A column that is still being read is waited for.
fn reveal(ui: &Ui, viewer: &mut Viewer, shown: &ShownRows, grid: &GridGeometry, inset: egui::Vec2) {
    let Some(target) = &viewer.reveal else { return };
    let Some(column) = shown.sheet.column(&target.column) else { return };
    let line = viewer.cursor.map_or(0, |cursor| cursor.head.line);
    let mut rect = grid.rect(GridCell { line, column });
    if !target.to_line {
        // One that is out of sight comes to the left edge, and so brings along those after it.
        let right =
            if rect.right() > grid.body.right() { rect.left() + grid.body.width() - 2.0 * PAD } else { rect.right() };
        rect = Rect::from_x_y_ranges(rect.left()..=right, grid.body.shrink(12.0).y_range());
    }
    // The row numbers and the header cover a part of what the scroll area takes to be in sight.
    ui.scroll_to_rect_animation(Rect::from_min_max(rect.min - inset, rect.max), None, ScrollAnimation::none());
    viewer.reveal = None;
}

fn menu_ui(editor: &mut Editor, response: &Response) {
    let Some((sheet, row, column)) =
        editor.panes.viewer.cell().map(|(sheet, row, column)| (sheet.clone(), row, column))
    else {
        return;
    };
    egui::Popup::context_menu(response).style(theme::menu_style).show(|ui| {
        ui.set_width(230.0);
        if theme::menu_item(ui, icon::COPY, "Copy", "").clicked() {
            editor.panes.viewer.copy(&editor.workers);
        }
        if theme::menu_item(ui, icon::CODE, "Show in source", "Enter").clicked() {
            show_source(&mut editor.panes);
        }
        if theme::menu_item(ui, icon::FILTER, "Only rows like this", "").clicked() {
            let only = match sheet.cell(row, column) {
                SheetCell::Fault(_) => CellFilter::Faults,
                SheetCell::Text(text) if !text.is_empty() => CellFilter::Value(text.into()),
                _ => CellFilter::Missing,
            };
            editor.panes.viewer.query.filter = Some((sheet.columns[column].name.clone(), only));
        }
    });
}
