//! Drops the child rows of the main rows that the operations have dropped.
//!
//! Child rows may come before their parent. They wait here until it has been through the operations.

use std::mem;

use arrow_array::BooleanArray;

use super::{
    MAIN, PerTable, TableId, Tables,
    verdict::{Verdict, Verdicts},
};
use crate::{
    Result,
    batch::{Batch, PARENT_KEY, ROW_KEY, keys},
};

pub struct OrphanFilter<'a> {
    tables: &'a Tables,
    waiting: PerTable<Vec<Batch>>,
}

/// The verdicts that have just been reached on some rows of one table. Their keys have no gaps.
#[derive(Default)]
struct Decided {
    first_key: i64,
    verdicts: Verdicts,
}

impl Decided {
    fn add(&mut self, key: i64, is_kept: bool) {
        if self.verdicts.ended.is_empty() {
            self.first_key = key;
        }
        self.verdicts.ended.push(if is_kept { Verdict::Kept(key) } else { Verdict::Rejected });
    }

    fn for_child_of(&self, parent_key: i64) -> Option<Verdict> {
        self.verdicts.for_child_of((parent_key - self.first_key) as usize)
    }
}

impl<'a> OrphanFilter<'a> {
    pub fn new(tables: &'a Tables) -> OrphanFilter<'a> {
        OrphanFilter { tables, waiting: tables.map(|_| Vec::new()) }
    }

    /// Takes the next rows of all tables, and the indices of the main rows that the operations have left, in order.
    ///
    /// Gives the rows of the other tables that go on now, children before their parents.
    pub fn filter(&mut self, batches: PerTable<Batch>, main_rows_left: &[usize]) -> Result<Vec<(TableId, Batch)>> {
        let mut decided = self.tables.map(|_| Decided::default());
        let mut going_on = Vec::new();
        for (id, batch) in batches.into_iter_enumerated() {
            let table = &self.tables[id];
            if id == MAIN {
                if table.has_children {
                    decided[MAIN] = compare(&batch, main_rows_left);
                }
            } else if let Some(parent) = table.parent.filter(|_| self.tables.root_of(id) == MAIN) {
                self.waiting[id].push(batch);
                decided[id] = self.release(id, &decided[parent], &mut going_on)?;
            } else {
                going_on.push((id, batch));
            }
        }
        going_on.sort_by_key(|&(id, _)| std::cmp::Reverse(id));
        Ok(going_on)
    }

    /// Ends the wait for those rows of a table whose parents have been decided on.
    fn release(&mut self, id: TableId, parents: &Decided, going_on: &mut Vec<(TableId, Batch)>) -> Result<Decided> {
        let mut decided = Decided::default();
        if parents.verdicts.ended.is_empty() {
            return Ok(decided);
        }
        for batch in mem::take(&mut self.waiting[id]) {
            let verdicts: Vec<Option<Verdict>> =
                keys(&batch.records, PARENT_KEY).iter().map(|&key| parents.for_child_of(key)).collect();
            if self.tables[id].has_children {
                for (&key, verdict) in keys(&batch.records, ROW_KEY).iter().zip(verdicts.iter().flatten()) {
                    decided.add(key, verdict.is_kept());
                }
            }
            if verdicts.contains(&None) {
                let is_undecided: Vec<bool> = verdicts.iter().map(Option::is_none).collect();
                self.waiting[id].push(batch.clone().filter(&BooleanArray::from(is_undecided))?);
            }
            let is_kept: Vec<bool> = verdicts.iter().map(|verdict| verdict.is_some_and(Verdict::is_kept)).collect();
            going_on.push((id, batch.filter(&BooleanArray::from(is_kept))?));
        }
        Ok(decided)
    }
}

/// Operations keep the order of rows, but may repeat one.
fn compare(before: &Batch, rows_left: &[usize]) -> Decided {
    let mut decided = Decided::default();
    for (row, &key) in keys(&before.records, ROW_KEY).iter().enumerate() {
        decided.add(key, rows_left.binary_search(&row).is_ok());
    }
    decided
}
