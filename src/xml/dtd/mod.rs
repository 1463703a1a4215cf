//! What a DTD adds to a document: entities, and attributes' defaults.
//!
//! The DTD's syntax is checked, but the document is not validated against it.

mod cursor;
mod parser;

use foldhash::{HashMap, HashSet};
pub use parser::parse;

use super::tags::Attribute;

#[derive(Default)]
pub struct Dtd {
    entities: HashMap<String, Entity>,
    /// By the element's name. Only elements with a default or a tokenised attribute matter.
    attributes: HashMap<String, Declared>,
    incomplete: bool,
}

pub enum Entity {
    /// The replacement text.
    Internal(String),
    External,
}

/// The declared attributes of one element.
#[derive(Default)]
pub struct Declared {
    /// Whether each one's value is a list of tokens, whose spaces are tidied.
    tokens: HashMap<String, bool>,
    defaults: Vec<(String, String)>,
}

impl Dtd {
    pub fn entity(&self, name: &str) -> Option<&Entity> {
        self.entities.get(name)
    }

    pub fn has_attributes(&self) -> bool {
        !self.attributes.is_empty()
    }

    pub fn attributes(&self, element: &str) -> Option<&Declared> {
        self.attributes.get(element)
    }

    /// Whether it names a part that was not read.
    pub fn is_incomplete(&self) -> bool {
        self.incomplete
    }
}

impl Declared {
    pub fn is_tokens(&self, attribute: &str) -> bool {
        self.tokens.get(attribute) == Some(&true)
    }

    /// The names and values of the defaults that a tag with these attributes gets.
    pub fn defaults<'a>(&'a self, written: &[Attribute<'a>]) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
        let written: HashSet<&str> = written.iter().map(|one| one.name).filter(|_| !self.defaults.is_empty()).collect();
        let defaults = self.defaults.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        defaults.filter(move |(name, _)| !written.contains(name))
    }
}
