//! Get Fields: the search, on workers, for what the files hold. [`super::merging`] puts its findings in the step.

use super::{
    document::Document,
    parsing::ParseInput,
    reading::{LivePreview, PreviewRequest},
    survey::Survey,
    task::{Shared, Task, Workers},
};
use crate::{
    Error, Result, Step,
    discover::{self, DiscoveryOptions, Outline},
    files::Listing,
    step::{Content, Context, Field, Xml},
};

/// The Get Fields that is under way, if any. A new one cancels it.
#[derive(Default)]
pub struct Proposer {
    waiting_for: WaitingFor,
}

#[derive(Default)]
enum WaitingFor {
    #[default]
    Nothing,
    /// What kind of files these are, and a name for the step.
    Content(Task<(Content, String)>),
    /// The list of files and, if they are XML, the scan. Flat files go on to `Columns`.
    Files,
    Columns(Task<Vec<Field>>),
    /// The list of files, before going on to `ParseInput`.
    FilesForParse {
        operation: usize,
    },
    ParseInput {
        operation: usize,
        task: Task<ParseInput>,
    },
}

/// What a search ends with.
pub enum Finding {
    Content {
        content: Content,
        name: String,
    },
    /// The fields of flat files.
    Columns(Vec<Field>),
    /// What XML files hold, as far as the scan has come.
    Outline(Shared<Outline>),
    Parsed {
        operation: usize,
        input: ParseInput,
    },
}

/// A search that has taken long enough for the status bar to show it.
pub struct SlowSearch {
    pub label: &'static str,
    /// How far it has come, where that is known.
    pub share: Option<f32>,
}

impl Proposer {
    pub fn find_content(&mut self, workers: &Workers, document: &Document) {
        let step = document.step.clone();
        let context = document.context();
        self.waiting_for = WaitingFor::Content(workers.start(move |_| content_and_name(&step, &context)));
    }

    pub fn find_fields(&mut self) {
        self.waiting_for = WaitingFor::Files;
    }

    /// Get Fields for a Parse operation.
    pub fn find_parsed_fields(&mut self, operation: usize) {
        self.waiting_for = WaitingFor::FilesForParse { operation };
    }

    pub fn cancel(&mut self) {
        self.waiting_for = WaitingFor::Nothing;
    }

    pub fn is_busy(&self) -> bool {
        !matches!(self.waiting_for, WaitingFor::Nothing)
    }

    pub fn is_finding_content(&self) -> bool {
        matches!(self.waiting_for, WaitingFor::Content(_))
    }

    /// The scan of XML files is not among these, since the survey shows its own progress.
    pub fn slow_search(&self) -> Option<SlowSearch> {
        match &self.waiting_for {
            WaitingFor::Columns(task) if task.is_slow() => {
                Some(SlowSearch { label: "Finding the columns' types", share: task.share() })
            }
            WaitingFor::ParseInput { task, .. } if task.is_slow() => {
                Some(SlowSearch { label: "Finding the fields of all rows", share: task.share() })
            }
            _ => None,
        }
    }

    /// Goes on with the search, if what it waits for has come. A finding or an error ends it.
    pub fn poll(
        &mut self,
        workers: &Workers,
        step: &Step,
        preview: &LivePreview,
        survey: &Survey,
        request: Option<PreviewRequest>,
    ) -> Result<Option<Finding>> {
        let result = match &self.waiting_for {
            WaitingFor::Nothing => None,
            WaitingFor::Content(task) => {
                task.poll().map(|found| found.map(|(content, name)| Finding::Content { content, name }))
            }
            WaitingFor::Files => self.poll_files(workers, step, preview, survey).transpose(),
            WaitingFor::Columns(task) => task.poll().map(|fields| fields.map(Finding::Columns)),
            &WaitingFor::FilesForParse { operation } => {
                if let Some(request) = request {
                    let task = workers.start(move |progress| ParseInput::read(&request, operation, progress));
                    self.waiting_for = WaitingFor::ParseInput { operation, task };
                }
                None
            }
            &WaitingFor::ParseInput { operation, ref task } => {
                task.poll().map(|input| input.map(|input| Finding::Parsed { operation, input }))
            }
        };
        if result.is_some() {
            self.waiting_for = WaitingFor::Nothing;
        }
        result.transpose()
    }

    fn poll_files(
        &mut self,
        workers: &Workers,
        step: &Step,
        preview: &LivePreview,
        survey: &Survey,
    ) -> Result<Option<Finding>> {
        let Some(files) = preview.fresh_files()? else { return Ok(None) };
        if files.sources.is_empty() {
            let no_file = Error::new("there is no file to get fields from").remedy("Add one in the File tab.");
            return Err(files.listings.iter().find_map(|listing| listing.error.clone()).unwrap_or(no_file));
        }
        let content = match &step.content {
            Content::Xml(xml) => {
                let has_schema = !xml.xsd.is_empty();
                return Ok(usable_outline(survey, has_schema)?.map(Finding::Outline));
            }
            flat @ (Content::Delimited(_) | Content::FixedWidth(_)) => flat.clone(),
        };
        let options =
            DiscoveryOptions { sample: step.sample, skip: step.skip, past_damage: true, ..DiscoveryOptions::default() };
        let task = workers.start(move |progress| discover::flat_fields(&files.sources, &content, &options, progress));
        self.waiting_for = WaitingFor::Columns(task);
        Ok(None)
    }
}

/// The scan's outline, once fields can be proposed from it.
fn usable_outline(survey: &Survey, has_schema: bool) -> Result<Option<Shared<Outline>>> {
    let outline = survey.outline().filter(|outline| !outline.roots().is_empty());
    // A schema checks the files and decides the types only at the end of the scan.
    if survey.task().is_some() && (has_schema || outline.is_none()) {
        return Ok(None);
    }
    match (outline, survey.error()) {
        (Some(outline), None) => Ok(Some(outline.clone())),
        // What stands before the damage still gives fields.
        (Some(outline), Some(_)) if !has_schema => Ok(Some(outline.clone())),
        (_, Some(error)) => Err(error.clone()),
        (None, None) => Err(Error::new("the files hold no element")),
    }
}

/// What the step's files hold, to judge by the first, and what to call them.
fn content_and_name(step: &Step, context: &Context) -> Result<(Content, String)> {
    let sources = Listing::of_unknown_content(|content| Listing::of_entries(&step.files, content, context))?.sources;
    let paths: Vec<String> = step.files.iter().map(|entry| entry.path.clone()).collect();
    let name = discover::step_name(&paths, &sources);
    let content = match sources.first() {
        // If the file cannot be read like that, the preview says so beside the setting that may mend it.
        Some(first) => discover::guess_content(first, step.content.encoding()).content,
        None => Content::Xml(Xml::default()),
    };
    Ok((content, name))
}

/// Gives a step that reads several flat files, and is about to get its first fields, a column with the file's name.
pub fn add_file_column(step: &mut Step, file_count: usize, found: &[Field]) {
    if step.fields.is_empty() && step.filename_field.is_empty() {
        step.filename_field = discover::filename_field(file_count, found, &[]);
    }
}
