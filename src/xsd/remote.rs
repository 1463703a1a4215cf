//! The store of a remote schema, as a folder in which the validator can follow relative locations.
//!
//! No location leads out of it: not to another bucket or host, and not to this machine.

use std::{
    path::{Path, PathBuf},
    sync::OnceLock,
};

use crate::{
    Error, Result,
    files::{
        Source,
        remote::{Remote, Url},
    },
};

/// It need not exist.
const FOLDER: &str = "/.remote-store";

#[derive(Debug)]
pub struct Mount {
    /// It keeps the connection open.
    schema: Remote,
    folder: PathBuf,
    main: PathBuf,
    failure: OnceLock<Error>,
}

impl Mount {
    /// There is none if the URL leads to no file.
    pub fn new(url: &str) -> Result<Option<Mount>> {
        let (url, folder) = (Url::parse(url)?, std::path::absolute(FOLDER)?);
        let main = folder.join(url.path().trim_start_matches('/'));
        let schema = Remote::find(&url)?.filter(|schema| !schema.entry.is_folder);
        Ok(schema.map(|schema| Mount { schema, folder, main, failure: OnceLock::new() }))
    }

    pub fn main(&self) -> &Path {
        &self.main
    }

    pub fn url(&self, location: &str) -> Option<Url> {
        if Path::new(location) == self.main {
            return Some(self.schema.url.clone());
        }
        let parts = Path::new(location).strip_prefix(&self.folder).ok()?.iter().map(|part| part.to_str());
        let path = parts.collect::<Option<Vec<_>>>()?.join("/");
        Url::parse(&format!("{}/{path}", self.schema.url.origin())).ok()
    }

    pub fn read(&self, location: &str) -> Option<Source> {
        Remote::fetch(&self.url(location)?).map_err(|error| self.failure.set(error)).ok()?
    }

    /// The first fault of the connection, which the validator would take for a missing file.
    pub fn failure(&self) -> Option<Error> {
        self.failure.get().cloned()
    }
}
