//! The grid of fields. An edit to one of several selected fields is made to all of them.

use std::mem::discriminant;

use egui::{Align, CursorIcon, DragAndDrop, Label, Rect, RichText, Sense, Stroke, Ui, vec2};

use crate::{
    Error,
    error::Setting,
    gui::{
        state::{
            editor::Editor,
            fields::Owner,
            problems::about,
            sheet::Sheet,
            survey::{Fit, positions},
            task::Shared,
        },
        theme::{self, Choice, Column, Grid, Input, colors, icon},
        words::{self, TYPES},
    },
    step::{Field, Many, Trim, Type},
    value::{DATE_MASKS, NUMBER_MASKS},
};

/// A column of the grid.
#[derive(Clone, Copy, PartialEq)]
enum Part {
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

#[rustfmt::skip]
const PARTS: [(Part, &str, Column); 15] = [
    (Part::Select, "", Column::fixed("", 40.0, "")),
    (Part::Name, "name", Column::wide("Name", 116.0, "The column's name.")),
    (Part::Position, "position", Column::wide("Position", 140.0,
        "Where the value stands: a/b, @x, b[2], ../@x, or E=b/1, A=x/1. In a flat file, a column's name or number.")),
    (Part::Type, "type", Column::fixed("Type", 120.0, "What the text is turned into.")),
    (Part::Format, "format", Column::wide("Format", 88.0,
        "A mask, such as dd.MM.yyyy or #,##0.00. Plain numbers and ISO dates need none.")),
    (Part::Example, "", Column::wide("Example", 120.0, "The first value in the preview.")),
    (Part::Filled, "", Column::fixed("Filled", 50.0, "The share of previewed rows that have a value.")),
    (Part::Many, "many", Column::fixed("If repeated", 124.0,
        "What to do when the position matches more than once in a row.")),
    (Part::Trim, "trim", Column::fixed("Trim", 72.0, "Which ends of the text lose their white space.")),
    (Part::Repeat, "repeat", Column::fixed("Repeat", 54.0, "Whether an empty value takes the previous row's.")),
    (Part::Decimal, "decimal", Column::fixed("Decimal", 58.0, "The decimal sign: . in 10,000.00 and , in 5.000,00.")),
    (Part::Group, "group", Column::fixed("Group", 50.0,
        "The sign between thousands: , in 10,000.00 and . in 5.000,00.")),
    (Part::Currency, "currency", Column::fixed("Currency", 64.0, "The symbol beside an amount, such as $ or €.")),
    (Part::Length, "length", Column::fixed("Length", 54.0,
        "The significant figures of a printed Number, the characters of a printed Date, or a Decimal's digits.")),
    (Part::Precision, "precision", Column::fixed("Precision", 66.0,
        "The decimals of a printed Number or of a Decimal.")),
];

/// What is being dragged: the selected fields.
struct Dragged;

/// What every cell needs to know.
struct Table {
    owner: Owner,
    port: String,
    shown: Vec<usize>,
    sheet: Option<Shared<Sheet>>,
    fit: Option<Shared<Fit>>,
}

pub fn ui(ui: &mut Ui, editor: &mut Editor) {
    let (step, owner) = (&editor.document.step, editor.selection.owner.clone());
    let table = Table {
        port: owner.port(step).into(),
        shown: owner.fields(step).map(|fields| editor.selection.shown(fields)).unwrap_or_default(),
        sheet: editor.sheet_of(&owner),
        fit: editor.survey.fit().filter(|_| matches!(owner, Owner::Table(_))),
        owner,
    };
    let all = editor.selection.all_options;
    let is_shown =
        |part| if all { ![Part::Example, Part::Filled].contains(&part) } else { part as u8 <= Part::Filled as u8 };
    let parts: Vec<_> = PARTS.iter().filter(|(part, ..)| is_shown(*part)).collect();
    let columns: Vec<Column> = parts.iter().map(|(.., column)| *column).collect();
    let reveal = editor.selection.reveal.take().and_then(|row| table.shown.iter().position(|&shown| shown == row));
    let (selected, area) = (editor.selection.rows.clone(), ui.available_rect_before_wrap());
    let is_selected = |line: usize| selected.contains(&table.shown[line]);
    let mut target = None;
    Grid::new("fields", &columns, table.shown.len()).scrolling(reveal).selected(&is_selected).show(
        ui,
        |ui, line, column| {
            let (row, &(part, key, column)) = (table.shown[line], parts[column]);
            if part == Part::Select {
                target = target.or(drop_target(ui, area, row));
            }
            cell_ui(ui, editor, &table, row, part, key, column.title);
        },
    );
    select_all_ui(ui, editor, &table, area);
    if let Some((row, y)) = target {
        ui.painter().hline(area.x_range(), y, Stroke::new(2.0, colors(ui).accent_fill));
        if ui.input(|input| input.pointer.any_released())
            && let Some(fields) = table.owner.fields_mut(&mut editor.document.step)
        {
            editor.selection.move_to(fields, row);
        }
    }
}

fn select_all_ui(ui: &mut Ui, editor: &mut Editor, table: &Table, area: Rect) {
    let rows = &mut editor.selection.rows;
    let mut all = !rows.is_empty() && rows.len() >= table.shown.len();
    let place = Rect::from_min_size(area.min + vec2(20.0, -1.0), vec2(22.0, theme::ROW));
    if theme::tick(&mut ui.new_child(egui::UiBuilder::new().max_rect(place)), &mut all, "Select all fields").changed() {
        *rows = table.shown.iter().copied().filter(|_| all).collect();
    }
}

/// Where dragged fields would go if they are over this row: the row they go before, and its height.
fn drop_target(ui: &Ui, area: Rect, row: usize) -> Option<(usize, f32)> {
    let rect = Rect::from_x_y_ranges(area.x_range(), ui.max_rect().y_range().expand(1.5));
    let pointer =
        ui.pointer_interact_pos().filter(|&at| DragAndDrop::has_payload_of_type::<Dragged>(ui) && rect.contains(at))?;
    Some(if pointer.y < rect.center().y { (row, rect.top()) } else { (row + 1, rect.bottom()) })
}

fn cell_ui(ui: &mut Ui, editor: &mut Editor, table: &Table, row: usize, part: Part, key: &'static str, title: &str) {
    let Some(before) = table.owner.fields(&editor.document.step).and_then(|fields| fields.get(row)).cloned() else {
        return;
    };
    let setting = Setting::Field { table: table.port.clone(), index: row, key };
    let problem = about(&editor.problems, &setting).filter(|_| matches!(table.owner, Owner::Table(_))).cloned();
    let (name, mut field) = (format!("{title} of {}", before.name), before.clone());
    let input = Input::cell(&name).problem(problem.as_ref());
    let typed = match part {
        Part::Select => return select_ui(ui, editor, table, row, &field),
        Part::Example => return example_ui(ui, editor, table, row, &field),
        Part::Filled => return filled_ui(ui, table, &field),
        Part::Type => {
            let mut picked = None;
            let choice =
                Choice::cell(&name, words::kind(field.kind)).icon(icon::of(field.kind)).problem(problem.as_ref());
            choice.show(ui, |ui| picked = types_ui(ui, field.kind));
            let rows = editor.selection.with(row);
            return picked.into_iter().for_each(|kind| editor.set_type(&table.owner, &rows, kind));
        }
        Part::Name => Some(input.text(ui, &mut field.name)),
        Part::Position => {
            let known = || completions(editor, table);
            Some(input.mono().complete(&known).text(ui, &mut field.position))
        }
        Part::Format => {
            let masks = || masks(before.kind).iter().map(|&mask| (mask.to_owned(), String::new())).collect();
            let folded = if editor.selection.all_options { String::new() } else { folded_options(&before) };
            Some(input.mono().hint(&folded).complete(&masks).text(ui, &mut field.format))
        }
        Part::Decimal => Some(input.mono().text(ui, &mut field.decimal)),
        Part::Group => Some(input.mono().text(ui, &mut field.group)),
        Part::Currency => Some(input.text(ui, &mut field.currency)),
        Part::Length => Some(input.number(ui, &mut field.length)),
        Part::Precision => Some(input.number(ui, &mut field.precision)),
        Part::Many => many_ui(ui, &name, &mut field.many, problem.as_ref()),
        Part::Trim => {
            const TRIMS: [(Trim, &str); 4] =
                [(Trim::None, "None"), (Trim::Left, "Left"), (Trim::Right, "Right"), (Trim::Both, "Both")];
            Choice::cell(&name, TRIMS[field.trim as usize].1).of(ui, &mut field.trim, TRIMS);
            None
        }
        Part::Repeat => {
            ui.add_space(4.0);
            theme::tick(ui, &mut field.repeat, &name);
            None
        }
    };
    if typed.is_some_and(|typed| typed.gained_focus()) {
        editor.reveal_column(row);
    }
    if field != before {
        let rows = if matches!(part, Part::Name | Part::Position) { vec![row] } else { editor.selection.with(row) };
        let Some(fields) = table.owner.fields_mut(&mut editor.document.step) else { return };
        rows.into_iter().for_each(|row| copy(part, &field, &mut fields[row]));
    }
}

/// The options that are set, for when their columns are out of sight.
fn folded_options(field: &Field) -> String {
    let many = ways_to_repeat().into_iter().skip(1).find(|(way, _)| discriminant(way) == discriminant(&field.many));
    let flags = [(field.trim != Trim::None, "trimmed"), (field.repeat, "repeated")];
    let flags = flags.into_iter().filter(|(on, _)| *on).map(|(_, word)| word.to_owned());
    Vec::from_iter(words::symbols(field).chain(many.map(|(_, way)| way.to_lowercase())).chain(flags)).join(", ")
}

fn copy(part: Part, from: &Field, to: &mut Field) {
    match part {
        Part::Name => to.name.clone_from(&from.name),
        Part::Position => to.position.clone_from(&from.position),
        Part::Format => to.format.clone_from(&from.format),
        Part::Decimal => to.decimal.clone_from(&from.decimal),
        Part::Group => to.group.clone_from(&from.group),
        Part::Currency => to.currency.clone_from(&from.currency),
        Part::Many => to.many.clone_from(&from.many),
        Part::Trim => to.trim = from.trim,
        Part::Repeat => to.repeat = from.repeat,
        Part::Length => to.length = from.length,
        Part::Precision => to.precision = from.precision,
        Part::Select | Part::Type | Part::Example | Part::Filled => {}
    }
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
    match kind {
        Type::Integer | Type::Number | Type::Decimal => NUMBER_MASKS,
        Type::Date | Type::Timestamp | Type::Instant => DATE_MASKS,
        Type::String | Type::Boolean | Type::Xml => &[],
    }
}

fn completions(editor: &Editor, table: &Table) -> Vec<(String, String)> {
    let Some((fit, row)) = table.fit.as_ref().and_then(|fit| Some((fit, fit.row_of(&table.owner)?))) else {
        return Vec::new();
    };
    let headers = fit
        .proposal
        .iter()
        .flat_map(|proposal| &proposal.headers)
        .filter(|_| editor.selection.owner == Owner::default());
    positions(&fit.outline, row)
        .into_iter()
        .chain(headers.map(|header| (header.position.clone(), "outside the rows".into())))
        .collect()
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

fn many_ui(ui: &mut Ui, name: &str, many: &mut Many, problem: Option<&Error>) -> Option<egui::Response> {
    if let Many::Join(_) = many {
        ui.allocate_ui(vec2(64.0, theme::ROW), |ui| {
            Choice::cell(name, "Join").problem(problem).of(ui, many, ways_to_repeat())
        });
    } else {
        let shown = ways_to_repeat().into_iter().find(|(way, _)| way == many).map_or("", |(_, label)| label);
        Choice::cell(name, shown).problem(problem).of(ui, many, ways_to_repeat());
    }
    let Many::Join(between) = many else { return None };
    Some(Input::cell(&format!("{name}, the text between")).mono().tip("The text between the values.").text(ui, between))
}

fn select_ui(ui: &mut Ui, editor: &mut Editor, table: &Table, row: usize, field: &Field) {
    let (rect, grip) = ui.allocate_exact_size(vec2(16.0, theme::ROW), Sense::DRAG);
    grip.widget_info(|| egui::WidgetInfo::labeled(egui::Role::Button, true, format!("Drag {}", field.name)));
    let grip = grip.on_hover_cursor(CursorIcon::Grab);
    let ink = if grip.hovered() { colors(ui).text } else { colors(ui).edge };
    ui.painter().text(rect.center(), egui::Align2::CENTER_CENTER, icon::GRIP, theme::icons(), ink);
    grip.dnd_set_drag_payload(Dragged);
    let selection = &mut editor.selection;
    if grip.drag_started() && !selection.rows.contains(&row) {
        selection.select(row);
    }
    let tick = theme::tick(ui, &mut selection.rows.contains(&row), &format!("Select {}", field.name));
    if tick.on_hover_text("Select, to edit several at once. Shift selects a range.").clicked() {
        selection.toggle(row, ui.input(|input| input.modifiers.shift), &table.shown);
        editor.reveal_column(row);
    }
}

/// The first value or, where there is something more pressing to say about the field, that.
fn example_ui(ui: &mut Ui, editor: &mut Editor, table: &Table, row: usize, field: &Field) {
    let (c, key) = (colors(ui), (table.port.clone(), field.name.clone()));
    let column = table.sheet.as_ref().and_then(|sheet| Some(&sheet.columns[sheet.column(&field.name)?]));
    let is_about_it = |problem: &&Error| match &problem.setting {
        Some(Setting::Field { table, index, .. }) => (table, *index) == (&key.0, row),
        _ => false,
    };
    ui.add_space(8.0);
    if editor.selection.new.contains(&key) {
        theme::tag(ui, "new", c.accent, c.accent_soft).accessible_name(format!("{} is new", field.name));
        ui.add_space(4.0);
    }
    let (text, color) = match (editor.problems.iter().find(is_about_it), column) {
        (Some(problem), _) if matches!(table.owner, Owner::Table(_)) => {
            (format!("{} {}", icon::ERROR, words::explain(problem)), c.error)
        }
        _ if table.fit.as_ref().is_some_and(|fit| fit.vanished.contains(&key)) => {
            (format!("{} Not in the files", icon::WARNING), c.warning)
        }
        (_, Some(column)) if column.faults > 0 => {
            (format!("{} {} bad", icon::ERROR, words::number(column.faults)), c.error)
        }
        (_, column) => (column.map(|column| column.example.clone()).unwrap_or_default(), c.weak),
    };
    ui.add(Label::new(RichText::new(text).color(color)).truncate());
}

fn filled_ui(ui: &mut Ui, table: &Table, field: &Field) {
    let Some(sheet) = table.sheet.as_ref().filter(|sheet| sheet.rows > 0) else { return };
    let Some(column) = sheet.column(&field.name).map(|column| &sheet.columns[column]) else { return };
    let share = words::percent(1.0 - column.missing as f64 / sheet.rows as f64);
    theme::paint_text(ui, ui.max_rect().shrink2(vec2(8.0, 0.0)), Align::Max, &share, theme::small(), colors(ui).weak);
}
