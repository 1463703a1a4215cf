//! How a step names a file on another machine.

use std::fmt;

use crate::{
    Error, Result,
    step::{
        secrets::replace_keys,
        url::{is_url, split_query},
    },
};

/// A kind of connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Service {
    S3,
    Sftp,
    SharePoint,
    OneDrive,
    Databricks,
    Https,
}

impl Service {
    pub const ALL: [Service; 6] =
        [Service::S3, Service::Sftp, Service::SharePoint, Service::OneDrive, Service::Databricks, Service::Https];

    /// How its URLs are written.
    pub fn form(self) -> &'static str {
        match self {
            Service::S3 => "s3://bucket/key",
            Service::Sftp => "sftp://user@host:port/path",
            Service::SharePoint => "sharepoint://host/site/library/path",
            Service::OneDrive => "onedrive://user/path",
            Service::Databricks => "databricks://Volumes/catalog/schema/volume/path",
            Service::Https => "https://host/path",
        }
    }

    pub fn scheme(self) -> &'static str {
        self.form().split(':').next().unwrap_or_default()
    }

    /// Whether this may stand between `://` and the path. Nothing passes that `ssh` could take for an option.
    fn accepts_authority(self, authority: &str) -> bool {
        let is_name = |name: &str, more_characters: &str| {
            name.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
                && name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c) || more_characters.contains(c))
        };
        let Authority { user, host, port } = Authority::parse(authority);
        let is_host = (is_name(host, "") || host.parse::<std::net::Ipv6Addr>().is_ok())
            && port.is_none_or(|port| port.parse::<u16>().is_ok());
        match self {
            Service::S3 | Service::SharePoint => is_name(authority, ""),
            Service::Sftp => is_host && user.is_none_or(|user| is_name(user, "@+")),
            Service::OneDrive => is_name(authority, "@+'"),
            Service::Databricks => authority.eq_ignore_ascii_case("Volumes"),
            Service::Https => is_host && user.is_none(),
        }
    }
}

/// A checked URL. It is always shown without its secrets.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Url {
    pub service: Service,
    /// The bucket, host or user.
    pub(super) authority: String,
    /// Without the first `/`. Only that of `https` is percent-encoded: the others spell names as they are.
    pub(super) path: String,
    /// Only `https` has one. It starts with `?`.
    pub(super) query: String,
}

impl Url {
    /// An error never repeats the text, which may hold a password.
    pub fn parse(text: &str) -> Result<Url> {
        let (scheme, rest) = text.split_once("://").filter(|_| is_url(text)).unwrap_or_default();
        let Some(service) = Service::ALL.into_iter().find(|it| it.scheme().eq_ignore_ascii_case(scheme)) else {
            let known = Service::ALL.map(|service| format!("{}://", service.scheme())).join(", ");
            let error = Error::new(format!("a URL that starts with {scheme}:// cannot be used"));
            return Err(error.remedy(format!("Write a path on this machine, or use one of {known}.")));
        };
        let (rest, query) = match service {
            Service::Https => split_query(rest.split('#').next().unwrap_or_default()),
            _ => (rest, ""),
        };
        let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
        let is_valid = service.accepts_authority(authority);
        let refusal = |problem: &str| Error::new(format!("the {}:// URL {problem}", service.scheme()));
        if !is_valid && rest.rsplit_once('@').is_some_and(|(login, _)| login.contains(':')) {
            return Err(refusal("holds a password, which a step must not")
                .remedy("Take it out: credentials come from the environment (see docs/connections.md)."));
        } else if !is_valid {
            return Err(refusal("does not start as it should").remedy(format!("Write it as {}.", service.form())));
        }
        // A web service would resolve these, which would lead a signed request to another part of its API.
        if !matches!(service, Service::Sftp | Service::Https) && path.split('/').any(|it| it == "." || it == "..") {
            return Err(refusal("has `.` or `..` in its path").remedy("Write the whole path."));
        }
        Ok(Url { service, authority: authority.into(), path: path.into(), query: query.into() })
    }

    /// The URL up to its path, such as `s3://bucket`.
    pub fn origin(&self) -> String {
        format!("{}://{}", self.service.scheme(), self.authority)
    }

    pub fn authority(&self) -> &str {
        &self.authority
    }

