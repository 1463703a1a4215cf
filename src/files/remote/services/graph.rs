//! `sharepoint://` and `onedrive://`: drives, through Microsoft Graph v1.0.
//!
//! The host in a SharePoint URL is only a name that Graph is asked about. It is never contacted.

use std::{
    path::{Path, PathBuf},
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use foldhash::HashMap;
use serde_json::Value;
use ureq::http::Method;

use super::{
    bearer::{Api, ClientCredentials, Login, secure_address},
    http::{self, Account, HttpRequest},
    pages, part_of, variable,
};
use crate::{
    Error, Progress, Result,
    error::quote,
    files::remote::{Body, Entry, Service, Store, Upload, Url, failure, lock},
};

/// Fragments but the last must be multiples of this, and 10 MiB is advised.
const FRAGMENT_UNIT: u64 = 320 << 10;
const FRAGMENT_SIZE: u64 = 32 * FRAGMENT_UNIT;

const CREDENTIALS: &str = "Set AZURE_TENANT_ID, AZURE_CLIENT_ID and AZURE_CLIENT_SECRET to those of an app \
                           registration, or XMLSTEP_GRAPH_TOKEN to an access token.";

pub struct Graph {
    api: Api,
    root: Url,
    /// The document libraries of the sites met so far, by the site's path.
    sites: Mutex<HashMap<String, Vec<Library>>>,
    /// The items that the shortcuts met so far lead to, by their paths. Graph follows none by itself.
    shortcuts: Mutex<HashMap<String, String>>,
}

#[derive(Clone)]
struct Library {
    name: String,
    /// As in its web address: `Shared Documents` for `Documents`.
    alias: String,
    id: String,
}

/// What a path leads to.
enum GraphTarget {
    Site(Vec<Library>),
    /// The address of a file or folder, to which `/children` or `/content` can be added.
    Item(String),
}

impl Graph {
    pub fn new(url: &Url) -> Result<Graph> {
        let address = |name, usual: &str| secure_address(name, variable(name).as_deref().unwrap_or(usual));
        let graph = address("XMLSTEP_GRAPH_HOST", "graph.microsoft.com")?;
        let needed = |name| variable(name).ok_or_else(|| failure(format!("{name} is not set")).remedy(CREDENTIALS));
        let login = match variable("XMLSTEP_GRAPH_TOKEN") {
            Some(token) => Login::Token(token),
            None => {
                let authority = address("AZURE_AUTHORITY_HOST", "login.microsoftonline.com")?;
                let url = format!("{authority}/{}/oauth2/v2.0/token", http::encode(&needed("AZURE_TENANT_ID")?));
                let id = needed("AZURE_CLIENT_ID")?;
                let secret = needed("AZURE_CLIENT_SECRET")?;
                Login::Application(ClientCredentials {
                    url,
                    id,
                    secret,
                    scope: format!("{graph}/.default"),
                    basic: false,
                })
            }
        };
        let api = Api::new(format!("{graph}/v1.0"), login, CREDENTIALS);
        Ok(Graph { api, root: url.with_path(""), sites: Mutex::default(), shortcuts: Mutex::default() })
    }

    /// `site/Documents/in/a.xml` leads to the item `/drives/ID/root:/in/a.xml:`.
    fn locate(&self, path: &str) -> Result<GraphTarget> {
        let parts = parts(path);
        let at = |item: &str, inside: &[&str]| match inside {
            [] => GraphTarget::Item(item.into()),
            _ => GraphTarget::Item(format!("{item}:/{}:", http::encode_path(&inside.join("/")))),
        };
        for length in (1..=parts.len()).rev() {
            if let Some(item) = lock(&self.shortcuts).get(&parts[..length].join("/")) {
                return Ok(at(item, &parts[length..]));
            }
        }
        let (drive, inside) = match (self.root.service, self.root.authority.as_str()) {
            (Service::OneDrive, "me") => ("/me/drive".into(), &parts[..]),
            (Service::OneDrive, user) => (format!("/users/{}/drive", http::encode(user)), &parts[..]),
            _ => {
                let (site, rest) = match &parts[..] {
                    [] => {
                        let remedy = format!("Write it as {}.", Service::SharePoint.form());
                        return Err(Error::new("the URL names no site").remedy(remedy));
                    }
                    ["-", rest @ ..] => (String::new(), rest),
                    [kind @ ("sites" | "teams"), site, rest @ ..] => (format!("/{kind}/{site}"), rest),
                    [site, rest @ ..] => (format!("/sites/{site}"), rest),
                };
                let libraries = self.libraries(&site)?;
                let [library, inside @ ..] = rest else { return Ok(GraphTarget::Site(libraries)) };
                (format!("/drives/{}", http::encode(&find_library(&libraries, library)?.id)), inside)
            }
        };
        Ok(at(&format!("{drive}/root"), inside))
    }

    /// What is at a path, if the shortcuts on its way are known.
    fn look_up(&self, path: &str) -> Result<Option<Entry>> {
        match self.locate(path)? {
            GraphTarget::Site(_) => Ok(Some(Entry::folder())),
            GraphTarget::Item(item) => {
                self.api.find(get(item.trim_end_matches(':')))?.map(|it| self.entry(path, &it)).transpose()
            }
        }
    }

    /// A notebook counts as the folder that it is, and a shortcut as what it leads to.
    fn entry(&self, path: &str, item: &Value) -> Result<Entry> {
        let mut item = item;
        let mut real = None;
        if item["remoteItem"].is_object() {
            item = &item["remoteItem"];
            let drive = text(&item["parentReference"], "driveId")?;
            let id = text(item, "id")?;
            let address = real.insert(format!("/drives/{}/items/{}", http::encode(drive), http::encode(id)));
            lock(&self.shortcuts).insert(parts(path).join("/"), address.clone());
        }
        let is_folder = item["folder"].is_object() || item["package"].is_object();
        Ok(Entry { real, ..if is_folder { Entry::folder() } else { Entry::file(item["size"].as_u64()) } })
    }

    fn item(&self, path: &str) -> Result<String> {
        match self.locate(path)? {
            GraphTarget::Item(item) => Ok(item),
            GraphTarget::Site(_) => Err(Error::new("the URL names no document library")),
        }
    }

    fn libraries(&self, site: &str) -> Result<Vec<Library>> {
        if let Some(known) = lock(&self.sites).get(site) {
            return Ok(known.clone());
        }
        let path = if site.is_empty() { String::new() } else { format!(":{}", http::encode_path(site)) };
        let found = self.api.find(HttpRequest::new(Method::GET, format!("/sites/{}{path}", self.root.authority)))?;
        let missing = || failure(format!("there is no site {}{site}", self.root.authority));
        let found = found.ok_or_else(|| missing().remedy("Write its name as in its web address."))?;
        let id = text(&found, "id")?.split(',').map(http::encode).collect::<Vec<_>>().join(",");
        let mut libraries = Vec::new();
        self.each(format!("/sites/{id}/drives"), |drive, _| {
            let alias = http::decode(drive["webUrl"].as_str().and_then(|it| it.rsplit('/').next()).unwrap_or_default());
            libraries.push(Library {
                name: text(drive, "name")?.into(),
                alias: alias.into(),
                id: text(drive, "id")?.into(),
            });
            Ok(())
        })?;
        lock(&self.sites).insert(site.into(), libraries.clone());
        Ok(libraries)
    }

    /// Visits the items on every page of a collection.
    fn each(&self, first: String, mut visit: impl FnMut(&Value, &mut Vec<Entry>) -> Result<()>) -> Result<Vec<Entry>> {
        pages(|next, entries| {
            let page = self.api.call(get(next.unwrap_or(&first)))?;
            for item in page["value"].as_array().ok_or_else(http::unexpected)? {
                visit(item, entries)?;
            }
            let Some(link) = page["@odata.nextLink"].as_str() else { return Ok(None) };
            // The token must go to no other address, whatever an answer says.
            match link.strip_prefix(&self.api.address()) {
                Some(target) if target.starts_with('/') => Ok(Some(http::escape(target).into())),
                _ => Err(failure("the listing goes on at another address than Microsoft Graph's")),
            }
        })
    }
}

fn find_library<'a>(libraries: &'a [Library], wanted: &str) -> Result<&'a Library> {
    let is_wanted = |name: &str| name.to_lowercase() == wanted.to_lowercase();
    let found = libraries.iter().find(|it| is_wanted(&it.name)).or(libraries.iter().find(|it| is_wanted(&it.alias)));
    found.ok_or_else(|| {
        let names: Vec<_> = libraries.iter().map(|library| quote(&library.name)).collect();
        failure(format!("the site has no library {}", quote(wanted))).remedy(format!("It has {}.", names.join(", ")))
    })
}

