//! The search for one entry's files, in folders and archives.

use std::{
    ffi::OsString,
    fs, io,
    path::{Path, PathBuf, is_separator},
    sync::Arc,
};

use foldhash::{HashMap, HashSet};

use super::Listing;
use crate::{
    Error, Result,
    error::quote,
    files::{
        Pattern, STANDARD, Source,
        archive::{Archive, ArchiveFile},
        glob::{Glob, glob_folder},
        names::{extensions, has_usual_extension, is_junk, is_zip, may_be_data},
        remote::{is_url, without_query},
    },
    step::Content,
};

/// What the searches so far have found.
#[derive(Default)]
pub struct ChosenFiles {
    /// By their paths with all links resolved.
    files: HashSet<OsString>,
    /// The archives whose members were named, so that naming thousands reads a directory once.
    archives: HashMap<PathBuf, Arc<Archive>>,
}

impl ChosenFiles {
    /// The archive at this path, which is opened the first time.
    pub fn archive(&mut self, real_path: &Path, file: impl FnOnce() -> Result<ArchiveFile>) -> Result<Arc<Archive>> {
        if !self.archives.contains_key(real_path) {
            self.archives.insert(real_path.into(), Arc::new(Archive::open(file()?)?));
        }
        Ok(self.archives[real_path].clone())
    }
}

/// Which files of a folder or an archive are wanted. By default, those whose extension suits.
#[derive(Default)]
pub struct FileFilter {
    wildcard: Option<Pattern>,
    glob: Option<Glob>,
}

/// Why a search chose no file. It is an error if the entry is required.
pub struct NothingFound {
    pub error: Error,
    /// The key of the entry that should be changed.
    pub key: &'static str,
}

/// The search for one entry's files, which fills its [`Listing`].
///
/// A file goes by three paths here: its `name` is shown to people and starts as the entry does, its
/// `path` is opened, and its `real_path` has all links resolved, so that no file is chosen twice.
pub struct FileSearch<'a> {
    content: &'a Content,
    /// Where relative paths start.
    base: &'a Path,
    subfolders: bool,
    pub exclude: Option<Pattern>,
    pub chosen: &'a mut ChosenFiles,
    /// The folders entered, which ends loops of links.
    entered: HashSet<PathBuf>,
    /// The first file that did not match, to show when none does.
    example: Option<String>,
    pub listing: Listing,
}

impl<'a> FileSearch<'a> {
    pub fn new(content: &'a Content, base: &'a Path, subfolders: bool, chosen: &'a mut ChosenFiles) -> FileSearch<'a> {
        FileSearch {
            content,
            base,
            subfolders,
            exclude: None,
            chosen,
            entered: HashSet::default(),
            example: None,
            listing: Listing::default(),
        }
    }

    /// Chooses the entry's files, and says why if there is none.
    pub fn run(&mut self, path: &Path, wildcard: Option<Pattern>) -> Result<Option<NothingFound>> {
        let name = &*path.to_string_lossy();
        let mut filter = FileFilter { wildcard, glob: None };
        if name.is_empty() {
            return Err(Error::new("a file entry has no path").remedy("Choose a file or folder, or remove the entry."));
        }
        // `a*.xml` is a glob only if no file has that very name. Windows and some stores refuse to look for one.
        let exists = match (self.find(path, &filter), glob_folder(name)) {
            (Ok(false) | Err(_), Some(folder)) => {
                filter.glob = Some(Glob::new(name, folder)?);
                let archive = Some(folder.trim_end_matches(is_separator)).filter(|name| is_zip(name));
                self.find(archive.unwrap_or(folder).as_ref(), &filter)?
            }
            (exists, _) => exists?,
        };
        self.listing.missing = self.listing.sources.is_empty() && self.listing.repeated == 0;
        Ok(self.listing.missing.then(|| if exists { self.no_match(&filter) } else { self.no_such_path(name) }))
    }

    /// Chooses what is at a path, and tells whether that exists.
    fn find(&mut self, path: &Path, filter: &FileFilter) -> Result<bool> {
        let name = &*path.to_string_lossy();
        if is_url(name) {
            return self.remote(name, filter);
        }
        let path = &self.base.join(if name.is_empty() { ".".as_ref() } else { path });
        if name == STANDARD {
            self.choose(STANDARD.into(), Source::stdin());
            return Ok(true);
        }
        match fs::metadata(path) {
            Ok(metadata) if metadata.is_dir() => self.folder(name, path, filter)?,
            Ok(_) if is_zip(name) => {
                self.archive(name, Archive::open(ArchiveFile::local(path.into())), &resolved(path), filter)
            }
            Ok(metadata) => self.choose(resolved(path), Source::file(name, path.into(), &metadata)),
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                self.named_member(name, path).map_err(|error| error.in_file(name))?;
                return Ok(false);
            }
            Err(error) => return Err(Error::from(error).in_file(name)),
        }
        Ok(true)
    }

