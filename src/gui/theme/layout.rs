//! The shapes of a pane: forms, sections, banners and messages.

use egui::{
    Align, Color32, Frame, Label, Layout, Margin, Rect, RichText, ScrollArea, Sense, Sides, Stroke, Ui,
    text::LayoutJob, vec2,
};

use super::{
    button::{TabButton, with_tip},
    icon,
    style::{CORNER, PADDING, ROW, body, colors, icons, small, strong, title},
    text::paint_text,
};
use crate::{
    Error,
    gui::words::{self, Tone},
};

const LABEL_WIDTH: f32 = 148.0;

impl Tone {
    /// The icon, its colour, and the colour behind it.
    fn look(self, ui: &Ui) -> (&'static str, Color32, Color32) {
        let c = colors(ui);
        match self {
            Tone::Info => (icon::INFO, c.accent, c.accent_soft),
            Tone::Done => (icon::DONE, c.good, c.chrome),
            Tone::Warning => (icon::WARNING, c.warning, c.warning_soft),
            Tone::Error => (icon::ERROR, c.error, c.error_soft),
        }
    }

    /// The icon, as a widget.
    pub fn mark(self, ui: &mut Ui) {
        let (symbol, ink, _) = self.look(ui);
        let (rect, response) = ui.allocate_exact_size(vec2(16.0, 16.0), Sense::hover());
        let name = match self {
            Tone::Info => "Information mark",
            Tone::Done => "Success mark",
            Tone::Warning => "Warning mark",
            Tone::Error => "Error mark",
        };
        response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Image, true, name));
        ui.painter().text(rect.center(), egui::Align2::CENTER_CENTER, symbol, icons(), ink);
    }
}

/// A padded page that scrolls.
pub fn form(ui: &mut Ui, name: &str, rows: impl FnOnce(&mut Ui)) {
    ScrollArea::vertical().id_salt(name).auto_shrink(false).content_margin(PADDING).show(ui, rows);
}

/// A label with its tooltip, and the controls beside it.
pub fn form_row(ui: &mut Ui, label: &str, tip: &str, controls: impl FnOnce(&mut Ui)) {
    let row = ui.push_id(label, |ui| {
        ui.horizontal(|ui| {
            let (rect, _) = ui.allocate_exact_size(vec2(LABEL_WIDTH, ROW), Sense::hover());
            paint_text(ui, rect, Align::Min, label, body(), colors(ui).weak);
            controls(ui);
            ui.min_rect()
        })
    });
    with_tip(ui.interact(row.inner.inner, row.response.id.with("tip"), Sense::hover()), tip);
}

/// What is wrong with the setting in the form's row above.
pub fn problem(ui: &mut Ui, problem: Option<&Error>) {
    // The child is there either way, so that the controls below keep their ids, and the focus.
    let room = ui.available_rect_before_wrap();
    let indent = LABEL_WIDTH + ui.spacing().item_spacing.x;
    let mut place = ui.new_child(egui::UiBuilder::new().max_rect(room.with_min_x(room.left() + indent)));
    if let Some(problem) = problem {
        remark(&mut place, Tone::Error, &words::explain(problem));
        ui.add_space(place.min_rect().height() + ui.spacing().item_spacing.y);
    }
}

/// A message with its icon.
pub fn remark(ui: &mut Ui, tone: Tone, text: &str) {
    ui.horizontal_top(|ui| {
        ui.spacing_mut().item_spacing.x = 6.0;
        tone.mark(ui);
        let ink = if tone == Tone::Error { colors(ui).error } else { colors(ui).text };
        ui.add(Label::new(RichText::new(text).color(ink)).wrap().selectable(true));
    });
}

/// A word on a tinted pill.
pub fn tag(ui: &mut Ui, word: &str, ink: Color32, fill: Color32) -> egui::Response {
    let text = ui.painter().layout_no_wrap(word.into(), small(), ink);
    let (rect, response) = ui.allocate_exact_size(text.size() + vec2(12.0, 3.0), Sense::hover());
    response.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Status, true, word));
    ui.painter().rect_filled(rect, 9, fill);
    ui.painter().galley(rect.center() - text.size() / 2.0, text, ink);
    response
}

