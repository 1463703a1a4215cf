//! Tells URLs from local paths, and finds the query of a web address.
//!
//! This goes by spelling alone, so it works on a path that is unfinished or still has variables.
//! `files::remote::Url` is a URL that has been checked.

/// Whether a path is meant as a URL. One letter before the colon is a Windows drive, as in `C://data`.
pub fn is_url(text: &str) -> bool {
    text.split_once("://").is_some_and(|(scheme, _)| {
        scheme.len() > 1 && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'+')
    })
}

/// Whether a path is a web address. Only there does `?` start a query; elsewhere it is a wildcard or part of a name.
pub fn is_web(path: &str) -> bool {
    is_url(path) && path.get(..4).is_some_and(|start| start.eq_ignore_ascii_case("http"))
}

/// Splits `a.xml?page=2` into `a.xml` and `?page=2`. The query is empty if there is none.
pub fn split_query(text: &str) -> (&str, &str) {
    text.split_at(text.find('?').unwrap_or(text.len()))
}

/// A path without the query that it has if it is a web address.
pub fn without_query(path: &str) -> &str {
    if is_web(path) { split_query(path).0 } else { path }
}
