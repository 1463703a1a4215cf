//! Makes each column of cells a value of its row, under the name that the document gives it.
//!
//! It works on the outline of the second survey, in which `Row[1]`, `Row[2]` and their `Cell[1]`, `Cell[2]` are nodes
//! of their own. Each such node is a *copy* of the first outline's `Row` or `Cell`.

use std::collections::{BTreeMap, BTreeSet};

use super::Grid;
use crate::{
    discover::{
        NodeId, Outline,
        facts::Facts,
        outline::OutlineNode,
        resurvey::Variant,
        shapes::{FirstRow, Role},
        surveyor::MAX_SAMPLE_CHARS,
        type_of_texts,
    },
    step::{Context, Type},
};

/// A header row names at least so many in a hundred of the columns. A title has fewer cells.
const MIN_NAMED_PERCENT: usize = 60;
/// The labels of the rows that are no data.
const TITLE: &str = "title";
const HEADING: &str = "heading";
const YEARS: std::ops::Range<u32> = 1800..2200;

/// By the column's number, the node whose text is its name.
type Headings = BTreeMap<u32, NodeId>;

/// The copies of a grid's rows in one parent.
struct Sheet<'a> {
    first: &'a Outline,
    grid: &'a Grid,
    rows: Vec<NodeId>,
}

impl Outline {
    /// `first` is the outline that this one was split from. See [`Outline::new_model`] for `chosen`.
    pub(in crate::discover::shapes) fn name_cells(&mut self, first: &Outline, chosen: Option<&str>) {
        let grids = first.grids();
        let mut headings = BTreeSet::new();
        for grid in &grids {
            for rows in self.by_parent(&self.copies(first, None, grid.row)) {
                headings.extend(self.name_sheet(&Sheet { first, grid, rows }, chosen));
            }
        }
        headings.retain(|&heading| self.expect_heading(heading));
        let ends: Vec<(NodeId, String)> = headings.iter().filter_map(|&it| self.after_last_heading(it)).collect();
        for grid in &grids {
            for list in [grid.cell].into_iter().chain(grid.definitions.map(|(list, _)| list)) {
                let mut copies = self.copies(first, None, list);
                copies.retain(|&copy| !self.lineage(copy).any(|above| matches!(self[above].role, Role::CellRow(_))));
                for siblings in self.by_parent(&copies) {
                    self.make_list_again(&siblings, &headings);
                }
            }
        }
        // A new column is reported as unread, unless the rows of another table would take it and then be dropped.
        let attached = self.attached();
        for (row, path) in ends {
            let is_other_row = |&it: &NodeId| self[it].local == self[row].local && self.depth(it) == self.depth(row);
            if attached.iter().filter(|it| is_other_row(it)).map(|&it| self.location(it)).collect::<BTreeSet<_>>().len()
                > 1
            {
                self.expected.insert(path, String::new());
            }
        }
    }

    /// Puts the columns of cells in their order, which need not be the one in which they were first met.
    pub(in crate::discover::shapes) fn sort_columns(&mut self) {
        for id in self.ids() {
            let mut children = std::mem::take(&mut self[id].children);
            children.sort_by_key(|&child| self[child].variant.number());
            self[id].children = children;
        }
    }

    /// If this is the last heading of a header row, that row and the path that a further heading would have.
    fn after_last_heading(&self, heading: NodeId) -> Option<(NodeId, String)> {
        let cell = self.lineage(heading).find(|&it| self[it].variant.number().is_some())?;
        let row = self.lineage(cell).find(|&it| self[it].label.as_deref() == Some(HEADING))?;
        let next = match self[cell].variant {
            Variant::Column(number) => Variant::Column(number.checked_add(1)?),
            ref variant => Variant::Nth(variant.number()? + 1),
        };
        let is_later = |&other: &NodeId| self[other].variant.number() > self[cell].variant.number();
        let later: Vec<NodeId> = self.elements(self[cell].parent?).filter(is_later).collect();
        let is_last = later.iter().all(|&other| self.values_in(other) == 0);
        let [to_cell, to_heading] = [cell, heading].map(|node| self.location(node));
        let to_next = to_cell.strip_suffix(&self[cell].variant.choice())?.to_owned() + &next.choice();
        is_last.then(|| (row, to_next + &to_heading[to_cell.len()..]))
    }

