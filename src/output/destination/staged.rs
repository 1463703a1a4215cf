//! Staged files: each is written under a hidden name beside its final path, and renamed at the end.
//!
//! All of them are listed in one place, so that Ctrl-C can remove them.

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

pub const HIDDEN_PREFIX: &str = ".xmlstep-";

/// The hidden files of this process.
static HIDDEN_FILES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// While this is held, [`abandon`] waits. So does making or dropping a [`StagedFile`], even on the same thread.
pub fn delay_interrupt() -> MutexGuard<'static, Vec<PathBuf>> {
    lock(&HIDDEN_FILES)
}

/// Removes every unfinished file and ends the process. A commit that has begun to change outputs ends first.
pub fn abandon(status: i32) -> ! {
    let hidden_files = lock(&HIDDEN_FILES);
    for path in hidden_files.iter() {
        _ = fs::remove_file(path);
    }
    files::remote::abandon();
    std::process::exit(status)
}

/// An unfinished file, which is removed when this is dropped.
pub struct StagedFile {
    pub hidden_path: PathBuf,
    pub final_path: PathBuf,
}

impl StagedFile {
    /// Makes an empty hidden file beside `final_path`, with the permissions of the file that it will replace.
    pub fn create(final_path: &Path, inputs: &[Source]) -> Result<(StagedWriter, StagedFile)> {
        let earlier = fs::metadata(final_path).ok();
        if earlier.as_ref().is_some_and(fs::Metadata::is_file) {
            check_no_input(same_file::Handle::from_path(final_path), inputs)?;
        }
        check_replaceable(final_path)?;

        let mut builder = tempfile::Builder::new();
        builder.prefix(HIDDEN_PREFIX).suffix(".tmp");
        // A temporary file is private, but a new output should be like any new file, which only the umask limits.
        #[cfg(unix)]
        if earlier.is_none() {
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        }
        // The list is locked first, so that Ctrl-C cannot come between making the file and listing it.
        let mut hidden_files = lock(&HIDDEN_FILES);
        let folder = final_path.parent().unwrap_or(final_path);
        let made = builder.tempfile_in(folder).map_err(|error| cannot_create_error(error, folder))?;
        let (file, hidden_path) = made.keep().map_err(io::Error::from)?;
        hidden_files.push(hidden_path.clone());
        drop(hidden_files);

        #[cfg(unix)]
        if let Some(earlier) = &earlier {
            copy_owner_and_mode(earlier, &file);
        }
        Ok((StagedWriter(file), StagedFile { hidden_path, final_path: final_path.into() }))
    }

    /// A private file in the folder for temporary ones. It is never renamed, so its two paths are the same.
    pub fn temporary() -> Result<(StagedWriter, StagedFile)> {
        let mut hidden_files = lock(&HIDDEN_FILES);
        let made = tempfile::Builder::new().prefix(HIDDEN_PREFIX).tempfile()?;
        let (file, hidden_path) = made.keep().map_err(io::Error::from)?;
        hidden_files.push(hidden_path.clone());
        Ok((StagedWriter(file), StagedFile { final_path: hidden_path.clone(), hidden_path }))
    }

    pub fn folder(&self) -> Option<&Path> {
        self.final_path.parent()
    }

    /// Gives it its final path, in place of any file that is there.
    pub fn rename(&self) -> Result<()> {
        fs::rename(&self.hidden_path, &self.final_path).map_err(not_replaceable_error)
    }
}

impl Drop for StagedFile {
    fn drop(&mut self) {
        let mut hidden_files = lock(&HIDDEN_FILES);
        _ = fs::remove_file(&self.hidden_path);
        hidden_files.retain(|path| *path != self.hidden_path);
    }
}

/// Copies as much as it can. Not every user may give a file away, and not every file system has owners or modes.
#[cfg(unix)]
fn copy_owner_and_mode(earlier: &fs::Metadata, file: &File) {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
    const GROUP_BITS: u32 = 0o070;

    let group = Some(earlier.gid());
    let changed = fchown(file, Some(earlier.uid()), group).or_else(|_| fchown(file, None, group));
    let mut mode = earlier.mode();
    if changed.is_err() {
        // The file has another group, which may do only what anyone could: `rw-rw-r--` becomes `rw-r--r--`.
        let bits_of_others = mode << 3;
        mode &= !GROUP_BITS | bits_of_others;
    }
    _ = file.set_permissions(PermissionsExt::from_mode(mode));
}

/// Takes the bytes of a [`StagedFile`].
pub struct StagedWriter(File);

impl Write for StagedWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    /// A network file system may tell of a full disk only when the file is closed, which `drop` would ignore.
    /// So this closes a copy of the descriptor.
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
    let Ok(file) = file else { return Ok(()) };
    let length = match file.as_file().metadata() {
        Ok(metadata) if metadata.is_file() => metadata.len(),
        _ => return Ok(()),
    };
    for input in inputs {
        if input.is_in(&file, length) {
            return Err(also_an_input_error(input));
        }
    }
    Ok(())
}

/// Fails for a folder, a write-protected file, and a file that Windows has locked for another program.
pub fn check_replaceable(path: &Path) -> Result<()> {
    let Err(error) = OpenOptions::new().write(true).open(path) else { return Ok(()) };
    if path.is_dir() {
        return Err(folder_error());
    }
    match error.kind() {
        io::ErrorKind::NotFound => Ok(()),
        io::ErrorKind::NotADirectory | io::ErrorKind::InvalidFilename => {
            Err(Error::new(format!("no file can have this path: {error}")).remedy("Correct the path."))
        }
        _ => Err(not_replaceable_error(error)),
    }
}

pub fn also_an_input_error(input: &Source) -> Error {
    Error::new(format!("the output is also an input ({})", input.name))
        .remedy("Write to another file, or leave this one out with `exclude`.")
}

pub fn folder_error() -> Error {
    Error::new("the output is a folder").remedy("Add a file name to the path.")
}

fn cannot_create_error(error: io::Error, folder: &Path) -> Error {
    if error.kind() == io::ErrorKind::NotFound {
        return Error::new(format!("there is no folder {}", folder.display()))
            .remedy("Create the folder, or correct the path.");
    }
    Error::new(format!("no file can be made beside it: {error}")).remedy("Choose a folder that you may write to.")
}

fn not_replaceable_error(error: io::Error) -> Error {
    Error::new(format!("the file cannot be replaced: {error}"))
        .remedy("Close it if Excel or another program has it open, check its permissions, or write to another file.")
}
