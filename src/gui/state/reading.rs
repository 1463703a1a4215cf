//! What the engine makes of the step: its files, its problems and its first rows.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    sync::Arc,
};

use super::{
    document::Document,
    fields::FieldOwner,
    outputs,
    sheet::Sheet,
    task::{Derived, Shared, Task, Workers},
};
use crate::{
    Error, Plan, Preview, Progress, Result, Step,
    error::Setting,
    files::{self, Listing, Source},
    gui::words,
    output,
    port::{PerPort, Ports, ROWS},
    step::{Content, Context, FileEntry},
};

/// The files and the first rows of the open step, which workers keep up to date.
pub struct LivePreview {
    step: Shared<Step>,
    /// The step without the settings that rows do not depend on, so that editing those reads nothing again.
    step_for_rows: Shared<Step>,
    files: Derived<ListRequest, Arc<ListedFiles>>,
    reading: Derived<PreviewRequest, Reading>,
    /// The latest rows. They outlast an edit that makes the step wrong.
    stages: Arc<[PreviewStage]>,
}

impl Default for LivePreview {
    fn default() -> LivePreview {
        LivePreview {
            step: Shared::new(Step::default()),
            step_for_rows: Shared::new(Step::default()),
            files: Derived::default(),
            reading: Derived::default(),
            stages: Arc::default(),
        }
    }
}

impl LivePreview {
    /// Tells whether the step is another than last time.
    pub fn set_step(&mut self, step: &Shared<Step>) -> bool {
        if *step == self.step {
            return false;
        }
        let step_for_rows =
            Step { name: String::new(), description: String::new(), outputs: Vec::new(), ..Step::clone(step) };
        if step_for_rows != *self.step_for_rows {
            self.step_for_rows = Shared::new(step_for_rows);
        }
        self.step = step.clone();
        true
    }

    /// Has the step's files listed, and tells whether a list has just arrived.
    pub fn update_files(&mut self, workers: &Workers, context: &Context) -> bool {
        let request = ListRequest {
            entries: self.step.files.clone(),
            content: self.step.content.blank(),
            context: context.clone(),
        };
        self.files.update(workers, request, list)
    }

    /// Has the rows read, and tells whether a reading has just arrived.
    pub fn update_rows(&mut self, workers: &Workers, request: PreviewRequest, is_step_blank: bool) -> bool {
        let expects_rows = !request.files.sources.is_empty() && !is_step_blank;
        let has_arrived = self.reading.update(workers, request, read);
        if has_arrived {
            match self.reading.value() {
                // The step is wrong, perhaps only until the next key is typed, so the earlier rows stay.
                Some(reading) if reading.stages.is_empty() && expects_rows => {}
                Some(reading) => self.stages = reading.stages.clone(),
                None => self.stages = Arc::default(),
            }
        }
        has_arrived
    }

    /// Forgets the files and the rows, and cancels the work on them.
    pub fn clear(&mut self) {
        self.files = Derived::default();
        self.reading = Derived::default();
        self.stages = Arc::default();
    }

    pub fn expire_files(&mut self) {
        self.files.expire();
    }

    pub fn expire_rows(&mut self) {
        self.reading.expire();
    }

    /// What the first `rows` rows would be read from, once the files are listed.
    pub fn request(&self, document: &Document, rows: u64) -> Option<PreviewRequest> {
        let files = self.files.fresh()?.as_ref().ok()?.clone();
        Some(PreviewRequest { step: self.step_for_rows.clone(), context: document.context(), files, rows })
    }

    /// The latest list of files, which may be that of an earlier edit.
    pub fn files(&self) -> Option<&Arc<ListedFiles>> {
        self.files.value()
    }

    /// The list of files, unless a newer one is being made.
    pub fn fresh_files(&self) -> Result<Option<Arc<ListedFiles>>> {
        self.files.fresh().cloned().transpose()
    }

    /// What each of the step's entries chooses.
    pub fn listings(&self) -> &[Listing] {
        self.files().map_or(&[], |files| &files.listings)
    }

