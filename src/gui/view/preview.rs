//! The docked preview: the choice of a port, what stands in the way, and the rows.

use egui::{Align, Frame, Layout, Panel, ScrollArea, Ui};

use super::{
    cells, inspector,
    table_list::{self, TableLine},
};
use crate::{
    error::Fix,
    gui::{
        state::{
            editor::Editor,
            fields::FieldOwner,
            panes::Tab,
            sheet::{CellFilter, Sheet},
            tables::{self, ListedTable},
            task::Shared,
            viewer::{LIMITS, ShownRows},
        },
        theme::{self, Button, TabBadge, TabButton, TextInput, colors, icon, tab_strip},
        words::{self, Tone},
    },
};

/// More ports than this would not fit as tabs, and are a list.
const MAX_TABS: usize = 3;

pub fn ui(ui: &mut Ui, editor: &mut Editor, take_focus: bool) {
    ui.take_available_space();
    ui.spacing_mut().item_spacing.y = 0.0;
    ui.painter().rect_filled(ui.max_rect().with_max_y(ui.max_rect().top() + TabButton::HEIGHT), 0, colors(ui).chrome);
    tab_strip(ui, |ui| {
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.add_space(10.0);
            tools_ui(ui, editor);
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| ports_ui(ui, editor));
        });
    });
    ui.push_id("banners", |ui| {
        data_error_ui(ui, editor);
        switched_off_ui(ui, editor);
    });
    let Some(shown) = editor.panes.viewer.shown.clone() else { return nothing_ui(ui, editor) };
    let topic = editor.panes.viewer.topic.clone().and_then(|(topic, name)| Some((topic, shown.sheet.column(&name)?)));
    if let Some((topic, column)) = topic {
        let width = (ui.available_width() * 0.42).min(340.0);
        let panel =
            Panel::right("inspector").frame(Frame::new().fill(colors(ui).stripe)).resizable(false).exact_size(width);
        panel.show(ui, |ui| inspector::ui(ui, editor, &shown.sheet, topic, column));
    }
    ui.scope_builder(egui::UiBuilder::new().scope_id(egui::Id::unique("cells")), |ui| {
        if editor.preview.is_stale() {
            ui.multiply_opacity(0.45);
        }
        cells::ui(ui, editor, &shown, take_focus);
    });
}

fn ports_ui(ui: &mut Ui, editor: &mut Editor) {
    let Some((stage, shown)) = editor.stage_index().zip(editor.panes.viewer.shown.clone()) else {
        TabButton { label: "Preview", count: TabBadge::None, selected: false }.show(ui);
        return;
    };
    let ports = listed_ports(editor, stage);
    let shown = ports.iter().position(|port| port.sheet.name == shown.sheet.name).unwrap_or(0);
    let picked = if ports.len() > MAX_TABS {
        ui.add_space(8.0);
        list_ui(ui, &ports, shown)
    } else {
        tabs_ui(ui, &ports, shown, std::mem::take(&mut editor.panes.viewer.is_port_new))
    };
    if let Some(picked) = picked {
        editor.panes.show_port(&editor.document.step, &ports[picked].sheet.name);
    }
}

/// A port that has rows to show, under the name that the window has for it.
struct ListedPort {
    sheet: Shared<Sheet>,
    name: String,
    depth: usize,
}

impl ListedPort {
    fn faults(&self) -> usize {
        self.sheet.columns.iter().map(|column| column.faults).sum()
    }
}

/// The tables in the order of the Fields tab, and then the other ports.
fn listed_ports(editor: &Editor, stage: usize) -> Vec<ListedPort> {
    let mut sheets = editor.preview.sheets(Some(stage)).to_vec();
    let mut ports = Vec::new();
    for ListedTable { owner, name, depth, .. } in editor.tables() {
        if let Some(index) = sheets.iter().position(|sheet| sheet.name == owner.port(&editor.document.step)) {
            ports.push(ListedPort { sheet: sheets.remove(index), name, depth });
        }
    }
    ports.extend(sheets.into_iter().map(|sheet| ListedPort { name: sheet.name.clone(), sheet, depth: 0 }));
    ports
}

fn tabs_ui(ui: &mut Ui, ports: &[ListedPort], shown: usize, is_new: bool) -> Option<usize> {
    let mut picked = None;
    ScrollArea::horizontal().id_salt("ports").show(ui, |ui| {
        for (index, port) in ports.iter().enumerate() {
            let count = match port.faults() {
                0 => TabBadge::Of(words::number(port.sheet.rows)),
                faults => TabBadge::Wrong(faults),
            };
            let tab = TabButton { label: words::visible(&port.name), count, selected: index == shown }.show(ui);
            if tab.clicked() {
                picked = Some(index);
            }
            if index == shown && is_new {
                tab.scroll_to_me(None);
            }
        }
    });
    picked
}

fn list_ui(ui: &mut Ui, ports: &[ListedPort], shown: usize) -> Option<usize> {
    let line = |port: &ListedPort| {
        let (symbol, remark) = match port.faults() {
            0 => (table_list::symbol(port.depth, false), words::count(port.sheet.rows, "row")),
            faults => (icon::ERROR, words::count(faults, "bad value")),
        };
        TableLine { symbol, name: port.name.clone(), depth: port.depth, remark }
    };
    let picked = table_list::ui(ui, "Table to preview", &Vec::from_iter(ports.iter().map(line)), shown);
    theme::note(ui, format!("{} of {}", shown + 1, words::count(ports.len(), "table")));
    picked
}

