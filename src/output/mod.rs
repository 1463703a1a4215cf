//! Writes the ports of a run, all or nothing.
//!
//! [`route`] decides which port goes into which file, [`target`] stages each file, and each format
//! is a [`Writer`] whose work runs on the [`pool`].

mod arrow;
mod csv;
mod format;
mod json;
mod nest;
mod parquet;
mod pool;
mod remote;
mod route;
mod sqlite;
mod target;
mod text;
mod xlsx;
mod xml;

use std::{io::IsTerminal, sync::Arc};

use arrow_array::{Array, RecordBatch, cast::AsArray};
use arrow_schema::DataType;
use arrow_select::concat::concat_batches;
pub use csv::looks_like_formula;
pub use format::Format;
pub(crate) use nest::Nest;
use pool::Pool;
use route::{Route, Routes};
pub use route::{find_port, no_such_port};
pub use target::abandon;
use target::{Staged, Target};
use text::Text;

use crate::{
    Error, Progress, Result, Step,
    batch::{Port, ROWS},
    error::Kind,
    files::{Source, remote::Remote},
    markup::Vocabulary,
    parallel,
    step::{Context, Output},
};

/// Batches with fewer rows and bytes than these are joined, since each costs a task and a write.
const FEW_ROWS: usize = 512;
const FEW_BYTES: usize = 128 << 10;

/// The open outputs of one run. Dropping them leaves earlier files as they were.
pub struct Outputs {
    // Fields drop in this order, so no thread still writes a file when it is removed.
    pool: Pool,
    files: Vec<File>,
    taken: Vec<bool>,
    /// Whether port `rows` goes to a file.
    keeps_rows: bool,
}

/// What outputs need to know about their run.
pub struct Job<'a> {
    /// Its name names sheets and database tables. Its own outputs are not looked at.
    pub step: &'a Step,
    /// The first is `rows`.
    pub ports: &'a [Port],
    pub outputs: &'a [Output],
    /// For the paths of `outputs`.
    pub context: &'a Context,
    pub inputs: &'a [Source],
    /// 0 is one for each core.
    pub threads: usize,
}

/// What a run wrote.
#[derive(Clone, Debug, Default)]
pub struct Written {
    pub files: Vec<String>,
    pub warnings: Vec<Error>,
}

/// One format's way to write one file.
trait Writer: Send {
    /// Takes some rows, at least one, of the file's table with this index.
    fn write(&mut self, table: usize, records: RecordBatch, pool: &Pool) -> Result<()>;

    /// Writes the last byte, and gives warnings.
    fn finish(self: Box<Self>, pool: &Pool) -> Result<Vec<Error>>;
}

struct File {
    route: Route,
    /// For each table.
    small: Vec<Small>,
    writer: Box<dyn Writer>,
    staged: Option<Staged>,
}

/// Batches that are too small to write yet.
#[derive(Clone, Default)]
struct Small {
    batches: Vec<RecordBatch>,
    rows: usize,
    bytes: usize,
}

/// What is wrong with a step's outputs, found without touching a file.
pub fn check(outputs: &[Output], ports: &[Port], context: &Context) -> Vec<Error> {
    Routes::new(outputs, ports, context, Target::guess).errors
}

/// For each port, whether its rows have somewhere to go or are discarded on purpose.
pub fn taken(outputs: &[Output], ports: &[Port], context: &Context) -> Vec<bool> {
    Routes::new(outputs, ports, context, Target::guess).taken
}

/// The files that a run would write. It replaces them whole, except for a database.
pub fn destinations(outputs: &[Output], ports: &[Port], context: &Context) -> Vec<std::path::PathBuf> {
    let files = Routes::new(outputs, ports, context, Target::find).files.into_iter();
    let place = |route: Route| match route.target {
        Target::File(path) => Some(path),
        Target::Remote(url) => Some(url.to_string().into()),
        _ => None,
    };
    files.filter_map(place).collect()
}

/// Whether something is known to be at one of the [`destinations`].
pub fn is_occupied(destination: &std::path::Path) -> bool {
    match Target::guess(destination) {
        Target::Remote(url) => Remote::find(&url).is_ok_and(|found| found.is_some()),
        _ => destination.exists(),
    }
}

/// Writes a file that is not rows, such as a step, all or nothing.
pub fn write_file(path: &std::path::Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        let (mut sink, staged) = Target::find(path).open(&[])?;
        sink.write_all(bytes).and_then(|()| sink.flush())?;
        drop(sink);
        staged.map_or(Ok(()), |staged| staged.put_in_place())
    };
    write().map_err(|error| error.in_file(path.display()))
}

