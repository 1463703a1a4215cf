//! The rows of delimited and fixed-width files. Each line is a row, and a position names a column.

use super::{ReadRequest, RowSource, SourceReport};
use crate::{
    Error, Result,
    batch::Fault,
    error::{Place, Setting},
    files::Source,
    flat::{FlatChunk, FlatLayout},
    parallel::Flow,
    port::XmlPaths,
    rows::{Assembler, Chunk, DocumentSpan, MAIN, PathSyntax, Scope, TableId, TableRows, Tables},
    step::{Content, Field},
    xpath::Position,
};

pub struct FlatSource {
    layout: FlatLayout,
    /// One for each field.
    positions: Vec<String>,
}

impl FlatSource {
    /// Checks flat content. If there are no `fields`, it makes one of each column of the first file that has any.
    pub fn new(content: &Content, fields: &mut Vec<Field>, files: &[Source]) -> Result<FlatSource> {
        let mut layout = FlatLayout::new(content)?;
        if fields.is_empty() {
            *fields = column_names(&layout, files)?.iter().map(|name| Field::new(name, name)).collect();
            layout = layout.every_column();
        }
        Ok(FlatSource { layout, positions: Vec::new() })
    }

    fn read_file(
        &self,
        document: usize,
        request: &ReadRequest,
        assembler: &mut Assembler,
        footer_rows: &mut u64,
    ) -> Result<Flow> {
        // An error from the assembler ends the run. It is kept apart from one in the file, which is damage.
        let mut assembled = Ok(Flow::Continue(()));
        let read = self.layout.read(&request.files[document], &self.positions, request.progress, &mut |lines| {
            *footer_rows += lines.footer_rows;
            assembled = assembler.push(chunk(request, document, lines, None));
            assembled.clone().unwrap_or(Flow::Break(()))
        });
        if assembled?.is_break() {
            return Ok(Flow::Break(()));
        }
        let repairs = 0;
        let end = read.map(|_| repairs);
        assembler.push(chunk(request, document, FlatChunk::default(), Some(end)))
    }
}

impl PathSyntax for FlatSource {
    fn add_table(&mut self, _location: &str, is_child: bool) -> Result<Vec<Scope>> {
        if is_child {
            return Err(Error::new("a flat file has no child tables").remedy("Remove them."));
        }
        Ok(Vec::new())
    }

    /// Whether there is such a column shows only when a file is read, since each has its own header.
    fn add_field(&mut self, position: &str) -> Result<Scope> {
        self.positions.push(position.into());
        Ok(Scope::Row)
    }

    fn leave_out(&mut self, _column: &str) -> Result<()> {
        Ok(())
    }
}

impl RowSource for FlatSource {
    fn read(&self, request: &ReadRequest, assembler: &mut Assembler) -> Result<SourceReport> {
        let mut report = SourceReport {
            flow: Flow::Continue(()),
            footer_rows: 0,
            warnings: Vec::new(),
            nearest_paths: Default::default(),
        };
        for document in 0..request.files.len() {
            report.flow = self.read_file(document, request, assembler, &mut report.footer_rows)?;
            if report.flow.is_break() {
                break;
            }
        }
        Ok(report)
    }

    /// A column whose name reads as a path is written there, so `@id` becomes an attribute.
    fn xml_paths(&self, tables: &Tables, table: TableId) -> XmlPaths {
        let mut paths = XmlPaths::default();
        for column in tables[table].fields() {
            if let Ok(position) = Position::parse(&column.field.position) {
                paths.positions.insert(column.field.name.clone(), position);
            }
        }
        paths
    }
}

fn column_names(layout: &FlatLayout, files: &[Source]) -> Result<Vec<String>> {
    let Some(first) = files.first() else {
        // The step itself may name the columns.
        return layout.columns(&Source::from_bytes("", []));
    };
    for file in files {
        let names = layout.columns(file)?;
        if !names.is_empty() {
            return Ok(names);
        }
    }
    let error = Error::new("the file is empty, so its columns are not known").in_file(&first.name);
    Err(error.remedy("Set `names` or `fields`, if it may be empty.").about(Setting::Content("names")))
}

/// The chunk of some lines of one file. `end` is as in [`DocumentSpan::end`].
fn chunk(request: &ReadRequest, document: usize, lines: FlatChunk, end: Option<Result<u64>>) -> Chunk {
    let start_of = |line| Place { line, column: 1 };
    let count = lines.lines.len();
    let mut rows = TableRows { count, ..TableRows::default() };
    for (row, error) in lines.faults {
        rows.faults.push(Fault { row, column: 0, error });
    }
    if request.wants_places {
        rows.places = lines.lines.iter().map(|&line| start_of(line).pack()).collect();
    }
    let mut matches = lines.columns.into_iter();
    for column in &request.tables[MAIN].columns {
        rows.add_column(column, matches.next().unwrap_or_default(), request.wants_texts, start_of);
    }
    let span = DocumentSpan { document, row_ends: vec![count].into(), error_if_empty: None, end };
    Chunk { tables: vec![rows].into(), spans: vec![span], ..Chunk::default() }
}
