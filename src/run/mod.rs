//! A checked step, and the ways to run it: to outputs, to a program, or as a preview.
//!
//! ```text
//! files -> TableReader -> operations -> Router -> Outputs, Tap or Preview
//! ```

mod passed_over;
mod preview;
mod router;
mod stream;
mod tap;

use std::collections::BTreeMap;

use arrow_array::cast::AsArray;
pub(crate) use passed_over::PassedOver;
pub use preview::Preview;
pub use tap::{Batches, Choice, Tap};

use crate::{
    Error, Progress, Result, Step,
    batch::{Batch, ERROR_MESSAGE},
    error::{Fix, Setting, quote, some_of},
    files::{Listing, Source},
    ops::Operations,
    output::{OutputJob, Outputs},
    port::{Port, PortId, Ports, REJECTS, Role, UNREAD, XmlPaths},
    read::{ReadOptions, TableReader},
    rows::{MAIN, OnFault, PerTable, UnreadPath, unread_schema},
    step::{Context, Output},
    xsd::Schema,
};

/// A step that has been checked, and can run.
pub struct Plan {
    step: Step,
    sources: Vec<Source>,
    /// The schema that each file must fit.
    schema: Option<Schema>,
    reader: TableReader,
    table_ports: PerTable<PortId>,
    operations: Operations,
    /// The ports as they are before the operations and after each. A run has the last.
    ports_by_stage: Vec<Ports>,
    passed_over: PassedOver,
    /// What the caller has found before the run, to be counted among its warnings.
    warnings: Vec<Error>,
}

/// How to run a plan.
#[derive(Clone, Copy, Debug, Default)]
pub struct RunOptions {
    /// 0 is one for each core.
    pub threads: usize,
    /// Whether outputs may replace or remove what is not known to be xmlstep's own.
    pub force: bool,
    /// Whether a warning fails the run, before any output takes its place.
    pub strict: bool,
}

/// So many of the tables that have nowhere to go are named in a warning.
const MAX_TABLES_NAMED: usize = 10;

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
    /// How many repairs were made.
    pub repairs: u64,
    /// How many rows `footer` passed over.
    pub footer_rows: u64,
    /// The first thousand paths whose values no field reads, unless the step ignores those.
    pub unread: Vec<UnreadPath>,
    /// What the user should know, such as a field that matched nothing.
    pub warnings: Vec<Error>,
}

impl Plan {
    /// Checks a step that is to read its own files. The error is the first of those that [`Plan::new`] gives.
    ///
    /// Its runs warn of the files that its folders hold and it does not read.
    pub fn open(step: &Step, context: &Context) -> Result<Plan> {
        let listing = Listing::of_entries(&step.files, &step.content, context)?;
        let passed_over = PassedOver::new(listing.unread_names(), &context.folder).without(&step.outputs, context);
        Ok(Plan::new(step, context, listing.sources).map_err(Error::first)?.passing_over(passed_over))
    }

    pub(crate) fn passing_over(self, passed_over: PassedOver) -> Plan {
        Plan { passed_over, ..self }
    }

    pub(crate) fn with_warnings(mut self, warnings: impl IntoIterator<Item = Error>) -> Plan {
        self.warnings.extend(warnings);
        self
    }

    /// The warnings that are known before anything is read. `outputs` are those that are written.
    fn early_warnings(&self, outputs: &[Output], context: &Context) -> Vec<Error> {
        let passed_over = self.passed_over.clone().without(outputs, context).warning();
        self.warnings.iter().cloned().chain(passed_over).collect()
    }

    /// Checks a step that is to read `sources`. Each error names its setting.
    ///
    /// Schemas are compiled here, and a flat file with no fields is opened to find its columns.
    pub fn new(step: &Step, context: &Context, mut sources: Vec<Source>) -> Result<Plan, Vec<Error>> {
        if reads_twice(step) {
            let kept: Result<_> = sources.into_iter().map(Source::rereadable).collect();
            sources = kept.map_err(|error| vec![error])?;
        }
        let (schema, reader) = match (load_schema(step, context), TableReader::new(step, context, &sources)) {
            (Ok(schema), Ok(reader)) => (schema, reader),
            (schema, reader) => {
                let mut errors = Vec::from_iter(schema.err());
                errors.extend(reader.err().unwrap_or_default());
                return Err(errors);
            }
        };
        Plan::with_reader(step, context, sources, schema, reader).map_err(|error| vec![error])
    }

