//! Things to click. Each has an accessible name and shows when it has the keyboard's focus.

use egui::{Align2, Color32, Rect, Response, Role, Sense, Stroke, StrokeKind, Ui, WidgetInfo, pos2, vec2};

use super::{
    icon,
    style::{CORNER, Colors, ROW, body, colors, icons, small, strong, title},
    text::paint_text,
};
use crate::gui::words;

/// A button with a label, an icon or both.
#[must_use]
pub struct Button<'a> {
    label: &'a str,
    name: &'a str,
    icon: &'a str,
    tip: &'a str,
    look: ButtonLook,
    is_small: bool,
    selected: Option<bool>,
    why_not: Option<&'a str>,
}

#[derive(Clone, Copy, PartialEq)]
enum ButtonLook {
    Framed,
    Quiet,
    Link,
    Primary,
}

impl<'a> Button<'a> {
    pub fn new(label: &'a str) -> Self {
        Button {
            label,
            name: label,
            icon: "",
            tip: "",
            look: ButtonLook::Framed,
            is_small: false,
            selected: None,
            why_not: None,
        }
    }

    /// A button that shows only its icon, and its name as a tooltip.
    pub fn symbol(icon: &'a str, name: &'a str) -> Self {
        Button { name, icon, tip: name, look: ButtonLook::Quiet, ..Button::new("") }
    }

    pub fn icon(self, icon: &'a str) -> Self {
        Button { icon, ..self }
    }

    /// The accessible name, where the label alone would not tell this button from others.
    pub fn name(self, name: &'a str) -> Self {
        Button { name, ..self }
    }

    pub fn tip(self, tip: &'a str) -> Self {
        Button { tip, ..self }
    }

    pub fn quiet(self) -> Self {
        Button { look: ButtonLook::Quiet, ..self }
    }

    pub fn link(self) -> Self {
        Button { look: ButtonLook::Link, ..self }
    }

    /// In the type of the notes around it.
    pub fn small(self) -> Self {
        Button { is_small: true, ..self }
    }

    pub fn primary(self) -> Self {
        Button { look: ButtonLook::Primary, ..self }
    }

    pub fn selected(self, selected: bool) -> Self {
        Button { selected: Some(selected), look: ButtonLook::Quiet, ..self }
    }

    /// Disables the button if there is a reason, which its tooltip then gives.
    pub fn unless(self, why_not: Option<&'a str>) -> Self {
        Button { why_not, ..self }
    }

    pub fn clicked(self, ui: &mut Ui) -> bool {
        self.show(ui).clicked()
    }

    pub fn show(self, ui: &mut Ui) -> Response {
        let c = colors(ui);
        let font = match self.look {
            ButtonLook::Primary => strong(),
            _ if self.is_small => small(),
            _ => body(),
        };
        let label = ui.painter().layout_no_wrap(self.label.into(), font, Color32::PLACEHOLDER);
        let pad = match self.look {
            ButtonLook::Primary => 14.0,
            ButtonLook::Framed => 10.0,
            ButtonLook::Quiet | ButtonLook::Link => 8.0,
        };
        let icon_room = if self.icon.is_empty() { 0.0 } else { 21.0 };
        let width = if self.label.is_empty() { ROW } else { label.size().x + icon_room + 2.0 * pad };
        let enabled = self.why_not.is_none();
        let (rect, response) =
            ui.allocate_exact_size(vec2(width, ROW), if enabled { Sense::click() } else { Sense::hover() });
        response.widget_info(|| WidgetInfo {
            selected: self.selected,
            ..WidgetInfo::labeled(Role::Button, enabled, self.name)
        });

        let is_hovered = enabled && response.hovered();
        let (fill, edge, ink) = self.colors(c, is_hovered);
        let mut painter = ui.painter().clone();
        painter.multiply_opacity(if enabled { 1.0 } else { 0.4 });
        painter.rect(rect, CORNER, fill, Stroke::new(1.0, edge), StrokeKind::Inside);
        let icon_x = if self.label.is_empty() { rect.center().x } else { rect.left() + pad + 7.0 };
        painter.text(pos2(icon_x, rect.center().y), Align2::CENTER_CENTER, self.icon, icons(), ink);
        painter.galley(pos2(rect.left() + pad + icon_room, rect.center().y - label.size().y / 2.0), label, ink);
        focus_ring(ui, &response, rect);
        with_tip(response, self.why_not.unwrap_or(self.tip))
    }

