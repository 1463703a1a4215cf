//! Requests that are repeated until the server answers, within limits.
//!
//! A request of an [`Account`] names only a path, so its credentials can go nowhere but to the
//! account's own address. A redirect is followed for a download alone, and without them.

use std::{
    borrow::Cow,
    fs::File,
    io,
    path::Path,
    sync::{Arc, LazyLock},
    time::Duration,
};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use ureq::{
    Agent,
    http::{self, HeaderValue, Method, Uri, request::Parts},
    tls::{PemItem, RootCerts, TlsConfig},
};

use super::variable;
use crate::{
    Error, Progress, Result,
    error::Kind,
    files::remote::{Body, MAX_FAILURES, backoff, failure, pause},
};

pub type Response = http::Response<ureq::Body>;

/// How long a server may be silent.
pub const MAX_SILENCE: Duration = Duration::from_secs(60);

/// How long one request waits in all for a server that is throttling it.
const MAX_THROTTLED_TIME: Duration = Duration::from_secs(600);

const MAX_REDIRECTS: usize = 10;

/// The longest answer that is read as a text, such as a page of a listing.
const MAX_TEXT_SIZE: u64 = 64 << 20;

/// Credentials, and the one place that they are for.
pub trait Account {
    /// What each path is appended to.
    fn address(&self) -> String;

    fn sign(&self, request: &mut Parts) -> Result<()>;

    /// Learns from a refusal, and says whether the request is worth sending once more.
    fn adapt(&self, refusal: &Response) -> bool;
}

pub struct HttpRequest<'a> {
    method: Method,
    /// A path with its query for an account, and otherwise a whole URL.
    target: String,
    headers: Vec<(&'static str, String)>,
    payload: Payload<'a>,
    is_download: bool,
    /// Whether the account's own address is asked for the whole file.
    defers_range: bool,
    progress: Progress,
}

/// What came of sending a request once.
enum Attempt {
    Answered(Response),
    /// The connection failed, which trying again may mend.
    Failed(ureq::Error),
}

enum Payload<'a> {
    None,
    Bytes(&'a [u8]),
    File(&'a Path),
}

impl<'a> HttpRequest<'a> {
    pub fn new(method: Method, target: impl Into<String>) -> HttpRequest<'a> {
        let payload = if [Method::POST, Method::PUT].contains(&method) { Payload::Bytes(&[]) } else { Payload::None };
        HttpRequest {
            method,
            target: target.into(),
            headers: Vec::new(),
            payload,
            is_download: false,
            defers_range: false,
            progress: Progress::default(),
        }
    }

    /// Asks for a file from an offset.
    pub fn download(target: impl Into<String>, from: u64, progress: &Progress) -> HttpRequest<'a> {
        let request = HttpRequest { is_download: true, ..HttpRequest::new(Method::GET, target) };
        let request = request.header("accept-encoding", "identity").within(progress);
        if from == 0 { request } else { request.header("range", format!("bytes={from}-")) }
    }

    /// Keeps the range for the address that the account redirects to.
    pub fn deferring_range(self) -> HttpRequest<'a> {
        HttpRequest { defers_range: true, ..self }
    }

    pub fn header(mut self, name: &'static str, value: impl Into<String>) -> HttpRequest<'a> {
        self.headers.push((name, value.into()));
        self
    }

    pub fn bytes(self, bytes: &'a [u8]) -> HttpRequest<'a> {
        HttpRequest { payload: Payload::Bytes(bytes), ..self }
    }

    pub fn file(self, local: &'a Path) -> HttpRequest<'a> {
        HttpRequest { payload: Payload::File(local), ..self }
    }

    /// Makes its waits end when the job is cancelled.
    pub fn within(self, progress: &Progress) -> HttpRequest<'a> {
        HttpRequest { progress: progress.clone(), ..self }
    }

    /// Makes it fail where it would wait.
    pub fn once(self) -> HttpRequest<'a> {
        self.progress.cancel();
        self
    }

    /// Gives the first answer that is not a transient failure, whatever its status.
    pub fn send(&self, account: Option<&dyn Account>) -> Result<Response> {
        let mut failures = 0;
        let mut times_throttled = 0;
        let mut throttled_for = Duration::ZERO;
        let mut has_adapted = false;
        loop {
            let may_retry = failures + 1 < MAX_FAILURES;
            match self.attempt(account, &mut has_adapted)? {
                // A busy server is waited for by time, and does not count as failing.
                Attempt::Answered(response) if matches!(status(&response), 429 | 503) => {
                    times_throttled += 1;
                    let wait = retry_after(&response).unwrap_or_default().max(backoff(times_throttled));
                    throttled_for = throttled_for.saturating_add(wait);
                    if throttled_for > MAX_THROTTLED_TIME {
                        let problem = format!("the server is busy ({}) for more than 10 minutes", response.status());
                        return Err(failure(problem).remedy("Run the step again later."));
                    }
                    drop(response);
                    pause(wait, &self.progress)?;
                    continue;
                }
                Attempt::Answered(response) if may_retry && matches!(status(&response), 408 | 500 | 502 | 504) => {}
                Attempt::Answered(response) => return Ok(response),
                Attempt::Failed(error) if may_retry && is_transient(&error) => {}
                Attempt::Failed(error) => return Err(connection_error(error)),
            }
            failures += 1;
            pause(backoff(failures), &self.progress)?;
        }
    }

    /// Sends it once, following a download's redirects. An error is one that trying again cannot mend.
    fn attempt(&self, mut account: Option<&dyn Account>, has_adapted: &mut bool) -> Result<Attempt> {
        let address = |account: Option<&dyn Account>| account.map(Account::address).unwrap_or_default() + &self.target;
        let mut url = address(account);
        for _ in 0..=MAX_REDIRECTS {
            let head = self.head(&url, account)?;
            let uri = head.uri.clone();
            let agent = agent()?;
            let sent = match self.payload {
                Payload::None => agent.run(http::Request::from_parts(head, ())),
                Payload::Bytes(bytes) => agent.run(http::Request::from_parts(head, bytes)),
                Payload::File(local) => agent.run(http::Request::from_parts(head, File::open(local)?)),
            };
            let response = match sent {
                Ok(response) => response,
                Err(error) => return Ok(Attempt::Failed(error)),
            };
            if response.status().is_success() {
                return Ok(Attempt::Answered(response));
            }
            if !*has_adapted && let Some(own) = account {
                *has_adapted = own.adapt(&response);
                if *has_adapted {
                    url = address(account);
                    continue;
                }
            }
            let is_followed = self.is_download && response.status().is_redirection();
            match header(&response, "location") {
                Some(location) if is_followed => {
                    // The credentials stay behind.
                    account = None;
                    url = resolve(&uri, location);
                }
                _ => return Ok(Attempt::Answered(response)),
            }
        }
        Err(failure(format!("the server redirects more than {MAX_REDIRECTS} times")))
    }

    /// The method, address and headers, signed if there is an account.
    fn head(&self, url: &str, account: Option<&dyn Account>) -> Result<Parts> {
        let mut request = http::Request::builder().method(&self.method).uri(url);
        for (name, value) in &self.headers {
            let is_deferred = *name == "range" && self.defers_range && account.is_some();
            if !is_deferred {
                request = request.header(*name, value);
            }
        }
        let (mut head, ()) = request.body(()).map_err(|_| malformed())?.into_parts();
        match account {
            Some(account) => account.sign(&mut head)?,
            None if head.uri.scheme_str() == Some("https") => {}
            None => return Err(failure("the server leads on to an address that is not https://, which is not safe")),
        }
        Ok(head)
    }
}

