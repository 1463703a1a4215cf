//! Discovery in delimited and fixed-width files: a field for each column.

use std::io::Read;

use super::{Discovery, Options, evidence::Evidence, names::Names};
use crate::{
    Error, Progress, Result, Step,
    error::{Kind, quote},
    files::{self, Source},
    flat::{self, Layout},
    parallel::Flow,
    step::{Content, Delimited, Field, Type},
};

/// Up to this size a file's end is reached at once.
const SMALL: u64 = 32 << 20;
/// For how many columns the notes name the one value that keeps them text.
const MISFITS_NAMED: usize = 10;

/// The content of a file that is delimited text, or `None` for one that is to be read as XML.
///
/// It is quick, and so looks for a footer only in a file of up to 32 MiB.
pub fn delimited(source: &Source, encoding: &str) -> Result<Option<Delimited>> {
    let Some(mut settings) = table_in(source, encoding)? else { return Ok(None) };
    if source.size.is_some_and(|size| size <= SMALL) {
        settings.footer = flat::sniff_footer(source, &settings)?;
    }
    Ok(Some(settings))
}

/// The same, to judge by the file's name and start alone.
pub(super) fn table_in(source: &Source, encoding: &str) -> Result<Option<Delimited>> {
    let has = |extensions: &[&str]| extensions.iter().any(|it| it.eq_ignore_ascii_case(files::extension(&source.name)));
    if has(&["csv", "tsv", "psv"]) {
        return flat::sniff(source, encoding).map(Some);
    } else if files::suits(&source.name, &Content::Xml(Default::default())) {
        return Ok(None);
    }
    // The name does not tell, so only a table of several columns counts. If it cannot be read, the XML reader says why.
    let mut start = Vec::new();
    _ = source.open(&Progress::default()).map(|bytes| bytes.take(4096).read_to_end(&mut start));
    if start.iter().find(|byte| byte.is_ascii_graphic()).is_none_or(|first| b"<{[".contains(first)) {
        return Ok(None);
    }
    let columns = |settings: &Delimited| Layout::new(&Content::Delimited(settings.clone()))?.filled_columns(source);
    match flat::sniff(source, encoding) {
        Ok(settings) if columns(&settings).is_ok_and(|columns| columns.len() > 1) => Ok(Some(settings)),
        Ok(_) if files::suits(&source.name, &Content::FixedWidth(Default::default())) => {
            Err(Error::new("this is not XML, and no delimiter splits its lines")
                .in_file(&source.name)
                .remedy("If its columns stand at fixed places, write a step with `FixedWidth`."))
        }
        _ => Ok(None),
    }
}

/// Completes a step for delimited files, of which the first has these settings.
pub(super) fn step(
    mut step: Step,
    mut settings: Delimited,
    sources: Vec<Source>,
    options: &Options,
    progress: &Progress,
) -> Result<Discovery> {
    if options.sample == 0 || sources[0].size.is_some_and(|size| size <= SMALL) {
        settings.footer = flat::sniff_footer(&sources[0], &settings)?;
    }
    // Without a header, nothing would show that the lines passed over in a later file were rows.
    for source in sources[1..].iter().filter(|_| settings.skip_lines > 0 && !settings.header) {
        if flat::sniff(source, &settings.encoding)?.skip_lines != settings.skip_lines {
            let error = Error::new(format!("its rows start on another line than those of {}", sources[0].name));
            return Err(error.in_file(&source.name).remedy("Read the two files with a step each."));
        }
    }
    let delimiter = if settings.delimiter.is_empty() { "," } else { &settings.delimiter };
    let first = if settings.header { "names the columns" } else { "is data" };
    let mut notes = vec![format!("The delimiter is {delimiter:?}, and the first row {first}.")];
    if settings.skip_lines > 0 {
        notes.push(format!("Above the table, and not read: all before line {}.", settings.skip_lines + 1));
    }
    if !settings.footer.is_empty() {
        notes.push(format!("Under the table, and not read: {}.", quote(&settings.footer)));
    }
    step.content = Content::Delimited(settings);
    let columns = survey(&sources, &step.content, options, progress)?;
    notes.extend(columns.iter().filter(|_| options.types).filter_map(Column::note).take(MISFITS_NAMED));
    step.fields = columns.iter().map(|column| column.field(options)).collect();
    if sources.len() > 1 {
        step.filename_field = Names::of_main_columns(&step).claim("file");
    }
    Ok(Discovery { step, sources, notes })
}

/// A field for each column of flat files. Of `options`, only `sample`, `skip`, `types` and `past_damage` apply.
pub fn flat_fields(
    sources: &[Source],
    content: &Content,
    options: &Options,
    progress: &Progress,
) -> Result<Vec<Field>> {
    Ok(survey(sources, content, options, progress)?.iter().map(|column| column.field(options)).collect())
}

