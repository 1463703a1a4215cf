//! The list from which a table is chosen, in the Fields tab and in the preview.

use egui::{Align, Ui};

use crate::gui::{
    theme::{self, Dropdown, icon},
    words,
};

const BOX_WIDTH: f32 = 200.0;
const LIST_WIDTH: f32 = 420.0;
/// A longer name is cut, so that the number of rows has room. Characters are about this wide.
const NAME_WIDTH: f32 = 290.0;
const CHARACTER_WIDTH: f32 = 7.0;
const INDENT: f32 = 16.0;
/// Deeper tables are indented no further, so that their names have room.
const MAX_DEPTH: usize = 6;

/// One line of the list.
pub struct TableLine {
    pub symbol: &'static str,
    pub name: String,
    /// How many parents it has above it.
    pub depth: usize,
    pub remark: String,
}

pub fn symbol(depth: usize, is_off: bool) -> &'static str {
    match depth {
        _ if is_off => icon::SKIPPED,
        0 => icon::TABLE,
        _ => icon::OUTLINE,
    }
}

/// A box that shows one of the lines and opens them all. It gives the index of the one that is picked.
pub fn ui(ui: &mut Ui, name: &str, lines: &[TableLine], shown: usize) -> Option<usize> {
    let current = lines.get(shown)?;
    let mut picked = None;
    let tip = format!("Chooses one of the {}.", words::count(lines.len(), "table"));
    let choice = Dropdown::new(name, words::visible(&current.name), BOX_WIDTH).icon(current.symbol);
    choice.tip(&tip).show(ui, |ui| {
        ui.set_width(LIST_WIDTH);
        let has_just_opened = has_just_opened(ui);
        for (index, line) in lines.iter().enumerate() {
            let symbol = if index == shown { icon::CHECK } else { line.symbol };
            let indent = line.depth.min(MAX_DEPTH) as f32 * INDENT;
            let name = words::shorten(&line.name, ((NAME_WIDTH - indent) / CHARACTER_WIDTH) as usize);
            let item = theme::indented_menu_item(ui, indent, symbol, &name, &line.remark);
            if index == shown && has_just_opened {
                item.scroll_to_me_animation(Some(Align::Center), egui::style::ScrollAnimation::none());
            }
            if item.clicked() {
                picked = Some(index);
            }
        }
    });
    picked
}

/// Whether the list is drawn for the first time since it was closed. A pass that only measures it does not count.
fn has_just_opened(ui: &Ui) -> bool {
    if ui.is_sizing_pass() {
        return false;
    }
    let id = ui.scope_id().with("last drawn");
    let now = ui.ctx().cumulative_pass_nr();
    let last: Option<u64> = ui.data(|data| data.get_temp(id));
    ui.data_mut(|data| data.insert_temp(id, now));
    last.is_none_or(|last| last + 1 < now)
}
