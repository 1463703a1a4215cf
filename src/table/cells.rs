//! Reads rows from documents that stand in the cells of a column.

use std::sync::Mutex;

use arrow_array::{Array, ArrayRef, BooleanArray, StringArray};
use arrow_select::filter::filter;

use super::{
    Tables,
    collect::{Collector, Wants},
    hints::Hints,
    outer::Outer,
    repeat::Repeat,
};
use crate::{
    Error, Result, Step,
    parallel::lock,
    step::{Content, Context, Field, Xml},
    xml::Reader,
};

/// A location and fields to read from each cell, checked.
pub struct Cells {
    layout: Tables,
    met: Mutex<Met>,
}

/// What the readers on all threads have come across.
struct Met {
    hints: Hints,
    /// The rows before and after the location's predicates.
    found: u64,
    passed: u64,
}

/// Reads cells on one thread, and gets faster as it learns their markup.
pub struct CellReader<'p> {
    layout: &'p Tables,
    met: &'p Mutex<Met>,
    reader: Reader<Collector<'p>>,
}

/// The rows of some cells.
pub struct Parsed {
    /// One for each field.
    pub columns: Vec<ArrayRef>,
    /// For each row, the cell that it came from.
    pub cells: Vec<usize>,
    /// The cells that are damaged or hold a bad value, in order. LineIndex count within the cell, and
    /// these cells may have rows all the same.
    pub errors: Vec<(usize, Error)>,
}

impl Cells {
    pub fn new(location: &str, fields: &[Field]) -> Result<Cells> {
        let content = Content::Xml(Xml { location: location.into(), ..Xml::default() });
        let step = Step { content, fields: fields.into(), ..Step::default() };
        let layout = Tables::new(&step, &Context::default(), &[]).map_err(Error::first)?;
        Ok(Cells { met: Mutex::new(Met { hints: Hints::new(&layout.tables), found: 0, passed: 0 }), layout })
    }

    /// The location, or else the fields, that have matched nothing in any cell.
    pub fn warnings(&self) -> Vec<Error> {
        let (Met { hints, found, passed }, tables) = (&*lock(&self.met), &self.layout.tables);
        match passed {
            0 => Vec::from_iter(hints.no_rows(tables, *found).map(|error| error.remedy("Correct the location."))),
            _ => hints.warnings(tables, &[*found], &[*passed]),
        }
    }

    pub fn columns(&self) -> &arrow_schema::Fields {
        self.layout.ports[0].schema.fields()
    }

    pub fn reader(&self) -> CellReader<'_> {
        let Cells { layout, met } = self;
        CellReader { layout, met, reader: Reader::new(Collector::new(layout, Wants::default()), false) }
    }
}

impl CellReader<'_> {
    /// A null cell gives no row.
    pub fn read(&mut self, cells: &StringArray) -> Result<Parsed> {
        for cell in (0..cells.len()).filter(|&cell| cells.is_valid(cell)) {
            self.reader.read_text(cell, cells.value(cell));
        }
        let mut outer = Outer::new(&self.layout.tables, true, u64::MAX);
        outer.push(self.reader.take())?;
        let mut part = outer.pop()?.expect("nothing waits once every document has ended");
        lock(self.met).hints.note(&mut part);
        let (table, mut rows) = (&self.layout.tables[0], part.tables.swap_remove(0));
        let passes: Vec<bool> = (0..rows.count).map(|row| rows.passes(table, row)).collect();
        rows.columns.truncate(table.fields().len());
        rows.faults.retain(|fault| passes[fault.row]);

        let (mut cells, mut errors) = (Vec::new(), Vec::new());
        for stretch in part.stretches {
            let miscased = stretch.miscased.filter(|_| stretch.ends[0] == cells.len());
            errors.extend(stretch.end.and_then(Result::err).or(miscased).map(|error| (stretch.document, error)));
            cells.resize(stretch.ends[0], stretch.document);
        }
        let cell = |row: usize| passes[row].then(|| cells[row]);
        Repeat::default().apply(&table.columns, &mut rows.columns, cell, &rows.faults)?;
        rows.faults.sort_by_key(|fault| fault.row);
        errors.extend(rows.faults.into_iter().map(|fault| (cells[fault.row], fault.error)));
        errors.sort_by_key(|(cell, _)| *cell);
        errors.dedup_by_key(|(cell, _)| *cell);
        if table.is_guarded() {
            cells = cells.into_iter().zip(&passes).filter_map(|(cell, passes)| passes.then_some(cell)).collect();
            let passes = BooleanArray::from(passes);
            rows.columns = rows.columns.iter().map(|column| filter(column, &passes)).collect::<Result<_, _>>()?;
        }
        let mut met = lock(self.met);
        (met.found, met.passed) = (met.found + rows.count as u64, met.passed + cells.len() as u64);
        Ok(Parsed { columns: rows.columns, cells, errors })
    }
}
