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
//! | 1. `prepare` | May they be replaced? | Waits for other programs, and locks it. |
//! | 2. The last chance to cancel. From here on, Ctrl-C waits. | | |
//! | 3. `apply` | | Replaces its tables, in a transaction that stays open. |
//! | 4. `commit`, one by one | Locks their folder, and renames each, keeping a way back. | Last, `COMMIT`. |
//!
//! If `out.lines.csv` cannot be renamed, the transaction is aborted and the earlier `out.csv` is put back.
//! Had the run also written to a remote store, that output would have been committed first
//! ([`CommitOrder`](super::destination::CommitOrder) says why), and the error would say that it is new.

use std::{
    fs::{File, TryLockError},
    path::Path,
    thread,
    time::{Duration, Instant},
};

use super::destination::{Destination, Undo, delay_interrupt};
use crate::{Error, Progress, Result};

/// How long to wait for a folder. Another run needs it for a moment, but a user's `flock` may hold it for good.
const MAX_FOLDER_WAIT: Duration = Duration::from_secs(3);
const FOLDER_POLL_INTERVAL: Duration = Duration::from_millis(5);

/// Commits destinations that have all their rows.
///
/// They are only borrowed, since dropping one removes its hidden file, which waits as Ctrl-C does.
pub fn commit(mut destinations: Vec<&mut (dyn Destination + 'static)>, progress: &Progress) -> Result<()> {
    for destination in &mut destinations {
        destination.prepare().map_err(|error| error.in_file(destination.name()))?;
    }
    // Finishing a workbook and waiting for a database both take long enough for the user to give up.
    progress.check()?;

    let _delayed = delay_interrupt();
    let mut changes = Changes::default();
    if let Err(error) = changes.make(&mut destinations) {
        for destination in &mut destinations {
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
    fn make(&mut self, destinations: &mut [&mut (dyn Destination + 'static)]) -> Result<()> {
        for destination in destinations.iter_mut() {
            destination.apply().map_err(|error| error.in_file(destination.name()))?;
        }
        // The sort is stable, so outputs of one kind keep the step's order.
        destinations.sort_by_key(|destination| destination.commit_order());

        // One file alone needs no lock, since a rename is a single step.
        let mut needs_lock = destinations.iter().filter_map(|destination| destination.folder_to_lock()).count() > 1;
        let count = destinations.len();
        for (index, destination) in destinations.iter_mut().enumerate() {
            if needs_lock && let Some(folder) = destination.folder_to_lock() {
                self.folder_lock = lock_folder(folder);
                needs_lock = false;
            }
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
