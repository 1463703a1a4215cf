//! The step's tables as a list, and the edits that rename one or switch it off.

use super::{fields::FieldOwner, outputs, reading::PreviewStage, survey::Coverage};
use crate::{
    Step,
    gui::words,
    port::{REJECTS, UNREAD},
};

/// One table, with what is known of its size.
pub struct ListedTable {
    pub owner: FieldOwner,
    pub name: String,
    /// How many parents it has above it.
    pub depth: usize,
    pub is_off: bool,
    pub rows: Option<u64>,
    pub columns: usize,
}

impl ListedTable {
    /// "40 rows", "switched off", or nothing while the rows have not been counted.
    pub fn describe_rows(&self) -> String {
        if self.is_off {
            "switched off".into()
        } else {
            self.rows.map(|rows| words::count(rows, "row")).unwrap_or_default()
        }
    }
}

/// All tables, each followed by its children. The main one is first. `read` is the preview before any operation.
pub fn list(step: &Step, read: Option<&PreviewStage>, coverage: Option<&Coverage>) -> Vec<ListedTable> {
    let mut owners = FieldOwner::all(step);
    owners.retain(|owner| matches!(owner, FieldOwner::Table(_)));
    // A table without a parent may be listed anywhere in the step, even between two children of another.
    owners.sort_by_cached_key(|owner| owner.lineage(step).pop());
    let listed = |owner: FieldOwner| {
        let is_off = owner.is_off(step);
        let sheet = read.filter(|_| !is_off).and_then(|read| read.sheet(owner.port(step)));
        let previewed = sheet.filter(|_| read.is_some_and(|read| read.complete)).map(|sheet| sheet.rows as u64);
        ListedTable {
            name: name_of(step, &owner).into(),
            depth: owner.lineage(step).len() - 1,
            is_off,
            rows: previewed.or_else(|| coverage?.row_counts.get(&owner).copied()),
            columns: sheet.map_or(owner.fields(step).map_or(0, Vec::len), |sheet| sheet.columns.len()),
            owner,
        }
    };
    owners.into_iter().map(listed).collect()
}

/// What the window calls a table. Among others, the main one has the step's name, as it has in a workbook.
pub fn name_of<'a>(step: &'a Step, owner: &FieldOwner) -> &'a str {
    let has_step_name = *owner == FieldOwner::default() && !step.tables.is_empty() && !step.name.trim().is_empty();
    if has_step_name { &step.name } else { owner.port(step) }
}

/// A table's name as the step has it. That of the main one is the step's own.
pub fn written_name<'a>(step: &'a Step, owner: &FieldOwner) -> &'a str {
    owner.table(step).map_or(&step.name, |table| &table.name)
}

/// `wanted`, with a number after it if a port has that name.
pub fn free_name(step: &Step, wanted: &str) -> String {
    let owners = FieldOwner::all(step);
    let ports = Vec::from_iter(owners.iter().map(|owner| owner.port(step)).chain([REJECTS, UNREAD]));
    words::unused(wanted, |name| ports.iter().any(|port| port.eq_ignore_ascii_case(name)))
}

/// Gives a table another name. Outputs follow.
pub fn rename(step: &mut Step, owner: &FieldOwner, name: &str) {
    if let Some(table) = owner.table_mut(step) {
        let old = std::mem::replace(&mut table.name, name.into());
        outputs::follow_rename(step, &old, name);
    } else {
        let old = std::mem::replace(&mut step.name, name.into());
        outputs::follow_step_name(step, &old);
    }
}

pub fn switch_off(step: &mut Step, owner: &FieldOwner) {
    if let Some(table) = owner.table_mut(step) {
        table.off = true;
    }
}

/// Switches on the tables around it too, since it is not read without them.
pub fn switch_on(step: &mut Step, owner: &FieldOwner) {
    for owner in owner.and_holders() {
        if let Some(table) = owner.table_mut(step) {
            table.off = false;
        }
    }
}
