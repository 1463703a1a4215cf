//! The part of a step that reads all that is in some rows.

use std::collections::BTreeMap;

use super::{
    NodeId, Outline,
    columns::{Collector, Column, MOST_LEVELS, Route, Sheet},
    locate::same_name,
    names::Names,
};
use crate::{
    Error, Result, Step,
    step::{Content, Field, Table, Xml},
};

/// Up to this many unread values are named one by one.
const FEW_UNREAD: usize = 20;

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
        let mut xml = match &step.content {
            Content::Xml(xml) => xml.clone(),
            _ => Xml::default(),
        };
        (xml.location, xml.namespaces) = (self.location.clone(), self.namespaces.clone());
        xml.ignore_case |= self.ignore_case;
        (step.content, step.fields, step.tables) = (Content::Xml(xml), self.fields.clone(), self.tables.clone());
        if step.filename_field.is_empty() {
            step.filename_field.clone_from(&self.filename_field);
        }
        let mut names = Names::of_columns(&step.fields, &step.tables);
        for name in [&mut step.filename_field, &mut step.rownum_field] {
            if !name.is_empty() {
                *name = names.claim(name);
            }
        }
    }
}

impl Outline {
    /// Everything in the rows at `location` or, if that is empty, in those of the best candidate.
    pub fn propose(&self, location: &str) -> Result<Proposal> {
        let (location, rows) = match location.trim() {
            "" => match self.best_location()? {
                best if self.files > 1 && self.is_miscased(&best) => return self.ignoring_case().propose(&best),
                best => self.resolve(&best)?,
            },
            location => self.resolve(location)?,
        };
        let depth = |&row: &NodeId| self.lineage(row).count();
        let proposal = match rows[..] {
            [] => Proposal { fields: vec![Field::new("value", ".")], ..Proposal::default() },
            [row] => self.propose_for(row)?,
            [first, ..] if !location.contains("//") || rows.iter().all(|row| depth(row) == depth(&first)) => {
                let (folded, row) = self.aligned(&rows);
                folded.propose_for(row)?
            }
            // Rows at different depths have no ancestors in common to draw on.
            _ => {
                let is_varied = rows.iter().any(|&row| self[row].name != self[rows[0]].name);
                let mut starred = if is_varied { rows.clone() } else { Vec::new() };
                starred.sort();
                let folded = self.folded(&rows, &starred);
                let mut proposal = folded.propose_for(folded.roots()[0])?;
                proposal.unread = self.unread(&rows.iter().map(|&row| (row, true)).collect::<Vec<_>>());
                proposal.filename_field = self.filename_field(&proposal);
                proposal
            }
        };
        Ok(Proposal { location, namespaces: self.namespaces().clone(), ignore_case: self.ignore_case, ..proposal })
    }

    fn best_location(&self) -> Result<String> {
        let best = self.candidates().into_iter().next().ok_or_else(|| Error::new("the data has no element"))?;
        let node = &self[best.node];
        let is_empty = |&child: &NodeId| self.is_apparatus(child);
        let is_empty_export = self.roots() == [best.node] && !node.has_text() && node.children.iter().all(is_empty);
        Ok(if is_empty_export && node.branches == 0 { best.location + "/*" } else { best.location })
    }

    /// Whether an element would be on the way to these rows but for its letter case.
    fn is_miscased(&self, location: &str) -> bool {
        let names: Vec<&str> = location.split('/').collect();
        let differs = |node: NodeId, name: &str| name != self[node].name && same_name(name, &self[node].name, true);
        self.ids().any(|node| names.get(self.lineage(node).count() - 1).is_some_and(|name| differs(node, name)))
    }

    fn ignoring_case(&self) -> Outline {
        let mut outline = self.clone();
        outline.ignore_case = true;
        outline.folded(self.roots(), &[])
    }

    /// The outline in which rows of one depth are one node, and so are their ancestors.
    pub(super) fn aligned(&self, rows: &[NodeId]) -> (Outline, NodeId) {
        let (mut level, mut starred, mut names) = (rows.to_vec(), Vec::new(), Vec::new());
        while let Some(&first) = level.first() {
            let is_varied = level.iter().any(|&node| self[node].name != self[first].name);
            starred.extend(level.iter().filter(|_| is_varied));
            names.push(if is_varied { "*" } else { &self[first].name });
            level = level.iter().filter_map(|&node| self[node].parent).collect();
        }
        starred.sort();
        let folded = self.folded(self.roots(), &starred);
        let row = names.iter().rev().fold(None, |parent, name| {
            let siblings = parent.map_or(folded.roots(), |parent| &folded[parent].children);
            siblings.iter().copied().find(|&node| same_name(&folded[node].name, name, self.ignore_case))
        });
        (folded, row.unwrap_or(NodeId(0)))
    }

