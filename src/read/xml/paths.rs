//! Checks the locations and positions of a step, and decides which are followed as the document streams by.
//!
//! | table | its rows | its fields |
//! |---|---|---|
//! | streamed | are at the end of plain paths, and may have to pass a filter on a tree | each is plain, or on a tree |
//! | on a tree | are selected when its *anchor* has ended: its parent's row, or some outer element | all are on that tree |

use super::{XmlSource, expectation::Expectation};
use crate::{
    Result,
    rows::{Computed, MAIN, PathSyntax, Scope, TableId},
    step::{Field, Table, Type},
    xml::LineIndex,
    xpath::{
        Expr, Footprint, Hop, KnownAncestors, LeftOutPath, Location, Position, Program, RowChoice, Spot, Start,
        ValueType,
    },
};

/// The paths of one table.
#[derive(Default)]
pub struct TablePaths {
    parent: Option<TableId>,
    /// From the parent's row or the document. For a root table on a tree it is the anchor, and a child has none.
    pub locations: Vec<Location>,
    pub is_outermost: bool,
    /// Whether it [encloses](super::enclosing) other tables, so that its fields are logged.
    pub is_enclosing: bool,
    /// Only for a table on a tree.
    pub rows_on_tree: Option<RowsOnTree>,
    /// What the last filter column holds, if that is not from plain predicates.
    pub filter: Option<Program>,
    pub fields: Vec<FieldPath>,
    /// The indices of the columns that have a program, and the child tables that are on a tree.
    pub columns_on_tree: Vec<usize>,
    pub children_on_tree: Vec<TableId>,
    /// What its programs reach from a row or an anchor, and those of its child tables on a tree.
    pub footprint: Footprint,
    /// Whether it has a late column.
    pub is_late: bool,
}

pub struct RowsOnTree {
    pub program: Program,
    /// The table that has the footprint: this one if it has no parent, or else the nearest that is streamed.
    host: TableId,
    /// Where the rows are in that footprint.
    spots: Vec<Spot>,
}

#[derive(Default)]
pub struct FieldPath {
    /// The plain paths that are followed for it, or else the program that is run.
    pub streamed: Vec<Position>,
    pub program: Option<Program>,
    /// Its position, if that is one plain path.
    pub plain: Option<Position>,
    /// The names that its program looks for. `count(lnie)` has a value, and should get a warning all the same.
    pub names: Vec<String>,
}

/// The expression that reaches furthest from its row. If the tree grows too large, it is the likely cause.
#[derive(Clone, Copy)]
pub struct WidestReach {
    pub table: TableId,
    /// Without it, the table's location is meant.
    pub field: Option<usize>,
    levels: usize,
}

impl TablePaths {
    /// The packed place of a row, given where its start tag ends. A row on a tree may be any node, and has its place.
    pub fn place_of_row(&self, at: u64, lines: &mut LineIndex) -> u64 {
        if self.rows_on_tree.is_some() { lines.pin(at) } else { lines.of_tag(at).pack() }
    }

    /// The longest of the locations, by which messages go.
    pub fn location(&self) -> &[Hop] {
        self.locations.iter().rev().map(|location| &location.hops[..]).max_by_key(|hops| hops.len()).unwrap_or_default()
    }

    /// The one path to its rows, if there is such a one.
    pub fn plain_location(&self) -> Option<&Location> {
        self.locations.first().filter(|_| self.locations.len() == 1 && self.rows_on_tree.is_none())
    }
}

impl PathSyntax for XmlSource {
    fn add_table(&mut self, table: &Table, parent: Option<TableId>) -> Result<Vec<Scope>> {
        // A table with a wrong location still has its fields checked.
        let id =
            self.paths.push_and_get_key(TablePaths { parent, is_outermost: table.outermost, ..TablePaths::default() });
        let location = self.location_of(table, parent.is_none())?;
        let is_inside_tree = parent.is_some_and(|parent| self.paths[parent].rows_on_tree.is_some());
        let choice = if is_inside_tree || self.needs_tree(table, &location, parent.is_none()) {
            RowChoice::on_tree(&location, parent.is_none())
        } else {
            RowChoice::of(&location, parent.is_none())
        };
        self.paths[id].is_enclosing = id != MAIN && parent.is_none() && self.encloses_others(table, &choice);
        Ok(match choice {
            RowChoice::Streamed { paths, filter } => self.add_streamed_rows(id, paths, filter, table.fields.len()),
            RowChoice::OnTree { anchor, rows } => {
                self.add_rows_on_tree(id, anchor, &rows);
                Vec::new()
            }
        })
    }

