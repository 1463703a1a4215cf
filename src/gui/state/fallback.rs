//! Fields that read a second node where a row lacks their first: `total | net`.
//!
//! A union has no order of preference. So it is written bare only where the counts allow that no row has both
//! nodes, and a row that has both all the same is a fault. Otherwise it is `total | net[not(current()/total)]`.

use super::{
    fields::FieldOwner,
    notice::Notice,
    path_text::{as_xpath, branches},
    survey::Coverage,
};
use crate::{
    Error, Step,
    discover::{NodeId, copy_type, parse_position},
    error::{Setting, nearest},
    gui::words::Tone,
    rows::UnreadPath,
    step::{Context, Field, Many},
    xpath::{Expr, Origin, Path},
};

/// Shares that add up to 1 may come to a little more as floats.
const ROUNDING: f64 = 1e-9;
/// How the predicate starts that lets an earlier side of a union win.
const CONDITION: &str = "[not(current()/";

/// A node, and a field that could fall back on it.
#[derive(Clone)]
pub struct Fallback {
    pub node: NodeId,
    owner: FieldOwner,
    pub field: String,
    /// The share of the rows in which the field has no match.
    pub gaps: f64,
}

/// The fields that could fall back on a node, those with the most gaps first.
pub fn choices(step: &Step, coverage: &Coverage, node: NodeId) -> Vec<Fallback> {
    let fields = coverage.table_for(node).and_then(|(owner, _)| owner.fields(step));
    let mut choices =
        Vec::from_iter(fields.into_iter().flatten().filter_map(|field| choice(step, coverage, node, field)));
    choices.sort_by(|a, b| b.gaps.total_cmp(&a.gaps));
    choices
}

/// Whether any field could fall back on a node.
pub fn is_possible(step: &Step, coverage: &Coverage, node: NodeId) -> bool {
    let fields = coverage.table_for(node).and_then(|(owner, _)| owner.fields(step));
    fields.into_iter().flatten().any(|field| choice(step, coverage, node, field).is_some())
}

fn choice(step: &Step, coverage: &Coverage, node: NodeId, field: &Field) -> Option<Fallback> {
    let outline = &coverage.outline;
    let (owner, row) = coverage.table_for(node)?;
    let is_one_text = node != row && outline[node].children.iter().all(|&child| outline[child].is_attribute());
    let would_be_fault = field.many == Many::Error && !outline.ways(row, node).is_empty();
    if !is_one_text || would_be_fault {
        return None;
    }
    let position = parse_position(&field.position, &Context::new(step, "")).ok()?;
    let is_path = |branch: &Expr| matches!(branch, Expr::Path(Path { origin: Origin::Context, .. }));
    if !position.branches().iter().all(is_path) || outline.reach(&[row], &position).selected.contains(&node) {
        return None;
    }
    Some(Fallback { node, owner, field: field.name.clone(), gaps: 1.0 - outline.share_with_match(row, &position) })
}

/// The field that a new path has most likely been renamed from, among those that `gone` warns of.
///
/// It is missing from a file that has the new path, and either its parent or its own name is the same.
pub fn for_renamed(step: &Step, coverage: &Coverage, new: &UnreadPath, gone: &[Error]) -> Option<Fallback> {
    let node = *coverage.outline.nodes_at(&new.path).first().filter(|_| !new.path.contains('['))?;
    let (owner, row) = coverage.table_for(node)?;
    let path = coverage.outline.path_between(row, node);
    let (parent, name) = split_last(&path);
    let renamed_from = |warning: &Error| {
        let Some(Setting::Field { table, .. }) = &warning.setting else { return None };
        let field = owner.fields(step)?.iter().find(|field| Some(&field.name) == warning.field.as_ref())?;
        let is_in_same_file = warning.file.as_ref().is_none_or(|file| new.files.iter().any(|other| **other == **file));
        let written = as_xpath(&field.position);
        let is_near = branches(&written).into_iter().map(split_last).any(|old| old.0 == parent || old.1 == name);
        (table == owner.port(step) && is_in_same_file && is_near).then(|| choice(step, coverage, node, field))?
    };
    let choices: Vec<Fallback> = gone.iter().filter_map(renamed_from).collect();
    let likeliest = nearest(name, choices.iter().map(|choice| &*choice.field))?;
    choices.iter().find(|choice| choice.field == likeliest).cloned()
}

/// The path to a node's parent, and its name without the `@`.
fn split_last(path: &str) -> (&str, &str) {
    let (parent, name) = path.rsplit_once('/').unwrap_or(("", path));
    (parent, name.trim_start_matches('@'))
}

/// Makes the field read the node too. A field that has read only that node goes.
pub fn add(step: &mut Step, coverage: &Coverage, fallback: &Fallback) -> Option<Notice> {
    let outline = &coverage.outline;
    let context = Context::new(step, "");
    let (_, row) = coverage.table_for(fallback.node)?;
    let mut path = outline.path_between(row, fallback.node);
    if let Some(xml) = step.content.as_xml_mut() {
        xml.namespaces.extend(outline.namespaces().clone());
    }
    let fields = fallback.owner.fields_mut(step)?;
    fields.retain(|field| as_xpath(&field.position) != path);
    let field = fields.iter_mut().find(|field| field.name == fallback.field)?;

    let share = outline.share_with_match(row, &parse_position(&path, &context).ok()?);
    let written = as_xpath(&field.position);
    if share > fallback.gaps + ROUNDING || field.many != Many::Error {
        path.extend(branches(&written).into_iter().map(|earlier| unless(without_conditions(earlier))));
    }
    field.position = format!("{written} | {path}");
    if field.guessed
        && let Ok(position) = parse_position(&field.position, &context)
        && let Some(proposed) = outline.type_of_matches(&coverage.rows_of(&fallback.owner), &position)
    {
        copy_type(&proposed, field);
    }
    Some(Notice::new(Tone::Done, format!("{} reads {}.", field.name, field.position)))
}

/// A position without the sides of its union that are `dropped`. There is none if no side is left.
pub fn without_branches(position: &str, dropped: impl Fn(&str) -> bool) -> Option<String> {
    let (gone, kept): (Vec<&str>, Vec<&str>) = branches(position).into_iter().partition(|branch| dropped(branch));
    let mut rest = kept.join(" | ");
    for branch in gone {
        rest = rest.replace(&unless(without_conditions(branch)), "");
    }
    Some(rest).filter(|rest| !rest.is_empty())
}

/// The predicate that holds in a row which has nothing at a path.
fn unless(path: &str) -> String {
    format!("{CONDITION}{path})]")
}

/// A side of a union without the predicates that [`unless`] has given it.
fn without_conditions(branch: &str) -> &str {
    branch.split(CONDITION).next().unwrap_or(branch)
}
