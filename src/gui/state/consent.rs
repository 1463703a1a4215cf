//! Which other machines the window may contact. A step may come from anyone, so only the user can approve one.

use std::collections::BTreeSet;

use crate::{
    files::remote::Url,
    step::{Context, Step},
};

/// The hosts, buckets and drives that the user has chosen or allowed while this step has been open.
#[derive(Default)]
pub struct Consent {
    approved: BTreeSet<String>,
}

impl Consent {
    pub fn approve(&mut self, origins: BTreeSet<String>) {
        self.approved.extend(origins);
    }

    /// Approves the machine that a path leads to, if it is another than this one.
    pub fn approve_path(&mut self, path: &str) {
        self.approved.extend(origin(path));
    }

    pub fn allows_reading(&self, step: &Step, context: &Context) -> bool {
        self.unapproved_among(step.read_paths(), context).is_empty()
    }

    /// What the step reads or writes that has not been approved.
    pub fn unapproved_origins(&self, step: &Step, context: &Context) -> BTreeSet<String> {
        let written = step.outputs.iter().map(|output| &output.path);
        self.unapproved_among(step.read_paths().chain(written), context)
    }

    fn unapproved_among<'a>(&self, paths: impl Iterator<Item = &'a String>, context: &Context) -> BTreeSet<String> {
        let origins = paths.filter_map(|path| origin(&context.expand(path).ok()?));
        origins.filter(|origin| !self.approved.contains(origin)).collect()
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
