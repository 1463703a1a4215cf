//! Plans which nodes go into the tree: those in the footprints of the step's expressions.
//!
//! Each spot of a footprint is followed as a path, from the element that is its base. An element is in the tree
//! if such a path leads to it or through it, or if it lies between an element of the tree and a row.

use super::{
    ElementPlan, Planner,
    goal::{Goal, KeepGoal, PendingPath},
    new_plan::{Distance, PlanDraft},
};
use crate::{
    read::xml::{
        action::{Action, Depth, TreeAction},
        tree_builder::NOT_KEPT,
    },
    rows::TableId,
    xml::{ElementKind, Tag, XSI},
    xpath::{Base, Hop, Name, NameTest, Part, Spot, Tree},
};

/// What the tree keeps of one kind of element. Each depth is the one for which it is kept.
#[derive(Clone, Default)]
pub struct NodePlan<'p> {
    kept_for: Depth,
    /// Set if all its texts and elements are kept, at any depth.
    whole_for: Option<Depth>,
    /// The goal for which its markup, or that of an element around it, is kept.
    in_markup: Option<KeepGoal<'p>>,
    /// Whether its own texts, comments and instructions are kept.
    pub has_content: bool,
    attributes: Vec<(&'p NameTest, KeepGoal<'p>)>,
    ids_for: Option<Depth>,
}

impl ElementPlan<'_> {
    pub fn is_in_tree(&self) -> bool {
        self.node.is_some()
    }

    /// Whether its texts, comments and instructions go into the tree.
    pub fn has_content_in_tree(&self) -> bool {
        self.node.as_ref().is_some_and(|node| node.has_content)
    }
}

impl<'p> Planner<'p> {
    /// Starts the spots whose base is the row or the anchor that this element is.
    pub(super) fn start_footprint_of_row(&self, draft: &mut PlanDraft<'p>, table: TableId) {
        let spots = &self.source.paths[table].footprint.spots;
        let own_bases: &[Base] = if draft.plan.depth == 0 { &[Base::Up(0), Base::Document] } else { &[Base::Up(0)] };
        for spot in spots.iter().filter(|spot| own_bases.contains(&spot.base)) {
            draft.start_spot(spot);
        }
    }

    /// Starts the spots whose base is this element, which has rows so far below it. The document has no name.
    pub(super) fn start_footprint_of_ancestor(
        &mut self,
        draft: &mut PlanDraft<'p>,
        name: Option<&Name>,
        table: TableId,
        distances: &[Distance],
    ) {
        for spot in &self.source.paths[table].footprint.spots {
            let is_base = match (&spot.base, name) {
                (Base::Up(0), _) | (Base::Document, Some(_)) => false,
                (Base::Up(levels), _) => distances.iter().any(|distance| distance.may_be(*levels)),
                (Base::Ancestor(test), Some(name)) => self.source.rules.element(test, name),
                (Base::Ancestor(test), None) => *test == NameTest::Any,
                (Base::Document, None) => true,
            };
            if !is_base {
                continue;
            }
            draft.start_spot(spot);
            if spot.looks_ahead() && !matches!(spot.base, Base::Up(_)) {
                draft.plan.awaited_depths[table].get_or_insert(draft.plan.depth as Depth);
            }
        }
    }

    /// The depth of the element at whose end all has come that a row's expressions can reach.
    pub(super) fn ready_at(&self, row: &ElementPlan, table: TableId) -> Depth {
        let depth = row.depth as usize;
        let awaited = self.source.paths[table].footprint.spots.iter().filter(|spot| spot.looks_ahead());
        let above =
            awaited.filter_map(|spot| if let Base::Up(levels) = spot.base { depth.checked_sub(levels) } else { None });
        above.chain(row.awaited_depths[table].map(usize::from)).fold(depth, usize::min) as Depth
    }

    /// Notes the names that the paths of footprints have found, so that a misspelt one can be told.
    pub(super) fn note_kept_names(&mut self, advanced: &[(&Hop, PendingPath)]) {
        for (hop, path) in advanced {
            if let Goal::Keep(_) = path.goal.end {
                self.name_log.found_for_expression(&hop.name);
            }
        }
    }

