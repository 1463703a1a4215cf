//! AWS credentials and signatures, from `reqsign`, which is given this machine's files and programs.

use std::{
    io,
    process::{Command, Stdio},
    sync::{Mutex, mpsc},
    thread,
    time::Duration,
};

use bytes::Bytes;
use pollster::block_on;
use reqsign_aws_v4::{Credential, DefaultCredentialProvider, RequestSigner, SharedConfig};
use reqsign_core::{
    CommandExecute, CommandOutput, Context, FileRead, HttpSend, OsEnv, ProvideCredential, SignRequest,
    SigningCredential, crypto::CryptoProvider,
};
use ring::{digest, hmac};
use ureq::http::{self, request::Parts};

use super::{http::agent, variable};
use crate::{
    Error, Result,
    files::remote::{failure, lock},
};

pub const CREDENTIALS: &str = "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or set AWS_PROFILE to a profile \
                               in ~/.aws (and run `aws sso login` if it uses SSO).";

/// How long a program may take to give credentials. It may be waiting for a person.
const MAX_SIGN_IN_TIME: Duration = Duration::from_secs(300);

/// A machine's own metadata service is near or absent, so it is not waited for long.
const MAX_METADATA_TIME: Duration = Duration::from_secs(2);

/// The AWS settings of this user.
pub struct Aws {
    context: Context,
    pub region: Option<String>,
    pub endpoint: Option<String>,
    /// With none, requests go unsigned, which public buckets allow.
    credential: Option<Mutex<Credential>>,
}

impl Aws {
    pub fn load() -> Result<Aws> {
        let context = Context::new().with_env(OsEnv).with_crypto(LocalSystem).with_file_read(LocalSystem);
        let context = context.with_http_send(LocalSystem).with_command_execute(LocalSystem);
        // The library's message could quote a line of the credentials file.
        let profile = block_on(SharedConfig::new().load(&context))
            .map_err(|_| failure("the AWS config or credentials file is malformed").remedy("Check both, in ~/.aws."))?;
        let set = |value: Option<&str>| value.filter(|value| !value.is_empty()).map(String::from);
        let endpoint = variable("AWS_ENDPOINT_URL_S3").or(set(profile.endpoint_url()));
        Ok(Aws { credential: credential(&context)?.map(Mutex::new), region: set(profile.region()), endpoint, context })
    }

    pub fn is_anonymous(&self) -> bool {
        self.credential.is_none()
    }

    pub fn sign(&self, request: &mut Parts, region: &str) -> Result<()> {
        let Some(mut kept) = self.credential.as_ref().map(lock) else { return Ok(()) };
        if !kept.is_valid() {
            *kept = credential(&self.context)?.ok_or_else(|| unusable("they have expired"))?;
        }
        let credential = kept.clone();
        drop(kept);
        block_on(RequestSigner::new("s3", region).sign_request(&self.context, request, Some(&credential), None))
            .map_err(unusable)
    }
}

fn credential(context: &Context) -> Result<Option<Credential>> {
    block_on(DefaultCredentialProvider::new().provide_credential(context)).map_err(unusable)
}

fn unusable(reason: impl std::fmt::Display) -> Error {
    failure(format!("the AWS credentials cannot be used: {reason}")).remedy(CREDENTIALS)
}

pub fn sha256(bytes: &[u8]) -> String {
    digest::digest(&digest::SHA256, bytes).as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

/// The files, programs, network and hashes that `reqsign` works with.
#[derive(Debug)]
struct LocalSystem;

fn reqsign_error(error: io::Error) -> reqsign_core::Error {
    reqsign_core::Error::unexpected(error.to_string()).with_source(error)
}

impl FileRead for LocalSystem {
    async fn file_read(&self, path: &str) -> reqsign_core::Result<Vec<u8>> {
        std::fs::read(path).map_err(reqsign_error)
    }
}

impl CommandExecute for LocalSystem {
    async fn command_execute(&self, program: &str, args: &[&str]) -> reqsign_core::Result<CommandOutput> {
        let (sender, ended) = mpsc::channel();
        let mut command = Command::new(program);
        command.args(args).stdin(Stdio::null());
        thread::spawn(move || sender.send(command.output()));
        let output = ended
            .recv_timeout(MAX_SIGN_IN_TIME)
            .unwrap_or(Err(io::ErrorKind::TimedOut.into()))
            .map_err(reqsign_error)?;
        Ok(CommandOutput { status: output.status.code().unwrap_or(-1), stdout: output.stdout, stderr: output.stderr })
    }
}

impl HttpSend for LocalSystem {
    async fn http_send(&self, request: http::Request<Bytes>) -> reqsign_core::Result<http::Response<Bytes>> {
        let agent = agent().map_err(|error| reqsign_error(io::Error::other(error)))?;
        let (head, body) = request.into_parts();
        let is_metadata = head.uri.scheme_str() == Some("http");
        let mut request = http::Request::from_parts(head, &body[..]);
        if is_metadata {
            // No proxy may see the answers of a machine's own metadata service.
            request = agent.configure_request(request).proxy(None).timeout_global(Some(MAX_METADATA_TIME)).build();
        }
        let failed = |_| reqsign_core::Error::unexpected("the service that issues them cannot be reached");
        let (head, mut body) = agent.run(request).map_err(failed)?.into_parts();
        Ok(http::Response::from_parts(head, body.read_to_vec().map_err(failed)?.into()))
    }
}

fn array<const N: usize>(digest: impl AsRef<[u8]>) -> reqsign_core::Result<[u8; N]> {
    Ok(digest.as_ref().try_into().expect("a digest has its algorithm's length"))
}

/// SHA-1 only names the files of the SSO cache.
impl CryptoProvider for LocalSystem {
    fn sha1(&self, input: &[u8]) -> reqsign_core::Result<[u8; 20]> {
        array(digest::digest(&digest::SHA1_FOR_LEGACY_USE_ONLY, input))
    }

    fn sha256(&self, input: &[u8]) -> reqsign_core::Result<[u8; 32]> {
        array(digest::digest(&digest::SHA256, input))
    }

    fn hmac_sha1(&self, key: &[u8], input: &[u8]) -> reqsign_core::Result<[u8; 20]> {
        array(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA1_FOR_LEGACY_USE_ONLY, key), input))
    }

    fn hmac_sha256(&self, key: &[u8], input: &[u8]) -> reqsign_core::Result<[u8; 32]> {
        array(hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key), input))
    }
}
