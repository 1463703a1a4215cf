//! Paths with `*`, `?` or `**` that no shell has expanded: in a step, a URL or a call from Windows or Python.

use std::path::is_separator;

use regex::{Regex, RegexBuilder};

use super::{
    names::glob_expression,
    remote::{is_url, is_web},
};
use crate::{Error, Result};

/// The parts of a path from the first that has a wildcard. Letter case is ignored on every system.
#[derive(Clone, Debug)]
pub(super) struct Glob {
    /// The length of the folder before them.
    start: usize,
    parts: Vec<GlobPart>,
}

#[derive(Clone, Debug)]
enum GlobPart {
    /// `**`: any number of folders.
    Folders,
    /// As in a shell, a hidden name matches only if the part starts with a dot too.
    Name { pattern: Regex, has_dot: bool },
}

/// The folder, with its last separator, in which a path's wildcards start. There is none if it has no wildcard.
///
/// For `in/2026-*/a.xml` it is `in/`.
pub fn glob_folder(path: &str) -> Option<&str> {
    if is_web(path) {
        return None;
    }
    // A URL's host and Windows' prefix for long paths hold no wildcards.
    const LONG_PATH_PREFIX: &str = r"\\?\";
    let fixed = match path.split_once("://") {
        Some((scheme, rest)) if is_url(path) => scheme.len() + "://".len() + rest.find('/')?,
        _ if path.starts_with(LONG_PATH_PREFIX) => LONG_PATH_PREFIX.len(),
        _ => 0,
    };
    let first_wildcard = fixed + path[fixed..].find(['*', '?'])?;
    Some(path[..first_wildcard].trim_end_matches(|c| !is_separator(c)))
}

impl GlobPart {
    fn new(text: &str) -> Result<GlobPart> {
        if text == "**" {
            return Ok(GlobPart::Folders);
        }
        let pattern = RegexBuilder::new(&format!("^(?s:{})$", glob_expression(text))).case_insensitive(true).build();
        let pattern = pattern.map_err(|_| Error::new("the pattern is too long"))?;
        Ok(GlobPart::Name { pattern, has_dot: text.starts_with('.') })
    }
}

impl Glob {
    /// `folder` is the path's [`glob_folder`].
    pub fn new(path: &str, folder: &str) -> Result<Glob> {
        let mut parts = split(&path[folder.len()..]).map(GlobPart::new).collect::<Result<Vec<_>>>()?;
        parts.dedup_by(|a, b| matches!((a, b), (GlobPart::Folders, GlobPart::Folders)));
        Ok(Glob { start: folder.len(), parts })
    }

    /// Whether a path below the folder matches.
    pub fn matches(&self, path: &str) -> bool {
        fits(&self.parts, &self.names(path), false)
    }

    /// Whether a folder that holds this path matches: its own or, with `subfolders`, any.
    pub fn matches_above(&self, path: &str, subfolders: bool) -> bool {
        let names = self.names(path);
        let levels = if subfolders { usize::MAX } else { 1 };
        (1..names.len()).rev().take(levels).any(|end| fits(&self.parts, &names[..end], false))
    }

    /// Whether a folder matches, or something in it may.
    pub fn leads_through(&self, folder: &str) -> bool {
        fits(&self.parts, &self.names(folder), true)
    }

    fn names<'a>(&self, path: &'a str) -> Vec<&'a str> {
        split(path.get(self.start..).unwrap_or_default()).collect()
    }
}

fn split(path: &str) -> impl Iterator<Item = &str> {
    path.split(is_separator).filter(|part| !part.is_empty())
}

/// Whether the names of a path match. With `may_go_on` they need only be the start of a path that does.
fn fits(parts: &[GlobPart], names: &[&str], may_go_on: bool) -> bool {
    match (parts, names) {
        (_, []) => may_go_on || parts.iter().all(|part| matches!(part, GlobPart::Folders)),
        ([], _) => false,
        ([GlobPart::Folders, rest @ ..], [name, more @ ..]) => {
            // `**` takes no more names, or else this one too, unless it is hidden.
            fits(rest, names, may_go_on) || (!name.starts_with('.') && fits(parts, more, may_go_on))
        }
        ([GlobPart::Name { pattern, has_dot }, rest @ ..], [name, more @ ..]) => {
            (*has_dot || !name.starts_with('.')) && pattern.is_match(name) && fits(rest, more, may_go_on)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wildcards_start_after_the_fixed_folder() {
        let paths = ["*.xml", "in/2026-*/a.xml", "s3://b/in/a?.xml", "in/a.xml", "https://h/a?b=*", "sftp://a:*@h/a"];
        assert_eq!(paths.map(glob_folder), [Some(""), Some("in/"), Some("s3://b/in/"), None, None, None]);
        assert_eq!(glob_folder(r"\\?\C:\in\a.xml"), None);
    }
}
