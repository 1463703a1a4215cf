//! The tree of what the files hold. A click makes a node the row, and a tick makes it a field.

use std::collections::HashSet;

use egui::{Align, Layout, Margin, Rect, Response, Role, ScrollArea, Sense, Ui, UiBuilder, WidgetInfo, vec2};

use crate::{
    discover::{Candidate, NodeId, Outline, Way},
    gui::{
        state::{
            editor::Editor,
            fields::Owner,
            survey::{Fit, walk},
        },
        theme::{self, Button, Choice, Input, ROW, colors, icon},
        words,
    },
};

const INDENT: f32 = 13.0;
/// How many levels inside the row, and how many children outside it, are open at first.
const OPEN_LEVELS: usize = 4;
const FEW: usize = 6;

pub fn ui(ui: &mut Ui, editor: &mut Editor) {
    let Some(fit) = editor.survey.fit().filter(|fit| !fit.outline.roots().is_empty()) else {
        return match (&editor.survey.error, editor.survey.task()) {
            (Some(error), _) => theme::empty(ui, icon::ERROR, "No outline", &words::report(error)),
            (_, Some(task)) if task.is_slow() => theme::empty(ui, icon::OUTLINE, "Reading…", ""),
            _ if editor.files.value().is_none_or(|files| !files.sources.is_empty()) => {}
            _ => theme::empty(ui, icon::OUTLINE, "No outline yet", "Add a file, and what it holds appears here."),
        };
    };
    let mut is_picked = false;
    egui::Frame::new().inner_margin(Margin { left: 10, right: 10, top: 8, bottom: 0 }).show(ui, |ui| {
        is_picked = rows_ui(ui, editor, &fit);
        let filter = Input::new("Filter the outline", ui.available_width()).icon(icon::FILTER).hint("Filter");
        filter.text(ui, &mut editor.survey.filter);
    });
    let nodes = visible(editor, &fit);
    ui.spacing_mut().item_spacing = vec2(0.0, 0.0);
    let mut list = ScrollArea::vertical().id_salt("outline").auto_shrink(false).content_margin(Margin::symmetric(6, 0));
    // The row element is brought into sight when it is first known, and not again while the user works.
    if let Some(index) = nodes.iter().position(|&(node, _)| Some(node) == fit.row)
        && editor.survey.is_fit_fresh()
        && !std::mem::replace(&mut editor.survey.has_shown_row, true)
    {
        let (top, height) = (index as f32 * ROW, ui.available_height());
        list = list.vertical_scroll_offset(if top > height * 0.7 { top - height * 0.3 } else { 0.0 });
    }
    editor.survey.has_shown_row &= !is_picked;
    list.show_rows(ui, ROW, nodes.len(), |ui, range| {
        for index in range {
            let (node, depth) = nodes[index];
            let open = nodes.get(index + 1).is_some_and(|next| next.1 > depth);
            node_ui(ui, editor, &fit, node, depth, open);
        }
    });
}

/// Tells whether other rows were picked.
fn rows_ui(ui: &mut Ui, editor: &mut Editor, fit: &Fit) -> bool {
    let picked = row_choice_ui(ui, &fit.outline, &fit.candidates, fit.row, ui.available_width());
    picked.inspect(|location| editor.attempt(|editor| editor.pick_rows(&fit.outline, location))).is_some()
}

/// The row element, with the runners-up behind it. It gives the location that is picked.
pub fn row_choice_ui(
    ui: &mut Ui,
    outline: &Outline,
    candidates: &[Candidate],
    row: Option<NodeId>,
    width: f32,
) -> Option<String> {
    let shown = row.map_or("Choose the rows".into(), |row| format!("One row for each {}", outline[row].name));
    let (choice, mut picked) = (Choice::new("Row element", &shown, width).icon(icon::TABLE), None);
    choice.tip("The element that repeats, and the other likely ones.").show(ui, |ui| {
        ui.set_width(width.max(380.0));
        for (index, candidate) in candidates.iter().take(12).enumerate() {
            let node = &outline[candidate.node];
            let has_namesake =
                candidates.iter().any(|it| it.node != candidate.node && outline[it.node].name == node.name);
            let label = match node.parent.filter(|_| has_namesake) {
                Some(parent) => format!("{} in {}", node.name, outline[parent].name),
                None => node.name.clone(),
            };
            let best = if index == 0 { "best · " } else { "" };
            let symbol = if row == Some(candidate.node) { icon::CHECK } else { "" };
            let item = theme::menu_item(ui, symbol, &label, &format!("{best}{}", words::count(candidate.rows, "row")));
            if item.on_hover_text(&candidate.location).clicked() {
                picked = Some(candidate.location.clone());
            }
        }
    });
    picked
}

