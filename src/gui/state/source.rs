//! The text behind a cell or an error.

use super::{
    editor::{Editor, Side, Tab},
    reading::Request,
    sheet::Cell,
    task::Derived,
};
use crate::{Error, Progress, Result, error::Place, read::Excerpt, step::Content};

/// A place in one of the step's files.
#[derive(Clone, PartialEq)]
pub struct Spot {
    pub file: String,
    /// The start of a row, or the place of an error.
    place: Place,
    /// The table and the field to mark in the row that starts there, if any.
    field: (String, String),
    pub is_wrong: bool,
}

impl Spot {
    pub fn of(error: &Error) -> Option<Spot> {
        Some(Spot { file: error.file.clone()?, place: error.place?, field: Default::default(), is_wrong: true })
    }

    /// Whether it is only the top of a file, with nothing to point at.
    pub fn is_start(&self) -> bool {
        *self == Spot::start(&self.file)
    }

    fn start(file: &str) -> Spot {
        Spot { file: file.into(), place: Place::START, field: Default::default(), is_wrong: false }
    }
}

type Excerpts = Derived<(Request, Spot), (Spot, Excerpt)>;

#[derive(Default)]
pub struct SourcePane {
    pub excerpt: Excerpts,
    /// The start of the first file, for the ruler.
    pub top: Excerpts,
    /// Whether the excerpt has yet to be scrolled to its mark.
    pub is_new: bool,
    /// An error's place, which is shown while no cell is selected.
    pinned: Option<Spot>,
}

impl SourcePane {
    pub fn show(&mut self, spot: Spot) {
        (self.pinned, self.is_new) = (Some(spot), true);
    }
}

impl Editor {
    /// The side pane that is in sight. Only XML has an outline.
    pub fn visible_side(&self) -> Side {
        match (self.side, &self.document.step.content) {
            (Side::Outline, Content::Delimited(_) | Content::FixedWidth(_)) => Side::Source,
            (side, _) => side,
        }
    }

    pub(super) fn follow_source(&mut self) {
        let Some(request) = self.request() else { return };
        let sources = &request.files.sources;
        let Some(start) = sources.first().map(|first| Spot::start(&first.name)) else {
            return self.source = SourcePane::default();
        };
        if self.tab == Tab::Content && matches!(self.document.step.content, Content::FixedWidth(_)) {
            self.source.top.follow(&self.workers, (request.clone(), start.clone()), excerpt);
        }
        if self.visible_side() == Side::Source {
            self.source.pinned.take_if(|spot| sources.iter().all(|source| *source.name != spot.file));
            let spot = self.cursor_spot().or_else(|| self.source.pinned.clone()).unwrap_or(start);
            self.source.is_new |= self.source.excerpt.follow(&self.workers, (request, spot), excerpt);
        }
    }

    fn cursor_spot(&self) -> Option<Spot> {
        let (sheet, row, column) = self.viewer.cell()?;
        let origin = sheet.origin(row)?;
        Some(Spot {
            file: origin.file.to_string(),
            place: origin.place,
            field: (sheet.name.clone(), sheet.columns[column].name.clone()),
            is_wrong: matches!(sheet.cell(row, column), Cell::Fault(_)),
        })
    }
}

fn excerpt((request, spot): (Request, Spot), progress: &Progress) -> Result<(Spot, Excerpt)> {
    let source = request.files.sources.iter().find(|source| *source.name == spot.file);
    let source = source.ok_or_else(|| Error::new("the step no longer reads this file").in_file(&spot.file))?;
    let (table, field) = (&*spot.field.0, &*spot.field.1);
    let excerpt = Excerpt::of_cell((&request.step, &request.context), source, (table, field), spot.place, progress)?;
    Ok((spot, excerpt))
}
