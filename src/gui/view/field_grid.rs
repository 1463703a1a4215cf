//! The grid of fields. An edit to one of several selected fields is made to all of them.

use std::mem::discriminant;

use egui::{Align, CursorIcon, DragAndDrop, Label, Rect, RichText, Sense, Stroke, Ui, vec2};

use super::path_box::PathBox;
use crate::{
    Error,
    error::Setting,
    gui::{
        state::{
            editor::Editor,
            fields::{FieldOwner, MaskKind},
            path_text::PathKind,
            problems::about,
            scope::PathScope,
            sheet::Sheet,
            survey::Coverage,
            task::Shared,
        },
        theme::{self, Dropdown, Grid, GridColumn, TextInput, colors, icon},
        words::{self, TYPES},
    },
    step::{Field, Many, Trim, Type},
    value::{DATE_MASKS, NUMBER_MASKS},
};

/// What the cells of a column show or edit.
#[derive(Clone, Copy, PartialEq)]
enum CellKind {
    Select,
    Name,
    Position,
    Type,
    Format,
    Example,
    Filled,
    Many,
    Trim,
    Repeat,
    Decimal,
    Group,
    Currency,
    Length,
    Precision,
}

impl CellKind {
    /// "All options" shows the columns for rare settings in place of those about the data.
    fn is_shown(self, all_options: bool) -> bool {
        match self {
            CellKind::Select | CellKind::Name | CellKind::Position | CellKind::Type | CellKind::Format => true,
            CellKind::Example | CellKind::Filled => !all_options,
            _ => all_options,
        }
    }

    /// Whether it says how a text converts, so that whoever edits it has chosen the type.
    fn is_part_of_type(self) -> bool {
        use CellKind::*;
        matches!(self, Format | Decimal | Group | Currency | Length | Precision)
    }
}

struct FieldColumn {
    kind: CellKind,
    /// The key of the setting, by which a problem finds its cell.
    key: &'static str,
    layout: GridColumn,
}

const COLUMNS: [FieldColumn; 15] = [
    FieldColumn { kind: CellKind::Select, key: "", layout: GridColumn::fixed("", 40.0, "") },
    FieldColumn { kind: CellKind::Name, key: "name", layout: GridColumn::wide("Name", 116.0, "The column's name.") },
    FieldColumn {
        kind: CellKind::Position,
        key: "position",
        layout: GridColumn::wide(
            "Position",
            140.0,
            "Where the value stands: a/b, @x, ../@x, a | b, count(b), any XPath, or E=b/1, A=x/1. In a flat file, a column's name or number.",
        ),
    },
    FieldColumn {
        kind: CellKind::Type,
        key: "type",
        layout: GridColumn::fixed("Type", 120.0, "What the text is turned into."),
    },
    FieldColumn {
        kind: CellKind::Format,
        key: "format",
        layout: GridColumn::wide(
            "Format",
            88.0,
            "A mask, such as dd.MM.yyyy or #,##0.00. Plain numbers and ISO dates need none.",
        ),
    },
    FieldColumn {
        kind: CellKind::Example,
        key: "",
        layout: GridColumn::wide("Example", 120.0, "The first value in the preview."),
    },
    FieldColumn {
        kind: CellKind::Filled,
        key: "",
        layout: GridColumn::fixed("Filled", 50.0, "The share of previewed rows that have a value."),
    },
    FieldColumn {
        kind: CellKind::Many,
        key: "many",
        layout: GridColumn::fixed(
            "If repeated",
            124.0,
            "What to do when the position matches more than once in a row.",
        ),
    },
    FieldColumn {
        kind: CellKind::Trim,
        key: "trim",
        layout: GridColumn::fixed("Trim", 72.0, "Which ends of the text lose their white space."),
    },
    FieldColumn {
        kind: CellKind::Repeat,
        key: "repeat",
        layout: GridColumn::fixed("Repeat", 54.0, "Whether an empty value takes the previous row's."),
    },
    FieldColumn {
        kind: CellKind::Decimal,
        key: "decimal",
        layout: GridColumn::fixed("Decimal", 58.0, "The decimal sign: . in 10,000.00 and , in 5.000,00."),
    },
    FieldColumn {
        kind: CellKind::Group,
        key: "group",
        layout: GridColumn::fixed("Group", 50.0, "The sign between thousands: , in 10,000.00 and . in 5.000,00."),
    },
    FieldColumn {
        kind: CellKind::Currency,
        key: "currency",
        layout: GridColumn::fixed("Currency", 64.0, "The symbol beside an amount, such as $ or €."),
    },
    FieldColumn {
        kind: CellKind::Length,
        key: "length",
        layout: GridColumn::fixed(
            "Length",
            54.0,
            "The significant figures of a printed Number, the characters of a printed Date, or a Decimal's digits.",
        ),
    },
    FieldColumn {
        kind: CellKind::Precision,
        key: "precision",
        layout: GridColumn::fixed("Precision", 66.0, "The decimals of a printed Number or of a Decimal."),
    },
];

