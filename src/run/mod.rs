//! Wires the stages of a run together. A preview is a run with a limit and no outputs.

mod orphans;
mod stream;
mod tap;

use std::collections::BTreeMap;

pub use tap::{Choice, Tap};

use crate::{
    Error, Progress, Result, Step,
    batch::Batch,
    error::{Setting, quote},
    files::{self, Source},
    ops::Operations,
    output::{Job, Outputs},
    port::{Port, Ports, Role, XmlPaths},
    step::{Content, Context, Output, Xml},
    table::{Faults, Options, Tables},
    xsd::Schema,
};

/// A preview keeps this many times as many rows of another port as of the main table.
const FAN_OUT: u64 = 20;

/// A step that has been checked, and can run.
pub struct Plan {
    step: Step,
    sources: Vec<Source>,
    /// The schema that each file must fit, and how to read the files for it.
    schema: Option<(Schema, Xml)>,
    tables: Tables,
    operations: Option<Operations>,
    ports: Vec<Port>,
    all_ports: Ports,
}

/// What a run did.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    /// Each port's name and number of rows, in the order of [`Plan::ports`].
    pub ports: Vec<(String, u64)>,
    /// The rows that went into each operation, and then those that left the last.
    pub stages: Vec<u64>,
    /// How many files were read, wholly or in part.
    pub files_read: usize,
    /// The paths of the outputs.
    pub files_written: Vec<String>,
    /// How many repairs `lenient` made.
    pub repairs: u64,
    /// How many rows `footer` passed over.
    pub footer_rows: u64,
    /// What the user should know, such as a field that matched nothing.
    pub warnings: Vec<Error>,
}

/// The first rows of a run, with their faults in place.
#[derive(Clone, Debug, Default)]
pub struct Preview {
    /// Every port but `rejects`, with its batches.
    pub ports: Vec<(Port, Vec<Batch>)>,
    /// What would stop a run, apart from faulty cells. The rows before it are kept.
    pub error: Option<Error>,
    /// Whether these are all the rows that a run would give.
    pub complete: bool,
    /// What it took to get them.
    pub summary: Summary,
}

impl Plan {
    /// Checks a step that is to read its own files. The error is the first of those that [`Plan::new`] gives.
    pub fn open(step: &Step, context: &Context) -> Result<Plan> {
        let sources = files::select(&step.files, &step.content, context)?;
        Plan::new(step, context, sources).map_err(Error::first)
    }

    /// Checks a step that is to read `sources`. Each error names its setting.
    ///
    /// Schemas are compiled here, and a flat file with no fields is opened to find its columns.
    pub fn new(step: &Step, context: &Context, mut sources: Vec<Source>) -> Result<Plan, Vec<Error>> {
        let (validated, finds_columns) = match &step.content {
            Content::Xml(xml) => (Some(xml).filter(|xml| !xml.xsd.is_empty()), false),
            _ => (None, step.fields.is_empty()),
        };
        if validated.is_some() || finds_columns {
            sources =
                sources.into_iter().map(Source::rereadable).collect::<Result<_>>().map_err(|error| vec![error])?;
        }
        let schema = validated.map(|xml| context.resolve(&xml.xsd).and_then(Schema::load).map(|it| (it, xml.clone())));
        let schema = schema.transpose().map_err(|error| error.about(Setting::Content("xsd")));
        let (tables, schema) = match (Tables::new(step, context, &sources), schema) {
            (Ok(tables), Ok(schema)) => (tables, schema),
            (tables, schema) => {
                return Err(schema.err().into_iter().chain(tables.err().into_iter().flatten()).collect());
            }
        };

        let (mut ports, mut operations) = (tables.ports.clone(), None);
        if !step.operations.is_empty() {
            let own = operations.insert(Operations::new(&step.operations, ports[0].schema.clone(), context)?).ports();
            ports[0] = own[0].clone();
            let clashes = |table: &&Port| own[1..].iter().any(|port| port.name.eq_ignore_ascii_case(&table.name));
            if let Some(Port { name, .. }) = ports.iter().find(clashes) {
                let error = Error::new(format!("a table and an operation's port are both named {}", quote(name)));
                return Err(vec![error.remedy("Rename one of the two.").about(Setting::Table(name.clone(), "name"))]);
            }
            ports.extend_from_slice(&own[1..]);
        }
        ports.push(tables.rejects.clone());
        let mut all_ports = Ports::default();
        for (index, port) in ports.iter().enumerate() {
            let role = match port.parent {
                Some(parent) => Role::Child(parent.into()),
                None if index == 0 => Role::Main,
                None if index == ports.len() - 1 => Role::Rejects,
                None => Role::Operation,
            };
            let mut paths = XmlPaths { location: tables.location(index), ..XmlPaths::default() };
            for column in port.schema.fields() {
                if let Some(Ok(position)) = crate::value::position_of(column).map(crate::xpath::Position::parse) {
                    paths.positions.insert(column.name().clone(), position);
                }
            }
            all_ports.add(&port.name, port.schema.clone(), role, paths);
        }
        Ok(Plan { step: step.clone(), sources, schema, tables, operations, ports, all_ports })
    }

