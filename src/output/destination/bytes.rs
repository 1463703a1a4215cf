//! The target that joins a format of bytes with a place for them: a stream, a local file or a remote one.

use std::{
    io::{self, IsTerminal},
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{
    Capacity, Destination, Target,
    earlier::EarlierFile,
    local::LocalFile,
    path::{OutputPath, PathKind},
    remote::RemoteFile,
    staged::folder_error,
    stream::{self, Stream},
};
use crate::{
    Error, Result,
    error::Fix,
    files::Source,
    output::{
        format::{Format, workbook_losses},
        loss::Loss,
        spec::{KeyError, OutputSpec, OutputTable},
    },
    port::Ports,
    step::Output,
};

pub struct ByteTarget {
    path: OutputPath,
    format: Format,
}

impl ByteTarget {
    pub fn new(path: OutputPath, format: Format, settings: &Output) -> Result<ByteTarget, KeyError> {
        format.check_settings(settings)?;
        Ok(ByteTarget { path, format })
    }

    pub fn file_beside(&self, table_name: &str) -> Option<ByteTarget> {
        Some(ByteTarget { path: self.path.beside(table_name)?, format: self.format })
    }

    /// The tables that have a file beside this one.
    pub fn tables_beside(&self) -> Result<Vec<String>> {
        self.path.tables_beside()
    }

    pub fn local_path(&self) -> Option<&Path> {
        self.path.local_path()
    }

    pub fn is_input(&self, inputs: &[Source]) -> bool {
        self.path.is_input(inputs)
    }

    /// The columns of the file that is there already, if they can be told. A missing file has none.
    pub fn earlier_columns(&self, settings: &Output) -> Result<Option<Vec<String>>> {
        Ok(match self.path.earlier_file()? {
            EarlierFile::Nothing => Some(Vec::new()),
            EarlierFile::Unreadable => None,
            EarlierFile::Readable(file) => self.format.columns_in(file, settings),
        })
    }

    /// What a workbook would destroy of the file that is there already.
    pub fn workbook_losses(&self, spec: &OutputSpec) -> Result<Vec<Loss>> {
        if self.format != Format::Xlsx || spec.force {
            return Ok(Vec::new());
        }
        let name = self.name();
        let losses = match self.path.earlier_file()? {
            EarlierFile::Nothing => Some(Vec::new()),
            EarlierFile::Unreadable => None,
            EarlierFile::Readable(file) => workbook_losses(file, &name, spec),
        };
        Ok(losses.unwrap_or_else(|| vec![Loss::new(format!("{name}, which cannot be read as a workbook"))]))
    }
}

impl Target for ByteTarget {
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
        Some(self.format)
    }

    fn capacity(&self) -> Capacity {
        if self.format.holds_several_tables() {
            Capacity::SeveralTables
        } else if self.path.is_file() {
            Capacity::FilePerTable
        } else {
            Capacity::OneTable
        }
    }

    fn beside(&self, table_name: &str) -> Option<Arc<dyn Target>> {
        Some(Arc::new(self.file_beside(table_name)?))
    }

    fn as_file(&self) -> Option<&ByteTarget> {
        self.path.is_file().then_some(self)
    }

    fn check_table(&self, table: &OutputTable, settings: &Output, ports: &Ports) -> Result<(), KeyError> {
        self.format.check_table(table, settings, ports)
    }

    fn probe(&self) -> Result<()> {
        self.path.probe()
    }

    fn open(&self, spec: &OutputSpec, inputs: &[Source]) -> Result<Box<dyn Destination>> {
        let format = self.format;
        Ok(match &self.path.kind {
            PathKind::Stdout => {
                check_terminal(format)?;
                Box::new(Stream::new(self.name(), stream::open_stdout(inputs)?, format, spec)?)
            }
            PathKind::Stream(path) => Box::new(Stream::new(self.name(), stream::open_device(path)?, format, spec)?),
            PathKind::File(path) => Box::new(LocalFile::open(self.name(), path, format, spec, inputs)?),
            PathKind::Remote(url) => Box::new(RemoteFile::open(url, format, spec, inputs)?),
            PathKind::Folder => return Err(folder_error()),
        })
    }
}

/// Fails if standard output is a terminal and the format is binary.
fn check_terminal(format: Format) -> Result<()> {
    if !format.is_text() && io::stdout().is_terminal() {
        let error = Error::new(format!("a terminal cannot show the format {format}"));
        return Err(error.with_fix(Fix::WriteToFile { format: format.to_string() }));
    }
    Ok(())
}
