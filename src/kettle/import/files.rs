//! The File tab.

use foldhash::HashSet;

use super::{Importer, Kind, Tag, tag::is_yes};
use crate::{
    Error,
    error::{Fix, Setting, quote},
    files::Pattern,
    step::FileEntry,
};

impl Importer<'_> {
    pub(super) fn files(&mut self) -> Vec<FileEntry> {
        if self.tag.flag("IsInFields") {
            self.report_feed();
            return Vec::new();
        }
        let mut entries: Vec<_> = self.tag.all("file").into_iter().flat_map(|list| self.entries(list)).collect();
        // Kettle can fail when the entries together find nothing. We can say that only of one entry.
        let needs_a_file = self.kind == Kind::XmlInput || !self.tag.flag("doNotFailIfNoFile");
        match &mut entries[..] {
            [] => self.report_no_files("the step has no files", Fix::AddFiles),
            [only] => only.required |= needs_a_file,
            several if self.kind == Kind::XmlInput => {
                several.iter_mut().for_each(|entry| entry.required = true);
                let remedy = "Set `required: false` on those that may be missing.";
                self.note(
                    Setting::Step("files"),
                    "every file is required, where a missing one was passed over",
                    remedy,
                );
            }
            several if needs_a_file && !several.iter().any(|entry| entry.required) => {
                self.note(
                    Setting::Step("files"),
                    "finding no file at all is no longer an error",
                    "Make one `required`.",
                );
            }
            _ => {}
        }
        self.report_entries(&entries);
        entries
    }

    /// One `file` tag holds flat runs of tags, of which the nth of each kind belong together.
    fn entries(&mut self, list: Tag) -> Vec<FileEntry> {
        let columns =
            ["name", "filemask", "exclude_filemask", "file_required", "include_subfolders"].map(|key| list.all(key));
        let entry = |index: usize| {
            let [path, wildcard, exclude, required, subfolders] =
                columns.each_ref().map(|tags| tags.get(index).map_or("", |tag| tag.content().trim()));
            (!path.is_empty()).then(|| FileEntry {
                path: self.variables.path(path),
                wildcard: regular(self.variables.keep(wildcard)),
                exclude: regular(self.variables.keep(exclude)),
                subfolders: is_yes(subfolders),
                required: is_yes(required),
            })
        };
        (0..columns[0].len()).filter_map(entry).collect()
    }

    fn report_entries(&mut self, entries: &[FileEntry]) {
        let (mut seen, mut repeated) = (HashSet::default(), HashSet::default());
        for (index, entry) in entries.iter().enumerate() {
            let key = (&entry.path, &entry.wildcard, &entry.exclude);
            if !seen.insert(key) && repeated.insert(key) {
                let problem = format!("{} is listed more than once, but is read once", quote(&entry.path));
                self.note(Setting::File(index, "path"), problem, "");
            }
            for (key, pattern) in [("wildcard", &entry.wildcard), ("exclude", &entry.exclude)] {
                if !pattern.contains("${") {
                    self.report.extend(Pattern::new(pattern).err().map(|error| error.about(Setting::File(index, key))));
                }
            }
        }
        if entries.iter().skip(1).any(|entry| !entry.wildcard.is_empty()) && seen.len() > 1 {
            self.note(Setting::Step("files"), "the entries are read in their order, not sorted together by path", "");
        }
    }

    fn report_feed(&mut self) {
        let (what, fix) = match (self.tag.flag("IsAFile"), self.tag.flag("readurl")) {
            (true, _) => ("file names", Fix::AddFiles),
            (false, true) => ("URLs", Fix::AddFiles),
            (false, false) => ("XML", Fix::AddFilesOrParse),
        };
        let problem = format!(
            "the step has no files: it took its {what} from the column {} of an earlier step, whose columns are not \
             carried over",
            quote(self.tag.text("XmlField"))
        );
        self.report_no_files(&problem, fix);
    }

    fn report_no_files(&mut self, problem: &str, fix: Fix) {
        self.report.push(Error::new(problem).with_fix(fix).about(Setting::Step("files")));
    }
}

/// Keeps a regular expression such as `ab*.xml` from being taken as a glob.
fn regular(pattern: String) -> String {
    let wrapped = format!("({pattern})");
    if Pattern::is_glob(&pattern) && Pattern::new(&wrapped).is_ok() { wrapped } else { pattern }
}