/// What is being dragged: the selected fields.
struct Dragged;

/// What every cell needs to know.
struct ShownTable {
    owner: FieldOwner,
    port: String,
    /// For each line of the grid, the index of its field.
    shown: Vec<usize>,
    sheet: Option<Shared<Sheet>>,
    coverage: Option<Shared<Coverage>>,
    /// There is none for the columns of a flat file.
    scope: Option<PathScope>,
}

pub fn ui(ui: &mut Ui, editor: &mut Editor) {
    let owner = editor.panes.selection.owner.clone();
    let is_xml = matches!(owner, FieldOwner::Parse(_)) || !editor.document.step.content.is_flat();
    let scope = is_xml.then(|| editor.scope(&owner, PathKind::Position));
    let step = &editor.document.step;
    let table = ShownTable {
        scope,
        port: owner.port(step).into(),
        shown: owner.fields(step).map(|fields| editor.panes.selection.shown(fields)).unwrap_or_default(),
        sheet: editor.preview.sheet_of(step, &owner),
        coverage: editor.survey.coverage().filter(|_| matches!(owner, FieldOwner::Table(_))),
        owner,
    };
    let all = editor.panes.selection.all_options;
    let columns: Vec<_> = COLUMNS.iter().filter(|column| column.kind.is_shown(all)).collect();
    let layouts: Vec<GridColumn> = columns.iter().map(|column| column.layout).collect();
    let reveal =
        editor.panes.selection.reveal.take().and_then(|row| table.shown.iter().position(|&shown| shown == row));
    let selected = editor.panes.selection.rows.clone();
    let area = ui.available_rect_before_wrap();
    let is_selected = |line: usize| selected.contains(&table.shown[line]);
    let mut target = None;
    Grid::new("fields", &layouts, table.shown.len()).scrolling(reveal).selected(&is_selected).show(
        ui,
        |ui, line, column| {
            let row = table.shown[line];
            let column = columns[column];
            if column.kind == CellKind::Select {
                target = target.or(drop_target(ui, area, row));
            }
            cell_ui(ui, editor, &table, row, column);
        },
    );
    select_all_ui(ui, editor, &table, area);
    if let Some((row, y)) = target {
        ui.painter().hline(area.x_range(), y, Stroke::new(2.0, colors(ui).accent_fill));
        if ui.input(|input| input.pointer.any_released())
            && let Some(fields) = table.owner.fields_mut(&mut editor.document.step)
        {
            editor.panes.selection.move_to(fields, row);
        }
    }
}

fn select_all_ui(ui: &mut Ui, editor: &mut Editor, table: &ShownTable, area: Rect) {
    let rows = &mut editor.panes.selection.rows;
    let mut all = !rows.is_empty() && rows.len() >= table.shown.len();
    let place = Rect::from_min_size(area.min + vec2(20.0, -1.0), vec2(22.0, theme::ROW));
    if theme::tick(&mut ui.new_child(egui::UiBuilder::new().max_rect(place)), &mut all, "Select all fields").changed() {
        rows.clear();
        if all {
            rows.extend(&table.shown);
        }
    }
}

