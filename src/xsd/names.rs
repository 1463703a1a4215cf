//! Names as the library holds them.

use xsd_schema::{NameId, SchemaSet};

/// The name of an element or attribute, with its namespace in place of a prefix.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ExpandedName {
    pub uri: Option<NameId>,
    pub local: NameId,
}

/// `{uri}local`, or `local` in no namespace.
pub fn clark_notation(set: &SchemaSet, name: ExpandedName) -> String {
    let local = set.name_table.resolve(name.local);
    match name.uri {
        Some(uri) => format!("{{{}}}{local}", set.name_table.resolve_ref(uri)),
        None => local,
    }
}