    fn folder(&mut self, name: &str, path: &Path, filter: &FileFilter) -> Result<()> {
        let real_path = resolved(path);
        if !self.entered.insert(real_path.clone()) {
            return Ok(());
        }
        for (file_name, entry) in sorted_entries(path).map_err(|error| Error::from(error).in_file(name))? {
            let bare_name = file_name.to_string_lossy();
            if is_junk(&bare_name) {
                continue;
            }
            let name = join(name, &bare_name);
            let path = entry.path();
            // The folder itself says what kind each entry is, so only links and chosen files cost a `stat`.
            let own_kind = entry.file_type().map_err(|error| Error::from(error).in_file(&name))?;
            let link_target = if own_kind.is_symlink() { Some(fs::metadata(&path)) } else { None };
            let kind = match &link_target {
                Some(Ok(target)) => target.file_type(),
                // A broken link stays a link, and counts as a damaged file if its name is wanted.
                _ => own_kind,
            };
            if kind.is_dir() {
                if self.admit_folder(&name, filter) {
                    self.folder(&name, &path, filter)?;
                }
            } else if (kind.is_file() || kind.is_symlink()) && self.admit_file(&name, &bare_name, filter) {
                let real_path = if link_target.is_some() { resolved(&path) } else { real_path.join(&file_name) };
                match link_target.unwrap_or_else(|| entry.metadata()) {
                    Ok(_) if is_zip(&bare_name) => {
                        self.archive(&name, Archive::open(ArchiveFile::local(path)), &real_path, &FileFilter::default())
                    }
                    Ok(metadata) => self.choose(real_path, Source::file(&name, path, &metadata)),
                    Err(error) => self.choose(real_path, Source::damaged(&name, error.into())),
                }
            }
        }
        if filter.glob.is_some() {
            // A glob matches by name, so other files of this folder may match when a link leads here again.
            self.entered.remove(&real_path);
        }
        Ok(())
    }

    /// Chooses among the members, in whichever of the archive's folders they are.
    pub fn archive(&mut self, name: &str, archive: Result<Archive>, real_path: &Path, filter: &FileFilter) {
        let archive = match archive {
            Ok(archive) => Arc::new(archive),
            Err(error) => return self.choose(real_path.into(), Source::damaged(name, error)),
        };
        for (number, member) in archive.members.iter().enumerate() {
            let name = join(name, &member.name);
            let bare_name = member.name.rsplit('/').next().unwrap_or_default();
            if self.admit_file(&name, bare_name, filter) {
                self.member(&name, real_path, &archive, number);
            }
        }
    }

    /// Chooses the member that a path such as `c.zip/export/data.xml` names, if there is one.
    fn named_member(&mut self, name: &str, path: &Path) -> Result<()> {
        for archive_path in path.ancestors().filter(|above| is_zip(&above.to_string_lossy())) {
            if !archive_path.is_file() {
                continue;
            }
            let real_path = resolved(archive_path);
            let archive = self.chosen.archive(&real_path, || Ok(ArchiveFile::local(archive_path.into())))?;
            let inside = path.strip_prefix(archive_path).unwrap_or(path).to_string_lossy().replace('\\', "/");
            if let Some(number) = archive.find(&inside) {
                self.member(name, &real_path, &archive, number);
            }
            break;
        }
        Ok(())
    }

    pub fn member(&mut self, name: &str, real_path: &Path, archive: &Arc<Archive>, number: usize) {
        let source = if is_zip(name) {
            let error = Error::new("an archive inside an archive cannot be read");
            Source::damaged(name, error.remedy("Unpack the outer one, or leave this one out with `exclude`."))
        } else {
            Source::member(name, archive, number)
        };
        self.choose(real_path.join(number.to_string()), source);
    }

    /// Decides whether to search a subfolder, and lists one that is passed over.
    pub fn admit_folder(&mut self, folder: &str, filter: &FileFilter) -> bool {
        let glob = filter.glob.as_ref();
        let folder = folder.trim_end_matches('/');
        let is_in_scope = glob.is_none_or(|glob| glob.matches_above(folder, self.subfolders));
        if (is_in_scope && self.subfolders) || glob.is_some_and(|glob| glob.leads_through(folder)) {
            return true;
        }
        let is_hidden = folder.rsplit('/').next().is_some_and(|bare_name| bare_name.starts_with('.'));
        if is_in_scope && !is_hidden && filter.wildcard.is_none() {
            self.listing.passed_over.push(format!("{folder}/"));
        }
        false
    }

