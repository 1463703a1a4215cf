//! Reads rows from documents that stand in the cells of a column, for Parse.
//!
//! Each cell is read as if it were a file, and its rows are assembled in the same way.

use std::{collections::BTreeMap, sync::Mutex};

use arrow_array::{Array, ArrayRef, StringArray};
use arrow_schema::Fields;

use super::{
    XmlSource,
    collector::{CollectorOptions, RowCollector, XmlChunk},
    hints::Hints,
};
use crate::{
    Error, Result, Step,
    parallel::{Flow, lock},
    port::XmlPaths,
    read::{RowSource, root_tables},
    rows::{Assembler, Assembly, MAIN, NumberedChunk, OnFault, RowCounts, Tables},
    step::{Content, Context, Xml},
    xml::{Leniency, Reader},
};

/// A location and the fields to read from each cell, checked.
pub struct CellTable {
    source: XmlSource,
    tables: Tables,
    totals: Mutex<Totals>,
}

/// What the readers on all threads have come across.
struct Totals {
    hints: Hints,
    counts: RowCounts,
}

/// Reads cells on one thread, and gets faster as it learns their markup.
pub struct CellReader<'p> {
    table: &'p CellTable,
    reader: Reader<RowCollector<'p>>,
}

/// The rows of some cells.
pub struct CellRows {
    /// One for each field.
    pub columns: Vec<ArrayRef>,
    /// For each row, the cell that it came from.
    pub cells: Vec<usize>,
    /// The first error of each cell that is damaged, or holds a bad or unread value.
    /// Such a cell may still have some rows. Places count within the cell.
    pub errors: BTreeMap<usize, Error>,
}

impl CellTable {
    pub fn new(settings: Xml, mut step: Step, context: &Context) -> Result<CellTable> {
        step.content = Content::Xml(settings.clone());
        let roots = root_tables(&step);
        let mut source = XmlSource::new(&settings, &step, &roots, context);
        let tables = Tables::new(&step, &roots, &mut source).map_err(Error::first)?;
        let totals = Mutex::new(Totals { hints: Hints::new(&tables), counts: RowCounts::default() });
        Ok(CellTable { source, tables, totals })
    }

    pub fn columns(&self) -> &Fields {
        self.tables[MAIN].schema.fields()
    }

    pub fn xml_paths(&self) -> XmlPaths {
        self.source.xml_paths(&self.tables, MAIN)
    }

    pub fn reader(&self) -> CellReader<'_> {
        let options =
            CollectorOptions { wants_places: self.tables.has_required_field(), ..CollectorOptions::default() };
        let collector = RowCollector::new(&self.source, &self.tables, options);
        CellReader { table: self, reader: Reader::new(collector, Leniency::default()) }
    }

    /// The location, or else the fields, that have matched nothing in any cell.
    pub fn warnings(&self) -> Vec<Error> {
        let Totals { hints, counts } = &*lock(&self.totals);
        if counts.passed > 0 {
            return hints.warnings(&self.source, &self.tables, &vec![*counts].into(), Flow::Continue(()));
        }
        match hints.check_for_rows(&self.source, counts.found) {
            Ok(()) => Vec::new(),
            // Parse has no `allow_empty` to offer.
            Err(error) => vec![error.remedy("Correct the location.")],
        }
    }
}

impl CellReader<'_> {
    /// A null cell gives no row.
    pub fn read(&mut self, cells: &StringArray) -> Result<CellRows> {
        for cell in (0..cells.len()).filter(|&cell| cells.is_valid(cell)) {
            self.reader.read_text(cell, cells.value(cell));
        }
        let XmlChunk { rows, seen, .. } = self.reader.take();

        let mut numbered = None;
        let mut keep = |chunk| {
            numbered = Some(chunk);
            Ok(Flow::Continue(()))
        };
        let mut assembler = Assembler::new(&self.table.tables, &[], Assembly::new(OnFault::Reject), &mut keep);
        _ = assembler.push(rows)?;

        let counts = assembler.counts(MAIN);
        let mut totals = lock(&self.table.totals);
        totals.hints.add(seen);
        totals.counts.found += counts.found;
        totals.counts.passed += counts.passed;
        drop(totals);
        cell_rows(numbered.expect("nothing waits once every document has ended"))
    }
}

fn cell_rows(mut chunk: NumberedChunk) -> Result<CellRows> {
    let mut errors = BTreeMap::new();
    for reject in chunk.rejects {
        errors.entry(reject.document).or_insert(reject.error);
    }
    for (cell, error) in chunk.unread.first_errors() {
        let remedy = "Add a field for it, add its path to the `left_out` of Parse, or turn `complete` off.";
        errors.entry(cell).or_insert(error.remedy(remedy));
    }
    let rows = chunk.tables.swap_remove(MAIN).into_kept()?;
    Ok(CellRows { columns: rows.columns, cells: rows.documents, errors })
}
