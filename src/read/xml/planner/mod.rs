//! Works out, once for each kind of element, what the step's paths want of it.
//!
//! The plan for an element holds the paths that are still pending inside it. When a child of a new name
//! comes, [`new_plan`] takes them one hop further, and makes actions of those that arrive. [`predicates`]
//! deals with the hops that have any, [`rows`] with the elements that are rows, [`tree`] with what expressions
//! need, and [`claims`] with the values at which no path arrives.

mod claims;
mod columns;
mod defaults;
mod divided;
mod expected;
mod goal;
mod landmarks;
mod new_plan;
mod predicates;
mod rows;
mod tree;

use std::{ptr, sync::Arc};

pub use claims::PathRef;
use foldhash::HashMap;
pub use goal::TextRules;
pub use predicates::{Branch, Condition, PredicateSet};

use self::{
    claims::Claims,
    divided::TableGates,
    goal::PathGoal,
    rows::{OpenRows, RowSlots},
    tree::NodePlan,
};
use super::{
    XmlSource,
    action::{Action, Depth, SlotId, SpanId, TextTarget, TreeAction},
    collector::CollectorOptions,
    hints::{DataPath, Landmark, NameLog, WrongCase, wrong_root_error},
    inner_rows::RowSlotsId,
    rowless::Reach,
};
use crate::{
    Error, Result,
    rows::{ColumnId, MAIN, PerTable, TableId, Tables},
    xml::{DOCUMENT, ElementKind, Tag, XSI},
    xpath::{Base, Hop, Matcher, Name, NameIndex, NameTest, Tree, is_same},
    xsd::ElementDefaults,
};

/// So many kinds of element are told apart by their names, which lets a hint show what a file has. After that,
/// siblings that the paths treat alike share a kind, so that a file with a million names needs few plans.
const MAX_NAMED_KINDS: usize = 2000;

/// The attributes of `xsi` that are about the markup, and no values.
const XSI_MARKUP: [&str; 3] = ["nil", "schemaLocation", "noNamespaceSchemaLocation"];

/// What to do in one kind of element.
pub struct ElementPlan<'p> {
    /// The document has 0, and its root 1.
    depth: u32,
    pub parent: ElementKind,
    /// As the file spells it. For a kind that several names share, it is that of the latest element.
    pub name: String,
    /// The paths that are pending inside it.
    matcher: Matcher<'p, PathGoal<'p>>,
    /// What is left of the main table's location, if its rows may be further down.
    ways_to_main_rows: Vec<&'p [Hop]>,
    /// The kinds of its children: by their qualified name, and then by their namespace.
    children_by_name: HashMap<String, Vec<(String, ElementKind)>>,
    /// The same after [`MAX_NAMED_KINDS`]: by the pending paths that accept them, and all else that sets them apart.
    children_by_paths: HashMap<Vec<usize>, ElementKind>,

    /// The actions at its start tag are these, then those for its attributes, and then `start_tag_test`.
    start_actions: Vec<Action>,
    /// Each with the slot that takes it. One that is left out has none.
    attributes: Vec<(&'p NameTest, Option<SlotId>)>,
    attribute_index: NameIndex<'p>,
    /// The slots that `xsi:nil` on it makes null.
    nillable_slots: Vec<SlotId>,
    /// Tests those predicates of locations that need only the start tag. Rows inside need not wait for its end.
    start_tag_test: Option<Action>,
    /// The slots that take the text directly in it.
    pub text_slots: Vec<SlotId>,
    /// Those among them that also take the text of its descendants.
    inherited_text_slots: Vec<SlotId>,
    /// The slots that take its text, or an ancestor's, as one number or date.
    typed_slots: Vec<SlotId>,
    /// The slots that take its text as a String, without that of its children, which is unread.
    own_text_slots: Vec<SlotId>,
    end_actions: Vec<Action>,
    /// For `[column()=3]`: the span that it moves on as a cell, and those of its children, by their local name.
    span: Option<SpanId>,
    spans_of_children: Vec<(&'p str, SpanId)>,

    /// Whether all that is in it is accounted for: as markup, as left out, or since unread values are not wanted.
    is_claimed_whole: bool,
    is_text_left_out: bool,
    /// Whether its end has [`Action::EndUnreadText`]. Elements that the step knows are spared that.
    pub ends_unread_text: bool,

    /// Whether something is gathered until it or an ancestor ends. Another thread would not know of that.
    holds_state: bool,
    /// Whether it or an ancestor has values that are unread unless a main row stands in it. A thread that starts
    /// inside knows that only if it starts at a main row.
    awaits_main_row: bool,
    pub may_cut_before: bool,
    /// The table of which it may or may not be an outermost row.
    refused_row_of: Option<TableId>,
    open_rows: PerTable<OpenRows>,
    gates: TableGates,
    /// The slots of the innermost row that it is or stands in, if that is an inner row.
    pub inner_row: Option<RowSlotsId>,
    /// Set if it is in the tree.
    node: Option<NodePlan<'p>>,
    /// The depth of the outermost element around it, found by name, whose end a table's expressions wait for.
    awaited_depths: PerTable<Option<Depth>>,
    pub wrong_case: Option<WrongCase<'p>>,
    data_path: DataPath,
    landmark: Option<Arc<Landmark>>,
    defaults: Option<&'p ElementDefaults>,
}

impl ElementPlan<'_> {
    /// The table of the innermost row that it is, or stands in. That of an enclosing table does not count.
    pub fn table(&self) -> Option<TableId> {
        self.data_path.table
    }

    pub fn has_unread_text(&self) -> bool {
        self.text_slots.is_empty() && !self.is_text_left_out && !self.is_claimed_whole
    }
}

