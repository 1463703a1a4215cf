//! Reads documents the fast way, and gives the result in a form that can be compared.

use arrow_array::RecordBatch;

use super::reference::{JsonRow, JsonTables};
use crate::{
    Plan, Progress, Result, Step,
    error::Kind,
    files::Source,
    read::ReadOptions,
    rows::OnFault,
    step::{Content, Context, Field, Many, Xml},
    value::Printer,
};

/// A block size that holds any of these documents whole.
pub const WHOLE: usize = 1 << 16;

/// What a run gives: the rows of each port, of which the last is `rejects`, and where each row starts.
#[derive(Debug, PartialEq)]
pub struct Outcome {
    pub tables: JsonTables,
    places: Vec<Vec<String>>,
}

pub fn read(
    step: &Step,
    documents: &[impl AsRef<[u8]>],
    on_fault: OnFault,
    threads: usize,
    block_size: usize,
) -> Result<Outcome> {
    run(&plan(step, documents), on_fault, threads, block_size)
}

pub fn plan(step: &Step, documents: &[impl AsRef<[u8]>]) -> Plan {
    let mut sources = Vec::new();
    for (index, text) in documents.iter().enumerate() {
        sources.push(Source::from_bytes(&format!("{index}.xml"), text.as_ref()));
    }
    Plan::new(step, &Context::default(), sources).unwrap()
}

pub fn run(plan: &Plan, on_fault: OnFault, threads: usize, block_size: usize) -> Result<Outcome> {
    let ports = plan.ports().len();
    let mut outcome = Outcome { tables: vec![Vec::new(); ports], places: vec![Vec::new(); ports] };
    let progress = Progress::default();
    let options = ReadOptions { origins: true, block_size, ..ReadOptions::new(on_fault, threads, &progress) };
    let ending = plan.stream(options, &mut |port, batch| {
        outcome.tables[usize::from(port)].extend(json_rows(&batch.records));
        outcome.places[usize::from(port)].extend(batch.origins.iter().map(|origin| format!("{origin:?}")));
        Ok(())
    });
    match ending.error {
        // The rejects of such a run are still worth comparing.
        Some(error) if error.kind != Kind::AllRejected => Err(error),
        _ => Ok(outcome),
    }
}

pub fn json_rows(records: &RecordBatch) -> Vec<JsonRow> {
    let columns = records.schema_ref().fields().iter().zip(records.columns());
    let printers: Vec<Printer> = columns.map(|(column, array)| Printer::new(column, array)).collect();
    let print = |printer: &Printer, row| {
        let mut cell = String::new();
        printer.print_json(row, &mut cell);
        cell
    };
    (0..records.num_rows()).map(|row| printers.iter().map(|printer| print(printer, row)).collect()).collect()
}

/// A step that lists all that each position matches.
pub fn simple_step(location: &str, positions: &[&str]) -> Step {
    let field = |position: &&str| Field { many: Many::List, ..Field::new(*position, *position) };
    let content = Content::Xml(Xml { location: location.into(), ..Xml::default() });
    Step { content, fields: positions.iter().map(field).collect(), allow_empty: true, ..Step::default() }
}
