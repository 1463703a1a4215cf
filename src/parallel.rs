//! Work on several threads whose results arrive in the order of its jobs.

use std::{
    ops::ControlFlow,
    sync::{Mutex, mpsc},
    thread,
};

use crate::Result;

/// Whether the receiver of results wants more of them.
pub type Flow = ControlFlow<()>;

/// How many results one job may have waiting.
const WAITING: usize = 8;

/// The number of threads that a setting stands for: 0 is one for each core.
pub fn threads(setting: usize) -> usize {
    if setting == 0 { thread::available_parallelism().map_or(1, usize::from) } else { setting }
}

/// Does `jobs` on one thread for each of `workers`, and delivers the results in order on this one.
///
/// A job gives any number of results, and should end when giving one returns `Break`. Few results
/// wait at a time, so memory stays flat. A single worker works on the calling thread.
pub fn in_order<W: Send, J, R: Send>(
    workers: &mut [W],
    jobs: impl Iterator<Item = J> + Send,
    work: impl Fn(&mut W, J, &mut dyn FnMut(R) -> Flow) + Sync,
    mut deliver: impl FnMut(R) -> Result<Flow>,
) -> Result<Flow> {
    if let [worker] = workers {
        let mut outcome = Ok(Flow::Continue(()));
        for job in jobs {
            work(worker, job, &mut |result| {
                if goes_on(&outcome) {
                    outcome = deliver(result);
                }
                if goes_on(&outcome) { Flow::Continue(()) } else { Flow::Break(()) }
            });
            if !goes_on(&outcome) {
                break;
            }
        }
        return outcome;
    }

    // Each job has a channel of its own, and those channels queue up in the order of the jobs.
    let (queue, queued) = mpsc::sync_channel(2 * workers.len());
    let jobs = Mutex::new(jobs.fuse());
    thread::scope(|scope| {
        for worker in workers {
            let (queue, jobs, work) = (queue.clone(), &jobs, &work);
            let next = move || {
                let mut jobs = jobs.lock().ok()?;
                let job = jobs.next()?;
                let (sender, receiver) = mpsc::sync_channel(WAITING);
                queue.send(receiver).ok()?;
                Some((job, sender))
            };
            scope.spawn(move || {
                while let Some((job, sender)) = next() {
                    work(worker, job, &mut |result| sender.send(result).map_or(Flow::Break(()), Flow::Continue));
                }
            });
        }
        drop(queue);
        queued.into_iter().flatten().map(deliver).find(|outcome| !goes_on(outcome)).unwrap_or(Ok(Flow::Continue(())))
    })
}

fn goes_on(outcome: &Result<Flow>) -> bool {
    matches!(outcome, Ok(Flow::Continue(())))
}
