//! The bytes of one file.

use std::{
    fs,
    io::{self, BufReader, Cursor, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{
    STANDARD,
    archive::{Archive, ArchiveFile},
    local::LocalFile,
    names::{Compression, split_compression},
    remote::{GroupedFile, LocalCopy},
    scratch::ScratchRegion,
};
use crate::{Error, Progress, Result};

/// How many bytes are read at a time to be decompressed or copied.
const READ_BUFFER_SIZE: usize = 64 << 10;

/// One stream of bytes to read: a file here or elsewhere, a member of an archive or standard input.
#[derive(Clone, Debug)]
pub struct Source {
    /// As `xmlstep files` shows it.
    pub name: Arc<str>,
    /// The size as stored, where that is known.
    pub size: Option<u64>,
    storage: Storage,
}

/// Where the bytes are.
#[derive(Clone, Debug)]
enum Storage {
    File(LocalFile),
    /// An archive, and an index into its `members`.
    Member(Arc<Archive>, usize),
    /// It has a copy if it is to be read more than once.
    Remote(GroupedFile, Option<LocalCopy>),
    Stdin,
    Bytes(Arc<[u8]>),
    /// A copy of what could be read only once.
    Copied(ScratchRegion),
    /// Found unreadable while listing. It fails when it is opened, as any damaged file does.
    Damaged(Error),
}

impl Source {
    /// The stored size of some sources together, as far as it is known.
    pub(crate) fn total_size(sources: &[Source]) -> u64 {
        sources.iter().filter_map(|source| source.size).sum()
    }

    /// A source whose bytes are at hand.
    pub fn from_bytes(name: &str, bytes: impl Into<Arc<[u8]>>) -> Source {
        let bytes = bytes.into();
        Source { name: name.into(), size: Some(bytes.len() as u64), storage: Storage::Bytes(bytes) }
    }

    /// A pipe or a device has no size.
    pub(super) fn file(name: &str, path: PathBuf, metadata: &fs::Metadata) -> Source {
        Source {
            name: name.into(),
            size: metadata.is_file().then_some(metadata.len()),
            storage: Storage::File(LocalFile::new(path)),
        }
    }

    pub(super) fn member(name: &str, archive: &Arc<Archive>, member: usize) -> Source {
        let size = Some(archive.members[member].stored_size);
        Source { name: name.into(), size, storage: Storage::Member(archive.clone(), member) }
    }

    pub(super) fn remote(file: GroupedFile) -> Source {
        Source {
            name: file.file().url.to_string().into(),
            size: file.file().entry.size,
            storage: Storage::Remote(file, None),
        }
    }

    pub(super) fn stdin() -> Source {
        Source { name: STANDARD.into(), size: None, storage: Storage::Stdin }
    }

    pub(super) fn damaged(name: &str, error: Error) -> Source {
        Source { name: name.into(), size: Some(0), storage: Storage::Damaged(error) }
    }

    /// The decompressed bytes. Reading counts stored bytes in `progress`, and fails once cancelled.
    pub fn open(&self, progress: &Progress) -> Result<Box<dyn Read + Send>> {
        self.decompressed(progress).map_err(|error| error.in_file(&self.name))
    }

    fn decompressed(&self, progress: &Progress) -> Result<Box<dyn Read + Send>> {
        let stored = self.stored(progress)?;
        let (_, Some(compression)) = split_compression(&self.name) else { return Ok(stored) };
        let compressed = BufReader::with_capacity(READ_BUFFER_SIZE, stored);
        Ok(match compression {
            Compression::Gzip => Decompressor::boxed("gzip", flate2::bufread::MultiGzDecoder::new(compressed)),
            Compression::Bzip2 => Decompressor::boxed("bzip2", bzip2::bufread::MultiBzDecoder::new(compressed)),
            Compression::Zstd => Decompressor::boxed("zstd", zstd::Decoder::with_buffer(compressed)?),
        })
    }

    /// The bytes of the file, still compressed if its name ends in `.gz` or the like.
    fn stored(&self, progress: &Progress) -> Result<Box<dyn Read + Send>> {
        Ok(match &self.storage {
            Storage::File(file) => Box::new(Counted::new(file.open()?, progress)),
            Storage::Member(archive, member) => Decompressor::boxed("zip", archive.read(*member, progress)?),
            Storage::Remote(file, None) => Box::new(Counted::new(file.open(progress)?, progress)),
            Storage::Remote(file, Some(copy)) => Box::new(Counted::new(copy.open(file, progress)?, progress)),
            Storage::Stdin => Box::new(Counted::new(io::stdin(), progress)),
            Storage::Bytes(bytes) => Box::new(Counted::new(Cursor::new(bytes.clone()), progress)),
            Storage::Copied(copy) => Box::new(Counted::new(copy.clone(), progress)),
            Storage::Damaged(error) => return Err(error.clone()),
        })
    }

    /// A source for several passes: standard input, a pipe or a remote file is kept in a temporary file.
    ///
    /// A local file must be the same in each pass.
    pub fn rereadable(mut self) -> Result<Source> {
        if self.size.is_none() {
            let copy = self.copy_to_scratch().map_err(|error| error.in_file(&self.name))?;
            self.size = Some(copy.left());
            self.storage = Storage::Copied(copy);
        } else if let Storage::Remote(_, copy) = &mut self.storage {
            copy.get_or_insert_default();
        } else if let Storage::File(file) = &mut self.storage {
            file.pin();
        }
        Ok(self)
    }

    fn copy_to_scratch(&self) -> Result<ScratchRegion> {
        let stored = self.stored(&Progress::default())?;
        Ok(ScratchRegion::copy_of(BufReader::with_capacity(READ_BUFFER_SIZE, stored))?)
    }

    /// The file with this bare name in the same folder, if there is one.
    pub fn beside(&self, name: &str) -> Option<Source> {
        if name.contains(['/', '\\', ':']) {
            return None;
        }
        let sibling = |path: &str| [path.trim_end_matches(|c| !std::path::is_separator(c)), name].concat();
        match &self.storage {
            Storage::File(file) => {
                let path = file.path.with_file_name(name);
                let metadata = fs::metadata(&path).ok().filter(fs::Metadata::is_file)?;
                Some(Source::file(&sibling(&self.name), path, &metadata))
            }
            Storage::Member(archive, member) => {
                let member = archive.find(&sibling(&archive.members[*member].name))?;
                Some(Source::member(&sibling(&self.name), archive, member))
            }
            Storage::Remote(file, _) => file.beside(name),
            _ => None,
        }
    }

    pub(crate) fn is_remote(&self) -> bool {
        matches!(self.storage, Storage::Remote(..))
    }

    /// The file on this machine that holds the source, if any. For a member, that is its archive.
    pub fn path(&self) -> Option<&Path> {
        match &self.storage {
            Storage::File(file) => Some(&file.path),
            Storage::Member(archive, _) if let ArchiveFile::File(file) = &archive.file => Some(&file.path),
            _ => None,
        }
    }

    /// Whether the source is read from this regular file, under whatever name or link.
    pub(crate) fn is_in(&self, file: &same_file::Handle, length: u64) -> bool {
        let own = match &self.storage {
            // Comparing sizes first spares opening thousands of files.
            Storage::File(own) if self.size == Some(length) => same_file::Handle::from_path(&own.path),
            Storage::Member(..) if let Some(path) = self.path() => same_file::Handle::from_path(path),
            Storage::Stdin => same_file::Handle::stdin(),
            _ => return false,
        };
        own.is_ok_and(|own| own == *file)
    }
}

/// Counts what is read, and fails once the job is cancelled.
pub(super) struct Counted<R> {
    reader: R,
    progress: Progress,
}

impl<R> Counted<R> {
    pub fn new(reader: R, progress: &Progress) -> Counted<R> {
        Counted { reader, progress: progress.clone() }
    }
}

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.progress.check().map_err(io::Error::other)?;
        let count = self.reader.read(buffer)?;
        self.progress.add_bytes(count as u64);
        Ok(count)
    }
}

impl<R: Seek> Seek for Counted<R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.reader.seek(to)
    }
}

/// A library's decompressor, whose complaints about the data become errors that name the format.
struct Decompressor<R> {
    format: &'static str,
    reader: R,
}

impl<R: Read + Send + 'static> Decompressor<R> {
    fn boxed(format: &'static str, reader: R) -> Box<dyn Read + Send> {
        Box::new(Decompressor { format, reader })
    }
}

impl<R: Read> Read for Decompressor<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.reader.read(buffer).map_err(|error| {
            // A fault of the disk or the connection, or a cancellation, says nothing about the data.
            if error.raw_os_error().is_some() || error.get_ref().is_some_and(|inner| inner.is::<Error>()) {
                return error;
            }
            let damaged = Error::new(format!("the {} data is damaged or cut short ({error})", self.format));
            io::Error::other(damaged.remedy("Fetch the file again, or rename it if it is not compressed."))
        })
    }
}
