//! Reads Kettle's File tab as a step's file entries.

use foldhash::HashMap;

use super::{Importer, KettleTag, StepType, tag::is_yes, variables::quote_path};
use crate::{
    Error,
    error::{Fix, Setting, quote},
    files::Pattern,
    step::FileEntry,
};

impl Importer<'_> {
    pub(super) fn files(&mut self) -> Vec<FileEntry> {
        if self.tag.flag("IsInFields") {
            self.report_input_from_column();
            return Vec::new();
        }
        let mut entries: Vec<_> = self.tag.all("file").into_iter().flat_map(|list| self.entries(list)).collect();
        // Kettle can fail when the entries together find nothing. We can say that only of one entry.
        let needs_a_file = self.step_type == StepType::XmlInput || !self.tag.flag("doNotFailIfNoFile");
        match &mut entries[..] {
            [] => self.report_no_files("the step has no files", Fix::AddFiles),
            [only] => only.required |= needs_a_file,
            several if self.step_type == StepType::XmlInput => {
                for entry in several {
                    entry.required = true;
                }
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
    fn entries(&mut self, list: KettleTag) -> Vec<FileEntry> {
        let wildcards = list.all("filemask");
        let excludes = list.all("exclude_filemask");
        let required = list.all("file_required");
        let subfolders = list.all("include_subfolders");
        let mut entries = Vec::new();
        for (index, name) in list.all("name").into_iter().enumerate() {
            let path = name.content().trim();
            if path.is_empty() {
                continue;
            }
            entries.push(FileEntry {
                path: self.variables.path(path),
                wildcard: never_glob(self.variables.keep(nth_text(&wildcards, index))),
                exclude: never_glob(self.variables.keep(nth_text(&excludes, index))),
                subfolders: is_yes(nth_text(&subfolders, index)),
                required: is_yes(nth_text(&required, index)),
            });
        }
        entries
    }

    fn report_entries(&mut self, entries: &[FileEntry]) {
        let mut counts = HashMap::<_, usize>::default();
        for (index, entry) in entries.iter().enumerate() {
            let count = counts.entry((&entry.path, &entry.wildcard, &entry.exclude)).or_default();
            *count += 1;
            if *count == 2 {
                let problem = format!("{} is listed more than once, but is read once", quote_path(&entry.path));
                self.note(Setting::File(index, "path"), problem, "");
            }
            for (key, pattern) in [("wildcard", &entry.wildcard), ("exclude", &entry.exclude)] {
                if !pattern.contains("${")
                    && let Err(error) = Pattern::new(pattern)
                {
                    self.report.push(error.about(Setting::File(index, key)));
                }
            }
        }
        if entries.iter().skip(1).any(|entry| !entry.wildcard.is_empty()) && counts.len() > 1 {
            self.note(Setting::Step("files"), "the entries are read in their order, not sorted together by path", "");
        }
    }

    fn report_input_from_column(&mut self) {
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

fn nth_text<'a>(tags: &[KettleTag<'a>], index: usize) -> &'a str {
    tags.get(index).map_or("", |tag| tag.content().trim())
}

/// Keeps a regular expression such as `ab*.xml` from being taken as a glob, by writing `(ab*.xml)`.
fn never_glob(pattern: String) -> String {
    let wrapped = format!("({pattern})");
    if Pattern::is_glob(&pattern) && Pattern::new(&wrapped).is_ok() { wrapped } else { pattern }
}
