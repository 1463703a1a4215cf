//! One pass over some documents, which gives their outline.

use std::time::{Duration, Instant};

use super::{
    Options, Outline,
    paths::too_many_paths,
    schema,
    surveyor::Surveyor,
    tally::{Part, Shared},
};
use crate::{
    Error, Progress, Result,
    error::Kind,
    files::Source,
    parallel::Flow,
    step::Xml,
    xml::{self, Reader},
    xsd::Schema,
};

/// The parts that make about a megabyte.
const FIRST_LOOK: u64 = 2;
const BETWEEN_LOOKS: Duration = Duration::from_millis(250);

/// Reads `sources` once. `watch` sees the outline so far: after the first megabyte, and then a few
/// times a second. A damaged or invalid file is no error here but one of [`Outline::damage`].
pub fn survey(
    sources: &[Source],
    options: &Options,
    progress: &Progress,
    mut watch: impl FnMut(&Outline) + Send,
) -> Result<Outline> {
    survey_for(Some(&mut watch), sources, options, progress)
}

/// The same, where there may be nobody to make the outlines so far for.
pub(super) fn survey_for(
    mut watch: Option<&mut (dyn FnMut(&Outline) + Send)>,
    sources: &[Source],
    options: &Options,
    progress: &Progress,
) -> Result<Outline> {
    let xsd = (!options.xsd.is_empty()).then(|| Schema::load(&options.xsd)).transpose()?;
    let shared = Shared::new(options);
    let mut survey = Survey::new(&shared, options, sources.len());
    let settings = Xml { encoding: options.encoding.clone(), lenient: options.lenient, ..Xml::default() };
    // On one thread, where a sample ends depends on the data alone.
    let threads = if options.sample > 0 { 1 } else { options.threads };
    let (mut parts, mut next_count, mut next_look) = (0, 1, Instant::now());
    let deliver = |part| {
        let flow = survey.add(part)?;
        parts += 1;
        if let Some(watch) = watch.as_mut().filter(|_| parts >= FIRST_LOOK && Instant::now() >= next_look) {
            let start = Instant::now();
            watch(&survey.outline());
            // A vast outline is looked at less often, so that looking takes a tenth of the time at most.
            next_look = Instant::now() + BETWEEN_LOOKS.max(start.elapsed() * 10);
        }
        if options.sample > 0 && parts >= next_count {
            next_count = parts + parts / 8 + 1;
            if survey.rows() >= options.sample {
                return Ok(Flow::Break(()));
            }
        }
        Ok(flow)
    };
    let flow = xml::read_files(sources, &settings, threads, progress, || Surveyor::new(&shared, options), deliver)?;
    progress.check()?;
    let mut outline = survey.finish(flow);
    if let Some(xsd) = xsd {
        schema::apply(&xsd, &mut outline, sources, &settings, options, progress)?;
    }
    Ok(outline)
}

/// Surveys documents that are text already, such as the cells of a column.
pub fn survey_cells(cells: impl IntoIterator<Item = impl AsRef<str>>, options: &Options) -> Result<Outline> {
    let shared = Shared::new(options);
    let mut survey = Survey::new(&shared, options, 0);
    let mut reader = Reader::new(Surveyor::new(&shared, options), options.lenient);
    for (index, cell) in cells.into_iter().filter(|cell| !cell.as_ref().trim().is_empty()).enumerate() {
        reader.read_text(index, cell.as_ref());
        if survey.add(reader.take())?.is_break() {
            return Ok(survey.finish(Flow::Break(())));
        }
    }
    Ok(survey.finish(Flow::Continue(())))
}

pub(super) struct Survey<'a> {
    shared: &'a Shared,
    options: &'a Options,
    files: usize,
    damage: Vec<Error>,
}

impl<'a> Survey<'a> {
    pub fn new(shared: &'a Shared, options: &'a Options, files: usize) -> Survey<'a> {
        Survey { shared, options, files, damage: Vec::new() }
    }

    pub fn add(&mut self, part: Part) -> Result<Flow> {
        self.shared.lock().add(&part);
        for error in part.damage {
            if error.kind != Kind::Fault || error.problem == too_many_paths().problem {
                return Err(error);
            }
            self.damage.push(error);
        }
        Ok(if self.damage.is_empty() || self.options.past_damage { Flow::Continue(()) } else { Flow::Break(()) })
    }

    pub fn outline(&self) -> Outline {
        let mut outline = Outline::new(&self.shared.lock(), self.options);
        (outline.files, outline.damage) = (self.files, self.damage.clone());
        outline
    }

    fn rows(&self) -> u64 {
        let outline = self.outline();
        match self.options.location.trim() {
            "" => outline.candidates().first().map_or(0, |best| best.rows),
            location => outline.find(location).map_or(0, |rows| rows.iter().map(|&row| outline[row].count).sum()),
        }
    }

    fn finish(self, flow: Flow) -> Outline {
        let mut outline = self.outline();
        outline.is_complete = flow.is_continue() && self.damage.is_empty();
        outline
    }
}
