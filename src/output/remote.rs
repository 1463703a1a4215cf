//! An output in a remote store is written to a temporary file, and sent once it is whole.

use std::io::{self, Write};

use super::{
    Format,
    sqlite::Merge,
    staged::{Staged, also_an_input, is_a_folder},
};
use crate::{
    Error, Progress, Result,
    error::Kind,
    files::{
        Source,
        remote::{Pending, Remote, Service, Url},
    },
};

/// Checks what can be told from a URL's spelling.
pub fn check_url(text: &str) -> Result<()> {
    match Url::parse(text)? {
        url if url.service == Service::Https => {
            Err(Error::new("a web address can only be read").remedy("Write to a file or to a store.").in_file(url))
        }
        url if url.name().is_empty() => Err(is_a_folder().in_file(url)),
        _ => Ok(()),
    }
}

/// Finds a missing credential or a wrong place before the run and not after it.
pub fn check_place(url: &Url, inputs: &[Source]) -> Result<()> {
    let name = url.to_string();
    let is_in = |input: &&Source| input.name.strip_prefix(&name).is_some_and(|it| it.is_empty() || it.starts_with('/'));
    match Remote::find(url) {
        Ok(Some(found)) if found.entry.is_folder => Err(is_a_folder()),
        // One may be allowed to write where one may not look.
        Err(error) if error.kind != Kind::Denied => Err(error),
        _ => inputs.iter().find(is_in).map_or(Ok(()), |input| Err(also_an_input(input))),
    }
}

/// A file that has been sent and does not show yet.
pub struct Sent {
    url: Url,
    upload: Pending,
    /// Some stores read it only at the commit.
    _local: Staged,
}

impl Sent {
    pub fn new(url: Url, format: Format, staged: Staged, progress: &Progress) -> Result<Sent> {
        let send = || {
            let local = if format == Format::Sqlite { merged(&url, staged, progress)? } else { staged };
            Ok(Sent { upload: Pending::send(&local.hidden, &url, progress)?, url: url.clone(), _local: local })
        };
        send().map_err(|error: Error| error.in_file(&url))
    }

    pub fn name(&self) -> String {
        self.url.to_string()
    }

    /// Its place among the commits. Those with the most left to send, which are the likeliest to fail, go first.
    pub fn rank(&self) -> u8 {
        match self.url.service {
            Service::Databricks => 0,
            Service::SharePoint | Service::OneDrive => 1,
            _ => 2,
        }
    }

    pub fn commit(&self) -> Result<()> {
        self.upload.commit().map_err(|error| error.in_file(&self.url))
    }
}

/// A database that is there already keeps its other tables.
fn merged(url: &Url, staged: Staged, progress: &Progress) -> Result<Staged> {
    let Some(earlier) = Remote::find(url)? else { return Ok(staged) };
    let (mut file, copy) = Staged::temporary()?;
    io::copy(&mut earlier.download(progress), &mut file)?;
    file.flush()?;
    drop(file);
    Merge::at_once(&staged, &copy.hidden)?;
    Ok(copy)
}
