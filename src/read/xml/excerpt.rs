//! Finds the source behind a cell.

use std::{ops::Range, slice};

use arrow_array::{cast::AsArray, types::UInt64Type};

use crate::{
    Progress, Result, Step,
    batch::copies,
    error::Place,
    files::Source,
    parallel::Flow,
    read::{ReadOptions, TableReader},
    rows::{ColumnId, OnFault, Tables},
    step::Context,
    xml,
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
        let mut places = Vec::new();
        if step.content.as_xml().is_some()
            && let Ok(reader) = TableReader::new(&Step { limit: 0, ..step.clone() }, context, &[])
            && let Some(column) = find_column(&reader.tables, table, field)
        {
            places = places_of_matches(reader, source, column, row, progress);
        }
        let focus = places.first().copied().unwrap_or(row);
        let mut excerpt = Excerpt::around(source, step.content.encoding(), focus, progress)?;
        for place in places {
            let Some(offset) = excerpt.first.offset_of(place, excerpt.text.as_bytes()) else { break };
            excerpt.marks.push(excerpt.value_at(offset));
        }
        Ok(excerpt)
    }

    /// The attribute's value or the text that starts at `at`. Where that is empty, the tag before it.
    fn value_at(&self, at: usize) -> Range<usize> {
        let (before, after) = self.text.split_at(at);
        let length = match before.chars().next_back() {
            _ if before.ends_with("CDATA[") => after.find("]]>"),
            Some(quote @ ('"' | '\'')) => after.find(quote),
            _ => after.find('<'),
        };
        match length.unwrap_or(after.len()) {
            0 => before.rfind('<').unwrap_or(0)..at,
            length => at..at + length,
        }
    }
}

fn find_column(tables: &Tables, table_name: &str, field_name: &str) -> Option<ColumnId> {
    let (id, table) = tables.iter().find(|(_, table)| table.name == table_name)?;
    let index = table.fields().iter().position(|column| column.field.name == field_name)?;
    Some(ColumnId { table: id, index })
}

/// Where the matches of one cell stand. A run does not keep that, so the file is read again as far as the row.
fn places_of_matches(
    mut reader: TableReader,
    source: &Source,
    column: ColumnId,
    row_start: Place,
    progress: &Progress,
) -> Vec<Place> {
    reader.tables.give_places_in(column);
    let mut places = Vec::new();
    let options = ReadOptions { origins: true, ..ReadOptions::new(OnFault::Show, 1, progress) };
    // An error is no reason not to show the text. It may be damage after the row.
    _ = reader.read_chunks(slice::from_ref(source), options, &mut |mut chunk| {
        let rows = chunk.tables.swap_remove(column.table).into_kept()?;
        let Some(row) = rows.places.iter().position(|&start| Place::unpack(start) >= row_start) else {
            return Ok(Flow::Continue(()));
        };
        let cell = copies::expand(&rows.columns[column.index].slice(row, 1))?.as_list::<i32>().value(0);
        places = cell.as_primitive::<UInt64Type>().values().iter().copied().map(Place::unpack).collect();
        Ok(Flow::Break(()))
    });
    places
}

#[cfg(test)]
mod tests {
    use super::*;

    const DOCUMENT: &str =
        "<r day='Mon'>\n<x k='1'><a>one</a></x>\n<x k='2'><a>two</a><a/><a><![CDATA[<3]]></a></x>\n<n>5</n></r>";

    /// The marked texts for the field at `position` in the second row.
    fn marked(position: &str) -> Vec<String> {
        let ron = format!(
            r#"Step(version: 1, name: "s", content: Xml(location: "r/x"), fields: [(name: "f", position: "{position}")])"#
        );
        let step = Step::from_ron(&ron).unwrap();
        let source = Source::from_bytes("a.xml", DOCUMENT.as_bytes());
        let row = Place { line: 3, column: 1 };
        let excerpt =
            Excerpt::of_cell((&step, &Context::default()), &source, ("rows", "f"), row, &Progress::default()).unwrap();
        excerpt.marks.iter().map(|mark| excerpt.text[mark.clone()].into()).collect()
    }

    #[test]
    fn each_match_of_a_cell_is_marked() {
        assert_eq!(marked("@k"), ["2"]);
        assert_eq!(marked("a"), ["two", "<a/>", "<3"]);
        assert_eq!(marked("../@day"), ["Mon"]);
        assert_eq!(marked("../n"), ["5"]);
        assert_eq!(marked("missing"), [""; 0]);
    }
}
