//! The drawing of the window, one file to a pane.

mod banners;
mod browse;
mod cells;
mod connection;
mod content_tab;
mod dialogs;
mod drift;
mod fallback;
mod field_grid;
mod fields_tab;
mod file_tab;
mod header;
mod inspector;
mod left_out;
mod modal;
mod outline;
mod output_tab;
mod palette;
mod path_box;
mod preview;
mod process_tab;
mod ruler;
mod share;
mod source;
mod start;
mod status_bar;
mod steps;
mod table_bar;
mod table_list;
mod table_map;
mod top_bar;

use std::ops::RangeInclusive;

use egui::{
    Align2, CentralPanel, ColorImage, Event, Frame, Id, LayerId, Order, Panel, Stroke, StrokeKind, TextureHandle,
    TextureOptions, Ui, ViewportCommand,
};

use super::{
    state::{
        Designer, command,
        editor::Editor,
        panes::{Side, Tab},
    },
    theme::{self, TabBadge, TabButton, colors, tab_strip},
    words::{self, APP_NAME},
};

pub struct View {
    logo: Option<TextureHandle>,
    /// What is typed on the start page.
    path: String,
    title: String,
    side: PaneShare,
    preview: PaneShare,
}

/// The share of its room that a pane takes. It stays the same when the window changes size.
struct PaneShare {
    share: f32,
    room: f32,
}

impl PaneShare {
    /// The panel keeps its size while its room does, and otherwise takes its share of the new room.
    fn resize(&mut self, panel: Panel, room: f32, sizes: RangeInclusive<f32>) -> Panel {
        let least = *sizes.start();
        let most = sizes.end().max(least);
        if self.room == room {
            return panel.resizable(true).size_range(least..=most);
        }
        self.room = room;
        panel.resizable(true).exact_size((room * self.share).clamp(least, most).round())
    }

    /// Keeps the size that the pane has been dragged to.
    fn note(&mut self, size: f32, ui: &Ui) {
        if ui.dragged_id().is_some() {
            self.share = size / self.room;
        }
    }
}

impl View {
    pub fn new(ctx: &egui::Context) -> View {
        let logo = eframe::icon_data::from_png_bytes(theme::LOGO_PNG).ok().map(|icon| {
            let image = ColorImage::from_rgba_unmultiplied([icon.width as usize, icon.height as usize], &icon.rgba);
            ctx.load_texture("logo", image, TextureOptions::LINEAR.with_mipmap_mode(Some(egui::TextureFilter::Linear)))
        });
        let side = PaneShare { share: 0.23, room: 0.0 };
        let preview = PaneShare { share: 0.46, room: 0.0 };
        View { logo, path: String::new(), title: String::new(), side, preview }
    }

    pub fn ui(&mut self, ui: &mut Ui, designer: &mut Designer) {
        take_input(ui, designer);
        self.name_window(ui, designer);
        let surface = Frame::new().fill(colors(ui).surface);
        top_bar::ui(ui, designer, self.logo.as_ref());
        if let Some(editor) = &mut designer.editor {
            status_bar::ui(ui, editor);
        }
        Panel::top("banners").frame(Frame::new()).show_separator_line(false).resizable(false).min_size(0.0).show(
            ui,
            |ui| {
                ui.spacing_mut().item_spacing.y = 0.0;
                banners::ui(ui, designer);
            },
        );
        if designer.editor.is_some() {
            let side = Panel::left("side").frame(Frame::new().fill(colors(ui).chrome));
            let room = ui.available_width();
            let panel = self.side.resize(side, room, 260.0..=room * 0.5).show(ui, |ui| side_ui(ui, designer));
            self.side.note(panel.response.rect.width(), ui);
        }
        match &mut designer.editor {
            Some(editor) => {
                let room = ui.available_height();
                let focus = std::mem::take(&mut designer.focus_preview);
                let preview = self.preview.resize(Panel::bottom("preview").frame(surface), room, 150.0..=room - 130.0);
                let panel = preview.show(ui, |ui| preview::ui(ui, editor, focus));
                self.preview.note(panel.response.rect.height(), ui);
                CentralPanel::default().frame(surface).show(ui, |ui| tabs_ui(ui, editor));
            }
            None => {
                CentralPanel::default().frame(surface).show(ui, |ui| start::ui(ui, designer, &mut self.path));
            }
        }
        dialogs::ui(ui, designer);
        drop_hint_ui(ui, designer);
    }

