//! Which names a location or a position accepts.

use std::collections::BTreeMap;

use super::Name;
use crate::step::{Xml, position::NameTest};

/// A step's rules for namespaces and letter case.
#[derive(Clone, Debug, Default)]
pub struct NameRules {
    namespaces: BTreeMap<String, String>,
    ignore_case: bool,
    exact_names: bool,
}

impl NameRules {
    pub fn new(settings: &Xml) -> NameRules {
        NameRules {
            namespaces: settings.namespaces.clone(),
            ignore_case: settings.ignore_case,
            exact_names: settings.exact_names,
        }
    }

    pub fn ignores_case(&self) -> bool {
        self.ignore_case
    }

    pub fn element(&self, test: &NameTest, name: &Name) -> bool {
        self.accepts(test, name, self.ignore_case)
    }

    /// An attribute's name always matches in its own letter case.
    pub fn attribute(&self, test: &NameTest, name: &Name) -> bool {
        self.accepts(test, name, false)
    }

    /// Whether the name would do but for its letter case.
    pub fn is_miscased(&self, test: &NameTest, name: &Name) -> bool {
        self.accepts(test, name, true) && !self.element(test, name)
    }

    /// Whether a namespace is listed, and not under the empty prefix.
    fn needs_prefix(&self, uri: &str) -> bool {
        // The empty prefix sorts first.
        self.namespaces.iter().find(|(_, listed)| is_same(listed, uri)).is_some_and(|(prefix, _)| !prefix.is_empty())
    }

    fn accepts(&self, test: &NameTest, name: &Name, any_case: bool) -> bool {
        fn folded(name: &str) -> impl Iterator<Item = char> {
            name.chars().flat_map(char::to_lowercase)
        }
        let same = |a: &str, b: &str| is_same(a, b) || any_case && folded(a).eq(folded(b));
        match test {
            NameTest::Any => true,
            NameTest::Spelt(spelt) => same(spelt, name.spelt),
            NameTest::Local(local) => same(local, name.local),
            NameTest::Named(wanted) => match split_name(wanted) {
                ("", _) if self.exact_names => same(wanted, name.spelt),
                ("", _) => same(wanted, name.local) && !self.needs_prefix(name.uri),
                (prefix, local) => match self.namespaces.get(prefix) {
                    Some(uri) => uri == name.uri && same(local, name.local),
                    None => same(wanted, name.spelt),
                },
            },
        }
    }
}

/// `a == b` for short texts that are often empty, on which a call to `memcmp` can take 100 ns.
#[inline]
pub fn is_same(a: &str, b: &str) -> bool {
    a.len() == b.len() && a.bytes().zip(b.bytes()).all(|(a, b)| a == b)
}

/// A name's prefix, which may be empty, and the rest.
#[inline]
pub fn split_name(name: &str) -> (&str, &str) {
    name.bytes().position(|byte| byte == b':').map_or((&name[..0], name), |colon| (&name[..colon], &name[colon + 1..]))
}
