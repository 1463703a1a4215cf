//! Siblings that take turns, and so are one record: `<sku>A</sku><qty>1</qty><sku>B</sku><qty>2</qty>`.
//!
//! The *leader* opens each turn. A *follower* stands at most once in a turn, and may be missing.

use super::Role;
use crate::discover::{NodeId, Outline};

/// A run holds all the turns of one parent in a tree. With more nodes, that could pass its limit.
const MAX_HELD_NODES: u64 = 8_000_000;
/// The followers stand in at least one of so many turns. Rarer ones are other records that happen to come between.
const MAX_TURNS_PER_FOLLOWER: u64 = 2;

impl Outline {
    /// Makes each follower a child of its leader.
    pub(super) fn join_turns(&mut self) {
        for parent in self.outside_prose() {
            let mut leaders: Vec<NodeId> = self.elements(parent).filter(|&it| self[it].max_per_parent > 1).collect();
            leaders.retain(|&leader| self.may_get_children(leader));
            if leaders.len() < 2 || self.nodes_in_each(parent) > MAX_HELD_NODES {
                continue;
            }
            for leader in leaders {
                if self[leader].parent == Some(parent) {
                    let followers = self.followers_of(leader, parent);
                    self.join(leader, &followers);
                }
            }
        }
    }

    /// How many elements and attributes an element has inside it, on average.
    fn nodes_in_each(&self, id: NodeId) -> u64 {
        self.total_count(&self.walk(&[id], |_| true)) / self[id].count.max(1)
    }

    /// Whether siblings can be made an element's children. One that is read whole has no fields for them.
    pub(super) fn may_get_children(&self, id: NodeId) -> bool {
        self[id].has_plain_name() && self[id].mixed_texts() == 0 && !self.is_taken_whole(id)
    }

    /// The siblings that stand only right after the leader, or after one that has been found before them.
    fn followers_of(&self, leader: NodeId, parent: NodeId) -> Vec<NodeId> {
        let mut turn = vec![leader];
        loop {
            let is_in_turn = |name: &String| turn.iter().any(|&earlier| self[earlier].name == *name);
            let follows = |&other: &NodeId| {
                let node = &self[other];
                // A total after a list follows it too, but only once.
                let comes_back = node.max_per_parent > 1 || self[leader].follows.contains(&node.name);
                comes_back && node.has_plain_name() && !turn.contains(&other) && node.follows.iter().all(is_in_turn)
            };
            let Some(follower) = self.elements(parent).find(follows) else { break };
            turn.push(follower);
        }
        // Records that come between the turns show that the order is only that of events.
        let is_between = |other: NodeId| {
            let node = &self[other];
            let is_after_turn = turn.iter().any(|&member| node.follows.contains(&self[member].name));
            node.max_per_parent > 1
                && !turn.contains(&other)
                && is_after_turn
                && self[leader].follows.contains(&node.name)
        };
        if turn.len() == 1 || self.elements(parent).any(is_between) {
            return Vec::new();
        }
        let followers = turn.split_off(1);
        let is_usual =
            |&it: &NodeId| self[it].max_per_parent > 1 && self[it].count * MAX_TURNS_PER_FOLLOWER >= self[leader].count;
        let is_one_record =
            followers.iter().any(is_usual) && !followers.iter().any(|&it| self.are_two_records(leader, it));
        if is_one_record { followers } else { Vec::new() }
    }

    /// Whether two elements have a value of one name, as an order and a refund have an `id`. The parts of one
    /// record would not.
    pub(super) fn are_two_records(&self, leader: NodeId, follower: NodeId) -> bool {
        let is_shared = |&child: &NodeId| self[follower].children.iter().any(|&it| self[it].name == self[child].name);
        self[leader].children.iter().any(is_shared)
    }

    fn join(&mut self, leader: NodeId, followers: &[NodeId]) {
        let leader_name = self[leader].name.clone();
        for &follower in followers {
            let own_name = self[follower].name.clone();
            // Where it always stands right after the leader, the others in the turn need not be passed over.
            let next = if self[follower].follows == [self[leader].name.as_str()] {
                "*[1]".into()
            } else {
                format!("*[self::{leader_name} or self::{own_name}][1]")
            };
            let node = &mut self[follower];
            node.name = format!("following-sibling::{next}[self::{own_name}]");
            node.label = Some(node.local.clone());
            node.role = Role::Follower { back: format!("preceding-sibling::{leader_name}[1]") };
            node.facts.max_per_parent = 1;
            node.facts.parents = node.count;
            self.move_into(follower, leader);
        }
    }
}
