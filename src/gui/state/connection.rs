//! The form that builds a URL, tests it and browses it.

use super::{
    editor::Editor,
    task::{Task, Workers},
};
use crate::{
    Error, Result,
    files::remote::{Remote, Service, Url},
    step::FileEntry,
};

/// One box of the form.
pub struct Part {
    pub label: &'static str,
    pub example: &'static str,
    required: bool,
}

const fn required(label: &'static str, example: &'static str) -> Part {
    Part { label, example, required: true }
}

const fn optional(label: &'static str, example: &'static str) -> Part {
    Part { label, example, required: false }
}

const PATH: Part = optional("Path", "A folder or a file");

/// A kind of connection, as the form shows it.
pub struct Kind {
    pub service: Service,
    pub name: &'static str,
    pub parts: &'static [Part],
    pub credentials: &'static str,
}

const MICROSOFT: &str =
    "Signs in with AZURE_TENANT_ID, AZURE_CLIENT_ID and AZURE_CLIENT_SECRET, or XMLSTEP_GRAPH_TOKEN.";

pub const KINDS: [Kind; 6] = [
    Kind {
        service: Service::S3,
        name: "S3",
        parts: &[required("Bucket", "invoices"), PATH],
        credentials: "Signs in as the AWS tools do: with AWS_ACCESS_KEY_ID, a profile in ~/.aws, or a role.",
    },
    Kind {
        service: Service::Sftp,
        name: "SFTP",
        parts: &[
            required("Host", "files.example.com"),
            optional("Port", "22"),
            optional("User", "As in your SSH config"),
            optional("Path", "From the root, or ~ for your own folder"),
        ],
        credentials: "Signs in with your SSH keys, or with XMLSTEP_SFTP_PASSWORD and XMLSTEP_SFTP_HOST.",
    },
    Kind {
        service: Service::SharePoint,
        name: "SharePoint",
        parts: &[
            required("Host", "example.sharepoint.com"),
            required("Site", "Finance, or - for the root site"),
            optional("Library", "Documents"),
            PATH,
        ],
        credentials: MICROSOFT,
    },
    Kind {
        service: Service::OneDrive,
        name: "OneDrive",
        parts: &[required("User", "ann@example.com"), PATH],
        credentials: MICROSOFT,
    },
    Kind {
        service: Service::Databricks,
        name: "Databricks",
        parts: &[required("Catalog", "main"), required("Schema", "default"), required("Volume", "landing"), PATH],
        credentials: "Signs in with DATABRICKS_HOST and DATABRICKS_TOKEN, or a profile in ~/.databrickscfg.",
    },
    Kind {
        service: Service::Https,
        name: "Web",
        parts: &[required("Address", "https://example.com/feed.xml")],
        credentials: "Reads one file, and sends no credentials.",
    },
];

/// What the URL is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Aim {
    Entry,
    Output(usize),
}

pub struct Connection {
    pub aim: Aim,
    pub service: Service,
    /// One for each of its kind's parts.
    pub texts: [String; 4],
    /// The name of an output's file, which stays while its folder is chosen.
    pub file: String,
    pub task: Option<Task<Found>>,
    pub found: Option<Result<Found>>,
}

/// What is at the URL.
pub struct Found {
    pub place: Remote,
    pub children: Vec<Remote>,
}

impl Connection {
    /// A form that starts from a path if that is a URL.
    pub fn new(aim: Aim, path: &str) -> Connection {
        let (folder, file) = match aim {
            Aim::Entry => (path, ""),
            Aim::Output(_) => path.rsplit_once(['/', '\\']).unwrap_or(("", path)),
        };
        let (texts, file) = (Default::default(), file.into());
        let mut form = Connection { aim, service: Service::S3, texts, file, task: None, found: None };
        form.take(folder);
        form
    }

