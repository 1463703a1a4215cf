//! The questions and reports that cover the window.

use std::path::Path;

use egui::{Label, RichText, ScrollArea, Ui, vec2};

use super::{
    browse::browse_menu_ui,
    connection,
    modal::{DONE, buttons, modal},
    palette, share, table_map,
};
use crate::{
    Error,
    gui::{
        paths,
        state::{
            Designer, Dialog, Intent, PathPurpose, command, editor::Editor, opening::KettleImport, picker::PickerKind,
            run::Question,
        },
        theme::{self, Button, TextInput, icon},
        words::{self, Tone},
    },
};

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
        Dialog::Unsaved(intent) => unsaved_ui(ui, &name, intent, &mut answer),
        Dialog::Running(intent) => running_ui(ui, intent, &mut answer),
        Dialog::Replace { purpose, path, loss } => replace_ui(ui, *purpose, path, loss, &mut answer),
        Dialog::Path { purpose, path, error } => path_ui(ui, designer, *purpose, path, error, &mut answer),
        Dialog::Import(import) => import_ui(ui, import, &mut answer),
        Dialog::Report { title, notes } => modal(ui, title, 560.0, |ui| report_ui(ui, notes)),
        Dialog::Ron => modal(ui, &name, 720.0, |ui| ron_ui(ui, designer)),
        Dialog::Map => designer.editor.as_mut().is_none_or(|editor| table_map::ui(ui, editor)),
        Dialog::Unread => designer.editor.as_mut().is_none_or(|editor| share::rest_ui(ui, editor)),
        Dialog::Shortcuts => modal(ui, "Keyboard shortcuts", 640.0, shortcuts_ui),
    };
    designer.dialog = Some(dialog);
    match answer {
        Some(answer) => answer(designer),
        None if dismissed => designer.dismiss(),
        None => {}
    }
}

// Each function that draws a dialog tells whether it was dismissed, and puts any other answer in `answer`.

fn unsaved_ui(ui: &Ui, name: &str, intent: &Intent, answer: &mut Option<Answer>) -> bool {
    modal(ui, &format!("Save the changes to {name}?"), 420.0, |ui| {
        ui.weak("If you do not, they will be lost.");
        buttons(ui, "Cancel", |ui| {
            let intent = intent.clone();
            let save = Button::new("Save changes").primary().clicked(ui);
            let discard = Button::new("Discard").clicked(ui);
            if save {
                *answer = Some(Box::new(|designer| designer.save(Some(intent))));
            } else if discard {
                *answer = Some(Box::new(|designer| designer.proceed(intent)));
            }
        })
    })
}

fn running_ui(ui: &Ui, intent: &Intent, answer: &mut Option<Answer>) -> bool {
    modal(ui, "The step is still running", 420.0, |ui| {
        ui.weak("Leaving cancels the run. Earlier outputs stay as they are.");
        buttons(ui, "Keep running", |ui| {
            let intent = intent.clone();
            if Button::new("Leave").clicked(ui) {
                *answer = Some(Box::new(|designer| designer.request_saving(intent)));
            }
        })
    })
}

fn replace_ui(ui: &Ui, purpose: PathPurpose, path: &Path, loss: &str, answer: &mut Option<Answer>) -> bool {
    modal(ui, "Replace this file?", 480.0, |ui| {
        ui.weak(loss);
        ui.label(RichText::new(path.to_string_lossy()).font(theme::mono()));
        buttons(ui, "Cancel", |ui| {
            let path = path.to_owned();
            if Button::new("Replace").primary().clicked(ui) {
                *answer = Some(Box::new(move |designer| {
                    designer.dialog = None;
                    designer.write(purpose, path, true);
                }));
            }
        })
    })
}

fn scrolled(ui: &mut Ui, content: impl FnOnce(&mut Ui)) {
    let height = ui.content_rect().height() - 240.0;
    ScrollArea::vertical().max_height(height).min_scrolled_height(height).auto_shrink([false, true]).show(ui, content);
}

fn overwrite_ui(ui: &Ui, editor: &mut Editor) {
    let Some(question) = editor.runner.question() else { return };
    let mut replace = false;
    let dismissed = modal(ui, "Write over what is there?", 480.0, |ui| {
        ui.weak("Nothing is replaced until the whole run has succeeded.");
        scrolled(ui, |ui| question_ui(ui, question));
        buttons(ui, "Cancel", |ui| replace = Button::new("Replace").primary().clicked(ui))
    });
    if replace {
        editor.start_run();
    } else if dismissed {
        editor.runner.refuse();
    }
}

fn question_ui(ui: &mut Ui, question: &Question) {
    for file in &question.in_the_way {
        ui.label(RichText::new(file.path.to_string_lossy()).font(theme::mono()));
    }
    if let Some(loss) = &question.loss {
        // The buttons are the remedy.
        theme::remark(ui, Tone::Warning, &words::report(&loss.clone().remedy("")));
    }
}

fn path_ui(
    ui: &Ui,
    designer: &mut Designer,
    purpose: PathPurpose,
    path: &mut String,
    error: &Option<Error>,
    answer: &mut Option<Answer>,
) -> bool {
    let (title, about, verb) = match purpose {
        PathPurpose::Open => ("Open", "A step, a data file or folder, or a Kettle or Hop file.", "Open path"),
        PathPurpose::SaveAs => ("Save the step", "Its paths will still lead to the same files.", "Save step"),
        PathPurpose::Export => ("Export", "End the name in .ktr for Kettle, or in .hpl for Hop.", "Export step"),
    };
    modal(ui, title, 560.0, |ui| {
        let mut entered = false;
        ui.horizontal(|ui| {
            let typed = TextInput::new("Path of the file", 452.0).mono().problem(error.as_ref()).text(ui, path);
            entered = theme::entered(&typed);
            if ui.memory(|memory| memory.focused().is_none()) {
                typed.request_focus();
            }
            browse_path_ui(ui, designer, purpose, path);
        });
        // There is room for an error, so that the buttons stay where they are.
        ui.scope(|ui| {
            ui.set_min_height(34.0);
            match error {
                Some(error) => theme::remark(ui, Tone::Error, &words::explain(error)),
                None => {
                    ui.weak(about);
                }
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

fn browse_path_ui(ui: &mut Ui, designer: &mut Designer, purpose: PathPurpose, path: &str) {
    let name = "Browse for the file";
    let picked = move |designer: &mut Designer, paths| designer.picked(purpose, paths);
    if purpose == PathPurpose::Open {
        if let Some(ask) = browse_menu_ui(ui, name) {
            let folder = designer.base().to_owned();
            designer.picker.ask(&designer.workers, ask, &folder, picked);
        }
    } else if Button::new("Browse…").name(name).icon(icon::FOLDER).clicked(ui) {
        let folder = paths::typed(path, designer.base()).with_file_name("");
        designer.picker.ask(&designer.workers, PickerKind::Save(words::file_name(path)), &folder, picked);
    }
}

fn import_ui(ui: &Ui, import: &KettleImport, answer: &mut Option<Answer>) -> bool {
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
        theme::card(ui, |ui| {
            ui.add(Label::new(RichText::new(&ron).font(theme::mono())).selectable(true));
        });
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
