//! The prefixes that written XML may use.

use super::escape;
use crate::{Result, Step, xml::XSI, xpath::is_local_name};

/// XML keeps the first two prefixes for itself, and the writer uses `xsi` to mark nulls.
const RESERVED_PREFIXES: [&str; 3] = ["xml", "xmlns", "xsi"];
/// The URIs that no prefix of a step may be declared for.
const RESERVED_URIS: [&str; 4] = ["", "http://www.w3.org/XML/1998/namespace", "http://www.w3.org/2000/xmlns/", XSI];

/// Those of a step's `namespaces` that can be declared.
#[derive(Clone, Debug, Default)]
pub struct Prefixes {
    declared: Vec<DeclaredPrefix>,
}

#[derive(Clone, Debug)]
struct DeclaredPrefix {
    prefix: String,
    uri: String,
}

impl Prefixes {
    pub fn of(step: &Step) -> Prefixes {
        let mut prefixes = Prefixes::default();
        let Some(xml) = step.content.as_xml() else { return prefixes };
        for (prefix, uri) in &xml.namespaces {
            // Under two prefixes, one attribute could be written twice.
            let has_prefix = prefixes.declared.iter().any(|declared| declared.uri == *uri);
            let is_reserved = RESERVED_PREFIXES.contains(&prefix.as_str()) || RESERVED_URIS.contains(&uri.as_str());
            if is_local_name(prefix) && !has_prefix && !is_reserved {
                prefixes.declared.push(DeclaredPrefix { prefix: prefix.clone(), uri: uri.clone() });
            }
        }
        prefixes
    }

    /// The attributes that an element around the rows must have, each after a space: ` xmlns:p="urn:p"`.
    pub fn declarations(&self) -> Result<String> {
        let mut out = String::new();
        for DeclaredPrefix { prefix, uri } in &self.declared {
            out.extend([" xmlns:", prefix, "=\""]);
            escape(uri, true, &mut out)?;
            out.push('"');
        }
        Ok(out)
    }

    /// Whether this is a name that has no prefix, or a declared one.
    pub(super) fn can_write(&self, name: &str) -> bool {
        let Some((prefix, local)) = name.split_once(':') else { return is_local_name(name) };
        let is_declared = prefix == "xml" || self.declared.iter().any(|declared| declared.prefix == prefix);
        is_declared && is_local_name(local)
    }
}
