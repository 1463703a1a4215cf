//! Plans predicates.
//!
//! Whether `<price>` passes `price[unit='kg']/amount` may show only at its end, when the amount has been
//! read already. So the matches of `unit` and of `amount` each go to a temporary slot. At `</price>` the
//! condition is tested, the amount is copied on to its column if it holds, and both slots are cleared.
//!
//! A row is too much to hold that way. For the location `order[total='0']` every `order` is collected as a
//! row. What goes through the test is only the element's name, and its column is the table's filter column.
//! So that column is null in just those rows that fail, and they are dropped when rows are numbered.

use foldhash::HashMap;

use super::{
    AncestorSlot, Planner,
    goal::{Goal, PendingPath, RowGoal, TextRules, Wanted},
    new_plan::PlanDraft,
};
use crate::{
    read::xml::{
        action::{Action, SlotId, SpanId},
        rowless::Reach,
    },
    rows::{ColumnId, Scope},
    xpath::{Comparison, Hop, Leaf, Position, Predicate, number},
};

/// What a filter column takes from an element that passes. Any value would do, and every element has a name.
const FILTER_VALUE: Wanted = Wanted { leaf: &Leaf::Name, rules: TextRules::XPATH, may_nest: false };

/// All that one kind of element is tested for at one of its tags.
#[derive(Default)]
pub struct PredicateSet<'p> {
    pub branches: Vec<Branch<'p>>,
    /// A step may have hundreds of fields such as `p[@name='a']`, `p[@name='b']` and so on. These are not
    /// tried in turn. `@name` is read into this slot, and its text is looked up in `by_key`.
    pub key_slot: Option<SlotId>,
    /// Indices into `branches`. Such a branch has its first condition left out.
    pub by_key: HashMap<&'p str, Vec<usize>>,
    /// The counter of a [gate](super::expected), and the index of a branch that is tried only while that is open.
    pub behind_gates: Vec<(u32, usize)>,
    /// The indices of the other branches.
    pub without_key: Vec<usize>,
    pub temporary_slots: Vec<SlotId>,
    /// The watched slots that its branches move matches to. Another test or a row has yet to take those.
    pub watched_targets: Vec<SlotId>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum TestedAt {
    StartTag,
    EndTag,
}

/// The predicates of one hop, and what follows if they hold.
#[derive(Default)]
pub struct Branch<'p> {
    pub conditions: Vec<Condition<'p>>,
    /// For `[last()]`: what is copied replaces what an earlier element gave.
    pub keeps_only_last: bool,
    /// Each is from a temporary slot to the slot that the matches are meant for.
    pub moves: Vec<(SlotId, SlotId)>,
    /// The temporary slots whose values count as read if it holds. It is empty unless unread values are wanted.
    pub used_slots: Vec<SlotId>,
    /// More of them, each after the [gate](super::divided) that must be open too.
    pub used_behind_gates: Vec<(u32, SlotId)>,
    /// Those of them whose values are then read for certain, with no further test to pass.
    pub read_slots: Vec<SlotId>,
    /// The slot for `expect` that must be checked if it holds.
    pub expected_slot: Option<SlotId>,
}

/// A predicate, with the slot that its path is read into.
pub enum Condition<'p> {
    /// `[2]`. It is apart from `Count`, since a wide table tests it for every column of every cell.
    Nth {
        counter: u32,
        n: u32,
    },
    Count {
        counter: u32,
        comparison: Comparison,
        n: u32,
    },
    Column(SpanId, u32),
    Equals(SlotId, &'p str),
    EqualsNumber(SlotId, f64),
    Exists(SlotId),
    /// It always holds, and opens the gate with this counter. So it stands last.
    OpenGate(u32),
}

impl Condition<'_> {
    fn slot(&self) -> Option<SlotId> {
        match *self {
            Condition::Nth { .. } | Condition::Count { .. } | Condition::Column(..) | Condition::OpenGate(_) => None,
            Condition::Equals(slot, _) | Condition::EqualsNumber(slot, _) | Condition::Exists(slot) => Some(slot),
        }
    }
}

impl<'p> Planner<'p> {
    /// Adds to the draft the paths that have just taken a hop. Gives the action that tests their predicates.
    pub(super) fn follow_through_predicates(
        &mut self,
        draft: &mut PlanDraft<'p>,
        advanced: &[(&'p Hop, PendingPath<'p>)],
        tested_at: TestedAt,
    ) -> Option<Action> {
        let mut builder = SetBuilder {
            planner: self,
            draft,
            set: PredicateSet::default(),
            branches: HashMap::default(),
            tested_slots: Vec::new(),
            slots: HashMap::default(),
        };
        for &(hop, path) in advanced {
            if tested_at == TestedAt::StartTag && builder.planner.is_expected(&path) {
                builder.add_gate(hop, path);
            } else {
                builder.add_path(hop, path);
            }
            if tested_at == TestedAt::StartTag && builder.planner.divides_groups(hop, &path, advanced) {
                builder.add_table_gate(hop, path);
            }
        }
        let set = builder.set;
        if set.branches.is_empty() {
            return None;
        }
        self.predicate_sets.push(set);
        Some(Action::TestPredicates(self.predicate_sets.len() as u32 - 1))
    }
}

