//! The columns and child tables that hold all that is in an element.

use super::{MOST_COLUMNS, NodeId, Outline, evidence::Evidence, outline::trimmed, pairs::Pair};
use crate::{
    Error, Result,
    step::{Field, Many},
};

/// Below this many child tables, or this many elements in one table, markup is kept as Xml. Only
/// recursion goes so deep.
pub(super) const MOST_LEVELS: usize = 8;
const MOST_HOPS: usize = 32;
/// The longest list outside the rows that is copied to each of them.
const LONGEST_SHARED_LIST: u64 = 16;

/// A field that has no name yet.
#[derive(Clone)]
pub(super) struct Column {
    pub node: NodeId,
    /// What its name can be made of, the most telling word last.
    pub words: Vec<String>,
    pub field: Field,
}

/// A table whose columns and child tables have no names yet.
#[derive(Default)]
pub(super) struct Sheet {
    pub columns: Vec<Column>,
    pub children: Vec<(Route, Sheet)>,
}

/// The way from a row to a node.
#[derive(Clone, Default)]
pub(super) struct Route {
    /// Empty for the row itself.
    pub position: String,
    pub words: Vec<String>,
    hops: usize,
}

impl Route {
    /// To the ancestor `levels` above the row.
    pub fn up(outline: &Outline, ancestor: NodeId, levels: usize) -> Route {
        let words = if levels == 0 { Vec::new() } else { vec![word(outline, ancestor)] };
        Route { position: vec![".."; levels].join("/"), words, hops: 0 }
    }

    pub fn from_document(outline: &Outline, root: NodeId) -> Route {
        Route { position: format!("/{}", outline[root].name), words: vec![word(outline, root)], hops: 0 }
    }

    pub fn down(&self, outline: &Outline, child: NodeId) -> Route {
        let node = &outline[child];
        let mut words = self.words.clone();
        let has_namesake = |parent| outline.elements(parent).any(|sibling| outline[sibling].local == node.local);
        if let Some((prefix, _)) = node.name.trim_start_matches('@').split_once(':') {
            words.push(prefix.into());
        } else if node.is_attribute() && node.parent.is_some_and(has_namesake) {
            words.push("attr".into());
        }
        words.push(word(outline, child));
        Route { position: self.then(&node.name), words, hops: self.hops + 1 }
    }

    /// The same element, where this predicate holds.
    pub fn choosing(&self, predicate: &str) -> Route {
        Route { position: format!("{}[{predicate}]", self.position), ..self.clone() }
    }

    fn then(&self, hop: &str) -> String {
        if self.position.is_empty() { hop.into() } else { format!("{}/{hop}", self.position) }
    }

    /// The column of the node's own text or, if `whole`, of all that is in it.
    pub fn column(&self, outline: &Outline, node: NodeId, whole: bool) -> Column {
        let position = match self.position.as_str() {
            _ if !whole && outline.elements(node).next().is_some() => self.then("text()"),
            "" => ".".into(),
            position => position.into(),
        };
        let words = if self.words.is_empty() { vec![word(outline, node)] } else { self.words.clone() };
        Column { node, words, field: Field { position, ..outline.typed(node, whole) } }
    }
}

fn word(outline: &Outline, node: NodeId) -> String {
    if outline[node].name == "*" { "value".into() } else { outline[node].local.clone() }
}

/// Collects columns, and keeps count of them.
pub(super) struct Collector<'a> {
    outline: &'a Outline,
    /// Whether it is outside the rows, where only what stands once is taken.
    pub is_outside: bool,
    /// The nodes whose own values have been taken, each with whether all that is in it has too.
    pub taken: Vec<(NodeId, bool)>,
    count: usize,
}

