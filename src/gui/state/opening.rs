//! What becomes of a path that is passed, typed, pasted or dropped.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
};

use super::{
    Designer, Dialog, Intent,
    document::Document,
    editor::Tab,
    fields,
    library::{self, SAMPLES, is_step, real_folder},
    task::Task,
};
use crate::{
    Error, Result, Step, files,
    kettle::{self, Dialect, Imported},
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
                editor.attempt(|editor| {
                    let (pasted, owner) = (fields::pasted(text)?, editor.selection.owner.clone());
                    if let Some(fields) = owner.fields_mut(&mut editor.document.step) {
                        editor.selection.add(fields, pasted);
                    }
                    Ok(())
                })
            }
            _ => {
                let lines = text.lines().filter(|line| !line.trim().is_empty());
                self.drop_paths(lines.map(|line| typed_path(line, self.base())).collect());
            }
        }
    }

    pub(super) fn open(&mut self, paths: Vec<PathBuf>) {
        let folder = self.base().to_owned();
        self.opening = Some(self.workers.start(move |_| open(&paths, folder)));
    }

    pub(super) fn open_sample(&mut self, index: usize) {
        let home = self.home.clone();
        self.opening = Some(self.workers.start(move |_| {
            Ok(Opened::Step(Document::new(SAMPLES[index].clone(), library::unpack_samples(&home)?, None)))
        }));
    }

    /// A step reads files, so pasted XML becomes one.
    pub(super) fn open_pasted(&mut self, xml: String) {
        let folder = self.home.join("pasted");
        self.opening = Some(self.workers.start(move |_| {
            fs::create_dir_all(&folder)?;
            let path = |stem: &str| folder.join(stem).with_extension("xml");
            let path = path(&library::unused("pasted", |stem| path(stem).exists()));
            // The text is decoded already: the byte order mark overrules what its declaration says.
            write!(fs::File::create_new(&path)?, "\u{FEFF}{}", xml.trim_start_matches('\u{FEFF}').trim_start())?;
            open(&[path], folder)
        }));
    }

    pub(super) fn finish_opening(&mut self) {
        match Task::finish(&mut self.opening) {
            None => {}
            Some(Err(error)) => self.fail(error),
            Some(Ok(Opened::Step(document))) => self.edit(document),
            Some(Ok(Opened::Data(document))) => {
                self.edit(document);
                if let Some(editor) = &mut self.editor {
                    editor.from_data = true;
                    editor.agree(editor.strangers());
                    editor.propose();
                }
            }
            Some(Ok(Opened::Shelf(folder))) => (self.shelf, self.editor) = (folder, None),
            Some(Ok(Opened::Import(import))) if import.steps.len() == 1 => self.import(import, 0),
            Some(Ok(Opened::Import(import))) => self.dialog = Some(Dialog::Import(import)),
        }
    }

    /// Opens one of a Kettle or Hop file's steps, and shows its report.
    pub fn import(&mut self, mut import: Import, index: usize) {
        let Imported { step, report: notes, .. } = import.steps.swap_remove(index);
        self.dialog = Some(Dialog::Report { title: format!("Imported {}", step.name), notes });
        let mut document = Document::new(step, import.folder, None);
        document.count_as_unsaved();
        self.edit(document);
    }
}

/// `otherwise` is the folder of a step whose data is not on this machine.
fn open(paths: &[PathBuf], otherwise: PathBuf) -> Result<Opened> {
    let (local, remote): (Vec<_>, Vec<_>) = paths.iter().partition(|path| !is_url(&path.to_string_lossy()));
    let local = local.into_iter().map(|path| real_path(path)).collect::<Result<Vec<_>>>()?;
    let folder = local.first().map_or(otherwise, |first| first.parent().unwrap_or(first).to_owned());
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
    let mut document = Document::new(Step::default(), folder, None);
    document.step.files = local.iter().chain(remote).map(|path| FileEntry::new(document.spell(path))).collect();
    document.amend();
    document.count_as_saved();
    Ok(Opened::Data(document))
}

/// A path whose folder has no links in it.
pub(super) fn real_path(path: &Path) -> Result<PathBuf> {
    match path.parent().zip(path.file_name()) {
        Some((folder, name)) => Ok(real_folder(folder)?.join(name)),
        None => real_folder(path),
    }
}

fn holds_steps(path: &Path) -> bool {
    is_step(path) || Dialect::of(path).is_some()
}

fn is_url(text: &str) -> bool {
    text.contains("://")
}

/// A path as people type it, or as a shell or a file manager copies it.
pub fn typed_path(text: &str, base: &Path) -> PathBuf {
    let text = text.trim();
    let text = ['"', '\''].iter().find_map(|&quote| text.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(text);
    match (text.strip_prefix("file://"), text.strip_prefix("~/").zip(std::env::home_dir())) {
        (Some(url), _) => {
            let url = if cfg!(windows) { url.trim_start_matches('/') } else { url };
            percent_encoding::percent_decode_str(url).decode_utf8_lossy().as_ref().into()
        }
        (_, Some((rest, home))) => home.join(rest),
        _ => resolve(Path::new(text), base),
    }
}

/// Where a path or URL leads from `base`.
pub fn resolve(path: &Path, base: &Path) -> PathBuf {
    if is_url(&path.to_string_lossy()) { path.into() } else { base.join(path) }
}
