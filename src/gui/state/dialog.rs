//! The questions that the window can ask, and what is to follow their answers.

use std::path::PathBuf;

use super::{opening::KettleImport, saving::PathPurpose};
use crate::Error;

/// Something that ends the work on the open step.
#[derive(Clone, PartialEq)]
pub enum Intent {
    New,
    Open(Vec<PathBuf>),
    Paste(String),
    Sample(usize),
    Recover,
    Close,
    Quit,
}

pub enum Dialog {
    Unsaved(Intent),
    Running(Intent),
    Path {
        purpose: PathPurpose,
        path: String,
        error: Option<Error>,
    },
    Replace {
        purpose: PathPurpose,
        path: PathBuf,
        /// A sentence that says what would be lost.
        loss: &'static str,
    },
    Import(KettleImport),
    Report {
        title: String,
        notes: Vec<Error>,
    },
    Ron,
    /// The map of the tables.
    Map,
    /// The values that the step does not read.
    Unread,
    Shortcuts,
    Palette {
        query: String,
        chosen: usize,
    },
}
