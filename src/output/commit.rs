//! The last moment of a run, in which its files take their places.
//!
//! Whatever is likely to fail comes before the first change. Files on this machine are put back if a
//! later one fails, and the error names any output that could not be.

use std::{
    fs::{self, File, TryLockError},
    io, thread,
    time::{Duration, Instant},
};

use tempfile::TempPath;

use super::{
    Format,
    remote::Sent,
    sqlite::Merge,
    staged::{self, Staged, check_replaceable},
};
use crate::{Error, Progress, Result};

/// How long to wait for a folder. Another run needs it for a moment, but a user's `flock` may hold it for good.
const PATIENCE: Duration = Duration::from_secs(3);

/// A whole file on this machine, under its hidden name.
pub struct Finished {
    pub name: String,
    pub format: Format,
    pub staged: Staged,
}

/// The outputs that are new so far.
#[derive(Default)]
struct Changes<'a> {
    /// Held until they are all made or undone.
    turn: Option<File>,
    lasting: Vec<String>,
    /// Each with a second name for the file that it replaced.
    renamed: Vec<(&'a Finished, io::Result<TempPath>)>,
}

pub fn commit(local: &[Finished], remote: &mut [Sent], progress: &Progress) -> Result<()> {
    let (mut databases, mut files) = (Vec::new(), Vec::new());
    for file @ Finished { name, format, staged } in local {
        check_replaceable(&staged.place).map_err(|error| error.in_file(name))?;
        if *format == Format::Sqlite {
            let merge = staged.place.exists().then(|| Merge::begin(staged, &staged.place));
            databases.push((file, merge.transpose().map_err(|error| error.in_file(name))?));
        } else {
            files.push(file);
        }
    }
    // Finishing a workbook and waiting for a database both take long enough to be given up in.
    progress.check()?;
    let _uninterrupted = staged::hold();
    let mut changes = Changes::default();
    changes.make(remote, &files, databases).map_err(|error| changes.undo(error))
}

impl<'a> Changes<'a> {
    fn make(
        &mut self,
        remote: &mut [Sent],
        files: &[&'a Finished],
        databases: Vec<(&Finished, Option<Merge>)>,
    ) -> Result<()> {
        for (file, merge) in &databases {
            merge.iter().try_for_each(Merge::replace_tables).map_err(|error| error.in_file(&file.name))?;
        }
        remote.sort_by_key(Sent::rank);
        for sent in remote {
            sent.commit()?;
            self.lasting.push(sent.name());
        }
        if let [first, _, ..] = files {
            self.turn = take_turn(&first.staged);
        }
        for file in files {
            self.rename(file, files.len() + databases.len() > 1).map_err(|error| error.in_file(&file.name))?;
        }
        for (Finished { name, staged, .. }, merge) in databases {
            merge.map_or_else(|| add_database(staged), Merge::commit).map_err(|error| error.in_file(name))?;
            self.lasting.push(name.clone());
        }
        Ok(())
    }

    fn rename(&mut self, file: &'a Finished, may_be_undone: bool) -> Result<()> {
        let aside = file.staged.hidden.with_extension("old");
        let keep = || fs::hard_link(&file.staged.place, &aside).and_then(|()| TempPath::try_from_path(&aside));
        let earlier = may_be_undone.then(keep);
        file.staged.put_in_place()?;
        self.renamed.extend(earlier.map(|earlier| (file, earlier)));
        Ok(())
    }

    /// Puts back what it can, and adds the rest to the error.
    fn undo(mut self, error: Error) -> Error {
        for (Finished { name, staged, .. }, earlier) in self.renamed {
            let undone = match earlier {
                Ok(earlier) => fs::rename(earlier, &staged.place),
                Err(error) if error.kind() == io::ErrorKind::NotFound => fs::remove_file(&staged.place),
                // Not every file system has links.
                Err(error) => Err(error),
            };
            self.lasting.extend(undone.err().map(|_| name.clone()));
        }
        if self.lasting.is_empty() {
            return error;
        }
        let mixed = format!("These outputs are new, and the others are as they were: {}.", self.lasting.join(", "));
        let remedy = format!("{} {mixed}", error.remedy);
        error.remedy(remedy.trim_start())
    }
}

/// Locks a file's folder where the system can, so that two runs do not leave one's rows beside the other's lines.
fn take_turn(staged: &Staged) -> Option<File> {
    let (folder, start) = (File::open(staged.place.parent()?).ok()?, Instant::now());
    while matches!(folder.try_lock(), Err(TryLockError::WouldBlock)) && start.elapsed() < PATIENCE {
        thread::sleep(Duration::from_millis(5));
    }
    Some(folder)
}

/// Unlike a rename, a link does not replace a database that another run has made meanwhile.
fn add_database(staged: &Staged) -> Result<()> {
    match fs::hard_link(&staged.hidden, &staged.place) {
        Ok(()) => Ok(()),
        Err(_) if staged.place.exists() => Merge::at_once(staged, &staged.place),
        Err(_) => staged.put_in_place(),
    }
}
