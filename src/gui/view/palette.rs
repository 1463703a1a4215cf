//! Finds a command or a field by typing a few letters.

use egui::{Align2, Id, Key, Modal, Modifiers, Ui, vec2};

use super::{modal, top_bar};
use crate::gui::{
    state::{
        Designer, Dialog,
        command::{self, Command},
        fields::FieldOwner,
    },
    theme::{self, TextInput, colors, icon},
    words,
};

const MAX_SHOWN: usize = 12;
const WIDTH: f32 = 520.0;

enum PaletteTarget {
    Command(Command),
    Field(FieldOwner, usize),
}

struct PaletteHit {
    target: PaletteTarget,
    symbol: &'static str,
    label: String,
    remark: String,
}

pub fn ui(ui: &Ui, designer: &mut Designer, mut query: String, mut chosen: usize) {
    let key = |key| ui.input_mut(|input| input.consume_key(Modifiers::NONE, key));
    let up = key(Key::ArrowUp);
    let down = key(Key::ArrowDown);
    let enter = key(Key::Enter);
    let area = Modal::default_area(Id::unique("palette")).anchor(Align2::CENTER_TOP, vec2(0.0, 70.0));
    let frame = egui::Frame::popup(ui.style()).corner_radius(12).inner_margin(10);
    let response = modal::frame(ui, "palette").area(area).frame(frame).show(ui, |ui| {
        ui.set_width(WIDTH);
        let input =
            TextInput::new("Command or field", WIDTH).icon(icon::SEARCH).hint("Type a command or a field's name");
        let typed = input.text(ui, &mut query);
        if !typed.has_focus() {
            typed.request_focus();
        }
        let mut hits = hits(ui, designer, &query);
        let last = hits.len().saturating_sub(1);
        if down {
            chosen += 1;
        }
        if up {
            chosen = chosen.saturating_sub(1);
        }
        chosen = if typed.changed() { 0 } else { chosen.min(last) };
        let mut taken = (enter && !hits.is_empty()).then_some(chosen);
        ui.spacing_mut().item_spacing.y = 0.0;
        for (index, hit) in hits.iter().enumerate() {
            if index == chosen {
                let row = egui::Rect::from_min_size(ui.cursor().min, vec2(WIDTH, theme::ROW));
                ui.painter().rect_filled(row, theme::CORNER, colors(ui).accent_soft);
            }
            if theme::menu_item(ui, hit.symbol, &hit.label, &hit.remark).clicked() {
                taken = Some(index);
            }
        }
        if hits.is_empty() {
            theme::menu_title(ui, "Nothing has that name.");
        }
        taken.map(|index| hits.swap_remove(index).target)
    });
    let dismissed = response.should_close();
    match response.inner {
        Some(PaletteTarget::Command(command)) => designer.perform(command),
        Some(PaletteTarget::Field(owner, index)) => {
            if let Some(editor) = &mut designer.editor {
                editor.panes.show_field(&editor.document.step, owner, index);
            }
        }
        None if dismissed => {}
        None => designer.dialog = Some(Dialog::Palette { query, chosen }),
    }
}

/// What holds every word of the query, those that start with it first.
fn hits(ui: &Ui, designer: &Designer, query: &str) -> Vec<PaletteHit> {
    let query = query.trim().to_lowercase();
    let matches = |label: &str| query.split_whitespace().all(|word| label.to_lowercase().contains(word));
    let usable = |command| command != Command::Palette && designer.why_not(command).is_none();
    let commands = command::entries().filter(|entry| usable(entry.command) && matches(entry.label));
    let mut hits = Vec::from_iter(commands.map(|entry| PaletteHit {
        target: PaletteTarget::Command(entry.command),
        symbol: top_bar::icon_of(entry.command),
        label: entry.label.into(),
        remark: entry.shortcut.map(|keys| ui.format_shortcut(&keys)).unwrap_or_default(),
    }));
    if let Some(step) = designer.editor.as_ref().map(|editor| &editor.document.step) {
        for owner in FieldOwner::all(step) {
            let fields = owner.fields(step).into_iter().flatten().enumerate();
            hits.extend(fields.filter(|(_, field)| matches(&field.name)).map(|(index, field)| PaletteHit {
                target: PaletteTarget::Field(owner.clone(), index),
                symbol: icon::of(field.kind),
                label: field.name.clone(),
                remark: format!("{} field in {}", words::kind(field.kind), owner.port(step)),
            }));
        }
    }
    hits.sort_by_cached_key(|hit| (hit.label.to_lowercase() != query, !hit.label.to_lowercase().starts_with(&query)));
    hits.truncate(MAX_SHOWN);
    hits
}
