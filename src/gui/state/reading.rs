//! What the engine makes of the step: its files, its problems and its first rows.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    sync::Arc,
};

use super::{fields::Owner, sheet::Sheet, task::Shared};
use crate::{
    Error, Plan, Progress, Result, Step,
    error::Setting,
    files::{self, Listing, Source},
    gui::words,
    port::Ports,
    step::{Content, Context, FileEntry},
};

/// The files that a step chooses. Two are equal while no file has been added, dropped or changed.
pub struct Files {
    /// One for each entry.
    pub listings: Vec<Listing>,
    pub sources: Vec<Source>,
    /// The files and subfolders that no entry reads, though none excludes them.
    pub passed_over: Vec<String>,
    stamp: u64,
}

impl PartialEq for Files {
    fn eq(&self, other: &Files) -> bool {
        self.stamp == other.stamp
    }
}

pub fn list((entries, content, context): (Vec<FileEntry>, Content, Context), _: &Progress) -> Result<Arc<Files>> {
    let listings = files::list(&entries, &content, &context);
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
    Ok(Arc::new(Files { listings, sources, passed_over, stamp: stamp.finish() }))
}

/// All that the rows depend on.
#[derive(Clone, PartialEq)]
pub struct Request {
    pub step: Shared<Step>,
    pub context: Context,
    pub files: Arc<Files>,
    pub rows: u64,
}

impl Request {
    /// The first rows of a variant of the step.
    pub fn preview(&self, step: &Step, progress: &Progress) -> Result<Stage, Vec<Error>> {
        let plan = Plan::new(step, &self.context, self.files.sources.clone())?;
        let preview = plan.preview(self.rows, progress);
        Ok(Stage {
            ports: plan.typed_ports().clone(),
            sheets: preview.ports.into_iter().map(|(port, batches)| Shared::new(Sheet::new(port, batches))).collect(),
            error: preview.error,
            complete: preview.complete,
            warnings: preview.summary.warnings,
        })
    }
}

/// The rows as they are after some number of operations.
pub struct Stage {
    pub ports: Ports,
    /// Every port but `rejects`. The first is `rows`.
    pub sheets: Vec<Shared<Sheet>>,
    /// What would stop a run, apart from faulty cells.
    pub error: Option<Error>,
    pub complete: bool,
    pub warnings: Vec<Error>,
}

pub struct Reading {
    /// The wrong settings.
    pub problems: Vec<Error>,
    /// Before the operations and after each, as far as the step is right.
    pub stages: Arc<[Stage]>,
}

pub fn read(request: Request, progress: &Progress) -> Result<Reading> {
    let problems = Plan::new(&request.step, &request.context, request.files.sources.clone()).err().unwrap_or_default();
    let mut step = without_wrong_fields(&request.step, &problems);
    let mut operations = std::mem::take(&mut step.operations).into_iter();
    let mut stages = Vec::new();
    while !request.files.sources.is_empty()
        && let Ok(stage) = request.preview(&step, progress)
    {
        progress.check()?;
        stages.push(stage);
        let Some(operation) = operations.next() else { break };
        step.operations.push(operation);
    }
    Ok(Reading { problems, stages: stages.into() })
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
    for (index, table) in wrong.into_iter().rev() {
        if let Some(fields) = Owner::of_port(&step, table).and_then(|owner| owner.fields_mut(&mut step))
            && index < fields.len()
        {
            fields.remove(index);
        }
    }
    step
}
