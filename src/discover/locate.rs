//! The rows that a location means in an outline, and the nodes on a plain path. `reach` follows any expression.
//!
//! Paths are followed with the engine's [`Matcher`] and name rules, so that discovery and a run agree.
//! An outline has no values, so predicates are not tested. Where `from` is `None`, a path starts at the document.

use std::slice;

use super::{
    NodeId, Outline,
    nesting::names_its_rows,
    reach::{parse_position, spots_of},
};
use crate::{
    Error, Result,
    error::{Setting, nearest, quote},
    step::{Context, Field, Type},
    xpath::{
        Expr, Hop, Leaf, LeftOutPath, Location, Matcher, Name, NameTest, NodeTest, Part, Pending, Position, RowChoice,
        Start, local_part,
    },
};

/// The settings that choose the rows of a table. A location alone means every element that it selects.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RowPath<'a> {
    /// Without variables.
    pub location: &'a str,
    /// As [`Xml::outermost`](crate::step::Xml::outermost).
    pub outermost: bool,
}

impl<'a, S: AsRef<str> + ?Sized> From<&'a S> for RowPath<'a> {
    fn from(location: &'a S) -> RowPath<'a> {
        RowPath { location: location.as_ref(), outermost: false }
    }
}

/// A location that has been looked up in an outline.
pub(super) struct ResolvedLocation {
    /// As it must be written under [`Outline::namespaces`].
    pub location: String,
    /// Empty for an export that has no rows.
    pub rows: Vec<NodeId>,
    /// Whether some rows are no nodes of an outline, such as texts. `rows` then has the elements that they are in.
    pub has_texts: bool,
    /// Whether each of `rows` that stands inside another is a row itself.
    pub are_inner_rows_sure: bool,
}