/// A temporary slot for what one column matches in an ancestor of its rows.
#[derive(Clone, Copy)]
pub struct AncestorSlot {
    pub column_slot: SlotId,
    pub reach: Reach,
}

/// How many counters and spans have been planned.
#[derive(Clone, Copy, Default)]
pub struct StateCounts {
    pub counters: u32,
    pub spans: u32,
}

pub struct Planner<'p> {
    source: &'p XmlSource,
    tables: &'p Tables,
    options: CollectorOptions<'p>,
    /// The slot of each table's first column.
    first_slots: PerTable<SlotId>,
    /// By [`ElementKind`].
    plans: Vec<ElementPlan<'p>>,
    pub predicate_sets: Vec<PredicateSet<'p>>,
    /// One for each slot, which is set if that belongs to an ancestor of rows.
    pub slots: Vec<Option<AncestorSlot>>,
    /// Where a cell that is evaluated on the tree stays until it is filed.
    pub scratch_slot: SlotId,
    /// The paths of `expect` have this slot and those after it.
    first_expected_slot: SlotId,
    row_slots: Vec<RowSlots>,
    /// By their table, and by how many inner rows of that table are open.
    row_slots_by_level: HashMap<(TableId, u32), RowSlotsId>,
    /// The names in the expressions' `ancestor::` steps.
    named_bases: Vec<&'p NameTest>,
    pub counts: StateCounts,
    pub claims: Claims,
    pub name_log: NameLog,
    /// A key of `children_by_paths`, kept for its memory.
    paths_key: Vec<usize>,
    /// The claims on one attribute, kept for their memory.
    attribute_claims: Vec<Option<SlotId>>,
}

impl<'p> Planner<'p> {
    pub fn new(source: &'p XmlSource, tables: &'p Tables, options: CollectorOptions<'p>) -> Planner<'p> {
        let mut first_slots = PerTable::new();
        let mut slot_count = 0;
        for (_, table) in tables.iter() {
            first_slots.push(slot_count as SlotId);
            slot_count += table.columns.len();
        }
        let spots = source.paths.iter().flat_map(|paths| &paths.footprint.spots);
        let named_bases =
            spots.filter_map(|spot| if let Base::Ancestor(name) = &spot.base { Some(name) } else { None });
        let mut planner = Planner {
            source,
            tables,
            options,
            first_slots,
            plans: Vec::new(),
            predicate_sets: Vec::new(),
            slots: vec![None; slot_count + 1 + source.expectations.len()],
            scratch_slot: slot_count as SlotId,
            first_expected_slot: slot_count as SlotId + 1,
            row_slots: Vec::new(),
            row_slots_by_level: HashMap::default(),
            named_bases: named_bases.collect(),
            counts: StateCounts::default(),
            claims: Claims::default(),
            name_log: NameLog::default(),
            paths_key: Vec::new(),
            attribute_claims: Vec::new(),
        };
        planner.plan_document();
        planner
    }

    #[inline(always)]
    pub fn plan(&self, element: ElementKind) -> &ElementPlan<'p> {
        &self.plans[element as usize]
    }

