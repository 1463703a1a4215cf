//! The tables that hold a whole document, laid out from its [model](super::shapes).
//!
//! ```text
//! books                        header: one row for each document
//!   parties/party*             a table of its own
//!   journal*                   a group, whose name is on each entry; a table too, if that is not enough
//!     entry*                   the main table
//!       line*                  a child table, with the number of its entry
//! ```
//!
//! `records` decides which elements are the rows of which table, `header` which values from outside go on the
//! main rows, and `identity` which of its parent's values any other table carries.

mod header;
mod identity;
mod records;
mod trees;

use std::collections::BTreeSet;

use self::records::{Records, Tables};
use super::{
    NodeId, Outline, Proposal, RowPath,
    columns::{MAX_TABLE_LEVELS, PathFromRow, TableBuilder, UnnamedChild, UnnamedField, UnnamedTable, check_columns},
    names::{TakenNames, filename_field},
    resurvey::Variant,
    shapes::{FirstRow, Role},
};
use crate::{Result, Step, step::Table, xpath::Location};

/// The name of the table of the values that a document has once.
const HEADER: &str = "header";

/// A table without a parent, as it is before values from outside its rows are added.
struct Draft {
    /// What is in its rows, which are the one root, without the rows of other tables.
    outline: Outline,
    table: UnnamedTable,
}

