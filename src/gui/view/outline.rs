//! The tree of what the files hold. A click makes a node the row, and a tick makes it a field.

use std::collections::HashSet;

use egui::{
    Align, Layout, Margin, Rect, Response, Role, ScrollArea, Sense, StrokeKind, Ui, UiBuilder, WidgetInfo, vec2,
};

use super::fallback;
use crate::{
    discover::{Candidate, NodeId, Outline, RepeatedAs},
    gui::{
        state::{
            editor::Editor,
            fallback::is_possible,
            fields::FieldOwner,
            picking,
            survey::{Coverage, OutlineTree, walk},
        },
        theme::{self, Button, Dropdown, ROW, TextInput, colors, icon},
        words,
    },
};

const INDENT: f32 = 13.0;
/// How many levels inside the row element are open at first.
const OPEN_LEVELS: usize = 4;
/// While no row element is chosen, a node is open at first if it has no more children than this.
const MAX_OPEN_CHILDREN: usize = 6;
/// How many likely row elements the list offers, and how many of them show their button without being pointed at.
const MAX_LISTED_CANDIDATES: usize = 12;
const MAX_MARKED_CANDIDATES: usize = 3;

pub fn ui(ui: &mut Ui, editor: &mut Editor) {
    let Some(coverage) = editor.survey.coverage().filter(|coverage| !coverage.outline.roots().is_empty()) else {
        return nothing_ui(ui, editor);
    };
    let mut picked = None;
    egui::Frame::new().inner_margin(Margin { left: 10, right: 10, top: 8, bottom: 0 }).show(ui, |ui| {
        picked = row_choice_ui(ui, &coverage.outline, &coverage.candidates, coverage.row, ui.available_width());
        if let Some(location) = &picked {
            editor.pick_rows(&coverage.outline, location);
        }
        let filter = TextInput::new("Filter the outline", ui.available_width()).icon(icon::FILTER).hint("Filter");
        filter.text(ui, &mut editor.survey.tree.filter);
    });
    fallback::offer_ui(ui, editor, &coverage);
    let lit = editor.spotlight.lit_in(&coverage.outline);
    let is_lit = |node: NodeId| lit.as_ref().is_some_and(|lit| lit.nodes.contains(&node));
    let is_newly_lit = std::mem::take(&mut editor.spotlight.is_new);
    if let Some(lit) = lit.as_ref().filter(|_| is_newly_lit) {
        editor.survey.tree.revealed.clone_from(&lit.around);
    }
    let nodes = visible_nodes(&editor.survey.tree, &coverage);
    ui.spacing_mut().item_spacing = vec2(0.0, 0.0);
    let mut list = ScrollArea::vertical().id_salt("outline").auto_shrink(false).content_margin(Margin::symmetric(6, 0));
    // The row element is brought into sight when it is first known, and not again while the user works.
    if !editor.survey.tree.has_shown_row
        && editor.survey.is_coverage_fresh()
        && let Some(index) = nodes.iter().position(|&(node, _)| Some(node) == coverage.row)
    {
        editor.survey.tree.has_shown_row = true;
        let top = index as f32 * ROW;
        let height = ui.available_height();
        list = list.vertical_scroll_offset(if top > height * 0.7 { top - height * 0.3 } else { 0.0 });
    }
    if picked.is_some() {
        editor.survey.tree.has_shown_row = false;
    }
    list.show_rows(ui, ROW, nodes.len(), |ui, range| {
        if is_newly_lit && let Some(first) = nodes.iter().position(|&(node, _)| is_lit(node)) {
            let top = ui.cursor().top() + (first as f32 - range.start as f32) * ROW;
            ui.scroll_to_rect(Rect::from_x_y_ranges(ui.max_rect().x_range(), top..=top + ROW), None);
        }
        for index in range {
            let (id, depth) = nodes[index];
            let is_open = nodes.get(index + 1).is_some_and(|&(_, next_depth)| next_depth > depth);
            node_ui(ui, editor, &TreeLine::new(&coverage, id, is_lit(id)), depth, is_open);
        }
    });
}

