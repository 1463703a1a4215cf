//! The Fields tab: the step's tables, Get Fields, and the grid of fields.

use egui::{Key, ScrollArea, Sides, Ui};

use super::{
    field_grid,
    path_box::{PathBox, outermost_ui},
};
use crate::{
    error::Setting,
    gui::{
        state::{
            command::Command,
            editor::Editor,
            fields::{FieldOwner, FieldSelection},
            outputs::follow_rename,
            path_text::PathKind,
            picking::remove_table,
            problems::about,
            survey::Coverage,
        },
        theme::{self, Button, TextInput, icon},
        words::{self, Tone, unused},
    },
    step::{Content, Context, Field, Operation, Table},
};

pub fn ui(ui: &mut Ui, editor: &mut Editor) {
    let owners = FieldOwner::all(&editor.document.step);
    let spacing = std::mem::replace(&mut ui.spacing_mut().item_spacing.y, 0.0);
    theme::toolbar(ui, |ui| toolbar_ui(ui, editor));
    egui::Frame::new().inner_margin(egui::Margin::symmetric(theme::PADDING, 0)).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = spacing;
        ui.push_id("tables", |ui| {
            if owners.len() > 1 {
                tables_ui(ui, editor, owners);
                table_settings_ui(ui, editor);
            }
        });
    });
    let step = &editor.document.step;
    let owner = &editor.panes.selection.owner;
    if owner.fields(step).is_some_and(|fields| !fields.is_empty()) {
        egui::Frame::new()
            .inner_margin(egui::Margin { left: 6, right: 6, top: 2, bottom: 0 })
            .show(ui, |ui| field_grid::ui(ui, editor));
    } else if !step.content.is_flat() || *owner != FieldOwner::default() {
        theme::empty(
            ui,
            icon::DISCOVER,
            "No fields yet",
            "Get Fields finds them all. Or tick nodes in the outline, one by one.",
        );
    } else {
        theme::empty(
            ui,
            icon::TABLE,
            "Every column is read as text",
            "Get Fields lists them, to give them types or leave some out.",
        );
    }
    let has_keys = !ui.text_edit_focused() && ui.memory(|memory| memory.top_modal_layer().is_none());
    // A Mac's delete key is Backspace.
    let deletes = |input: &egui::InputState| {
        input.key_pressed(Key::Delete) || cfg!(target_os = "macos") && input.key_pressed(Key::Backspace)
    };
    if has_keys && ui.input(deletes) {
        editor.panes.edit_fields(&mut editor.document.step, FieldSelection::remove);
    }
}

fn toolbar_ui(ui: &mut Ui, editor: &mut Editor) {
    let why_not = editor.document.step.files.is_empty().then_some("Add a file in the File tab first.");
    let get = Button::new("Get Fields")
        .icon(icon::DISCOVER)
        .tip("Adds what the files hold and the list lacks. Your edits stay.");
    if get.unless(why_not).clicked(ui) {
        editor.get_fields();
    }
    theme::menu(&Button::new("Add").name("Add a field or table").icon(icon::ADD).show(ui), 320.0, |ui| {
        add_ui(ui, editor)
    });
    TextInput::new("Filter the fields", 150.0)
        .icon(icon::FILTER)
        .hint("Filter")
        .text(ui, &mut editor.panes.selection.filter);
    ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
        let all = editor.panes.selection.all_options;
        let button = Button::new("All options").icon(icon::OPTIONS).selected(all);
        if button.tip("Shows symbols, sizes, trimming and repeats.").clicked(ui) {
            editor.panes.selection.all_options = !all;
        }
        let selected = editor.panes.selection.rows.len();
        if selected == 0 {
            return;
        }
        ui.spacing_mut().item_spacing.x = 0.0;
        ui.add_space(4.0);
        for (symbol, name, command) in [
            (icon::REMOVE, "Remove the selected fields", Command::RemoveFields),
            (icon::DOWN, "Move down", Command::MoveDown),
            (icon::UP, "Move up", Command::MoveUp),
        ] {
            if Button::symbol(symbol, name).clicked(ui) {
                editor.command = Some(command);
            }
        }
        ui.add_space(6.0);
        theme::note(ui, format!("{} selected", words::number(selected)))
            .on_hover_text("An edit to one of them is made to all.");
    });
}

