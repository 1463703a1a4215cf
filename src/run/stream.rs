//! Takes the tables' rows through the operations to their ports.

use std::{mem, sync::mpsc, thread};

use arrow_array::cast::AsArray;

use super::{Plan, Summary, orphans::Orphans};
use crate::{
    Error, Result,
    batch::{Batch, ERROR_MESSAGE},
    error::{Fix, quote},
    ops::{Applied, Operations, Worker},
    parallel::{self, Flow},
    table::{Faults, Options, Reject, Rejects, Report, Slice},
};

/// Receives the batches that have rows, with the indices of their ports.
type Sink<'a> = &'a mut (dyn FnMut(usize, Batch) -> Result<()> + Send);

/// The last stage, which sees everything in order.
struct Outlet<'a> {
    plan: &'a Plan,
    faults: Faults,
    summary: &'a mut Summary,
    sink: Sink<'a>,
    orphans: Orphans<'a>,
    /// The main rows that were not rejected, and the first reason for those that were.
    accepted: usize,
    first_reject: Option<Error>,
    /// In a preview: the first row that an operation could not handle.
    first_failure: Option<Error>,
}

impl Plan {
    /// Reads, and sends each batch to `sink`. Tells whether it stopped before the end of the input.
    pub(super) fn stream(&self, mut options: Options, summary: &mut Summary, sink: Sink) -> Result<bool> {
        summary.ports = self.ports.iter().map(|port| (port.name.clone(), 0)).collect();
        let (faults, orphans) = (options.faults, Orphans::new(&self.tables.ports));
        let mut outlet =
            Outlet { plan: self, faults, summary, sink, orphans, accepted: 0, first_reject: None, first_failure: None };
        let report = match &self.operations {
            None => self.tables.read(&self.sources, options, &mut |slice| outlet.pass(slice)),
            Some(operations) => {
                options.origins = true;
                self.operate(operations, options, &mut outlet)
            }
        };
        outlet.summary.stages.push(outlet.summary.ports[0].1);
        let Report { files_read, repairs, footer_rows, warnings, stopped } =
            outlet.first_failure.map_or(report, Err)?;
        let all_rejected = outlet.first_reject.filter(|_| outlet.accepted == 0).map(Error::all_rejected);
        (summary.files_read, summary.repairs, summary.warnings) = (files_read, repairs, warnings);
        summary.footer_rows = footer_rows;
        summary.warnings.extend(self.operations.iter().filter(|_| !stopped).flat_map(Operations::warnings));
        all_rejected.map_or(Ok(stopped), Err)
    }

    /// Reads on one thread while others apply the operations.
    fn operate(&self, operations: &Operations, options: Options, outlet: &mut Outlet) -> Result<Report> {
        let mut workers: Vec<Worker> = (0..parallel::threads(options.threads)).map(|_| operations.worker()).collect();
        let apply =
            |worker: &mut Worker, slice: Slice| worker.apply(slice.tables[0].clone()).map(|applied| (slice, applied));
        if let [worker] = &mut workers[..] {
            return self.tables.read(&self.sources, options, &mut |slice| outlet.pass_applied(apply(worker, slice)?));
        }
        thread::scope(|scope| {
            let (sender, slices) = mpsc::sync_channel(workers.len());
            let reading = scope.spawn(move || {
                let mut send = |slice| Ok(sender.send(slice).map_or(Flow::Break(()), Flow::Continue));
                self.tables.read(&self.sources, options, &mut send)
            });
            let work = |worker: &mut _, slice, give: &mut dyn FnMut(_) -> _| _ = give(apply(worker, slice));
            let applied = parallel::in_order(&mut workers, slices.into_iter(), work, |done| outlet.pass_applied(done?));
            let report = reading.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            applied.and(report)
        })
    }

    /// The error for rows on a port that has no output.
    pub(super) fn nowhere_to_go(&self, port: usize, batch: &Batch) -> Error {
        let name = &self.ports[port].name;
        let reason = batch.records.column_by_name(ERROR_MESSAGE).and_then(|column| column.as_string_opt::<i32>());
        let reason = reason.map_or_else(String::new, |reasons| format!(" ({})", reasons.value(0).replace('\n', "; ")));
        let error = Error::new(format!("a row goes to port {}, which has no output{reason}", quote(name)))
            .with_fix(Fix::GiveOutput { port: name.clone() });
        batch.origins.iter().take(1).fold(error, |error, origin| error.in_file(&origin.file).at(origin.place))
    }
}

impl Outlet<'_> {
    fn pass(&mut self, slice: Slice) -> Result<Flow> {
        self.accepted += slice.tables[0].records.num_rows();
        // Outputs that nest need a row's children before the row.
        slice.tables.into_iter().enumerate().rev().try_for_each(|(port, batch)| self.send(port, batch))?;
        self.reject(slice.rejects)
    }

    fn pass_applied(&mut self, (mut slice, applied): (Slice, Applied)) -> Result<Flow> {
        let Applied { batches, stages, failures, .. } = applied;
        let (input, tables) = (slice.tables.remove(0), &self.plan.tables);
        self.accepted += input.records.num_rows() - failures.len();
        self.summary.stages.resize(stages.len(), 0);
        self.summary.stages.iter_mut().zip(stages).for_each(|(total, rows)| *total += rows);

        let reject =
            |(row, error): (usize, Error)| Reject { row: Some((0, row)), file: input.origins[row].file.clone(), error };
        let mut failures: Vec<Reject> = failures.into_iter().map(reject).collect();
        if self.faults != Faults::Reject
            && let Some(Reject { error, .. }) = mem::take(&mut failures).into_iter().next()
        {
            if self.faults == Faults::Stop {
                return Err(error);
            }
            self.first_failure.get_or_insert(error);
        }
        for (port, batch) in self.orphans.sift(&input, &batches[0], slice.tables)? {
            self.send(port, batch)?;
        }
        for (index, batch) in batches.into_iter().enumerate() {
            self.send(if index == 0 { 0 } else { tables.ports.len() - 1 + index }, batch)?;
        }
        _ = self.reject(slice.rejects)?;
        self.reject(tables.reject(&[&slice.texts], failures)?)
    }

    fn reject(&mut self, rejects: Option<Rejects>) -> Result<Flow> {
        if let Some(Rejects { records, first }) = rejects {
            self.first_reject.get_or_insert(first);
            self.send(self.plan.ports.len() - 1, Batch { records, origins: Vec::new(), faults: Vec::new() })?;
        }
        Ok(Flow::Continue(()))
    }

    fn send(&mut self, port: usize, batch: Batch) -> Result<()> {
        self.summary.ports[port].1 += batch.records.num_rows() as u64;
        if batch.records.num_rows() == 0 { Ok(()) } else { (self.sink)(port, batch) }
    }
}
