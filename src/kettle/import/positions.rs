//! Reads where a field of Kettle has its value, and reports what will be read differently.

use super::{Importer, KettleTag, tokens, xpath};
use crate::{
    Error,
    error::quote,
    kettle::xpath::{differences, translate},
    step::{Field, Many, Type},
    xpath::{Expr, Selection, ValueType},
};

impl Importer<'_> {
    /// The position of a field of `getXMLData`. Its changes come in Kettle's order: variables, `@` and tokens.
    pub(super) fn xpath_position(
        &mut self,
        tag: KettleTag,
        earlier: &[Field],
        notes: &mut Vec<Error>,
    ) -> (String, Many) {
        let written = self.variables.keep(tag.text("xpath"));
        let is_attribute = tag.text("element_type").to_ascii_lowercase().starts_with("attribut");
        let translation = translate(&written, &self.variables.context_for(&written), |xpath| {
            xpath::unambiguous(&if is_attribute { xpath::with_at_sign(xpath) } else { xpath.into() })
        });
        if translation.has_lost_variables {
            let problem =
                format!("how {} is read depends on its variables, so it now has their defaults", quote(&written));
            notes.push(Error::new(problem));
        }
        let mut position = translation.text;
        if self.tag.flag("usetoken") && position.contains(tokens::START) {
            // A field may have got another name here, and a token has the one that Kettle knows.
            let names = self.tag.all("fields/field").into_iter().map(|field| field.exact("name"));
            let (replaced, report) = tokens::replace(&position, &Vec::from_iter(names.zip(earlier)));
            position = xpath::unambiguous(&replaced);
            notes.extend(report);
        }
        xpath::split_many(&position, &self.variables.context_for(&position))
    }

    /// A variable without a default, and a token without a translation, have their own items in the report.
    pub(super) fn check_position(&mut self, field: &mut Field, notes: &mut Vec<Error>) {
        let expanded = self.variables.context_for(&field.position).expand_xpath(&field.position);
        let Some(position) = expanded.ok().filter(|position| !position.contains(tokens::PLACEHOLDER)) else { return };
        let program = self.dialect.name();
        match Expr::parse_position(&position) {
            Ok(position) => {
                notes.extend(differences(&position, program));
                // The editor fills these in for any field, but XPath writes its numbers in one way.
                if position.value_type() == ValueType::Number {
                    field.decimal.clear();
                    field.group.clear();
                }
                if field.kind == Type::Xml && Selection::of(&position).attributes {
                    notes.push(Error::new(format!(
                        "an attribute gives its value here, and name=\"value\" in {program}"
                    )));
                }
            }
            Err(error) => notes.push(error),
        }
    }
}

/// The position of a field of `XMLInput`, such as `E=a/2, A=k/1`.
///
/// Where the location is the root alone, `XMLInput` starts above the root: for the location `r`, its
/// `E=r/1, A=id/1` is our `A=id/1`.
pub(super) fn listed_position(tag: KettleTag, location: &str, notes: &mut Vec<Error>) -> String {
    let mut items = xpath::listed(tag.all("positions/position").iter().map(|item| item.content()));
    let is_root = !location.is_empty() && !location.contains(',');
    if is_root && let Some(first) = items.first() {
        if first.to_lowercase() != format!("e={}/1", location.to_lowercase()) {
            let problem = "its position did not start at the root and found nothing; now it starts inside the root";
            notes.push(Error::new(problem));
        } else if items.len() == 1 {
            return "R=".into();
        } else {
            items.remove(0);
        }
    }
    items.join(", ")
}