    /// The colours of the fill, the edge and the text.
    fn colors(&self, c: &Colors, is_hovered: bool) -> (Color32, Color32, Color32) {
        let lit = |idle| if is_hovered { c.hover } else { idle };
        match self.look {
            _ if self.selected == Some(true) => (c.accent_soft, Color32::TRANSPARENT, c.accent),
            ButtonLook::Primary if is_hovered => {
                (c.accent_fill.lerp_to_gamma(c.text, 0.12), Color32::TRANSPARENT, c.on_accent)
            }
            ButtonLook::Primary => (c.accent_fill, Color32::TRANSPARENT, c.on_accent),
            ButtonLook::Framed => (lit(c.surface), c.edge, c.text),
            ButtonLook::Link => (lit(Color32::TRANSPARENT), Color32::TRANSPARENT, c.accent),
            ButtonLook::Quiet if !is_hovered && (self.label.is_empty() || self.selected.is_some()) => {
                (Color32::TRANSPARENT, Color32::TRANSPARENT, c.weak)
            }
            ButtonLook::Quiet => (lit(Color32::TRANSPARENT), Color32::TRANSPARENT, c.text),
        }
    }
}

/// What stands after a tab's label.
pub enum TabBadge {
    None,
    Of(String),
    /// So many problems.
    Wrong(usize),
}

/// A tab: text with an underline when it is the chosen one.
pub struct TabButton<'a> {
    pub label: &'a str,
    pub count: TabBadge,
    pub selected: bool,
}

impl TabButton<'_> {
    pub const HEIGHT: f32 = 38.0;

    pub fn show(self, ui: &mut Ui) -> Response {
        let c = colors(ui);
        let label = ui.painter().layout_no_wrap(self.label.into(), strong(), Color32::PLACEHOLDER);
        let badge = match &self.count {
            TabBadge::None => None,
            TabBadge::Of(count) => Some((count.clone(), c.weak, c.hover)),
            TabBadge::Wrong(count) => {
                Some((format!("{} {}", icon::ERROR, words::number(count)), c.error, c.error_soft))
            }
        };
        let badge = badge.map(|(text, ink, fill)| (ui.painter().layout_no_wrap(text, small(), ink), fill));
        let badge_room = badge.as_ref().map_or(0.0, |(text, _)| text.size().x + 18.0);
        let (rect, response) =
            ui.allocate_exact_size(vec2(label.size().x + badge_room + 16.0, TabButton::HEIGHT), Sense::click());
        response.widget_info(|| WidgetInfo {
            current_text_value: match &self.count {
                TabBadge::None => None,
                TabBadge::Of(count) => Some(count.clone()),
                TabBadge::Wrong(count) => Some(format!("{count} wrong")),
            },
            ..WidgetInfo::selected(Role::Tab, true, self.selected, self.label)
        });

        let painter = ui.painter();
        let middle = rect.center().y;
        let ink = if self.selected || response.hovered() { c.text } else { c.weak };
        painter.galley(pos2(rect.left() + 8.0, middle - label.size().y / 2.0), label, ink);
        if let Some((text, fill)) = badge {
            let pill = Align2::RIGHT_CENTER.anchor_size(pos2(rect.right() - 8.0, middle), vec2(badge_room - 6.0, 17.0));
            painter.rect_filled(pill, 9, fill);
            painter.galley(pill.center() - text.size() / 2.0, text, ink);
        }
        if self.selected {
            painter.rect_filled(rect.shrink2(vec2(6.0, 0.0)).with_min_y(rect.bottom() - 2.0), 1, c.accent_fill);
        }
        focus_ring(ui, &response, rect.shrink2(vec2(0.0, 5.0)));
        response
    }
}

