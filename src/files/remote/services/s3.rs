//! `s3://`: a bucket of Amazon S3, or of a service that speaks its API.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use roxmltree::{Document, Node};
use ureq::http::{self as types, Method, StatusCode, request::Parts};

use super::{
    aws::{self, Aws},
    http::{self, Account, HttpRequest, Response},
    pages, part_of,
};
use crate::{
    Error, Progress, Result,
    error::Kind,
    files::remote::{Body, Entry, Store, Upload, Url, failure, lock},
    parallel::{self, Flow},
};

/// Each part of an upload but the last must have at least 5 MiB.
const PART_SIZE: u64 = 8 << 20;
/// S3's own limit. A larger file gets larger parts.
const MAX_PARTS: u64 = 10_000;
const UPLOAD_THREADS: usize = 4;

pub struct Bucket {
    name: String,
    aws: Aws,
    region: Mutex<String>,
}

impl Account for Bucket {
    fn address(&self) -> String {
        let name = &self.name;
        let region = lock(&self.region);
        let host = format!("s3.{region}.amazonaws.com{}", if region.starts_with("cn-") { ".cn" } else { "" });
        match &self.aws.endpoint {
            Some(endpoint) => format!("{}/{name}", endpoint.trim_end_matches('/')),
            // Amazon's certificate covers no name with a dot.
            None if is_label(name) => format!("https://{name}.{host}"),
            None => format!("https://{host}/{name}"),
        }
    }

    fn sign(&self, request: &mut Parts) -> Result<()> {
        let region = lock(&self.region).clone();
        self.aws.sign(request, &region)
    }

    /// A bucket in another region says which.
    fn adapt(&self, refusal: &Response) -> bool {
        if !matches!(http::status(refusal), 301 | 307 | 400) {
            return false;
        }
        // The region becomes a part of the host's name, so it must not be able to name another host.
        let Some(region) = http::header(refusal, "x-amz-bucket-region").filter(|it| is_label(it)) else { return false };
        *lock(&self.region) = region.into();
        true
    }
}

/// Whether a name can stand between two dots of a host's name.
fn is_label(name: &str) -> bool {
    name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}

fn object(key: &str) -> String {
    format!("/{}", http::encode_path(key))
}

/// The text of the first element of this name.
fn text<'a>(parent: Node<'a, '_>, name: &str) -> Option<&'a str> {
    parent.children().find(|child| child.has_tag_name(name))?.text()
}

impl Bucket {
    pub fn new(name: &str) -> Result<Bucket> {
        let aws = Aws::load()?;
        Ok(Bucket { name: name.into(), region: Mutex::new(aws.region.clone().unwrap_or("us-east-1".into())), aws })
    }

    /// The answer to a request that must succeed.
    fn call(&self, request: HttpRequest) -> Result<types::Response<String>> {
        let response = http::exchange(&request, Some(self))?;
        if response.status().is_success() {
            Ok(response)
        } else {
            Err(self.explain(response.status(), response.body()))
        }
    }

    /// Sends bytes with their hash, so that the server refuses them if they were damaged on the way.
    fn put(&self, request: HttpRequest, bytes: &[u8]) -> Result<types::Response<String>> {
        self.call(request.header("x-amz-content-sha256", aws::sha256(bytes)).bytes(bytes))
    }

    fn explain(&self, status: StatusCode, answer: &str) -> Error {
        let answer = Document::parse(answer).ok();
        let part = |name| answer.as_ref().and_then(|answer| text(answer.root_element(), name)).unwrap_or_default();
        // Only the message of a malformed header could repeat credentials.
        let error =
            http::refused(status, if part("Code").starts_with("Auth") { part("Code") } else { part("Message") });
        match part("Code") {
            _ if status == StatusCode::FORBIDDEN && self.aws.is_anonymous() => {
                failure("no AWS credentials were found, and the bucket is not public").remedy(aws::CREDENTIALS)
            }
            "InvalidAccessKeyId" | "SignatureDoesNotMatch" | "ExpiredToken" | "InvalidToken" | "InvalidTokenId" => {
                error.of_kind(Kind::Connection).remedy(aws::CREDENTIALS)
            }
            "PermanentRedirect" | "AuthorizationHeaderMalformed" => {
                error.remedy("Set AWS_REGION to the bucket's region.")
            }
            _ => error,
        }
    }

    /// Adds one page of what starts with `prefix`, and gives the next page's token.
    fn page(&self, prefix: &str, more: &str, entries: &mut Vec<Entry>) -> Result<Option<String>> {
        let query = format!("/?list-type=2&delimiter=%2F&encoding-type=url&prefix={}{more}", http::encode(prefix));
        let response = self.call(HttpRequest::new(Method::GET, query))?;
        let page = Document::parse(response.body()).map_err(|_| http::unexpected())?;
        let page = page.root_element();
        if !page.has_tag_name("ListBucketResult") {
            return Err(http::unexpected());
        }
        let is_encoded = text(page, "EncodingType") == Some("url");
        for item in page.children() {
            let (key, entry) = match item.tag_name().name() {
                "Contents" => (text(item, "Key"), Entry::file(text(item, "Size").and_then(|size| size.parse().ok()))),
                "CommonPrefixes" => (text(item, "Prefix"), Entry::folder()),
                _ => continue,
            };
            let key = key.ok_or_else(http::unexpected)?;
            let key = if is_encoded { http::decode(&key.replace('+', " ")).into() } else { key.to_owned() };
            entries.push(entry.named(key.strip_prefix(prefix).ok_or_else(http::unexpected)?.trim_end_matches('/')));
        }
        match text(page, "IsTruncated") {
            Some("true") => Ok(Some(text(page, "NextContinuationToken").ok_or_else(http::unexpected)?.into())),
            _ => Ok(None),
        }
    }
}

