//! Which other machines the window may contact. A step may come from anyone, so it agrees to none itself.

use std::collections::BTreeSet;

use super::editor::Editor;
use crate::{
    files::remote::Url,
    step::{Context, Step},
};

/// The hosts, buckets and drives that the user has chosen or allowed while this step has been open.
#[derive(Default)]
pub struct Consent(BTreeSet<String>);

impl Consent {
    pub fn give(&mut self, path: &str) {
        self.0.extend(origin(path));
    }

    /// Where some paths lead that has not been agreed to.
    fn lacking<'a>(&self, paths: impl Iterator<Item = &'a String>, context: &Context) -> BTreeSet<String> {
        paths.filter_map(|path| origin(&context.expand(path).ok()?)).filter(|it| !self.0.contains(it)).collect()
    }

    pub fn allows_reading(&self, step: &Step, context: &Context) -> bool {
        self.lacking(step.read_paths(), context).is_empty()
    }
}

/// The other machine that a path leads to.
fn origin(path: &str) -> Option<String> {
    match path.as_bytes() {
        // Windows signs in to the machine of a network path as soon as it is looked at.
        [b'/' | b'\\', b'/' | b'\\', ..] if cfg!(windows) => {
            Some(format!(r"\\{}", path[2..].split(['/', '\\']).next()?))
        }
        _ => Url::parse(path).ok().map(|url| url.origin()),
    }
}

impl Editor {
    /// What the step reads or writes that has not been agreed to.
    pub fn strangers(&self) -> BTreeSet<String> {
        let step = &self.document.step;
        let paths = step.read_paths().chain(step.outputs.iter().map(|output| &output.path));
        self.consent.lacking(paths, &self.document.context())
    }

    pub fn may_read(&self) -> bool {
        self.consent.allows_reading(&self.document.step, &self.document.context())
    }

    pub fn agree(&mut self, origins: BTreeSet<String>) {
        self.consent.0.extend(origins);
        self.notice = None;
        self.workers.wake();
    }
}
