//! What a reader makes of a stretch of input, before its rows are numbered.

use arrow_array::ArrayRef;
use serde::{Deserialize, Serialize};

use super::{
    hints::Sight,
    layout::{Column, Table},
};
use crate::{
    Error, Result,
    batch::Fault,
    error::Place,
    value::{self, Matches},
};

/// The rows that were completed in some of the input. They may come from several files.
#[derive(Default)]
pub struct Part {
    /// One for each table. Child rows may be ahead of their parent, which is then still open.
    pub tables: Vec<Rows>,
    pub stretches: Vec<Stretch>,
    /// What happened outside the rows, if any field looks there.
    pub log: Vec<Event>,
    /// The texts that `log` reports, by table and column.
    pub found: Vec<((usize, usize), Matches)>,
    /// An error that stops the run before the row of this rank.
    pub stop: Option<(usize, Error)>,
    pub sights: Vec<Sight>,
}

/// Some rows of one table.
#[derive(Default)]
pub struct Rows {
    pub count: usize,
    /// One for each field and guard.
    pub columns: Vec<ArrayRef>,
    /// The same as text, when rows may be rejected.
    pub texts: Vec<ArrayRef>,
    /// Whether each field has matched anything.
    pub matched: Vec<bool>,
    /// For a child table: the index of each row's parent.
    pub parents: Vec<u32>,
    /// With child tables: the order in which the rows of all tables were completed.
    pub ranks: Vec<u32>,
    /// When they are wanted: where the rows start, packed.
    pub places: Vec<u64>,
    /// Their columns count fields, and their errors name no file yet.
    pub faults: Vec<Fault>,
}

/// The share that one file has of a part.
#[derive(Serialize, Deserialize)]
pub struct Stretch {
    pub document: usize,
    /// How many rows of each table the part has up to the end of this stretch.
    pub ends: Vec<usize>,
    /// The error to give if the file has no rows: an element is the location but for letter case.
    pub miscased: Option<Error>,
    /// How the file ended, if it did: with so many repairs, or with damage.
    pub end: Option<Result<u64>>,
}

/// Something that matters to fields outside the row.
#[derive(Clone, Copy, PartialEq)]
pub enum Event {
    /// Rows at this depth were completed.
    Rows { table: usize, depth: usize, count: usize },
    /// The next text of `Part::found[source]` belongs to the open element at this depth.
    Found { source: usize, depth: usize },
    /// The elements from this depth down have ended.
    Leave { depth: usize },
}

/// A field's matches, converted.
pub struct Converted {
    pub column: ArrayRef,
    pub text: Option<ArrayRef>,
    /// Each with its row.
    pub errors: Vec<(usize, Error)>,
}

impl Column {
    pub fn convert(
        &self,
        matches: Matches,
        rows: usize,
        keep_text: bool,
        mut place: impl FnMut(u64) -> Place,
    ) -> Converted {
        let (text, mut bad) = (keep_text.then(|| value::raw_text(&matches, rows)), Vec::new());
        let column = self.converter.convert(matches, rows, &mut bad);
        Converted { column, text, errors: bad.into_iter().map(|bad| (bad.row, bad.error.at(place(bad.at)))).collect() }
    }
}

impl Rows {
    /// Adds the next field's column.
    pub fn push(&mut self, Converted { column, text, errors }: Converted, matched: bool) {
        let index = self.columns.len();
        self.faults.extend(errors.into_iter().map(|(row, error)| Fault { row, column: index, error }));
        self.columns.push(column);
        self.texts.extend(text);
        self.matched.push(matched);
    }

    /// Whether a row passes the predicates of its table's location.
    pub fn passes(&self, table: &Table, row: usize) -> bool {
        !table.is_guarded() || self.columns[table.fields().len()..].iter().all(|guard| guard.is_valid(row))
    }

    pub fn rank(&self, row: usize) -> usize {
        self.ranks.get(row).map_or(row, |&rank| rank as usize)
    }
}
