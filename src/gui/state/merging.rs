//! Edits that put what discovery has found in the step, and keep what the user has edited.

use super::{
    document::Document,
    fields::{FieldOwner, FieldSelection},
    notice::Notice,
    outputs,
    panes::Panes,
    path_text::{branches, outside_brackets},
    survey::{Coverage, Survey, row_path},
    task::Shared,
    unread::has_no_fields,
};
use crate::{
    Result, Step,
    discover::{Change, ChangeKind, Outline, Proposal, RowPath},
    gui::words::{self, Tone},
    port::ROWS,
    step::{Content, Field, Unread},
};

/// Gives a step the kind of content that its files hold, and a name and an output if it has none.
pub fn take_content(step: &mut Step, content: Content, name: String) {
    // Settings that the user has made for XML, such as a schema, stay.
    let stays_xml = step.content.as_xml().is_some() && content.as_xml().is_some();
    if !stays_xml {
        step.content = content;
    }
    if step.name.is_empty() {
        step.name = name;
    }
    outputs::propose_if_lacking(step, ROWS);
}

/// Takes the fields of flat files, and tells which of their lines are no rows.
pub fn merge_columns(step: &mut Step, selection: &mut FieldSelection, mut found: Vec<Field>) -> Notice {
    if !has_no_fields(step) {
        found.retain(|field| !step.left_out.contains(&field.position));
    }
    let merged = merge_fields(step, selection, FieldOwner::default(), found);
    let Content::Delimited(delimited) = &step.content else { return merged };
    let mut unread = Vec::new();
    if delimited.skip_lines > 0 {
        unread.push(format!("{} above the table", words::count(delimited.skip_lines, "line")));
    }
    if !delimited.footer.is_empty() {
        unread.push(format!("the footer “{}”", delimited.footer));
    }
    if unread.is_empty() {
        return merged;
    }
    let unread = unread.join(" and ");
    Notice::new(Tone::Info, format!("{} Not read: {unread}. The Content tab changes that.", merged.text))
}

/// Adds the fields whose positions the owner does not read yet.
pub fn merge_fields(
    step: &mut Step,
    selection: &mut FieldSelection,
    owner: FieldOwner,
    mut found: Vec<Field>,
) -> Notice {
    let Some(fields) = owner.fields_mut(step) else { return report_counts(&[]) };
    found.retain(|found| fields.iter().all(|field| field.position != found.position));
    let first_added = fields.len();
    let added = found.len();
    selection.show(owner);
    selection.add(fields, found);
    selection.rows.clear();
    selection.new.clear();
    // Where all fields are new, a mark on each would say nothing.
    if first_added > 0 {
        selection.new.extend(fields[first_added..].iter().map(|field| (ROWS.into(), field.name.clone())));
    }
    report_counts(&[(added, "added")])
}

/// Get Fields for XML: replaces the fields if nothing of the user's is in them, and otherwise adds to them.
pub fn merge_outline(
    document: &mut Document,
    panes: &mut Panes,
    survey: &mut Survey,
    outline: &Outline,
) -> Result<Notice> {
    let location = document.context().expand_xpath(document.step.content.location())?;
    let step = &mut document.step;
    let path = row_path(step, &location);
    let unedited = survey.proposal_equal_to(step);
    if let Some(proposal) = &unedited {
        let rows = outline.find(path).ok();
        if proposal.location == location && rows.is_none() {
            // The files have been replaced by others, so discovery chooses the rows afresh.
            return take_rows(document, panes, survey, outline, "".into());
        }
        if outline.find(proposal.row_path()).ok() != rows {
            // Another location has been typed, in which the fields mean nothing.
            return take_rows(document, panes, survey, outline, path);
        }
    }
    if has_no_fields(step) {
        return take_rows(document, panes, survey, outline, path);
    }

    let proposal = outline.propose_whole(path)?;
    // Removed fields come back unless they are left out, but edited types stay.
    let is_new = |change: &Change| matches!(change.kind, ChangeKind::NewField(_) | ChangeKind::NewTable(_));
    let mut changes: Vec<_> = outline.changes(&proposal, step, None).into_iter().filter(is_new).collect();
    let earlier = survey.offered().unwrap_or(&proposal);
    changes.extend(outline.changes(&proposal, step, Some(earlier)).into_iter().filter(|change| !is_new(change)));
    if unedited.is_some() {
        // Nothing of the user's is at stake, so a schema that was set since may narrow types too.
        for field in &mut step.fields {
            if let Some(proposed) = proposal.fields.iter().find(|proposed| proposed.position == field.position) {
                *field = Field { name: field.name.clone(), ..proposed.clone() };
            }
        }
    }
    Ok(merge_changes(step, &mut panes.selection, survey, Shared::new(proposal), &changes))
}

