//! The table in which files, fields and other lists of settings are edited.

use egui::{Align, Label, Layout, RichText, ScrollArea, Ui};
use egui_extras::TableBuilder;

use super::{button::with_tip, style::ROW};

/// A column of a [`Grid`].
#[derive(Clone, Copy)]
pub struct GridColumn {
    pub title: &'static str,
    tip: &'static str,
    width: f32,
    grows: bool,
}

impl GridColumn {
    pub const fn fixed(title: &'static str, width: f32, tip: &'static str) -> GridColumn {
        GridColumn { title, tip, width, grows: false }
    }

    /// A column that takes its share of any room that is left.
    pub const fn wide(title: &'static str, width: f32, tip: &'static str) -> GridColumn {
        GridColumn { title, tip, width, grows: true }
    }
}

/// Only the rows in sight are drawn.
pub struct Grid<'a> {
    name: &'a str,
    columns: &'a [GridColumn],
    rows: usize,
    scrolls: bool,
    reveal: Option<usize>,
    selected: &'a dyn Fn(usize) -> bool,
}

impl<'a> Grid<'a> {
    pub fn new(name: &'a str, columns: &'a [GridColumn], rows: usize) -> Self {
        Grid { name, columns, rows, scrolls: false, reveal: None, selected: &|_| false }
    }

    /// Fills the pane and scrolls under its header, to the row `reveal` if there is one.
    pub fn scrolling(self, reveal: Option<usize>) -> Self {
        Grid { scrolls: true, reveal, ..self }
    }

    pub fn selected(self, selected: &'a dyn Fn(usize) -> bool) -> Self {
        Grid { selected, ..self }
    }

    /// Calls `cell` with each row and column.
    pub fn show(self, ui: &mut Ui, mut cell: impl FnMut(&mut Ui, usize, usize)) {
        let margin = ui.visuals().table.cell_margin.sum().x;
        let needed: f32 = self.columns.iter().map(|column| column.width + margin).sum();
        let growing: f32 = self.columns.iter().filter(|column| column.grows).map(|column| column.width).sum();
        let stretch = 1.0 + (ui.available_width() - needed - 1.0).max(0.0) / growing;
        ScrollArea::horizontal().id_salt(self.name).auto_shrink([false, !self.scrolls]).show(ui, |ui| {
            let mut table = TableBuilder::new(ui)
                .id_salt((self.name, self.columns.len()))
                .cell_layout(Layout::left_to_right(Align::Center))
                .vscroll(self.scrolls)
                .min_scrolled_height(0.0)
                .auto_shrink([true, !self.scrolls]);
            for column in self.columns {
                let width = if column.grows { column.width * stretch } else { column.width };
                table = table.column(egui_extras::Column::exact(width.floor()).clip(true));
            }
            if let Some(row) = self.reveal {
                table = table.scroll_to_row(row, None);
            }
            let table = table.header(22.0, |mut header| {
                for column in self.columns {
                    header.col(|ui| {
                        ui.add_space(8.0);
                        with_tip(ui.add(Label::new(RichText::new(column.title).small().weak())), column.tip);
                    });
                }
            });
            table.body(|body| {
                body.rows(ROW, self.rows, |mut row| {
                    let index = row.index();
                    row.set_selected((self.selected)(index));
                    for column in 0..self.columns.len() {
                        row.col(|ui| {
                            ui.spacing_mut().item_spacing.x = 2.0;
                            cell(ui, index, column);
                        });
                    }
                });
            });
        });
    }
}
