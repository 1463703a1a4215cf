//! Which names a location or a position accepts.

use std::collections::BTreeMap;

use super::{Name, NameTest, is_same, split_name};

/// A step's rules for namespaces and letter case. The fields are those of [`crate::step::Xml`].
#[derive(Clone, Debug, Default)]
pub struct NameRules {
    pub namespaces: BTreeMap<String, String>,
    pub ignore_case: bool,
    pub exact_names: bool,
}

impl NameRules {
    pub fn element(&self, test: &NameTest, name: &Name) -> bool {
        self.accepts(test, name, self.ignore_case)
    }

    /// An attribute's name always matches in its own letter case.
    pub fn attribute(&self, test: &NameTest, name: &Name) -> bool {
        self.accepts(test, name, false)
    }

    /// Whether two local names of elements count as the same.
    pub fn are_namesakes(&self, a: &str, b: &str) -> bool {
        is_same_name(a, b, self.ignore_case)
    }

    /// Whether `prefix:*` accepts a name.
    pub fn has_prefix(&self, prefix: &str, name: &Name) -> bool {
        self.namespaces.get(prefix).map_or(name.prefix() == prefix, |uri| uri == name.uri)
    }

    /// Whether the name would do but for its letter case.
    pub fn differs_only_in_case(&self, test: &NameTest, name: &Name) -> bool {
        self.accepts(test, name, true) && !self.element(test, name)
    }

    /// Whether a namespace is listed, and not under the empty prefix.
    ///
    /// With `{"g": "urn:google"}`, the name `title` accepts a title in any namespace but that one.
    fn needs_prefix(&self, uri: &str) -> bool {
        // The empty prefix sorts first.
        self.namespaces.iter().find(|(_, listed)| is_same(listed, uri)).is_some_and(|(prefix, _)| !prefix.is_empty())
    }

    fn accepts(&self, test: &NameTest, name: &Name, any_case: bool) -> bool {
        let same = |a: &str, b: &str| is_same_name(a, b, any_case);
        match test {
            NameTest::Any => true,
            NameTest::Qualified(qualified) => same(qualified, name.qualified),
            NameTest::Local(local) => same(local, name.local),
            NameTest::Named(wanted) => match split_name(wanted) {
                ("", _) if self.exact_names => same(wanted, name.qualified),
                ("", _) => same(wanted, name.local) && !self.needs_prefix(name.uri),
                (prefix, local) => match self.namespaces.get(prefix) {
                    Some(uri) => uri == name.uri && same(local, name.local),
                    None => same(wanted, name.qualified),
                },
            },
        }
    }
}

#[inline]
fn is_same_name(a: &str, b: &str, any_case: bool) -> bool {
    is_same(a, b) || (any_case && fold_case(a).eq(fold_case(b)))
}

/// The letters by which two names are compared when their case is ignored.
pub fn fold_case(name: &str) -> impl Iterator<Item = char> {
    name.chars().flat_map(char::to_lowercase)
}
