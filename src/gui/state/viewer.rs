//! How the preview is being looked at: which port, which rows, which cells, and what about them.

use std::{collections::HashMap, ops::RangeInclusive};

use super::{
    sheet::{Lens, Profile, Sheet},
    task::{Derived, Shared, Task, Workers},
};
use crate::{Result, port::ROWS};

/// The numbers of rows that can be previewed. The first is the default.
pub const LIMITS: [u64; 3] = [1_000, 10_000, 100_000];

/// A sheet and those of its rows that are on show.
#[derive(Clone)]
pub struct Shown {
    pub sheet: Shared<Sheet>,
    /// `None` is all of them, in their own order.
    rows: Option<Shared<Vec<usize>>>,
}

impl Shown {
    pub fn lines(&self) -> usize {
        self.rows.as_ref().map_or(self.sheet.rows, |rows| rows.len())
    }

    /// The sheet's row on a line of the grid.
    pub fn row(&self, line: usize) -> usize {
        self.rows.as_ref().map_or(line, |rows| rows[line])
    }
}

/// A line and a column of the grid.
pub type At = (usize, usize);

/// A block of cells.
#[derive(Clone, Copy, PartialEq)]
pub struct Cursor {
    pub anchor: At,
    pub head: At,
}

impl Cursor {
    pub fn at(cell: At) -> Cursor {
        Cursor { anchor: cell, head: cell }
    }

    pub fn lines(self) -> RangeInclusive<usize> {
        self.anchor.0.min(self.head.0)..=self.anchor.0.max(self.head.0)
    }

    pub fn columns(self) -> RangeInclusive<usize> {
        self.anchor.1.min(self.head.1)..=self.anchor.1.max(self.head.1)
    }
}

/// What the pane beside the grid says about a column.
#[derive(Clone, Copy, PartialEq)]
pub enum Topic {
    Profile,
    /// The ways to read its texts, and why the selected cell did not convert.
    Format,
}

pub struct Viewer {
    pub port: String,
    /// Whether the port's tab has yet to be scrolled into sight.
    pub is_port_new: bool,
    pub limit: u64,
    pub lens: Lens,
    pub shown: Option<Shown>,
    pub cursor: Option<Cursor>,
    /// With the name of its column.
    pub topic: Option<(Topic, String)>,
    /// The name of a column to scroll to, and whether to scroll to the cursor's line too.
    pub reveal: Option<(String, bool)>,
    /// By column name, so that they outlast a refresh, and with whether the user has set them.
    pub widths: HashMap<String, (f32, bool)>,
    /// The sheet and the window's width that the widths were last fitted to.
    pub fitted: Option<(Shared<Sheet>, f32)>,
    pub profile: Derived<(Shared<Sheet>, usize), Profile>,
    order: Derived<(Shared<Sheet>, Lens), Shown>,
    copying: Option<Task<String>>,
}

impl Default for Viewer {
    fn default() -> Viewer {
        Viewer {
            port: ROWS.into(),
            is_port_new: false,
            limit: LIMITS[0],
            lens: Lens::default(),
            shown: None,
            cursor: None,
            topic: None,
            reveal: None,
            widths: HashMap::new(),
            fitted: None,
            profile: Derived::default(),
            order: Derived::default(),
            copying: None,
        }
    }
}

impl Viewer {
    pub fn show_port(&mut self, port: &str) {
        if self.port != port {
            (self.port, self.lens, self.cursor, self.topic) = (port.into(), Lens::default(), None, None);
            self.is_port_new = true;
        }
    }

    /// Keeps up with the sheets of the stage on show.
    pub fn update(&mut self, workers: &Workers, sheets: &[Shared<Sheet>]) {
        let Some(sheet) = sheets.iter().find(|sheet| sheet.name == self.port).or(sheets.first()) else {
            (self.shown, self.cursor) = (None, None);
            return;
        };
        self.lens.only.take_if(|(name, _)| sheet.column(name).is_none());
        self.lens.sort.take_if(|(name, _)| sheet.column(name).is_none());
        if self.lens == Lens::default() {
            (self.shown, self.order) = (Some(Shown { sheet: sheet.clone(), rows: None }), Derived::default());
        } else if self.order.follow(workers, (sheet.clone(), self.lens.clone()), |(sheet, lens), progress| {
            Ok(Shown { rows: Some(Shared::new(sheet.through(&lens, progress)?)), sheet })
        }) {
            self.shown = Some(
                self.order
                    .value()
                    .cloned()
                    .unwrap_or(Shown { sheet: sheet.clone(), rows: Some(Shared::new(Vec::new())) }),
            );
        }
        let size = self.shown.as_ref().map_or((0, 0), |shown| (shown.lines(), shown.sheet.columns.len()));
        self.cursor.take_if(|cursor| *cursor.lines().end() >= size.0 || *cursor.columns().end() >= size.1);
        if let Some((Topic::Profile, name)) = &self.topic
            && let Some(column) = sheet.column(name)
        {
            self.profile.follow(workers, (sheet.clone(), column), |(sheet, column), _| sheet.profile(column));
        }
    }

    /// Puts the cursor on a cell of the sheet itself, whatever the lens was.
    pub fn go_to(&mut self, sheet: &Shared<Sheet>, cell: At) {
        self.show_port(&sheet.name);
        (self.lens, self.shown) = (Lens::default(), Some(Shown { sheet: sheet.clone(), rows: None }));
        self.cursor = Some(Cursor::at(cell));
        self.reveal_cursor();
    }

    pub fn reveal_cursor(&mut self) {
        self.reveal = self.cell().map(|(sheet, _, column)| (sheet.columns[column].name.clone(), true));
    }

    /// The sheet, row and column under the cursor.
    pub fn cell(&self) -> Option<(&Shared<Sheet>, usize, usize)> {
        let (shown, (line, column)) = (self.shown.as_ref()?, self.cursor?.head);
        Some((&shown.sheet, shown.row(line), column))
    }

    /// Starts to copy the selected cells. Whole columns take their names along.
    pub fn copy(&mut self, workers: &Workers) {
        let (Some(shown), Some(cursor)) = (self.shown.clone(), self.cursor) else { return };
        self.copying = Some(workers.start(move |_| {
            let rows: Vec<usize> = cursor.lines().map(|line| shown.row(line)).collect();
            shown.sheet.copy(&rows, cursor.columns(), rows.len() > 1 && rows.len() == shown.lines())
        }));
    }

    pub fn copied(&mut self) -> Option<Result<String>> {
        Task::finish(&mut self.copying)
    }
}
