//! The places in a document's structure that have been met, with their namespaces.
//!
//! An element here stands for every element with the same ancestry. So knowing the current one is
//! knowing all that are open, and the scanner keeps no stack.

use std::{hash::BuildHasher, iter::successors, ops::Range};

use foldhash::HashMap;

use super::listener::{DOCUMENT, ElementKind};

/// An index into the tree.
pub type Id = u32;

/// Above the root element.
pub const TOP: Id = 0;

pub const XML: &str = "http://www.w3.org/XML/1998/namespace";

/// How many elements and bytes of names are remembered.
const ROOM: (usize, usize) = (20_000, 2 << 20);

#[derive(Clone)]
pub struct Element {
    pub parent: Id,
    pub context: ElementKind,
    pub depth: u32,
    name: Range<usize>,
    /// What its tag declares, sorted by prefix.
    bindings: Range<usize>,
    /// The nearest element, itself included, that declares anything.
    scope: Id,
}

pub struct Tree {
    elements: Vec<Element>,
    /// Prefixes and URIs.
    bindings: Vec<(Range<usize>, Range<usize>)>,
    text: String,
    by_hash: HashMap<u64, Id>,
    /// How many elements are remembered. Once there is no room, later ones last only while open.
    kept: usize,
}

impl Tree {
    pub fn new() -> Tree {
        let top = Element { parent: TOP, context: DOCUMENT, depth: 0, name: 0..0, bindings: 0..0, scope: TOP };
        Tree { elements: vec![top], bindings: Vec::new(), text: String::new(), by_hash: HashMap::default(), kept: 1 }
    }

    pub fn get(&self, id: Id) -> &Element {
        &self.elements[id as usize]
    }

    pub fn name(&self, id: Id) -> &str {
        &self.text[self.get(id).name.clone()]
    }

    /// The remembered elements, oldest first.
    pub fn kept(&self) -> Range<Id> {
        1..self.kept as Id
    }

    pub fn is_kept(&self, id: Id) -> bool {
        (id as usize) < self.kept
    }

    pub fn is_full(&self) -> bool {
        self.kept >= ROOM.0 || self.kept < self.elements.len() || self.text.len() + 32 * self.bindings.len() >= ROOM.1
    }

    /// The element and its ancestors, the root first.
    pub fn ancestry(&self, id: Id) -> Vec<Id> {
        let upwards = successors(Some(id), |&id| Some(self.get(id).parent));
        let mut ancestry: Vec<Id> = upwards.take_while(|&id| id != TOP).collect();
        ancestry.reverse();
        ancestry
    }

    /// The prefixes and URIs that an element's own tag declares.
    pub fn declarations(&self, id: Id) -> impl Iterator<Item = (&str, &str)> {
        let bindings = &self.bindings[self.get(id).bindings.clone()];
        bindings.iter().map(|(prefix, uri)| (&self.text[prefix.clone()], &self.text[uri.clone()]))
    }

    /// The element and its ancestors, as far as they declare anything, the innermost first.
    pub fn declaring(&self, id: Id) -> impl Iterator<Item = Id> {
        let scopes = successors(Some(self.get(id).scope), |&scope| Some(self.get(self.get(scope).parent).scope));
        scopes.take_while(|&scope| scope != TOP)
    }

    /// The URI that `prefix` has inside an element.
    pub fn uri(&self, id: Id, prefix: &str) -> Option<&str> {
        for scope in self.declaring(id) {
            let bindings = &self.bindings[self.get(scope).bindings.clone()];
            if let Ok(index) = bindings.binary_search_by_key(&prefix, |(prefix, _)| &self.text[prefix.clone()]) {
                return Some(&self.text[bindings[index].1.clone()]);
            }
        }
        match prefix {
            "" => Some(""),
            "xml" => Some(XML),
            _ => None,
        }
    }

    /// Opens a child of `parent`. Its `declarations` are sorted by prefix.
    pub fn open(&mut self, parent: Id, name: &str, declarations: &[(&str, &str)], context: ElementKind) -> Id {
        let id = self.elements.len() as Id;
        if self.is_kept(parent) {
            let hash =
                self.by_hash.hasher().hash_one((u64::from(parent) << 32 | u64::from(context), name, declarations));
            if let Some(&known) = self.by_hash.get(&hash)
                && (self.get(known).parent, self.get(known).context, self.name(known)) == (parent, context, name)
                && self.declarations(known).eq(declarations.iter().copied())
            {
                return known;
            } else if !self.is_full() {
                self.by_hash.insert(hash, id);
                self.kept += 1;
            }
        }
        let (name, first) = (self.store(name), self.bindings.len());
        for (prefix, uri) in declarations {
            let binding = (self.store(prefix), self.store(uri));
            self.bindings.push(binding);
        }
        let Element { depth, scope, .. } = *self.get(parent);
        let scope = if declarations.is_empty() { scope } else { id };
        self.elements.push(Element {
            parent,
            context,
            depth: depth + 1,
            name,
            bindings: first..self.bindings.len(),
            scope,
        });
        id
    }

    /// Closes an element, and gives its parent.
    pub fn close(&mut self, id: Id) -> Id {
        let Element { parent, name, bindings, .. } = self.get(id).clone();
        if !self.is_kept(id) {
            self.text.truncate(name.start);
            self.bindings.truncate(bindings.start);
            self.elements.truncate(id as usize);
        }
        parent
    }

    /// Closes every open element that is not remembered.
    pub fn close_all(&mut self) {
        if self.kept < self.elements.len() {
            self.close(self.kept as Id);
        }
    }

    fn store(&mut self, text: &str) -> Range<usize> {
        self.text.push_str(text);
        self.text.len() - text.len()..self.text.len()
    }
}