/// Where dragged fields would go if they are over this row: the row they go before, and its height.
fn drop_target(ui: &Ui, area: Rect, row: usize) -> Option<(usize, f32)> {
    let rect = Rect::from_x_y_ranges(area.x_range(), ui.max_rect().y_range().expand(1.5));
    let pointer =
        ui.pointer_interact_pos().filter(|&at| DragAndDrop::has_payload_of_type::<Dragged>(ui) && rect.contains(at))?;
    Some(if pointer.y < rect.center().y { (row, rect.top()) } else { (row + 1, rect.bottom()) })
}

fn cell_ui(ui: &mut Ui, editor: &mut Editor, table: &ShownTable, row: usize, column: &FieldColumn) {
    let Some(before) = table.owner.fields(&editor.document.step).and_then(|fields| fields.get(row)).cloned() else {
        return;
    };
    let setting = Setting::Field { table: table.port.clone(), index: row, key: column.key };
    let problem = about(&editor.problems, &setting).filter(|_| matches!(table.owner, FieldOwner::Table(_))).cloned();
    let name = format!("{} of {}", column.layout.title, before.name);
    let mut field = before.clone();
    let input = TextInput::cell(&name).problem(problem.as_ref());
    let typed = match column.kind {
        CellKind::Select => return select_ui(ui, editor, table, row, &field),
        CellKind::Example => return example_ui(ui, editor, table, row, &field),
        CellKind::Filled => return filled_ui(ui, table, &field),
        CellKind::Type => {
            if let Some(kind) = type_choice_ui(ui, &name, field.kind, problem.as_ref()) {
                let rows = editor.panes.selection.rows_edited_with(row);
                editor.set_type(&table.owner, &rows, kind);
            }
            return;
        }
        CellKind::Name => Some(input.text(ui, &mut field.name)),
        CellKind::Position => Some(match &table.scope {
            Some(scope) => position_ui(ui, editor, input, scope, row, &mut field),
            None => input.mono().text(ui, &mut field.position),
        }),
        CellKind::Format => {
            let masks = || masks(before.kind).iter().map(|&mask| (mask.to_owned(), String::new())).collect();
            let folded = if editor.panes.selection.all_options { String::new() } else { folded_options(&before) };
            Some(input.mono().hint(&folded).complete(&masks).text(ui, &mut field.format))
        }
        CellKind::Decimal => Some(input.mono().text(ui, &mut field.decimal)),
        CellKind::Group => Some(input.mono().text(ui, &mut field.group)),
        CellKind::Currency => Some(input.text(ui, &mut field.currency)),
        CellKind::Length => Some(input.number(ui, &mut field.length)),
        CellKind::Precision => Some(input.number(ui, &mut field.precision)),
        CellKind::Many => many_ui(ui, &name, &mut field.many, problem.as_ref()),
        CellKind::Trim => {
            trim_ui(ui, &name, &mut field.trim);
            None
        }
        CellKind::Repeat => {
            ui.add_space(4.0);
            theme::tick(ui, &mut field.repeat, &name);
            None
        }
    };
    if typed.is_some_and(|typed| typed.gained_focus()) {
        editor.panes.reveal_column(&editor.document.step, row);
    }
    if field.name != before.name {
        editor.type_proposer.note_rename(&table.owner, &before.name, &field.name);
    }
    if field != before {
        let rows = if matches!(column.kind, CellKind::Name | CellKind::Position) {
            vec![row]
        } else {
            editor.panes.selection.rows_edited_with(row)
        };
        let Some(fields) = table.owner.fields_mut(&mut editor.document.step) else { return };
        for row in rows {
            copy(column.kind, &field, &mut fields[row]);
        }
    }
}

