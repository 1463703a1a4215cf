//! The Process tab: the operations in their order, and the settings of the one that is selected.

use egui::{Frame, Margin, Panel, RichText, ScrollArea, Sides, Ui};

use super::{browse_ui, outline::row_choice_ui};
use crate::{
    discover::Outline,
    error::Setting,
    gui::{
        state::{
            editor::{Editor, Tab},
            fields::Owner,
            outputs::follow_rename,
            picker::Ask,
            picking::with_predicates,
            problems::about,
            process::{add_port, kinds},
            survey::{elements, walk},
        },
        theme::{self, Button, Choice, Column, Grid, Input, colors, form_row, icon, switch},
        words::{self, Tone},
    },
    step::{Check, ExtractPort, Operation},
};

/// The most nodes of a column's XML that are offered to a port.
const MOST_NODES: usize = 300;

/// An operation's icon, its name and what it does.
pub fn describe(operation: &Operation) -> (&'static str, &'static str, &'static str) {
    match operation {
        Operation::Validate { .. } => (icon::VALIDATE, "Validate", "Sets aside rows whose XML does not fit a schema"),
        Operation::Extract { .. } => {
            (icon::EXTRACT, "Extract", "Moves nodes out of an XML column, to ports of their own")
        }
        Operation::Parse { .. } => (icon::TABLE, "Parse", "Turns an XML column into fields"),
        Operation::ToXml { .. } => (icon::CODE, "To XML", "Turns each row into an XML record"),
    }
}

pub fn ui(ui: &mut Ui, editor: &mut Editor) {
    if editor.document.step.operations.is_empty() {
        return theme::form(ui, "no operations", |ui| {
            ui.weak(match editor.xml_column() {
                Some(column) => {
                    format!("The column {column} holds XML. Operations work on it after the rows are read.")
                }
                None => "Operations work on the rows after they are read. Most steps need none.".into(),
            });
            ui.spacing_mut().item_spacing.y = 0.0;
            for blank in kinds(&editor.xml_column().unwrap_or_default()) {
                let (symbol, name, does) = describe(&blank);
                if theme::list_row(ui, symbol, &format!("Add {name}"), does).clicked() {
                    editor.add_operation(blank);
                }
            }
        });
    }
    let frame = Frame::new().inner_margin(Margin::same(8));
    Panel::left("operations").frame(frame).resizable(false).exact_size(216.0).show(ui, |ui| {
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| list_ui(ui, editor));
    });
    let index = editor.operation;
    theme::form(ui, "operation", |ui| {
        heading_ui(ui, editor, index);
        match editor.document.step.operations.get(index) {
            Some(Operation::Validate { .. }) => validate_ui(ui, editor, index),
            Some(Operation::Extract { .. }) => extract_ui(ui, editor, index),
            Some(Operation::Parse { .. }) => parse_ui(ui, editor, index),
            Some(Operation::ToXml { .. }) => to_xml_ui(ui, editor, index),
            None => {}
        }
        // It stands last, so that no setting moves when it comes and goes.
        if let Some(problem) = about(&editor.problems, &Setting::Operation(index)) {
            theme::remark(ui, Tone::Error, &words::report(problem));
        }
    });
}

fn list_ui(ui: &mut Ui, editor: &mut Editor) {
    ui.spacing_mut().item_spacing.y = 2.0;
    let rows =
        |stage: usize| editor.stages.get(stage).and_then(|stage| stage.sheets.first()).map(|it| words::number(it.rows));
    for (index, operation) in editor.document.step.operations.iter().enumerate() {
        let (mut symbol, name, _) = describe(operation);
        let counts = match (about(&editor.problems, &Setting::Operation(index)), rows(index).zip(rows(index + 1))) {
            (None, _) if operation.is_off() => "Switched off".into(),
            (None, Some((entering, leaving))) => format!("{entering} in, {leaving} out"),
            (None, None) => "No rows reach it".into(),
            (Some(_), _) => {
                symbol = icon::ERROR;
                "Needs a change".into()
            }
        };
        if index == editor.operation {
            let row = egui::Rect::from_min_size(ui.cursor().min, egui::vec2(ui.available_width(), theme::LIST_ROW));
            ui.painter().rect_filled(row, theme::CORNER, colors(ui).hover);
        }
        if theme::list_row(ui, symbol, &format!("{}. {name}", index + 1), &counts).clicked() {
            editor.operation = index;
        }
    }
    ui.add_space(4.0);
    theme::menu(&Button::new("Add an operation").icon(icon::ADD).link().show(ui), 470.0, |ui| {
        for blank in kinds(&editor.xml_column().unwrap_or_default()) {
            let (symbol, name, does) = describe(&blank);
            if theme::menu_item(ui, symbol, &format!("Add {name}"), does).clicked() {
                editor.add_operation(blank);
            }
        }
    });
}