/// The certificates in `SSL_CERT_FILE` if that is set, and otherwise those that the system trusts.
fn root_certificates() -> Result<RootCerts> {
    let Some(path) = variable("SSL_CERT_FILE") else { return Ok(RootCerts::PlatformVerifier) };
    let pem = std::fs::read(path).map_err(|error| failure(format!("SSL_CERT_FILE cannot be read: {error}")))?;
    let certificate = |item| if let Ok(PemItem::Certificate(it)) = item { Some(it) } else { None };
    Ok(ureq::tls::parse_pem(&pem).filter_map(certificate).into())
}

/// The one client that all requests share.
pub fn agent() -> Result<Agent> {
    static AGENT: LazyLock<Result<Agent>> = LazyLock::new(|| {
        let roots = root_certificates()?;
        #[allow(deprecated, reason = "the provider with post-quantum key exchange takes minutes more to build")]
        let crypto = Arc::new(rustls::crypto::ring::default_provider());
        let config = Agent::config_builder()
            .tls_config(TlsConfig::builder().root_certs(roots).unversioned_rustls_crypto_provider(crypto).build())
            .user_agent(concat!("ISV|xmlstep|xmlstep/", env!("CARGO_PKG_VERSION")))
            .http_status_as_error(false)
            .max_redirects(0)
            .max_idle_connections(64)
            .max_idle_connections_per_host(40)
            .timeout_resolve(Some(MAX_SILENCE / 4))
            .timeout_connect(Some(MAX_SILENCE / 4))
            .timeout_per_read(Some(MAX_SILENCE))
            .timeout_per_write(Some(MAX_SILENCE));
        Ok(config.build().into())
    });
    AGENT.clone()
}

/// Where a `Location` header leads from `base`.
fn resolve(base: &Uri, location: &str) -> String {
    let scheme = base.scheme_str().unwrap_or_default();
    let path = base.path();
    let origin = format!("{scheme}://{}", base.authority().map_or("", |it| it.as_str()));
    let location = &*escape(location.split('#').next().unwrap_or_default());
    match location.as_bytes() {
        _ if crate::files::remote::is_url(location) => location.into(),
        [b'/', b'/', ..] => format!("{scheme}:{location}"),
        [b'/', ..] => origin + location,
        [b'?', ..] => origin + path + location,
        _ => origin + path.trim_end_matches(|c| c != '/') + location,
    }
}

fn retry_after(response: &Response) -> Option<Duration> {
    let text = header(response, "retry-after")?.trim();
    text.parse().map(Duration::from_secs).ok().or_else(|| {
        let then = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok()?;
        then.duration_since(jiff::Timestamp::now()).try_into().ok()
    })
}

