//! Makes the plan for a kind of element that has not been met before.

use std::{collections::BTreeSet, sync::Arc};

use foldhash::HashMap;

use super::{
    AncestorSlot, ElementPlan, Planner,
    divided::TableGates,
    goal::{Goal, PendingPath, RowGoal, TextRules, Wanted, drop_duplicates},
    predicates::TestedAt,
    rows::OpenRows,
};
use crate::{
    read::xml::{
        action::{Action, SlotId},
        hints::{DataPath, WrongCase},
        inner_rows::RowSlotsId,
        rowless::Reach,
    },
    rows::{ColumnId, MAIN, PerTable, TableId},
    step::Repair,
    xml::{DOCUMENT, ElementKind, Leniency},
    xpath::{Hop, Leaf, Matcher, Name, NameIndex, NameTest, Position, Predicate, Start},
    xsd::SchemaDefaults,
};

/// A plan while it is being made.
pub(super) struct PlanDraft<'p> {
    pub plan: ElementPlan<'p>,
    /// The paths at this element. Some have arrived, and the others go on inside it.
    pub paths: Vec<PendingPath<'p>>,
    /// The rows that it is, each with its slots if it is an inner row.
    pub rows: Vec<(RowGoal, Option<RowSlotsId>)>,
    /// Whether it has values in the log: for rows further down, or as the row of an enclosing table.
    pub is_ancestor_of_rows: bool,
    /// Whether its start tag may open a gate: for a path of `expect`, or for a [table](super::divided).
    pub has_gates: bool,
    /// Whether no path leads to it or through it, and no row can stand in it.
    is_unknown: bool,

    // At the end tag, matches are closed first. Then come these, in this order, since each may feed the next.
    last_moves: Vec<Action>,
    sorts: Vec<Action>,
    end_tag_test: Option<Action>,
    pub evaluations: Vec<Action>,
    pub enclosing_row_ends: Vec<Action>,
    pub row_ends: Vec<Action>,
}

/// How far below an element some rows are.
#[derive(Clone, Copy, Default)]
pub(super) struct Distance {
    levels: usize,
    /// Whether there is a `//` on the way, so that they may be further down than that.
    or_more: bool,
}

impl<'p> Planner<'p> {
    /// Adds the first plan, at which the location of each root table starts.
    pub(super) fn plan_document(&mut self) {
        let mut draft = PlanDraft::new(0, DataPath::default(), self);
        for table in self.tables.roots() {
            let goal = Goal::Row(RowGoal { table, parent: None });
            draft.paths.extend(self.source.paths[table].locations.iter().map(|location| goal.after(&location.hops)));
        }
        draft.plan.defaults = self.options.defaults.and_then(SchemaDefaults::document);
        draft.plan.is_claimed_whole = !self.source.finds_unread;
        draft.paths.extend(self.expected_paths());
        if self.source.finds_unread {
            for path in &self.source.left_out {
                draft.paths.push(Goal::LeftOut(Wanted::left_out(path)).after(&path.position.hops));
            }
        }
        self.finish(draft, None);
    }

