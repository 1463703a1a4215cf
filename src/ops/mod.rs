//! The operations of a step, applied in order to the rows of port `rows`.

mod extract;
mod nodes;
mod parse;
mod rows;
mod to_xml;
mod validate;

use std::collections::{BTreeMap, BTreeSet};

use arrow_schema::SchemaRef;

use self::{
    extract::{Extract, Extractor},
    parse::{Parse, Parser},
    rows::{Outcome, Rows},
    to_xml::ToXml,
    validate::Validate,
};
use crate::{
    Error, Result,
    batch::Batch,
    error::{Setting, quote},
    port::{Port, REJECTS, REST, ROWS},
    step::{Context, Operation},
};

/// The port for rows that fail a Validate.
pub const INVALID: &str = "invalid";

/// Operations that have been checked against the rows that they will get.
pub struct Operations {
    /// Each with the indices of its own ports.
    stages: Vec<(Stage, Vec<usize>)>,
    ports: Vec<Port>,
}

enum Stage {
    Validate(Validate),
    Extract(Extract),
    Parse(Box<Parse>),
    ToXml(ToXml),
    Off,
}

/// Applies the operations on one thread. No batch depends on those before it.
pub struct Worker<'a> {
    operations: &'a Operations,
    stages: Vec<Work<'a>>,
}

/// A stage at work. It may keep a reader, which gets faster as it learns the markup.
type Work<'a> = Box<dyn FnMut(&Rows) -> Result<Outcome> + Send + 'a>;

/// What became of one batch.
#[derive(Debug)]
pub struct Applied {
    /// One for each of [`Operations::ports`], perhaps without rows.
    pub batches: Vec<Batch>,
    /// How many rows went into each operation.
    pub stages: Vec<u64>,
    /// The input rows that an operation could not handle, each once and in order. They are on no port.
    pub failures: Vec<(usize, Error)>,
}

impl Operations {
    /// Checks operations that are to get `rows`, and compiles their schemas. Each error names its setting.
    ///
    /// The first wrong operation ends the check, since the columns after it are not known.
    pub fn new(operations: &[Operation], rows: SchemaRef, context: &Context) -> Result<Operations, Vec<Error>> {
        let ports = vec![Port { name: ROWS.into(), schema: rows, parent: None }];
        let mut checked = Operations { stages: Vec::new(), ports };
        for (index, operation) in operations.iter().enumerate() {
            checked.add(operation, context).map_err(|error| vec![error.about(Setting::Operation(index))])?;
        }
        Ok(checked)
    }

    fn add(&mut self, operation: &Operation, context: &Context) -> Result<()> {
        let rows = self.ports[0].schema.clone();
        let stage = match operation {
            // An operation that is off keeps its ports, so that their outputs stay right.
            Operation::Validate { checks, off } => {
                let validate = if *off { Validate::passing(&rows) } else { Validate::new(checks, &rows, context) }?;
                let port = self.invalid_port(&validate.invalid)?;
                (Stage::Validate(validate), vec![port])
            }
            Operation::Extract { column, ports, off } => {
                let stage =
                    if *off { Stage::Off } else { Stage::Extract(Extract::new(column, ports, &rows, context)?) };
                if let Some(port) = ports.iter().find(|port| [REST, INVALID, REJECTS].contains(&port.name.as_str())) {
                    return Err(name_taken(&port.name));
                }
                let ports = ports.iter().map(|port| self.add_port(&port.name, &rows));
                (stage, ports.collect::<Result<_>>()?)
            }
            _ if operation.is_off() => (Stage::Off, Vec::new()),
            Operation::Parse { column, location, fields, .. } => {
                let parse = Parse::new(column, &context.expand(location)?, fields, &rows)?;
                self.ports[0].schema = parse.columns.clone();
                (Stage::Parse(Box::new(parse)), Vec::new())
            }
            Operation::ToXml { column, record, .. } => {
                let to_xml = ToXml::new(column, record, &rows)?;
                self.ports[0].schema = to_xml.columns.clone();
                (Stage::ToXml(to_xml), Vec::new())
            }
        };
        self.stages.push(stage);
        Ok(())
    }

