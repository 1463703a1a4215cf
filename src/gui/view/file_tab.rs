//! The File tab: the step's name, and the files that it reads.

use std::collections::BTreeSet;

use egui::{RichText, ScrollArea, Sense, Sides, Ui, vec2};

use super::browse::browse_menu_ui;
use crate::{
    error::Setting,
    files::{Listing, remote::without_secrets},
    gui::{
        paths,
        state::{
            connection::{Connection, UrlUse},
            editor::Editor,
            fields::FieldOwner,
            picker::PickerKind,
            problems::about,
            tables,
        },
        theme::{self, Button, Grid, GridColumn, TextInput, colors, form_row, icon},
        words::{self, Tone},
    },
    step::{FileEntry, Operation, Step},
};

const WILDCARD: &str = "Chooses files in a folder: a regular expression on the whole name, such as \
    orders.*\\.xml, or a plain pattern such as *.xml. Without one, the folder gives all files of the right kind.";

const COLUMNS: [GridColumn; 7] = [
    GridColumn::wide("File or folder", 190.0, "Relative to the step's file. It may hold ${VARIABLES}."),
    GridColumn::wide("Wildcard", 100.0, WILDCARD),
    GridColumn::wide("Exclude", 64.0, "Leaves out the files whose whole name matches this."),
    GridColumn::fixed("Subfolders", 76.0, "Whether to look in the folders inside it too."),
    GridColumn::fixed("Required", 66.0, "Whether finding no file is an error. Otherwise the entry is skipped."),
    GridColumn::fixed("Matches", 142.0, "The files that the entry chooses, and their size."),
    GridColumn::fixed("", 28.0, ""),
];

pub fn ui(ui: &mut Ui, editor: &mut Editor) {
    theme::form(ui, "file", |ui| {
        let problem = about(&editor.problems, &Setting::Step("name"));
        form_row(
            ui,
            "Step name",
            "Names the step, and its sheet or table. No two steps in a folder share one.",
            |ui| {
                let mut name = editor.document.step.name.clone();
                if TextInput::new("Step name", 260.0).problem(problem).text(ui, &mut name).changed() {
                    tables::rename(&mut editor.document.step, &FieldOwner::default(), &name);
                }
            },
        );
        theme::problem(ui, problem);
        add_ui(ui, editor);
        if !editor.document.step.files.is_empty() {
            selected_files_ui(ui, editor);
        }
        variables_ui(ui, &mut editor.document.step);
    });
}

fn selected_files_ui(ui: &mut Ui, editor: &mut Editor) {
    ui.add_space(4.0);
    let heading = |ui: &mut Ui| ui.label(RichText::new("Selected files").font(theme::strong()));
    let was_shown = editor.panes.shows_filenames;
    Sides::new().show(ui, heading, |ui| {
        let button =
            Button::new("Show Filenames").icon(icon::LIST).tip("Lists the files in the order in which they are read.");
        let button = if was_shown { button.selected(true) } else { button };
        if button.clicked(ui) {
            editor.panes.shows_filenames = !was_shown;
        }
    });
    entries_ui(ui, editor);
    remarks_ui(ui, editor);
    if editor.panes.shows_filenames {
        filenames_ui(ui, &filename_lines(editor));
        if !was_shown {
            ui.scroll_to_cursor(None);
        }
    }
}

