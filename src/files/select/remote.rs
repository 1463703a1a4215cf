//! The search for one entry's files in a remote store.

use std::path::Path;

use super::search::{FileFilter, FileSearch};
use crate::{
    Result,
    error::Kind,
    files::{
        Source,
        archive::{Archive, ArchiveFile},
        names::is_zip,
        remote::{GroupedFile, MAX_LISTING_THREADS, RemoteItem, SeekableFile, Url},
    },
    parallel::{self, Flow},
};

impl FileSearch<'_> {
    /// Chooses what is at a URL, and tells whether that exists.
    pub(super) fn remote(&mut self, url: &str, filter: &FileFilter) -> Result<bool> {
        let url = Url::parse(url)?;
        let Some(found) = RemoteItem::find(&url)? else {
            self.remote_member(&url).map_err(|error| error.in_file(&url))?;
            return Ok(false);
        };
        if !found.entry.is_folder {
            self.choose_remote(vec![found], filter)?;
            return Ok(true);
        }
        let mut files = Vec::new();
        for file in found.files(|folder| self.admit_folder(&folder.url.to_string(), filter))? {
            if self.admit_file(&file.url.to_string(), file.url.name(), filter) {
                files.push(file);
            }
        }
        // The filter has chosen among the folder's files, and does not apply again inside its archives.
        self.choose_remote(files, &FileFilter::default())?;
        Ok(true)
    }

    /// Chooses these files or, of an archive, the members that pass `member_filter`.
    fn choose_remote(&mut self, files: Vec<RemoteItem>, member_filter: &FileFilter) -> Result<()> {
        let mut archives = open_archives(&files)?.into_iter();
        for grouped in GroupedFile::all(files) {
            let file = grouped.file();
            let identity = file.identity();
            if is_zip(file.url.name())
                && let Some(archive) = archives.next()
            {
                self.archive(&file.url.to_string(), archive, Path::new(&identity), member_filter);
            } else {
                self.choose(identity.into(), Source::remote(grouped));
            }
        }
        Ok(())
    }

    /// Chooses the member that a URL such as `s3://bucket/c.zip/data.xml` names, if there is one.
    fn remote_member(&mut self, url: &Url) -> Result<()> {
        let path = url.path();
        let Some((end, _)) = path.match_indices('/').find(|(end, _)| is_zip(&path[..*end])) else { return Ok(()) };
        let found = RemoteItem::find(&url.with_path(&path[..end]))?;
        let Some(file) = found.filter(|file| !file.entry.is_folder) else { return Ok(()) };
        let identity = file.identity();
        let archive = self.chosen.archive(Path::new(&identity), || archive_file(&file))?;
        if let Some(number) = archive.find(&path[end + 1..]) {
            self.member(&url.to_string(), Path::new(&identity), &archive, number);
        }
        Ok(())
    }
}

fn archive_file(file: &RemoteItem) -> Result<ArchiveFile> {
    SeekableFile::new(file).map(ArchiveFile::Remote)
}

/// Opens those of the files that are archives, side by side.
///
/// A damaged archive has its error in the list. A fault of the connection is the error of the whole.
fn open_archives(files: &[RemoteItem]) -> Result<Vec<Result<Archive>>> {
    let zips: Vec<&RemoteItem> = files.iter().filter(|file| is_zip(file.url.name())).collect();
    let mut opened = Vec::new();
    let keep = |archive: Result<Archive>| match archive {
        Err(error) if error.kind != Kind::Fault => Err(error),
        _ => {
            opened.push(archive);
            Ok(Flow::Continue(()))
        }
    };
    let open = |file: &RemoteItem| archive_file(file).and_then(Archive::open).map_err(|error| error.in_file(&file.url));
    let workers = &mut [(); MAX_LISTING_THREADS][..zips.len().clamp(1, MAX_LISTING_THREADS)];
    _ = parallel::in_order(workers, zips.into_iter(), |(), file, give| _ = give(open(file)), keep)?;
    Ok(opened)
}
