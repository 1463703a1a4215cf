//! Takes a batch through the operations, on one thread.
//!
//! An input row gives all of its rows or none, so nothing leaves before the last operation has seen them all.
//! But if Parse copies 2 MB to 500 rows, ToXml makes more of them than memory should hold. Such an operation,
//! and each after it, is *postponed*: it is first tried on a few rows at a time, only to find those that fail,
//! and is applied once more when the rows are sent.

use std::{collections::BTreeMap, ops::Range};

use super::{Apply, Operations, TrackedRows, Transformed};
use crate::{
    Error, Result,
    batch::{Batch, Origin},
    port::PortId,
};

pub struct Worker<'a> {
    operations: &'a Operations,
    /// One for each operation.
    appliers: Vec<Apply<'a>>,
}

/// What some operations have made of one batch.
pub struct Applied {
    pub main: MainRows,
    /// The rows of the batch of which something is left on the main port. They are in order, and may repeat.
    pub rows_left: Vec<usize>,
    /// The rows for the operations' own ports, in the order of the ports.
    pub aside: Vec<(PortId, Batch)>,
    /// How many rows went into each operation.
    pub rows_in: Vec<u64>,
    /// The rows of the batch that an operation could not handle, each with its first error. They are on no port.
    pub failures: BTreeMap<usize, Error>,
}

pub enum MainRows {
    Made(Batch),
    /// [`Worker::make`] gives them.
    Postponed(Postponed),
}

/// Rows that have yet to go through some operations, none of which fails on them.
pub struct Postponed {
    rows: TrackedRows,
    operations: Range<usize>,
    /// Those of the input rows.
    origins: Vec<Origin>,
}

/// Is told an operation's index, the rows that it got, and what it made of them.
type Visit<'a> = &'a mut dyn FnMut(usize, &TrackedRows, &Transformed) -> Result<()>;

/// A batch between two operations.
#[derive(Clone)]
struct Underway {
    main: TrackedRows,
    trial: Option<Trial>,
    aside: BTreeMap<PortId, TrackedRows>,
    rows_in: Vec<u64>,
    failures: BTreeMap<usize, Error>,
}

/// What is known from trying the postponed operations.
#[derive(Clone)]
struct Trial {
    operations: Range<usize>,
    /// The input row of each row that left the last of them.
    input_rows: Vec<usize>,
}

impl Operations {
    pub fn worker(&self) -> Worker<'_> {
        Worker { operations: self, appliers: self.list.iter().map(|operation| operation.transform.start()).collect() }
    }
}

