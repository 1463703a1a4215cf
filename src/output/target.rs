//! Where bytes go. A file is written under a hidden name beside its place, and renamed at the end.

use std::{
    fs::{self, File, OpenOptions},
    io::{self, Write},
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard},
};

use super::remote;
use crate::{
    Error, Result,
    files::{self, Source, remote::Url},
    parallel::lock,
};

/// The bytes of one output.
pub type Sink = Box<dyn Write + Send>;

/// What an output's path leads to.
#[derive(Clone, Debug, PartialEq)]
pub enum Target {
    Stdout,
    /// A pipe or a device, which is written as the run goes.
    Stream(PathBuf),
    File(PathBuf),
    Remote(Url),
}

impl Target {
    /// Judges by the path's spelling alone.
    pub fn guess(path: &Path) -> Target {
        if let Ok(url) = Url::parse(&path.to_string_lossy()) {
            return Target::Remote(url);
        }
        let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
        match path.to_str() {
            Some("/dev/stdout" | "/dev/fd/1") => Target::Stdout,
            Some("/dev/null" | "/dev/stderr") => Target::Stream(path),
            _ if path.starts_with("/dev/fd") => Target::Stream(path),
            _ => Target::File(path),
        }
    }

    /// Looks at what is there, and follows links even if they lead to no file yet.
    pub fn find(path: &Path) -> Target {
        let mut path = match Target::guess(path) {
            Target::File(path) => path,
            other => return other,
        };
        if fs::metadata(&path).is_ok_and(|found| !found.is_file() && !found.is_dir()) {
            return Target::Stream(path);
        }
        // The system follows no longer chain either, so a loop is reported when the file is opened.
        for _ in 0..40 {
            let Ok(link) = fs::read_link(&path) else { break };
            path = path.with_file_name("").join(link);
        }
        let real = || Some(fs::canonicalize(path.parent()?).ok()?.join(path.file_name()?));
        Target::File(real().unwrap_or(path))
    }

    /// What two targets have in common if they would get in each other's way.
    pub fn identity(&self) -> Option<PathBuf> {
        match self {
            Target::Stdout => Some(PathBuf::new()),
            Target::Stream(path) if path == Path::new("/dev/null") => None,
            Target::File(path) if cfg!(any(windows, target_os = "macos")) => {
                Some(path.to_string_lossy().to_lowercase().into())
            }
            Target::Stream(path) | Target::File(path) => Some(path.clone()),
            Target::Remote(url) => Some(url.to_string().into()),
        }
    }

    /// A file comes with what puts it in place.
    pub fn open(&self, inputs: &[Source]) -> Result<(Sink, Option<Staged>)> {
        Ok(match self {
            Target::Stdout => (Box::new(io::stdout()), None),
            Target::Stream(path) => (Box::new(OpenOptions::new().append(true).open(path)?), None),
            Target::File(path) => {
                let (file, staged) = Staged::create(path, inputs)?;
                (Box::new(file), Some(staged))
            }
            Target::Remote(url) => {
                remote::check_place(url, inputs)?;
                let (file, staged) = Staged::temporary()?;
                (Box::new(file), Some(staged))
            }
        })
    }
}

/// The hidden files of this process.
static HIDDEN: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// While this is held, [`abandon`] waits.
pub fn hold() -> MutexGuard<'static, Vec<PathBuf>> {
    lock(&HIDDEN)
}

/// Removes every unfinished file and ends the process. Files that are being put in place all get there first.
pub fn abandon(status: i32) -> ! {
    let hidden = hold();
    hidden.iter().for_each(|path| _ = fs::remove_file(path));
    files::remote::abandon();
    std::process::exit(status)
}

/// An unfinished file, which is removed when this is dropped.
pub struct Staged {
    pub hidden: PathBuf,
    pub place: PathBuf,
}

impl Staged {
    fn create(place: &Path, inputs: &[Source]) -> Result<(File, Staged)> {
        let earlier = fs::metadata(place).ok();
        if let Some(earlier) = earlier.as_ref().filter(|earlier| earlier.is_file())
            && let Ok(handle) = same_file::Handle::from_path(place)
            && let Some(input) = inputs.iter().find(|input| input.is_in(&handle, earlier.len()))
        {
            return Err(also_an_input(input));
        }
        check_replaceable(place)?;

        let mut builder = tempfile::Builder::new();
        builder.prefix(".xmlstep-").suffix(".tmp");
        #[cfg(unix)]
        if earlier.is_none() {
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        }
        let mut all = hold();
        let folder = place.parent().unwrap_or(place);
        let made = builder.tempfile_in(folder).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => Error::new(format!("there is no folder {}", folder.display()))
                .remedy("Create the folder, or correct the path."),
            _ => Error::new(format!("no file can be made beside it: {error}"))
                .remedy("Choose a folder that you may write to."),
        })?;
        let (file, hidden) = made.keep().map_err(io::Error::from)?;
        all.push(hidden.clone());
        drop(all);

        if let Some(earlier) = earlier {
            // Not every user may give a file away, and not every file system has owners or modes.
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                _ = fchown(&file, Some(earlier.uid()), Some(earlier.gid()))
                    .or_else(|_| fchown(&file, None, Some(earlier.gid())));
            }
            _ = file.set_permissions(earlier.permissions());
        }
        Ok((file, Staged { hidden, place: place.into() }))
    }

    /// A private file in the folder for temporary ones, which is its own place.
    pub fn temporary() -> Result<(File, Staged)> {
        let mut all = hold();
        let (file, hidden) =
            tempfile::Builder::new().prefix(".xmlstep-").tempfile()?.keep().map_err(io::Error::from)?;
        all.push(hidden.clone());
        Ok((file, Staged { place: hidden.clone(), hidden }))
    }

    pub fn put_in_place(&self) -> Result<()> {
        Ok(fs::rename(&self.hidden, &self.place)?)
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        let mut all = hold();
        _ = fs::remove_file(&self.hidden);
        all.retain(|path| *path != self.hidden);
    }
}

pub fn also_an_input(input: &Source) -> Error {
    Error::new(format!("the output is also an input ({})", input.name))
        .remedy("Write to another file, or leave this one out with `exclude`.")
}

pub fn is_a_folder() -> Error {
    Error::new("the output is a folder").remedy("Add a file name to the path.")
}

/// Fails for a folder, a write-protected file, and a file that Windows has locked for another program.
pub fn check_replaceable(place: &Path) -> Result<()> {
    match OpenOptions::new().write(true).open(place) {
        Err(_) if place.is_dir() => Err(is_a_folder()),
        Err(error) if matches!(error.kind(), io::ErrorKind::NotADirectory | io::ErrorKind::InvalidFilename) => {
            Err(Error::new(format!("no file can have this path: {error}")).remedy("Correct the path."))
        }
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            Err(Error::new(format!("the file cannot be replaced: {error}"))
                .remedy("Close it in other programs and check its permissions, or write to another file."))
        }
        _ => Ok(()),
    }
}
