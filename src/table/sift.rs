//! Decides each row's fate, in order: unwanted, skipped, rejected, past the limit, or numbered and passed on.

use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, Int64Array, RecordBatch, RecordBatchOptions, StringArray};
use arrow_select::filter::filter;

use super::{
    Faults, Slice, Tables,
    hold::Hindsight,
    part::{Part, Rows, Stretch},
    rejects::Reject,
    repeat::Repeat,
};
use crate::{
    Error, Result,
    batch::{Batch, Fault, Origin},
    error::{Kind, Place},
    files::Source,
};

/// The keys of rows that are not passed on. Only a rejected one has a say in what `repeat` fills in.
const REJECTED: i64 = 0;
const SKIPPED: i64 = -1;

pub struct Sift<'p> {
    layout: &'p Tables,
    sources: &'p [Source],
    faults: Faults,
    limit: u64,
    /// For each table: how many rows it has found, how many passed its guards, and how many it has passed on.
    pub found: Vec<u64>,
    pub passed: Vec<u64>,
    kept: Vec<i64>,
    repeats: Vec<Repeat>,
    file: File,
    pub files_read: usize,
    pub repairs: u64,
}

/// What is known of the file being read.
#[derive(Default)]
struct File {
    document: Option<usize>,
    rows: u64,
    miscased: Option<Error>,
}

/// For each row of one table in a part: its key, its parent's key and its document.
#[derive(Clone, Default)]
struct Fates {
    keys: Vec<i64>,
    parents: Vec<i64>,
    documents: Vec<usize>,
    /// The key that the row which is still open will get.
    open: i64,
}