fn add_ui(ui: &mut Ui, editor: &mut Editor) {
    let mut add = false;
    form_row(ui, "File or folder", "A file, a folder or a zip archive to add. You can also drop files here.", |ui| {
        let input = TextInput::new("File or folder to add", (ui.available_width() - 226.0).min(480.0));
        let typed =
            input.mono().hint("Type a path, browse, or drop files here").text(ui, &mut editor.panes.new_entry.path);
        add |= theme::entered(&typed);
        let ask = browse_menu_ui(ui, "Browse…");
        let picker = &mut editor.picker;
        let folder = &editor.document.folder;
        match ask {
            // A folder waits in the box, since it may need a wildcard.
            Some(PickerKind::Folder) => picker.ask(&editor.workers, PickerKind::Folder, folder, |editor, paths| {
                editor.panes.new_entry.path = editor.document.spell(&paths[0])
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
            editor.panes.connection = Some(Connection::new(UrlUse::Entry, &editor.panes.new_entry.path));
        }
    });
    let blank = editor.panes.new_entry.path.trim().is_empty();
    form_row(ui, "Wildcard", WILDCARD, |ui| {
        let typed = TextInput::new("Wildcard to add", 260.0)
            .mono()
            .hint("Optional, such as *.xml")
            .text(ui, &mut editor.panes.new_entry.wildcard);
        add |= theme::entered(&typed);
        let button = Button::new("Add").icon(icon::ADD).tip("Adds this to the selected files.");
        add |= button.unless(blank.then_some("Name a file or folder first.")).clicked(ui);
    });
    if add && !blank {
        let entry = std::mem::take(&mut editor.panes.new_entry);
        let path = editor.document.spell(&paths::typed(&entry.path, &editor.document.folder));
        editor.add_files([FileEntry { path, ..entry }]);
    }
}

fn entries_ui(ui: &mut Ui, editor: &mut Editor) {
    let entries = &mut editor.document.step.files;
    let listings = editor.preview.listings();
    let mut removed = None;
    Grid::new("files", &COLUMNS, entries.len()).show(ui, |ui, row, column| {
        let entry = &mut entries[row];
        let name = format!("{} of entry {}", COLUMNS[column].title, row + 1);
        let input = |key| TextInput::cell(&name).mono().problem(about(&editor.problems, &Setting::File(row, key)));
        match column {
            0 => {
                input("path").path(ui, &mut entry.path);
            }
            1 => {
                input("wildcard").text(ui, &mut entry.wildcard);
            }
            2 => {
                input("exclude").text(ui, &mut entry.exclude);
            }
            3 | 4 => {
                ui.add_space(4.0);
                theme::tick(ui, if column == 3 { &mut entry.subfolders } else { &mut entry.required }, &name);
            }
            5 => {
                if let Some(listing) = listings.get(row) {
                    matches_ui(ui, listing);
                }
            }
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
    let listings = editor.preview.listings().iter();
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
    if let Some(files) = editor.preview.files().filter(|files| !files.passed_over.is_empty()) {
        let names = words::list(&files.passed_over);
        theme::remark(ui, Tone::Info, &format!("Passed over: {names}. A wildcard or Subfolders takes in more."));
    }
}

/// A line of the list that Show Filenames opens.
struct FilenameLine<'a> {
    symbol: &'static str,
    name: &'a str,
    remark: String,
}

fn filename_lines(editor: &Editor) -> Vec<FilenameLine<'_>> {
    let mut lines = Vec::new();
    let mut add = |symbol, name, remark: &str| lines.push(FilenameLine { symbol, name, remark: remark.into() });
    for (listing, entry) in editor.preview.listings().iter().zip(&editor.document.step.files) {
        for source in &listing.sources {
            add(icon::FILE, &*source.name, "");
        }
        for name in &listing.excluded {
            add(icon::SKIPPED, name, "excluded");
        }
        if listing.repeated > 0 {
            add(icon::SKIPPED, &entry.path, &format!("{} listed before", words::count(listing.repeated, "file")));
        }
        if listing.error.is_some() {
            add(icon::ERROR, &entry.path, "required, but not found");
        } else if listing.missing {
            add(icon::SKIPPED, &entry.path, "not found, skipped");
        }
    }
    for name in editor.preview.files().into_iter().flat_map(|files| &files.passed_over) {
        add(icon::SKIPPED, name, "passed over");
    }
    lines
}

fn filenames_ui(ui: &mut Ui, lines: &[FilenameLine]) {
    let c = colors(ui);
    theme::card(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        let list = ScrollArea::vertical()
            .id_salt("filenames")
            .max_height(220.0)
            .min_scrolled_height(220.0)
            .auto_shrink([false, true]);
        list.show_rows(ui, 22.0, lines.len(), |ui, range| {
            for FilenameLine { symbol, name, remark } in &lines[range] {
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

/// The variables that the step has a default for, or that stand as `${NAME}` in its paths and locations.
fn variable_names(step: &Step) -> BTreeSet<String> {
    let patterns = step.files.iter().flat_map(|entry| [&entry.wildcard, &entry.exclude]);
    let texts = step.read_paths().chain(patterns).chain(step.outputs.iter().map(|output| &output.path));
    let locations = step.operations.iter().filter_map(|operation| match operation {
        Operation::Parse { location, .. } => Some(location.as_str()),
        _ => None,
    });
    let texts = texts.map(String::as_str).chain([step.content.location()]).chain(locations);
    let used = texts.flat_map(|text| text.split("${").skip(1)).filter_map(|rest| rest.split_once('}'));
    used.map(|(name, _)| name.to_owned()).chain(step.variables.keys().cloned()).collect()
}

/// A default for each variable.
fn variables_ui(ui: &mut Ui, step: &mut Step) {
    let names = variable_names(step);
    if !names.is_empty() {
        theme::section(ui, "Variables");
    }
    for name in names {
        form_row(ui, &name, "Its default, unless it is a URL's key. A run can set another with --var.", |ui| {
            let mut value = step.variables.get(&name).cloned().unwrap_or_default();
            if TextInput::new(&format!("Variable {name}"), 360.0).mono().text(ui, &mut value).changed() {
                step.variables.insert(name.clone(), value);
            }
            if step.variables.contains_key(&name) && Button::symbol(icon::REMOVE, &format!("Unset {name}")).clicked(ui)
            {
                step.variables.remove(&name);
            }
        });
    }
}
