//! How the preview is being looked at: which port, which rows, which cells, and what about them.

use std::{collections::HashMap, ops::RangeInclusive};

use super::{
    sheet::{ColumnProfile, RowQuery, Sheet},
    task::{Derived, Shared, Task, Workers},
};
use crate::{Result, port::ROWS, step::Field};

/// The numbers of rows that can be previewed. The first is the default.
pub const LIMITS: [u64; 3] = [1_000, 10_000, 100_000];

/// A sheet and those of its rows that are on show.
#[derive(Clone)]
pub struct ShownRows {
    pub sheet: Shared<Sheet>,
    /// `None` is all of them, in their own order.
    rows: Option<Shared<Vec<usize>>>,
}

impl ShownRows {
    fn all(sheet: &Shared<Sheet>) -> ShownRows {
        ShownRows { sheet: sheet.clone(), rows: None }
    }

    fn only(sheet: &Shared<Sheet>, rows: Vec<usize>) -> ShownRows {
        ShownRows { sheet: sheet.clone(), rows: Some(Shared::new(rows)) }
    }

    pub fn lines(&self) -> usize {
        self.rows.as_ref().map_or(self.sheet.rows, |rows| rows.len())
    }

    /// The sheet's row on a line of the grid.
    pub fn row(&self, line: usize) -> usize {
        self.rows.as_ref().map_or(line, |rows| rows[line])
    }
}

/// A place in the grid. Its line differs from the sheet's row while the rows are sorted or filtered.
#[derive(Clone, Copy, PartialEq)]
pub struct GridCell {
    pub line: usize,
    pub column: usize,
}

impl GridCell {
    pub const FIRST: GridCell = GridCell { line: 0, column: 0 };
}

/// The selected rectangle of cells.
#[derive(Clone, Copy, PartialEq)]
pub struct GridCursor {
    /// The corner at which the selection began.
    pub anchor: GridCell,
    /// The corner that keys move.
    pub head: GridCell,
}

impl GridCursor {
    pub fn at(cell: GridCell) -> GridCursor {
        GridCursor { anchor: cell, head: cell }
    }

    pub fn lines(self) -> RangeInclusive<usize> {
        self.anchor.line.min(self.head.line)..=self.anchor.line.max(self.head.line)
    }

    pub fn columns(self) -> RangeInclusive<usize> {
        self.anchor.column.min(self.head.column)..=self.anchor.column.max(self.head.column)
    }

    pub fn contains(self, cell: GridCell) -> bool {
        self.lines().contains(&cell.line) && self.columns().contains(&cell.column)
    }
}

/// Where the grid has yet to be scrolled to.
pub struct ScrollTarget {
    /// The column's name.
    pub column: String,
    /// Whether to scroll to the cursor's line too.
    pub to_line: bool,
}

#[derive(Default)]
pub struct ColumnWidth {
    pub points: f32,
    /// Whether the user has set it, so that it is not fitted to the cells again.
    pub is_dragged: bool,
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
    pub query: RowQuery,
    pub shown: Option<ShownRows>,
    pub cursor: Option<GridCursor>,
    /// With the name of its column.
    pub topic: Option<(Topic, String)>,
    pub reveal: Option<ScrollTarget>,
    /// By column name, so that they outlast a refresh.
    pub widths: HashMap<String, ColumnWidth>,
    /// The sheet and the window's width that the widths were last fitted to.
    pub fitted: Option<(Shared<Sheet>, f32)>,
    pub profile: Derived<(Shared<Sheet>, usize), ColumnProfile>,
    order: Derived<(Shared<Sheet>, RowQuery), ShownRows>,
    copying: Option<Task<String>>,
}

impl Default for Viewer {
    fn default() -> Viewer {
        Viewer {
            port: ROWS.into(),
            is_port_new: false,
            limit: LIMITS[0],
            query: RowQuery::default(),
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
            self.port = port.into();
            self.query = RowQuery::default();
            self.cursor = None;
            self.topic = None;
            self.is_port_new = true;
        }
    }