/// Makes some of a proposal's changes to the step, and marks the fields that they add.
pub fn merge_changes(
    step: &mut Step,
    selection: &mut FieldSelection,
    survey: &mut Survey,
    proposal: Shared<Proposal>,
    changes: &[Change],
) -> Notice {
    proposal.merge(changes, step);
    survey.note_merged(proposal);
    selection.new.clear();
    let mut added = 0;
    let mut widened = 0;
    let mut vanished = 0;
    for change in changes {
        match &change.kind {
            ChangeKind::NewField(field) => {
                // A new field may stand between the others, so the selected rows would be other fields.
                selection.rows.clear();
                selection.new.insert((change.table.clone(), field.name.clone()));
                added += 1;
            }
            ChangeKind::NewTable(table) => added += table.fields.len(),
            ChangeKind::Widened(_) => widened += 1,
            ChangeKind::Vanished(_) => vanished += 1,
        }
    }
    report_counts(&[(added, "added"), (widened, "widened"), (vanished, "not found in the files")])
}

/// "2 fields added, 1 field widened."
fn report_counts(counts: &[(usize, &str)]) -> Notice {
    let counts = counts.iter().filter(|(count, _)| *count > 0);
    let parts: Vec<_> = counts.map(|(count, what)| format!("{} {what}", words::count(count, "field"))).collect();
    let text = if parts.is_empty() { "There is no new field.".into() } else { parts.join(", ") + "." };
    Notice::new(Tone::Done, text)
}

/// Makes the elements on a path the rows, with all that is in them. An empty location lets discovery choose.
pub fn take_rows(
    document: &mut Document,
    panes: &mut Panes,
    survey: &mut Survey,
    outline: &Outline,
    path: RowPath,
) -> Result<Notice> {
    let proposal = outline.propose_whole(path)?;
    // If the step's location already means the same, it keeps its spelling, and so its variables.
    let written = document.step.content.location().to_owned();
    let is_same = !written.is_empty() && document.context().expand_xpath(&written).is_ok_and(|it| it == path.location);
    apply(&proposal, &mut document.step);
    if is_same && let Content::Xml(xml) = &mut document.step.content {
        xml.location = written;
    }
    // A long header, as a bank statement has, would fill the screen with what all rows have in common.
    let first_own_field = proposal.fields.iter().find(|field| !field.position.starts_with(".."));
    panes.viewer.reveal_field(first_own_field);
    panes.viewer.cursor = None;
    panes.selection = FieldSelection::default();

    let notice = report_rows(&proposal);
    survey.has_chosen_rows = path.location.trim().is_empty();
    survey.note_taken(Shared::new(proposal));
    Ok(notice)
}

/// Follows a scan with a step that the user has not edited. What looked like a header may have become a list.
pub fn take_again(
    step: &mut Step,
    selection: &mut FieldSelection,
    survey: &mut Survey,
    coverage: &Coverage,
) -> Option<Notice> {
    let proposal = coverage.proposal.clone()?;
    let shown = selection.owner.port(step).to_owned();
    let notice = merge_changes(step, selection, survey, proposal.clone(), &coverage.late);
    let location = step.content.location().to_owned();
    apply(&proposal, step);
    // It keeps its spelling, and so its variables.
    step.content.as_xml_mut()?.location = location;
    selection.owner = FieldOwner::of_port(step, &shown).filter(|_| shown != ROWS).unwrap_or(selection.owner.clone());
    survey.note_taken(proposal);
    Some(notice)
}

/// Takes all of a proposal, but only the user decides that a step no longer ignores unread values.
fn apply(proposal: &Proposal, step: &mut Step) {
    let ignores_unread = step.unread == Unread::Ignore;
    proposal.apply(step);
    if ignores_unread {
        step.unread = Unread::Ignore;
        step.left_out.clear();
    }
}

fn report_rows(proposal: &Proposal) -> Notice {
    let fields = words::count(proposal.fields.len(), "field");
    let last_hop = outside_brackets(&proposal.location).filter(|&(_, character)| character == '/').last();
    let is_union = branches(&proposal.location).len() > 1;
    let row = last_hop.filter(|_| !is_union).map_or(&*proposal.location, |(at, _)| &proposal.location[at + 1..]);
    // The way to the value after a key says nothing to a reader.
    let row = if row.contains("::") { "entry" } else { row };
    let others = proposal.tables.iter().filter(|table| table.is_root()).count();
    let rest = if others > 0 {
        format!(" The rest of the document is in {}.", words::count(others, "further table"))
    } else {
        String::new()
    };
    let taken = format!("Each {row} is a row, with {fields}.{rest}");
    let unread = unread_branches(proposal);
    if unread.is_empty() {
        return Notice::new(Tone::Done, taken);
    }
    let unread = words::list(&unread);
    Notice::new(Tone::Info, format!("{taken} Some values outside the rows are not read, in {unread}."))
}

/// The names at which the paths that a proposal leaves unread branch off from the way to its rows.
///
/// With rows at `shop/orders/order`, the unread `shop/staff/clerk/name` gives `staff`.
fn unread_branches(proposal: &Proposal) -> Vec<&str> {
    let mut names = Vec::new();
    for path in &proposal.unread {
        let shared = path.split('/').zip(proposal.location.split('/')).take_while(|(own, row)| own == row).count();
        let name = path.split('/').nth(shared).unwrap_or(path);
        if !names.contains(&name) {
            names.push(name);
        }
    }
    names
}
