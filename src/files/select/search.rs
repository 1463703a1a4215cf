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
        archive::{Archive, Holder},
        glob::{Glob, glob_folder},
        names::{extensions, is_junk, is_zip, may_be_data, suits},
        remote::{is_url, without_query},
    },
    step::Content,
};

/// What the searches so far have found.
#[derive(Default)]
pub struct Chosen {
    /// By their paths with all links resolved.
    files: HashSet<OsString>,
    /// The archives whose members were named, so that naming thousands reads a directory once.
    archives: HashMap<PathBuf, Arc<Archive>>,
}

impl Chosen {
    pub fn archive(&mut self, real: &Path, holder: impl FnOnce() -> Result<Holder>) -> Result<Arc<Archive>> {
        if !self.archives.contains_key(real) {
            self.archives.insert(real.into(), Arc::new(Archive::open(holder()?)?));
        }
        Ok(self.archives[real].clone())
    }
}

/// Which files of a folder or an archive are wanted. By default, those whose extension suits.
#[derive(Default)]
pub struct Filter {
    wildcard: Option<Pattern>,
    glob: Option<Glob>,
}

pub struct Search<'a> {
    content: &'a Content,
    /// Where relative paths start.
    base: &'a Path,
    subfolders: bool,
    pub exclude: Option<Pattern>,
    pub chosen: &'a mut Chosen,
    /// The folders entered, which ends loops of links.
    entered: HashSet<PathBuf>,
    /// The first file that did not match, to show when none does.
    example: Option<String>,
    pub listing: Listing,
}

impl<'a> Search<'a> {
    pub fn new(content: &'a Content, base: &'a Path, subfolders: bool, chosen: &'a mut Chosen) -> Search<'a> {
        let (entered, listing) = Default::default();
        Search { content, base, subfolders, exclude: None, chosen, entered, example: None, listing }
    }

    /// If it finds no file, it gives the error of a required entry and the key that this is about.
    pub fn start(&mut self, path: &Path, wildcard: Option<Pattern>) -> Result<Option<(Error, &'static str)>> {
        let (name, mut filter) = (&*path.to_string_lossy(), Filter { wildcard, glob: None });
        if name.is_empty() {
            return Err(Error::new("a file entry has no path").remedy("Choose a file or folder, or remove the entry."));
        }
        // A file that has the very name comes first. Windows and some stores refuse such a name.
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
    fn find(&mut self, path: &Path, filter: &Filter) -> Result<bool> {
        let name = &*path.to_string_lossy();
        if is_url(name) {
            return self.remote(name, filter);
        }
        let path = &self.base.join(if name.is_empty() { ".".as_ref() } else { path });
        match fs::metadata(path) {
            _ if name == STANDARD => self.choose(STANDARD.into(), Source::stdin()),
            Ok(metadata) if metadata.is_dir() => self.folder(name, path, filter)?,
            Ok(_) if is_zip(name) => {
                self.archive(name, Archive::open(Holder::File(path.into())), &resolved(path), filter)
            }
            Ok(metadata) => self.choose(resolved(path), Source::file(name, path.into(), &metadata)),
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                return self.named_member(name, path).map(|()| false).map_err(|error| error.in_file(name));
            }
            Err(error) => return Err(Error::from(error).in_file(name)),
        }
        Ok(true)
    }

    fn folder(&mut self, name: &str, path: &Path, filter: &Filter) -> Result<()> {
        let real = resolved(path);
        if !self.entered.insert(real.clone()) {
            return Ok(());
        }
        let read =
            || -> io::Result<Vec<_>> { fs::read_dir(path)?.map(|one| one.map(|one| (one.file_name(), one))).collect() };
        let mut entries = read().map_err(|error| Error::from(error).in_file(name))?;
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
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
            if kind.is_dir() && self.enters(&name, filter) {
                self.folder(&name, &path, filter)?;
            } else if (kind.is_file() || kind.is_symlink()) && self.wants(&name, &bare, filter) {
                let real = if linked.is_some() { resolved(&path) } else { real.join(&file_name) };
                match linked.unwrap_or_else(|| entry.metadata()) {
                    Ok(_) if is_zip(&bare) => {
                        self.archive(&name, Archive::open(Holder::File(path)), &real, &Filter::default())
                    }
                    Ok(metadata) => self.choose(real, Source::file(&name, path, &metadata)),
                    Err(error) => self.choose(real, Source::damaged(&name, error.into())),
                }
            }
        }
        if filter.glob.is_some() {
            // It may match better under a link's name.
            self.entered.remove(&real);
        }
        Ok(())
    }

