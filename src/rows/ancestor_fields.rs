//! Gives rows the values that stand outside them, such as that of the field `../day`.
//!
//! A thread that reads a block from the middle of a file has not seen what came before. So no reader
//! fills in such a value. It only logs what it sees outside the rows, and the logs are replayed here, in order:
//!
//! ```text
//! input                      log                            replay
//! <orders>
//!   <order/> <order/>        Rows { depth: 2, count: 2 }    rows 0 and 1 share the value at depth 1
//!   <day>Monday</day>        Found { depth: 1 }             that value is "Monday"
//!   <order/>                 Rows { depth: 2, count: 1 }    row 2 shares it too
//! </orders>                  Leave { depth: 1 }             no later row does
//! ```
//!
//! If a chunk ends before `<day>` has come, its rows have a gap. The chunk then waits in a spool until
//! the value is final, and so do all chunks behind it.

use std::{mem, ops::Range};

use arrow_array::{ArrayRef, UInt32Array};
use foldhash::HashMap;

use super::{
    AncestorEvent, AncestorTexts, Chunk, ColumnId, MAIN, PerTable, Scope, TableRows, Tables,
    ancestor_values::{AncestorValues, ValueId},
    chunk::LateError,
    spool::Spool,
};
use crate::{
    Error, Result,
    batch::{Fault, copies, copy_error},
    error::Place,
    value::Matches,
};

/// Stands for the index of a new cell, in a row that keeps the cell that it has.
const OLD_CELL: u32 = u32::MAX;

/// Neighbouring rows of a chunk that share one value. The group is one of the value's users.
struct RowGroup {
    value: ValueId,
    rows: Range<usize>,
}

/// A group whose value was not final when its chunk ended.
struct Gap {
    column: ColumnId,
    group: RowGroup,
}

pub struct AncestorFields<'a> {
    tables: &'a Tables,
    may_reject: bool,
    values: AncestorValues,
    /// The values of the open elements: by depth, and then by index in [`Chunk::ancestor_texts`].
    open: Vec<Vec<Option<ValueId>>>,
    /// The values of the rows that wait for a row around them: by their key, and their index as in `open`.
    held: HashMap<(u32, usize), ValueId>,
    /// Where each table's open row starts, if that has been logged.
    row_starts: PerTable<Option<u64>>,
    /// The value of rows that have no ancestor so far up.
    null: ValueId,
    waiting: Spool<Vec<Gap>>,
    /// After so many main rows of one document, the limit is sure to be reached.
    useful_rows: u64,
    /// How many main rows wait behind the first chunk.
    rows_behind: u64,
}

