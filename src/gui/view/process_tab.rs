//! The Process tab: the operations in their order, and the settings of the one that is selected.

use egui::{Frame, Margin, Panel, RichText, ScrollArea, Sides, Ui};

use super::{
    browse::browse_ui,
    outline::row_choice_ui,
    path_box::{PathBox, outermost_ui},
};
use crate::{
    discover::{Outline, RowPath},
    error::Setting,
    gui::{
        state::{
            editor::Editor,
            fields::FieldOwner,
            outputs::follow_rename,
            panes::Tab,
            path_text::PathKind,
            picker::PickerKind,
            picking::with_predicates,
            problems::about,
            process::{add_port, new_operations, remove_operation},
            survey::walk,
        },
        theme::{self, Button, Dropdown, Grid, GridColumn, TextInput, colors, form_row, icon, switch},
        words::{self, Tone},
    },
    step::{Check, ExtractPort, Operation},
};

/// The most nodes of a column's XML that are offered to a port.
const MAX_NODES: usize = 300;

/// A kind of operation, as the window shows it.
pub struct OperationLabel {
    pub symbol: &'static str,
    name: &'static str,
    does: &'static str,
}

pub fn describe(operation: &Operation) -> OperationLabel {
    let (symbol, name, does) = match operation {
        Operation::Validate { .. } => (icon::VALIDATE, "Validate", "Sets aside rows whose XML does not fit a schema"),
        Operation::Extract { .. } => {
            (icon::EXTRACT, "Extract", "Moves nodes out of an XML column, to ports of their own")
        }
        Operation::Parse { .. } => (icon::TABLE, "Parse", "Turns an XML column into fields"),
        Operation::ToXml { .. } => (icon::CODE, "To XML", "Turns each row into an XML record"),
    };
    OperationLabel { symbol, name, does }
}

pub fn ui(ui: &mut Ui, editor: &mut Editor) {
    if editor.document.step.operations.is_empty() {
        return theme::form(ui, "no operations", |ui| no_operations_ui(ui, editor));
    }
    let frame = Frame::new().inner_margin(Margin::same(8));
    Panel::left("operations").frame(frame).resizable(false).exact_size(216.0).show(ui, |ui| {
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| list_ui(ui, editor));
    });
    let index = editor.panes.operation;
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

fn no_operations_ui(ui: &mut Ui, editor: &mut Editor) {
    ui.weak(match editor.preview.xml_column(&editor.document.step) {
        Some(column) => format!("The column {column} holds XML. Operations work on it after the rows are read."),
        None => "Operations work on the rows after they are read. Most steps need none.".into(),
    });
    ui.spacing_mut().item_spacing.y = 0.0;
    offer_operations_ui(ui, editor, theme::list_row);
}

/// Offers each kind of operation, as an `item` with an icon, a label and a remark.
fn offer_operations_ui(ui: &mut Ui, editor: &mut Editor, item: fn(&mut Ui, &str, &str, &str) -> egui::Response) {
    let column = editor.preview.xml_column(&editor.document.step).unwrap_or_default();
    for operation in new_operations(&column) {
        let OperationLabel { symbol, name, does } = describe(&operation);
        if item(ui, symbol, &format!("Add {name}"), does).clicked() {
            editor.add_operation(operation);
        }
    }
}

fn list_ui(ui: &mut Ui, editor: &mut Editor) {
    ui.spacing_mut().item_spacing.y = 2.0;
    let rows = |stage: usize| editor.preview.main_sheet(stage).map(|sheet| words::number(sheet.rows));
    for (index, operation) in editor.document.step.operations.iter().enumerate() {
        let OperationLabel { mut symbol, name, .. } = describe(operation);
        let counts = match (about(&editor.problems, &Setting::Operation(index)), rows(index).zip(rows(index + 1))) {
            (None, _) if operation.is_off() => "Switched off".into(),
            (None, Some((entering, leaving))) => format!("{entering} in, {leaving} out"),
            (None, None) => "No rows reach it".into(),
            (Some(_), _) => {
                symbol = icon::ERROR;
                "Needs a change".into()
            }
        };
        if index == editor.panes.operation {
            let row = egui::Rect::from_min_size(ui.cursor().min, egui::vec2(ui.available_width(), theme::LIST_ROW));
            ui.painter().rect_filled(row, theme::CORNER, colors(ui).hover);
        }
        if theme::list_row(ui, symbol, &format!("{}. {name}", index + 1), &counts).clicked() {
            editor.panes.operation = index;
        }
    }
    ui.add_space(4.0);
    theme::menu(&Button::new("Add an operation").icon(icon::ADD).link().show(ui), 470.0, |ui| {
        offer_operations_ui(ui, editor, theme::menu_item);
    });
}

