//! Edits that come from clicks in the outline.

use super::{
    document::Document,
    fields::{FieldOwner, FieldSelection},
    merging,
    notice::Notice,
    panes::Panes,
    survey::{Coverage, Survey, count_predicates, walk},
};
use crate::{
    Result, Step,
    discover::{Addition, NodeId, Outline, RepeatedAs},
    gui::words::Tone,
    step::Content,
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
    let written = document.step.content.location();
    // A variable in a predicate's value, as in `order[@year='${YEAR}']`, parses as it is and so can stay one.
    let earlier = match Location::parse(written) {
        Ok(_) => written.to_owned(),
        Err(_) => document.context().expand(written).unwrap_or_else(|_| written.to_owned()),
    };
    let location = with_predicates(outline, picked, &earlier);
    let taken = merging::take_rows(document, panes, survey, outline, &location)?;
    if count_predicates(&location) < count_predicates(&earlier) {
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

/// Removes the fields that read a node, and the child table whose row it is.
pub fn drop_node(step: &mut Step, selection: &mut FieldSelection, coverage: &Coverage, node: NodeId) {
    for (owner, name) in coverage.readers.get(&node).into_iter().flatten() {
        if let Some(fields) = owner.fields_mut(step) {
            fields.retain(|field| field.name != *name);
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
pub fn with_predicates(outline: &Outline, picked: &str, earlier: &str) -> String {
    join_locations(outline, picked, earlier).unwrap_or_else(|| picked.into())
}

/// The longest start of `earlier` that ends in a predicate and leads towards `picked`, and then the rest of `picked`.
fn join_locations(outline: &Outline, picked: &str, earlier: &str) -> Option<String> {
    let picked_hops = Location::parse(picked).ok()?.hops;
    let earlier_hops = Location::parse(earlier).ok()?.hops;
    let row = *outline.find(picked).ok()?.first()?;
    let mut with_predicate = (0..earlier_hops.len()).rev().filter(|&hop| !earlier_hops[hop].predicates.is_empty());
    with_predicate.find_map(|last| {
        let start = &earlier_hops[..=last];
        let nodes = outline.find(&Location { hops: start.into() }.to_string()).ok()?;
        let levels_above_row = outline.lineage(row).position(|above| nodes.contains(&above))?;
        let rest = &picked_hops[picked_hops.len().checked_sub(levels_above_row)?..];
        Some(Location { hops: [start, rest].concat() }.to_string())
    })
}