struct SetBuilder<'a, 'p> {
    planner: &'a mut Planner<'p>,
    draft: &'a mut PlanDraft<'p>,
    set: PredicateSet<'p>,
    /// The index of each branch, by its hop and first counter. `a[@k]/x` and `a[@k]/y` share one.
    branches: HashMap<(&'p Hop, u32), usize>,
    /// For each branch, the slots that its conditions look at.
    tested_slots: Vec<Vec<SlotId>>,
    /// The temporary slots, by what they read. `a[@k='1']/x` and `a[@k='2']/x` share both of theirs.
    slots: HashMap<(&'p [Hop], Wanted<'p>), SlotId>,
}

impl<'p> SetBuilder<'_, 'p> {
    /// `path` is what is left after `hop`.
    fn add_path(&mut self, hop: &'p Hop, path: PendingPath<'p>) {
        let goal = path.goal;
        match goal.end {
            Goal::Value(wanted, slot) if !hop.predicates.is_empty() || (goal.gate.is_some() && path.has_arrived()) => {
                let branch = if self.planner.is_expected(&path) {
                    let branch = self.own_branch(hop, goal.first_counter, goal.gate);
                    self.set.branches[branch].expected_slot = Some(slot);
                    branch
                } else {
                    self.branch(hop, goal.first_counter)
                };
                let from = self.temporary_slot(path.hops, wanted);
                self.set.branches[branch].moves.push((from, goal.last_slot.unwrap_or(slot)));
                self.note_use(branch, from, self.planner.gate_of_slot(&self.draft.plan, slot));
                self.planner.claims.note_move(from, slot);
                if self.planner.claims.watched(slot).is_some() {
                    self.set.watched_targets.push(slot);
                } else if self.planner.source.finds_unread {
                    self.set.branches[branch].read_slots.push(from);
                }
            }
            Goal::LeftOut(wanted) if !hop.predicates.is_empty() => {
                let branch = self.branch(hop, goal.first_counter);
                let slot = self.temporary_slot(path.hops, wanted);
                self.note_use(branch, slot, None);
            }
            Goal::Row(row) if !hop.predicates.is_empty() => {
                self.draft.paths.push(goal.end.after(path.hops));
                let to = self.filter_slot(row, path.hops.len());
                let branch = self.branch(hop, goal.first_counter);
                let from = self.temporary_slot(&[], FILTER_VALUE);
                self.set.branches[branch].moves.push((from, to));
                self.read_whatever_it_tests(branch);
            }
            end => self.draft.paths.push(end.behind_gate(goal.gate, path.hops)),
        }
    }

    /// Lets a path of `expect` go on behind a new gate, which opens if the element passes `hop`.
    fn add_gate(&mut self, hop: &'p Hop, path: PendingPath<'p>) {
        let branch = self.own_branch(hop, path.goal.first_counter, path.goal.gate);
        let gate = self.new_gate(branch);
        self.read_whatever_it_tests(branch);
        self.draft.paths.push(path.goal.end.behind_gate(Some(gate), path.hops));
    }

    /// Gives the table of a location a gate, which opens if the element passes `hop`.
    fn add_table_gate(&mut self, hop: &'p Hop, path: PendingPath<'p>) {
        let Some(table) = path.goal.end.row_of() else { return };
        let branch = self.branch(hop, path.goal.first_counter);
        let gate = self.new_gate(branch);
        self.draft.plan.gates.add(table, gate);
    }

    /// A gate that closes at each start tag, and opens if the branch then holds.
    fn new_gate(&mut self, branch: usize) -> u32 {
        let gate = self.planner.new_counters(1);
        self.set.branches[branch].conditions.push(Condition::OpenGate(gate));
        self.draft.plan.start_actions.push(Action::ResetCounters { from: gate, to: gate + 1 });
        self.draft.has_gates = true;
        gate
    }

    /// What chooses the rows, or the way to them, is read whichever way it chooses.
    fn read_whatever_it_tests(&mut self, branch: usize) {
        for slot in self.tested_slots[branch].clone() {
            self.planner.claims.release(slot);
            self.note_use(branch, slot, None);
        }
    }

