//! What the XML in a column holds, and the fields that a Parse gets of it.

use std::{sync::mpsc, thread};

use arrow_array::cast::AsArray;
use arrow_schema::SchemaRef;

use super::{editor::Editor, fields::Owner, proposing::Wish, reading::Request, sheet::Sheet, task::Shared};
use crate::{
    Choice, Error, Plan, Progress, Result, Step, Tap,
    discover::{self, Options, Outline, Proposal},
    error::quote,
    port::ROWS,
    step::{Field, Many, Operation, Table, Type},
};

impl Editor {
    /// The outline of the XML that an Extract or a Parse gets, once it is known.
    pub fn column_outline(&mut self, operation: usize) -> Option<Result<Shared<Outline>>> {
        let (Operation::Extract { column, .. } | Operation::Parse { column, .. }) =
            self.document.step.operations.get(operation)?
        else {
            return Some(Err(no_column()));
        };
        let Some(stage) = self.stages.get(operation) else {
            return Some(Err(Error::new("no rows reach this operation").remedy("Correct what comes before it.")));
        };
        self.column.follow(&self.workers, (stage.sheets.first()?.clone(), column.clone()), outline_of);
        self.column.result().cloned()
    }

    /// Get Fields for a Parse operation.
    pub fn get_parsed_fields(&mut self, operation: usize) {
        self.wish = Wish::Parsed(operation);
    }

    /// Starts to look at all the rows, since what only a late one holds would be lost without a field.
    pub(super) fn find_parsed(&mut self, index: usize) {
        if let Some(request) = self.request() {
            let task = self.workers.start(move |progress| outline_of_all(&request, index, progress));
            self.wish = Wish::ParsedFields(index, Some(task));
        }
    }

    /// Gives a Parse the fields that it lacks.
    pub(super) fn take_parsed(&mut self, index: usize, (outline, columns): (Outline, SchemaRef)) -> Result<()> {
        self.wish = Wish::None;
        let Some(Operation::Parse { column, location, fields, .. }) = self.document.step.operations.get_mut(index)
        else {
            return Ok(());
        };
        // A cell is one record, unless the user has said what repeats in it.
        if let Some(&root) = outline.roots().first().filter(|_| location.is_empty()) {
            *location = outline.location(root);
        }
        let Proposal { fields: mut found, tables, .. } = outline.propose(location)?;
        // A Parse has no child tables, so what would be one is kept as XML.
        let kept = |table: Table| Field { kind: Type::Xml, many: Many::List, ..Field::new(table.name, table.location) };
        found.extend(tables.into_iter().map(kept));
        for field in found.iter_mut().filter(|it| it.name != *column && columns.column_with_name(&it.name).is_some()) {
            field.name = format!("{column}_{}", field.name);
        }
        // If no field reads anything, they were all for another location.
        let rows = outline.find(location)?;
        if rows.iter().all(|&row| fields.iter().all(|field| outline.read_by(row, &field.position).is_empty())) {
            fields.clear();
        }
        self.merge_fields(Owner::Parse(index), found);
        Ok(())
    }
}

/// The outline of the XML in a previewed column.
fn outline_of((sheet, column): (Shared<Sheet>, String), _: &Progress) -> Result<Shared<Outline>> {
    let mut cells = Vec::new();
    sheet.each_value(sheet.column(&column).ok_or_else(no_column)?, |_, text| cells.push(text.to_owned()));
    survey(cells, &column).map(Shared::new)
}

/// The outline of the XML in all the rows that reach a Parse, and their columns.
fn outline_of_all(request: &Request, index: usize, progress: &Progress) -> Result<(Outline, SchemaRef)> {
    let mut step = Step::clone(&request.step);
    let Some(Operation::Parse { column, .. }) = step.operations.get(index).cloned() else { return Err(no_column()) };
    step.operations.truncate(index);
    let plan = Plan::new(&step, &request.context, request.files.sources.clone()).map_err(Error::first)?;
    let tap = Tap::new(plan, Choice { port: Some(ROWS.into()), rejects: true, ..Choice::default() })?;
    let (columns, (sender, batches)) = (tap.schema(), mpsc::sync_channel(1));
    columns.column_with_name(&column).ok_or_else(no_column)?;
    thread::scope(|scope| {
        let reading = scope.spawn(move || tap.read(progress, |records| Ok(_ = sender.send(records))));
        let cells = batches.into_iter().flat_map(|records| {
            let cells = records.column_by_name(&column).and_then(|cells| cells.as_string_opt::<i32>());
            Vec::from_iter(cells.into_iter().flatten().flatten().map(String::from))
        });
        let outline = survey(cells, &column);
        reading.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        Ok((outline?, columns))
    })
}

fn survey(cells: impl IntoIterator<Item = String>, column: &str) -> Result<Outline> {
    let outline = discover::survey_cells(cells, &Options { past_damage: true, ..Options::default() })?;
    if outline.roots().is_empty() {
        return Err(Error::new(format!("the column {} holds no XML", quote(column))).remedy("Choose another."));
    }
    Ok(outline)
}

fn no_column() -> Error {
    Error::new("no column is chosen").remedy("Choose the column that holds the XML.")
}