/// "First 1,000 rows", or "12 of all 40 rows, as read".
fn describe_size(editor: &Editor, stage: usize, shown: &ShownRows) -> String {
    let extent = if editor.preview.stages()[stage].complete { "All" } else { "First" };
    let mut size = format!("{extent} {}", words::count(shown.sheet.rows, "row"));
    if shown.lines() != shown.sheet.rows {
        size = format!("{} of {}", words::number(shown.lines()), size.to_lowercase());
    }
    match stage {
        _ if stage >= editor.document.step.operations.len() => size,
        0 => format!("{size}, as read"),
        _ => format!("{size}, after operation {stage}"),
    }
}

/// From the right.
fn tools_ui(ui: &mut Ui, editor: &mut Editor) {
    let Some((stage, shown)) = editor.stage_index().zip(editor.panes.viewer.shown.clone()) else { return };
    let size = describe_size(editor, stage, &shown);
    let viewer = &mut editor.panes.viewer;
    let button =
        Button::new(&size).name("Preview size").selected(false).tip("How many rows the preview reads.").show(ui);
    theme::menu(&button, 200.0, |ui| {
        for limit in LIMITS {
            let symbol = if limit == viewer.limit { icon::CHECK } else { "" };
            if theme::menu_item(ui, symbol, &format!("First {}", words::count(limit, "row")), "").clicked() {
                viewer.limit = limit;
            }
        }
    });
    ui.allocate_ui_with_layout(egui::vec2(140.0, theme::ROW), Layout::left_to_right(Align::Center), |ui| {
        TextInput::new("Filter the rows", 140.0)
            .icon(icon::SEARCH)
            .hint("Find rows")
            .text(ui, &mut viewer.query.search);
    });
    if let Some((column, only)) = &viewer.query.filter {
        let label = match only {
            CellFilter::Faults => format!("Bad {column}"),
            CellFilter::Missing => format!("Missing {column}"),
            CellFilter::Value(value) => format!("{column} is {value}"),
        };
        let label = words::shorten(&label, 24);
        if Button::new(&label).name("Show all rows").icon(icon::CLOSE).selected(true).tip("Show all rows").clicked(ui) {
            viewer.query.filter = None;
        }
    }
    if editor.preview.reading_task().is_some_and(|task| task.is_slow()) {
        ui.add(egui::Spinner::new().size(14.0).color(colors(ui).weak));
    }
}

fn data_error_ui(ui: &mut Ui, editor: &mut Editor) {
    let Some(error) = editor.data_error().cloned() else { return };
    let is_in_top_banner = !editor.drift.is_dismissed && !editor.drift.differences.new.is_empty();
    if is_in_top_banner && matches!(error.fix, Some(Fix::ReadOrLeaveOut { .. })) {
        return;
    }
    let tone = if editor.document.keeps_rejects() { Tone::Warning } else { Tone::Error };
    theme::banner(ui, tone, &words::report(&error), |ui| {
        if (error.place.is_some() || error.setting.is_some()) && Button::new("Go there").clicked(ui) {
            editor.show_problem(&error);
        }
        let wants_lenient = matches!(error.fix, Some(Fix::ReadLeniently { .. } | Fix::SupplyDtd));
        let wants_encoding = matches!(error.fix, Some(Fix::SetEncoding | Fix::CorrectEncodingName | Fix::SaveAsText));
        if wants_lenient && Button::new("Read leniently").clicked(ui) {
            editor.allow_repair(None);
        }
        if let Some(Fix::AllowRepair(repair)) = error.fix
            && Button::new("Repair it").clicked(ui)
        {
            editor.allow_repair(Some(repair));
        }
        if wants_encoding && Button::new("Set the encoding").clicked(ui) {
            editor.panes.tab = Tab::Content;
        }
    });
}

/// Says why the rows on show are not those of the table that was chosen.
fn switched_off_ui(ui: &mut Ui, editor: &mut Editor) {
    let step = &mut editor.document.step;
    let port = &editor.panes.viewer.port;
    let Some(owner) = FieldOwner::of_port(step, port).filter(|owner| owner.is_off(step)) else { return };
    theme::banner(ui, Tone::Info, &format!("{port} is switched off, so the main table is shown."), |ui| {
        if Button::new("Switch it on").clicked(ui) {
            tables::switch_on(step, &owner);
        }
    });
}

fn nothing_ui(ui: &mut Ui, editor: &Editor) {
    // For each kind of work that is under way, whether it is slow. Quick work shows nothing, which would only flicker.
    let tasks = [
        editor.preview.reading_task().map(|task| task.is_slow()),
        editor.survey.task().map(|task| task.is_slow()),
        editor.preview.listing_task().map(|task| task.is_slow()),
    ];
    let (heading, advice) = match editor.problems.first() {
        _ if tasks.contains(&Some(true)) => ("Reading…", String::new()),
        _ if editor.proposer.is_busy() || tasks.contains(&Some(false)) => return,
        Some(problem) => ("No rows until this is corrected", words::report(problem)),
        None if editor.document.step.files.is_empty() => {
            ("No rows yet", "Drop a file on the window, or add one in the File tab.".into())
        }
        None if !editor.may_read() => ("No rows yet", "Allow the step's connections to see them.".into()),
        None if editor.document.is_blank() => {
            ("No rows yet", "Choose the rows in the outline, or click Get Fields.".into())
        }
        None => ("No rows", "The step's entries choose no file.".into()),
    };
    theme::empty(ui, icon::TABLE, heading, &advice);
}