    pub fn kind(&self) -> &'static Kind {
        KINDS.iter().find(|kind| kind.service == self.service).expect("each service has a form")
    }

    /// Fills the boxes from a URL.
    fn take(&mut self, text: &str) {
        let Ok(url) = Url::parse(text) else { return };
        let (authority, path) = (url.authority(), url.path());
        let texts: Vec<&str> = match url.service {
            Service::S3 | Service::OneDrive => vec![authority, path],
            Service::Sftp => {
                let (user, host, port) = url.login();
                vec![host, port.unwrap_or_default(), user.unwrap_or_default(), path]
            }
            Service::SharePoint => {
                let kind =
                    ["sites/", "teams/"].iter().find(|kind| path.starts_with(*kind)).map_or(0, |kind| kind.len());
                let (site, rest) = path.split_at(path[kind..].find('/').map_or(path.len(), |end| kind + end));
                [authority, site].into_iter().chain(rest.splitn(3, '/').skip(1)).collect()
            }
            Service::Databricks => path.splitn(4, '/').collect(),
            Service::Https => vec![text],
        };
        self.service = url.service;
        self.texts = std::array::from_fn(|index| texts.get(index).copied().unwrap_or_default().into());
    }

    /// Notes that a box has changed. A whole URL that is pasted into one fills them all.
    pub fn edited(&mut self, index: usize, pasted: bool) {
        if pasted {
            let text = self.texts[index].clone();
            self.take(text.trim());
        }
        (self.task, self.found) = (None, None);
    }

    pub fn choose(&mut self, service: Service) {
        (self.service, self.texts, self.task, self.found) = (service, Default::default(), None, None);
    }

    /// The URL that the boxes make, with any key that it has, and without an output's file name.
    fn location(&self) -> Result<String> {
        let texts = self.texts.each_ref().map(|text| text.trim());
        let mut parts = self.kind().parts.iter().zip(texts);
        if let Some((part, _)) = parts.find(|(part, text)| part.required && text.is_empty()) {
            return Err(Error::new(format!("the {} is missing", part.label.to_lowercase())));
        }
        let join = |parts: &[&str]| {
            let parts = parts.iter().map(|part| part.trim_start_matches('/')).filter(|part| !part.is_empty());
            parts.collect::<Vec<_>>().join("/")
        };
        let rest = match (self.service, texts) {
            (Service::Https, [address, ..]) => address.trim_start_matches("https://").into(),
            (Service::Databricks, _) => format!("Volumes/{}", join(&texts)),
            (Service::Sftp, [host, port, user, path]) => {
                let host = if host.parse::<std::net::Ipv6Addr>().is_ok() { &format!("[{host}]") } else { host };
                let (at, colon) = (if user.is_empty() { "" } else { "@" }, if port.is_empty() { "" } else { ":" });
                join(&[&[user, at, host, colon, port].concat(), path])
            }
            _ => join(&texts),
        };
        Ok(format!("{}://{rest}", self.service.scheme()))
    }

    /// The URL for the step.
    pub fn url(&self) -> Result<String> {
        let url = match (self.aim, self.location()?, self.file.trim()) {
            (Aim::Entry, location, _) => location,
            (_, _, "") => return Err(Error::new("the file name is missing")),
            (_, folder, file) => format!("{}/{file}", folder.trim_end_matches('/')),
        };
        Url::parse(&url).map(|_| url)
    }

    /// Connects, and lists what is there.
    pub fn test(&mut self, workers: &Workers) {
        // The connection of the last listing stays open for this one.
        let (location, earlier) = (self.location(), self.found.take());
        self.task = Some(workers.start(move |_| {
            let nothing = || Error::new("connected, but there is no such file or folder").remedy("Correct the path.");
            let place = Remote::find(&Url::parse(&location?)?)?.ok_or_else(nothing)?;
            drop(earlier);
            let mut children = if place.entry.is_folder { place.children()? } else { Vec::new() };
            children.sort_by_key(|child| !child.entry.is_folder);
            Ok(Found { place, children })
        }));
    }

    /// Goes into a folder, or chooses a file.
    pub fn go_to(&mut self, url: &Url, workers: &Workers) {
        match (url.name(), self.aim) {
            ("", _) => {
                self.take(&url.to_string());
                self.test(workers);
            }
            (_, Aim::Entry) => self.take(&url.to_string()),
            (name, Aim::Output(_)) => self.file = name.into(),
        }
    }

    /// The folder above the one on show, if that can be listed.
    pub fn parent(&self) -> Option<Url> {
        let place = &self.found.as_ref()?.as_ref().ok()?.place.url;
        let parts: Vec<&str> = place.path().split('/').filter(|part| !part.is_empty()).collect();
        let fixed = match (place.service, &parts[..]) {
            (Service::Https, _) => return None,
            (Service::Databricks, _) => 3,
            (Service::SharePoint, ["sites" | "teams", ..]) => 2,
            (Service::SharePoint, _) | (Service::Sftp, ["~", ..]) => 1,
            _ => 0,
        };
        let above = parts.split_last().filter(|_| parts.len() > fixed)?.1;
        Some(place.with_path(above.iter().flat_map(|part| [part, "/"]).collect::<String>()))
    }

    pub fn update(&mut self) {
        self.found = Task::finish(&mut self.task).or(self.found.take());
    }
}

impl Editor {
    /// Puts the form's URL in the step, which is the user's word that it may be contacted.
    pub fn use_connection(&mut self, aim: Aim, url: String) {
        self.consent.give(&url);
        match aim {
            Aim::Entry => {
                let entry = std::mem::take(&mut self.new_entry);
                self.add_files([FileEntry { path: url, ..entry }]);
            }
            Aim::Output(index) => self.set_output_path(index, url),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_gives_back_the_url_that_filled_it() {
        for (url, texts) in [
            ("s3://bucket/in/a b.xml", ["bucket", "in/a b.xml", "", ""]),
            ("sftp://host", ["host", "", "", ""]),
            ("sftp://ann@[::1]:2222/~/in/", ["::1", "2222", "ann", "~/in/"]),
            ("sharepoint://host/teams/Money/Documents/in/a.xml", ["host", "teams/Money", "Documents", "in/a.xml"]),
            ("sharepoint://host/Money", ["host", "Money", "", ""]),
            ("onedrive://ann@corp.example/in", ["ann@corp.example", "in", "", ""]),
            ("databricks://Volumes/a/b/c/in/a.xml", ["a", "b", "c", "in/a.xml"]),
            ("https://host/a?key=1", ["https://host/a?key=1", "", "", ""]),
        ] {
            let form = Connection::new(Aim::Entry, url);
            assert_eq!((form.url().unwrap(), form.texts), (url.into(), texts.map(String::from)));
        }
    }
}