    /// Keeps up with the sheets of the stage on show.
    pub fn update(&mut self, workers: &Workers, sheets: &[Shared<Sheet>]) {
        let Some(sheet) = sheets.iter().find(|sheet| sheet.name == self.port).or(sheets.first()) else {
            self.shown = None;
            self.cursor = None;
            return;
        };
        self.update_rows(workers, sheet);
        let lines = self.shown.as_ref().map_or(0, ShownRows::lines);
        let columns = self.shown.as_ref().map_or(0, |shown| shown.sheet.columns.len());
        self.cursor.take_if(|cursor| *cursor.lines().end() >= lines || *cursor.columns().end() >= columns);
        if let Some((Topic::Profile, name)) = &self.topic
            && let Some(column) = sheet.column(name)
        {
            self.profile.update(workers, (sheet.clone(), column), |(sheet, column), _| sheet.profile(column));
        }
    }

    /// Shows all the rows at once, or those that the query chooses once a worker has found them.
    fn update_rows(&mut self, workers: &Workers, sheet: &Shared<Sheet>) {
        self.query.filter.take_if(|(name, _)| sheet.column(name).is_none());
        self.query.sort.take_if(|sort| sheet.column(&sort.column).is_none());
        if self.query == RowQuery::default() {
            self.shown = Some(ShownRows::all(sheet));
            self.order = Derived::default();
            return;
        }
        let has_arrived =
            self.order.update(workers, (sheet.clone(), self.query.clone()), |(sheet, query), progress| {
                Ok(ShownRows::only(&sheet, sheet.select(&query, progress)?))
            });
        if has_arrived {
            self.shown = Some(self.order.value().cloned().unwrap_or_else(|| ShownRows::only(sheet, Vec::new())));
        }
    }

    /// The first faulty cell after the cursor or, if there is none, the first of all.
    pub fn next_fault<'a>(&self, sheets: &'a [Shared<Sheet>]) -> Option<(&'a Shared<Sheet>, GridCell)> {
        // A place is the sheet's index, the row and the column, and places are compared in that order.
        let faults = || {
            let sheets = sheets.iter().enumerate();
            sheets.flat_map(|(index, sheet)| sheet.faults().map(move |(row, column, _)| (index, row, column)))
        };
        let cursor = self.cell().and_then(|(shown, row, column)| {
            let index = sheets.iter().position(|sheet| sheet == shown)?;
            Some((index, row, column))
        });
        let after_cursor = cursor.and_then(|cursor| faults().find(|&fault| fault > cursor));
        let (index, line, column) = after_cursor.or_else(|| faults().next())?;
        Some((&sheets[index], GridCell { line, column }))
    }

    /// Puts the cursor on a cell of the sheet itself, and drops the query so that lines are rows.
    pub fn go_to(&mut self, sheet: &Shared<Sheet>, cell: GridCell) {
        self.show_port(&sheet.name);
        self.query = RowQuery::default();
        self.shown = Some(ShownRows::all(sheet));
        self.cursor = Some(GridCursor::at(cell));
        self.reveal_cursor();
    }

    pub fn reveal_cursor(&mut self) {
        let column = self.cell().map(|(sheet, _, column)| sheet.columns[column].name.clone());
        self.reveal = column.map(|column| ScrollTarget { column, to_line: true });
    }

    /// Scrolls to a field's column once the rows have it. `None` drops an earlier target.
    pub fn reveal_field(&mut self, field: Option<&Field>) {
        self.reveal = field.map(|field| ScrollTarget { column: field.name.clone(), to_line: false });
    }

    /// The sheet, row and column under the cursor.
    pub fn cell(&self) -> Option<(&Shared<Sheet>, usize, usize)> {
        let shown = self.shown.as_ref()?;
        let GridCell { line, column } = self.cursor?.head;
        Some((&shown.sheet, shown.row(line), column))
    }

    /// Starts to copy the selected cells. Whole columns take their names along.
    pub fn copy(&mut self, workers: &Workers) {
        let Some(shown) = self.shown.clone() else { return };
        let Some(cursor) = self.cursor else { return };
        self.copying = Some(workers.start(move |_| {
            let rows: Vec<usize> = cursor.lines().map(|line| shown.row(line)).collect();
            let with_header = rows.len() > 1 && rows.len() == shown.lines();
            shown.sheet.copy(&rows, cursor.columns(), with_header)
        }));
    }

    pub fn copied(&mut self) -> Option<Result<String>> {
        Task::finish(&mut self.copying)
    }
}
