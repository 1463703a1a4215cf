//! A JSON API that takes a bearer token: a given one, or one that an application signs in for.

use std::{
    sync::Mutex,
    time::{Duration, Instant},
};

use serde_json::Value;
use ureq::http::{Method, StatusCode, request::Parts};

use super::http::{self, Account, Request, Response};
use crate::{
    Error, Result,
    files::remote::{Body, failure, lock},
};

pub struct Api {
    address: String,
    login: Login,
    /// The token that signing in gave, and until when it is used.
    token: Mutex<Option<(String, Instant)>>,
    /// What to do when the credentials are refused.
    remedy: &'static str,
}

pub enum Login {
    Token(String),
    /// OAuth's client credentials. They go in a Basic header or else in the form, as each service documents.
    Application {
        url: String,
        id: String,
        secret: String,
        scope: String,
        basic: bool,
    },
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
    pub fn find(&self, request: Request) -> Result<Option<Value>> {
        let response = http::exchange(&request, Some(self))?;
        match response.status() {
            StatusCode::NOT_FOUND => Ok(None),
            status if !status.is_success() => Err(self.explain(status, response.body())),
            _ if response.body().is_empty() => Ok(Some(Value::Null)),
            _ => http::json(response.body()).map(Some),
        }
    }

    pub fn call(&self, request: Request) -> Result<Value> {
        self.find(request)?.ok_or_else(|| http::refused(StatusCode::NOT_FOUND, "").remedy("Check the path."))
    }

    pub fn download(&self, request: Request) -> Result<Body> {
        http::body(request.send(Some(self))?, |status, text| self.explain(status, text))
    }

    pub fn explain(&self, status: StatusCode, text: &str) -> Error {
        let token = lock(&self.token).as_ref().map(|(token, _)| token.clone());
        let error = http::refused(status, &self.said(text, token.as_deref()));
        if status == StatusCode::UNAUTHORIZED { error.remedy(self.remedy) } else { error }
    }

    /// The message in the text of a refusal, without any secret that it repeats.
    fn said(&self, text: &str, token: Option<&str>) -> String {
        let answer = http::json(text).unwrap_or_default();
        let said = [&answer["error"]["message"], &answer["message"], &answer["error_description"]];
        let said = said.into_iter().find_map(Value::as_str).unwrap_or_default();
        let (Login::Token(secret) | Login::Application { secret, .. }) = &self.login;
        token.into_iter().fold(said.replace(secret, "***"), |said, token| said.replace(token, "***"))
    }

    fn token(&self) -> Result<String> {
        let (url, id, secret, scope, basic) = match &self.login {
            Login::Token(token) => return Ok(token.clone()),
            Login::Application { url, id, secret, scope, basic } => (url, id, secret, scope, *basic),
        };
        let mut kept = lock(&self.token);
        if let Some((token, _)) = kept.as_ref().filter(|(_, until)| Instant::now() < *until) {
            return Ok(token.clone());
        }
        let mut request = Request::new(Method::POST, url).header("content-type", "application/x-www-form-urlencoded");
        let mut form = format!("grant_type=client_credentials&scope={}", http::encode(scope));
        if basic {
            let pair = reqsign_core::hash::base64_encode(format!("{id}:{secret}").as_bytes());
            request = request.header("authorization", format!("Basic {pair}"));
        } else {
            form += &format!("&client_id={}&client_secret={}", http::encode(id), http::encode(secret));
        }
        let response = http::exchange(&request.bytes(form.as_bytes()), None)?;
        if !response.status().is_success() {
            let refusal = http::refused(response.status(), &self.said(response.body(), None));
            return Err(failure(format!("signing in failed: {}", refusal.problem)).remedy(self.remedy));
        }
        let answer = http::json(response.body())?;
        let token = answer["access_token"].as_str().ok_or_else(http::unexpected)?;
        let life = Duration::from_secs(answer["expires_in"].as_u64().unwrap_or(3600).min(86_400));
        Ok(kept.insert((token.into(), Instant::now() + life * 3 / 4)).0.clone())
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
        let mut token = lock(&self.token);
        token.as_mut().filter(|_| http::status(refusal) == 401).map(|(_, until)| *until = Instant::now()).is_some()
    }
}
