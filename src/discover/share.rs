//! How many of the values in an outline a step reads. A *value* is an attribute, or a text that is not blank.
//!
//! An outline holds counts and no documents, so it cannot tell how many `order[total > 5]` there are. Where only
//! the data can tell, the answer says so.

use foldhash::{HashMap, HashSet};

use super::{
    NodeId, Outline, Proposal,
    claims::{Claim, TableRows, field_claims, read_tables},
    facts::PairKey,
};
use crate::{
    Step,
    step::{Context, Field, Many, Table, Type, Unread},
    xpath::{Leaf, Position, Predicate},
};

/// How much of some documents a step reads. Schemas, signatures and type annotations do not count.
#[derive(Clone, Debug, Default)]
pub struct ReadShare {
    /// How many values there are.
    pub values: u64,
    /// The nodes that have or may have unread values, in document order.
    pub rest: Vec<UnreadNode>,
}

/// A node whose values are not all read.
#[derive(Clone, Copy, Debug)]
pub struct UnreadNode {
    pub node: NodeId,
    /// How many values it has.
    pub values: u64,
    /// How many of them are not read, unless only the data can tell.
    pub unread: Option<u64>,
}

impl ReadShare {
    /// How many values are known not to be read.
    pub fn unread(&self) -> u64 {
        self.rest.iter().filter_map(|node| node.unread).sum()
    }

    /// Whether no other values may be unread.
    pub fn is_exact(&self) -> bool {
        self.rest.iter().all(|node| node.unread.is_some())
    }
}

/// Which of a node's values one field reads.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Portion {
    All,
    /// Those in the element that has this number among its siblings, as for `item[2]`.
    Numbered {
        element: NodeId,
        number: u64,
    },
    /// Those in the name/value children whose `key` is this name, as for `f[@name='id']`.
    Keyed {
        key: NodeId,
        name: String,
    },
    /// Only the data can tell.
    Some,
}

/// What all fields read of each node.
struct Portions<'a> {
    outline: &'a Outline,
    by_node: HashMap<NodeId, HashSet<Portion>>,
}

impl Outline {
    /// `proposal` is that for the step's rows. If the step has all of one for the whole document, nothing is unread.
    pub fn read_share(&self, step: &Step, context: &Context, proposal: Option<&Proposal>) -> ReadShare {
        let mut portions = Portions { outline: self, by_node: HashMap::default() };
        for (rows, fields) in read_tables(step, context, Some(self)) {
            portions.add_table(&rows, fields, step, context);
        }
        let mut share = ReadShare::default();
        for node in self.walk(self.roots(), |_| true).into_iter().filter(|&node| self.holds_data(node)) {
            let values = self.value_count(node);
            let unread = portions.unread(node, values);
            share.values += values;
            if unread != Some(0) {
                share.rest.push(UnreadNode { node, values, unread });
            }
        }
        if proposal.is_some_and(|proposal| proposal.is_whole && has_all_of(step, proposal)) {
            share.rest.clear();
        }
        share
    }

    /// Whether a node has values, and is no part of a schema, a signature or a type annotation.
    pub fn holds_data(&self, node: NodeId) -> bool {
        self.value_count(node) > 0 && !self.lineage(node).any(|above| self.is_description(above))
    }

    fn value_count(&self, id: NodeId) -> u64 {
        let node = &self[id];
        if node.is_attribute() { node.count } else { node.with_text + node.texts_after_child }
    }
}

/// Whether a step reads all that a proposal does, under whatever names and types.
fn has_all_of(step: &Step, proposal: &Proposal) -> bool {
    fn has_all(fields: &[Field], tables: &[Table], wanted_fields: &[Field], wanted_tables: &[Table]) -> bool {
        let way = |field: &Field| {
            (
                field.position.clone(),
                field.kind == Type::Xml,
                field.all_text,
                field.many == Many::First || field.many == Many::Last,
            )
        };
        let ways: HashSet<_> = fields.iter().map(way).collect();
        let has_table = |wanted: &Table| {
            let mut same = tables.iter().filter(|it| it.location == wanted.location && !it.off && !it.outermost);
            same.any(|table| has_all(&table.fields, &table.tables, &wanted.fields, &wanted.tables))
        };
        wanted_fields.iter().all(|field| ways.contains(&way(field))) && wanted_tables.iter().all(has_table)
    }
    step.skip == 0 && step.limit == 0 && has_all(&step.fields, &step.tables, &proposal.fields, &proposal.tables)
}

