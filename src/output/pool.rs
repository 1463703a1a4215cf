//! Encoding on other threads, with each file still written in order.

use std::{
    mem,
    sync::{
        Arc, Mutex, OnceLock,
        mpsc::{Receiver, SyncSender, sync_channel},
    },
    thread::{self, JoinHandle},
};

use crate::{Error, Result};

/// More threads than these would only hold more batches in memory.
const MOST_THREADS: usize = 8;

type Task = Box<dyn FnOnce() + Send>;

/// The threads that all outputs of a run share. Tasks start in the order given, and few of them wait.
pub struct Pool {
    width: usize,
    /// Started by the first task, since many runs have none.
    threads: OnceLock<(SyncSender<Task>, Vec<JoinHandle<()>>)>,
}

impl Pool {
    /// With one thread, tasks run at once on the caller's.
    pub fn new(threads: usize) -> Pool {
        Pool { width: threads.clamp(1, MOST_THREADS), threads: OnceLock::new() }
    }

    /// How many tasks can run at once.
    pub fn width(&self) -> usize {
        self.width
    }

    fn run(&self, task: impl FnOnce() + Send + 'static) {
        if self.width == 1 {
            return task();
        }
        let (queue, _) = self.threads.get_or_init(|| {
            let (queue, tasks) = sync_channel::<Task>(self.width);
            let tasks = Arc::new(Mutex::new(tasks));
            let worker = |_| {
                let tasks = tasks.clone();
                let next = move || tasks.lock().ok()?.recv().ok();
                thread::spawn(move || std::iter::from_fn(next).for_each(|task| task()))
            };
            (queue, (0..self.width).map(worker).collect())
        });
        // A task that no worker is left to take breaks its relay, which reports it.
        _ = queue.send(Box::new(task));
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        if let Some((queue, workers)) = self.threads.take() {
            drop(queue);
            workers.into_iter().for_each(|worker| _ = worker.join());
        }
    }
}

/// A state, such as an open file, that tasks hand on like a baton.
///
/// A task waits only for one that started before it, so the pool cannot deadlock.
pub struct Relay<S> {
    baton: Receiver<S>,
    failure: Arc<OnceLock<Error>>,
}

impl<S: Send + 'static> Relay<S> {
    pub fn new(state: S) -> Relay<S> {
        let (pass, baton) = sync_channel(1);
        _ = pass.send(state);
        Relay { baton, failure: Arc::default() }
    }

    /// Runs `apply` after everything given before. An error may come with a later call.
    pub fn then(&mut self, pool: &Pool, apply: impl FnOnce(&mut S) -> Result<()> + Send + 'static) -> Result<()> {
        self.prepare_then(pool, || Ok(()), |state, ()| apply(state))
    }

    /// The same, after `prepare`, which runs side by side with other tasks.
    pub fn prepare_then<T>(
        &mut self,
        pool: &Pool,
        prepare: impl FnOnce() -> Result<T> + Send + 'static,
        apply: impl FnOnce(&mut S, T) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let (pass, next) = sync_channel(1);
        let (baton, failure) = (mem::replace(&mut self.baton, next), self.failure.clone());
        pool.run(move || {
            let prepared = prepare();
            let Ok(mut state) = baton.recv() else { return };
            match prepared.and_then(|prepared| apply(&mut state, prepared)) {
                Ok(()) => _ = pass.send(state),
                Err(error) => _ = failure.set(error),
            }
        });
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    /// Waits for all tasks.
    pub fn finish(self) -> Result<S> {
        let broken = || Error::new("a thread that was writing ended unexpectedly");
        self.baton.recv().map_err(|_| self.failure.get().cloned().unwrap_or_else(broken))
    }
}

#[cfg(test)]
mod tests {
    use std::{io::Write, time::Duration};

    use super::*;

    #[test]
    fn tasks_apply_in_order_and_the_first_error_wins() {
        for threads in [1, 2, 5] {
            let pool = Pool::new(threads);
            let (mut whole, mut broken) = (Relay::new(Vec::new()), Relay::new(()));
            for number in 0..50 {
                let dawdle = move || {
                    thread::sleep(Duration::from_micros(number * 7919 % 300));
                    Ok(format!("{number} "))
                };
                whole.prepare_then(&pool, dawdle, |all, text| Ok(all.write_all(text.as_bytes())?)).unwrap();
                let fail = move || if number < 20 { Ok(()) } else { Err(Error::new(number.to_string())) };
                _ = broken.prepare_then(&pool, fail, |(), ()| Ok(()));
            }
            assert_eq!(
                whole.finish().unwrap(),
                (0..50).map(|number| format!("{number} ")).collect::<String>().as_bytes()
            );
            assert_eq!(broken.finish().unwrap_err().problem, "20");
        }
    }
}
