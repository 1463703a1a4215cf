//! The map of the tables: a card for each, and a line from each child to its parent.
//!
//! Children stand to the right of their parent. Those without children of their own share rows, so that thirty fit:
//!
//! ```text
//! [order] ─┬─ [line] ─── [tax]
//!          ├───────────────┬──────────┐
//!          └─ [note]     [tag]      [fee]
//! ```

use std::ops::Range;

use egui::{
    Align, Pos2, Rect, Response, Role, ScrollArea, Sense, Stroke, StrokeKind, Ui, Vec2, WidgetInfo, pos2, vec2,
};

use super::modal::{DONE, buttons, modal};
use crate::{
    batch::{PARENT_KEY, ROW_KEY},
    gui::{
        state::{editor::Editor, fields::FieldOwner, panes::Tab, tables::ListedTable},
        theme::{self, colors},
        words,
    },
};

const CARD: Vec2 = vec2(166.0, 40.0);
/// The room for lines, to the left of a card and above it.
const GAP: Vec2 = vec2(20.0, 16.0);
/// What the dialog's frame, heading and button take of the window.
const AROUND: Vec2 = vec2(100.0, 200.0);
const SCROLL_BAR: f32 = 14.0;
const MIN_WIDTH: f32 = 420.0;

/// Where a table's card stands in the grid of cards.
#[derive(Clone, Copy, Default)]
struct Place {
    column: usize,
    row: usize,
    /// The index of its parent among the tables.
    parent: Option<usize>,
}

/// Tells whether the map was dismissed, which a click on a table does too.
pub fn ui(ui: &Ui, editor: &mut Editor) -> bool {
    let tables = editor.tables();
    let room = ui.content_rect().size() - AROUND;
    let places = arrange(&tables, ((room.x - SCROLL_BAR + GAP.x) / (CARD.x + GAP.x)) as usize);
    let size = places.iter().fold(Vec2::ZERO, |size, place| size.max(place.rect(Pos2::ZERO).max.to_vec2()));
    modal(ui, &words::count(tables.len(), "table"), (size.x + SCROLL_BAR).min(room.x).max(MIN_WIDTH), |ui| {
        let links =
            format!(" A line joins a table to its parent: its column {PARENT_KEY} holds the parent's {ROW_KEY}.");
        let has_links = places.iter().any(|place| place.parent.is_some());
        ui.weak(format!("Click a table to show it.{}", if has_links { &links } else { "" }));
        let area = ScrollArea::both().max_height(room.y).min_scrolled_height(room.y).auto_shrink([false, true]);
        let picked = area.show(ui, |ui| cards_ui(ui, &tables, &places, size, &editor.panes.selection.owner)).inner;
        let is_picked = picked.is_some();
        if let Some(owner) = picked {
            editor.panes.tab = Tab::Fields;
            editor.panes.show_table(&editor.document.step, owner);
        }
        buttons(ui, DONE, |_| {}) || is_picked
    })
}

/// Gives each table a place, with at most so many `columns` of cards where its depth allows that.
fn arrange(tables: &[ListedTable], columns: usize) -> Vec<Place> {
    let mut map = Arrangement { tables, columns, places: vec![Place::default(); tables.len()] };
    map.place_siblings(0..tables.len(), None, 0);
    map.places
}

struct Arrangement<'a> {
    tables: &'a [ListedTable],
    columns: usize,
    places: Vec<Place>,
}

impl Arrangement<'_> {
    /// Places the children of one parent and their descendants, from `row` on. Gives the next free row.
    fn place_siblings(&mut self, all: Range<usize>, parent: Option<usize>, mut row: usize) -> usize {
        let tables = self.tables;
        let depth = parent.map_or(0, |parent| tables[parent].depth + 1);
        let descendants = |index: usize| {
            let count = tables[index + 1..].iter().take_while(|table| table.depth > depth).count();
            index + 1..index + 1 + count
        };
        let siblings = all.filter(|&index| tables[index].depth == depth);
        // The main table is first, and has its row to itself even if it has no children.
        let (with_own_row, others): (Vec<usize>, Vec<usize>) =
            siblings.partition(|&index| index == 0 || !descendants(index).is_empty());
        for index in with_own_row {
            self.places[index] = Place { column: depth, row, parent };
            row = self.place_siblings(descendants(index), Some(index), row).max(row + 1);
        }
        for line in others.chunks(self.columns.saturating_sub(depth).max(1)) {
            for (column, &index) in (depth..).zip(line) {
                self.places[index] = Place { column, row, parent };
            }
            row += 1;
        }
        row
    }
}

