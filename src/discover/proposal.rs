//! The part of a step that reads all that is in some rows.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::{
    NodeId, Outline,
    columns::{MAX_TABLE_LEVELS, PathFromRow, TableBuilder, TakenNode, UnnamedField, UnnamedTable},
    locate::{ResolvedLocation, RowPath},
    names::{TakenNames, filename_field},
    shapes::FirstRow,
};
use crate::{
    Error, Result, Step,
    step::{Content, Field, Operation, Repair, Table, Unread},
    xpath::{NameRules, fold_case},
};

/// The part of a step that reads all that is in some rows.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Proposal {
    pub location: String,
    /// Whether an element inside a row is no row itself.
    pub outermost: bool,
    /// Whether it holds all that the documents do, and not only what is in the rows and their groups.
    pub is_whole: bool,
    /// How many rows the survey met.
    pub rows: u64,
    pub namespaces: BTreeMap<String, String>,
    /// Whether the step must ignore letter case, in which some files' locations differ.
    pub ignore_case: bool,
    /// Those that the files need besides the ones that the survey was given.
    pub repairs: Vec<Repair>,
    pub fields: Vec<Field>,
    pub tables: Vec<Table>,
    pub filename_field: String,
    /// Values outside the rows that stand once and could be added to `fields`.
    pub headers: Vec<Field>,
    /// The paths outside the rows whose values no field reads or, if they are many, the outermost.
    pub unread: Vec<String>,
    /// The same, as the step lists them.
    pub left_out: Vec<String>,
    /// Whether some files have other records instead of the main rows.
    pub allow_empty: bool,
    /// As [`Step::expect`].
    pub expect: BTreeMap<String, String>,
    /// A Parse, if the documents only wrap other XML.
    pub operations: Vec<Operation>,
    /// Set if the main rows are those of a sheet.
    pub first_row: Option<FirstRow>,
}

impl Proposal {
    pub fn row_path(&self) -> RowPath<'_> {
        RowPath { location: &self.location, outermost: self.outermost }
    }

    /// Replaces the step's location, namespaces, fields and tables, and names its file name field.
    ///
    /// The step then keeps whatever else a later file holds.
    pub fn apply(&self, step: &mut Step) {
        let mut xml = step.content.as_xml().cloned().unwrap_or_default();
        xml.location.clone_from(&self.location);
        xml.namespaces.clone_from(&self.namespaces);
        xml.ignore_case |= self.ignore_case;
        xml.outermost = self.outermost;
        for repair in &self.repairs {
            if !xml.repairs.contains(repair) {
                xml.repairs.push(*repair);
            }
        }
        step.content = Content::Xml(xml);
        if step.unread == Unread::Ignore {
            step.unread = Unread::Keep;
        }
        step.left_out.clone_from(&self.left_out);
        step.allow_empty |= self.allow_empty;
        step.expect.clone_from(&self.expect);
        if step.operations.is_empty() {
            step.operations.clone_from(&self.operations);
        }
        step.fields.clone_from(&self.fields);
        step.tables.clone_from(&self.tables);
        if step.filename_field.is_empty() {
            step.filename_field.clone_from(&self.filename_field);
        }
        // The step's own names for these two may clash with the new fields.
        let mut names = TakenNames::of_columns(&step.fields, &step.tables);
        for name in [&mut step.filename_field, &mut step.rownum_field] {
            if !name.is_empty() {
                *name = names.claim(name);
            }
        }
    }
}

