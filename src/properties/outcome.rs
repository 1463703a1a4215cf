//! Reads documents the fast way, and gives the result in a form that can be compared.

use super::reference;
use crate::{
    Progress, Result, Step,
    files::Source,
    parallel::Flow,
    step::{Content, Context, Field, Many, Xml},
    table::{Faults, Options, Tables},
    value::Printer,
};

/// A block size that holds any of these documents whole.
pub const WHOLE: usize = 1 << 16;

/// What reading gives: each table's rows and then the rejects, and with each row where it starts.
#[derive(Debug, PartialEq)]
pub struct Outcome {
    pub tables: reference::Tables,
    places: Vec<Vec<String>>,
}

pub fn read(
    step: &Step,
    documents: &[impl AsRef<[u8]>],
    faults: Faults,
    threads: usize,
    block_size: usize,
) -> Result<Outcome> {
    let source = |(index, text): (usize, &dyn AsRef<[u8]>)| Source::from_bytes(&format!("{index}.xml"), text.as_ref());
    let sources: Vec<Source> = documents.iter().map(|text| text as _).enumerate().map(source).collect();
    let tables = Tables::new(step, &Context::default(), &sources).unwrap();
    let count = tables.ports.len();
    let mut outcome = Outcome { tables: vec![Vec::new(); count + 1], places: vec![Vec::new(); count] };
    let progress = Progress::default();
    let options = Options { faults, origins: true, block_size, ..Options::new(threads, &progress) };
    tables.read(&sources, options, &mut |slice| {
        let all = slice.tables.iter().map(|batch| &batch.records).chain(slice.rejects.iter().map(|it| &it.records));
        for (rows, records) in outcome.tables.iter_mut().zip(all) {
            let columns = records.schema_ref().fields().iter().zip(records.columns());
            let printers: Vec<Printer> = columns.map(|(column, array)| Printer::new(column, array)).collect();
            for row in 0..records.num_rows() {
                let mut cells = vec![String::new(); printers.len()];
                printers.iter().zip(&mut cells).for_each(|(printer, cell)| printer.print_json(row, cell));
                rows.push(cells);
            }
        }
        for (places, batch) in outcome.places.iter_mut().zip(&slice.tables) {
            places.extend(batch.origins.iter().map(|origin| format!("{origin:?}")));
        }
        Ok(Flow::Continue(()))
    })?;
    Ok(outcome)
}

/// A step that lists all that each position matches.
pub fn simple_step(location: &str, positions: &[&str]) -> Step {
    let field = |position: &&str| Field { many: Many::List, ..Field::new(*position, *position) };
    let content = Content::Xml(Xml { location: location.into(), ..Xml::default() });
    Step { content, fields: positions.iter().map(field).collect(), allow_empty: true, ..Step::default() }
}
