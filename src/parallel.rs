//! Work on several threads whose results are delivered in the order of its jobs.
//!
//! Each thread delivers its own results when their turn has come. So a block is read, scanned and
//! written on one core: moving it to another core's cache can cost as much as scanning it.

use std::{
    collections::VecDeque,
    ops::ControlFlow,
    sync::{Condvar, Mutex, MutexGuard, PoisonError},
    thread,
};

use crate::Result;

/// Whether the receiver of results wants more of them.
pub type Flow = ControlFlow<()>;

/// How many results and ends of jobs a thread may hold before it waits for its turn.
const HELD: usize = 4;
/// Delivery takes turns, and more threads than these would only wait for it.
const MOST_THREADS: usize = 16;

/// The number of threads that a setting stands for: 0 is one for each core.
pub fn threads(setting: usize) -> usize {
    if setting == 0 { thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS) } else { setting }
}

/// Locks a mutex even if a thread has panicked with it, since that panic is reported by itself.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Does `jobs` on one thread for each of `workers`, this one among them, and delivers the results in order.
///
/// A job gives any number of results, and should end when giving one returns `Break`. Few results
/// wait at a time, so memory stays flat.
pub fn in_order<W: Send, J, R>(
    workers: &mut [W],
    jobs: impl Iterator<Item = J> + Send,
    work: impl Fn(&mut W, J, &mut dyn FnMut(R) -> Flow) + Sync,
    deliver: impl FnMut(R) -> Result<Flow> + Send,
) -> Result<Flow> {
    let (jobs, turns) =
        (Mutex::new(jobs.fuse().enumerate()), Turns { job: Mutex::new(Some(0)), changed: Condvar::new() });
    let delivery = Mutex::new((deliver, Ok(Flow::Continue(()))));

    // Delivers what it can of a thread's results, and waits for its turn while more than `most` are held.
    let hand_in = |held: &mut VecDeque<(usize, Option<R>)>, most: usize| {
        while turns.has_come(held.front().map(|(job, _)| *job), held.len() > most)? {
            match held.pop_front() {
                Some((_, Some(result))) => {
                    let (deliver, outcome) = &mut *lock(&delivery);
                    *outcome = deliver(result);
                    if !matches!(outcome, Ok(Flow::Continue(()))) {
                        turns.change(|_| None);
                    }
                }
                _ => turns.change(|job| Some(job + 1)),
            }
        }
        Flow::Continue(())
    };
    let run = |worker: &mut W| {
        let (_guard, mut held) = (StopOnPanic(&turns), VecDeque::new());
        while let Some((number, job)) = jobs.lock().ok().and_then(|mut jobs| jobs.next()) {
            work(worker, job, &mut |result| {
                held.push_back((number, Some(result)));
                hand_in(&mut held, HELD)
            });
            held.push_back((number, None));
            hand_in(&mut held, HELD)?;
        }
        hand_in(&mut held, 0)
    };
    if let [own, others @ ..] = workers {
        thread::scope(|scope| {
            others.iter_mut().for_each(|worker| _ = scope.spawn(|| run(worker)));
            _ = run(own);
        });
    }
    delivery.into_inner().unwrap_or_else(PoisonError::into_inner).1
}

struct Turns {
    /// The job whose results are due, until the work is stopped.
    job: Mutex<Option<usize>>,
    changed: Condvar,
}

impl Turns {
    /// Whether it is the turn of `job`. Breaks once the work has been stopped.
    fn has_come(&self, job: Option<usize>, wait: bool) -> ControlFlow<(), bool> {
        let due = lock(&self.job);
        let due = self.changed.wait_while(due, |due| wait && due.is_some() && *due != job);
        match *due.unwrap_or_else(PoisonError::into_inner) {
            None => ControlFlow::Break(()),
            due => ControlFlow::Continue(due == job),
        }
    }

    fn change(&self, next: impl FnOnce(usize) -> Option<usize>) {
        let mut due = lock(&self.job);
        *due = due.and_then(next);
        self.changed.notify_all();
    }
}

/// Keeps the other threads from waiting for one that has panicked.
struct StopOnPanic<'a>(&'a Turns);

impl Drop for StopOnPanic<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            self.0.change(|_| None);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Error;

    /// Job `n` gives `n % 11` results, and delivery ends with `last` after `wanted` of them.
    fn delivered(threads: usize, wanted: usize, last: Result<Flow>) -> (Vec<(usize, usize)>, Result<Flow>) {
        let work = |(): &mut (), job: usize, give: &mut dyn FnMut(_) -> Flow| {
            _ = (0..job % 11).try_for_each(|n| give((job, n)))
        };
        let mut results = Vec::new();
        let outcome = in_order(&mut vec![(); threads], 0..300, work, |result| {
            results.push(result);
            if results.len() == wanted { last.clone() } else { Ok(Flow::Continue(())) }
        });
        (results, outcome)
    }

    #[test]
    fn results_arrive_in_order_until_delivery_stops() {
        let all: Vec<_> = (0..300).flat_map(|job| (0..job % 11).map(move |n| (job, n))).collect();
        for threads in [1, 2, 7] {
            assert_eq!(delivered(threads, usize::MAX, Ok(Flow::Break(()))), (all.clone(), Ok(Flow::Continue(()))));
            for last in [Ok(Flow::Break(())), Err(Error::new("no"))] {
                assert_eq!(delivered(threads, 100, last.clone()), (all[..100].to_vec(), last));
            }
        }
    }
}
