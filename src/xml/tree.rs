//! The places in a document's structure that have been met, with their namespaces.
//!
//! An element here stands for every element with the same ancestry. `<r><x><a/></x><x><a/></x></r>`
//! has three: `r`, `r/x` and `r/x/a`. So knowing the current one is knowing all that are open, and the
//! scanner keeps no stack.
//!
//! The tree is bounded. Once it is full, a new element is not remembered: it is pushed after the
//! remembered ones while it is open, and popped when it closes.

use std::{hash::BuildHasher, iter::successors, ops::Range};

use foldhash::HashMap;

use super::listener::{DOCUMENT, ElementKind};

/// An index into the tree.
pub type ElementId = u32;

/// The parent of the root element.
pub const ABOVE_ROOT: ElementId = 0;

/// The namespace that the prefix `xml` always has.
pub const XML_NAMESPACE: &str = "http://www.w3.org/XML/1998/namespace";

/// How many elements are remembered.
const MAX_ELEMENTS: usize = 20_000;
/// How many bytes their names and namespaces may take.
const MAX_NAME_BYTES: usize = 2 << 20;

#[derive(Clone)]
pub struct TreeElement {
    pub parent: ElementId,
    pub kind: ElementKind,
    /// The root has 1.
    pub depth: u32,
    /// A range of [`ElementTree::text`].
    name: Range<usize>,
    /// What its tag declares, sorted by prefix: a range of [`ElementTree::bindings`].
    bindings: Range<usize>,
    /// The nearest element, itself included, that declares anything.
    scope: ElementId,
}

/// A namespace declaration, as ranges of [`ElementTree::text`].
struct NamespaceBinding {
    prefix: Range<usize>,
    uri: Range<usize>,
}

pub struct ElementTree {
    /// The remembered elements, and after them the open ones that are not remembered.
    elements: Vec<TreeElement>,
    bindings: Vec<NamespaceBinding>,
    /// All names, prefixes and URIs, one after another.
    text: String,
    /// The remembered elements, by the hash of their parent, kind, name and declarations.
    by_hash: HashMap<u64, ElementId>,
    /// How many elements are remembered.
    remembered: usize,
}

impl ElementTree {
    pub fn new() -> ElementTree {
        let above_root =
            TreeElement { parent: ABOVE_ROOT, kind: DOCUMENT, depth: 0, name: 0..0, bindings: 0..0, scope: ABOVE_ROOT };
        ElementTree {
            elements: vec![above_root],
            bindings: Vec::new(),
            text: String::new(),
            by_hash: HashMap::default(),
            remembered: 1,
        }
    }

    pub fn get(&self, id: ElementId) -> &TreeElement {
        &self.elements[id as usize]
    }

    pub fn name(&self, id: ElementId) -> &str {
        &self.text[self.get(id).name.clone()]
    }

    /// The remembered elements, oldest first.
    pub fn remembered(&self) -> Range<ElementId> {
        1..self.remembered as ElementId
    }

    pub fn is_remembered(&self, id: ElementId) -> bool {
        (id as usize) < self.remembered
    }

    pub fn is_full(&self) -> bool {
        let name_bytes = self.text.len() + size_of::<NamespaceBinding>() * self.bindings.len();
        let has_temporary = self.remembered < self.elements.len();
        self.remembered >= MAX_ELEMENTS || has_temporary || name_bytes >= MAX_NAME_BYTES
    }

    /// The element and its ancestors, the root first.
    pub fn ancestry(&self, id: ElementId) -> Vec<ElementId> {
        let upwards = successors(Some(id), |&id| Some(self.get(id).parent));
        let mut ancestry: Vec<ElementId> = upwards.take_while(|&id| id != ABOVE_ROOT).collect();
        ancestry.reverse();
        ancestry
    }

    /// The prefixes and URIs that an element's own tag declares.
    pub fn declarations(&self, id: ElementId) -> impl Iterator<Item = (&str, &str)> {
        let bindings = &self.bindings[self.get(id).bindings.clone()];
        bindings.iter().map(|binding| (&self.text[binding.prefix.clone()], &self.text[binding.uri.clone()]))
    }

    /// The element and its ancestors, as far as they declare anything, the innermost first.
    pub fn declaring(&self, id: ElementId) -> impl Iterator<Item = ElementId> {
        let scopes = successors(Some(self.get(id).scope), |&scope| Some(self.get(self.get(scope).parent).scope));
        scopes.take_while(|&scope| scope != ABOVE_ROOT)
    }

    /// The URI that `prefix` has inside an element.
    pub fn uri(&self, id: ElementId, prefix: &str) -> Option<&str> {
        for scope in self.declaring(id) {
            let bindings = &self.bindings[self.get(scope).bindings.clone()];
            if let Ok(index) = bindings.binary_search_by_key(&prefix, |binding| &self.text[binding.prefix.clone()]) {
                return Some(&self.text[bindings[index].uri.clone()]);
            }
        }
        match prefix {
            "" => Some(""),
            "xml" => Some(XML_NAMESPACE),
            _ => None,
        }
    }

    /// Opens a child of `parent`. Its `declarations` are sorted by prefix.
    pub fn open(
        &mut self,
        parent: ElementId,
        name: &str,
        declarations: &[(&str, &str)],
        kind: ElementKind,
    ) -> ElementId {
        let id = self.elements.len() as ElementId;
        if self.is_remembered(parent) {
            let parent_and_kind = u64::from(parent) << 32 | u64::from(kind);
            let hash = self.by_hash.hasher().hash_one((parent_and_kind, name, declarations));
            if let Some(&known) = self.by_hash.get(&hash)
                && self.get(known).parent == parent
                && self.get(known).kind == kind
                && self.name(known) == name
                && self.declarations(known).eq(declarations.iter().copied())
            {
                return known;
            }
            if !self.is_full() {
                self.by_hash.insert(hash, id);
                self.remembered += 1;
            }
        }
        let name = self.store(name);
        let first_binding = self.bindings.len();
        for (prefix, uri) in declarations {
            let binding = NamespaceBinding { prefix: self.store(prefix), uri: self.store(uri) };
            self.bindings.push(binding);
        }
        let bindings = first_binding..self.bindings.len();
        let depth = self.get(parent).depth + 1;
        let scope = if declarations.is_empty() { self.get(parent).scope } else { id };
        self.elements.push(TreeElement { parent, kind, depth, name, bindings, scope });
        id
    }

    /// Closes an element, and gives its parent.
    pub fn close(&mut self, id: ElementId) -> ElementId {
        let TreeElement { parent, name, bindings, .. } = self.get(id).clone();
        if !self.is_remembered(id) {
            self.text.truncate(name.start);
            self.bindings.truncate(bindings.start);
            self.elements.truncate(id as usize);
        }
        parent
    }

    /// Closes every open element that is not remembered.
    pub fn close_all(&mut self) {
        if self.remembered < self.elements.len() {
            self.close(self.remembered as ElementId);
        }
    }

    fn store(&mut self, text: &str) -> Range<usize> {
        self.text.push_str(text);
        self.text.len() - text.len()..self.text.len()
    }
}
