//! The values that no field reads: what a reader hands over, the rows of port `unread`, and the warnings.

use std::sync::Arc;

use arrow_array::{ArrayRef, Int64Array, RecordBatch, StringArray};
use arrow_schema::{DataType, Field, Schema, SchemaRef};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::RowRef;
use crate::{
    Error, Result,
    batch::ROW_KEY,
    error::{Fix, Place, Setting, quote, some_of},
    files::Source,
};

/// So many paths are counted one by one. Names that never repeat would otherwise take ever more memory.
const MAX_PATHS: usize = 1000;
/// So many paths get a warning each, and the others share one.
const MAX_WARNINGS: usize = 20;
/// So many of a path's files are remembered, and so many of those are named in its warning.
const MAX_FILES: usize = 100;
const MAX_FILES_NAMED: usize = 3;

/// The unread values of one chunk, in the order in which they were found.
#[derive(Default, Serialize, Deserialize)]
pub struct UnreadValues {
    paths: Vec<ValuePath>,
    /// The values, end to end.
    text: String,
    pub(super) list: Vec<UnreadValue>,
}

#[derive(Serialize, Deserialize)]
struct ValuePath {
    text: String,
    is_set_aside: bool,
}

/// The number of a path in some [`UnreadValues`].
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct ValuePathId(u32);

#[derive(Serialize, Deserialize)]
pub(super) struct UnreadValue {
    path: ValuePathId,
    /// Where it is in [`UnreadValues::text`].
    start: usize,
    end: usize,
    pub origin: ValueOrigin,
    /// The key of its row, once rows are numbered. It has none outside the rows, nor in a rejected one.
    pub key: Option<i64>,
}

/// Where an unread value stands.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct ValueOrigin {
    pub document: usize,
    /// A [packed](Place::pack) place, by the time that the chunk is handed over.
    pub place: u64,
    /// The innermost row that it stands in, of any table. It is dropped if that row is skipped.
    pub row: Option<RowRef>,
    /// The index in the chunk of the root row that it stands in or, outside all rows, of the next main row.
    pub root_row: usize,
    /// Whether a field would read it, if only its group had a row. In a document without any row, that is no loss.
    pub lacks_a_row: bool,
}

impl UnreadValues {
    /// Adds a path, as `left_out` would spell it. Adding one twice does no harm.
    pub fn add_path(&mut self, text: String) -> ValuePathId {
        self.add(ValuePath { text, is_set_aside: false })
    }

    /// Adds the name for lines that the step itself sets aside, such as a title. These never fail a run.
    pub fn add_set_aside_path(&mut self, text: String) -> ValuePathId {
        self.add(ValuePath { text, is_set_aside: true })
    }

    fn add(&mut self, path: ValuePath) -> ValuePathId {
        self.paths.push(path);
        ValuePathId(self.paths.len() as u32 - 1)
    }

    pub fn push(&mut self, path: ValuePathId, value: &str, origin: ValueOrigin) {
        let start = self.text.len();
        self.text.push_str(value);
        self.list.push(UnreadValue { path, start, end: self.text.len(), origin, key: None });
    }

    pub fn count(&self) -> usize {
        self.list.len()
    }

    pub fn keep_first(&mut self, count: usize) {
        self.list.truncate(count);
    }

    /// The places of the values, for a reader that packs them last.
    pub fn places(&mut self) -> impl Iterator<Item = &mut u64> {
        self.list.iter_mut().map(|value| &mut value.origin.place)
    }

    /// About how many bytes it holds.
    pub(super) fn size(&self) -> usize {
        let paths: usize = self.paths.iter().map(|path| path.text.len()).sum();
        paths + self.text.len() + size_of_val(&self.list[..])
    }

    fn path_of(&self, value: &UnreadValue) -> &ValuePath {
        &self.paths[value.path.0 as usize]
    }

    fn text_of(&self, value: &UnreadValue) -> &str {
        &self.text[value.start..value.end]
    }

    /// The rows of port `unread`, if there are any.
    pub(super) fn batch(&self, files: &[Source]) -> Result<Option<RecordBatch>> {
        if self.list.is_empty() {
            return Ok(None);
        }
        let values = || self.list.iter();
        let line_of = |value: &UnreadValue| Place::unpack(value.origin.place).line as i64;
        let columns: Vec<ArrayRef> = vec![
            Arc::new(StringArray::from_iter_values(values().map(|value| &files[value.origin.document].name))),
            Arc::new(Int64Array::from_iter_values(values().map(line_of))),
            Arc::new(Int64Array::from_iter(values().map(|value| value.key))),
            Arc::new(StringArray::from_iter_values(values().map(|value| &self.path_of(value).text))),
            Arc::new(StringArray::from_iter_values(values().map(|value| self.text_of(value)))),
        ];
        Ok(Some(RecordBatch::try_new(unread_schema(), columns)?))
    }

    /// The error for the first value that the step does not set aside, under `unread: Fail`.
    pub(super) fn check(&self, files: &[Source]) -> Result<()> {
        let Some(value) = self.list.iter().find(|value| !self.path_of(value).is_set_aside) else { return Ok(()) };
        Err(about_path(self.error_for(value), &self.path_of(value).text).in_file(&files[value.origin.document].name))
    }

