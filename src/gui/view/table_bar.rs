//! The lines above the grid of fields: which table is on show, its settings, and what can be done with it.

use egui::{Sides, Ui};

use super::{
    path_box::{PathBox, outermost_ui},
    table_list::{self, TableLine},
};
use crate::{
    Error,
    error::Setting,
    gui::{
        state::{
            command::Command, editor::Editor, fields::FieldOwner, main_table, path_text::PathKind,
            picking::remove_table, problems::about, tables,
        },
        theme::{self, Button, TextInput, icon},
        words::{self, Tone},
    },
    step::Operation,
};

pub fn ui(ui: &mut Ui, editor: &mut Editor) {
    let owner = editor.panes.selection.owner.clone();
    let is_one_of_several = matches!(owner, FieldOwner::Table(_)) && !editor.document.step.tables.is_empty();
    ui.horizontal(|ui| {
        choice_ui(ui, editor);
        if !is_one_of_several {
            return;
        }
        if Button::new("Map").name("Map of the tables").tip("Shows all tables and their links.").clicked(ui) {
            editor.command = Some(Command::ShowMap);
        }
        let mut name = tables::written_name(&editor.document.step, &owner).to_owned();
        let problem = name_problem(editor, &owner).cloned();
        let name_ui = |ui: &mut Ui| {
            ui.weak("Name");
            let input = TextInput::new("Table name", 170.0).tip("Names its sheet, file or database table.");
            input.problem(problem.as_ref()).text(ui, &mut name).changed()
        };
        let (is_renamed, ()) = Sides::new().shrink_left().show(ui, name_ui, |ui| actions_ui(ui, editor, &owner));
        if is_renamed {
            tables::rename(&mut editor.document.step, &owner, &name);
            editor.panes.viewer.port = owner.port(&editor.document.step).into();
        }
    });
    // An action may have put another table on show.
    let owner = editor.panes.selection.owner.clone();
    location_ui(ui, editor, &owner);
    if let FieldOwner::Parse(index) = owner {
        if let Some(problem) = about(&editor.problems, &Setting::Operation(index)) {
            theme::remark(ui, Tone::Error, &words::report(problem));
        }
    } else if let Some(problem) = name_problem(editor, &owner).or(table_problem(editor, &owner, "location")) {
        theme::remark(ui, Tone::Error, &words::explain(problem));
    }
}

fn name_problem<'a>(editor: &'a Editor, owner: &FieldOwner) -> Option<&'a Error> {
    if *owner == FieldOwner::default() {
        about(&editor.problems, &Setting::Step("name"))
    } else {
        table_problem(editor, owner, "name")
    }
}

fn table_problem<'a>(editor: &'a Editor, owner: &FieldOwner, key: &'static str) -> Option<&'a Error> {
    about(&editor.problems, &Setting::Table(owner.table(&editor.document.step)?.name.clone(), key))
}

/// The list of each table and each Parse.
fn choice_ui(ui: &mut Ui, editor: &mut Editor) {
    let step = &editor.document.step;
    let mut owners = Vec::new();
    let mut lines = Vec::new();
    for table in editor.tables() {
        let symbol = table_list::symbol(table.depth, table.is_off);
        lines.push(TableLine { symbol, remark: table.describe_rows(), name: table.name, depth: table.depth });
        owners.push(table.owner);
    }
    for (index, operation) in step.operations.iter().enumerate() {
        if let Operation::Parse { column, .. } = operation {
            let name = format!("parsed from {column}");
            lines.push(TableLine { symbol: icon::CODE, name, depth: 0, remark: String::new() });
            owners.push(FieldOwner::Parse(index));
        }
    }
    let shown = owners.iter().position(|owner| *owner == editor.panes.selection.owner).unwrap_or(0);
    if let Some(picked) = table_list::ui(ui, "Table to edit", &lines, shown) {
        editor.panes.show_table(step, owners.swap_remove(picked));
    }
}

/// From the right.
fn actions_ui(ui: &mut Ui, editor: &mut Editor, owner: &FieldOwner) {
    if *owner == FieldOwner::default() {
        theme::note(ui, "Main table").on_hover_text("It is always read, and the operations work on its rows.");
        return;
    }
    let step = &mut editor.document.step;
    let is_removed = Button::symbol(icon::REMOVE, "Remove the table").clicked(ui);
    let button = Button::new("Make main").name("Make this the main table");
    let button = button.tip("Makes this the first table, on which the operations work. No table or field is lost.");
    let is_made_main = button.unless(main_table::why_not(step, owner)).clicked(ui);

    let mut is_on = !owner.is_off(step);
    let tip = "A table that is off keeps its fields, but it and its child tables are not read or written.";
    ui.weak(if is_on { "On" } else { "Off" }).on_hover_text(tip);
    ui.add_space(-4.0);
    if theme::switch(ui, &mut is_on, "Read the table").on_hover_text(tip).changed() {
        if is_on { tables::switch_on(step, owner) } else { tables::switch_off(step, owner) }
    }
    if is_removed {
        remove_table(step, &mut editor.panes.selection, owner);
    } else if is_made_main {
        editor.make_main(owner);
    }
}

/// For the rows of a sheet, the switch that says whether the first of them names the columns.
pub fn first_row_ui(ui: &mut Ui, editor: &mut Editor) {
    let Some(coverage) = editor.survey.coverage().filter(|_| editor.panes.selection.owner == FieldOwner::default())
    else {
        return;
    };
    let Some(first_row) = coverage.proposal.as_ref().and_then(|proposal| proposal.first_row.as_ref()) else { return };
    ui.horizontal(|ui| {
        let mut is_names = first_row.is_names;
        let tip = "Takes the names of the columns from the first full row. Switching finds the fields anew.";
        let is_switched = theme::switch(ui, &mut is_names, "Take the first row as names").on_hover_text(tip).changed();
        ui.weak("First row as names").on_hover_text(tip);
        if is_switched && editor.survey.is_coverage_fresh() {
            editor.take_rows(&coverage.outline, &first_row.other_location);
        }
    });
}

/// The main table has its location in the Content tab.
fn location_ui(ui: &mut Ui, editor: &mut Editor, owner: &FieldOwner) {
    let scope = &editor.scope(owner, PathKind::Location);
    let problem = table_problem(editor, owner, "location").cloned();
    let step = &mut editor.document.step;
    let parent = owner.lineage(step).get(1).map(|parent| format!("in each row of {}", tables::name_of(step, parent)));
    let Some(table) = owner.table_mut(step) else { return };
    ui.horizontal(|ui| {
        ui.weak("Has a row for each");
        let input = TextInput::new("Table location", 320.0)
            .tip("The path from its parent's row, or from the document if it starts with /.")
            .problem(problem.as_ref());
        let path_box = PathBox { scope, spotlight: &mut editor.spotlight };
        path_box.location(ui, input, &mut table.location, &mut table.outermost);
        outermost_ui(ui, "Outermost rows of the table only", &[&table.location], &mut table.outermost);
        let place = parent.unwrap_or_else(|| "in the document".into());
        ui.add(egui::Label::new(egui::RichText::new(place).weak()).truncate());
    });
}
