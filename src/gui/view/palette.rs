//! Finds a command or a field by typing a few letters.

use egui::{Align2, Id, Key, Modal, Modifiers, Ui, vec2};

use super::{dialogs, top_bar};
use crate::gui::{
    state::{
        Designer, Dialog,
        command::{self, Command},
        fields::Owner,
    },
    theme::{self, Input, colors, icon},
    words,
};

const MOST_SHOWN: usize = 12;
const WIDTH: f32 = 520.0;

enum Target {
    Command(Command),
    Field(Owner, usize),
}

struct Hit {
    target: Target,
    symbol: &'static str,
    label: String,
    remark: String,
}

pub fn ui(ui: &Ui, designer: &mut Designer, mut query: String, mut chosen: usize) {
    let key = |key| ui.input_mut(|input| input.consume_key(Modifiers::NONE, key));
    let (up, down, enter) = (key(Key::ArrowUp), key(Key::ArrowDown), key(Key::Enter));
    let area = Modal::default_area(Id::unique("palette")).anchor(Align2::CENTER_TOP, vec2(0.0, 70.0));
    let frame = egui::Frame::popup(ui.style()).corner_radius(12).inner_margin(10);
    let response = dialogs::frame(ui, "palette").area(area).frame(frame).show(ui, |ui| {
        ui.set_width(WIDTH);
        let input = Input::new("Command or field", WIDTH).icon(icon::SEARCH).hint("Type a command or a field's name");
        let typed = input.text(ui, &mut query);
        if !typed.has_focus() {
            typed.request_focus();
        }
        let mut hits = hits(ui, designer, &query);
        let last = hits.len().saturating_sub(1);
        chosen = if typed.changed() { 0 } else { (chosen + usize::from(down)).saturating_sub(up.into()).min(last) };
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
        Some(Target::Command(command)) => designer.perform(command),
        Some(Target::Field(owner, index)) => {
            designer.editor.iter_mut().for_each(|it| it.show_field(owner.clone(), index))
        }
        None if dismissed => {}
        None => designer.dialog = Some(Dialog::Palette { query, chosen }),
    }
}

/// What holds every word of the query, those that start with it first.
fn hits(ui: &Ui, designer: &Designer, query: &str) -> Vec<Hit> {
    let query = query.trim().to_lowercase();
    let matches = |label: &str| query.split_whitespace().all(|word| label.to_lowercase().contains(word));
    let usable = |command| command != Command::Palette && designer.why_not(command).is_none();
    let commands = command::entries().filter(|entry| usable(entry.command) && matches(entry.label));
    let mut hits = Vec::from_iter(commands.map(|entry| Hit {
        target: Target::Command(entry.command),
        symbol: top_bar::icon_of(entry.command),
        label: entry.label.into(),
        remark: entry.shortcut.map(|keys| ui.format_shortcut(&keys)).unwrap_or_default(),
    }));
    if let Some(step) = designer.editor.as_ref().map(|editor| &editor.document.step) {
        for owner in Owner::all(step) {
            let fields = owner.fields(step).into_iter().flatten().enumerate();
            hits.extend(fields.filter(|(_, field)| matches(&field.name)).map(|(index, field)| Hit {
                target: Target::Field(owner.clone(), index),
                symbol: icon::of(field.kind),
                label: field.name.clone(),
                remark: format!("{} field in {}", words::kind(field.kind), owner.port(step)),
            }));
        }
    }
    hits.sort_by_cached_key(|hit| (hit.label.to_lowercase() != query, !hit.label.to_lowercase().starts_with(&query)));
    hits.truncate(MOST_SHOWN);
    hits
}
