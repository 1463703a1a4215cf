//! Which files the entries of a step choose.

mod remote;
mod search;

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use self::search::{Chosen, Search};
use super::{Pattern, Source, names::is_step, remote::without_secrets};
use crate::{
    Error, Result,
    error::{Fix, Kind, Setting, some_of},
    step::{Content, Context, Delimited, FileEntry, FixedWidth, Xml},
};

/// How many of the files that were passed over a note names.
const NAMED: usize = 3;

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
            let flat = [Content::Delimited(Delimited::default()), Content::FixedWidth(FixedWidth::default())];
            let list = |content: &Content| Listing::of_paths_in(folder, paths, Some(content));
            return list(&Content::Xml(Xml::default())).or_else(|error| {
                flat.iter().filter(|_| error.kind == Kind::Fault).find_map(|content| list(content).ok()).ok_or(error)
            });
        };
        let mut chosen = Chosen::default();
        Listing::joined(paths.iter().map(|path| {
            let mut search = Search::new(content, folder, false, &mut chosen);
            let error = match search.start(path, None) {
                Ok(None) if is_step(path) => Some(Error::new("this is a step, not data").with_fix(Fix::RunTheStep)),
                Ok(nothing) => nothing.map(|(error, _)| error),
                Err(error) => return Listing { error: Some(error), ..search.listing },
            };
            let error = error.map(|error| error.in_file(without_secrets(&path.to_string_lossy())));
            Listing { error, ..search.listing }
        }))
    }

    fn joined(listings: impl IntoIterator<Item = Listing>) -> Result<Listing> {
        let mut all = Listing::default();
        for listing in listings {
            all.sources.extend(listing.error.map_or(Ok(listing.sources), Err)?);
            all.passed_over.extend(listing.passed_over);
        }
        Ok(all)
    }

    /// What some of the listings passed over, and none of them reads.
    pub(crate) fn unread(listings: &[Listing]) -> Vec<&str> {
        let mut unread: Vec<&str> = listings.iter().flat_map(|it| &it.passed_over).map(String::as_str).collect();
        if !unread.is_empty() {
            let names = listings.iter().flat_map(|it| &it.sources).map(|source| &*source.name);
            let folders = names.clone().flat_map(|name| name.match_indices('/').map(move |(at, _)| &name[..=at]));
            let mut seen: HashSet<&str> = names.chain(folders).collect();
            unread.retain(|name| seen.insert(name));
        }
        unread
    }

    /// A line for a summary that names what is [unread](Listing::unread).
    pub(crate) fn note(&self) -> Option<String> {
        let left = Listing::unread(std::slice::from_ref(self));
        (!left.is_empty()).then(|| format!("Passed over: {}. Name any that should be read.", some_of(&left, NAMED)))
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
    let mut chosen = Chosen::default();
    let list = |(index, entry): (usize, &FileEntry)| {
        let about = |key| move |error: Error| error.about(Setting::File(index, key));
        let mut search = Search::new(content, &context.folder, entry.subfolders, &mut chosen);
        let mut run = || {
            let path = context.expand(&entry.path).map_err(about("path"))?;
            let wildcard = context.expand(&entry.wildcard).map_err(about("wildcard"))?;
            let exclude = context.expand(&entry.exclude).map_err(about("exclude"))?;
            search.listing.wildcard_is_glob = Pattern::is_glob(&wildcard);
            search.listing.exclude_is_glob = Pattern::is_glob(&exclude);
            let pattern = |text: &str| (!text.is_empty()).then(|| Pattern::new(text)).transpose();
            let wildcard = pattern(&wildcard).map_err(about("wildcard"))?;
            search.exclude = pattern(&exclude).map_err(about("exclude"))?;
            match search.start(path.as_ref(), wildcard).map_err(about("path"))? {
                Some((error, key)) if entry.required => Err(about(key)(error.in_file(without_secrets(&path)))),
                _ => Ok(()),
            }
        };
        let error = run().err();
        Listing { error, ..search.listing }
    };
    entries.iter().enumerate().map(list).collect()
}