    /// Validates share a port where their columns are the same. Otherwise the next is `invalid2`, and so on.
    fn invalid_port(&mut self, columns: &SchemaRef) -> Result<usize> {
        let validates = self.stages.iter().filter(|(stage, _)| matches!(stage, Stage::Validate(_)));
        let earlier: BTreeSet<usize> = validates.map(|(_, ports)| ports[0]).collect();
        match earlier.iter().find(|&&port| self.ports[port].schema == *columns) {
            Some(&port) => Ok(port),
            None if earlier.is_empty() => self.add_port(INVALID, columns),
            None => self.add_port(&format!("{INVALID}{}", earlier.len() + 1), columns),
        }
    }

    fn add_port(&mut self, name: &str, columns: &SchemaRef) -> Result<usize> {
        if name.trim().is_empty() {
            return Err(Error::new("a port has no name").remedy("Set its `name`."));
        } else if self.ports.iter().any(|port| port.name.eq_ignore_ascii_case(name)) {
            return Err(name_taken(name));
        }
        self.ports.push(Port { name: name.into(), schema: columns.clone(), parent: None });
        Ok(self.ports.len() - 1)
    }

    /// `rows` as it leaves the last operation, then the operations' own ports in their order.
    pub fn ports(&self) -> &[Port] {
        &self.ports
    }

    /// What has matched nothing in all the rows so far.
    pub fn warnings(&self) -> Vec<Error> {
        let of = |(index, (stage, _)): (usize, &(Stage, _))| {
            let warnings = match stage {
                Stage::Extract(extract) => extract.warnings(),
                Stage::Parse(parse) => parse.warnings(),
                Stage::Validate(_) | Stage::ToXml(_) | Stage::Off => Vec::new(),
            };
            warnings.into_iter().map(move |warning| warning.about(Setting::Operation(index)))
        };
        self.stages.iter().enumerate().flat_map(of).collect()
    }

    pub fn worker(&self) -> Worker<'_> {
        Worker { operations: self, stages: self.stages.iter().map(|(stage, _)| stage.work()).collect() }
    }
}

fn name_taken(name: &str) -> Error {
    Error::new(format!("the port name {} is taken", quote(name))).remedy("Choose another.")
}

impl Stage {
    fn work(&self) -> Work<'_> {
        match self {
            Stage::Validate(validate) => Box::new(|rows| validate.apply(rows)),
            Stage::Extract(extract) => {
                let mut extractor = Extractor::new(extract);
                Box::new(move |rows| extractor.apply(rows))
            }
            Stage::Parse(parse) => {
                let mut parser = Parser::new(parse);
                Box::new(move |rows| parser.apply(rows))
            }
            Stage::ToXml(to_xml) => Box::new(|rows| to_xml.apply(rows)),
            Stage::Off => {
                Box::new(|rows| Ok(Outcome { onward: rows.clone(), aside: Vec::new(), failures: Vec::new() }))
            }
        }
    }
}

impl Worker<'_> {
    pub fn apply(&mut self, batch: Batch) -> Result<Applied> {
        let Batch { records, origins, faults } = batch;
        let mut ports: Vec<Rows> = self.operations.ports.iter().map(|port| Rows::empty(port.schema.clone())).collect();
        ports[0] = Rows { inputs: (0..records.num_rows()).collect(), records, faults };
        let (mut stages, mut failures) = (Vec::new(), BTreeMap::new());
        for (work, (_, own_ports)) in self.stages.iter_mut().zip(&self.operations.stages) {
            stages.push(ports[0].count() as u64);
            let outcome = work(&ports[0])?;
            for (row, error) in outcome.failures {
                failures.entry(ports[0].inputs[row]).or_insert(error);
            }
            ports[0] = outcome.onward;
            for (&port, rows) in own_ports.iter().zip(outcome.aside) {
                ports[port] = ports[port].clone().merge(rows)?;
            }
            // An input row gives all of its rows or none, on every port.
            for rows in ports.iter_mut().filter(|_| !failures.is_empty()) {
                let kept: Vec<_> = (0..rows.count()).filter(|&row| !failures.contains_key(&rows.inputs[row])).collect();
                *rows = rows.take(&kept)?;
            }
        }
        let batch = |rows: Rows| {
            let origins = rows.inputs.iter().filter_map(|&input| origins.get(input).cloned()).collect();
            Batch { records: rows.records, origins, faults: rows.faults }
        };
        let batches = ports.into_iter().map(batch).collect();
        let placed = |(input, error): (usize, Error)| match origins.get(input) {
            Some(origin) => (input, error.in_file(&origin.file).at(origin.place)),
            None => (input, error),
        };
        Ok(Applied { batches, stages, failures: failures.into_iter().map(placed).collect() })
    }
}
