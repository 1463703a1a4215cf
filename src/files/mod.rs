//! Which files a step reads, and their bytes.

use std::{io::Read, path::Path, sync::Arc};

use crate::{
    Progress, Result,
    step::{Content, Context, FileEntry},
};

/// One stream of bytes to read: a file, a member of an archive or standard input.
#[derive(Clone, Debug)]
pub struct Source {
    /// As `xmlstep files` shows it.
    pub name: Arc<str>,
    /// The size as stored, where that is known.
    pub size: Option<u64>,
}

impl Source {
    /// A source whose bytes are at hand.
    pub fn from_bytes(name: &str, bytes: impl Into<Arc<[u8]>>) -> Source {
        todo!("{name} {:?}", bytes.into())
    }

    /// The decompressed bytes. Reading counts stored bytes in `progress`, and fails once cancelled.
    pub fn open(&self, progress: &Progress) -> Result<Box<dyn Read + Send>> {
        todo!("{progress:?}")
    }

    /// A source that can be opened again and again: standard input is kept in a temporary file.
    pub fn rereadable(self) -> Result<Source> {
        todo!()
    }

    /// The file with this bare name in the same folder, if there is one.
    pub fn beside(&self, name: &str) -> Option<Source> {
        todo!("{name}")
    }

    /// The file on this machine that holds the source, if any.
    pub fn path(&self) -> Option<&Path> {
        todo!()
    }
}

/// The sources that the entries choose, in reading order and each once.
pub fn select(entries: &[FileEntry], content: &Content, context: &Context) -> Result<Vec<Source>> {
    todo!("{entries:?} {content:?} {context:?}")
}