fn text<'a>(value: &'a Value, key: &str) -> Result<&'a str> {
    value[key].as_str().ok_or_else(http::unexpected)
}

fn parts(path: &str) -> Vec<&str> {
    path.split('/').filter(|part| !part.is_empty()).collect()
}

/// Without this header, OneDrive for Business leaves shortcuts out.
fn get(target: &str) -> HttpRequest<'static> {
    HttpRequest::new(Method::GET, target).header("prefer", "Include-Feature=AddToOneDrive")
}

impl Store for Graph {
    fn find(&self, url: &Url) -> Result<Option<Entry>> {
        let mut found = self.look_up(&url.path)?;
        // The way may lead through a shortcut that has not been met. Only OneDrive has those.
        for (end, _) in url.path.match_indices('/') {
            if found.is_some() || self.root.service != Service::OneDrive {
                break;
            }
            let Some(above) = self.look_up(&url.path[..end])? else { break };
            if above.real.is_some() {
                found = self.look_up(&url.path)?;
            }
        }
        Ok(found)
    }

    fn list(&self, folder: &str) -> Result<Vec<Entry>> {
        match self.locate(folder)? {
            GraphTarget::Site(libraries) => {
                Ok(libraries.iter().map(|library| Entry::folder().named(&library.name)).collect())
            }
            GraphTarget::Item(item) => {
                self.each(item + "/children?$select=name,size,file,folder,package,remoteItem", |child, entries| {
                    let name = text(child, "name")?;
                    entries.push(self.entry(&format!("{folder}{name}"), child)?.named(name));
                    Ok(())
                })
            }
        }
    }

