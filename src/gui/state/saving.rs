//! Save, Save As and Export.

use std::{fs, path::PathBuf};

use super::{
    Designer, Dialog, Intent, Purpose,
    library::is_step,
    opening::{real_path, typed_path},
    run::file_stem,
    task::{Shared, Task},
};
use crate::{
    Error, Step,
    gui::words::{self, Tone},
    kettle, output,
};

pub enum Saved {
    /// Another file is at this path.
    InTheWay(Purpose, PathBuf),
    /// The step as it was before its paths were moved.
    Step(PathBuf, Shared<Step>),
    Export(PathBuf, Vec<Error>),
}

impl Designer {
    /// Opens the dialog that asks for a path.
    pub(super) fn ask_path(&mut self, purpose: Purpose) {
        let path = match (&self.editor, purpose) {
            (None, _) | (_, Purpose::Open) => PathBuf::new(),
            (Some(editor), _) => {
                let document = &editor.document;
                // A sample's folder is the designer's own, where nobody would look for a step.
                let folder = if document.folder.starts_with(&self.home) { &self.folder } else { &document.folder };
                let named = || folder.join(format!("{}.ron", file_stem(&document.step.name, "step")));
                document.path.clone().unwrap_or_else(named).with_extension(if purpose == Purpose::Export {
                    "ktr"
                } else {
                    "ron"
                })
            }
        };
        self.dialog = Some(Dialog::Path { purpose, path: path.to_string_lossy().into(), error: None });
    }

    /// Takes the path that a dialog asked for.
    pub fn answer(&mut self, purpose: Purpose, typed: &str) {
        self.take_paths(purpose, vec![typed_path(typed, self.base())], false);
    }

    /// Takes the answer of the system's dialog, which has asked about replacing a file already.
    pub fn picked(&mut self, purpose: Purpose, paths: Vec<PathBuf>) {
        self.take_paths(purpose, paths, true);
    }

    fn take_paths(&mut self, purpose: Purpose, paths: Vec<PathBuf>, mut replace: bool) {
        let mut path = paths[0].clone();
        match purpose {
            Purpose::Open => return self.request(Intent::Open(paths)),
            Purpose::SaveAs if !is_step(&path) => replace &= !path.add_extension("ron"),
            _ => {}
        }
        self.write(purpose, path, replace);
    }

    /// Saves the step, asking for a path if it has none, and then does `then`.
    pub fn save(&mut self, then: Option<Intent>) {
        let Some(editor) = &self.editor else { return };
        (self.after_saving, self.dialog) = (then, None);
        match editor.document.path.clone() {
            Some(path) => self.write(Purpose::SaveAs, path, false),
            None => self.ask_path(Purpose::SaveAs),
        }
    }

    /// Writes the step to `path`. Unless `replace` is set, the user is asked about any other file there.
    pub fn write(&mut self, purpose: Purpose, path: PathBuf, replace: bool) {
        let Some(editor) = self.editor.as_mut().filter(|_| self.saving.is_none()) else { return };
        editor.document.settle(None);
        let document = &editor.document;
        let (step, folder) = (document.settled().clone(), document.folder.clone());
        let own = document.path.clone().zip(Some(document.last_saved()));
        self.saving = Some(self.workers.start(move |_| {
            let in_file = |error| Error::from(error).in_file(path.display());
            fs::create_dir_all(path.parent().unwrap_or(&folder)).map_err(in_file)?;
            let path = real_path(&path)?;
            // Its own file is in the way too, once someone else has changed it.
            let is_own = own.is_some_and(|(own, saved)| {
                own == path && Step::load(&path).is_ok_and(|it| it == *saved || it == saved.without_secrets())
            });
            if !replace && !is_own && path.exists() {
                return Ok(Saved::InTheWay(purpose, path));
            }
            if purpose == Purpose::Export {
                let exported = kettle::export(&step.without_secrets(), &folder, &path)?;
                output::write_file(&path, exported.text.as_bytes())?;
                return Ok(Saved::Export(path, exported.report));
            }
            let moved = step.moved(&folder, path.parent().unwrap_or(&folder));
            output::write_file(&path, moved.to_ron().as_bytes())?;
            Ok(Saved::Step(path, step))
        }));
    }

    pub(super) fn finish_saving(&mut self) {
        let (Some(result), Some(editor)) = (Task::finish(&mut self.saving), &mut self.editor) else { return };
        let name = |path: &PathBuf| words::file_name(&path.to_string_lossy()).to_owned();
        match result {
            Err(error) => self.fail(error),
            Ok(Saved::InTheWay(purpose, path)) => self.dialog = Some(Dialog::Replace(purpose, path)),
            Ok(Saved::Export(path, notes)) => {
                self.dialog = Some(Dialog::Report { title: format!("Exported to {}", name(&path)), notes });
            }
            Ok(Saved::Step(path, step)) => {
                editor.document.saved_to(path.clone(), step);
                editor.neighbours.expire();
                match editor.survey.task() {
                    Some(_) => {
                        editor.say(Tone::Warning, format!("Saved {}, but the scan may still find fields.", name(&path)))
                    }
                    None => editor.say(Tone::Done, format!("Saved {}.", name(&path))),
                }
                (self.dialog, self.error) = (None, None);
                self.remember(&path);
                if let Some(intent) = self.after_saving.take() {
                    self.request_saving(intent);
                }
            }
        }
    }

    /// Closes the dialog, and forgets what was to follow it.
    pub fn dismiss(&mut self) {
        (self.dialog, self.after_saving) = (None, None);
    }
}
