//! What an output's path leads to, and which format it asks for.

use std::{
    fs, io,
    path::{Path, PathBuf, is_separator},
};

use super::{
    remote,
    staged::{StagedFile, folder_error},
};
use crate::{
    Error, Result,
    error::Fix,
    files::{
        STANDARD, is_compressed,
        remote::{Url, is_url},
    },
    output::{format::Format, spec::KeyError},
    step::Context,
};

/// The device that discards all that is written to it.
const NULL_DEVICE: &str = if cfg!(windows) { r"\\.\nul" } else { "/dev/null" };
/// The longest chain of links that the system follows.
const MAX_LINKS: usize = 40;

/// How to find out what a path leads to.
#[derive(Clone, Copy, PartialEq)]
pub enum Lookup {
    /// Without touching a file, as for a check after each edit in the designer.
    SpellingOnly,
    /// By looking at what is there. Links are followed, even if they lead to no file yet.
    FileSystem,
}

/// What a path leads to.
#[derive(Clone, Debug, PartialEq)]
pub enum PathKind {
    Stdout,
    /// A pipe or a device, which is written as the run goes.
    Stream(PathBuf),
    File(PathBuf),
    Remote(Url),
    /// No output can go there.
    Folder,
}

impl PathKind {
    pub fn of(path: &Path, lookup: Lookup) -> PathKind {
        match PathKind::by_spelling(path) {
            PathKind::File(path) if lookup == Lookup::FileSystem => PathKind::on_file_system(path),
            kind => kind,
        }
    }

    fn by_spelling(path: &Path) -> PathKind {
        let text = path.to_string_lossy();
        if let Ok(url) = Url::parse(&text) {
            return PathKind::Remote(url);
        }
        // On Windows this also makes a device's path of `NUL`.
        let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
        match path.to_str().unwrap_or_default() {
            "/dev/stdout" | "/dev/fd/1" => PathKind::Stdout,
            "/dev/stderr" => PathKind::Stream(path),
            absolute if absolute.eq_ignore_ascii_case(NULL_DEVICE) => PathKind::Stream(NULL_DEVICE.into()),
            absolute if absolute.starts_with("/dev/fd/") || absolute.starts_with(r"\\.\pipe\") => {
                PathKind::Stream(path)
            }
            _ if text.ends_with(is_separator) => PathKind::Folder,
            _ => PathKind::File(path),
        }
    }

    fn on_file_system(path: PathBuf) -> PathKind {
        match fs::metadata(&path) {
            Ok(found) if found.is_dir() => PathKind::Folder,
            Ok(found) if !found.is_file() => PathKind::Stream(path),
            // A link that the system will not follow, such as a stranger's in /tmp, fails when it is opened.
            Err(error) if error.kind() != io::ErrorKind::NotFound => PathKind::File(path),
            _ => PathKind::File(resolve_links(path)),
        }
    }
}

/// The real path of a file that need not exist. Renaming onto a link would replace the link, and not its file.
fn resolve_links(mut path: PathBuf) -> PathBuf {
    for _ in 0..MAX_LINKS {
        let Ok(link) = fs::read_link(&path) else { break };
        path = path.with_file_name("").join(link);
    }
    if let Some(folder) = path.parent()
        && let Some(name) = path.file_name()
        && let Ok(real_folder) = dunce::canonicalize(folder)
    {
        return real_folder.join(name);
    }
    path
}

/// Either may be a URL, or empty for the working folder.
fn is_same_folder(one: &Path, other: &Path) -> bool {
    let here = Path::new(".");
    one == other || same_file::is_same_file(here.join(one), here.join(other)).unwrap_or(false)
}

/// The path of an output, with what it leads to.
pub struct OutputPath {
    /// With its links unresolved, since messages show it and further files go beside it.
    given: PathBuf,
    pub kind: PathKind,
    lookup: Lookup,
}

impl OutputPath {
    /// `text` is an output's `path`, with its variables expanded.
    pub fn parse(text: &str, context: &Context, lookup: Lookup) -> Result<OutputPath> {
        if is_url(text) {
            remote::check_url(text)?;
        }
        let given = context.locate(text);
        let kind = if text == STANDARD { PathKind::Stdout } else { PathKind::of(&given, lookup) };
        let path = OutputPath { given, kind, lookup };
        if path.kind == PathKind::Folder {
            return Err(folder_error().in_file(text));
        }
        if path.is_file() && is_compressed(text) {
            return Err(Error::new("an output cannot be compressed this way")
                .remedy("Write Parquet, which is compressed, or compress the file afterwards.")
                .in_file(text));
        }
        Ok(path)
    }

