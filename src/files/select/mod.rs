//! Which files the entries of a step choose.

mod remote;

use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::Arc,
};

use foldhash::{HashMap, HashSet};

use super::{
    Pattern, STANDARD, Source,
    archive::{Archive, Holder},
    names::{extensions, is_junk, is_zip, suits},
    remote::{is_url, without_secrets},
};
use crate::{
    Error, Result,
    error::{Kind, Setting, quote},
    step::{Content, Context, Delimited, FileEntry, FixedWidth, Xml},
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
        self.sources.iter().filter_map(|source| source.size).sum()
    }
}

/// The sources that the entries choose, in reading order and each once.
pub fn select(entries: &[FileEntry], content: &Content, context: &Context) -> Result<Vec<Source>> {
    if entries.is_empty() {
        let error = Error::new("the step has no files").remedy("Add one to `files`, or pass `-i PATH`.");
        return Err(error.about(Setting::Step("files")));
    }
    gather(list(entries, content, context))
}

/// One listing for each entry.
pub fn list(entries: &[FileEntry], content: &Content, context: &Context) -> Vec<Listing> {
    let mut chosen = Chosen::default();
    let list = |(index, entry): (usize, &FileEntry)| {
        let about = |key| move |error: Error| error.about(Setting::File(index, key));
        let mut search = Search::new(content, entry.subfolders, &mut chosen);
        let mut run = || {
            let path = context.expand(&entry.path).map_err(about("path"))?;
            let wildcard = context.expand(&entry.wildcard).map_err(about("wildcard"))?;
            let exclude = context.expand(&entry.exclude).map_err(about("exclude"))?;
            search.listing.wildcard_is_glob = Pattern::is_glob(&wildcard);
            search.listing.exclude_is_glob = Pattern::is_glob(&exclude);
            let pattern = |text: &str| (!text.is_empty()).then(|| Pattern::new(text)).transpose();
            search.wildcard = pattern(&wildcard).map_err(about("wildcard"))?;
            search.exclude = pattern(&exclude).map_err(about("exclude"))?;
            match search.start(&path, &context.locate(&path)).map_err(about("path"))? {
                Some(nothing) if entry.required => {
                    let (error, key) = nothing.explain(&search, &wildcard, &context.locate(&path));
                    Err(about(key)(error.in_file(without_secrets(&path))))
                }
                _ => Ok(()),
            }
        };
        let error = run().err();
        Listing { error, ..search.listing }
    };
    entries.iter().enumerate().map(list).collect()
}

/// The sources at paths that are taken literally, as on a command line.
///
/// While the content is not known, folders and archives give their XML files or, if they have none,
/// their flat files.
pub fn select_paths(paths: &[PathBuf], content: Option<&Content>) -> Result<Vec<Source>> {
    // The sources stay the same files if the working folder changes before they are read.
    select_paths_in(&std::env::current_dir().unwrap_or_default(), paths, content)
}

/// The same, for paths that start at `folder`.
pub fn select_paths_in(folder: &Path, paths: &[PathBuf], content: Option<&Content>) -> Result<Vec<Source>> {
    let Some(content) = content else {
        let flat = [Content::Delimited(Delimited::default()), Content::FixedWidth(FixedWidth::default())];
        let select = |content: &Content| select_paths_in(folder, paths, Some(content));
        return select(&Content::Xml(Xml::default())).or_else(|error| {
            flat.iter().filter(|_| error.kind == Kind::Fault).find_map(|content| select(content).ok()).ok_or(error)
        });
    };
    let mut chosen = Chosen::default();
    gather(paths.iter().map(|path| {
        let (name, mut search) = (path.to_string_lossy(), Search::new(content, false, &mut chosen));
        let path = &if is_url(&name) { path.clone() } else { folder.join(path) };
        let error = match search.start(&name, path) {
            Ok(nothing) => nothing.map(|nothing| nothing.explain(&search, "", path).0.in_file(without_secrets(&name))),
            Err(error) => Some(error),
        };
        Listing { error, ..search.listing }
    }))
}

fn gather(listings: impl IntoIterator<Item = Listing>) -> Result<Vec<Source>> {
    let mut sources = Vec::new();
    for listing in listings {
        sources.extend(listing.error.map_or(Ok(listing.sources), Err)?);
    }
    Ok(sources)
}

