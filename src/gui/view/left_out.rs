//! The part of the Content tab that says what becomes of values that no field reads, and which are left out.

use egui::{Id, Label, RichText, ScrollArea, Sides, Ui};

use crate::{
    error::Setting,
    gui::{
        state::{editor::Editor, problems::about},
        theme::{self, Button, Dropdown, ROW, TextInput, form_row, icon},
        words,
    },
    step::Unread,
};

const CHOICES: [(Unread, &str); 3] =
    [(Unread::Keep, "Keep them and warn"), (Unread::Fail, "Stop the run"), (Unread::Ignore, "Ignore them")];
/// With more paths than this, the list scrolls.
const MAX_PATHS_SHOWN: f32 = 6.5;

pub fn ui(ui: &mut Ui, editor: &mut Editor) {
    let tip = "What becomes of values that no field reads and that are not left out. Kept ones go to the table unread.";
    form_row(ui, "New values", tip, |ui| {
        let mut unread = editor.document.step.unread;
        let shown = CHOICES.iter().find(|(choice, _)| *choice == unread).map_or("", |(_, label)| label);
        if Dropdown::new("New values", shown, 200.0).of(ui, &mut unread, CHOICES) {
            editor.set_unread(unread);
        }
    });
    let step = &editor.document.step;
    if step.unread == Unread::Ignore && step.left_out.is_empty() {
        return;
    }
    form_row(ui, "Left out", "What is known and not wanted, so that no run reports it.", |ui| add_ui(ui, editor));
    theme::problem(ui, about(&editor.problems, &Setting::Step("left_out")));
    if !editor.document.step.left_out.is_empty() {
        form_row(ui, "", "", |ui| _ = ui.vertical(|ui| list_ui(ui, editor)));
    }
}

fn add_ui(ui: &mut Ui, editor: &mut Editor) {
    let draft = Id::unique("path to leave out");
    let mut path: String = ui.data(|data| data.get_temp(draft)).unwrap_or_default();
    let hint = if editor.document.step.content.is_flat() { "A column" } else { "Such as Rows/Row/memo" };
    let typed = TextInput::new("Path to leave out", 200.0).mono().hint(hint).text(ui, &mut path);
    let why_not = path.trim().is_empty().then_some("Type a path first.");
    let is_clicked = Button::symbol(icon::ADD, "Leave the path out").unless(why_not).clicked(ui);
    if is_clicked || (theme::entered(&typed) && why_not.is_none()) {
        editor.leave_out(&[std::mem::take(&mut path).trim().into()]);
    }
    ui.data_mut(|data| data.insert_temp(draft, path));
    theme::note(ui, words::count(editor.document.step.left_out.len(), "path"));
}

fn list_ui(ui: &mut Ui, editor: &mut Editor) {
    let paths = &editor.document.step.left_out;
    let mut removed = None;
    ui.set_max_width(ui.available_width().min(420.0));
    ui.spacing_mut().item_spacing.y = 0.0;
    let height = MAX_PATHS_SHOWN * ROW;
    let area = ScrollArea::vertical().id_salt("left out").max_height(height).min_scrolled_height(height);
    area.auto_shrink([false, true]).show_rows(ui, ROW, paths.len(), |ui, range| {
        for index in range {
            let path = &paths[index];
            let text = |ui: &mut Ui| ui.add(Label::new(RichText::new(path).font(theme::mono())).truncate());
            let button = |ui: &mut Ui| Button::symbol(icon::CLOSE, &format!("Report {path} again")).clicked(ui);
            let (_, is_clicked) = Sides::new().shrink_left().height(ROW).show(ui, text, button);
            removed = removed.or(is_clicked.then_some(index));
        }
    });
    if let Some(index) = removed {
        editor.report_again(index);
    }
}