impl Outline {
    /// Everything in some rows, with the values of their groups.
    /// An empty location gives [the whole](Outline::propose_whole).
    pub fn propose<'a>(&self, rows: impl Into<RowPath<'a>>) -> Result<Proposal> {
        let path = rows.into();
        if path.location.trim().is_empty() {
            return self.propose_whole(path);
        }
        let ResolvedLocation { location, rows, has_texts, are_inner_rows_sure } = self.resolve(path)?;
        let proposal = match rows[..] {
            // A step needs a field, even for an export that has no rows.
            [] => self.propose_own_value(&[]),
            _ if has_texts => self.propose_own_value(&rows),
            [row] => self.propose_for(row)?,
            [first, ..] if rows.iter().all(|&row| self.depth(row) == self.depth(first)) => {
                let (merged, row) = self.with_rows_merged(&rows);
                merged.propose_for(row)?
            }
            _ => self.propose_at_several_depths(&rows, are_inner_rows_sure)?,
        };
        let mut proposal = self.with_settings(Proposal { location, outermost: path.outermost, ..proposal });
        if are_inner_rows_sure && !has_texts {
            self.add_link_to_outer_row(&rows, &mut proposal);
        }
        Ok(proposal)
    }

    /// Adds the settings under which this outline's names hold.
    pub(super) fn with_settings(&self, proposal: Proposal) -> Proposal {
        let NameRules { namespaces, ignore_case, .. } = self.rules.clone();
        let repairs = self.repaired.iter().map(|(repair, _)| *repair).collect();
        Proposal { repairs, namespaces, ignore_case, ..proposal }
    }

    /// Only the field `.`, for rows that are these nodes or their texts.
    fn propose_own_value(&self, nodes: &[NodeId]) -> Proposal {
        let taken: Vec<TakenNode> = nodes.iter().map(|&node| TakenNode { node, whole: false }).collect();
        let fields = vec![Field::new("value", ".")];
        if nodes.is_empty() {
            return Proposal { fields, left_out: self.left_out(&[], &[]), ..Proposal::default() };
        }
        self.with_rest_unread(Proposal { fields, rows: self.total_count(nodes), ..Proposal::default() }, &taken)
    }

    /// Completes a proposal that reads nothing but the nodes that are `taken`.
    fn with_rest_unread(&self, proposal: Proposal, taken: &[TakenNode]) -> Proposal {
        Proposal {
            unread: self.unread(taken),
            left_out: self.left_out(taken, &[]),
            filename_field: filename_field(self.files, &proposal.fields, &proposal.tables),
            ..proposal
        }
    }

    pub(super) fn best_location(&self) -> Result<String> {
        let best = self.candidates().into_iter().next().ok_or_else(|| Error::new("the data has no element"))?;
        let node = &self[best.node];
        // The rows of `<Rows/>` are not the root but whatever will stand in it.
        let is_empty_export = self.roots() == [best.node]
            && !node.has_text()
            && node.with_children == 0
            && node.children.iter().all(|&child| self.is_metadata(child));
        Ok(if is_empty_export { best.location + "/*" } else { best.location })
    }

    /// Whether an element would be on the way to these rows but for its letter case.
    pub(super) fn has_other_case(&self, location: &str) -> bool {
        if self.roots().len() > 1 {
            return self.with_rows_merged(self.roots()).0.has_other_case(location);
        }
        let rows = self.find(location).unwrap_or_default();
        let key = |node: NodeId| (self[node].parent, fold_case(&self[node].local).collect::<String>());
        let on_the_way: HashMap<_, NodeId> =
            rows.into_iter().flat_map(|row| self.lineage(row)).map(|it| (key(it), it)).collect();
        self.ids().filter(|&other| !self[other].is_attribute()).any(|other| {
            let Some(&node) = on_the_way.get(&key(other)) else { return false };
            // Two spellings in one parent are two elements.
            self[node].local != self[other].local && self[other].parents + self[node].parents <= self.parent_count(node)
        })
    }

    pub(super) fn ignoring_case(&self) -> Outline {
        let mut outline = self.clone();
        outline.rules.ignore_case = true;
        outline.merged(self.roots(), &[])
    }

    /// The outline in which rows of one depth are one node, and so are their ancestors; and that node.
    ///
    /// The rows `r/a/x` and `r/b/x` become `r/*/x`.
    pub(super) fn with_rows_merged(&self, rows: &[NodeId]) -> (Outline, NodeId) {
        let mut starred = Vec::new();
        let mut names_upwards = Vec::new();
        let mut level = rows.to_vec();
        while let Some(&first) = level.first() {
            if self.names_differ(&level) {
                starred.extend(&level);
                names_upwards.push("*");
            } else {
                names_upwards.push(&self[first].name);
            }
            level = level.iter().filter_map(|&node| self[node].parent).collect();
        }
        starred.sort();
        let merged = self.merged(self.roots(), &starred);
        let mut row = None;
        for name in names_upwards.iter().rev() {
            let siblings = row.map_or(merged.roots(), |parent| &merged[parent].children);
            row = siblings.iter().copied().find(|&node| merged.is_written_as(node, name));
        }
        (merged, row.unwrap_or(NodeId(0)))
    }

    pub(super) fn names_differ(&self, nodes: &[NodeId]) -> bool {
        nodes.iter().any(|&node| self[node].name != self[nodes[0]].name)
    }

    /// Rows at different depths have no ancestors in common to draw on, so they are taken as if they were roots.
    fn propose_at_several_depths(&self, rows: &[NodeId], are_inner_rows_sure: bool) -> Result<Proposal> {
        let merged =
            if are_inner_rows_sure { self.with_detached(rows).merged_rows(rows) } else { self.merged_rows(rows) };
        let taken: Vec<TakenNode> = rows.iter().map(|&node| TakenNode { node, whole: true }).collect();
        Ok(self.with_rest_unread(merged.propose_for(merged.roots()[0])?, &taken))
    }

    fn propose_for(&self, row: NodeId) -> Result<Proposal> {
        let mut builder = TableBuilder::new(self);
        let mut table = builder.table_of(row, MAX_TABLE_LEVELS);
        if self[row].name == "*" {
            table.fields.insert(0, UnnamedField::computed(row, "element", "name()"));
        }
        builder.taken.push(TakenNode { node: row, whole: true });

        // An ancestor that stands more than once is a group, whose values go on each of its rows.
        // One that stands once is the document's header, whose values are only offered.
        builder.is_outside = true;
        let mut header_builder = TableBuilder::new(self);
        header_builder.is_outside = true;
        let mut headers = Vec::new();
        let mut rowless = Vec::new();
        // The values from here on in `builder.taken` are those of groups that do not all have a row.
        let mut first_doubtful = None;
        for (levels, inner) in (1..).zip(self.lineage(row)) {
            let Some(outer) = self[inner].parent else { break };
            // A group without rows has no row to put its values on.
            let without_rows = self[outer].count - self[inner].parents;
            if without_rows > 0 {
                first_doubtful.get_or_insert(builder.taken.len());
            }
            if self[outer].count > 1 {
                self.add_ancestor(outer, inner, levels, &mut builder, &mut table.fields);
            } else {
                self.add_ancestor(outer, inner, levels, &mut header_builder, &mut headers);
            }
            if without_rows > 0 && (self[outer].children.len() > 1 || self[outer].has_text()) {
                rowless.push(format!("{} ({without_rows} with no row)", self.location(outer)));
            }
        }
        builder.check()?;
        self.mark_optional(row, &mut table);

        let mut names = TakenNames::of_columns(&[], &[]);
        let Table { fields, tables, .. } = names.name_contents(table, &mut TakenNames::of_ports(&Step::default()));
        let unread = [self.unread(&builder.taken), rowless].concat();
        let (sure, doubtful) = builder.taken.split_at(first_doubtful.unwrap_or(builder.taken.len()));
        let left_out = self.left_out(sure, doubtful);
        let mut proposal = Proposal { rows: self[row].count, fields, tables, unread, left_out, ..Proposal::default() };
        // Rows that are whole documents get no column for their file.
        if self[row].parent.is_some() {
            proposal.filename_field = filename_field(self.files, &proposal.fields, &proposal.tables);
            names.claim(&proposal.filename_field);
        }
        Ok(Proposal { headers: names.name_fields(headers), ..proposal })
    }

    /// Adds the values of `outer`, which is `levels` above the row, in document order: those that stand
    /// before its child `inner` go before `fields`, and the others after them.
    fn add_ancestor(
        &self,
        outer: NodeId,
        inner: NodeId,
        levels: usize,
        builder: &mut TableBuilder,
        fields: &mut Vec<UnnamedField>,
    ) {
        let path = PathFromRow::up(self, outer, levels);
        let mut table = UnnamedTable::default();
        if self[outer].has_text() {
            builder.add_field(path.field(self, outer, false), false, &mut table);
        }
        let needs_order = self.needs_order(outer);
        for &child in &self[outer].children {
            if child == inner {
                table.fields.append(fields);
            } else if !needs_order || self[child].is_attribute() {
                builder.add_child(child, &path, 0, &mut table);
            }
        }
        *fields = table.fields;
    }
}
