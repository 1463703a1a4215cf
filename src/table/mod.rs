//! Turns files into a step's tables: typed, numbered rows with their keys.
//!
//! ```text
//!       side by side        |             in order
//! route -> collect, or flat -> Part -> outer -> hold -> sift -> Slice
//! ```

mod cells;
mod collect;
mod excerpt;
mod hints;
mod hold;
mod layout;
mod outer;
mod part;
mod rejects;
mod repeat;
mod route;
mod shared;
mod sift;
mod slots;
mod spool;

use std::collections::BTreeMap;

use arrow_array::ArrayRef;
pub use cells::{CellReader, Cells, Parsed};
pub use excerpt::Excerpt;
pub use rejects::{Reject, Rejects};

use self::{
    collect::{Collector, Wants},
    hints::Hints,
    hold::Hold,
    layout::{Checker, Table},
    outer::Outer,
    part::{Part, Rows, Stretch},
    sift::Sift,
};
use crate::{
    Error, Progress, Result, Step,
    batch::{Batch, Fault},
    error::{Place, Setting},
    files::{Source, text},
    flat,
    parallel::Flow,
    port::{Port, ROWS},
    step::{self, Content, Context, Field, Xml},
    xml::{self, LineIndex},
    xpath::NameRules,
};

/// The most columns at which a block of short rows still fits in modest memory.
const NARROW: usize = 512;

/// The tables of a step, checked.
pub struct Tables {
    /// The main table first.
    tables: Vec<Table>,
    /// One for each table.
    pub ports: Vec<Port>,
    pub rejects: Port,
    xml: Xml,
    rules: NameRules,
    flat: Option<flat::Layout>,
    has_filename: bool,
    has_rownum: bool,
    skip: u64,
    pub limit: u64,
    allow_empty: bool,
}

/// What becomes of a row with a faulty cell, and of a damaged file.
#[derive(Clone, Copy, PartialEq)]
pub enum Faults {
    Stop,
    Reject,
    /// The row goes on with its fault. Damage ends the reading.
    Show,
}

/// How to read.
pub struct Options<'a> {
    pub faults: Faults,
    /// Whether batches say where their rows start.
    pub origins: bool,
    /// A lower limit than the step's.
    pub limit: u64,
    /// The files that are known to be wrong, by their index.
    pub invalid: BTreeMap<usize, Error>,
    pub threads: usize,
    pub progress: &'a Progress,
    pub(crate) block_size: usize,
    pub(crate) trace: Option<(usize, usize)>,
}

/// Some rows of every table. A row's child rows are in its slice or in earlier ones.
#[derive(Default)]
pub struct Slice {
    pub tables: Vec<Batch>,
    /// The fields of the main table's rows as text, when rows may be rejected.
    pub texts: Vec<ArrayRef>,
    pub rejects: Option<Rejects>,
}

/// How reading went.
#[derive(Default)]
pub struct Report {
    pub files_read: usize,
    pub repairs: u64,
    pub footer_rows: u64,
    pub warnings: Vec<Error>,
    /// Whether it stopped before the end of the input.
    pub stopped: bool,
}

impl<'a> Options<'a> {
    pub fn new(threads: usize, progress: &'a Progress) -> Options<'a> {
        let (faults, invalid) = (Faults::Stop, BTreeMap::new());
        Options {
            faults,
            origins: false,
            limit: u64::MAX,
            invalid,
            threads,
            progress,
            block_size: xml::BLOCK,
            trace: None,
        }
    }
}

impl Tables {
    /// Checks a step's content, fields and tables. A flat file without fields gets those of its first source.
    pub fn new(step: &Step, context: &Context, sources: &[Source]) -> Result<Tables, Vec<Error>> {
        let (mut fields, mut errors) = (step.fields.clone(), Vec::new());
        let (xml, flat) = match &step.content {
            Content::Xml(xml) => (xml.clone(), None),
            flat => (Xml::default(), Some(flat_layout(flat, &mut fields, sources).map_err(|error| vec![error])?)),
        };
        errors.extend(
            text::encoding(step.content.encoding()).err().map(|error| error.about(Setting::Content("encoding"))),
        );
        let main =
            step::Table { name: ROWS.into(), location: xml.location.clone(), fields, tables: step.tables.clone() };
        let mut checker = Checker { context, is_flat: flat.is_some(), tables: Vec::new(), errors };
        checker.add(&main, None);
        checker.extras(step, &main.fields);
        let Checker { tables, errors, .. } = checker;
        if !errors.is_empty() {
            return Err(errors);
        }
        Ok(Tables {
            ports: tables.iter().map(|table| layout::port(table, step)).collect(),
            rejects: rejects::port(&tables, &step.filename_field),
            tables,
            rules: xml.name_rules(),
            xml,
            flat,
            has_filename: !step.filename_field.is_empty(),
            has_rownum: !step.rownum_field.is_empty(),
            skip: step.skip,
            limit: if step.limit == 0 { u64::MAX } else { step.limit },
            allow_empty: step.allow_empty,
        })
    }

    pub fn location(&self, table: usize) -> Option<crate::xpath::Location> {
        Some(crate::xpath::Location { hops: self.tables.get(table)?.location.clone() })
    }

