//! Runs on threads of their own, which never touch Python. Python waits for them without the GIL.

use std::{
    ffi::CString,
    sync::{
        Arc, Mutex, PoisonError,
        mpsc::{self, Receiver, RecvTimeoutError, SyncSender},
    },
    thread,
    time::Duration,
};

use arrow_array::{Array, RecordBatch, RecordBatchReader, StructArray, ffi::FFI_ArrowArray};
use arrow_schema::{ArrowError, Schema, SchemaRef, ffi::FFI_ArrowSchema};
use pyo3::{prelude::*, types::PyCapsule};

use super::wording;
use crate::{
    Error, Progress, Result,
    port::REJECTS,
    run::{Summary, Tap},
};

pyo3::import_exception!(xmlstep._errors, XmlstepWarning);

/// How often a wait looks for Ctrl-C.
const PATIENCE: Duration = Duration::from_millis(50);
/// How many batches a run may be ahead of its consumer.
const AHEAD: usize = 2;

/// Work on another thread. Dropping this cancels it.
struct Task<T> {
    /// Only Python's wish to share everything between threads needs the lock.
    results: Mutex<Receiver<T>>,
    progress: Progress,
}

impl<T: Send + 'static> Task<T> {
    fn start(work: impl FnOnce(&Progress, &SyncSender<T>) + Send + 'static) -> Task<T> {
        let ((sender, results), progress) = (mpsc::sync_channel(AHEAD), Progress::default());
        let task = Task { results: Mutex::new(results), progress: progress.clone() };
        thread::spawn(move || work(&progress, &sender));
        task
    }

    /// The next result. There must be one to come.
    fn wait(&mut self, py: Python) -> PyResult<T> {
        loop {
            py.check_signals()?;
            match py.detach(|| self.results.get_mut().unwrap_or_else(PoisonError::into_inner).recv_timeout(PATIENCE)) {
                Ok(result) => return Ok(result),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => Err(Error::new("a thread that was reading ended unexpectedly"))?,
            }
        }
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        self.progress.cancel();
    }
}

/// Does long work so that Ctrl-C can end it.
pub fn interruptible<T: Send + 'static>(
    py: Python,
    work: impl FnOnce(&Progress) -> Result<T> + Send + 'static,
) -> PyResult<T> {
    Ok(Task::start(|progress, results| _ = results.send(work(progress))).wait(py)??)
}

enum Event {
    Rows(RecordBatch),
    End(Result<Summary>),
}

enum State {
    /// Some consumers take a stream only for its schema, so nothing is read until a batch is asked for.
    Unstarted,
    Running(Task<Event>),
    /// A failure stays, so that asking again cannot make the table look whole.
    Ended(PyResult<()>),
}

/// One run, as a Python iterator and as an Arrow stream.
#[pyclass]
pub struct Batches {
    tap: Arc<Tap>,
    state: State,
}

impl Batches {
    pub fn new(tap: Arc<Tap>) -> Batches {
        Batches { tap, state: State::Unstarted }
    }

    fn next_batch(&mut self, py: Python) -> PyResult<Option<RecordBatch>> {
        loop {
            self.state = match &mut self.state {
                State::Unstarted => {
                    let tap = self.tap.clone();
                    State::Running(Task::start(move |progress, events| {
                        let send = |records| events.send(Event::Rows(records)).map_err(|_| Error::cancelled());
                        _ = events.send(Event::End(tap.read(progress, send)));
                    }))
                }
                State::Running(task) => State::Ended(match task.wait(py) {
                    Ok(Event::Rows(records)) => return Ok(Some(records)),
                    Ok(Event::End(Ok(summary))) => warn(py, &summary, self.tap.is_rejects()),
                    Ok(Event::End(Err(error))) => Err(error.into()),
                    Err(error) => Err(error),
                }),
                State::Ended(outcome) => return outcome.as_ref().map(|()| None).map_err(|error| error.clone_ref(py)),
            };
        }
    }
}

/// Makes Python warnings of what the command line says in its summary.
fn warn(py: Python, summary: &Summary, rejects_are_read: bool) -> PyResult<()> {
    let mut warnings: Vec<String> = summary.warnings.iter().map(wording::message).collect();
    if let Some((_, count @ 1..)) = summary.ports.iter().find(|(port, _)| port == REJECTS && !rejects_are_read) {
        warnings.push(format!("rows or files rejected: {count}. Read them with `port=\"{REJECTS}\"`."));
    }
    if summary.footer_rows > 0 {
        warnings.push(format!("rows left out by `footer`: {}", summary.footer_rows));
    }
    if summary.repairs > 0 {
        warnings.push(format!("repairs made by `lenient`: {}", summary.repairs));
    }
    let category = py.get_type::<XmlstepWarning>();
    warnings.iter().try_for_each(|warning| PyErr::warn(py, &category, &CString::new(without_nul(warning))?, 1))
}

/// Messages travel as C strings.
fn without_nul(message: &str) -> String {
    message.replace('\0', "\\0")
}

#[pymethods]
impl Batches {
    fn __iter__(this: PyRef<Self>) -> PyRef<Self> {
        this
    }

    fn __next__(&mut self, py: Python) -> PyResult<Option<Batch>> {
        Ok(self.next_batch(py)?.map(Batch))
    }
}

impl Iterator for Batches {
    type Item = Result<RecordBatch, ArrowError>;

    /// A consumer may or may not hold the GIL here. Taking it is the only way to be sure of releasing it.
    fn next(&mut self) -> Option<Self::Item> {
        let next = Python::try_attach(|py| self.next_batch(py).map_err(|error| without_nul(&error.to_string())));
        let next = next.unwrap_or_else(|| Err("Python is shutting down".into()));
        next.map_err(|message| ArrowError::ExternalError(message.into())).transpose()
    }
}

impl RecordBatchReader for Batches {
    fn schema(&self) -> SchemaRef {
        self.tap.schema()
    }
}

/// Some rows, for `pyarrow.record_batch`.
#[pyclass(frozen)]
struct Batch(RecordBatch);

#[pymethods]
impl Batch {
    #[pyo3(signature = (requested_schema=None))]
    fn __arrow_c_array__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<PyAny>>,
    ) -> PyResult<(Bound<'py, PyCapsule>, Bound<'py, PyCapsule>)> {
        // The protocol lets a producer keep its own schema.
        _ = requested_schema;
        let array = FFI_ArrowArray::new(&StructArray::from(self.0.clone()).into_data());
        Ok((schema_capsule(py, self.0.schema_ref())?, PyCapsule::new_with_value(py, array, c"arrow_array")?))
    }
}

pub fn schema_capsule<'py>(py: Python<'py>, schema: &Schema) -> PyResult<Bound<'py, PyCapsule>> {
    PyCapsule::new_with_value(py, FFI_ArrowSchema::try_from(schema).map_err(Error::from)?, c"arrow_schema")
}
