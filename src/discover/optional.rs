//! Marks the fields and tables that some rows lack already, so that a later file may lack them without a warning.

use super::{NodeId, Outline, columns::UnnamedTable};

impl Outline {
    pub(super) fn mark_optional(&self, row: NodeId, table: &mut UnnamedTable) {
        for unnamed in &mut table.fields {
            let node = &self[unnamed.node];
            let is_ever_blank = node.children.is_empty() && node.with_text < node.count;
            let lacks_a_key = unnamed.field.position.contains('[') && self.lacks_a_key(row, unnamed.node);
            unnamed.field.optional = is_ever_blank || lacks_a_key || self.is_ever_absent(row, unnamed.node);
        }
        for child in &mut table.children {
            let Some(child_row) = child.path.end else { continue };
            child.table.is_optional = self.is_ever_absent(row, child_row);
            self.mark_optional(child_row, &mut child.table);
        }
    }

    /// The nodes on the way down to `node`, from the row or from the ancestor that the two share.
    pub(super) fn way_to(&self, row: NodeId, node: NodeId) -> impl Iterator<Item = NodeId> {
        self.lineage(node).take_while(move |&node| !self.is_within(row, node))
    }

    fn is_ever_absent(&self, row: NodeId, node: NodeId) -> bool {
        self.way_to(row, node).any(|node| self.fill(node) < 1.0)
    }

    /// Whether `node` is in name/value children of which some parent does not have every name.
    fn lacks_a_key(&self, row: NodeId, node: NodeId) -> bool {
        self.way_to(row, node).any(|node| {
            let Some(pair) = self.pair(node) else { return false };
            self[node].count < self[pair.key].keys.len() as u64 * self[node].parents
        })
    }
}
