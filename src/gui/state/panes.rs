//! What the user is looking at and has selected. None of it is saved with the step.

use super::{
    connection::Connection,
    fields::{FieldOwner, FieldSelection},
    viewer::{Topic, Viewer},
};
use crate::{
    Step,
    error::Setting,
    port::ROWS,
    step::{Field, FileEntry},
};

/// The keys of a field that the grid has a column for while "All options" is off.
const BASIC_FIELD_KEYS: [&str; 4] = ["name", "position", "type", "format"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tab {
    File,
    Content,
    Fields,
    Process,
    Output,
}

impl Tab {
    /// The tab on which a setting stands.
    pub fn of(setting: &Setting) -> Tab {
        match setting {
            Setting::File(..) | Setting::Step("name" | "files" | "variables") => Tab::File,
            Setting::Field { .. } | Setting::Table(..) | Setting::Step("fields" | "tables") => Tab::Fields,
            Setting::Operation(_) | Setting::Step("operations") => Tab::Process,
            Setting::Output(..) | Setting::Step("outputs") => Tab::Output,
            Setting::Content(_) | Setting::Step(_) => Tab::Content,
        }
    }
}

/// What the side pane shows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    Outline,
    Source,
    Steps,
}

pub struct Panes {
    pub tab: Tab,
    pub side: Side,
    /// What Add would put in the list of files.
    pub new_entry: FileEntry,
    pub shows_filenames: bool,
    /// The dialog that connects to a store, while it is open.
    pub connection: Option<Connection>,
    pub selection: FieldSelection,
    /// The operation that the Process tab shows.
    pub operation: usize,
    pub viewer: Viewer,
}

impl Panes {
    /// A step opens on the tab where work on it most likely goes on.
    pub fn new(step: &Step) -> Panes {
        let tab = if step.files.is_empty() {
            Tab::File
        } else if step.operations.is_empty() {
            Tab::Fields
        } else {
            Tab::Process
        };
        Panes {
            tab,
            side: Side::Outline,
            new_entry: FileEntry::default(),
            shows_filenames: false,
            connection: None,
            selection: FieldSelection::default(),
            operation: step.operations.len().saturating_sub(1),
            viewer: Viewer::default(),
        }
    }

    /// Stops pointing at fields and operations that the step no longer has, as after an undo.
    pub fn forget_removed(&mut self, step: &Step) {
        self.selection.forget_removed(step);
        self.operation = self.operation.min(step.operations.len().saturating_sub(1));
    }

    /// How many operations the previewed rows should have been through, to suit the tab.
    pub fn wanted_stage(&self) -> usize {
        match self.tab {
            Tab::File | Tab::Content => 0,
            Tab::Fields => self.selection.owner.stage(),
            Tab::Process => self.operation + 1,
            Tab::Output => usize::MAX,
        }
    }

    /// The side pane that is in sight. Only XML has an outline.
    pub fn visible_side(&self, step: &Step) -> Side {
        match (self.side, step.content.as_xml()) {
            (Side::Outline, None) => Side::Source,
            (side, _) => side,
        }
    }

    /// Shows a table in the grid of fields and in the preview.
    pub fn show_table(&mut self, step: &Step, owner: FieldOwner) {
        self.viewer.show_port(owner.port(step));
        self.selection.show(owner);
    }

    /// Shows a port in the preview. If it is a table's, the grid of fields follows, unless that shows a Parse.
    pub fn show_port(&mut self, step: &Step, port: &str) {
        match (FieldOwner::of_port(step, port), &self.selection.owner) {
            (Some(owner), FieldOwner::Table(_)) => self.show_table(step, owner),
            _ => self.viewer.show_port(port),
        }
    }

    /// Selects a field, and scrolls the grid and the preview to it.
    pub fn show_field(&mut self, step: &Step, owner: FieldOwner, index: usize) {
        self.tab = Tab::Fields;
        self.selection.show(owner);
        self.selection.filter.clear();
        self.selection.select(index);
        self.selection.reveal = Some(index);
        self.reveal_column(step, index);
    }

    /// Scrolls the preview to the column of a field in the grid.
    pub fn reveal_column(&mut self, step: &Step, index: usize) {
        let owner = &self.selection.owner;
        let field = owner.fields(step).and_then(|fields| fields.get(index));
        self.viewer.show_port(owner.port(step));
        self.viewer.reveal_field(field);
    }

    /// Goes to where a setting is edited.
    pub fn show_setting(&mut self, step: &Step, setting: &Setting) {
        self.tab = Tab::of(setting);
        let owner_of = |port: &str| FieldOwner::of_port(step, port).unwrap_or_default();
        match setting {
            Setting::Field { table, index, key } => {
                if !BASIC_FIELD_KEYS.contains(key) {
                    self.selection.all_options = true;
                }
                self.show_field(step, owner_of(table), *index);
            }
            Setting::Table(name, _) => self.selection.show(owner_of(name)),
            Setting::Step("fields") => self.selection.show(owner_of(ROWS)),
            Setting::Operation(index) => self.operation = *index,
            _ => {}
        }
    }

    /// Shows why the cell under the cursor has no value, and where it stands in its file.
    pub fn explain_cell(&mut self) {
        if let Some((sheet, _, column)) = self.viewer.cell() {
            self.viewer.topic = Some((Topic::Format, sheet.columns[column].name.clone()));
            self.side = Side::Source;
        }
    }

    /// Edits the fields that the grid shows.
    pub fn edit_fields(&mut self, step: &mut Step, edit: impl FnOnce(&mut FieldSelection, &mut Vec<Field>)) {
        if let Some(fields) = self.selection.owner.fields_mut(step) {
            edit(&mut self.selection, fields);
        }
    }

    /// Adds fields to those that the grid shows, and shows them.
    pub fn add_fields(&mut self, step: &mut Step, added: impl IntoIterator<Item = Field>) {
        self.edit_fields(step, |selection, fields| selection.add(fields, added));
        self.tab = Tab::Fields;
        self.reveal_column(step, self.selection.reveal.unwrap_or(0));
    }
}
