//! The pane beside the preview: a column's profile, or why a value is bad and how to read it.

use egui::{Align, Frame, Label, Margin, Rect, RichText, Role, ScrollArea, Sense, Sides, Ui, WidgetInfo, vec2};

use super::field_grid::ways_to_repeat;
use crate::{
    gui::{
        state::{
            advice::Advice,
            editor::Editor,
            fields::{FieldOwner, has_no_zone, retype},
            outputs,
            sheet::{CellFilter, Sheet, SheetCell},
            task::Shared,
            viewer::Topic,
        },
        theme::{self, Button, colors, icon},
        words::{self, Tone},
    },
    port::REJECTS,
    step::{Field, Type, Unread},
    value::Suggestion,
};

const MAX_SUGGESTIONS: usize = 4;

pub fn ui(ui: &mut Ui, editor: &mut Editor, sheet: &Shared<Sheet>, topic: Topic, column: usize) {
    Frame::new().inner_margin(Margin { left: 12, right: 6, top: 4, bottom: 0 }).show(ui, |ui| {
        let title = |ui: &mut Ui| {
            ui.add(Label::new(RichText::new(&sheet.columns[column].name).font(theme::strong())).truncate())
        };
        let close = |ui: &mut Ui| Button::symbol(icon::CLOSE, "Close the pane").clicked(ui);
        let (_, is_closed) = Sides::new().shrink_left().show(ui, title, close);
        if is_closed {
            editor.panes.viewer.topic = None;
        }
    });
    let area = ScrollArea::vertical().id_salt(topic as u8).auto_shrink(false);
    area.content_margin(Margin { left: 12, right: 12, top: 0, bottom: 10 }).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 4.0;
        match topic {
            Topic::Profile => profile_ui(ui, editor, sheet, column),
            Topic::Format => format_ui(ui, editor, sheet, column),
        }
    });
}

/// A label at the left of a line and a value at its right. With a `share`, it is a button on a bar that long.
fn line_ui(ui: &mut Ui, label: &str, value: &str, sense: Sense, share: Option<f32>) -> egui::Response {
    let c = colors(ui);
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), 20.0), sense);
    let role = if share.is_some() { Role::Button } else { Role::ListItem };
    response.widget_info(|| WidgetInfo {
        current_text_value: Some(value.into()),
        ..WidgetInfo::labeled(role, true, label)
    });
    let (left, right) = if share.is_some() { (c.text, c.weak) } else { (c.weak, c.text) };
    let mut room = rect;
    if let Some(share) = share {
        room = rect.shrink2(vec2(6.0, 0.0));
        ui.painter().rect_filled(
            rect,
            4,
            if response.hovered() || response.has_focus() { c.hover } else { egui::Color32::TRANSPARENT },
        );
        ui.painter().rect_filled(rect.with_max_x(rect.left() + (rect.width() * share).max(3.0)), 4, c.accent_soft);
    }
    room.max.x = theme::paint_text(ui, room.with_min_x(room.left() + 70.0), Align::Max, value, theme::body(), right)
        .left()
        - 8.0;
    theme::paint_text(ui, room, Align::Min, label, theme::body(), left);
    response
}

