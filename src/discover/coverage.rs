//! The values that a proposal does not read: for its author to see, and for the step's `left_out`.

use super::{NodeId, Outline, columns::TakenNode};
use crate::xpath::AND_ALL_INSIDE;

/// Up to this many unread values are named one by one.
const MAX_UNREAD_VALUES: usize = 20;
/// Up to this many are left out one by one. A step with more would be mostly that list.
const MAX_LEFT_OUT_VALUES: usize = 500;

/// What the fields of a proposal read of one node.
#[derive(Clone, Copy, Default)]
struct NodeCoverage {
    /// Its own value is read.
    own: bool,
    /// All that is in it is read.
    whole: bool,
    /// Its value, or one inside it, is read.
    some_read: bool,
    /// Its value, or one inside it, is not read.
    some_unread: bool,
}

impl Outline {
    /// The step's `left_out`. The values that are `doubtful` are read, but not wherever they stand.
    pub(super) fn left_out(&self, taken: &[TakenNode], doubtful: &[TakenNode]) -> Vec<String> {
        let coverage = self.coverage(taken);
        let doubtful = self.coverage(doubtful);
        let path_of = |node: NodeId, is_whole: bool| {
            let NodeCoverage { own, whole, .. } = coverage[node.0];
            if is_whole {
                return Some(self.location(node) + AND_ALL_INSIDE);
            }
            (!own && !whole && (self[node].has_text() || doubtful[node.0].own)).then(|| self.location(node))
        };
        let paths = |is_whole: &dyn Fn(NodeId) -> bool| -> Vec<String> {
            let is_whole =
                |node: NodeId| !coverage[node.0].some_read && !self[node].children.is_empty() && is_whole(node);
            let nodes = self.walk(self.roots(), |node| !coverage[node.0].whole && !is_whole(node));
            nodes.into_iter().filter_map(|node| path_of(node, is_whole(node))).collect()
        };
        // Running text is one value, whatever markup it has.
        let one_by_one = paths(&|node| self[node].parent.is_some() && (self.is_prose(node) || doubtful[node.0].whole));
        if one_by_one.len() <= MAX_LEFT_OUT_VALUES { one_by_one } else { paths(&|_| true) }
    }

    /// The paths of the values that are not among those taken or, if they are many, what holds them.
    pub(super) fn unread(&self, taken: &[TakenNode]) -> Vec<String> {
        let coverage = self.coverage(taken);
        let has_unread_text = |node: NodeId| {
            let NodeCoverage { own, some_unread, .. } = coverage[node.0];
            some_unread && !own && self[node].has_text()
        };
        let mut unread = self.walk(self.roots(), |node| coverage[node.0].some_unread);
        unread.retain(|&node| has_unread_text(node));
        if unread.len() <= MAX_UNREAD_VALUES {
            let ending = |node: NodeId| if self.has_elements(node) { "/text()" } else { "" };
            return unread.into_iter().map(|node| self.location(node) + ending(node)).collect();
        }
        let is_partly_read = |node: NodeId| coverage[node.0].some_read && coverage[node.0].some_unread;
        let mut paths = Vec::new();
        for node in self.walk(self.roots(), is_partly_read) {
            if coverage[node.0].some_unread && !coverage[node.0].some_read {
                paths.push(self.location(node));
            } else if has_unread_text(node) {
                paths.push(self.location(node) + "/text()");
            }
        }
        paths
    }

    /// The coverage of each node, by its index.
    fn coverage(&self, taken: &[TakenNode]) -> Vec<NodeCoverage> {
        let mut coverage = vec![NodeCoverage::default(); self.nodes.len()];
        for &TakenNode { node, whole } in taken {
            coverage[node.0].own = true;
            coverage[node.0].whole |= whole;
        }
        // Children come before their parents in this order.
        for id in self.ids().rev() {
            let node = &self[id];
            let NodeCoverage { own, whole, mut some_read, mut some_unread } = coverage[id.0];
            // Nobody misses `xsi:schemaLocation`.
            let has_data = node.has_text() && !(node.is_attribute() && self.is_metadata(id));
            some_read |= own;
            some_unread = !whole && (some_unread || !own && has_data);
            coverage[id.0] = NodeCoverage { own, whole, some_read, some_unread };
            if let Some(parent) = node.parent {
                coverage[parent.0].some_read |= some_read;
                coverage[parent.0].some_unread |= some_unread;
            }
        }
        coverage
    }
}