    fn add_field(&mut self, field: &Field) -> Result<Scope> {
        let id = self.paths.last_key().expect("a table comes before its fields");
        let position = self.position_of(field)?;
        let ancestors = self.known_ancestors(id);
        let mut path = FieldPath { plain: Position::of(&position, &ancestors), ..FieldPath::default() };
        let streamed = Position::all_of(&position, &ancestors).filter(|_| self.paths[id].rows_on_tree.is_none());
        let scope = match streamed {
            Some(positions) => {
                path.streamed = positions;
                let is_known_at_start = path.streamed.iter().all(Position::is_in_tag);
                match scope(path.streamed[0].start, is_known_at_start) {
                    Scope::Row if self.paths[id].is_enclosing => Scope::Ancestor { levels: 0, is_known_at_start },
                    scope => scope,
                }
            }
            None => {
                path.program = Some(self.compiler.compile(&position));
                path.names = position.needed_names().into_iter().map(String::from).collect();
                let index = self.paths[id].fields.len();
                self.paths[id].columns_on_tree.push(index);
                self.add_to_footprint(id, Some(index), &position, field.kind == Type::Xml)
            }
        };
        self.paths[id].fields.push(path);
        Ok(scope)
    }

    fn computed(&self, field: &Field) -> Option<Computed> {
        match self.position_of(field).ok()?.value_type() {
            ValueType::Nodes => None,
            ValueType::Number => Some(Computed::Number),
            ValueType::Text | ValueType::Boolean => Some(Computed::Text),
        }
    }

    fn expect(&mut self, path: &str, text: &str) -> Result<()> {
        self.expectations.push(Expectation::new(&self.context.expand_xpath(path)?, text)?);
        Ok(())
    }

    fn leave_out(&mut self, path: &str) -> Result<()> {
        self.left_out.push(LeftOutPath::parse(&self.context.expand_xpath(path)?)?);
        Ok(())
    }
}

impl XmlSource {
    pub(super) fn location_of(&self, table: &Table, is_root: bool) -> Result<Expr> {
        let expanded = self.context.expand_xpath(&table.location)?;
        if is_root { Expr::parse_location(&expanded) } else { Expr::parse_table_location(&table.location, &expanded) }
    }

    pub(super) fn position_of(&self, field: &Field) -> Result<Expr> {
        Expr::parse_position(&self.context.expand_xpath(&field.position)?)
    }

    /// Each hop with plain predicates gets a filter column, the innermost first, and then the `filter` gets one.
    ///
    /// In `shop[@open]/order[total='0']` the second hop tests the row, and the first the element one level up.
    fn add_streamed_rows(
        &mut self,
        id: TableId,
        locations: Vec<Location>,
        filter: Option<Expr>,
        field_count: usize,
    ) -> Vec<Scope> {
        let mut scopes = Vec::new();
        for (levels, hop) in locations[0].hops.iter().rev().enumerate() {
            if !hop.predicates.is_empty() {
                scopes.push(scope(Start::Up(levels), hop.is_decided_by_tag()));
            }
        }
        self.paths[id].locations = locations;
        if let Some(filter) = filter {
            self.paths[id].filter = Some(self.compiler.compile(&filter));
            self.paths[id].columns_on_tree.push(field_count + scopes.len());
            scopes.push(self.add_to_footprint(id, None, &filter, false));
        }
        scopes
    }

    fn add_rows_on_tree(&mut self, id: TableId, anchor: Vec<Hop>, rows: &Expr) {
        let (host, parents) = match self.paths[id].parent {
            Some(parent) => {
                self.paths[parent].children_on_tree.push(id);
                self.host_and_rows(parent)
            }
            None => {
                self.paths[id].locations = vec![Location { hops: anchor }];
                (id, vec![Spot::ROW])
            }
        };
        let mut own = Footprint::default();
        let spots = own.add_location(rows, &parents);
        self.merge_footprint(host, own, id, None);
        self.paths[id].rows_on_tree = Some(RowsOnTree { program: self.compiler.compile(rows), host, spots });
    }

