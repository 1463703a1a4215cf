//! The files that a folder holds and a plan does not read, of which a run warns.

use std::path::{Path, PathBuf};

use crate::{
    Error,
    error::{Setting, some_of},
    output,
    step::{Context, Output},
};

/// How many of the files a warning names.
const MAX_NAMES: usize = 3;

#[derive(Clone, Debug, Default)]
pub struct PassedOver {
    /// Where the names start.
    folder: PathBuf,
    names: Vec<String>,
}

impl PassedOver {
    pub fn new(names: Vec<String>, folder: &Path) -> PassedOver {
        PassedOver { folder: folder.into(), names }
    }

    /// The same without the files of these outputs, which are no news to whoever writes them beside the data.
    pub fn without(mut self, outputs: &[Output], context: &Context) -> PassedOver {
        if !self.names.is_empty() {
            let is_own = output::own_files(outputs, context);
            let start = Context { folder: self.folder.clone(), ..Context::default() };
            self.names.retain(|name| !is_own(&start.locate(name)));
        }
        self
    }

    pub fn warning(&self) -> Option<Error> {
        if self.names.is_empty() {
            return None;
        }
        let warning = Error::new(format!("passed over: {}", some_of(&self.names, MAX_NAMES)))
            .remedy("Name any that should be read, or say which are wanted with a pattern such as `/*.xml`.");
        Some(warning.about(Setting::Step("files")))
    }
}
