//! Makes up declarations for the prefixes that a document uses and does not declare.

use quick_xml::{Reader, events::Event};

use super::listener::XSI;
use crate::xpath::split_name;

/// The namespace of a prefix that is not declared. `xsi` gets its usual one, so that `xsi:nil` works.
pub fn made_up_uri(prefix: &str) -> String {
    if prefix == "xsi" { XSI.into() } else { format!("urn:undeclared:{prefix}") }
}

/// The prefixes that the names in an element's markup have and its start tag does not declare, sorted.
pub fn prefixes_from_outside(markup: &str) -> Vec<String> {
    let mut used = Vec::new();
    let mut declared = None;
    let mut reader = Reader::from_str(markup);
    while let Ok(event) = reader.read_event()
        && event != Event::Eof
    {
        let (Event::Start(tag) | Event::Empty(tag)) = event else { continue };
        let attributes = tag.attributes().flatten().map(|attribute| attribute.key.into_inner());
        let names = Vec::from_iter(attributes.chain([tag.name().into_inner()]).map(split_name));
        declared.get_or_insert_with(|| {
            Vec::from_iter(names.iter().filter(|(prefix, _)| *prefix == "xmlns").map(|(_, it)| it.to_string()))
        });
        used.extend(
            names.iter().map(|(prefix, _)| *prefix).filter(|it| !matches!(*it, "" | "xml" | "xmlns")).map(String::from),
        );
    }
    used.sort_unstable();
    used.dedup();
    used.retain(|prefix| !declared.iter().flatten().any(|other| other == prefix));
    used
}
