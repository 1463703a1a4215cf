//! Names as the validator holds them.

use xsd_schema::{NameId, SchemaSet};

/// A namespace and a local name.
pub type Expanded = (Option<NameId>, NameId);

/// `{uri}local`, or `local` in no namespace.
pub fn clark(set: &SchemaSet, (uri, local): Expanded) -> String {
    let local = set.name_table.resolve(local);
    uri.map_or(local.clone(), |uri| format!("{{{}}}{local}", set.name_table.resolve_ref(uri)))
}
