//! The store of a remote schema, as a folder in which the library can follow relative locations.
//!
//! `s3://bucket/v1/main.xsd` becomes `/.remote-store/v1/main.xsd`. Its include `../types.xsd` is then
//! `/.remote-store/types.xsd`, which is read from `s3://bucket/types.xsd`.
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
        remote::{RemoteItem, Url},
    },
};

/// The local path that stands for the store. It need not exist.
const FOLDER: &str = "/.remote-store";

#[derive(Debug)]
pub struct RemoteFolder {
    /// The main schema. It keeps the connection open.
    schema: RemoteItem,
    folder: PathBuf,
    main: PathBuf,
    failure: OnceLock<Error>,
}

impl RemoteFolder {
    /// There is none if the URL leads to no file.
    pub fn new(url: &str) -> Result<Option<RemoteFolder>> {
        let url = Url::parse(url)?;
        let folder = std::path::absolute(FOLDER)?;
        let main = folder.join(url.path().trim_start_matches('/'));
        let schema = RemoteItem::find(&url)?.filter(|schema| !schema.entry.is_folder);
        Ok(schema.map(|schema| RemoteFolder { schema, folder, main, failure: OnceLock::new() }))
    }

    /// The path that stands for the main schema.
    pub fn main(&self) -> &Path {
        &self.main
    }

    /// The URL that a path stands for, if it is in the folder.
    pub fn url(&self, location: &str) -> Option<Url> {
        if Path::new(location) == self.main {
            return Some(self.schema.url.clone());
        }
        let parts = Path::new(location).strip_prefix(&self.folder).ok()?.iter().map(|part| part.to_str());
        let path = parts.collect::<Option<Vec<_>>>()?.join("/");
        Url::parse(&format!("{}/{path}", self.schema.url.origin())).ok()
    }

    /// The file at a path, if it can be had.
    pub fn read(&self, location: &str) -> Option<Source> {
        match RemoteItem::fetch(&self.url(location)?) {
            Ok(source) => source,
            Err(error) => {
                self.failure.get_or_init(|| error);
                None
            }
        }
    }

    /// The first failure of the connection, which the library would take for a missing file.
    pub fn failure(&self) -> Option<Error> {
        self.failure.get().cloned()
    }
}
