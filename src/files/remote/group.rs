//! The files that one entry chose. Small ones are fetched side by side, a little ahead of their readers.

use std::{
    fmt,
    io::{Cursor, Read},
    sync::{Arc, Mutex},
    thread::{self, JoinHandle},
};

use foldhash::HashMap;

use super::{RemoteItem, Service, Url, lock};
use crate::{Error, Progress, Result, error::Kind, files::Source};

/// The largest file that is fetched ahead.
const MAX_PREFETCH_SIZE: u64 = 2 << 20;

/// How many files ahead of one reader are fetched.
const MAX_AHEAD: usize = 16;

/// How many fetched files may wait for their readers.
const MAX_WAITING: usize = 32;

/// The largest schema or DTD that is fetched.
const MAX_SCHEMA_SIZE: u64 = 256 << 20;

/// One file of a group.
#[derive(Clone)]
pub struct GroupedFile {
    group: Arc<FileGroup>,
    index: usize,
}

struct FileGroup {
    files: Vec<RemoteItem>,
    prefetches: Mutex<Prefetches>,
    /// What was found beside the files, by path: thousands of them may name one DTD.
    siblings: Mutex<HashMap<String, Option<Source>>>,
}

struct Prefetches {
    /// How often each file has been opened, which tells those that this pass has yet to reach.
    opened: Vec<u32>,
    /// The files that are being fetched or wait to be opened, by their indices.
    prefetched: HashMap<usize, JoinHandle<Result<Vec<u8>>>>,
}

impl GroupedFile {
    pub fn all(files: Vec<RemoteItem>) -> impl Iterator<Item = GroupedFile> {
        let prefetches = Mutex::new(Prefetches { opened: vec![0; files.len()], prefetched: HashMap::default() });
        let group = Arc::new(FileGroup { files, prefetches, siblings: Mutex::default() });
        (0..group.files.len()).map(move |index| GroupedFile { group: group.clone(), index })
    }

    pub fn file(&self) -> &RemoteItem {
        &self.group.files[self.index]
    }

    pub fn open(&self, progress: &Progress) -> Result<Box<dyn Read + Send>> {
        let mut prefetches = lock(&self.group.prefetches);
        let fetched = prefetches.prefetched.remove(&self.index);
        prefetches.opened[self.index] += 1;
        self.prefetch_next(&mut prefetches, progress)?;
        drop(prefetches);
        match fetched.and_then(|fetch| fetch.join().ok()) {
            Some(Ok(bytes)) => Ok(Box::new(Cursor::new(bytes))),
            // The job that was cancelled may have been an earlier one.
            Some(Err(error)) if error.kind != Kind::Cancelled => Err(error),
            _ => Ok(Box::new(self.file().download(progress))),
        }
    }

    /// Starts to fetch the small files that follow this one.
    fn prefetch_next(&self, prefetches: &mut Prefetches, progress: &Progress) -> Result<()> {
        // The reach grows with the reading, so that a preview of the first file fetches no other.
        let reach = self.index.min(MAX_AHEAD);
        for (index, file) in self.group.files.iter().enumerate().skip(self.index + 1).take(reach) {
            let is_unread = prefetches.opened[index] < prefetches.opened[self.index];
            let is_small = file.entry.size.is_some_and(|size| size <= MAX_PREFETCH_SIZE);
            let has_space = prefetches.prefetched.len() < MAX_WAITING;
            if is_unread && is_small && has_space && !prefetches.prefetched.contains_key(&index) {
                let file = file.clone();
                let progress = progress.clone();
                let fetch = thread::Builder::new().spawn(move || file.bytes(&progress))?;
                prefetches.prefetched.insert(index, fetch);
            }
        }
        Ok(())
    }

    /// The file with this bare name in the same folder, if there is one.
    pub fn beside(&self, name: &str) -> Option<Source> {
        let url = &self.file().url;
        // In a web address these could lead out of the folder or start a query.
        if url.service == Service::Https && name.contains(['%', '?', '#']) {
            return None;
        }
        let url = url.with_path([url.folder(), name].concat());
        let mut siblings = lock(&self.group.siblings);
        if !siblings.contains_key(&url.path) {
            match RemoteItem::fetch(&url) {
                Ok(found) => siblings.insert(url.path.clone(), found),
                Err(error) => return Some(Source::damaged(&url.to_string(), error)),
            };
        }
        siblings[&url.path].clone()
    }
}

impl RemoteItem {
    fn bytes(&self, progress: &Progress) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.download(progress).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// The whole of a small file that may not be there, such as a schema.
    pub fn fetch(url: &Url) -> Result<Option<Source>> {
        let file = match RemoteItem::find(url) {
            Ok(Some(file)) if !file.entry.is_folder => file,
            // Those who may not list a folder are refused what is not in it.
            Err(error) if error.kind != Kind::Denied => return Err(error),
            _ => return Ok(None),
        };
        let mut bytes = Vec::new();
        match file.download(&Progress::default()).take(MAX_SCHEMA_SIZE).read_to_end(&mut bytes) {
            Ok(count) if (count as u64) < MAX_SCHEMA_SIZE => Ok(Some(Source::from_bytes(&url.to_string(), bytes))),
            Ok(_) => Err(Error::new("a schema or DTD may have at most 256 MiB").in_file(url)),
            Err(error) => Err(Error::from(error).in_file(url)),
        }
    }
}

impl fmt::Debug for GroupedFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.file().fmt(f)
    }
}
