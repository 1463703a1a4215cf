//! What speaks for and against each candidate, for `discover --explain`.

use super::{NodeId, Ranking};

impl Ranking<'_> {
    /// `best` is the row that has been chosen, and `record` the document as one row.
    pub(super) fn reasons(&self, node: NodeId, best: NodeId, outermost: &[NodeId], record: NodeId) -> Vec<String> {
        let outline = self.outline;
        let percent = 100.0 * self.values(node) / self.values(self.root).max(f64::MIN_POSITIVE);
        let columns = if self.width(node) == 1 { "column" } else { "columns" };
        let mut reasons = vec![format!("holds {percent:.0}% of the values in {} {columns}", self.width(node))];
        let mut add = |holds: bool, reason: &str| reasons.extend(holds.then(|| reason.into()));
        let is_above = |outer: NodeId, inner: NodeId| outline.lineage(inner).skip(1).any(|above| above == outer);
        add(node == record, "is the whole document");
        add(node != record && self.is_events(node), "is called records or transactions, which counts more");
        add(!self.is_events(node) && self.is_reference_data(node), "is called reference data, which counts less");
        add(self.settings.contains(&node), "is the settings before the records");
        add(node != record && is_above(node, best), "only groups the rows");
        add(is_above(best, node), "is a part of each row");
        if outermost.contains(&node) && node != best {
            let user = self.user_of(node, outermost);
            reasons.extend(user.map(|user| format!("is only there for {} to refer to", outline[user].word())));
        }
        reasons
    }
}