fn profile_ui(ui: &mut Ui, editor: &mut Editor, sheet: &Sheet, index: usize) {
    let column = &sheet.columns[index];
    let viewer = &mut editor.panes.viewer;
    let share = |count: usize| {
        format!("{} · {}", words::number(count), words::percent(count as f64 / sheet.rows.max(1) as f64))
    };
    let mut facts = vec![("Valid", share(sheet.rows - column.missing - column.faults))];
    if column.missing > 0 {
        facts.push(("Missing", share(column.missing)));
    }
    if column.faults > 0 {
        facts.push(("Bad", share(column.faults)));
    }
    let profile = viewer.profile.fresh().and_then(|profile| profile.as_ref().ok());
    if let Some(profile) = profile {
        facts.push(("Distinct", words::number(profile.distinct)));
        if let Some((least, most)) = &profile.range {
            facts.push(("Lowest", least.clone()));
            facts.push(("Highest", most.clone()));
        }
    }
    ui.spacing_mut().item_spacing.y = 2.0;
    for (label, value) in &facts {
        line_ui(ui, label, value, Sense::hover(), None);
    }
    let Some(top) = profile.map(|profile| &profile.top).filter(|top| !top.is_empty()) else { return };
    ui.add_space(6.0);
    theme::note(ui, "Most frequent");
    let (_, highest_count) = top[0];
    for (value, count) in top {
        let line = line_ui(
            ui,
            words::visible(value),
            &words::number(count),
            Sense::click(),
            Some(*count as f32 / highest_count as f32),
        );
        if line.on_hover_text("Show only these rows").clicked() {
            viewer.query.filter = Some((column.name.clone(), CellFilter::Value(value.clone())));
        }
    }
}

fn format_ui(ui: &mut Ui, editor: &mut Editor, sheet: &Shared<Sheet>, index: usize) {
    let column = &sheet.columns[index];
    let selected = editor
        .panes
        .viewer
        .cell()
        .filter(|&(on, _, at)| on == sheet && at == index)
        .map(|(_, row, _)| sheet.cell(row, index));
    if let Some(SheetCell::Fault(error)) = selected {
        let place = words::place(error).map(|place| format!(" ({place})")).unwrap_or_default();
        theme::remark(ui, Tone::Error, &format!("{}{place}", words::sentence(&error.problem).trim_end_matches('.')));
    }
    let Some((owner, field)) = editor.field_of(&sheet.name, &column.name) else { return };
    ui.push_id("advice", |ui| advice_ui(ui, editor, &owner, field, column.faults > 0));
    ui.push_id("switches", |ui| switches_ui(ui, editor, &owner, field));
}

fn advice_ui(ui: &mut Ui, editor: &mut Editor, owner: &FieldOwner, field: usize, has_faults: bool) {
    // Advice on the field as it was would take back the edits since.
    let now = owner.fields(&editor.document.step).and_then(|fields| fields.get(field));
    let Some(advice) = editor.adviser.advice().filter(|advice| Some(&advice.field) == now) else { return };
    let mut changed = ways_ui(ui, advice);
    let as_it_is = advice.field.clone();
    if has_faults {
        ui.horizontal_wrapped(|ui| {
            let tip = "Reads the text as it is, so that nothing is lost.";
            if as_it_is.kind != Type::String && Button::new("Keep as text").tip(tip).clicked(ui) {
                retype(changed.insert(as_it_is), Type::String);
            }
            let tip = "Lets a run go on, and writes the rows with bad values to a file of their own.";
            if !editor.document.keeps_rejects() && Button::new("Set bad rows aside").tip(tip).clicked(ui) {
                outputs::propose(&mut editor.document.step, REJECTS);
            }
        });
    }
    if let Some((changed, fields)) = changed.zip(owner.fields_mut(&mut editor.document.step)) {
        fields[field] = changed;
    }
}

/// The field's switches, each only where it makes a difference.
fn switches_ui(ui: &mut Ui, editor: &mut Editor, owner: &FieldOwner, index: usize) {
    let context = editor.document.context();
    let step = &mut editor.document.step;
    let coverage = editor.survey.coverage().filter(|_| step.unread != Unread::Ignore);
    let Some(field) = owner.fields_mut(step).and_then(|fields| fields.get_mut(index)) else { return };
    let has_child_texts =
        coverage.is_some_and(|coverage| coverage.outline.has_child_texts(&coverage.rows_of(owner), field, &context));
    ui.add_space(4.0);
    switch_ui(ui, "Every row must have a value", "A missing value is then a bad one.", &mut field.required);
    if has_no_zone(field.kind) {
        let tip = "Drops an offset such as -03:00. Without this, a text that has one is a bad value.";
        switch_ui(ui, "Take the day and time as written", tip, &mut field.local);
    }
    if has_child_texts || field.all_text {
        let tip = "Without this, the texts of the elements inside it count as new values.";
        switch_ui(ui, "Include the text of inner elements", tip, &mut field.all_text);
    }
}