impl<'p> Sift<'p> {
    pub fn new(layout: &'p Tables, sources: &'p [Source], faults: Faults, limit: u64) -> Sift<'p> {
        let count = layout.tables.len();
        let (found, kept, repeats) = (vec![0; count], vec![0; count], vec![Repeat::default(); count]);
        let (passed, file) = (found.clone(), File::default());
        Sift { layout, sources, faults, limit, found, passed, kept, repeats, file, files_read: 0, repairs: 0 }
    }

    pub fn is_at_limit(&self) -> bool {
        self.kept[0] as u64 >= self.limit
    }

    /// The rows to pass on, and the error that ends the run after them.
    pub fn sift(&mut self, mut part: Part, hindsight: &Hindsight) -> Result<(Slice, Option<Error>)> {
        part.tables.iter_mut().for_each(|rows| rows.faults.sort_by_key(|fault| (fault.row, fault.column)));
        let (mut fates, mut rejects, mut error) = (vec![Fates::default(); part.tables.len()], Vec::new(), None);
        for stretch in &part.stretches {
            let mut faulty = self.judge(&part, stretch, hindsight, &mut fates);
            faulty.sort_by_key(|reject| reject.row.map(|(table, row)| part.tables[table].rank(row)));
            match self.faults {
                Faults::Stop if !faulty.is_empty() => return Err(faulty.swap_remove(0).error),
                Faults::Reject => rejects.append(&mut faulty),
                _ => {}
            }
            if self.is_at_limit() && !hindsight.damaged.contains(&stretch.document) {
                break;
            }
            let file = &self.sources[stretch.document].name;
            let seen: usize = stretch.ends.iter().sum();
            let stop = part.stop.as_ref().filter(|(rank, _)| *rank <= seen).map(|(_, error)| error.clone());
            match (stop, self.end_file(stretch)) {
                (None, None) => {}
                (None, Some(damage)) if self.faults == Faults::Reject && damage.kind == Kind::Fault => {
                    rejects.push(Reject { row: None, file: Arc::clone(file), error: damage.in_file(file) });
                }
                (Some(stop), _) | (None, Some(stop)) => {
                    error = Some(stop.in_file(file));
                    break;
                }
            }
        }

        let texts: Vec<_> = part.tables.iter().map(|rows| &rows.texts[..]).collect();
        let mut slice = Slice { rejects: self.layout.reject(&texts, rejects)?, ..Slice::default() };
        for (table, (rows, fates)) in part.tables.into_iter().zip(fates).enumerate() {
            let (batch, texts) = self.finish(table, rows, fates)?;
            slice.tables.push(batch);
            if table == 0 {
                slice.texts = texts;
            }
        }
        Ok((slice, error))
    }

    /// Gives the rows of a stretch their keys, and lists the faulty ones among those not dropped.
    fn judge(&mut self, part: &Part, stretch: &Stretch, hindsight: &Hindsight, fates: &mut [Fates]) -> Vec<Reject> {
        let document = stretch.document;
        if self.file.document != Some(document) {
            self.file = File { document: Some(document), ..File::default() };
            self.files_read += 1;
        }
        let (is_damaged, file) = (hindsight.damaged.contains(&document), &self.sources[document].name);
        let stop = part.stop.as_ref().map_or(usize::MAX, |(rank, _)| *rank);
        let mut faulty = Vec::new();
        for (table, rows) in part.tables.iter().enumerate() {
            let (above, [own, ..]) = fates.split_at_mut(table) else { break };
            let layout = &self.layout.tables[table];
            let parent = layout.parent.map(|parent| &above[parent]);
            let range = own.keys.len()..stretch.ends[table];
            let mut faults =
                rows.faults[rows.faults.partition_point(|fault| fault.row < range.start)..].iter().peekable();
            // A main row has no parent, but is let in or not in the same way.
            let admit = |this: &Self| {
                if is_damaged || this.file.rows < this.layout.skip || this.is_at_limit() { SKIPPED } else { 1 }
            };
            // As a rule all main rows are let in, and none needs a look of its own.
            let (count, first) = (range.len() as u64, self.kept[table] + 1);
            let is_plain = parent.is_none() && admit(self) > 0 && rows.faults.is_empty() && part.stop.is_none();
            if is_plain && !layout.is_guarded() && self.kept[table] as u64 + count <= self.limit {
                own.keys.extend(first..first + count as i64);
                self.kept[table] += count as i64;
                self.passed[table] += count;
                self.file.rows += count;
            }
            for row in own.keys.len()..range.end {
                let passes = rows.passes(layout, row);
                let parent_key = match parent {
                    _ if !passes => SKIPPED,
                    Some(parent) => parent.keys.get(rows.parents[row] as usize).copied().unwrap_or(parent.open),
                    None => admit(self),
                };
                self.passed[table] += u64::from(passes);
                self.file.rows += u64::from(passes && parent.is_none());
                let mut is_kept = parent_key > 0 && rows.rank(row) < stop;
                if let Some(fault) = faults.next_if(|fault| fault.row == row) {
                    while faults.next_if(|fault| fault.row == row).is_some() {}
                    if is_kept && self.faults != Faults::Show {
                        let error = fault.error.clone().in_file(file);
                        faulty.push(Reject { row: Some((table, row)), file: Arc::clone(file), error });
                        is_kept = self.faults == Faults::Stop;
                    }
                }
                self.kept[table] += i64::from(is_kept);
                own.keys.push(if is_kept { self.kept[table] } else { parent_key.min(REJECTED) });
                own.parents.extend(parent.map(|_| parent_key));
            }
            own.documents.resize(range.end, document);
            self.found[table] += count;
            let open = (table, self.found[table]);
            let parent_key = if hindsight.unwanted.contains(&open) {
                SKIPPED
            } else {
                parent.map_or(admit(self), |parent| parent.open)
            };
            let is_kept = parent_key > 0 && !hindsight.faulty.contains(&open);
            own.open = if is_kept { self.kept[table] + 1 } else { parent_key.min(REJECTED) };
        }
        faulty
    }

    /// What is wrong with the file as a whole, if it ends in this stretch.
    fn end_file(&mut self, stretch: &Stretch) -> Option<Error> {
        if self.file.miscased.is_none() {
            self.file.miscased.clone_from(&stretch.miscased);
        }
        match stretch.end.as_ref()? {
            Ok(repairs) => {
                self.repairs += repairs;
                self.file.miscased.take().filter(|_| self.file.rows == 0)
            }
            Err(damage) => Some(damage.clone()),
        }
    }

    /// Makes the batch of one table's rows that are passed on, and gives their texts with it.
    fn finish(&mut self, index: usize, rows: Rows, mut fates: Fates) -> Result<(Batch, Vec<ArrayRef>)> {
        let (layout, table) = (self.layout, &self.layout.tables[index]);
        let Rows { count, mut columns, mut texts, mut places, mut faults, .. } = rows;
        fates.keys.resize(count, SKIPPED);
        columns.truncate(table.fields().len());
        texts.truncate(table.fields().len());
        let document = |row: usize| (fates.keys[row] != SKIPPED).then(|| fates.documents[row]);
        self.repeats[index].apply(&table.columns, &mut columns, document, &faults)?;
        if fates.keys.iter().any(|&key| key <= 0) {
            let keep: BooleanArray = fates.keys.iter().map(|&key| key > 0).collect::<Vec<_>>().into();
            for array in columns.iter_mut().chain(&mut texts) {
                *array = filter(array, &keep)?;
            }
            let kept: Vec<usize> = keep.values().set_indices().collect();
            faults = faults.into_iter().filter_map(|fault| fault.among(&kept)).collect();
            (fates.keys, fates.parents) = (pick(&fates.keys, &kept), pick(&fates.parents, &kept));
            (fates.documents, places) = (pick(&fates.documents, &kept), pick(&places, &kept));
        }
        let Fates { keys, parents, documents, .. } = fates;

        let file = |row: usize| &self.sources[documents[row]].name;
        let (count, keys): (usize, ArrayRef) = (keys.len(), Arc::new(Int64Array::from(keys)));
        let mut arrays = Vec::new();
        arrays.extend(table.has_children.then(|| Arc::clone(&keys)));
        arrays.extend(table.parent.map(|_| Arc::new(Int64Array::from(parents)) as ArrayRef));
        let shift = arrays.len();
        arrays.append(&mut columns);
        if index == 0 && layout.has_filename {
            arrays.push(Arc::new(StringArray::from_iter_values((0..count).map(file))));
        }
        arrays.extend((index == 0 && layout.has_rownum).then_some(keys));

        let options = RecordBatchOptions::new().with_row_count(Some(count));
        let records = RecordBatch::try_new_with_options(layout.ports[index].schema.clone(), arrays, &options)?;
        let origin = |(row, &at)| Origin { file: Arc::clone(file(row)), place: Place::unpack(at) };
        let placed =
            |Fault { row, column, error }| Fault { row, column: column + shift, error: error.in_file(file(row)) };
        let (origins, faults) =
            (places.iter().enumerate().map(origin).collect(), faults.into_iter().map(placed).collect());
        Ok((Batch { records, origins, faults }, texts))
    }
}

/// The items with these indices, or none if there are none.
fn pick<T: Copy>(items: &[T], indices: &[usize]) -> Vec<T> {
    indices.iter().filter_map(|&index| items.get(index).copied()).collect()
}
