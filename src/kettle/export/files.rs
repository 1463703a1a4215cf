//! Writes a step's file entries as Kettle's File tab, and its variables as parameters.

use std::collections::BTreeSet;

use super::{Dialect, Exporter, KettleWriter};
use crate::{
    error::{Setting, quote},
    files::{Pattern, STANDARD, XML_EXTENSIONS, glob_expression, glob_folder, is_compressed, is_zip},
    kettle::paths::{is_relative, join, leading_variable},
    step::FileEntry,
};

impl Exporter<'_> {
    pub(super) fn parameters(&self, out: &mut KettleWriter) {
        let path_variables = self.variables_that_start_a_path();
        for (name, default) in &self.step.variables {
            // The default of a variable that starts a path is itself a path.
            let default = if path_variables.contains(name.as_str()) { self.rebased(default) } else { default.clone() };
            out.group("parameter", |out| {
                out.value("name", name);
                out.value("default_value", default);
                out.empty(&["description"]);
            });
        }
    }

    /// For the path `${A}/a.xml` that is `A`, and also `B` if the default of `A` is `${B}/in`.
    fn variables_that_start_a_path(&self) -> BTreeSet<&str> {
        let mut names = BTreeSet::new();
        for entry in &self.step.files {
            let mut text = &entry.path;
            while let Some((name, _)) = leading_variable(text) {
                let is_new = names.insert(name);
                match self.step.variables.get(name) {
                    Some(default) if is_new => text = default,
                    _ => break,
                }
            }
        }
        names
    }

    /// Kettle has all entries in one `file` tag, and Hop has one for each.
    pub(super) fn files(&mut self, out: &mut KettleWriter) {
        let entries: Vec<_> =
            self.step.files.iter().enumerate().map(|(index, entry)| self.entry(index, entry)).collect();
        let entries_per_tag = if self.dialect == Dialect::Hop { 1 } else { usize::MAX };
        for entries in entries.chunks(entries_per_tag) {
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

    /// An entry as Kettle needs it.
    fn entry(&mut self, index: usize, entry: &FileEntry) -> FileEntry {
        let is_glob = self.context.expand(&entry.path).is_ok_and(|path| glob_folder(&path).is_some())
            && !self.context.resolve(&entry.path).is_ok_and(|path| path.exists());
        let rewritten = if is_glob { as_folder_with_wildcard(entry) } else { None };
        if let Some(problem) = self.path_problem(entry, is_glob && rewritten.is_none()) {
            self.note(Setting::File(index, "path"), problem, "Change the entry there.");
        }
        let entry = rewritten.as_ref().unwrap_or(entry);
        // Kettle takes an entry without a wildcard to be a file.
        let is_folder = entry.path.ends_with('/') || self.context.resolve(&entry.path).is_ok_and(|path| path.is_dir());
        let wildcard = match entry.wildcard.as_str() {
            "" if is_folder => format!(r"(?i).*\.({})", XML_EXTENSIONS.join("|")),
            wildcard => Pattern::expression(wildcard),
        };
        FileEntry { path: self.rebased(&entry.path), wildcard, exclude: Pattern::expression(&entry.exclude), ..*entry }
    }

    /// Why Kettle will not find the same files at an entry's path.
    fn path_problem(&self, entry: &FileEntry, stays_glob: bool) -> Option<String> {
        let program = self.dialect.name();
        let path = &entry.path;
        let shown = quote(path);
        let is_packed = |name: &str| is_compressed(name) || is_zip(name);
        if path == STANDARD {
            Some(format!("{program} cannot read standard input"))
        } else if is_packed(path) || is_packed(&entry.wildcard) || path.contains(".zip/") {
            Some(format!("{program} does not unpack the files of {shown}"))
        } else if path.contains("://") {
            Some(format!("{program} needs a connection of its own for {shown}"))
        } else if stays_glob {
            Some(format!("{program} takes the wildcards in {shown} as they stand"))
        } else if path.contains("$${") {
            Some(format!("{program} finds a variable in {shown}"))
        } else {
            None
        }
    }

    /// A path that starts at the step's folder as one that starts at the exported file's.
    fn rebased(&self, path: &str) -> String {
        let stays = !is_relative(path) || leading_variable(path).is_some() || path == STANDARD;
        if stays { path.into() } else { join(&self.base, path) }
    }
}

/// An entry such as `in/*.xml` as a folder with a wildcard, which is all that Kettle has.
fn as_folder_with_wildcard(entry: &FileEntry) -> Option<FileEntry> {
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
