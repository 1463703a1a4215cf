//! Where rows end up: a [`local`] file, a [`stream`], a [`remote`] file, or a [`sqlite`] database.
//!
//! An output's path is first [`recognize`]d as a [`Target`], which changes nothing and tells routing what
//! fits there. Opening the target gives a [`Destination`], which takes rows and is committed. The first
//! three kinds take bytes from a format, and share the target in [`bytes`]. A database takes rows as they are.
//!
//! A new kind, such as a database server, is a module that implements the two traits, and a branch
//! in [`recognize`]. Routing and the commit need not know of it.

mod bytes;
mod earlier;
mod local;
mod path;
mod remote;
mod sqlite;
mod staged;
mod stream;

use std::{
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use arrow_array::RecordBatch;

use self::sqlite::SqliteTarget;
pub use self::{
    bytes::ByteTarget,
    local::{remove_undoably, write_whole},
    path::{Lookup, OutputPath, PathKind},
    staged::{abandon, delay_interrupt},
};
use super::{
    format::Format,
    loss::Loss,
    pool::WriterPool,
    spec::{KeyError, OutputSpec, OutputTable},
};
use crate::{
    Error, Progress, Result,
    files::Source,
    port::Ports,
    step::{Context, Output},
};

/// What an output leads to. Its path must not be empty.
pub fn recognize(settings: &Output, context: &Context, lookup: Lookup) -> Result<Arc<dyn Target>, KeyError> {
    let text = context.expand(&settings.path).map_err(|error| KeyError::new("path", error))?;
    let path = OutputPath::parse(&text, context, lookup).map_err(|error| KeyError::new("path", error))?;
    match path.choose_format(&text, &settings.format)? {
        Format::Sqlite => Ok(Arc::new(SqliteTarget::new(path)?)),
        format => Ok(Arc::new(ByteTarget::new(path, format, settings)?)),
    }
}

/// A destination that has not been opened.
pub trait Target: Send + Sync {
    /// As messages show it.
    fn name(&self) -> String;

    /// What two targets have in common if they lead to the same place. `/dev/null` has none, so all may use it.
    fn identity(&self) -> Option<PathBuf>;

    /// The path or URL of the file that it writes, if it writes one.
    fn file(&self) -> Option<PathBuf>;

    /// Its format, if it has one. Two outputs can share a place only if they agree on this.
    fn format(&self) -> Option<Format>;

    fn capacity(&self) -> Capacity;

    /// The target for a further table, under [`Capacity::FilePerTable`].
    fn beside(&self, _table_name: &str) -> Option<Arc<dyn Target>> {
        None
    }

    /// Itself, if it is a file that is replaced whole. [`leftovers`](super::leftovers) looks into those.
    fn as_file(&self) -> Option<&ByteTarget> {
        None
    }

    /// What a run would destroy in a database. The commit must look again, once that is locked.
    fn losses(&self, _spec: &OutputSpec, _progress: &Progress) -> Result<Vec<Loss>> {
        Ok(Vec::new())
    }

    /// Fails if a table cannot be written there, as far as that shows without opening anything.
    fn check_table(&self, _table: &OutputTable, _settings: &Output, _ports: &Ports) -> Result<(), KeyError> {
        Ok(())
    }

    /// Tries whether it could be opened, and leaves nothing behind.
    fn probe(&self) -> Result<()>;

    /// Fails if that would write to one of the `inputs`.
    fn open(&self, spec: &OutputSpec, inputs: &[Source]) -> Result<Box<dyn Destination>>;
}

/// How many tables a target has room for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Capacity {
    /// As in a workbook or a database.
    SeveralTables,
    /// One, and each further table gets a file beside it.
    FilePerTable,
    /// One and no more, as on a pipe. Child tables must be nested.
    OneTable,
}

/// An open output.
///
/// A run calls the methods from `write` to `commit` in the order in which they stand here, and
/// [`commit`](super::commit) has an example. Nothing may show before `commit`, except on a stream. A
/// destination that is dropped before then removes whatever it has made.
pub trait Destination: Send {
    /// As the messages of the commit show it.
    fn name(&self) -> String;

    /// When it is committed. A stream has nothing to commit, so `finish` is the last call that it gets.
    fn commit_order(&self) -> Option<CommitOrder>;

    /// The folder in which `commit` replaces a file, if other runs must be kept out of it meanwhile.
    fn folder_to_lock(&self) -> Option<&Path> {
        None
    }

    /// Takes some rows, at least one, of the table with this index in [`OutputSpec::tables`].
    fn write(&mut self, table: usize, records: RecordBatch, pool: &WriterPool) -> Result<()>;

    /// Waits until all rows are written, and gives warnings.
    fn finish(&mut self, pool: &WriterPool) -> Result<Vec<Error>>;

    /// Sends what was written to another machine. This may take long, so it comes before any `prepare` locks anything.
    fn upload(&mut self, _progress: &Progress) -> Result<()> {
        Ok(())
    }

    /// Checks that the commit can succeed, and waits for locks. It changes nothing, so Ctrl-C may end it at any time.
    fn prepare(&mut self) -> Result<()> {
        Ok(())
    }

    /// Makes the changes that nobody sees before `commit`, as in an open transaction. Ctrl-C waits from here on.
    fn apply(&mut self) -> Result<()> {
        Ok(())
    }

    /// Makes the output show, in one step. If `others_follow`, one of them may fail, so it gives an [`Undo`] if it can.
    fn commit(&mut self, others_follow: bool) -> Result<Option<Undo>>;

    /// Takes back what `apply` did, unless that has been committed. Unlike dropping, this runs while Ctrl-C waits.
    fn abort(&mut self) {}
}

/// Takes back a commit. Dropping it instead frees what was kept for that.
pub type Undo = Box<dyn FnOnce() -> io::Result<()>>;

/// The order of the commits, which makes it least likely that a failure leaves some outputs new and others old.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CommitOrder {
    /// A commit over a network is the likeliest to fail, so it comes while nothing else has changed.
    /// Among these, a lower rank goes first.
    Remote { rank: u8 },
    /// It can be undone if a later one fails.
    Undoable,
    /// It cannot be undone, but hardly ever fails, since `apply` has done the work.
    Last,
}
