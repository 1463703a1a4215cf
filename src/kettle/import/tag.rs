//! Reads a definition as Kettle does: tags in any letter case and order, and any may be absent.

use foldhash::HashMap;
use roxmltree::Node;

use crate::kettle::Dialect;

/// What a transformation or pipeline says beside its steps.
pub(super) struct Definition<'a> {
    pub name: &'a str,
    /// The defaults of the parameters that have one.
    pub parameters: HashMap<&'a str, &'a str>,
    /// Those that are enabled, by the step that they leave.
    pub error_hops: HashMap<&'a str, Tag<'a>>,
}

impl<'a> Definition<'a> {
    pub fn new(tag: Tag<'a>, dialect: Dialect) -> Definition<'a> {
        let parameters = tag.all("info/parameters/parameter").into_iter();
        let parameters = parameters.map(|tag| (tag.text("name"), tag.text("default_value")));
        let word = dialect.step();
        let hops = tag.all(&format!("{word}_error_handling/error")).into_iter().filter(|hop| hop.flag("is_enabled"));
        Definition {
            name: tag.text("info/name"),
            parameters: parameters.filter(|(_, default)| !default.is_empty()).collect(),
            error_hops: hops.map(|hop| (hop.text(&format!("source_{word}")), hop)).collect(),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Tag<'a>(pub Node<'a, 'a>);

impl<'a> Tag<'a> {
    pub fn is(self, name: &str) -> bool {
        self.0.tag_name().name().eq_ignore_ascii_case(name)
    }

    /// Every tag at a path such as `fields/field`.
    pub fn all(self, path: &str) -> Vec<Tag<'a>> {
        path.split('/').fold(vec![self], |parents, name| {
            parents.iter().flat_map(|parent| parent.0.children().map(Tag)).filter(|tag| tag.is(name)).collect()
        })
    }

    pub fn content(self) -> &'a str {
        self.0.text().unwrap_or_default()
    }

    /// The text of the first tag at a path. Spaces count: one can be a group symbol.
    pub fn exact(self, path: &str) -> &'a str {
        self.all(path).first().map_or("", |tag| tag.content())
    }

    pub fn text(self, path: &str) -> &'a str {
        self.exact(path).trim()
    }

    pub fn flag(self, path: &str) -> bool {
        is_yes(self.text(path))
    }
}

pub(super) fn is_yes(text: &str) -> bool {
    ["y", "yes", "true"].iter().any(|yes| text.trim().eq_ignore_ascii_case(yes))
}
