//! Keeps passwords and keys out of all that is written down: step files, messages and imported steps.
//!
//! A *password* stands before a URL's host, and is dropped: `sftp://ann:hush@host` becomes `sftp://ann@host`.
//! A *key* is a value in a URL's query, and gives way to a variable: `?sig=hush` becomes `?sig=${SIG}`.

use std::{collections::BTreeMap, sync::LazyLock};

use regex::{Captures, Regex};

use super::{
    Step,
    url::{is_web, split_query},
};
use crate::naming;

/// A query's parameter holds a key if its name ends in one of these, in any letter case.
const KEY_NAME_ENDINGS: [&str; 13] = [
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
    "credentials",
    "jwt",
];

/// A variable holds a secret if its name has one of these anywhere, in any letter case.
///
/// `key` and `pass` are not among them, since `SORT_KEY` and `FIRST_PASS` are ordinary settings.
const SECRET_VARIABLE_WORDS: [&str; 5] = ["passw", "pwd", "secret", "token", "credential"];

/// So many letters and digits in a row, mixed, are a key whatever their parameter is called.
const MIN_RANDOM_LENGTH: usize = 16;

impl Step {
    /// The step with no password or key in any URL, nor in a variable that a URL uses as one.
    pub fn without_secrets(&self) -> Step {
        let mut step = self.clone();
        step.replace_keys_with_variables();
        step.drop_secret_defaults();
        step
    }

    fn replace_keys_with_variables(&mut self) {
        let texts = self.possible_urls();
        let defaults = self.variables.clone();
        let is_used = |name: &str| defaults.contains_key(name) || texts.iter().any(|it| it.contains(&reference(name)));
        let mut key_variables = KeyVariables::default();
        let mut variable_for = |usual: String, key: &str| key_variables.name(&usual, key, is_used);
        for path in self.paths_mut() {
            *path = hide_secrets(path, &mut variable_for);
        }
        for value in self.variables.values_mut() {
            *value = hide_secrets(value, &mut variable_for);
        }
    }

    /// Drops each default that is a secret where it is used, such as that of `A` in `?token=${A}`.
    fn drop_secret_defaults(&mut self) {
        let texts = self.possible_urls();
        self.variables.retain(|name, value| {
            let mut filled = texts.iter().map(|text| text.replace(&reference(name), value));
            filled.all(|text| without_secrets(&text) == text)
        });
    }

    /// Its paths, and the defaults of its variables.
    fn possible_urls(&mut self) -> Vec<String> {
        let mut texts: Vec<String> = self.paths_mut().map(|path| path.clone()).collect();
        texts.extend(self.variables.values().cloned());
        texts
    }
}

/// The variables that have taken the place of keys.
///
/// Equal keys share a variable. Different ones never do, since that would make two URLs one.
#[derive(Default)]
pub struct KeyVariables {
    keys_by_variable: BTreeMap<String, String>,
}

impl KeyVariables {
    /// The variable for a key. It has the `usual` name, with a number if that `is_used` or stands for another key.
    pub fn name(&mut self, usual: &str, key: &str, is_used: impl Fn(&str) -> bool) -> String {
        let has_other_key = |name: &str| self.keys_by_variable.get(name).is_some_and(|other| other != key);
        let numbered = |number| format!("{usual}_{number}");
        let name = naming::unique(usual, numbered, |name| is_used(name) || has_other_key(name));
        self.keys_by_variable.insert(name.clone(), key.into());
        name
    }
}

/// `${NAME}`
fn reference(variable: &str) -> String {
    format!("${{{variable}}}")
}

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// A path as it may be written down: with no password, and with a `${VARIABLE}` for each key in its query.
pub fn without_secrets(path: &str) -> String {
    hide_secrets(path, |usual, _| usual)
}

