//! Discovery in delimited and fixed-width files: a field for each column.

use super::{
    DiscoveryOptions, Note,
    content::looks_for_footer,
    evidence::{Evidence, THOUSANDS_DIGITS},
    names::filename_field,
};
use crate::{
    Error, Progress, Result, Step,
    error::Kind,
    files::Source,
    flat::{self, FileStart, FlatChunk, FlatLayout},
    parallel::Flow,
    step::{Content, Delimited, Field, Type, Unread},
};

/// For how many columns the notes name the one value that keeps them text.
const MAX_MISFITS_NAMED: usize = 10;

/// Gives `step` the content and fields of delimited files. The first has this `start` and these `settings`.
pub(super) fn complete_step(
    step: &mut Step,
    mut settings: Delimited,
    start: &FileStart,
    sources: &[Source],
    options: &DiscoveryOptions,
    progress: &Progress,
) -> Result<Vec<Note>> {
    check_first_lines(&settings, sources)?;
    let mut layout = FlatLayout::delimited(&settings)?;
    if options.sample == 0 {
        layout = layout.guessing_footer();
    } else if looks_for_footer(start.source) {
        // A sample may end before the footer.
        settings.footer = flat::guess_footer(start, &settings)?;
        layout = FlatLayout::delimited(&settings)?;
    }
    let survey = FlatSurvey::run(layout, has_decimal_commas(&settings), start, &sources[1..], options, progress)?;
    step.unread = Unread::Keep;
    step.fields = survey.fields();
    step.filename_field = filename_field(sources.len(), &step.fields, &[]);
    if options.sample == 0 {
        settings.footer = survey.footer;
    }

    let delimiter = if settings.delimiter.is_empty() { "," } else { &settings.delimiter };
    let mut notes = vec![Note::Delimiter { delimiter: delimiter.into(), header: settings.header }];
    if settings.skip_lines > 0 {
        notes.push(Note::Title { skip_lines: settings.skip_lines });
    }
    if !settings.footer.is_empty() {
        notes.push(Note::Footer { labels: settings.footer.clone() });
    }
    if options.types {
        notes.extend(survey.columns.iter().filter_map(FlatColumn::note).take(MAX_MISFITS_NAMED));
    }
    step.content = Content::Delimited(settings);
    Ok(notes)
}

/// Fails if the lines that are passed over in the first file are rows in a later one.
///
/// Where there is a header, reading shows that by itself: the later file then lacks the columns.
fn check_first_lines(settings: &Delimited, sources: &[Source]) -> Result<()> {
    if settings.header || settings.skip_lines == 0 {
        return Ok(());
    }
    for source in &sources[1..] {
        let own = flat::sniff(&FileStart::new(source), &settings.encoding)?;
        if own.skip_lines != settings.skip_lines {
            let error = Error::new(format!("its rows start on another line than those of {}", sources[0].name));
            return Err(error.in_file(&source.name).remedy("Read the two files with a step each."));
        }
    }
    Ok(())
}

/// A field for each column of flat files. Of `options`, only `sample`, `skip`, `types` and `past_damage` apply.
pub fn flat_fields(
    sources: &[Source],
    content: &Content,
    options: &DiscoveryOptions,
    progress: &Progress,
) -> Result<Vec<Field>> {
    let layout = FlatLayout::new(content)?;
    let [first, others @ ..] = sources else { return Err(no_line()) };
    let decimal_commas = matches!(content, Content::Delimited(settings) if has_decimal_commas(settings));
    Ok(FlatSurvey::run(layout, decimal_commas, &FileStart::new(first), others, options, progress)?.fields())
}

/// Whether numbers may be written `1,50`. Spreadsheets save with semicolons where that is the custom.
fn has_decimal_commas(settings: &Delimited) -> bool {
    settings.delimiter == ";"
}

/// The columns of the first file that is not empty.
fn column_names(layout: &FlatLayout, first: &FileStart, others: &[Source]) -> Result<Vec<String>> {
    let mut names = layout.filled_columns(first)?;
    let mut others = others.iter();
    while names.is_empty() {
        let next = others.next().ok_or_else(|| no_line().in_file(&first.source.name))?;
        names = layout.filled_columns(&FileStart::new(next))?;
    }
    Ok(names)
}

fn no_line() -> Error {
    Error::new("there is no line to find columns in")
}

/// The one pass over flat files that finds their columns' types.
struct FlatSurvey<'a> {
    options: &'a DiscoveryOptions,
    columns: Vec<FlatColumn>,
    /// The `footer` setting that names the footers of all the files.
    footer: String,
    /// The rows that have been looked at, in all files.
    rows: u64,
    /// How many rows at the start of the current file are still to be passed over.
    rows_to_skip: usize,
    /// The faulty row that has stopped the survey.
    fault: Option<Error>,
}

