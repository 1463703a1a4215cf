//! A JSON API that takes a bearer token: a given one, or one that an application signs in for.

use std::{
    sync::Mutex,
    time::{Duration, Instant},
};

use serde_json::Value;
use ureq::http::{Method, StatusCode, request::Parts};

use super::http::{self, Account, HttpRequest, Response};
use crate::{
    Error, Result,
    files::remote::{Body, failure, lock},
};

/// How many seconds a token is taken to last if the server does not say, and at the most.
const DEFAULT_TOKEN_SECONDS: u64 = 3600;
const MAX_TOKEN_SECONDS: u64 = 86_400;

pub struct Api {
    address: String,
    login: Login,
    token: Mutex<Option<IssuedToken>>,
    /// What to do when the credentials are refused.
    remedy: &'static str,
}

/// A token that signing in gave.
struct IssuedToken {
    text: String,
    renew_at: Instant,
}

pub enum Login {
    Token(String),
    Application(ClientCredentials),
}

/// What an application signs in with under OAuth.
pub struct ClientCredentials {
    pub url: String,
    pub id: String,
    pub secret: String,
    pub scope: String,
    /// Whether they go in a Basic header and not in the form, as each service documents.
    pub basic: bool,
}

/// An address from the environment, without its last `/`. A bare host is taken as `https://`.
pub fn secure_address(name: &str, address: &str) -> Result<String> {
    let address = address.trim_end_matches('/');
    match address.split_once("://") {
        None => Ok(format!("https://{address}")),
        Some(("https", _)) => Ok(address.into()),
        Some(_) => Err(failure(format!("{name} is not an https:// address")).remedy("Credentials need one.")),
    }
}

impl Api {
    pub fn new(address: String, login: Login, remedy: &'static str) -> Api {
        Api { address, login, token: Mutex::default(), remedy }
    }

    /// The answer's JSON, which is null if it is empty. There is none for 404.
    pub fn find(&self, request: HttpRequest) -> Result<Option<Value>> {
        let response = http::exchange(&request, Some(self))?;
        match response.status() {
            StatusCode::NOT_FOUND => Ok(None),
            status if !status.is_success() => Err(self.explain(status, response.body())),
            _ if response.body().is_empty() => Ok(Some(Value::Null)),
            _ => http::json(response.body()).map(Some),
        }
    }

    pub fn call(&self, request: HttpRequest) -> Result<Value> {
        self.find(request)?.ok_or_else(|| http::refused(StatusCode::NOT_FOUND, "").remedy("Check the path."))
    }

    pub fn download(&self, request: HttpRequest) -> Result<Body> {
        http::body(request.send(Some(self))?, |status, text| self.explain(status, text))
    }

    pub fn explain(&self, status: StatusCode, text: &str) -> Error {
        let token = lock(&self.token).as_ref().map(|token| token.text.clone());
        let error = http::refused(status, &self.server_message(text, token.as_deref()));
        if status == StatusCode::UNAUTHORIZED { error.remedy(self.remedy) } else { error }
    }

    /// The message in the text of a refusal, without any secret that it repeats.
    fn server_message(&self, text: &str, token: Option<&str>) -> String {
        let answer = http::json(text).unwrap_or_default();
        let places = [&answer["error"]["message"], &answer["message"], &answer["error_description"]];
        let message = places.into_iter().find_map(Value::as_str).unwrap_or_default();
        let (Login::Token(secret) | Login::Application(ClientCredentials { secret, .. })) = &self.login;
        let mut message = message.replace(secret, "***");
        if let Some(token) = token {
            message = message.replace(token, "***");
        }
        message
    }

    fn token(&self) -> Result<String> {
        let credentials = match &self.login {
            Login::Token(token) => return Ok(token.clone()),
            Login::Application(credentials) => credentials,
        };
        // The lock is held while signing in, so that only one thread does.
        let mut kept = lock(&self.token);
        if let Some(token) = kept.as_ref().filter(|token| Instant::now() < token.renew_at) {
            return Ok(token.text.clone());
        }
        let token = kept.insert(self.sign_in(credentials)?);
        Ok(token.text.clone())
    }

    fn sign_in(&self, ClientCredentials { url, id, secret, scope, basic }: &ClientCredentials) -> Result<IssuedToken> {
        let mut request =
            HttpRequest::new(Method::POST, url).header("content-type", "application/x-www-form-urlencoded");
        let mut form = format!("grant_type=client_credentials&scope={}", http::encode(scope));
        if *basic {
            let pair = reqsign_core::hash::base64_encode(format!("{id}:{secret}").as_bytes());
            request = request.header("authorization", format!("Basic {pair}"));
        } else {
            form += &format!("&client_id={}&client_secret={}", http::encode(id), http::encode(secret));
        }
        let response = http::exchange(&request.bytes(form.as_bytes()), None)?;
        if !response.status().is_success() {
            let refusal = http::refused(response.status(), &self.server_message(response.body(), None));
            return Err(failure(format!("signing in failed: {}", refusal.problem)).remedy(self.remedy));
        }
        let answer = http::json(response.body())?;
        let text = answer["access_token"].as_str().ok_or_else(http::unexpected)?.into();
        let seconds = answer["expires_in"].as_u64().unwrap_or(DEFAULT_TOKEN_SECONDS).min(MAX_TOKEN_SECONDS);
        // It is renewed early, so that it does not run out during a request.
        Ok(IssuedToken { text, renew_at: Instant::now() + Duration::from_secs(seconds) * 3 / 4 })
    }
}

impl Account for Api {
    fn address(&self) -> String {
        self.address.clone()
    }

    fn sign(&self, request: &mut Parts) -> Result<()> {
        request.headers.insert("authorization", http::secret(&format!("Bearer {}", self.token()?))?);
        Ok(())
    }

    /// A token may be withdrawn before its time.
    fn adapt(&self, refusal: &Response) -> bool {
        if refusal.status() == StatusCode::UNAUTHORIZED
            && let Some(token) = lock(&self.token).as_mut()
        {
            token.renew_at = Instant::now();
            return true;
        }
        false
    }
}