fn tls_fault(error: &ureq::Error) -> Option<&rustls::Error> {
    match error {
        ureq::Error::Rustls(fault) => Some(fault),
        ureq::Error::Io(error) => error.get_ref()?.downcast_ref(),
        _ => None,
    }
}

fn is_transient(error: &ureq::Error) -> bool {
    use ureq::Error::{ConnectionFailed, HostNotFound, Io, Protocol, Timeout};
    matches!(error, Io(_) | Timeout(_) | Protocol(_) | ConnectionFailed | HostNotFound) && tls_fault(error).is_none()
}

fn malformed() -> Error {
    failure("the address or a credential has a character that a request cannot carry")
}

fn connection_error(error: ureq::Error) -> Error {
    match (tls_fault(&error), &error) {
        (Some(fault), _) => failure(format!("the server could not be verified: {fault}"))
            .remedy("If you trust its certificate authority, add that to the system's, or name it in SSL_CERT_FILE."),
        // These would repeat the URL, which may be a signed one.
        (_, ureq::Error::BadUri(_) | ureq::Error::Http(_)) => malformed(),
        _ => failure(format!("the server cannot be reached ({error})"))
            .remedy("Check the address, the network and HTTPS_PROXY."),
    }
}

pub fn status(response: &Response) -> u16 {
    response.status().as_u16()
}

pub fn header<'a>(response: &'a Response, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

pub fn length(response: &Response) -> Option<u64> {
    header(response, "content-length")?.parse().ok()
}

/// A header's value that is kept out of logs.
pub fn secret(value: &str) -> Result<HeaderValue> {
    let mut value = HeaderValue::from_str(value).map_err(|_| malformed())?;
    value.set_sensitive(true);
    Ok(value)
}

/// Sends a request whose answer is a short text, and again if that breaks off.
pub fn exchange(request: &HttpRequest, account: Option<&dyn Account>) -> Result<http::Response<String>> {
    let mut failures = 0;
    loop {
        let (head, mut body) = request.send(account)?.into_parts();
        failures += 1;
        match body.with_config().limit(MAX_TEXT_SIZE).read_to_vec() {
            Ok(bytes) => return Ok(http::Response::from_parts(head, String::from_utf8_lossy(&bytes).into())),
            Err(error) if failures == MAX_FAILURES || !is_transient(&error) => return Err(connection_error(error)),
            Err(_) => pause(backoff(failures), &request.progress)?,
        }
    }
}

pub fn json(text: &str) -> Result<Value> {
    serde_json::from_str(text).map_err(|_| unexpected())
}

pub fn unexpected() -> Error {
    failure("the server's answer is not one that this service gives").remedy("Check its address, and any proxy.")
}

/// The error for a status, with what the server said of it.
pub fn refused(status: http::StatusCode, said: &str) -> Error {
    let said = said.lines().next().unwrap_or_default().trim_end_matches('.');
    let said = if said.is_empty() { String::new() } else { format!(" ({})", crate::error::quote(said)) };
    let error = failure(format!("the server answered {status}{said}"));
    match status.as_u16() {
        403 => error.of_kind(Kind::Denied).remedy("Check the path, and ask for permission to use it."),
        _ => error,
    }
}

/// The bytes of an answer to [`HttpRequest::download`]. `explain` makes the error of a refusal from its text.
pub fn body(mut response: Response, explain: impl FnOnce(http::StatusCode, &str) -> Error) -> Result<Body> {
    // `bytes 100-199/500` starts at 100 of 500. A part must tell the whole size, or its end would pass for the file's.
    let range = || -> Option<(u64, Option<u64>)> {
        let (range, size) = header(&response, "content-range")?.strip_prefix("bytes ")?.split_once('/')?;
        let (start, _) = range.split_once('-')?;
        Some((start.parse().ok()?, Some(size.parse().ok()?)))
    };
    let (start, size) = match status(&response) {
        200 => (0, length(&response)),
        206 => range().ok_or_else(unexpected)?,
        _ => return Err(explain(response.status(), &response.body_mut().read_to_string().unwrap_or_default())),
    };
    // A weak tag, `W/"1"`, does not promise the same bytes.
    let strong = header(&response, "etag").filter(|tag| !tag.starts_with("W/"));
    let version = strong.or_else(|| header(&response, "last-modified").filter(|_| size.is_some())).map(String::from);
    let bytes: Box<dyn io::Read + Send> = Box::new(response.into_body().into_reader());
    Ok(Body { bytes, start, size, version })
}

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// A text as one part of a path or one value of a query.
pub fn encode(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

pub fn encode_path(path: &str) -> String {
    encode(path).replace("%2F", "/")
}

pub fn decode(text: &str) -> Cow<'_, str> {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy()
}

/// A web address as a browser would send it: with what may not stand in a request encoded.
pub fn escape(url: &str) -> Cow<'_, str> {
    const FORBIDDEN: &AsciiSet =
        &percent_encoding::CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`').add(b'\\');
    utf8_percent_encode(url, FORBIDDEN).into()
}
