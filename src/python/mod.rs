//! The native part of the Python package, `xmlstep._native`. Its typed face is in `python/xmlstep/`.

mod stream;
mod wording;

use std::{env, path::PathBuf, sync::Arc};

use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use pyo3::{prelude::*, types::PyCapsule};

use self::stream::{Batches, interruptible, schema_capsule};
use crate::{
    Error, Plan, Result, Step,
    discover::{self, Findings, Note},
    files::{Listing, Source},
    run::{Choice, PassedOver, Tap},
    step::Context,
};

pyo3::import_exception!(xmlstep._errors, XmlstepError);

impl From<Error> for PyErr {
    fn from(error: Error) -> PyErr {
        let (line, column) = error.place.map(|place| (place.line, place.column)).unzip();
        let message = wording::message(&error);
        XmlstepError::new_err((message, error.file.clone(), line, column, error.field.clone(), error.value.clone()))
    }
}

/// A note of discovery in Python's terms.
fn note_text(note: &Note) -> String {
    match note {
        Note::Candidates(all) => format!("For other rows, pass `location`: {}.", Note::list_other_rows(all)),
        _ => note.to_string(),
    }
}

/// A step with its files chosen.
#[pyclass(frozen)]
struct Job {
    step: Step,
    /// The step's file, for messages. A discovered step has none.
    origin: Option<PathBuf>,
    /// Where the step's paths start.
    #[pyo3(get)]
    step_folder: PathBuf,
    /// Where the names of `sources` start.
    #[pyo3(get)]
    files_folder: PathBuf,
    sources: Vec<Source>,
    #[pyo3(get)]
    notes: Vec<String>,
    passed_over: PassedOver,
    /// Those of discovery.
    warnings: Vec<Error>,
    /// Whether it has only some of a run's files.
    is_share: bool,
}

impl Job {
    fn new(step: Step, sources: Vec<Source>) -> Result<Job> {
        let here = env::current_dir()?;
        Ok(Job {
            step,
            origin: None,
            step_folder: here.clone(),
            files_folder: here,
            sources,
            notes: Vec::new(),
            passed_over: PassedOver::default(),
            warnings: Vec::new(),
            is_share: false,
        })
    }

    fn open(&self, step: &Step, choice: Choice) -> Result<Tap> {
        let plan = Plan::new(step, &Context::new(step, &self.step_folder), self.sources.clone());
        let plan = plan.map(|plan| plan.passing_over(self.passed_over.clone()).with_warnings(self.warnings.clone()));
        let tap = plan.map_err(Error::first).and_then(|plan| Tap::new(plan, choice));
        let tap = tap.map_err(|error| match &self.origin {
            Some(path) => error.in_file(path.display()),
            None => error,
        })?;
        Ok(if self.is_share { tap.partial() } else { tap })
    }
}

#[pymethods]
impl Job {
    /// A saved step that reads `paths` or, without any, its own files.
    #[staticmethod]
    fn load(py: Python, path: PathBuf, paths: Vec<PathBuf>, variables: Vec<(String, String)>) -> Result<Job> {
        py.detach(|| {
            let mut job = Job::new(Step::load(&path)?, Vec::new())?;
            job.step.set_variables(variables).map_err(|error| error.in_file(path.display()))?;
            job.step_folder.extend(path.parent());
            let listing = if paths.is_empty() {
                job.files_folder.clone_from(&job.step_folder);
                Listing::of_entries(&job.step.files, &job.step.content, &Context::new(&job.step, &job.step_folder))
            } else {
                Listing::of_paths(&paths, Some(&job.step.content))
            };
            let listing = listing.map_err(|error| error.in_file(path.display()))?;
            let names = listing.unread_names();
            let notes = (!names.is_empty()).then(|| Note::FilesPassedOver(names.clone()).to_string());
            let context = Context::new(&job.step, &job.step_folder);
            let passed_over = PassedOver::new(names, &job.files_folder).without(&job.step.outputs, &context);
            // A consumer may ask for the rows twice, and a pipe would be empty the second time.
            let keep = |source: Source| if source.is_remote() { Ok(source) } else { source.rereadable() };
            let sources = listing.sources.into_iter().map(keep).collect::<Result<_>>()?;
            Ok(Job { sources, notes: notes.into_iter().collect(), passed_over, origin: Some(path), ..job })
        })
    }