/// An XML field's position. A new one brings `all_text` at once, and its type soon after.
fn position_ui(
    ui: &mut Ui,
    editor: &mut Editor,
    input: TextInput,
    scope: &PathScope,
    row: usize,
    field: &mut Field,
) -> egui::Response {
    let before = field.clone();
    let path_box = PathBox { scope, spotlight: &mut editor.spotlight };
    let response = path_box.position(ui, input, &field.name, &mut field.position);
    if field.position != before.position {
        if let (FieldOwner::Table(_), Some(outline), Some(rows)) = (&scope.owner, scope.outline(), &scope.rows) {
            field.all_text = outline.has_child_texts(rows, field, &scope.context);
        }
        editor.type_proposer.note_position(scope.clone(), row, &before, field);
    }
    response
}

/// The options that are set, for when their columns are out of sight.
fn folded_options(field: &Field) -> String {
    let mut options: Vec<String> = words::symbols(field).collect();
    for (way, label) in ways_to_repeat() {
        // `Join` counts whatever text it joins with.
        if way != Many::Error && discriminant(&way) == discriminant(&field.many) {
            options.push(label.to_lowercase());
        }
    }
    if field.trim != Trim::None {
        options.push("trimmed".into());
    }
    if field.repeat {
        options.push("repeated".into());
    }
    if field.required {
        options.push("required".into());
    }
    options.join(", ")
}

/// Copies what one column of the grid edits.
fn copy(kind: CellKind, from: &Field, to: &mut Field) {
    if kind.is_part_of_type() {
        to.guessed = false;
    }
    match kind {
        CellKind::Name => to.name.clone_from(&from.name),
        CellKind::Position => {
            to.position.clone_from(&from.position);
            to.all_text = from.all_text;
        }
        CellKind::Format => to.format.clone_from(&from.format),
        CellKind::Decimal => to.decimal.clone_from(&from.decimal),
        CellKind::Group => to.group.clone_from(&from.group),
        CellKind::Currency => to.currency.clone_from(&from.currency),
        CellKind::Many => to.many.clone_from(&from.many),
        CellKind::Trim => to.trim = from.trim,
        CellKind::Repeat => to.repeat = from.repeat,
        CellKind::Length => to.length = from.length,
        CellKind::Precision => to.precision = from.precision,
        CellKind::Select | CellKind::Type | CellKind::Example | CellKind::Filled => {}
    }
}

fn type_choice_ui(ui: &mut Ui, name: &str, kind: Type, problem: Option<&Error>) -> Option<Type> {
    let mut picked = None;
    let choice = Dropdown::cell(name, words::kind(kind)).icon(icon::of(kind)).problem(problem);
    choice.show(ui, |ui| picked = types_ui(ui, kind));
    picked
}

/// The menu of types. It gives the one that is picked.
pub fn types_ui(ui: &mut Ui, chosen: Type) -> Option<Type> {
    ui.set_width(250.0);
    let mut picked = None;
    for (kind, name, holds) in TYPES {
        if theme::menu_item(ui, if kind == chosen { icon::CHECK } else { icon::of(kind) }, name, holds).clicked() {
            picked = Some(kind);
        }
    }
    picked
}

fn masks(kind: Type) -> &'static [&'static str] {
    match MaskKind::of(kind) {
        MaskKind::Number => NUMBER_MASKS,
        MaskKind::Date => DATE_MASKS,
        MaskKind::None => &[],
    }
}

