//! The File tab: the step's name, and the files that it reads.

use std::collections::BTreeSet;

use egui::{RichText, ScrollArea, Sense, Sides, Ui, vec2};

use super::browse_menu_ui;
use crate::{
    error::Setting,
    files::{Listing, remote::without_secrets},
    gui::{
        paths,
        state::{
            connection::{Aim, Connection},
            editor::Editor,
            picker::Ask,
            problems::about,
        },
        theme::{self, Button, Column, Grid, Input, colors, form_row, icon},
        words::{self, Tone},
    },
    step::{FileEntry, Operation},
};

const WILDCARD: &str = "Chooses files in a folder: a regular expression on the whole name, such as \
    orders.*\\.xml, or a plain pattern such as *.xml. Without one, the folder gives all files of the right kind.";

const COLUMNS: [Column; 7] = [
    Column::wide("File or folder", 190.0, "Relative to the step's file. It may hold ${VARIABLES}."),
    Column::wide("Wildcard", 100.0, WILDCARD),
    Column::wide("Exclude", 64.0, "Leaves out the files whose whole name matches this."),
    Column::fixed("Subfolders", 76.0, "Whether to look in the folders inside it too."),
    Column::fixed("Required", 66.0, "Whether finding no file is an error. Otherwise the entry is skipped."),
    Column::fixed("Matches", 142.0, "The files that the entry chooses, and their size."),
    Column::fixed("", 28.0, ""),
];

pub fn ui(ui: &mut Ui, editor: &mut Editor) {
    theme::form(ui, "file", |ui| {
        let problem = about(&editor.problems, &Setting::Step("name"));
        form_row(
            ui,
            "Step name",
            "Names the step, and its sheet or table. No two steps in a folder share one.",
            |ui| {
                Input::new("Step name", 260.0).problem(problem).text(ui, &mut editor.document.step.name);
            },
        );
        theme::problem(ui, problem);
        add_ui(ui, editor);
        if !editor.document.step.files.is_empty() {
            ui.add_space(4.0);
            let heading = |ui: &mut Ui| ui.label(RichText::new("Selected files").font(theme::strong()));
            let was_shown = editor.shows_filenames;
            Sides::new().show(ui, heading, |ui| {
                let button = Button::new("Show Filenames")
                    .icon(icon::LIST)
                    .tip("Lists the files in the order in which they are read.");
                editor.shows_filenames ^=
                    if editor.shows_filenames { button.selected(true) } else { button }.clicked(ui);
            });
            entries_ui(ui, editor);
            remarks_ui(ui, editor);
            if editor.shows_filenames {
                filenames_ui(ui, editor);
                if !was_shown {
                    ui.scroll_to_cursor(None);
                }
            }
        }
        variables_ui(ui, editor);
    });
}

fn add_ui(ui: &mut Ui, editor: &mut Editor) {
    let mut add = false;
    form_row(ui, "File or folder", "A file, a folder or a zip archive to add. You can also drop files here.", |ui| {
        let input = Input::new("File or folder to add", (ui.available_width() - 226.0).min(480.0));
        let typed = input.mono().hint("Type a path, browse, or drop files here").text(ui, &mut editor.new_entry.path);
        add |= theme::entered(&typed);
        let ask = browse_menu_ui(ui, "Browse…");
        let (picker, folder) = (&mut editor.picker, &editor.document.folder);
        match ask {
            // A folder waits in the box, since it may need a wildcard.
            Some(Ask::Folder) => picker.ask(&editor.workers, Ask::Folder, folder, |it, paths| {
                it.new_entry.path = it.document.spell(&paths[0])
            }),
            Some(ask) => picker.ask(&editor.workers, ask, folder, |editor, paths| editor.add_paths(&paths)),
            None => {}
        }
        if Button::new("Connect…")
            .name("Connect: Browse a store")
            .icon(icon::CLOUD)
            .tip("S3, SFTP, SharePoint, OneDrive, Databricks or the web.")
            .clicked(ui)
        {
            editor.connection = Some(Connection::new(Aim::Entry, &editor.new_entry.path));
        }
    });
    let blank = editor.new_entry.path.trim().is_empty();
    form_row(ui, "Wildcard", WILDCARD, |ui| {
        let typed = Input::new("Wildcard to add", 260.0)
            .mono()
            .hint("Optional, such as *.xml")
            .text(ui, &mut editor.new_entry.wildcard);
        add |= theme::entered(&typed);
        let button = Button::new("Add").icon(icon::ADD).tip("Adds this to the selected files.");
        add |= button.unless(blank.then_some("Name a file or folder first.")).clicked(ui);
    });
    if add && !blank {
        let entry = std::mem::take(&mut editor.new_entry);
        let path = editor.document.spell(&paths::typed(&entry.path, &editor.document.folder));
        editor.add_files([FileEntry { path, ..entry }]);
    }
}

fn entries_ui(ui: &mut Ui, editor: &mut Editor) {
    let (entries, files, mut removed) = (&mut editor.document.step.files, editor.files.value(), None);
    Grid::new("files", &COLUMNS, entries.len()).show(ui, |ui, row, column| {
        let (entry, name) = (&mut entries[row], format!("{} of entry {}", COLUMNS[column].title, row + 1));
        let input = |key| Input::cell(&name).mono().problem(about(&editor.problems, &Setting::File(row, key)));
        match column {
            0 => _ = input("path").path(ui, &mut entry.path),
            1 => _ = input("wildcard").text(ui, &mut entry.wildcard),
            2 => _ = input("exclude").text(ui, &mut entry.exclude),
            3 | 4 => {
                ui.add_space(4.0);
                theme::tick(ui, if column == 3 { &mut entry.subfolders } else { &mut entry.required }, &name);
            }
            5 => files.and_then(|files| files.listings.get(row)).into_iter().for_each(|it| matches_ui(ui, it)),
            _ => {
                if Button::symbol(icon::REMOVE, &format!("Remove entry {}", row + 1)).clicked(ui) {
                    removed = Some(row);
                }
            }
        }
    });
    if let Some(row) = removed {
        entries.remove(row);
    }
}

