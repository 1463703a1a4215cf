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

mod action;
mod cells;
mod collector;
mod excerpt;
mod hints;
mod planner;
mod rowless;
mod slots;
mod unread;

pub use cells::{CellReader, CellRows, CellTable};
pub use excerpt::Excerpt;
pub use hints::NearestPaths;

use self::{
    collector::{CollectorOptions, RowCollector, XmlChunk},
    hints::{DocumentJudge, Hints, Judgement, filtered_warning},
};
use super::{ReadRequest, RowSource, SourceReport};
use crate::{
    Error, Result, Step,
    parallel::Flow,
    port::XmlPaths,
    rows::{Assembler, MAIN, PathSyntax, PerTable, Scope, TableId, Tables},
    step::{Context, Unread, Xml},
    xml::ParallelRead,
    xpath::{Hop, LeftOutPath, Location, NameRules, Position, Start},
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
    left_out: Vec<LeftOutPath>,
    /// For the variables in locations.
    context: Context,
    paths: PerTable<TablePaths>,
}

/// The paths of one table.
#[derive(Default)]
struct TablePaths {
    /// From the parent's row or, for a root table, from the document.
    location: Vec<Hop>,
    /// One for each field.
    positions: Vec<Position>,
}

impl XmlSource {
    pub fn new(settings: &Xml, step: &Step, context: &Context) -> XmlSource {
        XmlSource {
            settings: settings.clone(),
            rules: settings.name_rules(),
            allow_empty: step.allow_empty,
            finds_unread: step.unread != Unread::Ignore,
            left_out: Vec::new(),
            context: context.clone(),
            paths: PerTable::new(),
        }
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
        let location = &self.paths[MAIN].location;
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

impl PathSyntax for XmlSource {
    /// Each hop with predicates gets a filter column, the innermost first.
    ///
    /// In `shop[@open]/order[total='0']` the second hop tests the row, and the first the element one level up.
    fn add_table(&mut self, location: &str, _is_child: bool) -> Result<Vec<Scope>> {
        // A table with a wrong location still has its fields checked.
        let paths = self.paths.push_and_get_key(TablePaths::default());
        let hops = Location::parse(&self.context.expand(location)?)?.hops;
        let mut filters = Vec::new();
        for (levels, hop) in hops.iter().rev().enumerate() {
            if !hop.predicates.is_empty() {
                filters.push(scope(Start::Up(levels), hop.is_decided_by_tag()));
            }
        }
        self.paths[paths].location = hops;
        Ok(filters)
    }

    fn add_field(&mut self, position: &str) -> Result<Scope> {
        let position = Position::parse(position)?;
        let scope = scope(position.start, position.is_in_tag());
        self.paths.last_mut().expect("a table comes before its fields").positions.push(position);
        Ok(scope)
    }

    fn leave_out(&mut self, path: &str) -> Result<()> {
        self.left_out.push(LeftOutPath::parse(&self.context.expand(path)?)?);
        Ok(())
    }
}

fn scope(start: Start, is_known_at_start: bool) -> Scope {
    match start {
        Start::Up(0) => Scope::Row,
        Start::Up(levels) => Scope::Ancestor { levels, is_known_at_start },
        Start::Document => Scope::Document,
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
            wants_texts: request.wants_texts,
            finds_moved_rows: !self.allow_empty,
            compares_files: !self.allow_empty && request.files.len() > 1,
            defaults: Some(request.defaults),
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
        if counts[MAIN].passed == 0 && !self.allow_empty {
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
        warnings.extend(hints.warnings(self, tables, &counts));
        if !self.allow_empty {
            warnings.extend(self.judge_files(&judge, flow, &nearest_paths, request, assembler)?);
        }
        Ok(SourceReport { flow, footer_rows: 0, warnings, nearest_paths })
    }

    fn xml_paths(&self, tables: &Tables, table: TableId) -> XmlPaths {
        let TablePaths { location, positions } = &self.paths[table];
        let names = tables[table].fields().iter().map(|column| column.field.name.clone());
        XmlPaths {
            location: Some(Location { hops: location.clone() }),
            positions: names.zip(positions.iter().cloned()).collect(),
        }
    }
}

fn block_size_for(tables: &Tables, full_size: usize) -> usize {
    let widest = tables.iter().map(|(_, table)| table.columns.len()).max().unwrap_or(0);
    let size = full_size * MAX_COLUMNS_AT_FULL_BLOCK / widest.max(MAX_COLUMNS_AT_FULL_BLOCK);
    // A block is cut before a `<` that is not its first byte.
    size.max(2)
}
