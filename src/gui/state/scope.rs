//! What the names in a box for a location or position refer to, and which nodes the box being typed in matches.

use std::collections::HashSet;

use super::{
    document::Typing,
    fields::FieldOwner,
    path_text::PathKind,
    task::{Derived, Shared, Workers},
};
use crate::{
    Progress, Result,
    discover::{NodeId, Outline, RowPath},
    step::{Context, Table},
};

/// The outline opens the way to so many matches.
const MAX_REVEALED: usize = 20;

/// The nodes that an expression sets out from.
#[derive(Clone, PartialEq)]
pub struct PathScope {
    pub kind: PathKind,
    /// The table or the Parse that it belongs to.
    pub owner: FieldOwner,
    pub context: Context,
    /// Until the files have been scanned, there is none.
    pub outline: Option<Shared<Outline>>,
    /// `None` is the document.
    pub rows: Option<Vec<NodeId>>,
}

impl PathScope {
    pub fn outline(&self) -> Option<&Outline> {
        self.outline.as_deref()
    }

    /// The nodes that a path selects or, if it computes a value, those that it looks at.
    pub fn nodes_at(&self, path: &str) -> Vec<NodeId> {
        let Some(outline) = self.outline() else { return Vec::new() };
        let needs_slash = self.rows.is_none() && !path.starts_with(['/', '(']);
        let path = if needs_slash { format!("/{path}") } else { path.into() };
        outline.reach_of(self.rows.as_deref().unwrap_or_default(), &path, &self.context).looked_at
    }

    /// The nodes that the whole text of its box matches.
    fn matches(&self, outline: &Outline, text: &str, outermost: bool) -> Vec<NodeId> {
        match (self.kind, &self.rows) {
            (PathKind::Position, _) => self.nodes_at(text),
            (PathKind::Location, Some(parents)) => {
                outline.rows_of(parents, &Table { location: text.into(), outermost, ..Table::default() }, &self.context)
            }
            (PathKind::Location, None) => {
                let location = self.context.expand_xpath(text).unwrap_or_default();
                outline.find(RowPath { location: &location, outermost }).unwrap_or_default()
            }
        }
    }
}

/// The box for a location or position that has the keyboard.
#[derive(Clone, PartialEq)]
pub struct TypedPath {
    pub text_box: egui::Id,
    pub scope: PathScope,
    pub text: String,
    /// The name of the field whose position it is. It is empty for a location.
    pub field: String,
    pub outermost: bool,
}

/// The nodes of an outline that a [`TypedPath`] matches.
pub struct LitNodes {
    outline: Option<Shared<Outline>>,
    pub nodes: HashSet<NodeId>,
    /// The locations of the elements around the first few.
    pub around: HashSet<String>,
}

/// Keeps up the matches of the path that is being typed.
#[derive(Default)]
pub struct Spotlight {
    /// The box sets this while it has the keyboard.
    pub typed: Option<TypedPath>,
    lit: Derived<TypedPath, Shared<LitNodes>>,
    /// Whether the outline has yet to bring the matches into sight.
    pub is_new: bool,
}

impl Spotlight {
    pub fn update(&mut self, workers: &Workers, typing: Option<Typing>) {
        self.typed.take_if(|typed| typing.is_none_or(|typing| typing.text_box != typed.text_box));
        match &self.typed {
            Some(typed) => self.is_new |= self.lit.update(workers, typed.clone(), find_matches),
            None if self.lit.result().is_some() || self.lit.task().is_some() => {
                self.lit = Derived::default();
                workers.wake();
            }
            None => {}
        }
    }

    /// The matches, if they are nodes of this outline.
    pub fn lit_in(&self, outline: &Shared<Outline>) -> Option<Shared<LitNodes>> {
        self.lit.value().filter(|lit| lit.outline.as_ref() == Some(outline)).cloned()
    }
}

fn find_matches(TypedPath { scope, text, outermost, .. }: TypedPath, _: &Progress) -> Result<Shared<LitNodes>> {
    let mut lit = LitNodes { outline: scope.outline.clone(), nodes: HashSet::new(), around: HashSet::new() };
    if let Some(outline) = scope.outline() {
        let nodes = scope.matches(outline, &text, outermost);
        let around = nodes.iter().take(MAX_REVEALED).flat_map(|&node| outline.lineage(node).skip(1));
        lit.around.extend(around.map(|node| outline.location(node)));
        lit.nodes.extend(nodes);
    }
    Ok(Shared::new(lit))
}