fn heading_ui(ui: &mut Ui, editor: &mut Editor, index: usize) {
    let Some(OperationLabel { name, does, .. }) = editor.document.step.operations.get(index).map(describe) else {
        return;
    };
    let title = |ui: &mut Ui| {
        ui.label(RichText::new(name).font(theme::strong()));
        theme::note(ui, does);
    };
    Sides::new().shrink_left().show(ui, title, |ui| {
        ui.spacing_mut().item_spacing.x = 0.0;
        if Button::symbol(icon::REMOVE, "Remove the operation").clicked(ui) {
            return remove_operation(&mut editor.document.step, index);
        }
        let operations = &mut editor.document.step.operations;
        for (symbol, name, to, why_not) in [
            (icon::DOWN, "Do it later", index + 1, "It is the last."),
            (icon::UP, "Do it earlier", index.wrapping_sub(1), "It is the first."),
        ] {
            if Button::symbol(symbol, name).unless((to >= operations.len()).then_some(why_not)).clicked(ui) {
                operations.swap(index, to);
                editor.panes.operation = to;
            }
        }
        let (Operation::Validate { off, .. }
        | Operation::Extract { off, .. }
        | Operation::Parse { off, .. }
        | Operation::ToXml { off, .. }) = &mut operations[index];
        ui.add_space(6.0);
        let mut is_on = !*off;
        switch(ui, &mut is_on, "Do the operation").on_hover_text("Switched off, it lets all rows pass untouched.");
        *off = !is_on;
    });
}

/// The names of the columns that an operation gets.
fn columns(editor: &Editor, index: usize) -> Vec<(String, String)> {
    let columns = editor.preview.main_sheet(index).into_iter().flat_map(|sheet| &sheet.columns);
    columns.map(|column| (column.name.clone(), column.name.clone())).collect()
}

fn column_row(ui: &mut Ui, column: &mut String, columns: Vec<(String, String)>) {
    form_row(ui, "XML column", "The column that holds the XML.", |ui| {
        let shown = if column.is_empty() { "Choose one".into() } else { column.clone() };
        Dropdown::new("XML column", &shown, 200.0).of(ui, column, columns);
    });
}

/// The checks of an operation, if it is a Validate.
fn checks(editor: &mut Editor, index: usize) -> Option<&mut Vec<Check>> {
    match editor.document.step.operations.get_mut(index)? {
        Operation::Validate { checks, .. } => Some(checks),
        _ => None,
    }
}

