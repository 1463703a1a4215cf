//! The questions and reports that cover the window.

use egui::{Align, Frame, Id, Label, Layout, Modal, RichText, ScrollArea, Ui, vec2};

use super::{browse_menu_ui, connection, palette};
use crate::{
    Error,
    gui::{
        paths,
        state::{Designer, Dialog, Purpose, command, editor::Editor, opening::Import, picker::Ask},
        theme::{self, Button, Input, colors, icon},
        words::{self, Tone},
    },
};

const DONE: &str = "Done";

/// What an answer does, once its dialog is back in place.
type Answer = Box<dyn FnOnce(&mut Designer)>;

pub fn ui(ui: &mut Ui, designer: &mut Designer) {
    if let Some(editor) = &mut designer.editor {
        overwrite_ui(ui, editor);
        connection::ui(ui, editor);
    }
    // An edit to the open step would be lost when the other one arrives.
    if designer.is_opening() && modal(ui, "Opening…", 320.0, |ui| buttons(ui, "Cancel", |_| {})) {
        designer.stop_opening();
    }
    let Some(mut dialog) = designer.dialog.take() else { return };
    let name = designer.editor.as_ref().map(|editor| editor.document.title()).unwrap_or_default();
    let mut answer: Option<Answer> = None;
    let dismissed = match &mut dialog {
        Dialog::Palette { query, chosen } => return palette::ui(ui, designer, std::mem::take(query), *chosen),
        Dialog::Unsaved(intent) => modal(ui, &format!("Save the changes to {name}?"), 420.0, |ui| {
            ui.weak("If you do not, they will be lost.");
            buttons(ui, "Cancel", |ui| {
                let intent = intent.clone();
                let (save, discard) =
                    (Button::new("Save changes").primary().clicked(ui), Button::new("Discard").clicked(ui));
                if save {
                    answer = Some(Box::new(|designer| designer.save(Some(intent))));
                } else if discard {
                    answer = Some(Box::new(|designer| designer.proceed(intent)));
                }
            })
        }),
        Dialog::Running(intent) => modal(ui, "The step is still running", 420.0, |ui| {
            ui.weak("Leaving cancels the run. Earlier outputs stay as they are.");
            buttons(ui, "Keep running", |ui| {
                let intent = intent.clone();
                if Button::new("Leave").clicked(ui) {
                    answer = Some(Box::new(|designer| designer.request_saving(intent)));
                }
            })
        }),
        Dialog::Replace(purpose, path, loss) => modal(ui, "Replace this file?", 480.0, |ui| {
            ui.weak(*loss);
            ui.label(RichText::new(path.to_string_lossy()).font(theme::mono()));
            buttons(ui, "Cancel", |ui| {
                let (purpose, path) = (*purpose, path.clone());
                if Button::new("Replace").primary().clicked(ui) {
                    answer = Some(Box::new(move |designer| {
                        designer.dialog = None;
                        designer.write(purpose, path, true);
                    }));
                }
            })
        }),
        Dialog::Path { purpose, path, error } => path_ui(ui, designer, *purpose, path, error, &mut answer),
        Dialog::Import(import) => import_ui(ui, import, &mut answer),
        Dialog::Report { title, notes } => modal(ui, title, 560.0, |ui| report_ui(ui, notes)),
        Dialog::Ron => modal(ui, &name, 720.0, |ui| ron_ui(ui, designer)),
        Dialog::Shortcuts => modal(ui, "Keyboard shortcuts", 640.0, shortcuts_ui),
    };
    designer.dialog = Some(dialog);
    match answer {
        Some(answer) => answer(designer),
        None if dismissed => designer.dismiss(),
        None => {}
    }
}

pub fn frame(ui: &Ui, id: &str) -> Modal {
    let frame = Frame::popup(ui.style()).corner_radius(12).inner_margin(20);
    Modal::new(Id::unique(id)).frame(frame).backdrop_color(colors(ui).backdrop)
}

/// Tells whether it was dismissed, by Escape, a click outside or `content` saying so.
pub fn modal(ui: &Ui, title: &str, width: f32, content: impl FnOnce(&mut Ui) -> bool) -> bool {
    let response = frame(ui, title).show(ui, |ui| {
        ui.set_width(width);
        ui.heading(title);
        ui.add_space(4.0);
        content(ui)
    });
    response.inner || response.should_close()
}

/// A dialog's buttons, from the right, and then the one that dismisses it.
pub fn buttons(ui: &mut Ui, dismiss: &str, others: impl FnOnce(&mut Ui)) -> bool {
    ui.add_space(12.0);
    let row = ui.allocate_ui_with_layout(
        vec2(ui.available_width(), theme::ROW),
        Layout::right_to_left(Align::Center),
        |ui| {
            others(ui);
            let button = Button::new(dismiss).show(ui);
            // Where nothing is asked, Enter closes the dialog.
            if dismiss == DONE && ui.memory(|memory| memory.focused().is_none()) {
                button.request_focus();
            }
            button.clicked()
        },
    );
    row.inner
}

fn scrolled(ui: &mut Ui, content: impl FnOnce(&mut Ui)) {
    let height = ui.content_rect().height() - 240.0;
    ScrollArea::vertical().max_height(height).min_scrolled_height(height).auto_shrink([false, true]).show(ui, content);
}

