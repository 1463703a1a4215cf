//! Files on other machines. Each service is a [`Store`]; what is done with one is written once.
//!
//! Nothing is set up until a URL is used. A store sends its credentials only to the host that the
//! user's own environment names, never to one from a step or from a response.

mod copy;
mod download;
mod folder;
mod group;
mod seekable;
#[cfg(feature = "remote")]
mod services;
mod upload;
mod url;

use std::{
    collections::BTreeMap,
    fmt,
    io::Read,
    path::Path,
    sync::{Arc, Mutex, Weak},
    thread,
    time::{Duration, Instant},
};

pub(super) use copy::LocalCopy;
pub(super) use group::GroupedFile;
pub use seekable::SeekableFile;
pub use upload::{PendingUpload, abandon};
pub use url::{Service, Url};

pub use crate::step::{
    secrets::without_secrets,
    url::{is_url, is_web, without_query},
};
use crate::{Error, Progress, Result, error::Kind, parallel::lock};

/// How many folders or archives are listed side by side.
pub(super) const MAX_LISTING_THREADS: usize = 8;

/// One service, signed in to. Paths are those of a [`Url`].
pub trait Store: Send + Sync {
    /// What is at a URL, if anything.
    fn find(&self, url: &Url) -> Result<Option<Entry>>;

    /// Everything in a folder, whose path is empty or ends in `/`.
    fn list(&self, folder: &str) -> Result<Vec<Entry>>;

    /// A file's bytes from an offset, or from an earlier one.
    fn read(&self, url: &Url, from: u64, progress: &Progress) -> Result<Body>;

    /// Begins to make or replace the file at `path` with a local one.
    fn write(self: Arc<Self>, path: &str, local: &Path, size: u64) -> Result<Arc<dyn Upload>>;
}

/// A file or a folder.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Entry {
    /// Only entries of a listing have one.
    pub name: String,
    pub is_folder: bool,
    pub size: Option<u64>,
    /// Its path with all links resolved, where a store has links.
    pub real: Option<String>,
}

/// A download that has begun.
pub struct Body {
    pub bytes: Box<dyn Read + Send>,
    /// The offset of its first byte.
    pub start: u64,
    /// The size of the whole file.
    pub size: Option<u64>,
    /// What changes when the file does.
    pub version: Option<String>,
}

/// A file on its way to a store.
pub trait Upload: Send + Sync {
    /// Does all that can be done without the file showing.
    fn send(&self, progress: &Progress) -> Result<()>;

    /// Makes the whole file show at once.
    fn commit(&self) -> Result<()>;

    /// Tries, without waiting long, to remove what was sent.
    fn abort(&self);
}

/// A file or a folder that has been found.
#[derive(Clone)]
pub struct RemoteItem {
    pub url: Url,
    pub entry: Entry,
    store: Arc<dyn Store>,
}

impl RemoteItem {
    /// What is at a URL, if anything.
    pub fn find(url: &Url) -> Result<Option<RemoteItem>> {
        let store = connect(url).map_err(|error| error.in_file(url))?;
        let entry = store.find(url).map_err(|error| error.in_file(url))?;
        Ok(entry.map(|entry| RemoteItem { url: url.clone(), entry, store }))
    }

    /// What two URLs of one file have in common.
    pub(super) fn identity(&self) -> String {
        [&self.url.origin(), "/", self.entry.real.as_ref().unwrap_or(&self.url.path), &self.url.query].concat()
    }
}

impl fmt::Debug for RemoteItem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.url.fmt(f)
    }
}

/// The store of a URL. It is shared while it is in use, and credentials are looked for afresh after that.
fn connect(url: &Url) -> Result<Arc<dyn Store>> {
    static IN_USE: Mutex<BTreeMap<String, Weak<dyn Store>>> = Mutex::new(BTreeMap::new());
    if let Some(store) = lock(&IN_USE).get(&url.origin()).and_then(Weak::upgrade) {
        return Ok(store);
    }
    let store = services::connect(url)?;
    lock(&IN_USE).insert(url.origin(), Arc::downgrade(&store));
    Ok(store)
}

#[cfg(not(feature = "remote"))]
mod services {
    use super::*;

    pub fn connect(_: &Url) -> Result<Arc<dyn Store>> {
        let error = Error::new("this xmlstep was built without connections");
        Err(error.remedy("Build it with `--features remote`, or copy the files to this machine."))
    }
}

/// An error that says nothing against the file itself.
fn failure(problem: impl Into<String>) -> Error {
    Error::new(problem).of_kind(Kind::Connection)
}

/// How often in a row a connection may fail before that is an error.
const MAX_FAILURES: u32 = 5;

/// How long to wait after so many failures: twice as long each time, and not the same on each thread.
fn backoff(failures: u32) -> Duration {
    const FIRST_MILLISECONDS: u64 = 50;
    const MAX_DOUBLINGS: u32 = 8;
    // Each `RandomState` has other keys, which makes this a random number.
    let random = std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), ());
    Duration::from_millis((FIRST_MILLISECONDS + random % FIRST_MILLISECONDS) << failures.min(MAX_DOUBLINGS))
}

/// Waits, unless the job is cancelled.
fn pause(wait: Duration, progress: &Progress) -> Result<()> {
    const CHECK_INTERVAL: Duration = Duration::from_millis(50);
    let start = Instant::now();
    while let Some(left) = wait.checked_sub(start.elapsed()) {
        progress.check()?;
        thread::sleep(left.min(CHECK_INTERVAL));
    }
    Ok(())
}
