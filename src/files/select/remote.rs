//! The same search, in a remote store.

use std::path::Path;

use super::search::{Filter, Search};
use crate::{
    Result,
    error::Kind,
    files::{
        Source,
        archive::{Archive, Holder},
        names::is_zip,
        remote::{AT_ONCE, Grouped, Remote, Seekable, Url},
    },
    parallel::{self, Flow},
};

impl Search<'_> {
    /// Chooses what is at a URL, and tells whether that exists.
    pub(super) fn remote(&mut self, url: &str, filter: &Filter) -> Result<bool> {
        let url = Url::parse(url)?;
        let (files, in_archives) = match Remote::find(&url)? {
            Some(folder) if folder.entry.is_folder => {
                let mut files = folder.files(|folder| self.enters(&folder.url.to_string(), filter))?;
                files.retain(|file| self.wants(&file.url.to_string(), file.url.name(), filter));
                (files, &Filter::default())
            }
            Some(file) => (vec![file], filter),
            None => return self.remote_member(&url).map(|()| false).map_err(|error| error.in_file(&url)),
        };
        let mut archives = archives(&files)?.into_iter();
        for grouped in Grouped::all(files) {
            let (file, identity) = (grouped.file(), grouped.file().identity());
            match is_zip(file.url.name()).then(|| archives.next()).flatten() {
                Some(archive) => self.archive(&file.url.to_string(), archive, Path::new(&identity), in_archives),
                None => self.choose(identity.into(), Source::remote(grouped)),
            }
        }
        Ok(true)
    }

    /// Chooses the member that a URL such as `s3://bucket/c.zip/data.xml` names, if there is one.
    fn remote_member(&mut self, url: &Url) -> Result<()> {
        let path = url.path();
        if let Some((end, _)) = path.match_indices('/').find(|(end, _)| is_zip(&path[..*end]))
            && let Some(file) = Remote::find(&url.with_path(&path[..end]))?.filter(|file| !file.entry.is_folder)
            && let archive = self.chosen.archive(Path::new(&file.identity()), || holder(&file))?
            && let Some(number) = archive.find(&path[end + 1..])
        {
            self.member(&url.to_string(), Path::new(&file.identity()), &archive, number);
        }
        Ok(())
    }
}

fn holder(file: &Remote) -> Result<Holder> {
    Seekable::new(file).map(Holder::Remote)
}

/// Opens those of the files that are archives, side by side.
fn archives(files: &[Remote]) -> Result<Vec<Result<Archive>>> {
    let (zips, mut opened) = (files.iter().filter(|file| is_zip(file.url.name())).collect::<Vec<_>>(), Vec::new());
    let keep = |archive: Result<Archive>| match archive {
        Err(error) if error.kind != Kind::Fault => Err(error),
        _ => {
            opened.push(archive);
            Ok(Flow::Continue(()))
        }
    };
    let open = |file: &Remote| holder(file).and_then(Archive::open).map_err(|error| error.in_file(&file.url));
    let workers = &mut [(); AT_ONCE][..zips.len().clamp(1, AT_ONCE)];
    _ = parallel::in_order(workers, zips.into_iter(), |(), file, give| _ = give(open(file)), keep)?;
    Ok(opened)
}