    /// Adds the plan for a child of `parent`.
    pub(super) fn plan_child(&mut self, parent: ElementKind, name: &Name, wrong_case: Option<WrongCase<'p>>) {
        let kind = self.plans.len() as ElementKind;
        let above = &self.plans[parent as usize];
        let descent = above.matcher.descend(name);

        let mut draft = PlanDraft::new(above.depth + 1, above.data_path.child(name), self);
        draft.plan.inherited_text_slots = above.inherited_text_slots.clone();
        draft.plan.holds_state = above.holds_state;
        draft.plan.awaits_main_row = above.awaits_main_row;
        draft.plan.parent = parent;
        draft.plan.open_rows.clone_from(&above.open_rows);
        draft.plan.gates.clone_from(&above.gates);
        draft.plan.inner_row = above.inner_row;
        draft.plan.awaited_depths.clone_from(&above.awaited_depths);
        draft.plan.defaults = self.defaults_of_child(parent, name);
        draft.plan.landmark = self.new_landmark(parent, name, &descent.advanced).map(Arc::new);
        if draft.plan.landmark.is_some() {
            draft.plan.start_actions.push(Action::NoteLandmark(kind));
        }
        draft.plan.span = self.span_for_child(above, name.local);
        draft.plan.start_actions.extend(draft.plan.span.map(Action::NextSpan));
        draft.plan.name = name.qualified.into();
        draft.plan.is_claimed_whole = above.is_claimed_whole;
        for &slot in &above.typed_slots {
            draft.plan.start_actions.push(Action::SeparateChild(slot));
            draft.plan.end_actions.push(Action::SeparateChild(slot));
            if above.inherited_text_slots.contains(&slot) {
                draft.plan.typed_slots.push(slot);
            }
        }
        draft.plan.start_actions.extend(above.own_text_slots.iter().copied().map(Action::PartText));
        if self.source.finds_unread && self.is_shared(kind) {
            draft.plan.start_actions.push(Action::NoteName(kind));
        }
        if wrong_case.is_some() {
            draft.plan.start_actions.push(Action::WrongCase(kind));
        }
        draft.plan.wrong_case = wrong_case;
        let may_hold_rows = descent.searching.iter().any(|path| path.goal.end.row_of().is_some());
        draft.is_unknown = descent.advanced.is_empty() && (above.table().is_some() || !may_hold_rows);
        draft.paths = descent.searching;

        self.name_log.element(&draft.plan.data_path);
        if descent.advanced.is_empty() && !above.is_claimed_whole {
            self.name_log.unknown_element();
        }
        if let Some(hops_left) = above.ways_to_main_rows.iter().map(|hops| hops.len()).min() {
            let is_nearer = |path: &PendingPath| path.goal.end.row_of() == Some(MAIN) && path.hops.len() < hops_left;
            if descent.advanced.iter().any(|(_, path)| is_nearer(path)) {
                self.name_log.reached(hops_left - 1);
            } else if parent != DOCUMENT {
                self.name_log.stood_instead(hops_left, name);
            }
        }

        self.note_kept_names(&descent.advanced);

        // A location such as `order[@paid]` is tested at the start tag, so that nothing is held while the rows
        // inside are read. All other predicates are tested at the end tag, when the values have come.
        let holds_rows =
            descent.advanced.iter().any(|(_, path)| path.goal.end.row_of().is_some() && !path.has_arrived());
        let is_early = |(hop, path): &(&Hop, PendingPath)| {
            (path.goal.end.row_of().is_some() && hop.is_decided_by_tag()) || self.needs_gate(hop, path, holds_rows)
        };
        let (early, late): (Vec<_>, Vec<_>) = descent.advanced.into_iter().partition(is_early);
        draft.plan.start_tag_test = self.follow_through_predicates(&mut draft, &early, TestedAt::StartTag);
        draft.end_tag_test = self.follow_through_predicates(&mut draft, &late, TestedAt::EndTag);
        self.finish(draft, Some(name));
    }

    /// Starts the paths that set out from this element, and gives actions to those that end at it.
    fn finish(&mut self, mut draft: PlanDraft<'p>, name: Option<&Name>) {
        let is_in_held_state = draft.plan.holds_state;
        let is_main_row_awaited_above = draft.plan.awaits_main_row;
        drop_duplicates(&mut draft.paths);
        let arrived = draft.paths.iter().filter(|path| path.has_arrived());
        let rows = Vec::from_iter(
            arrived.filter_map(|path| if let Goal::Row(row) = path.goal.end { Some(row) } else { None }),
        );
        for row in rows {
            self.start_row_or_anchor(&mut draft, row);
        }
        for (table, distances) in self.distances_to_rows(&draft.paths).into_iter_enumerated() {
            if !distances.is_empty() {
                self.start_ancestor_fields(&mut draft, table, &distances);
                self.start_footprint_of_ancestor(&mut draft, name, table, &distances);
            }
        }
        drop_duplicates(&mut draft.paths);
        self.plan_node(&mut draft);

        let (arrived, mut pending): (Vec<_>, Vec<_>) = draft.paths.drain(..).partition(|path| path.has_arrived());
        let marks = self.marks_for_text(&draft.plan, &arrived);
        for path in arrived {
            match path.goal.end {
                Goal::Value(wanted, slot) => {
                    let gates = marks.iter().filter(|(marked, _)| *marked == slot).map(|&(_, gate)| gate);
                    self.read_value(&mut draft.plan, wanted, slot, gates.collect());
                }
                Goal::LeftOut(wanted) => draft.plan.leave_out(wanted),
                Goal::RefusedRow(table) => draft.plan.refused_row_of = Some(table),
                Goal::Row(_) | Goal::Keep(_) => {}
            }
        }
        self.add_spans(&mut draft.plan, &pending);
        let has_counters = self.add_counters(&mut draft.plan, &mut pending);
        self.add_last_slots(&mut draft, &mut pending);

        let mut plan = draft.plan;
        plan.end_actions.extend(draft.last_moves);
        plan.end_actions.extend(draft.sorts);
        plan.end_actions.extend(draft.end_tag_test);
        plan.end_actions.extend(draft.evaluations);
        // A counter, or anything left to do at the end tag, ties all that is inside to one thread.
        plan.holds_state |= has_counters || draft.has_gates || !plan.spans_of_children.is_empty();
        plan.holds_state |= plan.is_in_tree() || !plan.end_actions.is_empty() || !draft.row_ends.is_empty();
        // These actions do not, since the log is replayed in order whichever thread wrote it.
        plan.end_actions.extend(draft.enclosing_row_ends);
        if draft.is_ancestor_of_rows {
            plan.end_actions.push(Action::LogLeave(plan.depth));
        }
        plan.end_actions.extend(draft.row_ends);
        // If one thread must read all of each `<day>`, the days can still be shared out.
        let holds_rows = pending.iter().any(|path| path.goal.end.row_of().is_some());
        plan.may_cut_before |= plan.holds_state && !is_in_held_state && holds_rows && !is_main_row_awaited_above;
        plan.text_slots.extend(&plan.inherited_text_slots);
        if draft.is_unknown && plan.has_unread_text() && !plan.has_content_in_tree() {
            plan.ends_unread_text = true;
            plan.end_actions.push(Action::EndUnreadText);
        }
        let to_main_rows = pending.iter().filter(|path| path.goal.end.row_of() == Some(MAIN));
        plan.ways_to_main_rows = to_main_rows.map(|path| path.hops).collect();
        plan.matcher = Matcher::new(pending, &self.source.rules);
        self.plans.push(plan);
    }