    /// Each document that has a value, with the error for its first.
    pub fn first_errors(&self) -> impl Iterator<Item = (usize, Error)> {
        let by_document = self.list.chunk_by(|a, b| a.origin.document == b.origin.document);
        by_document.map(|values| (values[0].origin.document, self.error_for(&values[0])))
    }

    fn error_for(&self, value: &UnreadValue) -> Error {
        let path = &self.path_of(value).text;
        let error = Error::new(format!("no field reads {path}, which holds {}", quote(self.text_of(value))));
        error.at(Place::unpack(value.origin.place))
    }
}

/// The columns of port `unread`.
pub fn unread_schema() -> SchemaRef {
    let columns = [
        ("file", DataType::Utf8),
        ("line", DataType::Int64),
        (ROW_KEY, DataType::Int64),
        ("path", DataType::Utf8),
        ("value", DataType::Utf8),
    ];
    Arc::new(Schema::new(Vec::from(columns.map(|(name, data_type)| Field::new(name, data_type, true)))))
}

fn about_path(error: Error, path: &str) -> Error {
    error.with_fix(Fix::ReadOrLeaveOut { path: path.into() }).about(Setting::Step("left_out"))
}

/// A path at which a run has found values that no field reads.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct UnreadPath {
    /// As the step's `left_out` would spell it.
    pub path: String,
    /// Whether these are lines of a flat file that the step sets aside, such as a title.
    pub is_set_aside: bool,
    /// How many values there were.
    pub values: u64,
    /// The start of the first of them, in quotes.
    pub example: String,
    /// Where that one stands in the first of `files`.
    pub place: Place,
    /// The first hundred files that have any.
    pub files: Vec<Arc<str>>,
}

/// Counts the unread values of a run by their paths.
#[derive(Default)]
pub struct UnreadTally {
    paths: Vec<UnreadPath>,
    indices: HashMap<String, usize>,
    /// The values at paths beyond [`MAX_PATHS`].
    other_values: u64,
}

impl UnreadTally {
    pub fn add(&mut self, unread: &UnreadValues, files: &[Source]) {
        // Each of the chunk's paths is looked up only once.
        let mut indices = vec![None; unread.paths.len()];
        for value in &unread.list {
            let index = *indices[value.path.0 as usize].get_or_insert_with(|| self.index_for(unread, value));
            let Some(path) = self.paths.get_mut(index) else {
                self.other_values += 1;
                continue;
            };
            path.values += 1;
            let file = &files[value.origin.document].name;
            if path.files.len() < MAX_FILES && path.files.last().is_none_or(|last| !Arc::ptr_eq(last, file)) {
                path.files.push(file.clone());
            }
        }
    }

    /// The index of a value's path, which is added if it is new. It is out of range if there are too many.
    fn index_for(&mut self, unread: &UnreadValues, value: &UnreadValue) -> usize {
        let ValuePath { text, is_set_aside } = unread.path_of(value);
        if let Some(&known) = self.indices.get(text) {
            return known;
        }
        let index = self.paths.len();
        if index < MAX_PATHS {
            self.indices.insert(text.clone(), index);
            self.paths.push(UnreadPath {
                path: text.clone(),
                is_set_aside: *is_set_aside,
                values: 0,
                example: quote(unread.text_of(value)),
                place: Place::unpack(value.origin.place),
                files: Vec::new(),
            });
        }
        index
    }

    pub fn paths(&self) -> &[UnreadPath] {
        &self.paths
    }

    pub fn warnings(&self) -> Vec<Error> {
        let (named, others) = self.paths.split_at(self.paths.len().min(MAX_WARNINGS));
        let mut warnings: Vec<Error> = named.iter().map(UnreadPath::warning).collect();
        if let Some(next) = others.first() {
            let values = self.other_values + others.iter().map(|path| path.values).sum::<u64>();
            let error = Error::new(format!("no field reads {values} more values, at {} and other paths", next.path));
            warnings.push(about_path(error, &next.path));
        }
        warnings
    }
}

impl UnreadPath {
    fn warning(&self) -> Error {
        let UnreadPath { path, values, example, .. } = self;
        let mut problem = match (self.is_set_aside, values) {
            (false, 1) => format!("no field reads {path}, which holds {example}"),
            (false, _) => format!("no field reads {path}, which holds {values} values such as {example}"),
            (true, 1) => format!("the line {example} is set aside as a {path}"),
            (true, _) => format!("{values} lines such as {example} are set aside as a {path}"),
        };
        if self.files.len() > 1 {
            let others: Vec<&str> = self.files[1..].iter().map(|file| &**file).collect();
            problem += &format!(", here and in {}", some_of(&others, MAX_FILES_NAMED));
        }
        let warning = Error::new(problem).in_file(&self.files[0]).at(self.place);
        if self.is_set_aside {
            let remedy = format!("If that is right, add {} to `left_out`.", quote(path));
            return warning.remedy(remedy).about(Setting::Step("left_out"));
        }
        about_path(warning, path)
    }
}
