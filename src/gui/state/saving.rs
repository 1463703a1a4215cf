//! The writing of a step's file, for Save, Save As and Export.

use std::{
    fs,
    path::{Path, PathBuf},
};

use super::{document::Document, task::Shared};
use crate::{Error, Result, Step, gui::paths, kettle, output};

/// What a path is asked for.
#[derive(Clone, Copy, PartialEq)]
pub enum PathPurpose {
    Open,
    SaveAs,
    Export,
}

pub enum Saved {
    /// Nothing was written, since something at this path would be lost, as the sentence `loss` says.
    InTheWay {
        purpose: PathPurpose,
        path: PathBuf,
        loss: &'static str,
    },
    /// With the step as it was before its paths were moved.
    Step {
        path: PathBuf,
        step: Shared<Step>,
    },
    Export {
        path: PathBuf,
        notes: Vec<Error>,
    },
}

/// What a worker needs of a document to write it.
pub struct DocumentSnapshot {
    step: Shared<Step>,
    folder: PathBuf,
    own_path: Option<PathBuf>,
    /// What the file at `own_path` should hold.
    last_saved: Shared<Step>,
}

impl DocumentSnapshot {
    pub fn of(document: &Document) -> DocumentSnapshot {
        DocumentSnapshot {
            step: document.recorded().clone(),
            folder: document.folder.clone(),
            own_path: document.path.clone(),
            last_saved: document.last_saved(),
        }
    }

    /// Writes the step to `path`. Unless `replace` is set, it stops where anything would be lost.
    pub fn write(self, purpose: PathPurpose, path: &Path, replace: bool) -> Result<Saved> {
        let DocumentSnapshot { step, folder, own_path, last_saved } = self;
        output::check_local(path)?;
        let in_file = |error| Error::from(error).in_file(path.display());
        fs::create_dir_all(path.parent().unwrap_or(&folder)).map_err(in_file)?;
        let path = paths::real(path)?;
        let expected = (own_path.as_ref() == Some(&path)).then_some(&*last_saved);
        if let Some(loss) = loss(&path, expected)
            && !replace
        {
            return Ok(Saved::InTheWay { purpose, path, loss });
        }
        if purpose == PathPurpose::Export {
            let exported = kettle::export(&step.without_secrets(), &folder, &path)?;
            output::write_file(&path, exported.text.as_bytes())?;
            return Ok(Saved::Export { path, notes: exported.report });
        }
        let moved = step.moved(&folder, path.parent().unwrap_or(&folder));
        output::write_file(&path, moved.to_ron().as_bytes())?;
        Ok(Saved::Step { path, step })
    }
}

/// The path that the dialog offers: the step's own or one after its name, with the ending that suits the purpose.
pub fn suggested_path(document: &Document, purpose: PathPurpose) -> PathBuf {
    let extension = match purpose {
        PathPurpose::Open => return PathBuf::new(),
        PathPurpose::SaveAs => "ron",
        PathPurpose::Export => "ktr",
    };
    let after_name = || document.folder.join(paths::file_stem(&document.step.name, "step"));
    document.path.clone().unwrap_or_else(after_name).with_extension(extension)
}

/// What writing to `path` would cost. If it is the step's own file, `saved` is what that should hold.
fn loss(path: &Path, saved: Option<&Step>) -> Option<&'static str> {
    let is_unchanged =
        |saved: &Step| Step::load(path).is_ok_and(|found| found == *saved || found == saved.without_secrets());
    match saved {
        _ if !path.exists() => None,
        None => Some("There is a file of this name already."),
        Some(saved) if !is_unchanged(saved) => Some("Another program has changed it."),
        Some(_) => has_comments(&fs::read(path).ok()?).then_some("It has comments, which saving does not keep."),
    }
}

/// Strings are matched too, so that the `//` in `"s3://bucket"` is not taken for a comment.
fn has_comments(ron: &[u8]) -> bool {
    let text_or_comment = regex::bytes::Regex::new(r#""(\\.|[^"\\])*"|/[/*]"#).expect("a test uses the pattern");
    text_or_comment.find_iter(ron).any(|found| found.as_bytes()[0] == b'/')
}