    /// Starts the fields that lead up to this element from rows further down.
    ///
    /// For the location `shop/orders/order`, the field `../day` becomes the path `day` in `<orders>`.
    fn start_ancestor_fields(&mut self, draft: &mut PlanDraft<'p>, table: TableId, distances: &[Distance]) {
        let depth = draft.plan.depth;
        for (column, position) in self.fields(table) {
            let row_depth = match position.start {
                Start::Document if depth == 0 => None,
                Start::Up(levels @ 1..) if distances.iter().any(|distance| distance.may_be(levels)) => {
                    Some(depth + levels as u32)
                }
                Start::Document | Start::Up(_) => continue,
            };
            let reach = Reach { depth, row_depth };
            let slot = self.start_logged_field(draft, column, position, reach);
            if table == MAIN && self.source.finds_unread && !self.reaches_all_rows(reach, distances) {
                self.watch(slot, &position.hops, &position.leaf);
                draft.plan.awaits_main_row = true;
                // Under `//`, only a thread that has seen all of this element knows at which depths it has rows.
                draft.plan.holds_state |= row_depth.is_some() && distances.iter().any(|distance| distance.or_more);
            }
        }
    }

    /// Whether each row in the file takes the value. It is then never unread, since in a file without rows none is.
    fn reaches_all_rows(&self, reach: Reach, distances: &[Distance]) -> bool {
        let takes_it = |distance: &Distance| {
            reach
                .row_depth
                .is_none_or(|row_depth| !distance.or_more && row_depth == reach.depth + distance.levels as u32)
        };
        let has_one_root = !Leniency::of(&self.source.settings).allows(Repair::SeveralDocuments);
        reach.depth <= 1 && has_one_root && distances.iter().all(takes_it)
    }

    /// Starts a field whose matches belong to this element in the log, and gives the slot that they pass through.
    pub(super) fn start_logged_field(
        &mut self,
        draft: &mut PlanDraft<'p>,
        column: ColumnId,
        position: &'p Position,
        reach: Reach,
    ) -> SlotId {
        let slot = self.new_slot(Some(AncestorSlot { column_slot: self.column_slot(column), reach }));
        self.start_field(draft, column, position, slot);
        draft.is_ancestor_of_rows = true;
        slot
    }