/// The heading of a part of a form.
pub fn section(ui: &mut Ui, heading: &str) {
    ui.add_space(10.0);
    ui.label(RichText::new(heading).font(strong()));
}

/// A remark in small, weak type, cut where it does not fit.
pub fn note(ui: &mut Ui, text: impl Into<String>) -> egui::Response {
    ui.add(Label::new(RichText::new(text).small().weak()).truncate())
}

/// A line of tabs on a rule, with no gap below it.
pub fn tab_strip(ui: &mut Ui, tabs: impl FnOnce(&mut Ui)) {
    let top = ui.cursor().top();
    ui.painter().hline(ui.max_rect().x_range(), top + TabButton::HEIGHT - 0.5, Stroke::new(1.0, colors(ui).line));
    ui.allocate_ui_with_layout(
        vec2(ui.available_width(), TabButton::HEIGHT),
        Layout::left_to_right(Align::Center),
        |ui| {
            ui.spacing_mut().item_spacing.x = 6.0;
            ui.add_space(6.0);
            tabs(ui);
        },
    );
    ui.add_space(-ui.spacing().item_spacing.y);
}

/// A padded line of controls.
pub fn toolbar(ui: &mut Ui, controls: impl FnOnce(&mut Ui)) {
    Frame::new().inner_margin(Margin::symmetric(PADDING, 7)).show(ui, |ui| ui.horizontal(controls));
}

/// A message on a tinted strip. Its `actions` are laid out from the right.
pub fn banner(ui: &mut Ui, tone: Tone, text: &str, actions: impl FnOnce(&mut Ui)) {
    banner_with_details(ui, tone, text, actions, |_| {});
}

/// The same, with more below the message.
pub fn banner_with_details(
    ui: &mut Ui,
    tone: Tone,
    text: &str,
    actions: impl FnOnce(&mut Ui),
    details: impl FnOnce(&mut Ui),
) {
    let margin = Margin { left: PADDING, right: 8, top: 4, bottom: 4 };
    let (_, _, fill) = tone.look(ui);
    Frame::new().fill(fill).inner_margin(margin).show(ui, |ui| {
        let message = |ui: &mut Ui| {
            tone.mark(ui);
            let mut job = LayoutJob::simple(text.into(), body(), colors(ui).text, ui.available_width());
            job.wrap.max_rows = 3;
            let galley = ui.painter().layout_job(job);
            ui.add(Label::new(galley));
        };
        Sides::new().shrink_left().height(ROW).show(ui, message, actions);
        details(ui);
    });
}

/// An outlined box around one entry of a list.
pub fn card(ui: &mut Ui, content: impl FnOnce(&mut Ui)) {
    let c = colors(ui);
    let stroke = Stroke::new(1.0, c.line);
    Frame::new().fill(c.stripe).stroke(stroke).corner_radius(CORNER + 2).inner_margin(10).show(ui, |ui| {
        ui.take_available_width();
        content(ui);
    });
}

/// Fills a pane that has nothing to show with what to do next.
pub fn empty(ui: &mut Ui, symbol: &str, heading: &str, advice: &str) {
    ui.with_layout(Layout::top_down(Align::Center), |ui| {
        ui.spacing_mut().item_spacing.y = 6.0;
        ui.add_space(((ui.available_height() - 100.0) * 0.4).clamp(4.0, 200.0));
        ui.label(RichText::new(symbol).font(title(26.0)).weak());
        ui.label(RichText::new(heading).font(strong()));
        let width = (ui.available_width() - 32.0).min(420.0);
        ui.allocate_ui(vec2(width, 0.0), |ui| ui.label(RichText::new(advice).weak()));
    });
}

/// A thin bar of which `share` is filled.
pub fn bar(ui: &Ui, rect: Rect, share: f32, color: Color32) {
    ui.painter().rect_filled(rect, 2, colors(ui).line);
    ui.painter().rect_filled(rect.with_max_x(rect.left() + rect.width() * share.clamp(0.0, 1.0)), 2, color);
}
