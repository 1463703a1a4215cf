//! Where bytes go.

use std::{
    fs::{self, OpenOptions},
    io::{self, Write},
    path::{Path, PathBuf, is_separator},
};

use super::{
    remote,
    staged::{Staged, check_no_input, is_a_folder},
};
use crate::{
    Result,
    files::{Source, remote::Url},
};

/// What discards all that is written to it.
const NOWHERE: &str = if cfg!(windows) { r"\\.\nul" } else { "/dev/null" };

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
    /// No output can go there.
    Folder,
}

impl Target {
    /// Judges by the path's spelling alone.
    pub fn guess(path: &Path) -> Target {
        let spelt = path.to_string_lossy();
        if let Ok(url) = Url::parse(&spelt) {
            return Target::Remote(url);
        }
        // On Windows this also makes a device's path of `NUL`.
        let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
        match path.to_str().unwrap_or_default() {
            "/dev/stdout" | "/dev/fd/1" => Target::Stdout,
            "/dev/stderr" => Target::Stream(path),
            whole if whole.eq_ignore_ascii_case(NOWHERE) => Target::Stream(NOWHERE.into()),
            whole if whole.starts_with("/dev/fd/") || whole.starts_with(r"\\.\pipe\") => Target::Stream(path),
            _ if spelt.ends_with(is_separator) => Target::Folder,
            _ => Target::File(path),
        }
    }

    /// Looks at what is there, and follows links even if they lead to no file yet.
    pub fn find(path: &Path) -> Target {
        let mut path = match Target::guess(path) {
            Target::File(path) => path,
            other => return other,
        };
        match fs::metadata(&path) {
            Ok(found) if found.is_dir() => return Target::Folder,
            Ok(found) if !found.is_file() => return Target::Stream(path),
            // A link that the system will not follow, such as a stranger's in /tmp, fails when it is opened.
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Target::File(path),
            _ => {}
        }
        // The system follows no longer chain either.
        for _ in 0..40 {
            let Ok(link) = fs::read_link(&path) else { break };
            path = path.with_file_name("").join(link);
        }
        let real = || Some(dunce::canonicalize(path.parent()?).ok()?.join(path.file_name()?));
        Target::File(real().unwrap_or(path))
    }

    /// Whether it is written whole, here or elsewhere.
    pub fn is_file(&self) -> bool {
        matches!(self, Target::File(_) | Target::Remote(_))
    }

    /// What two targets have in common if they would get in each other's way.
    pub fn identity(&self) -> Option<PathBuf> {
        match self {
            Target::Stdout => Some(PathBuf::new()),
            Target::Stream(path) if path == Path::new(NOWHERE) => None,
            Target::Folder => None,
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
            Target::Stdout => {
                check_no_input(same_file::Handle::stdout(), inputs)?;
                (Box::new(io::stdout()), None)
            }
            Target::Stream(path) => (Box::new(OpenOptions::new().append(true).open(path)?), None),
            Target::File(path) => {
                let (file, staged) = Staged::create(path, inputs)?;
                (Box::new(file), Some(staged))
            }
            Target::Folder => return Err(is_a_folder()),
            Target::Remote(url) => {
                remote::check_place(url, inputs)?;
                let (file, staged) = Staged::temporary()?;
                (Box::new(file), Some(staged))
            }
        })
    }
}
