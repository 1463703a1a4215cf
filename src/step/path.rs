//! What the spelling of a path says: whether it is a URL, and which parts of that are secret.

use std::sync::LazyLock;

use regex::Regex;

/// The path that stands for standard input or standard output.
pub const STANDARD: &str = "-";

/// Whether a path is meant as a URL. One letter before the colon is a Windows drive.
pub fn is_url(text: &str) -> bool {
    text.split_once("://").is_some_and(|(scheme, _)| {
        scheme.len() > 1 && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'+')
    })
}

pub fn split_query(text: &str) -> (&str, &str) {
    text.split_at(text.find('?').unwrap_or(text.len()))
}

pub fn is_web(path: &str) -> bool {
    is_url(path) && path.get(..4).is_some_and(|start| start.eq_ignore_ascii_case("http"))
}

/// A path without the query that it has if it is a web address.
pub fn without_query(path: &str) -> &str {
    if is_web(path) { split_query(path).0 } else { path }
}

/// A path as it may be written down: with no password, and with a `${VARIABLE}` for each key in its query.
pub fn without_secrets(path: &str) -> String {
    with_variables(path, |name, _| name)
}

/// Like [`without_secrets`]. `choose` names each variable, given its usual name and the key.
pub fn with_variables(path: &str, mut choose: impl FnMut(String, &str) -> String) -> String {
    static PASSWORD: LazyLock<Regex> = LazyLock::new(|| {
        let port_and_query = r"(https?://[^/:]*:\d+\?)";
        let keys = r"(s3\w?://)[^/:]*:.*@";
        // Digits alone before a slash are a port, and so is a variable.
        let login = r"(\w+://[^/:\[?]*):\d*(?:[^\d/$].*|\$(?:[^{].*)?)?(@)";
        Regex::new(&format!("(?si)^(?:{port_and_query}|{keys}|{login})")).expect("it is valid")
    });
    // A leading variable may stand for the start of a web address.
    let (start, query) = if is_web(path) || path.starts_with("${") { split_query(path) } else { (path, "") };
    let variable = |name: &str, key: &str| {
        let name = name.to_ascii_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        format!("${{{}}}", choose(if name.is_empty() { "KEY".into() } else { name }, key))
    };
    let without_password = |text: &str| PASSWORD.replace(text, "$1$2$3$4").into_owned();
    // What looked like the query may have begun inside a password.
    without_password(&(without_password(start) + &replace_secrets(query, variable)))
}

/// A query with something else, made from the parameter's name and value, for each value that may be a secret.
pub fn replace_secrets(query: &str, mut replacement: impl FnMut(&str, &str) -> String) -> String {
    let Some(parameters) = query.strip_prefix('?') else { return String::new() };
    let replace = |parameter: &str| {
        let (name, value) = parameter.split_once('=').unwrap_or(("", parameter));
        match is_secret(&name.to_ascii_lowercase(), value) {
            true => [&parameter[..parameter.len() - value.len()], &replacement(name, value)].concat(),
            false => parameter.into(),
        }
    };
    format!("?{}", parameters.split('&').map(replace).collect::<Vec<_>>().join("&"))
}

/// Judges by the parameter's name, and by whether its value has a long run of letters and digits.
fn is_secret(name: &str, value: &str) -> bool {
    const ENDINGS: [&str; 12] = [
        "key",
        "token",
        "secret",
        "sig",
        "signature",
        "password",
        "passwd",
        "pass",
        "pwd",
        "auth",
        "credential",
        "jwt",
    ];
    let is_random = |run: &str| {
        run.len() >= 16 && run.contains(|c: char| c.is_ascii_digit()) && run.contains(|c: char| !c.is_ascii_digit())
    };
    let is_variable = value.starts_with("${") && value.ends_with('}');
    let is_named = ENDINGS.iter().any(|ending| name.ends_with(ending));
    !value.is_empty() && !is_variable && (is_named || value.split(|c: char| !c.is_ascii_alphanumeric()).any(is_random))
}
