//! The Output tab: where the rows of each port go, and how the last run went.

use std::path::Path;

use egui::{Align, Layout, RichText, Ui};

use super::browse::browse_ui;
use crate::{
    Error, Step,
    error::Setting,
    gui::{
        state::{
            command::Command,
            connection::{Connection, UrlUse},
            editor::Editor,
            outputs::{format_of, guard_formulas, propose, reformat, set_path},
            picker::PickerKind,
            run::is_clean,
        },
        theme::{self, Button, Dropdown, TextInput, colors, icon, switch},
        words::{self, Tone},
    },
    output::Format,
    port::{PortId, Ports, REJECTS, ROWS},
    step::Output,
};

/// The rows of a sheet, apart from its header.
const SHEET_ROWS: u64 = (1 << 20) - 1;

pub fn ui(ui: &mut Ui, editor: &mut Editor) {
    let ports: Ports =
        editor.preview.last_stage(&editor.document.step).map(|stage| stage.ports.clone()).unwrap_or_default();
    theme::form(ui, "output", |ui| {
        ui.push_id("last run", |ui| last_run_ui(ui, editor));
        let mut removed = None;
        for index in 0..editor.document.step.outputs.len() {
            ui.push_id(index, |ui| theme::card(ui, |ui| removed = removed.or(output_ui(ui, editor, index, &ports))));
        }
        if let Some(index) = removed {
            editor.document.step.outputs.remove(index);
        }
        unassigned_ports_ui(ui, editor, &ports);
        ui.horizontal(|ui| {
            add_output_ui(ui, editor, &ports);
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| step_buttons_ui(ui, editor));
        });
    });
}

fn unassigned_ports_ui(ui: &mut Ui, editor: &mut Editor, ports: &Ports) {
    let taken = editor.preview.taken_ports(&editor.document);
    for port in ports.ids() {
        if editor.document.step.outputs.iter().any(|output| ports.find(&output.port) == Ok(port)) {
            continue;
        }
        let mut destination = describe_destination(editor, ports, port).filter(|_| taken[port]);
        if ports.unread() == Some(port) {
            let place = destination.unwrap_or_else(|| "Only a warning names them.".into());
            destination = Some(format!("Values that no field reads, if there are any. {place}"));
        }
        unassigned_ui(ui, editor, &ports[port].name, destination);
    }
    // While the step is wrong its ports are unknown, but it will have this one.
    if ports.as_slice().is_empty() && editor.document.step.outputs.is_empty() {
        unassigned_ui(ui, editor, ROWS, None);
    }
}

fn add_output_ui(ui: &mut Ui, editor: &mut Editor, ports: &Ports) {
    theme::menu(&Button::new("Add an output").icon(icon::ADD).link().show(ui), 200.0, |ui| {
        let mut names: Vec<&str> = ports.as_slice().iter().map(|port| &*port.name).collect();
        if names.is_empty() {
            names.push(ROWS);
        }
        for name in names {
            if theme::menu_item(ui, icon::TABLE, &format!("For {name}"), "").clicked() {
                propose(&mut editor.document.step, name);
            }
        }
    });
}

/// From the right.
fn step_buttons_ui(ui: &mut Ui, editor: &mut Editor) {
    let tip = "The step as it is saved, to read or copy.";
    if Button::new("Show step file").icon(icon::STEP).quiet().tip(tip).clicked(ui) {
        editor.command = Some(Command::ShowRon);
    }
    let tip = "Copies the line that runs this step without a window, for a script or a scheduler.";
    if Button::new("Copy command").icon(icon::TERMINAL).quiet().tip(tip).clicked(ui) {
        editor.command = Some(Command::CopyLine);
    }
}

fn last_run_ui(ui: &mut Ui, editor: &mut Editor) {
    let summary = match editor.runner.last() {
        Some(Ok(summary)) => summary.clone(),
        Some(Err(error)) => {
            return theme::remark(ui, Tone::Error, &format!("The run failed. {}", words::report(error)));
        }
        None => return,
    };
    let tone = if is_clean(&summary) { Tone::Done } else { Tone::Info };
    for file in &summary.files_written {
        written_ui(ui, editor, file, tone);
    }
    for warning in &summary.warnings {
        theme::remark(ui, Tone::Warning, &words::report(warning));
    }
    if summary.footer_rows > 0 {
        theme::remark(ui, Tone::Warning, &format!("Left out {}.", words::count(summary.footer_rows, "footer row")));
    }
    if summary.repairs > 0 {
        theme::remark(ui, Tone::Warning, &format!("The files needed {}.", words::count(summary.repairs, "repair")));
    }
}

