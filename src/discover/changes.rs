//! Merging a proposal into a step that has been edited.

use std::fmt;

use foldhash::{HashMap, HashSet};

use super::{NodeId, Outline, Proposal, names::Names};
use crate::{
    Step,
    error::quote,
    port::ROWS,
    step::{Content, Field, Many, Table, Type},
    value::{Converter, Matches},
    xpath::{Leaf, Location, Position, Predicate},
};

/// One difference between a step and a proposal. It prints as a sentence.
#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    /// The step's table that it is about; `rows` for the main one.
    pub table: String,
    pub kind: ChangeKind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ChangeKind {
    NewField(Field),
    NewTable(Table),
    /// The step's field of this name, as it must be to hold every value.
    Widened(Field),
    /// The name of a field whose position matches nothing.
    Vanished(String),
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = if self.table == ROWS { String::new() } else { format!(" in table {}", quote(&self.table)) };
        match &self.kind {
            ChangeKind::NewField(field) => write!(f, "Field {}{place} is new.", quote(&field.name)),
            ChangeKind::NewTable(table) => write!(f, "Table {}{place} is new.", quote(&table.name)),
            ChangeKind::Widened(field) => {
                let list = if field.many == Many::List { "a list of " } else { "" };
                write!(f, "Field {}{place} needs {list}the type {:?}", quote(&field.name), field.kind)?;
                match field.precision.filter(|_| field.kind == Type::Decimal) {
                    Some(decimals) => write!(f, " with {decimals} decimals."),
                    None => f.write_str("."),
                }
            }
            ChangeKind::Vanished(name) => write!(f, "Field {}{place} matches nothing.", quote(name)),
        }
    }
}

impl Proposal {
    /// Makes these of [`Outline::changes`] and keeps all else. A vanished field stays.
    pub fn merge(&self, changes: &[Change], step: &mut Step) {
        if let Content::Xml(xml) = &mut step.content
            && (xml.location.trim().is_empty() || xml.namespaces != self.namespaces)
        {
            // The location may need one of the new prefixes. One with a variable is its author's to change.
            if !xml.location.contains("${") {
                xml.location.clone_from(&self.location);
            }
            xml.ignore_case |= self.ignore_case;
            xml.namespaces.extend(self.namespaces.clone());
        }
        let mut ports = Names::of_ports(step);
        let mut names = HashMap::from_iter([(ROWS, Names::of_main_columns(step))]);
        for Change { table, kind } in changes {
            let (fields, tables) = match table_named(&mut step.tables, table) {
                Some(Table { fields, tables, .. }) => (fields, tables),
                None if table == ROWS => (&mut step.fields, &mut step.tables),
                None => continue,
            };
            let names = names.entry(table).or_insert_with(|| Names::of_columns(fields, tables));
            match kind {
                ChangeKind::NewField(new) => fields.push(Field { name: names.claim(&new.name), ..new.clone() }),
                ChangeKind::NewTable(new) => tables.push(renamed(new, names, &mut ports)),
                ChangeKind::Widened(wide) => {
                    fields.iter_mut().filter(|field| field.name == wide.name).for_each(|field| field.clone_from(wide));
                }
                ChangeKind::Vanished(_) => {}
            }
        }
    }
}

fn table_named<'a>(tables: &'a mut [Table], name: &str) -> Option<&'a mut Table> {
    tables
        .iter_mut()
        .find_map(|table| if table.name == name { Some(table) } else { table_named(&mut table.tables, name) })
}

fn renamed(table: &Table, siblings: &mut Names, ports: &mut Names) -> Table {
    let (name, mut columns) = (siblings.claim_for_table(&table.name, ports), Names::of_columns(&table.fields, &[]));
    let tables = table.tables.iter().map(|child| renamed(child, &mut columns, ports)).collect();
    Table { name, tables, ..table.clone() }
}

/// The fields and child tables of one table.
type Contents<'a> = (&'a [Field], &'a [Table]);

/// What a field reads, however its position is spelt: a node, and the name that it is chosen by.
type Target = (NodeId, Option<String>);

impl Outline {
    /// What `step` lacks of `proposal`, where it is too narrow, and what it reads in vain.
    ///
    /// `earlier` is the proposal that the step was last offered. With it, fields that have been
    /// removed since are not offered again, and types that have been edited are left alone.
    pub fn changes(&self, proposal: &Proposal, step: &Step, earlier: Option<&Proposal>) -> Vec<Change> {
        let (mut changes, rows) = (Vec::new(), self.find(&proposal.location).unwrap_or_default());
        let earlier = earlier.filter(|earlier| self.find(&earlier.location).is_ok_and(|same| same == rows));
        let earlier: Contents = earlier.map_or((&[], &[]), |earlier| (&earlier.fields, &earlier.tables));
        let proposed: Contents = if rows.is_empty() { (&[], &[]) } else { (&proposal.fields, &proposal.tables) };
        self.compare(ROWS, &rows, [(&step.fields, &step.tables), proposed, earlier], &mut changes);
        changes
    }

