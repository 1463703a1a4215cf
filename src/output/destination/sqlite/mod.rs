//! A SQLite database, on this machine or in a remote store.
//!
//! A run fills a hidden database of its own, so that the real one is not locked while the input is read.
//! If there is no database yet, the hidden one becomes it. Otherwise its tables are merged into the one
//! that is there, whose other tables stay. [`earlier`] decides which of those are the step's own.

mod earlier;
mod merge;
mod tables;
mod writer;

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use arrow_array::RecordBatch;

use self::{
    earlier::{Changes, NewTables},
    merge::Merge,
    tables::check_is_database,
    writer::TableWriter,
};
use super::{
    Capacity, CommitOrder, Destination, Target, Undo,
    path::{OutputPath, PathKind},
    remote::{self, Transfer},
    staged::{StagedFile, check_replaceable},
};
use crate::{
    Error, Progress, Result,
    files::{
        Source,
        remote::{RemoteItem, Url},
    },
    output::{
        format::Format,
        loss::Loss,
        pool::WriterPool,
        spec::{KeyError, OutputSpec},
    },
};

pub struct SqliteTarget {
    path: OutputPath,
}

impl SqliteTarget {
    pub fn new(path: OutputPath) -> Result<SqliteTarget, KeyError> {
        if !path.is_file() {
            let error = Error::new("a database can only be written to a file").remedy("Give it a path.");
            return Err(KeyError::new("path", error));
        }
        Ok(SqliteTarget { path })
    }
}

impl Target for SqliteTarget {
    fn name(&self) -> String {
        self.path.name()
    }

    fn identity(&self) -> Option<PathBuf> {
        self.path.identity()
    }

    fn file(&self) -> Option<PathBuf> {
        self.path.file()
    }

    fn format(&self) -> Option<Format> {
        Some(Format::Sqlite)
    }

    fn capacity(&self) -> Capacity {
        Capacity::SeveralTables
    }

    fn probe(&self) -> Result<()> {
        self.path.probe()
    }

    fn losses(&self, spec: &OutputSpec, progress: &Progress) -> Result<Vec<Loss>> {
        let new = NewTables::new(self.name(), spec);
        let losses_in = |path: &Path| Ok(Changes::find(&tables::open(path)?, &new)?.losses);
        match &self.path.kind {
            PathKind::File(path) if path.exists() => losses_in(path),
            PathKind::Remote(url) if let Some(earlier) = super::earlier::find(url)? => {
                losses_in(&download(&earlier, progress)?.hidden_path)
            }
            _ => Ok(Vec::new()),
        }
    }

    fn open(&self, spec: &OutputSpec, inputs: &[Source]) -> Result<Box<dyn Destination>> {
        match &self.path.kind {
            PathKind::File(path) => Ok(Box::new(LocalDatabase::open(self.name(), path, spec, inputs)?)),
            PathKind::Remote(url) => Ok(Box::new(RemoteDatabase::open(url, spec, inputs)?)),
            _ => unreachable!("`new` accepts only files"),
        }
    }
}

struct LocalDatabase {
    name: String,
    // Fields drop in this order, so both connections are closed before the hidden file is removed.
    writer: TableWriter,
    /// From `prepare` on, if a database is there already.
    merge: Option<Merge>,
    staged: StagedFile,
}

impl LocalDatabase {
    fn open(name: String, path: &Path, spec: &OutputSpec, inputs: &[Source]) -> Result<LocalDatabase> {
        let (_, staged) = StagedFile::create(path, inputs)?;
        // A file that is no database should fail the run at its start.
        if path.exists() {
            check_is_database(path)?;
        }
        let writer = TableWriter::new(&staged.hidden_path, name.clone(), spec)?;
        Ok(LocalDatabase { name, writer, merge: None, staged })
    }

    /// Makes the hidden database the real one.
    fn commit_as_new(&self) -> Result<()> {
        let StagedFile { hidden_path, final_path } = &self.staged;
        // Unlike a rename, a link does not replace a database that another run has made meanwhile.
        if fs::hard_link(hidden_path, final_path).is_ok() {
            Ok(())
        } else if final_path.exists() {
            Merge::run(hidden_path, final_path, &self.writer.new)
        } else {
            // Not every file system has links.
            self.staged.rename()
        }
    }
}

impl Destination for LocalDatabase {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn commit_order(&self) -> Option<CommitOrder> {
        Some(CommitOrder::Last)
    }

    fn write(&mut self, table: usize, records: RecordBatch, pool: &WriterPool) -> Result<()> {
        self.writer.write(table, records, pool)
    }

    fn finish(&mut self, _pool: &WriterPool) -> Result<Vec<Error>> {
        self.writer.finish()
    }

    fn prepare(&mut self) -> Result<()> {
        let StagedFile { hidden_path, final_path } = &self.staged;
        check_replaceable(final_path)?;
        if final_path.exists() {
            self.merge = Some(Merge::begin(hidden_path, final_path, &self.writer.new)?);
        }
        Ok(())
    }

    fn apply(&mut self) -> Result<()> {
        if let Some(merge) = &self.merge {
            merge.replace_tables()?;
        }
        Ok(())
    }

    fn commit(&mut self, _others_follow: bool) -> Result<Option<Undo>> {
        match self.merge.take() {
            Some(merge) => merge.commit()?,
            None => self.commit_as_new()?,
        }
        Ok(None)
    }

    fn abort(&mut self) {
        self.merge = None;
    }
}

/// A store knows only whole files, so the database there is downloaded, merged into, and sent back.
struct RemoteDatabase {
    // Fields drop in this order, so the connection is closed before the temporary file is removed.
    writer: TableWriter,
    transfer: Transfer,
}

impl RemoteDatabase {
    fn open(url: &Url, spec: &OutputSpec, inputs: &[Source]) -> Result<RemoteDatabase> {
        remote::check_writable(url, inputs)?;
        let (_, local) = StagedFile::temporary()?;
        let writer = TableWriter::new(&local.hidden_path, url.to_string(), spec)?;
        Ok(RemoteDatabase { writer, transfer: Transfer::new(url, local) })
    }
}

impl Destination for RemoteDatabase {
    fn name(&self) -> String {
        self.transfer.url.to_string()
    }

    fn commit_order(&self) -> Option<CommitOrder> {
        Some(self.transfer.commit_order())
    }

    fn write(&mut self, table: usize, records: RecordBatch, pool: &WriterPool) -> Result<()> {
        self.writer.write(table, records, pool)
    }

    fn finish(&mut self, _pool: &WriterPool) -> Result<Vec<Error>> {
        self.writer.finish()
    }

    fn upload(&mut self, progress: &Progress) -> Result<()> {
        if let Some(earlier) = RemoteItem::find(&self.transfer.url)? {
            let copy = download(&earlier, progress)?;
            Merge::run(&self.transfer.local.hidden_path, &copy.hidden_path, &self.writer.new)?;
            self.transfer.local = copy;
        }
        self.transfer.upload(progress)
    }

    fn commit(&mut self, _others_follow: bool) -> Result<Option<Undo>> {
        self.transfer.commit()?;
        Ok(None)
    }
}

fn download(remote: &RemoteItem, progress: &Progress) -> Result<StagedFile> {
    let (mut file, copy) = StagedFile::temporary()?;
    io::copy(&mut remote.download(progress), &mut file)?;
    file.flush()?;
    Ok(copy)
}
