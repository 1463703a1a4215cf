//! The last stage of a run, which sees everything in order: it sends each batch to its port, and counts.

use arrow_array::RecordBatch;

use super::{Plan, Summary};
use crate::{
    Error, Result,
    batch::Batch,
    ops::{Applied, MainRows},
    port::{PerPort, PortId, Ports},
    read::ReadReport,
    rows::{MAIN, OnFault, OrphanFilter, Reject, RejectBatch, RowRef, TableBatches, TableRows},
};

/// Receives the batches that have rows. Their columns are plain, with all copies expanded.
pub type Sink<'a> = &'a mut (dyn FnMut(PortId, Batch) -> Result<()> + Send);

pub struct Router<'a> {
    plan: &'a Plan,
    /// How many operations the rows have been through.
    stage: usize,
    ports: &'a Ports,
    on_fault: OnFault,
    sink: Sink<'a>,
    orphans: OrphanFilter<'a>,
    rows_sent: PerPort<u64>,
    /// How many rows went into each operation.
    rows_in: Vec<u64>,
    /// How many main rows were not rejected.
    accepted: usize,
    first_reject: Option<Error>,
    /// In a preview: the error of the first row that an operation could not handle.
    first_failure: Option<Error>,
}

/// How a run ended. It has a summary even after an error, for the rows that came before that.
pub struct Ending {
    pub summary: Summary,
    pub error: Option<Error>,
    /// Whether reading stopped at a limit, before the end of the input.
    pub stopped_early: bool,
}

impl Ending {
    pub fn into_result(self) -> Result<Summary> {
        match self.error {
            Some(error) => Err(error),
            None => Ok(self.summary),
        }
    }
}

impl<'a> Router<'a> {
    pub fn new(plan: &'a Plan, stage: usize, on_fault: OnFault, sink: Sink<'a>) -> Router<'a> {
        let ports = &plan.ports_by_stage[stage];
        Router {
            plan,
            stage,
            ports,
            on_fault,
            sink,
            orphans: OrphanFilter::new(&plan.reader.tables),
            rows_sent: ports.map(|_| 0),
            rows_in: vec![0; stage],
            accepted: 0,
            first_reject: None,
            first_failure: None,
        }
    }

    /// Sends rows that have been through no operation.
    pub fn route(&mut self, batches: TableBatches) -> Result<()> {
        self.accepted += batches.tables[MAIN].records.num_rows();
        // A table comes after its parent, and an output that nests needs a row's children before the row.
        for (table, batch) in batches.tables.into_iter_enumerated().rev() {
            self.send(self.plan.table_ports[table], batch)?;
        }
        self.send_unread(batches.unread)?;
        self.send_rejects(batches.rejects)
    }

    /// Sends what the operations have made of the main rows in `batches`, with the rows that belong to those.
    pub fn route_applied(&mut self, batches: TableBatches, applied: Applied) -> Result<()> {
        self.accepted += batches.tables[MAIN].records.num_rows() - applied.failures.len();
        for (total, rows) in self.rows_in.iter_mut().zip(&applied.rows_in) {
            *total += rows;
        }
        let mut failed_rows = Vec::new();
        for (row, error) in applied.failures {
            match self.on_fault {
                OnFault::Stop => return Err(error),
                OnFault::Show => _ = self.first_failure.get_or_insert(error),
                OnFault::Reject => {
                    let document = batches.documents[MAIN][row];
                    failed_rows.push(Reject { row: Some(RowRef { table: MAIN, row }), document, error });
                }
            }
        }

        for (table, batch) in self.orphans.filter(batches.tables, &applied.rows_left)? {
            self.send(self.plan.table_ports[table], batch)?;
        }
        let main = self.ports.main();
        match applied.main {
            MainRows::Made(batch) => self.send(main, batch)?,
            MainRows::Postponed(rows) => {
                self.plan.operations.worker().make(rows, main, |port, batch| self.send(port, batch))?
            }
        }
        for (port, batch) in applied.aside {
            self.send(port, batch)?;
        }
        self.send_unread(batches.unread)?;
        self.send_rejects(batches.rejects)?;
        // A main row has no ancestors, so no other table's rows are looked at.
        let main_rows = TableRows { texts: batches.main_texts, ..TableRows::default() };
        self.send_rejects(self.plan.reader.tables.reject_batch(&failed_rows, |_| &main_rows, &self.plan.sources)?)
    }

    fn send_unread(&mut self, records: Option<RecordBatch>) -> Result<()> {
        let (Some(records), Some(port)) = (records, self.ports.unread()) else { return Ok(()) };
        self.send(port, Batch { records, origins: Vec::new(), faults: Vec::new() })
    }

    fn send_rejects(&mut self, rejects: Option<RejectBatch>) -> Result<()> {
        let Some(RejectBatch { records, first_error }) = rejects else { return Ok(()) };
        self.first_reject.get_or_insert(first_error);
        self.send(self.ports.rejects(), Batch { records, origins: Vec::new(), faults: Vec::new() })
    }

    fn send(&mut self, port: PortId, batch: Batch) -> Result<()> {
        let rows = batch.records.num_rows();
        if rows == 0 {
            return Ok(());
        }
        self.rows_sent[port] += rows as u64;
        batch.deliver_expanded(|batch| (self.sink)(port, batch))
    }

    /// `report` is how reading ended.
    pub fn finish(self, report: Result<ReadReport>) -> Ending {
        let mut summary = Summary { stages: self.rows_in, ..Summary::default() };
        summary.stages.push(self.rows_sent[self.ports.main()]);
        summary.ports = self.ports.ids().map(|port| (self.ports[port].name.clone(), self.rows_sent[port])).collect();
        let report = match (self.first_failure, report) {
            (None, Ok(report)) => report,
            (Some(error), _) | (None, Err(error)) => {
                return Ending { summary, error: Some(error), stopped_early: true };
            }
        };
        summary.files_read = report.files_read;
        summary.repairs = report.repairs;
        summary.footer_rows = report.footer_rows;
        summary.unread = report.unread;
        summary.warnings = report.warnings;
        // What an operation has not found so far may yet stand in a later row.
        if !report.stopped_early {
            summary.warnings.extend(self.plan.operations.warnings(self.stage));
        }
        let error = self.first_reject.filter(|_| self.accepted == 0).map(Error::all_rejected);
        Ending { summary, error, stopped_early: report.stopped_early }
    }
}
