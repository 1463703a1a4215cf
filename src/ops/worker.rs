//! Takes a batch through the operations, on one thread.

use std::collections::BTreeMap;

use super::{Apply, Operations, TrackedRows};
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
    pub main: Batch,
    /// The rows for the operations' own ports, in the order of the ports.
    pub aside: Vec<(PortId, Batch)>,
    /// How many rows went into each operation.
    pub rows_in: Vec<u64>,
    /// The rows of the batch that an operation could not handle, each with its first error. They are on no port.
    pub failures: BTreeMap<usize, Error>,
}

/// A batch between two operations.
#[derive(Clone)]
struct Underway {
    main: TrackedRows,
    aside: BTreeMap<PortId, TrackedRows>,
    rows_in: Vec<u64>,
    failures: BTreeMap<usize, Error>,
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

    fn apply_one(&mut self, index: usize, underway: &mut Underway) -> Result<()> {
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
        underway.drop_failed()
    }
}

impl Underway {
    fn new(batch: &Batch) -> Underway {
        let input_rows = (0..batch.records.num_rows()).collect();
        let main = TrackedRows { records: batch.records.clone(), input_rows, faults: batch.faults.clone() };
        Underway { main, aside: BTreeMap::new(), rows_in: Vec::new(), failures: BTreeMap::new() }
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
        Applied {
            main: self.main.into_batch(origins),
            aside: self.aside.into_iter().map(|(port, rows)| (port, rows.into_batch(origins))).collect(),
            rows_in: self.rows_in,
            failures: self.failures.into_iter().map(with_origin).collect(),
        }
    }
}
