//! Drop-down lists and menus.

use egui::{
    Align, Align2, Color32, Popup, Response, RichText, Role, ScrollArea, Sense, Stroke, StrokeKind, Style, Ui,
    WidgetInfo, vec2,
};

use super::{
    button::{focus_ring, with_tip},
    icon,
    style::{CORNER, ROW, body, colors, icons, small},
    text::paint_text,
};
use crate::{Error, gui::words};

/// A box that shows a value and opens a menu.
#[must_use]
pub struct Dropdown<'a> {
    name: &'a str,
    shown: &'a str,
    icon: &'a str,
    tip: &'a str,
    /// A grid's cell has no width of its own.
    width: Option<f32>,
    problem: Option<&'a Error>,
}

impl<'a> Dropdown<'a> {
    pub fn new(name: &'a str, shown: &'a str, width: f32) -> Self {
        Dropdown { width: Some(width), ..Dropdown::cell(name, shown) }
    }

    /// A list that fills a grid's cell, and looks like text until it is pointed at.
    pub fn cell(name: &'a str, shown: &'a str) -> Self {
        Dropdown { name, shown, icon: "", tip: "", width: None, problem: None }
    }

    pub fn icon(self, icon: &'a str) -> Self {
        Dropdown { icon, ..self }
    }

    pub fn tip(self, tip: &'a str) -> Self {
        Dropdown { tip, ..self }
    }

    pub fn problem(self, problem: Option<&'a Error>) -> Self {
        Dropdown { problem, ..self }
    }

    pub fn show(self, ui: &mut Ui, items: impl FnOnce(&mut Ui)) -> Response {
        let c = colors(ui);
        let size = vec2(self.width.unwrap_or_else(|| ui.available_width()), ROW);
        let (rect, response) = ui.allocate_exact_size(size, Sense::click());
        response.widget_info(|| WidgetInfo {
            current_text_value: Some(self.shown.into()),
            ..WidgetInfo::labeled(Role::ComboBox, true, self.name)
        });
        let framed = self.width.is_some() || response.hovered() || self.problem.is_some();
        if framed {
            let edge = if self.problem.is_some() { c.error } else { c.edge };
            ui.painter().rect(rect, CORNER, c.surface, Stroke::new(1.0, edge), StrokeKind::Inside);
            let caret = rect.right_center() - vec2(12.0, 0.0);
            ui.painter().text(caret, Align2::CENTER_CENTER, icon::EXPANDED, small(), c.weak);
        }
        let mut text = rect.shrink2(vec2(8.0, 0.0)).with_max_x(rect.right() - 20.0);
        if !self.icon.is_empty() {
            ui.painter().text(text.left_center(), Align2::LEFT_CENTER, self.icon, icons(), c.weak);
            text.min.x += 21.0;
        }
        paint_text(ui, text, Align::Min, self.shown, body(), c.text);
        focus_ring(ui, &response, rect);
        menu(&response, rect.width().max(170.0), items);
        with_tip(response, &self.problem.map_or(self.tip.into(), words::explain))
    }

    /// Offers each of `options`, and tells whether one was picked.
    pub fn of<T: PartialEq, S: AsRef<str>>(
        self,
        ui: &mut Ui,
        value: &mut T,
        options: impl IntoIterator<Item = (T, S)>,
    ) -> bool {
        let mut picked = false;
        self.show(ui, |ui| {
            for (option, label) in options {
                if menu_item(ui, if option == *value { icon::CHECK } else { "" }, label.as_ref(), "").clicked() {
                    *value = option;
                    picked = true;
                }
            }
        });
        picked
    }
}

pub fn menu_style(style: &mut Style) {
    style.spacing.item_spacing.y = 0.0;
}

/// The menu that a click on `button` opens.
pub fn menu(button: &Response, width: f32, items: impl FnOnce(&mut Ui)) {
    Popup::menu(button).style(menu_style).gap(3.0).show(|ui| {
        ui.set_width(width);
        let height = ui.content_rect().height() * 0.7;
        ScrollArea::vertical().max_height(height).min_scrolled_height(height).show(ui, items);
    });
}

/// A line of a menu, with a shortcut or a remark at its right end.
pub fn menu_item(ui: &mut Ui, symbol: &str, label: &str, remark: &str) -> Response {
    indented_menu_item(ui, 0.0, symbol, label, remark)
}

/// The same, for a line that belongs under an earlier one.
pub fn indented_menu_item(ui: &mut Ui, indent: f32, symbol: &str, label: &str, remark: &str) -> Response {
    let c = colors(ui);
    let label = words::visible(label);
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), ROW), Sense::click());
    response.widget_info(|| WidgetInfo {
        current_text_value: Some(remark.into()),
        ..WidgetInfo::labeled(Role::MenuItem, ui.is_enabled(), label)
    });
    let lit = response.hovered() || response.has_focus();
    ui.painter().rect_filled(rect, CORNER, if lit { c.hover } else { Color32::TRANSPARENT });
    ui.painter().text(rect.left_center() + vec2(indent + 14.0, 0.0), Align2::CENTER_CENTER, symbol, icons(), c.weak);
    let text = rect.with_min_x(rect.left() + indent + 29.0).with_max_x(rect.right() - 8.0);
    let label = paint_text(ui, text, Align::Min, label, body(), c.text);
    paint_text(ui, text.with_min_x(label.right() + 12.0), Align::Max, remark, small(), c.weak);
    if response.clicked() && egui::containers::menu::is_in_menu(ui) {
        ui.close();
    }
    response
}

/// The heading of a group of items.
pub fn menu_title(ui: &mut Ui, title: &str) {
    ui.horizontal(|ui| {
        ui.add_space(7.0);
        ui.label(RichText::new(title).small().weak());
    });
}
