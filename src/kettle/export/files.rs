//! The File tab, and the parameters.

use std::collections::BTreeSet;

use super::{Dialect, Exporter, Writer};
use crate::{
    error::{Setting, quote},
    files::{EXTENSIONS, Pattern, STANDARD, is_compressed, is_zip},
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
        let trouble = match &entry.path {
            path if path == STANDARD => Some(format!("{program} cannot read standard input")),
            path if is_packed(path) || is_packed(&entry.wildcard) || path.contains(".zip/") => {
                Some(format!("{program} does not unpack the files of {shown}"))
            }
            path if path.contains("://") => Some(format!("{program} needs a connection of its own for {shown}")),
            _ => None,
        };
        if let Some(problem) = trouble {
            self.note(Setting::File(index, "path"), problem, "Change the entry there.");
        }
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
