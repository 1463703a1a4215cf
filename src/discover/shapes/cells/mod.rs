//! Rows of cells, which only their places tell apart: `<row><c>Oak</c><c>7</c></row>`.
//!
//! This file finds them in the first outline, and has the second survey number the cells and the first rows.
//! `naming` then makes each column a value of the row, with its name from a header row or a list of definitions.

mod naming;
mod row_set;

use crate::{
    discover::{
        NodeId, Outline,
        pairs::{HOLDER_NAMES, NAME_WORDS},
        resurvey::{Split, Splits},
        words::{ends_in, is_one_of},
    },
    xpath::CellAttribute,
};

pub const SPREADSHEET: &str = "urn:schemas-microsoft-com:office:spreadsheet";
pub(super) const ROW_NAMES: [&str; 4] = ["row", "tr", "r", "record"];
const CELL_NAMES: [&str; 9] = ["cell", "c", "td", "col", "column", "field", "entry", "f", "d"];
const HEADING_WORDS: [&str; 4] = ["label", "title", "caption", "heading"];
/// What a list that names columns is called, or stands in.
const DEFINITION_WORDS: [&str; 13] = [
    "column", "columns", "col", "cols", "field", "fields", "th", "head", "header", "headers", "heading", "meta",
    "metadata",
];
/// A header row is among so many first rows. Those before it are a title.
const MAX_HEADER_ROW: u32 = 8;
/// A row with more cells is a series of readings.
const MAX_CELLS: u64 = 1000;

/// The nodes of the first outline that make a table of cells.
struct Grid {
    row: NodeId,
    cell: NodeId,
    /// The cell itself, or its child that holds the value.
    value: NodeId,
    /// A list that names the columns, and the value in it that does.
    definitions: Option<(NodeId, NodeId)>,
}

impl Outline {
    pub(super) fn split_cells(&self, splits: &mut Splits) {
        for Grid { row, cell, definitions, .. } in self.grids() {
            splits.insert(cell, self.split_of_cells(cell));
            splits.extend(definitions.map(|(list, _)| (list, self.split_of_cells(list))));
            if definitions.is_none_or(|(list, _)| self.is_within(list, row)) {
                splits.insert(row, Split::ByPlace(MAX_HEADER_ROW));
            }
        }
        self.split_row_set(splits);
    }

    /// The rows of cells, whose columns the data names.
    pub(super) fn cell_rows(&self) -> Vec<NodeId> {
        self.grids().into_iter().map(|grid| grid.row).collect()
    }

    fn grids(&self) -> Vec<Grid> {
        let grid_at = |row: NodeId| {
            let cell = self.cell_of(row)?;
            let definitions = self.definitions_for(row, cell);
            let grid = Grid { row, cell, value: self.value_of_cell(cell)?, definitions };
            (definitions.is_some() || is_one_of(&self[row].local, &ROW_NAMES)).then_some(grid)
        };
        let mut grids: Vec<Grid> = self.outside_dictionaries().into_iter().filter_map(grid_at).collect();
        // A header is no table itself, and a table inside a cell is a part of that cell.
        let headers: Vec<NodeId> = grids.iter().filter_map(|grid| grid.definitions).map(|(list, _)| list).collect();
        grids.retain(|grid| !headers.contains(&grid.cell));
        let rows: Vec<NodeId> = grids.iter().map(|grid| grid.row).collect();
        grids.retain(|grid| !self.lineage(grid.row).skip(1).any(|above| rows.contains(&above)));
        grids
    }

    /// The nodes that a second survey finds under their own names, in document order.
    fn outside_dictionaries(&self) -> Vec<NodeId> {
        self.outside(|node| self.is_prose(node) || self.is_dictionary(node))
    }

