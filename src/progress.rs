//! How far a job has come, and a way to cancel it, shared between threads.

use std::sync::{
    Arc,
    atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
};

use crate::{Error, Result};

/// A handle on one job. Clones watch the same job.
#[derive(Clone, Debug, Default)]
pub struct Progress(Arc<Counters>);

#[derive(Debug, Default)]
struct Counters {
    total_bytes: AtomicU64,
    bytes: AtomicU64,
    rows: AtomicU64,
    cancelled: AtomicBool,
}

impl Progress {
    /// The size of the input as it is stored, or 0 when that is not known.
    pub fn total_bytes(&self) -> u64 {
        self.0.total_bytes.load(Relaxed)
    }

    /// Stored bytes read so far.
    pub fn bytes(&self) -> u64 {
        self.0.bytes.load(Relaxed)
    }

    /// Rows of the main table so far.
    pub fn rows(&self) -> u64 {
        self.0.rows.load(Relaxed)
    }

    /// Makes the job end soon, with an error of the kind [`Cancelled`](crate::error::Kind::Cancelled).
    pub fn cancel(&self) {
        self.0.cancelled.store(true, Relaxed);
    }

    /// Fails once the job has been cancelled.
    pub fn check(&self) -> Result<()> {
        if self.0.cancelled.load(Relaxed) { Err(Error::cancelled()) } else { Ok(()) }
    }

    /// Begins a pass over the input.
    pub(crate) fn start(&self, total_bytes: u64) {
        self.0.total_bytes.store(total_bytes, Relaxed);
        self.0.bytes.store(0, Relaxed);
        self.0.rows.store(0, Relaxed);
    }

    pub(crate) fn add_bytes(&self, bytes: u64) {
        self.0.bytes.fetch_add(bytes, Relaxed);
    }

    pub(crate) fn add_rows(&self, rows: u64) {
        self.0.rows.fetch_add(rows, Relaxed);
    }
}
