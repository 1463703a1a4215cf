//! Which files the entries of a step choose.

mod remote;
mod search;

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use self::search::{ChosenFiles, FileSearch, NothingFound};
use super::{Pattern, Source, names::is_step, remote::without_secrets};
use crate::{
    Error, Result,
    error::{Fix, Kind, Setting},
    step::{Content, Context, FileEntry},
};

/// What one entry chooses.
#[derive(Clone, Debug, Default)]
pub struct Listing {
    /// In reading order, without those that were chosen before.
    pub sources: Vec<Source>,
    /// How many of its files were chosen before.
    pub repeated: usize,
    /// The files that `exclude` took out.
    pub excluded: Vec<String>,
    /// What nobody asked to leave out: subfolders, other extensions, and names that miss only by letter case.
    pub passed_over: Vec<String>,
    /// Whether it found no file. That is an error too if the entry is required.
    pub missing: bool,
    /// Whether `wildcard` was taken as a glob.
    pub wildcard_is_glob: bool,
    /// Whether `exclude` was.
    pub exclude_is_glob: bool,
    /// What would stop a run.
    pub error: Option<Error>,
}

impl Listing {
    /// The stored size of its sources.
    pub fn bytes(&self) -> u64 {
        Source::total_size(&self.sources)
    }

    /// All that a step's entries choose.
    pub(crate) fn of_entries(entries: &[FileEntry], content: &Content, context: &Context) -> Result<Listing> {
        if entries.is_empty() {
            let error = Error::new("the step has no files").with_fix(Fix::AddFiles);
            return Err(error.about(Setting::Step("files")));
        }
        Listing::joined(list(entries, content, context))
    }

    /// All that is at some paths, as for [`select_paths`].
    pub(crate) fn of_paths(paths: &[PathBuf], content: Option<&Content>) -> Result<Listing> {
        // The sources stay the same files if the working folder changes before they are read.
        Listing::of_paths_in(&std::env::current_dir().unwrap_or_default(), paths, content)
    }

    /// The same, for paths that start at `folder`.
    pub(crate) fn of_paths_in(folder: &Path, paths: &[PathBuf], content: Option<&Content>) -> Result<Listing> {
        let Some(content) = content else {
            return Listing::of_unknown_content(|content| Listing::of_paths_in(folder, paths, Some(content)));
        };
        let mut chosen = ChosenFiles::default();
        Listing::joined(paths.iter().map(|path| {
            let mut search = FileSearch::new(content, folder, false, &mut chosen);
            let error = search_path(&mut search, path).err();
            Listing { error, ..search.listing }
        }))
    }

    /// The listing for the first kind of content that `list` finds files of. Else the error is the first kind's.
    pub(crate) fn of_unknown_content(list: impl Fn(&Content) -> Result<Listing>) -> Result<Listing> {
        let mut first_error = None;
        for content in Content::each_kind() {
            let error = match list(&content) {
                Ok(listing) => return Ok(listing),
                Err(error) => first_error.get_or_insert(error),
            };
            // A server that cannot be reached is not asked again for each kind.
            if error.kind != Kind::Fault {
                break;
            }
        }
        Err(first_error.expect("there is a kind of content"))
    }

    fn joined(listings: impl IntoIterator<Item = Listing>) -> Result<Listing> {
        let mut all = Listing::default();
        for listing in listings {
            if let Some(error) = listing.error {
                return Err(error);
            }
            all.sources.extend(listing.sources);
            all.passed_over.extend(listing.passed_over);
        }
        Ok(all)
    }

    /// What some of the listings passed over, and none of them reads.
    pub(crate) fn unread(listings: &[Listing]) -> Vec<&str> {
        let mut unread = Vec::new();
        if listings.iter().all(|listing| listing.passed_over.is_empty()) {
            return unread;
        }
        // Reading `in/2026/a.xml` counts as reading the folders `in/` and `in/2026/` too.
        let mut seen = HashSet::<&str>::default();
        for source in listings.iter().flat_map(|listing| &listing.sources) {
            seen.insert(&source.name);
            seen.extend(source.name.match_indices('/').map(|(slash, _)| &source.name[..=slash]));
        }
        for name in listings.iter().flat_map(|listing| &listing.passed_over) {
            if seen.insert(name) {
                unread.push(name);
            }
        }
        unread
    }

    /// The names of what is [unread](Listing::unread).
    pub(crate) fn unread_names(&self) -> Vec<String> {
        Listing::unread(std::slice::from_ref(self)).into_iter().map(String::from).collect()
    }
}

/// The sources that the entries choose, in reading order and each once.
pub fn select(entries: &[FileEntry], content: &Content, context: &Context) -> Result<Vec<Source>> {
    Listing::of_entries(entries, content, context).map(|listing| listing.sources)
}

/// The sources at paths as a command line has them: without variables, and starting at the working folder.
///
/// While the content is not known, folders and archives give their XML files or, if they have none,
/// their flat files.
pub fn select_paths(paths: &[PathBuf], content: Option<&Content>) -> Result<Vec<Source>> {
    Listing::of_paths(paths, content).map(|listing| listing.sources)
}

/// One listing for each entry.
pub fn list(entries: &[FileEntry], content: &Content, context: &Context) -> Vec<Listing> {
    let mut chosen = ChosenFiles::default();
    let mut listings = Vec::new();
    for (index, entry) in entries.iter().enumerate() {
        let mut search = FileSearch::new(content, &context.folder, entry.subfolders, &mut chosen);
        let error = search_entry(&mut search, index, entry, context).err();
        listings.push(Listing { error, ..search.listing });
    }
    listings
}

/// Searches for the files of a step's entry. An error names the entry's setting that it is about.
fn search_entry(search: &mut FileSearch, index: usize, entry: &FileEntry, context: &Context) -> Result<()> {
    let about = |key| move |error: Error| error.about(Setting::File(index, key));
    let path = context.expand(&entry.path).map_err(about("path"))?;
    let wildcard = context.expand(&entry.wildcard).map_err(about("wildcard"))?;
    let exclude = context.expand(&entry.exclude).map_err(about("exclude"))?;
    search.listing.wildcard_is_glob = Pattern::is_glob(&wildcard);
    search.listing.exclude_is_glob = Pattern::is_glob(&exclude);
    let wildcard = optional_pattern(&wildcard).map_err(about("wildcard"))?;
    search.exclude = optional_pattern(&exclude).map_err(about("exclude"))?;
    match search.run(path.as_ref(), wildcard).map_err(about("path"))? {
        Some(NothingFound { error, key }) if entry.required => {
            Err(error.in_file(without_secrets(&path)).about(Setting::File(index, key)))
        }
        _ => Ok(()),
    }
}

fn optional_pattern(text: &str) -> Result<Option<Pattern>> {
    if text.is_empty() { Ok(None) } else { Pattern::new(text).map(Some) }
}

/// Searches for the files at a path that was given in the place of a step's entries. It must have some.
fn search_path(search: &mut FileSearch, path: &Path) -> Result<()> {
    let error = match search.run(path, None)? {
        Some(nothing) => nothing.error,
        None if is_step(path) => Error::new("this is a step, not data").with_fix(Fix::RunTheStep),
        None => return Ok(()),
    };
    Err(error.in_file(without_secrets(&path.to_string_lossy())))
}
