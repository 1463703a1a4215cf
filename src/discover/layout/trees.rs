//! A tree inside a record, such as the categories of a product, is one child table in which each row names its parent.

use crate::discover::{NodeId, Outline, shapes::Role};

impl Outline {
    /// `self` has the rows of one table as its root.
    pub(super) fn with_trees_as_lists(mut self) -> Outline {
        let mut has_tree = false;
        let mut waiting: Vec<NodeId> = self.elements(self.roots()[0]).collect();
        while let Some(id) = waiting.pop() {
            if let Some(nodes) = self.tree_at(id) {
                self.flatten(&nodes);
                has_tree = true;
            } else if !self.is_taken_whole(id) {
                waiting.extend(self.elements(id));
            }
        }
        if has_tree { self.rebuilt().without_emptied_wrappers() } else { self }
    }

    /// The nodes of a tree, if `descendant::` finds just those from the parent of its top.
    fn tree_at(&self, top: NodeId) -> Option<Vec<NodeId>> {
        let nodes = Some(self.tree_from(top)).filter(|nodes| nodes.len() > 1)?;
        let parent = self[top].parent.filter(|&parent| !self[parent].holds_rows && self[parent].has_plain_name())?;
        let inside = self.walk(&self[parent].children, |_| true);
        let namesakes = inside.iter().filter(|&&node| self[node].name == self[top].name).count();
        let repeats = nodes.iter().any(|&node| self[node].max_per_parent > 1);
        (repeats && namesakes == nodes.len() && self[parent].name != self[top].name).then_some(nodes)
    }

    /// Makes all the nodes of a tree siblings of its top, with which they then merge.
    fn flatten(&mut self, nodes: &[NodeId]) {
        let top = nodes[0];
        let Some(parent) = self[top].parent else { return };
        let name = self[top].name.clone();
        for &node in nodes {
            for above in self.lineage(node).skip(1).take_while(|&above| above != parent).collect::<Vec<_>>() {
                self[above].holds_rows = true;
            }
        }
        for &node in nodes {
            self.move_into(node, parent);
            self[node].label = Some(self[node].word().into());
            self[node].name = format!("descendant::{name}");
            self[node].role =
                Role::TreeNode { back: format!("ancestor::{}[1]", self[parent].name), name: name.clone() };
        }
    }
}
