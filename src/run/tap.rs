//! A run that gives one port's rows to a program, and writes no file.

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use arrow_select::concat::concat_batches;

use super::{Plan, Summary};
use crate::{
    Progress, Result,
    error::{Fix, Kind},
    output::{Nest, stored_size},
    table::{Faults, Options},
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
    /// 0 is one for each core.
    pub threads: usize,
}

/// A plan with one of its ports chosen. It can be read any number of times.
pub struct Tap {
    plan: Plan,
    choice: Choice,
    port: usize,
    schema: SchemaRef,
    is_partial: bool,
}

impl Tap {
    /// Fails if the plan has no such port.
    pub fn new(plan: Plan, choice: Choice) -> Result<Tap> {
        let find = |name| plan.all_ports.find(name).map(usize::from);
        let port = choice.port.as_deref().map_or(Ok(0), find)?;
        let schema = nest(&plan, port, &choice)?.schema();
        Ok(Tap { plan, choice, port, schema, is_partial: false })
    }

    /// For a plan that has only some of a run's files, all of which may well be rejects.
    pub(crate) fn partial(self) -> Tap {
        Tap { is_partial: true, ..self }
    }

    /// The columns of the batches.
    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    pub(crate) fn is_rejects(&self) -> bool {
        self.port == self.plan.ports.len() - 1
    }

    /// Whether its rows depend on how many came from earlier files, so that no file can be read apart.
    pub(crate) fn counts_across_files(&self) -> bool {
        let step = &self.plan.step;
        let is_all_nested = self.port == 0 && self.choice.nest;
        let has_keys = !(step.tables.is_empty() || is_all_nested);
        step.limit > 0 || !self.is_rejects() && (has_keys || !step.rownum_field.is_empty())
    }

    /// Reads everything, and gives the rows to `deliver` in order. An error from that ends the run.
    pub fn read(
        &self,
        progress: &Progress,
        mut deliver: impl FnMut(RecordBatch) -> Result<()> + Send,
    ) -> Result<Summary> {
        let Tap { plan, choice, .. } = self;
        let faults = if choice.rejects || self.is_rejects() { Faults::Reject } else { Faults::Stop };
        let invalid = plan.validate(faults, choice.threads, progress)?;
        let options = Options { faults, invalid, ..Options::new(choice.threads, progress) };
        let of_operations = plan.tables.ports.len()..plan.ports.len() - 1;

        let mut nest = nest(plan, self.port, choice)?;
        let (mut summary, mut waiting, mut bytes) = (Summary::default(), Vec::new(), 0);
        let mut flush = |waiting: &mut Vec<RecordBatch>| match &std::mem::take(waiting)[..] {
            [] => Ok(()),
            batches => deliver(concat_batches(&self.schema, batches)?),
        };
        let outcome = plan.stream(options, &mut summary, &mut |port, batch| {
            if choice.port.is_none() && of_operations.contains(&port) {
                return Err(plan
                    .nowhere_to_go(port, &batch)
                    .with_fix(Fix::ReadPort { port: plan.ports[port].name.clone() }));
            }
            if let Some(records) = nest.push(port.into(), &batch.records)? {
                bytes += stored_size(&records);
                waiting.push(records);
            }
            if bytes >= BATCH_BYTES {
                bytes = 0;
                flush(&mut waiting)?;
            }
            Ok(())
        });
        match outcome {
            Err(error) if !(error.kind == Kind::AllRejected && (self.is_partial || self.is_rejects())) => Err(error),
            _ => flush(&mut waiting).map(|()| summary),
        }
    }
}

fn nest(plan: &Plan, port: usize, choice: &Choice) -> Result<Nest> {
    Nest::new(port.into(), &plan.all_ports, &|_| choice.nest, &|_| !choice.nest)
}
