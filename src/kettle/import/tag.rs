//! Reads a definition as Kettle does: tags in any letter case and order, and any may be absent.

use foldhash::HashMap;
use roxmltree::Node;

use crate::kettle::Dialect;

/// What a transformation or pipeline says beside its steps.
pub(super) struct Definition<'a> {
    pub name: &'a str,
    /// The defaults of the parameters that have one.
    pub parameters: HashMap<&'a str, &'a str>,
    /// The error hops that are enabled, by the step that they leave.
    pub error_hops: HashMap<&'a str, KettleTag<'a>>,
}

impl<'a> Definition<'a> {
    pub fn new(tag: KettleTag<'a>, dialect: Dialect) -> Definition<'a> {
        let parameters = tag.all("info/parameters/parameter").into_iter();
        let parameters = parameters.map(|tag| (tag.text("name"), tag.text("default_value")));
        let word = dialect.step_tag();
        let hops = tag.all(&format!("{word}_error_handling/error")).into_iter().filter(|hop| hop.flag("is_enabled"));
        Definition {
            name: tag.text("info/name"),
            parameters: parameters.filter(|(_, default)| !default.is_empty()).collect(),
            error_hops: hops.map(|hop| (hop.text(&format!("source_{word}")), hop)).collect(),
        }
    }
}

/// An element of a Kettle or Hop file.
#[derive(Clone, Copy)]
pub(super) struct KettleTag<'a> {
    node: Node<'a, 'a>,
}

impl<'a> KettleTag<'a> {
    pub fn new(node: Node<'a, 'a>) -> KettleTag<'a> {
        KettleTag { node }
    }

    pub fn is(self, name: &str) -> bool {
        self.node.tag_name().name().eq_ignore_ascii_case(name)
    }

    /// Every tag at a path such as `fields/field`.
    pub fn all(self, path: &str) -> Vec<KettleTag<'a>> {
        let mut tags = vec![self];
        for name in path.split('/') {
            let children = tags.iter().flat_map(|parent| parent.node.children()).map(KettleTag::new);
            tags = children.filter(|tag| tag.is(name)).collect();
        }
        tags
    }

    pub fn content(self) -> &'a str {
        self.node.text().unwrap_or_default()
    }

    /// The text of the first tag at a path. Spaces count: one can be a group symbol.
    pub fn exact(self, path: &str) -> &'a str {
        self.all(path).first().map_or("", |tag| tag.content())
    }

    /// The same, trimmed.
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
