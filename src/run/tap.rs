//! A run that gives one port's rows to a program, and writes no file.

use std::{mem, sync::Arc, task::Poll, time::Duration};

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use arrow_select::concat::concat_batches;

use super::{Plan, Summary};
use crate::{
    Error, Progress, Result,
    background::Background,
    error::{Fix, Kind},
    output::{Nest, stored_size},
    port::{PortId, Role},
    rows::OnFault,
    step::Context,
};

/// Batches are joined up to this many bytes, since a query engine pays for each one.
const BATCH_BYTES: usize = 2 << 20;

/// Which rows a program wants.
#[derive(Clone, Debug, Default)]
pub struct Choice {
    /// The one port to read. Without one it is `rows`, and a row on an operation's port is an error.
    pub port: Option<String>,
    /// Whether child tables are columns. If not, rows keep their keys.
    pub nest: bool,
    /// Whether faulty rows and damaged files go to `rejects` rather than end the run.
    pub rejects: bool,
    /// Whether a warning is an error. It comes at the end of the reading, in the place of the last batch.
    pub strict: bool,
    /// 0 is one for each core.
    pub threads: usize,
}

/// A plan with one of its ports chosen. It can be read any number of times, and clones share the plan.
#[derive(Clone)]
pub struct Tap {
    plan: Arc<Plan>,
    choice: Choice,
    port: PortId,
    schema: SchemaRef,
    is_partial: bool,
}

impl Tap {
    /// Fails if the plan has no such port.
    pub fn new(plan: Plan, choice: Choice) -> Result<Tap> {
        let port = match &choice.port {
            Some(name) => plan.typed_ports().find(name)?,
            None => plan.typed_ports().main(),
        };
        let schema = nest(&plan, port, &choice)?.schema();
        Ok(Tap { plan: Arc::new(plan), choice, port, schema, is_partial: false })
    }

    /// For a plan that has only some of a run's files, all of which may well be rejects or have no rows.
    pub(crate) fn partial(self) -> Tap {
        Tap { is_partial: true, ..self }
    }

    /// The columns of the batches.
    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn role(&self) -> Role {
        self.plan.typed_ports().role(self.port)
    }

    pub(crate) fn is_rejects(&self) -> bool {
        self.role() == Role::Rejects
    }

    /// Whether its rows depend on how many came from earlier files, so that no file can be read apart.
    pub(crate) fn counts_across_files(&self) -> bool {
        let step = &self.plan.step;
        let ports = self.plan.typed_ports();
        let is_all_nested = matches!(self.role(), Role::Main | Role::Root) && self.choice.nest;
        let has_child_tables = ports.ids().any(|port| ports.parent(port).is_some());
        let has_keys = (has_child_tables && !is_all_nested) || self.role() == Role::Unread;
        let has_numbers = has_keys || !step.rownum_field.is_empty();
        step.limit > 0 || (has_numbers && !self.is_rejects())
    }

    /// Reads everything, and gives the rows to `deliver` in order. An error from that ends the run.
    pub fn read(
        &self,
        progress: &Progress,
        mut deliver: impl FnMut(RecordBatch) -> Result<()> + Send,
    ) -> Result<Summary> {
        let Tap { plan, choice, .. } = self;
        let ports = plan.typed_ports();
        let on_fault = if choice.rejects || self.is_rejects() { OnFault::Reject } else { OnFault::Stop };
        let mut options = plan.validate_files(on_fault, choice.threads, progress)?;
        options.is_partial = self.is_partial;

        let mut nest = nest(plan, self.port, choice)?;
        let mut waiting = Vec::new();
        let mut waiting_bytes = 0;
        let mut ending = plan.stream(options, &mut |port, batch| {
            if choice.port.is_none() && ports.role(port) == Role::Operation {
                let fix = Fix::ReadPort { port: ports[port].name.clone() };
                return Err(plan.nowhere_to_go(port, &batch).with_fix(fix));
            }
            if let Some(records) = nest.push(port, &batch.records)? {
                waiting_bytes += stored_size(&records);
                waiting.push(records);
            }
            if waiting_bytes >= BATCH_BYTES {
                waiting_bytes = 0;
                deliver(concat_batches(&self.schema, &mem::take(&mut waiting))?)?;
            }
            Ok(())
        });
        if self.is_partial || self.is_rejects() {
            ending.error.take_if(|error| error.kind == Kind::AllRejected);
        }
        let mut summary = ending.into_result()?;
        summary.warnings.splice(..0, plan.early_warnings(&[], &Context::default()));
        if choice.port.is_none() {
            summary.warnings.extend(plan.tables_left_behind(&summary, |_| false, |port| Fix::ReadPort { port }));
        }
        if choice.strict {
            Error::refuse_warnings(&summary.warnings)?;
        }
        if !waiting.is_empty() {
            deliver(concat_batches(&self.schema, &waiting)?)?;
        }
        Ok(summary)
    }

    /// The rows as an iterator. Each call is a run of its own, which starts when a batch is first asked for.
    pub fn batches(&self) -> Batches {
        Batches { progress: Progress::default(), state: RunState::Unstarted(self.clone()) }
    }
}

fn nest(plan: &Plan, port: PortId, choice: &Choice) -> Result<Nest> {
    Nest::new(port, plan.typed_ports(), &|_| choice.nest, &|_| !choice.nest)
}

impl IntoIterator for &Tap {
    type Item = Result<RecordBatch>;
    type IntoIter = Batches;

    fn into_iter(self) -> Batches {
        self.batches()
    }
}

/// The batches of one run of a [`Tap`], in order. An error is the last item.
///
/// The run has threads of its own, which stay a few batches ahead. Dropping the iterator cancels it.
pub struct Batches {
    progress: Progress,
    state: RunState,
}

enum RunState {
    Unstarted(Tap),
    Running(Background<RunEvent>),
    Done(Summary),
    Failed,
}

enum RunEvent {
    Rows(RecordBatch),
    End(Result<Summary>),
}

impl Batches {
    /// How far the run has come. A clone can cancel it from another thread.
    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    /// What the run did, with its warnings, once the iterator has ended without an error.
    pub fn summary(&self) -> Option<&Summary> {
        if let RunState::Done(summary) = &self.state { Some(summary) } else { None }
    }

    /// The next item, if it comes in time.
    pub(crate) fn next_within(&mut self, timeout: Duration) -> Poll<Option<Result<RecordBatch>>> {
        if let RunState::Unstarted(tap) = &self.state {
            self.state = RunState::Running(start(tap.clone(), self.progress.clone()));
        }
        let RunState::Running(run) = &mut self.state else { return Poll::Ready(None) };
        run.next_within(timeout).map(|event| match event {
            Ok(RunEvent::Rows(records)) => Some(Ok(records)),
            Ok(RunEvent::End(Ok(summary))) => {
                self.state = RunState::Done(summary);
                None
            }
            Ok(RunEvent::End(Err(error))) | Err(error) => {
                self.state = RunState::Failed;
                Some(Err(error))
            }
        })
    }
}

fn start(tap: Tap, progress: Progress) -> Background<RunEvent> {
    Background::start(progress, move |progress, events| {
        let send = |records| events.send(RunEvent::Rows(records)).map_err(|_| Error::cancelled());
        let outcome = tap.read(progress, send);
        // The iterator may have been dropped, and then nobody wants to know.
        _ = events.send(RunEvent::End(outcome));
    })
}

impl Iterator for Batches {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Result<RecordBatch>> {
        loop {
            if let Poll::Ready(item) = self.next_within(Duration::MAX) {
                return item;
            }
        }
    }
}
