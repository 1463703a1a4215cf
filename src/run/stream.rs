//! Reads the files of a plan and applies its operations, on as many threads as are wanted.

use std::{panic, sync::mpsc, thread};

use super::{
    Plan,
    router::{Ending, Router, Sink},
};
use crate::{
    Result,
    ops::{Applied, Worker},
    parallel::{self, Flow},
    read::{ReadOptions, ReadReport},
    rows::{MAIN, TableBatches},
};

impl Plan {
    /// Gives `sink` each batch that has rows, in order. A row's child rows come before it.
    pub(crate) fn stream(&self, mut options: ReadOptions, sink: Sink) -> Ending {
        // A few bytes of input may give a great many copies, so the reader's own check is not enough.
        let progress = options.progress;
        let mut unless_cancelled = |port, batch| progress.check().and_then(|()| sink(port, batch));
        let mut router = Router::new(self, self.last_stage(), options.assembly.on_fault, &mut unless_cancelled);
        let report = if self.operations.is_empty() {
            self.reader.read(&self.sources, options, &mut |batches| router.route(batches).map(Flow::Continue))
        } else {
            // An operation's error must say where its row stands.
            options.origins = true;
            self.read_and_apply(options, &mut router)
        };
        router.finish(report)
    }

    /// With several threads, reading goes on while workers apply the operations, each to a batch of its own.
    fn read_and_apply(&self, options: ReadOptions, router: &mut Router) -> Result<ReadReport> {
        let apply = |worker: &mut Worker, batches: TableBatches| {
            let applied = worker.apply(&batches.tables[MAIN]);
            (batches, applied)
        };
        let mut route = |(batches, applied): (TableBatches, Result<Applied>)| {
            router.route_applied(batches, applied?).map(Flow::Continue)
        };

        let threads = parallel::threads(options.threads);
        let mut workers: Vec<Worker> = (0..threads).map(|_| self.operations.worker()).collect();
        if let [worker] = &mut workers[..] {
            return self.reader.read(&self.sources, options, &mut |batches| route(apply(worker, batches)));
        }
        thread::scope(|scope| {
            let (sender, receiver) = mpsc::sync_channel(threads);
            let reading = scope.spawn(move || {
                self.reader.read(&self.sources, options, &mut |batches| match sender.send(batches) {
                    Ok(()) => Ok(Flow::Continue(())),
                    // The workers have stopped, and have the error that says why.
                    Err(_) => Ok(Flow::Break(())),
                })
            });
            let work = |worker: &mut _, batches, give: &mut dyn FnMut(_) -> Flow| _ = give(apply(worker, batches));
            let routed = parallel::in_order(&mut workers, receiver.into_iter(), work, route);
            let report = reading.join().unwrap_or_else(|panic| panic::resume_unwind(panic));
            routed.and(report)
        })
    }
}
