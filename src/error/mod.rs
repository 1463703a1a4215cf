//! One error type that says where, what, and what to change.
//!
//! The parts are kept as data, so the designer can jump to a line or mark a setting.

mod fix;
mod place;
mod repair;
mod wording;

use std::{fmt, io, ops::Deref};

use serde::{Deserialize, Serialize};

pub(crate) use self::{
    fix::Fix,
    wording::{Span, nearest, quote, some_of, spans},
};
pub use self::{place::Place, repair::Repair};

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The setting of a step that an error is about. A `&str` is a key as the step file spells it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Setting {
    /// A key of the step itself, such as `name` or `rownum_field`.
    Step(&'static str),
    /// A key of the entry of `files` with this index.
    File(usize, &'static str),
    /// A key of `content`.
    Content(&'static str),
    /// A key of the child table with this name.
    Table(String, &'static str),
    /// A key of a field, in the table with this name (`rows` for the main one).
    Field {
        /// The table's name.
        table: String,
        /// The field's place among those of its table, from 0.
        index: usize,
        /// The key.
        key: &'static str,
    },
    /// The operation with this index.
    Operation(usize),
    /// A key of the output with this index.
    Output(usize, &'static str),
}

/// What callers may want to treat apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Kind {
    /// Something is wrong with the data, the step or the surroundings.
    #[default]
    Fault,
    /// [`Progress::cancel`](crate::Progress::cancel) was called.
    Cancelled,
    /// Whoever read standard output has stopped reading.
    ClosedPipe,
    /// A run came to its end with nothing but rejects.
    AllRejected,
    /// A remote store failed, which says nothing against the file.
    Connection,
    /// A remote store knows who is asking, and does not allow it.
    Denied,
    /// A local file changed while it was read, which says nothing against what it holds.
    Changed,
}

/// The parts of an [`Error`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Details {
    /// What sort of failure it is.
    pub kind: Kind,
    /// What is wrong, starting in lower case and without a full stop.
    pub problem: String,
    /// What to change, as a sentence. Empty when there is nothing to suggest.
    pub remedy: String,
    /// The remedy as data, if it is not the same in every face. `remedy` then has the command line's words.
    #[serde(default)]
    pub(crate) fix: Option<Fix>,
    /// The file that it is in, as `xmlstep files` shows it.
    pub file: Option<String>,
    /// Where in that file.
    pub place: Option<Place>,
    /// The name of the field that it is about.
    pub field: Option<String>,
    /// The whole text that did not convert.
    pub value: Option<String>,
    /// Warnings of the run that it ended. A strict run has failed because of them.
    #[serde(default)]
    pub warnings: Vec<Error>,
    /// The setting to change.
    #[serde(skip)]
    pub setting: Option<Setting>,
    /// For a mistake in an expression, the number of its character, from 1.
    #[serde(skip)]
    pub character: Option<usize>,
}

/// A fault in the data, the step or the surroundings. Warnings have the same shape.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Error(Box<Details>);

impl Error {
    /// A fault with this [`Details::problem`].
    pub fn new(problem: impl Into<String>) -> Error {
        Error(Box::new(Details { problem: problem.into(), ..Details::default() }))
    }

    pub(crate) fn cancelled() -> Error {
        Error::new("cancelled").of_kind(Kind::Cancelled)
    }

    /// The first of what a check has found, for a caller that shows only one.
    pub(crate) fn first(mut errors: Vec<Error>) -> Error {
        errors.swap_remove(0)
    }

    pub(crate) fn of_kind(self, kind: Kind) -> Error {
        self.with(|details| details.kind = kind)
    }

    pub(crate) fn all_rejected(first: Error) -> Error {
        let problem = format!("everything was rejected, starting with {}", first.clone().remedy(""));
        Error::new(problem).with_remedy_of(&first).of_kind(Kind::AllRejected)
    }

    /// Fails, as a strict run does, if there are any warnings.
    pub(crate) fn refuse_warnings(warnings: &[Error]) -> Result<()> {
        let problem = match warnings.len() {
            0 => return Ok(()),
            1 => "the run is strict, and has a warning".into(),
            count => format!("the run is strict, and has {count} warnings"),
        };
        Err(Error::new(problem).after_warnings(warnings))
    }

    pub(crate) fn after_warnings(self, warnings: &[Error]) -> Error {
        self.with(|details| details.warnings = warnings.into())
    }

    /// Says what to change, in place of any earlier remedy.
    pub fn remedy(self, remedy: impl Into<String>) -> Error {
        self.with(|details| {
            details.remedy = remedy.into();
            details.fix = None;
        })
    }

    /// Gives a remedy that each face puts in its own words, in place of any earlier one.
    pub(crate) fn with_fix(self, fix: Fix) -> Error {
        self.remedy(fix.to_string()).with(|details| details.fix = Some(fix))
    }

    /// Takes over the remedy of the error that caused this one.
    pub(crate) fn with_remedy_of(self, cause: &Error) -> Error {
        self.remedy(&cause.remedy).with(|details| details.fix.clone_from(&cause.fix))
    }

    /// The remedy in the words of a face, which `word` has for each [`Fix`].
    pub(crate) fn remedy_worded_by(&self, word: impl FnOnce(&Fix) -> String) -> String {
        self.fix.as_ref().map_or_else(|| self.remedy.clone(), word)
    }

    /// Names the file, unless one is named already.
    pub(crate) fn in_file(self, file: impl fmt::Display) -> Error {
        self.with(|details| _ = details.file.get_or_insert_with(|| file.to_string()))
    }

    pub(crate) fn at(self, place: Place) -> Error {
        self.with(|details| details.place = Some(place))
    }

    /// Says what has failed because of this fault.
    pub(crate) fn in_context(self, context: &str) -> Error {
        self.with(|details| details.problem = format!("{context}: {}", details.problem))
    }

    pub(crate) fn at_character(self, character: usize) -> Error {
        self.with(|details| details.character = Some(character))
    }

    pub(crate) fn in_field(self, field: impl Into<String>) -> Error {
        self.with(|details| details.field = Some(field.into()))
    }

    pub(crate) fn with_value(self, value: impl Into<String>) -> Error {
        self.with(|details| details.value = Some(value.into()))
    }

    pub(crate) fn about(self, setting: Setting) -> Error {
        self.with(|details| details.setting = Some(setting))
    }

    fn with(mut self, change: impl FnOnce(&mut Details)) -> Error {
        change(&mut self.0);
        self
    }
}

impl Deref for Error {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.place) {
            (Some(file), Some(Place { line, column })) => write!(f, "{file}:{line}:{column}: ")?,
            (Some(file), None) => write!(f, "{file}: ")?,
            (None, Some(Place { line, column })) => write!(f, "line {line}, column {column}: ")?,
            (None, None) => {}
        }
        if let Some(field) = &self.field {
            write!(f, "field {}: ", quote(field))?;
        }
        f.write_str(&self.problem)?;
        if self.remedy.is_empty() { Ok(()) } else { write!(f, ". {}", self.remedy) }
    }
}

impl std::error::Error for Error {}

/// An [`Error`] that travelled through a reader or writer inside an `io::Error` comes out whole.
impl From<io::Error> for Error {
    fn from(error: io::Error) -> Error {
        match error.downcast::<Error>() {
            Ok(error) => error,
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {
                Error::new(error.to_string()).of_kind(Kind::ClosedPipe)
            }
            Err(error) => Error::new(error.to_string()),
        }
    }
}

impl From<arrow_schema::ArrowError> for Error {
    fn from(error: arrow_schema::ArrowError) -> Error {
        match error {
            arrow_schema::ArrowError::IoError(_, error) => error.into(),
            other => Error::new(other.to_string()),
        }
    }
}
