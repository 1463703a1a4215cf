//! A queue for parts that must wait, which spills their rows to a temporary file.

use std::{
    collections::VecDeque,
    fs::File,
    io::{Read, Seek, SeekFrom, Write},
    sync::Arc,
};

use arrow_array::{
    Array, ArrayRef, RecordBatch, UInt32Array, UInt64Array,
    cast::AsArray,
    types::{UInt32Type, UInt64Type},
};
use arrow_ipc::{reader::StreamReader, writer::StreamWriter};

use serde::{Deserialize, Serialize};

use super::part::{Part, Rows, Stretch};
use crate::{Error, Result, batch::Fault};

/// How many bytes of rows wait in memory.
const MEMORY: usize = if cfg!(any(test, feature = "fuzz")) { 1 << 10 } else { 8 << 20 };

/// Parts in order, each with a note that stays in memory.
pub struct Spool<T> {
    queue: VecDeque<(T, Kept)>,
    in_memory: usize,
    file: Option<File>,
    /// Where the file is read and written next.
    read: u64,
    written: u64,
}

enum Kept {
    /// With about this many bytes.
    InMemory(Box<Part>, usize),
    /// Each table's arrays as an Arrow stream, and then a [`Label`].
    OnFile { arrays: usize, label: usize },
}

/// What a waiting part has besides its arrays.
#[derive(Serialize, Deserialize)]
struct Label {
    stretches: Vec<Stretch>,
    stop: Option<(usize, Error)>,
    tables: Vec<TableLabel>,
}

#[derive(Serialize, Deserialize)]
struct TableLabel {
    count: usize,
    faults: Vec<Fault>,
    /// The length of its Arrow stream.
    bytes: usize,
}

impl<T> Default for Spool<T> {
    fn default() -> Self {
        Spool { queue: VecDeque::new(), in_memory: 0, file: None, read: 0, written: 0 }
    }
}

impl<T> Spool<T> {
    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    pub fn push(&mut self, part: Part, note: T) -> Result<()> {
        let size = |rows: &Rows| {
            let arrays = rows.columns.iter().chain(&rows.texts).map(|array| array.get_buffer_memory_size());
            arrays.sum::<usize>() + 16 * rows.count + 400 * (1 + rows.faults.len())
        };
        // Most parts leave at once, and are not worth measuring.
        let size = if self.is_empty() { 0 } else { part.tables.iter().map(size).sum() };
        let kept = if self.in_memory + size <= MEMORY {
            self.in_memory += size;
            Kept::InMemory(Box::new(part), size)
        } else {
            self.spill(part).map_err(explain)?
        };
        self.queue.push_back((note, kept));
        Ok(())
    }

    /// The first part, if its note says that it is ready.
    pub fn pop_if(&mut self, is_ready: impl FnOnce(&T) -> bool) -> Result<Option<(Part, T)>> {
        Ok(match self.queue.pop_front_if(|(note, _)| is_ready(note)) {
            None => None,
            Some((note, Kept::InMemory(part, size))) => {
                self.in_memory -= size;
                Some((*part, note))
            }
            Some((note, Kept::OnFile { arrays, label })) => Some((self.restore(arrays, label).map_err(explain)?, note)),
        })
    }

    fn file(&mut self, at: u64) -> Result<&mut File> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        };
        file.seek(SeekFrom::Start(at))?;
        Ok(file)
    }

    fn spill(&mut self, Part { tables, stretches, stop, .. }: Part) -> Result<Kept> {
        let mut bytes = Vec::new();
        let tables = tables.into_iter().map(|rows| pack(rows, &mut bytes)).collect::<Result<_>>()?;
        let label =
            ron::to_string(&Label { stretches, stop, tables }).map_err(|error| Error::new(error.to_string()))?;
        let kept = Kept::OnFile { arrays: bytes.len(), label: label.len() };
        bytes.extend(label.into_bytes());
        self.file(self.written)?.write_all(&bytes)?;
        self.written += bytes.len() as u64;
        Ok(kept)
    }

    fn restore(&mut self, arrays: usize, label: usize) -> Result<Part> {
        let mut bytes = vec![0; arrays + label];
        self.file(self.read)?.read_exact(&mut bytes)?;
        self.read += bytes.len() as u64;
        if self.read == self.written {
            (self.read, self.written) = (0, 0);
        }
        let (mut arrays, label) = bytes.split_at(arrays);
        let Label { stretches, stop, tables } =
            ron::de::from_bytes(label).map_err(|error| Error::new(error.to_string()))?;
        let tables = tables.into_iter().map(|label| unpack(arrays.split_off(..label.bytes).unwrap_or_default(), label));
        Ok(Part { tables: tables.collect::<Result<_>>()?, stretches, stop, ..Part::default() })
    }
}

/// Appends the rows' arrays, each named for what it is.
fn pack(rows: Rows, bytes: &mut Vec<u8>) -> Result<TableLabel> {
    let numbers: [(&str, ArrayRef); 3] = [
        ("parents", Arc::new(UInt32Array::from(rows.parents))),
        ("ranks", Arc::new(UInt32Array::from(rows.ranks))),
        ("places", Arc::new(UInt64Array::from(rows.places))),
    ];
    let mut arrays: Vec<_> = numbers.into_iter().filter(|(_, array)| !array.is_empty()).collect();
    arrays.extend(rows.columns.into_iter().map(|array| ("column", array)));
    arrays.extend(rows.texts.into_iter().map(|array| ("text", array)));
    let start = bytes.len();
    if !arrays.is_empty() {
        let records = RecordBatch::try_from_iter(arrays)?;
        let mut writer = StreamWriter::try_new(&mut *bytes, records.schema_ref())?;
        writer.write(&records)?;
        writer.finish()?;
    }
    Ok(TableLabel { count: rows.count, faults: rows.faults, bytes: bytes.len() - start })
}

fn unpack(bytes: &[u8], label: TableLabel) -> Result<Rows> {
    let mut rows = Rows { count: label.count, faults: label.faults, ..Rows::default() };
    if bytes.is_empty() {
        return Ok(rows);
    }
    for records in StreamReader::try_new(bytes, None)? {
        let (schema, arrays, _) = records?.into_parts();
        for (column, array) in schema.fields().iter().zip(arrays) {
            match column.name().as_str() {
                "parents" => rows.parents = array.as_primitive::<UInt32Type>().values().to_vec(),
                "ranks" => rows.ranks = array.as_primitive::<UInt32Type>().values().to_vec(),
                "places" => rows.places = array.as_primitive::<UInt64Type>().values().to_vec(),
                "column" => rows.columns.push(array),
                _ => rows.texts.push(array),
            }
        }
    }
    Ok(rows)
}

fn explain(error: Error) -> Error {
    let problem = format!("rows that must wait could not be kept in a temporary file: {}", error.problem);
    Error::new(problem)
        .remedy(format!("Make room in {}, or set TMPDIR to another folder.", std::env::temp_dir().display()))
}
