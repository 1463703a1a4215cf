//! Work on a thread of its own, whose results are asked for one at a time.

use std::{
    sync::{
        Mutex,
        mpsc::{self, Receiver, RecvTimeoutError, SyncSender},
    },
    task::Poll,
    thread,
    time::Duration,
};

use crate::{Error, Progress, Result, parallel::lock};

/// How many results may wait to be asked for.
const MAX_AHEAD: usize = 2;

/// Dropping this cancels the work.
pub struct Background<T> {
    /// Only one thread asks at a time. The lock is for Python, whose objects must all be `Sync`.
    results: Mutex<Receiver<T>>,
    progress: Progress,
}

impl<T: Send + 'static> Background<T> {
    pub fn start(progress: Progress, work: impl FnOnce(&Progress, &SyncSender<T>) + Send + 'static) -> Background<T> {
        let (sender, results) = mpsc::sync_channel(MAX_AHEAD);
        let own_progress = progress.clone();
        thread::spawn(move || work(&own_progress, &sender));
        Background { results: Mutex::new(results), progress }
    }

    /// The next result, if it comes in time. It is an error if the work has ended without giving one.
    pub fn next_within(&mut self, timeout: Duration) -> Poll<Result<T>> {
        match lock(&self.results).recv_timeout(timeout) {
            Ok(result) => Poll::Ready(Ok(result)),
            Err(RecvTimeoutError::Timeout) => Poll::Pending,
            Err(RecvTimeoutError::Disconnected) => {
                Poll::Ready(Err(Error::new("a thread that was reading ended unexpectedly")))
            }
        }
    }
}

impl<T> Drop for Background<T> {
    fn drop(&mut self) {
        self.progress.cancel();
    }
}
