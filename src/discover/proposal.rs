//! The part of a step that reads all that is in some rows.

use std::collections::BTreeMap;

use super::{
    NodeId, Outline,
    columns::{MAX_TABLE_LEVELS, PathFromRow, TableBuilder, TakenNode, UnnamedField, UnnamedTable},
    locate::ResolvedLocation,
    names::{TakenNames, filename_field},
};
use crate::{
    Error, Result, Step,
    step::{Content, Field, Table},
    xpath::{NameRules, NameTest},
};

/// Up to this many unread values are named one by one.
const MAX_UNREAD_VALUES: usize = 20;

/// The part of a step that reads all that is in some rows.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Proposal {
    pub location: String,
    /// How many rows the survey met.
    pub rows: u64,
    pub namespaces: BTreeMap<String, String>,
    /// Whether the step must ignore letter case, in which some files' locations differ.
    pub ignore_case: bool,
    pub fields: Vec<Field>,
    pub tables: Vec<Table>,
    pub filename_field: String,
    /// Values outside the rows that stand once and could be added to `fields`.
    pub headers: Vec<Field>,
    /// The paths outside the rows whose values no field reads or, if they are many, the outermost.
    pub unread: Vec<String>,
}

impl Proposal {
    /// Replaces the step's location, namespaces, fields and tables, and names its file name field.
    pub fn apply(&self, step: &mut Step) {
        let mut xml = step.content.as_xml().cloned().unwrap_or_default();
        xml.location.clone_from(&self.location);
        xml.namespaces.clone_from(&self.namespaces);
        xml.ignore_case |= self.ignore_case;
        step.content = Content::Xml(xml);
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

/// What the fields of a proposal read of one node.
#[derive(Clone, Copy, Default)]
struct NodeCoverage {
    /// Its own value is read.
    own: bool,
    /// All that is in it is read.
    whole: bool,
    /// Its value, or one inside it, is read.
    some_read: bool,
    /// Its value, or one inside it, is not read.
    some_unread: bool,
}

impl Outline {
    /// Everything in the rows at `location` or, if that is empty, in those of the best candidate.
    pub fn propose(&self, location: &str) -> Result<Proposal> {
        let ResolvedLocation { location, rows } = match location.trim() {
            "" => {
                let best = self.best_location()?;
                if self.files > 1 && self.has_other_case(&best) {
                    return self.ignoring_case().propose(&best);
                }
                self.resolve(&best)?
            }
            location => self.resolve(location)?,
        };
        let proposal = match rows[..] {
            // A step needs a field, even for an export that has no rows.
            [] => Proposal { fields: vec![Field::new("value", ".")], ..Proposal::default() },
            [row] => self.propose_for(row)?,
            [first, ..] if rows.iter().all(|&row| self.depth(row) == self.depth(first)) => {
                let (merged, row) = self.with_rows_merged(&rows);
                merged.propose_for(row)?
            }
            _ => self.propose_at_several_depths(&rows)?,
        };
        let NameRules { namespaces, ignore_case, .. } = self.rules.clone();
        Ok(Proposal { location, namespaces, ignore_case, ..proposal })
    }

    fn best_location(&self) -> Result<String> {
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
    fn has_other_case(&self, location: &str) -> bool {
        let tests: Vec<NameTest> = location.split('/').map(|name| NameTest::Qualified(name.into())).collect();
        let rules = NameRules::default();
        self.ids().any(|node| {
            let test = tests.get(self.depth(node) - 1);
            test.is_some_and(|test| rules.differs_only_in_case(test, &self.written_name(node)))
        })
    }

    fn ignoring_case(&self) -> Outline {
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

    fn names_differ(&self, nodes: &[NodeId]) -> bool {
        nodes.iter().any(|&node| self[node].name != self[nodes[0]].name)
    }

    /// Rows at different depths have no ancestors in common to draw on, so they are taken as if they were roots.
    fn propose_at_several_depths(&self, rows: &[NodeId]) -> Result<Proposal> {
        let mut starred = if self.names_differ(rows) { rows.to_vec() } else { Vec::new() };
        starred.sort();
        let merged = self.merged(rows, &starred);
        let mut proposal = merged.propose_for(merged.roots()[0])?;
        let taken: Vec<TakenNode> = rows.iter().map(|&node| TakenNode { node, whole: true }).collect();
        proposal.unread = self.unread(&taken);
        proposal.filename_field = filename_field(self.files, &proposal.fields, &proposal.tables);
        Ok(proposal)
    }

    fn propose_for(&self, row: NodeId) -> Result<Proposal> {
        let mut builder = TableBuilder::new(self);
        let mut table = builder.table_of(row, MAX_TABLE_LEVELS);
        if self[row].name == "*" {
            let field = Field { position: "name()".into(), ..Field::default() };
            table.fields.insert(0, UnnamedField { node: row, words: vec!["element".into()], field });
        }
        builder.taken.push(TakenNode { node: row, whole: true });

        // An ancestor that stands more than once is a group, whose values go on each of its rows.
        // One that stands once is the document's header, whose values are only offered.
        builder.is_outside = true;
        let mut header_builder = TableBuilder::new(self);
        header_builder.is_outside = true;
        let mut headers = Vec::new();
        let mut rowless = Vec::new();
        for (levels, inner) in (1..).zip(self.lineage(row)) {
            let Some(outer) = self[inner].parent else { break };
            if self[outer].count > 1 {
                self.add_ancestor(outer, inner, levels, &mut builder, &mut table.fields);
            } else {
                self.add_ancestor(outer, inner, levels, &mut header_builder, &mut headers);
            }
            // A group without rows has no row to put its values on.
            let without_rows = self[outer].count - self[inner].parents;
            if without_rows > 0 && self.values_of(outer).len() > 1 {
                rowless.push(format!("{} ({without_rows} with no row)", self.location(outer)));
            }
        }
        builder.check()?;

        let mut names = TakenNames::of_columns(&[], &[]);
        let Table { fields, tables, .. } = names.name_contents(table, &mut TakenNames::of_ports(&Step::default()));
        let unread = [self.unread(&builder.taken), rowless].concat();
        let mut proposal = Proposal { rows: self[row].count, fields, tables, unread, ..Proposal::default() };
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

    /// The paths of the values that are not among those taken or, if they are many, what holds them.
    fn unread(&self, taken: &[TakenNode]) -> Vec<String> {
        let coverage = self.coverage(taken);
        let has_unread_text = |node: NodeId| {
            let NodeCoverage { own, some_unread, .. } = coverage[node.0];
            some_unread && !own && self[node].has_text()
        };
        let mut unread = self.walk(self.roots(), |node| coverage[node.0].some_unread);
        unread.retain(|&node| has_unread_text(node));
        if unread.len() <= MAX_UNREAD_VALUES {
            let ending = |node: NodeId| if self.has_elements(node) { "/text()" } else { "" };
            return unread.into_iter().map(|node| self.location(node) + ending(node)).collect();
        }
        let is_partly_read = |node: NodeId| coverage[node.0].some_read && coverage[node.0].some_unread;
        let mut paths = Vec::new();
        for node in self.walk(self.roots(), is_partly_read) {
            if coverage[node.0].some_unread && !coverage[node.0].some_read {
                paths.push(self.location(node));
            } else if has_unread_text(node) {
                paths.push(self.location(node) + "/text()");
            }
        }
        paths
    }

    /// The coverage of each node, by its index.
    fn coverage(&self, taken: &[TakenNode]) -> Vec<NodeCoverage> {
        let mut coverage = vec![NodeCoverage::default(); self.nodes.len()];
        for &TakenNode { node, whole } in taken {
            coverage[node.0].own = true;
            coverage[node.0].whole |= whole;
        }
        // Children come before their parents in this order.
        for id in self.ids().rev() {
            let node = &self[id];
            let NodeCoverage { own, whole, mut some_read, mut some_unread } = coverage[id.0];
            // Nobody misses `xsi:schemaLocation`.
            let has_data = node.has_text() && !(node.is_attribute() && self.is_metadata(id));
            some_read |= own;
            some_unread = !whole && (some_unread || !own && has_data);
            coverage[id.0] = NodeCoverage { own, whole, some_read, some_unread };
            if let Some(parent) = node.parent {
                coverage[parent.0].some_read |= some_read;
                coverage[parent.0].some_unread |= some_unread;
            }
        }
        coverage
    }
}
