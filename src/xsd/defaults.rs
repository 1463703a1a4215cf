//! The values that a schema gives to absent attributes and empty elements, for each path that documents use.

use foldhash::HashMap;
use xsd_schema::{ElementKey, SchemaSet, TypeKey, validation::DefaultAttribute};

use super::names::ExpandedName;
use crate::xpath::Name;

/// The index of the document among the elements of some [`SchemaDefaults`].
const DOCUMENT: usize = 0;

/// A tree of elements, each with its defaults.
#[derive(Debug)]
pub struct SchemaDefaults {
    /// Each comes after its parent.
    elements: Vec<ElementDefaults>,
}

#[derive(Debug, Default)]
pub struct ElementDefaults {
    /// The index of each child, by its URI and local name.
    children: HashMap<(String, String), usize>,
    pub attributes: Vec<AttributeDefault>,
    /// The value of an element that is there but empty.
    pub text: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct AttributeDefault {
    uri: String,
    local: String,
    pub value: String,
}

impl AttributeDefault {
    pub fn name(&self) -> Name<'_> {
        Name { qualified: &self.local, local: &self.local, uri: &self.uri }
    }
}

impl Default for SchemaDefaults {
    fn default() -> SchemaDefaults {
        SchemaDefaults { elements: vec![ElementDefaults::default()] }
    }
}

impl SchemaDefaults {
    /// What stands above the root, unless no element has any default.
    pub fn document(&self) -> Option<&ElementDefaults> {
        let has_any = self.elements.iter().any(|element| element.text.is_some() || !element.attributes.is_empty());
        has_any.then(|| &self.elements[DOCUMENT])
    }

    pub fn child(&self, parent: &ElementDefaults, name: &Name) -> Option<&ElementDefaults> {
        let index = parent.children.get(&(name.uri.into(), name.local.into()))?;
        Some(&self.elements[*index])
    }

    /// Adds those of another document.
    pub(super) fn merge(&mut self, other: SchemaDefaults) {
        let mut own_indices = vec![DOCUMENT; other.elements.len()];
        for (index, element) in other.elements.iter().enumerate() {
            for (name, &child) in &element.children {
                let ElementDefaults { attributes, text, .. } = &other.elements[child];
                own_indices[child] = self.add(own_indices[index], name.clone(), attributes.clone(), text.clone());
            }
        }
    }

    /// Gives the child's index. Where `xsi:type` gives one path several types, only what they agree on stays.
    fn add(
        &mut self,
        parent: usize,
        name: (String, String),
        attributes: Vec<AttributeDefault>,
        text: Option<String>,
    ) -> usize {
        let new_index = self.elements.len();
        let index = *self.elements[parent].children.entry(name).or_insert(new_index);
        if index == new_index {
            self.elements.push(ElementDefaults { children: HashMap::default(), attributes, text });
        } else {
            let known = &mut self.elements[index];
            known.attributes.retain(|attribute| attributes.contains(attribute));
            known.text.take_if(|known| Some(&*known) != text.as_ref());
        }
        index
    }
}

/// Follows the validation of a document, and notes the defaults at each path that it meets.
#[derive(Default)]
pub struct DefaultsCollector {
    pub defaults: SchemaDefaults,
    /// The index of each element that has been met, by its parent's index, its name and its type.
    known: HashMap<(usize, ExpandedName, TypeKey), usize>,
    /// The index of each open element, unless the schema says nothing about it.
    open: Vec<Option<usize>>,
}

impl DefaultsCollector {
    /// An element has started. `attributes` gives its type's defaults, and is called only if they are new.
    pub fn start(
        &mut self,
        set: &SchemaSet,
        name: ExpandedName,
        declared: Option<(ElementKey, TypeKey)>,
        attributes: impl FnOnce() -> Vec<DefaultAttribute>,
    ) {
        let parent = self.open.last().copied().unwrap_or(Some(DOCUMENT));
        let (Some(parent), Some((declaration, schema_type))) = (parent, declared) else { return self.open.push(None) };
        let index = *self.known.entry((parent, name, schema_type)).or_insert_with(|| {
            let uri_of = |uri: Option<_>| uri.map(|uri| set.name_table.resolve(uri)).unwrap_or_default();
            let attribute = |default: DefaultAttribute| AttributeDefault {
                uri: uri_of(default.namespace),
                local: set.name_table.resolve(default.local_name),
                value: default.value,
            };
            let attributes = attributes().into_iter().map(attribute).collect();
            let name = (uri_of(name.uri), set.name_table.resolve(name.local));
            self.defaults.add(parent, name, attributes, default_text(set, declaration).map(String::from))
        });
        self.open.push(Some(index));
    }

    pub fn end(&mut self) {
        self.open.pop();
    }

    pub fn end_document(&mut self) {
        self.open.clear();
    }
}

/// The value that an element of this declaration has if it is empty.
pub fn default_text(set: &SchemaSet, declaration: ElementKey) -> Option<&str> {
    let declaration = &set.arenas.elements[declaration];
    declaration.default_value.as_deref().or(declaration.fixed_value.as_deref())
}