fn survey(sources: &[Source], content: &Content, options: &Options, progress: &Progress) -> Result<Vec<Column>> {
    let layout = Layout::new(content)?.every_column();
    let mut all = sources.iter().map(|source| layout.filled_columns(source));
    let Some(names) = all.find(|names| !names.as_ref().is_ok_and(Vec::is_empty)).transpose()? else {
        let error = Error::new("there is no line to find columns in");
        return Err(sources.iter().take(1).fold(error, |error, source| error.in_file(&source.name)));
    };
    let semicolons = matches!(content, Content::Delimited(settings) if settings.delimiter == ";");
    let mut columns: Vec<Column> = names.iter().map(|name| Column::new(name, semicolons)).collect();
    let (mut rows, mut fault) = (0, None);
    progress.start(Source::total_size(sources));
    for source in sources {
        let mut skip = options.skip as usize;
        let flow = layout.read(source, &names, progress, &mut |lines| {
            let wanted = if options.sample == 0 { usize::MAX } else { (options.sample - rows) as usize };
            let heeded = skip.min(lines.lines.len())..skip.saturating_add(wanted).min(lines.lines.len());
            let is_sound = |row| lines.faults.binary_search_by_key(&row, |&(row, _)| row).is_err();
            for (column, matches) in columns.iter_mut().zip(&lines.columns) {
                let values = matches.iter().filter(|(one, _)| heeded.contains(&one.row()) && is_sound(one.row()));
                values.for_each(|(one, text)| column.observe(text, source, lines.lines[one.row()]));
            }
            (skip, rows) = (skip - heeded.start, rows + heeded.len() as u64);
            fault = lines.faults.into_iter().find(|(row, _)| heeded.contains(row) && !options.past_damage);
            if fault.is_some() || options.sample > 0 && rows == options.sample {
                Flow::Break(())
            } else {
                Flow::Continue(())
            }
        });
        match (fault.take(), flow) {
            (Some((_, error)), _) => return Err(error),
            (None, Ok(Flow::Break(()))) => break,
            (None, Err(error)) if !options.past_damage || error.kind != Kind::Fault => return Err(error),
            _ => progress.check()?,
        }
    }
    Ok(columns)
}

struct Column {
    name: String,
    /// What its values have shown, but for `misfit`.
    shown: Shown,
    /// The first value that no type but String fits, and where it stands.
    misfit: Option<(String, String)>,
    /// The text with its points and commas swapped.
    swapped: String,
}

impl Column {
    fn new(name: &str, semicolons: bool) -> Column {
        let shown = Shown { evidence: Evidence::default(), with_comma: semicolons.then(Evidence::default) };
        Column { name: name.into(), shown, misfit: None, swapped: String::new() }
    }

    fn observe(&mut self, text: &str, source: &Source, line: u64) {
        if self.shown.is_text() || self.misfit.as_ref().is_some_and(|(misfit, _)| misfit == text) {
            return;
        }
        let before = self.shown;
        self.shown.observe(text, &mut self.swapped);
        if self.shown.is_text() && self.misfit.is_none() {
            (self.shown, self.misfit) = (before, Some((text.into(), format!("{}:{line}", source.name))));
        }
    }

    fn field(&self, options: &Options) -> Field {
        let typed = if options.types && self.misfit.is_none() { self.shown.typed() } else { Field::default() };
        Field { name: self.name.clone(), position: self.name.clone(), ..typed }
    }

    /// Names the value that alone keeps the column from having a type.
    fn note(&self) -> Option<String> {
        let (misfit, place) = self.misfit.as_ref().filter(|_| self.shown.typed().kind != Type::String)?;
        Some(format!("The column {} stays text because of {} at {place}.", quote(&self.name), quote(misfit)))
    }
}

#[derive(Clone, Copy)]
struct Shown {
    evidence: Evidence,
    /// The same with a comma read as the point. Spreadsheets save with semicolons where that is the custom.
    with_comma: Option<Evidence>,
}

impl Shown {
    fn is_text(&self) -> bool {
        self.evidence.is_text() && self.with_comma.is_none_or(|evidence| evidence.is_text())
    }

    fn observe(&mut self, text: &str, swapped: &mut String) {
        self.evidence.observe(text);
        if let Some(evidence) = self.with_comma.as_mut().filter(|evidence| !evidence.is_text()) {
            swapped.clear();
            swapped.extend(text.chars().map(|c| match c {
                ',' => '.',
                '.' => ',',
                other => other,
            }));
            evidence.observe(swapped);
        }
    }

    fn typed(&self) -> Field {
        let typed = match (self.evidence.typed(), self.with_comma.map(|evidence| evidence.typed())) {
            (typed, None) => return typed,
            (Field { kind: Type::String, .. }, Some(typed @ Field { kind: Type::Number | Type::Decimal, .. })) => {
                Field { decimal: ",".into(), ..typed }
            }
            (typed, _) => typed,
        };
        // Where either sign may be the decimal one, three digits after it may be thousands.
        if typed.precision == Some(3) { Field::default() } else { typed }
    }
}
