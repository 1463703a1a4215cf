//! One open output: its format's writer, and the small batches that wait for more.

use std::{io::IsTerminal, sync::Arc};

use arrow_array::RecordBatch;
use arrow_select::concat::concat_batches;

use super::{
    Format, Job, Writer, arrow, csv, json, parquet, pool::Pool, route::Route, size::stored_size, sqlite,
    staged::Staged, target::Target, text::Text, xlsx, xml,
};
use crate::{
    Error, Result,
    error::Fix,
    port::{PortId, ROWS},
    xml::write::Vocabulary,
};

/// Batches with fewer rows and bytes than these are joined, since each costs a task and a write.
const FEW_ROWS: usize = 512;
const FEW_BYTES: usize = 128 << 10;

pub struct File {
    pub route: Route,
    /// For each table.
    small: Vec<Small>,
    writer: Box<dyn Writer>,
    pub staged: Option<Staged>,
}

/// Batches that are too small to write yet.
#[derive(Clone, Default)]
struct Small {
    batches: Vec<RecordBatch>,
    rows: usize,
    bytes: usize,
}

impl File {
    pub fn open(route: Route, job: &Job, budget: &Arc<parquet::Budget>) -> Result<File> {
        let (writer, staged) =
            writer(&route, job, budget).map_err(|error| route.about("path", error.in_file(&route.name)))?;
        Ok(File { small: vec![Small::default(); route.tables.len()], route, writer, staged })
    }

    pub fn write(&mut self, port: PortId, records: &RecordBatch, pool: &Pool) -> Result<()> {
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

    /// Writes the last byte, and gives warnings.
    pub fn finish(mut self, pool: &Pool) -> Result<(Vec<Error>, Option<Staged>)> {
        (0..self.small.len()).try_for_each(|table| self.flush(table, pool))?;
        Ok((self.writer.finish(pool)?, self.staged))
    }
}

fn writer(route: &Route, job: &Job, budget: &Arc<parquet::Budget>) -> Result<(Box<dyn Writer>, Option<Staged>)> {
    if route.target == Target::Stdout && !route.format.is_text() && std::io::stdout().is_terminal() {
        let error = Error::new(format!("a terminal cannot show the format {}", route.format));
        return Err(error.with_fix(Fix::WriteToFile { format: route.format.to_string() }));
    }
    let (sink, staged) = route.target.open(job.inputs)?;
    let schema = route.tables[0].schema.clone();
    // The main table has the step's name, and the others a title made of that and their port's.
    let titled = |title: fn(&str, &str) -> String| -> Vec<_> {
        let step = if job.step.name.trim().is_empty() { ROWS } else { &job.step.name };
        let title =
            |port: PortId| if port == job.ports.main() { step.into() } else { title(step, &job.ports[port].name) };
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
