//! Paths and variables, as far as import and export treat them alike.

use std::path::{Component, Path, PathBuf};

pub(super) use crate::step::moving::is_relative;
use crate::step::moving::way;

/// The way from one folder to another, with `/` between its parts. Neither need exist.
pub(super) fn relative(from: &Path, to: &Path) -> String {
    way(&resolved(from), &resolved(to))
}

/// The absolute path without links, which is where `..` leads from.
pub(super) fn resolved(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.into());
    absolute.components().fold(PathBuf::new(), |mut resolved, part| {
        match part {
            Component::ParentDir => _ = resolved.pop(),
            _ => resolved.push(part),
        }
        resolved.canonicalize().unwrap_or(resolved)
    })
}

/// The folder that holds a file.
pub(super) fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(Path::new(""))
}

/// `rest` under a `folder` that has no links, without a needless `./` or `a/../`.
pub(super) fn join(folder: &str, rest: &str) -> String {
    let mut parts: Vec<_> = folder.split('/').filter(|&part| part != ".").collect();
    let mut rest = rest.split('/').filter(|part| !matches!(*part, "" | ".")).peekable();
    while parts.last().is_some_and(|last| *last != ".." && !last.starts_with("${")) && rest.next_if_eq(&"..").is_some()
    {
        parts.pop();
    }
    parts.extend(rest);
    match parts.join("/") {
        path if path.is_empty() => ".".into(),
        // Only a variable that started a path before may start it now.
        path if path.starts_with("${") && !folder.starts_with("${") => format!("./{path}"),
        path => path,
    }
}

/// The name of the `${NAME}` that a text starts with, and what follows it.
pub(super) fn leading_variable(text: &str) -> Option<(&str, &str)> {
    text.strip_prefix("${")?.split_once('}')
}