/// What the searches so far have found.
#[derive(Default)]
struct Chosen {
    /// By their paths with all links resolved.
    files: foldhash::HashSet<std::ffi::OsString>,
    /// The archives whose members were named, so that naming thousands reads a directory once.
    archives: HashMap<PathBuf, Arc<Archive>>,
}

impl Chosen {
    fn archive(&mut self, real: &Path, holder: impl FnOnce() -> Result<Holder>) -> Result<Arc<Archive>> {
        if !self.archives.contains_key(real) {
            self.archives.insert(real.into(), Arc::new(Archive::open(holder()?)?));
        }
        Ok(self.archives[real].clone())
    }
}

/// The search for one entry's files.
struct Search<'a> {
    content: &'a Content,
    subfolders: bool,
    wildcard: Option<Pattern>,
    exclude: Option<Pattern>,
    chosen: &'a mut Chosen,
    /// The folders entered, which ends loops of links.
    entered: HashSet<PathBuf>,
    /// The first file that did not match, to show when none does.
    passed_over: Option<String>,
    listing: Listing,
}

/// Why a search found no file.
enum Nothing {
    NoSuchPath,
    NoMatch,
}

impl<'a> Search<'a> {
    fn new(content: &'a Content, subfolders: bool, chosen: &'a mut Chosen) -> Search<'a> {
        let (entered, listing) = Default::default();
        Search { content, subfolders, wildcard: None, exclude: None, chosen, entered, passed_over: None, listing }
    }

    fn start(&mut self, name: &str, path: &Path) -> Result<Option<Nothing>> {
        if name.is_empty() {
            return Err(Error::new("a file entry has no path").remedy("Choose a file or folder, or remove the entry."));
        }
        let nothing = if is_url(name) { self.remote(name)? } else { self.local(name, path)? };
        self.listing.missing = self.listing.sources.is_empty() && self.listing.repeated == 0;
        Ok(self.listing.missing.then_some(nothing))
    }

    fn local(&mut self, name: &str, path: &Path) -> Result<Nothing> {
        Ok(match fs::metadata(path) {
            _ if name == STANDARD => {
                self.choose(STANDARD.into(), Source::stdin());
                Nothing::NoMatch
            }
            Ok(metadata) if metadata.is_dir() => self.folder(name, path).map(|()| Nothing::NoMatch)?,
            Ok(metadata) => {
                match is_zip(name) {
                    true => self.archive(
                        name,
                        Archive::open(Holder::File(path.into())),
                        &resolved(path),
                        self.wildcard.clone().as_ref(),
                    ),
                    false => self.choose(resolved(path), Source::file(name, path.into(), &metadata)),
                }
                Nothing::NoMatch
            }
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                self.named_member(name, path).map(|()| Nothing::NoSuchPath).map_err(|error| error.in_file(name))?
            }
            Err(error) => return Err(Error::from(error).in_file(name)),
        })
    }

    fn folder(&mut self, name: &str, path: &Path) -> Result<()> {
        let real = resolved(path);
        if !self.entered.insert(real.clone()) {
            return Ok(());
        }
        let read =
            || -> io::Result<Vec<_>> { fs::read_dir(path)?.map(|one| one.map(|one| (one.file_name(), one))).collect() };
        let mut entries = read().map_err(|error| Error::from(error).in_file(name))?;
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let wildcard = self.wildcard.clone();
        for (file_name, entry) in entries {
            let bare = file_name.to_string_lossy();
            if is_junk(&bare) {
                continue;
            }
            let (name, path) = (join(name, &bare), entry.path());
            // The folder itself says what kind each entry is, so only links and chosen files cost a `stat`.
            let kind = entry.file_type().map_err(|error| Error::from(error).in_file(&name))?;
            let linked = kind.is_symlink().then(|| fs::metadata(&path));
            let kind = linked.as_ref().and_then(|target| target.as_ref().ok()).map_or(kind, fs::Metadata::file_type);
            if kind.is_dir() && self.subfolders {
                self.folder(&name, &path)?;
            } else if (kind.is_file() || kind.is_symlink()) && self.wants(&name, &bare, wildcard.as_ref()) {
                let real = if linked.is_some() { resolved(&path) } else { real.join(&file_name) };
                match linked.unwrap_or_else(|| entry.metadata()) {
                    Ok(_) if is_zip(&bare) => self.archive(&name, Archive::open(Holder::File(path)), &real, None),
                    Ok(metadata) => self.choose(real, Source::file(&name, path, &metadata)),
                    Err(error) => self.choose(real, Source::damaged(&name, error.into())),
                }
            }
        }
        Ok(())
    }

    /// Chooses among the members, in whichever of the archive's folders they are.
    fn archive(&mut self, name: &str, archive: Result<Archive>, real: &Path, wildcard: Option<&Pattern>) {
        let archive = match archive {
            Ok(archive) => Arc::new(archive),
            Err(error) => return self.choose(real.into(), Source::damaged(name, error)),
        };
        for (number, member) in archive.members.iter().enumerate() {
            let name = join(name, &member.name);
            if self.wants(&name, member.name.rsplit('/').next().unwrap_or_default(), wildcard) {
                self.member(&name, real, &archive, number);
            }
        }
    }

    /// Chooses the member that a path such as `c.zip/export/data.xml` names, if there is one.
    fn named_member(&mut self, name: &str, path: &Path) -> Result<()> {
        if let Some(holder) = path.ancestors().find(|above| is_zip(&above.to_string_lossy()) && above.is_file()) {
            let real = resolved(holder);
            let archive = self.chosen.archive(&real, || Ok(Holder::File(holder.into())))?;
            let inside = path.strip_prefix(holder).unwrap_or(path).to_string_lossy().replace('\\', "/");
            if let Some(number) = archive.find(&inside) {
                self.member(name, &real, &archive, number);
            }
        }
        Ok(())
    }

    fn member(&mut self, name: &str, real: &Path, archive: &Arc<Archive>, number: usize) {
        let source = if is_zip(name) {
            let error = Error::new("an archive inside an archive cannot be read");
            Source::damaged(name, error.remedy("Unpack the outer one, or leave this one out with `exclude`."))
        } else {
            Source::member(name, archive, number)
        };
        self.choose(real.join(number.to_string()), source);
    }

    fn wants(&mut self, name: &str, bare: &str, wildcard: Option<&Pattern>) -> bool {
        if !wildcard.map_or_else(|| suits(bare, self.content) || is_zip(bare), |wildcard| wildcard.matches(bare)) {
            self.passed_over.get_or_insert_with(|| bare.into());
            return false;
        }
        let excluded = self.exclude.as_ref().is_some_and(|exclude| exclude.matches(bare));
        self.listing.excluded.extend(excluded.then(|| name.into()));
        !excluded
    }

    fn choose(&mut self, real: PathBuf, source: Source) {
        match self.chosen.files.insert(real.into()) {
            true => self.listing.sources.push(source),
            false => self.listing.repeated += 1,
        }
    }
}

