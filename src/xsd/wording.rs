//! The words for what a validation finds.

use xsd_schema::{
    SchemaSet,
    validation::{ValidationError, ValidationSubject},
};

use super::names::{ExpandedName, clark_notation};
use crate::{Error, error::Place};

/// How many expected elements are named.
const MAX_EXPECTED_NAMES: usize = 12;
/// How many characters of the library's message are kept. It quotes the whole value.
const MAX_MESSAGE_CHARACTERS: usize = 400;

/// An element with its namespace, which is often what is wrong.
pub fn element_label(set: &SchemaSet, name: ExpandedName) -> String {
    format!("<{}>", clark_notation(set, name))
}

/// The elements that were expected where `subject` is. Only a namespace other than its own is spelt out.
pub fn expectation(set: &SchemaSet, subject: ExpandedName, names: impl Iterator<Item = ExpandedName>) -> String {
    let label = |name: ExpandedName| {
        let local_name = ExpandedName { uri: None, ..name };
        match name.uri {
            uri if uri == subject.uri => element_label(set, local_name),
            Some(_) => element_label(set, name),
            None => element_label(set, local_name) + " in no namespace",
        }
    };
    let mut names: Vec<String> = names.map(label).collect();
    names.sort();
    names.dedup();
    match names.split_at(names.len().min(MAX_EXPECTED_NAMES)) {
        ([], _) => String::new(),
        ([name], _) => format!("The schema expects {name}."),
        (names, []) => format!("The schema expects one of {}.", names.join(", ")),
        (names, more) => format!("The schema expects one of {} and {} more.", names.join(", "), more.len()),
    }
}

/// One of the library's own errors, as one line.
pub fn library_problem(error: ValidationError) -> Error {
    // Of the steps in the path, only elements have a position.
    let element = error.instance_path().and_then(|path| path.steps().rfind(|step| step.position().is_some()));
    let element = element.map_or("the document".into(), |step| format!("the element <{}>", step.name().local_name()));
    let subject = match error.subject() {
        Some(ValidationSubject::Attribute(name)) => format!("the attribute {} of {element}", name.local_name()),
        _ => element,
    };
    let mut why: String =
        error.message.chars().take(MAX_MESSAGE_CHARACTERS).map(|c| if c.is_control() { ' ' } else { c }).collect();
    if error.message.chars().nth(MAX_MESSAGE_CHARACTERS).is_some() {
        why.push('…');
    }
    let problem = Error::new(format!("{subject} does not fit the schema: {why}"));
    match error.location {
        Some(at) => problem.at(Place { line: at.line as u64, column: at.column as u64 }),
        None => problem,
    }
}
