//! A file on this machine, whose reading fails once it has changed.

use std::{
    fs::{File, Metadata},
    io::{self, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
    time::SystemTime,
};

use crate::{Error, error::Kind};

#[derive(Clone, Debug)]
pub(super) struct LocalFile {
    pub path: Arc<Path>,
    /// For a file that must be the same each time that it is opened: what it was the first time.
    first_version: Option<Arc<OnceLock<Version>>>,
}

impl LocalFile {
    pub fn new(path: PathBuf) -> LocalFile {
        LocalFile { path: path.into(), first_version: None }
    }

    /// Makes it an error if this file, or a clone of it, is not the same each time that it is opened.
    pub fn pin(&mut self) {
        self.first_version.get_or_insert_default();
    }

    pub fn open(&self) -> io::Result<WatchedFile> {
        let file = File::open(&self.path)?;
        let version = Version::of(&file.metadata()?);
        if let (Some(first), Some(version)) = (&self.first_version, version)
            && *first.get_or_init(|| version) != version
        {
            return Err(changed());
        }
        Ok(WatchedFile { file, version, position: 0 })
    }
}

/// What tells one state of a file from another.
///
/// The time of the last change of status is no part of it, since renaming another file over this one sets that too.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Version {
    length: u64,
    modified: Option<SystemTime>,
    #[cfg(unix)]
    inode: u64,
}

impl Version {
    /// A pipe or a device has none.
    fn of(metadata: &Metadata) -> Option<Version> {
        metadata.is_file().then(|| Version {
            length: metadata.len(),
            modified: metadata.modified().ok(),
            #[cfg(unix)]
            inode: std::os::unix::fs::MetadataExt::ino(metadata),
        })
    }
}

/// An open file that gives only bytes of the version that was opened.
pub(super) struct WatchedFile {
    file: File,
    version: Option<Version>,
    position: u64,
}

impl Read for WatchedFile {
    /// It checks after each read and not only at the end, where a parser that has met mixed bytes never comes.
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(version) = self.version else { return self.file.read(buffer) };
        // All bytes have been read and checked. Not asking for more spares each small file a call to the system.
        if self.position > 0 && self.position == version.length {
            return Ok(0);
        }
        let count = self.file.read(buffer)?;
        self.position += count as u64;
        if Version::of(&self.file.metadata()?) == self.version { Ok(count) } else { Err(changed()) }
    }
}

impl Seek for WatchedFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.position = self.file.seek(to)?;
        Ok(self.position)
    }
}

fn changed() -> io::Error {
    let error = Error::new("the file changed while it was being read").of_kind(Kind::Changed);
    io::Error::other(
        error.remedy("Read it again once it is whole. Have it written under another name, and then renamed."),
    )
}
