//! Keeps a draft of unsaved work, and finds the drafts of windows that died.
//!
//! Each window has a folder with its draft and a lock. A lock that can be taken has no window.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    sync::mpsc,
    thread,
};

use serde::{Deserialize, Serialize};

use super::task::Workers;
use crate::{Error, Result, Step};

const DRAFT: &str = "draft.ron";
const LOCK: &str = "lock";

#[derive(Serialize, Deserialize)]
pub struct Draft {
    pub path: Option<PathBuf>,
    pub folder: PathBuf,
    pub step: Step,
    /// The step before the unsaved changes.
    pub saved: Step,
}

/// A draft that no window owns. It stays on disk until it is discarded.
pub struct Orphan {
    pub draft: Draft,
    folder: PathBuf,
    _lock: File,
}

/// Writes this window's draft on a thread of its own. Dropping it waits for the last write.
pub struct Keeper {
    drafts: Option<mpsc::Sender<(Option<Draft>, Option<Orphan>)>>,
    errors: mpsc::Receiver<Error>,
    thread: Option<thread::JoinHandle<()>>,
}

impl Keeper {
    pub fn new(drafts_folder: PathBuf) -> Keeper {
        let (drafts, orders) = mpsc::channel::<(Option<Draft>, Option<Orphan>)>();
        let (complain, errors) = mpsc::channel();
        let thread = thread::spawn(move || {
            let mut own = None;
            for (draft, replaced) in orders {
                match write(&drafts_folder, &mut own, draft) {
                    Ok(()) => replaced.into_iter().for_each(Orphan::remove),
                    Err(error) => _ = complain.send(error),
                }
            }
        });
        Keeper { drafts: Some(drafts), errors, thread: Some(thread) }
    }

    /// Replaces the draft, or removes it. The orphan that it came from goes once the draft is safe.
    pub fn keep(&self, draft: Option<Draft>, replaced: Option<Orphan>) {
        if let Some(drafts) = &self.drafts {
            _ = drafts.send((draft, replaced));
        }
    }

    pub fn error(&self) -> Option<Error> {
        self.errors.try_iter().last()
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        self.drafts = None;
        _ = self.thread.take().map(thread::JoinHandle::join);
    }
}

fn write(drafts_folder: &Path, own: &mut Option<(PathBuf, File)>, draft: Option<Draft>) -> Result<()> {
    let Some(draft) = draft else {
        return Ok(own.take().map(|(folder, _)| folder).map_or(Ok(()), fs::remove_dir_all)?);
    };
    let (folder, _) = match own {
        Some(own) => own,
        None => {
            fs::create_dir_all(drafts_folder)?;
            let folder = tempfile::Builder::new().prefix("window-").tempdir_in(drafts_folder)?.keep();
            let lock = File::create(folder.join(LOCK))?;
            lock.lock()?;
            own.insert((folder, lock))
        }
    };
    let text = ron::to_string(&draft).map_err(|error| Error::new(error.to_string()))?;
    fs::write(folder.join("next"), text)?;
    Ok(fs::rename(folder.join("next"), folder.join(DRAFT))?)
}

impl Orphan {
    pub fn find(drafts_folder: &Path) -> Vec<Orphan> {
        let adopt = |folder: PathBuf| {
            let lock = File::options().write(true).open(folder.join(LOCK)).ok()?;
            lock.try_lock().ok()?;
            let draft = ron::from_str(&fs::read_to_string(folder.join(DRAFT)).ok()?).ok()?;
            Some(Orphan { draft, folder, _lock: lock })
        };
        fs::read_dir(drafts_folder).into_iter().flatten().flatten().filter_map(|entry| adopt(entry.path())).collect()
    }

    pub fn discard(self, workers: &Workers) {
        workers.start(move |_| {
            self.remove();
            Ok(())
        });
    }

    fn remove(self) {
        let Orphan { folder, _lock: lock, .. } = self;
        drop(lock);
        // A draft that cannot be removed is only offered again.
        _ = fs::remove_dir_all(folder);
    }
}
