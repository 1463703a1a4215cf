//! The target that joins a format of bytes with a place for them: a stream, a local file or a remote one.

use std::{
    io::{self, IsTerminal},
    path::PathBuf,
    rc::Rc,
};

use super::{
    Capacity, Destination, Target,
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
        format::Format,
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

    fn beside(&self, table_name: &str) -> Option<Rc<dyn Target>> {
        Some(Rc::new(ByteTarget { path: self.path.beside(table_name)?, format: self.format }))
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