    pub fn column_slot(&self, column: ColumnId) -> SlotId {
        self.first_slots[column.table] + column.index as SlotId
    }

    /// Adds the actions for a start tag inside `parent`, and gives the element's kind.
    pub fn start_tag(
        &mut self,
        parent: ElementKind,
        tag: &Tag,
        tree: &mut Tree,
        actions: &mut Vec<Action>,
    ) -> Result<ElementKind> {
        // The document has no tags of its own, so its actions go with the root's.
        if parent == DOCUMENT {
            self.check_root(&tag.name)?;
            actions.extend(&self.plan(DOCUMENT).start_actions);
        }
        let kind = self.kind_of_child(parent, &tag.name);
        let plan = &self.plans[kind as usize];
        if let Some(table) = plan.refused_row_of {
            return Err(self.rows_nest_error(table, &tag.name));
        }
        actions.extend(self.opening(kind, &tag.name, tree));
        actions.extend(&plan.start_actions);
        for (name, index) in tag.attributes.iter().zip(0..) {
            let is_in_tree = self.plan_attribute_node(kind, tag, index, tree, actions);
            self.attribute(kind, name, index, is_in_tree, actions)?;
        }
        self.add_default_attributes(kind, tag, actions);
        actions.extend(self.plan(kind).start_tag_test);
        Ok(kind)
    }

    #[inline]
    fn attribute(
        &mut self,
        element: ElementKind,
        name: &Name,
        index: u32,
        is_in_tree: bool,
        actions: &mut Vec<Action>,
    ) -> Result<()> {
        let plan = &self.plans[element as usize];
        self.name_log.attribute(element, &plan.data_path, name);
        if name.local == "nil" && name.uri == XSI {
            actions.extend(plan.nillable_slots.iter().map(|&slot| Action::Nil { index, slot }));
        }
        self.attribute_claims.clear();
        for candidate in plan.attribute_index.candidates(name) {
            let (test, slot) = plan.attributes[candidate];
            if self.source.rules.attribute(test, name) {
                self.attribute_claims.push(slot);
                actions.extend(slot.map(|slot| Action::Attribute { index, slot }));
            }
        }
        if let Some(action) = plan.span_action(name, index) {
            actions.push(action);
            self.attribute_claims.push(None);
        }
        if self.source.finds_unread {
            self.account_for_attribute(element, name, index, is_in_tree, actions)?;
        }
        actions.extend(self.attribute_claims.iter().flatten().filter_map(|&slot| self.after_match(slot)));
        Ok(())
    }

    /// Adds the actions that report an attribute as unread, or keep it from that. Its claims have been gathered.
    fn account_for_attribute(
        &mut self,
        element: ElementKind,
        name: &Name,
        index: u32,
        is_in_tree: bool,
        actions: &mut Vec<Action>,
    ) -> Result<()> {
        if self.plan(element).is_claimed_whole || (name.uri == XSI && XSI_MARKUP.contains(&name.local)) {
            self.attribute_claims.push(None);
        }
        if is_in_tree {
            actions.extend(self.attribute_claims.is_empty().then_some(Action::Tree(TreeAction::WatchAttribute)));
            self.attribute_claims.push(None);
        } else if self.attribute_claims.is_empty() {
            actions.push(Action::UnreadAttribute { index, path: self.claims.attribute_path(element, name.qualified)? });
        }
        actions.extend(self.claims.weigh(&self.attribute_claims).into_iter().map(Action::MarkRead));
        Ok(())
    }

