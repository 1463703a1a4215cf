//! Edits that come from clicks in the outline.

use super::{editor::Editor, fields::Owner, survey::Fit};
use crate::{
    Result, Step,
    discover::{self, NodeId, Outline, Way},
    gui::words::Tone,
    step::Content,
    xpath::Location,
};

impl Editor {
    /// Makes the elements at an outline's location the rows.
    pub fn pick_rows(&mut self, outline: &Outline, picked: &str) -> Result<()> {
        let spelt = self.document.step.content.location();
        // A variable in a predicate's value can stay one.
        let expanded = self.document.context().expand(spelt).ok().filter(|_| Location::parse(spelt).is_err());
        let earlier = expanded.unwrap_or_else(|| spelt.into());
        let location = with_predicates(outline, picked, &earlier);
        self.take_rows(outline, &location)?;
        if let Some((tone, text)) = self.notice.as_mut().filter(|_| predicates(&location) < predicates(&earlier)) {
            (*tone, *text) = (Tone::Warning, format!("A predicate of {earlier} no longer applies. {text}"));
        }
        Ok(())
    }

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

pub fn predicates(location: &str) -> usize {
    Location::parse(location).map_or(0, |location| location.hops.iter().map(|hop| hop.predicates.len()).sum())
}

/// An outline's location, with the predicates that `earlier` has for the elements on its way.
pub fn with_predicates(outline: &Outline, picked: &str, earlier: &str) -> String {
    let joined = || {
        let (own, earlier) = (Location::parse(picked).ok()?.hops, Location::parse(earlier).ok()?.hops);
        let row = *outline.find(picked).ok()?.first()?;
        (0..earlier.len()).rev().filter(|&last| !earlier[last].predicates.is_empty()).find_map(|last| {
            let nodes = outline.find(&Location { hops: earlier[..=last].into() }.to_string()).ok()?;
            let levels = outline.lineage(row).position(|above| nodes.contains(&above))?;
            let below = &own[own.len().checked_sub(levels)?..];
            Some(Location { hops: [&earlier[..=last], below].concat() }.to_string())
        })
    };
    joined().unwrap_or_else(|| picked.into())
}