impl Outputs {
    /// Unless an output is for `rows`, that port goes to standard output as CSV.
    pub fn open(job: &Job) -> Result<Outputs> {
        let Routes { files, taken, errors, .. } = Routes::new(job.outputs, job.ports, job.context, Target::find);
        if let Some(error) = errors.into_iter().next() {
            return Err(error);
        }
        let budget = Arc::default();
        let open = |route: Route| {
            let (writer, staged) =
                open(&route, job, &budget).map_err(|error| route.about("path", error.in_file(&route.name)))?;
            Ok(File { small: vec![Small::default(); route.tables.len()], route, writer, staged })
        };
        let files: Vec<File> = files.into_iter().map(open).collect::<Result<_>>()?;
        let keeps_rows =
            files.iter().any(|file| file.staged.is_some() && file.route.tables.iter().any(|table| table.port == 0));
        Ok(Outputs { pool: Pool::new(parallel::threads(job.threads)), files, taken, keeps_rows })
    }

    /// Whether rows on this port have somewhere to go, or are discarded on purpose.
    pub fn takes(&self, port: usize) -> bool {
        self.taken[port]
    }

    /// Batches may be of any size. A row's child rows are written before the row itself.
    pub fn write(&mut self, port: usize, records: &RecordBatch) -> Result<()> {
        if records.num_rows() == 0 {
            return Ok(());
        }
        self.files.iter_mut().try_for_each(|file| {
            file.write(port, records, &self.pool).map_err(|error| blame(&file.route.name, self.keeps_rows, error))
        })
    }

    /// Puts every file in its place.
    pub fn commit(self, progress: &Progress) -> Result<Written> {
        let (mut written, mut finished, mut sent) = (Written::default(), Vec::new(), Vec::new());
        for file in self.files {
            let (name, format, target) = (file.route.name.clone(), file.route.format, file.route.target.clone());
            let (warnings, staged) = file.finish(&self.pool).map_err(|error| blame(&name, self.keeps_rows, error))?;
            written.warnings.extend(warnings.into_iter().map(|warning| warning.in_file(&name)));
            let Some(staged) = staged else { continue };
            written.files.push(name.clone());
            match target {
                Target::Remote(url) => sent.push(remote::Sent::new(url, format, staged, progress)?),
                _ => finished.push((name, format, staged)),
            }
        }

        // Whatever is likely to fail comes before the first change that cannot be undone.
        let _uninterrupted = target::hold();
        let (mut merges, mut renames) = (Vec::new(), Vec::new());
        for (name, format, staged) in &finished {
            target::check_replaceable(&staged.place).map_err(|error| error.in_file(name))?;
            match *format == Format::Sqlite && staged.place.exists() {
                true => merges
                    .push((name, sqlite::Merge::begin(staged, &staged.place).map_err(|error| error.in_file(name))?)),
                false => renames.push((name, staged)),
            }
        }
        remote::Sent::commit_all(&mut sent)?;
        merges.into_iter().try_for_each(|(name, merge)| merge.commit().map_err(|error| error.in_file(name)))?;
        renames
            .into_iter()
            .try_for_each(|(name, staged)| staged.put_in_place().map_err(|error| error.in_file(name)))?;
        Ok(written)
    }
}

/// Names the output in an error. A closed pipe may end a run quietly only if that loses no file of its rows.
fn blame(name: &str, keeps_rows: bool, error: Error) -> Error {
    match error.kind {
        Kind::ClosedPipe if keeps_rows => Error::new("its reader stopped reading, so no file was written")
            .remedy("Read it to the end, or write it to a file."),
        _ => error,
    }
    .in_file(name)
}

