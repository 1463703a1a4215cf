//! A file on this machine. It is written under a hidden name, and its commit is a rename.

use std::{
    fs,
    io::{self, Write},
    path::Path,
};

use arrow_array::RecordBatch;
use tempfile::TempPath;

use super::{
    CommitOrder, Destination, Undo,
    path::{Lookup, PathKind},
    staged::{HIDDEN_PREFIX, StagedFile, check_replaceable, folder_error},
    stream,
};
use crate::{
    Error, Result,
    files::Source,
    output::{
        format::{ByteWriter, Format},
        pool::WriterPool,
        spec::OutputSpec,
    },
};

pub struct LocalFile {
    name: String,
    // Fields drop in this order, so the file is closed before it is removed.
    writer: ByteWriter,
    staged: StagedFile,
}

impl LocalFile {
    pub fn open(name: String, path: &Path, format: Format, spec: &OutputSpec, inputs: &[Source]) -> Result<LocalFile> {
        let (file, staged) = StagedFile::create(path, inputs)?;
        let writer = ByteWriter::new(format, spec, Box::new(file), staged.folder())?;
        Ok(LocalFile { name, writer, staged })
    }

    /// Gives the file that is about to be replaced a second name, so that it can be put back.
    fn keep_earlier_file(&self) -> Undo {
        let path = self.staged.final_path.clone();
        let backup = self.staged.hidden_path.with_extension("old");
        // A `TempPath` removes the second name when it is dropped.
        match fs::hard_link(&path, &backup).and_then(|()| TempPath::try_from_path(&backup)) {
            Ok(backup) => Box::new(move || fs::rename(backup, path)),
            // There is no earlier file.
            Err(error) if error.kind() == io::ErrorKind::NotFound => Box::new(move || fs::remove_file(path)),
            // Not every file system has links.
            Err(error) => Box::new(move || Err(error)),
        }
    }
}

impl Destination for LocalFile {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn commit_order(&self) -> Option<CommitOrder> {
        Some(CommitOrder::Undoable)
    }

    fn folder_to_lock(&self) -> Option<&Path> {
        self.staged.folder()
    }

    fn write(&mut self, table: usize, records: RecordBatch, pool: &WriterPool) -> Result<()> {
        self.writer.write(table, records, pool)
    }

    fn finish(&mut self, pool: &WriterPool) -> Result<Vec<Error>> {
        self.writer.finish(pool)
    }

    fn prepare(&mut self) -> Result<()> {
        check_replaceable(&self.staged.final_path)
    }

    fn commit(&mut self, others_follow: bool) -> Result<Option<Undo>> {
        let undo = if others_follow { Some(self.keep_earlier_file()) } else { None };
        self.staged.rename()?;
        Ok(undo)
    }
}

/// Moves a file to a hidden name, from where it is deleted when the result is dropped.
pub fn remove_undoably(path: &Path) -> Result<Undo> {
    let hide = || -> io::Result<Undo> {
        let path = std::path::absolute(path)?;
        let hidden =
            tempfile::Builder::new().prefix(HIDDEN_PREFIX).suffix(".old").tempfile_in(path.with_file_name(""))?;
        let hidden = hidden.into_temp_path();
        fs::rename(&path, &hidden)?;
        Ok(Box::new(move || fs::rename(hidden, path)))
    };
    hide().map_err(|error| {
        Error::new(format!("this table of an earlier run cannot be removed: {error}"))
            .remedy("Close it if Excel or another program has it open, or check its permissions.")
    })
}

/// Writes `bytes` to a path on this machine. A file is replaced all or nothing.
pub fn write_whole(path: &Path, bytes: &[u8]) -> Result<()> {
    match PathKind::of(path, Lookup::FileSystem) {
        PathKind::Stdout => write_and_close(io::stdout(), bytes),
        PathKind::Stream(path) => write_and_close(stream::open_device(&path)?, bytes),
        PathKind::File(path) => {
            let (file, staged) = StagedFile::create(&path, &[])?;
            write_and_close(file, bytes)?;
            // Unlike rows, it cannot be made again after a power cut. Not every file system can sync.
            _ = fs::File::options().write(true).open(&staged.hidden_path).and_then(|file| file.sync_all());
            staged.rename()
        }
        PathKind::Folder => Err(folder_error()),
        PathKind::Remote(_) => unreachable!("the caller refuses a URL"),
    }
}

fn write_and_close(mut sink: impl Write, bytes: &[u8]) -> Result<()> {
    sink.write_all(bytes)?;
    Ok(sink.flush()?)
}
