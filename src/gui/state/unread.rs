//! Edits about the values that no field reads: what becomes of them, and fields for those that are new.

use std::collections::HashSet;

use super::{
    document::{Document, Typing},
    fields::{FieldOwner, FieldSelection},
    notice::Notice,
    survey::Coverage,
    tables,
    task::Shared,
};
use crate::{
    Step,
    discover::{self, Change, NodeId, Outline},
    gui::words::{self, Tone},
    step::{Context, Field, Table, Unread},
};

/// Records the edits to a step, each together with what it changes in `left_out`.
#[derive(Default)]
pub struct EditRecorder {
    typed: Option<TypedEdit>,
}

/// The keys that have been typed into one box. They count as one edit, or `t` and `to` would be left out on the
/// way to `total`.
struct TypedEdit {
    text_box: egui::Id,
    first: Shared<Step>,
    latest: Shared<Step>,
}

impl EditRecorder {
    pub fn record(&mut self, document: &mut Document, typing: Option<Typing>, outline: Option<&Outline>) {
        let mut before = document.recorded().clone();
        let text_box = typing.map(|typing| typing.text_box);
        if let Some(typed) = self.typed.take()
            && Some(typed.text_box) == text_box
            && typed.latest == before
            && document.step.left_out == before.left_out
        {
            document.step.left_out.clone_from(&typed.first.left_out);
            before = typed.first;
        }
        let is_list_edited = document.step.left_out != before.left_out;
        if document.step.unread != Unread::Ignore {
            let context = document.context();
            discover::update_left_out(&before, &mut document.step, &context, outline);
        }
        document.record_typing(typing);
        if let Some(text_box) = text_box.filter(|_| !is_list_edited) {
            self.typed = Some(TypedEdit { text_box, first: before, latest: document.recorded().clone() });
        }
    }

    /// Makes a change that follows from the last edit a part of it, so that the keys after it still belong to that.
    pub fn amend(&mut self, document: &mut Document) {
        let typed = self.typed.as_mut().filter(|typed| typed.latest == *document.recorded());
        document.amend();
        if let Some(typed) = typed {
            typed.latest = document.recorded().clone();
        }
    }
}

/// Whether a step names nothing to read.
pub fn has_no_fields(step: &Step) -> bool {
    step.fields.is_empty() && step.tables.is_empty()
}

pub fn leave_out(step: &mut Step, paths: &[String]) -> Notice {
    let known: HashSet<String> = step.left_out.iter().cloned().collect();
    step.left_out.extend(paths.iter().filter(|path| !known.contains(*path)).cloned());
    Notice::new(Tone::Info, format!("Left out {}. The Content tab changes that.", words::list(paths)))
}

/// Sets `all_text` where a field reads the texts of child elements, as each does under `unread: Ignore`.
pub fn keep_child_texts(step: &mut Step, coverage: &Coverage) {
    let context = Context::new(step, "");
    for owner in FieldOwner::all(step) {
        let rows = coverage.rows_of(&owner);
        for field in owner.fields_mut(step).into_iter().flatten() {
            field.all_text |= coverage.outline.has_child_texts(&rows, field, &context);
        }
    }
}

/// Adds the fields that read these paths of XML files, or these columns of flat ones, and marks them.
pub fn add_fields_for(
    step: &mut Step,
    selection: &mut FieldSelection,
    coverage: Option<&Coverage>,
    paths: &[String],
) -> Notice {
    let before: HashSet<_> = field_names(step).collect();
    if step.content.is_flat() {
        selection.add(&mut step.fields, paths.iter().map(|column| Field::new(column, column)));
    } else if let Some(coverage) = coverage {
        let nodes = paths.iter().flat_map(|path| coverage.outline.nodes_at(path)).collect();
        let others = add_proposed_fields(step, coverage, nodes);
        add_single_fields(step, coverage, others);
    }
    selection.rows.clear();
    selection.new = field_names(step).filter(|name| !before.contains(name)).collect();
    selection.reveal = selection.owner.fields(step).and_then(|fields| fields.len().checked_sub(1));
    match selection.new.len() {
        0 => Notice::new(Tone::Warning, format!("No further field can read {}.", words::list(paths))),
        added => Notice::new(Tone::Done, format!("{} added.", words::count(added, "field"))),
    }
}

/// The same for one node, which the user asks for although the step may leave it out.
pub fn add_fields_even_if_left_out(
    step: &mut Step,
    selection: &mut FieldSelection,
    coverage: &Coverage,
    node: NodeId,
) -> Notice {
    // Get Fields offers nothing that is left out. Recording the edit drops the paths that are now read.
    let left_out = std::mem::take(&mut step.left_out);
    let notice = add_fields_for(step, selection, Some(coverage), &[coverage.outline.location(node)]);
    step.left_out = left_out;
    notice
}

/// The port and the name of each field.
fn field_names(step: &Step) -> impl Iterator<Item = (String, String)> {
    FieldOwner::all(step).into_iter().flat_map(|owner| {
        let port = owner.port(step);
        owner.fields(step).into_iter().flatten().map(move |field| (port.to_owned(), field.name.clone()))
    })
}

/// Adds what Get Fields would add for these nodes, which may be a child table. Gives those that it has nothing for.
fn add_proposed_fields(step: &mut Step, coverage: &Coverage, mut nodes: Vec<NodeId>) -> Vec<NodeId> {
    let Some(proposal) = &coverage.proposal else { return nodes };
    let wanted: HashSet<NodeId> = nodes.iter().copied().collect();
    let mut changes: Vec<Change> = coverage.outline.changes(proposal, step, None);
    changes.retain(|change| change.reads.iter().any(|node| wanted.contains(node)));
    proposal.merge(&changes, step);
    let read: HashSet<NodeId> = changes.into_iter().flat_map(|change| change.reads).collect();
    nodes.retain(|node| !read.contains(node));
    nodes
}

/// Adds what a tick in the outline would add, or a table for what repeats outside the rows.
fn add_single_fields(step: &mut Step, coverage: &Coverage, nodes: Vec<NodeId>) {
    let outline = &coverage.outline;
    for node in nodes {
        let Some((mut owner, mut row)) = coverage.table_for(node) else { continue };
        let mut way_up = outline.lineage(node).take_while(|&above| outline.lineage(row).all(|shared| shared != above));
        // As a field, the whole list would be copied to each row.
        if let Some(repeated) = way_up.find(|&above| outline[above].max_per_parent > 1)
            && outline.lineage(node).all(|above| above != row)
        {
            (owner, row) = (table_by_itself(step, outline, repeated), repeated);
        }
        let Some(fields) = owner.fields_mut(step) else { continue };
        let added = coverage.outline.field(row, node, fields);
        // A field such as `../@name` leaves a value unread where its group has no row, and so would a second one.
        if fields.iter().all(|field| field.position != added.position) {
            fields.push(added);
        }
    }
}

/// The table without a parent whose rows are these elements. It is added if the step lacks it.
fn table_by_itself(step: &mut Step, outline: &Outline, row: NodeId) -> FieldOwner {
    let location = format!("/{}", outline.location(row));
    let index = step.tables.iter().position(|table| table.location == location).unwrap_or_else(|| {
        let name = tables::free_name(step, &outline[row].local);
        step.tables.push(Table { name, location, ..Table::default() });
        step.tables.len() - 1
    });
    let owner = FieldOwner::Table(vec![index]);
    tables::switch_on(step, &owner);
    owner
}