fn open(route: &Route, job: &Job, budget: &Arc<parquet::Budget>) -> Result<(Box<dyn Writer>, Option<Staged>)> {
    if route.target == Target::Stdout && !route.format.is_text() && std::io::stdout().is_terminal() {
        let error = Error::new(format!("a terminal cannot show the format {}", route.format));
        return Err(error.remedy(format!("Write to a file, as with `-o out.{}`.", route.format)));
    }
    let (sink, staged) = route.target.open(job.inputs)?;
    let schema = route.tables[0].schema.clone();
    // The main table has the step's name, and the others a title made of that and their port's.
    let titled = |title: fn(&str, &str) -> String| -> Vec<_> {
        let step = if job.step.name.trim().is_empty() { ROWS } else { &job.step.name };
        let title = |port: usize| if port == 0 { step.into() } else { title(step, &job.ports[port].name) };
        route.tables.iter().map(|table| (title(table.port), table.schema.clone())).collect()
    };
    let writer: Box<dyn Writer> = match route.format {
        Format::Csv | Format::Tsv => Box::new(Text::new(csv::Csv::new(schema, route.format, &route.settings), sink)),
        Format::Json | Format::Jsonl => {
            Box::new(Text::new(json::Json::new(schema, route.format == Format::Jsonl), sink))
        }
        Format::Arrow => Box::new(arrow::Arrow::new(&schema, sink)?),
        Format::Xml => Box::new(Text::new(
            xml::Xml::new(&schema, &route.settings, &Vocabulary::of(job.step)).map_err(|(_, error)| error)?,
            sink,
        )),
        Format::Parquet => Box::new(parquet::Parquet::new(schema, sink, budget)),
        Format::Xlsx => {
            let folder = staged.as_ref().and_then(|staged| staged.place.parent());
            Box::new(xlsx::Xlsx::new(titled(|_, port| port.into()), folder, sink)?)
        }
        Format::Sqlite => {
            let staged = staged.as_ref().expect("only a file is routed to a database");
            Box::new(sqlite::Sqlite::new(staged, &titled(|step, port| format!("{step}_{port}")))?)
        }
    };
    Ok((writer, staged))
}

impl File {
    fn write(&mut self, port: usize, records: &RecordBatch, pool: &Pool) -> Result<()> {
        for index in 0..self.small.len() {
            let (table, small) = (&mut self.route.tables[index], &mut self.small[index]);
            let whole = match &mut table.nest {
                Some(nest) => nest.push(port, records)?,
                None => (table.port == port).then(|| records.clone()),
            };
            let Some(records) = whole else { continue };
            small.rows += records.num_rows();
            small.bytes += if small.rows < FEW_ROWS { stored_size(&records) } else { 0 };
            small.batches.push(records);
            if small.rows >= FEW_ROWS || small.bytes >= FEW_BYTES {
                self.flush(index, pool)?;
            }
        }
        Ok(())
    }

    fn flush(&mut self, table: usize, pool: &Pool) -> Result<()> {
        let records = match std::mem::take(&mut self.small[table]).batches.as_slice() {
            [] => return Ok(()),
            [one] => one.clone(),
            several => concat_batches(&self.route.tables[table].schema, several)?,
        };
        self.writer.write(table, records, pool)
    }

    fn finish(mut self, pool: &Pool) -> Result<(Vec<Error>, Option<Staged>)> {
        (0..self.small.len()).try_for_each(|table| self.flush(table, pool))?;
        Ok((self.writer.finish(pool)?, self.staged))
    }
}

/// About how many bytes the cells of a batch take.
pub(crate) fn stored_size(records: &RecordBatch) -> usize {
    records.columns().iter().map(|array| array_size(array)).sum()
}

/// Unlike Arrow's own measure, it counts only the items that a slice of lists still uses.
fn array_size(array: &dyn Array) -> usize {
    let used = |offsets: &[i32]| offsets[0] as usize..offsets[array.len()] as usize;
    match array.data_type() {
        DataType::Utf8 => 4 * array.len() + used(array.as_string::<i32>().value_offsets()).len(),
        DataType::List(_) => {
            let (lists, items) = (array.as_list::<i32>(), used(array.as_list::<i32>().value_offsets()));
            4 * array.len() + array_size(&lists.values().slice(items.start, items.len()))
        }
        DataType::Struct(_) => array.as_struct().columns().iter().map(|member| array_size(member)).sum(),
        other => array.len() * other.primitive_width().unwrap_or(1),
    }
}

/// A printed Integer or Decimal as a float, if it has at most the 15 digits that a float always keeps.
fn exact_number(printed: &str) -> Option<f64> {
    let digits = printed.trim_start_matches(['-', '0', '.']);
    let digits = if printed.contains('.') { digits.trim_end_matches('0') } else { digits };
    (digits.bytes().filter(u8::is_ascii_digit).count() <= 15).then(|| fast_float2::parse(printed).ok())?
}

/// Says which row of its table, counted from 0, could not be written.
fn in_row(row: u64, error: Error) -> Error {
    let placed = Error::new(format!("row {}: {}", row + 1, error.problem)).remedy(&error.remedy);
    error.field.iter().fold(placed, Error::in_field)
}