    /// Checks the operations, and lays out the ports.
    fn with_reader(
        step: &Step,
        context: &Context,
        sources: Vec<Source>,
        schema: Option<Schema>,
        reader: TableReader,
    ) -> Result<Plan> {
        let mut ports = Ports::new(step.tables_that_are_off());
        let mut table_ports: PerTable<PortId> = PerTable::new();
        for (id, table) in reader.tables.iter() {
            let role = match table.parent {
                Some(parent) => Role::Child(table_ports[parent]),
                None if id == MAIN => Role::Main,
                None => Role::Root,
            };
            table_ports.push(ports.add(&table.name, table.schema.clone(), role, reader.xml_paths(id)));
        }
        let (operations, mut ports_by_stage) = Operations::new(&step.operations, ports, context)?;
        for ports in &mut ports_by_stage {
            if reader.tables.has_unread_port {
                ports.add(UNREAD, unread_schema(), Role::Unread, XmlPaths::default());
            }
            ports.add(REJECTS, reader.tables.rejects_schema.clone(), Role::Rejects, XmlPaths::default());
        }
        let plan = Plan {
            step: step.clone(),
            sources,
            schema,
            reader,
            table_ports,
            operations,
            ports_by_stage,
            passed_over: PassedOver::default(),
            warnings: Vec::new(),
        };
        plan.check_table_names()?;
        Ok(plan)
    }

    fn check_table_names(&self) -> Result<()> {
        let ports = self.typed_ports();
        let of_operations = ports.ids().filter(|&port| ports.role(port) == Role::Operation);
        for name in self.table_ports.iter().copied().chain(ports.unread()).map(|port| &ports[port].name) {
            if of_operations.clone().any(|port| ports[port].name.eq_ignore_ascii_case(name)) {
                let error = Error::new(format!("a table and an operation's port are both named {}", quote(name)));
                return Err(error.remedy("Rename one of the two.").about(Setting::Table(name.clone(), "name")));
            }
        }
        Ok(())
    }

    /// `rows`, the other tables, the ports of the operations, any `unread`, and `rejects`.
    pub fn ports(&self) -> &[Port] {
        self.typed_ports().as_slice()
    }

    /// The same, with their ids and roles.
    pub(crate) fn typed_ports(&self) -> &Ports {
        &self.ports_by_stage[self.last_stage()]
    }

    /// A stage is a number of operations that rows have been through.
    fn last_stage(&self) -> usize {
        self.step.operations.len()
    }

    /// Reads everything and writes `outputs`, whose paths start at `context`. 0 threads is all cores.
    pub fn run(&self, outputs: &[Output], context: &Context, threads: usize, progress: &Progress) -> Result<Summary> {
        self.run_with(outputs, context, RunOptions { threads, ..RunOptions::default() }, progress)
    }

    /// The same, with more options.
    pub fn run_with(
        &self,
        outputs: &[Output],
        context: &Context,
        options: RunOptions,
        progress: &Progress,
    ) -> Result<Summary> {
        let RunOptions { threads, force, strict } = options;
        let ports = self.typed_ports();
        let job = OutputJob { step: &self.step, ports, outputs, context, inputs: &self.sources, threads, force };
        let mut outputs = Outputs::open(&job, progress)?;
        let on_fault = if outputs.takes(ports.rejects()) { OnFault::Reject } else { OnFault::Stop };
        let options = self.validate_files(on_fault, threads, progress)?;

        let ending = self.stream(options, &mut |port, batch| {
            if !outputs.takes(port) && (ports.role(port) == Role::Unread || ports.stands_apart(port)) {
                // A pipe has no room for them, and a warning must do.
                return Ok(());
            }
            if !outputs.takes(port) {
                let fix = Fix::GiveOutput { port: ports[port].name.clone() };
                return Err(self.nowhere_to_go(port, &batch).with_fix(fix));
            }
            outputs.write(port, &batch.records)
        });
        // A file that was passed over may be why a run fails.
        let early_warnings = self.early_warnings(job.outputs, context);
        let mut summary = ending.into_result().map_err(|error| error.after_warnings(&early_warnings))?;
        progress.check()?;
        summary.warnings.splice(..0, early_warnings);
        let left_behind =
            self.tables_left_behind(&summary, |port| outputs.takes(port), |port| Fix::WriteAllTables { port });
        summary.warnings.extend(left_behind);
        summary.warnings.extend(outputs.finish()?);
        if strict {
            Error::refuse_warnings(&summary.warnings)?;
        }
        summary.files_written = outputs.commit(progress)?;
        Ok(summary)
    }

