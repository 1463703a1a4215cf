//! Paths as people type them, as a step spells them and as a shell takes them.

use std::{
    env,
    path::{MAIN_SEPARATOR, Path, PathBuf},
};

use regex::Regex;

use crate::{
    Error, Result,
    files::{glob_folder, path_of_file_url, remote::is_url},
};

/// A path without what a shell or a file manager puts around it: quotes, `file://` and `~`.
pub fn plain(text: &str) -> String {
    let quoted = |&quote: &char| text.trim().strip_prefix(quote)?.strip_suffix(quote);
    let text = ['"', '\''].iter().find_map(quoted).unwrap_or(text);
    // While a URL is being typed, its first two slashes do not yet say where it starts.
    if let Some(path) = path_of_file_url(text).filter(|_| text.len() > "file://".len()) {
        return path;
    }
    if let Some(rest) = text.strip_prefix('~')
        && rest.starts_with(['/', MAIN_SEPARATOR])
        && let Some(home) = env::home_dir()
    {
        return format!("{}{rest}", home.display());
    }
    text.into()
}

/// Where a typed path or URL leads from `base`.
pub fn typed(text: &str, base: &Path) -> PathBuf {
    resolve(Path::new(&plain(text.trim())), base)
}

/// Where a path or URL leads from `base`.
pub fn resolve(path: &Path, base: &Path) -> PathBuf {
    if is_url(&path.to_string_lossy()) { path.into() } else { base.join(path) }
}

/// A path as a step in `folder` spells it: relative if it lies there, and then right on every system.
pub fn spell(path: &Path, folder: &Path) -> String {
    match path.strip_prefix(folder).map(Path::to_string_lossy) {
        Ok(same) if same.is_empty() => ".".into(),
        Ok(inside) => inside.replace(MAIN_SEPARATOR, "/"),
        Err(_) => path.to_string_lossy().into(),
    }
}

/// A folder's path from the root, without links and without the `\\?\` of Windows.
pub fn real_folder(folder: &Path) -> Result<PathBuf> {
    let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    dunce::canonicalize(folder).map_err(|error| Error::from(error).in_file(folder.display()))
}

/// A path whose folder has no links in it.
pub fn real(path: &Path) -> Result<PathBuf> {
    match path.parent().zip(path.file_name()) {
        Some((folder, name)) => Ok(real_folder(folder)?.join(name)),
        None => real_folder(path),
    }
}

/// The real folder that holds a path or, of a pattern, all that it matches, and the path from the root.
pub fn folder_and_path(path: &Path) -> Result<(PathBuf, PathBuf)> {
    // A file that exists is no pattern, even if its name has a `*` in it.
    let exists = path.exists();
    if !exists
        && let Some(pattern) = path.to_str()
        && let Some(start) = glob_folder(pattern)
    {
        let folder = real_folder(start.as_ref())?;
        return Ok((folder.clone(), folder.join(&pattern[start.len()..])));
    }
    let path = real(path)?;
    Ok((path.parent().unwrap_or(&path).into(), path))
}

/// The last part of a path.
pub fn name(path: &Path) -> String {
    super::words::file_name(&path.to_string_lossy()).into()
}

/// A name as any system takes it for a file's.
pub fn file_stem(name: &str, if_blank: &str) -> String {
    let name = if name.trim().is_empty() { if_blank } else { name.trim() };
    name.replace(|c: char| !c.is_alphanumeric() && !"-_ ".contains(c), "_")
}

/// The line that runs a saved step from a shell.
pub fn command_line(step: &Path, on_windows: bool) -> Result<String> {
    let path = step.to_string_lossy();
    if !on_windows {
        let quoted = shlex::try_quote(&path).map_err(|error| Error::new(error.to_string()))?;
        return Ok(format!("xmlstep run {quoted}"));
    }
    // Only double quotes suit both cmd and PowerShell, and inside them the two share no escape.
    let special = Regex::new(r"\$[^\\]|[`“”„]|%[A-Za-z_][^%\\]*%").expect("a test uses the pattern");
    match special.find(&path) {
        Some(found) => Err(Error::new(format!("a shell would take {} in the step's path for its own", found.as_str()))
            .remedy("Save the step under a path without it.")),
        None => Ok(format!("xmlstep run \"{path}\"")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_loses_what_was_put_around_it() {
        assert_eq!(["\"a b\" ", "'a'", "it's", "a ", "~a"].map(plain), ["a b", "a", "it's", "a ", "~a"]);
        assert_eq!(PathBuf::from(plain("~/a")), env::home_dir().unwrap().join("a"));
        assert_eq!(["file://", "file:///", "'file:///a%20b'"].map(plain), ["file://", "/", "/a b"]);
    }

    #[test]
    fn no_shell_takes_a_part_of_the_path_for_a_command() {
        let line = |path: &str, on_windows| command_line(Path::new(path), on_windows).ok();
        assert_eq!(line("/a $(b)/c.ron", false).unwrap(), "xmlstep run '/a $(b)/c.ron'");
        for path in [r"C:\R&D (1)\it's.ron", r"\\host\c$\a.ron", r"C:\a%20b%20c\5%.ron"] {
            assert_eq!(line(path, true).unwrap(), format!("xmlstep run \"{path}\""));
        }
        assert_eq!(
            [r"C:\$(b).ron", r"C:\$b.ron", r"C:\a`n.ron", r"C:\%PATH%.ron"].map(|it| line(it, true)),
            [const { None }; 4]
        );
    }
}