    /// The table whose footprint has what this one's programs reach, and where this one's rows are in that.
    fn host_and_rows(&self, id: TableId) -> (TableId, Vec<Spot>) {
        self.paths[id].rows_on_tree.as_ref().map_or((id, vec![Spot::ROW]), |rows| (rows.host, rows.spots.clone()))
    }

    /// Notes what a column that is evaluated on a tree needs, and gives its scope.
    fn add_to_footprint(&mut self, id: TableId, field: Option<usize>, position: &Expr, is_markup: bool) -> Scope {
        let (host, rows) = self.host_and_rows(id);
        let mut own = Footprint::default();
        own.add_position(position, &rows, is_markup);
        // The rows of a table on a tree are selected only when all that they need has come.
        let is_late = own.looks_ahead() && self.paths[id].rows_on_tree.is_none();
        self.paths[id].is_late |= is_late;
        self.merge_footprint(host, own, id, field);
        if is_late { Scope::Late } else { Scope::Row }
    }

    /// Adds the footprint of a table's field, or else of its location, to that of the host.
    fn merge_footprint(&mut self, host: TableId, own: Footprint, table: TableId, field: Option<usize>) {
        let levels = own.spots.iter().map(Spot::levels_held).max().unwrap_or(0);
        if self.widest_reach.is_none_or(|widest| widest.levels < levels) {
            self.widest_reach = Some(WidestReach { table, field, levels });
        }
        for spot in std::iter::once(Spot::ROW).chain(own.spots) {
            self.paths[host].footprint.add(spot);
        }
    }

    /// Whether a table is on a tree, even if its parent is not.
    fn needs_tree(&self, table: &Table, location: &Expr, is_root: bool) -> bool {
        let RowChoice::Streamed { paths, filter } = RowChoice::of(location, is_root) else { return true };
        let mut footprint = Footprint::default();
        // Which row is the outermost that passes must be known when that row ends.
        let may_nest = paths.len() > 1 || paths[0].hops.iter().any(|hop| hop.any_depth);
        if let Some(filter) = filter.filter(|_| table.outermost && may_nest) {
            footprint.add_position(&filter, &[Spot::ROW], false);
        }
        // A row is given after its child rows, so it must wait for all that they wait for.
        for child in &table.tables {
            if self.location_of(child, false).is_ok_and(|location| self.needs_tree(child, &location, false)) {
                self.add_table_to(&mut footprint, child, &[Spot::ROW]);
            }
        }
        footprint.looks_ahead()
    }

    /// Adds all that a child table on a tree reaches. Its mistakes are reported when its own turn comes.
    fn add_table_to(&self, footprint: &mut Footprint, table: &Table, parents: &[Spot]) {
        let Ok(location) = self.location_of(table, false) else { return };
        let rows = footprint.add_location(&location, parents);
        for position in table.fields.iter().filter_map(|field| self.position_of(field).ok()) {
            footprint.add_position(&position, &rows, false);
        }
        for child in &table.tables {
            self.add_table_to(footprint, child, &rows);
        }
    }

    fn known_ancestors(&self, id: TableId) -> KnownAncestors<'_> {
        let mut names = Vec::new();
        let mut table = Some(id);
        while let Some(paths) = table.map(|table| &self.paths[table])
            && let Some(location) = paths.plain_location()
        {
            let known_from = location.hops.iter().rposition(|hop| hop.any_depth);
            names.extend(location.hops[known_from.unwrap_or(0)..].iter().rev().map(|hop| &hop.name));
            if known_from.is_some() {
                break;
            }
            table = paths.parent;
        }
        // The first is the row's own.
        KnownAncestors { names: names.into_iter().skip(1).collect(), are_all: table.is_none() }
    }
}

fn scope(start: Start, is_known_at_start: bool) -> Scope {
    match start {
        Start::Up(0) => Scope::Row,
        Start::Up(levels) => Scope::Ancestor { levels, is_known_at_start },
        Start::Document => Scope::Document,
    }
}