    /// The step that discovery makes of `paths`.
    #[staticmethod]
    fn discover(py: Python, paths: Vec<String>, settings: DiscoverySettings) -> PyResult<Job> {
        let DiscoverySettings { location, xsd, types, encoding, lenient, past_damage, threads } = settings;
        let options = discover::DiscoveryOptions {
            location,
            xsd,
            types,
            encoding,
            lenient,
            past_damage,
            threads,
            ..Default::default()
        };
        let Findings { step, sources, notes } =
            interruptible(py, move |progress| discover::findings(&paths, &options, progress))?;
        let mut job = Job {
            notes: notes.iter().filter(|note| !note.is_empty()).map(note_text).collect(),
            ..Job::new(step, sources)?
        };
        job.warnings.extend(notes.iter().filter_map(Note::repair_warning));
        for note in notes {
            if let Note::FilesPassedOver(names) = note {
                job.passed_over = PassedOver::new(names, &job.files_folder);
            }
        }
        Ok(job)
    }

    /// Some of the `files` of a job in another process, made of that job's properties.
    #[staticmethod]
    fn share(py: Python, step: &str, step_folder: PathBuf, files_folder: PathBuf, files: Vec<PathBuf>) -> Result<Job> {
        py.detach(|| {
            let step: Step = ron::from_str(step).map_err(|error| Error::new(error.to_string()))?;
            let sources = Listing::of_paths_in(&files_folder, &files, Some(&step.content))?.sources;
            Ok(Job { step_folder, files_folder, is_share: true, ..Job::new(step, sources)? })
        })
    }

    /// The text of the step.
    #[getter]
    fn step(&self) -> String {
        self.step.to_ron()
    }

    /// The step for [`Job::share`]. Unlike its text, this has the keys in its URLs.
    #[getter]
    fn shared_step(&self) -> String {
        ron::to_string(&self.step).expect("a step holds only what RON can write")
    }

    /// The name and stored size of each file.
    #[getter]
    fn files(&self) -> Vec<(&str, u64)> {
        self.sources.iter().map(|source| (&*source.name, source.size.unwrap_or(0))).collect()
    }

    /// The warning about files that are passed over. A [`Job::share`] does not know of them.
    #[getter]
    fn files_warning(&self) -> Option<String> {
        self.passed_over.warning().as_ref().map(wording::message)
    }

    fn reader(
        &self,
        py: Python,
        port: Option<String>,
        nest: bool,
        rejects: bool,
        strict: bool,
        threads: usize,
    ) -> Result<Reader> {
        py.detach(|| Ok(Reader(Arc::new(self.open(&self.step, Choice { port, nest, rejects, strict, threads })?))))
    }

    /// Reads as far as the first row, and so fails where a whole run would for want of one.
    fn check_for_rows(&self, py: Python, rejects: bool) -> PyResult<()> {
        let mut step = Step { limit: 1, operations: Vec::new(), ..self.step.clone() };
        if let Some(xml) = step.content.as_xml_mut() {
            // A schema would have every file read.
            xml.xsd.clear();
        }
        let tap = py.detach(|| self.open(&step, Choice { rejects, threads: 1, ..Choice::default() }))?;
        interruptible(py, move |progress| tap.read(progress, |_| Ok(())).map(drop))
    }
}

/// Some of the [`discover::DiscoveryOptions`], as a dict.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct DiscoverySettings {
    location: String,
    xsd: String,
    types: bool,
    encoding: String,
    lenient: bool,
    past_damage: bool,
    threads: usize,
}

/// The rows of one port. Each stream of them is a run of its own.
#[pyclass(frozen)]
struct Reader(Arc<Tap>);

#[pymethods]
impl Reader {
    #[getter]
    fn columns(&self) -> Vec<String> {
        self.0.schema().fields().iter().map(|field| field.name().clone()).collect()
    }

    #[getter]
    fn counts_across_files(&self) -> bool {
        self.0.counts_across_files()
    }

    fn schema<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        schema_capsule(py, &self.0.schema())
    }

    fn stream<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(self.batches())), c"arrow_array_stream")
    }

    fn batches(&self) -> Batches {
        Batches::new(self.0.clone())
    }
}

#[pymodule]
fn _native(module: &Bound<PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<Job>()
}
