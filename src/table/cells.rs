//! Reads rows from documents that stand in the cells of a column.

use arrow_array::{Array, ArrayRef, BooleanArray, StringArray};
use arrow_select::filter::filter;

use super::{
    Tables,
    collect::{Collector, Wants},
    outer::Outer,
    repeat::Repeat,
};
use crate::{
    Error, Result, Step,
    step::{Content, Context, Field, Xml},
    xml::Reader,
};

/// A location and fields to read from each cell, checked.
pub struct Cells(Tables);

/// Reads cells on one thread, and gets faster as it learns their markup.
pub struct CellReader<'p> {
    layout: &'p Tables,
    reader: Reader<Collector<'p>>,
}

/// The rows of some cells.
pub struct Parsed {
    /// One for each field.
    pub columns: Vec<ArrayRef>,
    /// For each row, the cell that it came from.
    pub cells: Vec<usize>,
    /// The cells that are damaged or hold a bad value, in order. Places count within the cell, and
    /// these cells may have rows all the same.
    pub errors: Vec<(usize, Error)>,
}

impl Cells {
    pub fn new(location: &str, fields: &[Field]) -> Result<Cells> {
        let content = Content::Xml(Xml { location: location.into(), ..Xml::default() });
        let step = Step { content, fields: fields.into(), ..Step::default() };
        Tables::new(&step, &Context::default(), &[]).map(Cells).map_err(|mut errors| errors.swap_remove(0))
    }

    pub fn columns(&self) -> &arrow_schema::Fields {
        self.0.ports[0].schema.fields()
    }

    pub fn reader(&self) -> CellReader<'_> {
        CellReader { layout: &self.0, reader: Reader::new(Collector::new(&self.0, Wants::default()), false) }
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
        Ok(Parsed { columns: rows.columns, cells, errors })
    }
}
