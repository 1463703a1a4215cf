//! Splits any location into what can be followed while a document streams by, and what needs a tree.

use super::{
    Axis, AxisStep, Expr, Footprint, Function, Hop, Location, NameTest, NodeTest, Origin, Path, Predicate,
    plain::{add_predicate, bare_hops},
};

/// How the rows of a table are found.
#[derive(Clone, Debug, PartialEq)]
pub enum RowChoice {
    /// The rows are those elements at the end of any of the `paths` for which the `filter` is true.
    ///
    /// `shop/order[@paid][total > 5]` has the path `shop/order[@paid]` and the filter `self::order[total > 5]`.
    Streamed { paths: Vec<Location>, filter: Option<Expr> },
    /// The rows are the nodes that `rows` selects from each outermost element at the end of `anchor`.
    ///
    /// `shop/order/@*` has the anchor `shop/order` and the rows `@*`.
    OnTree { anchor: Vec<Hop>, rows: Expr },
}

/// A path down to elements. Its hops have no predicates yet, and stand with the expressions for those.
type Branch<'e> = Vec<(Hop, &'e [Expr])>;

impl RowChoice {
    /// `is_root` says that the location starts at the document, and not at a parent's row.
    pub fn of(location: &Expr, is_root: bool) -> RowChoice {
        let leaves_the_parent = !is_root && matches!(location, Expr::Path(Path { origin: Origin::Document, .. }));
        if let Some(path) = Location::of(location).filter(|_| !leaves_the_parent) {
            return RowChoice::Streamed { paths: vec![path], filter: None };
        }
        streamed(location, is_root).unwrap_or_else(|| RowChoice::on_tree(location, is_root))
    }

    /// Takes the deepest anchor that holds its rows, so that the trees are small. A child table has none.
    pub fn on_tree(location: &Expr, is_root: bool) -> RowChoice {
        if let Expr::Path(Path { origin: Origin::Context | Origin::Document, steps }) = location
            && is_root
            && !location.uses_current()
            && let Some(anchored) = (1..=steps.len()).rev().find_map(|length| anchored_after(steps, length))
        {
            return anchored;
        }
        RowChoice::OnTree { anchor: Vec::new(), rows: location.clone() }
    }
}

/// The choice whose anchor is the first `length` steps, if those will do.
fn anchored_after(steps: &[AxisStep], length: usize) -> Option<RowChoice> {
    let branch = bare_hops(&steps[..length])?;
    let ((last, predicates), above) = branch.split_last()?;
    let is_direct = above.iter().all(|(hop, predicates)| !hop.any_depth && predicates.is_empty());
    if !is_direct || predicates.iter().any(Expr::counts) {
        return None;
    }
    let axis = if last.any_depth { Axis::DescendantOrSelf } else { Axis::Itself };
    let first = AxisStep { axis, test: NodeTest::Name(last.name.clone()), predicates: predicates.to_vec() };
    let rows = Expr::path([&[first], &steps[length..]].concat());
    let anchor = branch.into_iter().map(|(hop, _)| hop).collect();
    Footprint::stays_inside(&rows).then_some(RowChoice::OnTree { anchor, rows })
}

fn streamed(location: &Expr, is_root: bool) -> Option<RowChoice> {
    if location.uses_current() {
        return None;
    }
    let mut branches = Vec::new();
    for branch in location.branches() {
        let Expr::Path(Path { origin, steps }) = branch else { return None };
        if !(*origin == Origin::Context || (*origin == Origin::Document && is_root)) {
            return None;
        }
        branches.extend(one_for_each_name(bare_hops(steps).filter(|hops| !hops.is_empty())?));
    }
    if let [only] = &branches[..]
        && let Some(choice) = at_fixed_levels(only)
    {
        return Some(choice);
    }

    let has_predicates = branches.iter().flatten().any(|(_, predicates)| !predicates.is_empty());
    // A filter finds its way back to the document, but could not tell the parent's row from other elements.
    if has_predicates && !is_root {
        return None;
    }
    let filter = has_predicates.then(|| Expr::Or(branches.iter().map(way_back_to_document).collect()));
    let without_predicates = |branch: Branch| Location { hops: branch.into_iter().map(|(hop, _)| hop).collect() };
    Some(RowChoice::Streamed { paths: branches.into_iter().map(without_predicates).collect(), filter })
}

