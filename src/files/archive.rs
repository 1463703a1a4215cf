//! The members of a zip archive. Its directory is parsed once, and shared by all of them.

use std::{
    io::{self, BufReader, Read, Seek},
    path::PathBuf,
    sync::Arc,
};

use self_cell::{MutBorrow, self_cell};
use zip::{
    ZipArchive, ZipReadOptions,
    read::{ZipArchiveMetadata, ZipFile},
    result::ZipError,
};

use super::{local::LocalFile, names::is_junk, remote::SeekableFile, source::Counted};
use crate::{Error, Progress, Result};

#[derive(Debug)]
pub(super) struct Archive {
    pub file: ArchiveFile,
    /// Its files, in name order.
    pub members: Vec<Member>,
    directory: Arc<ZipArchiveMetadata>,
}

/// Where an archive's own bytes are.
#[derive(Debug)]
pub(super) enum ArchiveFile {
    File(LocalFile),
    Remote(SeekableFile),
}

trait ReadSeek: Read + Seek + Send {}

impl<T: Read + Seek + Send> ReadSeek for T {}

impl ArchiveFile {
    /// Its directory holds only for the file that it was read from, so that must stay the same.
    pub fn local(path: PathBuf) -> ArchiveFile {
        let mut file = LocalFile::new(path);
        file.pin();
        ArchiveFile::File(file)
    }

    fn open(&self) -> io::Result<Box<dyn ReadSeek>> {
        Ok(match self {
            ArchiveFile::File(file) => Box::new(file.open()?),
            ArchiveFile::Remote(file) => Box::new(file.clone()),
        })
    }
}

#[derive(Debug)]
pub(super) struct Member {
    /// Its path in the archive, with `/` between folders.
    pub name: String,
    pub stored_size: u64,
    /// Its place in the archive's own directory, which also has folders and is not sorted.
    index: usize,
}

type Unpacker<'a> = ZipFile<'a, Counted<Box<dyn ReadSeek>>>;

self_cell!(
    /// The library's reader of a member, together with the file that it borrows.
    struct MemberReader {
        owner: (Arc<ZipArchiveMetadata>, MutBorrow<Counted<Box<dyn ReadSeek>>>),
        #[not_covariant]
        dependent: Unpacker,
    }
);

impl Read for MemberReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.with_dependent_mut(|_, unpacker| unpacker.read(buffer))
    }
}

impl Archive {
    pub fn open(file: ArchiveFile) -> Result<Archive> {
        let directory = ZipArchive::new(BufReader::new(file.open()?)).map_err(explain)?.metadata();
        if directory.has_duplicate_names() {
            return Err(Error::new("two members of the archive have one name").remedy("Unpack it, keeping both."));
        }
        let mut members = Vec::new();
        for index in 0..directory.len() {
            let entry = directory.entry(index).map_err(explain)?;
            // Windows PowerShell writes backslashes.
            let name = entry.name().map_err(explain)?.replace('\\', "/");
            if entry.is_file() && !name.split('/').any(is_junk) {
                members.push(Member { name, stored_size: entry.compressed_size(), index });
            }
        }
        members.sort_by(|a, b| a.name.split('/').cmp(b.name.split('/')));
        Ok(Archive { file, members, directory })
    }

    /// The number of the member with this path.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.members.binary_search_by(|member| member.name.split('/').cmp(name.split('/'))).ok()
    }

    pub fn read(&self, member: usize, progress: &Progress) -> Result<impl Read + Send + use<>> {
        let index = self.members[member].index;
        // Each reader opens the archive anew, so that members can be read side by side.
        let file = MutBorrow::new(Counted::new(self.file.open()?, progress));
        MemberReader::try_new((self.directory.clone(), file), |(directory, file)| {
            directory.entry(index)?.with_reader(file.borrow_mut(), ZipReadOptions::new())
        })
        .map_err(explain)
    }
}

fn explain(error: ZipError) -> Error {
    match error {
        ZipError::Io(error) => error.into(),
        ZipError::InvalidArchive(reason) => {
            Error::new(format!("the zip archive is damaged: {reason}")).remedy("Fetch the file again.")
        }
        other => Error::new(other.to_string()).remedy("Unpack the archive with another program."),
    }
}