    /// For each table, how far below an element with these paths its rows may be.
    fn distances_to_rows(&self, paths: &[PendingPath]) -> PerTable<Vec<Distance>> {
        let mut all: PerTable<Vec<Distance>> = PerTable::new();
        for (id, table) in self.tables.iter() {
            let own_paths = paths.iter().filter(|path| path.goal.end.row_of() == Some(id));
            let mut distances: Vec<_> = own_paths.map(|path| Distance::default().plus(path.hops)).collect();
            if let Some(parent) = table.parent {
                for location in &self.source.paths[id].locations {
                    distances.extend(all[parent].iter().map(|to_parent| to_parent.plus(&location.hops)));
                }
            }
            all.push(distances);
        }
        all
    }

    /// Starts a field's path at this element. Its matches are to end up in `slot`.
    pub(super) fn start_field(
        &mut self,
        draft: &mut PlanDraft<'p>,
        column: ColumnId,
        position: &'p Position,
        mut slot: SlotId,
    ) {
        let wanted = Wanted::new(position, TextRules::of_field(&self.tables[column].field, self.source.finds_unread));
        // In `<a>1<a>2</a></a>`, `.//a` finds "2" before "12". So matches are sorted when this element ends.
        if wanted.may_nest {
            let unsorted = self.new_slot(None);
            draft.sorts.push(Action::MoveSorted { from: unsorted, to: slot });
            self.claims.note_move(unsorted, slot);
            slot = unsorted;
        }
        draft.paths.push(Goal::Value(wanted, slot).after(&position.hops));
    }

    /// A position has arrived at this element. Adds the actions that put its match into `target`.
    ///
    /// A match of its text is marked as read for each of `marks`: always, or while the gate with that counter is open.
    fn read_value(
        &mut self,
        plan: &mut ElementPlan<'p>,
        wanted: Wanted<'p>,
        target: SlotId,
        marks: BTreeSet<Option<u32>>,
    ) {
        let is_name = matches!(wanted.leaf, Leaf::Name | Leaf::LocalName);
        if let Leaf::Attribute(test) = wanted.leaf {
            return plan.add_attribute(test, Some(target));
        }
        if is_name && plan.depth == 0 {
            // The document has no name.
            return;
        }

        // A slot reads one match at a time. So a match that may have another inside it gets a slot of its own.
        let mut slot = target;
        let mut then = self.after_match(target);
        if wanted.may_nest {
            slot = self.new_slot(None);
            plan.start_actions.push(Action::MarkPlace(slot));
            then = Some(Action::Move { from: slot, to: target });
        }
        if is_name {
            // A name is known at once, so rows inside the element need not wait for it.
            plan.start_actions.push(Action::Name { slot, local: *wanted.leaf == Leaf::LocalName });
            plan.start_actions.extend(then);
            return;
        }

        if !wanted.rules.is_markup && plan.defaults.is_some_and(|defaults| defaults.text.is_some()) {
            plan.end_actions.push(Action::DefaultText { element: self.plans.len() as ElementKind, slot });
        }
        if wanted.rules.is_typed {
            plan.typed_slots.push(slot);
        } else if *wanted.leaf == Leaf::Element && !wanted.is_whole() {
            plan.own_text_slots.push(slot);
        }
        if *wanted.leaf == Leaf::OwnText {
            plan.text_slots.push(slot);
            plan.end_actions.push(Action::CloseIfAny { slot, is_read: !marks.is_empty() });
        } else if wanted.rules.is_markup {
            plan.nillable_slots.push(slot);
            plan.is_claimed_whole = true;
            plan.start_actions.push(Action::OpenMarkup(slot));
            plan.end_actions.push(Action::CloseMarkup(slot));
        } else {
            plan.nillable_slots.push(slot);
            let slots = if wanted.rules.with_children { &mut plan.inherited_text_slots } else { &mut plan.text_slots };
            slots.push(slot);
            plan.end_actions.push(Action::Close(slot));
        }
        if *wanted.leaf == Leaf::Element {
            let action =
                |gate: Option<u32>| gate.map_or(Action::MarkRead(slot), |gate| Action::MarkReadBehind { slot, gate });
            plan.end_actions.extend(marks.into_iter().map(action));
        }
        plan.end_actions.extend(then);
    }