    pub fn file_count(&self) -> usize {
        self.files().map_or(0, |files| files.sources.len())
    }

    pub fn listing_task(&self) -> Option<&Task<Arc<ListedFiles>>> {
        self.files.task()
    }

    pub fn reading_task(&self) -> Option<&Task<Reading>> {
        self.reading.task()
    }

    /// The wrong settings that the latest reading met.
    pub fn problems(&self) -> &[Error] {
        match self.reading.result() {
            Some(Ok(reading)) => &reading.problems,
            Some(Err(error)) => std::slice::from_ref(error),
            None => &[],
        }
    }

    /// Whether the rows are not those of the step as it is.
    pub fn is_stale(&self) -> bool {
        self.reading.value().is_some_and(|reading| reading.stages.is_empty())
            || self.reading.task().is_some_and(Task::is_slow)
    }

    /// The rows before the operations and after each.
    pub fn stages(&self) -> &[PreviewStage] {
        &self.stages
    }

    /// The rows after the last operation, if the step is right that far.
    pub fn last_stage(&self, step: &Step) -> Option<&PreviewStage> {
        self.stages.get(step.operations.len())
    }

    /// The sheets of a stage that exists, or none without a stage.
    pub fn sheets(&self, stage: Option<usize>) -> &[Shared<Sheet>] {
        stage.map_or(&[], |stage| &self.stages[stage].sheets)
    }

    /// The port `rows` after this many operations.
    pub fn main_sheet(&self, stage: usize) -> Option<&Shared<Sheet>> {
        self.stages.get(stage)?.sheets.first()
    }

    /// The rows that have a table's or a Parse's fields.
    pub fn sheet_of(&self, step: &Step, owner: &FieldOwner) -> Option<Shared<Sheet>> {
        self.stages.get(owner.stage())?.sheet(owner.port(step)).cloned()
    }

    /// The column that a new operation most likely is for.
    pub fn xml_column(&self, step: &Step) -> Option<String> {
        let columns = &self.main_sheet(step.operations.len())?.columns;
        Some(columns.iter().find(|column| column.holds_xml())?.name.clone())
    }

    /// Whether each port of the last stage has somewhere to go.
    pub fn taken_ports(&self, document: &Document) -> PerPort<bool> {
        let Some(stage) = self.last_stage(&document.step) else { return PerPort::new() };
        let taken = output::taken(&document.step.outputs, &stage.ports, &document.context());
        // The window does not run before the main table has an output, and the other tables can then share that.
        let will_follow = outputs::lacks_output(&document.step, ROWS);
        stage.ports.map(|port| taken[port] || (will_follow && stage.ports.stands_apart(port)))
    }
}

/// All that the list of files depends on.
#[derive(Clone, PartialEq)]
struct ListRequest {
    entries: Vec<FileEntry>,
    content: Content,
    context: Context,
}

/// The files that a step chooses. Two are equal while no file has been added, dropped or changed.
pub struct ListedFiles {
    /// One for each entry.
    pub listings: Vec<Listing>,
    pub sources: Vec<Source>,
    /// The files and subfolders that no entry reads, though none excludes them.
    pub passed_over: Vec<String>,
    /// A hash of each file's name, size and time of change.
    stamp: u64,
}

impl PartialEq for ListedFiles {
    fn eq(&self, other: &ListedFiles) -> bool {
        self.stamp == other.stamp
    }
}

fn list(request: ListRequest, _: &Progress) -> Result<Arc<ListedFiles>> {
    let listings = files::list(&request.entries, &request.content, &request.context);
    // Standard input can be read only once, and that is left to a headless run.
    let chosen = listings.iter().flat_map(|listing| &listing.sources).filter(|source| *source.name != *files::STANDARD);
    let sources: Vec<Source> = chosen.cloned().collect();
    let mut stamp = DefaultHasher::new();
    for source in &sources {
        let modified = source.path().and_then(|path| path.metadata().ok()?.modified().ok());
        (words::file_name(&source.name), source.size, modified).hash(&mut stamp);
        source.path().is_none().then_some(&source.name).hash(&mut stamp);
    }
    let passed_over = Listing::unread(&listings).into_iter().map(String::from).collect();
    Ok(Arc::new(ListedFiles { listings, sources, passed_over, stamp: stamp.finish() }))
}

