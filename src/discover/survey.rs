//! One pass over some documents, which gives their outline.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use super::{
    DiscoveryOptions, Outline,
    resurvey::Resurveyor,
    schema,
    surveyor::Surveyor,
    tally::{SharedTally, SurveyChunk},
};
use crate::{
    Error, Progress, Result,
    error::Fix,
    files::Source,
    parallel::Flow,
    step::Repair,
    xml::{self, Leniency, Reader},
    xsd::Schema,
};

/// The outline so far is first shown after this many chunks, which make about a megabyte.
const CHUNKS_BEFORE_FIRST_SHOW: u64 = 2;
const MIN_PAUSE_BETWEEN_SHOWS: Duration = Duration::from_millis(250);
/// A pause lasts this many times as long as showing took, so that a vast outline does not slow the survey.
const PAUSE_PER_SHOW_TIME: u32 = 10;
/// Counting a sample's rows takes a whole outline. So it is done again only once the chunks have grown by an eighth.
const RECOUNT_DIVISOR: u64 = 8;

type Watch<'a> = &'a mut (dyn FnMut(&Outline) + Send);

/// Reads `sources` once, and again for each [`Repair`] that they prove to need.
///
/// `watch` sees the outline so far: after the first megabyte, and then a few times a second. A damaged or invalid
/// file is no error here but one of [`Outline::damage`].
pub fn survey(
    sources: &[Source],
    options: &DiscoveryOptions,
    progress: &Progress,
    mut watch: impl FnMut(&Outline) + Send,
) -> Result<Outline> {
    survey_files(sources, options, progress, Some(&mut watch))
}

/// The same. Without a `watch`, no time goes into outlines on the way.
pub(super) fn survey_files(
    sources: &[Source],
    options: &DiscoveryOptions,
    progress: &Progress,
    mut watch: Option<Watch>,
) -> Result<Outline> {
    let mut options = options.clone();
    let mut repaired = Vec::new();
    loop {
        let mut outline = survey_once(sources, &options, Vec::new(), progress, &mut watch)?;
        let is_new = |repair: &Repair| !options.repairs.contains(repair);
        let repair_for =
            |error: &Error| if let Some(Fix::AllowRepair(repair)) = error.fix { Some(repair) } else { None };
        let needed = outline.damage().iter().find_map(|error| Some((repair_for(error).filter(is_new)?, error.clone())));
        let Some((repair, error)) = needed else {
            outline.repaired = repaired;
            if outline.is_complete() {
                outline.survey_embedded(sources, &options, progress)?;
            }
            return Ok(outline);
        };
        options.repairs.push(repair);
        repaired.push((repair, error));
    }
}

/// For `folded`, see [`PathList::folded`](super::paths::PathList::folded).
fn survey_once(
    sources: &[Source],
    options: &DiscoveryOptions,
    mut folded: Vec<Vec<String>>,
    progress: &Progress,
    watch: &mut Option<Watch>,
) -> Result<Outline> {
    let xsd = if options.xsd.is_empty() { None } else { Some(Schema::load(&options.xsd)?) };
    let tally = SharedTally::new(options);
    let mut survey = Survey::new(&tally, options, sources.len());
    tally.lock().path_list().folded.clone_from(&folded);
    let mut shows = Shows::new(watch);
    let mut chunks = 0;
    let mut next_count = 1;
    let deliver = |chunk| {
        let flow = survey.add(chunk)?;
        chunks += 1;
        // What is shown must not be proposed in one way now, and in another after the second survey.
        shows.after_chunk(|| Some(survey.outline()).filter(|outline| !needs_resurvey(outline, options)));
        if options.sample > 0 && chunks >= next_count {
            next_count = chunks + chunks / RECOUNT_DIVISOR + 1;
            if survey.count_rows() >= options.sample {
                return Ok(Flow::Break(()));
            }
        }
        Ok(flow)
    };
    let settings = options.reading();
    let flow =
        xml::read_files(sources, &settings, threads(options), progress, || Surveyor::new(&tally, options), deliver);
    progress.check()?;
    let crowded = flow.is_err().then(|| tally.lock().path_list().crowded_by_numbered()).flatten();
    if let Some(parent) = crowded.filter(|_| options.location.trim().is_empty()) {
        folded.push(parent);
        return survey_once(sources, options, folded, progress, watch);
    }
    let flow = flow?;
    let mut outline = survey.finish(flow);
    if let Some(xsd) = xsd {
        schema::apply(&xsd, &mut outline, sources, &settings, options, progress)?;
    }
    if needs_resurvey(&outline, options) {
        let most_chunks = if options.sample > 0 { chunks } else { u64::MAX };
        // Where the data has too many names for that, the tags alone still give tables that lose nothing.
        outline.resurveyed = resurvey(&outline, sources, options, progress, most_chunks, Shows::new(watch)).ok();
        progress.check()?;
    }
    Ok(outline)
}

