//! A preview: a run with a limit, which keeps its rows in memory with their faults in place.

use std::iter;

use super::{
    Plan, Summary,
    router::{Ending, Router},
};
use crate::{
    Error, Progress, Result,
    batch::Batch,
    parallel::Flow,
    port::{PerPort, Port, PortId, Ports, Role},
    read::ReadOptions,
    rows::{MAIN, OnFault},
};

/// One main row may have a million child rows. So each port keeps about this many for each main row that is
/// wanted, but at least `MIN_ROWS_OF_PORT`.
const ROWS_OF_PORT_PER_ROW: u64 = 20;
const MIN_ROWS_OF_PORT: u64 = 1000;
/// A value of 2 MB may be copied to every row. So each port keeps about this many bytes for each main row that
/// is wanted, but at least `MIN_BYTES_OF_PORT`.
const BYTES_OF_PORT_PER_ROW: u64 = 32 << 10;
const MIN_BYTES_OF_PORT: u64 = 32 << 20;
/// A table without a parent may start after the main rows. It is looked for among so many rows of all tables.
const ROWS_TO_SEARCH: u64 = 200_000;

/// The first rows of a run, with their faults in place.
#[derive(Clone, Debug, Default)]
pub struct Preview {
    /// Every port but `rejects` and an empty `unread`, with its batches.
    pub ports: Vec<(Port, Vec<Batch>)>,
    /// What would stop a run, apart from faulty cells. The rows before it are kept.
    pub error: Option<Error>,
    /// Whether these are all the rows that a run would give.
    pub complete: bool,
    /// What it took to get them.
    pub summary: Summary,
}

impl Plan {
    /// Reads as far as the first `rows` rows, and writes nothing. Files are not checked against a schema.
    pub fn preview(&self, rows: u64, progress: &Progress) -> Preview {
        let mut kept = KeptBatches::new(self.typed_ports(), rows);
        let ending = self.stream(self.preview_options(rows, progress), &mut |port, batch| kept.add(port, batch));
        kept.into_preview(self, ending)
    }

    /// The ports and the preview as they are before the operations and after each, from one reading.
    pub(crate) fn preview_stages(&self, rows: u64, progress: &Progress) -> Vec<(&Ports, Preview)> {
        let mut kept: Vec<_> = self.ports_by_stage.iter().map(|ports| KeptBatches::new(ports, rows)).collect();
        let mut sinks: Vec<_> = kept.iter_mut().map(|kept| |port, batch| kept.add(port, batch)).collect();
        let mut routers: Vec<_> =
            sinks.iter_mut().enumerate().map(|(stage, sink)| Router::new(self, stage, OnFault::Show, sink)).collect();
        // An error in one stage ends that stage, and the earlier ones go on.
        let mut outcomes = vec![Ok(()); routers.len()];

        let mut worker = self.operations.worker();
        let report = self.reader.read(&self.sources, self.preview_options(rows, progress), &mut |batches| {
            for (applied, stage) in worker.apply_in_stages(&batches.tables[MAIN]).into_iter().zip(1..) {
                if outcomes[stage].is_ok() {
                    outcomes[stage] =
                        applied.and_then(|applied| routers[stage].route_applied(batches.clone(), applied));
                }
            }
            routers[0].route(batches).map(Flow::Continue)
        });

        let finish = |(router, outcome): (Router, Result<()>)| router.finish(outcome.and(report.clone()));
        let endings: Vec<Ending> = iter::zip(routers, outcomes).map(finish).collect();
        let previews = iter::zip(kept, endings).map(|(kept, ending)| kept.into_preview(self, ending));
        iter::zip(&self.ports_by_stage, previews).collect()
    }

    fn preview_options<'a>(&self, rows: u64, progress: &'a Progress) -> ReadOptions<'a> {
        let mut options = ReadOptions::new(OnFault::Show, 0, progress);
        options.origins = true;
        options.assembly.limit = rows;
        options.assembly.limit_of_all = ROWS_TO_SEARCH;
        if let (Some(schema), Some(xml), Some(first)) = (&self.schema, self.step.content.as_xml(), self.sources.first())
        {
            // Reading the rows meets any error again.
            options.defaults = schema.first_defaults(first, xml).unwrap_or_default();
        }
        options
    }
}

/// The batches of a preview while they come.
struct KeptBatches<'a> {
    ports: &'a Ports,
    main_rows_wanted: u64,
    batches: PerPort<Vec<Batch>>,
    room: PerPort<Room>,
    has_dropped_rows: bool,
}

/// How much more a port may keep.
#[derive(Clone, Copy)]
struct Room {
    rows: u64,
    bytes: u64,
}

impl<'a> KeptBatches<'a> {
    fn new(ports: &'a Ports, main_rows_wanted: u64) -> KeptBatches<'a> {
        let room = Room {
            rows: main_rows_wanted.saturating_mul(ROWS_OF_PORT_PER_ROW).max(MIN_ROWS_OF_PORT),
            bytes: main_rows_wanted.saturating_mul(BYTES_OF_PORT_PER_ROW).max(MIN_BYTES_OF_PORT),
        };
        let batches = ports.map(|_| Vec::new());
        KeptBatches { ports, main_rows_wanted, batches, room: ports.map(|_| room), has_dropped_rows: false }
    }

    fn add(&mut self, port: PortId, batch: Batch) -> Result<()> {
        let room = &mut self.room[port];
        if room.rows == 0 || room.bytes == 0 {
            self.has_dropped_rows = true;
            return Ok(());
        }
        room.rows = room.rows.saturating_sub(batch.records.num_rows() as u64);
        for column in batch.records.columns() {
            room.bytes = room.bytes.saturating_sub(column.to_data().get_slice_memory_size()? as u64);
        }
        self.batches[port].push(batch);
        Ok(())
    }

    fn into_preview(self, plan: &Plan, mut ending: Ending) -> Preview {
        ending.summary.warnings.splice(..0, plan.early_warnings(&[], &Default::default()));
        let tables = &plan.reader.tables;
        let would_a_run_go_on =
            ending.stopped_early && (tables.limit > self.main_rows_wanted || tables.roots().count() > 1);
        let shown = self.batches.into_iter_enumerated().filter(|(port, batches)| match self.ports.role(*port) {
            Role::Rejects => false,
            Role::Unread => !batches.is_empty(),
            Role::Main | Role::Root | Role::Child(_) | Role::Operation => true,
        });
        Preview {
            ports: shown.map(|(port, batches)| (self.ports[port].clone(), batches)).collect(),
            complete: ending.error.is_none() && !self.has_dropped_rows && !would_a_run_go_on,
            error: ending.error,
            summary: ending.summary,
        }
    }
}
