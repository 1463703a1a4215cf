//! The files that one entry chose. Small ones are fetched side by side, a little ahead of their readers.

use std::{
    fmt,
    io::{Cursor, Read},
    sync::{Arc, Mutex},
    thread::{self, JoinHandle},
};

use foldhash::HashMap;

use super::{Remote, Service, Url, lock};
use crate::{Error, Progress, Result, error::Kind, files::Source};

/// The largest file that is fetched ahead.
const SMALL: u64 = 2 << 20;

/// How far ahead of one reader files are fetched, and how many may wait for all readers.
const AHEAD: usize = 16;
const MOST_WAITING: usize = 32;

/// One file of a group.
#[derive(Clone)]
pub struct Grouped {
    group: Arc<Group>,
    index: usize,
}

struct Group {
    files: Vec<Remote>,
    readers: Mutex<Readers>,
    /// What was found beside the files, by path: thousands of them may name one DTD.
    siblings: Mutex<HashMap<String, Option<Source>>>,
}

struct Readers {
    /// How often each file has been opened, which tells those that this pass has yet to reach.
    opened: Vec<u32>,
    waiting: HashMap<usize, JoinHandle<Result<Vec<u8>>>>,
}

impl Grouped {
    pub fn all(files: Vec<Remote>) -> impl Iterator<Item = Grouped> {
        let readers = Mutex::new(Readers { opened: vec![0; files.len()], waiting: HashMap::default() });
        let group = Arc::new(Group { files, readers, siblings: Mutex::default() });
        (0..group.files.len()).map(move |index| Grouped { group: group.clone(), index })
    }

    pub fn file(&self) -> &Remote {
        &self.group.files[self.index]
    }

    pub fn open(&self, progress: &Progress) -> Result<Box<dyn Read + Send>> {
        let mut readers = lock(&self.group.readers);
        let fetched = readers.waiting.remove(&self.index);
        readers.opened[self.index] += 1;
        // The reach grows with the reading, so that a preview of the first file fetches no other.
        for (index, file) in self.group.files.iter().enumerate().skip(self.index + 1).take(self.index.min(AHEAD)) {
            let is_due = readers.opened[index] < readers.opened[self.index] && !readers.waiting.contains_key(&index);
            if is_due && readers.waiting.len() < MOST_WAITING && file.entry.size.is_some_and(|size| size <= SMALL) {
                let (file, progress) = (file.clone(), progress.clone());
                readers.waiting.insert(index, thread::Builder::new().spawn(move || file.bytes(&progress))?);
            }
        }
        drop(readers);
        match fetched.and_then(|fetch| fetch.join().ok()) {
            Some(Ok(bytes)) => Ok(Box::new(Cursor::new(bytes))),
            // The job that was cancelled may have been an earlier one.
            Some(Err(error)) if error.kind != Kind::Cancelled => Err(error),
            _ => Ok(Box::new(self.file().download(progress))),
        }
    }

    /// The file with this bare name in the same folder, if there is one.
    pub fn beside(&self, name: &str) -> Option<Source> {
        let url = &self.file().url;
        if url.service == Service::Https && name.contains(['%', '?', '#']) {
            return None;
        }
        let url = url.with_path([url.folder(), name].concat());
        let mut siblings = lock(&self.group.siblings);
        if !siblings.contains_key(&url.path) {
            match Remote::fetch(&url) {
                Ok(found) => siblings.insert(url.path.clone(), found),
                Err(error) => return Some(Source::damaged(&url.to_string(), error)),
            };
        }
        siblings[&url.path].clone()
    }
}

impl Remote {
    fn bytes(&self, progress: &Progress) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.download(progress).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// The whole of a small file that may not be there, such as a schema.
    pub fn fetch(url: &Url) -> Result<Option<Source>> {
        const LIMIT: u64 = 256 << 20;
        let file = match Remote::find(url) {
            Ok(Some(file)) if !file.entry.is_folder => file,
            // Those who may not list a folder are refused what is not in it.
            Err(error) if error.kind != Kind::Denied => return Err(error),
            _ => return Ok(None),
        };
        let mut bytes = Vec::new();
        match file.download(&Progress::default()).take(LIMIT).read_to_end(&mut bytes) {
            Ok(count) if (count as u64) < LIMIT => Ok(Some(Source::from_bytes(&url.to_string(), bytes))),
            Ok(_) => Err(Error::new("a schema or DTD may have at most 256 MiB").in_file(url)),
            Err(error) => Err(Error::from(error).in_file(url)),
        }
    }
}

impl fmt::Debug for Grouped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.file().fmt(f)
    }
}