fn matches_ui(ui: &mut Ui, listing: &Listing) {
    ui.add_space(8.0);
    let (text, color) = match (&listing.error, listing.missing) {
        (Some(_), _) => ("no file".into(), colors(ui).error),
        (_, true) => ("no file, skipped".into(), colors(ui).warning),
        _ => (
            format!("{} · {}", words::count(listing.sources.len(), "file"), words::bytes(listing.bytes())),
            colors(ui).weak,
        ),
    };
    ui.add(egui::Label::new(RichText::new(text).color(color)).truncate());
}

/// What is wrong with the entries, what they pass over, and which patterns were not taken as regular expressions.
fn remarks_ui(ui: &mut Ui, editor: &Editor) {
    let listings = editor.files.value().into_iter().flat_map(|files| &files.listings);
    for (listing, entry) in listings.zip(&editor.document.step.files) {
        let globs = [(listing.wildcard_is_glob, &entry.wildcard), (listing.exclude_is_glob, &entry.exclude)];
        for (_, glob) in globs.iter().filter(|(is_glob, _)| *is_glob) {
            theme::remark(ui, Tone::Info, &format!("{glob} works as a plain pattern, in which * stands for any text."));
        }
        if without_secrets(&entry.path) != entry.path {
            theme::remark(ui, Tone::Warning, "The secret in a URL is not saved: a key becomes a variable.");
        }
        if let Some(error) = &listing.error {
            theme::remark(ui, Tone::Error, &words::report(error));
        }
    }
    if let Some(files) = editor.files.value().filter(|files| !files.passed_over.is_empty()) {
        let names = words::list(&files.passed_over);
        theme::remark(ui, Tone::Info, &format!("Passed over: {names}. A wildcard or Subfolders takes in more."));
    }
}

fn filenames_ui(ui: &mut Ui, editor: &Editor) {
    let (c, mut lines) = (colors(ui), Vec::<(&str, &str, String)>::new());
    let listings = editor.files.value().into_iter().flat_map(|files| &files.listings);
    for (listing, entry) in listings.zip(&editor.document.step.files) {
        lines.extend(listing.sources.iter().map(|source| (icon::FILE, &*source.name, String::new())));
        lines.extend(listing.excluded.iter().map(|name| (icon::SKIPPED, name.as_str(), "excluded".into())));
        if listing.repeated > 0 {
            lines.push((
                icon::SKIPPED,
                &entry.path,
                format!("{} listed before", words::count(listing.repeated, "file")),
            ));
        }
        match (&listing.error, listing.missing) {
            (Some(_), _) => lines.push((icon::ERROR, &entry.path, "required, but not found".into())),
            (_, true) => lines.push((icon::SKIPPED, &entry.path, "not found, skipped".into())),
            _ => {}
        }
    }
    let passed_over = editor.files.value().into_iter().flat_map(|files| &files.passed_over);
    lines.extend(passed_over.map(|name| (icon::SKIPPED, name.as_str(), "passed over".into())));
    theme::card(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        let list = ScrollArea::vertical()
            .id_salt("filenames")
            .max_height(220.0)
            .min_scrolled_height(220.0)
            .auto_shrink([false, true]);
        list.show_rows(ui, 22.0, lines.len(), |ui, range| {
            for (symbol, name, remark) in &lines[range] {
                let (rect, line) = ui.allocate_exact_size(vec2(ui.available_width(), 22.0), Sense::hover());
                let labeled = egui::WidgetInfo::labeled(egui::Role::ListItem, true, name);
                line.widget_info(|| egui::WidgetInfo { current_text_value: Some(remark.clone()), ..labeled.clone() });
                let ink = match *symbol {
                    icon::ERROR => c.error,
                    icon::SKIPPED => c.weak,
                    _ => c.text,
                };
                theme::paint_file(ui, rect, [symbol, name, remark], ink);
            }
        });
    });
}

/// A default for each variable that the step has or uses.
fn variables_ui(ui: &mut Ui, editor: &mut Editor) {
    let step = &mut editor.document.step;
    let patterns = step.files.iter().flat_map(|entry| [&entry.wildcard, &entry.exclude]);
    let texts = step.read_paths().chain(patterns).chain(step.outputs.iter().map(|output| &output.path));
    let locations = step.operations.iter().filter_map(|operation| match operation {
        Operation::Parse { location, .. } => Some(location.as_str()),
        _ => None,
    });
    let texts = texts.map(String::as_str).chain([step.content.location()]).chain(locations);
    let used = texts.flat_map(|text| text.split("${").skip(1)).filter_map(|rest| Some(rest.split_once('}')?.0));
    let names: BTreeSet<String> = used.map(String::from).chain(step.variables.keys().cloned()).collect();
    if !names.is_empty() {
        theme::section(ui, "Variables");
    }
    for name in names {
        form_row(ui, &name, "Its default, unless it is a URL's key. A run can set another with --var.", |ui| {
            let mut value = step.variables.get(&name).cloned().unwrap_or_default();
            if Input::new(&format!("Variable {name}"), 360.0).mono().text(ui, &mut value).changed() {
                step.variables.insert(name.clone(), value);
            }
            if step.variables.contains_key(&name) && Button::symbol(icon::REMOVE, &format!("Unset {name}")).clicked(ui)
            {
                step.variables.remove(&name);
            }
        });
    }
}