/// The ways to treat repeats, as a person would put them.
pub fn ways_to_repeat() -> [(Many, &'static str); 5] {
    [
        (Many::Error, "Stop"),
        (Many::First, "Take the first"),
        (Many::Last, "Take the last"),
        (Many::List, "Make a list"),
        (Many::Join("; ".into()), "Join"),
    ]
}

fn trim_ui(ui: &mut Ui, name: &str, trim: &mut Trim) {
    const TRIMS: [(Trim, &str); 4] =
        [(Trim::None, "None"), (Trim::Left, "Left"), (Trim::Right, "Right"), (Trim::Both, "Both")];
    let shown = TRIMS.iter().find(|(option, _)| option == trim).map_or("", |(_, label)| label);
    Dropdown::cell(name, shown).of(ui, trim, TRIMS);
}

fn many_ui(ui: &mut Ui, name: &str, many: &mut Many, problem: Option<&Error>) -> Option<egui::Response> {
    if let Many::Join(_) = many {
        ui.allocate_ui(vec2(64.0, theme::ROW), |ui| {
            Dropdown::cell(name, "Join").problem(problem).of(ui, many, ways_to_repeat())
        });
    } else {
        let shown = ways_to_repeat().into_iter().find(|(way, _)| way == many).map_or("", |(_, label)| label);
        Dropdown::cell(name, shown).problem(problem).of(ui, many, ways_to_repeat());
    }
    let Many::Join(between) = many else { return None };
    Some(
        TextInput::cell(&format!("{name}, the text between"))
            .mono()
            .tip("The text between the values.")
            .text(ui, between),
    )
}

fn select_ui(ui: &mut Ui, editor: &mut Editor, table: &ShownTable, row: usize, field: &Field) {
    let (rect, grip) = ui.allocate_exact_size(vec2(16.0, theme::ROW), Sense::DRAG);
    grip.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, true, format!("Drag {}", field.name)));
    let grip = grip.on_hover_cursor(CursorIcon::Grab);
    let ink = if grip.hovered() { colors(ui).text } else { colors(ui).edge };
    ui.painter().text(rect.center(), egui::Align2::CENTER_CENTER, icon::GRIP, theme::icons(), ink);
    grip.dnd_set_drag_payload(Dragged);
    let selection = &mut editor.panes.selection;
    if grip.drag_started() && !selection.rows.contains(&row) {
        selection.select(row);
    }
    let tick = theme::tick(ui, &mut selection.rows.contains(&row), &format!("Select {}", field.name));
    if tick.on_hover_text("Select, to edit several at once. Shift selects a range.").clicked() {
        selection.toggle(row, ui.input(|input| input.modifiers.shift), &table.shown);
        editor.panes.reveal_column(&editor.document.step, row);
    }
}

/// The first value or, where there is something more pressing to say about the field, that.
fn example_ui(ui: &mut Ui, editor: &mut Editor, table: &ShownTable, row: usize, field: &Field) {
    let c = colors(ui);
    let key = (table.port.clone(), field.name.clone());
    let column = table.sheet.as_ref().and_then(|sheet| Some(&sheet.columns[sheet.column(&field.name)?]));
    let is_about_it = |problem: &&Error| match &problem.setting {
        Some(Setting::Field { table: port, index, .. }) => *port == table.port && *index == row,
        _ => false,
    };
    ui.add_space(8.0);
    if editor.panes.selection.new.contains(&key) {
        theme::tag(ui, "new", c.accent, c.accent_soft).accessible_name(format!("{} is new", field.name));
        ui.add_space(4.0);
    }
    let (text, color) = match (editor.problems.iter().find(is_about_it), column) {
        (Some(problem), _) if matches!(table.owner, FieldOwner::Table(_)) => {
            (format!("{} {}", icon::ERROR, words::explain(problem)), c.error)
        }
        _ if table.coverage.as_ref().is_some_and(|coverage| coverage.vanished.contains(&key)) => {
            (format!("{} Not in the files", icon::WARNING), c.warning)
        }
        (_, Some(column)) if column.faults > 0 => {
            (format!("{} {} bad", icon::ERROR, words::number(column.faults)), c.error)
        }
        (_, column) => (column.map(|column| column.example.clone()).unwrap_or_default(), c.weak),
    };
    ui.add(Label::new(RichText::new(text).color(color)).truncate());
}

fn filled_ui(ui: &mut Ui, table: &ShownTable, field: &Field) {
    let Some(sheet) = table.sheet.as_ref().filter(|sheet| sheet.rows > 0) else { return };
    let Some(column) = sheet.column(&field.name).map(|column| &sheet.columns[column]) else { return };
    let share = words::percent(1.0 - column.missing as f64 / sheet.rows as f64);
    theme::paint_text(ui, ui.max_rect().shrink2(vec2(8.0, 0.0)), Align::Max, &share, theme::small(), colors(ui).weak);
}