fn heading_ui(ui: &mut Ui, editor: &mut Editor, index: usize) {
    let Some((_, name, does)) = editor.document.step.operations.get(index).map(describe) else { return };
    let title = |ui: &mut Ui| {
        ui.label(RichText::new(name).font(theme::strong()));
        theme::note(ui, does);
    };
    Sides::new().shrink_left().show(ui, title, |ui| {
        ui.spacing_mut().item_spacing.x = 0.0;
        if Button::symbol(icon::REMOVE, "Remove the operation").clicked(ui) {
            return editor.remove_operation(index);
        }
        let operations = &mut editor.document.step.operations;
        for (symbol, name, to, why_not) in [
            (icon::DOWN, "Do it later", index + 1, "It is the last."),
            (icon::UP, "Do it earlier", index.wrapping_sub(1), "It is the first."),
        ] {
            if Button::symbol(symbol, name).unless((to >= operations.len()).then_some(why_not)).clicked(ui) {
                operations.swap(index, to);
                editor.operation = to;
            }
        }
        let (Operation::Validate { off, .. }
        | Operation::Extract { off, .. }
        | Operation::Parse { off, .. }
        | Operation::ToXml { off, .. }) = &mut operations[index];
        ui.add_space(6.0);
        *off ^= switch(ui, &mut !*off, "Do the operation")
            .on_hover_text("Switched off, it lets all rows pass untouched.")
            .changed();
    });
}

/// The names of the columns that an operation gets.
fn columns(editor: &Editor, index: usize) -> Vec<(String, String)> {
    let columns =
        editor.stages.get(index).and_then(|stage| stage.sheets.first()).into_iter().flat_map(|sheet| &sheet.columns);
    columns.map(|column| (column.name.clone(), column.name.clone())).collect()
}

fn column_row(ui: &mut Ui, column: &mut String, columns: Vec<(String, String)>) {
    form_row(ui, "XML column", "The column that holds the XML.", |ui| {
        let shown = if column.is_empty() { "Choose one".into() } else { column.clone() };
        Choice::new("XML column", &shown, 200.0).of(ui, column, columns);
    });
}

fn validate_ui(ui: &mut Ui, editor: &mut Editor, index: usize) {
    const COLUMNS: [Column; 3] = [
        Column::wide("Column", 110.0, "The column that holds the XML."),
        Column::wide("XSD file", 240.0, "The schema that it must fit."),
        Column::fixed("", 58.0, ""),
    ];
    fn checks(editor: &mut Editor, index: usize) -> Option<&mut Vec<Check>> {
        if let Operation::Validate { checks, .. } = editor.document.step.operations.get_mut(index)? {
            Some(checks)
        } else {
            None
        }
    }
    let (columns, count, mut removed) = (columns(editor, index), checks(editor, index).map_or(0, |it| it.len()), None);
    Grid::new("checks", &COLUMNS, count).show(ui, |ui, row, column| {
        let Some(check) = checks(editor, index).map(|checks| &mut checks[row]) else { return };
        let name = format!("{} of check {}", COLUMNS[column].title, row + 1);
        match column {
            0 => {
                _ = Choice::new(&name, &check.column.clone(), ui.available_width()).of(
                    ui,
                    &mut check.column,
                    columns.clone(),
                )
            }
            1 => _ = Input::new(&name, ui.available_width()).hint("The schema's path").path(ui, &mut check.xsd),
            _ => {
                browse_ui(
                    ui,
                    editor,
                    &format!("Browse for the schema of check {}", row + 1),
                    Ask::File,
                    move |editor, path| {
                        if let Some(check) = checks(editor, index).and_then(|checks| checks.get_mut(row)) {
                            check.xsd = path;
                        }
                    },
                );
                if Button::symbol(icon::REMOVE, &format!("Remove check {}", row + 1)).clicked(ui) {
                    removed = Some(row);
                }
            }
        }
    });
    let Some(checks) = checks(editor, index) else { return };
    if let Some(row) = removed {
        checks.remove(row);
    }
    if Button::new("Add a check").icon(icon::ADD).link().clicked(ui) {
        checks.push(Check::default());
    }
    theme::note(ui, "Rows that fail go to port invalid, with the reason in errorMessage.");
}

fn extract_ui(ui: &mut Ui, editor: &mut Editor, index: usize) {
    let (columns, outline) = (columns(editor, index), editor.column_outline(index));
    let mut nodes = Vec::new();
    if let Some(Ok(outline)) = &outline {
        for (node, depth) in walk(outline, outline.roots(), |_, _| true).into_iter().take(MOST_NODES) {
            let sample = outline[node].samples.first().cloned().unwrap_or_default();
            nodes.push(Offer { path: outline.location(node), name: outline[node].name.clone(), depth, sample });
        }
    }
    let Operation::Extract { column, ports, .. } = &mut editor.document.step.operations[index] else { return };
    column_row(ui, column, columns);
    let (mut renamed, mut number) = (None, 0);
    ports.retain_mut(|port| {
        let (before, mut kept) = (port.name.clone(), true);
        number += 1;
        ui.push_id(number, |ui| theme::card(ui, |ui| kept = port_ui(ui, port, number, &nodes)));
        if !kept || port.name != before {
            renamed = Some((before, kept.then(|| port.name.clone())));
        }
        kept
    });
    let adds = Button::new("Add a port").icon(icon::ADD).link().clicked(ui);
    if let Some(Err(error)) = outline.filter(|_| !column.is_empty()) {
        theme::remark(ui, Tone::Warning, &words::report(&error));
    }
    theme::note(ui, "What remains goes on in the same column of port rows.");
    match renamed {
        Some((old, Some(new))) => follow_rename(&mut editor.document.step, &old, &new),
        Some((old, None)) => editor.document.step.outputs.retain(|output| output.port != old),
        None if adds => add_port(&mut editor.document.step, index),
        None => {}
    }
}

