//! The threads that encode rows, while each output is still written in order.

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
const MAX_THREADS: usize = 8;

type WriteTask = Box<dyn FnOnce() + Send>;

/// The threads that all outputs of a run share. Tasks start in the order given, and few of them wait.
pub struct WriterPool {
    threads: usize,
    /// Started by the first task, since many runs have none.
    running: OnceLock<RunningThreads>,
}

struct RunningThreads {
    queue: SyncSender<WriteTask>,
    handles: Vec<JoinHandle<()>>,
}

impl WriterPool {
    /// With one thread, tasks run at once on the caller's.
    pub fn new(threads: usize) -> WriterPool {
        WriterPool { threads: threads.clamp(1, MAX_THREADS), running: OnceLock::new() }
    }

    /// How many tasks can run at once.
    pub fn threads(&self) -> usize {
        self.threads
    }

    fn run(&self, task: impl FnOnce() + Send + 'static) {
        if self.threads == 1 {
            return task();
        }
        let running = self.running.get_or_init(|| RunningThreads::start(self.threads));
        // This fails only if all threads have panicked. The task is then dropped, and its chain reports that.
        _ = running.queue.send(Box::new(task));
    }
}

impl RunningThreads {
    fn start(count: usize) -> RunningThreads {
        let (queue, tasks) = sync_channel(count);
        let tasks = Arc::new(Mutex::new(tasks));
        let mut handles = Vec::new();
        for _ in 0..count {
            let tasks = tasks.clone();
            handles.push(thread::spawn(move || {
                while let Some(task) = next_task(&tasks) {
                    task();
                }
            }));
        }
        RunningThreads { queue, handles }
    }
}

/// Waits for a task. The lock is released on return, so that other threads get tasks while this one runs.
fn next_task(tasks: &Mutex<Receiver<WriteTask>>) -> Option<WriteTask> {
    tasks.lock().ok()?.recv().ok()
}

impl Drop for WriterPool {
    fn drop(&mut self) {
        if let Some(RunningThreads { queue, handles }) = self.running.take() {
            // Closing the queue ends each thread once no task is left.
            drop(queue);
            for handle in handles {
                _ = handle.join();
            }
        }
    }
}

/// Tasks that use one state, such as an open file, strictly one after another.
///
/// Each task receives the state from the task before it, and sends it on to the next. So three batches
/// may be encoded at the same time and be ready in the order 3, 1, 2, and are still written as 1, 2, 3.
/// A task that fails sends nothing on, which ends all later ones.
///
/// A task waits only for one that started before it, so the pool cannot deadlock.
pub struct TaskChain<S> {
    /// Gives the state once the latest task is done with it.
    state: Receiver<S>,
    failure: Arc<OnceLock<Error>>,
}

impl<S: Send + 'static> TaskChain<S> {
    pub fn new(state: S) -> TaskChain<S> {
        let (sender, receiver) = sync_channel(1);
        _ = sender.send(state);
        TaskChain { state: receiver, failure: Arc::default() }
    }

    /// Runs `apply` after everything given before. An error may come with a later call.
    pub fn then(&mut self, pool: &WriterPool, apply: impl FnOnce(&mut S) -> Result<()> + Send + 'static) -> Result<()> {
        self.prepare_then(pool, || Ok(()), |state, ()| apply(state))
    }

    /// The same, after `prepare`, which runs side by side with other tasks.
    pub fn prepare_then<T>(
        &mut self,
        pool: &WriterPool,
        prepare: impl FnOnce() -> Result<T> + Send + 'static,
        apply: impl FnOnce(&mut S, T) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let (to_next_task, from_this_task) = sync_channel(1);
        let from_previous_task = mem::replace(&mut self.state, from_this_task);
        let failure = self.failure.clone();
        pool.run(move || {
            let prepared = prepare();
            let Ok(mut state) = from_previous_task.recv() else { return };
            match prepared.and_then(|prepared| apply(&mut state, prepared)) {
                Ok(()) => _ = to_next_task.send(state),
                Err(error) => _ = failure.set(error),
            }
        });
        match self.failure.get() {
            Some(error) => Err(error.clone()),
            None => Ok(()),
        }
    }

    /// Waits for all tasks, and gives the state back.
    pub fn finish(self) -> Result<S> {
        self.state.recv().map_err(|_| match self.failure.get() {
            Some(error) => error.clone(),
            None => Error::new("a thread that was writing ended unexpectedly"),
        })
    }
}

#[cfg(test)]
mod tests {
    use std::{io::Write, time::Duration};

    use super::*;

    #[test]
    fn tasks_apply_in_order_and_the_first_error_wins() {
        for threads in [1, 2, 5] {
            let pool = WriterPool::new(threads);
            let mut whole = TaskChain::new(Vec::new());
            let mut broken = TaskChain::new(());
            for number in 0..50 {
                let slow_print = move || {
                    thread::sleep(Duration::from_micros(number * 7919 % 300));
                    Ok(format!("{number} "))
                };
                whole.prepare_then(&pool, slow_print, |all, text| Ok(all.write_all(text.as_bytes())?)).unwrap();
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
