//! Plans the values that a schema gives to absent attributes and empty elements.

use super::Planner;
use crate::{
    read::xml::action::{Action, TreeAction},
    xml::{ElementKind, Tag},
    xpath::Name,
    xsd::ElementDefaults,
};

impl<'p> Planner<'p> {
    /// The defaults of a child, if the schema has any for it or for an element inside it.
    pub(super) fn defaults_of_child(&self, parent: ElementKind, name: &Name) -> Option<&'p ElementDefaults> {
        let above = self.plan(parent).defaults?;
        self.options.defaults?.child(above, name)
    }

    /// Adds the actions for the attributes that a tag lacks.
    pub(super) fn add_default_attributes(&mut self, element: ElementKind, tag: &Tag, actions: &mut Vec<Action>) {
        let Some(defaults) = self.plan(element).defaults else { return };
        for (default, index) in defaults.attributes.iter().zip(0..) {
            let name = default.name();
            if tag.attributes.iter().any(|given| given.local == name.local && given.uri == name.uri) {
                continue;
            }
            if let Some(kept_for) = self.attribute_kept_for(element, &name) {
                actions.push(Action::Tree(TreeAction::DefaultAttribute { element, index, kept_for }));
            }
            let plan = &self.plans[element as usize];
            for candidate in plan.attribute_index.candidates(&name) {
                let (test, Some(slot)) = plan.attributes[candidate] else { continue };
                if self.source.rules.attribute(test, &name) {
                    actions.push(Action::DefaultAttribute { element, index, slot });
                    // A value that the file does not have must not be reported as unread.
                    actions.extend(self.claims.may_report(slot).then_some(Action::MarkRead(slot)));
                    actions.extend(self.after_match(slot));
                }
            }
        }
    }

    pub fn default_attribute(&self, element: ElementKind, index: u32) -> (Name<'p>, &'p str) {
        let default = self.plan(element).defaults.map(|defaults| &defaults.attributes[index as usize]);
        default.map(|default| (default.name(), default.value.as_str())).unwrap_or_default()
    }

    pub fn default_text(&self, element: ElementKind) -> &str {
        self.plan(element).defaults.and_then(|defaults| defaults.text.as_deref()).unwrap_or_default()
    }
}
