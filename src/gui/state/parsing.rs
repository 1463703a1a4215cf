//! What the XML in a column holds, and the fields that a Parse gets of it.

use arrow_schema::SchemaRef;

use super::{
    reading::{PreviewRequest, PreviewStage},
    sheet::Sheet,
    task::{Derived, Shared, Workers},
};
use crate::{
    Choice, Error, Progress, Result, Step, Tap,
    discover::{self, DiscoveryOptions, Outline, RowPath},
    error::quote,
    port::ROWS,
    step::{Context, Field, Operation},
};

/// The outline of the XML in a previewed column, from which the Process tab offers nodes.
#[derive(Default)]
pub struct ColumnOutline {
    /// By the sheet and the column's name.
    outline: Derived<(Shared<Sheet>, String), Shared<Outline>>,
}

impl ColumnOutline {
    /// The outline of the column that an Extract or a Parse gets, once a worker has made it.
    pub fn get(
        &mut self,
        workers: &Workers,
        step: &Step,
        stages: &[PreviewStage],
        operation: usize,
    ) -> Option<Result<Shared<Outline>>> {
        let (Operation::Extract { column, .. } | Operation::Parse { column, .. }) = step.operations.get(operation)?
        else {
            return Some(Err(no_column()));
        };
        let Some(stage) = stages.get(operation) else {
            return Some(Err(Error::new("no rows reach this operation").remedy("Correct what comes before it.")));
        };
        self.outline.update(workers, (stage.sheets.first()?.clone(), column.clone()), outline_of);
        self.outline.result().cloned()
    }
}

/// What reaches a Parse operation.
pub struct ParseInput {
    /// Of the XML in the column that is parsed.
    outline: Outline,
    /// All the columns of the rows, whose names new fields must not take.
    columns: SchemaRef,
}

impl ParseInput {
    /// Looks at all the rows, since what only a late one holds would be lost without a field.
    pub fn read(request: &PreviewRequest, operation: usize, progress: &Progress) -> Result<ParseInput> {
        let mut step = Step::clone(&request.step);
        let Some(Operation::Parse { column, .. }) = step.operations.get(operation).cloned() else {
            return Err(no_column());
        };
        step.operations.truncate(operation);
        let plan = request.plan(&step).map_err(Error::first)?;
        let tap = Tap::new(plan, Choice { port: Some(ROWS.into()), rejects: true, ..Choice::default() })?;
        let columns = tap.schema();
        columns.column_with_name(&column).ok_or_else(no_column)?;
        let outline = discover::survey_column(tap, &column, &cell_options(), progress)?;
        Ok(ParseInput { outline: with_xml(outline, &column)?, columns })
    }

    /// The fields that a Parse could have, or `None` if it has been removed meanwhile.
    ///
    /// A Parse without a location gets one, and one whose fields all read nothing loses them.
    pub fn propose_fields(&self, step: &mut Step, operation: usize) -> Result<Option<Vec<Field>>> {
        let context = Context::new(step, "");
        let Some(Operation::Parse { column, location, outermost, fields, .. }) = step.operations.get_mut(operation)
        else {
            return Ok(None);
        };
        let outline = &self.outline;
        // A cell is one record, unless the user has said what repeats in it.
        if location.is_empty()
            && let Some(&root) = outline.roots().first()
        {
            *location = outline.location(root);
        }
        let path = RowPath { location: &context.expand_xpath(location)?, outermost: *outermost };
        let mut found = outline.propose(path)?.into_fields();
        for field in &mut found {
            if field.name != *column && self.columns.column_with_name(&field.name).is_some() {
                field.name = format!("{column}_{}", field.name);
            }
        }
        // If no field reads anything, they were all for another location.
        let rows = outline.find(path)?;
        if fields.iter().all(|field| outline.reach_of(&rows, &field.position, &context).is_in_vain) {
            fields.clear();
        }
        Ok(Some(found))
    }
}

/// The outline of the XML in a previewed column.
fn outline_of((sheet, column): (Shared<Sheet>, String), _: &Progress) -> Result<Shared<Outline>> {
    let mut cells = Vec::new();
    let index = sheet.column(&column).ok_or_else(no_column)?;
    sheet.each_value(index, |_, text| cells.push(text.to_owned()));
    with_xml(discover::survey_cells(cells, &cell_options())?, &column).map(Shared::new)
}

fn cell_options() -> DiscoveryOptions {
    DiscoveryOptions { past_damage: true, ..DiscoveryOptions::default() }
}

fn with_xml(outline: Outline, column: &str) -> Result<Outline> {
    if outline.roots().is_empty() {
        return Err(Error::new(format!("the column {} holds no XML", quote(column))).remedy("Choose another."));
    }
    Ok(outline)
}

fn no_column() -> Error {
    Error::new("no column is chosen").remedy("Choose the column that holds the XML.")
}
