//! A file is written under a hidden name beside its place, and renamed at the end.

use std::{
    fs::{self, File, OpenOptions},
    io::{self, Write},
    path::{Path, PathBuf},
    sync::{Mutex, MutexGuard},
};

use crate::{
    Error, Result,
    files::{self, Source},
    parallel::lock,
};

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
    pub fn create(place: &Path, inputs: &[Source]) -> Result<(Unfinished, Staged)> {
        let earlier = fs::metadata(place).ok();
        if earlier.as_ref().is_some_and(fs::Metadata::is_file) {
            check_no_input(same_file::Handle::from_path(place), inputs)?;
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

        #[cfg(unix)]
        earlier.inspect(|earlier| inherit(&file, earlier));
        Ok((Unfinished(file), Staged { hidden, place: place.into() }))
    }

    /// A private file in the folder for temporary ones, which is its own place.
    pub fn temporary() -> Result<(Unfinished, Staged)> {
        let mut all = hold();
        let (file, hidden) =
            tempfile::Builder::new().prefix(".xmlstep-").tempfile()?.keep().map_err(io::Error::from)?;
        all.push(hidden.clone());
        Ok((Unfinished(file), Staged { place: hidden.clone(), hidden }))
    }

    pub fn put_in_place(&self) -> Result<()> {
        fs::rename(&self.hidden, &self.place).map_err(not_replaceable)
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        let mut all = hold();
        _ = fs::remove_file(&self.hidden);
        all.retain(|path| *path != self.hidden);
    }
}

/// Not every user may give a file away, and not every file system has owners or modes.
#[cfg(unix)]
fn inherit(file: &File, earlier: &fs::Metadata) {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
    let (group, mode) = (Some(earlier.gid()), earlier.mode());
    let has_group = fchown(file, Some(earlier.uid()), group).or_else(|_| fchown(file, None, group)).is_ok();
    // Another group may do only what anyone could.
    let mode = if has_group { mode } else { mode & (!0o070 | mode << 3) };
    _ = file.set_permissions(PermissionsExt::from_mode(mode));
}

/// The bytes of a [`Staged`] file.
pub struct Unfinished(File);

impl Write for Unfinished {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    /// A network file system may tell of a full disk only when the file is closed, which `drop` would ignore.
    #[cfg_attr(unix, expect(unsafe_code))]
    fn flush(&mut self) -> io::Result<()> {
        #[cfg(unix)]
        // SAFETY: the descriptor is a new one that nothing else knows.
        if unsafe { libc::close(std::os::fd::IntoRawFd::into_raw_fd(self.0.try_clone()?)) } != 0 {
            return Err(io::Error::last_os_error());
        }
        Ok(())
    }
}

/// Fails if a file that is to be written is one of the inputs, under whatever name.
pub fn check_no_input(file: io::Result<same_file::Handle>, inputs: &[Source]) -> Result<()> {
    let find = || {
        let file = file.ok()?;
        let length = file.as_file().metadata().ok().filter(fs::Metadata::is_file)?.len();
        inputs.iter().find(|input| input.is_in(&file, length))
    };
    find().map_or(Ok(()), |input| Err(also_an_input(input)))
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
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(not_replaceable(error)),
        _ => Ok(()),
    }
}

fn not_replaceable(error: io::Error) -> Error {
    Error::new(format!("the file cannot be replaced: {error}"))
        .remedy("Close it if Excel or another program has it open, check its permissions, or write to another file.")
}
