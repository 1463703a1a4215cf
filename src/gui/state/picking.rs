//! Edits that come from ticks in the outline.

use super::{editor::Editor, fields::Owner, survey::Fit};
use crate::{
    Result, Step,
    discover::{self, NodeId, Way},
    step::Content,
};

impl Editor {
    /// Adds the field that reads a node or, for one that repeats, takes it in the way given.
    pub fn take_node(&mut self, fit: &Fit, node: NodeId, way: Option<Way>) -> Result<()> {
        let Some((owner, row)) = fit.home_of(node) else { return Ok(()) };
        let step = &mut self.document.step;
        let taken = owner.fields(step).cloned().unwrap_or_default();
        let addition = match way {
            Some(way) => fit.outline.take(row, node, way, &Step { fields: taken, ..step.clone() })?,
            None => discover::Addition { fields: vec![fit.outline.field(row, node, &taken)], tables: Vec::new() },
        };
        if let Content::Xml(xml) = &mut step.content {
            xml.namespaces.extend(fit.outline.namespaces().clone());
        }
        let port = addition.tables.first().map_or(owner.port(step), |table| &table.name).to_owned();
        self.viewer.show_port(&port);
        self.viewer.reveal = addition.fields.first().map(|field| (field.name.clone(), false));
        if let Some(tables) = owner.tables_mut(step) {
            tables.extend(addition.tables.clone());
        }
        self.selection.show(owner);
        self.edit_fields(|selection, fields| selection.add(fields, addition.fields));
        Ok(())
    }

    /// Removes the fields that read a node, and the child table whose row it is.
    pub fn drop_node(&mut self, fit: &Fit, node: NodeId) {
        for (owner, name) in fit.readers.get(&node).into_iter().flatten() {
            if let Some(fields) = owner.fields_mut(&mut self.document.step) {
                fields.retain(|it| it.name != *name);
            }
        }
        self.selection.rows.clear();
        if let Some(owner) = fit.tables.get(&node) {
            self.remove_table(owner);
        }
    }

    /// Removes a child table, with the outputs that were for it and the tables under it.
    pub fn remove_table(&mut self, owner: &Owner) {
        let step = &mut self.document.step;
        let before = step.clone();
        if let Some((parent, index)) = owner.parent()
            && let Some(tables) = parent.tables_mut(step).filter(|tables| index < tables.len())
        {
            tables.remove(index);
            self.selection.show(parent);
        }
        let after = step.clone();
        step.outputs
            .retain(|it| Owner::of_port(&before, &it.port).is_none() || Owner::of_port(&after, &it.port).is_some());
    }
}