    fn name_window(&mut self, ui: &Ui, designer: &Designer) {
        let title = designer.editor.as_ref().map_or(APP_NAME.into(), |editor| {
            let mark = if editor.document.is_edited() { "• " } else { "" };
            format!("{mark}{} – {APP_NAME}", editor.document.title())
        });
        if self.title != title {
            ui.send_viewport_cmd(ViewportCommand::Title(title.clone()));
            self.title = title;
        }
    }
}

/// Shortcuts, drops and pastes, which belong to no pane.
fn take_input(ui: &Ui, designer: &mut Designer) {
    if designer.is_covered() {
        return;
    }
    if let Some(command) = command::pressed(ui) {
        designer.perform(command);
    }
    designer.drop_paths(ui.input(|input| input.raw.dropped_files.iter().map(|file| file.path().into()).collect()));
    for event in ui.input(|input| input.events.clone()) {
        match event {
            Event::Paste(text) if !ui.text_edit_focused() => designer.paste(&text),
            Event::WindowFocused(true) => {
                if let Some(editor) = &mut designer.editor {
                    editor.look_for_changes();
                }
            }
            _ => {}
        }
    }
}

fn side_ui(ui: &mut Ui, designer: &mut Designer) {
    let Some(editor) = &mut designer.editor else { return };
    ui.take_available_space();
    let visible = editor.panes.visible_side(&editor.document.step);
    let is_xml = editor.document.step.content.as_xml().is_some();
    tab_strip(ui, |ui| {
        for (side, label) in [(Side::Outline, "Outline"), (Side::Source, "Source"), (Side::Steps, "Steps")] {
            let tab = TabButton { label, count: TabBadge::None, selected: visible == side };
            if (is_xml || side != Side::Outline) && tab.show(ui).clicked() {
                editor.panes.side = side;
            }
        }
    });
    match visible {
        Side::Outline => outline::ui(ui, editor),
        Side::Source => source::ui(ui, editor),
        Side::Steps => steps::ui(ui, designer),
    }
}

fn tabs_ui(ui: &mut Ui, editor: &mut Editor) {
    let step = &editor.document.step;
    let tabs = [
        (Tab::File, "File", editor.preview.file_count()),
        (Tab::Content, "Content", 0),
        (Tab::Fields, "Fields", step.fields.len()),
        (Tab::Process, "Process", step.operations.len()),
        (Tab::Output, "Output", step.outputs.iter().filter(|output| !output.path.is_empty()).count()),
    ];
    tab_strip(ui, |ui| {
        for (tab, label, count) in tabs {
            let wrong =
                editor.problems.iter().filter(|problem| problem.setting.as_ref().map(Tab::of) == Some(tab)).count();
            let count = match (wrong, count) {
                (0, 0) => TabBadge::None,
                (0, count) => TabBadge::Of(words::number(count)),
                (wrong, _) => TabBadge::Wrong(wrong),
            };
            if (TabButton { label, count, selected: editor.panes.tab == tab }).show(ui).clicked() {
                editor.panes.tab = tab;
            }
        }
    });
    ui.push_id(editor.panes.tab as u8, |ui| match editor.panes.tab {
        Tab::File => file_tab::ui(ui, editor),
        Tab::Content => content_tab::ui(ui, editor),
        Tab::Fields => fields_tab::ui(ui, editor),
        Tab::Process => process_tab::ui(ui, editor),
        Tab::Output => output_tab::ui(ui, editor),
    });
}

fn drop_hint_ui(ui: &Ui, designer: &Designer) {
    if ui.input(|input| input.raw.hovered_files.is_empty()) {
        return;
    }
    let c = colors(ui);
    let rect = ui.content_rect().shrink(12.0);
    let painter = ui.layer_painter(LayerId::new(Order::Foreground, Id::unique("drop hint")));
    painter.rect(rect, 12, c.accent_soft.gamma_multiply(0.94), Stroke::new(2.0, c.accent), StrokeKind::Inside);
    let text = if designer.adds_dropped_files() { "Drop to add to this step" } else { "Drop to open" };
    painter.text(rect.center(), Align2::CENTER_CENTER, text, theme::title(20.0), c.accent);
}