    /// The user, the host and the port.
    pub fn login(&self) -> (Option<&str>, &str, Option<&str>) {
        let Authority { user, host, port } = Authority::parse(&self.authority);
        (user, host, port)
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    /// Another path on the same connection. The query stays behind, as it may be one file's key.
    pub fn with_path(&self, path: impl Into<String>) -> Url {
        Url { service: self.service, authority: self.authority.clone(), path: path.into(), query: String::new() }
    }

    /// The last part of the path.
    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    /// The path up to and with its last `/`.
    pub fn folder(&self) -> &str {
        &self.path[..self.path.len() - self.name().len()]
    }
}

impl fmt::Display for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}{}", self.origin(), self.path, replace_keys(&self.query, |_, _| "***".into()))
    }
}

impl fmt::Debug for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// The parts of `ann@host:22`.
pub(super) struct Authority<'a> {
    pub user: Option<&'a str>,
    /// Without the brackets of an IPv6 address.
    pub host: &'a str,
    pub port: Option<&'a str>,
}

impl Authority<'_> {
    pub fn parse(text: &str) -> Authority<'_> {
        let (user, rest) = match text.rsplit_once('@') {
            Some((user, rest)) => (Some(user), rest),
            None => (None, text),
        };
        let (host, port) = match rest.rsplit_once(':') {
            // The colons of `[::1]` start no port.
            Some((host, port)) if !rest.ends_with(']') => (host, Some(port)),
            _ => (rest, None),
        };
        let host = host.strip_prefix('[').and_then(|host| host.strip_suffix(']')).unwrap_or(host);
        Authority { user, host, port }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::step::secrets::without_secrets;

    #[test]
    fn names_are_taken_as_they_are() {
        for url in [
            "s3://bucket/a b/100%?#.xml",
            "sftp://ann@corp.example@[::1]:2222/~/../a@b:c.xml",
            "onedrive://ann@corp.example/a.xml",
            "https://host:8443/feed?page=2&since=2026-01-31T00%3A00%3A00Z",
            "https://host:8443/?at=10:30&for=ann@corp.example",
        ] {
            assert_eq!(Url::parse(url).unwrap().to_string(), url);
            assert_eq!(without_secrets(url), url);
        }
        assert_eq!(without_secrets("sftp://${USER}@host:${PORT}/a@b"), "sftp://${USER}@host:${PORT}/a@b");
        for url in ["https://host:8443?for=ann@corp.example", "https://host?at=10:30&for=ann@corp.example"] {
            assert_eq!(without_secrets(url), url);
        }
        assert!(!is_url("C://data") && !is_url("in/a://b"));
    }

    #[test]
    fn passwords_are_refused_and_never_repeated() {
        for (url, clean) in [
            ("sftp://ann:hunter2@host/a", "sftp://ann@host/a"),
            ("sftp://ann:hunter2/@x@host/a", "sftp://ann@host/a"),
            ("sftp://ann:$hunter2@host/a", "sftp://ann@host/a"),
            ("sftp://ann:1$hunter2@host/a", "sftp://ann@host/a"),
            ("s3://ID:hunter2/x@bucket/a", "s3://bucket/a"),
            ("https://ann:hunter2@host/a", "https://ann@host/a"),
        ] {
            let message = Url::parse(url).unwrap_err().to_string();
            assert!(message.contains("holds a password") && !message.contains("hunter2"), "{message}");
            assert_eq!(without_secrets(url), clean);
        }
        assert_eq!(without_secrets("https://ann:hunter?2@host/a"), "https://ann@host/a");
    }

    #[test]
    fn keys_in_a_query_are_hidden() {
        let url = "https://host/a.xml?page=2&X-Amz-Signature=s&id=0123456789abcdef0&token=${MINE}";
        assert_eq!(
            without_secrets(url),
            "https://host/a.xml?page=2&X-Amz-Signature=${X_AMZ_SIGNATURE}&id=${ID}&token=${MINE}"
        );
        assert!(Url::parse(url).unwrap().to_string().contains("?page=2&X-Amz-Signature=***&id=***&"));
    }

    #[test]
    fn nothing_else_passes_for_a_host_or_leaves_the_volumes() {
        for url in [
            "sftp://-oProxyCommand=x/a",
            "sftp://a`b`@host/a",
            "sftp:///a",
            "s3://other.example#/a",
            "sharepoint://host:443/a",
            "databricks://other.example/a",
            "databricks://Volumes/../../a",
            "http://host/a",
        ] {
            assert!(Url::parse(url).is_err(), "{url}");
        }
    }
}