impl Worker<'_> {
    pub fn apply(&mut self, batch: &Batch) -> Result<Applied> {
        let mut underway = Underway::new(batch);
        for index in 0..self.appliers.len() {
            self.apply_one(index, &mut underway)?;
        }
        Ok(underway.finish(&batch.origins))
    }

    /// What the batch is after each operation. An operation's error stands for all later ones too.
    pub fn apply_in_stages(&mut self, batch: &Batch) -> Vec<Result<Applied>> {
        let mut underway = Underway::new(batch);
        let mut outcome = Ok(());
        let mut stages = Vec::new();
        for index in 0..self.appliers.len() {
            if outcome.is_ok() {
                outcome = self.apply_one(index, &mut underway);
            }
            stages.push(outcome.clone().map(|()| underway.clone().finish(&batch.origins)));
        }
        stages
    }

    /// Applies the postponed operations. `send` gets the rows a few at a time, with `main` for those that go on.
    pub fn make(
        &mut self,
        postponed: Postponed,
        main: PortId,
        mut send: impl FnMut(PortId, Batch) -> Result<()>,
    ) -> Result<()> {
        let Postponed { rows, operations, origins } = postponed;
        let list = &self.operations.list;
        let last = operations.end - 1;
        self.apply_in_slices(operations, &rows, &mut |index, _, transformed| {
            let aside = list[index].own_ports.iter().copied().zip(&transformed.aside);
            let onward = (index == last).then_some((main, &transformed.onward));
            aside.chain(onward).try_for_each(|(port, rows)| send(port, rows.clone().into_batch(&origins)))
        })
    }

    fn apply_one(&mut self, index: usize, underway: &mut Underway) -> Result<()> {
        let expands_copies = self.operations.list[index].transform.expands_copies();
        match &underway.trial {
            Some(trial) => self.try_out(trial.operations.start..index + 1, underway)?,
            None if expands_copies && !underway.main.is_small() => self.try_out(index..index + 1, underway)?,
            None => self.apply_at_once(index, underway)?,
        }
        underway.drop_failed()
    }

    fn apply_at_once(&mut self, index: usize, underway: &mut Underway) -> Result<()> {
        underway.rows_in.push(underway.main.count() as u64);
        let transformed = self.appliers[index](&underway.main)?;
        for (row, error) in transformed.failures {
            underway.failures.entry(underway.main.input_rows[row]).or_insert(error);
        }
        underway.main = transformed.onward;
        for (&port, mut rows) in self.operations.list[index].own_ports.iter().zip(transformed.aside) {
            // Two Validates may share a port.
            if let Some(earlier) = underway.aside.remove(&port) {
                rows = earlier.merge(rows)?;
            }
            underway.aside.insert(port, rows);
        }
        Ok(())
    }

    /// Finds out what the last of these operations does to the rows, and keeps nothing that it makes.
    fn try_out(&mut self, operations: Range<usize>, underway: &mut Underway) -> Result<()> {
        let last = operations.end - 1;
        let mut rows_in = 0;
        let mut input_rows = Vec::new();
        self.apply_in_slices(operations.clone(), &underway.main, &mut |index, rows, transformed| {
            if index == last {
                rows_in += rows.count() as u64;
                input_rows.extend(&transformed.onward.input_rows);
                for (row, error) in &transformed.failures {
                    underway.failures.entry(rows.input_rows[*row]).or_insert_with(|| error.clone());
                }
            }
            Ok(())
        })?;
        input_rows.retain(|row| !underway.failures.contains_key(row));
        underway.rows_in.push(rows_in);
        underway.trial = Some(Trial { operations, input_rows });
        Ok(())
    }

    /// Takes each few rows through all these operations before it starts on the next few.
    fn apply_in_slices(&mut self, mut operations: Range<usize>, rows: &TrackedRows, visit: Visit) -> Result<()> {
        let Some(index) = operations.next() else { return Ok(()) };
        for range in rows.small_ranges() {
            let slice = rows.take(&Vec::from_iter(range))?;
            let transformed = self.appliers[index](&slice)?;
            visit(index, &slice, &transformed)?;
            self.apply_in_slices(operations.clone(), &transformed.onward, visit)?;
        }
        Ok(())
    }
}

impl Underway {
    fn new(batch: &Batch) -> Underway {
        let input_rows = (0..batch.records.num_rows()).collect();
        let main = TrackedRows { records: batch.records.clone(), input_rows, faults: batch.faults.clone() };
        Underway { main, trial: None, aside: BTreeMap::new(), rows_in: Vec::new(), failures: BTreeMap::new() }
    }

    /// An input row gives all of its rows or none, on every port.
    ///
    /// If an Extract has set aside a row's `<note>` and a later Parse fails on that row, the note goes too.
    fn drop_failed(&mut self) -> Result<()> {
        if self.failures.is_empty() {
            return Ok(());
        }
        for rows in self.aside.values_mut().chain([&mut self.main]) {
            let has_failed = |row: usize| self.failures.contains_key(&rows.input_rows[row]);
            let kept: Vec<usize> = (0..rows.count()).filter(|&row| !has_failed(row)).collect();
            *rows = rows.take(&kept)?;
        }
        Ok(())
    }

    /// `origins` are those of the input rows.
    fn finish(self, origins: &[Origin]) -> Applied {
        let with_origin = |(row, error): (usize, Error)| match origins.get(row) {
            Some(origin) => (row, error.in_file(&origin.file).at(origin.place)),
            None => (row, error),
        };
        let (rows_left, main) = match self.trial {
            Some(Trial { operations, input_rows }) => {
                (input_rows, MainRows::Postponed(Postponed { rows: self.main, operations, origins: origins.into() }))
            }
            None => (self.main.input_rows.clone(), MainRows::Made(self.main.into_batch(origins))),
        };
        Applied {
            main,
            rows_left,
            aside: self.aside.into_iter().map(|(port, rows)| (port, rows.into_batch(origins))).collect(),
            rows_in: self.rows_in,
            failures: self.failures.into_iter().map(with_origin).collect(),
        }
    }
}
