//! `databricks://`: Unity Catalog volumes, through the Files API 2.0.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use ureq::http::Method;

use super::{
    bearer::{Api, ClientCredentials, Login, secure_address},
    http::{self, HttpRequest},
    pages, variable,
};
use crate::{
    Error, Progress, Result,
    files::remote::{Body, Entry, Service, Store, Upload, Url, failure},
};

/// The most that one request may upload.
const MAX_UPLOAD_SIZE: u64 = 5 << 30;

const CREDENTIALS: &str = "Set DATABRICKS_HOST with DATABRICKS_TOKEN, or with DATABRICKS_CLIENT_ID and \
                           DATABRICKS_CLIENT_SECRET, or put them in a profile in ~/.databrickscfg.";

pub struct Workspace {
    api: Api,
}

impl Workspace {
    pub fn new() -> Result<Workspace> {
        // A host and its credentials come from one place, so that a profile's token never goes to another host.
        let named = variable("DATABRICKS_CONFIG_PROFILE");
        let from_profile = named.is_some() || variable("DATABRICKS_HOST").is_none();
        let profile = if from_profile { profile(named.as_deref())? } else { None };
        let setting = |key: &str| {
            let name = format!("DATABRICKS_{}", key.to_ascii_uppercase());
            let (value, problem) = match &profile {
                Some(settings) => {
                    let value = settings.iter().rfind(|(own, _)| own == key).map(|(_, value)| value.clone());
                    (value, format!("the Databricks profile has no `{key}`"))
                }
                None => (variable(&name), format!("{name} is not set")),
            };
            value.ok_or_else(|| failure(problem).remedy(CREDENTIALS))
        };
        let host = secure_address("the Databricks host", &setting("host")?)?;
        // The address of a page in the workspace will do.
        let host = host.split(['/', '?', '#']).take(3).collect::<Vec<_>>().join("/");
        let login = match (setting("token"), setting("client_id")) {
            (Err(_), Ok(id)) => {
                let url = format!("{host}/oidc/v1/token");
                let secret = setting("client_secret")?;
                Login::Application(ClientCredentials { url, id, secret, scope: "all-apis".into(), basic: true })
            }
            (token, _) => Login::Token(token?),
        };
        Ok(Workspace { api: Api::new(format!("{host}/api/2.0/fs"), login, CREDENTIALS) })
    }
}

/// The settings of a profile. Only one that was asked for by name must exist.
fn profile(name: Option<&str>) -> Result<Option<Vec<(String, String)>>> {
    let usual = || Some(std::env::home_dir()?.join(".databrickscfg"));
    let path = variable("DATABRICKS_CONFIG_FILE").map(PathBuf::from).or_else(usual);
    let bytes = path.and_then(|path| std::fs::read(path).ok()).unwrap_or_default();
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    let heading = format!("[{}]", name.unwrap_or("DEFAULT"));
    let mut lines = text.lines().map(str::trim).skip_while(|line| *line != heading);
    if lines.next().is_none() {
        return match name {
            Some(_) => Err(failure(format!("there is no Databricks profile {heading}")).remedy(CREDENTIALS)),
            None => Ok(None),
        };
    }
    let settings = lines.take_while(|line| !line.starts_with('[')).filter_map(|line| line.split_once('='));
    let settings = settings.map(|(key, value)| (key.trim().to_ascii_lowercase(), value.trim().to_owned()));
    Ok(Some(settings.filter(|(_, value)| !value.is_empty()).collect()))
}

/// `endpoint` is `files` or `directories`.
fn target(endpoint: &str, path: &str) -> String {
    format!("/{endpoint}/Volumes/{}", http::encode_path(path.trim_end_matches('/')))
}

/// How many parts of a path come after the three of `catalog/schema/volume`.
fn depth(path: &str) -> Result<usize> {
    let error = || Error::new("the URL names no volume").remedy(format!("Write it as {}.", Service::Databricks.form()));
    path.split('/').filter(|part| !part.is_empty()).count().checked_sub(3).ok_or_else(error)
}

impl Store for Workspace {
    fn find(&self, url: &Url) -> Result<Option<Entry>> {
        let mut refusal = None;
        if depth(&url.path)? > 0 && !url.path.ends_with('/') {
            let response = HttpRequest::new(Method::HEAD, target("files", &url.path)).send(Some(&self.api))?;
            match http::status(&response) {
                200 => return Ok(Some(Entry::file(http::length(&response)))),
                404 => {}
                _ => refusal = Some(self.api.explain(response.status(), "")),
            }
        }
        // Unlike HEAD, a listing says why it is refused.
        let folder = self.api.find(HttpRequest::new(Method::GET, target("directories", &url.path) + "?page_size=1"))?;
        match (folder, refusal) {
            (Some(_), _) => Ok(Some(Entry::folder())),
            (None, Some(refusal)) => Err(refusal),
            (None, None) => Ok(None),
        }
    }

    fn list(&self, folder: &str) -> Result<Vec<Entry>> {
        pages(|token, entries| {
            let query = token.map(|token| format!("?page_token={}", http::encode(token))).unwrap_or_default();
            let page = self.api.call(HttpRequest::new(Method::GET, target("directories", folder) + &query))?;
            for item in page["contents"].as_array().into_iter().flatten() {
                let entry = if item["is_directory"] == true {
                    Entry::folder()
                } else {
                    Entry::file(item["file_size"].as_u64())
                };
                entries.push(entry.named(item["name"].as_str().ok_or_else(http::unexpected)?.trim_end_matches('/')));
            }
            Ok(page["next_page_token"].as_str().map(String::from))
        })
    }

    fn read(&self, url: &Url, from: u64, progress: &Progress) -> Result<Body> {
        self.api.download(HttpRequest::download(target("files", &url.path), from, progress))
    }

    fn write(self: Arc<Self>, path: &str, local: &Path, size: u64) -> Result<Arc<dyn Upload>> {
        if size > MAX_UPLOAD_SIZE {
            let error = Error::new("Databricks takes files of at most 5 GiB");
            return Err(error.remedy("Write Parquet, which is smaller, or run the step on fewer files."));
        }
        Ok(Arc::new(PutUpload { workspace: self, path: path.into(), local: local.into() }))
    }
}

/// The API can neither rename a file nor hold one back, so the commit is the upload.
struct PutUpload {
    workspace: Arc<Workspace>,
    path: String,
    local: PathBuf,
}

impl Upload for PutUpload {
    fn send(&self, progress: &Progress) -> Result<()> {
        let folder = self.path.trim_end_matches(|c| c != '/');
        if depth(folder)? > 0 {
            self.workspace.api.call(HttpRequest::new(Method::PUT, target("directories", folder)).within(progress))?;
        }
        Ok(())
    }

    fn commit(&self) -> Result<()> {
        let request = HttpRequest::new(Method::PUT, target("files", &self.path) + "?overwrite=true");
        self.workspace.api.call(request.header("content-type", "application/octet-stream").file(&self.local)).map(drop)
    }

    fn abort(&self) {}
}