    /// Decides whether this element is in the tree, and adds the actions for its node.
    pub(super) fn plan_node(&mut self, draft: &mut PlanDraft<'p>) {
        let above = self.plans.get(draft.plan.parent as usize).and_then(|above| above.node.as_ref());
        let mut node = NodePlan { whole_for: above.and_then(|above| above.whole_for), ..NodePlan::default() };
        node.in_markup = above.and_then(|above| above.in_markup);
        let is_on_the_way = |path: &PendingPath| match path.goal.end {
            Goal::Keep(_) => true,
            Goal::Row(_) => above.is_some(),
            _ => false,
        };
        let is_row_in_tree = above.is_some() && !draft.rows.is_empty();
        if node.whole_for.is_none() && !is_row_in_tree && !draft.paths.iter().any(is_on_the_way) {
            return;
        }

        let mut kept_for = node.whole_for.unwrap_or(NOT_KEPT);
        let mut parts = Vec::new();
        for path in draft.paths.iter().filter(|path| path.has_arrived()) {
            let Goal::Keep(goal @ KeepGoal { part, kept_for: depth }) = path.goal.end else { continue };
            match part {
                Part::Attribute(test) => node.attributes.push((test, goal)),
                Part::Ids => node.ids_for = Some(depth),
                _ => kept_for = kept_for.min(depth),
            }
            if *part == Part::Whole {
                node.whole_for = Some(node.whole_for.map_or(depth, |outer| outer.min(depth)));
            }
            if *part == Part::Markup {
                node.in_markup = node.in_markup.filter(|outer| outer.kept_for <= depth).or(Some(goal));
            }
            parts.push(part);
        }
        // Only in the tree can an attribute prove to have been read with the markup.
        node.attributes.extend(node.in_markup.filter(|_| self.source.finds_unread).map(|goal| (&NameTest::Any, goal)));
        node.has_content = node.whole_for.is_some() || parts.contains(&&Part::Content);
        node.kept_for = kept_for;
        self.add_node_actions(draft, &parts, node.has_content);
        draft.plan.node = Some(node);
    }

    fn add_node_actions(&mut self, draft: &mut PlanDraft, parts: &[&Part], has_content: bool) {
        let element = self.plans.len() as ElementKind;
        let plan = &mut draft.plan;
        let is_document = plan.depth == 0;
        if is_document {
            plan.start_actions.push(Action::Tree(TreeAction::StartRoot));
        } else if parts.contains(&&Part::Namespaces) {
            plan.start_actions.push(Action::Tree(TreeAction::Namespaces));
        }
        if has_content && plan.defaults.is_some_and(|defaults| defaults.text.is_some()) {
            plan.end_actions.push(Action::Tree(TreeAction::DefaultText(element)));
        }
        if parts.contains(&&Part::Markup) {
            let slot = self.new_slot(None);
            plan.start_actions.push(Action::OpenMarkup(slot));
            plan.end_actions.extend([Action::CloseMarkup(slot), Action::Tree(TreeAction::Markup(slot))]);
        }
        if !is_document {
            draft.evaluations.push(Action::Tree(TreeAction::Close { element, depth: plan.depth as Depth }));
        }
    }

    /// The depth for which the tree keeps an attribute of an element, if it does.
    pub(super) fn attribute_kept_for(&mut self, element: ElementKind, name: &Name) -> Option<Depth> {
        let node = self.plans[element as usize].node.as_ref()?;
        let mut kept_for = None;
        for (test, goal) in node.attributes.iter().filter(|(test, _)| self.source.rules.attribute(test, name)) {
            self.name_log.found_for_expression(test);
            kept_for = Some(goal.kept_for.min(kept_for.unwrap_or(NOT_KEPT)));
        }
        kept_for
    }

    /// The action that adds an element to the tree, if it goes there.
    pub(super) fn opening(&self, element: ElementKind, name: &Name, tree: &mut Tree) -> Option<Action> {
        let kept_for = self.plan(element).node.as_ref()?.kept_for;
        let is_shared = self.is_shared(element);
        Some(Action::Tree(if is_shared {
            TreeAction::OpenShared { kept_for }
        } else {
            TreeAction::Open { name: tree.add_name(name), kept_for }
        }))
    }

    /// Adds the actions that put a tag's attribute into the tree, and tells whether it goes there.
    pub(super) fn plan_attribute_node(
        &mut self,
        element: ElementKind,
        tag: &Tag,
        index: u32,
        tree: &mut Tree,
        actions: &mut Vec<Action>,
    ) -> bool {
        let Some(node) = &self.plans[element as usize].node else { return false };
        let name = &tag.attributes[index as usize];
        if name.local == "nil" && name.uri == XSI {
            actions.push(Action::Tree(TreeAction::Nil { index }));
        }
        let id_for = node.ids_for.filter(|_| tag.id_attribute == Some(name.qualified) || name.qualified == "xml:id");
        let Some(kept_for) = self.attribute_kept_for(element, name).into_iter().chain(id_for).min() else {
            return false;
        };
        actions.push(Action::Tree(TreeAction::Attribute { index, name: tree.add_name(name), kept_for }));
        actions.extend(id_for.map(|_| Action::Tree(TreeAction::MarkId)));
        true
    }
}

impl<'p> PlanDraft<'p> {
    fn start_spot(&mut self, spot: &'p Spot) {
        let goal = KeepGoal { part: &spot.part, kept_for: self.plan.depth as Depth };
        self.paths.push(Goal::Keep(goal).after(&spot.hops));
    }
}