fn written_ui(ui: &mut Ui, editor: &mut Editor, file: &str, tone: Tone) {
    let path = Path::new(file);
    let name = words::file_name(file);
    let label = format!("Wrote {}", editor.document.spell(path));
    ui.horizontal(|ui| {
        tone.mark(ui);
        ui.scope(|ui| {
            ui.set_max_width((ui.available_width() - 190.0).max(60.0));
            ui.add(egui::Label::new(label).truncate()).on_hover_text(file);
        });
        ui.spacing_mut().item_spacing.x = 0.0;
        // A step may give its output any ending, and a desktop runs some.
        let is_data = Format::of_path(path).is_some();
        for (label, target) in [("Open", Some(path).filter(|_| is_data)), ("Open its folder", path.parent())] {
            if let Some(target) = target.filter(|_| path.is_absolute())
                && Button::new(label).name(&format!("{label}: {name}")).link().clicked(ui)
            {
                editor.runner.launch(&editor.workers, target.into());
            }
        }
    });
}

/// The room for the ports' names.
fn name_width(editor: &Editor) -> f32 {
    let ports = editor.preview.last_stage(&editor.document.step).into_iter().flat_map(|stage| stage.ports.as_slice());
    (ports.map(|port| port.name.chars().count()).max().unwrap_or(0) as f32 * 7.5).clamp(110.0, 200.0)
}

fn port_name_ui(ui: &mut Ui, editor: &Editor, port: &str) {
    let (rect, response) = ui.allocate_exact_size(egui::vec2(name_width(editor), theme::ROW), egui::Sense::hover());
    theme::paint_text(ui, rect, Align::Min, port, theme::strong(), colors(ui).text);
    response.on_hover_text(format!("The rows of port {port}."));
}

/// What becomes of a table that goes where another goes.
fn describe_destination(editor: &Editor, ports: &Ports, port: PortId) -> Option<String> {
    let parent = ports.goes_with(port)?;
    let mut above = std::iter::successors(Some(parent), |&port| ports.goes_with(port));
    let outputs = &editor.document.step.outputs;
    let Some(output) = above.find_map(|port| outputs.iter().find(|output| ports.find(&output.port) == Ok(port))) else {
        return ports.role(port).is_table().then(|| "Goes where the main table goes.".into());
    };
    let file = words::file_name(&output.path);
    Some(match format_of(output) {
        _ if file.is_empty() => format!("Discarded with {}.", output.port),
        _ if output.nest && ports.parent(port).is_some() => format!("A column of {}.", ports[parent].name),
        Some(Format::Xlsx) => format!("A sheet in {file}."),
        Some(Format::Sqlite) => format!("A table in {file}."),
        _ => format!("A file beside {file}."),
    })
}

/// A port without an output of its own. `destination` says where its rows go, if they go with a parent's.
fn unassigned_ui(ui: &mut Ui, editor: &mut Editor, port: &str, destination: Option<String>) {
    let has_rows = editor.preview.last_stage(&editor.document.step).is_some_and(|stage| stage.has_rows_in(port));
    let (tone, text) = match (destination, port) {
        (Some(destination), _) => (None, destination),
        (_, REJECTS) => (None, "A bad row or a damaged file stops the run.".into()),
        (_, ROWS) => (Some(Tone::Warning), "No destination yet.".into()),
        _ if has_rows => (Some(Tone::Error), "Its rows have nowhere to go.".into()),
        _ => (Some(Tone::Warning), "A row here would stop the run.".into()),
    };
    ui.horizontal(|ui| {
        ui.add_space(11.0);
        port_name_ui(ui, editor, port);
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.add_space(11.0);
            if port != ROWS
                && Button::new("Discard")
                    .name(&format!("Discard {port}"))
                    .quiet()
                    .tip("Drops these rows on purpose.")
                    .clicked(ui)
            {
                editor.document.step.outputs.push(Output { port: port.into(), ..Output::default() });
            }
            if Button::new("Write to a file").name(&format!("Write {port} to a file")).clicked(ui) {
                propose(&mut editor.document.step, port);
            }
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                if let Some(tone) = tone {
                    tone.mark(ui);
                }
                ui.add(egui::Label::new(RichText::new(text).weak()).truncate());
            });
        });
    });
}

/// Gives the output's index if it is to be removed.
fn output_ui(ui: &mut Ui, editor: &mut Editor, index: usize, ports: &Ports) -> Option<usize> {
    let is_about_it = |problem: &&Error| matches!(problem.setting, Some(Setting::Output(at, _)) if at == index);
    let problem = editor.problems.iter().find(is_about_it).cloned();
    let outputs = &editor.document.step.outputs;
    let port = outputs[index].port.clone();
    let file = words::file_name(&outputs[index].path).to_owned();
    let earlier = outputs[..index].iter().filter(|output| output.port == port).count();
    // What tells this output's controls from those of others: "of rows", "2 of rows".
    let of = if earlier == 0 { format!("of {port}") } else { format!("{} of {port}", earlier + 1) };
    let mut removed = false;
    ui.horizontal(|ui| {
        port_name_ui(ui, editor, &port);
        let format = format_of(&editor.document.step.outputs[index]);
        format_ui(ui, &mut editor.document.step, index, &of);
        path_ui(ui, &mut editor.document.step.outputs[index], format, &of, problem.as_ref());
        browse_ui(ui, editor, &format!("Browse for the path {of}"), PickerKind::Save(&file), move |editor, path| {
            set_path(&mut editor.document.step, index, path)
        });
        if Button::symbol(icon::CLOUD, &format!("Browse a store for the path {of}")).clicked(ui) {
            editor.panes.connection =
                Some(Connection::new(UrlUse::Output(index), &editor.document.step.outputs[index].path));
        }
        removed = Button::symbol(icon::REMOVE, &format!("Remove the output {of}")).clicked(ui);
    });
    let indent = name_width(editor) + 8.0;
    let output = &mut editor.document.step.outputs[index];
    let has_children = ports.find(&port).is_ok_and(|own| ports.children(own).next().is_some());
    if let Some(format) = format_of(output) {
        ui.horizontal_top(|ui| {
            ui.add_space(indent);
            ui.horizontal_wrapped(|ui| options_ui(ui, output, format, &of, has_children));
        });
    }
    if port == ROWS && format_of(output) == Some(Format::Xlsx) {
        too_many_rows_ui(ui, editor);
    }
    if ports.is_off(&port) {
        theme::remark(ui, Tone::Info, "This table is switched off, so it is not written.");
    }
    if let Some(problem) = &problem {
        theme::remark(ui, Tone::Error, &words::explain(problem));
    }
    removed.then_some(index)
}

