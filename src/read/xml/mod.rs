//! The rows of XML documents.
//!
//! The XML reader remembers markup that it has met, so it asks only once what a tag calls for.
//! The [`planner`] answers with a list of [`action`]s. Whenever that tag comes, the [`collector`] carries
//! them out on the [`slots`], where texts gather until they are handed over as a chunk.
//!
//! For the location `shop/order` and the fields `@id` and `total`, which have slots 0 and 1:
//!
//! ```text
//! <order id="7">    Attribute { index: 0, slot: 0 }
//!   <total>         its text goes into slot 1
//!   </total>        Close(1)
//! </order>          EndRow
//! ```
//!
//! A location or position that is no plain path is evaluated on a tree. [`paths`] decides which those are, the
//! [`tree_builder`] keeps what they can reach, and [`tree_cells`] puts their results into the slots. Rows that
//! must wait for a row around them are in [`inner_rows`], and cells that wait for later input in [`late_cells`].

mod action;
mod cells;
mod collector;
mod enclosing;
mod excerpt;
mod expectation;
mod hints;
mod inner_rows;
mod late_cells;
mod paths;
mod planner;
mod rowless;
mod slots;
mod tree_builder;
mod tree_cells;
mod unread;
mod whole_tree;

pub use cells::{CellReader, CellRows, CellTable};
pub use excerpt::Excerpt;
pub use hints::NearestPaths;
pub use whole_tree::{NodeAddress, WholeTree};

use self::{
    collector::{CollectorOptions, RowCollector, XmlChunk},
    expectation::Expectation,
    hints::{DocumentJudge, Hints, Judgement, filtered_warning},
    paths::{TablePaths, WidestReach},
};
use super::{ReadRequest, RowSource, SourceReport};
use crate::{
    Error, Result, Step,
    parallel::Flow,
    port::XmlPaths,
    rows::{Assembler, MAIN, PerTable, TableId, Tables},
    step::{Context, Table, Unread, Xml},
    xml::ParallelRead,
    xpath::{Compiler, LeftOutPath, Location, NameRules},
};

/// A row costs a cell in every column, however short it is. So a table with more columns than this gets
/// smaller blocks, or a block of `<row/>`s would take too much memory.
const MAX_COLUMNS_AT_FULL_BLOCK: usize = 512;
/// So many files get a warning that they have no rows. A location that is wrong for a thousand needs no more.
const MAX_FILE_WARNINGS: usize = 20;

pub struct XmlSource {
    settings: Xml,
    rules: NameRules,
    allow_empty: bool,
    /// Whether the values that no field reads are wanted.
    finds_unread: bool,
    expectations: Vec<Expectation>,
    left_out: Vec<LeftOutPath>,
    /// For the variables in locations.
    context: Context,
    /// The ways to the rows of all root tables, which are known before the first table is checked.
    root_locations: Vec<Location>,
    paths: PerTable<TablePaths>,
    compiler: Compiler,
    widest_reach: Option<WidestReach>,
}

impl XmlSource {
    pub fn new(settings: &Xml, step: &Step, roots: &[Table], context: &Context) -> XmlSource {
        let mut source = XmlSource {
            settings: settings.clone(),
            rules: settings.name_rules(),
            allow_empty: step.allow_empty,
            finds_unread: step.unread != Unread::Ignore,
            expectations: Vec::new(),
            left_out: Vec::new(),
            context: context.clone(),
            root_locations: Vec::new(),
            paths: PerTable::new(),
            compiler: Compiler::default(),
            widest_reach: None,
        };
        source.root_locations = roots.iter().flat_map(|root| source.ways_to_rows(root)).collect();
        source
    }

