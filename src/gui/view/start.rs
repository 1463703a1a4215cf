//! The start page: a place to drop data, the samples, and the steps at hand.

use egui::{Align, Frame, Layout, RichText, ScrollArea, Stroke, Ui, UiBuilder, vec2};

use super::{browse::browse_menu_ui, process_tab, steps};
use crate::gui::{
    paths,
    state::{Designer, Intent, PathPurpose, library::SAMPLES},
    theme::{self, Button, TextInput, colors, icon},
};

const WIDTH: f32 = 820.0;

pub fn ui(ui: &mut Ui, designer: &mut Designer, path: &mut String) {
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        let room = ui.available_rect_before_wrap();
        let top = ((ui.available_height() - 620.0) * 0.4).max(16.0);
        let page = room.shrink2(vec2(((room.width() - WIDTH) / 2.0).max(24.0), 0.0)).with_min_y(room.top() + top);
        ui.scope_builder(UiBuilder::new().max_rect(page), |ui| {
            drop_area_ui(ui, designer, path);
            ui.add_space(10.0);
            ui.spacing_mut().item_spacing = vec2(24.0, 0.0);
            ui.columns_const(|[left, right]| {
                samples_ui(left, designer);
                steps_ui(right, designer);
            });
        });
    });
}

fn drop_area_ui(ui: &mut Ui, designer: &mut Designer, path: &mut String) {
    let c = colors(ui);
    let frame = Frame::new().fill(c.stripe).stroke(Stroke::new(1.0, c.line)).corner_radius(14).inner_margin(26);
    frame.show(ui, |ui| {
        ui.with_layout(Layout::top_down(Align::Center), |ui| {
            ui.label(RichText::new(icon::DROP).font(theme::title(38.0)).color(c.accent));
            ui.label(RichText::new("Drop XML here, and see it as a table").font(theme::title(21.0)));
            let what = "A file, a folder or an archive. Also CSV, a saved step, or a Kettle or Hop transformation.";
            ui.label(RichText::new(what).weak());
            ui.add_space(14.0);
            ui.allocate_ui_with_layout(vec2(640.0, theme::ROW), Layout::right_to_left(Align::Center), |ui| {
                if let Some(ask) = browse_menu_ui(ui, "Browse…") {
                    designer.picker.ask(&designer.workers, ask, &designer.folder, Designer::drop_paths);
                }
                let open =
                    Button::new("Open").unless(path.trim().is_empty().then_some("Type a path first.")).clicked(ui);
                let typed =
                    TextInput::new("Path", ui.available_width()).hint("Or type or paste a path").mono().text(ui, path);
                if open || theme::entered(&typed) && !path.is_empty() {
                    designer.answer(PathPurpose::Open, path);
                }
            });
        });
    });
}

fn heading_ui(ui: &mut Ui, heading: &str) {
    ui.add_space(12.0);
    theme::menu_title(ui, heading);
}

fn samples_ui(ui: &mut Ui, designer: &mut Designer) {
    heading_ui(ui, "Try a sample");
    for (index, sample) in SAMPLES.iter().enumerate() {
        let symbol = sample.operations.first().map_or(icon::TABLE, |first| process_tab::describe(first).symbol);
        if theme::list_row(ui, symbol, &sample.name, &sample.description).clicked() {
            designer.request(Intent::Sample(index));
        }
    }
}

fn steps_ui(ui: &mut Ui, designer: &mut Designer) {
    heading_ui(ui, "Your steps");
    let mut intent = None;
    if theme::list_row(ui, icon::ADD, "New step", "Choose the files and fields yourself").clicked() {
        intent = Some(Intent::New);
    }
    for path in &designer.recent {
        let folder = path.parent().unwrap_or(path).to_string_lossy();
        if theme::list_row(ui, icon::RECENT, &paths::name(path), &folder).clicked() {
            intent = Some(Intent::Open(vec![path.clone()]));
        }
    }
    let listed = designer.listed_steps.steps();
    if !listed.is_empty() {
        heading_ui(ui, &format!("In {}", paths::name(&designer.steps_folder)));
        intent = intent.or(steps::list_ui(ui, listed));
    }
    if let Some(intent) = intent {
        designer.request(intent);
    }
}
