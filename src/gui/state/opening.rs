//! What becomes of a path that is passed, typed, pasted or dropped.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
};

use super::{Designer, Dialog, Intent, document::Document, editor::Tab, fields, library, outputs, task::Task};
use crate::{
    Error, Result, Step,
    files::{self, is_step, remote::is_url},
    gui::{paths, words::Tone},
    kettle::{self, Dialect, Imported},
    port::ROWS,
    step::FileEntry,
};

pub enum Opened {
    Step(Document),
    /// A step with nothing but its files.
    Data(Document),
    /// A folder with steps and no data.
    Shelf(PathBuf),
    Import(Import),
}

/// The steps in a Kettle or Hop file, each with its report.
pub struct Import {
    pub folder: PathBuf,
    pub steps: Vec<Imported>,
}

impl Designer {
    pub fn is_opening(&self) -> bool {
        self.opening.as_ref().is_some_and(Task::is_slow)
    }

    /// Whether dropped data joins the open step, and does not begin a new one.
    pub fn adds_dropped_files(&self) -> bool {
        self.editor.as_ref().is_some_and(|editor| editor.tab == Tab::File || editor.document.step.files.is_empty())
    }

    pub fn drop_paths(&mut self, paths: Vec<PathBuf>) {
        let adds = self.adds_dropped_files() && !paths.iter().any(|path| holds_steps(path));
        match &mut self.editor {
            _ if paths.is_empty() => {}
            Some(editor) if adds => editor.add_paths(&paths),
            _ => self.request(Intent::Open(paths)),
        }
    }

    /// Takes text that was pasted outside any box: XML, rows for the field grid, or paths.
    pub fn paste(&mut self, text: &str) {
        match &mut self.editor {
            _ if text.trim_start_matches('\u{FEFF}').trim_start().starts_with('<') => {
                self.request(Intent::Paste(text.into()))
            }
            Some(editor) if editor.tab == Tab::Fields && text.trim().contains(['\t', '\n']) => {
                editor.attempt(|editor| fields::pasted(text).map(|pasted| editor.add_fields(pasted)))
            }
            _ => {
                let lines = text.lines().filter(|line| !line.trim().is_empty());
                self.drop_paths(lines.map(|line| paths::typed(line, self.base())).collect());
            }
        }
    }

    pub(super) fn open(&mut self, paths: Vec<PathBuf>) {
        let folder = self.base().to_owned();
        self.opening = Some(self.workers.start(move |_| open(&paths, folder)));
    }

    /// Gives up on what is being opened.
    pub fn stop_opening(&mut self) {
        self.opening = None;
    }

    pub(super) fn open_sample(&mut self, index: usize) {
        let (home, folder) = (self.home.clone(), self.folder.clone());
        self.opening =
            Some(self.workers.start(move |_| {
                Ok(Opened::Step(Document::new(library::sample(index, &home, &folder)?, folder, None)))
            }));
    }

    /// A step reads files, so pasted XML becomes one, which only this user can read.
    pub(super) fn open_pasted(&mut self, xml: String) {
        let (pasted, folder) = (self.home.join("pasted"), self.folder.clone());
        self.opening = Some(self.workers.start(move |_| {
            fs::create_dir_all(&pasted)?;
            let mut file = tempfile::Builder::new().prefix("pasted.").suffix(".xml").tempfile_in(pasted)?;
            // The text is decoded already: the byte order mark overrules what its declaration says.
            write!(file, "\u{FEFF}{}", xml.trim_start_matches('\u{FEFF}').trim_start())?;
            let (_, path) = file.keep().map_err(|failure| failure.error)?;
            Ok(data([&path], folder))
        }));
    }

    pub(super) fn finish_opening(&mut self) {
        match Task::finish(&mut self.opening) {
            None => {}
            Some(Err(error)) => self.fail(error),
            Some(Ok(Opened::Step(document))) => _ = self.edit(document),
            Some(Ok(Opened::Data(document))) => {
                let editor = self.edit(document);
                editor.from_data = true;
                editor.agree(editor.strangers());
                editor.propose();
            }
            Some(Ok(Opened::Shelf(folder))) => (self.shelf, self.editor) = (folder, None),
            Some(Ok(Opened::Import(import))) if import.steps.len() == 1 => self.import(import, 0),
            Some(Ok(Opened::Import(import))) => self.dialog = Some(Dialog::Import(import)),
        }
    }

    /// Opens one of a Kettle or Hop file's steps, and shows its report.
    pub fn import(&mut self, mut import: Import, index: usize) {
        let Imported { mut step, report: notes, .. } = import.steps.swap_remove(index);
        outputs::propose_if_lacking(&mut step, ROWS);
        let (title, mut document) = (format!("Imported {}", step.name), Document::new(step, import.folder, None));
        document.count_as_unsaved();
        let editor = self.edit(document);
        if notes.is_empty() {
            editor.say(Tone::Done, format!("{title}, with all its settings."));
        } else {
            self.dialog = Some(Dialog::Report { title, notes });
        }
    }
}

/// `otherwise` is the folder of a step whose data is not on this machine.
fn open(paths: &[PathBuf], otherwise: PathBuf) -> Result<Opened> {
    let (local, remote): (Vec<_>, Vec<_>) = paths.iter().partition(|path| !is_url(&path.to_string_lossy()));
    let (folders, local): (Vec<_>, Vec<_>) =
        local.into_iter().map(|it| paths::folder_and_path(it)).collect::<Result<_>>()?;
    let folder = folders.into_iter().next().unwrap_or(otherwise);
    match &local[..] {
        [path] if is_step(path) => {
            return Ok(Opened::Step(Document::new(Step::load(path)?, folder, Some(path.clone()))));
        }
        [path] if Dialect::of(path).is_some() => {
            return Ok(Opened::Import(Import { steps: kettle::import(path, &folder)?, folder }));
        }
        all if all.iter().any(|path| holds_steps(path)) => {
            return Err(Error::new("only one step can be opened at a time"));
        }
        _ => {}
    }
    if let Err(error) = files::select_paths(&local, None) {
        return match &local[..] {
            [only] if !library::steps_in(only).is_empty() => Ok(Opened::Shelf(only.clone())),
            _ => Err(error),
        };
    }
    Ok(data(local.iter().chain(remote), folder))
}

fn data<'a>(files: impl IntoIterator<Item = &'a PathBuf>, folder: PathBuf) -> Opened {
    let files = files.into_iter().map(|path| FileEntry::literal(&paths::spell(path, &folder))).collect();
    Opened::Data(Document::new(Step { files, ..Step::default() }, folder, None))
}

fn holds_steps(path: &Path) -> bool {
    is_step(path) || Dialect::of(path).is_some()
}