fn add_ui(ui: &mut Ui, editor: &mut Editor) {
    let step = &mut editor.document.step;
    let owner = editor.panes.selection.owner.clone();
    let mut added = theme::menu_item(ui, icon::ADD, "Empty field", "").clicked().then(|| Field::new("field", ""));
    if matches!((&step.content, &owner), (Content::Xml(_), FieldOwner::Table(_)))
        && theme::menu_item(ui, icon::TABLE, "Empty child table", "").clicked()
    {
        let name = unused("table", |name| FieldOwner::of_port(step, name).is_some());
        if let Some(tables) = owner.tables_mut(step) {
            tables.push(Table { name: name.clone(), ..Table::default() });
        }
        editor.panes.selection.show(FieldOwner::of_port(step, &name).unwrap_or_default());
    }
    if owner == FieldOwner::default()
        && let Some(coverage) = editor.survey.coverage()
        && let Some(header) = headers_ui(ui, &coverage, &step.fields)
    {
        added = Some(header);
    }
    if let Some(field) = added {
        editor.panes.add_fields(&mut editor.document.step, [field]);
    }
}

/// Offers the values outside the rows that no field reads yet, and gives the one that is picked.
fn headers_ui(ui: &mut Ui, coverage: &Coverage, fields: &[Field]) -> Option<Field> {
    let row = coverage.row?;
    let headers = &coverage.proposal.as_ref()?.headers;
    let lacking = headers.iter().filter(|header| fields.iter().all(|field| field.position != header.position));
    let mut picked = None;
    for (index, header) in lacking.enumerate() {
        if index == 0 {
            theme::menu_title(ui, "Values from outside the rows");
        }
        let nodes = coverage.outline.reach_of(&[row], &header.position, &Context::default()).selected;
        let sample = nodes.first().and_then(|&node| coverage.outline[node].samples.first()).map_or("", String::as_str);
        let item = theme::menu_item(ui, icon::of(header.kind), &header.name, sample);
        if item.on_hover_text(&header.position).clicked() {
            picked = Some(header.clone());
        }
    }
    picked
}

/// A button for each table and each Parse.
fn tables_ui(ui: &mut Ui, editor: &mut Editor, owners: Vec<FieldOwner>) {
    ScrollArea::horizontal().id_salt("tables").show(ui, |ui| {
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            for owner in owners {
                let step = &editor.document.step;
                let (symbol, label) = match &owner {
                    FieldOwner::Parse(index) => match &step.operations[*index] {
                        Operation::Parse { column, .. } => (icon::CODE, format!("parsed from {column}")),
                        _ => continue,
                    },
                    FieldOwner::Table(path) if path.is_empty() => (icon::TABLE, owner.port(step).to_owned()),
                    FieldOwner::Table(_) => (icon::OUTLINE, owner.port(step).to_owned()),
                };
                let name = format!("Fields of {label}");
                if Button::new(words::visible(&label))
                    .name(&name)
                    .icon(symbol)
                    .selected(editor.panes.selection.owner == owner)
                    .clicked(ui)
                {
                    editor.panes.viewer.show_port(owner.port(step));
                    editor.panes.selection.show(owner);
                }
            }
        });
    });
}

/// The name and location of the child table on show, or what is wrong with the Parse on show.
fn table_settings_ui(ui: &mut Ui, editor: &mut Editor) {
    let owner = editor.panes.selection.owner.clone();
    let scope = &editor.scope(&owner, PathKind::Location);
    let step = &mut editor.document.step;
    if let FieldOwner::Parse(index) = owner {
        let problem = about(&editor.problems, &Setting::Operation(index));
        if let Some(problem) = problem {
            theme::remark(ui, Tone::Error, &words::report(problem));
        }
    }
    let Some(table) = owner.table_mut(step) else { return };
    let before = table.name.clone();
    let [name, location] =
        ["name", "location"].map(|key| about(&editor.problems, &Setting::Table(before.clone(), key)));
    let settings = |ui: &mut Ui| {
        ui.weak("Table");
        TextInput::new("Table name", 150.0)
            .tip("The name of its port, sheet or file.")
            .problem(name)
            .text(ui, &mut table.name);
        ui.weak("has a row for each");
        let input = TextInput::new("Table location", 240.0)
            .tip("The path from its parent's row, or from the document if it starts with /.")
            .problem(location);
        PathBox { scope, spotlight: &mut editor.spotlight }.location(
            ui,
            input,
            &mut table.location,
            &mut table.outermost,
        );
        outermost_ui(ui, "Outermost rows of the table only", &[&table.location], &mut table.outermost);
        table.name.clone()
    };
    let (after, removed) = Sides::new()
        .shrink_left()
        .show(ui, settings, |ui| Button::symbol(icon::REMOVE, "Remove the table").clicked(ui));
    if let Some(problem) = name.or(location) {
        theme::remark(ui, Tone::Error, &words::explain(problem));
    }
    if after != before {
        follow_rename(step, &before, &after);
        editor.panes.viewer.port = after;
    }
    if removed {
        remove_table(step, &mut editor.panes.selection, &owner);
    }
}