impl<'a> FlatSurvey<'a> {
    fn run(
        layout: FlatLayout,
        decimal_commas: bool,
        first: &FileStart,
        others: &[Source],
        options: &'a DiscoveryOptions,
        progress: &Progress,
    ) -> Result<FlatSurvey<'a>> {
        let layout = layout.every_column();
        let names = column_names(&layout, first, others)?;
        let columns = names.iter().map(|name| FlatColumn::new(name, decimal_commas)).collect();
        let mut survey = FlatSurvey { options, columns, footer: String::new(), rows: 0, rows_to_skip: 0, fault: None };
        progress.start(first.source.size.unwrap_or(0) + Source::total_size(others));
        for source in [first.source].into_iter().chain(others) {
            survey.rows_to_skip = options.skip as usize;
            let outcome = layout.read(source, &names, progress, &mut |lines| survey.add(lines, source));
            if let Some(fault) = survey.fault {
                return Err(fault);
            }
            let is_sample_full = match outcome {
                Ok(flow) => flow.is_break(),
                Err(damage) if options.past_damage && damage.kind == Kind::Fault => false,
                Err(error) => return Err(error),
            };
            progress.check()?;
            if is_sample_full {
                break;
            }
        }
        Ok(survey)
    }

    /// Looks at some rows of `source`. It breaks when the sample is full, or at a fault.
    fn add(&mut self, lines: FlatChunk, source: &Source) -> Flow {
        let DiscoveryOptions { sample, past_damage, .. } = *self.options;
        let count = lines.lines.len();
        let wanted = if sample == 0 { usize::MAX } else { (sample - self.rows) as usize };
        let rows = self.rows_to_skip.min(count)..self.rows_to_skip.saturating_add(wanted).min(count);
        let is_sound = |row| lines.faults.binary_search_by_key(&row, |&(row, _)| row).is_err();
        for (column, matches) in self.columns.iter_mut().zip(&lines.columns) {
            for (value, text) in matches.iter() {
                if rows.contains(&value.row()) && is_sound(value.row()) {
                    column.observe(text, source, lines.lines[value.row()]);
                }
            }
        }
        flat::name_footer(&mut self.footer, &lines.footer);
        self.rows_to_skip -= rows.start;
        self.rows += rows.len() as u64;
        if !past_damage {
            self.fault = lines.faults.into_iter().find(|(row, _)| rows.contains(row)).map(|(_, fault)| fault);
        }
        if self.fault.is_some() || sample > 0 && self.rows == sample { Flow::Break(()) } else { Flow::Continue(()) }
    }

    fn fields(&self) -> Vec<Field> {
        self.columns.iter().map(|column| column.field(self.options)).collect()
    }
}

struct FlatColumn {
    name: String,
    /// What its values have shown, but for `misfit`.
    evidence: FlatEvidence,
    misfit: Option<Misfit>,
    /// A buffer for [`FlatEvidence::observe`].
    swapped: String,
}

/// A column's first value that no type but String fits, such as `n/a` among numbers.
struct Misfit {
    value: String,
    file: String,
    line: u64,
}

impl FlatColumn {
    fn new(name: &str, decimal_commas: bool) -> FlatColumn {
        let evidence =
            FlatEvidence { with_point: Evidence::default(), with_comma: decimal_commas.then(Evidence::default) };
        FlatColumn { name: name.into(), evidence, misfit: None, swapped: String::new() }
    }

    fn observe(&mut self, text: &str, source: &Source, line: u64) {
        if self.evidence.is_text() || self.misfit.as_ref().is_some_and(|misfit| misfit.value == text) {
            return;
        }
        let before = self.evidence;
        self.evidence.observe(text, &mut self.swapped);
        if self.evidence.is_text() && self.misfit.is_none() {
            // The value is set aside, to see whether all the others would have a type.
            self.evidence = before;
            self.misfit = Some(Misfit { value: text.into(), file: source.name.to_string(), line });
        }
    }

    fn field(&self, options: &DiscoveryOptions) -> Field {
        let typed =
            if options.types && self.misfit.is_none() { self.evidence.typed_for(&self.name) } else { Field::default() };
        Field { name: self.name.clone(), position: self.name.clone(), ..typed }
    }

    /// Names the value that alone keeps the column from having a type.
    fn note(&self) -> Option<Note> {
        let Misfit { value, file, line } = self.misfit.as_ref()?;
        if self.evidence.typed_for(&self.name).kind == Type::String {
            return None;
        }
        Some(Note::StaysText { column: self.name.clone(), value: value.clone(), file: file.clone(), line: *line })
    }
}

/// What a column's values have shown, with either sign as the decimal one.
#[derive(Clone, Copy)]
struct FlatEvidence {
    with_point: Evidence,
    /// `None` where a decimal comma is not to be expected.
    with_comma: Option<Evidence>,
}

impl FlatEvidence {
    fn is_text(&self) -> bool {
        self.with_point.is_text() && self.with_comma.is_none_or(|evidence| evidence.is_text())
    }

    fn observe(&mut self, text: &str, swapped: &mut String) {
        self.with_point.observe(text);
        if let Some(evidence) = self.with_comma.as_mut().filter(|evidence| !evidence.is_text()) {
            // Evidence knows only the point, so `1,50` is shown to it as `1.50`, and `1.50` as `1,50`.
            swapped.clear();
            swapped.extend(text.chars().map(|c| match c {
                ',' => '.',
                '.' => ',',
                other => other,
            }));
            evidence.observe(swapped);
        }
    }

    fn typed_for(&self, name: &str) -> Field {
        let with_point = self.with_point.typed_for(name);
        let Some(with_comma) = self.with_comma.map(|evidence| evidence.typed_for(name)) else { return with_point };
        let needs_comma = with_point.kind == Type::String && matches!(with_comma.kind, Type::Number | Type::Decimal);
        let typed = if needs_comma { Field { decimal: ",".into(), ..with_comma } } else { with_point };
        // Where either sign may be the decimal one, `1.250` and `2,500` may be thousands.
        if typed.precision == Some(THOUSANDS_DIGITS.into()) { Field::default() } else { typed }
    }
}