    /// Treats the files without rows that look wrong as damaged, and gives warnings for the doubtful ones.
    fn judge_files(
        &self,
        judge: &DocumentJudge,
        flow: Flow,
        nearest_paths: &NearestPaths,
        request: &ReadRequest,
        assembler: &mut Assembler,
    ) -> Result<Vec<Error>> {
        let location = self.paths[MAIN].location();
        let name_of = |document: usize| &request.files[document].name;
        let mut warnings = Vec::new();
        for (document, judgement) in judge.judgements(location) {
            match judgement {
                Judgement::Damaged(error) if flow.is_continue() => {
                    _ = assembler.push_late_damage(request.tables, document, error)?
                }
                // At a limit, the files that would have vouched for this one may not have been read.
                Judgement::Damaged(warning) | Judgement::Doubtful(warning) => {
                    warnings.push(warning.in_file(name_of(document)))
                }
            }
        }
        for &(document, found) in assembler.filtered_documents().iter().take(MAX_FILE_WARNINGS) {
            warnings.push(filtered_warning(nearest_paths, location, found).in_file(name_of(document)));
        }
        warnings.truncate(MAX_FILE_WARNINGS);
        Ok(warnings)
    }
}

impl RowSource for XmlSource {
    fn read(&self, request: &ReadRequest, assembler: &mut Assembler) -> Result<SourceReport> {
        let tables = request.tables;
        let reading = ParallelRead {
            sources: request.files,
            settings: &self.settings,
            threads: request.threads,
            progress: request.progress,
            block_size: block_size_for(tables, request.block_size),
        };
        let mut hints = Hints::new(tables);
        let mut judge = DocumentJudge::default();
        let options = CollectorOptions {
            wants_places: request.wants_places,
            may_reject: request.may_reject,
            finds_moved_rows: !self.allow_empty,
            compares_files: !self.allow_empty && request.files.len() > 1,
            defaults: Some(request.defaults),
            progress: Some(request.progress),
        };
        let flow = reading.run(
            || RowCollector::new(self, tables, options),
            |XmlChunk { rows, seen, sightings }| {
                hints.add(seen);
                for span in sightings {
                    judge.add(span);
                }
                assembler.push(rows)
            },
        )?;

        let counts: PerTable<_> = tables.ids().map(|table| assembler.counts(table)).collect();
        let mut warnings = Vec::new();
        // The rows that the predicates would take may stand after the damage, so that is the thing to report.
        let may_be_cut_short = counts[MAIN].found > 0 && assembler.has_rejected_a_document();
        if counts[MAIN].passed == 0 && !self.allow_empty && !may_be_cut_short {
            match hints.check_for_rows(self, counts[MAIN].found) {
                Err(error) if request.is_partial => warnings.push(match request.files {
                    [only] => error.in_file(&only.name),
                    _ => error,
                }),
                outcome => outcome?,
            }
        }
        hints.check_letter_case(self, tables, &counts)?;
        let nearest_paths = hints.nearest_paths(self, tables);
        warnings.extend(hints.warnings(self, tables, &counts, flow));
        if !self.allow_empty {
            warnings.extend(self.judge_files(&judge, flow, &nearest_paths, request, assembler)?);
        }
        Ok(SourceReport { flow, footer_rows: 0, warnings, nearest_paths })
    }

    fn xml_paths(&self, tables: &Tables, table: TableId) -> XmlPaths {
        let paths = &self.paths[table];
        let fields = tables[table].fields().iter().zip(&paths.fields);
        let positions = fields.filter_map(|(column, path)| Some((column.field.name.clone(), path.plain.clone()?)));
        XmlPaths { location: paths.plain_location().cloned(), positions: positions.collect() }
    }
}

fn block_size_for(tables: &Tables, full_size: usize) -> usize {
    let widest = tables.iter().map(|(_, table)| table.columns.len()).max().unwrap_or(0);
    let size = full_size * MAX_COLUMNS_AT_FULL_BLOCK / widest.max(MAX_COLUMNS_AT_FULL_BLOCK);
    // A block is cut before a `<` that is not its first byte.
    size.max(2)
}