    fn by_parent(&self, nodes: &[NodeId]) -> Vec<Vec<NodeId>> {
        nodes.chunk_by(|&a, &b| self[a].parent == self[b].parent).map(Vec::from).collect()
    }

    /// Lets the cells of a header or a title, or some definitions, merge again. They need no table if they have
    /// nothing but the names of columns.
    fn make_list_again(&mut self, copies: &[NodeId], headings: &BTreeSet<NodeId>) {
        let only_name =
            self.walk(copies, |_| true).iter().all(|node| !self[*node].has_text() || headings.contains(node));
        for &copy in copies {
            let row =
                self.lineage(copy).find_map(|it| self[it].label.as_deref().filter(|it| [TITLE, HEADING].contains(it)));
            let label = row.map(|word| format!("{word}_cells"));
            self.set_variant(copy, Variant::All);
            self[copy].label = label;
            self.let_repeat(copy);
            if only_name {
                self.detach_with_wrappers(copy);
            }
        }
    }

    /// Detaches a node, and the elements that held nothing else.
    fn detach_with_wrappers(&mut self, node: NodeId) {
        self.detach(node);
        if let Some(parent) = self[node].parent.filter(|&it| self[it].children.is_empty() && !self[it].has_text()) {
            self.detach_with_wrappers(parent);
        }
    }

    /// Gives the headings that it has used.
    fn name_sheet(&mut self, sheet: &Sheet, chosen: Option<&str>) -> Vec<NodeId> {
        let parent = self[sheet.rows[0]].parent.map_or(String::new(), |parent| self.location(parent) + "/");
        let all_rows = parent + self[sheet.rows[0]].plain_name();
        let rows_after = |number: u32| format!("{all_rows}{}", Variant::After(number).choice());
        let (headings, header, first_row) = if sheet.grid.definitions.is_some() {
            let headings = self.defined_headings(sheet);
            let holds_headings = |&row: &NodeId| headings.values().any(|&it| self.is_within(it, row));
            (headings.clone(), sheet.rows.iter().copied().find(holds_headings), None)
        } else {
            let guess = self.header_row(sheet);
            let possible = guess.or(Some(sheet.rows[0])).filter(|_| sheet.rows.len() > 1);
            let with_names = possible.and_then(|row| self[row].variant.number()).map(rows_after);
            let header = match chosen {
                Some(location) if location == all_rows => None,
                Some(location) if Some(location) == with_names.as_deref() => possible,
                _ => guess,
            };
            let other = if header.is_some() { Some(all_rows.clone()) } else { with_names };
            let first_row = other.map(|other_location| FirstRow { is_names: header.is_some(), other_location });
            (header.map(|row| self.headings_in(sheet, row)).unwrap_or_default(), header, first_row)
        };

        let header_number = header.and_then(|row| self[row].variant.number());
        if let (Some(header), Some(&last), None) = (header, sheet.rows.last(), sheet.grid.definitions) {
            self.add_empty_columns(sheet, header, last, &headings);
        }
        let mut used = Vec::new();
        for &row in &sheet.rows {
            match (self[row].variant.number(), header_number) {
                (Some(number), Some(header)) if number < header => {
                    self.set_variant(row, Variant::Before(header));
                    self[row].label = Some(TITLE.into());
                }
                (Some(number), Some(header)) if number == header => self[row].label = Some(HEADING.into()),
                _ => {
                    used.extend(self.name_columns(sheet, row, &headings));
                    self.set_variant(row, header_number.map_or(Variant::All, Variant::After));
                    self[row].role = Role::CellRow(first_row.clone());
                }
            }
            // Even one row of a sheet is a table, and no part of the document's header.
            let is_in_sheet = self.named_group(row).is_some();
            if is_in_sheet || sheet.first[sheet.grid.row].max_per_parent > 1 {
                self.let_repeat(row);
            }
        }
        used
    }

