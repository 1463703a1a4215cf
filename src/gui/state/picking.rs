//! Edits that come from clicks in the outline.

use super::{
    document::Document,
    fallback,
    fields::{FieldOwner, FieldSelection},
    merging,
    notice::Notice,
    panes::Panes,
    path_text::{branches, starts_with_predicates},
    survey::{Coverage, Survey, row_path, walk},
};
use crate::{
    Result, Step,
    discover::{Addition, NodeId, Outline, RepeatedAs},
    gui::words::Tone,
    step::{Content, Context},
    xpath::Location,
};

/// Makes the elements at an outline's location the rows. Predicates that still apply are kept.
pub fn pick_rows(
    document: &mut Document,
    panes: &mut Panes,
    survey: &mut Survey,
    outline: &Outline,
    picked: &str,
) -> Result<Notice> {
    let context = document.context();
    let earlier = document.step.content.location().to_owned();
    let written = with_predicates(outline, picked, &earlier, &context);
    let location = context.expand_xpath(&written)?;
    let path = if written == picked { picked.into() } else { row_path(&document.step, &location) };
    let taken = merging::take_rows(document, panes, survey, outline, path)?;
    if let Some(xml) = document.step.content.as_xml_mut().filter(|_| written != location) {
        // A variable in a predicate, as in `order[@year='${YEAR}']`, stays one.
        xml.location = written;
    }
    let earlier_predicates = starts_with_predicates(&context.expand_xpath(&earlier).unwrap_or_default()).len();
    if starts_with_predicates(&location).len() < earlier_predicates {
        return Ok(Notice::new(Tone::Warning, format!("A predicate of {earlier} no longer applies. {}", taken.text)));
    }
    Ok(taken)
}

/// Adds the field that reads a node or, for one that repeats, takes it in the way given.
pub fn take_node(
    step: &mut Step,
    panes: &mut Panes,
    coverage: &Coverage,
    node: NodeId,
    way: Option<RepeatedAs>,
) -> Result<()> {
    let Some((owner, row)) = coverage.table_for(node) else { return Ok(()) };
    let outline = &coverage.outline;
    let existing = owner.fields(step).cloned().unwrap_or_default();
    let addition = match way {
        Some(way) => outline.take(row, node, way, &Step { fields: existing, ..step.clone() })?,
        None => Addition { fields: vec![outline.field(row, node, &existing)], tables: Vec::new() },
    };
    if let Content::Xml(xml) = &mut step.content {
        xml.namespaces.extend(outline.namespaces().clone());
    }
    if way == Some(RepeatedAs::Numbered) {
        // Together the columns read every value, which none of their positions says by itself.
        let inside = walk(outline, &[node], |_, _| true);
        let read: Vec<String> = inside.into_iter().map(|(node, _)| outline.location(node)).collect();
        step.left_out.retain(|path| !read.contains(path));
    }
    let port = addition.tables.first().map_or(owner.port(step), |table| &table.name);
    panes.viewer.show_port(port);
    panes.viewer.reveal_field(addition.fields.first());
    if let Some(tables) = owner.tables_mut(step) {
        tables.extend(addition.tables);
    }
    panes.selection.show(owner);
    panes.edit_fields(step, |selection, fields| selection.add(fields, addition.fields));
    Ok(())
}

/// Removes the fields that read a node, and the child table whose row it is. A union loses only that side.
pub fn drop_node(step: &mut Step, selection: &mut FieldSelection, coverage: &Coverage, node: NodeId) {
    let context = Context::new(step, "");
    for (owner, name) in coverage.readers.get(&node).into_iter().flatten() {
        let Some(fields) = owner.fields_mut(step) else { continue };
        let Some(index) = fields.iter().position(|field| field.name == *name) else { continue };
        let rows = coverage.rows_of(owner);
        let reads_node = |branch: &str| coverage.outline.reach_of(&rows, branch, &context).read.contains(&node);
        match fallback::without_branches(&fields[index].position, reads_node) {
            Some(rest) => fields[index].position = rest,
            None => _ = fields.remove(index),
        }
    }
    selection.rows.clear();
    if let Some(owner) = coverage.tables.get(&node) {
        remove_table(step, selection, owner);
    }
}

/// Removes a child table, with the outputs that were for it and the tables under it.
pub fn remove_table(step: &mut Step, selection: &mut FieldSelection, owner: &FieldOwner) {
    let before = step.clone();
    if let Some((parent, index)) = owner.parent()
        && let Some(tables) = parent.tables_mut(step)
        && index < tables.len()
    {
        tables.remove(index);
        selection.show(parent);
    }
    let after = step.clone();
    let is_removed =
        |port: &str| FieldOwner::of_port(&before, port).is_some() && FieldOwner::of_port(&after, port).is_none();
    step.outputs.retain(|output| !is_removed(&output.port));
}

/// An outline's location, with the predicates that `earlier` has for the elements on its way.
///
/// Picking `orders/order/line` after `orders/order[@paid]` gives `orders/order[@paid]/line`.
pub fn with_predicates(outline: &Outline, picked: &str, earlier: &str, context: &Context) -> String {
    let joined = |earlier: &str| join_locations(outline, picked, earlier, context);
    // A variable may hold the predicate itself.
    joined(earlier).or_else(|| joined(&Context::literal(&context.expand_xpath(earlier).ok()?))).unwrap_or(picked.into())
}

/// The longest start of `earlier` that ends in a predicate and leads towards `picked`, and then the rest of `picked`.
fn join_locations(outline: &Outline, picked: &str, earlier: &str, context: &Context) -> Option<String> {
    // A sheet's location has its own predicates.
    let picked_hops = Location::parse(picked).ok().filter(|_| starts_with_predicates(picked).is_empty())?.hops;
    let row = *outline.find(picked).ok()?.first()?;
    let mut starts = branches(earlier).into_iter().flat_map(|branch| starts_with_predicates(branch).into_iter().rev());
    starts.find_map(|start| {
        let nodes = outline.find(&context.expand_xpath(start).ok()?).ok()?;
        let levels_above_row = outline.lineage(row).position(|above| nodes.contains(&above))?;
        let rest = &picked_hops[picked_hops.len().checked_sub(levels_above_row)?..];
        Some(rest.iter().fold(start.to_owned(), |location, hop| format!("{location}/{hop}")))
    })
}