    /// Chooses among the members, in whichever of the archive's folders they are.
    pub fn archive(&mut self, name: &str, archive: Result<Archive>, real: &Path, filter: &Filter) {
        let archive = match archive {
            Ok(archive) => Arc::new(archive),
            Err(error) => return self.choose(real.into(), Source::damaged(name, error)),
        };
        for (number, member) in archive.members.iter().enumerate() {
            let name = join(name, &member.name);
            if self.wants(&name, member.name.rsplit('/').next().unwrap_or_default(), filter) {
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

    pub fn member(&mut self, name: &str, real: &Path, archive: &Arc<Archive>, number: usize) {
        let source = if is_zip(name) {
            let error = Error::new("an archive inside an archive cannot be read");
            Source::damaged(name, error.remedy("Unpack the outer one, or leave this one out with `exclude`."))
        } else {
            Source::member(name, archive, number)
        };
        self.choose(real.join(number.to_string()), source);
    }

    pub fn enters(&mut self, folder: &str, filter: &Filter) -> bool {
        let (glob, folder) = (filter.glob.as_ref(), folder.trim_end_matches('/'));
        let is_inside = glob.is_none_or(|glob| glob.matches_above(folder, self.subfolders));
        let enters = is_inside && self.subfolders || glob.is_some_and(|glob| glob.leads_through(folder));
        let is_hidden = folder.rsplit('/').next().is_some_and(|bare| bare.starts_with('.'));
        if is_inside && !enters && !is_hidden && filter.wildcard.is_none() {
            self.listing.passed_over.push(format!("{folder}/"));
        }
        enters
    }

    pub fn wants(&mut self, name: &str, bare: &str, Filter { wildcard, glob }: &Filter) -> bool {
        // As after a shell's expansion, a file that a glob matches counts as named, and a folder is searched.
        let is_named = glob.as_ref().is_some_and(|glob| glob.matches(name));
        let is_inside = is_named || glob.as_ref().is_none_or(|glob| glob.matches_above(name, self.subfolders));
        let fits = match wildcard {
            Some(wildcard) => wildcard.matches(bare),
            None => is_named || suits(bare, self.content) || is_zip(bare),
        };
        let is_excluded = self.exclude.as_ref().is_some_and(|exclude| exclude.matches(bare));
        if is_inside && fits {
            self.listing.excluded.extend(is_excluded.then(|| name.into()));
            return !is_excluded;
        }
        self.example.get_or_insert_with(|| bare.into());
        let is_near = wildcard.as_ref().map_or_else(|| may_be_data(bare), |it| it.matches(&bare.to_lowercase()));
        self.listing.passed_over.extend((is_inside && is_near && !is_excluded).then(|| name.into()));
        false
    }

    pub fn choose(&mut self, real: PathBuf, source: Source) {
        match self.chosen.files.insert(real.into()) {
            true => self.listing.sources.push(source),
            false => self.listing.repeated += 1,
        }
    }

    fn no_such_path(&self, name: &str) -> (Error, &'static str) {
        let local = std::path::absolute(self.base.join(name)).ok().filter(|_| !is_url(name));
        let sought = local.map(|path| format!(" (looked for {})", path.display())).unwrap_or_default();
        let is_encoded = name.contains("%20") && !name.starts_with("http");
        let remedy = if is_encoded { "Write a space for each %20." } else { "Correct the path." };
        (Error::new(format!("there is no such file or folder{sought}")).remedy(remedy), "path")
    }

    fn no_match(&self, Filter { wildcard, glob }: &Filter) -> (Error, &'static str) {
        let example = self.example.as_ref().or(self.listing.passed_over.first());
        let others = example.map(|name| format!(" (there is {})", quote(name))).unwrap_or_default();
        let (problem, remedy, key) = match wildcard {
            _ if !self.listing.excluded.is_empty() => {
                ("every file that matches is excluded".into(), "Change `exclude`.", "exclude")
            }
            Some(wildcard) => (
                format!("no file matches {}{others}", quote(wildcard.text())),
                "Change `wildcard`, which must match a whole name, or set `subfolders` or `required: false`.",
                "wildcard",
            ),
            None if glob.is_some() => (format!("no file matches this pattern{others}"), "Correct the path.", "path"),
            None => (
                format!("it holds no file whose name ends in .{}{others}", extensions(self.content).join(", .")),
                "Name the files, or add a pattern to the path, such as `/*.camt` or `/**/*.xml`.",
                "path",
            ),
        };
        (Error::new(problem).remedy(remedy), key)
    }
}

fn join(folder: &str, name: &str) -> String {
    let folder = without_query(folder);
    [folder, if folder.is_empty() || folder.ends_with(is_separator) { "" } else { "/" }, name].concat()
}

/// A pipe or a broken link has no resolved path, and stands for itself.
fn resolved(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.into())
}
