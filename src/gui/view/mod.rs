//! The drawing of the window, one file to a pane.

mod cells;
mod connection;
mod content_tab;
mod dialogs;
mod field_grid;
mod fields_tab;
mod file_tab;
mod header;
mod inspector;
mod outline;
mod output_tab;
mod palette;
mod preview;
mod process_tab;
mod ruler;
mod source;
mod start;
mod status_bar;
mod steps;
mod top_bar;

use std::ops::RangeInclusive;

use egui::{
    Align2, CentralPanel, ColorImage, Event, Frame, Id, LayerId, Order, Panel, Stroke, StrokeKind, TextureHandle,
    TextureOptions, Ui, ViewportCommand,
};

use super::{
    state::{
        Designer, Intent, command,
        editor::{Editor, Side, Tab},
        picker::Ask,
        problems::tab_of,
    },
    theme::{self, Button, Count, colors, icon},
    words::{self, Tone},
};
use crate::step::Content;

pub struct View {
    logo: Option<TextureHandle>,
    /// What is typed on the start page.
    path: String,
    title: String,
    side: Split,
    preview: Split,
}

/// The share of its room that a pane takes. It stays the same when the window changes size.
struct Split {
    share: f32,
    room: f32,
}

impl Split {
    fn fit(&mut self, panel: Panel, room: f32, sizes: RangeInclusive<f32>) -> Panel {
        let (least, most) = (*sizes.start(), sizes.end().max(*sizes.start()));
        match std::mem::replace(&mut self.room, room) == room {
            true => panel.resizable(true).size_range(least..=most),
            false => panel.resizable(true).exact_size((room * self.share).clamp(least, most).round()),
        }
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
        let logo = eframe::icon_data::from_png_bytes(super::ICON).ok().map(|icon| {
            let image = ColorImage::from_rgba_unmultiplied([icon.width as usize, icon.height as usize], &icon.rgba);
            ctx.load_texture("logo", image, TextureOptions::LINEAR.with_mipmap_mode(Some(egui::TextureFilter::Linear)))
        });
        let [side, preview] = [0.23, 0.46].map(|share| Split { share, room: 0.0 });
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
                banners_ui(ui, designer);
            },
        );
        if designer.editor.is_some() {
            let (side, room) = (Panel::left("side").frame(Frame::new().fill(colors(ui).chrome)), ui.available_width());
            let panel = self.side.fit(side, room, 260.0..=room * 0.5).show(ui, |ui| side_ui(ui, designer));
            self.side.note(panel.response.rect.width(), ui);
        }
        match &mut designer.editor {
            Some(editor) => {
                let (room, focus) = (ui.available_height(), std::mem::take(&mut designer.focus_preview));
                let preview = self.preview.fit(Panel::bottom("preview").frame(surface), room, 150.0..=room - 130.0);
                let panel = preview.show(ui, |ui| preview::ui(ui, editor, focus));
                self.preview.note(panel.response.rect.height(), ui);
                CentralPanel::default().frame(surface).show(ui, |ui| tabs_ui(ui, editor));
            }
            None => _ = CentralPanel::default().frame(surface).show(ui, |ui| start::ui(ui, designer, &mut self.path)),
        }
        dialogs::ui(ui, designer);
        drop_hint_ui(ui, designer);
    }

    fn name_window(&mut self, ui: &Ui, designer: &Designer) {
        let title = designer.editor.as_ref().map_or(super::NAME.into(), |editor| {
            let mark = if editor.document.is_edited() { "• " } else { "" };
            format!("{mark}{} – {}", editor.document.title(), super::NAME)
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
            Event::WindowFocused(true) => designer.editor.iter_mut().for_each(Editor::look_for_changes),
            _ => {}
        }
    }
}

fn banners_ui(ui: &mut Ui, designer: &mut Designer) {
    if let Some(error) = &designer.error {
        theme::banner(ui, Tone::Error, &words::report(error), |ui| {
            if Button::symbol(icon::CLOSE, "Dismiss the error").clicked(ui) {
                designer.error = None;
            }
        });
    }

    if let Some(orphan) = designer.orphans.last() {
        let name = if orphan.draft.step.name.is_empty() { "a step" } else { &orphan.draft.step.name };
        let text = format!("A window closed unexpectedly, with unsaved changes to {name}.");
        theme::banner(ui, Tone::Info, &text, |ui| {
            if Button::new("Recover").clicked(ui) {
                designer.request(Intent::Recover);
            }
            if Button::new("Discard the changes").quiet().clicked(ui)
                && let Some(orphan) = designer.orphans.pop()
            {
                orphan.discard(&designer.workers);
            }
        });
    }
    let Some(editor) = &mut designer.editor else { return };
    connection::consent_ui(ui, editor);
    if let Some(on_disk) = &editor.document.on_disk {
        let text = match on_disk {
            Ok(_) => "Another program has changed the step's file.".into(),
            Err(error) => format!("The step's file can no longer be read. {}", words::report(error)),
        };
        let readable = on_disk.is_ok();
        theme::banner(ui, Tone::Warning, &text, |ui| {
            if readable && Button::new("Load it").tip("Undo brings your changes back.").clicked(ui) {
                editor.document.reload();
            }
            if Button::new("Keep mine").clicked(ui) {
                editor.document.keep();
            }
        });
    }
}

