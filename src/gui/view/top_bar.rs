//! The menus, the step's name, Save and Run.

use egui::{
    Align, Frame, Image, Layout, Margin, MenuBar, Panel, RichText, TextureHandle, Ui,
    containers::menu::{MenuButton, MenuConfig},
    vec2,
};

use crate::gui::{
    state::{
        Designer,
        command::{Command, MENUS, MenuEntry},
    },
    theme::{self, Button, colors, icon},
    words::APP_NAME,
};

pub fn ui(ui: &mut Ui, designer: &mut Designer, logo: Option<&TextureHandle>) {
    let frame = Frame::new().fill(colors(ui).chrome).inner_margin(Margin::symmetric(12, 8));
    Panel::top("top bar").frame(frame).resizable(false).show(ui, |ui| {
        let padded = |style: &mut egui::Style| style.visuals.widgets.inactive.weak_bg_fill = egui::Color32::TRANSPARENT;
        MenuBar::new().style(padded).config(MenuConfig::new().style(theme::menu_style)).ui(ui, |ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            if let Some(logo) = logo {
                ui.add(Image::new(logo).fit_to_exact_size(vec2(22.0, 22.0)).alt_text(APP_NAME));
                ui.add_space(6.0);
            }
            menus_ui(ui, designer);
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                actions_ui(ui, designer);
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| title_ui(ui, designer));
            });
        });
    });
}

fn menus_ui(ui: &mut Ui, designer: &mut Designer) {
    for (name, groups) in MENUS {
        MenuButton::new(name).ui(ui, |ui| {
            ui.set_width(270.0);
            for (index, group) in groups.iter().enumerate() {
                if index > 0 {
                    ui.separator();
                }
                for entry in *group {
                    menu_entry_ui(ui, designer, entry);
                }
            }
        });
    }
}

fn menu_entry_ui(ui: &mut Ui, designer: &mut Designer, entry: &MenuEntry) {
    let keys = entry.shortcut.map(|keys| ui.format_shortcut(&keys)).unwrap_or_default();
    let is_chosen = match entry.command {
        Command::Theme(theme) => theme == ui.options(|options| options.theme_preference),
        Command::PreviewRows(rows) => designer.editor.as_ref().is_some_and(|editor| editor.panes.viewer.limit == rows),
        _ => false,
    };
    let symbol = if is_chosen { icon::CHECK } else { icon_of(entry.command) };
    let why_not = designer.why_not(entry.command);
    let item = ui.add_enabled_ui(why_not.is_none(), |ui| theme::menu_item(ui, symbol, entry.label, &keys)).inner;
    if item.on_disabled_hover_text(why_not.unwrap_or_default()).clicked() {
        designer.perform(entry.command);
    }
}

pub fn icon_of(command: Command) -> &'static str {
    match command {
        Command::New | Command::AddField => icon::ADD,
        Command::Open => icon::FOLDER,
        Command::Save => icon::SAVE,
        Command::Run => icon::RUN,
        Command::CopyLine => icon::TERMINAL,
        Command::ShowRon => icon::STEP,
        Command::Close => icon::CLOSE,
        Command::Undo => icon::UNDO,
        Command::Redo => icon::REDO,
        Command::GetFields => icon::DISCOVER,
        Command::RemoveFields => icon::REMOVE,
        Command::MoveUp => icon::UP,
        Command::MoveDown => icon::DOWN,
        Command::Palette => icon::SEARCH,
        Command::NextProblem => icon::ERROR,
        _ => "",
    }
}

fn title_ui(ui: &mut Ui, designer: &Designer) {
    let Some(document) = designer.editor.as_ref().map(|editor| &editor.document) else { return };
    ui.add_space(18.0);
    let place = document.path.as_ref().unwrap_or(&document.folder).to_string_lossy();
    ui.scope(|ui| {
        ui.set_max_width((ui.available_width() - 90.0).max(20.0));
        ui.add(egui::Label::new(RichText::new(document.title()).font(theme::strong())).truncate()).on_hover_text(place);
    });
    ui.add_space(6.0);
    if document.path.is_none() {
        theme::note(ui, "not saved yet");
    } else if document.is_edited() {
        theme::note(ui, "edited");
    }
}

/// From the right.
fn actions_ui(ui: &mut Ui, designer: &mut Designer) {
    let mut button = |ui: &mut Ui, button: Button, command| {
        if button.unless(designer.why_not(command)).clicked(ui) {
            designer.perform(command);
        }
    };
    button(
        ui,
        Button::new("Run").icon(icon::RUN).primary().tip("Reads all the files and writes the outputs."),
        Command::Run,
    );
    ui.add_space(6.0);
    button(ui, Button::new("Save").icon(icon::SAVE).tip("Saves the step, to open or run it again."), Command::Save);
    ui.add_space(10.0);
    button(ui, Button::symbol(icon::REDO, "Redo"), Command::Redo);
    button(ui, Button::symbol(icon::UNDO, "Undo"), Command::Undo);
    button(ui, Button::symbol(icon::SEARCH, "Find a command or field"), Command::Palette);
}