/// An on/off switch.
pub fn switch(ui: &mut Ui, on: &mut bool, name: &str) -> Response {
    let (rect, response) = toggle(ui, on, name, Role::Switch, 32.0);
    let c = colors(ui);
    let track = rect.shrink2(vec2(1.0, 4.5));
    let slid = ui.animate_bool_responsive(response.id, *on);
    ui.painter().rect_filled(track, 9, c.edge.lerp_to_gamma(c.accent_fill, slid));
    let x = egui::lerp(track.left() + 8.5..=track.right() - 8.5, slid);
    ui.painter().circle_filled(pos2(x, track.center().y), 6.5, c.on_accent);
    focus_ring(ui, &response, track.expand(2.0));
    response
}

/// A tick box.
pub fn tick(ui: &mut Ui, on: &mut bool, name: &str) -> Response {
    let (rect, response) = toggle(ui, on, name, Role::CheckBox, 22.0);
    let c = colors(ui);
    let square = Rect::from_center_size(rect.center(), vec2(14.0, 14.0));
    if *on {
        ui.painter().rect_filled(square, 4, c.accent_fill);
        let mark = [vec2(-3.3, 0.2), vec2(-1.0, 2.5), vec2(3.4, -2.4)].map(|to| square.center() + to);
        ui.painter().line(mark.into(), Stroke::new(1.6, c.on_accent));
    } else {
        let edge = if response.hovered() { c.accent } else { c.edge };
        ui.painter().rect(square, 4, c.surface, Stroke::new(1.2, edge), StrokeKind::Inside);
    }
    focus_ring(ui, &response, square.expand(3.0));
    response
}

fn toggle(ui: &mut Ui, on: &mut bool, name: &str, role: Role, width: f32) -> (Rect, Response) {
    let (rect, mut response) = ui.allocate_exact_size(vec2(width, ROW), Sense::click());
    if response.clicked() {
        *on = !*on;
        response.mark_changed();
    }
    response.widget_info(|| WidgetInfo::selected(role, true, *on, name));
    (rect, response)
}

/// The caret that opens and closes a node of a tree.
pub fn disclosure(ui: &Ui, rect: Rect, open: bool, name: &str) -> Response {
    let response = ui.interact(rect, ui.scope_id().with("disclosure"), Sense::click());
    response.widget_info(|| WidgetInfo::labeled(Role::DisclosureTriangle, true, name));
    let caret = if open { icon::EXPANDED } else { icon::COLLAPSED };
    ui.painter().text(rect.center(), Align2::CENTER_CENTER, caret, small(), colors(ui).weak);
    focus_ring(ui, &response, rect);
    response
}

/// The height of a [`list_row`].
pub const LIST_ROW: f32 = 44.0;

/// A full-width entry of a list: an icon, a name, and a line about it below.
pub fn list_row(ui: &mut Ui, symbol: &str, name: &str, about: &str) -> Response {
    let c = colors(ui);
    let name = words::visible(name);
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), LIST_ROW), Sense::click());
    response.widget_info(|| WidgetInfo {
        current_text_value: Some(about.into()),
        ..WidgetInfo::labeled(Role::Button, true, name)
    });
    if response.hovered() {
        ui.painter().rect_filled(rect, CORNER, c.hover);
    }
    let badge = Rect::from_center_size(rect.left_center() + vec2(21.0, 0.0), vec2(28.0, 28.0));
    ui.painter().rect_filled(badge, CORNER, c.accent_soft);
    ui.painter().text(badge.center(), Align2::CENTER_CENTER, symbol, title(16.0), c.accent);
    let (top, bottom) = rect.with_min_x(badge.right() + 10.0).shrink2(vec2(0.0, 5.0)).split_top_bottom_at_fraction(0.5);
    paint_text(ui, top, egui::Align::Min, name, strong(), c.text);
    paint_text(ui, bottom, egui::Align::Min, about, small(), c.weak);
    focus_ring(ui, &response, rect);
    response
}

pub fn focus_ring(ui: &Ui, response: &Response, rect: Rect) {
    if response.has_focus() {
        ui.painter().rect_stroke(rect, CORNER, Stroke::new(1.5, colors(ui).accent), StrokeKind::Inside);
    }
    if response.gained_focus() {
        response.scroll_to_me(None);
    }
}

pub(super) fn with_tip(response: Response, tip: &str) -> Response {
    if tip.is_empty() { response } else { response.on_hover_text(tip) }
}