    fn compare(&self, name: &str, rows: &[NodeId], [own, proposed, earlier]: [Contents; 3], changes: &mut Vec<Change>) {
        let mut note = |kind| changes.push(Change { table: name.into(), kind });
        let by_target = |fields| -> HashMap<Target, &Field> {
            let targets = |field| self.targets(rows, field).into_iter().map(move |target| (target, field));
            <[Field]>::iter(fields).flat_map(targets).collect()
        };
        let [has, wanted, offered] = [own.0, proposed.0, earlier.0].map(by_target);
        for field in own.0 {
            let targets = self.targets(rows, field);
            let Some(first) = targets.first() else {
                note(ChangeKind::Vanished(field.name.clone()));
                continue;
            };
            let wide = self.widened(rows, field, first, wanted.get(first).copied(), offered.get(first).copied());
            if wide != *field {
                note(ChangeKind::Widened(wide));
            }
        }

        // All that is in a child table or an Xml field has its place already.
        let mut kept: HashSet<NodeId> = own.1.iter().flat_map(|table| self.rows_of(rows, table)).collect();
        kept.extend(has.iter().filter(|(_, field)| field.kind == Type::Xml).map(|(target, _)| target.0));
        let is_kept = |node: NodeId| self.lineage(node).any(|above| kept.contains(&above) && !rows.contains(&above));
        let is_known = |target: &Target| {
            has.contains_key(target) || has.contains_key(&(target.0, None)) || offered.contains_key(target)
        };
        for field in proposed.0 {
            if !self.targets(rows, field).iter().any(|target| is_known(target) || is_kept(target.0)) {
                note(ChangeKind::NewField(field.clone()));
            }
        }
        let entered: HashSet<NodeId> = has.keys().flat_map(|target| self.lineage(target.0)).collect();
        for table in proposed.1 {
            let nodes = self.rows_of(rows, table);
            if nodes.iter().any(|&node| is_kept(node)) || self.table_at(rows, earlier.1, &nodes).is_some() {
                continue;
            }
            // Where the step reads a part of it through fields, the table is new only if it holds more.
            let is_read = |node: &NodeId| !self[*node].has_value() || entered.contains(node) || is_kept(*node);
            if !self.walk(&nodes, |_| true).iter().all(is_read) {
                note(ChangeKind::NewTable(table.clone()));
            }
        }
        for table in own.1 {
            let nodes = self.rows_of(rows, table);
            let [proposed, earlier] = [proposed.1, earlier.1].map(|tables| self.table_at(rows, tables, &nodes));
            let contents = [Some(table), proposed, earlier]
                .map(|table| table.map_or((&[][..], &[][..]), |table| (&table.fields, &table.tables)));
            self.compare(&table.name, &nodes, contents, changes);
        }
    }

    fn rows_of(&self, parents: &[NodeId], table: &Table) -> Vec<NodeId> {
        let hops = Location::parse(&table.location).map(|location| location.hops);
        hops.map(|hops| self.outermost(self.descend(Some(parents.into()), &hops))).unwrap_or_default()
    }

    fn table_at<'a>(&self, parents: &[NodeId], tables: &'a [Table], rows: &[NodeId]) -> Option<&'a Table> {
        tables.iter().find(|table| self.rows_of(parents, table) == rows)
    }

    fn targets(&self, rows: &[NodeId], field: &Field) -> Vec<Target> {
        let Ok(position) = Position::parse(&field.position) else { return Vec::new() };
        let key = position.hops.iter().flat_map(|hop| &hop.predicates).find_map(|test| match test {
            Predicate::Equals(_, key) => Some(key.clone()),
            _ => None,
        });
        // No name of a name/value child is empty, so this sets an element's name apart from its text.
        let key = if matches!(position.leaf, Leaf::Name | Leaf::LocalName) { Some(String::new()) } else { key };
        self.reach(rows, &position).into_iter().map(|node| (node, key.clone())).collect()
    }

    /// The field as it must be to hold every value. `wanted` and `offered` read the same in the
    /// proposal and in the earlier one.
    fn widened(
        &self,
        rows: &[NodeId],
        field: &Field,
        (node, key): &Target,
        wanted: Option<&Field>,
        offered: Option<&Field>,
    ) -> Field {
        let mut wide = field.clone();
        if field.many == Many::Error && self.can_repeat(rows, field) {
            wide.many = Many::List;
        }
        let Some(wanted) = wanted.cloned().or_else(|| key.is_none().then(|| self.typed(*node, false))) else {
            return wide;
        };
        let settings = |field: &Field| (field.kind, field.format.clone(), field.precision);
        let is_too_narrow = match (field.kind, offered) {
            (Type::Xml, _) => false,
            (Type::String, _) => wanted.kind == Type::Xml && offered.is_some_and(|was| was.kind == Type::String),
            (_, Some(offered)) => settings(field) == settings(offered),
            // Nothing says whose choice the type was, so it stays unless it is seen to fail.
            (_, None) if key.is_none() && refuses(field, self[*node].samples.iter().chain(&self[*node].misfit)) => true,
            (Type::Integer, None) => field.format.is_empty() && matches!(wanted.kind, Type::Number | Type::Decimal),
            (Type::Decimal, None) => field.precision.is_some() && wanted.precision > field.precision,
            _ => false,
        };
        if is_too_narrow {
            (wide.kind, wide.format, wide.precision) = settings(&wanted);
        }
        wide
    }

    /// Whether a position passes an element that repeats, without choosing one.
    fn can_repeat(&self, rows: &[NodeId], field: &Field) -> bool {
        let Ok(Position { start, hops, .. }) = Position::parse(&field.position) else { return false };
        (1..=hops.len()).filter(|&length| hops[length - 1].predicates.is_empty()).any(|length| {
            let part = Position { start, hops: hops[..length].into(), leaf: Leaf::Element };
            self.reach(rows, &part).iter().any(|&node| self[node].most > 1 && self[node].parent.is_some())
        })
    }
}

fn refuses<'a>(field: &Field, texts: impl Iterator<Item = &'a String>) -> bool {
    let (mut matches, mut bad) = (Matches::default(), Vec::new());
    let rows = texts.enumerate().map(|(row, text)| matches.push(text, row, 0)).count();
    if let Ok(converter) = Converter::new(field) {
        converter.convert(matches, rows, &mut bad);
    }
    !bad.is_empty()
}