fn switch_ui(ui: &mut Ui, label: &str, tip: &str, on: &mut bool) {
    ui.horizontal(|ui| {
        theme::switch(ui, on, label).on_hover_text(tip);
        ui.add(Label::new(label).truncate()).on_hover_text(tip);
    });
}

/// Offers the other ways to read a field, and gives the one that is picked.
fn ways_ui(ui: &mut Ui, advice: &Advice) -> Option<Field> {
    let mut picked = None;
    if advice.repeats {
        theme::note(ui, "It stands more than once in some rows.");
        ui.horizontal_wrapped(|ui| {
            for (many, label) in ways_to_repeat().into_iter().skip(1) {
                if Button::new(label).clicked(ui) {
                    picked = Some(Field { many, ..advice.field.clone() });
                }
            }
        });
    }
    let better: Vec<_> =
        advice.suggestions.iter().filter(|way| way.parsed >= advice.parsed).take(MAX_SUGGESTIONS).collect();
    let is_ambiguous = advice.complete().len() > 1;
    match (advice.parsed == advice.samples, is_ambiguous) {
        (_, true) => theme::remark(ui, Tone::Warning, "These values can be read in more than one way. Which is right?"),
        (true, _) if !advice.repeats => {
            theme::remark(ui, Tone::Done, &format!("All {} can be read.", words::count(advice.samples, "value")))
        }
        _ => {}
    }
    for suggestion in better.iter().filter(|way| is_ambiguous || way.parsed > advice.parsed) {
        if suggestion_ui(ui, suggestion, advice.samples).clicked() {
            picked = Some(Field { guessed: false, ..suggestion.field.clone() });
        }
    }
    picked
}

/// A card with one text as the suggestion reads it, its mask, and how many of the samples it reads.
fn suggestion_ui(ui: &mut Ui, suggestion: &Suggestion, samples: usize) -> egui::Response {
    let c = colors(ui);
    let name = describe_way(&suggestion.field);
    let pair = format!("{}  {}  {}", suggestion.raw, icon::ARROW, suggestion.converted);
    let score = format!("{} of {}", words::number(suggestion.parsed), words::number(samples));
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), 44.0), Sense::click());
    response.widget_info(|| WidgetInfo {
        current_text_value: Some(format!("{} is {}; reads {score}", suggestion.raw, suggestion.converted)),
        ..WidgetInfo::labeled(Role::Button, true, format!("Read as {name}"))
    });
    let edge = if response.hovered() || response.has_focus() { c.accent } else { c.edge };
    ui.painter().rect(rect, theme::CORNER, c.surface, egui::Stroke::new(1.0, edge), egui::StrokeKind::Inside);
    let (top, bottom): (Rect, Rect) = rect.shrink2(vec2(9.0, 4.0)).split_top_bottom_at_fraction(0.5);
    let ink = if suggestion.parsed == samples { c.good } else { c.warning };
    let end = theme::paint_text(ui, bottom, Align::Max, &score, theme::small(), ink).left() - 8.0;
    theme::paint_text(ui, top, Align::Min, &pair, theme::body(), c.text);
    theme::paint_text(ui, bottom.with_max_x(end), Align::Min, &name, theme::mono(), c.weak);
    response
}

/// A field's mask and symbols in a few words.
fn describe_way(field: &Field) -> String {
    let mut parts = Vec::new();
    if !field.format.is_empty() {
        parts.push(field.format.clone());
    }
    parts.extend(words::symbols(field));
    if parts.is_empty() { format!("a plain {}", words::kind(field.kind)) } else { parts.join(" ") }
}