impl<'a> AncestorFields<'a> {
    pub fn new(tables: &'a Tables, may_reject: bool, useful_rows: u64) -> AncestorFields<'a> {
        let mut values = AncestorValues::default();
        let null = values.create();
        values[null].is_final = true;
        let waiting = Spool::default();
        AncestorFields {
            tables,
            may_reject,
            values,
            open: Vec::new(),
            held: HashMap::default(),
            row_starts: tables.map(|_| None),
            null,
            waiting,
            useful_rows,
            rows_behind: 0,
        }
    }

    pub fn push(&mut self, mut chunk: Chunk) -> Result<()> {
        let gaps = if chunk.ancestor_texts.is_empty() { Vec::new() } else { self.fill_from_log(&mut chunk)? };
        if self.waiting.is_empty() {
            self.rows_behind = 0;
            return self.waiting.push(chunk, gaps);
        }
        // A preview of 100 rows may have to read a whole file to find one value. It need not keep the other rows.
        let ends_a_document = chunk.spans.iter().any(|span| span.end.is_some());
        if self.rows_behind >= self.useful_rows && !ends_a_document {
            for gap in gaps {
                self.values.release(gap.group.value);
            }
            return Ok(());
        }
        self.rows_behind += chunk.tables[MAIN].count as u64;
        self.waiting.push(chunk, gaps)
    }

    /// The next chunk, if all its values are final.
    pub fn pop(&mut self) -> Result<Option<Chunk>> {
        let is_ready = |gaps: &Vec<Gap>| gaps.iter().all(|gap| self.values[gap.group.value].is_final);
        let Some((mut chunk, gaps)) = self.waiting.pop_if(is_ready)? else { return Ok(None) };
        for gaps in gaps.chunk_by(|a, b| a.column == b.column) {
            let column = gaps[0].column;
            self.fill(&mut chunk.tables[column.table], column, gaps.iter().map(|gap| &gap.group))?;
        }
        for gap in gaps {
            self.values.release(gap.group.value);
        }
        self.rows_behind = 0;
        Ok(Some(chunk))
    }

    /// Puts the values that are final into the chunk's rows, and gives the gaps that remain.
    fn fill_from_log(&mut self, chunk: &mut Chunk) -> Result<Vec<Gap>> {
        let texts = mem::take(&mut chunk.ancestor_texts);
        let groups_by_column = self.replay(chunk, &texts);
        let mut gaps = Vec::new();
        for (&AncestorTexts { column, .. }, groups) in texts.iter().zip(groups_by_column) {
            self.fill(&mut chunk.tables[column.table], column, groups.iter())?;
            for group in groups {
                if self.values[group.value].is_final {
                    self.values.release(group.value);
                } else {
                    gaps.push(Gap { column, group });
                }
            }
        }
        // They stay in memory even if the chunk goes to disk.
        gaps.shrink_to_fit();
        Ok(gaps)
    }

    /// Goes through the chunk's log. Gives, for each of `texts`, which rows share which value.
    fn replay(&mut self, chunk: &mut Chunk, texts: &[AncestorTexts]) -> Vec<Vec<RowGroup>> {
        let mut unread: Vec<_> = texts.iter().map(|texts| texts.matches.iter()).collect();
        let mut groups: Vec<Vec<RowGroup>> = texts.iter().map(|_| Vec::new()).collect();
        let mut rank = 0;
        let columns_of = |table| texts.iter().enumerate().filter(move |(_, texts)| texts.column.table == table);
        for event in mem::take(&mut chunk.ancestor_log) {
            match event {
                AncestorEvent::RowStart { table, place } => self.row_starts[table] = Some(place),
                AncestorEvent::Rows { table, depth, count } => {
                    rank += count;
                    chunk.tables[table].places.extend(self.row_starts[table].take());
                    for (index, texts) in columns_of(table) {
                        let value = self.value_for_row(self.tables[texts.column].scope, depth, index);
                        self.add_rows(&mut groups[index], value, count);
                    }
                }
                AncestorEvent::HoldRow { table, depth, key } => {
                    for (index, texts) in columns_of(table) {
                        let value = self.value_for_row(self.tables[texts.column].scope, depth, index);
                        self.values.retain(value);
                        self.values[value].has_rows = true;
                        self.held.insert((key, index), value);
                    }
                }
                AncestorEvent::HeldRow { table, key } => {
                    rank += 1;
                    for (index, _) in columns_of(table) {
                        let value = self.held.remove(&(key, index)).expect("the row has been held");
                        self.add_rows(&mut groups[index], value, 1);
                        self.values.release(value);
                    }
                }
                AncestorEvent::Found { texts: index, depth } => {
                    let value = self.open_value(depth, index);
                    let Some((found, text)) = unread[index].next() else { continue };
                    let column = &self.tables[texts[index].column];
                    if let Err(error) = self.values[value].add(column, found, text, self.may_reject) {
                        chunk.late_error.get_or_insert(LateError { rank, error });
                    }
                }
                AncestorEvent::Leave { depth } => self.leave(depth),
            }
        }
        groups
    }

    /// The value that a row at `row_depth` gets in the column with this index.
    fn value_for_row(&mut self, scope: Scope, row_depth: usize, index: usize) -> ValueId {
        let Scope::Ancestor { levels, is_known_at_start } = scope else { return self.open_value(0, index) };
        let Some(depth) = row_depth.checked_sub(levels) else { return self.null };
        let value = self.open_value(depth, index);
        if is_known_at_start {
            self.values[value].is_final = true;
        }
        value
    }

    /// Notes that the next `count` rows have this value.
    fn add_rows(&mut self, groups: &mut Vec<RowGroup>, value: ValueId, count: usize) {
        self.values[value].has_rows = true;
        match groups.last_mut() {
            Some(last) if last.value == value => last.rows.end += count,
            last => {
                let start = last.map_or(0, |last| last.rows.end);
                self.values.retain(value);
                groups.push(RowGroup { value, rows: start..start + count });
            }
        }
    }

    /// The value that the open element at `depth` has for the column with this index.
    fn open_value(&mut self, depth: usize, index: usize) -> ValueId {
        if depth >= self.open.len() {
            self.open.resize(depth + 1, Vec::new());
        }
        let element = &mut self.open[depth];
        if index >= element.len() {
            element.resize(index + 1, None);
        }
        *element[index].get_or_insert_with(|| self.values.create())
    }

    /// The elements from `depth` down have ended, so nothing more can be found in them.
    fn leave(&mut self, depth: usize) {
        // Rows still wait at the end of a document only if it is damaged.
        if depth == 0 && !self.held.is_empty() {
            for (_, value) in self.held.drain() {
                self.values.release(value);
            }
        }
        for place in self.open.iter_mut().skip(depth).flatten() {
            if let Some(value) = place.take() {
                self.values[value].is_final = true;
                self.values.release(value);
            }
        }
    }

    /// Puts the values of some groups into their rows. A value that is not final leaves a null.
    fn fill<'g>(
        &self,
        rows: &mut TableRows,
        column: ColumnId,
        groups: impl ExactSizeIterator<Item = &'g RowGroup>,
    ) -> Result<()> {
        if groups.len() == 0 {
            return Ok(());
        }
        // Each value is converted once, to one new cell, of which its rows get copies.
        let mut matches = Matches::default();
        let mut cell_count = 0;
        let mut cell_of_value = vec![None; self.values.id_limit()];
        let mut cell_of_row = vec![OLD_CELL; rows.count];
        for group in groups {
            let cell = *cell_of_value[group.value.0].get_or_insert_with(|| {
                let value = &self.values[group.value];
                if value.is_final {
                    matches.append(&value.matches, cell_count as usize);
                }
                cell_count += 1;
                cell_count - 1
            });
            cell_of_row[group.rows.clone()].fill(cell);
        }
        let converted = self.tables[column].convert(matches, cell_count as usize, self.may_reject, Place::unpack);
        let cell_of_row = UInt32Array::from(cell_of_row);

        replace_cells(&mut rows.columns[column.index], &converted.cells, &cell_of_row)?;
        if let (Some(old), Some(new)) = (rows.texts.get_mut(column.index), &converted.texts) {
            replace_cells(old, new, &cell_of_row)?;
        }
        if !converted.errors.is_empty() {
            rows.faults.extend(copied_faults(&converted.errors, column.index, cell_of_row.values()));
        }
        Ok(())
    }
}

