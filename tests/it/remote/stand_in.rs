//! An HTTPS server on loopback, on which the stand-ins of services are built.

use std::{
    collections::BTreeMap,
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    io::{self, BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    path::Path,
    sync::{Arc, Mutex},
    thread,
};

use rustls::{
    ServerConfig, ServerConnection, StreamOwned,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};

/// Self-signed for 127.0.0.1. Only the binaries that these tests start trust it.
pub const CERTIFICATE: &[u8] = include_bytes!("loopback.pem");
const KEY: &[u8] = include_bytes!("loopback.der");

#[derive(Clone, Debug)]
pub struct Call {
    pub method: String,
    /// Both are decoded.
    pub path: String,
    pub query: BTreeMap<String, String>,
    headers: BTreeMap<String, String>,
    pub body: Vec<u8>,
}

impl Call {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }

    pub fn form(&self) -> BTreeMap<String, String> {
        pairs(str::from_utf8(&self.body).unwrap())
    }
}

pub struct Reply {
    /// With 0, the connection is dropped instead.
    status: u16,
    headers: Vec<(&'static str, String)>,
    body: Vec<u8>,
    /// After how many bytes of the body the connection is dropped.
    cut: Option<usize>,
}

impl Reply {
    pub fn new(status: u16) -> Reply {
        Reply { status, headers: Vec::new(), body: Vec::new(), cut: None }
    }

    pub fn dropped() -> Reply {
        Reply::new(0)
    }

    pub fn header(mut self, name: &'static str, value: impl ToString) -> Reply {
        self.headers.push((name, value.to_string()));
        self
    }

    pub fn text(self, text: impl ToString) -> Reply {
        Reply { body: text.to_string().into(), ..self }
    }

    pub fn cut_after(self, bytes: usize) -> Reply {
        Reply { cut: (bytes < self.body.len()).then_some(bytes), ..self }
    }

    /// A file, or the range of it that is asked for. `validator` is the header that tells its versions apart.
    pub fn file(call: &Call, path: &Path, validator: &'static str) -> Reply {
        let Ok(mut body) = fs::read(path) else { return Reply::new(404) };
        let (mut version, size) = (DefaultHasher::new(), body.len());
        (size, path.metadata().unwrap().modified().unwrap()).hash(&mut version);
        let reply = match call.header("range").strip_prefix("bytes=") {
            Some(range) => {
                let start: usize = range.trim_end_matches('-').parse().unwrap();
                body.drain(..start);
                Reply::new(206).header("content-range", format!("bytes {start}-{}/{size}", size - 1))
            }
            None => Reply::new(200),
        };
        Reply { body, ..reply }.header(validator, format!("\"{}\"", version.finish()))
    }
}

pub struct StandIn {
    /// Such as `https://127.0.0.1:4711`.
    pub address: String,
    calls: Arc<Mutex<Vec<Call>>>,
}

impl StandIn {
    pub fn start(answer: impl Fn(&Call) -> Reply + Send + Sync + 'static) -> StandIn {
        let (chain, key) = (CertificateDer::from_pem_slice(CERTIFICATE), PrivateKeyDer::try_from(KEY));
        #[allow(deprecated, reason = "it is the provider that the product uses")]
        let server = ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
        let config = Arc::new(
            server
                .with_safe_default_protocol_versions()
                .unwrap()
                .with_no_client_auth()
                .with_single_cert(vec![chain.unwrap()], key.unwrap())
                .unwrap(),
        );
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let stand_in =
            StandIn { address: format!("https://{}", listener.local_addr().unwrap()), calls: Arc::default() };
        let calls = stand_in.calls.clone();
        let answer = Arc::new(move |call: &Call| {
            calls.lock().unwrap().push(Call { body: Vec::new(), ..call.clone() });
            answer(call)
        });
        thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let (connection, answer) = (ServerConnection::new(config.clone()).unwrap(), answer.clone());
                socket.set_nodelay(true).unwrap();
                thread::spawn(move || serve(StreamOwned::new(connection, socket), &*answer));
            }
        });
        stand_in
    }

    /// One that throttles or drops some first requests, and breaks off each download after 300 kB.
    pub fn unreliable(answer: impl Fn(&Call) -> Reply + Send + Sync + 'static) -> StandIn {
        let count = Mutex::new((0, None));
        StandIn::start(move |call| {
            let mut count = count.lock().unwrap();
            count.0 += 1;
            let (number, target) = (count.0 % 23, Some(call.path.clone()));
            let fault = match number {
                _ if count.1 == target => None,
                2 | 13 => Some(Reply::new(429).header("retry-after", 0)),
                5 => Some(Reply::dropped()),
                9 => Some(Reply::new(503)),
                _ => None,
            };
            if let Some(fault) = fault {
                count.1 = target;
                return fault;
            }
            drop(count);
            answer(call).cut_after(300_000)
        })
    }

    /// The requests so far, without their bodies.
    pub fn calls(&self) -> Vec<Call> {
        self.calls.lock().unwrap().clone()
    }
}

fn decode(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8().unwrap().into()
}

pub fn encode(text: &str) -> String {
    percent_encoding::utf8_percent_encode(text, percent_encoding::NON_ALPHANUMERIC).to_string()
}

fn pairs(text: &str) -> BTreeMap<String, String> {
    text.split('&').filter_map(|pair| pair.split_once('=')).map(|(name, value)| (decode(name), decode(value))).collect()
}

fn serve(stream: StreamOwned<ServerConnection, TcpStream>, answer: &dyn Fn(&Call) -> Reply) -> io::Result<()> {
    let mut stream = BufReader::new(stream);
    loop {
        let head: Vec<String> =
            stream.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
        let Some((method, rest)) = head.first().and_then(|line| line.split_once(' ')) else { return Ok(()) };
        let target = rest.trim_end_matches(" HTTP/1.1");
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let headers = head.iter().filter_map(|line| line.split_once(": "));
        let headers = headers.map(|(name, value)| (name.to_lowercase(), value.into())).collect();
        let mut call =
            Call { method: method.into(), path: decode(path), query: pairs(query), headers, body: Vec::new() };
        call.body = vec![0; call.header("content-length").parse().unwrap_or(0)];
        stream.read_exact(&mut call.body)?;

        let Reply { status: status @ 1.., headers, body, cut } = answer(&call) else { return Ok(()) };
        let mut head = format!("HTTP/1.1 {status} Status\r\n");
        if !headers.iter().any(|(name, _)| ["transfer-encoding", "connection"].contains(name)) {
            head += &format!("content-length: {}\r\n", body.len());
        }
        head.extend(headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")));
        let body = if method == "HEAD" { &[] } else { &body[..cut.unwrap_or(body.len())] };
        stream.get_mut().write_all(&[head.as_bytes(), b"\r\n", body].concat())?;
        stream.get_mut().flush()?;
        if cut.is_some() && method != "HEAD" {
            return Ok(());
        }
    }
}