fn visible(editor: &Editor, fit: &Fit) -> Vec<(NodeId, usize)> {
    let (outline, filter) = (&*fit.outline, editor.survey.filter.to_lowercase());
    let upwards = |node| outline.lineage(node);
    if !filter.is_empty() {
        let mut nodes = walk(outline, outline.roots(), |_, _| true);
        let found = nodes.iter().filter(|(node, _)| outline[*node].name.to_lowercase().contains(&filter));
        let kept: HashSet<NodeId> = found.flat_map(|&(node, _)| upwards(node)).collect();
        nodes.retain(|(node, _)| kept.contains(node));
        return nodes;
    }
    let to_row: HashSet<NodeId> = fit.row.into_iter().flat_map(upwards).collect();
    walk(outline, outline.roots(), |node, depth| {
        let inside = upwards(node).take(OPEN_LEVELS).any(|above| Some(above) == fit.row);
        let open =
            to_row.contains(&node) || inside || depth == 0 || fit.row.is_none() && outline[node].children.len() <= FEW;
        let toggled = &editor.survey.toggled;
        open != (!toggled.is_empty() && toggled.contains(&outline.location(node)))
    })
}

fn node_ui(ui: &mut Ui, editor: &mut Editor, fit: &Fit, id: NodeId, depth: usize, open: bool) {
    let (c, outline) = (colors(ui), &*fit.outline);
    let (node, location, table) = (&outline[id], outline.location(id), fit.tables.get(&id));
    let (_, rect) = ui.allocate_space(vec2(ui.available_width(), ROW));
    let ui = &mut ui
        .new_child(UiBuilder::new().id_salt(&location).max_rect(rect).layout(Layout::left_to_right(Align::Center)));
    let row = ui.interact(rect, ui.scope_id().with("node"), Sense::CLICK);
    row.widget_info(|| WidgetInfo {
        current_text_value: Some(summary(outline, id)),
        ..WidgetInfo::labeled(Role::TreeItem, true, &location)
    });
    let (is_row, pointed) = (table == Some(&Owner::default()), ui.rect_contains_pointer(rect));
    if is_row || pointed {
        ui.painter().rect_filled(rect, theme::CORNER, if is_row { c.accent_soft } else { c.hover });
    }

    ui.add_space((depth as f32 * INDENT).min(rect.width() * 0.45));
    let (caret, _) = ui.allocate_exact_size(vec2(16.0, ROW), Sense::hover());
    if !node.children.is_empty() {
        let name = format!("{} {location}", if open { "Collapse" } else { "Expand" });
        let toggled =
            theme::disclosure(ui, caret, open, &name).clicked() || row.clicked() && !fit.readers.contains_key(&id);
        if toggled && !editor.survey.toggled.remove(&location) {
            editor.survey.toggled.insert(location.clone());
        }
    }
    let ways = fit.home_of(id).filter(|_| table.is_none()).map(|(_, row)| outline.ways(row, id)).unwrap_or_default();
    let has_value = outline.kind(id).is_some();
    if fit.row.is_some()
        && (has_value
            || !is_row && (table.is_some() || node.most > 1 && !ways.is_empty() || fit.readers.contains_key(&id)))
    {
        tick_ui(ui, editor, fit, id, &location, &ways);
    }
    ui.add_space(3.0);
    let mut rest = rect.with_min_x(ui.cursor().left()).with_max_x(rect.right() - 8.0);

    let is_candidate = fit.candidates.iter().take(3).any(|candidate| candidate.node == id);
    let figure = match node.most {
        _ if is_row && fit.is_filtered => format!("some of {}", words::number(node.count)),
        _ if is_row => words::count(node.count, "row"),
        2.. => format!("×{}", words::number(node.count)),
        _ if has_value => fill(outline, id),
        _ => String::new(),
    };
    let could_be_row = !is_row && !node.is_attribute() && (!node.children.is_empty() || node.most > 1);
    let ink = if is_row { c.accent } else { c.weak };
    rest.max.x = theme::paint_text(ui, rest, Align::Max, &figure, theme::small(), ink).left() - 6.0;
    let has_room = rest.width() > 90.0 + 8.0 * node.name.chars().count() as f32;
    if could_be_row && (pointed || is_candidate && node.most > 1 && has_room) {
        let button = make_row_ui(ui, rest, &location);
        rest.max.x = button.rect.left() - 2.0;
        if button.clicked() {
            editor.attempt(|editor| editor.pick_rows(outline, &location));
        }
    }
    let font = if table.is_some() { theme::strong() } else { theme::body() };
    rest.min.x =
        theme::paint_text(ui, rest, Align::Min, &node.name, font, if is_row { c.accent } else { c.text }).right() + 8.0;
    let (sample, least) = if table.is_some() && !is_row {
        (Some("child table"), 66.0)
    } else {
        (node.samples.first().map(String::as_str), 24.0)
    };
    if let Some(sample) = sample.filter(|_| rest.width() > least) {
        theme::paint_text(ui, rest, Align::Min, sample, theme::small(), c.weak);
    }

    if let Some((owner, name)) = fit.readers.get(&id).and_then(|readers| readers.first()).filter(|_| row.clicked())
        && let Some(index) =
            owner.fields(&editor.document.step).and_then(|it| it.iter().position(|it| it.name == *name))
    {
        editor.show_field(owner.clone(), index);
    }
    egui::Popup::context_menu(&row).style(theme::menu_style).show(|ui| {
        ui.set_width(230.0);
        if !is_row && !node.is_attribute() && theme::menu_item(ui, icon::TABLE, "Make this the row", "").clicked() {
            editor.attempt(|editor| editor.pick_rows(outline, &location));
        }
        if fit.row.is_some() && !has_value && theme::menu_item(ui, icon::CODE, "Add its XML as a field", "").clicked() {
            editor.attempt(|editor| editor.take_node(fit, id, None));
        }
        if theme::menu_item(ui, icon::COPY, "Copy its path", "").clicked() {
            ui.copy_text(location.clone());
        }
    });
    row.on_hover_ui(|ui| {
        ui.label(egui::RichText::new(&location).font(theme::mono()));
        ui.weak(summary(outline, id));
        node.samples.iter().for_each(|sample| _ = ui.label(words::shorten(sample, 60)));
    });
}

