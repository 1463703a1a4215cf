//! The dialog that connects to a store.

use egui::{Event, Label, RichText, ScrollArea, Sense, Ui, WidgetInfo, vec2};

use super::modal::{buttons, modal};
use crate::{
    files::remote::{RemoteItem, Service, Url},
    gui::{
        state::{
            connection::{Connection, SERVICE_FORMS, UrlUse},
            editor::Editor,
            task::Workers,
        },
        theme::{self, Button, TextInput, colors, form_row, icon},
        words::{self, Tone},
    },
};

const LINE: f32 = 24.0;

pub fn ui(ui: &Ui, editor: &mut Editor) {
    let Some(form) = &mut editor.panes.connection else { return };
    form.update();
    let url_use = form.url_use;
    let mut chosen = None;
    let dismissed =
        modal(ui, if url_use == UrlUse::Entry { "Read from a store" } else { "Write to a store" }, 640.0, |ui| {
            boxes_ui(ui, form, &editor.workers);
            let url = form.url();
            let why_not = url.as_ref().err().map(words::explain);
            form_row(ui, "URL", "What the step will hold.", |ui| {
                let shown = url.as_deref().ok().and_then(|url| Url::parse(url).ok());
                let text = shown.map(|url| RichText::new(url.to_string()).font(theme::mono()));
                ui.add(
                    Label::new(text.unwrap_or(RichText::new(why_not.as_deref().unwrap_or_default()).weak())).truncate(),
                );
            });
            ui.add_space(4.0);
            theme::card(ui, |ui| {
                ui.set_height((ui.content_rect().height() - 460.0).clamp(3.0 * LINE, 10.0 * LINE));
                found_ui(ui, form, &editor.workers);
            });
            buttons(ui, "Cancel", |ui| {
                let accept =
                    Button::new(if url_use == UrlUse::Entry { "Add" } else { "Use" }).name("Use this URL").primary();
                if accept.unless(why_not.as_deref()).clicked(ui) {
                    chosen = url.ok();
                }
                if Button::new("Test and browse").icon(icon::CLOUD).unless(why_not.as_deref()).clicked(ui) {
                    form.test(&editor.workers);
                }
            })
        });
    if dismissed || chosen.is_some() {
        editor.panes.connection = None;
    }
    if let Some(url) = chosen {
        editor.use_connection(url_use, url);
    }
}

fn boxes_ui(ui: &mut Ui, form: &mut Connection, workers: &Workers) {
    let reads = form.url_use == UrlUse::Entry;
    ui.horizontal(|ui| {
        for offered in SERVICE_FORMS.iter().filter(|offered| reads || offered.service != Service::Https) {
            let is_chosen = offered.service == form.service;
            if Button::new(offered.name).selected(is_chosen).clicked(ui) && !is_chosen {
                form.choose(offered.service);
            }
        }
    });
    ui.add_space(4.0);
    for (index, form_box) in form.service_form().boxes.iter().enumerate() {
        let label = if form_box.label == "Path" && form.url_use != UrlUse::Entry { "Folder" } else { form_box.label };
        form_row(ui, label, "You can also paste a whole URL here.", |ui| {
            let typed = TextInput::new(label, ui.available_width())
                .mono()
                .hint(form_box.example)
                .text(ui, &mut form.texts[index]);
            if typed.changed() {
                let is_pasted = ui.input(|input| input.events.iter().any(|event| matches!(event, Event::Paste(_))));
                form.edited(index, is_pasted);
            }
            if theme::entered(&typed) {
                form.test(workers);
            }
        });
    }
    if form.url_use != UrlUse::Entry {
        form_row(ui, "File name", "Its ending decides the format.", |ui| {
            TextInput::new("File name", ui.available_width()).mono().text(ui, &mut form.file);
        });
    }
}

fn found_ui(ui: &mut Ui, form: &mut Connection, workers: &Workers) {
    let found = match (&form.task, &form.found) {
        (Some(_), _) => return theme::remark(ui, Tone::Info, "Connecting…"),
        (_, None) => return theme::remark(ui, Tone::Info, form.service_form().credentials),
        (_, Some(Err(error))) => return theme::remark(ui, Tone::Error, &words::explain(error)),
        (_, Some(Ok(found))) => found,
    };
    let mut wanted = None;
    ui.horizontal(|ui| {
        let parent = form.parent();
        let folders = found.children.partition_point(|child| child.entry.is_folder);
        let up = Button::symbol(icon::UP, "Up one folder");
        if up.unless(parent.is_none().then_some("There is no folder above.")).clicked(ui) {
            wanted = parent;
        }
        let holds = match found.place.entry.is_folder {
            true => format!(
                "{} and {}",
                words::count(folders, "folder"),
                words::count(found.children.len() - folders, "file")
            ),
            false => found.place.entry.size.map_or("a file".into(), |size| format!("a file of {}", words::bytes(size))),
        };
        Tone::Done.mark(ui);
        ui.label(format!("Connected: {holds}."));
    });
    ui.spacing_mut().item_spacing.y = 0.0;
    let list = ScrollArea::vertical().id_salt(found.place.url.path()).auto_shrink(false);
    let url = form.url().ok();
    list.min_scrolled_height(LINE).show_rows(ui, LINE, found.children.len(), |ui, range| {
        for child in &found.children[range] {
            if line_ui(ui, child, url == Some(child.url.to_string())) {
                wanted = Some(child.url.clone());
            }
        }
    });
    if let Some(url) = &wanted {
        form.go_to(url, workers);
    }
}

/// Tells whether it was clicked.
fn line_ui(ui: &mut Ui, child: &RemoteItem, is_chosen: bool) -> bool {
    let c = colors(ui);
    let entry = &child.entry;
    let (rect, line) = ui.allocate_exact_size(vec2(ui.available_width(), LINE), Sense::click());
    line.widget_info(|| WidgetInfo::labeled(egui::Role::Button, true, &entry.name));
    if is_chosen || line.hovered() || line.has_focus() {
        ui.painter().rect_filled(rect, theme::CORNER, if is_chosen { c.accent_soft } else { c.hover });
    }
    let rect = rect.shrink2(vec2(6.0, 0.0));
    let symbol = if entry.is_folder { icon::FOLDER } else { icon::FILE };
    theme::paint_file(ui, rect, [symbol, &entry.name, &entry.size.map(words::bytes).unwrap_or_default()], c.text);
    line.clicked()
}
