//! Reads files into the tables of a step.
//!
//! Each kind of content has a [`RowSource`], which finds the rows in its format and hands them to an
//! [`Assembler`]. Keys, `skip`, `limit`, `repeat` and rejects are the assembler's job, and the same for all.

mod flat;
mod null_fields;
mod xml;

pub use self::xml::{CellReader, CellRows, CellTable, Excerpt, NodeAddress, WholeTree};
use self::{
    flat::FlatSource,
    null_fields::NullFields,
    xml::{NearestPaths, XmlSource},
};
use crate::{
    Error, Progress, Result, Step,
    error::Setting,
    files::{Source, text},
    parallel::Flow,
    port::{ROWS, XmlPaths},
    rows::{Assembler, Assembly, MAIN, NumberedChunk, OnFault, PathSyntax, TableBatches, TableId, Tables, UnreadPath},
    step::{self, Content, Context},
    xsd::SchemaDefaults,
};

/// Finds the rows of a step in the files of one format.
trait RowSource: PathSyntax + Send + Sync {
    /// Reads the files in order, and pushes their chunks into `assembler` until that breaks.
    ///
    /// Damage is no error here, but the [`end`](crate::rows::DocumentSpan::end) of its document.
    fn read(&self, request: &ReadRequest, assembler: &mut Assembler) -> Result<SourceReport>;

    /// Where an XML output is to put the rows and values of a table.
    fn xml_paths(&self, tables: &Tables, table: TableId) -> XmlPaths;
}

/// What a [`RowSource`] is asked for.
struct ReadRequest<'a> {
    tables: &'a Tables,
    files: &'a [Source],
    /// Whether to say where each row starts.
    wants_places: bool,
    /// Whether rows and files may be rejected. A rejected row needs each column as text too.
    may_reject: bool,
    is_partial: bool,
    defaults: &'a SchemaDefaults,
    threads: usize,
    block_size: usize,
    progress: &'a Progress,
}

/// What a [`RowSource`] has to say besides its rows.
struct SourceReport {
    /// It is `Break` if reading stopped before the end of the input.
    flow: Flow,
    footer_rows: u64,
    warnings: Vec<Error>,
    /// It is empty for a format that has no paths.
    nearest_paths: NearestPaths,
}

/// The content, fields and tables of a step, checked and ready to read files.
pub struct TableReader {
    pub tables: Tables,
    source: Box<dyn RowSource>,
}

/// How to read.
pub struct ReadOptions<'a> {
    pub assembly: Assembly,
    /// Whether batches say where their rows start.
    pub origins: bool,
    /// Whether the files are only some of a run's, so that all its rows may be in the others.
    pub is_partial: bool,
    /// The values that the step's schema gives to what a document leaves out.
    pub defaults: SchemaDefaults,
    /// 0 is one for each core.
    pub threads: usize,
    /// How many bytes of XML a thread takes at a time. Tests make it small.
    pub block_size: usize,
    pub progress: &'a Progress,
}

impl<'a> ReadOptions<'a> {
    pub fn new(on_fault: OnFault, threads: usize, progress: &'a Progress) -> ReadOptions<'a> {
        let assembly = Assembly::new(on_fault);
        ReadOptions {
            assembly,
            origins: false,
            is_partial: false,
            defaults: SchemaDefaults::default(),
            threads,
            block_size: crate::xml::BLOCK,
            progress,
        }
    }
}

/// How reading went.
#[derive(Clone, Default)]
pub struct ReadReport {
    pub files_read: usize,
    pub repairs: u64,
    pub footer_rows: u64,
    pub unread: Vec<UnreadPath>,
    pub warnings: Vec<Error>,
    /// Whether it stopped before the end of the input.
    pub stopped_early: bool,
}

impl TableReader {
    /// Each error names its setting. A flat file without fields gets those of the first of `files`.
    pub fn new(step: &Step, context: &Context, files: &[Source]) -> Result<TableReader, Vec<Error>> {
        let mut roots = root_tables(step);
        let mut source: Box<dyn RowSource> = match &step.content {
            Content::Xml(xml) => Box::new(XmlSource::new(xml, step, &roots, context)),
            Content::Delimited(_) | Content::FixedWidth(_) => {
                Box::new(FlatSource::new(step, &mut roots[0].fields, files).map_err(|error| vec![error])?)
            }
        };
        let mut errors = Vec::new();
        if let Err(error) = text::encoding(step.content.encoding()) {
            errors.push(error.about(Setting::Content("encoding")));
        }
        match Tables::new(step, &roots, source.as_mut()) {
            Ok(tables) if errors.is_empty() => return Ok(TableReader { tables, source }),
            Ok(_) => {}
            Err(more) => errors.extend(more),
        }
        Err(errors)
    }

