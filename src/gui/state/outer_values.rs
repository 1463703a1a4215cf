//! The values from outside its rows that a table can take: its parent's columns, or those of the elements around it.

use std::collections::HashSet;

use super::{
    fields::FieldOwner,
    path_text::{as_xpath, branches},
    survey::{Coverage, walk},
    tables::name_of,
};
use crate::{
    Step,
    discover::NodeId,
    step::Field,
    xpath::{Axis, Expr, Function, Origin, Path},
};

/// A menu with more than this is of no use. The outline has them all.
const MAX_VALUES_AROUND: usize = 100;

/// A column of a table's parent.
pub struct ParentColumn {
    /// Its name in the parent.
    pub name: String,
    /// The field that reads it from the child's row, or why there is none.
    pub field: Result<Field, &'static str>,
}

/// The columns of `parent` that its child does not have yet.
pub fn parent_columns(step: &Step, child: &FieldOwner, parent: &FieldOwner) -> Vec<ParentColumn> {
    let own = child.fields(step).map_or(&[][..], Vec::as_slice);
    let levels = levels_down(child.location(step).0);
    let moved = |field: &Field| {
        let levels = levels.ok_or("The rows of this table are not all equally deep inside their parent.")?;
        let position = from_below(&field.position, levels).ok_or("It is computed, so it cannot be read from here.")?;
        let is_taken = own.iter().any(|other| other.name.eq_ignore_ascii_case(&field.name));
        let name = if is_taken { format!("{}_{}", name_of(step, parent), field.name) } else { field.name.clone() };
        Ok(Field { name, position, ..field.clone() })
    };
    let fields = parent.fields(step).into_iter().flatten();
    let columns = fields.map(|field| ParentColumn { name: field.name.clone(), field: moved(field) });
    columns.filter(|column| column.field.as_ref().ok().is_none_or(|field| lacks(own, field))).collect()
}

/// How many levels below its parent's row each row of a child table stands, if that is always the same.
fn levels_down(location: &str) -> Option<usize> {
    let levels_of = |branch: &Expr| match branch {
        Expr::Path(Path { origin: Origin::Context, steps }) => {
            steps.iter().all(|step| matches!(step.axis, Axis::Child | Axis::Attribute)).then_some(steps.len())
        }
        _ => None,
    };
    let levels: Vec<usize> =
        Expr::parse_location(location).ok()?.branches().iter().map(levels_of).collect::<Option<_>>()?;
    levels.first().copied().filter(|first| levels.iter().all(|other| other == first))
}

/// The position that reads the same from so many levels further down: `../@id` for `@id`.
fn from_below(position: &str, levels: usize) -> Option<String> {
    let up = vec![".."; levels].join("/");
    let moved = |branch: &str| match Expr::parse_position(branch).ok().filter(|parsed| !parsed.uses_current())? {
        parsed if levels == 0 || !parsed.uses_context() => Some(branch.to_owned()),
        _ if branch == "." => Some(up.clone()),
        Expr::Path(Path { origin: Origin::Context, .. }) => Some(format!("{up}/{}", branch.trim_start_matches("./"))),
        Expr::Call(Function::Name | Function::LocalName, _) if branch.ends_with("name()") => {
            Some(format!("{up}/{branch}"))
        }
        _ => None,
    };
    // A `|` in `a | b > 1` parts no sides of a union.
    let parsed = Expr::parse_position(position).ok()?;
    let written = as_xpath(position);
    let sides = Some(branches(&written)).filter(|sides| sides.len() == parsed.branches().len())?;
    Some(sides.into_iter().map(moved).collect::<Option<Vec<_>>>()?.join(" | "))
}

/// Fields that a table without a parent lacks, for the values that stand once in the elements around its rows.
pub fn values_around(step: &Step, owner: &FieldOwner, coverage: &Coverage) -> Vec<Field> {
    let own = owner.fields(step).map_or(&[][..], Vec::as_slice);
    let outline = &*coverage.outline;
    let mut fields = Vec::new();
    if *owner == FieldOwner::default() {
        // These know name/value children too.
        fields.extend(coverage.proposal.iter().flat_map(|proposal| &proposal.headers).cloned());
    }
    // From rows in several places, no one position leads to the same value.
    if let [row] = coverage.rows_of(owner)[..] {
        let way: HashSet<NodeId> = outline.lineage(row).collect();
        let is_single = |node: NodeId| node != row && (way.contains(&node) || outline[node].max_per_parent == 1);
        let root = Vec::from_iter(outline.lineage(row).last());
        let around = walk(outline, &root, |node, _| is_single(node)).into_iter().map(|(node, _)| node);
        for node in around.filter(|&node| is_single(node) && outline.holds_data(node)).take(MAX_VALUES_AROUND) {
            let field = outline.field(row, node, &[own, &fields].concat());
            if lacks(&fields, &field) {
                fields.push(field);
            }
        }
    }
    fields.retain(|field| lacks(own, field));
    fields
}

fn lacks(fields: &[Field], field: &Field) -> bool {
    fields.iter().all(|other| other.position != field.position)
}
