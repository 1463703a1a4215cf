//! The docked preview: a tab for each port, what stands in the way, and the rows.

use egui::{Align, Frame, Layout, Panel, ScrollArea, Ui};

use super::{cells, inspector, tab_strip};
use crate::{
    discover::ChangeKind,
    error::Fix,
    gui::{
        state::{
            editor::{Editor, Tab},
            sheet::Only,
            viewer::LIMITS,
        },
        theme::{self, Button, Count, Input, colors, icon},
        words::{self, Tone},
    },
};

const FEW_PORTS: usize = 3;

pub fn ui(ui: &mut Ui, editor: &mut Editor, take_focus: bool) {
    ui.take_available_space();
    ui.spacing_mut().item_spacing.y = 0.0;
    ui.painter().rect_filled(ui.max_rect().with_max_y(ui.max_rect().top() + theme::Tab::HEIGHT), 0, colors(ui).chrome);
    tab_strip(ui, |ui| {
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.add_space(10.0);
            tools_ui(ui, editor);
            port_menu_ui(ui, editor);
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| ports_ui(ui, editor));
        });
    });
    ui.push_id("banners", |ui| banners_ui(ui, editor));
    let Some(shown) = editor.viewer.shown.clone() else { return nothing_ui(ui, editor) };
    let topic = editor.viewer.topic.clone().and_then(|(topic, name)| Some((topic, shown.sheet.column(&name)?)));
    if let Some((topic, column)) = topic {
        let width = (ui.available_width() * 0.42).min(340.0);
        let panel =
            Panel::right("inspector").frame(Frame::new().fill(colors(ui).stripe)).resizable(false).exact_size(width);
        panel.show(ui, |ui| inspector::ui(ui, editor, &shown.sheet, topic, column));
    }
    ui.scope_builder(egui::UiBuilder::new().scope_id(egui::Id::unique("cells")), |ui| {
        if editor.is_stale() {
            ui.multiply_opacity(0.45);
        }
        cells::ui(ui, editor, &shown, take_focus);
    });
}

fn ports_ui(ui: &mut Ui, editor: &mut Editor) {
    let stages = editor.stages.clone();
    let Some((stage, shown)) = editor.stage().zip(editor.viewer.shown.clone()) else {
        theme::Tab { label: "Preview", count: Count::None, selected: false }.show(ui);
        return;
    };
    ScrollArea::horizontal().id_salt("ports").show(ui, |ui| {
        for sheet in &stages[stage].sheets {
            let count = match sheet.columns.iter().map(|column| column.faults).sum() {
                0 => Count::Of(words::number(sheet.rows)),
                faults => Count::Wrong(faults),
            };
            let selected = sheet.name == shown.sheet.name;
            let tab = theme::Tab { label: words::visible(&sheet.name), count, selected }.show(ui);
            if tab.clicked() {
                editor.viewer.show_port(&sheet.name);
            }
            if selected && std::mem::take(&mut editor.viewer.is_port_new) {
                tab.scroll_to_me(None);
            }
        }
    });
}

/// Lists the ports where their tabs may not all be in sight.
fn port_menu_ui(ui: &mut Ui, editor: &mut Editor) {
    let sheets = editor.stage().map(|stage| &editor.stages[stage].sheets);
    let Some(sheets) = sheets.filter(|sheets| sheets.len() > FEW_PORTS) else { return };
    theme::menu(&Button::symbol(icon::EXPANDED, "All tables").show(ui), 320.0, |ui| {
        for sheet in sheets {
            let symbol = if sheet.name == editor.viewer.port { icon::CHECK } else { "" };
            if theme::menu_item(ui, symbol, &sheet.name, &words::count(sheet.rows, "row")).clicked() {
                editor.viewer.show_port(&sheet.name);
            }
        }
    });
}

