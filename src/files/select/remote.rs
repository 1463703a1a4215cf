//! The same search, in a remote store.

use std::path::Path;

use super::{Nothing, Search};
use crate::{
    Result,
    files::{
        Source,
        archive::Holder,
        names::is_zip,
        remote::{Grouped, Remote, Seekable, Url},
    },
};

impl Search<'_> {
    pub(super) fn remote(&mut self, url: &str) -> Result<Nothing> {
        let (url, mut wildcard) = (Url::parse(url)?, self.wildcard.clone());
        let files = match Remote::find(&url)? {
            Some(folder) if folder.entry.is_folder => {
                let (mut files, wildcard) = (folder.files(self.subfolders)?, wildcard.take());
                files.retain(|file| self.wants(&file.url.to_string(), file.url.name(), wildcard.as_ref()));
                files
            }
            Some(file) => vec![file],
            None => return self.remote_member(&url).map(|()| Nothing::NoSuchPath).map_err(|error| error.in_file(&url)),
        };
        for grouped in Grouped::all(files) {
            let (file, identity) = (grouped.file(), grouped.file().identity());
            match is_zip(file.url.name()) {
                true => self.archive(&file.url.to_string(), holder(file), Path::new(&identity), wildcard.as_ref()),
                false => self.choose(identity.into(), Source::remote(grouped)),
            }
        }
        Ok(Nothing::NoMatch)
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