    fn read(&self, url: &Url, from: u64, progress: &Progress) -> Result<Body> {
        self.api.download(HttpRequest::download(self.item(&url.path)? + "/content", from, progress).deferring_range())
    }

    fn write(self: Arc<Self>, path: &str, local: &Path, size: u64) -> Result<Arc<dyn Upload>> {
        let item = self.item(path)?;
        if size == 0 {
            return Ok(Arc::new(EmptyUpload { graph: self, item }));
        }
        let request =
            HttpRequest::new(Method::POST, item + "/createUploadSession").header("content-type", "application/json");
        let session = self.api.call(request.bytes(br#"{"item":{"@microsoft.graph.conflictBehavior":"replace"}}"#))?;
        let url = text(&session, "uploadUrl")?.into();
        Ok(Arc::new(UploadSession { graph: self, url, local: local.into(), size, sent: AtomicU64::new(0) }))
    }
}

/// An upload session. The file shows with its last fragment, so a short one is kept for the commit.
struct UploadSession {
    graph: Arc<Graph>,
    /// It is signed, and gets no token.
    url: String,
    local: PathBuf,
    size: u64,
    sent: AtomicU64,
}

impl UploadSession {
    /// Sends the bytes before this offset.
    fn send_to(&self, limit: u64, progress: &Progress) -> Result<()> {
        while let start = self.sent.load(Relaxed)
            && start < limit
        {
            progress.check()?;
            let fragment = part_of(&self.local, start, FRAGMENT_SIZE.min(limit - start))?;
            let end = start + fragment.len() as u64;
            let range = format!("bytes {start}-{}/{}", end - 1, self.size);
            let request = HttpRequest::new(Method::PUT, &self.url).header("content-range", range).within(progress);
            let response = http::exchange(&request.bytes(&fragment), None)?;
            let next = match response.status().as_u16() {
                200 | 201 if end == self.size => end,
                202 if end < self.size => end,
                // The fragment had arrived before, and only the answer was lost.
                416 => self
                    .expected(progress)?
                    .filter(|&next| start < next && next < self.size)
                    .ok_or_else(http::unexpected)?,
                _ => return Err(self.graph.api.explain(response.status(), response.body())),
            };
            self.sent.store(next, Relaxed);
        }
        Ok(())
    }

    /// The offset at which the server wants the upload to go on.
    fn expected(&self, progress: &Progress) -> Result<Option<u64>> {
        let state =
            http::json(http::exchange(&HttpRequest::new(Method::GET, &self.url).within(progress), None)?.body())?;
        Ok(state["nextExpectedRanges"][0].as_str().and_then(|range| range.split('-').next()?.parse().ok()))
    }
}

impl Upload for UploadSession {
    fn send(&self, progress: &Progress) -> Result<()> {
        self.send_to((self.size - 1) / FRAGMENT_UNIT * FRAGMENT_UNIT, progress)
    }

    fn commit(&self) -> Result<()> {
        self.send_to(self.size, &Progress::default())
    }

    fn abort(&self) {
        _ = HttpRequest::new(Method::DELETE, &self.url).once().send(None);
    }
}

/// A session cannot take a file of no bytes.
struct EmptyUpload {
    graph: Arc<Graph>,
    item: String,
}

impl Upload for EmptyUpload {
    fn send(&self, _: &Progress) -> Result<()> {
        Ok(())
    }

    fn commit(&self) -> Result<()> {
        let request = HttpRequest::new(Method::PUT, format!("{}/content", self.item));
        self.graph.api.call(request.header("content-type", "application/octet-stream")).map(drop)
    }

    fn abort(&self) {}
}
