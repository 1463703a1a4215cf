//! The Fields tab: the step's tables, Get Fields, and the grid of fields.

use egui::{Key, Ui};

use super::{field_grid, table_bar};
use crate::{
    Step,
    gui::{
        state::{
            command::Command,
            editor::Editor,
            fields::{FieldOwner, FieldSelection},
            outer_values::{ParentColumn, parent_columns, values_around},
            survey::Coverage,
            tables::{free_name, name_of},
        },
        theme::{self, Button, TextInput, icon},
        words,
    },
    step::{Content, Context, Field, Table},
};

pub fn ui(ui: &mut Ui, editor: &mut Editor) {
    let spacing = std::mem::replace(&mut ui.spacing_mut().item_spacing.y, 0.0);
    theme::toolbar(ui, |ui| toolbar_ui(ui, editor));
    egui::Frame::new().inner_margin(egui::Margin::symmetric(theme::PADDING, 0)).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = spacing;
        ui.push_id("tables", |ui| {
            if FieldOwner::all(&editor.document.step).len() > 1 {
                table_bar::ui(ui, editor);
            }
            table_bar::first_row_ui(ui, editor);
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
    let added = theme::menu_item(ui, icon::ADD, "Empty field", "").clicked().then(|| Field::new("field", ""));
    if matches!((&step.content, &owner), (Content::Xml(_), FieldOwner::Table(_)))
        && theme::menu_item(ui, icon::TABLE, "Empty child table", "").clicked()
    {
        let name = free_name(step, "table");
        if let Some(tables) = owner.tables_mut(step) {
            tables.push(Table { name: name.clone(), ..Table::default() });
        }
        editor.panes.selection.show(FieldOwner::of_port(step, &name).unwrap_or_default());
    }
    let picked = match owner.lineage(step).get(1) {
        Some(parent) => parent_columns_ui(ui, step, &owner, parent),
        None => editor.survey.coverage().and_then(|coverage| values_around_ui(ui, step, &owner, &coverage)),
    };
    if let Some(field) = added.or(picked) {
        editor.panes.add_fields(step, [field]);
    }
}

/// Offers the columns of a child table's parent, and gives the one that is picked.
fn parent_columns_ui(ui: &mut Ui, step: &Step, child: &FieldOwner, parent: &FieldOwner) -> Option<Field> {
    let mut picked = None;
    for (index, ParentColumn { name, field }) in parent_columns(step, child, parent).into_iter().enumerate() {
        if index == 0 {
            theme::menu_title(ui, &format!("Columns of {}", name_of(step, parent)));
        }
        match field {
            Ok(field) => {
                let item = theme::menu_item(ui, icon::of(field.kind), &name, "");
                picked = item.on_hover_text(&field.position).clicked().then_some(field).or(picked);
            }
            Err(why_not) => {
                let item = ui.add_enabled_ui(false, |ui| theme::menu_item(ui, icon::SKIPPED, &name, "")).inner;
                item.on_disabled_hover_text(why_not);
            }
        }
    }
    picked
}

/// Offers the values outside the rows that no field of the table reads yet, and gives the one that is picked.
fn values_around_ui(ui: &mut Ui, step: &Step, owner: &FieldOwner, coverage: &Coverage) -> Option<Field> {
    let rows = coverage.rows_of(owner);
    let mut picked = None;
    for (index, field) in values_around(step, owner, coverage).into_iter().enumerate() {
        if index == 0 {
            theme::menu_title(ui, "Values from outside the rows");
        }
        let nodes = coverage.outline.reach_of(&rows, &field.position, &Context::default()).selected;
        let sample = nodes.first().and_then(|&node| coverage.outline[node].samples.first()).map_or("", String::as_str);
        let item = theme::menu_item(ui, icon::of(field.kind), &field.name, sample);
        picked = item.on_hover_text(&field.position).clicked().then_some(field).or(picked);
    }
    picked
}