    /// Reads `sources`, and delivers their rows in order. Those before an error are delivered first.
    pub fn read(
        &self,
        sources: &[Source],
        mut options: Options,
        deliver: &mut (dyn FnMut(Slice) -> Result<Flow> + Send),
    ) -> Result<Report> {
        let Options { faults, origins, threads, progress, block_size, trace, .. } = options;
        let (limit, rejects) = (self.limit.min(options.limit), faults == Faults::Reject);
        let mut hints = Hints::new(&self.tables);
        let all_count = !rejects && !self.tables[0].is_guarded();
        let mut outer =
            Outer::new(&self.tables, rejects, if all_count { limit.saturating_add(self.skip) } else { u64::MAX });
        let mut hold = Hold::new(&self.tables, rejects);
        let mut sift = Sift::new(self, sources, faults, limit);

        let mut take = |mut part: Part| {
            hints.note(&mut part);
            for Stretch { document, end, .. } in part.stretches.iter_mut().filter(|stretch| stretch.end.is_some()) {
                *end = options.invalid.remove(document).map(Err).or(end.take());
            }
            outer.push(part)?;
            while let Some(part) = outer.pop()? {
                hold.push(part)?;
                while let Some(part) = hold.pop()? {
                    let (slice, error) = sift.sift(part, &hold.hindsight)?;
                    progress.add_rows(slice.tables[0].records.num_rows() as u64);
                    if deliver(slice)?.is_break() || sift.is_at_limit() {
                        return Ok(Flow::Break(()));
                    }
                    error.map_or(Ok(()), Err)?;
                }
            }
            Ok(Flow::Continue(()))
        };
        let wants = Wants { places: origins, texts: rejects, trace };
        progress.start(Source::total_size(sources));
        let mut footer_rows = 0;
        let flow = match &self.flat {
            Some(layout) => self.read_flat(layout, sources, wants, progress, &mut footer_rows, &mut take)?,
            None => {
                // A short row still costs a cell in every column, so very wide tables get smaller blocks.
                let widest = self.tables.iter().map(|table| table.columns.len()).fold(NARROW, usize::max);
                let block_size = (block_size * NARROW / widest).max(2);
                let gathering = xml::ParallelRead { sources, settings: &self.xml, threads, progress, block_size };
                gathering.run(|| Collector::new(self, wants), take)?
            }
        };

        if sift.passed[0] == 0 && !self.allow_empty {
            hints.no_rows(&self.tables, sift.found[0]).map_or(Ok(()), Err)?;
        }
        hints.miscased_table(&self.tables, &sift.found).map_or(Ok(()), Err)?;
        let warnings = hints.warnings(&self.tables, &sift.found, &sift.passed);
        Ok(Report {
            files_read: sift.files_read,
            repairs: sift.repairs,
            footer_rows,
            warnings,
            stopped: flow.is_break(),
        })
    }

    fn read_flat(
        &self,
        layout: &flat::Layout,
        sources: &[Source],
        wants: Wants,
        progress: &Progress,
        footer_rows: &mut u64,
        take: &mut dyn FnMut(Part) -> Result<Flow>,
    ) -> Result<Flow> {
        let columns = &self.tables[0].columns;
        let positions: Vec<String> = columns.iter().map(|column| column.field.position.clone()).collect();
        let start = |line| Place { line, column: 1 };
        let part = |document, lines: flat::Lines, end| {
            let count = lines.lines.len();
            let mut rows = Rows { count, ..Rows::default() };
            rows.faults.extend(lines.faults.into_iter().map(|(row, error)| Fault { row, column: 0, error }));
            rows.places.extend(lines.lines.iter().filter(|_| wants.places).map(|&line| Place::pack(start(line))));
            let mut matches = lines.columns.into_iter();
            for column in columns {
                rows.push(column.convert(matches.next().unwrap_or_default(), count, wants.texts, start), true);
            }
            let stretch = Stretch { document, ends: vec![count], miscased: None, end };
            Part { tables: vec![rows], stretches: vec![stretch], ..Part::default() }
        };
        for (document, source) in sources.iter().enumerate() {
            let mut outcome = Ok(Flow::Continue(()));
            let end = layout.read(source, &positions, progress, &mut |lines| {
                *footer_rows += lines.footer_rows;
                outcome = take(part(document, lines, None));
                outcome.clone().unwrap_or(Flow::Break(()))
            });
            if outcome?.is_break() || take(part(document, flat::Lines::default(), Some(end.map(|_| 0))))?.is_break() {
                return Ok(Flow::Break(()));
            }
        }
        Ok(Flow::Continue(()))
    }
}

/// Checks flat content and, if there are no `fields`, makes one of each column.
fn flat_layout(content: &Content, fields: &mut Vec<Field>, sources: &[Source]) -> Result<flat::Layout> {
    let layout = flat::Layout::new(content)?;
    if !fields.is_empty() {
        return Ok(layout);
    }
    let nothing = Source::from_bytes("", []);
    for source in sources.iter().chain([&nothing]) {
        fields.extend(layout.columns(source)?.iter().map(|name| Field::new(name, name)));
        if !fields.is_empty() {
            break;
        }
    }
    if let Some(empty) = sources.first().filter(|_| fields.is_empty()) {
        let error = Error::new("the file is empty, so its columns are not known").in_file(&empty.name);
        return Err(error.remedy("Set `names` or `fields`, if it may be empty.").about(Setting::Content("names")));
    }
    Ok(layout.every_column())
}

fn too_many() -> Error {
    Error::new("one field's values in one row pass the limit of 1 GiB").remedy("Make them the rows, or a child table.")
}