impl Store for Bucket {
    fn find(&self, url: &Url) -> Result<Option<Entry>> {
        let key = &url.path;
        let mut file = None;
        let mut refusal = None;
        if !url.name().is_empty() {
            let response = HttpRequest::new(Method::HEAD, object(key)).send(Some(self))?;
            match http::status(&response) {
                200 => file = Some(Entry::file(http::length(&response))),
                404 => {}
                _ => refusal = Some(self.explain(response.status(), "")),
            }
        }
        // Some programs mark a folder with an empty object of its name.
        if file.as_ref().is_some_and(|file| file.size != Some(0)) {
            return Ok(file);
        }
        // A folder is there if some key starts with its path.
        let prefix = if url.name().is_empty() { key.clone() } else { format!("{key}/") };
        let mut entries = Vec::new();
        match self.page(&prefix, "&max-keys=1", &mut entries) {
            Ok(next) if key.is_empty() || next.is_some() || !entries.is_empty() => Ok(Some(Entry::folder())),
            Err(error) if file.is_none() => Err(error),
            _ => match refusal {
                Some(refusal) => Err(refusal),
                None => Ok(file),
            },
        }
    }

    fn list(&self, folder: &str) -> Result<Vec<Entry>> {
        let from = |token: &str| format!("&continuation-token={}", http::encode(token));
        let mut entries = pages(|token, entries| self.page(folder, &token.map(from).unwrap_or_default(), entries))?;
        // An object with the folder's own name only marks it.
        entries.retain(|entry| entry.is_folder || !entry.name.is_empty());
        Ok(entries)
    }

    fn read(&self, url: &Url, from: u64, progress: &Progress) -> Result<Body> {
        let response = HttpRequest::download(object(&url.path), from, progress).send(Some(self))?;
        http::body(response, |status, answer| self.explain(status, answer))
    }

    fn write(self: Arc<Self>, path: &str, local: &Path, size: u64) -> Result<Arc<dyn Upload>> {
        let response = self.put(HttpRequest::new(Method::POST, object(path) + "?uploads="), &[])?;
        let answer = Document::parse(response.body()).map_err(|_| http::unexpected())?;
        let id = text(answer.root_element(), "UploadId").ok_or_else(http::unexpected)?;
        let target = format!("{}?uploadId={}", object(path), http::encode(id));
        Ok(Arc::new(Multipart { bucket: self, target, local: local.into(), size, parts: Mutex::default() }))
    }
}

/// Even a small file goes in parts, since that is how S3 takes bytes without showing them.
struct Multipart {
    bucket: Arc<Bucket>,
    target: String,
    local: PathBuf,
    size: u64,
    /// The XML that names the parts sent.
    parts: Mutex<String>,
}

impl Upload for Multipart {
    fn send(&self, progress: &Progress) -> Result<()> {
        let length = PART_SIZE.max(self.size.div_ceil(MAX_PARTS));
        let send = |number: u64| -> Result<String> {
            progress.check()?;
            let request =
                HttpRequest::new(Method::PUT, format!("{}&partNumber={number}", self.target)).within(progress);
            let response = self.bucket.put(request, &part_of(&self.local, (number - 1) * length, length)?)?;
            let tag = response.headers().get("etag").and_then(|tag| tag.to_str().ok()).ok_or_else(http::unexpected)?;
            Ok(format!("<Part><PartNumber>{number}</PartNumber><ETag>{}</ETag></Part>", quick_xml::escape::escape(tag)))
        };
        let note = |part: Result<String>| {
            lock(&self.parts).push_str(&part?);
            Ok(Flow::Continue(()))
        };
        let numbers = 1..=self.size.div_ceil(length).max(1);
        parallel::in_order(&mut [(); UPLOAD_THREADS], numbers, |(), number, give| _ = give(send(number)), note)
            .map(drop)
    }

    fn commit(&self) -> Result<()> {
        let parts = format!("<CompleteMultipartUpload>{}</CompleteMultipartUpload>", lock(&self.parts));
        let request = HttpRequest::new(Method::POST, &self.target).header("content-type", "application/xml");
        let response = self.bucket.put(request, parts.as_bytes())?;
        // The status is sent before the parts are joined, so a failure too may come with 200.
        if !response.body().contains("<CompleteMultipartUploadResult") {
            return Err(self.bucket.explain(StatusCode::INTERNAL_SERVER_ERROR, response.body().trim_start()));
        }
        Ok(())
    }

    fn abort(&self) {
        _ = HttpRequest::new(Method::DELETE, &self.target).once().send(Some(&*self.bucket));
    }
}
