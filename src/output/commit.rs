//! The last moment of a run, in which all its outputs show, or none.
//!
//! No system can change several files and databases in one step. So whatever is likely to fail comes
//! before the first change, changes are undone if a later one fails, and the error names any that
//! could not be undone. This module knows only the trait [`Destination`].
//!
//! Take a run that writes `out.csv`, `out.lines.csv` and the existing database `shop.db`. By now its rows
//! are in three hidden files.
//!
//! | Step | The two files | The database |
//! |---|---|---|
//! | 1. `prepare` | May they be replaced? | Waits for other programs, locks it, and looks whose tables it has. |
//! | 2. The last chance to cancel. From here on, Ctrl-C waits. | | |
//! | 3. `apply` | | Replaces its tables, in a transaction that stays open. |
//! | 4. `commit`, one by one | Locks their folder, removes earlier tables, and renames each, keeping a way back. | Last, `COMMIT`. |
//!
//! If `out.lines.csv` cannot be renamed, the transaction is aborted and the earlier `out.csv` is put back.
//! Had the run also written to a remote store, that output would have been committed first
//! ([`CommitOrder`](super::destination::CommitOrder) says why), and the error would say that it is new.

use std::{
    fs::{File, TryLockError},
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

use super::destination::{CommitOrder, Destination, Undo, delay_interrupt, remove_undoably};
use crate::{Error, Progress, Result};

/// How long to wait for a folder. Another run needs it for a moment, but a user's `flock` may hold it for good.
const MAX_FOLDER_WAIT: Duration = Duration::from_secs(3);
const FOLDER_POLL_INTERVAL: Duration = Duration::from_millis(5);

/// Looks at the files on this machine once their folder is locked. It fails, or gives those that are to be removed.
pub type LastLook<'a> = &'a dyn Fn() -> Result<Vec<PathBuf>>;

/// Commits destinations that have all their rows.
///
/// They are only borrowed, since dropping one removes its hidden file, which waits as Ctrl-C does.
pub fn commit(destinations: &mut [Box<dyn Destination>], last_look: LastLook, progress: &Progress) -> Result<()> {
    for destination in destinations.iter_mut() {
        destination.prepare().map_err(|error| error.in_file(destination.name()))?;
    }
    // Finishing a workbook and waiting for a database both take long enough for the user to give up.
    progress.check()?;

    let _delayed = delay_interrupt();
    let mut changes = Changes::default();
    if let Err(error) = changes.make(destinations, last_look) {
        for destination in destinations {
            destination.abort();
        }
        return Err(name_new_outputs(error, &changes.undo()));
    }
    Ok(())
}

/// The outputs that have been committed so far.
#[derive(Default)]
struct Changes {
    /// Held until they are all made or undone.
    folder_lock: Option<File>,
    /// The names of those that cannot be undone.
    permanent: Vec<String>,
    undoable: Vec<UndoableChange>,
}

struct UndoableChange {
    name: String,
    undo: Undo,
}

impl Changes {
    fn make(&mut self, destinations: &mut [Box<dyn Destination>], last_look: LastLook) -> Result<()> {
        for destination in destinations.iter_mut() {
            destination.apply().map_err(|error| error.in_file(destination.name()))?;
        }
        // The sort is stable, so outputs of one kind keep the step's order.
        destinations.sort_by_key(|destination| destination.commit_order());

        let is_remote = |order| matches!(order, Some(CommitOrder::Remote { .. }));
        let remote_count = destinations.partition_point(|destination| is_remote(destination.commit_order()));
        let (remote, local) = destinations.split_at_mut(remote_count);
        self.commit_each(remote)?;

        self.folder_lock = local.iter().find_map(|destination| destination.folder_to_lock()).and_then(lock_folder);
        for path in last_look()? {
            let name = path.display().to_string();
            let undo = remove_undoably(&path).map_err(|error| error.in_file(&name))?;
            self.undoable.push(UndoableChange { name, undo });
        }
        self.commit_each(local)
    }

    fn commit_each(&mut self, destinations: &mut [Box<dyn Destination>]) -> Result<()> {
        let count = destinations.len();
        for (index, destination) in destinations.iter_mut().enumerate() {
            let name = destination.name();
            let others_follow = index + 1 < count;
            match destination.commit(others_follow).map_err(|error| error.in_file(&name))? {
                Some(undo) => self.undoable.push(UndoableChange { name, undo }),
                None => self.permanent.push(name),
            }
        }
        Ok(())
    }

    /// Undoes what it can, and gives the names of the outputs that stay new.
    fn undo(self) -> Vec<String> {
        let mut new_outputs = self.permanent;
        for UndoableChange { name, undo } in self.undoable {
            if undo().is_err() {
                new_outputs.push(name);
            }
        }
        new_outputs
    }
}

/// Adds to an error which outputs have changed in spite of it.
fn name_new_outputs(error: Error, new_outputs: &[String]) -> Error {
    if new_outputs.is_empty() {
        return error;
    }
    let note = format!("These outputs are new, and the others are as they were: {}.", new_outputs.join(", "));
    let remedy = format!("{} {note}", error.remedy);
    error.remedy(remedy.trim_start())
}

/// Locks a folder where the system can, until the file that is returned is dropped.
///
/// Without the lock, two runs at once could leave one's `out.csv` beside the other's `out.lines.csv`.
fn lock_folder(path: &Path) -> Option<File> {
    let folder = File::open(path).ok()?;
    let start = Instant::now();
    while let Err(TryLockError::WouldBlock) = folder.try_lock() {
        if start.elapsed() >= MAX_FOLDER_WAIT {
            break;
        }
        thread::sleep(FOLDER_POLL_INTERVAL);
    }
    Some(folder)
}