impl Nothing {
    /// The error of a required entry, and the key that it is about.
    fn explain(self, search: &Search, wildcard: &str, path: &Path) -> (Error, &'static str) {
        let others = search.passed_over.as_ref().map(|name| format!(" (there is {})", quote(name))).unwrap_or_default();
        let (problem, remedy, key) = match self {
            Nothing::NoSuchPath => {
                let local = std::path::absolute(path).ok().filter(|_| !is_url(&path.to_string_lossy()));
                let sought = local.map(|path| format!(" (looked for {})", path.display())).unwrap_or_default();
                let remedy = match path.to_string_lossy() {
                    text if text.contains('*') => {
                        "Give the folder as the path, and the pattern as a step's `wildcard`."
                    }
                    text if text.contains("%20") && !text.starts_with("http") => "Write a space for each %20.",
                    _ => "Correct the path.",
                };
                (format!("there is no such file or folder{sought}"), remedy, "path")
            }
            Nothing::NoMatch if !search.listing.excluded.is_empty() => {
                ("every file that matches is excluded".into(), "Change `exclude`.", "exclude")
            }
            Nothing::NoMatch if wildcard.is_empty() => (
                format!("it holds no file whose name ends in .{}{others}", extensions(search.content).join(", .")),
                "Name the files, or set a step's `wildcard` or `subfolders`.",
                "path",
            ),
            Nothing::NoMatch => (
                format!("no file matches {}{others}", quote(wildcard)),
                "Change `wildcard`, which must match a whole name, or set `subfolders` or `required: false`.",
                "wildcard",
            ),
        };
        (Error::new(problem).remedy(remedy), key)
    }
}

fn join(folder: &str, name: &str) -> String {
    let folder = super::remote::without_query(folder);
    [folder, if folder.ends_with(std::path::is_separator) { "" } else { "/" }, name].concat()
}

/// A pipe or a broken link has no resolved path, and stands for itself.
fn resolved(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.into())
}