fn side_ui(ui: &mut Ui, designer: &mut Designer) {
    let Some(editor) = &mut designer.editor else { return };
    ui.take_available_space();
    let (visible, is_xml) = (editor.visible_side(), matches!(editor.document.step.content, Content::Xml(_)));
    tab_strip(ui, |ui| {
        for (side, label) in [(Side::Outline, "Outline"), (Side::Source, "Source"), (Side::Steps, "Steps")] {
            let tab = theme::Tab { label, count: Count::None, selected: visible == side };
            if (is_xml || side != Side::Outline) && tab.show(ui).clicked() {
                editor.side = side;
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
        (Tab::File, "File", editor.files.value().map_or(0, |files| files.sources.len())),
        (Tab::Content, "Content", 0),
        (Tab::Fields, "Fields", step.fields.len()),
        (Tab::Process, "Process", step.operations.len()),
        (Tab::Output, "Output", step.outputs.iter().filter(|output| !output.path.is_empty()).count()),
    ];
    tab_strip(ui, |ui| {
        for (tab, label, count) in tabs {
            let wrong = editor.problems.iter().filter(|it| it.setting.as_ref().map(tab_of) == Some(tab)).count();
            let count = match (wrong, count) {
                (0, 0) => Count::None,
                (0, count) => Count::Of(words::number(count)),
                (wrong, _) => Count::Wrong(wrong),
            };
            if (theme::Tab { label, count, selected: editor.tab == tab }).show(ui).clicked() {
                editor.tab = tab;
            }
        }
    });
    ui.push_id(editor.tab as u8, |ui| match editor.tab {
        Tab::File => file_tab::ui(ui, editor),
        Tab::Content => content_tab::ui(ui, editor),
        Tab::Fields => fields_tab::ui(ui, editor),
        Tab::Process => process_tab::ui(ui, editor),
        Tab::Output => output_tab::ui(ui, editor),
    });
}

/// A line of tabs on a rule, with no gap below it.
fn tab_strip(ui: &mut Ui, tabs: impl FnOnce(&mut Ui)) {
    let top = ui.cursor().top();
    ui.painter().hline(ui.max_rect().x_range(), top + theme::Tab::HEIGHT - 0.5, Stroke::new(1.0, colors(ui).line));
    ui.allocate_ui_with_layout(
        egui::vec2(ui.available_width(), theme::Tab::HEIGHT),
        egui::Layout::left_to_right(egui::Align::Center),
        |ui| {
            ui.spacing_mut().item_spacing.x = 6.0;
            ui.add_space(6.0);
            tabs(ui);
        },
    );
    ui.add_space(-ui.spacing().item_spacing.y);
}

/// A button that asks the system for a path, and hands it on as the step should spell it.
fn browse_ui(ui: &mut Ui, editor: &mut Editor, name: &str, ask: Ask, then: impl FnOnce(&mut Editor, String) + 'static) {
    if Button::symbol(icon::FOLDER, name).clicked(ui) {
        editor.picker.ask(&editor.workers, ask, &editor.document.folder, |editor, paths| {
            let path = editor.document.spell(&paths[0]);
            then(editor, path);
        });
    }
}

/// A button that offers to browse for files or for a folder, and gives the choice.
fn browse_menu_ui(ui: &mut Ui, name: &str) -> Option<Ask<'static>> {
    let mut chosen = None;
    theme::menu(&Button::new("Browse…").name(name).icon(icon::FOLDER).show(ui), 150.0, |ui| {
        for (label, symbol, ask) in [("Files…", icon::FILE, Ask::Files), ("Folder…", icon::FOLDER, Ask::Folder)] {
            if theme::menu_item(ui, symbol, label, "").clicked() {
                chosen = Some(ask);
            }
        }
    });
    chosen
}

fn drop_hint_ui(ui: &Ui, designer: &Designer) {
    if ui.input(|input| input.raw.hovered_files.is_empty()) {
        return;
    }
    let (c, rect) = (colors(ui), ui.content_rect().shrink(12.0));
    let painter = ui.layer_painter(LayerId::new(Order::Foreground, Id::unique("drop hint")));
    painter.rect(rect, 12, c.accent_soft.gamma_multiply(0.94), Stroke::new(2.0, c.accent), StrokeKind::Inside);
    let text = if designer.adds_dropped_files() { "Drop to add to this step" } else { "Drop to open" };
    painter.text(rect.center(), Align2::CENTER_CENTER, text, theme::title(20.0), c.accent);
}
