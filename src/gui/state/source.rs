//! The text behind a cell or an error.

use super::{
    panes::{Panes, Side, Tab},
    reading::PreviewRequest,
    sheet::{Sheet, SheetCell},
    task::{Derived, Task, Workers},
    viewer::Viewer,
};
use crate::{Error, Progress, Result, Step, error::Place, read::Excerpt, step::Content};

/// A place in one of the step's files.
#[derive(Clone, PartialEq)]
pub struct SourceSpot {
    pub file: String,
    /// The start of a row, or the place of an error.
    place: Place,
    /// The table and the field to mark in the row that starts there. They are empty if there is none.
    table: String,
    field: String,
    pub is_wrong: bool,
}

impl SourceSpot {
    pub fn of(error: &Error) -> Option<SourceSpot> {
        Some(SourceSpot { place: error.place?, is_wrong: true, ..SourceSpot::start(error.file.as_ref()?) })
    }

    /// Whether it is only the top of a file, with nothing to point at.
    pub fn is_start(&self) -> bool {
        *self == SourceSpot::start(&self.file)
    }

    fn start(file: &str) -> SourceSpot {
        SourceSpot {
            file: file.into(),
            place: Place::START,
            table: String::new(),
            field: String::new(),
            is_wrong: false,
        }
    }

    fn under_cursor(viewer: &Viewer) -> Option<SourceSpot> {
        let (sheet, row, column) = viewer.cell()?;
        SourceSpot::of_cell(sheet, row, Some(column))
    }

    /// A field's cell in the selected row, or else in the first that has a value. Without a field, it is the first row.
    pub fn of_field(sheet: &Sheet, field: &str, viewer: &Viewer) -> Option<SourceSpot> {
        let column = sheet.column(field);
        let selected = viewer.cell().filter(|(shown, ..)| shown.name == sheet.name).map(|(_, row, _)| row);
        let row = selected.or_else(|| sheet.columns[column?].first_match).unwrap_or(0);
        (row < sheet.rows).then(|| SourceSpot::of_cell(sheet, row, column))?
    }

    fn of_cell(sheet: &Sheet, row: usize, column: Option<usize>) -> Option<SourceSpot> {
        let origin = sheet.origin(row)?;
        Some(SourceSpot {
            file: origin.file.to_string(),
            place: origin.place,
            table: sheet.name.clone(),
            field: column.map(|column| sheet.columns[column].name.clone()).unwrap_or_default(),
            is_wrong: column.is_some_and(|column| matches!(sheet.cell(row, column), SheetCell::Fault(_))),
        })
    }
}

/// The lines of a file at a spot.
pub struct SourceText {
    pub spot: SourceSpot,
    pub excerpt: Excerpt,
}

#[derive(Default)]
pub struct SourcePane {
    text: Derived<(PreviewRequest, SourceSpot), SourceText>,
    /// The start of the first file, for the ruler.
    top: Derived<(PreviewRequest, SourceSpot), SourceText>,
    /// An error's place, which is shown while no cell is selected.
    pinned: Option<SourceSpot>,
    /// Whether the text has yet to be scrolled to its mark.
    pub needs_scroll: bool,
}

impl SourcePane {
    pub fn show(&mut self, spot: SourceSpot) {
        self.pinned = Some(spot);
        self.needs_scroll = true;
    }

    pub fn text(&self) -> Option<&Result<SourceText>> {
        self.text.result()
    }

    pub fn task(&self) -> Option<&Task<SourceText>> {
        self.text.task()
    }

    pub fn top_of_first_file(&self) -> Option<&Excerpt> {
        self.top.value().map(|top| &top.excerpt)
    }

    /// Has the texts read that the panes in sight need. `typed` is where the path that is being typed matches.
    pub fn update(
        &mut self,
        workers: &Workers,
        request: &PreviewRequest,
        step: &Step,
        panes: &Panes,
        typed: Option<SourceSpot>,
    ) {
        let sources = &request.files.sources;
        let Some(first) = sources.first() else {
            *self = SourcePane::default();
            return;
        };
        let start = SourceSpot::start(&first.name);
        if panes.tab == Tab::Content && matches!(step.content, Content::FixedWidth(_)) {
            self.top.update(workers, (request.clone(), start.clone()), read_text);
        }
        if panes.visible_side(step) == Side::Source {
            self.pinned.take_if(|spot| sources.iter().all(|source| *source.name != spot.file));
            let spot = typed
                .or_else(|| SourceSpot::under_cursor(&panes.viewer))
                .or_else(|| self.pinned.clone())
                .unwrap_or(start);
            self.needs_scroll |= self.text.update(workers, (request.clone(), spot), read_text);
        }
    }
}

fn read_text((request, spot): (PreviewRequest, SourceSpot), progress: &Progress) -> Result<SourceText> {
    let source = request.files.sources.iter().find(|source| *source.name == spot.file);
    let source = source.ok_or_else(|| Error::new("the step no longer reads this file").in_file(&spot.file))?;
    let excerpt =
        Excerpt::of_cell((&request.step, &request.context), source, (&spot.table, &spot.field), spot.place, progress)?;
    Ok(SourceText { spot, excerpt })
}
