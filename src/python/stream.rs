//! Runs on threads of their own, which never touch Python. Python waits for them without the GIL.

use std::{ffi::CString, sync::Arc, task::Poll, time::Duration};

use arrow_array::{Array, RecordBatch, RecordBatchReader, StructArray, ffi::FFI_ArrowArray};
use arrow_schema::{ArrowError, Schema, SchemaRef, ffi::FFI_ArrowSchema};
use pyo3::{prelude::*, types::PyCapsule};

use super::wording;
use crate::{
    Error, Progress, Result,
    background::Background,
    port::REJECTS,
    run::{self, Summary, Tap},
};

pyo3::import_exception!(xmlstep._errors, XmlstepWarning);

/// How often a wait looks for Ctrl-C.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// Waits, without the GIL, until `poll` is ready or Ctrl-C is pressed.
fn wait<T: Send>(py: Python, mut poll: impl FnMut(Duration) -> Poll<T> + Send) -> PyResult<T> {
    loop {
        py.check_signals()?;
        if let Poll::Ready(result) = py.detach(|| poll(SIGNAL_INTERVAL)) {
            return Ok(result);
        }
    }
}

/// Does long work so that Ctrl-C can end it.
pub fn interruptible<T: Send + 'static>(
    py: Python,
    work: impl FnOnce(&Progress) -> Result<T> + Send + 'static,
) -> PyResult<T> {
    let mut background = Background::start(Progress::default(), |progress, results| _ = results.send(work(progress)));
    let outcome = wait(py, |timeout| background.next_within(timeout))?;
    Ok(outcome.flatten()?)
}

enum StreamState {
    Open(run::Batches),
    /// A failure stays, so that asking again cannot make the table look whole.
    Ended(PyResult<()>),
}

/// One run, as a Python iterator and as an Arrow stream.
///
/// Some consumers take a stream only for its schema, so nothing is read until a batch is asked for.
#[pyclass]
pub struct Batches {
    tap: Arc<Tap>,
    state: StreamState,
}

impl Batches {
    pub fn new(tap: Arc<Tap>) -> Batches {
        Batches { state: StreamState::Open(tap.batches()), tap }
    }

    fn next_batch(&mut self, py: Python) -> PyResult<Option<RecordBatch>> {
        if let StreamState::Open(batches) = &mut self.state {
            let outcome = match wait(py, |timeout| batches.next_within(timeout)) {
                Ok(Some(Ok(records))) => return Ok(Some(records)),
                Ok(Some(Err(error))) => Err(error.into()),
                Ok(None) => batches.summary().map_or(Ok(()), |summary| warn(py, summary, self.tap.is_rejects())),
                Err(interruption) => Err(interruption),
            };
            self.state = StreamState::Ended(outcome);
        }
        match &self.state {
            StreamState::Ended(Err(error)) => Err(error.clone_ref(py)),
            _ => Ok(None),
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
        warnings.push(format!("repairs made: {}", summary.repairs));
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