    /// `a[2]` counts the children of this element. Gives each such hop its counters, and tells if there are any.
    fn add_counters(&mut self, plan: &mut ElementPlan, pending: &mut [PendingPath<'p>]) -> bool {
        let first = self.counts.counters;
        let mut counters_by_hop = HashMap::default();
        for path in pending {
            let hop = &path.hops[0];
            let count = hop.predicates.iter().filter(|predicate| predicate.counts()).count();
            if count == 0 {
                continue;
            }
            // `a[2]/x` and `a[2]/y` are tested together. But a location may be tested at the start tag, apart.
            let is_location = path.goal.end.row_of().is_some();
            path.goal.first_counter = if self.is_expected(path) {
                // It counts only while its own gate is open.
                self.new_counters(count)
            } else {
                *counters_by_hop.entry((hop, is_location)).or_insert_with(|| self.new_counters(count))
            };
        }
        let has_counters = self.counts.counters > first;
        if has_counters {
            plan.start_actions.push(Action::ResetCounters { from: first, to: self.counts.counters });
        }
        has_counters
    }

    /// Gives the first of so many.
    pub(super) fn new_counters(&mut self, count: usize) -> u32 {
        self.counts.counters += count as u32;
        self.counts.counters - count as u32
    }

    /// Which `a[last()]` is the last shows only when this element ends. Until then its matches wait in a slot.
    fn add_last_slots(&mut self, draft: &mut PlanDraft, pending: &mut [PendingPath]) {
        for path in pending {
            if let Goal::Value(_, target) = path.goal.end
                && path.hops[0].predicates.last() == Some(&Predicate::Last)
            {
                let slot = self.new_slot(None);
                path.goal.last_slot = Some(slot);
                draft.last_moves.push(Action::Move { from: slot, to: target });
            }
        }
    }

    /// The plain paths of a table's fields. A union has several.
    pub(super) fn fields(&self, table: TableId) -> impl Iterator<Item = (ColumnId, &'p Position)> + use<'p> {
        let fields = self.source.paths[table].fields.iter().enumerate();
        fields.flat_map(move |(index, field)| field.streamed.iter().map(move |path| (ColumnId { table, index }, path)))
    }
}

impl<'p> ElementPlan<'p> {
    fn add_attribute(&mut self, test: &'p NameTest, slot: Option<SlotId>) {
        self.attribute_index.add(test, false, self.attributes.len());
        self.attributes.push((test, slot));
    }

    /// A path of `left_out` has arrived at this element.
    fn leave_out(&mut self, wanted: Wanted<'p>) {
        match wanted.leaf {
            Leaf::Attribute(test) => self.add_attribute(test, None),
            _ if wanted.rules.is_markup => self.is_claimed_whole = true,
            _ => self.is_text_left_out = true,
        }
    }
}

impl<'p> PlanDraft<'p> {
    fn new(depth: u32, data_path: DataPath, planner: &Planner<'p>) -> PlanDraft<'p> {
        let plan = ElementPlan {
            depth,
            parent: DOCUMENT,
            name: String::new(),
            matcher: Matcher::new(Vec::new(), &planner.source.rules),
            ways_to_main_rows: Vec::new(),
            children_by_name: HashMap::default(),
            children_by_paths: HashMap::default(),
            start_actions: Vec::new(),
            attributes: Vec::new(),
            attribute_index: NameIndex::default(),
            nillable_slots: Vec::new(),
            start_tag_test: None,
            text_slots: Vec::new(),
            inherited_text_slots: Vec::new(),
            typed_slots: Vec::new(),
            own_text_slots: Vec::new(),
            end_actions: Vec::new(),
            span: None,
            spans_of_children: Vec::new(),
            is_claimed_whole: false,
            is_text_left_out: false,
            ends_unread_text: false,
            holds_state: false,
            awaits_main_row: false,
            may_cut_before: false,
            refused_row_of: None,
            open_rows: planner.tables.map(|_| OpenRows::default()),
            gates: TableGates::default(),
            inner_row: None,
            node: None,
            awaited_depths: planner.tables.map(|_| None),
            wrong_case: None,
            data_path,
            landmark: None,
            defaults: None,
        };
        PlanDraft {
            plan,
            paths: Vec::new(),
            rows: Vec::new(),
            is_ancestor_of_rows: false,
            has_gates: false,
            is_unknown: false,
            last_moves: Vec::new(),
            sorts: Vec::new(),
            end_tag_test: None,
            evaluations: Vec::new(),
            enclosing_row_ends: Vec::new(),
            row_ends: Vec::new(),
        }
    }
}

impl Distance {
    fn plus(self, hops: &[Hop]) -> Distance {
        Distance { levels: self.levels + hops.len(), or_more: self.or_more || hops.iter().any(|hop| hop.any_depth) }
    }

    pub fn may_be(self, levels: usize) -> bool {
        levels == self.levels || (self.or_more && levels > self.levels)
    }
}