impl Place {
    fn rect(self, origin: Pos2) -> Rect {
        let offset = vec2(self.column as f32, self.row as f32) * (CARD + GAP);
        Rect::from_min_size(origin + offset + vec2(0.0, GAP.y), CARD)
    }

    /// The corners of the line from its parent's card. It passes above any siblings that stand in the way.
    fn link(self, parent: Place, origin: Pos2) -> Vec<Pos2> {
        let card = self.rect(origin);
        let start = parent.rect(origin).right_center();
        let trunk = start.x + GAP.x / 2.0;
        let above = card.top() - GAP.y / 2.0;
        let end = if self.column == parent.column + 1 {
            vec![pos2(trunk, card.center().y), card.left_center()]
        } else {
            vec![pos2(trunk, above), pos2(card.center().x, above), card.center_top()]
        };
        [vec![start, pos2(trunk, start.y)], end].concat()
    }
}

/// Gives the table that is clicked.
fn cards_ui(
    ui: &mut Ui,
    tables: &[ListedTable],
    places: &[Place],
    size: Vec2,
    shown: &FieldOwner,
) -> Option<FieldOwner> {
    let origin = ui.allocate_space(size).1.min;
    let mut picked = None;
    let mut lit_link = None;
    for (table, place) in tables.iter().zip(places) {
        let parent = place.parent.map(|parent| &*tables[parent].name);
        let card = card_ui(ui, place.rect(origin), table, parent, table.owner == *shown);
        if let Some(link) = place.parent.map(|parent| place.link(places[parent], origin)) {
            lit_link = card.hovered().then(|| link.clone()).or(lit_link);
            paint_link(ui, &link, Stroke::new(1.0, colors(ui).weak));
        }
        if card.clicked() {
            picked = Some(table.owner.clone());
        }
    }
    // Siblings share most of their way, so this one is painted over the others.
    if let Some(link) = lit_link {
        paint_link(ui, &link, Stroke::new(2.0, colors(ui).accent));
    }
    picked
}

/// Piece by piece, since only a straight line is moved onto whole pixels.
fn paint_link(ui: &Ui, corners: &[Pos2], stroke: Stroke) {
    for ends in corners.windows(2) {
        ui.painter().line_segment([ends[0], ends[1]], stroke);
    }
}

fn card_ui(ui: &Ui, rect: Rect, table: &ListedTable, parent: Option<&str>, is_shown: bool) -> Response {
    let c = colors(ui);
    let name = words::visible(&table.name);
    let size = match table.describe_rows() {
        rows if table.is_off => rows,
        rows if rows.is_empty() => words::count(table.columns, "column"),
        rows => format!("{rows} · {}", words::count(table.columns, "column")),
    };
    let role = match parent {
        Some(parent) => format!("child of {parent}"),
        None if table.owner == FieldOwner::default() => "main table".into(),
        None => "stands by itself".into(),
    };
    let about = format!("{size} · {role}");
    let response = ui.interact(rect, ui.scope_id().with(&table.owner), Sense::click());
    response.widget_info(|| WidgetInfo {
        current_text_value: Some(about.clone()),
        ..WidgetInfo::labeled(Role::Button, true, format!("Show table {name}"))
    });
    let (fill, edge, ink) = match () {
        _ if is_shown => (c.accent_soft, c.accent, c.accent),
        _ if response.hovered() => (c.hover, c.edge, c.text),
        _ if table.is_off => (c.surface, c.line, c.weak),
        _ => (c.stripe, c.edge, c.text),
    };
    ui.painter().rect(rect, theme::CORNER, fill, Stroke::new(1.0, edge), StrokeKind::Inside);
    let (top, bottom) = rect.shrink2(vec2(8.0, 4.0)).split_top_bottom_at_fraction(0.5);
    theme::paint_text(ui, top, Align::Min, name, theme::strong(), ink);
    theme::paint_text(ui, bottom, Align::Min, &size, theme::small(), c.weak);
    theme::focus_ring(ui, &response, rect);
    response.on_hover_text(format!("{name}\n{about}"))
}
