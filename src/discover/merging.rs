//! Makes a new outline of some nodes of another, in which siblings that a step writes alike are one node.

use std::collections::VecDeque;

use foldhash::HashMap;

use super::{NodeId, Outline, facts::MAX_UNCUT_SIBLINGS, outline::OutlineNode, shapes::Role};
use crate::xpath::fold_case;

/// The children of the nodes that [`Outline::merged`] has made into one.
struct ChildrenToMerge {
    /// That one node, in the new outline.
    parent: Option<NodeId>,
    /// In the old outline.
    children: Vec<NodeId>,
    /// Whether two of their old parents may stand in one element.
    parents_are_siblings: bool,
}

impl Outline {
    /// The outline with `tops` as its roots, in which siblings that a step writes alike are one node.
    ///
    /// For example, `x` in two namespaces that are not listed becomes one `x`, with the children of both.
    /// The nodes of `starred`, which is sorted, are named `*` first, and so merge whatever they were called.
    pub(super) fn merged(&self, tops: &[NodeId], starred: &[NodeId]) -> Outline {
        let mut merged = Outline {
            rules: self.rules.clone(),
            files: self.files,
            documents: self.documents,
            has_types: self.has_types,
            is_model: self.is_model,
            repaired: self.repaired.clone(),
            expected: self.expected.clone(),
            ..Outline::default()
        };
        let name = |node: NodeId| if starred.binary_search(&node).is_ok() { "*" } else { &self[node].name };
        let mut new_index = vec![0; self.nodes.len()];
        let mut waiting = VecDeque::new();
        waiting.push_back(ChildrenToMerge { parent: None, children: tops.to_vec(), parents_are_siblings: false });
        while let Some(ChildrenToMerge { parent, children, parents_are_siblings }) = waiting.pop_front() {
            for group in self.group_by_name(&children, name) {
                let mut node = OutlineNode { name: name(group[0]).into(), parent, ..self.sum(&group) };
                if parents_are_siblings {
                    // Each key was known to be unique only among the siblings of one of the parents.
                    node.facts.keys.clear();
                }
                let id = merged.push(node);
                for member in &group {
                    new_index[member.0] = id.0;
                }
                let mut children: Vec<NodeId> = group.iter().flat_map(|&node| &self[node].children).copied().collect();
                children.sort_by_key(|&child| !self[child].is_attribute());
                let parents_are_siblings = self.has_siblings(&group);
                waiting.push_back(ChildrenToMerge { parent: Some(id), children, parents_are_siblings });
            }
        }
        let keys = merged.nodes.iter_mut().flat_map(|node| &mut node.facts.keys);
        for value in keys.flat_map(|key| &mut key.values) {
            value.path = new_index[value.path];
        }
        merged.mark_cuts();
        merged
    }

    /// The same outline after nodes have been renamed, moved or detached.
    pub(super) fn rebuilt(&self) -> Outline {
        self.merged(&self.roots, &[])
    }

    pub(super) fn detach(&mut self, node: NodeId) {
        if let Some(parent) = self[node].parent {
            self[parent].children.retain(|&child| child != node);
        }
    }

    /// Makes a node the last child of another. The outline must then be [rebuilt](Outline::rebuilt).
    pub(super) fn move_into(&mut self, node: NodeId, parent: NodeId) {
        self.detach(node);
        self[node].parent = Some(parent);
        self[parent].children.push(node);
    }

    /// Adds a node as the last child of its parent.
    pub(super) fn push(&mut self, mut node: OutlineNode) -> NodeId {
        let id = NodeId(self.nodes.len());
        match node.parent {
            Some(parent) => {
                // A parent that had two of the merged nodes has been counted twice.
                node.facts.parents = node.parents.min(self[parent].count);
                self.nodes[parent.0].children.push(id);
            }
            None => self.roots.push(id),
        }
        self.nodes.push(node);
        id
    }

    /// Sets `may_be_cut` on each element that has a long list somewhere inside it.
    fn mark_cuts(&mut self) {
        for id in self.ids().rev() {
            let node = &self[id];
            if let Some(parent) = node.parent
                && (node.may_be_cut || node.max_per_parent > MAX_UNCUT_SIBLINGS)
            {
                self.nodes[parent.0].may_be_cut = true;
            }
        }
    }

    /// The groups come in the order of their first members.
    fn group_by_name<'a>(&self, nodes: &[NodeId], name: impl Fn(NodeId) -> &'a str) -> Vec<Vec<NodeId>> {
        let mut groups: Vec<Vec<NodeId>> = Vec::new();
        let mut indices: HashMap<String, usize> = HashMap::default();
        for &node in nodes {
            let ignores_case = self.rules.ignore_case && !self[node].is_attribute();
            let key = if ignores_case { fold_case(name(node)).collect() } else { name(node).into() };
            let index = *indices.entry(key).or_insert(groups.len());
            if index == groups.len() {
                groups.push(Vec::new());
            }
            groups[index].push(node);
        }
        groups
    }

    /// Whether two nodes of a group have the same parent. Such nodes are next to each other in it.
    fn has_siblings(&self, group: &[NodeId]) -> bool {
        group.windows(2).any(|pair| self[pair[0]].parent.is_some() && self[pair[0]].parent == self[pair[1]].parent)
    }

    /// One node with the facts of several, and no children yet.
    fn sum(&self, group: &[NodeId]) -> OutlineNode {
        let mut sum = OutlineNode { children: Vec::new(), ..self[group[0]].clone() };
        for &other in &group[1..] {
            sum.facts.add(&self[other]);
            sum.holds_rows |= self[other].holds_rows;
            sum.follows.extend(self[other].follows.iter().cloned());
            sum.follows.sort();
            sum.follows.dedup();
            if sum.role != self[other].role {
                // Markup holds any value, and a flag or a doubled value is one only if it is so everywhere.
                let is_markup = [&sum.role, &self[other].role].iter().any(|it| matches!(it, Role::Markup | Role::Xml));
                sum.role = if is_markup { Role::Xml } else { Role::Plain };
                sum.facts.max_per_parent +=
                    u64::from([&self[group[0]].role, &self[other].role].contains(&&Role::Doubled));
            }
            if sum.declared != self[other].declared {
                sum.declared = None;
            }
        }
        if self.has_siblings(group) {
            // One element may have the most of each at once.
            let by_parent = group.chunk_by(|&a, &b| self[a].parent == self[b].parent);
            let most_together = |siblings: &[NodeId]| siblings.iter().map(|&node| self[node].max_per_parent).sum();
            sum.facts.max_per_parent = by_parent.clone().map(most_together).max().unwrap_or(0);
            // Parts of a model may all stand in the same elements. Spellings of one name seldom do.
            let fewest_parents = |siblings: &[NodeId]| siblings.iter().map(|&node| self[node].parents).max();
            if self.is_model {
                sum.facts.parents = by_parent.filter_map(fewest_parents).sum();
            }
        }
        sum
    }
}