    /// The list of cells in an element, if each member has one value and stands at a known place.
    fn cell_of(&self, row: NodeId) -> Option<NodeId> {
        if self[row].uri == SPREADSHEET {
            return self.elements(row).find(|&cell| self[cell].local == "Cell");
        }
        if self[row].max_per_parent < 2 && (self[row].parent.is_none() || !is_one_of(&self[row].local, &ROW_NAMES)) {
            return None;
        }
        let lists =
            self.walk(&self[row].children, |node| self[node].max_per_parent == 1 && self[node].children.len() == 1);
        let cell = lists.into_iter().find(|&it| self[it].max_per_parent > 1 && self.is_called_a_cell(it))?;
        let node = &self[cell];
        let is_always_full = node.count == node.max_per_parent * node.parents;
        let has_name = node.children.iter().any(|&child| self.is_called(child, &NAME_WORDS));
        let shifts_others = self.attributes(cell).any(|it| self.is_called(it, &["rowspan", "repeated"]));
        let are_cells = node.max_per_parent <= MAX_CELLS
            && (is_always_full || self.has_stated_places(cell))
            && 2 * node.count > self.elements(row).map(|child| self[child].count).sum()
            && !has_name
            && !shifts_others
            && self.pair(cell).is_none();
        are_cells.then_some(cell)
    }

    fn is_called_a_cell(&self, id: NodeId) -> bool {
        let name = &self[id].local;
        is_one_of(name, &CELL_NAMES) || is_one_of(name, &HOLDER_NAMES) || ends_in(name, &["cell", "value"])
    }

    fn has_stated_places(&self, cell: NodeId) -> bool {
        self[cell].uri == SPREADSHEET || self.attributes(cell).any(|attribute| self.states_a_place(attribute))
    }

    fn states_a_place(&self, node: NodeId) -> bool {
        self[node].is_attribute() && CellAttribute::named(&self[node].local).is_some()
    }

    fn split_of_cells(&self, cell: NodeId) -> Split {
        if self.has_stated_places(cell) { Split::ByColumn } else { Split::ByPlace(self[cell].max_per_parent as u32) }
    }

    /// The node that holds a cell's value: the cell itself, or a child such as `Data`.
    fn value_of_cell(&self, cell: NodeId) -> Option<NodeId> {
        let holds_it = |&child: &NodeId| is_one_of(&self[child].local, &HOLDER_NAMES);
        let is_own = self[cell].has_text() || !self.has_elements(cell);
        let child = self[cell].children.iter().copied().find(holds_it).filter(|_| !self[cell].has_text());
        child.or(is_own.then_some(cell))
    }

    /// The list that stands once before the rows, and has a name for each of their cells.
    fn definitions_for(&self, row: NodeId, cell: NodeId) -> Option<(NodeId, NodeId)> {
        if self[cell].uri == SPREADSHEET {
            return None;
        }
        let in_order = self.outside_dictionaries();
        let defines = |&list: &NodeId| {
            let node = &self[list];
            let is_like_cells = node.local == self[cell].local && node.parents < self[cell].parents;
            let is_called_so = self.lineage(list).take(3).any(|above| self.is_called(above, &DEFINITION_WORDS));
            let is_in_each_row = node.parents > self.parent_count(row) && self.is_within(list, row);
            node.max_per_parent == self[cell].max_per_parent
                && node.count == node.max_per_parent * node.parents
                && (is_called_so || is_like_cells)
                && !is_in_each_row
        };
        // A `th` may first come after a `td` of the same rows.
        let before = in_order.into_iter().take_while(|&node| node != cell).chain(self.elements(row));
        before
            .filter(|&list| list != cell)
            .filter(defines)
            .filter_map(|list| Some((list, self.name_in_definition(list)?)))
            .last()
    }

    /// The value in a definition that names its column.
    fn name_in_definition(&self, definition: NodeId) -> Option<NodeId> {
        let is_there = |&node: &NodeId| self[node].has_text() && self[node].max_per_parent == 1;
        let children = || self[definition].children.iter().copied().filter(is_there);
        let called = |words: &[&str]| children().find(|&child| self.is_called(child, words));
        let own = || self.value_of_cell(definition).filter(|&value| self[value].has_text());
        let exact = children().find(|&child| is_one_of(&self[child].local, &["name"]));
        exact
            .or_else(|| called(&NAME_WORDS))
            .or_else(|| called(&HEADING_WORDS))
            .or_else(own)
            .or_else(|| called(&["id"]))
    }
}
