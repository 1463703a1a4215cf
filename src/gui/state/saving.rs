//! Save, Save As and Export.

use std::{
    fs,
    path::{Path, PathBuf},
};

use super::{
    Designer, Dialog, Intent, Purpose,
    task::{Shared, Task},
};
use crate::{
    Error, Step,
    files::is_step,
    gui::{paths, words::Tone},
    kettle, output,
};

pub enum Saved {
    /// Something at this path would be lost, as the sentence says.
    InTheWay(Purpose, PathBuf, &'static str),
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
                let named = || document.folder.join(paths::file_stem(&document.step.name, "step"));
                let extension = if purpose == Purpose::Export { "ktr" } else { "ron" };
                document.path.clone().unwrap_or_else(named).with_extension(extension)
            }
        };
        self.dialog = Some(Dialog::Path { purpose, path: path.to_string_lossy().into(), error: None });
    }

    /// Takes the path that a dialog asked for.
    pub fn answer(&mut self, purpose: Purpose, typed: &str) {
        self.take_paths(purpose, vec![paths::typed(typed, self.base())], false);
    }

    /// Takes the answer of the system's dialog, which has asked about replacing a file already.
    pub fn picked(&mut self, purpose: Purpose, paths: Vec<PathBuf>) {
        self.take_paths(purpose, paths, true);
    }

    fn take_paths(&mut self, purpose: Purpose, chosen: Vec<PathBuf>, mut replace: bool) {
        let mut path = chosen[0].clone();
        match purpose {
            Purpose::Open => return self.request(Intent::Open(chosen)),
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
            output::check_local(&path)?;
            let in_file = |error| Error::from(error).in_file(path.display());
            fs::create_dir_all(path.parent().unwrap_or(&folder)).map_err(in_file)?;
            let path = paths::real(&path)?;
            let saved = own.filter(|(own, _)| *own == path).map(|(_, saved)| saved);
            if let Some(loss) = loss(&path, saved.as_deref()).filter(|_| !replace) {
                return Ok(Saved::InTheWay(purpose, path, loss));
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
        match result {
            Err(error) => {
                // Without a dialog to try again in, a later save must not close the step.
                self.after_saving.take_if(|_| self.dialog.is_none());
                self.fail(error);
            }
            Ok(Saved::InTheWay(purpose, path, loss)) => self.dialog = Some(Dialog::Replace(purpose, path, loss)),
            Ok(Saved::Export(path, notes)) => {
                self.dialog = Some(Dialog::Report { title: format!("Exported to {}", paths::name(&path)), notes });
            }
            Ok(Saved::Step(path, step)) => {
                editor.document.saved_to(path.clone(), step);
                editor.neighbours.expire();
                match editor.survey.task() {
                    Some(_) => editor.say(
                        Tone::Warning,
                        format!("Saved {}, but the scan may still find fields.", paths::name(&path)),
                    ),
                    None => editor.say(Tone::Done, format!("Saved {}.", paths::name(&path))),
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

/// What writing to `path` would cost. If it is the step's own file, `saved` is what that should hold.
fn loss(path: &Path, saved: Option<&Step>) -> Option<&'static str> {
    let is_unchanged = |saved: &Step| Step::load(path).is_ok_and(|it| it == *saved || it == saved.without_secrets());
    match saved {
        _ if !path.exists() => None,
        None => Some("There is a file of this name already."),
        Some(saved) if !is_unchanged(saved) => Some("Another program has changed it."),
        Some(_) => has_comments(&fs::read(path).ok()?).then_some("It has comments, which saving does not keep."),
    }
}

fn has_comments(ron: &[u8]) -> bool {
    let text_or_comment = regex::bytes::Regex::new(r#""(\\.|[^"\\])*"|/[/*]"#).expect("a test uses the pattern");
    text_or_comment.find_iter(ron).any(|found| found.as_bytes()[0] == b'/')
}