    fn propose_for(&self, row: NodeId) -> Result<Proposal> {
        let mut collector = Collector::new(self);
        let mut sheet = collector.row(row, MOST_LEVELS);
        if self[row].name == "*" {
            let field = Field { position: "name()".into(), ..Field::default() };
            sheet.columns.insert(0, Column { node: row, words: vec!["element".into()], field });
        }
        collector.taken.push((row, true));

        // The ancestors that stand more than once are groups, and the others are the header.
        let (mut header, mut headers, mut rowless) = (Collector::new(self), Vec::new(), Vec::new());
        (collector.is_outside, header.is_outside) = (true, true);
        for (levels, (inner, outer)) in (1..).zip(self.lineage(row).zip(self.lineage(row).skip(1))) {
            let is_group = self[outer].count > 1;
            let (collector, columns) =
                if is_group { (&mut collector, &mut sheet.columns) } else { (&mut header, &mut headers) };
            let [before, after] = self.around(inner, outer, levels, collector);
            let empty = self[outer].count - self[inner].parents;
            if empty > 0 && self[outer].children.len() + usize::from(self[outer].has_text()) > 1 {
                rowless.push(format!("{} ({empty} with no row)", self.location(outer)));
            }
            columns.splice(..0, before);
            columns.extend(after);
        }
        collector.check()?;

        let mut names = Names::of_columns(&[], &[]);
        let (fields, tables) = names.sheet(sheet, &mut Names::of_ports(&Step::default()));
        let unread = [self.unread(&collector.taken), rowless].concat();
        let mut proposal = Proposal { rows: self[row].count, fields, tables, unread, ..Proposal::default() };
        if self[row].parent.is_some() {
            proposal.filename_field = self.filename_field(&proposal);
            names.claim(&proposal.filename_field);
        }
        Ok(Proposal { headers: names.fields(headers), ..proposal })
    }

    /// The values of `outer` that stand before its child `inner`, and those that stand after it.
    fn around(&self, inner: NodeId, outer: NodeId, levels: usize, collector: &mut Collector) -> [Vec<Column>; 2] {
        let route = Route::up(self, outer, levels);
        let (mut sheets, mut side) = ([Sheet::default(), Sheet::default()], 0);
        if self[outer].has_text() {
            collector.push(route.column(self, outer, false), false, &mut sheets[0]);
        }
        let needs_order = self.needs_order(outer);
        for &child in &self[outer].children {
            if child == inner {
                side = 1;
            } else if !needs_order || self[child].is_attribute() {
                collector.child(child, &route, 0, &mut sheets[side]);
            }
        }
        sheets.map(|sheet| sheet.columns)
    }

    fn filename_field(&self, proposal: &Proposal) -> String {
        if self.files > 1 { Names::of_columns(&proposal.fields, &proposal.tables).claim("file") } else { String::new() }
    }

    /// The paths of the values that are not among those taken or, if they are many, what holds them.
    fn unread(&self, taken: &[(NodeId, bool)]) -> Vec<String> {
        #[derive(Clone, Copy, Default)]
        struct Marks {
            own: bool,
            whole: bool,
            some_taken: bool,
            some_missed: bool,
        }
        let mut marks = vec![Marks::default(); self.nodes.len()];
        for &(node, whole) in taken {
            (marks[node.0].own, marks[node.0].whole) = (true, marks[node.0].whole || whole);
        }
        for id in self.ids().rev() {
            let (node, mark) = (&self[id], &mut marks[id.0]);
            let is_hint = node.is_attribute() && self.is_apparatus(id);
            mark.some_taken |= mark.own;
            mark.some_missed = !mark.whole && (mark.some_missed || !mark.own && node.has_text() && !is_hint);
            let Marks { some_taken, some_missed, .. } = *mark;
            if let Some(parent) = node.parent {
                marks[parent.0].some_taken |= some_taken;
                marks[parent.0].some_missed |= some_missed;
            }
        }
        let mut missed = self.walk(self.roots(), |node| marks[node.0].some_missed);
        missed.retain(|&node| marks[node.0].some_missed && !marks[node.0].own && self[node].has_text());
        if missed.len() <= FEW_UNREAD {
            let end = |node: NodeId| if self.elements(node).next().is_some() { "/text()" } else { "" };
            return missed.into_iter().map(|node| self.location(node) + end(node)).collect();
        }
        let path = |node: NodeId| match marks[node.0] {
            Marks { some_missed: false, .. } => None,
            Marks { some_taken: false, .. } => Some(self.location(node)),
            Marks { own, .. } => (!own && self[node].has_text()).then(|| self.location(node) + "/text()"),
        };
        let is_mixed = |node: NodeId| marks[node.0].some_taken && marks[node.0].some_missed;
        self.walk(self.roots(), is_mixed).into_iter().filter_map(path).collect()
    }
}
