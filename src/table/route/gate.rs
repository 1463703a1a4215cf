//! Predicates. As a rule one is decided when its element ends, so what is found under it waits in the
//! slots of that element's gate, and is then moved on or dropped.
//!
//! Rows do not wait in a gate. For a location's predicate, the element's name goes through it instead,
//! into a guard column, and the rows are sifted by that later.

use foldhash::HashMap;

use super::{
    Action, Node, Routes, Slot,
    trail::{Goal, Trail, Wanted},
};
use crate::xpath::{Hop, Leaf, Predicate, Start, number};

/// What a guard takes from an element that passes.
const NAME: Wanted = Wanted { leaf: &Leaf::Name, markup: false, nests: false };

/// The predicates that one kind of element is tested by.
#[derive(Default)]
pub struct Gate<'p> {
    pub branches: Vec<Branch<'p>>,
    /// The branches whose first check was that `key` has some text, by that text, and then the others.
    pub key: Option<Slot>,
    pub by_key: HashMap<&'p str, Vec<usize>>,
    pub others: Vec<usize>,
    pub slots: Vec<Slot>,
}

#[derive(Default)]
pub struct Branch<'p> {
    pub checks: Vec<Check<'p>>,
    /// Whether a pass replaces what an earlier one moved.
    pub is_last: bool,
    pub moves: Vec<(Slot, Slot)>,
}

pub enum Check<'p> {
    Nth { counter: u32, n: u32 },
    Equals(Slot, &'p str),
    EqualsNumber(Slot, f64),
    Has(Slot),
}

impl<'p> Routes<'p> {
    /// Takes trails one hop further, and gives the gate for the predicates of that hop.
    pub(super) fn advance(
        &mut self,
        node: &mut Node,
        taken: &[Trail<'p>],
        trails: &mut Vec<Trail<'p>>,
    ) -> Option<Action> {
        let (mut gate, mut branches) = (Gate::default(), HashMap::default());
        let mut channels: HashMap<(&'p [Hop], Wanted<'p>), Slot> = HashMap::default();
        for trail in taken {
            let (hop, rest) = (&trail.hops[0], &trail.hops[1..]);
            let (rest, wanted, slot) = match trail.goal {
                Goal::Value(wanted, slot) if !hop.predicates.is_empty() => (rest, wanted, slot),
                Goal::Row(table) if !hop.predicates.is_empty() => {
                    trails.push(Trail::new(rest, trail.goal));
                    (&[][..], NAME, self.guard(node, table, rest.len()))
                }
                goal => {
                    trails.push(Trail::new(rest, goal));
                    continue;
                }
            };
            let mut channel = |hops, wanted| {
                *channels.entry((hops, wanted)).or_insert_with(|| {
                    let slot = self.new_slot(None);
                    trails.push(Trail::new(hops, Goal::Value(wanted, slot)));
                    slot
                })
            };
            let branch = *branches.entry((hop, trail.counters)).or_insert_with(|| {
                let (mut branch, mut counters) = (Branch::default(), trail.counters..);
                for test in &hop.predicates {
                    match test {
                        Predicate::Nth(n) => {
                            branch.checks.extend(counters.next().map(|counter| Check::Nth { counter, n: *n }))
                        }
                        Predicate::Last => branch.is_last = true,
                        Predicate::Equals(key, text) => {
                            branch.checks.push(Check::Equals(channel(&key.hops, Wanted::new(key, false)), text));
                        }
                        Predicate::EqualsNumber(key, text) => {
                            let slot = channel(&key.hops, Wanted::new(key, false));
                            branch.checks.extend(number(text).map(|number| Check::EqualsNumber(slot, number)));
                        }
                        Predicate::Has(key) => {
                            branch.checks.push(Check::Has(channel(&key.hops, Wanted::new(key, false))))
                        }
                    }
                }
                let index = gate.branches.len();
                match branch.checks.first() {
                    Some(&Check::Equals(key, text)) if *gate.key.get_or_insert(key) == key => {
                        branch.checks.remove(0);
                        gate.by_key.entry(text).or_default().push(index);
                    }
                    _ => gate.others.push(index),
                }
                gate.branches.push(branch);
                index
            });
            gate.branches[branch].moves.push((channel(rest, wanted), trail.held.unwrap_or(slot)));
        }
        gate.slots = channels.into_values().collect();
        (!gate.branches.is_empty()).then(|| {
            self.gates.push(gate);
            Action::Gate(self.gates.len() as u32 - 1)
        })
    }

    /// The slot for the verdict on an element that stands so many levels above a table's rows.
    fn guard(&mut self, node: &mut Node, table: usize, levels: usize) -> Slot {
        let mut guards = self.columns(table).filter(|(_, column)| column.is_guard);
        let found = guards.find(|(_, column)| column.position.start == Start::Up(levels));
        let (own, _) = found.expect("each hop with predicates has a guard");
        node.is_anchor |= levels > 0;
        if levels == 0 { own } else { self.new_slot(Some((own, node.depth))) }
    }
}