/// A node of the column's XML that a port could take.
struct Offer {
    path: String,
    name: String,
    depth: usize,
    sample: String,
}

/// Tells whether the port is to stay.
fn port_ui(ui: &mut Ui, port: &mut ExtractPort, number: usize, offers: &[Offer]) -> bool {
    let mut kept = true;
    ui.horizontal(|ui| {
        Input::new(&format!("Name of port {number}"), 130.0).tip("The port's name.").text(ui, &mut port.name);
        for (label, tip, on) in [
            ("Keep tags", "Leaves each node's empty tag behind in what remains.", &mut port.keep_tags),
            (
                "Keep namespace",
                "Has each node declare the default namespace that it inherited.",
                &mut port.keep_namespace,
            ),
        ] {
            switch(ui, on, &format!("{label} of port {number}")).on_hover_text(tip);
            ui.weak(label);
        }
        ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
            kept = !Button::symbol(icon::REMOVE, &format!("Remove port {number}")).clicked(ui);
        });
    });
    ui.spacing_mut().item_spacing = egui::vec2(4.0, 0.0);
    let unseen = port.nodes.iter().filter(|node| offers.iter().all(|offer| offer.path != **node));
    let unseen: Vec<_> =
        unseen.map(|it| Offer { path: it.clone(), name: it.clone(), depth: 0, sample: String::new() }).collect();
    for offer in offers.iter().chain(&unseen) {
        ui.horizontal(|ui| {
            ui.add_space(offer.depth as f32 * 16.0);
            let mut taken = port.nodes.contains(&offer.path);
            if theme::tick(ui, &mut taken, &format!("Extract {} to port {number}", offer.path)).changed() {
                port.nodes.retain(|node| *node != offer.path);
                port.nodes.extend(taken.then(|| offer.path.clone()));
            }
            ui.label(&offer.name);
            theme::note(ui, words::shorten(&offer.sample, 60));
        });
    }
    kept
}

fn parse_ui(ui: &mut Ui, editor: &mut Editor, index: usize) {
    let (columns, outline) = (columns(editor, index), editor.column_outline(index));
    let Operation::Parse { column, location, fields, .. } = &mut editor.document.step.operations[index] else { return };
    column_row(ui, column, columns);
    let (outline, mut is_picked) = (outline.and_then(Result::ok), false);
    form_row(ui, "Rows", "The element in each cell that makes a row. The root gives one row for each cell.", |ui| {
        let Some(outline) = &outline else { return };
        let row = outline.find(location).ok().and_then(|rows| rows.first().copied());
        if let Some(picked) = row_choice_ui(ui, outline, &outline.candidates(), row, 320.0) {
            // Positions in one row element mean nothing in another.
            (*location, *fields, is_picked) = (with_predicates(outline, &picked, location), Vec::new(), true);
        }
    });
    form_row(ui, "Location", "The path to that element.", |ui| {
        let paths = || outline.as_ref().map(|outline| elements(outline, Outline::location)).unwrap_or_default();
        Input::new("Location in the cell", 320.0).mono().complete(&paths).text(ui, location);
    });
    let names = words::list(&fields.iter().map(|field| &field.name).collect::<Vec<_>>());
    form_row(ui, "Fields", "What is read from each row.", |ui| {
        if Button::new("Get Fields").icon(icon::DISCOVER).clicked(ui) || is_picked {
            editor.get_parsed_fields(index);
        }
        if Button::new("Edit the fields").link().clicked(ui) {
            editor.tab = Tab::Fields;
            editor.selection.show(Owner::Parse(index));
        }
        theme::note(ui, names);
    });
}

fn to_xml_ui(ui: &mut Ui, editor: &mut Editor, index: usize) {
    let Operation::ToXml { column, record, .. } = &mut editor.document.step.operations[index] else { return };
    form_row(ui, "New column", "The name of the one column that replaces all others.", |ui| {
        Input::new("New column", 200.0).text(ui, column);
    });
    form_row(ui, "Record element", "The name of the element around each row's values.", |ui| {
        Input::new("Record element", 200.0).mono().hint("record").text(ui, record);
    });
    theme::note(ui, "If a column is named RECORD_TYPE, its value names the element instead.");
}