    pub fn xml_paths(&self, table: TableId) -> XmlPaths {
        self.source.xml_paths(&self.tables, table)
    }

    /// Reads `files`, and delivers their rows in order. Those that stand before damage are delivered first.
    pub fn read(
        &self,
        files: &[Source],
        options: ReadOptions,
        deliver: &mut (dyn FnMut(TableBatches) -> Result<Flow> + Send),
    ) -> Result<ReadReport> {
        let progress = options.progress;
        let mut null_fields = NullFields::new(&self.tables);
        let (mut report, nearest_paths) = self.read_chunks(files, options, &mut |chunk| {
            self.tables.deliver_batches(chunk, files, |batches| {
                progress.add_rows(batches.tables[MAIN].records.num_rows() as u64);
                if files.len() > 1 {
                    null_fields.add(&batches);
                }
                deliver(batches)
            })
        })?;
        // The first rows of a file say nothing about all of them.
        if !report.stopped_early {
            for (column, warning) in null_fields.warnings(files) {
                report.warnings.push(warning.remedy(nearest_paths.remedy_for(column, report.warnings.len())));
            }
        }
        Ok(report)
    }

    fn read_chunks(
        &self,
        files: &[Source],
        options: ReadOptions,
        deliver: &mut (dyn FnMut(NumberedChunk) -> Result<Flow> + Send),
    ) -> Result<(ReadReport, NearestPaths)> {
        let request = ReadRequest {
            tables: &self.tables,
            files,
            wants_places: options.origins || self.tables.has_required_field(),
            may_reject: options.assembly.on_fault == OnFault::Reject,
            is_partial: options.is_partial,
            defaults: &options.defaults,
            threads: options.threads,
            block_size: options.block_size,
            progress: options.progress,
        };
        let mut assembler = Assembler::new(&self.tables, files, options.assembly, deliver);
        options.progress.start(Source::total_size(files));
        let found = self.source.read(&request, &mut assembler)?;
        let report = ReadReport {
            files_read: assembler.documents_read(),
            repairs: assembler.repairs(),
            footer_rows: found.footer_rows,
            unread: assembler.unread.paths().into(),
            warnings: [found.warnings, assembler.unread.warnings()].concat(),
            stopped_early: found.flow.is_break(),
        };
        Ok((report, found.nearest_paths))
    }
}

/// The tables of a step that have no parent, each with its descendants. The first is the main table.
fn root_tables(step: &Step) -> Vec<step::Table> {
    let mut roots = vec![step::Table {
        name: ROWS.into(),
        location: step.content.location().into(),
        outermost: step.content.as_xml().is_some_and(|xml| xml.outermost),
        fields: step.fields.clone(),
        tables: step.tables.clone(),
        ..step::Table::default()
    }];
    remove_tables_that_are_off(&mut roots[0]);
    // A flat file has no other table, which its reader says of any child.
    let mut index = usize::from(step.content.is_flat());
    while let Some(root) = roots.get_mut(index) {
        let others = take_root_tables(root);
        roots.extend(others);
        index += 1;
    }
    roots
}

fn remove_tables_that_are_off(table: &mut step::Table) {
    table.tables.retain(|child| !child.off);
    table.tables.iter_mut().for_each(remove_tables_that_are_off);
}

/// Takes out those of a table's descendants that stand by themselves.
fn take_root_tables(table: &mut step::Table) -> Vec<step::Table> {
    let mut roots = Vec::from_iter(table.tables.extract_if(.., |child| child.is_root()));
    roots.extend(table.tables.iter_mut().flat_map(take_root_tables));
    roots
}