    /// Notes that a branch reads this slot and those that it tests. With a gate, it does so only while that is open.
    fn note_use(&mut self, branch: usize, slot: SlotId, gate: Option<u32>) {
        if !self.planner.source.finds_unread {
            return;
        }
        let slots = self.tested_slots[branch].iter().copied().chain([slot]);
        let branch = &mut self.set.branches[branch];
        match gate {
            Some(gate) => branch.used_behind_gates.extend(slots.map(|slot| (gate, slot))),
            None => branch.used_slots.extend(slots),
        }
    }

    /// The index of the branch for a hop's predicates.
    fn branch(&mut self, hop: &'p Hop, first_counter: u32) -> usize {
        if let Some(&known) = self.branches.get(&(hop, first_counter)) {
            return known;
        }
        let index = self.own_branch(hop, first_counter, None);
        self.branches.insert((hop, first_counter), index);
        index
    }

    /// The same for a new branch, which no other path shares.
    fn own_branch(&mut self, hop: &'p Hop, first_counter: u32, gate: Option<u32>) -> usize {
        let mut branch = self.new_branch(hop, first_counter);
        let index = self.set.branches.len();
        let tested_slots: Vec<SlotId> = branch.conditions.iter().filter_map(Condition::slot).collect();
        match (gate, branch.conditions.first()) {
            (Some(gate), _) => self.set.behind_gates.push((gate, index)),
            (None, Some(&Condition::Equals(slot, text)))
                if self.set.key_slot.is_none_or(|key_slot| key_slot == slot) =>
            {
                branch.conditions.remove(0);
                self.set.key_slot = Some(slot);
                self.set.by_key.entry(text).or_default().push(index);
            }
            _ => self.set.without_key.push(index),
        }
        self.set.branches.push(branch);
        self.tested_slots.push(tested_slots);
        index
    }

    fn new_branch(&mut self, hop: &'p Hop, first_counter: u32) -> Branch<'p> {
        let mut branch = Branch::default();
        let mut counter = first_counter;
        for predicate in &hop.predicates {
            match predicate {
                &Predicate::Nth(n) => branch.conditions.push(Condition::Nth { counter, n }),
                &Predicate::Count(comparison, n) => branch.conditions.push(Condition::Count { counter, comparison, n }),
                &Predicate::Column(n) => {
                    let span = self.draft.plan.span.expect("the parent has a span for each name that is tested so");
                    branch.conditions.push(Condition::Column(span, n));
                }
                Predicate::Last => branch.keeps_only_last = true,
                Predicate::Equals(path, text) => branch.conditions.push(Condition::Equals(self.slot_for(path), text)),
                Predicate::EqualsNumber(path, text) => {
                    let wanted = number(text).expect("the parser has checked it");
                    branch.conditions.push(Condition::EqualsNumber(self.slot_for(path), wanted));
                }
                Predicate::Has(path) => branch.conditions.push(Condition::Exists(self.slot_for(path))),
            }
            counter += u32::from(predicate.counts());
        }
        branch
    }

    /// The slot that a path inside a predicate is read into.
    fn slot_for(&mut self, path: &'p Position) -> SlotId {
        self.temporary_slot(&path.hops, Wanted::new(path, TextRules::XPATH))
    }

    /// The slot that gathers what `hops` lead to from this element, until the element is tested.
    fn temporary_slot(&mut self, hops: &'p [Hop], wanted: Wanted<'p>) -> SlotId {
        *self.slots.entry((hops, wanted)).or_insert_with(|| {
            let slot = self.planner.new_slot(None);
            self.draft.paths.push(Goal::Value(wanted, slot).after(hops));
            self.set.temporary_slots.push(slot);
            self.planner.watch(slot, hops, wanted.leaf);
            slot
        })
    }

    /// The slot for the filter column that tests this element, which stands so many levels above the rows.
    fn filter_slot(&mut self, row: RowGoal, levels: usize) -> SlotId {
        let table = row.table;
        let columns = &self.planner.tables[table].columns;
        let tests_this_level = |&index: &usize| match columns[index].scope {
            Scope::Ancestor { levels: own, .. } => own == levels,
            _ => levels == 0,
        };
        let index = self.planner.tables[table]
            .filters()
            .find(tests_this_level)
            .expect("each hop with predicates has a filter column");
        if levels == 0 {
            return self.planner.slot_in_row(self.draft, row, index);
        }
        let column_slot = self.planner.column_slot(ColumnId { table, index });
        self.draft.is_ancestor_of_rows = true;
        let depth = self.draft.plan.depth;
        let reach = Reach { depth, row_depth: Some(depth + levels as u32) };
        self.planner.new_slot(Some(AncestorSlot { column_slot, reach }))
    }
}
