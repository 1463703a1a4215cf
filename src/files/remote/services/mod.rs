//! One [`Store`] for each service, and what they share.

mod aws;
mod bearer;
mod databricks;
mod graph;
mod http;
mod s3;
mod sftp;
mod ssh;
mod web;

use std::{
    fs::File,
    io::{Read, Seek, SeekFrom},
    path::Path,
    sync::Arc,
};

use foldhash::HashSet;

use super::{Entry, Service, Store, Url, failure};
use crate::Result;

pub fn connect(url: &Url) -> Result<Arc<dyn Store>> {
    Ok(match url.service {
        Service::S3 => Arc::new(s3::Bucket::new(&url.authority)?),
        Service::Sftp => Arc::new(sftp::Server::new(&url.authority)),
        Service::SharePoint | Service::OneDrive => Arc::new(graph::Graph::new(url)?),
        Service::Databricks => Arc::new(databricks::Workspace::new()?),
        Service::Https => Arc::new(web::Web),
    })
}

/// An environment variable that is set and not blank.
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// A whole listing. `page` takes the token of a page, adds its entries, and gives the token of the next.
fn pages(mut page: impl FnMut(Option<&str>, &mut Vec<Entry>) -> Result<Option<String>>) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    let mut token = None;
    let mut seen = HashSet::default();
    while let Some(next) = page(token.as_deref(), &mut entries)?.filter(|next| !next.is_empty()) {
        if !seen.insert(next.clone()) {
            return Err(failure("the server's listing goes round in a circle"));
        }
        token = Some(next);
    }
    Ok(entries)
}

/// Up to `length` bytes from an offset of a local file.
fn part_of(local: &Path, start: u64, length: u64) -> Result<Vec<u8>> {
    let mut file = File::open(local)?;
    let mut part = Vec::new();
    file.seek(SeekFrom::Start(start))?;
    file.take(length).read_to_end(&mut part)?;
    Ok(part)
}

impl Entry {
    fn folder() -> Entry {
        Entry { is_folder: true, ..Entry::default() }
    }

    fn file(size: Option<u64>) -> Entry {
        Entry { size, ..Entry::default() }
    }

    fn named(self, name: &str) -> Entry {
        Entry { name: name.into(), ..self }
    }
}
