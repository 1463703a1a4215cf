//! Looks at the files that are at an output's path and beside it, here or in a remote store.

use std::{
    fs::{self, File},
    io::{self, Read, Seek},
    path::Path,
};

use super::{
    path::{OutputPath, PathKind},
    remote,
    staged::check_no_input,
};
use crate::{
    Error, Result,
    error::Kind,
    files::{
        Source,
        remote::{RemoteItem, SeekableFile, Url},
    },
};

pub trait ReadSeek: Read + Seek {}

impl<T: Read + Seek> ReadSeek for T {}

/// What is at an output's path before the commit.
pub enum EarlierFile {
    /// No file, or one without a byte.
    Nothing,
    /// A file that may not be read.
    Unreadable,
    Readable(Box<dyn ReadSeek>),
}

impl OutputPath {
    pub fn earlier_file(&self) -> Result<EarlierFile> {
        Ok(match &self.kind {
            PathKind::File(path) if path.metadata().is_ok_and(|found| found.len() > 0) => match File::open(path) {
                Ok(file) => EarlierFile::Readable(Box::new(io::BufReader::new(file))),
                Err(_) => EarlierFile::Unreadable,
            },
            PathKind::Remote(url) => match find(url)? {
                Some(item) if !item.entry.is_folder && item.entry.size != Some(0) => {
                    let file = unless_denied(SeekableFile::new(&item))?;
                    file.map_or(EarlierFile::Unreadable, |file| EarlierFile::Readable(Box::new(file)))
                }
                _ => EarlierFile::Nothing,
            },
            _ => EarlierFile::Nothing,
        })
    }

    /// The tables that have a file [`beside`](OutputPath::beside) this one. A folder that may not be listed has none.
    pub fn tables_beside(&self) -> Result<Vec<String>> {
        let mut tables = Vec::new();
        let mut add = |file_name: &str| tables.extend(self.table_in(file_name).map(String::from));
        if let PathKind::Remote(url) = &self.kind {
            let Some(folder) = find(&url.with_path(url.folder()))? else { return Ok(Vec::new()) };
            for item in unless_denied(folder.children())?.unwrap_or_default() {
                add(item.url.name());
            }
        } else if let Some(path) = self.local_path()
            && let Ok(entries) = fs::read_dir(Path::new(".").join(path.with_file_name("")))
        {
            for entry in entries.flatten() {
                add(&entry.file_name().to_string_lossy());
            }
        }
        tables.sort();
        Ok(tables)
    }

    /// Whether a run reads this file.
    pub fn is_input(&self, inputs: &[Source]) -> bool {
        match &self.kind {
            PathKind::File(path) => check_no_input(same_file::Handle::from_path(path), inputs).is_err(),
            PathKind::Remote(url) => remote::input_at(url, inputs).is_some(),
            PathKind::Stdout | PathKind::Stream(_) | PathKind::Folder => false,
        }
    }
}

/// What is at a URL, as far as the store tells.
pub fn find(url: &Url) -> Result<Option<RemoteItem>> {
    Ok(unless_denied(RemoteItem::find(url))?.flatten())
}

/// One may be allowed to write where one may not look.
fn unless_denied<T>(result: Result<T, Error>) -> Result<Option<T>> {
    match result {
        Err(error) if error.kind == Kind::Denied => Ok(None),
        other => other.map(Some),
    }
}