/// From the right.
fn tools_ui(ui: &mut Ui, editor: &mut Editor) {
    let Some((stage, shown)) = editor.stage().zip(editor.viewer.shown.clone()) else { return };
    let viewer = &mut editor.viewer;
    let mut size = match editor.stages[stage].complete {
        true => format!("All {}", words::count(shown.sheet.rows, "row")),
        false => format!("First {}", words::count(shown.sheet.rows, "row")),
    };
    if shown.lines() != shown.sheet.rows {
        size = format!("{} of {}", words::number(shown.lines()), size.to_lowercase());
    }
    match (stage, editor.document.step.operations.len()) {
        (stage, all) if stage >= all => {}
        (0, _) => size += ", as read",
        (stage, _) => size += &format!(", after operation {stage}"),
    }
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
        Input::new("Filter the rows", 140.0).icon(icon::SEARCH).hint("Find rows").text(ui, &mut viewer.lens.search);
    });
    if let Some((column, only)) = &viewer.lens.only {
        let label = match only {
            Only::Faults => format!("Bad {column}"),
            Only::Missing => format!("Missing {column}"),
            Only::Value(value) => format!("{column} is {value}"),
        };
        let label = words::shorten(&label, 24);
        if Button::new(&label).name("Show all rows").icon(icon::CLOSE).selected(true).tip("Show all rows").clicked(ui) {
            viewer.lens.only = None;
        }
    }
    if editor.reading.task().is_some_and(|task| task.is_slow()) {
        ui.add(egui::Spinner::new().size(14.0).color(colors(ui).weak));
    }
}

fn banners_ui(ui: &mut Ui, editor: &mut Editor) {
    if let Some(error) = editor.data_error().cloned() {
        theme::banner(
            ui,
            if editor.keeps_rejects() { Tone::Warning } else { Tone::Error },
            &words::report(&error),
            |ui| {
                if (error.place.is_some() || error.setting.is_some()) && Button::new("Go there").clicked(ui) {
                    editor.show_problem(&error);
                }
                let wants_lenient = matches!(error.fix, Some(Fix::ReadLeniently { .. } | Fix::SupplyDtd));
                let wants_encoding =
                    matches!(error.fix, Some(Fix::SetEncoding | Fix::CorrectEncodingName | Fix::SaveAsText));
                if wants_lenient && Button::new("Read leniently").clicked(ui) {
                    editor.read_leniently();
                }
                if wants_encoding && Button::new("Set the encoding").clicked(ui) {
                    editor.tab = Tab::Content;
                }
            },
        );
    }
    let Some(fit) = editor.survey.fit().filter(|fit| !fit.late.is_empty() && !editor.may_get_fields()) else { return };
    let Some(proposal) = fit.proposal.clone() else { return };
    let (mut new, mut wider) = (Vec::new(), Vec::new());
    for change in &fit.late {
        match &change.kind {
            ChangeKind::NewField(field) => new.push(&field.name),
            ChangeKind::NewTable(table) => new.push(&table.name),
            ChangeKind::Widened(field) => wider.push(&field.name),
            ChangeKind::Vanished(_) => {}
        }
    }
    let parts = [("new fields", new), ("values that need a wider type", wider)]
        .into_iter()
        .filter(|(_, names)| !names.is_empty());
    let parts: Vec<_> = parts.map(|(what, names)| format!("{what} ({})", words::list(&names))).collect();
    theme::banner(ui, Tone::Warning, &format!("The scan has found {}.", parts.join(" and ")), |ui| {
        let details: Vec<_> = fit.late.iter().take(20).map(ToString::to_string).collect();
        if Button::new("Update the fields").tip(&details.join("\n")).clicked(ui) {
            editor.merge(proposal.clone(), &fit.late);
        }
        if Button::new("Ignore").quiet().clicked(ui) {
            (editor.survey.offered, editor.survey.is_followed) = (Some(proposal), false);
        }
    });
}

fn nothing_ui(ui: &mut Ui, editor: &Editor) {
    let tasks = [
        editor.reading.task().map(|it| it.is_slow()),
        editor.survey.task().map(|it| it.is_slow()),
        editor.files.task().map(|it| it.is_slow()),
    ];
    let (heading, advice) = match editor.problems.first() {
        _ if tasks.contains(&Some(true)) => ("Reading…", String::new()),
        _ if editor.is_proposing() || tasks.contains(&Some(false)) => return,
        Some(problem) => ("No rows until this is corrected", words::report(problem)),
        None if editor.document.step.files.is_empty() => {
            ("No rows yet", "Drop a file on the window, or add one in the File tab.".into())
        }
        None if !editor.may_read() => ("No rows yet", "Allow the step's connections to see them.".into()),
        None if editor.is_blank() => ("No rows yet", "Choose the rows in the outline, or click Get Fields.".into()),
        None => ("No rows", "The step's entries choose no file.".into()),
    };
    theme::empty(ui, icon::TABLE, heading, &advice);
}