    /// `rows`, the child tables, the ports of the operations, and `rejects`.
    pub fn ports(&self) -> &[Port] {
        &self.ports
    }

    /// The same, with their ids and roles.
    pub(crate) fn typed_ports(&self) -> &Ports {
        &self.all_ports
    }

    /// Reads everything and writes `outputs`, whose paths start at `context`. 0 threads is all cores.
    pub fn run(&self, outputs: &[Output], context: &Context, threads: usize, progress: &Progress) -> Result<Summary> {
        let job = Job { step: &self.step, ports: &self.all_ports, outputs, context, inputs: &self.sources, threads };
        let mut outputs = Outputs::open(&job)?;
        let faults = if outputs.takes(self.all_ports.rejects()) { Faults::Reject } else { Faults::Stop };
        let options =
            Options { faults, invalid: self.validate(faults, threads, progress)?, ..Options::new(threads, progress) };

        let mut summary = Summary::default();
        self.stream(options, &mut summary, &mut |port, batch| {
            if outputs.takes(port.into()) {
                outputs.write(port.into(), &batch.records)
            } else {
                Err(self.nowhere_to_go(port, &batch))
            }
        })?;
        progress.check()?;
        let written = outputs.commit(progress)?;
        summary.files_written = written.files;
        summary.warnings.extend(written.warnings);
        Ok(summary)
    }

    /// Reads as far as the first `rows` rows, and writes nothing. Files are not checked against a schema.
    pub fn preview(&self, rows: u64, progress: &Progress) -> Preview {
        let shown = &self.ports[..self.ports.len() - 1];
        let mut preview =
            Preview { ports: shown.iter().map(|port| (port.clone(), Vec::new())).collect(), ..Preview::default() };
        let (mut room, mut is_cut) = (vec![rows.saturating_mul(FAN_OUT).max(1000); shown.len()], false);
        let options = Options { faults: Faults::Show, origins: true, limit: rows, ..Options::new(0, progress) };
        let outcome = self.stream(options, &mut preview.summary, &mut |port, batch| {
            is_cut |= room[port] == 0;
            if room[port] > 0 {
                room[port] = room[port].saturating_sub(batch.records.num_rows() as u64);
                preview.ports[port].1.push(batch);
            }
            Ok(())
        });
        preview.complete = !is_cut && outcome.as_ref().is_ok_and(|&stopped| !stopped || self.tables.limit <= rows);
        preview.error = outcome.err();
        preview
    }

    /// The files that do not fit the schema, by their index, if they may be rejected.
    fn validate(&self, faults: Faults, threads: usize, progress: &Progress) -> Result<BTreeMap<usize, Error>> {
        let (mut invalid, mut documents) = (BTreeMap::new(), 0..);
        if let Some((schema, xml)) = &self.schema {
            let note = |_: &Source, verdict: Result<u64>| invalid.extend(documents.next().zip(verdict.err()));
            schema.check_all(&self.sources, xml, threads, progress, note)?;
        }
        match invalid.first_entry() {
            Some(first) if faults == Faults::Stop => Err(first.remove()),
            _ => Ok(invalid),
        }
    }
}
