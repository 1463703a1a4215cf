//! The File tab, and the parameters.

use std::collections::BTreeSet;

use super::{Dialect, Exporter, Writer};
use crate::{
    error::{Setting, quote},
    files::{EXTENSIONS, Pattern, STANDARD, glob_expression, glob_folder, is_compressed, is_zip},
    kettle::paths::{is_relative, join, leading_variable},
    step::FileEntry,
};

impl Exporter<'_> {
    pub(super) fn parameters(&self, out: &mut Writer) {
        // The default of a variable that starts a path is itself a path.
        let mut starters = BTreeSet::new();
        for entry in &self.step.files {
            let mut text = &entry.path;
            while let Some((name, _)) = leading_variable(text)
                && starters.insert(name)
                && let Some(default) = self.step.variables.get(name)
            {
                text = default;
            }
        }
        for (name, default) in &self.step.variables {
            out.group("parameter", |out| {
                out.value("name", name);
                out.value(
                    "default_value",
                    if starters.contains(name.as_str()) { self.rebased(default) } else { default.clone() },
                );
                out.empty(&["description"]);
            });
        }
    }

    /// Kettle has all entries in one `file` tag, and Hop has one for each.
    pub(super) fn files(&mut self, out: &mut Writer) {
        let entries: Vec<_> =
            self.step.files.iter().enumerate().map(|(index, entry)| self.entry(index, entry)).collect();
        let together = if self.dialect == Dialect::Hop { 1 } else { usize::MAX };
        for entries in entries.chunks(together) {
            out.group("file", |out| {
                for entry in entries {
                    out.value("name", &entry.path);
                    out.value("filemask", &entry.wildcard);
                    out.value("exclude_filemask", &entry.exclude);
                    out.flag("file_required", entry.required);
                    out.flag("include_subfolders", entry.subfolders);
                }
            });
        }
    }

    fn entry(&mut self, index: usize, entry: &FileEntry) -> FileEntry {
        let (program, shown) = (self.dialect.name(), quote(&entry.path));
        let is_packed = |name: &str| is_compressed(name) || is_zip(name);
        let has_wildcards = self.context.expand(&entry.path).is_ok_and(|path| glob_folder(&path).is_some())
            && !self.context.resolve(&entry.path).is_ok_and(|path| path.exists());
        let masked = masked(entry).filter(|_| has_wildcards);
        let trouble = match &entry.path {
            path if path == STANDARD => Some(format!("{program} cannot read standard input")),
            path if is_packed(path) || is_packed(&entry.wildcard) || path.contains(".zip/") => {
                Some(format!("{program} does not unpack the files of {shown}"))
            }
            path if path.contains("://") => Some(format!("{program} needs a connection of its own for {shown}")),
            _ if has_wildcards && masked.is_none() => {
                Some(format!("{program} takes the wildcards in {shown} as they stand"))
            }
            path if path.contains("$${") => Some(format!("{program} finds a variable in {shown}")),
            _ => None,
        };
        if let Some(problem) = trouble {
            self.note(Setting::File(index, "path"), problem, "Change the entry there.");
        }
        let entry = masked.as_ref().unwrap_or(entry);
        // Kettle takes an entry without a wildcard to be a file.
        let is_folder = entry.path.ends_with('/') || self.context.resolve(&entry.path).is_ok_and(|path| path.is_dir());
        let wildcard = match entry.wildcard.as_str() {
            "" if is_folder => format!(r"(?i).*\.({})", EXTENSIONS[0].join("|")),
            wildcard => Pattern::expression(wildcard),
        };
        FileEntry { path: self.rebased(&entry.path), wildcard, exclude: Pattern::expression(&entry.exclude), ..*entry }
    }

    fn rebased(&self, path: &str) -> String {
        let stays = !is_relative(path) || leading_variable(path).is_some() || path == STANDARD;
        if stays { path.into() } else { join(&self.base, path) }
    }
}

/// An entry such as `in/*.xml` as a folder with a wildcard, which is all that Kettle has.
fn masked(entry: &FileEntry) -> Option<FileEntry> {
    let folder = glob_folder(&entry.path)?;
    let name = &entry.path[folder.len()..];
    // A name without an extension may mean folders.
    let is_plain = name.contains('.') && !name.contains(['/', '$']) && entry.wildcard.is_empty();
    is_plain.then(|| FileEntry {
        path: if folder.is_empty() { ".".into() } else { folder.into() },
        wildcard: format!("(?i){}", glob_expression(name)),
        subfolders: false,
        ..entry.clone()
    })
}
