//! Lets a row that the operations drop take its child rows with it.

use arrow_array::{BooleanArray, cast::AsArray, types::Int64Type};
use foldhash::HashSet;

use crate::{
    Result,
    batch::{Batch, PARENT_KEY, ROW_KEY},
    port::Port,
};

/// Child rows wait here until their parent's fate is known.
pub struct Orphans<'p> {
    ports: &'p [Port],
    waiting: Vec<Vec<Batch>>,
}

impl<'p> Orphans<'p> {
    /// `ports` are those of the tables.
    pub fn new(ports: &'p [Port]) -> Orphans<'p> {
        Orphans { ports, waiting: ports.iter().map(|_| Vec::new()).collect() }
    }

    /// Takes the rows that went into the operations, those that came out, and the child tables' new
    /// rows. Gives the child rows that go on with their ports, children before their parents.
    pub fn sift(&mut self, before: &Batch, after: &Batch, children: Vec<Batch>) -> Result<Vec<(usize, Batch)>> {
        // For each table: the greatest key whose fate is known, and the keys that go on.
        let mut fates =
            vec![(keys(before, ROW_KEY).last().copied(), HashSet::from_iter(keys(after, ROW_KEY).iter().copied()))];
        let mut ready = Vec::new();
        for (batch, port) in children.into_iter().zip(1..) {
            self.waiting[port].push(batch);
            let (mut known, mut kept) = (None, HashSet::default());
            let (parents_known, parents_kept) = &fates[self.ports[port].parent.unwrap_or(0)];
            for batch in self.waiting[port].extract_if(.., |_| parents_known.is_some()).collect::<Vec<_>>() {
                let parents = keys(&batch, PARENT_KEY);
                let decided = parents.partition_point(|&parent| Some(parent) <= *parents_known);
                known = known.max(keys(&batch, ROW_KEY).iter().take(decided).next_back().copied());
                let rows = |keep: &dyn Fn(usize) -> bool| {
                    BooleanArray::from_iter((0..parents.len()).map(|row| Some(keep(row))))
                };
                let going =
                    batch.clone().filter(&rows(&|row| row < decided && parents_kept.contains(&parents[row])))?;
                kept.extend(keys(&going, ROW_KEY));
                ready.push((port, going));
                if decided < parents.len() {
                    self.waiting[port].push(batch.clone().filter(&rows(&|row| row >= decided))?);
                }
            }
            fates.push((known, kept));
        }
        ready.sort_by_key(|(port, _)| std::cmp::Reverse(*port));
        Ok(ready)
    }
}

fn keys<'a>(batch: &'a Batch, name: &str) -> &'a [i64] {
    let column = batch.records.column_by_name(name).and_then(|column| column.as_primitive_opt::<Int64Type>());
    column.map_or(&[], |column| column.values())
}