fn nothing_ui(ui: &mut Ui, editor: &Editor) {
    if let Some(error) = editor.survey.error() {
        theme::empty(ui, icon::ERROR, "No outline", &words::report(error));
    } else if editor.survey.task().is_some_and(|task| task.is_slow()) {
        theme::empty(ui, icon::OUTLINE, "Reading…", "");
    } else if editor.preview.files().is_some_and(|files| files.sources.is_empty()) {
        theme::empty(ui, icon::OUTLINE, "No outline yet", "Add a file, and what it holds appears here.");
    }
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
    let choice = Dropdown::new("Row element", &shown, width).icon(icon::TABLE);
    let mut picked = None;
    choice.tip("The element that repeats, and the other likely ones.").show(ui, |ui| {
        ui.set_width(width.max(380.0));
        for (index, candidate) in candidates.iter().take(MAX_LISTED_CANDIDATES).enumerate() {
            let node = &outline[candidate.node];
            let has_namesake =
                candidates.iter().any(|other| other.node != candidate.node && outline[other.node].name == node.name);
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

/// The nodes that are on show, in order and with their depths.
fn visible_nodes(tree: &OutlineTree, coverage: &Coverage) -> Vec<(NodeId, usize)> {
    let outline = &*coverage.outline;
    let filter = tree.filter.to_lowercase();
    if !filter.is_empty() {
        let mut nodes = walk(outline, outline.roots(), |_, _| true);
        let found = nodes.iter().filter(|(node, _)| outline[*node].name.to_lowercase().contains(&filter));
        let kept: HashSet<NodeId> = found.flat_map(|&(node, _)| outline.lineage(node)).collect();
        nodes.retain(|(node, _)| kept.contains(node));
        return nodes;
    }
    let way_to_row: HashSet<NodeId> = coverage.row.into_iter().flat_map(|row| outline.lineage(row)).collect();
    walk(outline, outline.roots(), |node, depth| {
        let is_open_at_first = match coverage.row {
            _ if depth == 0 => true,
            Some(row) => {
                way_to_row.contains(&node) || outline.lineage(node).take(OPEN_LEVELS).any(|above| above == row)
            }
            None => outline[node].children.len() <= MAX_OPEN_CHILDREN,
        };
        tree.is_open(outline, node).unwrap_or(is_open_at_first)
    })
}

/// One line of the tree: a node, and what the step makes of it.
struct TreeLine<'a> {
    coverage: &'a Coverage,
    outline: &'a Outline,
    id: NodeId,
    location: String,
    /// Whether it is the row element of the main table.
    is_main_row: bool,
    /// Whether it is the row element of another table.
    is_table_row: bool,
    /// Whether only a table that is off would take it.
    is_off: bool,
    /// Whether a field reads it.
    is_read: bool,
    /// Whether it has a text of its own, and not only children.
    has_value: bool,
    /// Whether the location or position that is being typed matches it.
    is_lit: bool,
}

impl<'a> TreeLine<'a> {
    fn new(coverage: &'a Coverage, id: NodeId, is_lit: bool) -> TreeLine<'a> {
        let outline = &*coverage.outline;
        let table = coverage.tables.get(&id);
        let is_read = coverage.readers.contains_key(&id);
        TreeLine {
            coverage,
            outline,
            id,
            location: outline.location(id),
            is_main_row: table == Some(&FieldOwner::default()),
            is_table_row: table.is_some_and(|table| *table != FieldOwner::default()),
            is_off: table.is_none() && !is_read && coverage.switched_off.contains_key(&id),
            is_read,
            has_value: outline.kind(id).is_some(),
            is_lit,
        }
    }

    /// Whether it stands more than once in some parent.
    fn repeats(&self) -> bool {
        self.outline[self.id].max_per_parent > 1
    }

    /// The ways to take it, if it stands more than once in a row.
    fn ways(&self) -> Vec<RepeatedAs> {
        if self.is_main_row || self.is_table_row {
            return Vec::new();
        }
        self.coverage.table_for(self.id).map(|(_, row)| self.outline.ways(row, self.id)).unwrap_or_default()
    }

    /// Whether there is something to take or to give back. Until the rows are chosen, there is not.
    fn has_tick(&self, ways: &[RepeatedAs]) -> bool {
        if self.coverage.row.is_none() {
            return false;
        }
        if self.is_main_row {
            return self.has_value;
        }
        self.has_value || self.is_table_row || self.is_off || self.is_read || (self.repeats() && !ways.is_empty())
    }

    /// What stands at the right end: how often it occurs, or how often it is filled.
    fn figure(&self) -> String {
        let count = self.outline[self.id].count;
        if self.is_main_row && self.coverage.is_filtered {
            format!("some of {}", words::number(count))
        } else if self.is_main_row {
            words::count(count, "row")
        } else if self.repeats() {
            format!("×{}", words::number(count))
        } else if self.has_value {
            fill(self.outline, self.id)
        } else {
            String::new()
        }
    }

    /// Whether "Use as rows" is shown, in a space of this width.
    fn offers_rows(&self, is_pointed: bool, width: f32) -> bool {
        let node = &self.outline[self.id];
        let is_lone_leaf = node.children.is_empty() && !self.repeats();
        if self.is_main_row || node.is_attribute() || is_lone_leaf {
            return false;
        }
        let mut likeliest = self.coverage.candidates.iter().take(MAX_MARKED_CANDIDATES);
        let is_likely = self.repeats() && likeliest.any(|candidate| candidate.node == self.id);
        let fits_beside_name = width > 90.0 + 8.0 * node.name.chars().count() as f32;
        is_pointed || (is_likely && fits_beside_name)
    }
}

/// From the left: the caret, the tick, the name and a sample. From the right: a figure and "Use as rows".
fn node_ui(ui: &mut Ui, editor: &mut Editor, line: &TreeLine, depth: usize, is_open: bool) {
    let c = colors(ui);
    let (_, rect) = ui.allocate_space(vec2(ui.available_width(), ROW));
    let builder = UiBuilder::new().id_salt(&line.location).max_rect(rect).layout(Layout::left_to_right(Align::Center));
    let ui = &mut ui.new_child(builder);
    let response = ui.interact(rect, ui.scope_id().with("node"), Sense::CLICK);
    response.widget_info(|| WidgetInfo {
        current_text_value: Some(summary(line.outline, line.id)),
        ..WidgetInfo::labeled(Role::TreeItem, true, &line.location)
    });
    let is_pointed = ui.rect_contains_pointer(rect);
    if line.is_main_row || is_pointed {
        ui.painter().rect_filled(rect, theme::CORNER, if line.is_main_row { c.accent_soft } else { c.hover });
    }
    if line.is_lit {
        light_ui(ui, rect, &line.location);
    }

    ui.add_space((depth as f32 * INDENT).min(rect.width() * 0.45));
    caret_ui(ui, &mut editor.survey.tree, line, is_open, &response);
    let ways = line.ways();
    if line.has_tick(&ways) {
        tick_ui(ui, editor, line, &ways);
    }
    ui.add_space(3.0);

    let mut free = rect.with_min_x(ui.cursor().left()).with_max_x(rect.right() - 8.0);
    let ink = if line.is_main_row { c.accent } else { c.weak };
    free.max.x = theme::paint_text(ui, free, Align::Max, &line.figure(), theme::small(), ink).left() - 6.0;
    if line.offers_rows(is_pointed, free.width()) {
        let button = use_as_rows_ui(ui, free, &line.location);
        free.max.x = button.rect.left() - 2.0;
        if button.clicked() {
            editor.pick_rows(line.outline, &line.location);
        }
    }
    paint_name_and_sample(ui, free, line);

    if response.clicked() {
        show_first_reader(editor, line);
    }
    egui::Popup::context_menu(&response).style(theme::menu_style).show(|ui| context_menu_ui(ui, editor, line));
    response.on_hover_ui(|ui| tooltip_ui(ui, line));
}

/// Marks a line as a match, for the eye and for a screen reader.
fn light_ui(ui: &Ui, line: Rect, location: &str) {
    let accent = colors(ui).accent;
    ui.painter().rect(line.shrink(1.0), theme::CORNER, accent.gamma_multiply(0.14), (1.0, accent), StrokeKind::Inside);
    let mark = ui.interact(line.with_max_x(line.left() + 1.0), ui.scope_id().with("match"), Sense::hover());
    mark.widget_info(|| WidgetInfo::labeled(Role::Mark, true, format!("Match {location}")));
}

fn caret_ui(ui: &mut Ui, tree: &mut OutlineTree, line: &TreeLine, is_open: bool, whole_line: &Response) {
    let (rect, _) = ui.allocate_exact_size(vec2(16.0, ROW), Sense::hover());
    if line.outline[line.id].children.is_empty() {
        return;
    }
    let name = format!("{} {}", if is_open { "Collapse" } else { "Expand" }, line.location);
    let caret = theme::disclosure(ui, rect, is_open, &name);
    // A click on a node that is read goes to its field instead.
    if caret.clicked() || (whole_line.clicked() && !line.is_read) {
        tree.set_open(&line.location, !is_open);
    }
}

fn use_as_rows_ui(ui: &mut Ui, room: Rect, location: &str) -> Response {
    let mut ui = ui.new_child(UiBuilder::new().max_rect(room).layout(Layout::right_to_left(Align::Center)));
    let name = format!("Use {location} as rows");
    Button::new("Use as rows").name(&name).link().tip("Makes one row of each of these.").show(&mut ui)
}

fn paint_name_and_sample(ui: &Ui, mut free: Rect, line: &TreeLine) {
    let c = colors(ui);
    let node = &line.outline[line.id];
    let font = if line.is_main_row || line.is_table_row { theme::strong() } else { theme::body() };
    let ink = if line.is_main_row { c.accent } else { c.text };
    free.min.x = theme::paint_text(ui, free, Align::Min, &node.name, font, ink).right() + 8.0;

    // The start of a sample says something, but these words are shown whole or not at all.
    let (remark, min_width) = match () {
        _ if line.is_table_row => (Some("table"), 32.0),
        _ if line.is_off => (Some("switched off"), 72.0),
        _ => (node.samples.first().map(String::as_str), 24.0),
    };
    if let Some(remark) = remark
        && free.width() > min_width
    {
        theme::paint_text(ui, free, Align::Min, remark, theme::small(), c.weak);
    }
}

/// Goes to the first field that reads the node, if any does.
fn show_first_reader(editor: &mut Editor, line: &TreeLine) {
    let step = &editor.document.step;
    if let Some((owner, name)) = line.coverage.readers.get(&line.id).and_then(|readers| readers.first())
        && let Some(fields) = owner.fields(step)
        && let Some(index) = fields.iter().position(|field| field.name == *name)
    {
        editor.panes.show_field(step, owner.clone(), index);
    }
}

fn context_menu_ui(ui: &mut Ui, editor: &mut Editor, line: &TreeLine) {
    ui.set_width(260.0);
    let could_be_row = !line.is_main_row && !line.outline[line.id].is_attribute();
    if could_be_row && theme::menu_item(ui, icon::TABLE, "Make this the row", "").clicked() {
        editor.pick_rows(line.outline, &line.location);
    }
    let could_be_xml_field = line.coverage.row.is_some() && !line.has_value;
    if could_be_xml_field && theme::menu_item(ui, icon::CODE, "Add its XML as a field", "").clicked() {
        editor.take_node(line.coverage, line.id, None);
    }
    if theme::menu_item(ui, icon::COPY, "Copy its path", "").clicked() {
        ui.copy_text(line.location.clone());
    }
    if is_possible(&editor.document.step, line.coverage, line.id) {
        theme::menu_title(ui, fallback::TITLE);
        ScrollArea::vertical()
            .max_height(6.5 * ROW)
            .show(ui, |ui| fallback::choices_ui(ui, editor, line.coverage, line.id));
    }
}

fn tooltip_ui(ui: &mut Ui, line: &TreeLine) {
    ui.label(egui::RichText::new(&line.location).font(theme::mono()));
    ui.weak(summary(line.outline, line.id));
    for sample in &line.outline[line.id].samples {
        ui.label(words::shorten(sample, 60));
    }
}

/// A click takes the node or gives it back. For one that repeats, it opens a menu of the ways to take it.
fn tick_ui(ui: &mut Ui, editor: &mut Editor, line: &TreeLine, ways: &[RepeatedAs]) {
    let is_taken = line.is_read || line.is_table_row;
    let tick = theme::tick(ui, &mut is_taken.clone(), &format!("Take {}", line.location));
    if is_taken {
        if tick.clicked() {
            picking::drop_node(&mut editor.document.step, &mut editor.panes.selection, line.coverage, line.id);
        }
        return;
    }
    if line.is_off {
        if tick.clicked() {
            editor.read_node(line.coverage, line.id);
        }
        return;
    }
    if ways.is_empty() {
        if tick.clicked() {
            editor.take_node(line.coverage, line.id, None);
        }
        return;
    }
    theme::menu(&tick, 290.0, |ui| {
        theme::menu_title(ui, &format!("{} repeats within a row. Take it as", line.outline[line.id].name));
        for &way in ways {
            let (symbol, label, remark) = match way {
                RepeatedAs::List => (icon::LIST, "A list", "all values in one cell"),
                RepeatedAs::Table => (icon::TABLE, "A child table", "one row for each"),
                RepeatedAs::Numbered => (icon::NUMBER, "Numbered columns", "first, second, …"),
            };
            if theme::menu_item(ui, symbol, label, remark).clicked() {
                editor.take_node(line.coverage, line.id, Some(way));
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
        if node.max_per_parent > 1 {
            parts.push(format!("up to {} in one", words::number(node.max_per_parent)));
        }
    }
    if let Some(kind) = outline.kind(id) {
        parts.push(words::kind(kind).into());
    }
    parts.join(" · ")
}