/// Like [`without_secrets`]. `variable_for` names each variable, given its usual name and the key.
fn hide_secrets(path: &str, mut variable_for: impl FnMut(String, &str) -> String) -> String {
    // A leading variable may stand for the start of a web address.
    let may_have_query = is_web(path) || path.starts_with("${");
    let (start, query) = if may_have_query { split_query(path) } else { (path, "") };
    let query = replace_keys(query, |parameter, key| reference(&variable_for(usual_variable(parameter), key)));
    let hidden = without_password(start) + &query;
    // What looked like the query may have begun inside a password, as in `https://ann:hu?sh@host`.
    without_password(&hidden)
}

/// `X_AMZ_SIGNATURE` for the parameter `X-Amz-Signature`.
fn usual_variable(parameter: &str) -> String {
    if parameter.is_empty() {
        return "KEY".into();
    }
    parameter.to_ascii_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

fn without_password(url: &str) -> String {
    // What the groups capture is kept, and the rest of a match is dropped.
    static PASSWORD: LazyLock<Regex> = LazyLock::new(|| {
        // `https://host:8443?for=ann@corp` only looks like a login.
        let port_and_query = r"(https?://[^/:]*:\d+\?)";
        // S3's user is a secret too.
        let s3_login = r"(s3\w?://)[^/:]*:.*@";
        // Digits alone before a slash are a port, and so is a variable.
        let login = r"(\w+://[^/:\[?]*):\d*(?:[^\d/$].*|\$(?:[^{].*)?)?(@)";
        regex(&format!("(?si)^(?:{port_and_query}|{s3_login}|{login})"))
    });
    PASSWORD.replace(url, "$1$2$3$4").into_owned()
}

/// A query in which each key has given way to what `replacement` makes of its parameter's name and the key.
pub fn replace_keys(query: &str, mut replacement: impl FnMut(&str, &str) -> String) -> String {
    let Some(parameters) = query.strip_prefix('?') else { return String::new() };
    let mut replaced = Vec::new();
    for parameter in parameters.split('&') {
        let (name, value) = parameter.split_once('=').unwrap_or(("", parameter));
        if is_key(name, value) {
            let before_value = &parameter[..parameter.len() - value.len()];
            replaced.push(format!("{before_value}{}", replacement(name, value)));
        } else {
            replaced.push(parameter.to_owned());
        }
    }
    format!("?{}", replaced.join("&"))
}

fn is_key(name: &str, value: &str) -> bool {
    let is_variable = value.starts_with("${") && value.ends_with('}');
    if value.is_empty() || is_variable {
        return false;
    }
    let name = name.to_ascii_lowercase();
    KEY_NAME_ENDINGS.iter().any(|ending| name.ends_with(ending))
        || value.split(|c: char| !c.is_ascii_alphanumeric()).any(looks_random)
}

fn looks_random(word: &str) -> bool {
    word.len() >= MIN_RANDOM_LENGTH
        && word.contains(|c: char| c.is_ascii_digit())
        && word.contains(|c: char| !c.is_ascii_digit())
}

/// Whether a variable's name says that it holds a secret, as `DB_PASSWORD` does.
pub fn is_secret_variable(name: &str) -> bool {
    static WORD: LazyLock<Regex> = LazyLock::new(|| regex(&format!("(?i){}", SECRET_VARIABLE_WORDS.join("|"))));
    WORD.is_match(name)
}

/// A path from another program's file, without its passwords and keys.
///
/// Unlike in our own paths, the URL may stand anywhere (`zip:sftp://…`), and a variable in a secret's
/// place goes too, since its default would be copied. A key gives way to the variable that
/// `variable_for` names, given the parameter's name and the key: `?apiKey=hush` becomes `?apiKey=${apiKey}`.
pub fn without_imported_secrets(path: &str, mut variable_for: impl FnMut(&str, &str) -> String) -> String {
    // Digits and a slash after the colon are a port, but S3 has none. The scheme may be a variable.
    static LOGIN: LazyLock<Regex> =
        LazyLock::new(|| regex(r"(?s)(s3\w?)://([^/:]*):.*@|([\w}]+)://([^/:]*):\d*(?:[^\d/].*)?@"));
    static KEY: LazyLock<Regex> =
        LazyLock::new(|| regex(&format!(r"(?i)([?&])([\w-]*(?:{}))=([^&#]*)", KEY_NAME_ENDINGS.join("|"))));

    let path = LOGIN.replace_all(path, |found: &Captures| {
        let (_, [scheme, user]) = found.extract();
        // S3's user is a secret too.
        if scheme.starts_with("s3") { format!("{scheme}://") } else { format!("{scheme}://{user}@") }
    });
    let path = KEY.replace_all(&path, |found: &Captures| {
        let (_, [separator, name, key]) = found.extract();
        format!("{separator}{name}={}", reference(&variable_for(name, key)))
    });
    path.into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::step::FileEntry;

    fn step(paths: &[&str], variables: &[(&str, &str)]) -> Step {
        let variables = variables.iter().map(|&(name, value)| (name.into(), value.into())).collect();
        Step { files: paths.iter().map(|&path| FileEntry::new(path)).collect(), variables, ..Step::default() }
    }

    #[test]
    fn saving_and_importing_know_the_same_names_of_keys() {
        let names = "apiKey token secret sig X-Signature password passwd pass pwd auth credential credentials JWT";
        for name in names.split(' ') {
            let url = format!("https://h/a?page=2&{name}=hush");
            assert_eq!(without_secrets(&url), format!("https://h/a?page=2&{name}=${{{}}}", usual_variable(name)));
            assert_eq!(
                without_imported_secrets(&url, |name, _| name.into()),
                format!("https://h/a?page=2&{name}=${{{name}}}")
            );
        }
    }

    #[test]
    fn an_imported_url_loses_its_password_wherever_it_stands() {
        for (path, expected) in [
            ("zip:sftp://ann:hush@host/a.zip!/b.xml", "zip:sftp://ann@host/a.zip!/b.xml"),
            ("${SCHEME}://ann:${PASS}@host/a", "${SCHEME}://ann@host/a"),
            ("s3://hush:1/hush@bucket/a", "s3://bucket/a"),
            ("https://host:81/a@b", "https://host:81/a@b"),
        ] {
            assert_eq!(without_imported_secrets(path, |name, _| name.into()), expected);
        }
    }

    #[test]
    fn a_variable_is_secret_by_a_word_in_its_name() {
        for name in ["DB_PASSWORD", "passwd", "PWD_1", "ClientSecret", "TOKEN_FILE", "credentials"] {
            assert!(is_secret_variable(name), "{name}");
        }
        for name in ["SORT_KEY", "FIRST_PASS", "YEAR"] {
            assert!(!is_secret_variable(name), "{name}");
        }
    }

    #[test]
    fn each_key_has_a_variable_of_its_own() {
        let paths = ["https://h/a?sig=x", "https://h/a?sig=y", "https://h/b?sig=x&key=z", "https://h/c?sig=${SIG_2}"];
        let hidden = [
            "https://h/a?sig=${SIG}",
            "https://h/a?sig=${SIG_3}",
            "https://h/b?sig=${SIG}&key=${KEY_2}",
            "https://h/c?sig=${SIG_2}",
        ];
        assert_eq!(step(&paths, &[("KEY", "other")]).without_secrets(), step(&hidden, &[("KEY", "other")]));
    }

    #[test]
    fn a_variable_that_holds_a_key_is_not_written() {
        let paths = ["https://h/${YEAR}?page=${PAGE}&token=${A}", "https://h/b?${B}", "${SITE}/c?sig=${C}"];
        let plain = [("YEAR", "2026"), ("PAGE", "2"), ("SITE", "https://h")];
        let all = [&plain[..], &[("A", "x"), ("B", "v=1&sig=y"), ("C", "z")]].concat();
        assert_eq!(Step::from_ron(&step(&paths, &all).to_ron()).unwrap(), step(&paths, &plain));
    }
}
