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
pub struct AbandonedDraft {
    pub draft: Draft,
    folder: DraftFolder,
}

/// Writes this window's draft on a thread of its own. Dropping it waits for the last write.
pub struct DraftWriter {
    orders: Option<mpsc::Sender<DraftOrder>>,
    errors: mpsc::Receiver<Error>,
    thread: Option<thread::JoinHandle<()>>,
}

/// What the writing thread is asked to do.
struct DraftOrder {
    /// `None` removes the window's draft.
    draft: Option<Draft>,
    recovered: Option<AbandonedDraft>,
}

/// A window's folder, which is locked for as long as this exists.
struct DraftFolder {
    path: PathBuf,
    _lock: File,
}

impl DraftWriter {
    pub fn new(drafts_folder: PathBuf) -> DraftWriter {
        let (order_sender, orders) = mpsc::channel();
        let (error_sender, errors) = mpsc::channel();
        let thread = thread::spawn(move || {
            let mut own = None;
            for DraftOrder { draft, recovered } in orders {
                if let Err(error) = write(&drafts_folder, &mut own, draft) {
                    _ = error_sender.send(error);
                } else if let Some(recovered) = recovered {
                    recovered.remove();
                }
            }
        });
        DraftWriter { orders: Some(order_sender), errors, thread: Some(thread) }
    }

    /// Replaces the draft, or removes it. The abandoned draft that it came from goes once this one is safe.
    pub fn keep(&self, draft: Option<Draft>, recovered: Option<AbandonedDraft>) {
        if let Some(orders) = &self.orders {
            _ = orders.send(DraftOrder { draft, recovered });
        }
    }

    pub fn error(&self) -> Option<Error> {
        self.errors.try_iter().last()
    }
}

impl Drop for DraftWriter {
    fn drop(&mut self) {
        // Closing the channel ends the thread.
        self.orders = None;
        if let Some(thread) = self.thread.take() {
            _ = thread.join();
        }
    }
}

impl DraftFolder {
    fn create(drafts_folder: &Path) -> Result<DraftFolder> {
        fs::create_dir_all(drafts_folder)?;
        let path = tempfile::Builder::new().prefix("window-").tempdir_in(drafts_folder)?.keep();
        let lock = File::create(path.join(LOCK))?;
        lock.lock()?;
        Ok(DraftFolder { path, _lock: lock })
    }

    fn remove(self) -> Result<()> {
        let DraftFolder { path, _lock: lock } = self;
        drop(lock);
        Ok(fs::remove_dir_all(path)?)
    }
}

fn write(drafts_folder: &Path, own: &mut Option<DraftFolder>, draft: Option<Draft>) -> Result<()> {
    let Some(draft) = draft else {
        if let Some(folder) = own.take() {
            folder.remove()?;
        }
        return Ok(());
    };
    let folder = match own {
        Some(own) => own,
        None => own.insert(DraftFolder::create(drafts_folder)?),
    };
    let text = ron::to_string(&draft).map_err(|error| Error::new(error.to_string()))?;
    // A crash while writing must leave the earlier draft whole.
    let next = folder.path.join("next");
    fs::write(&next, text)?;
    Ok(fs::rename(next, folder.path.join(DRAFT))?)
}

impl AbandonedDraft {
    pub fn find(drafts_folder: &Path) -> Vec<AbandonedDraft> {
        let adopt = |folder: PathBuf| {
            let lock = File::options().write(true).open(folder.join(LOCK)).ok()?;
            lock.try_lock().ok()?;
            let draft = ron::from_str(&fs::read_to_string(folder.join(DRAFT)).ok()?).ok()?;
            Some(AbandonedDraft { draft, folder: DraftFolder { path: folder, _lock: lock } })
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
        // A draft that cannot be removed is only offered again.
        _ = self.folder.remove();
    }
}
