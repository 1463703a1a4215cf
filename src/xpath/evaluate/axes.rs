//! The nodes on each axis, and the tests of their kinds and names.

use crate::xpath::{Axis, NameRules, Node, NodeKind, NodeTest, Tree, View};

/// Calls `visit` for the nodes on an axis, the nearest first, as long as it gives true.
#[inline]
pub fn walk(tree: &Tree, axis: Axis, from: Node, mut visit: impl FnMut(Node) -> bool) {
    let is_content = |node: &Node| !tree.is_in_tag(*node);
    let inside = || tree.whole(from).skip(1);
    let ancestors = || std::iter::successors(tree.parent(from), |&node| tree.parent(node));
    _ = match axis {
        Axis::Itself => visit(from),
        Axis::Child => tree.parts(from).filter(is_content).all(visit),
        Axis::Attribute | Axis::Namespace => {
            let kind = principal_kind(axis);
            inside().take_while(|&node| tree.is_in_tag(node)).filter(|&node| tree.kind(node) == kind).all(visit)
        }
        Axis::Descendant => inside().filter(is_content).all(visit),
        Axis::DescendantOrSelf => visit(from) && inside().filter(is_content).all(visit),
        Axis::Parent => tree.parent(from).is_none_or(visit),
        Axis::Ancestor => ancestors().all(visit),
        Axis::AncestorOrSelf => visit(from) && ancestors().all(visit),
        Axis::FollowingSibling | Axis::PrecedingSibling if tree.is_in_tag(from) => true,
        Axis::FollowingSibling => {
            std::iter::successors(next_sibling(tree, from), |&it| next_sibling(tree, it)).all(visit)
        }
        Axis::PrecedingSibling => {
            std::iter::successors(previous_sibling(tree, from), |&it| previous_sibling(tree, it)).all(visit)
        }
        Axis::Following => (tree.end(from)..tree.len()).map(Node::at_index).filter(is_content).all(visit),
        Axis::Preceding => {
            let has_ended = |&node: &Node| tree.end(node) <= from.index();
            (0..from.index()).rev().map(Node::at_index).filter(is_content).filter(has_ended).all(visit)
        }
    };
}

#[inline]
fn next_sibling(tree: &Tree, node: Node) -> Option<Node> {
    let next = tree.end(node);
    (next < tree.end(tree.parent(node)?)).then_some(Node::at_index(next))
}

/// The node just before this one is its parent, a part of that one's tag, or the last node in the previous sibling.
fn previous_sibling(tree: &Tree, node: Node) -> Option<Node> {
    let parent = tree.parent(node)?;
    let mut before = Node::at_index(node.index() - 1);
    while before != parent && tree.parent(before)? != parent {
        before = tree.parent(before)?;
    }
    Some(before).filter(|&sibling| sibling != parent && !tree.is_in_tag(sibling))
}

/// Leaves out those of some nodes, which are in order, whose nodes on an axis are all on another one's too.
///
/// So `*/following-sibling::*` goes through the children once, and not once for each child.
pub fn drop_covered(tree: &Tree, axis: Axis, nodes: &mut Vec<Node>) {
    let are_siblings = |a: Node, b: Node| tree.parent(a) == tree.parent(b) && !tree.is_in_tag(a) && !tree.is_in_tag(b);
    match axis {
        Axis::FollowingSibling => nodes.dedup_by(|later, earlier| are_siblings(*later, *earlier)),
        Axis::PrecedingSibling => {
            nodes.reverse();
            nodes.dedup_by(|earlier, later| are_siblings(*earlier, *later));
            nodes.reverse();
        }
        Axis::Descendant | Axis::DescendantOrSelf => {
            nodes.dedup_by(|later, earlier| later.index() < tree.end(*earlier) && !tree.is_in_tag(*later));
        }
        Axis::Following => *nodes = Vec::from_iter(nodes.iter().copied().min_by_key(|&node| tree.end(node))),
        Axis::Preceding => _ = nodes.drain(..nodes.len().saturating_sub(1)),
        _ => {}
    }
}

/// The node as the test takes it, if it does.
#[inline]
pub fn test(tree: &Tree, rules: &NameRules, axis: Axis, test: &NodeTest, node: Node) -> Option<Node> {
    let kind = tree.kind(node);
    let passes = match test {
        NodeTest::Name(_) | NodeTest::Prefix(_) if kind != principal_kind(axis) => false,
        NodeTest::Name(name) if kind == NodeKind::Element => rules.element(name, &tree.name(node)),
        NodeTest::Name(name) => rules.attribute(name, &tree.name(node)),
        NodeTest::Prefix(prefix) => rules.has_prefix(prefix, &tree.name(node)),
        NodeTest::Any => true,
        NodeTest::Text => kind == NodeKind::Text,
        NodeTest::Comment => kind == NodeKind::Comment,
        NodeTest::Instruction(target) => {
            kind == NodeKind::Instruction && target.as_ref().is_none_or(|target| target == tree.name(node).qualified)
        }
        NodeTest::JoinedText => {
            return Some(tree.parent(node)?.seen_as(View::JoinedText)).filter(|_| kind == NodeKind::Text);
        }
        NodeTest::AsName | NodeTest::AsLocalName if tree.name(node).qualified.is_empty() => false,
        NodeTest::AsName => return Some(node.seen_as(View::Name)),
        NodeTest::AsLocalName => return Some(node.seen_as(View::LocalName)),
    };
    passes.then_some(node)
}

/// The kind of node that a name stands for on an axis.
#[inline]
fn principal_kind(axis: Axis) -> NodeKind {
    match axis {
        Axis::Attribute => NodeKind::Attribute,
        Axis::Namespace => NodeKind::Namespace,
        _ => NodeKind::Element,
    }
}