impl Portions<'_> {
    fn add_table(&mut self, rows: &TableRows, fields: &[Field], step: &Step, context: &Context) {
        for tested in &rows.tested {
            self.add(tested.nodes_in(self.outline), &Portion::Some);
        }
        for field in fields {
            // In a step that ignores unread values, an element's text includes those of its children.
            let all_text = field.all_text || (step.unread == Unread::Ignore && field.kind != Type::Xml);
            let claims = field_claims(rows, &Field { all_text, ..field.clone() }, context);
            let takes_one = matches!(field.many, Many::First | Many::Last);
            for claim in &claims {
                let starts = self.outline.follow_hops(None, &claim.row);
                let has_rivals = || {
                    claims.iter().any(|other| other.position != claim.position)
                        || self.outline.passes_a_list(&starts, &claim.position)
                };
                let is_sure = rows.are_all && claim.is_sure(Some(self.outline)) && !(takes_one && has_rivals());
                self.add_claim(claim, &starts, is_sure);
            }
        }
    }

    /// Adds what a claim reads from the rows in `starts`, and the keys that its predicates test.
    fn add_claim(&mut self, claim: &Claim, starts: &[NodeId], is_sure: bool) {
        let outline = self.outline;
        let Position { start, hops, .. } = &claim.position;
        let mut portion = if is_sure { Portion::All } else { Portion::Some };
        for (index, hop) in hops.iter().enumerate() {
            for predicate in &hop.predicates {
                let so_far = Position { start: *start, hops: hops[..=index].into(), leaf: Leaf::Element };
                let elements = outline.follow_position(starts, &so_far);
                let keys = predicate.path().map(|path| outline.follow_position(&elements, path)).unwrap_or_default();
                portion = match (portion, self.passing(predicate, &elements, &keys)) {
                    (only, Portion::All) | (Portion::All, only) => only,
                    _ => Portion::Some,
                };
                self.add(keys, &portion);
            }
        }
        self.add(claim.nodes_in(outline), &portion);
    }

    /// Which of some elements pass a predicate. `keys` are the nodes that it tests.
    fn passing(&self, predicate: &Predicate, elements: &[NodeId], keys: &[NodeId]) -> Portion {
        let stand_alone = elements.iter().all(|&element| self.outline[element].max_per_parent == 1);
        match (predicate, elements, keys) {
            (Predicate::Nth(1) | Predicate::Last, [_], _) if stand_alone => Portion::All,
            (&Predicate::Nth(number), &[element], _) => Portion::Numbered { element, number: number.into() },
            (Predicate::Equals(_, name), &[element], &[key])
                if self.outline[key].parents_named() == self.outline[element].count =>
            {
                Portion::Keyed { key, name: name.clone() }
            }
            _ => Portion::Some,
        }
    }

    fn add(&mut self, nodes: Vec<NodeId>, portion: &Portion) {
        for node in nodes {
            self.by_node.entry(node).or_default().insert(portion.clone());
        }
    }

    /// How many of a node's values no field reads, unless only the data can tell.
    fn unread(&self, node: NodeId, values: u64) -> Option<u64> {
        let Some(portions) = self.by_node.get(&node) else { return Some(values) };
        let left_by = |portion: &Portion| match *portion {
            Portion::All => Some(0),
            Portion::Numbered { element, .. } => {
                let is_read = |number| portions.contains(&Portion::Numbered { element, number });
                (1..=self.outline[element].max_per_parent).all(is_read).then_some(0)
            }
            Portion::Keyed { key, .. } => Some(self.under_other_names(node, key, portions).min(values)),
            Portion::Some => None,
        };
        let answers: HashSet<Option<u64>> = portions.iter().map(left_by).collect();
        match Vec::from_iter(&answers)[..] {
            [&only] => only,
            // Two ways of choosing may take the same values or others, unless one of them leaves none.
            _ => answers.contains(&Some(0)).then_some(0),
        }
    }

    /// How many name/value children may hold a node's value under a name that no field asks for.
    fn under_other_names(&self, node: NodeId, key: NodeId, portions: &HashSet<Portion>) -> u64 {
        let names = &self.outline[key].keys;
        let has_value = |name: &PairKey| name.values.iter().any(|value| value.path == node.0);
        // A survey notes which names have a value only for the nodes that stand beside the key.
        let is_noted = names.iter().any(has_value);
        let is_read = |name: &PairKey| portions.contains(&Portion::Keyed { key, name: name.name.to_string() });
        names.iter().filter(|name| !is_read(name) && (!is_noted || has_value(name))).map(|name| name.count).sum()
    }
}