    /// Gives a row the columns that have a heading and no value yet, so that a later file's values have a field.
    fn add_empty_columns(&mut self, sheet: &Sheet, header: NodeId, row: NodeId, headings: &Headings) {
        let later_rows = sheet.rows.iter().skip_while(|&&it| it != header).skip(1);
        let filled: BTreeSet<u32> = later_rows.flat_map(|&it| self.texts_in(sheet, it).into_keys()).collect();
        for (_, &heading) in headings.iter().filter(|(number, _)| !filled.contains(number)) {
            let way: Vec<NodeId> = self.lineage(heading).take_while(|&node| node != header).collect();
            way.iter().rev().fold(row, |parent, &node| {
                let known = self[parent].children.iter().copied().find(|&it| self[it].name == self[node].name);
                let facts = Facts { max_per_parent: 1, ..Facts::default() };
                let empty = OutlineNode { parent: Some(parent), children: Vec::new(), facts, ..self[node].clone() };
                known.unwrap_or_else(|| self.push(empty))
            });
        }
    }

    /// The first row that is nearly full, if it has only texts or years and other rows come after it.
    fn header_row(&self, sheet: &Sheet) -> Option<NodeId> {
        let columns: BTreeSet<u32> = sheet.rows.iter().flat_map(|&row| self.texts_in(sheet, row).into_keys()).collect();
        let is_full = |&row: &NodeId| self.texts_in(sheet, row).len() * 100 >= columns.len() * MIN_NAMED_PERCENT;
        let row = sheet.rows[..sheet.rows.len() - 1].iter().copied().find(is_full)?;
        let texts: Vec<&OutlineNode> = self.texts_in(sheet, row).into_values().map(|text| &self[text]).collect();
        let is_word = |text: &OutlineNode| type_of_texts("", &text.samples).kind == Type::String;
        let is_year =
            |text: &OutlineNode| text.samples.iter().all(|it| it.parse().is_ok_and(|year| YEARS.contains(&year)));
        let years = texts.iter().filter(|text| is_year(text)).count();
        // One year is a value, and several in a row are the names of columns.
        let is_name = |text: &&OutlineNode| text.is_constant() && (is_word(text) || is_year(text) && years > 1);
        (!texts.is_empty() && texts.iter().all(is_name)).then_some(row)
    }

    /// The values of a row's cells that are not blank.
    fn texts_in(&self, sheet: &Sheet, row: NodeId) -> Headings {
        let Sheet { first, grid, .. } = sheet;
        let cells = self.copies(first, Some((row, grid.row)), grid.cell);
        self.numbered_texts(first, &cells, grid.cell, grid.value)
    }

    fn headings_in(&self, sheet: &Sheet, row: NodeId) -> Headings {
        let mut headings = self.texts_in(sheet, row);
        headings.retain(|_, &mut text| self[text].is_constant());
        headings
    }

    /// The names in the list of definitions that is nearest to a sheet.
    fn defined_headings(&self, sheet: &Sheet) -> Headings {
        let Some((list, name)) = sheet.grid.definitions else { return Headings::new() };
        let around: Vec<NodeId> = self.lineage(sheet.rows[0]).skip(1).collect();
        let nearness = |&copy: &NodeId| self.lineage(copy).filter(|above| around.contains(above)).count();
        let mut copies = self.copies(sheet.first, None, list);
        copies.retain(|&copy| self.named_group(copy).is_none_or(|group| around.contains(&group)));
        let nearest = copies.iter().map(nearness).max();
        copies.retain(|copy| Some(nearness(copy)) == nearest);
        let mut headings = self.numbered_texts(sheet.first, &copies, list, name);
        headings.retain(|_, &mut text| self[text].is_constant());
        headings
    }

