//! A queue for chunks that must wait. Once they take too much memory, further ones go to a temporary file.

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

use super::{Chunk, DocumentSpan, PerTable, TableRows, UnreadValues, chunk::LateError};
use crate::{Error, Result, batch::Fault};

/// How many bytes of rows wait in memory. Tests have so few that they use the file too.
const MAX_IN_MEMORY: usize = if cfg!(any(test, feature = "fuzz")) { 1 << 10 } else { 8 << 20 };
/// About how many bytes a row takes besides its cells, and how many a fault or a table does.
const ROW_BYTES: usize = 16;
const FAULT_BYTES: usize = 400;

/// Chunks in order, each with a note that stays in memory. Their ancestor logs must have been replayed.
pub struct Spool<T> {
    queue: VecDeque<(T, Stored)>,
    bytes_in_memory: usize,
    file: Option<File>,
    read_offset: u64,
    write_offset: u64,
}

enum Stored {
    InMemory {
        chunk: Box<Chunk>,
        bytes: usize,
    },
    /// Each table's arrays as an Arrow stream, and then a [`Trailer`] as RON.
    InFile {
        array_bytes: usize,
        trailer_bytes: usize,
    },
}

/// What a chunk has besides its arrays.
#[derive(Serialize, Deserialize)]
struct Trailer {
    tables: Vec<TableTrailer>,
    spans: Vec<DocumentSpan>,
    unread: UnreadValues,
    late_error: Option<LateError>,
}

#[derive(Serialize, Deserialize)]
struct TableTrailer {
    count: usize,
    faults: Vec<Fault>,
    open_texts: Vec<Option<String>>,
    /// The length of its Arrow stream.
    bytes: usize,
}

impl<T> Default for Spool<T> {
    fn default() -> Self {
        Spool { queue: VecDeque::new(), bytes_in_memory: 0, file: None, read_offset: 0, write_offset: 0 }
    }
}

impl<T> Spool<T> {
    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    pub fn push(&mut self, chunk: Chunk, note: T) -> Result<()> {
        // Most chunks leave at once, and are not worth measuring.
        let bytes =
            if self.is_empty() { 0 } else { chunk.tables.iter().map(memory_of).sum::<usize>() + chunk.unread.size() };
        let stored = if self.bytes_in_memory + bytes <= MAX_IN_MEMORY {
            self.bytes_in_memory += bytes;
            Stored::InMemory { chunk: Box::new(chunk), bytes }
        } else {
            self.write(chunk).map_err(explain)?
        };
        self.queue.push_back((note, stored));
        Ok(())
    }

    /// The first chunk, if its note says that it is ready.
    pub fn pop_if(&mut self, is_ready: impl FnOnce(&T) -> bool) -> Result<Option<(Chunk, T)>> {
        let Some((note, stored)) = self.queue.pop_front_if(|(note, _)| is_ready(note)) else { return Ok(None) };
        let chunk = match stored {
            Stored::InMemory { chunk, bytes } => {
                self.bytes_in_memory -= bytes;
                *chunk
            }
            Stored::InFile { array_bytes, trailer_bytes } => self.read(array_bytes, trailer_bytes).map_err(explain)?,
        };
        Ok(Some((chunk, note)))
    }

    fn file_at(&mut self, offset: u64) -> Result<&mut File> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        };
        file.seek(SeekFrom::Start(offset))?;
        Ok(file)
    }

    fn write(&mut self, chunk: Chunk) -> Result<Stored> {
        let mut bytes = Vec::new();
        let mut trailer =
            Trailer { tables: Vec::new(), spans: chunk.spans, unread: chunk.unread, late_error: chunk.late_error };
        for rows in chunk.tables {
            trailer.tables.push(encode(rows, &mut bytes)?);
        }
        let trailer = ron::to_string(&trailer).map_err(|error| Error::new(error.to_string()))?;
        let stored = Stored::InFile { array_bytes: bytes.len(), trailer_bytes: trailer.len() };
        bytes.extend(trailer.into_bytes());
        self.file_at(self.write_offset)?.write_all(&bytes)?;
        self.write_offset += bytes.len() as u64;
        Ok(stored)
    }

    fn read(&mut self, array_bytes: usize, trailer_bytes: usize) -> Result<Chunk> {
        let mut bytes = vec![0; array_bytes + trailer_bytes];
        self.file_at(self.read_offset)?.read_exact(&mut bytes)?;
        self.read_offset += bytes.len() as u64;
        // Once all has been read, the file's room can be used again.
        if self.read_offset == self.write_offset {
            self.read_offset = 0;
            self.write_offset = 0;
        }
        let (mut streams, trailer) = bytes.split_at(array_bytes);
        let trailer: Trailer = ron::de::from_bytes(trailer).map_err(|error| Error::new(error.to_string()))?;
        let mut tables = PerTable::new();
        for table in trailer.tables {
            let (stream, rest) = streams.split_at(table.bytes);
            tables.push(decode(stream, table)?);
            streams = rest;
        }
        Ok(Chunk {
            tables,
            spans: trailer.spans,
            unread: trailer.unread,
            late_error: trailer.late_error,
            ..Chunk::default()
        })
    }
}

fn memory_of(rows: &TableRows) -> usize {
    let arrays = rows.columns.iter().chain(&rows.texts);
    let cell_bytes: usize = arrays.map(|array| array.get_buffer_memory_size()).sum();
    let open_bytes: usize = rows.open_texts.iter().flatten().map(String::len).sum();
    cell_bytes + open_bytes + ROW_BYTES * rows.count + FAULT_BYTES * (1 + rows.faults.len())
}

/// Appends the rows' arrays as an Arrow stream, each named for what it is.
fn encode(rows: TableRows, bytes: &mut Vec<u8>) -> Result<TableTrailer> {
    let mut arrays: Vec<(&str, ArrayRef)> = vec![
        ("parents", Arc::new(UInt32Array::from(rows.parents))),
        ("ranks", Arc::new(UInt32Array::from(rows.ranks))),
        ("places", Arc::new(UInt64Array::from(rows.places))),
    ];
    arrays.retain(|(_, array)| !array.is_empty());
    arrays.extend(rows.columns.into_iter().map(|array| ("column", array)));
    arrays.extend(rows.texts.into_iter().map(|array| ("text", array)));
    let start = bytes.len();
    if !arrays.is_empty() {
        let records = RecordBatch::try_from_iter(arrays)?;
        let mut writer = StreamWriter::try_new(&mut *bytes, records.schema_ref())?;
        writer.write(&records)?;
        writer.finish()?;
    }
    Ok(TableTrailer { count: rows.count, faults: rows.faults, open_texts: rows.open_texts, bytes: bytes.len() - start })
}

fn decode(stream: &[u8], trailer: TableTrailer) -> Result<TableRows> {
    let TableTrailer { count, faults, open_texts, .. } = trailer;
    let mut rows = TableRows { count, faults, open_texts, ..TableRows::default() };
    if stream.is_empty() {
        return Ok(rows);
    }
    for records in StreamReader::try_new(stream, None)? {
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
    let folder = std::env::temp_dir();
    Error::new(problem).remedy(format!("Make room in {}, or set TMPDIR to another folder.", folder.display()))
}