fn validate_ui(ui: &mut Ui, editor: &mut Editor, index: usize) {
    const COLUMNS: [GridColumn; 3] = [
        GridColumn::wide("Column", 110.0, "The column that holds the XML."),
        GridColumn::wide("XSD file", 240.0, "The schema that it must fit."),
        GridColumn::fixed("", 58.0, ""),
    ];
    let columns = columns(editor, index);
    let count = checks(editor, index).map_or(0, |checks| checks.len());
    let mut removed = None;
    Grid::new("checks", &COLUMNS, count).show(ui, |ui, row, column| {
        let Some(check) = checks(editor, index).map(|checks| &mut checks[row]) else { return };
        let name = format!("{} of check {}", COLUMNS[column].title, row + 1);
        match column {
            0 => {
                let shown = check.column.clone();
                Dropdown::new(&name, &shown, ui.available_width()).of(ui, &mut check.column, columns.clone());
            }
            1 => {
                TextInput::new(&name, ui.available_width()).hint("The schema's path").path(ui, &mut check.xsd);
            }
            _ => {
                let name = format!("Browse for the schema of check {}", row + 1);
                browse_ui(ui, editor, &name, PickerKind::File, move |editor, path| {
                    if let Some(check) = checks(editor, index).and_then(|checks| checks.get_mut(row)) {
                        check.xsd = path;
                    }
                });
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
    let columns = columns(editor, index);
    let outline = editor.column_outline(index);
    let nodes = match &outline {
        Some(Ok(outline)) => offered_nodes(outline),
        _ => Vec::new(),
    };
    let Operation::Extract { column, ports, .. } = &mut editor.document.step.operations[index] else { return };
    column_row(ui, column, columns);
    let mut edit = None;
    let mut removed = None;
    for (place, port) in ports.iter_mut().enumerate() {
        let old = port.name.clone();
        let number = place + 1;
        let mut is_kept = true;
        ui.push_id(number, |ui| theme::card(ui, |ui| is_kept = port_ui(ui, port, number, &nodes)));
        if !is_kept {
            removed = Some(place);
            edit = Some(PortEdit::Removed(old));
        } else if port.name != old {
            edit = Some(PortEdit::Renamed { old, new: port.name.clone() });
        }
    }
    if let Some(place) = removed {
        ports.remove(place);
    }
    let adds = Button::new("Add a port").icon(icon::ADD).link().clicked(ui);
    if let Some(Err(error)) = outline.filter(|_| !column.is_empty()) {
        theme::remark(ui, Tone::Warning, &words::report(&error));
    }
    theme::note(ui, "What remains goes on in the same column of port rows.");
    match edit {
        Some(PortEdit::Renamed { old, new }) => follow_rename(&mut editor.document.step, &old, &new),
        Some(PortEdit::Removed(name)) => editor.document.step.outputs.retain(|output| output.port != name),
        None if adds => add_port(&mut editor.document.step, index),
        None => {}
    }
}

/// A change to a port that its outputs have to follow.
enum PortEdit {
    Renamed { old: String, new: String },
    Removed(String),
}

/// A node of the column's XML that a port could take.
struct OfferedNode {
    path: String,
    name: String,
    depth: usize,
    sample: String,
}

fn offered_nodes(outline: &Outline) -> Vec<OfferedNode> {
    let mut offers = Vec::new();
    for (node, depth) in walk(outline, outline.roots(), |_, _| true).into_iter().take(MAX_NODES) {
        let sample = outline[node].samples.first().cloned().unwrap_or_default();
        offers.push(OfferedNode { path: outline.location(node), name: outline[node].name.clone(), depth, sample });
    }
    offers
}

/// Tells whether the port is to stay.
fn port_ui(ui: &mut Ui, port: &mut ExtractPort, number: usize, offers: &[OfferedNode]) -> bool {
    let mut kept = true;
    ui.horizontal(|ui| {
        TextInput::new(&format!("Name of port {number}"), 130.0).tip("The port's name.").text(ui, &mut port.name);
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
        outermost_ui(ui, &format!("Outermost nodes of port {number} only"), &port.nodes, &mut port.outermost);
        ui.with_layout(egui::Layout::right_to_left(egui::Align::Center), |ui| {
            kept = !Button::symbol(icon::REMOVE, &format!("Remove port {number}")).clicked(ui);
        });
    });
    ui.spacing_mut().item_spacing = egui::vec2(4.0, 0.0);
    // Nodes that the port takes but the previewed rows lack are listed too, so that they can be unticked.
    let unseen = port.nodes.iter().filter(|node| offers.iter().all(|offer| offer.path != **node));
    let unseen: Vec<_> = unseen
        .map(|path| OfferedNode { path: path.clone(), name: path.clone(), depth: 0, sample: String::new() })
        .collect();
    for offer in offers.iter().chain(&unseen) {
        ui.horizontal(|ui| {
            ui.add_space(offer.depth as f32 * 16.0);
            let mut taken = port.nodes.contains(&offer.path);
            if theme::tick(ui, &mut taken, &format!("Extract {} to port {number}", offer.path)).changed() {
                port.nodes.retain(|node| *node != offer.path);
                if taken {
                    port.nodes.push(offer.path.clone());
                }
            }
            ui.label(&offer.name);
            theme::note(ui, words::shorten(&offer.sample, 60));
        });
    }
    kept
}

fn parse_ui(ui: &mut Ui, editor: &mut Editor, index: usize) {
    let columns = columns(editor, index);
    let scope = &editor.scope(&FieldOwner::Parse(index), PathKind::Location);
    let Operation::Parse { column, location, outermost, fields, complete, .. } =
        &mut editor.document.step.operations[index]
    else {
        return;
    };
    column_row(ui, column, columns);
    let mut is_picked = false;
    form_row(ui, "Rows", "The element in each cell that makes a row. The root gives one row for each cell.", |ui| {
        let Some(outline) = scope.outline() else { return };
        let expanded = scope.context.expand_xpath(location).unwrap_or_default();
        let row = outline
            .find(RowPath { location: &expanded, outermost: *outermost })
            .ok()
            .and_then(|rows| rows.first().copied());
        if let Some(picked) = row_choice_ui(ui, outline, &outline.candidates(), row, 320.0) {
            // Positions in one row element mean nothing in another.
            fields.clear();
            *complete = false;
            *location = with_predicates(outline, &picked, location, &scope.context);
            *outermost &= *location != picked;
            is_picked = true;
        }
    });
    form_row(ui, "Location", "The path to that element.", |ui| {
        let input = TextInput::new("Location in the cell", 320.0);
        PathBox { scope, spotlight: &mut editor.spotlight }.location(ui, input, location, outermost);
        outermost_ui(ui, "Outermost rows in the cell only", &[&*location], outermost);
    });
    let names = words::list(&fields.iter().map(|field| &field.name).collect::<Vec<_>>());
    form_row(ui, "Fields", "What is read from each row.", |ui| {
        if Button::new("Get Fields").icon(icon::DISCOVER).clicked(ui) || is_picked {
            editor.proposer.find_parsed_fields(index);
        }
        if Button::new("Edit the fields").link().clicked(ui) {
            editor.panes.tab = Tab::Fields;
            editor.panes.selection.show(FieldOwner::Parse(index));
        }
        theme::note(ui, names);
    });
    form_row(ui, "Complete", "A value that no field reads is an error, so that a new one is not lost.", |ui| {
        theme::tick(ui, complete, "Complete");
    });
}

fn to_xml_ui(ui: &mut Ui, editor: &mut Editor, index: usize) {
    let Operation::ToXml { column, record, .. } = &mut editor.document.step.operations[index] else { return };
    form_row(ui, "New column", "The name of the one column that replaces all others.", |ui| {
        TextInput::new("New column", 200.0).text(ui, column);
    });
    form_row(ui, "Record element", "The name of the element around each row's values.", |ui| {
        TextInput::new("Record element", 200.0).mono().hint("record").text(ui, record);
    });
    theme::note(ui, "If a column is named RECORD_TYPE, its value names the element instead.");
}
