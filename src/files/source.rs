//! The bytes of one file.

use std::{
    fs::{self, File},
    io::{self, BufReader, Cursor, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{
    STANDARD,
    archive::{Archive, Holder},
    names::{Compression, split_compression},
    remote::{Grouped, LocalCopy},
    scratch::Region,
};
use crate::{Error, Progress, Result};

/// How many compressed bytes are read at a time.
const PACKED_BLOCK: usize = 64 << 10;

/// One stream of bytes to read: a file here or elsewhere, a member of an archive or standard input.
#[derive(Clone, Debug)]
pub struct Source {
    /// As `xmlstep files` shows it.
    pub name: Arc<str>,
    /// The size as stored, where that is known.
    pub size: Option<u64>,
    store: Store,
}

/// Where the bytes are.
#[derive(Clone, Debug)]
enum Store {
    File(Arc<Path>),
    Member(Arc<Archive>, usize),
    /// It has a copy if it is to be read more than once.
    Remote(Grouped, Option<LocalCopy>),
    Stdin,
    Bytes(Arc<[u8]>),
    /// A copy of what could be read only once.
    Kept(Region),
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
        Source { name: name.into(), size: Some(bytes.len() as u64), store: Store::Bytes(bytes) }
    }

    /// A pipe or a device has no size.
    pub(super) fn file(name: &str, path: PathBuf, metadata: &fs::Metadata) -> Source {
        Source {
            name: name.into(),
            size: metadata.is_file().then_some(metadata.len()),
            store: Store::File(path.into()),
        }
    }

    pub(super) fn member(name: &str, archive: &Arc<Archive>, member: usize) -> Source {
        let size = Some(archive.members[member].stored_size);
        Source { name: name.into(), size, store: Store::Member(archive.clone(), member) }
    }

    pub(super) fn remote(file: Grouped) -> Source {
        Source {
            name: file.file().url.to_string().into(),
            size: file.file().entry.size,
            store: Store::Remote(file, None),
        }
    }

    pub(super) fn stdin() -> Source {
        Source { name: STANDARD.into(), size: None, store: Store::Stdin }
    }

    pub(super) fn damaged(name: &str, error: Error) -> Source {
        Source { name: name.into(), size: Some(0), store: Store::Damaged(error) }
    }

    /// The decompressed bytes. Reading counts stored bytes in `progress`, and fails once cancelled.
    pub fn open(&self, progress: &Progress) -> Result<Box<dyn Read + Send>> {
        let open = || -> Result<Box<dyn Read + Send>> {
            let stored = self.stored(progress)?;
            let Some(compression) = split_compression(&self.name).1 else { return Ok(stored) };
            let packed = BufReader::with_capacity(PACKED_BLOCK, stored);
            Ok(match compression {
                Compression::Gzip => Box::new(Unpacked("gzip", flate2::bufread::MultiGzDecoder::new(packed))),
                Compression::Bzip2 => Box::new(Unpacked("bzip2", bzip2::bufread::MultiBzDecoder::new(packed))),
                Compression::Zstd => Box::new(Unpacked("zstd", zstd::Decoder::with_buffer(packed)?)),
            })
        };
        open().map_err(|error| error.in_file(&self.name))
    }

    fn stored(&self, progress: &Progress) -> Result<Box<dyn Read + Send>> {
        Ok(match &self.store {
            Store::File(path) => Box::new(Counted::new(File::open(path)?, progress)),
            Store::Member(archive, member) => Box::new(Unpacked("zip", archive.read(*member, progress)?)),
            Store::Remote(file, None) => Box::new(Counted::new(file.open(progress)?, progress)),
            Store::Remote(file, Some(copy)) => Box::new(Counted::new(copy.open(file, progress)?, progress)),
            Store::Stdin => Box::new(Counted::new(io::stdin(), progress)),
            Store::Bytes(bytes) => Box::new(Counted::new(Cursor::new(bytes.clone()), progress)),
            Store::Kept(copy) => Box::new(Counted::new(copy.clone(), progress)),
            Store::Damaged(error) => return Err(error.clone()),
        })
    }

    /// A source for several passes: standard input, a pipe or a remote file is kept in a temporary file.
    pub fn rereadable(mut self) -> Result<Source> {
        if self.size.is_none() {
            let stored = self.stored(&Progress::default()).map(|it| BufReader::with_capacity(PACKED_BLOCK, it));
            let copy = stored.and_then(|it| Ok(Region::copy_of(it)?)).map_err(|error| error.in_file(&self.name))?;
            (self.size, self.store) = (Some(copy.left()), Store::Kept(copy));
        } else if let Store::Remote(_, copy) = &mut self.store {
            copy.get_or_insert_default();
        }
        Ok(self)
    }

    /// The file with this bare name in the same folder, if there is one.
    pub fn beside(&self, name: &str) -> Option<Source> {
        if name.contains(['/', '\\', ':']) {
            return None;
        }
        let sibling = |path: &str| [path.trim_end_matches(|c| !std::path::is_separator(c)), name].concat();
        match &self.store {
            Store::File(path) => {
                let path = path.with_file_name(name);
                let metadata = fs::metadata(&path).ok().filter(fs::Metadata::is_file)?;
                Some(Source::file(&sibling(&self.name), path, &metadata))
            }
            Store::Member(archive, member) => {
                let member = archive.find(&sibling(&archive.members[*member].name))?;
                Some(Source::member(&sibling(&self.name), archive, member))
            }
            Store::Remote(file, _) => file.beside(name),
            _ => None,
        }
    }

    pub(crate) fn is_remote(&self) -> bool {
        matches!(self.store, Store::Remote(..))
    }

    /// The file on this machine that holds the source, if any. For a member, that is its archive.
    pub fn path(&self) -> Option<&Path> {
        match &self.store {
            Store::File(path) => Some(path),
            Store::Member(archive, _) if let Holder::File(path) = &archive.holder => Some(path),
            _ => None,
        }
    }

    /// Whether the source is read from this regular file, under whatever name or link.
    pub(crate) fn is_in(&self, file: &same_file::Handle, length: u64) -> bool {
        let own = match &self.store {
            // Comparing sizes first spares opening thousands of files.
            Store::File(path) if self.size == Some(length) => same_file::Handle::from_path(path),
            Store::Member(..) if let Some(path) = self.path() => same_file::Handle::from_path(path),
            Store::Stdin => same_file::Handle::stdin(),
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
        self.reader.read(buffer).inspect(|&count| self.progress.add_bytes(count as u64))
    }
}

impl<R: Seek> Seek for Counted<R> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.reader.seek(to)
    }
}

/// A decompressor, with its format's name for what it complains of.
struct Unpacked<R>(&'static str, R);

impl<R: Read> Read for Unpacked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1.read(buffer).map_err(|error| {
            if error.raw_os_error().is_some() || error.get_ref().is_some_and(|inner| inner.is::<Error>()) {
                return error;
            }
            let damaged = Error::new(format!("the {} data is damaged or cut short ({error})", self.0));
            io::Error::other(damaged.remedy("Fetch the file again, or rename it if it is not compressed."))
        })
    }
}
