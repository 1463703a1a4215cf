//! Discovery in delimited and fixed-width files: a field for each column.

use std::io::Read;

use super::{Discovery, Options, evidence::Evidence, names::Names};
use crate::{
    Error, Progress, Result, Step,
    error::Kind,
    files::{self, Source},
    flat::{self, Layout},
    parallel::Flow,
    step::{Content, Delimited, Field, Type},
};

/// The content of a file that is delimited text, or `None` for one that is to be read as XML.
pub fn delimited(source: &Source, encoding: &str) -> Result<Option<Delimited>> {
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
    let columns = |settings: &Delimited| Layout::new(&Content::Delimited(settings.clone()))?.columns(source);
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

/// Completes a step for delimited files.
pub(super) fn step(mut step: Step, sources: Vec<Source>, options: &Options, progress: &Progress) -> Result<Discovery> {
    step.fields = flat_fields(&sources, &step.content, options, progress)?;
    if sources.len() > 1 {
        step.filename_field = Names::of_main_columns(&step).claim("file");
    }
    let mut notes = Vec::new();
    if let Content::Delimited(Delimited { delimiter, skip_lines, header, .. }) = &step.content {
        let delimiter = if delimiter.is_empty() { "," } else { delimiter };
        let first = if *header { "names the columns" } else { "is data" };
        notes.push(format!("The delimiter is {delimiter:?}, and the first row {first}."));
        if *skip_lines > 0 {
            notes.push(format!("Above the table, and not read: all before line {}.", skip_lines + 1));
        }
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
    let layout = Layout::new(content)?.every_column();
    let mut all = sources.iter().map(|source| layout.columns(source));
    let Some(names) = all.find(|names| !names.as_ref().is_ok_and(Vec::is_empty)).transpose()? else {
        let error = Error::new("there is no line to find columns in");
        return Err(sources.iter().take(1).fold(error, |error, source| error.in_file(&source.name)));
    };
    let semicolons = matches!(content, Content::Delimited(settings) if settings.delimiter == ";");
    let (mut columns, mut rows, mut fault) = (vec![Column::new(semicolons); names.len()], 0, None);
    progress.start(Source::total_size(sources));
    for source in sources {
        let mut skip = options.skip as usize;
        let flow = layout.read(source, &names, progress, &mut |lines| {
            let wanted = if options.sample == 0 { usize::MAX } else { (options.sample - rows) as usize };
            let heeded = skip.min(lines.lines.len())..skip.saturating_add(wanted).min(lines.lines.len());
            let is_sound = |row| lines.faults.binary_search_by_key(&row, |&(row, _)| row).is_err();
            for (column, matches) in columns.iter_mut().zip(&lines.columns) {
                let values = matches.iter().filter(|(one, _)| heeded.contains(&one.row()) && is_sound(one.row()));
                values.for_each(|(_, text)| column.observe(text));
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
    let field = |(name, column): (String, Column)| {
        let typed = if options.types { column.typed() } else { Field::default() };
        Field { position: name.clone(), name, ..typed }
    };
    Ok(names.into_iter().zip(columns).map(field).collect())
}

/// What the values of one column have shown.
#[derive(Clone)]
struct Column {
    evidence: Evidence,
    /// The same with a comma read as the point. Spreadsheets save with semicolons where that is the custom.
    with_comma: Option<Evidence>,
    swapped: String,
}

impl Column {
    fn new(semicolons: bool) -> Column {
        let with_comma = semicolons.then(Evidence::default);
        Column { evidence: Evidence::default(), with_comma, swapped: String::new() }
    }

    fn observe(&mut self, text: &str) {
        self.evidence.observe(text);
        if let Some(evidence) = self.with_comma.as_mut().filter(|evidence| !evidence.is_text()) {
            self.swapped.clear();
            self.swapped.extend(text.chars().map(|c| match c {
                ',' => '.',
                '.' => ',',
                other => other,
            }));
            evidence.observe(&self.swapped);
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