/// On one thread, where a sample ends depends on the data alone.
fn threads(options: &DiscoveryOptions) -> usize {
    if options.sample > 0 { 1 } else { options.threads }
}

/// Rows that have been chosen need no model, and a schema's types go by tags.
fn needs_resurvey(outline: &Outline, options: &DiscoveryOptions) -> bool {
    options.location.trim().is_empty() && options.xsd.is_empty() && !outline.splits().is_empty()
}

fn resurvey(
    first: &Outline,
    sources: &[Source],
    options: &DiscoveryOptions,
    progress: &Progress,
    most_chunks: u64,
    mut shows: Shows,
) -> Result<Arc<Outline>> {
    let splits = first.splits();
    let options = &DiscoveryOptions { namespaces: first.namespaces().clone(), ..options.clone() };
    let tally = SharedTally::new(options);
    let mut survey = Survey::new(&tally, options, sources.len());
    let mut chunks = 0;
    let deliver = |chunk| {
        let flow = survey.add(chunk)?;
        chunks += 1;
        shows.after_chunk(|| {
            let mut outline = first.clone();
            outline.resurveyed = Some(Arc::new(survey.outline()));
            Some(outline)
        });
        Ok(if chunks < most_chunks { flow } else { Flow::Break(()) })
    };
    let new_listener = || Resurveyor::new(first, &splits, Surveyor::new(&tally, options));
    _ = xml::read_files(sources, &options.reading(), threads(options), progress, new_listener, deliver)?;
    Ok(Arc::new(survey.outline()))
}

/// Shows the outline so far to whoever watches, now and then.
struct Shows<'a, 'w> {
    watch: &'a mut Option<Watch<'w>>,
    chunks: u64,
    next: Instant,
}

impl<'a, 'w> Shows<'a, 'w> {
    fn new(watch: &'a mut Option<Watch<'w>>) -> Shows<'a, 'w> {
        Shows { watch, chunks: 0, next: Instant::now() }
    }

    fn after_chunk(&mut self, outline: impl FnOnce() -> Option<Outline>) {
        self.chunks += 1;
        let Some(watch) = self.watch else { return };
        let start = Instant::now();
        if self.chunks >= CHUNKS_BEFORE_FIRST_SHOW && start >= self.next {
            outline().iter().for_each(watch);
            self.next = Instant::now() + MIN_PAUSE_BETWEEN_SHOWS.max(start.elapsed() * PAUSE_PER_SHOW_TIME);
        }
    }
}

/// Surveys documents that are text already, such as the cells of a column.
pub fn survey_cells(cells: impl IntoIterator<Item = impl AsRef<str>>, options: &DiscoveryOptions) -> Result<Outline> {
    let tally = SharedTally::new(options);
    let mut survey = Survey::new(&tally, options, 0);
    let mut reader = Reader::new(Surveyor::new(&tally, options), Leniency::of(&options.reading()));
    for (index, cell) in cells.into_iter().filter(|cell| !cell.as_ref().trim().is_empty()).enumerate() {
        reader.read_text(index, cell.as_ref());
        let flow = survey.add(reader.take())?;
        if flow.is_break() {
            return Ok(survey.finish(flow));
        }
    }
    Ok(survey.finish(Flow::Continue(())))
}

/// Takes the surveyors' chunks in the order of the input, and decides whether reading goes on.
pub(super) struct Survey<'a> {
    tally: &'a SharedTally,
    options: &'a DiscoveryOptions,
    files: usize,
    damage: Vec<Error>,
}

impl<'a> Survey<'a> {
    pub fn new(tally: &'a SharedTally, options: &'a DiscoveryOptions, files: usize) -> Survey<'a> {
        Survey { tally, options, files, damage: Vec::new() }
    }

    pub fn add(&mut self, chunk: SurveyChunk) -> Result<Flow> {
        self.tally.lock().add(&chunk);
        if let Some(error) = chunk.fatal {
            return Err(error);
        }
        self.damage.extend(chunk.damage);
        Ok(if self.damage.is_empty() || self.options.past_damage { Flow::Continue(()) } else { Flow::Break(()) })
    }

    pub fn outline(&self) -> Outline {
        let mut outline = Outline::new(&self.tally.lock(), self.options);
        outline.files = self.files;
        outline.damage.clone_from(&self.damage);
        outline
    }

    /// The rows so far: those at the location or, without one, those of the best candidate.
    fn count_rows(&self) -> u64 {
        let outline = self.outline();
        match self.options.location.trim() {
            "" => outline.candidates().first().map_or(0, |best| best.rows),
            location => outline.find(location).map_or(0, |rows| outline.total_count(&rows)),
        }
    }

    fn finish(self, flow: Flow) -> Outline {
        let mut outline = self.outline();
        outline.is_complete = flow.is_continue() && self.damage.is_empty();
        outline
    }
}
