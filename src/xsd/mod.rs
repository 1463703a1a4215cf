//! Validation against an XML Schema.

use std::path::Path;

use crate::{Progress, Result, files::Source, step::Xml};

/// A schema that is known to compile.
#[derive(Clone, Debug)]
pub struct Schema {}

impl Schema {
    pub fn load(path: impl AsRef<Path>) -> Result<Schema> {
        todo!("{:?}", path.as_ref())
    }

    /// Checks that a whole file is well-formed and valid.
    pub fn check(&self, source: &Source, settings: &Xml, progress: &Progress) -> Result<()> {
        todo!("{source:?} {settings:?} {progress:?}")
    }
}
