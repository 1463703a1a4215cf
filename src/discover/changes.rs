//! Merging a proposal into a step that has been edited.

use std::fmt;

use foldhash::{HashMap, HashSet};

use super::{
    NodeId, Outline, Proposal,
    facts::Facts,
    names::TakenNames,
    reach::parse_position,
    targets::{FieldTarget, plain},
};
use crate::{
    Step,
    error::quote,
    port::ROWS,
    step::{Context, Field, Many, Table, Type},
    value::{Converter, Matches},
    xpath::{Expr, Leaf, LeftOutPath},
};

/// One difference between a step and a proposal. It prints as a sentence.
#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    /// The step's table that it is about; `rows` for the main one.
    pub table: String,
    pub kind: ChangeKind,
    /// The nodes whose values a new field or table accounts for.
    pub reads: Vec<NodeId>,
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
        if let Some(xml) = step.content.as_xml_mut()
            && (xml.location.trim().is_empty() || xml.namespaces != self.namespaces)
        {
            // The location may need one of the new prefixes. One with a variable is its author's to change.
            if !xml.location.contains("${") {
                xml.location.clone_from(&self.location);
            }
            xml.ignore_case |= self.ignore_case;
            xml.namespaces.extend(self.namespaces.clone());
        }
        if changes.iter().any(|change| matches!(change.kind, ChangeKind::NewField(_) | ChangeKind::NewTable(_))) {
            step.expect.extend(self.expect.clone());
        }
        let mut ports = TakenNames::of_ports(step);
        let mut names = HashMap::from_iter([(ROWS, TakenNames::of_main_columns(step))]);
        for Change { table, kind, .. } in changes {
            let (fields, tables) = match table_named(&mut step.tables, table) {
                Some(Table { fields, tables, .. }) => (fields, tables),
                None if table == ROWS => (&mut step.fields, &mut step.tables),
                None => continue,
            };
            let names = names.entry(table).or_insert_with(|| TakenNames::of_columns(fields, tables));
            match kind {
                ChangeKind::NewField(new) => fields.push(Field { name: names.claim(&new.name), ..new.clone() }),
                ChangeKind::NewTable(new) => tables.push(with_free_names(new, names, &mut ports)),
                ChangeKind::Widened(wide) => {
                    for field in fields.iter_mut().filter(|field| field.name == wide.name) {
                        field.clone_from(wide);
                    }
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

/// A new table in which it and its child tables have names that the step does not use yet.
fn with_free_names(table: &Table, siblings: &mut TakenNames, ports: &mut TakenNames) -> Table {
    let name = siblings.claim_for_table(&table.name, ports);
    let mut columns = TakenNames::of_columns(&table.fields, &[]);
    let tables = table.tables.iter().map(|child| with_free_names(child, &mut columns, ports)).collect();
    Table { name, tables, ..table.clone() }
}

/// The fields and child tables of one table.
#[derive(Clone, Copy, Default)]
struct TableContents<'a> {
    fields: &'a [Field],
    tables: &'a [Table],
}

impl<'a> TableContents<'a> {
    fn of_table(table: &'a Table) -> TableContents<'a> {
        TableContents { fields: &table.fields, tables: &table.tables }
    }

    fn of_proposal(proposal: &'a Proposal) -> TableContents<'a> {
        TableContents { fields: &proposal.fields, tables: &proposal.tables }
    }
}

/// What a step leaves out on purpose, and is not offered.
#[derive(Default)]
struct LeftOut {
    targets: HashSet<FieldTarget>,
    /// The elements that are left out with all that is in them.
    whole: HashSet<NodeId>,
}

/// What all the tables of a step read, also those that are off.
#[derive(Default)]
struct ReadAnywhere {
    targets: HashSet<FieldTarget>,
    /// The rows of each table, with the predicates of its location.
    tables: Vec<(Vec<NodeId>, String)>,
}

/// One table of a step, beside the tables for the same rows in two proposals.
struct Comparison<'a> {
    outline: &'a Outline,
    name: &'a str,
    rows: &'a [NodeId],
    own: TableContents<'a>,
    proposed: TableContents<'a>,
    earlier: TableContents<'a>,
    left_out: &'a LeftOut,
    anywhere: &'a ReadAnywhere,
    context: &'a Context,
}

type FieldsByTarget<'a> = HashMap<FieldTarget, &'a Field>;

impl Outline {
    /// What `step` lacks of `proposal` and does not leave out, where it is too narrow, and what it reads in vain.
    ///
    /// `earlier` is the proposal that the step was last offered. With it, fields that have been
    /// removed since are not offered again, and types that have been edited are left alone.
    pub fn changes(&self, proposal: &Proposal, step: &Step, earlier: Option<&Proposal>) -> Vec<Change> {
        let found = self.find(proposal.row_path());
        if found.as_ref().is_ok_and(Vec::is_empty) {
            // The rows are texts, which hold nothing more.
            return Vec::new();
        }
        let rows = found.unwrap_or_default();
        let earlier = earlier.filter(|earlier| self.find(earlier.row_path()).is_ok_and(|same| same == rows));
        let context = &Context::new(step, "");
        let own = TableContents { fields: &step.fields, tables: &step.tables };
        let mut anywhere = ReadAnywhere::default();
        self.add_read(&rows, step.content.location(), own, context, &mut anywhere);
        let comparison = Comparison {
            outline: self,
            name: ROWS,
            rows: &rows,
            own,
            anywhere: &anywhere,
            proposed: if rows.is_empty() { TableContents::default() } else { TableContents::of_proposal(proposal) },
            earlier: earlier.map(TableContents::of_proposal).unwrap_or_default(),
            left_out: &self.left_out_by_choice(step, earlier, context),
            context,
        };
        comparison.changes()
    }

    fn add_read(
        &self,
        rows: &[NodeId],
        location: &str,
        table: TableContents,
        context: &Context,
        read: &mut ReadAnywhere,
    ) {
        let positions = table.fields.iter().filter_map(|field| parse_position(&field.position, context).ok());
        read.targets.extend(positions.flat_map(|position| self.targets(rows, &position)));
        read.tables.push((rows.into(), predicates_of(location).into()));
        for child in table.tables {
            let contents = TableContents::of_table(child);
            self.add_read(&self.rows_of(rows, child, context), &child.location, contents, context, read);
        }
    }

    /// What `earlier` itself left out is no choice of the user's. A header may since have proved to be a group's.
    fn left_out_by_choice(&self, step: &Step, earlier: Option<&Proposal>, context: &Context) -> LeftOut {
        let proposed: HashSet<&String> = earlier.iter().flat_map(|earlier| &earlier.left_out).collect();
        let chosen = step.left_out.iter().filter(|path| !proposed.contains(path));
        let mut left_out = LeftOut::default();
        let parse = |path: &String| LeftOutPath::parse(&context.expand_xpath(path).ok()?).ok();
        for LeftOutPath { position, is_whole } in chosen.filter_map(parse) {
            for target in self.targets_of_path(&[], &position) {
                if is_whole && target.key.is_none() {
                    left_out.whole.insert(target.node);
                }
                left_out.targets.insert(target);
            }
        }
        left_out
    }
}

impl<'a> Comparison<'a> {
    /// The changes in this table, and then those in its child tables.
    fn changes(&self) -> Vec<Change> {
        let own = self.by_target(self.own.fields);
        let earlier = self.by_target(self.earlier.fields);
        let mut kinds = self.changed_fields(&earlier);
        kinds.extend(self.additions(&own, &earlier));
        let change = |kind| Change { table: self.name.into(), reads: self.read_by(&kind), kind };
        let mut changes: Vec<Change> = kinds.into_iter().map(change).collect();
        for table in self.own.tables {
            let rows = self.rows_of(table);
            let same_in = |tables| self.table_like(tables, table).map(TableContents::of_table).unwrap_or_default();
            let child = Comparison {
                outline: self.outline,
                name: &table.name,
                rows: &rows,
                own: TableContents::of_table(table),
                proposed: same_in(self.proposed.tables),
                earlier: same_in(self.earlier.tables),
                left_out: self.left_out,
                anywhere: self.anywhere,
                context: self.context,
            };
            changes.extend(child.changes());
        }
        changes
    }

    /// See [`Change::reads`].
    fn read_by(&self, kind: &ChangeKind) -> Vec<NodeId> {
        let field = match kind {
            ChangeKind::NewField(field) => field,
            ChangeKind::NewTable(table) => return self.outline.walk(&self.rows_of(table), |_| true),
            ChangeKind::Widened(_) | ChangeKind::Vanished(_) => return Vec::new(),
        };
        let Some(mut position) = self.position_of(field).as_ref().and_then(plain) else { return Vec::new() };
        let mut is_whole = field.kind == Type::Xml || field.all_text;
        // The fields for one key of name/value children account for all of such a child, the key included.
        if let Some(keyed) = position.hops.iter().position(|hop| !hop.predicates.is_empty()) {
            position.hops.truncate(keyed + 1);
            position.leaf = Leaf::Element;
            is_whole = true;
        }
        self.outline.walk(&self.outline.follow_position(self.rows, &position), |_| is_whole)
    }

    /// The step's fields that match nothing, or are too narrow.
    fn changed_fields(&self, earlier: &FieldsByTarget) -> Vec<ChangeKind> {
        let proposed = self.by_target(self.proposed.fields);
        let as_proposed: HashMap<&str, &Field> = self.proposed.fields.iter().map(|it| (&*it.position, it)).collect();
        let mut kinds = Vec::new();
        for field in self.own.fields {
            // The proposal knows more than the outline, such as under which keys a value repeats.
            let same = as_proposed.get(&*field.position);
            if same == Some(&field) {
                continue;
            }
            let position = self.position_of(field);
            let Some(position) = position.filter(|position| !self.outline.reach(self.rows, position).is_in_vain) else {
                kinds.push(ChangeKind::Vanished(field.name.clone()));
                continue;
            };
            let mut wide = field.clone();
            let repeats =
                same.map_or_else(|| self.outline.can_repeat(self.rows, &position), |it| it.many == Many::List);
            if field.many == Many::Error && repeats {
                wide.many = Many::List;
            }
            // The outline does not know which values any other expression gives.
            for path in position.branches().iter().filter_map(plain) {
                if let Some(target) = self.outline.targets_of_path(self.rows, &path).first() {
                    let is_one_of_several = position.branches().len() > 1;
                    let needed = if is_one_of_several {
                        self.outline.type_of_matches(self.rows, &position)
                    } else {
                        proposed.get(target).copied().cloned()
                    };
                    self.widen(&mut wide, target, needed, earlier.get(target).copied());
                }
            }
            if wide != *field {
                kinds.push(ChangeKind::Widened(wide));
            }
        }
        kinds
    }

    /// The proposed fields and tables that the step does not have in any form, leave out, or know from before.
    fn additions(&self, own: &FieldsByTarget, earlier: &FieldsByTarget) -> Vec<ChangeKind> {
        let outline = self.outline;
        // All that is in a child table or an Xml field has its place already.
        let children = self.own.tables.iter().filter(|table| !table.is_root());
        let mut read_whole: HashSet<NodeId> = children.flat_map(|table| self.rows_of(table)).collect();
        read_whole.extend(own.iter().filter(|(_, field)| field.kind == Type::Xml).map(|(target, _)| target.node));
        read_whole.extend(&self.left_out.whole);
        let is_covered = |node: NodeId| {
            outline.lineage(node).any(|above| read_whole.contains(&above) && !self.rows.contains(&above))
        };
        let numbered: HashSet<NodeId> = own.keys().filter(|it| it.place.is_some()).map(|it| it.node).collect();
        let is_known = |target: &FieldTarget| {
            let under_any_key = FieldTarget::all_of(target.node);
            let is_settled = |target| own.contains_key(target) || self.left_out.targets.contains(target);
            let is_numbered = *target == under_any_key && numbered.contains(&target.node);
            is_settled(target) || is_settled(&under_any_key) || is_numbered || earlier.contains_key(target)
        };
        let mut kinds = Vec::new();
        let positions: HashSet<&str> =
            self.own.fields.iter().chain(self.earlier.fields).map(|it| &*it.position).collect();
        for field in self.proposed.fields.iter().filter(|field| !positions.contains(&*field.position)) {
            // A value from outside the rows is only a copy, if another table has it.
            let is_outside = |node: NodeId| !outline.lineage(node).any(|above| self.rows.contains(&above));
            let is_copy = |target: &FieldTarget| {
                (is_outside(target.node) || field.position.starts_with("ancestor::"))
                    && self.anywhere.targets.contains(target)
            };
            if !self.targets(field).iter().any(|target| is_known(target) || is_covered(target.node) || is_copy(target))
            {
                kinds.push(ChangeKind::NewField(field.clone()));
            }
        }
        let settled = self.anywhere.targets.iter().chain(&self.left_out.targets);
        let on_own_paths: HashSet<NodeId> = settled.flat_map(|target| outline.lineage(target.node)).collect();
        for table in self.proposed.tables {
            let rows = self.rows_of(table);
            let predicates = predicates_of(&table.location);
            let with_same_rows = || self.anywhere.tables.iter().filter(|(own, _)| *own == rows).map(|(_, own)| own);
            let is_there = with_same_rows().any(|own| own == predicates || own.is_empty() || predicates.is_empty());
            if is_there
                || rows.iter().any(|&row| is_covered(row))
                || self.table_like(self.earlier.tables, table).is_some()
            {
                continue;
            }
            // Another sheet has the paths of the first, and values of its own.
            let is_other_sheet = with_same_rows().next().is_some();
            // Where the step reads a part of it through fields, the table is new only if it holds more.
            let is_unread =
                |node: NodeId| outline[node].has_value() && !on_own_paths.contains(&node) && !is_covered(node);
            // A left-out name/value child has no path for its key.
            let is_settled_pair = |node| outline.pair(node).is_some_and(|pair| on_own_paths.contains(&pair.value));
            let inside = if table.is_root() && table.tables.is_empty() {
                // Its rows may hold those of other tables.
                table.fields.iter().flat_map(|field| self.targets_from(&rows, field)).map(|it| it.node).collect()
            } else {
                outline.walk(&rows, |node| !is_settled_pair(node))
            };
            if is_other_sheet || inside.into_iter().any(is_unread) {
                kinds.push(ChangeKind::NewTable(table.clone()));
            }
        }
        kinds
    }

    fn rows_of(&self, table: &Table) -> Vec<NodeId> {
        self.outline.rows_of(self.rows, table, self.context)
    }

    /// The one of `tables` that has the same rows. Of several sheets, it is the one with the same location.
    fn table_like(&self, tables: &'a [Table], other: &Table) -> Option<&'a Table> {
        let rows = self.rows_of(other);
        let has_same_rows = |table: &&Table| {
            let is_other_sheet =
                !predicates_of(&table.location).is_empty() && !predicates_of(&other.location).is_empty();
            !is_other_sheet && self.rows_of(table) == rows
        };
        tables.iter().find(|table| table.location == other.location).or_else(|| tables.iter().find(has_same_rows))
    }

    fn by_target(&self, fields: &'a [Field]) -> FieldsByTarget<'a> {
        fields.iter().flat_map(|field| self.targets(field).into_iter().map(move |target| (target, field))).collect()
    }

    fn targets(&self, field: &Field) -> Vec<FieldTarget> {
        self.targets_from(self.rows, field)
    }

    fn targets_from(&self, rows: &[NodeId], field: &Field) -> Vec<FieldTarget> {
        self.position_of(field).map(|position| self.outline.targets(rows, &position)).unwrap_or_default()
    }

    fn position_of(&self, field: &Field) -> Option<Expr> {
        parse_position(&field.position, self.context).ok()
    }

    /// Gives a field the type that holds every value. `proposed` and `earlier` have the same target in the proposals.
    fn widen(&self, field: &mut Field, target: &FieldTarget, proposed: Option<Field>, earlier: Option<&Field>) {
        let needed = match proposed {
            Some(proposed) => proposed,
            None if *target == FieldTarget::all_of(target.node) => self.outline.typed(target.node, false),
            // The node's facts are those of all keys together, and say nothing about one.
            None => return,
        };
        if !has_same_type(field, &needed) && self.takes_new_type(field, target, &needed, earlier) {
            copy_type(&needed, field);
        }
    }

    /// Whether a field must give up its type for that of `needed`.
    fn takes_new_type(&self, field: &Field, target: &FieldTarget, needed: &Field, earlier: Option<&Field>) -> bool {
        match (field.kind, earlier) {
            (Type::Xml, _) => false,
            (Type::String, _) => needed.kind == Type::Xml && earlier.is_some_and(|was| was.kind == Type::String),
            // A type that was edited stays. One that is still as it was proposed follows the proposal.
            (_, Some(was)) if !has_same_type(field, was) => false,
            (_, Some(was)) if field.guessed == was.guessed => true,
            // The type may be the user's choice, so it stays unless it is seen to fail.
            _ if *target == FieldTarget::all_of(target.node) && refuses_a_sample(field, &self.outline[target.node]) => {
                true
            }
            (Type::Integer, _) => field.format.is_empty() && matches!(needed.kind, Type::Number | Type::Decimal),
            (Type::Decimal, _) => field.precision.is_some() && needed.precision > field.precision,
            _ => false,
        }
    }
}

/// A location from its first predicate on. The outline tests none, so this tells the sheets of a workbook apart.
fn predicates_of(location: &str) -> &str {
    location.find('[').map_or("", |start| &location[start..])
}

/// Gives a field the type that has been proposed for it, with the settings that go with that.
pub fn copy_type(proposed: &Field, field: &mut Field) {
    field.guessed = proposed.guessed;
    field.local = proposed.local;
    field.kind = proposed.kind;
    field.format.clone_from(&proposed.format);
    field.precision = proposed.precision;
}

fn has_same_type(field: &Field, other: &Field) -> bool {
    (field.kind, &field.format, field.precision) == (other.kind, &other.format, other.precision)
}

/// Whether one of the values that the survey has kept does not convert to the field's type.
fn refuses_a_sample(field: &Field, facts: &Facts) -> bool {
    let Ok(converter) = Converter::new(field) else { return false };
    let mut matches = Matches::default();
    let mut rows = 0;
    for text in facts.samples.iter().chain(&facts.misfit) {
        matches.push(text, rows, 0);
        rows += 1;
    }
    let mut faults = Vec::new();
    converter.convert(matches, rows, &mut faults);
    !faults.is_empty()
}
