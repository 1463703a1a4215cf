//! What a DTD adds to a document: entities, and attributes' defaults.
//!
//! With `<!ENTITY firm 'Quay'>` and `<!ATTLIST x unit CDATA 'kg'>`, the element `<x>&firm;</x>` reads as
//! `<x unit='kg'>Quay</x>`.
//!
//! The DTD's syntax is checked, but the document is not validated against it.

mod cursor;
mod parser;

use foldhash::{HashMap, HashSet};
pub use parser::parse;

use super::tags::WrittenAttribute;

#[derive(Default)]
pub struct Dtd {
    entities: HashMap<String, Entity>,
    /// By the element's name. Only elements with a default or a tokenised attribute matter.
    attributes: HashMap<String, AttributeList>,
    incomplete: bool,
}

pub enum Entity {
    /// The replacement text.
    Internal(String),
    /// Its text is in another file, which is never read.
    External,
}

/// The declared attributes of one element.
#[derive(Default)]
pub struct AttributeList {
    /// Whether each one's value is a list of tokens, whose spaces are tidied.
    tokens: HashMap<String, bool>,
    /// The one whose type is `ID`.
    pub id: Option<String>,
    defaults: Vec<AttributeDefault>,
}

/// The value that an attribute has where a tag leaves it out.
pub struct AttributeDefault {
    pub name: String,
    pub value: String,
}

impl Dtd {
    pub fn entity(&self, name: &str) -> Option<&Entity> {
        self.entities.get(name)
    }

    pub fn has_attributes(&self) -> bool {
        !self.attributes.is_empty()
    }

    pub fn attributes(&self, element: &str) -> Option<&AttributeList> {
        self.attributes.get(element)
    }

    /// Whether it names a part that was not read.
    pub fn is_incomplete(&self) -> bool {
        self.incomplete
    }
}

impl AttributeList {
    pub fn is_tokens(&self, attribute: &str) -> bool {
        self.tokens.get(attribute) == Some(&true)
    }

    /// Whether it can make a difference to a tag.
    fn has_effect(&self) -> bool {
        !self.defaults.is_empty() || self.tokens.values().any(|&is_tokens| is_tokens)
    }

    /// The defaults that a tag with these attributes gets.
    pub fn defaults<'a>(
        &'a self,
        written: &[WrittenAttribute<'a>],
    ) -> impl Iterator<Item = &'a AttributeDefault> + use<'a> {
        let mut written_names = HashSet::default();
        if !self.defaults.is_empty() {
            written_names.extend(written.iter().map(|attribute| attribute.name));
        }
        self.defaults.iter().filter(move |default| !written_names.contains(default.name.as_str()))
    }
}
