//! The form that builds a URL, tests it and browses it.

use super::task::{Task, Workers};
use crate::{
    Error, Result,
    files::remote::{RemoteItem, Service, Url},
};

/// One box of the form.
pub struct FormBox {
    pub label: &'static str,
    pub example: &'static str,
    required: bool,
}

const fn required(label: &'static str, example: &'static str) -> FormBox {
    FormBox { label, example, required: true }
}

const fn optional(label: &'static str, example: &'static str) -> FormBox {
    FormBox { label, example, required: false }
}

const PATH: FormBox = optional("Path", "A folder or a file");

/// A kind of connection, as the form shows it.
pub struct ServiceForm {
    pub service: Service,
    pub name: &'static str,
    pub boxes: &'static [FormBox],
    pub credentials: &'static str,
}

const MICROSOFT: &str =
    "Signs in with AZURE_TENANT_ID, AZURE_CLIENT_ID and AZURE_CLIENT_SECRET, or XMLSTEP_GRAPH_TOKEN.";

pub const SERVICE_FORMS: [ServiceForm; 6] = [
    ServiceForm {
        service: Service::S3,
        name: "S3",
        boxes: &[required("Bucket", "invoices"), PATH],
        credentials: "Signs in as the AWS tools do: with AWS_ACCESS_KEY_ID, a profile in ~/.aws, or a role.",
    },
    ServiceForm {
        service: Service::Sftp,
        name: "SFTP",
        boxes: &[
            required("Host", "files.example.com"),
            optional("Port", "22"),
            optional("User", "As in your SSH config"),
            optional("Path", "From the root, or ~ for your own folder"),
        ],
        credentials: "Signs in with your SSH keys, or with XMLSTEP_SFTP_PASSWORD and XMLSTEP_SFTP_HOST.",
    },
    ServiceForm {
        service: Service::SharePoint,
        name: "SharePoint",
        boxes: &[
            required("Host", "example.sharepoint.com"),
            required("Site", "Finance, or - for the root site"),
            optional("Library", "Documents"),
            PATH,
        ],
        credentials: MICROSOFT,
    },
    ServiceForm {
        service: Service::OneDrive,
        name: "OneDrive",
        boxes: &[required("User", "ann@example.com"), PATH],
        credentials: MICROSOFT,
    },
    ServiceForm {
        service: Service::Databricks,
        name: "Databricks",
        boxes: &[required("Catalog", "main"), required("Schema", "default"), required("Volume", "landing"), PATH],
        credentials: "Signs in with DATABRICKS_HOST and DATABRICKS_TOKEN, or a profile in ~/.databrickscfg.",
    },
    ServiceForm {
        service: Service::Https,
        name: "Web",
        boxes: &[required("Address", "https://example.com/feed.xml")],
        credentials: "Reads one file, and sends no credentials.",
    },
];

/// What the URL is for.
#[derive(Clone, Copy, PartialEq)]
pub enum UrlUse {
    Entry,
    Output(usize),
}

pub struct Connection {
    pub url_use: UrlUse,
    pub service: Service,
    /// One for each of the service's boxes.
    pub texts: [String; 4],
    /// The name of an output's file, which stays while its folder is chosen.
    pub file: String,
    pub task: Option<Task<RemoteListing>>,
    pub found: Option<Result<RemoteListing>>,
}

/// What is at the URL.
pub struct RemoteListing {
    pub place: RemoteItem,
    pub children: Vec<RemoteItem>,
}

impl Connection {
    /// A form that starts from a path if that is a URL.
    pub fn new(url_use: UrlUse, path: &str) -> Connection {
        let (folder, file) = match url_use {
            UrlUse::Entry => (path, ""),
            UrlUse::Output(_) => path.rsplit_once(['/', '\\']).unwrap_or(("", path)),
        };
        let mut form = Connection {
            url_use,
            service: Service::S3,
            texts: Default::default(),
            file: file.into(),
            task: None,
            found: None,
        };
        form.fill_from(folder);
        form
    }