fn overwrite_ui(ui: &Ui, editor: &mut Editor) {
    if editor.run.in_the_way.is_empty() {
        return;
    }
    let mut replace = false;
    let dismissed = modal(ui, "Write over what is there?", 480.0, |ui| {
        ui.weak("Nothing is replaced until the whole run has succeeded.");
        scrolled(ui, |ui| {
            for (path, _) in &editor.run.in_the_way {
                ui.label(RichText::new(path.to_string_lossy()).font(theme::mono()));
            }
        });
        buttons(ui, "Cancel", |ui| replace = Button::new("Replace").primary().clicked(ui))
    });
    if replace {
        editor.start_run();
    } else if dismissed {
        editor.run.in_the_way.clear();
    }
}

fn path_ui(
    ui: &Ui,
    designer: &mut Designer,
    purpose: Purpose,
    path: &mut String,
    error: &Option<Error>,
    answer: &mut Option<Answer>,
) -> bool {
    let (title, about, verb) = match purpose {
        Purpose::Open => ("Open", "A step, a data file or folder, or a Kettle or Hop file.", "Open path"),
        Purpose::SaveAs => ("Save the step", "Its paths will still lead to the same files.", "Save step"),
        Purpose::Export => ("Export", "End the name in .ktr for Kettle, or in .hpl for Hop.", "Export step"),
    };
    modal(ui, title, 560.0, |ui| {
        let mut entered = false;
        ui.horizontal(|ui| {
            let typed = Input::new("Path of the file", 452.0).mono().problem(error.as_ref()).text(ui, path);
            entered = theme::entered(&typed);
            if ui.memory(|memory| memory.focused().is_none()) {
                typed.request_focus();
            }
            let (ask, folder) = match purpose {
                Purpose::Open => (browse_menu_ui(ui, "Browse for the file"), designer.base().to_owned()),
                _ => {
                    let browse = Button::new("Browse…").name("Browse for the file").icon(icon::FOLDER).clicked(ui);
                    (
                        browse.then(|| Ask::Save(words::file_name(path))),
                        paths::typed(path, designer.base()).with_file_name(""),
                    )
                }
            };
            if let Some(ask) = ask {
                designer
                    .picker
                    .ask(&designer.workers, ask, &folder, move |designer, paths| designer.picked(purpose, paths));
            }
        });
        // There is room for an error, so that the buttons stay where they are.
        ui.scope(|ui| {
            ui.set_min_height(34.0);
            match error {
                Some(error) => theme::remark(ui, Tone::Error, &words::explain(error)),
                None => _ = ui.weak(about),
            }
        });
        buttons(ui, "Cancel", |ui| {
            let blank = path.trim().is_empty();
            let button = Button::new(verb.split(' ').next().unwrap_or(verb)).name(verb).primary();
            if button.unless(blank.then_some("Type a path first.")).clicked(ui) || entered && !blank {
                let path = path.clone();
                *answer = Some(Box::new(move |designer| designer.answer(purpose, &path)));
            }
        })
    })
}

fn import_ui(ui: &Ui, import: &Import, answer: &mut Option<Answer>) -> bool {
    modal(ui, "Which step do you want to import?", 520.0, |ui| {
        scrolled(ui, |ui| {
            for (index, step) in import.steps.iter().map(|imported| &imported.step).enumerate() {
                let about = format!("{} · {}", words::count(step.fields.len(), "field"), step.content.location());
                if theme::list_row(ui, icon::STEP, &step.name, &about).clicked() {
                    *answer = Some(Box::new(move |designer| {
                        if let Some(Dialog::Import(import)) = designer.dialog.take() {
                            designer.import(import, index);
                        }
                    }));
                }
            }
        });
        buttons(ui, "Cancel", |_| {})
    })
}

fn report_ui(ui: &mut Ui, notes: &[Error]) -> bool {
    ui.weak(if notes.is_empty() {
        "Everything was carried over."
    } else {
        "These things differ, or were not carried over."
    });
    scrolled(ui, |ui| {
        for note in notes {
            theme::remark(ui, Tone::Warning, &words::report(note));
        }
    });
    buttons(ui, DONE, |_| {})
}

fn ron_ui(ui: &mut Ui, designer: &Designer) -> bool {
    let ron = designer.editor.as_ref().map(|editor| editor.document.step.to_ron()).unwrap_or_default();
    scrolled(ui, |ui| {
        theme::card(ui, |ui| _ = ui.add(Label::new(RichText::new(&ron).font(theme::mono())).selectable(true)));
    });
    buttons(ui, DONE, |ui| {
        if Button::new("Copy").icon(icon::COPY).clicked(ui) {
            ui.copy_text(ron);
        }
    })
}

fn shortcuts_ui(ui: &mut Ui) -> bool {
    let keyed: Vec<_> =
        command::entries().filter_map(|entry| Some((entry.label, ui.format_shortcut(&entry.shortcut?)))).collect();
    scrolled(ui, |ui| {
        ui.spacing_mut().item_spacing = vec2(32.0, 0.0);
        ui.columns(2, |columns| {
            for (ui, half) in columns.iter_mut().zip(keyed.chunks(keyed.len().div_ceil(2))) {
                for (label, keys) in half {
                    egui::Sides::new().show(ui, |ui| ui.label(*label), |ui| ui.weak(keys));
                }
            }
        });
    });
    buttons(ui, DONE, |_| {})
}