/// All that the rows depend on.
#[derive(Clone, PartialEq)]
pub struct PreviewRequest {
    pub step: Shared<Step>,
    pub context: Context,
    pub files: Arc<ListedFiles>,
    pub rows: u64,
}

impl PreviewRequest {
    /// The plan for a variant of the step.
    pub fn plan(&self, step: &Step) -> Result<Plan, Vec<Error>> {
        Plan::new(step, &self.context, self.files.sources.clone())
    }

    /// The first rows of a variant of the step.
    pub fn preview(&self, step: &Step, progress: &Progress) -> Result<PreviewStage, Vec<Error>> {
        let plan = self.plan(step)?;
        Ok(PreviewStage::new(plan.typed_ports(), plan.preview(self.rows, progress)))
    }
}

/// The rows as they are after some number of operations.
pub struct PreviewStage {
    pub ports: Ports,
    /// Every port but `rejects`. The first is `rows`.
    pub sheets: Vec<Shared<Sheet>>,
    /// What would stop a run, apart from faulty cells.
    pub error: Option<Error>,
    pub complete: bool,
    pub warnings: Vec<Error>,
}

impl PreviewStage {
    fn new(ports: &Ports, preview: Preview) -> PreviewStage {
        PreviewStage {
            ports: ports.clone(),
            sheets: preview.ports.into_iter().map(|(port, batches)| Shared::new(Sheet::new(port, batches))).collect(),
            error: preview.error,
            complete: preview.complete,
            warnings: preview.summary.warnings,
        }
    }

    pub fn sheet(&self, port: &str) -> Option<&Shared<Sheet>> {
        self.sheets.iter().find(|sheet| sheet.name == port)
    }

    pub fn has_rows_in(&self, port: &str) -> bool {
        self.sheet(port).is_some_and(|sheet| sheet.rows > 0)
    }
}

pub struct Reading {
    /// The wrong settings.
    problems: Vec<Error>,
    /// Before the operations and after each, as far as the step is right.
    stages: Arc<[PreviewStage]>,
}

/// Checks the step, and reads the first rows of as much of it as is right.
fn read(request: PreviewRequest, progress: &Progress) -> Result<Reading> {
    let (plan, problems) = match request.plan(&request.step) {
        Ok(plan) => (Some(plan), Vec::new()),
        Err(problems) => (plan_of_what_is_right(&request, &problems), problems),
    };
    let mut stages = Vec::new();
    if let Some(plan) = plan
        && !request.files.sources.is_empty()
    {
        for (ports, preview) in plan.preview_stages(request.rows, progress) {
            stages.push(PreviewStage::new(ports, preview));
        }
        progress.check()?;
    }
    Ok(Reading { problems, stages: stages.into() })
}

/// The plan of the step without its wrong fields, and without the operations from the first wrong one on.
fn plan_of_what_is_right(request: &PreviewRequest, problems: &[Error]) -> Option<Plan> {
    let mut step = without_wrong_fields(&request.step, problems);
    loop {
        if let Ok(plan) = request.plan(&step) {
            return Some(plan);
        }
        step.operations.pop()?;
    }
}

/// One unfinished field is no reason to hide the others' rows.
fn without_wrong_fields(step: &Step, problems: &[Error]) -> Step {
    let mut step = step.clone();
    let mut wrong: Vec<(usize, &str)> = Vec::new();
    for problem in problems {
        if let Some(Setting::Field { table, index, .. }) = &problem.setting {
            wrong.push((*index, table));
        }
    }
    wrong.sort_unstable();
    wrong.dedup();
    // From the last, so that removing one does not shift those still to be removed.
    for (index, table) in wrong.into_iter().rev() {
        if let Some(fields) = FieldOwner::of_port(&step, table).and_then(|owner| owner.fields_mut(&mut step))
            && index < fields.len()
        {
            fields.remove(index);
        }
    }
    step
}