    /// Decides whether to read a file of a folder or an archive, and lists one that is excluded or passed over.
    pub fn admit_file(&mut self, name: &str, bare_name: &str, FileFilter { wildcard, glob }: &FileFilter) -> bool {
        // As after a shell's expansion, a file that a glob matches counts as named, and a folder is searched.
        let is_named = glob.as_ref().is_some_and(|glob| glob.matches(name));
        let is_in_scope = is_named || glob.as_ref().is_none_or(|glob| glob.matches_above(name, self.subfolders));
        let fits = match wildcard {
            Some(wildcard) => wildcard.matches(bare_name),
            None => is_named || has_usual_extension(bare_name, self.content) || is_zip(bare_name),
        };
        let is_excluded = self.exclude.as_ref().is_some_and(|exclude| exclude.matches(bare_name));
        if is_in_scope && fits {
            if is_excluded {
                self.listing.excluded.push(name.into());
            }
            return !is_excluded;
        }
        self.example.get_or_insert_with(|| bare_name.into());
        // `A.XML` only just misses the wildcard `*.xml`.
        let is_near_miss = match wildcard {
            Some(wildcard) => wildcard.matches(&bare_name.to_lowercase()),
            None => may_be_data(bare_name),
        };
        if is_in_scope && is_near_miss && !is_excluded {
            self.listing.passed_over.push(name.into());
        }
        false
    }

    /// Adds a source to the listing, unless this or an earlier entry has chosen its file.
    pub fn choose(&mut self, real_path: PathBuf, source: Source) {
        if self.chosen.files.insert(real_path.into()) {
            self.listing.sources.push(source);
        } else {
            self.listing.repeated += 1;
        }
    }

    fn no_such_path(&self, name: &str) -> NothingFound {
        let local = std::path::absolute(self.base.join(name)).ok().filter(|_| !is_url(name));
        let sought = local.map(|path| format!(" (looked for {})", path.display())).unwrap_or_default();
        let is_encoded = name.contains("%20") && !name.starts_with("http");
        let remedy = if is_encoded { "Write a space for each %20." } else { "Correct the path." };
        NothingFound::new("path", format!("there is no such file or folder{sought}"), remedy)
    }

    fn no_match(&self, filter: &FileFilter) -> NothingFound {
        let example = self.example.as_ref().or(self.listing.passed_over.first());
        let others = example.map(|name| format!(" (there is {})", quote(name))).unwrap_or_default();
        if !self.listing.excluded.is_empty() {
            NothingFound::new("exclude", "every file that matches is excluded", "Change `exclude`.")
        } else if let Some(wildcard) = &filter.wildcard {
            NothingFound::new(
                "wildcard",
                format!("no file matches {}{others}", quote(wildcard.text())),
                "Change `wildcard`, which must match a whole name, or set `subfolders` or `required: false`.",
            )
        } else if filter.glob.is_some() {
            NothingFound::new("path", format!("no file matches this pattern{others}"), "Correct the path.")
        } else {
            NothingFound::new(
                "path",
                format!("it holds no file whose name ends in .{}{others}", extensions(self.content).join(", .")),
                "Name the files, or add a pattern to the path, such as `/*.camt` or `/**/*.xml`.",
            )
        }
    }
}

impl NothingFound {
    fn new(key: &'static str, problem: impl Into<String>, remedy: &str) -> NothingFound {
        NothingFound { error: Error::new(problem).remedy(remedy), key }
    }
}

/// What a folder holds, in name order. Each name is kept beside its entry, since asking for it allocates.
fn sorted_entries(folder: &Path) -> io::Result<Vec<(OsString, fs::DirEntry)>> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        entries.push((entry.file_name(), entry));
    }
    entries.sort_unstable_by(|(a, _), (b, _)| a.cmp(b));
    Ok(entries)
}

/// The name that is shown for something in a folder or an archive.
fn join(folder: &str, name: &str) -> String {
    let folder = without_query(folder);
    [folder, if folder.is_empty() || folder.ends_with(is_separator) { "" } else { "/" }, name].concat()
}

/// A pipe or a broken link has no resolved path, and stands for itself.
fn resolved(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.into())
}
