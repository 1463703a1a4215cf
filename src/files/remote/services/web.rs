//! `https://`: single files, read without credentials.

use std::{path::Path, sync::Arc};

use super::http::{self, HttpRequest, Response};
use crate::{
    Error, Progress, Result,
    files::{
        has_usual_extension,
        remote::{Body, Entry, Store, Upload, Url, failure},
    },
    step::{Content, Xml},
};

pub struct Web;

fn get(url: &Url, from: u64, progress: &Progress) -> Result<Response> {
    let address = format!("{}/{}{}", url.origin(), url.path, url.query);
    HttpRequest::download(http::escape(&address), from, progress).send(None)
}

/// What a server says of a refusal is left out, since it may repeat a signed URL.
fn body(url: &Url, response: Response) -> Result<Body> {
    // Without a length or chunks, only XML's own last tag tells the end from a broken connection.
    let shows_its_end = http::header(&response, "transfer-encoding").is_some()
        || http::header(&response, "content-type").is_some_and(|kind| kind.contains("xml"))
        || has_usual_extension(url.name(), &Content::Xml(Xml::default()));
    let body = http::body(response, |status, _| http::refused(status, ""))?;
    if body.size.is_none() && !shows_its_end {
        let error = failure("the server does not say where the file ends, so a broken download could pass for whole");
        return Err(error.remedy("Download it with another program, and check it."));
    }
    Ok(body)
}

fn only_read() -> Error {
    Error::new("a web address is one file, which can only be read")
}

impl Store for Web {
    /// Asks with GET, since a URL that is signed for that refuses HEAD.
    fn find(&self, url: &Url) -> Result<Option<Entry>> {
        match get(url, 0, &Progress::default())? {
            response if matches!(http::status(&response), 404 | 410) => Ok(None),
            response => Ok(Some(Entry::file(body(url, response)?.size))),
        }
    }

    fn list(&self, _: &str) -> Result<Vec<Entry>> {
        Err(only_read())
    }

    fn read(&self, url: &Url, from: u64, progress: &Progress) -> Result<Body> {
        body(url, get(url, from, progress)?)
    }

    fn write(self: Arc<Self>, _: &str, _: &Path, _: u64) -> Result<Arc<dyn Upload>> {
        Err(only_read())
    }
}
