//! A queue for parts that must wait, which spills their rows to a temporary file.

use std::{
    collections::VecDeque,
    fs::File,
    io::{Read, Seek, SeekFrom, Write},
    mem,
    sync::Arc,
};

use arrow_array::{
    Array, ArrayRef, RecordBatch, UInt32Array, UInt64Array,
    cast::AsArray,
    types::{UInt32Type, UInt64Type},
};
use arrow_ipc::{reader::StreamReader, writer::StreamWriter};

use super::part::{Part, Rows};
use crate::{Error, Result, batch::Fault};

/// How many bytes of rows wait in memory.
const MEMORY: usize = if cfg!(test) { 1 << 10 } else { 8 << 20 };

/// Parts in order, each with a note that stays in memory.
pub struct Spool<T> {
    queue: VecDeque<(Part, T, Kept)>,
    in_memory: usize,
    file: Option<File>,
    /// Where the file is read and written next.
    read: u64,
    written: u64,
}

enum Kept {
    /// With about this many bytes.
    InMemory(usize),
    /// For each table: how many of its arrays are columns and texts, and the lengths on file.
    OnFile(Vec<((usize, usize), (usize, usize))>),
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

    pub fn push(&mut self, mut part: Part, note: T) -> Result<()> {
        let size = |rows: &Rows| {
            let arrays: usize =
                rows.columns.iter().chain(&rows.texts).map(|array| array.get_buffer_memory_size()).sum();
            arrays + 16 * rows.count + 400 * rows.faults.len()
        };
        // Most parts leave at once, and are not worth measuring.
        let size = if self.is_empty() { 0 } else { part.tables.iter().map(size).sum() };
        let kept = if self.in_memory + size <= MEMORY {
            self.in_memory += size;
            Kept::InMemory(size)
        } else {
            Kept::OnFile(part.tables.iter_mut().map(|rows| self.spill(rows)).collect::<Result<_>>().map_err(explain)?)
        };
        self.queue.push_back((part, note, kept));
        Ok(())
    }

    /// The first part, if its note says that it is ready.
    pub fn pop_if(&mut self, is_ready: impl FnOnce(&T) -> bool) -> Result<Option<(Part, T)>> {
        let Some((mut part, note, kept)) = self.queue.pop_front_if(|(_, note, _)| is_ready(note)) else {
            return Ok(None);
        };
        match kept {
            Kept::InMemory(size) => self.in_memory -= size,
            Kept::OnFile(sizes) => {
                let mut tables = part.tables.iter_mut().zip(sizes);
                tables
                    .try_for_each(|(rows, (counts, lengths))| self.restore(rows, counts, lengths))
                    .map_err(explain)?;
            }
        }
        Ok(Some((part, note)))
    }

    fn file(&mut self, at: u64) -> Result<&mut File> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        };
        file.seek(SeekFrom::Start(at))?;
        Ok(file)
    }

    /// Moves all that grows with the number of rows to the file.
    fn spill(&mut self, rows: &mut Rows) -> Result<((usize, usize), (usize, usize))> {
        let counts = (rows.columns.len(), rows.texts.len());
        let mut arrays: Vec<(String, ArrayRef)> = Vec::new();
        arrays.extend(rows.columns.drain(..).chain(rows.texts.drain(..)).map(|array| (String::new(), array)));
        let numbers: [(&str, ArrayRef); 3] = [
            ("parents", Arc::new(UInt32Array::from(mem::take(&mut rows.parents)))),
            ("ranks", Arc::new(UInt32Array::from(mem::take(&mut rows.ranks)))),
            ("places", Arc::new(UInt64Array::from(mem::take(&mut rows.places)))),
        ];
        arrays.extend(
            numbers.into_iter().filter(|(_, array)| !array.is_empty()).map(|(name, array)| (name.into(), array)),
        );
        (rows.columns, rows.texts) = (Vec::new(), Vec::new());

        let mut bytes = Vec::new();
        if !arrays.is_empty() {
            let records = RecordBatch::try_from_iter(arrays)?;
            let mut writer = StreamWriter::try_new(&mut bytes, records.schema_ref())?;
            writer.write(&records)?;
            writer.finish()?;
        }
        let faults = ron::to_string(&mem::take(&mut rows.faults)).map_err(|error| Error::new(error.to_string()))?;
        let lengths = (bytes.len(), faults.len());
        bytes.extend(faults.into_bytes());
        self.file(self.written)?.write_all(&bytes)?;
        self.written += bytes.len() as u64;
        Ok((counts, lengths))
    }

    fn restore(&mut self, rows: &mut Rows, (columns, texts): (usize, usize), lengths: (usize, usize)) -> Result<()> {
        let mut bytes = vec![0; lengths.0 + lengths.1];
        self.file(self.read)?.read_exact(&mut bytes)?;
        self.read += bytes.len() as u64;
        if self.read == self.written {
            (self.read, self.written) = (0, 0);
        }
        let (arrays, faults) = bytes.split_at(lengths.0);
        rows.faults = ron::de::from_bytes::<Vec<Fault>>(faults).map_err(|error| Error::new(error.to_string()))?;
        if arrays.is_empty() {
            return Ok(());
        }
        for records in StreamReader::try_new(arrays, None)? {
            let records = records?;
            rows.columns = records.columns()[..columns].to_vec();
            rows.texts = records.columns()[columns..][..texts].to_vec();
            let numbers =
                |name| records.column_by_name(name).map(|array| array.as_primitive::<UInt32Type>().values().to_vec());
            (rows.parents, rows.ranks) = (numbers("parents").unwrap_or_default(), numbers("ranks").unwrap_or_default());
            let places =
                records.column_by_name("places").map(|array| array.as_primitive::<UInt64Type>().values().to_vec());
            rows.places = places.unwrap_or_default();
        }
        Ok(())
    }
}

fn explain(error: Error) -> Error {
    let problem = format!("rows that must wait could not be kept in a temporary file: {}", error.problem);
    Error::new(problem)
        .remedy(format!("Make room in {}, or set TMPDIR to another folder.", std::env::temp_dir().display()))
}
