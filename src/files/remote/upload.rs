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
    for upload in lock(&UNFINISHED).drain(..) {
        upload.abort();
    }
}

/// An upload that is taken back unless it is committed.
pub struct PendingUpload {
    upload: Arc<dyn Upload>,
}

impl PendingUpload {
    /// Sends a local file, which must stay until the commit.
    pub fn send(local: &Path, url: &Url, progress: &Progress) -> Result<PendingUpload> {
        let upload = connect(url)?.write(&url.path, local, local.metadata()?.len())?;
        lock(&UNFINISHED).push(upload.clone());
        // From here on, an error drops this and so takes the upload back.
        let pending = PendingUpload { upload };
        pending.upload.send(progress)?;
        Ok(pending)
    }

    pub fn commit(&self) -> Result<()> {
        self.upload.commit()?;
        self.unregister();
        Ok(())
    }

    /// Takes it off the list of unfinished uploads, and says whether it was there.
    fn unregister(&self) -> bool {
        let mut unfinished = lock(&UNFINISHED);
        let before = unfinished.len();
        unfinished.retain(|upload| !Arc::ptr_eq(upload, &self.upload));
        unfinished.len() < before
    }
}

impl Drop for PendingUpload {
    fn drop(&mut self) {
        let was_unfinished = self.unregister();
        if was_unfinished {
            self.upload.abort();
        }
    }
}