impl<'a> Collector<'a> {
    pub fn new(outline: &'a Outline) -> Collector<'a> {
        Collector { outline, is_outside: false, taken: Vec::new(), count: 0 }
    }

    /// Fails if it has met too many columns to go on.
    pub fn check(&self) -> Result<()> {
        if self.count <= MOST_COLUMNS {
            return Ok(());
        }
        Err(Error::new("the rows have more than 16,384 columns, the most that discovery proposes")
            .remedy("Choose a deeper element as the row, or write the step's fields by hand."))
    }

    /// All that is in a row, below which there may be `levels` of child tables.
    pub fn row(&mut self, row: NodeId, levels: usize) -> Sheet {
        let (node, mut sheet) = (&self.outline[row], Sheet::default());
        // A row that only opens with a label still has columns.
        let is_prose = self.outline.is_prose(row) && (node.tails > 0 || node.branches < node.count);
        let whole = is_prose || self.outline.has_others(row) || self.outline.needs_order(row);
        self.contents(row, &Route::default(), whole, levels, &mut sheet);
        sheet
    }

    /// Adds a node that stands once at the end of `route`.
    pub fn single(&mut self, node: NodeId, route: &Route, levels: usize, sheet: &mut Sheet) {
        let is_deep = route.hops >= MOST_HOPS && self.outline[node].branches > 0;
        let whole = self.outline.is_prose(node) || self.outline.needs_order(node) || is_deep;
        self.contents(node, route, whole, levels, sheet);
    }

    fn contents(&mut self, id: NodeId, route: &Route, whole: bool, levels: usize, sheet: &mut Sheet) {
        let outline = self.outline;
        for &child in outline[id].children.iter().filter(|&&child| outline[child].is_attribute()) {
            self.child(child, route, levels, sheet);
        }
        if whole || outline[id].has_value() {
            self.push(route.column(outline, id, whole), whole, sheet);
        }
        for child in outline.elements(id).filter(|_| !whole) {
            self.child(child, route, levels, sheet);
        }
    }

    /// Adds a child of the element at the end of `route`.
    pub fn child(&mut self, id: NodeId, route: &Route, levels: usize, sheet: &mut Sheet) {
        let (outline, node) = (self.outline, &self.outline[id]);
        if self.count > MOST_COLUMNS || self.is_outside && outline.is_apparatus(id) {
            return;
        }
        let route = route.down(outline, id);
        let is_bare_prose = || outline.is_prose(id) && !node.children.iter().any(|&one| outline[one].is_attribute());
        if node.most < 2 {
            self.single(id, &route, levels, sheet);
        } else if let Some(pair) = outline.pair(id) {
            self.pairs(id, &pair, &route, sheet);
        } else if node.children.is_empty() || is_bare_prose() || levels == 0 && !self.is_outside {
            if !self.is_outside || node.most <= LONGEST_SHARED_LIST {
                let whole = !node.children.is_empty();
                let mut column = route.column(outline, id, whole);
                column.field.many = Many::List;
                self.push(column, whole, sheet);
            }
        } else if !self.is_outside {
            self.count += 1;
            sheet.children.push((route, self.row(id, levels - 1)));
        }
    }

    /// Adds the columns for each name of name/value children.
    fn pairs(&mut self, id: NodeId, pair: &Pair, route: &Route, sheet: &mut Sheet) {
        let outline = self.outline;
        let values = outline[id].children.iter().copied().chain(outline[id].has_text().then_some(id));
        for key in &outline[pair.key].keys {
            let quote = if key.name.contains('\'') { '"' } else { '\'' };
            let mut route = route.choosing(&format!("{}={quote}{}{quote}", outline[pair.key].name, key.name));
            route.words.push(key.name.to_string());
            for value in values.clone().filter(|&value| value != pair.key) {
                let mut seen = key.values.iter().filter(|seen| seen.0 == value.0).peekable();
                if seen.peek().is_none() && value != pair.value {
                    continue;
                }
                let mut evidence = Evidence::default();
                seen.for_each(|seen| evidence.add(&seen.1));
                let (node, mut words) = (&outline[value], route.words.clone());
                if let Some(last) = words.last_mut().filter(|_| value != pair.value) {
                    *last = format!("{last}_{}", node.local);
                }
                let way = if value == id { route.clone() } else { route.down(outline, value) };
                let position = way.column(outline, value, false).field.position;
                let typed =
                    trimmed(node.declared.clone().unwrap_or(evidence.typed()), node.wrapped || node.branches > 0);
                self.push(Column { node: value, words, field: Field { position, ..typed } }, false, sheet);
            }
        }
        self.taken.push((id, true));
    }

    pub fn push(&mut self, column: Column, whole: bool, sheet: &mut Sheet) {
        self.count += 1;
        self.taken.push((column.node, whole));
        sheet.columns.push(column);
    }
}
