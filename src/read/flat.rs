//! The rows of delimited and fixed-width files. Each line is a row, and a position names a column.

use super::{ReadRequest, RowSource, SourceReport};
use crate::{
    Error, Result, Step,
    batch::Fault,
    error::{Place, Setting},
    files::Source,
    flat::{FOOTER, FlatChunk, FlatLayout, TITLE},
    parallel::Flow,
    port::XmlPaths,
    rows::{
        Assembler, Chunk, DocumentSpan, MAIN, PathSyntax, RowRef, Scope, TableId, TableRows, Tables, UnreadValues,
        ValueOrigin,
    },
    step::{self, Field, Unread},
    xpath::Position,
};

/// So many files get a warning for the way they end.
const MAX_WARNINGS: usize = 20;

pub struct FlatSource {
    layout: FlatLayout,
    /// One for each field.
    positions: Vec<String>,
    /// Whether these lines go to `unread`.
    keeps_title: bool,
    keeps_footer: bool,
}

impl FlatSource {
    /// Checks flat content. If there are no `fields`, it makes one of each column of the first file that has any.
    pub fn new(step: &Step, fields: &mut Vec<Field>, files: &[Source]) -> Result<FlatSource> {
        let mut layout = FlatLayout::new(&step.content)?;
        if fields.is_empty() {
            *fields = column_names(&layout, files)?.iter().map(|name| Field::new(name, name)).collect();
            layout = layout.every_column();
        }
        if step.unread != Unread::Ignore {
            layout = layout.watching(&step.left_out);
        }
        if !step.allow_empty {
            layout = layout.requiring_header();
        }
        Ok(FlatSource { layout, positions: Vec::new(), keeps_title: true, keeps_footer: true })
    }

    fn read_file(
        &self,
        document: usize,
        request: &ReadRequest,
        assembler: &mut Assembler,
        report: &mut SourceReport,
    ) -> Result<Flow> {
        // An error from the assembler ends the run. It is kept apart from one in the file, which is damage.
        let mut assembled = Ok(Flow::Continue(()));
        let read = self.layout.read(&request.files[document], &self.positions, request.progress, &mut |mut lines| {
            report.footer_rows += lines.footer.len() as u64;
            if report.warnings.len() < MAX_WARNINGS {
                report.warnings.extend(lines.warning.take());
            }
            let unread = self.unread_values(document, &lines);
            assembled = assembler.push(Chunk { unread, ..chunk(request, document, lines, None) });
            assembled.clone().unwrap_or(Flow::Break(()))
        });
        if assembled?.is_break() {
            return Ok(Flow::Break(()));
        }
        let repairs = 0;
        let end = read.map(|_| repairs);
        assembler.push(chunk(request, document, FlatChunk::default(), Some(end)))
    }

    /// The title, the values that no field reads and the footer, as far as they stand among these lines.
    fn unread_values(&self, document: usize, lines: &FlatChunk) -> UnreadValues {
        let mut values = UnreadValues::default();
        let before_row = |root_row, line| ValueOrigin {
            document,
            place: start_of(line).pack(),
            row: None,
            root_row,
            lacks_a_row: false,
        };
        if self.keeps_title && !lines.title.is_empty() {
            let path = values.add_set_aside_path(TITLE.into());
            for line in &lines.title {
                values.push(path, &line.text, before_row(0, line.number));
            }
        }
        let paths: Vec<_> = lines.unread_names.iter().map(|name| values.add_path(name.clone())).collect();
        for cell in &lines.unread {
            let row = Some(RowRef { table: MAIN, row: cell.row });
            values.push(
                paths[cell.column],
                &cell.text,
                ValueOrigin { row, ..before_row(cell.row, lines.lines[cell.row]) },
            );
        }
        if self.keeps_footer && !lines.footer.is_empty() {
            let path = values.add_set_aside_path(FOOTER.into());
            for row in &lines.footer {
                values.push(path, &self.layout.line_of(row), before_row(lines.lines.len(), row.line));
            }
        }
        values
    }
}

impl PathSyntax for FlatSource {
    fn add_table(&mut self, _: &step::Table, parent: Option<TableId>) -> Result<Vec<Scope>> {
        if parent.is_some() {
            return Err(Error::new("a flat file has no child tables").remedy("Remove them."));
        }
        Ok(Vec::new())
    }

    /// Whether there is such a column shows only when a file is read, since each has its own header.
    fn add_field(&mut self, field: &Field) -> Result<Scope> {
        self.positions.push(field.position.clone());
        Ok(Scope::Row)
    }

    fn expect(&mut self, _: &str, _: &str) -> Result<()> {
        Err(Error::new("`expect` is only for XML").remedy("Remove it, and read the columns by their names."))
    }

    /// Any name will do, since a file need not have a column that is not wanted.
    fn leave_out(&mut self, name: &str) -> Result<()> {
        self.keeps_title &= name != TITLE;
        self.keeps_footer &= name != FOOTER;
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
            report.flow = self.read_file(document, request, assembler, &mut report)?;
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
        rows.add_column(column, matches.next().unwrap_or_default(), request.may_reject, start_of);
    }
    let span = DocumentSpan { document, row_ends: vec![count].into(), error_if_empty: None, end };
    Chunk { tables: vec![rows].into(), spans: vec![span], ..Chunk::default() }
}

fn start_of(line: u64) -> Place {
    Place { line, column: 1 }
}