/// Gives each row of `column` the one of `cells` that `cell_of_row` names, unless that is [`OLD_CELL`].
fn replace_cells(column: &mut ArrayRef, cells: &ArrayRef, cell_of_row: &UInt32Array) -> Result<()> {
    *column = if cell_of_row.values().contains(&OLD_CELL) {
        let index = |(row, &cell): (usize, &u32)| if cell == OLD_CELL { (cells.len() + row) as u32 } else { cell };
        let indices = UInt32Array::from_iter_values(cell_of_row.values().iter().enumerate().map(index));
        copies::take(&copies::concat(cells, column)?, &indices)?
    } else {
        copies::take(cells, cell_of_row)?
    };
    Ok(())
}

/// The faults of the rows that have got a faulty cell. `errors` are in the order of the cells.
fn copied_faults(errors: &[(usize, Error)], column: usize, cell_of_row: &[u32]) -> Vec<Fault> {
    let errors: Vec<(usize, Error)> = errors.iter().map(|(cell, error)| (*cell, copy_error(error))).collect();
    let mut faults = Vec::new();
    for (row, &cell) in cell_of_row.iter().enumerate() {
        let start = errors.partition_point(|(other, _)| *other < cell as usize);
        let own = errors[start..].iter().take_while(|(other, _)| *other == cell as usize);
        faults.extend(own.map(|(_, error)| Fault { row, column, error: error.clone() }));
    }
    faults
}
