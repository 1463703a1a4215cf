//! Finds the source behind a cell.

use std::ops::Range;

use arrow_array::cast::AsArray;

use super::{Faults, Options, Tables, layout};
use crate::{
    Progress, Result, Step,
    error::Place,
    files::Source,
    parallel::Flow,
    step::{Content, Context, Field, Many},
    value::{Converter, Matches},
    xml::{self, LineIndex},
};

/// Some of a file's text.
#[derive(Clone, Debug, PartialEq)]
pub struct Excerpt {
    /// Where the text starts.
    pub first: Place,
    pub text: String,
    /// The offset in `text` of the place that was asked for.
    pub focus: usize,
    /// The values that a field matched, as far as they are in `text`.
    pub marks: Vec<Range<usize>>,
}

impl Excerpt {
    /// The text around a place in a file, which may be damaged.
    pub fn around(source: &Source, encoding: &str, place: Place, progress: &Progress) -> Result<Excerpt> {
        let (first, text) = xml::text_around(source, encoding, place, progress)?;
        let focus = first.offset_of(place, text.as_bytes()).unwrap_or(text.len());
        Ok(Excerpt { first, text, focus, marks: Vec::new() })
    }

    /// The text behind a cell, which is given by its table's and field's names and where its row starts.
    ///
    /// Nothing is marked where the step has no such field, or cannot run.
    pub fn of_cell(
        (step, context): (&Step, &Context),
        source: &Source,
        (table, field): (&str, &str),
        row: Place,
        progress: &Progress,
    ) -> Result<Excerpt> {
        let places = places(step, context, source, (table, field), row, progress).unwrap_or_default();
        let place = places.first().copied().unwrap_or(row);
        let mut excerpt = Excerpt::around(source, step.content.encoding(), place, progress)?;
        let mark = |place| Some(excerpt.value_at(excerpt.first.offset_of(place, excerpt.text.as_bytes())?));
        excerpt.marks = places.into_iter().map_while(mark).collect();
        Ok(excerpt)
    }

    /// The attribute's value or the text that starts at `at`; or, where there is none, the tag before.
    fn value_at(&self, at: usize) -> Range<usize> {
        let (before, after) = self.text.split_at(at);
        let end = before.chars().next_back().filter(|c| matches!(c, '"' | '\'')).unwrap_or('<');
        let length = if before.ends_with("CDATA[") { after.find("]]>") } else { after.find(end) };
        match length.unwrap_or(after.len()) {
            0 => before.rfind('<').unwrap_or(0)..at,
            length => at..at + length,
        }
    }
}

/// Reads as far as the row again, with the field's texts replaced by their places.
fn places(
    step: &Step,
    context: &Context,
    source: &Source,
    (table, field): (&str, &str),
    row: Place,
    progress: &Progress,
) -> Option<Vec<Place>> {
    let Content::Xml(_) = step.content else { return None };
    let mut tables = Tables::new(&Step { limit: 0, ..step.clone() }, context, &[]).ok()?;
    let table = tables.tables.iter().position(|other| other.name == table)?;
    let index = tables.tables[table].columns.iter().position(|column| column.field.name == field)?;
    let column = &mut tables.tables[table].columns[index];
    // What is kept of an ancestor's matches still follows `many`, so that none is waited for in vain.
    column.converter = Converter::new(&Field { many: Many::Join(" ".into()), ..Field::new(field, "") }).ok()?;
    column.field.repeat = false;
    tables.ports[table] = layout::port(&tables.tables[table], step);

    let mut places = None;
    let options =
        Options { faults: Faults::Show, origins: true, trace: Some((table, index)), ..Options::new(1, progress) };
    // Damage after the row is no reason not to show it.
    _ = tables.read(std::slice::from_ref(source), options, &mut |slice| {
        let batch = &slice.tables[table];
        let Some(found) = batch.origins.iter().position(|origin| origin.place >= row) else {
            return Ok(Flow::Continue(()));
        };
        let numbers = batch.records.column_by_name(field).map(|cells| cells.as_string::<i32>().value(found).split(' '));
        places = numbers.map(|numbers| numbers.filter_map(|number| number.parse().ok()).map(Place::unpack).collect());
        Ok(Flow::Break(()))
    });
    places
}

/// The matches with their pinned places as their texts.
pub(super) fn trace(matches: &Matches, places: &mut LineIndex) -> Matches {
    let mut traced = Matches::default();
    for one in matches.list() {
        let at = places.pin(one.at);
        traced.push(&at.to_string(), one.row(), at);
    }
    traced
}