impl Outline {
    /// The elements or attributes that are the rows. It gives none only for rows that are texts, which are no nodes.
    pub fn find<'a>(&self, rows: impl Into<RowPath<'a>>) -> Result<Vec<NodeId>> {
        let path = rows.into();
        let ResolvedLocation { rows, has_texts, .. } = self.resolve(path)?;
        if rows.is_empty() {
            return Err(Error::new(format!("the data has no {}", quote(path.location))));
        }
        Ok(if has_texts { Vec::new() } else { rows })
    }

    /// The nodes at a path that a run has reported. That has the file's prefixes, which need not be the step's.
    pub fn nodes_at(&self, path: &str) -> Vec<NodeId> {
        let Ok(LeftOutPath { mut position, .. }) = LeftOutPath::parse(path) else { return Vec::new() };
        let attribute = if let Leaf::Attribute(name) = &mut position.leaf { Some(name) } else { None };
        for name in position.hops.iter_mut().map(|hop| &mut hop.name).chain(attribute) {
            if let NameTest::Named(written) = name {
                *name = NameTest::Local(local_part(written).into());
            }
        }
        self.follow_position(&[], &position)
    }

    /// Whether a field of some rows reads the text of an element in which other elements have text too.
    pub fn has_child_texts(&self, rows: &[NodeId], field: &Field, context: &Context) -> bool {
        let Ok(position) = parse_position(&field.position, context) else { return false };
        let ends_in_text = |branch: &&Expr| match branch {
            Expr::Path(path) => path.steps.last().is_some_and(|step| step.test == NodeTest::JoinedText),
            _ => false,
        };
        let reaches = position.branches().iter().filter(|it| !ends_in_text(it)).map(|it| self.reach(rows, it));
        let read: Vec<NodeId> = reaches.filter(|reach| !reach.selected.is_empty()).flat_map(|it| it.read).collect();
        let children: Vec<NodeId> = read.into_iter().flat_map(|node| self.elements(node)).collect();
        let is_text = |node: NodeId| self[node].has_text() && !self[node].is_attribute();
        field.kind != Type::Xml && self.walk(&children, |_| true).into_iter().any(is_text)
    }

    /// The location with each bare name widened to all its namespaces.
    ///
    /// In `<r><x/><b:x/></r>` the step lists the namespace of `b` to tell the two apart, and `r/x` then
    /// leaves `b:x` out. So it becomes `r/*[local-name()='x']`.
    pub(super) fn in_every_namespace(&self, location: &str) -> String {
        let Ok(Location { hops: written }) = Location::parse(location) else { return location.into() };
        let mut hops = written.clone();
        let mut reached: Option<Vec<NodeId>> = None;
        for hop in &mut hops {
            let wide = with_name(hop, NameTest::Local(hop.name.name().into()));
            let namesakes = self.follow_hop(reached.as_deref(), &wide);
            if namesakes.iter().any(|&node| !self.is_written_as(node, &self[namesakes[0]].name)) {
                *hop = wide;
            }
            let found = self.follow_hop(reached.as_deref(), hop);
            reached = Some(if found.is_empty() { namesakes } else { found });
        }
        if hops == written { location.into() } else { Location { hops }.to_string() }
    }

    pub(super) fn resolve(&self, RowPath { location, outermost }: RowPath) -> Result<ResolvedLocation> {
        let about_location = |error: Error| error.about(Setting::Content("location"));
        let expr = Expr::parse_location(location).map_err(about_location)?;
        let (location, mut rows) = match Location::of(&expr) {
            Some(path) => self.resolve_path(location, path.hops),
            None => self.resolve_expression(location, &expr).map(|rows| (location.trim().into(), rows)),
        }
        .map_err(about_location)?;
        self.drop_impossible(&mut rows, &expr);
        let is_attribute = |&row: &NodeId| self[row].is_attribute();
        let has_texts = spots_of(&expr).iter().any(|spot| !matches!(spot.part, Part::Element | Part::Attribute(_)))
            || (rows.iter().any(is_attribute) && !rows.iter().all(is_attribute));
        let rows = if outermost && !has_texts { self.outermost(rows) } else { rows };
        Ok(ResolvedLocation { location, rows, has_texts, are_inner_rows_sure: names_its_rows(&expr) })
    }

    /// The rows at a location that is no plain path.
    fn resolve_expression(&self, location: &str, expr: &Expr) -> Result<Vec<NodeId>> {
        let rows = self.selected_by(None, expr);
        if !rows.is_empty() {
            return Ok(rows);
        }
        let start = match RowChoice::of(expr, true) {
            RowChoice::Streamed { mut paths, .. } => paths.remove(0).hops,
            RowChoice::OnTree { anchor, .. } => anchor,
        };
        // The plain start tells an empty export from a mistake, and which name is wrong.
        let has_start = !start.is_empty();
        let (corrected, rows) = self.resolve_path(location, start)?;
        let error = Error::new(format!("the location {} matches nothing", quote(location)));
        match rows.first() {
            None if has_start => Ok(rows),
            Some(_) if corrected != location.trim() => {
                Err(error.remedy(format!("The data has {}.", quote(&corrected))))
            }
            _ => Err(error),
        }
    }

    /// A plain location as it must be written, and its rows.
    fn resolve_path(&self, location: &str, written: Vec<Hop>) -> Result<(String, Vec<NodeId>)> {
        let mut hops = written.clone();
        let mut reached: Option<Vec<NodeId>> = None;
        for hop in &mut hops {
            let from = reached.as_deref();
            if let Some(name) = self.corrected_name(from, hop) {
                hop.name = NameTest::Named(name.into());
            }
            let found = self.follow_hop(from, hop);
            if found.is_empty() {
                if self.is_empty_export(from, hop) {
                    return Ok((location.into(), Vec::new()));
                }
                return Err(self.no_match(location, from, hop));
            }
            reached = Some(found);
        }
        let location = if hops == written { location.trim().into() } else { Location { hops }.to_string() };
        Ok((location, reached.unwrap_or_default()))
    }

    /// The outline's name for the element that a hop means, if the hop has another.
    ///
    /// Whoever typed `x` could not know that its namespace would have to be listed, which makes it `a:x`.
    fn corrected_name(&self, from: Option<&[NodeId]>, hop: &Hop) -> Option<&str> {
        let NameTest::Named(name) = &hop.name else { return None };
        let first_match = |hop: &Hop| self.follow_hop(from, hop).first().copied();
        let node = first_match(hop).or_else(|| first_match(&with_name(hop, NameTest::Local(name.clone()))))?;
        let is_plain_name = !self[node].name.starts_with('*');
        (is_plain_name && !self.is_written_as(node, name)).then_some(&self[node].name)
    }

    /// Whether a hop finds nothing only because the export is empty, as `<Rows/>` is for `Rows/Row` and `//Row`.
    fn is_empty_export(&self, from: Option<&[NodeId]>, hop: &Hop) -> bool {
        let are_empty = |parents: &[NodeId]| parents.iter().all(|&parent| !self.has_elements(parent));
        match from {
            Some(parents) => are_empty(parents),
            None => hop.any_depth && are_empty(self.roots()),
        }
    }

    /// The error for a hop that finds nothing. It offers that name at another place, or else a similar name.
    fn no_match(&self, location: &str, from: Option<&[NodeId]>, hop: &Hop) -> Error {
        if hop.name == NameTest::Any {
            return Error::new(format!("the location {} matches nothing", quote(location)));
        }
        let wanted = hop.name.name();
        let elsewhere = self.ids().find(|&node| !self[node].is_attribute() && self[node].local == wanted);
        let present = self.follow_hop(from, &with_name(hop, NameTest::Any));
        let similar_name = nearest(wanted, present.iter().map(|&node| self[node].name.as_str()));
        let similar = present.iter().copied().find(|&node| Some(self[node].name.as_str()) == similar_name);
        let error =
            Error::new(format!("the location {} matches nothing: no {} is there", quote(location), quote(wanted)));
        match elsewhere.or(similar) {
            Some(node) => error.remedy(format!("The data has {}.", quote(&self.location(node)))),
            None => error,
        }
    }

    /// Whether a step writes an element's name like this, or in another letter case if it ignores that.
    pub(super) fn is_written_as(&self, element: NodeId, name: &str) -> bool {
        self.rules.element(&NameTest::Qualified(name.into()), &self.written_name(element))
    }

    /// The name that a step writes for a node, in the form that the name rules compare.
    pub(super) fn written_name(&self, node: NodeId) -> Name<'_> {
        Name { qualified: &self[node].name, ..self[node].name_in_files() }
    }

    /// Leaves out the nodes that are inside others.
    pub(super) fn outermost(&self, mut nodes: Vec<NodeId>) -> Vec<NodeId> {
        let mut sorted = nodes.clone();
        sorted.sort();
        nodes.retain(|&node| !self.lineage(node).skip(1).any(|above| sorted.binary_search(&above).is_ok()));
        nodes
    }

    pub(super) fn follow_position(&self, rows: &[NodeId], position: &Position) -> Vec<NodeId> {
        let from = match position.start {
            Start::Up(levels) => Some(rows.iter().filter_map(|&row| self.lineage(row).nth(levels)).collect()),
            Start::Document => None,
        };
        let elements = self.follow_hops(from, &position.hops);
        if let Leaf::Attribute(test) = &position.leaf { self.attributes_named(&elements, test) } else { elements }
    }

    pub(super) fn attributes_named(&self, elements: &[NodeId], test: &NameTest) -> Vec<NodeId> {
        let attributes = elements.iter().flat_map(|&element| self.attributes(element));
        attributes.filter(|&attribute| self.rules.attribute(test, &self[attribute].name_in_files())).collect()
    }

    pub(super) fn follow_hops(&self, from: Option<Vec<NodeId>>, hops: &[Hop]) -> Vec<NodeId> {
        let mut reached = from;
        for hop in hops {
            reached = Some(self.follow_hop(reached.as_deref(), hop));
        }
        reached.unwrap_or_default()
    }

    /// The elements that one hop leads to: for each of `from` in turn, in document order.
    fn follow_hop(&self, from: Option<&[NodeId]>, hop: &Hop) -> Vec<NodeId> {
        let mut waiting = match from {
            Some(parents) => parents.iter().flat_map(|&parent| self.elements(parent)).collect(),
            None => self.roots().to_vec(),
        };
        if hop.any_depth {
            // The search from an outer element comes to the inner ones, which must not be found twice.
            waiting = self.outermost(waiting);
        }
        waiting.reverse();
        // A path of one hop is the same wherever it is still pending, so one matcher serves all elements.
        let matcher = Matcher::new(vec![Pending { hops: slice::from_ref(hop), goal: () }], &self.rules);
        let mut found = Vec::new();
        while let Some(element) = waiting.pop() {
            for path in matcher.paths_at(&self[element].name_in_files()) {
                if path.has_arrived() {
                    found.push(element);
                } else {
                    waiting.extend(self.elements(element).rev());
                }
            }
        }
        found
    }
}

fn with_name(hop: &Hop, name: NameTest) -> Hop {
    Hop { name, ..hop.clone() }
}
