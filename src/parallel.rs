//! Work on several threads whose results are delivered in the order of its jobs.
//!
//! Each thread delivers its own results when their turn has come. So a job's result is made and
//! delivered on one core: moving a block to another core's cache can cost as much as scanning it.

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
const MAX_HELD: usize = 4;
/// Delivery takes turns, and more threads than these would only wait for it.
const MAX_THREADS: usize = 16;

/// The number of threads that a setting stands for: 0 is one for each core.
pub fn threads(setting: usize) -> usize {
    if setting == 0 { thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS) } else { setting }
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
    let jobs = Mutex::new(jobs.fuse().enumerate());
    // If a thread has panicked while it took a job, the others take no more.
    let next_job = || jobs.lock().ok()?.next();
    let turns = Turns { due: Mutex::new(Some(0)), changed: Condvar::new() };
    let delivery = Mutex::new(Delivery { deliver, outcome: Ok(Flow::Continue(())) });

    let run = |worker: &mut W| {
        let _stop_on_panic = StopOnPanic(&turns);
        let mut outbox = Outbox { turns: &turns, delivery: &delivery, held: VecDeque::new() };
        while let Some((number, job)) = next_job() {
            work(worker, job, &mut |result| outbox.add(number, Some(result)));
            outbox.add(number, None)?;
        }
        outbox.deliver_down_to(0)
    };
    if let [own, others @ ..] = workers {
        thread::scope(|scope| {
            for worker in others {
                scope.spawn(|| run(worker));
            }
            // Why the work stopped is in `delivery`.
            _ = run(own);
        });
    }
    delivery.into_inner().unwrap_or_else(PoisonError::into_inner).outcome
}

struct Delivery<D> {
    deliver: D,
    /// What `deliver` said last.
    outcome: Result<Flow>,
}

/// The results that one thread holds until their turn has come.
struct Outbox<'a, R, D> {
    turns: &'a Turns,
    delivery: &'a Mutex<Delivery<D>>,
    /// Each with the number of its job. `None` marks the end of a job.
    held: VecDeque<(usize, Option<R>)>,
}

impl<R, D: FnMut(R) -> Result<Flow>> Outbox<'_, R, D> {
    fn add(&mut self, job: usize, result: Option<R>) -> Flow {
        self.held.push_back((job, result));
        self.deliver_down_to(MAX_HELD)
    }

    /// Delivers what it can at once, and waits for its turn while it holds more than `most`.
    fn deliver_down_to(&mut self, most: usize) -> Flow {
        loop {
            let job = self.held.front().map(|&(job, _)| job);
            let due = if self.held.len() > most { self.turns.wait_for(job) } else { self.turns.due() };
            if due.is_none() {
                return Flow::Break(());
            }
            if due != job {
                return Flow::Continue(());
            }
            match self.held.pop_front() {
                Some((_, Some(result))) => self.deliver(result),
                _ => self.turns.pass_on(),
            }
        }
    }

    fn deliver(&self, result: R) {
        let mut delivery = lock(self.delivery);
        delivery.outcome = (delivery.deliver)(result);
        if delivery.outcome != Ok(Flow::Continue(())) {
            self.turns.stop();
        }
    }
}

struct Turns {
    /// The number of the job whose results are due, or `None` once the work has been stopped.
    due: Mutex<Option<usize>>,
    changed: Condvar,
}

impl Turns {
    fn due(&self) -> Option<usize> {
        *lock(&self.due)
    }

    /// Waits until `job` is due or the work has been stopped, and tells which.
    fn wait_for(&self, job: Option<usize>) -> Option<usize> {
        let due = self.changed.wait_while(lock(&self.due), |due| due.is_some() && *due != job);
        *due.unwrap_or_else(PoisonError::into_inner)
    }

    fn pass_on(&self) {
        if let Some(due) = &mut *lock(&self.due) {
            *due += 1;
        }
        self.changed.notify_all();
    }

    fn stop(&self) {
        *lock(&self.due) = None;
        self.changed.notify_all();
    }
}

/// Keeps the other threads from waiting for one that has panicked.
struct StopOnPanic<'a>(&'a Turns);

impl Drop for StopOnPanic<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            self.0.stop();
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