impl Outline {
    /// All that the documents hold, with these as the main rows or, if their location is empty, the best.
    ///
    /// A location that chooses among the elements of a path, or is no path, gives what [`Outline::propose`] does.
    pub fn propose_whole<'a>(&self, rows: impl Into<RowPath<'a>>) -> Result<Proposal> {
        let path = rows.into();
        if path.location.trim().is_empty() {
            let best = self.best_location()?;
            let has_other_case = !self.rules.ignore_case && self.has_other_case(&best);
            return if has_other_case { self.ignoring_case().propose_whole("") } else { self.propose_whole(&best) };
        }
        let location = path.location.trim();
        let with_main = |model: &Outline| Some(self.lay_out(model, model.main_at(self, location)?, location));
        let is_sheet = |node: NodeId| matches!(self.model()[node].role, Role::CellRow(Some(_)));
        let proposal = (!path.outermost).then(|| {
            with_main(self.model())
                .or_else(|| self.model().ids().any(is_sheet).then(|| with_main(&self.new_model(Some(location))))?)
                .or_else(|| Some(self.lay_out(self, self.plain_rows(location)?, location)))
        });
        proposal.flatten().unwrap_or_else(|| self.propose(path))
    }

    /// The elements at a location that only names them.
    fn plain_rows(&self, location: &str) -> Option<Vec<NodeId>> {
        Location::parse(location).ok().filter(|path| path.hops.iter().all(|hop| hop.predicates.is_empty()))?;
        let resolved = self.resolve(location.into()).ok()?;
        Some(resolved.rows).filter(|rows| !rows.is_empty() && resolved.location == location)
    }

    fn lay_out(&self, model: &Outline, main: Vec<NodeId>, location: &str) -> Result<Proposal> {
        let tables = model.tables_around(main);
        let apart = model.with_rows_apart(&tables);
        let draft = |records: &Records| apart.draft(records, &tables);
        let holders: Vec<Draft> = tables.holders.iter().map(draft).collect::<Result<_>>()?;

        let mut main = draft(&tables.main)?.table;
        let copied = model.add_header(&mut main, &tables, &holders);
        let mut others = Vec::new();
        for (index, (records, holder)) in tables.holders.iter().zip(&holders).enumerate() {
            if holder.values().count() > copied[index] {
                others.push((
                    records,
                    UnnamedTable { fields: holder.values().cloned().collect(), ..UnnamedTable::default() },
                ));
            }
        }
        let lists = tables.lists.iter().map(|records| Ok((records, draft(records)?.table)));
        // The lists come first, since they are what a reader looks for.
        others.splice(..0, lists.collect::<Result<Vec<_>>>()?);
        let has_others = !others.is_empty();
        for (records, mut table) in others {
            model.add_identifiers(&mut table, records, &tables, &holders);
            table.is_optional = records.nodes.iter().all(|&row| model.lineage(row).any(|it| model.fill(it) < 1.0));
            main.children.push(UnnamedChild { path: model.path_to_table(self, records), table });
        }
        check_columns(main.columns())?;

        let mut names = TakenNames::of_columns(&[], &[]);
        let Table { fields, tables: named, .. } =
            names.name_contents(main, &mut TakenNames::of_ports(&Step::default()));
        let first = tables.main.nodes[0];
        // Rows that are whole documents get no column for their file.
        let has_file = has_others || model[first].parent.is_some();
        let proposal = Proposal {
            location: location.into(),
            is_whole: true,
            rows: model.total_count(&tables.main.nodes),
            filename_field: filename_field(if has_file { self.files } else { 1 }, &fields, &named),
            fields,
            tables: named,
            headers: self.propose(location).map(|rows_alone| rows_alone.headers).unwrap_or_default(),
            left_out: [self.description_paths(), model.doubled_paths()].concat(),
            allow_empty: tables.lists.iter().any(|other| model.are_in_other_files(other, &tables.main)),
            expect: model.expected.clone(),
            first_row: model.first_row_of(first),
            ..model.with_settings(Proposal::default())
        };
        Ok(self.with_embedded_xml(proposal))
    }

    fn first_row_of(&self, row: NodeId) -> Option<FirstRow> {
        if let Role::CellRow(first_row) = &self[row].role { first_row.clone() } else { None }
    }

    /// The same outline, in which no table's rows are inside any element any more.
    fn with_rows_apart(&self, tables: &Tables) -> Outline {
        let mut apart = self.with_detached(&tables.all().flat_map(|it| &it.nodes).copied().collect::<Vec<_>>());
        // The keys on the way to any other table are in its name, but the main one has the step's.
        let entries: BTreeSet<NodeId> = tables.main.nodes.iter().flat_map(|&row| self.lineage(row)).collect();
        for entry in entries.into_iter().filter(|&it| matches!(self[it].variant, Variant::Entry(_))) {
            let position = format!("preceding-sibling::{}[1]", self[entry].plain_name());
            apart.add_computed(entry, "key", &position, Vec::new());
        }
        // A sheet's name is that of its table, and needs no column.
        for row in tables.lists.iter().map(|records| records.nodes[0]) {
            for group in self.lineage(row) {
                if let Variant::Named { attribute, value } = &self[group].variant
                    && self[row].word() == &**value
                    && let Some(name) = self.attributes(group).find(|&it| self[it].name == **attribute)
                {
                    apart.detach(name);
                }
            }
        }
        apart
    }

    /// `self` has its rows apart.
    fn draft(&self, records: &Records, tables: &Tables) -> Result<Draft> {
        let mut outline = self.contents_of(&records.nodes, tables);
        let holds_others = tables.holders.contains(records);
        if holds_others {
            outline.keep_values_plain();
        } else {
            outline = outline.with_trees_as_lists();
        }
        let row = outline.roots()[0];
        if outline.has_elements(row) && outline[row].word().is_empty() {
            outline[row].label = Some(self.name_for(records.nodes[0]).into());
        }
        let mut builder = TableBuilder::new(&outline);
        let mut table = builder.table_of(row, if holds_others { 0 } else { MAX_TABLE_LEVELS });
        builder.check()?;
        outline.mark_optional(row, &mut table);
        outline.carry_identifiers(row, &mut table, &[]);
        if self.outermost(records.nodes.clone()).len() < records.nodes.len() && !self.names_differ(&records.nodes) {
            outline.add_link_to_parent(row, &mut table, &format!("ancestor::{}[1]", outline[row].name));
        }
        if self.names_differ(&records.nodes) && self[records.nodes[0]].parent.is_some() {
            table.fields.insert(0, UnnamedField::computed(row, "element", "name()"));
        }
        Ok(Draft { outline, table })
    }

    /// The outline of what is in some rows. `self` has its rows apart.
    ///
    /// If `a/x` is another table and `b/x` is not, the position `x` reads both from the rows `a | b`.
    /// So it must fit both.
    fn contents_of(&self, rows: &[NodeId], tables: &Tables) -> Outline {
        let merged = self.merged_rows(rows);
        let is_read_too = |&other: &NodeId| {
            let way: Vec<NodeId> = self.lineage(other).collect();
            let is_apart = self[other].parent.is_some_and(|parent| !self[parent].children.contains(&other));
            let Some(length) = way.iter().skip(1).position(|above| rows.contains(above)).filter(|_| is_apart) else {
                return false;
            };
            let child_like =
                |parent: NodeId, &hop: &NodeId| merged.elements(parent).find(|&it| merged[it].name == self[hop].name);
            way[..=length].iter().rev().try_fold(merged.roots()[0], child_like).is_some()
        };
        let others = tables.all().flat_map(|records| &records.nodes).copied();
        let read_too: Vec<NodeId> = if rows.len() > 1 { others.filter(is_read_too).collect() } else { Vec::new() };
        if read_too.is_empty() {
            return merged;
        }
        let mut together = self.clone();
        for other in read_too {
            if let Some(parent) = self[other].parent {
                together.move_into(other, parent);
            }
        }
        together.contents_of(rows, tables)
    }

    /// An element that holds other tables' rows can be shared among threads only if all its fields are plain paths.
    fn keep_values_plain(&mut self) {
        for id in self.ids() {
            match self[id].role {
                Role::Flag => self[id].role = Role::Plain,
                Role::Doubled => {
                    self[id].role = Role::Plain;
                    self.let_repeat(id);
                }
                _ => {}
            }
        }
    }

    /// The location of a table without a parent, and the words for its name. `first` is the outline of the model.
    fn path_to_table(&self, first: &Outline, records: &Records) -> PathFromRow {
        let locations = self.locations_of(first, &records.nodes);
        let absolute: Vec<String> =
            locations.iter().map(|it| if it.starts_with('/') { it.clone() } else { format!("/{it}") }).collect();
        let row = records.nodes[0];
        let way: Vec<NodeId> = self.lineage(row).collect();
        let mut words = way.iter().rev().fold(PathFromRow::default(), |path, &node| path.down(self, node)).words;
        words.dedup();
        if self[row].parent.is_none() && records.nodes.iter().all(|&node| self[node].parent.is_none()) {
            words = vec![HEADER.into()];
        }
        PathFromRow { position: absolute.join(" | "), words, ..PathFromRow::default() }
    }

    /// The second of two values that are the same is read by no field.
    fn doubled_paths(&self) -> Vec<String> {
        let paths = self.ids().filter(|&id| self[id].role == Role::Doubled).map(|id| self.location(id));
        paths.filter(|path| Location::parse(path).is_ok()).collect()
    }
}

impl Draft {
    /// Its fields, unless its rows have nothing but those of other tables.
    fn values(&self) -> impl Iterator<Item = &UnnamedField> {
        let row = self.outline.roots()[0];
        let is_empty = self.outline[row].children.is_empty() && !self.outline[row].has_text();
        self.table.fields.iter().filter(move |_| !is_empty)
    }
}
