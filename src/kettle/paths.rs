//! Paths and variables, as far as import and export treat them alike.

use std::path::{Component, Path, PathBuf};

pub(super) use crate::step::moving::is_relative;
use crate::step::moving::relative_path;

/// The relative path from one folder to another, with `/` between its parts. Neither need exist.
pub(super) fn relative(from: &Path, to: &Path) -> String {
    relative_path(&resolved(from), &resolved(to))
}

/// The absolute path without links, which is where `..` leads from.
pub(super) fn resolved(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.into());
    let mut resolved = PathBuf::new();
    for part in absolute.components() {
        if part == Component::ParentDir {
            resolved.pop();
        } else {
            resolved.push(part);
        }
        // Links are followed part by part, since the end of the path may not exist yet.
        resolved = resolved.canonicalize().unwrap_or(resolved);
    }
    resolved
}

/// The folder that holds a file.
pub(super) fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(Path::new(""))
}

/// `rest` under a `folder` that has no links, without a needless `./` or `a/../`.
pub(super) fn join(folder: &str, rest: &str) -> String {
    let mut parts: Vec<_> = folder.split('/').filter(|&part| part != ".").collect();
    let mut rest = rest.split('/').filter(|part| !matches!(*part, "" | ".")).peekable();
    // A variable may stand for several folders, so `..` does not cancel it.
    let is_one_folder = |part: &&str| *part != ".." && !part.starts_with("${");
    while parts.last().is_some_and(is_one_folder) && rest.peek() == Some(&"..") {
        rest.next();
        parts.pop();
    }
    parts.extend(rest);
    match parts.join("/") {
        path if path.is_empty() => ".".into(),
        // A leading variable may be an absolute path, so one from the middle of a path must not come first.
        path if path.starts_with("${") && !folder.starts_with("${") => format!("./{path}"),
        path => path,
    }
}

/// The name of the `${NAME}` that a text starts with, and what follows it.
pub(super) fn leading_variable(text: &str) -> Option<(&str, &str)> {
    text.strip_prefix("${")?.split_once('}')
}
