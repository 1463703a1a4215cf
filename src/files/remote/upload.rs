//! Files that have been sent and do not show yet.

use std::{
    path::Path,
    sync::{Arc, Mutex},
};

use super::{Upload, Url, connect, lock};
use crate::{Progress, Result};

static UNFINISHED: Mutex<Vec<Arc<dyn Upload>>> = Mutex::new(Vec::new());

/// Takes back every unfinished upload of this process.
pub fn abandon() {
    lock(&UNFINISHED).drain(..).for_each(|upload| upload.abort());
}

/// An upload that is taken back unless it is committed.
pub struct Pending(Arc<dyn Upload>);

impl Pending {
    /// Sends a local file, which must stay until the commit.
    pub fn send(local: &Path, url: &Url, progress: &Progress) -> Result<Pending> {
        let pending = Pending(connect(url)?.write(&url.path, local, local.metadata()?.len())?);
        lock(&UNFINISHED).push(pending.0.clone());
        pending.0.send(progress)?;
        Ok(pending)
    }

    pub fn commit(&self) -> Result<()> {
        self.0.commit().map(|()| _ = self.finish())
    }

    /// Says whether it was unfinished.
    fn finish(&self) -> bool {
        lock(&UNFINISHED).extract_if(.., |upload| Arc::ptr_eq(upload, &self.0)).count() > 0
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        if self.finish() {
            self.0.abort();
        }
    }
}