fn make_row_ui(ui: &mut Ui, room: Rect, location: &str) -> Response {
    let mut ui = ui.new_child(UiBuilder::new().max_rect(room).layout(Layout::right_to_left(Align::Center)));
    let name = format!("Use {location} as rows");
    Button::new("Use as rows").name(&name).link().tip("Makes one row of each of these.").show(&mut ui)
}

fn tick_ui(ui: &mut Ui, editor: &mut Editor, fit: &Fit, node: NodeId, location: &str, ways: &[Way]) {
    let taken = fit.readers.contains_key(&node) || fit.tables.get(&node).is_some_and(|owner| owner.parent().is_some());
    let tick = theme::tick(ui, &mut taken.clone(), &format!("Take {location}"));
    if taken || ways.is_empty() {
        match tick.clicked() {
            true if taken => editor.drop_node(fit, node),
            true => editor.attempt(|editor| editor.take_node(fit, node, None)),
            false => {}
        }
        return;
    }
    theme::menu(&tick, 290.0, |ui| {
        theme::menu_title(ui, &format!("{} repeats within a row. Take it as", fit.outline[node].name));
        for &way in ways {
            let (symbol, label, remark) = match way {
                Way::List => (icon::LIST, "A list", "all values in one cell"),
                Way::Table => (icon::TABLE, "A child table", "one row for each"),
                Way::Numbered => (icon::NUMBER, "Numbered columns", "first, second, …"),
            };
            if theme::menu_item(ui, symbol, label, remark).clicked() {
                editor.attempt(|editor| editor.take_node(fit, node, Some(way)));
            }
        }
    });
}

fn fill(outline: &Outline, node: NodeId) -> String {
    // A scan that is under way has stopped in the middle of a row, whose later nodes are not missing.
    let share = outline.fill(node);
    words::percent(if share > 0.995 && !outline.is_complete() { 1.0 } else { share })
}

fn summary(outline: &Outline, id: NodeId) -> String {
    let node = &outline[id];
    let mut parts = vec![format!("{} in all", words::number(node.count))];
    if let Some(parent) = node.parent.map(|parent| &outline[parent].name) {
        parts.push(format!("in {} of {parent}", fill(outline, id)));
        parts.extend((node.most > 1).then(|| format!("up to {} in one", words::number(node.most))));
    }
    parts.extend(outline.kind(id).map(|kind| words::kind(kind).into()));
    parts.join(" · ")
}