fn format_ui(ui: &mut Ui, step: &mut Step, index: usize, of: &str) {
    let output = &step.outputs[index];
    let format = format_of(output);
    let shown = format.map_or(if output.path.is_empty() { "Discarded" } else { "Choose a format" }, Format::label);
    let options = Format::ALL.map(|format| (Some(format), format.label()));
    let mut picked = format;
    Dropdown::new(&format!("Format {of}"), shown, 150.0).tip("The kind of file.").of(ui, &mut picked, options);
    if picked != format
        && let Some(picked) = picked
    {
        reformat(step, index, picked);
    }
}

/// `format` is the one that the output had at the start of this frame.
fn path_ui(ui: &mut Ui, output: &mut Output, format: Option<Format>, of: &str, problem: Option<&Error>) {
    let name = format!("Path {of}");
    let input = TextInput::new(&name, ui.available_width() - 102.0).hint("Without a path, the rows are discarded");
    let input = input.tip("Relative to the step's file. Its ending decides the format.").problem(problem);
    let typed = input.path(ui, &mut output.path);
    // While it is being typed a path may have no format, as `out.cs` has, so the last one is remembered.
    let earlier = ui.data_mut(|data| {
        let known = data.get_temp_mut_or(typed.id, format);
        *known = format.or(*known);
        *known
    });
    if typed.changed() {
        guard_formulas(output, earlier);
    }
}

/// Says so if the scan has counted more rows than one sheet of a workbook holds.
fn too_many_rows_ui(ui: &mut Ui, editor: &Editor) {
    let Some(coverage) = editor.survey.coverage() else { return };
    let Some(proposal) = &coverage.proposal else { return };
    let reads_all = !coverage.is_filtered && editor.document.step.limit == 0;
    if reads_all && proposal.rows > SHEET_ROWS {
        let rows = words::number(proposal.rows);
        let sheets = proposal.rows.div_ceil(SHEET_ROWS);
        let text =
            format!("{rows} rows take {sheets} sheets. Parquet or SQLite holds them in one table, and is faster.");
        theme::remark(ui, Tone::Info, &text);
    }
}

fn options_ui(ui: &mut Ui, output: &mut Output, format: Format, of: &str, has_children: bool) {
    let flag = |ui: &mut Ui, label: &str, tip: &str, on: &mut bool| {
        switch(ui, on, &format!("{label} {of}")).on_hover_text(tip);
        ui.add(egui::Label::new(RichText::new(label).weak()).extend()).on_hover_text(tip);
    };
    let text = |ui: &mut Ui, [label, hint, tip]: [&str; 3], width: f32, text: &mut String| {
        ui.add(egui::Label::new(RichText::new(label).weak()).extend());
        TextInput::new(&format!("{label} {of}"), width).hint(hint).tip(tip).text(ui, text);
    };
    if let Format::Csv | Format::Tsv = format {
        flag(ui, "Header", "Whether the first line names the columns.", &mut output.header);
        let tip = "Adds a byte order mark, and keeps text such as =1+1 from becoming a formula.";
        flag(ui, "For spreadsheets", tip, &mut output.spreadsheet);
    }
    if has_children || output.nest {
        flag(
            ui,
            "Nest tables",
            "Makes each child table a column of its parent, not a table of its own.",
            &mut output.nest,
        );
    }
    match format {
        Format::Csv => text(ui, ["Delimiter", ",", "What stands between the values."], 40.0, &mut output.delimiter),
        Format::Xml => {
            text(ui, ["Root tag", "rows", "The element around all rows."], 100.0, &mut output.root);
            text(ui, ["Row tag", "row", "The element around each row."], 100.0, &mut output.row);
        }
        _ => {}
    }
    if ui.available_size_before_wrap().x < 200.0 {
        ui.end_row();
    }
    let name = format!("Description {of}");
    let input = TextInput::new(&name, ui.available_size_before_wrap().x - 68.0).hint("Description (optional)");
    input.tip("What these rows are.").text(ui, &mut output.description);
}