    /// Checks the files against the step's schema, if it has one. Gives the options to read them with.
    fn validate_files<'a>(&self, on_fault: OnFault, threads: usize, progress: &'a Progress) -> Result<ReadOptions<'a>> {
        let mut options = ReadOptions::new(on_fault, threads, progress);
        let mut invalid = BTreeMap::new();
        if let (Some(schema), Some(xml)) = (&self.schema, self.step.content.as_xml()) {
            let mut index = 0;
            options.defaults = schema.check_all(&self.sources, xml, threads, progress, |_, verdict| {
                if let Err(error) = verdict {
                    invalid.insert(index, error);
                }
                index += 1;
            })?;
        }
        if on_fault == OnFault::Stop
            && let Some((_, error)) = invalid.pop_first()
        {
            return Err(error);
        }
        options.assembly.invalid = invalid;
        Ok(options)
    }

    /// The warning for the tables apart from the main one that have rows and were not taken. `fix` gets the first's name.
    fn tables_left_behind(
        &self,
        summary: &Summary,
        is_taken: impl Fn(PortId) -> bool,
        fix: fn(String) -> Fix,
    ) -> Option<Error> {
        let ports = self.typed_ports();
        let is_left =
            |(port, (_, rows)): &(PortId, &(String, u64))| *rows > 0 && ports.stands_apart(*port) && !is_taken(*port);
        let left: Vec<&String> = ports.ids().zip(&summary.ports).filter(is_left).map(|(_, (name, _))| name).collect();
        let first = (*left.first()?).clone();
        let names = some_of(&Vec::from_iter(left.iter().map(|name| quote(name))), MAX_TABLES_NAMED);
        Some(
            Error::new(format!("these rows are only the main table's, and there are also those of {names}"))
                .with_fix(fix(first)),
        )
    }

    /// The error for rows on a port that has no output, still without a remedy.
    fn nowhere_to_go(&self, port: PortId, batch: &Batch) -> Error {
        let name = quote(&self.typed_ports()[port].name);
        let mut problem = format!("a row goes to port {name}, which has no output");
        let messages = batch.records.column_by_name(ERROR_MESSAGE);
        if let Some(messages) = messages.and_then(|column| column.as_string_opt::<i32>()) {
            problem += &format!(" ({})", messages.value(0).replace('\n', "; "));
        }
        match batch.origins.first() {
            Some(origin) => Error::new(problem).in_file(&origin.file).at(origin.place),
            None => Error::new(problem),
        }
    }
}

/// Whether files are opened before their rows are read: for a schema, or for the names of their columns.
fn reads_twice(step: &Step) -> bool {
    let has_schema = step.content.as_xml().is_some_and(|xml| !xml.xsd.is_empty());
    has_schema || (step.content.is_flat() && step.fields.is_empty())
}

fn load_schema(step: &Step, context: &Context) -> Result<Option<Schema>> {
    let Some(xml) = step.content.as_xml().filter(|xml| !xml.xsd.is_empty()) else { return Ok(None) };
    let schema = context.resolve(&xml.xsd).and_then(Schema::load);
    schema.map(Some).map_err(|error| error.about(Setting::Content("xsd")))
}
