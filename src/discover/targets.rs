//! The values that a position gives, and the type that holds them.

use super::{NodeId, Outline, columns::evidence_under, evidence::Evidence, reach::Reach};
use crate::{
    step::{Field, Type},
    xpath::{Arithmetic, Axis, AxisStep, Expr, Function, KnownAncestors, Leaf, Position, Predicate, ValueType},
};

/// What a field reads, however its position is spelt: `a/@b` and `E=a/1, A=b/1` have the same target.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct FieldTarget {
    pub node: NodeId,
    /// The key that a name/value child is chosen by: `id` for `f[@name='id']`.
    pub key: Option<String>,
    /// How it is chosen by its place among its siblings, if it is, as `cell[3]` is. The outline has no facts for that.
    pub place: Option<String>,
}

impl FieldTarget {
    /// All the values of a node.
    pub fn all_of(node: NodeId) -> FieldTarget {
        FieldTarget { node, key: None, place: None }
    }
}

/// The plain path that an expression is, if it is one.
pub(super) fn plain(position: &Expr) -> Option<Position> {
    Position::of(position, &KnownAncestors::default())
}

fn goes_to_sibling(position: &Expr) -> bool {
    let is_sideways = |step: &AxisStep| matches!(step.axis, Axis::FollowingSibling | Axis::PrecedingSibling);
    matches!(position, Expr::Path(path) if path.steps.iter().any(is_sideways))
}

/// A field that has only the type of these values.
pub fn type_of_texts(name: &str, texts: &[String]) -> Field {
    let mut evidence = Evidence::default();
    for text in texts {
        evidence.observe(text);
    }
    evidence.typed_for(name)
}

/// A field that has only the type of a computed number or truth. A text may be of any type.
pub fn type_of_computed(position: &Expr) -> Option<Field> {
    let kind = match position.value_type() {
        ValueType::Boolean => Type::Boolean,
        ValueType::Number if is_whole(position) => Type::Integer,
        ValueType::Number => Type::Number,
        ValueType::Nodes | ValueType::Text => return None,
    };
    Some(Field { kind, guessed: true, ..Field::default() })
}

/// Whether a computed number has no decimals, whatever the data.
fn is_whole(number: &Expr) -> bool {
    use Function::{Ceiling, Count, Floor, Last, Position, Round, StringLength};
    match number {
        Expr::Number(constant) => constant.fract() == 0.0,
        Expr::Call(function, _) => matches!(function, Ceiling | Count | Floor | Last | Position | Round | StringLength),
        Expr::Calculate(Arithmetic::Divide, _) => false,
        Expr::Calculate(..) | Expr::Negate(_) => number.parts().0.iter().all(is_whole),
        _ => false,
    }
}

impl Outline {
    /// A field that has only the type which holds every match of a position, if it has any in the outline.
    pub fn type_of_matches(&self, rows: &[NodeId], position: &Expr) -> Option<Field> {
        let targets = self.targets(rows, position);
        let first = targets.first().filter(|_| position.value_type() == ValueType::Nodes)?;
        let is_mixed = |target: &FieldTarget| self[target.node].with_children > 0;
        if targets.iter().any(|target| is_mixed(target) || target.key.as_deref() == Some("")) {
            return Some(Field::default());
        }
        let declared = &self[first.node].declared;
        if declared.is_some() && targets.iter().all(|target| self[target.node].declared == *declared) {
            return declared.clone();
        }
        let mut evidence = Evidence::default();
        for target in &targets {
            evidence.add(&self.evidence_of(target));
        }
        Some(evidence.typed_for(&first.key.clone().unwrap_or_else(|| self.telling_name(first.node))))
    }

    /// What a target's values have shown. Where those under its key are not known apart, it is what all have shown.
    fn evidence_of(&self, FieldTarget { node, key, .. }: &FieldTarget) -> Evidence {
        let under_key = self.lineage(*node).take(2).find_map(|child| {
            let keys = &self[self.pair(child)?.key].keys;
            evidence_under(keys.iter().find(|known| Some(&*known.name) == key.as_deref())?, *node)
        });
        under_key.unwrap_or(self[*node].evidence)
    }

    /// Whether a plain path of a position passes an element that repeats, without choosing one.
    pub fn can_repeat(&self, rows: &[NodeId], position: &Expr) -> bool {
        position.branches().iter().filter_map(plain).any(|path| self.passes_a_list(rows, &path))
    }

    pub(super) fn passes_a_list(&self, rows: &[NodeId], Position { start, hops, .. }: &Position) -> bool {
        let repeats = |node: NodeId| self[node].max_per_parent > 1 && self[node].parent.is_some();
        (0..hops.len()).filter(|&last| hops[last].predicates.is_empty()).any(|last| {
            let so_far = Position { start: *start, hops: hops[..=last].into(), leaf: Leaf::Element };
            self.follow_position(rows, &so_far).into_iter().any(repeats)
        })
    }

    /// About which share of the rows have a match of a position, from 0 to 1.
    pub fn share_with_match(&self, row: NodeId, position: &Expr) -> f64 {
        let share = |node: NodeId| self.way_to(row, node).map(|hop| self.fill(hop)).product::<f64>();
        self.reach(&[row], position).selected.into_iter().map(share).sum::<f64>().min(1.0)
    }

    pub(super) fn targets(&self, rows: &[NodeId], position: &Expr) -> Vec<FieldTarget> {
        let of_branch = |branch: &Expr| match plain(branch) {
            Some(path) => self.targets_of_path(rows, &path),
            None => {
                let Reach { read, looked_at, .. } = self.reach(rows, branch);
                let place = goes_to_sibling(branch).then(|| format!("{branch:?}"));
                let nodes = if read.is_empty() && place.is_some() { looked_at } else { read };
                nodes.into_iter().map(|node| FieldTarget { node, key: None, place: place.clone() }).collect()
            }
        };
        position.branches().iter().flat_map(of_branch).collect()
    }

    pub(super) fn targets_of_path(&self, rows: &[NodeId], position: &Position) -> Vec<FieldTarget> {
        let key = if matches!(position.leaf, Leaf::Name | Leaf::LocalName) {
            // No key of a name/value child is empty, so this sets an element's name apart from its text.
            Some(String::new())
        } else {
            position.hops.iter().flat_map(|hop| &hop.predicates).find_map(|predicate| match predicate {
                Predicate::Equals(_, key) => Some(key.clone()),
                _ => None,
            })
        };
        let predicates = position.hops.iter().flat_map(|hop| &hop.predicates);
        let places: Vec<_> = predicates.filter(|it| matches!(it, Predicate::Nth(_) | Predicate::Column(_))).collect();
        let place = (!places.is_empty()).then(|| format!("{places:?}"));
        let nodes = self.follow_position(rows, position);
        nodes.into_iter().map(|node| FieldTarget { node, key: key.clone(), place: place.clone() }).collect()
    }
}