    pub fn service_form(&self) -> &'static ServiceForm {
        SERVICE_FORMS.iter().find(|form| form.service == self.service).expect("each service has a form")
    }

    /// Fills the boxes from a URL.
    fn fill_from(&mut self, text: &str) {
        let Ok(url) = Url::parse(text) else { return };
        let authority = url.authority();
        let path = url.path();
        let texts: Vec<&str> = match url.service {
            Service::S3 | Service::OneDrive => vec![authority, path],
            Service::Sftp => {
                let (user, host, port) = url.login();
                vec![host, port.unwrap_or_default(), user.unwrap_or_default(), path]
            }
            Service::SharePoint => {
                // In `teams/Money/Documents/in` the site is `teams/Money`, and in `Money/Documents/in` it is `Money`.
                let prefix = ["sites/", "teams/"].into_iter().find(|prefix| path.starts_with(prefix)).unwrap_or("");
                let site_end = path[prefix.len()..].find('/').map_or(path.len(), |end| prefix.len() + end);
                let (site, rest) = path.split_at(site_end);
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
            self.fill_from(text.trim());
        }
        self.forget_listing();
    }

    pub fn choose(&mut self, service: Service) {
        self.service = service;
        self.texts = Default::default();
        self.forget_listing();
    }

    fn forget_listing(&mut self) {
        self.task = None;
        self.found = None;
    }

    /// The URL that the boxes make, with any key that it has, and without an output's file name.
    fn location(&self) -> Result<String> {
        let texts = self.texts.each_ref().map(|text| text.trim());
        for (form_box, text) in self.service_form().boxes.iter().zip(texts) {
            if form_box.required && text.is_empty() {
                return Err(Error::new(format!("the {} is missing", form_box.label.to_lowercase())));
            }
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
                let at = if user.is_empty() { "" } else { "@" };
                let colon = if port.is_empty() { "" } else { ":" };
                join(&[&[user, at, host, colon, port].concat(), path])
            }
            _ => join(&texts),
        };
        Ok(format!("{}://{rest}", self.service.scheme()))
    }

    /// The URL for the step.
    pub fn url(&self) -> Result<String> {
        let url = match (self.url_use, self.location()?, self.file.trim()) {
            (UrlUse::Entry, location, _) => location,
            (_, _, "") => return Err(Error::new("the file name is missing")),
            (_, folder, file) => format!("{}/{file}", folder.trim_end_matches('/')),
        };
        Url::parse(&url).map(|_| url)
    }

    /// Connects, and lists what is there.
    pub fn test(&mut self, workers: &Workers) {
        let location = self.location();
        // The connection of the last listing stays open for this one.
        let earlier = self.found.take();
        self.task = Some(workers.start(move |_| {
            let nothing = || Error::new("connected, but there is no such file or folder").remedy("Correct the path.");
            let place = RemoteItem::find(&Url::parse(&location?)?)?.ok_or_else(nothing)?;
            drop(earlier);
            let mut children = if place.entry.is_folder { place.children()? } else { Vec::new() };
            children.sort_by_key(|child| !child.entry.is_folder);
            Ok(RemoteListing { place, children })
        }));
    }

    /// Goes into a folder, or chooses a file.
    pub fn go_to(&mut self, url: &Url, workers: &Workers) {
        match (url.name(), self.url_use) {
            ("", _) => {
                self.fill_from(&url.to_string());
                self.test(workers);
            }
            (_, UrlUse::Entry) => self.fill_from(&url.to_string()),
            (name, UrlUse::Output(_)) => self.file = name.into(),
        }
    }

    /// The folder above the one on show, if that can be listed.
    pub fn parent(&self) -> Option<Url> {
        let place = &self.found.as_ref()?.as_ref().ok()?.place.url;
        let parts: Vec<&str> = place.path().split('/').filter(|part| !part.is_empty()).collect();
        // These first parts name the volume, the site or the home folder, above which nothing can be listed.
        let fixed = match (place.service, &parts[..]) {
            (Service::Https, _) => return None,
            (Service::Databricks, _) => 3,
            (Service::SharePoint, ["sites" | "teams", ..]) => 2,
            (Service::SharePoint, _) | (Service::Sftp, ["~", ..]) => 1,
            _ => 0,
        };
        if parts.len() <= fixed {
            return None;
        }
        let above = &parts[..parts.len() - 1];
        Some(place.with_path(above.iter().flat_map(|part| [part, "/"]).collect::<String>()))
    }

    pub fn update(&mut self) {
        if let Some(found) = Task::finish(&mut self.task) {
            self.found = Some(found);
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
            let form = Connection::new(UrlUse::Entry, url);
            assert_eq!((form.url().unwrap(), form.texts), (url.into(), texts.map(String::from)));
        }
    }
}
