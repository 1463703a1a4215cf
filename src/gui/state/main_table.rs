//! Makes another table the main one. Each table keeps its rows, its fields and its name.
//!
//! The main table has no parent, so a child that takes its place loses that link. All other links stay.

use std::mem;

use super::{
    fields::FieldOwner,
    notice::Notice,
    path_text::branches,
    tables::{free_name, name_of},
};
use crate::{
    Step,
    gui::words::{Tone, unused},
    output::is_rows,
    port::ROWS,
    step::Table,
    xpath::{Expr, Origin, Path},
};

const CANNOT_JOIN: &str = "Its rows cannot be found by one path from the start of the document.";
const CANNOT_MOVE: &str = "The rows of today's main table cannot be found by a path that starts with /.";

/// Why a table cannot become the main one.
pub fn why_not(step: &Step, owner: &FieldOwner) -> Option<&'static str> {
    new_locations(step, owner).err()
}

pub fn make_main(step: &mut Step, owner: &FieldOwner) -> Option<Notice> {
    let [location, former_location] = new_locations(step, owner).ok()?;
    let parent = owner.lineage(step).get(1).map(|parent| name_of(step, parent).to_owned());
    let (holder, index) = owner.parent()?;
    let former_name = free_name(step, name_of(step, &FieldOwner::default()));
    let chosen = holder.tables_mut(step)?.remove(index);
    let xml = step.content.as_xml_mut()?;
    // `/shop/order` and `shop/order` mean the same here, and the second is how a proposal spells it.
    xml.location = location.strip_prefix('/').filter(|rest| !rest.starts_with('/')).unwrap_or(&location).into();

    let (roots, children): (Vec<Table>, _) =
        mem::replace(&mut step.tables, chosen.tables).into_iter().partition(Table::is_root);
    step.tables.push(Table {
        name: former_name.clone(),
        location: former_location,
        outermost: mem::replace(&mut xml.outermost, chosen.outermost),
        optional: mem::replace(&mut step.allow_empty, chosen.optional),
        off: false,
        fields: mem::replace(&mut step.fields, chosen.fields),
        tables: children,
    });
    step.tables.extend(roots);
    step.name = chosen.name;
    free_names_of_extra_columns(step);
    swap_outputs(step, &former_name);

    let unlinked =
        parent.map(|parent| format!(" It is no longer linked to {parent}; Add has the values around its rows."));
    Some(Notice::new(Tone::Done, format!("{} is the main table.{}", step.name, unlinked.unwrap_or_default())))
}

/// The locations, from the document, of a table and of the main one. The error says why they cannot change places.
fn new_locations(step: &Step, owner: &FieldOwner) -> Result<[String; 2], &'static str> {
    let lineage = owner.lineage(step);
    let is_emptied = |holder: &FieldOwner| {
        let is_other_child =
            |other: &FieldOwner| other != owner && !other.is_off(step) && other.lineage(step).get(1) == Some(holder);
        holder.fields(step).is_some_and(Vec::is_empty) && !FieldOwner::all(step).iter().any(is_other_child)
    };
    if owner.is_off(step) {
        return Err("Switch it on first.");
    }
    if !step.operations.is_empty() {
        return Err("The operations in the Process tab work on today's main table. Remove them first.");
    }
    if step.skip > 0 || step.limit > 0 {
        return Err("The Content tab skips or limits the rows of today's main table. Clear that first.");
    }
    if is_emptied(&FieldOwner::default()) || lineage.get(1).is_some_and(is_emptied) {
        return Err("Another table would be left without a column. Give it a field first.");
    }
    let former = full_location(step, &[FieldOwner::default()]).ok_or(CANNOT_MOVE)?;
    Ok([full_location(step, &lineage).ok_or(CANNOT_JOIN)?, former])
}

/// The location that finds a table's rows from the document, given the table and then its parents.
fn full_location(step: &Step, lineage: &[FieldOwner]) -> Option<String> {
    let parts: Vec<(&str, bool)> = lineage.iter().rev().map(|owner| owner.location(step)).collect();
    let deep: Vec<usize> = (0..parts.len()).filter(|&index| parts[index].0.contains("//")).collect();
    match deep[..] {
        [] => {}
        // A location can ask for the outermost of its own rows, but not for those of the elements on its way.
        [only] if only + 1 == parts.len() || parts.iter().all(|(_, outermost)| !outermost) => {}
        // Where elements nest, a row would belong to several parents, and the joined path would give it once.
        _ => return None,
    }
    let mut paths = paths_of(parts.first()?.0)?.into_iter().map(|(path, _)| from_document(&path)).collect::<Vec<_>>();
    for (location, _) in &parts[1..] {
        let inner = paths_of(location).filter(|inner| inner.iter().all(|(_, leads_down)| *leads_down))?;
        let joined = |outer: &String| Vec::from_iter(inner.iter().map(|(path, _)| join(outer, path)));
        paths = paths.iter().flat_map(joined).collect();
    }
    Some(paths.join(" | "))
}

/// The sides of a location as they are written, if each is a path, and whether each stays inside where it starts.
fn paths_of(location: &str) -> Option<Vec<(String, bool)>> {
    let path_of = |written: &str| {
        // A variable outside quotes could be anything, and does not parse.
        let parsed = Expr::parse_location(written).ok().filter(|parsed| !parsed.uses_current())?;
        let Expr::Path(Path { origin: origin @ (Origin::Context | Origin::Document), steps }) = parsed else {
            return None;
        };
        // Kettle's commas are understood only in a location without brackets, which the joined one may have.
        let path = if written.contains(['[', '(']) { written.into() } else { written.replace(',', "/") };
        let leads_down = origin == Origin::Context && steps.iter().all(|step| step.axis.leads_down());
        Some((path.trim_end_matches('/').to_owned(), leads_down))
    };
    branches(location).into_iter().map(path_of).collect()
}

fn from_document(path: &str) -> String {
    if path.starts_with('/') { path.into() } else { join("", path) }
}

fn join(outer: &str, inner: &str) -> String {
    format!("{outer}/{}", inner.strip_prefix("./").unwrap_or(inner))
}

/// The columns for the file's name and the row's number stay with the main table, whose fields are now others.
fn free_names_of_extra_columns(step: &mut Step) {
    for name in [&mut step.filename_field, &mut step.rownum_field] {
        if !name.is_empty() {
            *name = unused(name, |name| step.fields.iter().any(|field| field.name == name));
        }
    }
}

/// A table that had an output of its own keeps it. Otherwise the tables go on sharing that of the main one.
fn swap_outputs(step: &mut Step, former_name: &str) {
    // Discarding the main table would discard all that go with it.
    step.outputs.retain(|output| output.port != step.name || !output.path.is_empty());
    if step.outputs.iter().all(|output| output.port != step.name) {
        return;
    }
    for output in &mut step.outputs {
        if output.port == step.name {
            output.port = ROWS.into();
        } else if is_rows(output) {
            output.port = former_name.into();
        }
    }
}