    /// For each of the copies of `list`, by its number, the copy of `value` in it.
    fn numbered_texts(&self, first: &Outline, copies: &[NodeId], list: NodeId, value: NodeId) -> Headings {
        let text_in = |&copy: &NodeId| {
            let text = self.copies(first, Some((copy, list)), value).pop()?;
            Some((self[copy].variant.number()?, text)).filter(|_| !self[text].samples.is_empty())
        };
        copies.iter().filter_map(text_in).collect()
    }

    /// The copies of a node of `first`: in the whole outline, or in the given copy of a node above it.
    fn copies(&self, first: &Outline, inside: Option<(NodeId, NodeId)>, node: NodeId) -> Vec<NodeId> {
        let way: Vec<NodeId> = first.lineage(node).take_while(|&it| inside.is_none_or(|(_, top)| it != top)).collect();
        let mut reached = inside.map(|(copy, _)| vec![copy]);
        for &original in way.iter().rev() {
            let mut children = match &reached {
                Some(parents) => parents.iter().flat_map(|&parent| &self[parent].children).copied().collect(),
                None => self.roots().to_vec(),
            };
            children.retain(|&child| self[child].plain_name() == first[original].name);
            reached = Some(children);
        }
        reached.unwrap_or_default()
    }

    /// Gives the headings that it has used.
    fn name_columns(&mut self, sheet: &Sheet, row: NodeId, headings: &Headings) -> Vec<NodeId> {
        let mut used = Vec::new();
        let Sheet { first, grid, .. } = sheet;
        let has_only_attributes = first.elements(grid.cell).all(|child| child == grid.value);
        for cell in self.copies(first, Some((row, grid.row)), grid.cell) {
            let number = self[cell].variant.number().unwrap_or_default();
            let heading =
                headings.get(&number).map(|&text| self[text].samples[0].split_whitespace().collect::<Vec<_>>());
            self[cell].label = Some(heading.map_or(format!("column_{number}"), |words| words.join(" ")));
            let value = self.copies(first, Some((cell, grid.cell)), grid.value).pop();
            self.move_extras_out(cell, value, has_only_attributes);
            used.extend(value.and(headings.get(&number)));
            match value {
                Some(value) if value != cell => {
                    self[value].label = Some(String::new());
                    if self.has_elements(value) {
                        self[value].role = Role::Markup;
                    }
                }
                Some(_) => {}
                None => self.detach(cell),
            }
        }
        used
    }

    /// Puts what a cell has besides its value, such as a style, in a list of its own. As columns, it would
    /// crowd out the values.
    fn move_extras_out(&mut self, cell: NodeId, value: Option<NodeId>, has_only_attributes: bool) {
        let is_markup = value == Some(cell) && self[cell].mixed_texts() > 0;
        let is_extra = |&child: &NodeId| Some(child) != value && (self[child].is_attribute() || !is_markup);
        let extras: Vec<NodeId> = self[cell].children.iter().copied().filter(is_extra).collect();
        if extras.is_empty() {
            return;
        }
        let Facts { count, parents, .. } = self[cell].facts;
        let facts = Facts { count, parents, max_per_parent: 2, ..Facts::default() };
        let list = self.push(OutlineNode { children: Vec::new(), facts, ..self[cell].clone() });
        self.set_variant(list, Variant::All);
        self[list].label = Some("cells".into());
        if has_only_attributes {
            // Most cells may have none, and need no row.
            self[list].name += "[@*]";
        }
        self.add_computed(list, "column", "column()", Vec::new());
        for extra in extras {
            self.move_into(extra, list);
        }
    }

    /// Has a run check that a heading is still in its place, if all its text is known.
    fn expect_heading(&mut self, heading: NodeId) -> bool {
        let text = &self[heading].samples[0];
        // A sample of this length may have been shortened, and one before a child element is only a part.
        let is_known = text.chars().count() + 1 < MAX_SAMPLE_CHARS && self[heading].with_children == 0;
        if is_known {
            self.expected.insert(self.location(heading), Context::literal(text));
        }
        is_known
    }
}