    /// The format that `format_name` names or, if that is empty, the one that the extension in `text` stands for.
    pub fn choose_format(&self, text: &str, format_name: &str) -> Result<Format, KeyError> {
        if !format_name.is_empty() {
            return format_name.parse().map_err(|error| KeyError::new("format", error));
        }
        match Format::of_path(text) {
            Some(format) => Ok(format),
            None if !self.is_file() => Ok(Format::Csv),
            None => {
                let error = Error::new("the name does not say which format to write")
                    .with_fix(Fix::NameFormat { formats: Format::names() });
                Err(KeyError::new("path", error.in_file(text)))
            }
        }
    }

    /// As messages show it.
    pub fn name(&self) -> String {
        if self.kind == PathKind::Stdout { "standard output".into() } else { self.given.display().to_string() }
    }

    /// Whether it leads to a file, here or in a remote store.
    pub fn is_file(&self) -> bool {
        matches!(self.kind, PathKind::File(_) | PathKind::Remote(_))
    }

    /// The real path or the URL of that file.
    pub fn file(&self) -> Option<PathBuf> {
        match &self.kind {
            PathKind::File(path) => Some(path.clone()),
            PathKind::Remote(url) => Some(url.to_string().into()),
            PathKind::Stdout | PathKind::Stream(_) | PathKind::Folder => None,
        }
    }

    /// What two paths have in common if their outputs would get in each other's way.
    pub fn identity(&self) -> Option<PathBuf> {
        let ignores_case = cfg!(any(windows, target_os = "macos"));
        match &self.kind {
            PathKind::Stdout => Some(PathBuf::new()),
            PathKind::Stream(path) if path == Path::new(NULL_DEVICE) => None,
            PathKind::Folder => None,
            PathKind::File(path) if ignores_case => Some(path.to_string_lossy().to_lowercase().into()),
            PathKind::Stream(path) | PathKind::File(path) => Some(path.clone()),
            PathKind::Remote(url) => Some(url.to_string().into()),
        }
    }

    /// `out.lines.csv` for table `lines` of `out.csv`. Nothing can go beside a stream.
    pub fn beside(&self, table_name: &str) -> Option<OutputPath> {
        if !self.is_file() {
            return None;
        }
        let mut name = self.given.file_stem().unwrap_or_default().to_owned();
        name.push(".");
        // A table's name must not lead to another folder.
        name.push(table_name.replace(|c: char| c.is_control() || r#"/\:*?"<>|"#.contains(c), "_"));
        if let Some(extension) = self.given.extension() {
            name.push(".");
            name.push(extension);
        }
        let given: PathBuf = match self.given.to_str().filter(|text| is_url(text)) {
            // Windows would join the two with a backslash.
            Some(url) => [url.trim_end_matches(|c| c != '/'), &name.to_string_lossy()].concat().into(),
            None => self.given.with_file_name(name),
        };
        Some(OutputPath { kind: PathKind::of(&given, self.lookup), given, lookup: self.lookup })
    }

    /// The table whose file [`beside`](OutputPath::beside) this one has that name: `lines` for `out.lines.csv`.
    pub fn table_in<'a>(&self, file_name: &'a str) -> Option<&'a str> {
        let rest = file_name.strip_prefix(self.given.file_stem()?.to_str()?)?.strip_prefix('.')?;
        match self.given.extension() {
            Some(extension) => rest.strip_suffix(extension.to_str()?)?.strip_suffix('.'),
            // `out.lines.csv` is beside `out.csv`, and not beside `out`.
            None => Some(rest).filter(|_| Format::of_path(file_name).is_none()),
        }
    }

    /// Whether `path` is this file, one that a run or SQLite puts beside it, or the folder of them all.
    pub fn accounts_for(&self, path: &Path) -> bool {
        let Some(own_folder) = self.given.parent().filter(|_| self.is_file()) else { return false };
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let own_name = self.given.file_name().unwrap_or_default().to_string_lossy();
        let is_own_name = matches!(name.strip_prefix(&*own_name), Some("" | "-journal" | "-wal" | "-shm"));
        if is_own_name || self.table_in(&name).is_some() {
            return path.parent().is_some_and(|folder| is_same_folder(folder, own_folder));
        }
        path.to_string_lossy().ends_with('/') && is_same_folder(path, own_folder)
    }

    /// The path of a file on this machine, with its links unresolved.
    pub fn local_path(&self) -> Option<&Path> {
        matches!(self.kind, PathKind::File(_)).then_some(&self.given)
    }

    /// Tries whether a file can be made for it. A pipe is not tried, since closing it would end its reader.
    pub fn probe(&self) -> Result<()> {
        match &self.kind {
            PathKind::File(path) => drop(StagedFile::create(path, &[])?),
            PathKind::Remote(url) => {
                remote::check_writable(url, &[])?;
                drop(StagedFile::temporary()?);
            }
            PathKind::Stdout | PathKind::Stream(_) | PathKind::Folder => {}
        }
        Ok(())
    }
}