/// Makes `//a` and `//b` of `//*[self::a or self::b]`, for which every element would otherwise be collected.
fn one_for_each_name(branch: Branch) -> Vec<Branch> {
    let name_in = |test: &Expr| match test {
        Expr::Path(Path { origin: Origin::Context, steps }) => match &steps[..] {
            [AxisStep { axis: Axis::Itself, test: NodeTest::Name(name), predicates }] if predicates.is_empty() => {
                Some(name.clone())
            }
            _ => None,
        },
        _ => None,
    };
    let last = branch.len() - 1;
    let (hop, [Expr::Or(tests) | Expr::Union(tests), others @ ..]) = &branch[last] else { return vec![branch] };
    match tests.iter().map(name_in).collect::<Option<Vec<NameTest>>>() {
        Some(names) if hop.name == NameTest::Any && !others.iter().any(Expr::counts) => {
            let with_name = |name| [&branch[..last], &[(Hop::to(name, hop.any_depth), others)]].concat();
            names.into_iter().map(with_name).collect()
        }
        _ => vec![branch],
    }
}

/// For a path on which no `//` follows a predicate, so that each tests an element at a known level above the row.
fn at_fixed_levels(branch: &Branch) -> Option<RowChoice> {
    let mut after_predicate = branch.iter().skip_while(|(_, predicates)| predicates.is_empty()).skip(1);
    if after_predicate.any(|(hop, _)| hop.any_depth) {
        return None;
    }
    let mut hops = Vec::new();
    let mut conditions = Vec::new();
    for (index, (hop, predicates)) in branch.iter().enumerate() {
        let (plain, others) = split_off_plain(&hop.name, predicates);
        hops.push(Hop { predicates: plain, ..hop.clone() });
        if !others.is_empty() {
            let mut steps = vec![AxisStep::new(Axis::Parent, NodeTest::Any); branch.len() - 1 - index];
            steps.push(test_step(Axis::Itself, hop, others));
            conditions.push(Expr::path(steps));
        }
    }
    let filter = (!conditions.is_empty()).then_some(Expr::And(conditions));
    Some(RowChoice::Streamed { paths: vec![Location { hops }], filter })
}

/// The first predicates as plain ones, and the others. One that counts needs all before it on its own side.
fn split_off_plain<'e>(name: &NameTest, predicates: &'e [Expr]) -> (Vec<Predicate>, &'e [Expr]) {
    let mut plain = Vec::new();
    let is_plain = |expr: &&Expr| {
        !matches!(expr, Expr::Call(Function::Last, _)) && add_predicate(&mut plain, name, expr).is_some()
    };
    let others = &predicates[predicates.iter().take_while(is_plain).count()..];
    if others.iter().any(Expr::counts) { (Vec::new(), predicates) } else { (plain, others) }
}

/// The path that leads from a row back along a branch. For `shop/day[@open]//line` it is
/// `self::line/ancestor::day[@open]/parent::shop[not(../..)]`.
fn way_back_to_document(branch: &Branch) -> Expr {
    let mut steps = Vec::new();
    let mut axis = Axis::Itself;
    for (hop, predicates) in branch.iter().rev() {
        steps.push(test_step(axis, hop, predicates));
        axis = if hop.any_depth { Axis::Ancestor } else { Axis::Parent };
    }
    if let (Axis::Parent, Some(root)) = (axis, steps.last_mut()) {
        let above_document = Expr::path(vec![AxisStep::new(Axis::Parent, NodeTest::Any); 2]);
        root.predicates.push(Expr::Call(Function::Not, vec![above_document]));
    }
    Expr::path(steps)
}

/// The step to those elements on an axis that a hop with these predicates would take from their parents.
fn test_step(axis: Axis, hop: &Hop, predicates: &[Expr]) -> AxisStep {
    let step = AxisStep { axis, test: NodeTest::Name(hop.name.clone()), predicates: predicates.to_vec() };
    if !step.counts() {
        return step;
    }
    let chosen = vec![AxisStep::new(Axis::Parent, NodeTest::Any), AxisStep { axis: Axis::Child, ..step.clone() }];
    AxisStep { predicates: vec![Expr::IsAmong(Box::new(Expr::path(chosen)))], ..step }
}