    pub fn end_tag(&self, element: ElementKind, actions: &mut Vec<Action>) {
        let plan = self.plan(element);
        actions.extend(&plan.end_actions);
        let is_root = plan.depth == 1;
        if is_root {
            actions.extend(&self.plan(DOCUMENT).end_actions);
        }
    }

    pub fn text_target(&self, element: ElementKind) -> Option<TextTarget> {
        match self.plan(element).text_slots[..] {
            _ if self.plan(element).has_content_in_tree() => Some(TextTarget::Tree(element)),
            [] => self.plan(element).has_unread_text().then_some(TextTarget::Unread(element)),
            [slot] => Some(TextTarget::Slot(slot)),
            _ => Some(TextTarget::AllOf(element)),
        }
    }

    /// Whether elements of several names may have this kind.
    pub fn is_shared(&self, element: ElementKind) -> bool {
        element as usize >= MAX_NAMED_KINDS
    }

    pub fn note_name(&mut self, element: ElementKind, name: &str) {
        name.clone_into(&mut self.plans[element as usize].name);
    }

    /// The kind of a child with this name. It is planned if it is new.
    fn kind_of_child(&mut self, parent: ElementKind, name: &Name) -> ElementKind {
        let new_kind = self.plans.len() as ElementKind;
        let above = &self.plans[parent as usize];
        let namesakes = above.children_by_name.get(name.qualified).map_or(&[][..], Vec::as_slice);
        if let Some(&(_, known)) = namesakes.iter().find(|(uri, _)| is_same(uri, name.uri)) {
            return known;
        }

        let mut next_names = above.ways_to_main_rows.iter().map(|hops| &hops[0].name);
        let wrong_case_for = next_names.find(|test| self.source.rules.differs_only_in_case(test, name));
        self.paths_key.clear();
        self.paths_key.extend(above.matcher.accepting(name));
        self.paths_key.push(usize::from(wrong_case_for.is_some()));
        self.paths_key.push(usize::from(self.has_name_of_rows(name)));
        self.paths_key.push(self.span_for_child(above, name.local).map_or(usize::MAX, |span| span as usize));
        self.paths_key.extend(self.named_bases.iter().map(|base| usize::from(self.source.rules.element(base, name))));
        self.paths_key.push(self.defaults_of_child(parent, name).map_or(0, |defaults| ptr::from_ref(defaults).addr()));
        let above = &mut self.plans[parent as usize];
        if let Some(&known) = above.children_by_paths.get(&self.paths_key) {
            return known;
        }

        if (new_kind as usize) < MAX_NAMED_KINDS {
            above.children_by_name.entry(name.qualified.into()).or_default().push((name.uri.into(), new_kind));
        } else {
            above.children_by_paths.insert(self.paths_key.clone(), new_kind);
        }
        let wrong_case = wrong_case_for.map(|wanted| WrongCase { wanted, found: name.qualified.into() });
        self.plan_child(parent, name, wrong_case);
        new_kind
    }

    fn new_slot(&mut self, ancestor: Option<AncestorSlot>) -> SlotId {
        self.slots.push(ancestor);
        self.slots.len() as SlotId - 1
    }

    /// What must follow a match in this slot, if the slot belongs to an ancestor of rows or to `expect`.
    fn after_match(&self, slot: SlotId) -> Option<Action> {
        let log = self.slots[slot as usize].map(|_| Action::LogMatches(slot));
        log.or_else(|| self.expectation(slot).map(|_| Action::CheckExpected(slot)))
    }

    fn check_root(&self, root: &Name) -> Result<()> {
        let paths = &self.source.paths[MAIN];
        let accepts = |first: &Hop| first.any_depth || self.source.rules.element(&first.name, root);
        if paths.locations.iter().any(|location| location.hops.first().is_none_or(accepts)) {
            return Ok(());
        }
        Err(wrong_root_error(&paths.location()[0].name, root))
    }

    fn rows_nest_error(&self, table: TableId, inner: &Name) -> Error {
        let problem = format!(
            "<{}> stands in another possible row, and this predicate cannot tell in time which is the outermost",
            inner.qualified
        );
        Error::new(problem)
            .remedy("Remove `outermost`, or write the location's whole path in place of `//`.")
            .about(table.setting(&self.tables[table].name, "location"))
    }
}
