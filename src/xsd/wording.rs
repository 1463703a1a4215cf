//! The words for what a validation finds.

use xsd_schema::{
    SchemaSet,
    validation::{ValidationError, ValidationSubject},
};

use super::names::{Expanded, clark};
use crate::{Error, error::Place};

/// How many expected elements are named.
const MOST_NAMES: usize = 12;
/// How many characters of the validator's message are kept. It quotes the whole value.
const LONGEST: usize = 400;

/// An element with its namespace, which is often what is wrong.
pub fn spell(set: &SchemaSet, name: Expanded) -> String {
    format!("<{}>", clark(set, name))
}

/// The elements that were expected where `subject` is. Only a namespace other than its own is spelt out.
pub fn expectation(set: &SchemaSet, subject: Expanded, names: impl Iterator<Item = Expanded>) -> String {
    let spelt = |(uri, local): Expanded| match uri {
        _ if uri == subject.0 => spell(set, (None, local)),
        Some(_) => spell(set, (uri, local)),
        None => spell(set, (None, local)) + " in no namespace",
    };
    let mut names: Vec<String> = names.map(spelt).collect();
    names.sort();
    names.dedup();
    match names.split_at(names.len().min(MOST_NAMES)) {
        ([], _) => String::new(),
        ([name], _) => format!("The schema expects {name}."),
        (names, []) => format!("The schema expects one of {}.", names.join(", ")),
        (names, more) => format!("The schema expects one of {} and {} more.", names.join(", "), more.len()),
    }
}

/// One of the validator's own errors, as one line.
pub fn problem(error: ValidationError) -> Error {
    let element = error.instance_path().and_then(|path| path.steps().rfind(|step| step.position().is_some()));
    let element = element.map_or("the document".into(), |step| format!("the element <{}>", step.name().local_name()));
    let subject = match error.subject() {
        Some(ValidationSubject::Attribute(name)) => format!("the attribute {} of {element}", name.local_name()),
        _ => element,
    };
    let mut why: String = error.message.chars().take(LONGEST).map(|c| if c.is_control() { ' ' } else { c }).collect();
    if error.message.chars().nth(LONGEST).is_some() {
        why.push('…');
    }
    let problem = Error::new(format!("{subject} does not fit the schema: {why}"));
    match error.location {
        Some(at) => problem.at(Place { line: at.line as u64, column: at.column as u64 }),
        None => problem,
    }
}
